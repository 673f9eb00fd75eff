//! Requests and responses.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// As sent: still percent-encoded, with any prefix, without the query.
    pub path: String,
    pub query: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The query and the JSON or form body as one map, which is how GitLab sees them.
    pub fn params(&self) -> Map<String, Value> {
        let form = |bytes: &[u8]| -> Map<String, Value> {
            url::form_urlencoded::parse(bytes).map(|(k, v)| (k.into_owned(), json!(v))).collect()
        };
        let mut params = form(self.query.as_bytes());
        let content_type = self.header("content-type").unwrap_or_default();
        if content_type.contains("json") {
            params.extend(serde_json::from_slice::<Map<_, _>>(&self.body).unwrap_or_default());
        } else if content_type.contains("urlencoded") {
            params.extend(form(&self.body));
        }
        params
    }

    /// Whether it could change something.
    pub fn is_write(&self) -> bool {
        if self.matches("*/api/graphql") {
            let params = self.params();
            let query = params.get("query").and_then(Value::as_str).unwrap_or_default();
            return query.lines().any(|line| line.trim_start().starts_with("mutation"));
        }
        !["GET *", "HEAD *", "*/git-upload-pack"].iter().any(|read| self.matches(read))
    }

    /// The login and password of Basic authentication.
    pub(crate) fn basic_auth(&self) -> Option<(String, String)> {
        let (scheme, encoded) = self.header("authorization")?.split_once(' ')?;
        let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        let (login, password) = pair.split_once(':')?;
        scheme.eq_ignore_ascii_case("basic").then(|| (login.to_owned(), password.to_owned()))
    }

    /// Whether `pattern`, such as `PUT */merge` or `*/notes*`, describes the method and path.
    pub fn matches(&self, pattern: &str) -> bool {
        let (method, path) = pattern.split_once(' ').unwrap_or((&self.method, pattern));
        method == self.method && wildcard(path, &self.path)
    }
}

/// `*` stands for any text, slashes included.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).filter_map(|at| text.get(at..)).any(|tail| wildcard(rest, tail))
    })
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }.header("content-type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// The usual error body of both hosts.
    pub fn error(status: u16, message: impl Into<Value>) -> Self {
        Self::json(status, &json!({"message": message.into()}))
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::new(status, "text/plain", "Moved").header("location", location)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

/// One line of the request log.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub request: Request,
    /// `None` when the client got no answer.
    pub status: Option<u16>,
}
