//! Contracts in the languages that declare members between braces: protobuf, Thrift, GraphQL and
//! Prisma.

use std::collections::HashMap;

use bstr::ByteVec;

use super::changes::Changes;
use crate::base::text::{listed, offset_in, starts_with_any};
use crate::content::tripwires::edit::words::names;
use crate::content::tripwires::source::fingerprint;

const TEMPLATE_MARKS: [&str; 2] = ["gql`", "`#graphql"];

/// The words that open a block of members.
const BLOCKS: &str = "message enum service type interface input struct union exception model";

/// Each is known by a fingerprint, and comes with its line.
#[derive(Default)]
struct Members {
    members: HashMap<u64, u32>,
    /// What a caller must send, after the member that takes it.
    required: HashMap<(u64, u64), u32>,
}

/// The texts have no comments.
pub fn compare(texts: [String; 2], extension: &str) -> Changes {
    let [before, after] = texts.map(|text| declared(&text, extension));
    let lost = before.members.iter().filter(|(key, _)| !after.members.contains_key(key));
    let gained = after.members.keys().filter(|key| !before.members.contains_key(key));
    let demands = (after.required.iter()).filter(|(key, _)| {
        !before.required.contains_key(key) && before.members.contains_key(&key.0)
    });
    Changes {
        lost: lost.map(|(key, line)| (*line, *key)).collect(),
        gained: gained.copied().collect(),
        demands: demands.map(|(_, line)| *line).collect(),
        ..Changes::default()
    }
}

pub fn has_templates(script: &str) -> bool {
    TEMPLATE_MARKS.iter().any(|mark| script.contains(mark))
}

/// The GraphQL that a script holds, without its comments and descriptions, and on the same lines.
pub fn in_templates(script: &str) -> String {
    let templates = TEMPLATE_MARKS.into_iter().flat_map(|mark| script.split(mark).skip(1));
    let schemas = templates.filter_map(|rest| rest.split('`').next());
    let lines = schemas.flat_map(|it| it.split("\"\"\"").step_by(2)).flat_map(str::lines);
    let mut kept =
        Vec::from_iter(script.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }));
    for code in lines.filter_map(|line| line.split('#').next()) {
        kept[offset_in(script, code)..][..code.len()].copy_from_slice(code.as_bytes());
    }
    kept.into_string_lossy()
}

fn declared(text: &str, extension: &str) -> Members {
    let is_graphql = extension.starts_with('g');
    let (mut found, mut is_input) = (Members::default(), false);
    // For each open brace, its block's fingerprint; none for options, queries and the like.
    let mut blocks: Vec<Option<u64>> = Vec::new();
    let (mut start, mut depth, mut next_line) = (0, 0_usize, 1);
    for (at, byte) in text.bytes().enumerate() {
        let line = next_line;
        next_line += u32::from(byte == b'\n');
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        let ends_line = byte == b'\n' && extension != "proto";
        if depth > 0 || !(ends_line || b"{};".contains(&byte)) {
            continue;
        }
        let statement = text[std::mem::replace(&mut start, at + 1)..at].trim();
        let statement = statement.strip_prefix("extend ").unwrap_or(statement);
        let (owner, mut words) = (blocks.last().copied().flatten(), names(statement));
        let keyword = words.next().unwrap_or_default();
        if byte == b'{' && listed(BLOCKS, keyword) {
            let block = fingerprint((owner, words.next()));
            found.members.insert(block, line);
            is_input = keyword == "input";
            blocks.push(Some(block));
            continue;
        } else if byte == b'{' && keyword == "oneof" {
            blocks.push(owner);
            continue;
        }
        if let Some(owner) = owner.filter(|_| !listed("option reserved", keyword)) {
            match is_graphql {
                true => found.add_field(owner, statement, is_input, line),
                false => found.add_member(owner, statement, line),
            }
        }
        match byte {
            b'{' => blocks.push(None),
            b'}' => drop(blocks.pop()),
            _ => {}
        }
    }
    found
}

impl Members {
    /// Callers rely on names, types and numbers, and not on options or defaults.
    fn add_member(&mut self, owner: u64, statement: &str, line: u32) {
        let member = statement.split(['@', '[']).next().unwrap_or_default();
        let member = Vec::from_iter(names(member).filter(|name| *name != "optional"));
        if !member.is_empty() {
            self.members.insert(fingerprint((owner, &member)), line);
        }
        // Prisma's constraints, on one field or on several.
        let constraints = statement.split('@').skip(1);
        for constraint in constraints.filter(|it| starts_with_any(it, &["unique", "id"])) {
            let said = Vec::from_iter(names(constraint));
            self.members.insert(fingerprint((owner, said, member.first())), line);
        }
        if member.iter().take(2).any(|name| *name == "required") {
            self.required.insert((owner, fingerprint(&member)), line);
        }
    }

    /// In GraphQL each field, argument and type counts by itself, so a new argument removes nothing.
    fn add_field(&mut self, owner: u64, statement: &str, is_input: bool, line: u32) {
        let field = Vec::from_iter(statement.split('"').step_by(2)).join(" ");
        let said = field.split_whitespace().filter(|it| !starts_with_any(it, &["@", "reason:"]));
        let said = Vec::from_iter(said.flat_map(names));
        let Some(name) = said.first() else { return };
        let part = |part: &str| fingerprint((owner, name, part));
        self.members.extend(said.iter().map(|it| (part(it), line)));

        // Callers rely on an answer that is never null.
        let answer = field.rsplit("):").next().and_then(|it| it.split('@').next());
        if !is_input && answer.is_some_and(|it| it.trim().ends_with('!')) {
            self.members.insert(part("!"), line);
        }
        let (taker, values) = match is_input {
            true => (owner, field.as_str()),
            false => (part(name), field.split_once('(').unwrap_or_default().1),
        };
        let values = values.rsplit_once("):").map_or(values, |(values, _)| values);
        self.required.extend(required_in(values).map(|name| ((taker, fingerprint(name)), line)));
    }
}

/// Of GraphQL's arguments or input fields, those that may not be null and have no default.
fn required_in(values: &str) -> impl Iterator<Item = &str> {
    values.split(':').zip(values.split(':').skip(1)).filter_map(|(before, after)| {
        let after = after.trim_start();
        let (kind, rest) =
            after.split_at(after.find([' ', ',', '\r', '\n', ')', '=']).unwrap_or(after.len()));
        names(before)
            .next_back()
            .filter(|_| kind.ends_with('!') && !rest.trim_start().starts_with('='))
    })
}
