//! What a key of an OpenAPI description says about its value.

use crate::content::tripwires::edit::words::{self, any_listed};

const INPUTS: &str = "request input create update new payload params parameters";
const OUTPUTS: &str = "response responses result output error";

/// Which way the data of a schema travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Sent,
    Returned,
}

impl Flow {
    pub fn by_name(name: &str) -> Option<Self> {
        let words = words::of(name);
        let is_named = |(list, _): &(&str, Self)| any_listed(&words, list);
        [(OUTPUTS, Self::Returned), (INPUTS, Self::Sent)].into_iter().find(is_named).map(|it| it.1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    /// Its own keys are names that callers use.
    Names,
    /// One of those names, or an operation.
    Member,
    /// Its own keys are kinds of component.
    Components,
    /// Its own keys are the names of components.
    Definitions,
    /// With what its name suggests, which counts if nothing refers to it.
    Definition(Option<Flow>),
    /// Its own keys are statuses.
    Responses,
    Security,
    Body,
    Parameters,
    Required,
    /// Callers rely on each of its values.
    Types,
    /// The same, and it limits what they send.
    Values,
    /// It may come and go, since it has a default, but must not take another value.
    Setting,
    Most,
    Least,
    Pattern,
    /// With this value, it refuses something that callers could send.
    Refuses(bool),
    Reference,
    /// What it holds applies to the place around it.
    Parts,
    /// The same, but only one of them need apply.
    Choices,
    Prose,
    Other,
}
use Keyword::*;

impl Keyword {
    pub fn flow(self) -> Option<Flow> {
        match self {
            Body | Parameters => Some(Flow::Sent),
            Responses => Some(Flow::Returned),
            _ => None,
        }
    }

    /// Of a key in the mapping that this one stands for.
    pub fn of_child(self, key: &str) -> Self {
        match (self, key) {
            (_, "$ref") => Reference,
            (_, "<<") => Parts,
            (Names | Responses, _) => Member,
            (Definitions | Parameters, _) => Definition(Flow::by_name(key)),
            (_, "description" | "summary" | "title" | "example" | "examples") => Prose,
            (_, "info" | "tags" | "servers" | "externalDocs" | "default") => Prose,
            _ if key.starts_with("x-") => Prose,
            (Components, _) | (_, "schemas" | "definitions") => Definitions,
            (_, "components") => Components,
            (_, "paths" | "webhooks" | "channels" | "properties" | "headers") => Names,
            (_, "responses") => Responses,
            (_, "get" | "put" | "post" | "delete" | "patch" | "head" | "options") => Member,
            (_, "security") => Security,
            (_, "requestBody") => Body,
            (_, "parameters") => Parameters,
            (_, "required") => Required,
            (_, "type") => Types,
            (_, "enum" | "const") => Values,
            (_, "in" | "name" | "scheme" | "style" | "explode" | "format") => Setting,
            (_, "pattern" | "multipleOf") => Pattern,
            (_, "readOnly" | "uniqueItems") => Refuses(true),
            (_, "additionalProperties") => Refuses(false),
            (_, "maximum" | "maxLength" | "maxItems") => Most,
            (_, "minimum" | "minLength" | "minItems") => Least,
            (_, "allOf") => Parts,
            (_, "anyOf" | "oneOf") => Choices,
            _ => Other,
        }
    }
}
