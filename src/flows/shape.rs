//! A small language for describing a YAML format, and the check of a file against it.

use std::collections::HashSet;

use super::finding::{Check, Finding};
use crate::base::text::suggest;
use crate::base::yaml::{Node, Value};

#[derive(Clone, Copy)]
pub enum Shape {
    Null,
    Bool,
    /// Any text, number, boolean or null.
    Scalar,
    Text,
    /// Text that passes a test, and what to call such text.
    Matching(fn(&str) -> bool, &'static str),
    Word(&'static [&'static str]),
    AtLeast(u32),
    List(&'static Shape),
    /// A map whose keys are the user's own.
    MapOf(&'static Shape),
    Record(&'static [Field]),
    /// A record whose `type` says which fields it has.
    Tagged(&'static [(&'static str, &'static [Field])]),
    /// A list or map with so many entries.
    Sized(usize, usize, &'static Shape),
    /// The first of these that has the value's type.
    Either(&'static [Shape]),
}

#[derive(Clone, Copy)]
pub struct Field {
    key: &'static str,
    presence: Presence,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Required,
    Optional,
    /// Exactly one of a record's alternatives is there.
    Alternative,
    /// A key that people write and GitLab refuses, with what to do instead.
    Refused(&'static str),
}

pub const fn required(key: &'static str, shape: Shape) -> Field {
    Field { key, presence: Presence::Required, shape }
}

pub const fn optional(key: &'static str, shape: Shape) -> Field {
    Field { key, presence: Presence::Optional, shape }
}

pub const fn alternative(key: &'static str, shape: Shape) -> Field {
    Field { key, presence: Presence::Alternative, shape }
}

pub const fn refused(key: &'static str, remedy: &'static str) -> Field {
    Field { key, presence: Presence::Refused(remedy), shape: Shape::Null }
}

impl Shape {
    /// Every departure of `root` from this shape.
    pub fn check(self, root: &Node) -> Vec<Finding> {
        let mut found = Vec::new();
        self.visit(root, "the file", &mut found);
        found
    }

    pub fn has_field(self, key: &str) -> bool {
        matches!(self, Self::Record(fields) if fields.iter().any(|field| field.key == key))
    }

    fn visit(self, node: &Node, subject: &str, found: &mut Vec<Finding>) {
        if !self.has_type_of(node) {
            return found.push(self.wrong(node, subject));
        }
        match (self, &node.value) {
            (Self::Matching(test, _), Value::Text(text)) if !test(text) => {
                found.push(self.wrong(node, subject));
            }
            (Self::Word(words), Value::Text(text)) if !words.contains(&text.as_str()) => {
                found.push(unknown_word(node, subject, words));
            }
            (Self::AtLeast(least), Value::Number(n)) if n.fract() != 0.0 || *n < least.into() => {
                found.push(self.wrong(node, subject));
            }
            (Self::List(shape), Value::List(items)) => {
                let subject = format!("an entry of {subject}");
                items.iter().for_each(|item| shape.visit(item, &subject, found));
            }
            (Self::MapOf(shape), Value::Map(entries)) => {
                for (key, value) in entries {
                    shape.visit(value, &quoted(key), found);
                }
            }
            (Self::Record(fields), _) => visit_record(fields, node, subject, found),
            (Self::Tagged(types), _) => visit_tagged(types, node, subject, found),
            (Self::Sized(least, most, shape), _) => {
                let size = node.items().len() + node.entries().len();
                if size < least {
                    let problem = format!("{subject} is empty");
                    found.push(Check::Schema.error(node, problem, "give it at least one entry"));
                } else if size > most {
                    let problem = format!("{subject} has {size} entries");
                    found.push(Check::Schema.error(node, problem, format!("keep at most {most}")));
                }
                shape.visit(node, subject, found);
            }
            (Self::Either(shapes), _) => {
                if let Some(shape) = shapes.iter().find(|shape| shape.has_type_of(node)) {
                    shape.visit(node, subject, found);
                }
            }
            _ => {}
        }
    }

    fn has_type_of(self, node: &Node) -> bool {
        match (self, &node.value) {
            (Self::Sized(.., shape), _) => shape.has_type_of(node),
            (Self::Either(shapes), _) => shapes.iter().any(|shape| shape.has_type_of(node)),
            (Self::Scalar, value) => !matches!(value, Value::List(_) | Value::Map(_)),
            (Self::Null, Value::Null)
            | (Self::Bool, Value::Bool(_))
            | (Self::AtLeast(_), Value::Number(_))
            | (Self::Text | Self::Matching(..) | Self::Word(_), Value::Text(_))
            | (Self::List(_), Value::List(_))
            | (Self::MapOf(_) | Self::Record(_) | Self::Tagged(_), Value::Map(_)) => true,
            _ => false,
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool => "`true` or `false`".into(),
            Self::Scalar => "a single value".into(),
            Self::Text => "text".into(),
            Self::Matching(_, what) => what.into(),
            Self::Word(words) => format!("`{}`", words.join("` or `")),
            Self::AtLeast(least) => format!("a whole number of at least {least}"),
            Self::List(_) => "a list".into(),
            Self::MapOf(_) | Self::Record(_) | Self::Tagged(_) => "a map".into(),
            Self::Sized(.., shape) => shape.describe(),
            Self::Either(shapes) => {
                shapes.iter().map(|shape| shape.describe()).collect::<Vec<_>>().join(" or ")
            }
        }
    }

    fn wrong(self, node: &Node, subject: &str) -> Finding {
        let wanted = self.describe();
        let remedy = match (self, &node.value) {
            (Self::Text, Value::Bool(_) | Value::Number(_)) => "put the value in quotes".into(),
            (Self::List(_), Value::Null) => "write `[]` for an empty list".into(),
            _ => format!("make it {wanted}"),
        };
        let problem = format!("{subject} must be {wanted}, not {}", quoted(node));
        Check::Schema.error(node, problem, remedy)
    }
}

fn visit_record(fields: &[Field], node: &Node, subject: &str, found: &mut Vec<Finding>) {
    let keys = |wanted: fn(Presence) -> bool| {
        fields.iter().filter(move |field| wanted(field.presence)).map(|field| field.key)
    };
    let accepted: Vec<_> = keys(|presence| !matches!(presence, Presence::Refused(_))).collect();
    let absent: Vec<_> = accepted.iter().copied().filter(|key| !node.has(key)).collect();
    let mut misspelt = HashSet::new();
    for (key, value) in node.entries() {
        let name = quoted(key);
        let remedy = match fields.iter().find(|field| key.text() == Some(field.key)) {
            Some(Field { presence: Presence::Refused(remedy), .. }) => (*remedy).to_owned(),
            Some(field) => {
                field.shape.visit(value, &name, found);
                continue;
            }
            None => {
                let absent = absent.iter().copied();
                let typed = key.text().unwrap_or_default();
                misspelt.extend(crate::base::text::closest(typed, absent.clone()));
                suggest(typed, absent, format!("use only: {}", accepted.join(", ")))
            }
        };
        found.push(Check::Schema.error(key, format!("GitLab accepts no key {name} here"), remedy));
    }
    for key in keys(|presence| presence == Presence::Required) {
        if !node.has(key) && !misspelt.contains(key) {
            found.push(missing(node, subject, key));
        }
    }
    let alternatives: Vec<_> = keys(|presence| presence == Presence::Alternative).collect();
    if !alternatives.is_empty() && alternatives.iter().filter(|key| node.has(key)).count() != 1 {
        let problem = format!("{subject} needs exactly one of `{}`", alternatives.join("` and `"));
        found.push(Check::Schema.error(node, problem, "give it one and not the other"));
    }
}

fn visit_tagged(types: &[(&str, &[Field])], node: &Node, subject: &str, found: &mut Vec<Finding>) {
    let Some(tag) = node.get("type") else {
        return found.push(missing(node, subject, "type"));
    };
    match types.iter().find(|(name, _)| tag.text() == Some(name)) {
        Some((name, fields)) => visit_record(fields, node, &format!("this {name}"), found),
        None => {
            let names: Vec<_> = types.iter().map(|(name, _)| *name).collect();
            found.push(unknown_word(tag, "`type`", &names));
        }
    }
}

fn missing(node: &Node, subject: &str, key: &str) -> Finding {
    Check::Schema.error(node, format!("{subject} has no `{key}`"), format!("add `{key}:`"))
}

fn unknown_word(node: &Node, subject: &str, words: &[&str]) -> Finding {
    let choices = format!("use `{}`", words.join("` or `"));
    let remedy = suggest(node.text().unwrap_or_default(), words.iter().copied(), choices);
    Check::Schema.error(node, format!("{subject} cannot be {}", quoted(node)), remedy)
}

/// A value as a message names it.
fn quoted(node: &Node) -> String {
    match &node.value {
        Value::Null => "empty".into(),
        Value::Bool(value) => format!("the boolean `{value}`"),
        Value::Number(value) => format!("the number `{value}`"),
        Value::Text(text) if text.len() > 60 => "a long text".into(),
        Value::Text(text) => format!("`{text}`"),
        Value::List(_) => "a list".into(),
        Value::Map(_) => "a map".into(),
    }
}
