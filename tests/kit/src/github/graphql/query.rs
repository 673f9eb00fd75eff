//! A parsed query, with its variables.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use graphql_parser::query::{self as ast, Definition, OperationDefinition, TypeCondition};
use serde_json::{Map, Value, json};

use crate::net::message::Request;

pub type Field = ast::Field<'static, String>;
pub type Selection = ast::Selection<'static, String>;
pub type Selections = ast::SelectionSet<'static, String>;
pub type Literal = ast::Value<'static, String>;
pub type Variable = ast::VariableDefinition<'static, String>;

pub struct Document {
    /// `Query` or `Mutation`.
    pub root: &'static str,
    pub selections: Selections,
    pub variables: Vec<Variable>,
    /// Each one's type and fields.
    pub fragments: BTreeMap<String, (String, Selections)>,
}

pub struct Query {
    pub document: Arc<Document>,
    pub variables: Map<String, Value>,
}

/// Parsing is slow, and a client has few queries.
static PARSED: Mutex<BTreeMap<String, Arc<Document>>> = Mutex::new(BTreeMap::new());

fn parse(text: &str) -> Result<Document, String> {
    let parsed = ast::parse_query::<String>(text).map_err(|error| error.to_string())?.into_static();
    let (mut operations, mut fragments) = (Vec::new(), BTreeMap::new());
    for definition in parsed.definitions {
        match definition {
            Definition::Fragment(it) => {
                let TypeCondition::On(kind) = it.type_condition;
                if fragments.insert(it.name.clone(), (kind, it.selection_set)).is_some() {
                    return Err(format!("Fragment name \"{}\" must be unique", it.name));
                }
            }
            Definition::Operation(operation) => operations.push(match operation {
                OperationDefinition::SelectionSet(it) => ("Query", it, Vec::new()),
                OperationDefinition::Query(it) => {
                    ("Query", it.selection_set, it.variable_definitions)
                }
                OperationDefinition::Mutation(it) => {
                    ("Mutation", it.selection_set, it.variable_definitions)
                }
                OperationDefinition::Subscription(_) => {
                    return Err("There are no subscriptions".to_owned());
                }
            }),
        }
    }
    let [(root, selections, variables)] =
        operations.try_into().map_err(|_| "One operation is required")?;
    Ok(Document { root, selections, variables, fragments })
}

impl Query {
    pub fn read(request: &Request) -> Result<Self, String> {
        let body: Value =
            serde_json::from_slice(&request.body).map_err(|_| "Problems parsing JSON")?;
        let text = body["query"]
            .as_str()
            .ok_or("A query attribute must be specified and must be a string.")?;
        let known = PARSED.lock().unwrap().get(text).cloned();
        let document = known.map_or_else(|| parse(text).map(Arc::new), Ok)?;
        PARSED.lock().unwrap().insert(text.to_owned(), document.clone());
        let mut query = Self {
            document,
            variables: body["variables"].as_object().cloned().unwrap_or_default(),
        };
        for variable in &query.document.clone().variables {
            if let Some(default) = variable.default_value.as_ref().map(|it| query.value(it)) {
                query.variables.entry(&variable.name).or_insert(default);
            }
        }
        Ok(query)
    }

    pub fn value(&self, literal: &Literal) -> Value {
        match literal {
            Literal::Variable(name) => self.variables.get(name).cloned().unwrap_or_default(),
            Literal::Int(number) => json!(number.as_i64()),
            Literal::Float(number) => json!(number),
            Literal::String(text) | Literal::Enum(text) => json!(text),
            Literal::Boolean(flag) => json!(flag),
            Literal::Null => Value::Null,
            Literal::List(items) => items.iter().map(|item| self.value(item)).collect(),
            Literal::Object(fields) => {
                fields.iter().map(|(name, it)| (name.clone(), self.value(it))).collect()
            }
        }
    }

    pub fn arguments(&self, field: &Field) -> Value {
        field.arguments.iter().map(|(name, literal)| (name.clone(), self.value(literal))).collect()
    }

    /// The fields of `selections`, through the fragments whose type `applies`, less those skipped.
    pub fn fields<'a>(
        &'a self,
        selections: &'a Selections,
        applies: &dyn Fn(&str) -> bool,
    ) -> Vec<&'a Field> {
        let mut fields = Vec::new();
        for selection in &selections.items {
            let (directives, found) = match selection {
                Selection::Field(field) => (&field.directives, vec![field]),
                Selection::FragmentSpread(spread) => {
                    let fragment = self
                        .document
                        .fragments
                        .get(&spread.fragment_name)
                        .filter(|(on, _)| applies(on));
                    (
                        &spread.directives,
                        fragment.map(|(_, inner)| self.fields(inner, applies)).unwrap_or_default(),
                    )
                }
                Selection::InlineFragment(inline) => match &inline.type_condition {
                    Some(TypeCondition::On(on)) if !applies(on) => continue,
                    _ => (&inline.directives, self.fields(&inline.selection_set, applies)),
                },
            };
            let is_skipped = directives.iter().any(|it| {
                it.arguments
                    .iter()
                    .any(|(_, condition)| self.value(condition) == (it.name == "skip"))
            });
            fields.extend(found.into_iter().filter(|_| !is_skipped));
        }
        fields
    }

    /// The most connections and nodes that an answer can have, from which GitHub sets its price.
    pub fn size(&self, selections: &Selections) -> (u64, u64) {
        self.fields(selections, &|_| true).into_iter().fold(
            (0, 0),
            |(connections, nodes), field| {
                let (inner, arguments) = (self.size(&field.selection_set), self.arguments(field));
                match arguments["first"].as_u64().or(arguments["last"].as_u64()) {
                    Some(page) => (connections + 1 + page * inner.0, nodes + page * (1 + inner.1)),
                    None => (connections + inner.0, nodes + inner.1),
                }
            },
        )
    }

    pub fn mentions(&self, selections: &Selections, name: &str) -> bool {
        let fields = self.fields(selections, &|_| true);
        fields.iter().any(|field| field.name == name || self.mentions(&field.selection_set, name))
    }
}

/// The name under which a field is answered.
pub fn key(field: &Field) -> &String {
    field.alias.as_ref().unwrap_or(&field.name)
}
