//! Local variables that a change renames, which alters nothing that the code does.

use std::borrow::Cow;

use crate::base::text::{listed, offset_in};
use crate::change::role::Language;
use crate::content::tripwires::edit::words::{is_in_name, names};
use crate::content::tripwires::edit::{Edit, Side};

/// A change that renames more is no small one.
const MOST_RENAMED: usize = 8;

/// Each new name, and the old one.
#[derive(Default)]
pub struct Renamed<'a> {
    pairs: Vec<(&'a str, &'a str)>,
    has_shorthand_keys: bool,
}

impl<'a> Renamed<'a> {
    /// Each name must be in only one version, so that neither can stand for another variable.
    pub fn of(edit: &'a Edit<'_>) -> Self {
        let own = |side: &'a Side<'_>, other: &'a Side<'_>| {
            let is_local = |&at: &usize| side.code().function_around(at).is_some();
            let declared = side.changed().filter(is_local).filter_map(|at| declared(side, at));
            let code = other.code();
            let is_unknown = |name: &&str| {
                !code.lines(code.all()).any(|line| names(line.bare).any(|it| it == *name))
            };
            declared.take(MOST_RENAMED).filter(is_unknown).collect::<Vec<_>>()
        };
        let language = edit.new.source.language;
        // A script's variables may be the environment of the programs that it starts.
        if !language.is_code() || language.is_shell() || language == Language::Terraform {
            return Self::default();
        }
        let pairs = own(&edit.new, &edit.old).into_iter().zip(own(&edit.old, &edit.new)).collect();
        Self {
            pairs,
            has_shorthand_keys: matches!(language, Language::JavaScript | Language::Rust),
        }
    }

    /// A line of the new version with the old names, except where a name is also a key or text.
    pub fn undo<'t>(&self, line: &'t str) -> Cow<'t, str> {
        if self.pairs.is_empty() {
            return line.into();
        }
        let (mut undone, mut done) = (String::new(), 0);
        for name in names(line) {
            let start = offset_in(line, name);
            let (before, after) = (&line[..start], &line[start + name.len()..]);
            let old = self.pairs.iter().find(|(new, _)| *new == name);
            if let Some((_, old)) = old.filter(|_| self.is_a_use(before, after)) {
                undone.extend([&line[done..start], old]);
                done = start + name.len();
            }
        }
        (undone + &line[done..]).into()
    }

    fn is_a_use(&self, before: &str, after: &str) -> bool {
        let is_member =
            before.ends_with(['.', ':', '@']) || before.ends_with("->") || before.ends_with("->$");
        let is_quoted = before.matches(['"', '\'']).count() % 2 == 1;
        let is_key = after.starts_with([':', '=']) && !listed("let const var val", before.trim());
        let is_alone = after.is_empty() || after.trim_start().starts_with([',', '}']);
        let is_in_braces = before.is_empty() || before.rfind('{') > before.rfind('(');
        !(is_member || is_quoted || is_key || self.has_shorthand_keys && is_alone && is_in_braces)
    }
}

/// The variable that a line of a function makes.
fn declared<'a>(side: &'a Side<'_>, index: usize) -> Option<&'a str> {
    let (code, line) = (side.code(), side.code().line(index));
    // Elsewhere, a plain assignment may set a field or name an argument.
    let needs_no_keyword =
        matches!(side.source.language, Language::Python | Language::Ruby | Language::Php)
            && !code.header(index).is_some_and(|it| code.line(it).text.ends_with(['(', ',']));
    let (target, _) = line.bare.split_once('=')?;
    let (first, rest) = target.split_once(' ')?;
    let is_name = |name: &&str| name.bytes().all(is_in_name);
    match first {
        // Rust drops what it gives to `_` at once, and so lets go of a lock.
        "let" | "const" | "var" | "val" => {
            names(rest).find(|name| *name != "mut").filter(|name| *name != "_")
        }
        _ if target.ends_with(" :") => names(target).next(),
        _ if !rest.is_empty() || !needs_no_keyword => None,
        _ => Some(first.trim_start_matches('$')).filter(is_name),
    }
}
