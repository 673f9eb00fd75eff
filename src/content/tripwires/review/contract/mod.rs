//! What a change takes out of an API contract or a database schema, or newly demands of callers.

mod changes;
mod declared;
mod openapi;

use std::ops::Range;

use self::changes::Changes;
use self::openapi::Document;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side, comments};
use crate::content::tripwires::source::Needles;
use crate::policy::is_dependency_file;

const FROM_API: &str = "removes or changes part of an API contract";
const FROM_SCHEMA: &str = "is a data migration that removes or changes part of the schema";
const DEMANDS: &str = "makes callers of an API send something that they did not need to";
const NARROWS: &str = "tightens a limit on what callers of an API may send";
const BREAKS: &str = "has a `$ref` that leads nowhere in an API contract";
const UNREADABLE: &str = "changes an API contract that cannot be read";

static FORMATS: Needles = Needles::new("openapi swagger asyncapi");

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let [old, new] = [edit.old.source, edit.new.source];
    // Such a folder may hold tests, or else the specification itself.
    let is_specification = !old.language.is_code() && listed("spec specs", old.path.folder());
    if matches!(old.role, Role::Test | Role::Fixture | Role::Generated) && !is_specification {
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
        let [before, after] = [old, new]
            .map(|source| source.kept(|it| Document::of(it.path.as_str(), &it.text)).as_ref());
        after.and_then(|after| openapi::compare(before.unwrap_or(&nothing), after))
    } else {
        return;
    };
    let Some(Changes { mut lost, gained, demands, narrowed, altered, broken }) = changes else {
        return findings.raise(UNREADABLE, None);
    };
    let in_place = [(DEMANDS, demands), (NARROWS, narrowed), (FROM_API, altered), (BREAKS, broken)];
    for (what, lines) in in_place {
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
    const PARTS: &str = "schemas components paths parameters responses requestBodies";
    let source = side.source;
    // A licence may come first, and a generator may sort the keys.
    let declares = |key: Range<usize>| {
        let version = source.after(key.end, 16).trim_start_matches(['"', '\'', ' ']);
        let version = version.strip_prefix(':').map(|it| it.trim_start_matches([' ', '"', '\'']));
        version.is_some_and(|it| it.starts_with(['2', '3']))
            && (key.start == 0
                || source.before(key.start, 1).ends_with(['\n', ' ', '{', '"', '\'']))
    };
    let is_part = || {
        side.is_named("openapi swagger asyncapi api")
            && source.path.folder().split('/').any(|it| listed(PARTS, it))
    };
    matches!(source.language, Language::Yaml | Language::Json)
        && (!is_dependency_file(source.path) && source.find(&FORMATS).any(declares)
            || side.is_named("openapi swagger")
                && ["paths", "components"].iter().any(|it| source.text.contains(it))
            || is_part() && !source.is_translation())
}
