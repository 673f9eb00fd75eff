//! What a key of an OpenAPI description says about its value.

use crate::content::tripwires::edit::words::{self, any_listed};

/// A schema with one of these in its name is taken to be sent by callers, if nothing refers to it.
const INPUTS: &str = "request input create update new payload params";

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
    Definition {
        is_named_as_input: bool,
    },
    Body,
    Parameters,
    Required,
    /// Callers rely on each of its values.
    Values,
    Most,
    Least,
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
    /// Of a key in the mapping that this one stands for.
    pub fn of_child(self, key: &str) -> Self {
        match (self, key) {
            (_, "$ref") => Reference,
            (_, "<<") => Parts,
            (Names, _) => Member,
            (Definitions | Parameters, _) => {
                Definition { is_named_as_input: any_listed(&words::of(key), INPUTS) }
            }
            (_, "description" | "summary" | "title" | "example" | "examples") => Prose,
            (_, "info" | "tags" | "servers" | "externalDocs" | "default") => Prose,
            _ if key.starts_with("x-") => Prose,
            (Components, _) | (_, "schemas" | "definitions") => Definitions,
            (_, "components") => Components,
            (_, "paths" | "webhooks" | "channels" | "properties" | "responses") => Names,
            (_, "get" | "put" | "post" | "delete" | "patch" | "head" | "options") => Member,
            (_, "security") => Member,
            (_, "requestBody") => Body,
            (_, "parameters") => Parameters,
            (_, "required") => Required,
            (_, "type" | "enum") => Values,
            (_, "maximum" | "maxLength" | "maxItems") => Most,
            (_, "minimum" | "minLength" | "minItems") => Least,
            (_, "allOf") => Parts,
            (_, "anyOf" | "oneOf") => Choices,
            _ => Other,
        }
    }
}
