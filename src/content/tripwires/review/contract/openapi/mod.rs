//! Compares two versions of an OpenAPI description place by place, as a caller would meet them. So
//! a schema may move behind a `$ref`, and is still held to what it promised.

mod document;
mod keyword;
mod place;
mod terms;

use foldhash::HashSet;

pub use self::document::Document;
use self::document::Node;
use self::keyword::Keyword::{self, *};
use self::place::{Key, Place};
use self::terms::{is_altered, takes_less};
use super::changes::Changes;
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
    /// What a new alternative asks for binds nobody who keeps to an old one.
    gains_a_choice: bool,
}

struct Comparison<'a> {
    old: &'a Document,
    new: &'a Document,
    next: Vec<Step>,
    changes: Changes,
}

/// None if it would take too long.
pub fn compare(old: &Document, new: &Document) -> Option<Changes> {
    let nodes = [old, new].map(|document| Vec::from_iter(document.root));
    let next =
        vec![Step { nodes, keyword: Other, path: 0, reached_from: None, gains_a_choice: false }];
    let mut comparison = Comparison { old, new, next, changes: Changes::default() };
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
            step.gains_a_choice |= after.choices > before.choices.max(1);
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
            let is_component = matches!(old.keyword, Definition(_));
            is_component && self.old.has_operations() && self.old.referenced.contains(&index)
        };
        let (is_sent, is_returned) = (self.old.is_sent[index], self.old.is_returned[index]);
        let is_null = step.keyword == Types && old.text() == Some("null");
        match new {
            None if is_judged_elsewhere() => return,
            None if is_null && is_returned && !is_sent => return,
            None if step.promises(key, old) || is_returned && step.requires(old) => {
                let line = step.reached_from.unwrap_or(old.line);
                return self.changes.lost.push((line, step.identity(key, old)));
            }
            _ => self.compare_terms(step, key, [&nodes[0], &nodes[1]]),
        }
        // Without its list of values, a field takes any.
        let is_opened = old.keyword == Values && new.is_none() && is_sent && !is_returned;
        self.next.extend(step.under(key, old, nodes).filter(|_| !is_opened));
    }

    /// Only the new version has the key.
    fn gains(&mut self, step: &Step, key: Key, news: Vec<usize>) {
        let Some(&index) = news.first() else { return };
        let new = &self.new.nodes[index];
        self.changes.gained.extend(step.promises(key, new).then(|| step.identity(key, new)));
        let binds = self.new.is_sent[index] && self.old.root.is_some() && !step.gains_a_choice;
        if binds && step.requires(new) {
            self.changes.demands.push(new.line);
        }
        if !step.nodes[0].is_empty() {
            self.compare_terms(step, key, [&[], &news]);
        }
        // Nobody calls a new operation yet, or sends a new field.
        let leads_on = match new.keyword {
            Required | Names | Components | Definitions | Parameters | Body => true,
            _ => matches!(key, Key::Parameter(_)),
        };
        self.next.extend(step.under(key, new, [Vec::new(), news]).filter(|_| leads_on));
    }

    /// What one key says in each version of a place that both have.
    fn compare_terms(&mut self, step: &Step, key: Key, nodes: [&[usize]; 2]) {
        let terms = [(self.old, nodes[0]), (self.new, nodes[1])]
            .map(|(document, nodes)| nodes.first().map(|&it| &document.nodes[it]));
        let (Some(&index), Some(new)) = (nodes[1].first(), terms[1]) else { return };
        let is_another_type = step.keyword == Types && terms[0].is_none();
        // Alternatives each have their own terms, which are not told apart here.
        let is_term = matches!(key, Key::Written(_)) && nodes.iter().all(|it| it.len() <= 1);
        let binds = is_term && self.new.is_sent[index] && !step.gains_a_choice;
        if is_another_type && self.new.is_returned[index] || is_term && is_altered(terms[0], new) {
            self.changes.altered.push(new.line);
        } else if binds && takes_less(terms[0], new) {
            self.changes.narrowed.push(new.line);
        }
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
            gains_a_choice: self.gains_a_choice,
            path,
        })
    }

    /// Whether callers may rely on what stands under the key.
    fn promises(&self, key: Key, node: &Node) -> bool {
        match key {
            Key::Written(_) => matches!(node.keyword, Member | Security | Definition(_)),
            Key::Value(_) => matches!(self.keyword, Types | Values),
            Key::Parameter(_) | Key::Reference(_) => true,
        }
    }

    /// Whether the value makes a field or a parameter one that is always there.
    fn requires(&self, value: &Node) -> bool {
        self.keyword == Required && value.text().is_some_and(|it| it != "false")
    }

    /// By what that is known, if it moves to another file as it is.
    fn identity(&self, key: Key, node: &Node) -> u64 {
        fingerprint((self.path, key, node.digest))
    }
}
