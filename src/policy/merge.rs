//! A charter laid over its parents.
//!
//! The files are merged as YAML trees and written out with one key or value on each line. That text
//! is parsed like any charter, so each line number in the policy stands for one line of one file.

use std::fmt::Display;

use serde::Serialize;

use crate::base::yaml::{self, Node, Value};
use crate::base::{Error, Result, Username};

/// A file's name and text.
pub(super) type File<'a> = (String, &'a str);

#[derive(Debug, Clone, Default)]
pub(super) struct Merged {
    pub text: String,
    /// For each line of `text`.
    origins: Vec<Origin>,
    /// Each value under its whole key, such as `budgets.lines`, with its line in `text`.
    pub values: Vec<(String, String, u64)>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Origin {
    /// An index into the files that were merged.
    pub file: usize,
    pub line: u64,
}

/// One value of a merged charter, and where it came from.
#[derive(Debug, Serialize)]
pub struct Setting {
    /// Such as `budgets.lines` or `owners[0]`.
    pub key: String,
    /// As YAML.
    pub value: String,
    pub file: String,
    pub line: u64,
}

struct Tree {
    shape: Shape,
    origin: Origin,
}

enum Shape {
    Null,
    /// A text, a number or a boolean, as YAML.
    Scalar(String),
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

impl Merged {
    /// Each file extends the next.
    pub fn of(files: &[File<'_>]) -> Result<Self> {
        let mut whole: Option<Tree> = None;
        for (file, (name, source)) in files.iter().enumerate().rev() {
            let root: Node = yaml::parse(source).map_err(|error| error.in_file(name))?;
            let mut tree = Tree::new(&root, source, file);
            if let Some(parent) = whole {
                // Only an `extends` that has not been followed stays.
                if let Shape::Map(entries) = &mut tree.shape {
                    entries.retain(|(key, _)| key.word() != Some("extends"));
                }
                tree = tree.over(parent);
            }
            whole = Some(tree);
        }
        let mut merged = Self::default();
        whole.iter().for_each(|tree| merged.write(tree, "", ""));
        Ok(merged)
    }

    pub fn origin(&self, line: u64) -> Option<Origin> {
        self.origins.get(usize::try_from(line).ok()?.checked_sub(1)?).copied()
    }

    /// Moves an error from the merged text to the file that the line came from.
    pub fn place(&self, mut error: Error, files: &[File<'_>]) -> Error {
        let origin = error.place.take().and_then(|place| self.origin(place.line?));
        let name = files.get(origin.map_or(0, |it| it.file)).map_or("", |(name, _)| name);
        origin.iter().fold(error.in_file(name), |error, origin| error.at_line(origin.line))
    }

    /// `end` follows the value on its last line.
    fn write(&mut self, tree: &Tree, key: &str, end: &str) {
        let mut leaf = |value: &str| {
            self.push(format_args!("{value}{end}"), tree.origin);
            self.values.push((key.to_owned(), value.to_owned(), self.origins.len() as u64));
        };
        match &tree.shape {
            Shape::Null => self.push(format_args!("null{end}"), tree.origin),
            Shape::Scalar(value) => leaf(value),
            Shape::List(items) if items.is_empty() => leaf("[]"),
            Shape::List(items) => {
                self.push("[", tree.origin);
                for (index, item) in items.iter().enumerate() {
                    self.write(item, &format!("{key}[{index}]"), ",");
                }
                self.push(format_args!("]{end}"), tree.origin);
            }
            Shape::Map(entries) => {
                self.push("{", tree.origin);
                for (name, value) in entries {
                    self.push(format_args!("{}:", name.scalar().unwrap_or("null")), name.origin);
                    let dot = if key.is_empty() { "" } else { "." };
                    let key = format!("{key}{dot}{}", name.word().unwrap_or_default());
                    self.write(value, &key, ",");
                }
                self.push(format_args!("}}{end}"), tree.origin);
            }
        }
    }

    fn push(&mut self, line: impl Display, origin: Origin) {
        self.text += &format!(" {line}\n");
        self.origins.push(origin);
    }
}

impl Tree {
    fn new(node: &Node, source: &str, file: usize) -> Self {
        let tree = |node| Self::new(node, source, file);
        let shape = match &node.value {
            Value::Null => Shape::Null,
            Value::Text(text) => Shape::Scalar(serde_json::json!(text).to_string()),
            // As it was typed: `no` may be a username, and `1234e56` a commit.
            Value::Bool(_) | Value::Number(_) => Shape::Scalar(node.bare_word(source).to_owned()),
            Value::List(items) => Shape::List(items.iter().map(tree).collect()),
            Value::Map(entries) => {
                Shape::Map(entries.iter().map(|(key, value)| (tree(key), tree(value))).collect())
            }
        };
        Self { shape, origin: Origin { file, line: node.line } }
    }

    /// Maps merge key by key, lists add up, and any other value replaces the parent's.
    fn over(self, parent: Self) -> Self {
        let shape = match (self.shape, parent.shape) {
            // A section whose entries are all commented out.
            (Shape::Null, shape @ (Shape::List(_) | Shape::Map(_))) => {
                return Self { shape, origin: parent.origin };
            }
            (Shape::List(own), Shape::List(inherited)) if own.is_empty() => {
                return Self { shape: Shape::List(inherited), origin: parent.origin };
            }
            (Shape::List(own), Shape::List(mut inherited)) => {
                let added = own.into_iter().map(|item| {
                    match inherited.iter().position(|it| it.is_same_entry(&item)) {
                        Some(index) => item.over(inherited.remove(index)),
                        None => item,
                    }
                });
                // The own entries come last, since the last pattern that matches decides.
                let added = Vec::from_iter(added);
                Shape::List(inherited.into_iter().chain(added).collect())
            }
            (Shape::Map(own), Shape::Map(mut entries)) => {
                for (key, value) in own {
                    match entries.iter().position(|(name, _)| name.word() == key.word()) {
                        Some(index) => {
                            let (_, inherited) = entries.remove(index);
                            entries.insert(index, (key, value.over(inherited)));
                        }
                        None => entries.push((key, value)),
                    }
                }
                Shape::Map(entries)
            }
            (own, _) => own,
        };
        Self { shape, origin: self.origin }
    }

    /// The same word, or the same agent.
    fn is_same_entry(&self, other: &Self) -> bool {
        self.word().is_some_and(|word| other.word() == Some(word))
            || self.username().is_some_and(|name| other.username() == Some(name))
    }

    fn username(&self) -> Option<Username> {
        let Shape::Map(entries) = &self.shape else { return None };
        let (_, name) = entries.iter().find(|(key, _)| key.word() == Some("username"))?;
        name.word().map(Username::from)
    }

    fn scalar(&self) -> Option<&str> {
        if let Shape::Scalar(yaml) = &self.shape { Some(yaml) } else { None }
    }

    fn word(&self) -> Option<&str> {
        self.scalar().map(|yaml| yaml.trim_matches('"'))
    }
}
