//! JSON, YAML or TOML as one kind of tree. A parser takes out what it understands, and what it
//! leaves is compared whole, so that no key goes unnoticed.

use std::fmt;

use compact_str::{CompactString, ToCompactString};
use foldhash::HashSet;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::base::text::listed;
use crate::base::{Error, Result};

/// Most of a lockfile's strings are short enough to need no memory of their own.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Tree {
    #[default]
    Nothing,
    Text(CompactString),
    /// A number, `true` or `false`.
    Literal(CompactString),
    List(Vec<Tree>),
    /// In the file's order, which has a meaning in places such as `exports` in `package.json`.
    Map(Entries),
}

pub type Entries = Vec<(CompactString, Tree)>;

pub fn malformed() -> Error {
    Error::new("this is not what its package manager writes")
        .remedy("resolve any merge conflict, or have the package manager write the file again")
}

impl Tree {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn entries(&self) -> &[(CompactString, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    pub fn entries_mut(&mut self) -> &mut [(CompactString, Self)] {
        if let Self::Map(entries) = self { entries } else { &mut [] }
    }

    pub fn sort_keys(&mut self) {
        self.entries_mut().sort_by(|a, b| a.0.cmp(&b.0));
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries().iter().map(|(key, _)| key.as_str())
    }

    pub fn get(&self, key: &str) -> &Self {
        let entry = self.entries().iter().find(|(name, _)| name == key);
        entry.map_or(&Self::Nothing, |(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        *self.get(key) != Self::Nothing
    }

    /// The value at a path such as `tool.poetry`.
    pub fn at_mut(&mut self, path: &str) -> Option<&mut Self> {
        path.split('.').try_fold(self, |tree, key| {
            tree.entries_mut().iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
        })
    }

    /// Removes the value at a path such as `metadata.content-hash`.
    pub fn take(&mut self, path: &str) -> Self {
        let (parent, key) = match path.rsplit_once('.') {
            Some((parent, key)) => (self.at_mut(parent), key),
            None => (Some(self), path),
        };
        let Some(Self::Map(entries)) = parent else { return Self::Nothing };
        let at = entries.iter().position(|(name, _)| name == key);
        at.map_or(Self::Nothing, |at| entries.remove(at).1)
    }

    /// Removes the entries with these keys, which are separated by spaces.
    pub fn take_all(&mut self, keys: &str) -> Self {
        let Self::Map(entries) = self else { return Self::Map(Vec::new()) };
        Self::Map(entries.extract_if(.., |(key, _)| listed(keys, key)).collect())
    }

    /// Adds an entry to a map.
    pub fn put(&mut self, key: &str, value: Self) {
        match self {
            Self::Map(entries) => entries.push((key.into(), value)),
            Self::Nothing => *self = Self::Map(vec![(key.into(), value)]),
            _ => *self = Self::List(vec![std::mem::take(self), value]),
        }
    }

    /// A value of another type is an error here and in the next two, so that none is lost.
    pub fn into_text(self) -> Result<Option<String>> {
        match self {
            Self::Text(text) | Self::Literal(text) => Ok(Some(text.into())),
            Self::Nothing => Ok(None),
            _ => Err(malformed()),
        }
    }

    pub fn into_items(self) -> Result<Vec<Self>> {
        match self {
            Self::List(items) => Ok(items),
            Self::Nothing => Ok(Vec::new()),
            _ => Err(malformed()),
        }
    }

    pub fn into_entries(self) -> Result<Entries> {
        match self {
            Self::Map(entries) => Ok(entries),
            Self::Nothing => Ok(Vec::new()),
            // PHP writes an empty map as an empty list.
            Self::List(items) if items.is_empty() => Ok(Vec::new()),
            _ => Err(malformed()),
        }
    }

    /// The keys that lead to the first difference, such as `scripts.test`.
    pub fn difference(&self, other: &Self) -> Option<String> {
        (self != other).then(|| self.path_to_difference(other).join("."))
    }

    fn path_to_difference<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        if let Some((old, new)) = self.items().iter().zip(other.items()).find(|(a, b)| a != b) {
            return old.path_to_difference(new);
        }
        let (old, new) = (self.entries(), other.entries());
        let at = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        match (old.get(at), new.get(at)) {
            (Some((key, old)), Some((same, new))) if key == same => {
                [vec![key.as_str()], old.path_to_difference(new)].concat()
            }
            (_, Some((added, _))) if !self.has(added) => vec![added],
            (Some((key, _)), _) | (_, Some((key, _))) => vec![key],
            (None, None) => Vec::new(),
        }
    }

    /// Of two equal keys, one program takes the first and another the last.
    pub fn map_without_repeats(entries: Entries) -> Option<Self> {
        const FEW: usize = 16;
        let has_repeats = if entries.len() <= FEW {
            (1..entries.len()).any(|at| entries[..at].iter().any(|(key, _)| *key == entries[at].0))
        } else {
            entries.iter().map(|(key, _)| key).collect::<HashSet<_>>().len() < entries.len()
        };
        (!has_repeats).then_some(Self::Map(entries))
    }
}

impl From<bool> for Tree {
    fn from(value: bool) -> Self {
        Self::Literal(value.to_compact_string())
    }
}

impl<T: Into<CompactString>> FromIterator<T> for Tree {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        Self::List(texts.into_iter().map(|text| Self::Text(text.into())).collect())
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain data")
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Nothing)
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Nothing)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Tree, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Tree, E> {
        Ok(Tree::Literal(value.to_compact_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Tree, E> {
        Ok(Tree::Literal(value.to_compact_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Tree, E> {
        Ok(Tree::Literal(format!("{value:?}").into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Tree, E> {
        Ok(Tree::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Tree, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Tree::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Tree, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        Tree::map_without_repeats(entries.collect::<Result<_, _>>()?)
            .ok_or_else(|| de::Error::custom("a key is repeated"))
    }
}
