//! Finds the route of a request.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::ROUTES;
use super::call::{Answer, Call};
use crate::net::message::Request;

pub const ROOT: &str = "/api/v3/";

/// A method and a path as GitHub's description spells it, with `R` for `/repos/{owner}/{repo}`.
pub type Route = (&'static str, fn(&mut Call) -> Answer);

/// The parts of a path that may hold slashes.
const LONG: [&str; 3] = ["ref", "path", "branch"];

pub struct Found {
    /// The path in GitHub's description.
    pub template: String,
    pub handler: fn(&mut Call) -> Answer,
    pub args: HashMap<String, String>,
    /// The path began with `/repositories/ID`, as those in `Link` headers do.
    pub repository_id: Option<u64>,
}

/// Of several that fit, the longest.
pub fn find(request: &Request) -> Option<Found> {
    let segments = request.path.strip_prefix(ROOT)?.split('/');
    let mut sent: Vec<String> =
        segments.map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned()).collect();
    let repository_id =
        sent.get(1).and_then(|id| id.parse().ok()).filter(|_| sent[0] == "repositories");
    if repository_id.is_some() {
        sent.splice(..1, ["repos".to_owned(), "-".to_owned()]);
    }
    let fitting = ROUTES.iter().copied().flatten().filter_map(|&(name, handler)| {
        let path = name.strip_prefix(&request.method)?.trim_start();
        let template = path.replacen('R', "/repos/{owner}/{repo}", 1);
        let args = bind(&template.split('/').skip(1).collect::<Vec<_>>(), &sent)?;
        Some(Found { template, handler, args, repository_id })
    });
    fitting.max_by_key(|found| found.template.len())
}

fn bind(template: &[&str], sent: &[String]) -> Option<HashMap<String, String>> {
    let Some((first, rest)) = template.split_first() else {
        return sent.is_empty().then(HashMap::new);
    };
    let Some(name) = first.strip_prefix('{').and_then(|it| it.strip_suffix('}')) else {
        return (sent.first()? == first).then(|| bind(rest, &sent[1..]))?;
    };
    let most = if LONG.contains(&name) { sent.len() } else { sent.len().min(1) };
    (1..=most).find_map(|taken| {
        let mut args = bind(rest, &sent[taken..])?;
        args.insert(name.to_owned(), sent[..taken].join("/"));
        Some(args)
    })
}
