//! All that a description says about one place, through its lists, parts and references.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::document::{Document, Value};
use super::keyword::Keyword;

/// A parameter's name is looked for behind this many references or aliases.
const MOST_HOPS: usize = 8;

/// Each holds a fingerprint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Written(u64),
    /// By its name.
    Parameter(u64),
    Value(u64),
    /// One that is not followed.
    Reference(u64),
}

pub struct Place<'a> {
    document: &'a Document,
    /// That of the key which leads to it.
    keyword: Keyword,
    pub entries: BTreeMap<Key, Vec<usize>>,
    /// How many alternatives it lists.
    pub choices: usize,
    pub follows_a_reference: bool,
    /// The references that have not been followed.
    references: Vec<usize>,
    seen: HashSet<usize>,
}

impl<'a> Place<'a> {
    /// Follows the references that only one version has. What the others lead to is compared where
    /// it is defined.
    pub fn pair(
        documents: [&'a Document; 2],
        nodes: &[Vec<usize>; 2],
        keyword: Keyword,
    ) -> [Self; 2] {
        let [mut old, mut new] = [0, 1].map(|side| {
            let (entries, references, seen) = Default::default();
            let document = documents[side];
            let mut place = Self {
                document,
                keyword,
                entries,
                choices: 0,
                follows_a_reference: false,
                references,
                seen,
            };
            place.read(nodes[side].clone());
            place
        });
        let shared = &old.addresses() & &new.addresses();
        for place in [&mut old, &mut new] {
            while let Some(index) = place.references.pop() {
                let node = &place.document.nodes[index];
                let address = node.reference().filter(|it| !shared.contains(it));
                match address.and_then(|it| place.document.resolve(it)) {
                    Some(target) => {
                        place.follows_a_reference = true;
                        place.read(vec![target]);
                    }
                    None => place.add(Key::Reference(node.digest), index),
                }
            }
        }
        [old, new]
    }

    /// How many nodes it took to read.
    pub fn size(&self) -> usize {
        self.seen.len() + self.entries.values().map(Vec::len).sum::<usize>()
    }

    fn addresses(&self) -> HashSet<&'a str> {
        self.references.iter().filter_map(|&it| self.document.nodes[it].reference()).collect()
    }

    fn read(&mut self, mut next: Vec<usize>) {
        let nodes = &self.document.nodes;
        while let Some(index) = next.pop() {
            let node = &nodes[index];
            match &node.value {
                _ if !self.seen.insert(index) => {}
                Value::Text(_) => self.add(Key::Value(node.digest), index),
                Value::List(items) if self.keyword == Keyword::Parameters => {
                    for &item in items {
                        match self.name_of(item) {
                            Some(name) => self.add(Key::Parameter(name), item),
                            None => next.push(item),
                        }
                    }
                }
                Value::List(_) | Value::Alias(_) => next.extend(node.children()),
                Value::Map(children) => {
                    for &child in children {
                        if nodes[child].keyword == Keyword::Choices {
                            self.choices += nodes[child].children().len();
                        }
                        match nodes[child].keyword {
                            Keyword::Reference => self.references.push(child),
                            Keyword::Parts | Keyword::Choices => next.push(child),
                            _ => self.add(Key::Written(nodes[child].key), child),
                        }
                    }
                }
            }
        }
    }

    fn add(&mut self, key: Key, node: usize) {
        self.entries.entry(key).or_default().push(node);
    }

    /// A fingerprint of the name of a parameter.
    fn name_of(&self, parameter: usize) -> Option<u64> {
        let document = self.document;
        let behind = |&index: &usize| match &document.nodes[index].value {
            Value::Alias(named) => Some(*named),
            _ => document.resolve(document.nodes[document.child(index, "$ref")?].text()?),
        };
        let mut forms = std::iter::successors(Some(parameter), behind).take(MOST_HOPS);
        forms.find_map(|it| Some(document.nodes[document.child(it, "name")?].digest))
    }
}
