//! Finds the guards in one version of a file, and the line that each protects.

use std::ops::Range;

use super::branch::{Branch, refusal_otherwise};
use super::kinds::{BYPASSES, Kind, NAMES, Name, PREFIX_TESTS, RESOLVERS};
use super::parameters;
use crate::base::text::{listed, offset_in};
use crate::change::role::Language;
use crate::content::tripwires::edit::Side;
use crate::content::tripwires::edit::code::{Code, Line, REACH, signature};
use crate::content::tripwires::edit::words::{self, Word, any_listed, is_in_name, names};

pub const PARENT_FOLDER: [&str; 4] = ["\"..\"", "'..'", "\"../\"", "'../'"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// A decorator or an attribute, which protects the definition below it.
    Annotation,
    /// Middleware among the arguments of one route.
    Route,
    /// A parameter of a handler, whose type the framework fills only for some callers.
    Parameter,
    Condition,
    /// A call or an entry in a list, which protects what follows it.
    Statement,
    /// A call around a value, which protects the rest of its statement.
    Wrapper,
}

#[derive(Debug)]
pub struct Guard {
    pub kind: Kind,
    pub form: Form,
    pub line: usize,
    /// The line that it protects. If nothing follows it, that is the header of its block.
    pub protects: Option<usize>,
}

impl Guard {
    /// It belongs to one definition or route.
    pub fn is_attached(&self) -> bool {
        matches!(self.form, Form::Annotation | Form::Route | Form::Parameter)
    }
}

/// Within `margin` lines of a hunk.
pub fn find(side: &Side<'_>, margin: u32) -> Vec<Guard> {
    let (code, is_view) = (side.code(), side.is_view() || is_page_hook(side));
    let (mut guards, mut dead_until) = (Vec::new(), 0);
    for index in side.around_changes(margin) {
        let line = code.line(index);
        let words = line.words();
        if line.opens_condition() && any_listed(&words, "false") && BYPASSES.is_in(&words) {
            dead_until = dead_until.max(code.body(index).end);
        }
        if let Some((kind, handler)) = parameters::find(side, index) {
            guards.push(Guard {
                kind,
                form: Form::Parameter,
                line: index,
                protects: Some(handler),
            });
        }
        let named: Vec<_> = NAMES.find(&words).collect();
        let is_validation = asserts_a_bound(line.bare) || parses_with_a_schema(side, line.bare);
        let is_resolved = resolves_a_checked_path(code, index, &words);
        let is_candidate =
            !named.is_empty() || line.opens_condition() || is_validation || is_resolved;
        if index < dead_until || !is_candidate {
            continue;
        }
        let form = form_of(line, &words);
        if line.is_import()
            || is_idle(side, index)
            || form == Form::Condition && BYPASSES.is_in(&words)
        {
            continue;
        }
        let is_assertion = form != Form::Annotation && asserts(line.bare);
        let asked = if is_assertion { Form::Condition } else { form };
        let mut kinds: Vec<_> = (named.iter())
            .filter(|(_, found)| !is_defined_or_path(line, &words, found.start))
            .filter_map(|(name, found)| Some(ranked(counted(**name, asked)?, line, &words, found)))
            .collect();
        kinds.extend(is_validation.then_some(Kind::Validation));
        kinds.extend(is_resolved.then_some(Kind::Sanitiser));
        let mut protects = following(code, index);
        if form == Form::Condition {
            match Branch::of(code, index, &words) {
                Branch::Admits if refuses_a_parent_folder(code, index) => {
                    kinds.push(Kind::Validation)
                }
                Branch::Refuses(kind) if kinds.iter().all(|kind| kind.is_inline()) => {
                    kinds.extend(kind)
                }
                Branch::Refuses(_) => {}
                Branch::Admits => {
                    protects = code.body(index).next().or(Some(index));
                    let otherwise = kinds.is_empty().then(|| refusal_otherwise(code, index));
                    kinds.extend(otherwise.flatten());
                }
                Branch::GoesOn => kinds.retain(|kind| kind.is_inline()),
            }
        }
        kinds.retain(|kind| !is_view || matches!(kind, Kind::Sanitiser | Kind::Origin));
        kinds.sort_unstable();
        kinds.dedup();
        guards.extend(kinds.into_iter().map(|kind| {
            let form = match form {
                Form::Statement | Form::Route if kind.is_inline() && wraps(line) => Form::Wrapper,
                form => form,
            };
            let protects = if form == Form::Route { Some(index) } else { protects };
            Guard { kind, form, line: index, protects }
        }));
    }
    guards
}

/// The result of the call is thrown away, or the decorator wraps a view only after Flask or FastAPI
/// has registered it.
fn is_idle(side: &Side<'_>, index: usize) -> bool {
    let (code, line) = (side.code(), side.code().line(index));
    let mut decorators = code.lines(index..index + REACH).take_while(|it| it.is_annotation());
    discards(line, side.source.language)
        || drops_a_verdict(code, index)
        || side.source.language == Language::Python
            && route(line).is_none()
            && decorators.any(|below| route(below).is_some())
}

/// Zod's `safeParse` never throws, so someone has to ask whether it succeeded.
fn drops_a_verdict(code: &Code, index: usize) -> bool {
    code.line(index).bare.split_once(".safeParse(").is_some_and(|(before, after)| {
        let stands_alone = !before.contains([' ', '('])
            && after.ends_with(");")
            && code.line(index.saturating_sub(1)).bare.ends_with([';', '{', '}']);
        stands_alone || after.contains(").data ?? ") || after.contains(").data || ")
    })
}

/// In other languages, a call that fails throws all the same.
pub fn discards(line: Line<'_>, language: Language) -> bool {
    match language {
        Language::Go => line.text.starts_with("_ = "),
        Language::Rust => {
            line.text.starts_with("let _ = ")
                && !["?", ".unwrap(", ".expect("].iter().any(|it| line.bare.contains(it))
        }
        _ => false,
    }
}

/// React and Vue keep a component's logic in files such as `useCart.ts`.
fn is_page_hook(side: &Side<'_>) -> bool {
    let rest = side.source.path.file_name().strip_prefix("use");
    side.is_named("hooks composables")
        && rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase() || c == '-'))
}

/// A path with `..` in it is often turned away with no error.
fn refuses_a_parent_folder(code: &Code, index: usize) -> bool {
    let mut branch = code.lines(index..code.body(index).end);
    PARENT_FOLDER.iter().any(|it| code.line(index).text.contains(it))
        && branch.any(|line| names(line.bare).any(|name| listed("return continue", name)))
}

/// Read from the text alone, since most calls of `resolve` are about a promise.
pub fn may_resolve_a_checked_path(side: &Side<'_>) -> bool {
    let tests_start =
        |text: &str| text.lines().take(4).any(|it| PREFIX_TESTS.is_in(&words::of(it)));
    side.mentions(&RESOLVERS)
        && (side.mentions(&PREFIX_TESTS) || side.text_below_changes().any(tests_start))
}

/// A test of how a path starts proves nothing while the path may hold `..`.
fn resolves_a_checked_path(code: &Code, index: usize, words: &[Word]) -> bool {
    let is_asked = |line: Line<'_>| line.opens_condition() || asserts(line.bare);
    let tests_start = |line: Line<'_>| is_asked(line) && PREFIX_TESTS.is_in(&line.words());
    RESOLVERS.is_in(words) && code.lines(index..index + 4).any(tests_start)
}

fn form_of(line: Line<'_>, words: &[Word]) -> Form {
    let has_trailing_condition = || {
        listed("raise return head render redirect_to abort fail halt", line.first_name())
            && any_listed(words, "if unless")
            && !line.text.contains(" else ")
    };
    if line.opens_condition() || has_trailing_condition() {
        Form::Condition
    } else if line.is_annotation() {
        Form::Annotation
    } else if route(line).is_some() {
        Form::Route
    } else {
        Form::Statement
    }
}

/// It fails unless its argument holds.
fn asserts(line: &str) -> bool {
    const ASSERTS: &str = "assert assert_eq invariant require check ensure Assert Preconditions";
    names(line).next().is_some_and(|name| listed(ASSERTS, name))
}

/// Other assertions mostly state what the code already ensures.
pub fn asserts_a_bound(line: &str) -> bool {
    let is_in_range = || line.split_once(" in ").is_some_and(|(_, range)| range.contains(".."));
    let is_inside = || line.contains("require(") && line.contains(".startsWith(");
    asserts(line)
        && ([" < ", " <= ", " > ", " >= "].iter().any(|it| line.contains(it))
            || is_in_range()
            || is_inside())
}

/// A schema's `parse` fails on a value of another shape, whatever the schema is called.
pub fn parses_with_a_schema(side: &Side<'_>, line: &str) -> bool {
    let schema = line.split_once(".parse(").and_then(|(before, _)| names(before).next_back());
    schema.is_some_and(|schema| side.source.after(0, 1 << 14).contains(&format!(" {schema} = z.")))
}

fn counted(name: Name, form: Form) -> Option<Kind> {
    match (name, form) {
        (Name::Enforces(kind), _)
        | (Name::Asks(kind) | Name::Marks(kind), Form::Annotation | Form::Route)
        | (Name::Asks(kind), Form::Condition) => Some(kind),
        _ => None,
    }
}

/// A check ranks higher if its arguments name a role, and highest if that is an administrator's.
fn ranked(kind: Kind, line: Line<'_>, words: &[Word], found: &Range<usize>) -> Kind {
    let start = words[found.end - 1].at as usize;
    let text = if line.is_annotation() { line.text } else { line.bare };
    let rest = text.get(start..).unwrap_or_default();
    let call = rest.split_once(')').map_or(rest, |(call, _)| call);
    let has_arguments = call.split(',').next().is_some_and(|name| name.contains(['(', '=', ':']));
    let said = if has_arguments { words::of(call) } else { Vec::new() };
    match kind {
        _ if !kind.is_access() => kind,
        _ if any_listed(&said, "admin administrator superuser staff elevation") => Kind::Admin,
        Kind::Permission if line.is_annotation() && !has_arguments && found.len() == 1 => {
            Kind::Login
        }
        _ => kind,
    }
}

/// Neither the definition of a guard nor an address, namespace or field with its name guards anything.
fn is_defined_or_path(line: Line<'_>, words: &[Word], at: usize) -> bool {
    const DEFINERS: &str = "def defp function func fn fun class interface type struct module void \
        public private protected static";
    let (before, rest) = line.text.split_at_checked(words[at].at as usize).unwrap_or_default();
    if rest.starts_with('@') {
        return false;
    }
    let before = before.trim_end_matches(|c| u8::try_from(c).is_ok_and(is_in_name));
    let is_signature = !before.contains(['(', '=', '@', '[', '{']) || before.starts_with("func (");
    // The backslash of PHP's `Auth\Social` has become a space.
    let inner = line.text[before.len()..].strip_prefix("Auth ");
    let is_namespace = inner.is_some_and(|name| name.starts_with(char::is_uppercase));
    let is_key = |name: &str| before[offset_in(before, name) + name.len()..].starts_with(':');
    before.ends_with('/')
        || before.ends_with("params.")
        || is_namespace
        || is_signature && names(before).any(|name| listed(DEFINERS, name) && !is_key(name))
}

/// Whether the line does more than install middleware, or put a cleaned value back where it was.
fn wraps(line: Line<'_>) -> bool {
    let target = line.text.split_once(" = ").map(|(target, value)| (target.trim(), value));
    line.bare.contains(['(', '.', '|'])
        && !line.bare.contains(".use(")
        && !target.is_some_and(|(target, value)| value.contains(&format!("({target}")))
}

/// The first line after the guard in its block, or else the block's header.
fn following(code: &Code, index: usize) -> Option<usize> {
    let line = code.line(index);
    let shares_its_line = line.is_annotation() && line.text.ends_with([';', '{', '}', ',']);
    let after = (code.body(index).end..code.all().end).take(REACH);
    let next = (after.map(|next| (next, code.line(next))))
        .take_while(|(_, next)| next.indent >= line.indent)
        .find(|(_, next)| next.indent == line.indent && next.has_names() && !next.is_annotation());
    match next {
        _ if shares_its_line => Some(index),
        Some((next, _)) => Some(next),
        None if line.indent == 0 => index.checked_sub(1),
        None => code.header(index),
    }
}

/// The method and the address of a route that this line declares.
pub fn route(line: Line<'_>) -> Option<&str> {
    const METHODS: &str = "get post put patch delete all any route handle handlefunc path re_path \
        url match resource mapget mappost mapput mapdelete mappatch";
    let text = line.text;
    // Laravel's and Vapor's addresses need no slash.
    let has_a_sign = || text.contains("Route") || text.contains(", use: ");
    memchr::memchr3_iter(b'"', b'\'', b'`', text.as_bytes()).take(6).find_map(|quote| {
        let before = text[..quote].trim_end_matches(['(', 'r', ' ']);
        let method = names(before).next_back().filter(|method| before.ends_with(method))?;
        let address = text[quote + 1..].split(char::from(text.as_bytes()[quote])).next()?;
        let is_route = listed(METHODS, &method.to_ascii_lowercase())
            && (address.contains('/') || line.first_name() == "path" || has_a_sign());
        is_route.then(|| &text[before.len() - method.len()..quote + 1 + address.len()])
    })
}

/// By what a protected line is recognised in another version.
pub fn subject(line: Line<'_>) -> u64 {
    signature(route(line).unwrap_or(line.text))
}
