//! The paths, operations, parameters, fields and values that an OpenAPI description promises.

use std::collections::HashSet;

use serde_saphyr::granit_parser::{Event, Parser};

use crate::base::limits;
use crate::base::text::listed;
use crate::content::tripwires::edit::words::{self, any_listed};
use crate::content::tripwires::source::fingerprint;

/// Keys whose own keys are names that callers use.
const LISTS_OF_NAMES: &str = "paths webhooks channels properties responses schemas definitions";
const OPERATIONS: &str = "get put post delete patch head options security";
const PROSE: &str =
    "description summary title example examples info tags servers externalDocs default";

/// A schema with one of these in its name is sent by callers. Others may be only received.
const INPUTS: &str = "request input create update new payload params";

/// Each is a fingerprint of the keys that lead to it.
#[derive(Default)]
pub struct Members {
    pub members: HashSet<u64>,
    /// The places that point to a definition elsewhere.
    pub references: HashSet<u64>,
    /// What a caller must send, after the member that takes it.
    pub required: HashSet<(u64, u64)>,
}

/// A mapping or a list that is being read. The items of a list share its place.
#[derive(Clone, Default)]
struct Node {
    place: u64,
    /// The key that it is under, unless that is a name.
    keyword: String,
    is_mapping: bool,
    is_skipped: bool,
    /// The nearest operation or named member above it.
    owner: u64,
    is_sent: bool,
    /// Of a parameter, as far as it has been read.
    name: u64,
    is_required: bool,
}

/// Of YAML or JSON. What is under a place in `moved` is left out. None if the text is neither.
pub fn of(text: &str, moved: &HashSet<u64>) -> Option<Members> {
    let mut found = Members::default();
    // Each open node, and the key whose value comes next.
    let mut open: Vec<(Node, Option<String>)> = vec![Default::default()];
    for event in Parser::new_from_str(text) {
        let event = event.ok()?.0;
        let (parent, key) = open.last_mut()?;
        match event {
            Event::Scalar { value, .. } if parent.is_mapping && key.is_none() => {
                found.add_key(parent, &value);
                *key = Some(value.into_owned());
            }
            Event::Scalar { value, .. } => {
                let node = parent.child(key.take(), false, moved);
                found.add_value(parent, &node, &value);
            }
            Event::Alias { .. } => {
                found.references.insert(parent.child(key.take(), false, moved).place);
            }
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                let is_mapping = matches!(event, Event::MappingStart { .. });
                let node = parent.child(key.take(), is_mapping, moved);
                open.push((node, None));
                limits::NESTING.check(open.len() as u64).ok()?;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let (node, _) = open.pop()?;
                found.required.extend(node.is_required.then_some((node.owner, node.name)));
            }
            _ => {}
        }
    }
    Some(found)
}

impl Members {
    fn add_value(&mut self, parent: &mut Node, node: &Node, value: &str) {
        let place = || fingerprint((node.place, value));
        match (&*parent.keyword, &*node.keyword) {
            _ if node.is_skipped => {}
            ("parameters", "name") => {
                parent.name = place();
                self.members.insert(parent.name);
            }
            ("parameters", "required") => parent.is_required = value == "true",
            ("required", _) if node.is_sent => _ = self.required.insert((node.owner, place())),
            (_, "type" | "enum") => _ = self.members.insert(place()),
            _ => {}
        }
    }

    fn add_key(&mut self, parent: &Node, key: &str) {
        if key == "$ref" && !listed("allOf anyOf oneOf", &parent.keyword) {
            self.references.insert(parent.place);
        } else if !parent.is_skipped && (parent.holds_names() || listed(OPERATIONS, key)) {
            self.members.insert(place_of(parent.place, key));
        }
    }
}

impl Node {
    fn holds_names(&self) -> bool {
        listed(LISTS_OF_NAMES, &self.keyword)
    }

    fn child(&self, key: Option<String>, is_mapping: bool, moved: &HashSet<u64>) -> Self {
        let Some(key) = key else { return Self { is_mapping, ..self.clone() } };
        let place = place_of(self.place, &key);
        let is_name = self.holds_names() || key.len() > 32;
        let owner = if self.holds_names() || listed(OPERATIONS, &key) { place } else { self.owner };
        let is_sent = self.is_sent
            || key == "requestBody"
            || listed("schemas definitions", &self.keyword) && any_listed(&words::of(&key), INPUTS);
        let keyword = if is_name { String::new() } else { key };
        let is_prose = listed(PROSE, &keyword) || keyword.starts_with("x-");
        let is_skipped = self.is_skipped || is_prose || moved.contains(&place);
        Self { place, keyword, is_mapping, is_skipped, owner, is_sent, ..Self::default() }
    }
}

fn place_of(parent: u64, key: &str) -> u64 {
    fingerprint((parent, key))
}
