//! One call to the REST API: its caller, its parameters and its page.

use serde_json::{Map, Value, json};

use super::routes::{Found, ROOT};
use crate::github::world::{ProjectRecord, World};
use crate::github::{Role, Settings};
use crate::net::message::{Request, Response};

/// A refusal is a response too, so that `?` can return it.
pub type Answer = Result<Response, Response>;

pub struct Call<'a> {
    pub world: &'a mut World,
    pub request: &'a Request,
    /// Those of the query and of the body.
    pub params: Map<String, Value>,
    pub user: String,
    /// The repository in the path, on the routes that have one.
    pub project: u64,
    pub found: Found,
}

impl Call<'_> {
    /// A part of the path.
    pub fn arg(&self, name: &str) -> &str {
        &self.found.args[name]
    }

    pub fn id(&self, name: &str) -> Result<u64, Response> {
        self.arg(name).parse().map_err(|_| not_found())
    }

    pub fn repository(&self) -> &ProjectRecord {
        &self.world.projects[self.project]
    }

    pub fn settings(&self) -> &Settings {
        &self.repository().settings
    }

    pub fn role(&self) -> Role {
        self.world.role(self.project, &self.user)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.params.get(name)?.as_str()
    }

    pub fn required(&self, name: &str) -> Result<String, Response> {
        self.text(name)
            .map(str::to_owned)
            .ok_or_else(|| error(422, &format!("Invalid request.\n\n\"{name}\" wasn't supplied.")))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.params.get(name).is_some_and(|value| value == true || value == "true")
    }

    /// Whether the filter `name` is absent or asks for `value`.
    pub fn allows(&self, name: &str, value: &str) -> bool {
        self.text(name).is_none_or(|wanted| wanted == value)
    }

    /// The commit of an id, a branch or a tag, also written `heads/NAME` or `tags/NAME`.
    pub fn commit(&self, name: &str) -> Result<String, Response> {
        let git = &self.repository().git;
        let found = git.resolve(name).or_else(|| git.resolve(&format!("refs/{name}")));
        found.ok_or_else(|| error(422, &format!("No commit found for SHA: {name}")))
    }

    /// A page of a bare list.
    pub fn page<T>(&self, rows: Vec<T>, view: impl FnMut(T) -> Value) -> Answer {
        self.paged(rows, "page", view, Value::Array)
    }

    /// A page of a list that comes under `key`, beside `total_count`.
    pub fn counted<T>(
        &self,
        key: &str,
        total: usize,
        rows: Vec<T>,
        view: impl FnMut(T) -> Value,
    ) -> Answer {
        self.paged(rows, "page", view, |shown| json!({"total_count": total, key: shown}))
    }

    /// A page of a list that ignores `page`, and goes on by the cursor `after`.
    pub fn page_by_cursor<T>(&self, rows: Vec<T>, view: impl FnMut(T) -> Value) -> Answer {
        self.paged(rows, "after", view, Value::Array)
    }

    fn paged<T>(
        &self,
        rows: Vec<T>,
        by: &str,
        view: impl FnMut(T) -> Value,
        wrap: impl FnOnce(Vec<Value>) -> Value,
    ) -> Answer {
        let number = |name| self.text(name).and_then(|text| text.parse::<usize>().ok());
        let size =
            number("per_page").unwrap_or(30).clamp(1, self.world.server.page_limit.unwrap_or(100));
        let (page, pages) = (number(by).unwrap_or(1).max(1), rows.len().div_ceil(size));
        let shown = rows.into_iter().skip((page - 1) * size).take(size).map(view).collect();
        let response = Response::json(200, &wrap(shown));
        let links = [
            ("prev", page - 1, page > 1),
            ("next", page + 1, page < pages),
            ("last", pages, page < pages && by == "page"),
        ];
        let pairs = self.request.query.split('&');
        let kept = pairs.filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(by));
        let query: String = kept.map(|pair| format!("{pair}&")).collect();
        let links = links.into_iter().filter(|(.., exists)| *exists).map(|(relation, page, _)| {
            format!("<{}?{query}{by}={page}>; rel=\"{relation}\"", self.url_by_id(self.project))
        });
        let links = links.collect::<Vec<_>>().join(", ");
        Ok(if links.is_empty() { response } else { response.header("link", links) })
    }

    /// This call's address as GitHub gives it, with the repository's id in place of its name.
    pub fn url_by_id(&self, project: u64) -> String {
        let (url, path) = (&self.world.url, &self.request.path);
        match path.strip_prefix(&format!("{ROOT}repos/")) {
            Some(rest) => {
                let rest = rest.match_indices('/').nth(1).map_or("", |(at, _)| &rest[at..]);
                format!("{url}{ROOT}repositories/{project}{rest}")
            }
            None => format!("{url}{path}"),
        }
    }
}

pub fn ok(body: Value) -> Answer {
    Ok(Response::json(200, &body))
}

pub fn created(body: Value) -> Answer {
    Ok(Response::json(201, &body))
}

pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"message": message, "status": status.to_string()}))
}

/// A 422 whose reason is only in `errors`.
pub fn invalid(resource: &str, field: &str, code: &str, message: &str) -> Response {
    let errors = json!([{"resource": resource, "field": field, "code": code, "message": message}]);
    Response::json(422, &json!({"message": "Validation Failed", "errors": errors, "status": "422"}))
}

pub fn forbidden() -> Response {
    error(403, "Resource not accessible by integration")
}

pub fn not_found() -> Response {
    error(404, "Not Found")
}
