//! Checks against the GraphQL schema: what GitHub checks before it runs a query, and the types of
//! the stand-in's answers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use graphql_parser::query::TypeCondition;
use serde_json::Value;

use super::{items, read};
use crate::github::graphql::query::{Field, Literal, Query, Selection, Selections, key};
use crate::net::message::Request;

/// The result of introspection, by name.
static TYPES: LazyLock<HashMap<String, Value>> = LazyLock::new(|| {
    let Value::Array(types) = read("graphql-schema/schema.json")["__schema"]["types"].take() else {
        panic!("the schema lists types")
    };
    types.into_iter().map(|it| (text(&it["name"]).to_owned(), it)).collect()
});

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn described(name: &str) -> &'static Value {
    TYPES.get(name).unwrap_or(&Value::Null)
}

fn named<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    items(list).iter().find(|it| it["name"] == name)
}

/// A type as a query spells it, such as `[String!]`.
fn spell(kind: &Value) -> String {
    match text(&kind["kind"]) {
        "NON_NULL" => format!("{}!", spell(&kind["ofType"])),
        "LIST" => format!("[{}]", spell(&kind["ofType"])),
        _ => text(&kind["name"]).to_owned(),
    }
}

fn bare(kind: &str) -> &str {
    kind.trim_matches(['[', ']', '!'])
}

fn item_of(kind: &str) -> Option<&str> {
    kind.trim_end_matches('!').strip_prefix('[')?.strip_suffix(']')
}

/// The object types that a type can be.
fn members(name: &str) -> Vec<&str> {
    let listed = items(&described(name)["possibleTypes"]).iter().map(|it| text(&it["name"]));
    listed.chain([name]).collect()
}

/// Whether a variable of one type may stand where the other is wanted.
fn fits(own: &str, wanted: &str) -> bool {
    (own.ends_with('!') || !wanted.ends_with('!'))
        && match (item_of(own), item_of(wanted)) {
            (Some(own), Some(wanted)) => fits(own, wanted),
            (None, None) => bare(own) == bare(wanted),
            _ => false,
        }
}

/// Whether a value, sent or answered, is of an input or leaf type.
fn is_of(value: &Value, kind: &str) -> bool {
    let of = described(bare(kind));
    match (value, item_of(kind)) {
        (Value::Null, _) => !kind.ends_with('!'),
        (Value::Array(all), item) => item.is_some_and(|item| all.iter().all(|it| is_of(it, item))),
        (Value::Object(fields), _) => {
            let listed = &of["inputFields"];
            let holds = |it: &Value| {
                is_of(&value[text(&it["name"])], &spell(&it["type"]))
                    || !it["defaultValue"].is_null()
            };
            fields.keys().all(|name| named(listed, name).is_some())
                && items(listed).iter().all(holds)
        }
        _ if of["kind"] == "ENUM" => named(&of["enumValues"], text(value)).is_some(),
        _ => match bare(kind) {
            "Int" => value.is_i64(),
            "Float" => value.is_number(),
            "Boolean" => value.is_boolean(),
            "GitObjectID" => text(value).len() == 40,
            _ => value.is_string() && of["kind"] == "SCALAR",
        },
    }
}

struct Walk<'a> {
    query: &'a Query,
    /// Variables, as `$name`, and fragments.
    used: BTreeSet<String>,
    problems: Vec<String>,
}

pub fn check_query(request: &Request) -> Vec<String> {
    let query = match Query::read(request) {
        Ok(query) => query,
        Err(why) => return vec![format!("a query that cannot be read: {why}")],
    };
    let document = &query.document;
    let mut walk = Walk { query: &query, used: BTreeSet::new(), problems: Vec::new() };
    walk.selections(document.root, &document.selections, &mut BTreeMap::new());
    let variables = document.variables.iter().map(|it| format!("${}", it.name));
    for name in
        variables.chain(document.fragments.keys().cloned()).filter(|it| !walk.used.contains(it))
    {
        walk.problems.push(format!("`{name}`, which is declared and not used"));
    }
    for variable in &document.variables {
        let value = query.variables.get(&variable.name).unwrap_or(&Value::Null);
        if !is_of(value, &variable.var_type.to_string()) {
            walk.problems.push(format!(
                "`${}` as {value}, which is no {}",
                variable.name, variable.var_type
            ));
        }
    }
    walk.problems
}

impl Walk<'_> {
    /// `seen` has the type of each key of the answer so far: fragments must agree on it.
    fn selections(
        &mut self,
        on: &str,
        selections: &Selections,
        seen: &mut BTreeMap<String, String>,
    ) {
        let query = self.query;
        for selection in &selections.items {
            let (directives, fragment) = match selection {
                Selection::Field(field) => {
                    self.field(on, field, seen);
                    (&field.directives, None)
                }
                Selection::InlineFragment(inline) => {
                    let kind =
                        inline.type_condition.as_ref().map_or(on, |TypeCondition::On(kind)| kind);
                    (&inline.directives, Some((kind, &inline.selection_set)))
                }
                Selection::FragmentSpread(spread) => {
                    self.used.insert(spread.fragment_name.clone());
                    let found = query.document.fragments.get(&spread.fragment_name);
                    if found.is_none() {
                        self.problems
                            .push(format!("the unknown fragment `{}`", spread.fragment_name));
                    }
                    (&spread.directives, found.map(|(kind, inner)| (kind.as_str(), inner)))
                }
            };
            for (_, condition) in directives.iter().flat_map(|it| &it.arguments) {
                self.argument(condition, "Boolean!", "a directive");
            }
            let Some((kind, inner)) = fragment else { continue };
            let possible = members(on);
            if !members(kind).iter().any(|it| possible.contains(it)) {
                self.problems.push(format!("a fragment on {kind} within {on}"));
            }
            self.selections(kind, inner, seen);
        }
    }

    fn field(&mut self, on: &str, field: &Field, seen: &mut BTreeMap<String, String>) {
        if field.name == "__typename" {
            return;
        }
        let place = format!("`{on}.{}`", field.name);
        let Some(own) = named(&described(on)["fields"], &field.name) else {
            return self.problems.push(format!("the unknown field {place}"));
        };
        let kind = spell(&own["type"]);
        let is_leaf = matches!(text(&described(bare(&kind))["kind"]), "SCALAR" | "ENUM");
        if is_leaf != field.selection_set.items.is_empty() {
            self.problems.push(format!("{place} with the wrong kind of selection"));
        }
        let shape = if is_leaf { kind.clone() } else { kind.replace(bare(&kind), "object") };
        if let Some(other) =
            seen.insert(key(field).clone(), shape.clone()).filter(|it| *it != shape)
        {
            self.problems.push(format!("{place} as both {other} and {shape}; give one an alias"));
        }
        for (name, literal) in &field.arguments {
            match named(&own["args"], name) {
                Some(argument) => self.argument(literal, &spell(&argument["type"]), &place),
                None => self.problems.push(format!("the unknown argument `{name}` of {place}")),
            }
        }
        let given = self.query.arguments(field);
        for argument in items(&own["args"]).iter().filter(|it| it["type"]["kind"] == "NON_NULL") {
            if argument["defaultValue"].is_null() && given[text(&argument["name"])].is_null() {
                self.problems.push(format!("{place} without {}", argument["name"]));
            }
        }
        let inner = self.query.fields(&field.selection_set, &|_| true);
        let lists = inner.iter().any(|it| it.name == "nodes" || it.name == "edges");
        let size = given["first"].as_u64().or(given["last"].as_u64());
        if lists && size.is_none_or(|size| size > 100) {
            self.problems.push(format!("{place} without a `first` or `last` of up to 100"));
        }
        self.selections(bare(&kind), &field.selection_set, &mut BTreeMap::new());
    }

    fn argument(&mut self, literal: &Literal, wanted: &str, place: &str) {
        let of = described(bare(wanted));
        let is_right = match literal {
            Literal::Variable(name) => {
                self.used.insert(format!("${name}"));
                let declared = self.query.document.variables.iter().find(|it| it.name == *name);
                declared.is_some_and(|it| {
                    let wanted = if it.default_value.is_some() {
                        wanted.trim_end_matches('!')
                    } else {
                        wanted
                    };
                    fits(&it.var_type.to_string(), wanted)
                })
            }
            Literal::List(all) => {
                all.iter()
                    .for_each(|it| self.argument(it, item_of(wanted).unwrap_or_default(), place));
                true
            }
            Literal::Object(fields) => {
                for (name, inner) in fields {
                    let kind = named(&of["inputFields"], name).map(|it| spell(&it["type"]));
                    self.argument(inner, &kind.unwrap_or_default(), place);
                }
                is_of(&self.query.value(literal), wanted)
            }
            Literal::Null => !wanted.ends_with('!'),
            _ => {
                matches!(literal, Literal::Enum(_)) == (of["kind"] == "ENUM")
                    && is_of(&self.query.value(literal), wanted)
            }
        };
        if !is_right {
            self.problems.push(format!("{literal} to {place}, which takes {wanted}"));
        }
    }
}

pub fn check_answer(request: &Request, body: &Value) -> Vec<String> {
    let mut problems = Vec::new();
    if let Some(query) = Query::read(request).ok().filter(|_| body.get("errors").is_none()) {
        check_object(
            &query,
            query.document.root,
            &query.document.selections,
            &body["data"],
            &mut problems,
        );
    }
    problems
}

fn check_object(
    query: &Query,
    on: &str,
    selections: &Selections,
    value: &Value,
    problems: &mut Vec<String>,
) {
    if let Value::Array(all) = value {
        return all.iter().for_each(|it| check_object(query, on, selections, it, problems));
    }
    let on = value["__typename"].as_str().unwrap_or(on);
    let applies = |kind: &str| kind == on || named(&described(on)["interfaces"], kind).is_some();
    for field in query.fields(selections, &applies) {
        let (Some(own), Some(inner)) =
            (named(&described(on)["fields"], &field.name), value.get(key(field)))
        else {
            continue;
        };
        let kind = spell(&own["type"]);
        if !field.selection_set.items.is_empty() && !inner.is_null() {
            check_object(query, bare(&kind), &field.selection_set, inner, problems);
        } else if !is_of(inner, &kind) {
            problems.push(format!("`{on}.{}` as {inner}, which is no {kind}", field.name));
        }
    }
}
