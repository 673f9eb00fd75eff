//! YAML as a tree that remembers where each value stands.
//!
//! It is for files with no fixed type, such as CI files, and for lints, which must go on past a
//! value of the wrong type.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{DuplicateKeyPolicy, Spanned};

use super::typed;
use crate::base::{self, limits};

#[derive(Debug, Clone)]
pub struct Node {
    pub value: Value,
    pub line: u64,
    pub column: u64,
    offset: usize,
}

#[derive(Debug, Clone)]
pub enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

/// Each accessor gives nothing for a value of another type; the schema check reports those.
impl Node {
    /// `lines_above` is added to each line number, for YAML that is a string inside another file.
    pub fn parse(source: &str, lines_above: u64) -> base::Result<Self> {
        let mut root: Self = typed::parse(source)?;
        root.read_as_gitlab(source, lines_above);
        Ok(root)
    }

    /// Every document of a CI file, in which a key may be repeated. None if it is not valid YAML,
    /// or expands to more values than the largest file could spell out.
    pub fn parse_leniently(source: &str) -> Option<Vec<Self>> {
        let options = serde_saphyr::options! {
            with_snippet: false,
            duplicate_keys: DuplicateKeyPolicy::PassThrough,
            budget: serde_saphyr::budget! {
                max_depth: limits::NESTING.max as usize,
                max_nodes: limits::YAML_FILE.max as usize / 2,
                enforce_alias_anchor_ratio: false,
            },
        };
        serde_saphyr::from_str_multiple_with_options(source, options).ok()
    }

    /// Whether the value is written after this tag, such as `!reference`.
    pub fn has_tag(&self, source: &str, tag: &str) -> bool {
        let (before, value) = source.split_at_checked(self.offset).unwrap_or_default();
        before.trim_end().ends_with(tag) || value.starts_with(tag)
    }

    /// A number or a boolean as it is written.
    pub fn bare_word<'a>(&self, source: &'a str) -> &'a str {
        let rest = source.get(self.offset..).unwrap_or_default();
        let mut words = rest.split(|c: char| c.is_whitespace() || ",]}".contains(c));
        // An anchor or a tag may come first.
        let word = words.find(|word| !word.is_empty() && !word.starts_with(['&', '!']));
        word.unwrap_or_default().trim_end_matches(':')
    }

    /// Reads bare words as GitLab's YAML library does: `yes`, `no`, `on` and `off` are booleans
    /// even as keys, and `y` and `n` never are.
    fn read_as_gitlab(&mut self, source: &str, lines_above: u64) {
        self.line += lines_above;
        let typed = source.get(self.offset..).unwrap_or_default();
        match &mut self.value {
            Value::List(items) => {
                items.iter_mut().for_each(|n| n.read_as_gitlab(source, lines_above))
            }
            Value::Map(entries) => entries
                .iter_mut()
                .flat_map(|(key, value)| [key, value])
                .for_each(|node| node.read_as_gitlab(source, lines_above)),
            Value::Bool(_) => {
                let word = typed.split(|c: char| !c.is_ascii_alphabetic()).next();
                if let Some(letter) = word.filter(|word| word.len() == 1) {
                    self.value = Value::Text(letter.into());
                }
            }
            Value::Text(text) if text.len() <= 3 && typed.starts_with(text.as_str()) => {
                match text.to_ascii_lowercase().as_str() {
                    "yes" | "on" => self.value = Value::Bool(true),
                    "no" | "off" => self.value = Value::Bool(false),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.entries().iter().find(|(name, _)| name.text() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, value)| value)
    }

    /// More than one where the key is repeated.
    pub fn get_all(&self, key: &str) -> impl Iterator<Item = &Node> {
        let entries = self.entries().iter();
        entries.filter(move |(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entry(key).is_some()
    }

    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The text under `key`, with the node that holds it.
    pub fn word(&self, key: &str) -> Option<(&str, &Node)> {
        self.get(key).and_then(|node| Some((node.text()?, node)))
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(|node| matches!(node.value, Value::Bool(true)))
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        let offset = defined.span().byte_offset().map_or(usize::MAX, |offset| offset as usize);
        Ok(Self { value, line: defined.line().max(1), column: defined.column().max(1), offset })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain YAML")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Map)
    }
}
