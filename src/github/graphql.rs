//! GraphQL queries, their errors, and their lists.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::GitHub;
use crate::base::limits;
use crate::forge::ProjectId;
use crate::http::{Call, Failure, Result};

/// Goes in every list that is read to its end.
pub const PAGE: &str = "pageInfo { hasNextPage endCursor }";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Connection<T> {
    /// One that the token may not see is `None`.
    nodes: Vec<Option<T>>,
    #[serde(default)]
    page_info: PageInfo,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Connection<T> {
    pub fn has_more(&self) -> bool {
        self.page_info.has_next_page
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.nodes.iter().flatten()
    }

    pub fn items(self) -> impl Iterator<Item = T> {
        self.nodes.into_iter().flatten()
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    message: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl Problem {
    fn failure(&self) -> Failure {
        match self.kind.as_deref() {
            Some("NOT_FOUND") => Failure::Status(404),
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => Failure::Withheld,
            Some("UNPROCESSABLE") => Failure::Status(422),
            _ if self.message.contains("doesn't exist on type") => Failure::Unsupported,
            _ => Failure::Status(502),
        }
    }
}

#[derive(Clone)]
pub struct Query<'a> {
    call: Call<'a>,
    operation: &'static str,
    /// The type and value of each variable, so that no value is ever part of the text.
    variables: Vec<(&'static str, &'static str, Value)>,
    selection: String,
    fragment: String,
    /// Where the wanted value lies in the answer, as a JSON pointer.
    place: String,
    may_hide: bool,
}

impl GitHub {
    pub(super) fn query(&self, subject: &str, selection: String) -> Query<'_> {
        let (call, operation, variables, place) =
            (self.graphql(subject), "query", vec![], String::new());
        Query {
            call,
            operation,
            variables,
            selection,
            fragment: String::new(),
            place,
            may_hide: false,
        }
    }

    pub(super) fn mutation(&self, subject: &str, selection: String) -> Query<'_> {
        let query = self.query(subject, selection);
        Query {
            operation: "mutation",
            call: query.call.needs("write access to pull requests and contents"),
            ..query
        }
    }

    pub(super) fn query_in(
        &self,
        project: ProjectId,
        subject: &str,
        selection: &str,
    ) -> Result<Query<'_>> {
        Ok(self.query_at(&self.path(project)?, subject, selection))
    }

    /// In the repository `owner/name`.
    pub(super) fn query_at(&self, path: &str, subject: &str, selection: &str) -> Query<'_> {
        let (owner, name) = path.split_once('/').unwrap_or_default();
        let selection = format!("repository(owner: $owner, name: $name) {{ {selection} }}");
        let query = self.query(&format!("{subject} of {path}"), selection);
        query.with("owner", "String!", owner).with("name", "String!", name).at("repository")
    }
}

impl Query<'_> {
    pub fn with(
        mut self,
        name: &'static str,
        kind: &'static str,
        value: impl serde::Serialize,
    ) -> Self {
        self.variables.push((name, kind, json!(value)));
        self
    }

    pub fn with_fragment(self, fragment: String) -> Self {
        Self { fragment, ..self }
    }

    /// Goes down into the answer, by fields with `/` between them.
    pub fn at(self, fields: &str) -> Self {
        Self { place: format!("{}/{fields}", self.place), ..self }
    }

    /// For links into other repositories: what the token may not see there is left out.
    pub fn without_hidden(self) -> Self {
        Self { may_hide: true, ..self }
    }

    pub fn send<T: DeserializeOwned>(&self) -> Result<T> {
        let Self { call, operation, variables, selection, fragment, place, may_hide } = self;
        let declared =
            Vec::from_iter(variables.iter().map(|(name, kind, _)| format!("${name}: {kind}")));
        let declared =
            if declared.is_empty() { String::new() } else { format!("({})", declared.join(", ")) };
        let values: Value =
            variables.iter().map(|(name, _, value)| (*name, value.clone())).collect();
        let body = json!({"query": format!("{operation}{declared} {{ {selection} }} {fragment}"), "variables": values});
        let Envelope { data, errors } = call.clone().json(body).send()?;
        let wanted = data.pointer(place).unwrap_or(&Value::Null);
        let is_hidden = |it: &&Problem| {
            *may_hide
                && !wanted.is_null()
                && matches!(it.failure(), Failure::Withheld | Failure::Status(404))
        };
        if let Some(problem) = errors.iter().find(|it| !is_hidden(it)) {
            return Err(call.error(problem.failure(), &problem.message));
        }
        T::deserialize(wanted).map_err(|cause| match wanted {
            Value::Null => call.error(Failure::Status(404), "there is no such thing"),
            _ => call.error(Failure::Unusable, cause),
        })
    }

    /// For a list that takes `after: $after`.
    pub fn list<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.list_while(|_| true)
    }

    /// Reads no page beyond the one with the first item that is not wanted.
    pub fn list_while<T: DeserializeOwned>(
        &self,
        mut is_wanted: impl FnMut(&T) -> bool,
    ) -> Result<Vec<T>> {
        let (mut all, mut after) = (Vec::new(), None);
        for _ in 0..limits::API_PAGES.max {
            let Connection { nodes, page_info } =
                self.clone().with("after", "String", after).send()?;
            for item in nodes.into_iter().flatten() {
                if !is_wanted(&item) {
                    return Ok(all);
                }
                all.push(item);
            }
            if !page_info.has_next_page {
                return Ok(all);
            }
            after = page_info.end_cursor;
        }
        Err(self.call.error(Failure::Unusable, limits::API_PAGES.exceeded()))
    }
}

/// For `fullDatabaseId`, which is a number in a string.
pub fn big_number<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}
