//! A route that leaves the group, the router or the place in which a check covered it.

use std::collections::{HashMap, HashSet};

use super::guard::route;
use super::kinds::{Kind, NAMES, Name};
use crate::base::text::{listed, starts_with_any};
use crate::content::tripwires::edit::code::{Code, Line, signature};
use crate::content::tripwires::edit::words::{self, any_listed, is_in_name, names};
use crate::content::tripwires::edit::{Edit, Findings, Side};
use crate::content::tripwires::multiset::newly_exposed;
use crate::content::tripwires::source::fingerprint;

const UNCOVERED: &str = "moves a route away from the check that covered it";

/// More groups than this are not open at once.
const MOST_COVERS: usize = 64;

/// A check on the routes that follow it.
struct Cover<'a> {
    check: Check,
    /// It ends at a line that is indented less.
    indent: usize,
    /// It covers only the routes of this router, and those whose address starts so.
    router: Option<&'a str>,
    prefix: &'a str,
}

/// Its kind, and a fingerprint of the line or the name that shows it.
type Check = (Kind, u64);

struct Route {
    key: u64,
    line: usize,
    check: Option<Check>,
    /// Its router gains a check on a later line, which is too late for it.
    is_early: bool,
}

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.language.is_code() {
        return;
    }
    let removed: HashSet<_> = movable(old).collect();
    if removed.is_empty() || !movable(new).any(|key| removed.contains(&key)) || new.is_view() {
        return;
    }
    let [(before, stood), (after, standing)] = [old, new].map(|side| routes(side.code()));
    // A check that goes altogether is a dropped guard, which another file may make up for.
    let is_regrouped = after
        .iter()
        .filter_map(|it| it.check)
        .any(|(_, it)| standing.contains(&it) && !stood.contains(&it));
    let is_standing =
        |route: &&Route| route.check.is_some_and(|it| is_regrouped || standing.contains(&it.1));
    let early = after.iter().filter(|route| route.is_early);
    let covered: HashSet<_> =
        before.iter().filter(is_standing).chain(early).map(|it| it.key).collect();
    for kind in [Kind::Login, Kind::Permission, Kind::Admin] {
        let is_open = |route: &Route| route.check.is_none_or(|check| check.0 < kind);
        let opened =
            newly_exposed([&before, &after].map(|all| all.iter().map(|it| (it.key, is_open(it)))));
        for route in after.iter().filter(|route| is_open(route) && covered.contains(&route.key)) {
            if opened.contains(&route.key) {
                findings.raise(UNCOVERED, Some(new.code().line(route.line).number));
            }
        }
    }
}

/// The routes and the middleware in the changed text. A diff may show either as what moved.
fn movable<'a>(side: &'a Side<'_>) -> impl Iterator<Item = u64> + 'a {
    side.changed_lines().map(str::trim_ascii).filter_map(|text| {
        let callee = text.split_once('(').map_or("", |(callee, _)| callee);
        let is_middleware = [".use", ".Use", "layer"].iter().any(|name| callee.ends_with(name));
        if is_middleware {
            Some(signature(text))
        } else {
            key(Line { text, bare: text, ..Line::default() })
        }
    })
}

/// A route is known by its method and the end of its address, since a group may hold the start.
fn key(line: Line<'_>) -> Option<u64> {
    if starts_with_any(line.text, &["resources :", "resource :", "mount "]) {
        return Some(line.signature());
    }
    // Express mounts a router as it installs middleware.
    let mount = line.text.split_once(".use(").filter(|(_, rest)| rest.get(1..2) == Some("/"));
    if mount.is_some() && check_on(line, false).is_none() {
        return Some(line.signature());
    }
    let mut said = names(route(line)?);
    Some(fingerprint((said.next(), said.next_back())))
}

/// Each route with its strongest check, and the fingerprints of all the checks on groups.
fn routes(code: &Code) -> (Vec<Route>, HashSet<u64>) {
    let (mut routes, mut standing) = (Vec::<Route>::new(), HashSet::new());
    let (mut covers, mut by_router) = (Vec::<Cover<'_>>::new(), HashMap::<_, Vec<_>>::new());
    for index in code.all() {
        let line = code.line(index);
        covers.retain(|cover| cover.indent <= line.indent);
        let (assigned, router) = routers(line);
        let address = line.text.split(['"', '\'']).nth(1).filter(|it| it.starts_with('/'));
        let address = address.unwrap_or_default();
        let applies = |cover: &&Cover<'_>| {
            (cover.router.is_none() || cover.router == router) && address.starts_with(cover.prefix)
        };
        let named = router.and_then(check_in_name);
        standing.extend(named.or(assigned.and_then(check_in_name)).map(|check| check.1));
        let inherited = covers.iter().filter(applies).map(|cover| cover.check).max().max(named);
        if let Some(key) = key(line) {
            let own = annotations_around(code, index).filter_map(|it| check_on(it, true)).max();
            by_router.entry(router).or_default().push(routes.len());
            routes.push(Route { key, line: index, check: inherited.max(own), is_early: false });
            continue;
        }
        let own = check_on(line, false).filter(|_| !line.is_import());
        standing.extend(own.map(|check| check.1));
        let Some(check) = own.max(inherited.filter(|_| assigned.is_some())) else { continue };
        let words = line.words();
        let cover = Cover { check, indent: line.indent, router, prefix: "" };
        let cover = if line.text.starts_with('.') && any_listed(&words, "layer") {
            // Tower's layers cover the routes that come before them in a chain.
            let start = code.header(index).unwrap_or(index);
            let chain = routes.iter_mut().rev().take_while(|route| route.line >= start);
            chain.for_each(|route| route.check = route.check.max(Some(check)));
            continue;
        } else if assigned.is_some() {
            Cover { router: assigned, ..cover }
        } else if !code.body(index).is_empty() {
            Cover { indent: line.indent + 1, router: None, ..cover }
        } else if any_listed(&words, "use pipe before hook") {
            // Flask's and Fastify's hooks also cover the routes above them.
            let above = by_router.remove(&router).filter(|_| any_listed(&words, "use"));
            above.into_iter().flatten().for_each(|route| routes[route].is_early = true);
            Cover { prefix: address.trim_end_matches('*'), ..cover }
        } else {
            continue;
        };
        covers.extend((covers.len() < MOST_COVERS).then_some(cover));
    }
    (routes, standing)
}

/// The line, and the annotations of the same definition.
fn annotations_around(code: &Code, index: usize) -> impl Iterator<Item = Line<'_>> {
    const MOST: usize = 8;
    let above = (index.saturating_sub(MOST)..index).rev().map(|at| code.line(at));
    let above = above.take_while(move |it| it.is_annotation() && code.line(index).is_annotation());
    let below = code.lines(index + 1..index + MOST).take_while(|it| it.is_annotation());
    [code.line(index)].into_iter().chain(above).chain(below)
}

/// The name that the line assigns to, and the one whose method it calls.
fn routers(line: Line<'_>) -> (Option<&str>, Option<&str>) {
    let call = line.bare.split(['(', '"', '\'']).next().unwrap_or_default();
    let (target, callee) = call.split_once("= ").unwrap_or(("", call));
    let callee = callee.trim_start_matches(['@', '$']);
    let (name, rest) = callee.split_at(callee.bytes().take_while(|it| is_in_name(*it)).count());
    let assigned = names(target).find(|name| !listed("const let var val mut export", name));
    (assigned, (!name.is_empty() && starts_with_any(rest, &[".", "->"])).then_some(name))
}

fn check_on(line: Line<'_>, is_route: bool) -> Option<Check> {
    let words = line.words();
    let kinds = NAMES.find(&words).filter_map(|(name, _)| match *name {
        Name::Enforces(kind) | Name::Asks(kind) => Some(kind),
        Name::Marks(kind) if is_route => Some(kind),
        _ => None,
    });
    Some((kinds.filter(|kind| kind.is_access()).max()?, line.signature()))
}

/// A router is often named after the check that it was given elsewhere.
fn check_in_name(router: &str) -> Option<Check> {
    const GUARDED: &str = "admin protected authorized authenticated authed private secured";
    any_listed(&words::of(router), GUARDED).then(|| (Kind::Login, fingerprint(router)))
}
