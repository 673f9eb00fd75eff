//! What a change takes out of an API contract or a database schema, or newly demands of callers.

use std::collections::HashSet;

use super::api_members::{self, Members};
use crate::base::text::{listed, starts_with_any};
use crate::change::role::{Language, Role};
use crate::content::tripwires::edit::words::names;
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side};
use crate::content::tripwires::source::fingerprint;

const FROM_API: &str = "removes or changes part of an API contract";
const FROM_SCHEMA: &str = "is a data migration that removes or changes part of the schema";
const DEMANDS: &str = "makes callers of an API send something that they did not need to";
const UNREADABLE: &str = "changes an API contract that cannot be read";

/// The words that open a block of members.
const BLOCKS: &str = "message enum service type interface input struct union exception model";

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if matches!(old.source.role, Role::Test | Role::Fixture | Role::Generated) {
        return;
    }
    let extension = old.source.path.extension();
    let (before, after) = if listed("proto graphql graphqls gql thrift prisma", &extension) {
        [old, new].map(|side| declared(&without_comments(side), &extension)).into()
    } else if old.source.language == Language::JavaScript && in_templates(old).next().is_some() {
        [old, new]
            .map(|side| declared(&Vec::from_iter(in_templates(side)).join("\n"), "gql"))
            .into()
    } else if is_openapi(old) || is_openapi(new) {
        let Some(after) = api_members::of(&new.source.text, &HashSet::new()) else {
            return findings.raise(UNREADABLE, None);
        };
        (api_members::of(&old.source.text, &after.references).unwrap_or_default(), after)
    } else {
        return;
    };
    let mut demands = after.required.difference(&before.required);
    if demands.any(|(owner, _)| before.members.contains(owner)) {
        findings.raise(DEMANDS, None);
    }
    let (before, after) = (before.members, after.members);
    let what = if extension == "prisma" { FROM_SCHEMA } else { FROM_API };
    let lost = before.difference(&after).map(|&key| Finding { what, line: None, key });
    findings.raised.extend(lost);
    findings.excuses.extend(after.difference(&before));
}

fn is_openapi(side: &Side<'_>) -> bool {
    let source = side.source;
    let declares = |line: &str| {
        let (key, version) = line.split_once(':').unwrap_or_default();
        listed("openapi swagger asyncapi", key.trim_matches(['{', ' ', '\t', '"', '\'']))
            && version.trim_start_matches([' ', '"', '\'']).starts_with(['2', '3'])
    };
    matches!(source.language, Language::Yaml | Language::Json)
        && (source.after(0, 2048).lines().any(declares)
            || side.is_named("openapi swagger") && source.text.contains("paths"))
}

fn without_comments(side: &Side<'_>) -> String {
    let code = side.code();
    Vec::from_iter(code.lines(code.all()).map(|line| line.text)).join("\n")
}

/// The lines of GraphQL that a script holds, without their comments and descriptions.
fn in_templates<'a>(side: &'a Side<'_>) -> impl Iterator<Item = &'a str> {
    let text = &*side.source.text;
    let templates =
        ["gql`", "`#graphql"].into_iter().flat_map(move |mark| text.split(mark).skip(1));
    let schemas = templates.filter_map(|rest| rest.split('`').next());
    let lines = schemas.flat_map(|it| it.split("\"\"\"").step_by(2)).flat_map(str::lines);
    lines.filter_map(|line| line.split('#').next())
}

/// In the languages that declare members between braces.
fn declared(text: &str, extension: &str) -> Members {
    let is_graphql = extension.starts_with('g');
    let (mut found, mut is_input) = (Members::default(), false);
    // For each open brace, its block's fingerprint; none for options, queries and the like.
    let mut blocks: Vec<Option<u64>> = Vec::new();
    let (mut start, mut depth) = (0, 0_usize);
    for (at, byte) in text.bytes().enumerate() {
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
            found.members.insert(block);
            is_input = keyword == "input";
            blocks.push(Some(block));
            continue;
        } else if byte == b'{' && keyword == "oneof" {
            blocks.push(owner);
            continue;
        }
        if let Some(owner) = owner.filter(|_| !listed("option reserved", keyword)) {
            match is_graphql {
                true => found.add_field(owner, statement, is_input),
                false => found.add_member(owner, statement),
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
    fn add_member(&mut self, owner: u64, statement: &str) {
        let member = statement.split(['@', '[']).next().unwrap_or_default();
        let member = Vec::from_iter(names(member).filter(|name| *name != "optional"));
        if !member.is_empty() {
            self.members.insert(fingerprint((owner, &member)));
        }
        // Prisma's constraints, on one field or on several.
        let constraints = statement.split('@').skip(1);
        for constraint in constraints.filter(|it| starts_with_any(it, &["unique", "id"])) {
            self.members.insert(fingerprint((
                owner,
                Vec::from_iter(names(constraint)),
                member.first(),
            )));
        }
        if member.iter().take(2).any(|name| *name == "required") {
            self.required.insert((owner, fingerprint(&member)));
        }
    }

    /// In GraphQL each field, argument and type counts by itself, so a new argument removes nothing.
    fn add_field(&mut self, owner: u64, statement: &str, is_input: bool) {
        let field = Vec::from_iter(statement.split('"').step_by(2)).join(" ");
        let said = field.split_whitespace().filter(|it| !starts_with_any(it, &["@", "reason:"]));
        let said = Vec::from_iter(said.flat_map(names));
        let Some(name) = said.first() else { return };
        let part = |part: &str| fingerprint((owner, name, part));
        self.members.extend(said.iter().map(|it| part(it)));

        // Callers rely on an answer that is never null.
        let answer = field.rsplit("):").next().and_then(|it| it.split('@').next());
        if !is_input && answer.is_some_and(|it| it.trim().ends_with('!')) {
            self.members.insert(part("!"));
        }
        let (taker, values) = match is_input {
            true => (owner, field.as_str()),
            false => (part(name), field.split_once('(').unwrap_or_default().1),
        };
        let values = values.rsplit_once("):").map_or(values, |(values, _)| values);
        self.required.extend(required_in(values).map(|name| (taker, fingerprint(name))));
    }
}

/// Of GraphQL's arguments or input fields, those that may not be null and have no default.
fn required_in(values: &str) -> impl Iterator<Item = &str> {
    values.split(':').zip(values.split(':').skip(1)).filter_map(|(before, after)| {
        let after = after.trim_start();
        let (kind, rest) =
            after.split_at(after.find([' ', ',', '\n', ')', '=']).unwrap_or(after.len()));
        names(before)
            .next_back()
            .filter(|_| kind.ends_with('!') && !rest.trim_start().starts_with('='))
    })
}
