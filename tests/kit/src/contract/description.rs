//! GitLab's OpenAPI description of its REST API.

use std::path::Path;
use std::sync::OnceLock;

use serde_json::{Map, Value};

const FILE: &str = "contracts/gitlab-openapi-v3.json";
pub(super) const ROOT: &str = "/api/v4/";

pub struct Description {
    operations: Vec<Operation>,
    schemas: Value,
}

/// One method on one route.
pub struct Operation {
    /// Such as `GET projects/{id}/pipelines`.
    pub name: String,
    method: String,
    segments: Vec<String>,
    described: Value,
}

impl Description {
    /// The one in the folder that `CHARTER_CORPUS` names, read once in a process.
    pub fn of_corpus() -> Option<&'static Self> {
        static LOADED: OnceLock<Option<Description>> = OnceLock::new();
        let corpus = || std::env::var_os("CHARTER_CORPUS").filter(|folder| !folder.is_empty());
        LOADED.get_or_init(|| Some(Self::read(&Path::new(&corpus()?).join(FILE)))).as_ref()
    }

    fn read(file: &Path) -> Self {
        let bytes = std::fs::read(file).unwrap_or_else(|error| {
            panic!("{}: {error}; put the file there, or unset CHARTER_CORPUS", file.display())
        });
        let mut all: Value = serde_json::from_slice(&bytes).expect("the description is JSON");
        let mut operations = Vec::new();
        for (path, methods) in all["paths"].as_object_mut().expect("it has paths") {
            let Some(route) = path.strip_prefix(ROOT) else { continue };
            for (method, described) in methods.as_object_mut().expect("a path has methods") {
                let method = method.to_uppercase();
                let name = format!("{method} {route}");
                let segments = route.split('/').map(str::to_owned).collect();
                operations.push(Operation { name, method, segments, described: described.take() });
            }
        }
        Self { operations, schemas: all["components"]["schemas"].take() }
    }

    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// Of several that fit, as `pipelines/latest` and `pipelines/{id}` may, the most literal.
    pub(super) fn operation(&self, method: &str, route: &str) -> Option<&Operation> {
        let segments: Vec<&str> = route.split('/').collect();
        let fitting = self.operations.iter().filter(|each| each.fits(method, &segments));
        fitting.max_by_key(|each| each.words().count())
    }

    pub(super) fn entity(&self, name: &str) -> &Value {
        self.schemas.get(name).unwrap_or_else(|| panic!("the description has no `{name}`"))
    }

    /// The schema of a named parameter, whether of the query or of the body: GitLab takes both.
    pub(super) fn parameter<'a>(&'a self, of: &'a Operation, name: &str) -> Option<&'a Value> {
        let bodies = of.described["requestBody"]["content"].as_object().into_iter().flatten();
        let mut in_body = bodies.filter_map(|(_, body)| self.fields(&body["schema"])?.get(name));
        of.listed_parameter(name).or_else(|| in_body.next())
    }

    /// Follows references, and takes a list for its item, which the description rarely tells apart.
    fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        match (schema["$ref"].as_str(), schema.get("items")) {
            (Some(link), _) => self.resolve(self.entity(link.rsplit('/').next().unwrap_or(link))),
            (_, Some(item)) => self.resolve(item),
            _ => schema,
        }
    }

    /// The values that a parameter may have, if the description lists them.
    pub(super) fn choices<'a>(&'a self, schema: &'a Value) -> Option<&'a Vec<Value>> {
        let schema = self.resolve(schema);
        let of_one_form = || schema["oneOf"].as_array()?.iter().find_map(|it| self.choices(it));
        schema["enum"].as_array().or_else(of_one_form)
    }

    /// The schema of each field, if the description lists them.
    pub fn fields<'a>(&'a self, schema: &'a Value) -> Option<&'a Map<String, Value>> {
        self.resolve(schema)["properties"].as_object()
    }

    /// The fields of `value`, at any depth, that `schema` lacks, each as `outer.inner`.
    pub(super) fn unknown_fields(&self, schema: &Value, value: &Value) -> Vec<String> {
        let object = match value {
            Value::Object(object) => object,
            Value::Array(items) => {
                return items.iter().flat_map(|item| self.unknown_fields(schema, item)).collect();
            }
            _ => return Vec::new(),
        };
        let fields = self.fields(schema);
        if fields.is_none() && self.resolve(schema)["type"] == "object" {
            return Vec::new();
        }
        let mut unknown = Vec::new();
        for (name, value) in object {
            match fields.and_then(|fields| fields.get(name)) {
                None => unknown.push(name.clone()),
                Some(schema) => {
                    let inner = self.unknown_fields(schema, value);
                    unknown.extend(inner.iter().map(|inner| format!("{name}.{inner}")));
                }
            }
        }
        unknown
    }
}

impl Operation {
    /// The fixed segments of the route.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().map(String::as_str).filter(|segment| placeholder(segment).is_none())
    }

    /// The schema of a successful answer, if the description gives one.
    pub fn answer(&self) -> Option<&Value> {
        let answers = self.described["responses"].as_object()?.iter();
        let mut successes = answers.filter(|(status, _)| status.starts_with('2'));
        successes.find_map(|(_, answer)| answer["content"]["application/json"].get("schema"))
    }

    fn listed_parameter(&self, name: &str) -> Option<&Value> {
        let mut listed = self.described["parameters"].as_array()?.iter();
        listed.find(|parameter| parameter["name"] == name).map(|parameter| &parameter["schema"])
    }

    fn fits(&self, method: &str, segments: &[&str]) -> bool {
        let is_integer =
            |name| self.listed_parameter(name).is_some_and(|it| it["type"] == "integer");
        self.segments.len() == segments.len()
            && self.method == method
            && self.segments.iter().zip(segments).all(|(own, sent)| match placeholder(own) {
                Some(name) => sent.parse::<u64>().is_ok() || !(sent.is_empty() || is_integer(name)),
                None => own == sent,
            })
    }
}

fn placeholder(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}
