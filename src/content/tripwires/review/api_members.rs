//! The paths, operations, parameters, fields and values that an OpenAPI description promises.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use serde_saphyr::granit_parser::{Event, Parser};

use crate::base::limits;
use crate::content::tripwires::edit::words::{self, any_listed};
use crate::content::tripwires::source::fingerprint;

/// A schema with one of these in its name is sent by callers. Others may be only received.
const INPUTS: &str = "request input create update new payload params";

/// Each is known by a fingerprint of the keys that lead to it.
#[derive(Default)]
pub struct Members {
    pub members: HashMap<u64, Member>,
    /// What a caller must send, after the member that takes it, and its line.
    pub required: HashMap<(u64, u64), u32>,
    /// The places that point to a definition elsewhere.
    references: HashSet<u64>,
    /// Each place, and the index of the one above it.
    places: Vec<(u64, Option<usize>)>,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub line: u32,
    /// An index into the places.
    pub under: Option<usize>,
}

/// What a key says about its value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Keyword {
    /// Its own keys are names that callers use.
    Names,
    Schemas,
    Operation,
    Body,
    Parameters,
    Name,
    Required,
    Value,
    Choices,
    Prose,
    #[default]
    Other,
}

impl Keyword {
    fn of(key: &str) -> Self {
        match key {
            "paths" | "webhooks" | "channels" | "properties" | "responses" => Self::Names,
            "schemas" | "definitions" => Self::Schemas,
            "get" | "put" | "post" | "delete" | "patch" | "head" | "options" | "security" => {
                Self::Operation
            }
            "requestBody" => Self::Body,
            "parameters" => Self::Parameters,
            "name" => Self::Name,
            "required" => Self::Required,
            "type" | "enum" => Self::Value,
            "allOf" | "anyOf" | "oneOf" => Self::Choices,
            "description" | "summary" | "title" | "example" | "examples" | "info" | "tags"
            | "servers" | "externalDocs" | "default" => Self::Prose,
            _ if key.starts_with("x-") => Self::Prose,
            _ => Self::Other,
        }
    }
}

/// A mapping or a list that is being read. The items of a list share its place.
#[derive(Clone, Copy, Default)]
struct Node {
    place: u64,
    /// Of its place.
    index: Option<usize>,
    /// That of the key that it is under, unless that is a name.
    keyword: Keyword,
    is_mapping: bool,
    is_skipped: bool,
    /// The nearest operation or named member above it.
    owner: u64,
    is_sent: bool,
    /// Of a parameter, as far as it has been read.
    name: u64,
    required_at: Option<u32>,
}

/// Of YAML or JSON. None if the text is neither.
pub fn of(text: &str) -> Option<Members> {
    let mut found = Members::default();
    // Each open node, and the key whose value comes next.
    let mut open: Vec<(Node, Option<Cow<'_, str>>)> = vec![Default::default()];
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let ((parent, key), line) = (open.last_mut()?, span.start.line() as u32);
        match event {
            Event::Scalar { value, .. } if parent.is_mapping && key.is_none() => {
                found.add_key(parent, &value, line);
                *key = Some(value);
            }
            Event::Scalar { value, .. } => {
                let node = found.child(parent, key.take(), false);
                found.add_value(parent, &node, &value, line);
            }
            Event::Alias { .. } => {
                let place = found.child(parent, key.take(), false).place;
                found.references.insert(place);
            }
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                let is_mapping = matches!(event, Event::MappingStart { .. });
                let node = found.child(parent, key.take(), is_mapping);
                open.push((node, None));
                limits::NESTING.check(open.len() as u64).ok()?;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let (node, _) = open.pop()?;
                found.required.extend(node.required_at.map(|line| ((node.owner, node.name), line)));
            }
            _ => {}
        }
    }
    Some(found)
}

impl Members {
    /// Whether `later` has a reference where the member stood, and so defines it elsewhere.
    pub fn is_moved_in(&self, member: Member, later: &Self) -> bool {
        let place = |index: Option<usize>| self.places.get(index?);
        std::iter::successors(place(member.under), |(_, above)| place(*above))
            .any(|(place, _)| later.references.contains(place))
    }

    fn add_value(&mut self, parent: &mut Node, node: &Node, value: &str, line: u32) {
        let (place, member) = (|| place_of(node.place, value), Member { line, under: node.index });
        match (parent.keyword, node.keyword) {
            _ if node.is_skipped => {}
            (Keyword::Parameters, Keyword::Name) => {
                parent.name = place();
                self.members.insert(parent.name, member);
            }
            (Keyword::Parameters, Keyword::Required) => {
                parent.required_at = (value == "true").then_some(line);
            }
            (Keyword::Required, _) if node.is_sent => {
                self.required.insert((node.owner, place()), line);
            }
            (_, Keyword::Value) => _ = self.members.insert(place(), member),
            _ => {}
        }
    }

    fn add_key(&mut self, parent: &Node, key: &str, line: u32) {
        if parent.is_skipped {
            return;
        }
        if key == "$ref" && parent.keyword != Keyword::Choices {
            self.references.insert(parent.place);
        } else if parent.holds_names() || Keyword::of(key) == Keyword::Operation {
            self.members.insert(place_of(parent.place, key), Member { line, under: parent.index });
        }
    }

    fn child(&mut self, parent: &Node, key: Option<Cow<'_, str>>, is_mapping: bool) -> Node {
        let Some(key) = key.filter(|_| !parent.is_skipped) else {
            return Node { is_mapping, ..*parent };
        };
        let (place, said) = (place_of(parent.place, &key), Keyword::of(&key));
        let keyword = if parent.holds_names() { Keyword::Other } else { said };
        let is_member = parent.holds_names() || said == Keyword::Operation;
        let is_input = parent.keyword == Keyword::Schemas && any_listed(&words::of(&key), INPUTS);
        self.places.push((place, parent.index));
        Node {
            place,
            index: Some(self.places.len() - 1),
            keyword,
            is_mapping,
            is_skipped: keyword == Keyword::Prose,
            owner: if is_member { place } else { parent.owner },
            is_sent: parent.is_sent || said == Keyword::Body || is_input,
            ..Node::default()
        }
    }
}

impl Node {
    fn holds_names(&self) -> bool {
        matches!(self.keyword, Keyword::Names | Keyword::Schemas)
    }
}

fn place_of(parent: u64, key: &str) -> u64 {
    fingerprint((parent, key))
}
