//! Runs any selection over nodes.
//!
//! A node is a JSON object with its `__typename`. A field is either in the object already, or
//! resolved by the file of that type from the node's `$id`.

mod commit;
mod connection;
pub mod query;
mod repository;
mod root;
mod topic;

use serde_json::{Map, Value, json};

use super::api::limits::EXCEEDED;
use super::world::World;
use crate::net::message::{Request, Response};
use query::{Query, Selections, key};

const MOST_NODES: u64 = 500_000;

/// The members of each interface and union.
const ABSTRACT: &[(&str, &[&str])] = &[
    ("Actor", &["User", "Bot", "Organization"]),
    ("RepositoryOwner", &["User", "Organization"]),
    ("GitObject", &["Commit"]),
    ("Comment", &["IssueComment", "PullRequestReview", "Issue", "PullRequest"]),
    ("Labelable", &["Issue", "PullRequest"]),
    ("Closable", &["Issue", "PullRequest"]),
    ("IssueOrPullRequest", &["Issue", "PullRequest"]),
];

pub enum Problem {
    /// The whole query is refused.
    NoSuchField,
    /// The field is null, and `errors` has this type and message.
    Failed(&'static str, String),
}

pub type Resolved = Result<Value, Problem>;

/// One field of one node.
pub struct Ask<'a> {
    pub world: &'a mut World,
    pub token: usize,
    pub node: &'a Value,
    pub name: &'a str,
    pub args: Value,
}

impl Ask<'_> {
    pub fn id(&self) -> u64 {
        self.node["$id"].as_u64().expect("the node has an id")
    }

    pub fn user(&self) -> &str {
        &self.world.tokens[self.token].user
    }

    pub fn text(&self, name: &str) -> &str {
        self.args[name].as_str().unwrap_or_default()
    }

    /// Whether the filter `name`, a value or a list, is absent or has `value`.
    pub fn allows(&self, name: &str, value: &str) -> bool {
        match &self.args[name] {
            Value::Null => true,
            Value::Array(wanted) => wanted.iter().any(|it| it == value),
            wanted => wanted == value,
        }
    }
}

pub fn node(kind: &str, id: u64) -> Value {
    json!({"__typename": kind, "$id": id})
}

pub fn actor(world: &World, login: &str) -> Value {
    let account = world.account(login);
    json!({
        "__typename": account.kind(), "login": account.app().unwrap_or(&account.login),
        "databaseId": account.id, "id": format!("U_{}", account.id), "name": null,
    })
}

pub fn answer(world: &mut World, token: usize, request: &Request) -> Response {
    let body = execute(world, token, request).unwrap_or_else(|error| json!({"errors": [error]}));
    world.tokens[token].graphql.stamp("graphql", Response::json(200, &body))
}

fn execute(world: &mut World, token: usize, request: &Request) -> Result<Value, Value> {
    if !world.tokens[token].graphql.is_open() {
        return Err(json!({"type": "RATE_LIMITED", "message": EXCEEDED}));
    }
    let query = Query::read(request).map_err(|message| json!({"message": message}))?;
    let selections = &query.document.selections;
    if world.server.old_enterprise && query.mentions(selections, "stack") {
        return Err(undefined("PullRequest", "stack"));
    }
    let (connections, nodes) = query.size(selections);
    if nodes > MOST_NODES {
        let message = format!(
            "This query requests up to {nodes} possible nodes which exceeds the maximum limit of 500,000."
        );
        return Err(json!({"type": "MAX_NODE_LIMIT_EXCEEDED", "message": message}));
    }
    world.tokens[token].graphql.used += ((connections + 50) / 100).max(1);
    let mut run = Execution { world, token, query: &query, path: Vec::new(), errors: Vec::new() };
    let data = run.complete(json!({"__typename": query.document.root}), &[selections])?;
    Ok(if run.errors.is_empty() {
        json!({"data": data})
    } else {
        json!({"data": data, "errors": run.errors})
    })
}

fn undefined(kind: &str, field: &str) -> Value {
    json!({
        "message": format!("Field '{field}' doesn't exist on type '{kind}'"),
        "extensions": {"code": "undefinedField", "typeName": kind, "fieldName": field},
    })
}

struct Execution<'a> {
    world: &'a mut World,
    token: usize,
    query: &'a Query,
    path: Vec<Value>,
    errors: Vec<Value>,
}

impl<'a> Execution<'a> {
    /// A field that is asked for twice has two selections.
    fn complete(&mut self, value: Value, selections: &[&'a Selections]) -> Result<Value, Value> {
        match value {
            Value::Array(items) => {
                let items = items.into_iter().enumerate();
                items
                    .map(|(at, item)| self.within(json!(at), |run| run.complete(item, selections)))
                    .collect()
            }
            Value::Object(_) => self.select(&value, selections),
            leaf => Ok(leaf),
        }
    }

    fn select(&mut self, node: &Value, selections: &[&'a Selections]) -> Result<Value, Value> {
        let (kind, query) = (node["__typename"].as_str().unwrap_or_default(), self.query);
        let applies = |on: &str| {
            kind.is_empty()
                || on == kind
                || on == "Node"
                || ABSTRACT.iter().any(|(name, members)| *name == on && members.contains(&kind))
        };
        let fields: Vec<_> = selections.iter().flat_map(|it| query.fields(it, &applies)).collect();
        let mut object = Map::new();
        for field in &fields {
            if object.contains_key(key(field)) {
                continue;
            }
            let same = fields.iter().filter(|it| key(it) == key(field));
            let inner: Vec<_> = same.map(|it| &it.selection_set).collect();
            let value = self.within(json!(key(field)), |run| {
                let ask = Ask {
                    world: run.world,
                    token: run.token,
                    node,
                    name: &field.name,
                    args: query.arguments(field),
                };
                match resolve(kind, ask) {
                    Ok(value) => run.complete(value, &inner),
                    Err(Problem::NoSuchField) => Err(undefined(kind, &field.name)),
                    Err(Problem::Failed(kind, message)) => {
                        run.errors
                            .push(json!({"type": kind, "path": run.path, "message": message}));
                        Ok(Value::Null)
                    }
                }
            })?;
            object.insert(key(field).clone(), value);
        }
        Ok(object.into())
    }

    fn within<T>(&mut self, step: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let result = work(self);
        self.path.pop();
        result
    }
}

fn resolve(kind: &str, ask: Ask) -> Resolved {
    if let Some(value) = ask.node.get(ask.name) {
        return Ok(value.clone());
    }
    match kind {
        "Query" => root::query(ask),
        "Mutation" => root::mutation(ask),
        "Organization" | "User" => repository::owner(ask),
        "Repository" => repository::repository(ask),
        "Issue" => topic::issue(ask),
        "PullRequest" => topic::pull_request(ask),
        "Commit" => commit::commit(ask),
        _ => Err(Problem::NoSuchField),
    }
}
