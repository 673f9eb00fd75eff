//! Which changes a CI job runs for, from its `rules:changes` or `only:changes`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::syntax::{one_or_many, quoted};
use crate::base::text::listed;
use crate::policy::{Charter, FILE_NAME};

/// Values of `$CI_PIPELINE_SOURCE` that are no merge request.
const OTHER_SOURCES: &str = "api chat pipeline push schedule trigger web webide";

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
    /// In a merge request. `job` has what it extends merged in, and `top` is the whole pipeline.
    pub fn of(job: &Value, top: &Value) -> Self {
        let patterns = watched(job, top).filter(|patterns| !patterns.is_empty());
        let unless = || skipped_for(job, top).filter(|it| !it.is_empty()).map(Self::UnlessChanged);
        patterns.map(Self::WhenChanged).or_else(unless).unwrap_or(Self::Always)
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
    let excludes = |test: &str| {
        let words = test.split_whitespace().map(|word| word.trim_matches(['(', ')', '"', '\'']));
        match words.filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            ["$CI_COMMIT_BRANCH" | "$CI_COMMIT_TAG"] => true,
            ["$CI_COMMIT_BRANCH" | "$CI_COMMIT_TAG", "==" | "=~", value] => value != "null",
            ["$CI_COMMIT_REF_NAME", "==", "$CI_DEFAULT_BRANCH"] => true,
            ["$CI_PIPELINE_SOURCE", "==", source] => listed(OTHER_SOURCES, source),
            _ => false,
        }
    };
    !condition.contains("!(") && condition.split("||").all(|tests| tests.split("&&").any(excludes))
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
