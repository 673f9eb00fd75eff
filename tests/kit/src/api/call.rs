//! One call to the API: its caller, its parameters and its page.

use chrono::DateTime;
use serde_json::{Map, Value, json};

use crate::net::message::{Request, Response};
use crate::world::World;
use crate::world::records::{Time, Token};
use crate::world::settings::Role;

/// A refusal is a response too, so that `?` can return it.
pub type Answer = Result<Response, Response>;

pub struct Call<'a> {
    pub world: &'a mut World,
    pub request: &'a Request,
    pub params: Map<String, Value>,
    pub token: Option<Token>,
    /// The project in the path, on the routes that have one.
    pub project: u64,
}

impl<'a> Call<'a> {
    pub fn method(&self) -> &'a str {
        &self.request.method
    }

    pub fn user(&self) -> Result<String, Response> {
        self.token.as_ref().map(|token| token.user.clone()).ok_or_else(unauthorized)
    }

    pub fn role(&self) -> Role {
        self.token.as_ref().map_or(Role::None, |token| self.world.role(self.project, &token.user))
    }

    /// The caller, who must have at least this role.
    pub fn user_with(&self, role: Role) -> Result<String, Response> {
        self.user().and_then(|user| if self.role() >= role { Ok(user) } else { Err(forbidden()) })
    }

    pub fn text(&self, name: &str) -> Option<String> {
        match self.params.get(name)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    pub fn required(&self, name: &str) -> Result<String, Response> {
        self.text(name).ok_or_else(|| bad_parameter(&format!("{name} is missing")))
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name).is_some_and(|text| text == "true")
    }

    /// A list, or text with commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        let items: Vec<&str> = match self.params.get(name) {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(text)) => text.split(',').map(str::trim).collect(),
            _ => Vec::new(),
        };
        items.into_iter().filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// Whether the filter `name` is absent or asks for `value`.
    pub fn allows(&self, name: &str, value: &str) -> bool {
        self.text(name).is_none_or(|wanted| wanted == value)
    }

    /// Whether `time` passes the filters `<name>_after` and `<name>_before`.
    pub fn within(&self, name: &str, time: Time) -> bool {
        let bound =
            |side: &str| DateTime::parse_from_rfc3339(&self.text(&format!("{name}_{side}"))?).ok();
        bound("after").is_none_or(|bound| time >= bound)
            && bound("before").is_none_or(|bound| time <= bound)
    }

    /// Puts rows that are in ascending order into the order asked for.
    pub fn sorted<T>(&self, mut rows: Vec<T>, default: &str) -> Vec<T> {
        if self.text("sort").as_deref().unwrap_or(default) == "desc" {
            rows.reverse();
        }
        rows
    }

    /// The page asked for. Rows whose view is null are dropped after paging, as GitLab does.
    pub fn page<T>(
        &self,
        rows: impl IntoIterator<Item = T>,
        view: impl FnMut(T) -> Value,
    ) -> Answer {
        let server = &self.world.server;
        let size = self.number("per_page").unwrap_or(20) as usize;
        let size = size.clamp(1, server.page_limit.unwrap_or(100));
        let page = self.number("page").unwrap_or(1).max(1) as usize;
        let rows: Vec<T> = rows.into_iter().collect();
        let (total, pages) = (rows.len(), rows.len().div_ceil(size).max(1));
        let shown = rows.into_iter().skip((page - 1) * size).take(size).map(view);
        let body = shown.filter(|row| !row.is_null()).collect();

        let next = (page < pages).then_some(page + 1);
        let mut links = vec![("next", next), ("first", Some(1))];
        let mut response = Response::json(200, &body)
            .header("x-page", page)
            .header("x-per-page", size)
            .header("x-next-page", next.map(|page| page.to_string()).unwrap_or_default());
        if !server.hide_totals {
            response = response.header("x-total", total).header("x-total-pages", pages);
            links.push(("last", Some(pages)));
        }
        let links = links.into_iter().filter_map(|(relation, page)| {
            Some(format!("<{}>; rel=\"{relation}\"", self.page_url(page?)))
        });
        Ok(response.header("link", links.collect::<Vec<_>>().join(", ")))
    }

    fn page_url(&self, page: usize) -> String {
        let own: Vec<_> = self.world.url.split('/').take(3).collect();
        let origin = self.world.server.link_origin.clone().unwrap_or(own.join("/"));
        let pairs = self.request.query.split('&');
        let kept = pairs.filter(|pair| !pair.is_empty() && !pair.starts_with("page="));
        let query: String = kept.map(|pair| format!("{pair}&")).collect();
        format!("{origin}{}?{query}page={page}", self.request.path)
    }
}

/// The id at position `iid` of a project's issues or merge requests.
pub fn by_iid(ids: &[u64], iid: &str) -> Result<u64, Response> {
    let index = iid.parse::<usize>().ok().and_then(|iid| iid.checked_sub(1));
    index.and_then(|index| ids.get(index)).copied().ok_or_else(missing)
}

pub fn ok(body: Value) -> Answer {
    Ok(Response::json(200, &body))
}

pub fn created(body: Value) -> Answer {
    Ok(Response::json(201, &body))
}

pub fn bad_parameter(problem: &str) -> Response {
    Response::json(400, &json!({"error": problem}))
}

pub fn unauthorized() -> Response {
    Response::error(401, "401 Unauthorized")
}

pub fn forbidden() -> Response {
    Response::error(403, "403 Forbidden")
}

pub fn missing() -> Response {
    Response::error(404, "404 Not found")
}

pub fn not_found(what: &str) -> Response {
    Response::error(404, format!("404 {what} Not Found"))
}

pub fn no_route() -> Response {
    Response::json(404, &json!({"error": "404 Not Found"}))
}
