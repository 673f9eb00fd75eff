//! The names and messages that a change takes out of the product. A test of them may go too.
//!
//! It reads changed lines only, and lexes nothing, because it runs on every file of every change.

use std::collections::HashSet;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::InlineTests;
use super::wording::{hash, opening};
use crate::base::RepoPath;
use crate::base::text::{self, listed};
use crate::change::role::Role;
use crate::change::{ChangedFile, Hunk, Status};
use crate::content::tripwires::source::{SourceFile, is_word_byte};

/// A line says something of its own from this length on, and a string from the second.
const TELLING: usize = 12;
const SHORTEST_STRING: usize = 4;
/// This many lines of a definition are kept, to find it again under another name.
const BODY_LINES: usize = 8;
/// In a file that stays, this many names are searched for. Any more are taken to be still there.
const MOST_SEARCHES: usize = 256;
const LONGEST_LINE: usize = 400;
const GO_TYPES: &str = "int int32 int64 uint uint32 uint64 float64 string bool";

/// What a change does to the definitions of one file.
#[derive(Debug, Default)]
pub struct CodeDelta {
    removed: Vec<Removed>,
    /// The names that added lines define, and those lines themselves.
    added: Vec<u64>,
}

#[derive(Debug)]
struct Removed {
    name: String,
    body: Vec<u64>,
}

/// A name that no file of the change defines any longer.
pub struct Gone<'a> {
    pub name: &'a str,
    pub path: &'a RepoPath,
}

impl CodeDelta {
    pub fn of(
        old: &SourceFile<'_>,
        new: &SourceFile<'_>,
        file: &ChangedFile,
        hunks: &[Hunk],
        old_tests: &InlineTests,
    ) -> Self {
        let mut delta = Self::default();
        let is_product = |source: &SourceFile<'_>| {
            // A copy in a folder such as `dist` may go while the original stays.
            let is_generated = || Role::of(&source.path.file_name().into()) == Role::Generated;
            let is_own = match source.role {
                Role::Generated => is_generated(),
                role => matches!(role, Role::Source | Role::Script),
            };
            is_own && source.language.is_code()
        };
        if !is_product(old) && !is_product(new) {
            return delta;
        }
        let olds = old.bytes_of(hunks.iter().map(|hunk| &hunk.old));
        for (before, after) in olds.into_iter().zip(new.bytes_of(hunks.iter().map(|it| &it.new))) {
            let [mut removed, added] =
                [old.slice(before), new.slice(after)].map(|it| Vec::from_iter(text::lines(it)));
            // A test's own name and strings are not its code.
            removed.retain(|line| !old_tests.hold_line(old, line));
            delta.added.extend(added.iter().filter_map(|line| telling(line)));
            for add in [add_definitions, add_strings] {
                delta.compare(if is_product(old) { &removed } else { &[] }, &added, add);
            }
            if file.status == Status::Deleted && is_product(old) && old_tests.items().is_empty() {
                let body =
                    removed.iter().rev().filter_map(|line| telling(line)).take(BODY_LINES * 4);
                delta
                    .removed
                    .push(Removed { name: stem(old.path).to_owned(), body: body.collect() });
            }
        }
        if !new.text.is_empty() {
            delta.removed.truncate(MOST_SEARCHES);
            delta.removed.retain(|removed| !mentions(&new.text, &removed.name));
        }
        delta
    }

    /// `add` finds one kind of name in a line of the hunk.
    fn compare(&mut self, removed: &[&str], added: &[&str], add: AddNames) {
        let mut defined = Vec::new();
        added.iter().filter_map(|line| statement(line)).for_each(|line| add(line, &mut defined));
        self.added.extend(defined.iter().map(|name| hash(name)));
        let (mut lost, mut names) = (Vec::new(), Vec::new());
        for (index, line) in removed.iter().enumerate() {
            statement(line).inspect(|line| add(line, &mut names));
            let named =
                |name: &str| Removed { name: name.to_owned(), body: body(&removed[index..]) };
            lost.extend(names.drain(..).map(named));
        }
        // As many new names in their place are a renaming, unless a body goes too.
        let is_renaming = lost.len() <= defined.len();
        self.removed.extend(lost.into_iter().filter(|it| !is_renaming || it.body.len() > 1));
    }
}

type AddNames = for<'a> fn(&'a str, &mut Vec<&'a str>);

/// What is removed, and neither defined in another file nor written there under another name.
pub fn gone<'a>(
    files: impl Iterator<Item = (&'a RepoPath, &'a CodeDelta)> + Clone,
) -> Vec<Gone<'a>> {
    let added: HashSet<u64> = files.clone().flat_map(|(_, delta)| &delta.added).copied().collect();
    let lives_on = |removed: &Removed| {
        let kept = removed.body.iter().filter(|line| added.contains(line)).count();
        added.contains(&hash(&removed.name)) || kept * 2 > removed.body.len()
    };
    let all =
        files.flat_map(|(path, delta)| delta.removed.iter().map(move |removed| (path, removed)));
    all.filter(|(_, removed)| !lives_on(removed))
        .map(|(path, removed)| Gone { name: &removed.name, path })
        .collect()
}

/// A file's name up to its first dot.
pub fn stem(path: &RepoPath) -> &str {
    path.file_name().split('.').next().unwrap_or_default()
}

/// Whether a name is too particular to be shared by chance, as `run` or `name` may be.
pub fn is_particular(name: &str) -> bool {
    let inner = name.trim_matches('_').get(1..).unwrap_or_default();
    name.len() >= 6 && inner.contains(|c: char| c.is_uppercase() || !c.is_alphanumeric())
}

fn mentions(text: &str, name: &str) -> bool {
    let is_word = |at: usize| text.as_bytes().get(at).copied().is_some_and(is_word_byte);
    memchr::memmem::find_iter(text.as_bytes(), name)
        .any(|at| !is_word(at.wrapping_sub(1)) && !is_word(at + name.len()))
}

fn telling(line: &str) -> Option<u64> {
    Some(line.trim_ascii())
        .filter(|line| line.len() >= TELLING)
        .map(|line| FixedState::default().hash_one(line))
}

/// The lines that are indented below the first.
fn body(lines: &[&str]) -> Vec<u64> {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let outer = lines.first().map_or(0, |line| indent(line));
    let inside =
        lines.iter().skip(1).take_while(|line| indent(line) > outer || line.trim_ascii().len() < 2);
    inside.take(BODY_LINES * 2).filter_map(|line| telling(line)).take(BODY_LINES).collect()
}

/// The line, unless it is a comment or an annotation.
fn statement(line: &str) -> Option<&str> {
    let text = line.trim_ascii();
    (text.len() <= LONGEST_LINE && !text.starts_with(['/', '*', '#', '@', '['])).then_some(line)
}

/// The function, type, constant, field or parameters that a line defines.
fn add_definitions<'a>(line: &'a str, names: &mut Vec<&'a str>) {
    let text = line.trim_ascii();
    if let Some(name) = declared(text, text.len() == line.trim_ascii_end().len()) {
        names.push(name);
        let starts = memchr::memchr2_iter(b'(', b',', text.as_bytes());
        names.extend(starts.filter_map(|at| assigned(text[at + 1..].trim_ascii_start())));
    }
}

fn add_strings<'a>(text: &'a str, names: &mut Vec<&'a str>) {
    let mut quotes =
        memchr::memchr3_iter(b'"', b'\'', b'`', text.as_bytes()).map(|at| text.as_bytes()[at]);
    if let Some(quote) = quotes.find(|&quote| quote != b'`' || text.contains("${")) {
        let is_import = || ["import ", "from ", "require"].iter().any(|it| text.contains(it));
        let strings = text.split(char::from(quote)).skip(1).step_by(2);
        let strings = strings.filter(|string| string.len() >= SHORTEST_STRING && !is_import());
        // A test has the message with its values put in.
        names.extend(strings.map(|string| {
            opening(string).filter(|_| string.contains(['{', '%', '$'])).unwrap_or(string)
        }));
    }
}

fn declared(text: &str, is_top_level: bool) -> Option<&str> {
    let (mut rest, mut is_member) = (text, false);
    loop {
        let (word, after) = first_word(rest);
        let after = after.trim_ascii_start();
        match word {
            "export" | "pub" | "public" | "private" | "protected" | "internal" | "static" => {
                is_member = true
            }
            "async" | "default" | "abstract" | "final" | "open" | "data" | "sealed" | "suspend"
            | "override" | "partial" => {}
            // Go names the receiver first.
            "func" if after.starts_with('(') => return name(after.split_once(')')?.1),
            "def" => return name(after.trim_start_matches("self.")),
            "class" | "func" | "fn" | "fun" | "function" | "struct" | "enum" | "interface"
            | "trait" | "type" | "module" | "record" | "protocol" | "object" => return name(after),
            "const" | "val" | "var" | "let" if is_member || is_top_level => return name(after),
            "val" | "var" => return assigned(after),
            "if" | "for" | "while" | "switch" | "catch" | "return" | "else" | "with"
            | "foreach" | "using" | "" => return None,
            _ => break,
        }
        rest = after.strip_prefix("(crate)").unwrap_or(after).trim_ascii_start();
    }
    // A method or property with no keyword has its name just before the first of these marks.
    let mark = rest.bytes().position(|byte| matches!(byte, b'(' | b'{' | b'=' | b';'));
    let (before, after) = rest.split_at(mark.unwrap_or(rest.len()));
    let has_body = after.starts_with('(')
        && text.ends_with(") {")
        && !after.contains(['"', '\'', '>'])
        && !after.contains("func");
    let is_c_function = is_top_level && after.starts_with('(') && before.trim_ascii().contains(' ');
    if (is_member || has_body || is_c_function) && !before.contains('.') {
        before.trim_ascii_end().rsplit([' ', '*', '&', ':', '$']).next().and_then(name)
    } else {
        assigned(rest)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| is_word_byte(byte)).count())
}

fn name(text: &str) -> Option<&str> {
    Some(first_word(text.trim_ascii_start()).0).filter(|name| !name.is_empty())
}

/// `name =` or `name:`, if the name is a particular one.
fn assigned(text: &str) -> Option<&str> {
    let (name, after) = first_word(text);
    // In a block of Go's constants, a type may stand between.
    let typed = Some(first_word(after.trim_ascii_start())).filter(|it| listed(GO_TYPES, it.0));
    let after = typed.map_or(after, |(_, rest)| rest).trim_ascii_start();
    let assigns = after.starts_with(['=', ':'])
        && !["==", ":=", "::"].iter().any(|sign| after.starts_with(sign));
    (assigns && is_particular(name)).then_some(name)
}
