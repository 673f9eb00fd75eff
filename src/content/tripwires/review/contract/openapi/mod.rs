//! Compares two versions of an OpenAPI description place by place, as a caller would meet them. So
//! a schema may move behind a `$ref`, and is still held to what it promised.

mod document;
mod keyword;
mod place;

use foldhash::HashSet;

pub use self::document::Document;
use self::document::Node;
use self::keyword::Keyword::{self, *};
use self::place::{Key, Place};
use super::Changes;
use crate::content::tripwires::source::fingerprint;

/// References can multiply the work. On average, each node is read at most this often.
const MOST_READINGS: usize = 64;

/// The nodes of each version at one place.
struct Step {
    nodes: [Vec<usize>; 2],
    /// Of the last key that leads to it, and a fingerprint of them all.
    keyword: Keyword,
    path: u64,
    /// The old line of the reference through which it was reached. The change is there.
    reached_from: Option<u32>,
}

struct Comparison<'a> {
    old: &'a Document,
    new: &'a Document,
    /// Without them, it is a library for other files, which may use any of its components.
    has_operations: bool,
    next: Vec<Step>,
    changes: Changes,
}

/// None if it would take too long.
pub fn compare(old: &Document, new: &Document) -> Option<Changes> {
    let nodes = [old, new].map(|document| Vec::from_iter(document.root));
    let next = vec![Step { nodes, keyword: Other, path: 0, reached_from: None }];
    let has_operations = ["#/paths", "#/channels"].iter().any(|it| old.resolve(it).is_some());
    let mut comparison = Comparison { old, new, has_operations, next, changes: Changes::default() };
    let mut budget = MOST_READINGS * (old.nodes.len() + new.nodes.len());
    let mut seen = HashSet::default();
    while let Some(mut step) = comparison.next.pop() {
        let [before, after] = [(old, &step.nodes[0]), (new, &step.nodes[1])]
            .map(|(document, nodes)| nodes.iter().map(|&it| document.nodes[it].digest));
        if before.ne(after) && seen.insert(step.nodes.clone()) {
            let [before, mut after] = Place::pair([old, new], &step.nodes, step.keyword);
            budget = budget.checked_sub(before.size() + after.size())?;
            let referrer = step.nodes[0].first().filter(|_| before.follows_a_reference);
            step.reached_from = step.reached_from.or(referrer.map(|&it| old.nodes[it].line));
            // What a new alternative requires binds nobody who keeps to an old one.
            if after.choices > before.choices.max(1) {
                after.entries.remove(&Key::Written(fingerprint("required")));
            }
            for (key, olds) in before.entries {
                comparison.had(&step, key, [olds, after.entries.remove(&key).unwrap_or_default()]);
            }
            for (key, news) in after.entries {
                comparison.gains(&step, key, news);
            }
        }
    }
    let broken = new.dangling.iter().filter(|(address, _)| !old.dangling.contains_key(*address));
    Some(Changes { broken: broken.map(|(_, line)| *line).collect(), ..comparison.changes })
}

impl Comparison<'_> {
    /// The old version has the key, and the new one may.
    fn had(&mut self, step: &Step, key: Key, nodes: [Vec<usize>; 2]) {
        let [Some(index), new] = nodes.each_ref().map(|it| it.first().copied()) else { return };
        let old = &self.old.nodes[index];
        // What refers to a component shows whether anything is lost with it.
        let is_judged_elsewhere = || {
            let is_component = matches!(old.keyword, Definition { .. });
            is_component && self.has_operations && self.old.referenced.contains(&index)
        };
        match new {
            Some(new) => self.compare_limits(old, new),
            None if is_judged_elsewhere() => return,
            None if step.promises(key, old) => {
                let line = step.reached_from.unwrap_or(old.line);
                return self.changes.lost.push((line, step.identity(key, old)));
            }
            None => {}
        }
        self.next.extend(step.under(key, old, nodes));
    }

    /// Only the new version has the key.
    fn gains(&mut self, step: &Step, key: Key, news: Vec<usize>) {
        let Some(&index) = news.first() else { return };
        let new = &self.new.nodes[index];
        self.changes.gained.extend(step.promises(key, new).then(|| step.identity(key, new)));
        let is_required = step.keyword == Required && new.text().is_some_and(|it| it != "false");
        if is_required && self.new.is_sent[index] && self.old.root.is_some() {
            self.changes.demands.push(new.line);
        }
        // Nobody calls a new operation yet, or sends a new field.
        let leads_on = match new.keyword {
            Required | Names | Components | Definitions | Parameters | Body => true,
            _ => matches!(key, Key::Parameter(_)),
        };
        self.next.extend(step.under(key, new, [Vec::new(), news]).filter(|_| leads_on));
    }

    fn compare_limits(&mut self, old: &Node, new: usize) {
        let (is_sent, new) = (self.new.is_sent[new], &self.new.nodes[new]);
        let is_tighter = match (old.keyword, [old, new].map(|it| it.text()?.parse::<f64>().ok())) {
            (Most, [Some(old), Some(new)]) => new < old,
            (Least, [Some(old), Some(new)]) => new > old,
            _ => false,
        };
        self.changes.narrowed.extend((is_sent && is_tighter).then_some(new.line));
    }
}

impl Step {
    /// The place under a key of this one. A value and a reference have none.
    fn under(&self, key: Key, node: &Node, nodes: [Vec<usize>; 2]) -> Option<Self> {
        let path = fingerprint((self.path, key));
        matches!(key, Key::Written(_) | Key::Parameter(_)).then_some(Self {
            nodes,
            keyword: node.keyword,
            reached_from: self.reached_from,
            path,
        })
    }

    /// Whether callers may rely on what stands under the key.
    fn promises(&self, key: Key, node: &Node) -> bool {
        match key {
            Key::Written(_) => matches!(node.keyword, Member | Definition { .. }),
            Key::Value(_) => self.keyword == Values,
            Key::Parameter(_) | Key::Reference(_) => true,
        }
    }

    /// By what that is known, if it moves to another file as it is.
    fn identity(&self, key: Key, node: &Node) -> u64 {
        fingerprint((self.path, key, node.digest))
    }
}
