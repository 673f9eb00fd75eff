//! GraphQL queries, whose failures come with status 200.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::base::limits;
use crate::gitlab::GitLab;
use crate::http::{ApiError, Call, Failure, Result};

pub struct Query<'a> {
    call: Call<'a>,
    text: &'a str,
    variables: Value,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<Complaint>,
}

#[derive(Deserialize)]
struct Complaint {
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection<T> {
    nodes: Vec<Option<T>>,
    page_info: Option<PageInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl Complaint {
    /// The query names a field, type or argument that the server does not have.
    fn is_about_schema(&self) -> bool {
        ["doesn't exist on type", "isn't a defined input type", "doesn't accept argument"]
            .iter()
            .any(|words| self.message.contains(words))
    }
}

impl GitLab {
    /// `text` must also ask for `currentUser { username bot }`, which shows whether an empty
    /// answer is one.
    pub(super) fn query<'a>(&'a self, subject: &str, text: &'a str, variables: Value) -> Query<'a> {
        Query { call: self.for_duo(self.graphql(subject)), text, variables }
    }
}

impl Query<'_> {
    /// Every node of the connection at the JSON pointer `at`.
    pub fn nodes<T: DeserializeOwned>(&mut self, at: &str) -> Result<Vec<T>> {
        let mut nodes = Vec::new();
        self.each_node(at, |node| {
            nodes.push(node);
            Ok::<_, ApiError>(())
        })?;
        Ok(nodes)
    }

    /// [`Self::nodes`], holding one page at a time.
    pub fn each_node<T: DeserializeOwned, E: From<ApiError>>(
        &mut self,
        at: &str,
        mut visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        for page in 0..limits::API_PAGES.max {
            let Connection { nodes, page_info } = self.page(at, page == 0)?;
            for node in nodes {
                visit(node.ok_or_else(|| self.withheld("part of the answer is hidden"))?)?;
            }
            match page_info {
                Some(PageInfo { has_next_page: true, end_cursor }) => {
                    let cursor = json!(end_cursor);
                    if cursor.is_null() || self.variables["after"] == cursor {
                        return Err(self.unusable("a page does not lead to the next one").into());
                    }
                    self.variables["after"] = cursor;
                }
                _ => return Ok(()),
            }
        }
        Err(self.unusable(limits::API_PAGES.exceeded()).into())
    }

    pub fn withheld(&self, why: &str) -> ApiError {
        self.call.error(Failure::Withheld, why)
    }

    fn unusable(&self, why: impl std::fmt::Display) -> ApiError {
        self.call.error(Failure::Unusable, why)
    }

    fn page<T: DeserializeOwned>(&self, at: &str, is_first: bool) -> Result<Connection<T>> {
        let body = json!({ "query": self.text, "variables": self.variables });
        let Envelope { mut data, errors } = self.call.clone().json(body).send()?;
        if let Some(Complaint { message }) = errors.iter().find(|error| error.is_about_schema()) {
            return Err(self.call.error(Failure::Unsupported, message));
        }
        if let Some(Complaint { message }) = errors.first() {
            let lower = message.to_lowercase();
            let is_denial = ["permission", "not found", "access", "authoriz", "forbidden"]
                .iter()
                .any(|word| lower.contains(word));
            return Err(if is_denial { self.withheld(message) } else { self.unusable(message) });
        }
        let user = &data["currentUser"];
        if user.is_null() {
            return Err(self.withheld("GitLab does not know whose token this is"));
        }
        let is_bot = user["bot"] == true;
        let connection = data.pointer_mut(at).map(Value::take).filter(|value| !value.is_null());
        let connection = connection.ok_or_else(|| self.withheld("it is missing or hidden"))?;
        let connection: Connection<T> =
            serde_json::from_value(connection).map_err(|cause| self.unusable(cause))?;
        if is_first && is_bot && connection.nodes.is_empty() {
            return Err(self.withheld("the token is a bot's, to which Duo shows nothing"));
        }
        Ok(connection)
    }
}

/// The number at the end of `gid://gitlab/Project/5`.
pub fn global_id<'de, D: Deserializer<'de>, T: std::str::FromStr>(from: D) -> Result<T, D::Error> {
    let id = String::deserialize(from)?;
    let number = id.rsplit('/').next().and_then(|number| number.parse().ok());
    number.ok_or_else(|| D::Error::custom(format_args!("`{id}` is not a global id")))
}
