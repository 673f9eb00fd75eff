//! What a change takes out of an API contract or a database schema, or newly demands of callers.

mod declared;
mod openapi;

pub use self::openapi::Document;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side, comments};

const FROM_API: &str = "removes or changes part of an API contract";
const FROM_SCHEMA: &str = "is a data migration that removes or changes part of the schema";
const DEMANDS: &str = "makes callers of an API send something that they did not need to";
const NARROWS: &str = "tightens a limit on what callers of an API may send";
const BREAKS: &str = "has a `$ref` that leads nowhere in an API contract";
const UNREADABLE: &str = "changes an API contract that cannot be read";

#[derive(Default)]
struct Changes {
    /// Each with its old line. One that is gained in another file has moved.
    lost: Vec<(u32, u64)>,
    gained: Vec<u64>,
    /// These are lines of the new version.
    demands: Vec<u32>,
    narrowed: Vec<u32>,
    broken: Vec<u32>,
}

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let [old, new] = [edit.old.source, edit.new.source];
    if matches!(old.role, Role::Test | Role::Fixture | Role::Generated) {
        return;
    }
    let extension = old.path.extension();
    let changes = if listed("proto graphql graphqls gql thrift prisma", &extension) {
        let without_comments = [old, new].map(comments::blank).map(|[text, _]| text);
        Some(declared::compare(without_comments, &extension))
    } else if old.language == Language::JavaScript && declared::has_templates(&old.text) {
        Some(declared::compare([old, new].map(|it| declared::in_templates(&it.text)), "gql"))
    } else if is_openapi(&edit.old) || is_openapi(&edit.new) {
        let nothing = Document::default();
        new.api().and_then(|after| openapi::compare(old.api().unwrap_or(&nothing), after))
    } else {
        return;
    };
    let Some(Changes { mut lost, gained, demands, narrowed, broken }) = changes else {
        return findings.raise(UNREADABLE, None);
    };
    for (what, lines) in [(DEMANDS, demands), (NARROWS, narrowed), (BREAKS, broken)] {
        if let Some(first) = lines.into_iter().min() {
            findings.raise(what, Some(first));
        }
    }
    let what = if extension == "prisma" { FROM_SCHEMA } else { FROM_API };
    lost.sort_unstable();
    let finding = |(line, key)| Finding { what, line: edit.place_of_number(line), key };
    findings.raised.extend(lost.into_iter().map(finding));
    findings.excuses.extend(gained);
}

/// A whole description, or one of the files that it is split into.
fn is_openapi(side: &Side<'_>) -> bool {
    let source = side.source;
    let declares = |line: &str| {
        let (key, version) = line.split_once(':').unwrap_or_default();
        listed("openapi swagger asyncapi", key.trim_matches(['{', ' ', '\t', '"', '\'']))
            && version.trim_start_matches([' ', '"', '\'']).starts_with(['2', '3'])
    };
    let is_part = || {
        side.is_named("openapi swagger asyncapi api")
            && source.path.folder().split('/').any(|it| listed("schemas components paths", it))
    };
    matches!(source.language, Language::Yaml | Language::Json)
        && (source.after(0, 2048).lines().any(declares)
            || side.is_named("openapi swagger") && source.text.contains("paths")
            || is_part() && !source.is_translation())
}
