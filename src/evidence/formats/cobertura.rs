//! Cobertura XML. Only `class/lines/line` counts: the lines under `methods` repeat them.

use std::sync::Arc;

use quick_xml::events::BytesStart;

use super::format::{File, Format, malformed};
use super::lines::{self, Lines};
use super::xml::{self, Document, Node};
use crate::base::Result;
use crate::evidence::Reading;

pub const FORMAT: Format = Format {
    name: "cobertura",
    owns_name: |name| name.ends_with(".xml") && name.to_lowercase().contains("cobertura"),
    may_start: |head| xml::may_start(head, &["coverage"]),
    read,
};

/// Each is tried for each file. Files under a later one are still placed by how their paths end.
const MOST_SOURCES: usize = 256;

fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    if xml::root(text).is_none() {
        return Ok(None);
    }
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
                    class = Some((
                        depth,
                        files.of(&file.ok_or_else(|| refuse("a class has no `filename`"))?)?,
                    ));
                }
                ("line", Some((class_depth, lines))) if depth == *class_depth + 2 => {
                    lines.push(
                        line(&tag).ok_or_else(|| refuse("a line needs a `number` and `hits`"))?,
                    );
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
    let bases = sources.iter().map(|source| source.trim().to_owned()).filter(|s| !s.is_empty());
    Ok(Some(files.into_report(&bases.take(MOST_SOURCES).collect::<Arc<_>>()).into()))
}

fn line(tag: &BytesStart<'_>) -> Option<(u32, bool)> {
    lines::record(&xml::attribute(tag, "number")?, &xml::attribute(tag, "hits")?)
}
