//! Cobertura XML. Only `class/lines/line` counts: the lines under `methods` repeat them.

use super::format::{File, malformed};
use super::lines::{self, Lines};
use super::xml::{self, Document, Node};
use crate::base::Result;
use crate::evidence::Reading;

/// Each is tried for each file. Files under a later one are still placed by how their paths end.
const MOST_SOURCES: usize = 256;

pub fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    let mut files = Lines::default();
    let mut sources: Vec<String> = Vec::new();
    let mut in_source = false;
    let mut class: Option<(u64, &mut Vec<(u32, bool)>)> = None;
    let mut document = Document::new(text);
    while let Some(node) = document.next() {
        let refuse = |problem| malformed(problem, document.line());
        match node? {
            (depth, Node::Open(tag)) => match (xml::name(&tag), &mut class) {
                // Clover and SonarQube's generic format have the same root element.
                ("project" | "file", _) if depth == 1 => return Ok(None),
                ("source", _) => {
                    sources.push(String::new());
                    in_source = true;
                }
                ("class", _) => {
                    let file = xml::attribute(&tag, "filename");
                    let file = file.ok_or_else(|| refuse("a class has no `filename`"))?;
                    class = Some((depth, files.of(&file)?));
                }
                ("line", Some((class_depth, lines))) if depth == *class_depth + 2 => {
                    let line = lines::record_in(&tag, "number", "hits");
                    lines.push(line.ok_or_else(|| refuse("a line needs a `number` and `hits`"))?);
                }
                _ => {}
            },
            (depth, Node::Close) => {
                in_source = false;
                class.take_if(|(class_depth, _)| *class_depth == depth);
            }
            (_, Node::Text(piece)) => {
                if let Some(source) = sources.last_mut().filter(|_| in_source) {
                    source.push_str(&piece);
                }
            }
        }
    }
    let bases = sources.iter().map(|source| source.trim()).filter(|source| !source.is_empty());
    Ok(Some(files.into_report(&Vec::from_iter(bases.take(MOST_SOURCES)))))
}
