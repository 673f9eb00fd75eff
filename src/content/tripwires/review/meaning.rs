//! What a file says, apart from its layout, comments, imports, logging, labels, hints of type,
//! the names of local variables and the wording of errors.

use std::borrow::Cow;

use serde_saphyr::granit_parser::{Event, Parser};

use super::kinds::Kind;
use super::locals::Renamed;
use crate::base::text::listed;
use crate::change::role::Language;
use crate::content::tripwires::edit::code::{Code, Line, said};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, names};
use crate::content::tripwires::edit::{Edit, Side};
use crate::content::tripwires::multiset::Multiset;

/// Keys of settings that only describe.
const DESCRIPTIVE: &str =
    "description Description comment tags Tags maintainers keywords home icon";

/// These only forbid a second assignment or the use of `$this`, which would be a change of its own.
const IDLE_MODIFIERS: [(&str, &str); 5] = [
    ("public readonly ", "public "),
    ("protected readonly ", "protected "),
    ("private readonly ", "private "),
    ("static function (", "function ("),
    ("static fn (", "fn ("),
];

/// Words that name a credential. To write one to a log is more than logging.
static CREDENTIALS: Phrases<()> = Phrases::new(&[(
    (),
    "token/secret/password/cookie/authorization ;, api/jwt/private/signing/secret key ;,
    ^ request/req/r form/body/header/headers/cookies/post ;, process env ;, os environ ;, ^ locals (",
)]);

/// A file that is renamed into or out of its kind comes or goes whole.
pub fn differs(edit: &Edit<'_>, kind: Kind, is_of_kind: [bool; 2], renamed: &Renamed<'_>) -> bool {
    let said = |side, is_of_kind: bool, renamed: &Renamed<'_>| {
        if is_of_kind { of(side, kind, renamed) } else { Vec::new() }
    };
    // A notice grows with each library that is credited.
    let is_notice = edit.new.source.path.as_str().split('.').next() == Some("NOTICE");
    if is_notice && is_of_kind[1] {
        let [old, new] = [&edit.old, &edit.new].map(|side| side.changed_text().flat_map(names));
        let mut kept: Multiset<_> = new.collect();
        return old.into_iter().any(|word| !kept.take(&word) && !is_year(word));
    }
    let has_same_data = || {
        let [old, new] = [&edit.old, &edit.new].map(data);
        is_of_kind == [true; 2] && old.is_some() && old == new
    };
    said(&edit.old, is_of_kind[0], &Renamed::default()) != said(&edit.new, is_of_kind[1], renamed)
        && !has_same_data()
}

/// What plain YAML says, which is the same in flow and in block style.
fn data<'a>(side: &'a Side<'_>) -> Option<Vec<Cow<'a, str>>> {
    let text = &side.source.text;
    // A tag, an alias or a template has a meaning that its words do not show.
    if side.source.language != Language::Yaml || ["!", "&", "{{"].iter().any(|it| text.contains(it))
    {
        return None;
    }
    let said = |event| match event {
        Event::Scalar { value, .. } => Some(value),
        Event::MappingStart { .. } => Some("{{".into()),
        Event::SequenceStart { .. } => Some("{{[".into()),
        Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Some("{{}".into()),
        _ => None,
    };
    let events = Parser::new_from_str(text).map(|event| event.map(|(event, _)| said(event)));
    events.filter_map(Result::transpose).collect::<Result<_, _>>().ok()
}

fn of(side: &Side<'_>, kind: Kind, renamed: &Renamed<'_>) -> Vec<u8> {
    if kind == Kind::Licence {
        return licence_terms(&side.source.text);
    }
    let is_indented = matches!(side.source.language, Language::Python | Language::Yaml);
    let (mut meaning, mut indents, mut brackets) = (Vec::new(), Vec::new(), 0_usize);
    meaning.extend(directives(side).flat_map(said));
    for index in significant(side, kind) {
        let line = side.code().line(index);
        if is_indented && brackets == 0 {
            indents.truncate(indents.partition_point(|indent| *indent < line.indent));
            indents.push(line.indent);
            meaning.extend(indents.len().to_le_bytes());
        }
        brackets = brackets.saturating_add_signed(opened(line));
        meaning.extend(of_line(side, index, renamed));
    }
    meaning
}

/// Comments that are obeyed: the flags of a script's interpreter, and the builds that take a Go file.
fn directives<'a>(side: &'a Side<'_>) -> impl Iterator<Item = &'a str> {
    const START: usize = 4096;
    side.source.after(0, START).lines().filter_map(|line| {
        let flags = || Some(line.strip_prefix("#!")?.split_once(" -")?.1);
        line.strip_prefix("//go:build").or_else(flags)
    })
}

fn of_line(side: &Side<'_>, index: usize, renamed: &Renamed<'_>) -> Vec<u8> {
    let line = side.code().line(index);
    let is_wording = side.source.language.is_code() && only_words_an_error(line);
    let mut text = renamed.undo(if is_wording { line.bare } else { line.text });
    if is_plain_python_function(side, index) {
        text = without_builtin_hints(&text).into();
    }
    for (with, without) in IDLE_MODIFIERS.iter().filter(|_| side.source.language.is_code()) {
        text = if text.contains(with) { text.replace(with, without).into() } else { text };
    }
    if side.source.language == Language::Php && text.contains(" = null") {
        text = without_implied_nulls(&text).into();
    }
    // What is raised may be a code of one word. What Go returns is always a message.
    let step = if is_wording && line.first_name() == "return" { 2 } else { 1 };
    let pieces = without_hint(&text, side.source.language).into_iter();
    pieces.flat_map(|it| it.split('"').step_by(step)).flat_map(said).collect()
}

/// `?User $user = null` has the same type without its question mark.
fn without_implied_nulls(text: &str) -> String {
    let plain = |parameter: &str| match parameter.split_once('?') {
        Some((start, rest)) if rest.contains(" = null") && names(rest).count() == 3 => {
            [start, rest].concat()
        }
        _ => parameter.to_owned(),
    };
    text.split_inclusive([',', ')']).map(plain).collect()
}

/// A decorator may hand the function to a framework, which goes by the types of its parameters.
fn is_plain_python_function(side: &Side<'_>, index: usize) -> bool {
    let is_decorated = index.checked_sub(1).is_some_and(|it| side.code().line(it).is_annotation());
    side.source.language == Language::Python
        && side.code().line(index).first_name() == "def"
        && !is_decorated
}

fn without_builtin_hints(header: &str) -> String {
    let mut pieces = header.split(": ");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        let (hint, rest) = piece.split_at(piece.find([',', ')', ' ']).unwrap_or(0));
        match listed("str int float bool bytes dict list", hint) {
            true => done + rest,
            false => done + ": " + piece,
        }
    })
}

/// What stands before and after the type of a property or of a result. The type of a parameter
/// counts, since a framework may go by it.
fn without_hint(text: &str, language: Language) -> [&str; 2] {
    let is_type =
        |hint: &str| hint.chars().all(|c| c.is_alphanumeric() || "_?|[]<>,. ".contains(c));
    let (first, rest) = text.split_once(' ').unwrap_or_default();
    let hint = match language {
        Language::Python if listed("def async", first) && text.ends_with(':') => {
            text.rfind(") -> ").map(|at| (at + 1..text.len() - 1, " -> "))
        }
        Language::JavaScript if text.contains("function ") && text.ends_with(" {") => {
            text.rfind("): ").map(|at| (at + 1..text.len() - 1, ":"))
        }
        Language::Php if text.contains("function ") => {
            text.rfind("): ").map(|at| (at + 1..text.trim_end_matches([' ', '{']).len(), ":"))
        }
        Language::Php if listed("public protected private", first) && text.ends_with(';') => {
            let is_modified = names(rest).take(2).any(|name| listed("static readonly const", name));
            text.find('$').filter(|_| !is_modified).map(|at| (first.len()..at, ""))
        }
        _ => None,
    };
    match hint.filter(|(bytes, mark)| is_type(text[bytes.clone()].trim_start_matches(mark))) {
        Some((bytes, _)) => [&text[..bytes.start], &text[bytes.end..]],
        None => [text, ""],
    }
}

/// How many more brackets the line opens than it closes.
fn opened(line: Line<'_>) -> isize {
    let count = |set: &[u8]| line.bare.bytes().filter(|byte| set.contains(byte)).count() as isize;
    count(b"([{") - count(b")]}")
}

/// It raises an error, and its one sentence has no value in it.
fn only_words_an_error(line: Line<'_>) -> bool {
    let raises = listed("raise throw", line.first_name())
        || line.first_name() == "return"
            && ["errors.New(", "errors.Wrap(", ".Errorf("].iter().any(|it| line.bare.contains(it))
        || line.bare.starts_with("log.Fatal");
    raises
        && line.text.matches(['"', '\'']).count() == 2
        && !line.text.contains(['{', '$'])
        && !names(line.bare).any(|name| listed("if unless", name))
}

/// The first line that says something new, or else the place of the first that the change deletes.
pub fn first_changed_line(edit: &Edit<'_>, kind: Kind, renamed: &Renamed<'_>) -> Option<u32> {
    let [old, new] =
        [(&edit.old, &Renamed::default()), (&edit.new, renamed)].map(|(side, renamed)| {
            let changed = significant(side, kind).filter(|&index| side.is_changed(index));
            Vec::from_iter(changed.map(|index| (index, of_line(side, index, renamed))))
        });
    let first_only_in = |these: &[(usize, Vec<u8>)], those: &[(usize, Vec<u8>)]| {
        let mut others: Multiset<_> = those.iter().map(|(_, said)| &said[..]).collect();
        these.iter().find(|(_, said)| !others.take(&&said[..])).map(|(index, _)| *index)
    };
    let number = |index: usize| edit.new.code().line(index).number;
    let deleted = || edit.number_near(first_only_in(&old, &new)?);
    let moved = || new.first().map(|(index, _)| number(*index));
    first_only_in(&new, &old)
        .map(number)
        .or_else(deleted)
        .or_else(moved)
        .filter(|_| kind != Kind::Licence)
}

fn significant<'a>(side: &'a Side<'_>, kind: Kind) -> impl Iterator<Item = usize> + 'a {
    let (code, language) = (side.code(), side.source.language);
    let is_compose = side.is_named("compose");
    let mut skipped_until = 0;
    code.all().filter(move |&index| {
        let line = code.line(index);
        let is_aside = match language.is_code() {
            // `echo` also writes files, and other commands may follow it.
            true if language.is_shell() => {
                line.is_logging()
                    && !line.text.contains(['>', '|', '$', '`'])
                    && !line.bare.contains(['&', '('])
                    && code.body(index).is_empty()
            }
            // Under an alias, an import gives an old name to other code.
            true if line.is_import() => !line.text.contains(" as ") || line.text.contains("* as "),
            true if line.is_logging() => !logs_a_credential(code, index),
            true => is_docstring(line.text, line.bare),
            // Compose ignores the version of its file.
            false if is_compose && line.indent == 0 && line.first_name() == "version" => true,
            false => kind == Kind::Infrastructure && listed(DESCRIPTIVE, line.first_name()),
        };
        if is_aside && index >= skipped_until {
            let end = code.body(index).end;
            let is_opened = opened(line) > 0;
            skipped_until = end + usize::from(is_opened && !code.line(end).has_names());
        }
        index >= skipped_until && line.text != "---"
    })
}

fn logs_a_credential(code: &Code, index: usize) -> bool {
    let lines = code.lines(index..code.body(index).end);
    // A key in brackets names a value, and is no part of the message.
    let lines = Vec::from_iter(lines.map(|line| line.bare.replace("[\"", " ").replace("\"]", "")));
    let outside_strings = lines.iter().flat_map(|line| line.split('"').step_by(2));
    let mut values = outside_strings.flat_map(|text| text.split([',', ')', '}']));
    values.any(|value| CREDENTIALS.is_in(&words::of(value)))
}

fn is_docstring(text: &str, bare: &str) -> bool {
    const MARKS: &str = "\"\"\"";
    let inner = text.strip_prefix(MARKS).and_then(|rest| rest.strip_suffix(MARKS));
    inner.is_some_and(|words| !words.contains(MARKS))
        || bare.trim().is_empty() && (text.contains(MARKS) || !text.starts_with(['"', '\'', '`']))
}

/// Its words without the years, which change every January.
fn licence_terms(text: &str) -> Vec<u8> {
    let terms = names(text).filter(|word| !is_year(word) && *word != "present");
    terms.flat_map(str::bytes).map(|byte| byte.to_ascii_lowercase()).collect()
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.parse().is_ok_and(|year: u16| year >= 1970)
}
