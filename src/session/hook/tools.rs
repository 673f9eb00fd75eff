//! What the input of a tool that edits would do to which files.

use std::path::PathBuf;

use serde::Deserialize;

use crate::base::{Context, Error, Result};

#[derive(Debug, Clone)]
pub enum Edit {
    /// `None` where the new text is not stated, as in a notebook's cell.
    Write(Option<String>),
    Replace(Vec<Replacement>),
    Delete,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Replacement {
    old_string: String,
    new_string: String,
    #[serde(alias = "allow_multiple")]
    replace_all: bool,
}

#[derive(Deserialize)]
struct ToolInput {
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
    /// Codex's patch.
    command: Option<String>,
}

/// Read apart from the path, so that nothing odd in it keeps the path from being judged.
#[derive(Deserialize)]
struct NewText {
    content: Option<String>,
    edits: Option<Vec<Replacement>>,
    #[serde(flatten)]
    replacement: Replacement,
}

impl Edit {
    /// The file's text after the edit, if that can be told.
    pub fn apply(&self, before: impl FnOnce() -> Option<String>) -> Option<String> {
        let replace = |text: String, it: &Replacement| {
            let times = if it.replace_all { usize::MAX } else { 1 };
            let is_found = !it.old_string.is_empty() && text.contains(&it.old_string);
            is_found.then(|| text.replacen(&it.old_string, &it.new_string, times))
        };
        match self {
            Self::Write(text) => text.clone(),
            Self::Replace(replacements) => replacements.iter().try_fold(before()?, replace),
            Self::Delete => None,
        }
    }
}

/// Each path is as the model wrote it.
pub fn edits(json: &str) -> Result<Vec<(PathBuf, Edit)>> {
    match serde_json::from_str(json).context("cannot read the tool's input")? {
        ToolInput { file_path: Some(path), .. } => {
            let edit = match serde_json::from_str(json) {
                Ok(NewText { content: None, edits, replacement }) => {
                    Edit::Replace(edits.unwrap_or(vec![replacement]))
                }
                other => Edit::Write(other.ok().and_then(|text| text.content)),
            };
            Ok(vec![(path, edit)])
        }
        ToolInput { command: Some(patch), .. } => Ok(patched(&patch)),
        _ => Err(Error::new("the tool's input names no file").remedy("update charter")),
    }
}

/// A patch of Codex's: a heading for each file, and below an update its hunks.
fn patched(patch: &str) -> Vec<(PathBuf, Edit)> {
    let mut edits: Vec<(PathBuf, Edit)> = Vec::new();
    for line in patch.lines() {
        let last = edits.last_mut().map(|(_, edit)| edit);
        // In an update, a line that starts with a space is the file's own text.
        let is_in_update = matches!(last, Some(Edit::Replace(_)));
        let heading = if is_in_update { line } else { line.trim_start() };
        let (edit, name) = match (heading.split_once(": "), last) {
            (Some(("*** Add File", name)), _) => (Edit::Write(None), name),
            (Some(("*** Delete File", name)), _) => (Edit::Delete, name),
            (Some(("*** Update File", name)), _) => (Edit::Replace(Vec::new()), name),
            (Some(("*** Move to", name)), Some(moved)) => {
                *moved = Edit::Delete;
                (Edit::Replace(Vec::new()), name)
            }
            (_, Some(Edit::Replace(hunks))) => {
                add_line(hunks, line);
                continue;
            }
            _ => continue,
        };
        edits.push((name.trim().into(), edit));
    }
    edits
}

fn add_line(hunks: &mut Vec<Replacement>, line: &str) {
    if hunks.is_empty() || line.starts_with("@@") {
        hunks.push(Replacement::default());
    }
    let (Some(hunk), Some((mark, text))) = (hunks.last_mut(), line.split_at_checked(1)) else {
        return;
    };
    for (side, own_mark) in [(&mut hunk.old_string, "-"), (&mut hunk.new_string, "+")] {
        if mark == " " || mark == own_mark {
            side.extend([text, "\n"]);
        }
    }
}
