//! An OpenAPI description as a tree, without its prose.

use std::borrow::Cow;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use serde_saphyr::granit_parser::{Event, Parser};

use super::keyword::{Flow, Keyword};
use crate::base::limits;
use crate::content::tripwires::source::{fingerprint, fingerprint_of_all};

/// Nodes are named by their index.
#[derive(Default)]
pub struct Document {
    pub nodes: Vec<Node>,
    pub root: Option<usize>,
    /// The nodes that a `$ref` leads to.
    pub referenced: HashSet<usize>,
    /// Each `$ref` that should lead to a node and does not, and its line.
    pub dangling: HashMap<CompactString, u32>,
    /// For each node, whether it describes what callers send.
    pub is_sent: Vec<bool>,
    /// And whether it describes what they get back.
    pub is_returned: Vec<bool>,
}

pub struct Node {
    /// A fingerprint of the key that it is under.
    pub key: u64,
    pub keyword: Keyword,
    pub line: u32,
    pub value: Value,
    /// A fingerprint of all that it says.
    pub digest: u64,
}

pub enum Value {
    Text(CompactString),
    /// In the order of their keys.
    Map(Vec<usize>),
    List(Vec<usize>),
    Alias(usize),
}

/// A mapping or a list that is being read.
struct Open<'a> {
    node: Node,
    anchor: usize,
    /// The key whose value comes next, and its line.
    key: Option<(Cow<'a, str>, u32)>,
}

impl Document {
    /// Of YAML or JSON. None if the text is neither.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let (mut document, mut anchors) = (Self::default(), HashMap::default());
        let mut open = Vec::<Open<'_>>::new();
        for event in Parser::new_from_str(text) {
            let (event, span) = event.ok()?;
            let line = span.start.line() as u32;
            let (node, anchor) = match event {
                Event::Scalar { value, anchor_id, .. } => match open.last_mut() {
                    Some(Open {
                        node: Node { value: Value::Map(_), .. }, key: key @ None, ..
                    }) => {
                        *key = Some((value, line));
                        continue;
                    }
                    // Version 3.0 has a key for what later ones say with a type.
                    Some(parent) if value == "true" && parent.awaits("nullable") => {
                        parent.key = Some(("type".into(), line));
                        (begin(Some(parent), line, Value::Text("null".into())), anchor_id)
                    }
                    parent => (begin(parent, line, Value::Text(value.into())), anchor_id),
                },
                Event::Alias { anchor_id, .. } => {
                    (begin(open.last_mut(), line, Value::Alias(*anchors.get(&anchor_id)?)), 0)
                }
                Event::MappingStart { anchor_id, .. } | Event::SequenceStart { anchor_id, .. } => {
                    let is_map = matches!(event, Event::MappingStart { .. });
                    let value =
                        if is_map { Value::Map(Vec::new()) } else { Value::List(Vec::new()) };
                    let node = begin(open.last_mut(), line, value);
                    open.push(Open { node, anchor: anchor_id, key: None });
                    limits::NESTING.check(open.len() as u64).ok()?;
                    continue;
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    open.pop().map(|it| (it.node, it.anchor))?
                }
                _ => continue,
            };
            let is_prose = node.keyword == Keyword::Prose;
            if is_prose && anchor == 0 {
                continue;
            }
            let index = document.add(node);
            anchors.extend((anchor != 0).then_some((anchor, index)));
            match open.last_mut().map(|parent| &mut parent.node.value) {
                Some(Value::Map(nodes) | Value::List(nodes)) if !is_prose => nodes.push(index),
                Some(_) => {}
                None => document.root = document.root.or(Some(index)),
            }
        }
        document.follow_references(path);
        Some(document)
    }

    fn add(&mut self, mut node: Node) -> usize {
        if let Value::Map(children) = &mut node.value {
            children.sort_by_key(|&child| self.nodes[child].key);
        }
        let said = |&child: &usize| (self.nodes[child].key, self.nodes[child].digest);
        node.digest = match &node.value {
            Value::Text(text) => fingerprint(text),
            Value::Alias(named) => self.nodes[*named].digest,
            Value::Map(nodes) | Value::List(nodes) => fingerprint_of_all(nodes.iter().map(said)),
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Without them, it is a library for other files, which may use any part of it in any way.
    pub fn has_operations(&self) -> bool {
        ["#/paths", "#/channels"].iter().any(|it| self.resolve(it).is_some())
    }

    fn follow_references(&mut self, path: &str) {
        let mut targets = HashMap::default();
        // What stands in prose, such as an example, has not been linked to the root.
        let is_linked = self.reached(Vec::from_iter(self.root), &targets, None);
        let linked = || (0..is_linked.len()).filter(|&index| is_linked[index]);
        for (index, node) in linked().map(|index| (index, &self.nodes[index])) {
            let Some(address) = node.reference().filter(|it| it.starts_with('#')) else { continue };
            match self.resolve(address) {
                Some(target) => _ = targets.insert(index, target),
                None => _ = self.dangling.entry(address.into()).or_insert(node.line),
            }
        }
        self.referenced = targets.values().copied().collect();
        let (is_library, of_file) = (!self.has_operations(), Flow::by_name(path));
        let starts = |index: usize, flow: Flow| {
            let may_flow = |named: Option<Flow>| named.or(of_file).is_none_or(|it| it == flow);
            match self.nodes[index].keyword {
                Keyword::Definition(_) if self.referenced.contains(&index) => false,
                Keyword::Definition(named) if is_library => may_flow(named),
                Keyword::Definition(named) => named == Some(flow),
                _ if self.root == Some(index) => is_library && may_flow(None),
                keyword => keyword.flow() == Some(flow),
            }
        };
        [self.is_sent, self.is_returned] = [Flow::Sent, Flow::Returned].map(|flow| {
            self.reached(linked().filter(|&it| starts(it, flow)).collect(), &targets, Some(flow))
        });
    }

    /// For each node, whether one of `next` leads to it. A flow ends where another may start.
    fn reached(
        &self,
        mut next: Vec<usize>,
        targets: &HashMap<usize, usize>,
        flow: Option<Flow>,
    ) -> Vec<bool> {
        let carries = |child: &&usize| match self.nodes[**child].keyword {
            _ if flow.is_none() => true,
            Keyword::Definitions => false,
            keyword => keyword.flow().is_none_or(|it| Some(it) == flow),
        };
        let mut is_reached = vec![false; self.nodes.len()];
        while let Some(index) = next.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                let children = self.nodes[index].children().iter().filter(carries);
                next.extend(children.chain(targets.get(&index)));
            }
        }
        is_reached
    }

    /// None for an address in another file.
    pub fn resolve(&self, address: &str) -> Option<usize> {
        address.strip_prefix("#/")?.split('/').try_fold(self.root?, |node, key| {
            let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
            self.child(node, &key.replace("~1", "/").replace("~0", "~"))
        })
    }

    pub fn child(&self, node: usize, key: &str) -> Option<usize> {
        match &self.nodes[node].value {
            Value::Map(children) => {
                let key = fingerprint(key);
                let place = children.binary_search_by_key(&key, |&child| self.nodes[child].key);
                Some(children[place.ok()?])
            }
            Value::List(items) => items.get(key.parse::<usize>().ok()?).copied(),
            Value::Text(_) | Value::Alias(_) => None,
        }
    }
}

impl Open<'_> {
    fn awaits(&self, key: &str) -> bool {
        self.key.as_ref().is_some_and(|(it, _)| it == key)
    }
}

/// A node for the value that comes next in `parent`.
fn begin(parent: Option<&mut Open<'_>>, line: u32, value: Value) -> Node {
    let (key, keyword, line) = match parent.map(|it| (it.node.keyword, it.key.take())) {
        Some((above, Some((key, line)))) => (fingerprint(&*key), above.of_child(&key), line),
        _ => (0, Keyword::Other, line),
    };
    Node { key, keyword, line, value, digest: 0 }
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn reference(&self) -> Option<&str> {
        self.text().filter(|_| self.keyword == Keyword::Reference)
    }

    pub fn children(&self) -> &[usize] {
        match &self.value {
            Value::Map(nodes) | Value::List(nodes) => nodes,
            Value::Alias(named) => std::slice::from_ref(named),
            Value::Text(_) => &[],
        }
    }
}
