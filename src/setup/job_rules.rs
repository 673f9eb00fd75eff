//! Which changes a CI job runs for, from its `rules:changes` or `only:changes`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::syntax::{one_or_many, quoted};
use crate::base::text::listed;
use crate::policy::{Charter, FILE_NAME};

/// Values of `$CI_PIPELINE_SOURCE` that no work on a merge request gives.
const OTHER_SOURCES: &str = "api chat schedule trigger web webide";

/// Branches that work is merged into, and does not come from.
const TRUNKS: &str = "main master trunk production";

/// As deep as GitLab follows `!reference`.
const DEEPEST_REFERENCE: usize = 10;

/// Past this many rules in a job, or patterns from one glob, the job is taken to run always.
const MOST: usize = 100;

/// Whatever is not understood is `Always`, so that a report is required too often, not too seldom.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Runs {
    Always,
    /// The charter's patterns for the paths.
    WhenChanged(BTreeSet<String>),
    /// For any change but one to these.
    UnlessChanged(BTreeSet<String>),
}

impl Runs {
    /// For the work on a merge request, and none if that never starts the job. `job` has what it
    /// extends merged in, and `top` is the whole pipeline.
    pub fn for_work(job: &Value, top: &Value) -> Option<Self> {
        if never_runs_for_work(job, top) {
            return None;
        }
        let job = &with_variables(job, top);
        let patterns = watched(job, top).filter(|patterns| !patterns.is_empty());
        let unless = || skipped_for(job, top).filter(|it| !it.is_empty()).map(Self::UnlessChanged);
        Some(patterns.map(Self::WhenChanged).or_else(unless).unwrap_or(Self::Always))
    }

    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::WhenChanged(these), Self::WhenChanged(those)) => {
                Self::WhenChanged(&these | &those)
            }
            (these, those) if these == those => these,
            _ => Self::Always,
        }
    }
}

/// Whether only a person, a schedule, a tag or the default branch starts the job.
fn never_runs_for_work(job: &Value, top: &Value) -> bool {
    let is_manual = |it: &Value| it["when"] == "manual";
    let mut rules = Vec::new();
    if job["rules"].is_null() {
        let refs = one_or_many(job["only"].get("refs").unwrap_or(&job["only"]));
        let is_apart = |it: &Value| {
            it.as_str().is_some_and(|it| listed("schedules tags web", it) || listed(TRUNKS, it))
        };
        return is_manual(job) || !refs.is_empty() && refs.iter().all(is_apart);
    }
    let is_apart = |rule: &&Value| {
        let excludes = |condition| each_way_has(condition, excludes_work);
        is_manual(rule) || rule["when"] == "never" || rule["if"].as_str().is_some_and(excludes)
    };
    flatten(&job["rules"], top, 0, &mut rules).is_some() && rules.iter().all(is_apart)
}

/// The job, with the values that the CI file gives to the variables in the paths that it watches.
fn with_variables(job: &Value, top: &Value) -> Value {
    // A matrix gives a variable several values.
    let value_of = |name: &str| {
        let value = job["variables"].get(name).or(top["variables"].get(name))?;
        value.as_str().filter(|_| job["parallel"]["matrix"].is_null())
    };
    let expand = |glob: &str| {
        let (before, rest) = glob.split_once('$')?;
        let (name, after) = match rest.strip_prefix('{') {
            Some(rest) => rest.split_once('}')?,
            None => rest.split_at(
                rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()),
            ),
        };
        Some(format!("{before}{}{after}", value_of(name)?))
    };
    let mut job = job.clone();
    for rule in job.get_mut("rules").and_then(Value::as_array_mut).into_iter().flatten() {
        let list = if rule["changes"].is_array() { "/changes" } else { "/changes/paths" };
        for glob in rule.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(expanded) = glob.as_str().and_then(expand) {
                *glob = expanded.into();
            }
        }
    }
    job
}

/// Whether a job runs for a push to any branch, and in no merge request pipeline.
pub fn is_for_pushes_only(job: &Value, top: &Value) -> bool {
    if job["rules"].is_null() {
        let refs = one_or_many(job["only"].get("refs").unwrap_or(&job["only"]));
        let has = |name: &str| refs.iter().any(|it| it == name);
        return has("branches") && !has("merge_requests");
    }
    let mut rules = Vec::new();
    if flatten(&job["rules"], top, 0, &mut rules).is_none() {
        return false;
    }
    let conditions = rules.iter().filter(|rule| rule["when"] != "never");
    let conditions = Vec::from_iter(conditions.map(|rule| rule["if"].as_str().unwrap_or_default()));
    let is_any_push = |condition: &str| {
        let condition = condition.replace([' ', '"', '\'', '(', ')'], "");
        condition.split("||").any(|it| listed("$CI_COMMIT_BRANCH $CI_PIPELINE_SOURCE==push", it))
    };
    conditions.iter().all(|it| excludes_merge_requests(it))
        && conditions.into_iter().any(is_any_push)
}

fn watched(job: &Value, top: &Value) -> Option<BTreeSet<String>> {
    let mut rules = Vec::new();
    match &job["rules"] {
        Value::Null => rules.push(&job["only"]),
        listed => flatten(listed, top, 0, &mut rules)?,
    }
    let mut patterns = BTreeSet::new();
    for rule in rules {
        if matches!(rule["when"].as_str(), Some("never" | "manual")) {
            continue;
        }
        let Some(changes) = rule.get("changes") else {
            rule["if"].as_str().filter(|condition| excludes_merge_requests(condition))?;
            continue;
        };
        patterns.extend(in_changes(changes)?);
    }
    Some(patterns)
}

/// The paths for which a job never runs, by the rules that come before any that could start it.
fn skipped_for(job: &Value, top: &Value) -> Option<BTreeSet<String>> {
    let mut rules = Vec::new();
    flatten(&job["rules"], top, 0, &mut rules)?;
    let first = rules.into_iter().take_while(|rule| rule["when"] == "never");
    let certain = first.filter(|rule| rule["if"].is_null() && rule["exists"].is_null());
    Some(certain.filter_map(|rule| in_changes(rule.get("changes")?)).flatten().collect())
}

fn in_changes(changes: &Value) -> Option<Vec<String>> {
    let globs = changes.get("paths").unwrap_or(changes).as_array()?;
    let patterns = globs.iter().map(|glob| to_patterns(glob.as_str()?));
    Some(patterns.collect::<Option<Vec<_>>>()?.concat())
}

/// The parser drops the tag of a `!reference`, which leaves a list of keys.
fn flatten<'a>(
    rules: &'a Value,
    top: &'a Value,
    depth: usize,
    flat: &mut Vec<&'a Value>,
) -> Option<()> {
    (depth <= DEEPEST_REFERENCE && flat.len() < MOST).then_some(())?;
    match rules {
        Value::Object(_) => flat.push(rules),
        Value::Array(keys) if keys.first()?.is_string() => {
            let target = keys.iter().try_fold(top, |value, key| value.get(key.as_str()?))?;
            flatten(target, top, depth + 1, flat)?;
        }
        Value::Array(items) => items.iter().try_for_each(|it| flatten(it, top, depth + 1, flat))?,
        _ => return None,
    }
    Some(())
}

/// Whether the condition holds only for a branch, a tag, a schedule or the like.
fn excludes_merge_requests(condition: &str) -> bool {
    each_way_has(condition, |test| match test {
        ["$CI_COMMIT_BRANCH"] | ["$CI_PIPELINE_SOURCE", "==", "push" | "pipeline"] => true,
        ["$CI_COMMIT_BRANCH", "==" | "=~", value] => *value != "null",
        _ => excludes_work(test),
    })
}

/// Whether the test fails for a merge request, and for a push to its branch.
fn excludes_work(test: &[&str]) -> bool {
    match test {
        ["$CI_COMMIT_TAG"] => true,
        ["$CI_COMMIT_TAG", "==" | "=~", value] => *value != "null",
        ["$CI_COMMIT_REF_NAME" | "$CI_COMMIT_BRANCH", "==", branch] => {
            *branch == "$CI_DEFAULT_BRANCH" || listed(TRUNKS, branch)
        }
        ["$CI_PIPELINE_SOURCE", "==", source] => listed(OTHER_SOURCES, source),
        _ => false,
    }
}

/// Whether each way to meet the condition needs a test of this kind, which is given as words.
fn each_way_has(condition: &str, is_of_kind: fn(&[&str]) -> bool) -> bool {
    let has = |test: &str| {
        let words = test.split_whitespace().map(|word| word.trim_matches(['(', ')', '"', '\'']));
        is_of_kind(&Vec::from_iter(words.filter(|word| !word.is_empty())))
    };
    !condition.contains("!(") && condition.split("||").all(|tests| tests.split("&&").any(has))
}

/// GitLab matches a glob from the root, and gives `{a,b}` a meaning that `.gitignore` does not.
pub fn to_patterns(glob: &str) -> Option<Vec<String>> {
    let (mut unexpanded, mut patterns) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = unexpanded.pop() {
        (unexpanded.len() + patterns.len() < MOST && !glob.contains('$')).then_some(())?;
        match glob.split_once('}') {
            Some((before, after)) => {
                let (before, choices) = before.rsplit_once('{')?;
                unexpanded.extend(choices.split(',').map(|it| format!("{before}{it}{after}")));
            }
            None => patterns.push(format!("/{glob}")),
        }
    }
    patterns.iter().all(|pattern| is_accepted(pattern)).then_some(patterns)
}

/// Whether a charter may hold the pattern.
fn is_accepted(pattern: &str) -> bool {
    let text = format!("version: 1\npaths: {{protect: [{}]}}", quoted(pattern));
    Charter::parse(FILE_NAME, text.as_bytes()).is_ok()
}
