//! The flow as a graph: every route arrives somewhere, and every component is on a way from the
//! entry point to an end.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Check, Finding};
use crate::base::text::suggest;
use crate::base::yaml::{Node, Value};

const ENDS: [&str; 2] = ["end", "abort"];
const DEFAULT_ROUTE: &str = "default_route";

#[derive(Default)]
struct Graph<'a> {
    /// Each component's name, and where it is written.
    components: BTreeMap<&'a str, &'a Node>,
    edges: Vec<(&'a str, &'a str)>,
    routed: BTreeSet<&'a str>,
    found: Vec<Finding>,
}

pub fn check(root: &Node) -> Vec<Finding> {
    let mut graph = Graph::default();
    let named = || root.list("components").iter().filter_map(|c| Some((c.word("name")?, c)));
    named().for_each(|(name, _)| graph.add_component(name));
    root.list("routers").iter().for_each(|router| graph.add_router(router));
    for ((name, _), component) in named() {
        if let Some(listener) = component.word("sends_response_to") {
            graph.add_edge(name, listener);
            // A conversation may go round for ever: the person ends it.
            graph.edges.push((name, "end"));
        }
        for subagent in subagents(component) {
            // A subagent has no router: it answers to its supervisor.
            graph.add_edge(name, subagent);
            graph.edges.push((subagent.0, name));
            graph.routed.insert(subagent.0);
        }
    }
    match root.get("flow").map(|flow| (flow, flow.word("entry_point"))) {
        Some((_, Some(entry))) if graph.is_known(entry, &[]) => graph.walk(entry.0),
        Some((flow, None)) if !flow.has("entry_point") => graph.found.push(Check::Routes.error(
            flow,
            "the flow has no `entry_point`",
            "add `entry_point:` with the name of the first component",
        )),
        _ => {}
    }
    graph.found
}

pub fn subagents(component: &Node) -> impl Iterator<Item = (&str, &Node)> {
    component.list("subagents").iter().filter_map(|subagent| subagent.word("name"))
}

impl<'a> Graph<'a> {
    fn report(&mut self, at: &Node, problem: String, remedy: impl std::fmt::Display) {
        self.found.push(Check::Routes.error(at, problem, remedy));
    }

    fn add_component(&mut self, (name, at): (&'a str, &'a Node)) {
        if ENDS.contains(&name) {
            self.report(at, format!("`{name}` is the name of a built-in component"), "rename it");
        } else if self.components.insert(name, at).is_some() {
            self.report(at, format!("two components are named `{name}`"), "rename one of them");
        }
    }

    fn is_known(&mut self, (name, at): (&str, &Node), also: &[&'a str]) -> bool {
        let known = self.components.contains_key(name) || also.contains(&name);
        if !known {
            let names = self.components.keys().chain(also).copied();
            let remedy = suggest(name, names, "name one of the flow's `components`");
            self.report(at, format!("there is no component `{name}`"), remedy);
        }
        known
    }

    /// A route to an unknown component counts as an end, so that one typo is reported once.
    fn add_edge(&mut self, from: &'a str, to: (&'a str, &Node)) {
        let to = if self.is_known(to, &ENDS) { to.0 } else { "abort" };
        self.edges.push((from, to));
    }

    fn add_router(&mut self, router: &'a Node) {
        let Some((from, at)) = router.word("from") else { return };
        if self.is_known((from, at), &[]) && !self.routed.insert(from) {
            let remedy = "keep one, with a `condition` if the way depends on a result";
            self.report(at, format!("`{from}` has two routers"), remedy);
        }
        if let Some(to) = router.word("to") {
            self.add_edge(from, to);
        }
        let Some(condition) = router.get("condition") else { return };
        let Some((key, routes)) = condition.entry("routes") else { return };
        for (answer, target) in routes.entries() {
            if let Some(to) = target.text() {
                self.add_edge(from, (to, target));
            }
            if matches!(answer.value, Value::Bool(_) | Value::Number(_) | Value::Null) {
                let problem = "this route never matches, because YAML does not read it as text";
                self.report(answer, problem.into(), "put it in quotes");
            }
        }
        let input = condition.word("input").map_or("", |(input, _)| input);
        let exhaustive =
            input.ends_with(".execution_result") && routes.has("success") && routes.has("failed");
        if !exhaustive && !routes.has(DEFAULT_ROUTE) {
            let problem = format!(
                "the routes from `{from}` have no `{DEFAULT_ROUTE}`, so any other answer crashes \
                 the flow"
            );
            self.report(key, problem, format!("add `{DEFAULT_ROUTE}: abort`"));
        }
    }

    fn walk(&mut self, entry: &'a str) {
        let reached = reach(&[entry], self.edges.iter().copied());
        let unrouted = self.components.keys().copied().filter(|name| !self.routed.contains(name));
        let stops: Vec<_> = unrouted.chain(ENDS).collect();
        let ending = reach(&stops, self.edges.iter().map(|&(from, to)| (to, from)));
        for (name, at) in std::mem::take(&mut self.components) {
            if !reached.contains(name) {
                let problem = format!("`{name}` is unreachable from the entry point `{entry}`");
                self.report(at, problem, "route to it, or remove it");
            } else if !self.routed.contains(name) {
                let remedy = format!("add `{{from: {name}, to: end}}` to `routers`");
                self.report(at, format!("no router leads on from `{name}`"), remedy);
            } else if !ending.contains(name) {
                let problem = format!("no route from `{name}` ever reaches `end` or `abort`");
                self.report(at, problem, "give the loop a way out");
            }
        }
    }
}

fn reach<'a>(
    start: &[&'a str],
    edges: impl Iterator<Item = (&'a str, &'a str)>,
) -> BTreeSet<&'a str> {
    let mut next: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut reached, mut pending) = (BTreeSet::new(), start.to_vec());
    while let Some(name) = pending.pop() {
        reached.insert(name);
        pending.extend(next.remove(name).unwrap_or_default());
    }
    reached
}
