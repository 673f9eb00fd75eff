//! JaCoCo XML, which Kover writes too. It names a file by its package, not by its path.

use super::format::{File, malformed};
use super::lines::{self, Lines};
use super::xml::{self, Document, Node};
use crate::base::Result;
use crate::evidence::Reading;

/// Where Maven and Gradle keep packages, from the module's folder.
const SOURCE_FOLDERS: [&str; 4] =
    ["src/main/java", "src/main/kotlin", "src/main/groovy", "src/main/scala"];

pub fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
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
            // `ci` is the number of its instructions that ran.
            ("line", Some(lines)) => match lines::record_in(&tag, "nr", "ci") {
                Some(line) => lines.push(line),
                None => return Err(malformed("a line needs `nr` and `ci`", document.line())),
            },
            _ => {}
        }
    }
    Ok(is_jacoco.then(|| files.into_report(&SOURCE_FOLDERS)))
}
