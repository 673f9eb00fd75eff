//! The risk score: a sum of named parts, from 0 to 100. `docs/risk.md` gives the reasons.

use serde::{Deserialize, Serialize};

use super::Facts;
use crate::base::{EvidenceKind, Severity, term, text};
use crate::change::role::Role;
use crate::change::{ChangedFile, FileKind, Status};
use crate::content::tripwires::Rewrite;
use crate::evidence::{Evidence, Finding};
use crate::policy::Policy;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Risk {
    pub score: u32,
    /// Those that scored. They add up to the score.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub signal: Signal,
    pub points: u32,
    /// What earned the points.
    pub detail: String,
    /// The first of the rewritten values that earned them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Rewrite>,
}

term! {
    Signal { Size, Spread, Binary, Sensitive, Findings, Untested, Uncovered, Rewritten }
}

const MOST: u32 = 100;
/// Well under the default limit, so that new snapshots alone stop nothing.
const MOST_FOR_REWRITES: f64 = 15.0;
const PLACES_SHOWN: usize = 10;

/// Over the default limit by itself: with no place in the change, nothing else stops such a finding.
pub const GRAVE: f64 = 50.0;

/// `counted` is the change without its `paths.uncounted`.
pub(super) fn score(policy: &Policy, facts: &Facts, counted: &[&ChangedFile]) -> Risk {
    let mut parts = vec![
        size(counted),
        spread(counted),
        binary(facts),
        untested(facts, counted),
        uncovered(facts),
        rewritten(facts),
        findings(facts),
    ];
    parts.extend(sensitive(policy, facts));
    let mut score = 0;
    for part in &mut parts {
        part.points = part.points.min(MOST - score);
        score += part.points;
    }
    parts.retain(|part| part.points > 0);
    Risk { score, parts }
}

fn part(signal: Signal, points: f64, detail: String) -> Part {
    Part { signal, points: points.round() as u32, detail, places: Vec::new() }
}

fn doublings(n: f64) -> f64 {
    (n + 1.0).log2()
}

/// How much of a source line one added line counts for, in tenths.
fn tenths(role: Role) -> u64 {
    match role {
        Role::Source => 10,
        Role::Script | Role::Config => 5,
        Role::Test
        | Role::Fixture
        | Role::Docs
        | Role::Generated
        | Role::Lockfile
        | Role::Asset => 1,
    }
}

fn size(counted: &[&ChangedFile]) -> Part {
    let total = |weight: &dyn Fn(&ChangedFile) -> u64| {
        counted
            .iter()
            .map(|file| file.added.saturating_mul(weight(file)))
            .fold(0, u64::saturating_add)
    };
    let added = total(&|_| 1);
    let weighted = total(&|file| tenths(Role::of(&file.path))) as f64 / 10.0;
    let mut detail = format!("{} added", text::count(added, "line"));
    if weighted < added as f64 {
        detail += &format!(", worth {weighted} of source");
    }
    part(Signal::Size, 2.5 * doublings(weighted), detail)
}

fn spread(counted: &[&ChangedFile]) -> Part {
    let files = counted.len() as u64;
    part(Signal::Spread, doublings(files.saturating_sub(1) as f64), text::count(files, "file"))
}

fn binary(facts: &Facts) -> Part {
    let unread =
        |file: &&ChangedFile| file.kind == FileKind::Binary && file.status != Status::Deleted;
    let files = facts.change.files.iter().filter(unread).count() as u64;
    part(Signal::Binary, 10.0 * doublings(files as f64), text::count(files, "binary file"))
}

fn untested(facts: &Facts, counted: &[&ChangedFile]) -> Part {
    let source = counted
        .iter()
        .any(|file| file.added + file.deleted > 0 && Role::of(&file.path) == Role::Source);
    let points = if source && !facts.examination.scan.tests_changed { 4.0 } else { 0.0 };
    part(Signal::Untested, points, "source changed, and no test did".into())
}

fn uncovered(facts: &Facts) -> Part {
    let lines = facts
        .evidence
        .as_ref()
        .and_then(|evidence| evidence.coverage)
        .map_or(0, |coverage| coverage.uncovered);
    part(
        Signal::Uncovered,
        2.0 * doublings(lines as f64),
        format!("{} that no test ran", text::count(lines, "added line")),
    )
}

fn rewritten(facts: &Facts) -> Part {
    let all = &facts.examination.scan.rewritten;
    let points = (5.0 * doublings(all.len() as f64)).min(MOST_FOR_REWRITES);
    let detail = text::count(all.len() as u64, "rewritten expectation");
    Part {
        places: all.iter().take(PLACES_SHOWN).cloned().collect(),
        ..part(Signal::Rewritten, points, detail)
    }
}

fn findings(facts: &Facts) -> Part {
    let weight = |finding: &Finding| match finding.severity {
        _ if finding.kind == EvidenceKind::Secrets => GRAVE,
        Severity::Critical => GRAVE,
        Severity::High => 20.0,
        Severity::Medium | Severity::Unknown => 8.0,
        Severity::Low => 2.0,
        Severity::Info => 0.0,
    };
    let scored = || facts.evidence.iter().flat_map(Evidence::new_findings);
    part(
        Signal::Findings,
        scored().map(weight).sum(),
        text::count(scored().count() as u64, "finding"),
    )
}

fn sensitive(policy: &Policy, facts: &Facts) -> impl Iterator<Item = Part> {
    let touched =
        |pattern: &crate::policy::Pattern| facts.paths().any(|path| pattern.matches_any_case(path));
    (policy.risk.sensitive.iter())
        .filter(move |(pattern, _)| touched(pattern))
        .map(|(pattern, points)| part(Signal::Sensitive, points.float(), pattern.to_string()))
}
