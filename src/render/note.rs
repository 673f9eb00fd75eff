//! A verdict as Markdown: the output of `check`, and the gate's note.

use serde::Serialize;
use serde_json::json;

use super::markdown;
use super::summary::{self, BreachGroup, BudgetRow};
use crate::base::{Error, Result, Username};
use crate::judge::{Acceptance, Membership, Verdict};

/// For templates that show a verdict. Each takes the fields of [`VerdictView`].
pub const PARTS: [(&str, &str); 2] = [
    ("budgets.md", include_str!("../../templates/budgets.md.j2")),
    ("breaches.md", include_str!("../../templates/breaches.md.j2")),
];
const VERDICT: (&str, &str) = ("verdict.md", include_str!("../../templates/verdict.md.j2"));

/// With the cap on each value's length, these keep a note far below GitLab's million characters.
const MOST_GROUPS_PER_RULE: usize = 4;
const MOST_ITEMS_PER_GROUP: usize = 10;

#[derive(Debug, Serialize)]
pub struct VerdictView<'a> {
    verdict: &'a Verdict,
    headline: String,
    advice: Option<String>,
    acceptances: Vec<&'a Acceptance>,
    still_needed: Vec<String>,
    budgets: Vec<BudgetRow>,
    evidence: Vec<(&'static str, String)>,
    findings: Vec<(String, String)>,
    groups: Vec<BreachGroup<'a>>,
    left_out: usize,
}

/// What the gate adds to a verdict.
#[derive(Debug, Default, Serialize)]
pub struct GateWords {
    /// What it did, in a word or two.
    pub title: String,
    pub reason: String,
    /// Those who are called in.
    pub owners: Vec<Username>,
}

impl<'a> VerdictView<'a> {
    /// Every rule that was broken stays named, however many breaches are left out.
    pub fn new(verdict: &'a Verdict) -> Self {
        let by_rule = verdict.breaches.chunk_by(|a, b| a.rule == b.rule);
        let mut groups: Vec<_> = by_rule
            .flat_map(|breaches| {
                summary::breach_groups(breaches).into_iter().take(MOST_GROUPS_PER_RULE)
            })
            .collect();
        groups.iter_mut().for_each(|group| group.items.truncate(MOST_ITEMS_PER_GROUP));
        let shown: usize = groups.iter().map(|group| group.items.len()).sum();
        Self {
            verdict,
            acceptances: verdict.acceptances().collect(),
            still_needed: super::owners::still_needed(verdict),
            headline: summary::headline(verdict),
            advice: summary::advice_on_humans(verdict),
            budgets: summary::budget_rows(verdict),
            evidence: summary::evidence_rows(verdict),
            findings: summary::finding_rows(verdict),
            groups,
            left_out: verdict.breaches.len() - shown,
        }
    }
}

/// The gate has no verdict for a request that it did not get as far as judging.
pub fn verdict(verdict: Option<&Verdict>, gate: Option<&GateWords>) -> Result<String> {
    #[derive(Serialize)]
    struct Note<'a> {
        #[serde(flatten)]
        view: Option<VerdictView<'a>>,
        gate: Option<&'a GateWords>,
        accept_line: Option<String>,
    }
    let accept_line = verdict
        .filter(|verdict| verdict.refuses())
        .map(|verdict| Acceptance::line(&verdict.change.digest));
    markdown::render(
        &[VERDICT, PARTS[0], PARTS[1]],
        &Note { view: verdict.map(VerdictView::new), gate, accept_line },
    )
}

#[derive(Debug, Serialize)]
pub struct RepairWords {
    pub flow: String,
    pub attempt: u64,
    pub attempts: u64,
    pub commit: String,
    pub pipeline_url: String,
    /// Why the host did not start the flow.
    pub refusal: Option<Error>,
}

pub fn repair(words: &RepairWords) -> Result<String> {
    markdown::render(&[("repair.md", include_str!("../../templates/repair.md.j2"))], words)
}

/// A short comment that calls the owners, where an edit of the note would notify nobody.
pub fn call(gate: &GateWords, target: &str) -> Result<String> {
    let template = ("call.md", include_str!("../../templates/call.md.j2"));
    markdown::render(&[template], &json!({ "gate": gate, "target": target }))
}

pub fn cap_warning(words: &str, owners: &[Username]) -> Result<String> {
    let template = ("cap-warning.md", include_str!("../../templates/cap-warning.md.j2"));
    markdown::render(&[template], &json!({ "words": words, "owners": owners }))
}

pub fn member(membership: &Membership) -> Result<String> {
    markdown::render(&[("member.md", include_str!("../../templates/member.md.j2"))], membership)
}
