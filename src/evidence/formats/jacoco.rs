//! JaCoCo XML, which Kover writes too. It names a file by its package, not by its path.

use quick_xml::events::BytesStart;

use super::format::{File, Format, malformed};
use super::lines::{self, Lines};
use super::xml::{self, Document, Node};
use crate::base::Result;
use crate::evidence::Reading;

pub const FORMAT: Format = Format {
    name: "jacoco",
    owns_name: |name| name.ends_with(".xml") && name.starts_with("jacoco"),
    may_start: |head| xml::may_start(head, &["report"]),
    read,
};

/// Where Maven and Gradle keep packages, from the module's folder.
const SOURCE_FOLDERS: [&str; 4] =
    ["src/main/java", "src/main/kotlin", "src/main/groovy", "src/main/scala"];

fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    if xml::root(text).is_none() {
        return Ok(None);
    }
    let (mut files, mut package, mut is_jacoco) = (Lines::default(), String::new(), false);
    let mut file = None;
    let mut document = Document::new(text);
    while let Some(node) = document.next() {
        let (_, Node::Open(tag)) = node? else { continue };
        let name = || xml::attribute(&tag, "name").unwrap_or_default();
        match (xml::name(&tag), &mut file) {
            ("sessioninfo", _) => is_jacoco = true,
            ("package", _) => (package, file) = (name().into_owned(), None),
            ("sourcefile", _) => {
                is_jacoco = true;
                file = Some(files.of(format!("{package}/{}", name()).trim_start_matches('/'))?);
            }
            ("line", Some(lines)) => lines.push(
                line(&tag)
                    .ok_or_else(|| malformed("a line needs `nr` and `ci`", document.line()))?,
            ),
            _ => {}
        }
    }
    Ok(is_jacoco.then(|| files.into_report(&SOURCE_FOLDERS.map(str::to_owned).into()).into()))
}

/// `ci` is the number of its instructions that ran.
fn line(tag: &BytesStart<'_>) -> Option<(u32, bool)> {
    lines::record(&xml::attribute(tag, "nr")?, &xml::attribute(tag, "ci")?)
}
