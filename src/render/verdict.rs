//! A verdict for a terminal.

use super::cost;
use super::summary::{self, BreachGroup};
use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};
use crate::base::Family;
use crate::base::text::printable;
use crate::judge::{Acceptance, Actor, BudgetState, JudgedBump, Outcome, Verdict};
use crate::policy::Mode;
use crate::spend::Cost;

/// Whether to show how spend and carbon were worked out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Shown,
    Hidden,
}

pub fn text(verdict: &Verdict, method: Method) -> String {
    heading(verdict) + &body(verdict, Vec::new()) + &working(verdict, method)
}

/// To stand under a line that says what was done, which need not follow from the verdict alone.
pub fn below_a_result(verdict: &Verdict, method: Method) -> String {
    let standing = match verdict.outcome {
        Outcome::Escalate => summary::breach_count(verdict),
        Outcome::Pass | Outcome::Accepted => summary::headline(verdict),
    };
    body(verdict, vec![("verdict", standing)]) + &working(verdict, method)
}

pub(super) fn heading(verdict: &Verdict) -> String {
    let outcome = match verdict.outcome {
        Outcome::Pass => paint(GOOD, "PASS"),
        Outcome::Escalate => paint(BAD, "ESCALATE"),
        Outcome::Accepted => paint(CAUTION, "ACCEPTED"),
    };
    format!("{outcome}  {}\n", printable(&summary::headline(verdict)))
}

/// What was judged, what a person must look at, and then the figures.
pub(super) fn body(verdict: &Verdict, first_rows: Vec<(&str, String)>) -> String {
    let mut blocks = vec![subject(verdict, first_rows)];
    blocks
        .extend(summary::advice_on_humans(verdict).map(|it| paint(CAUTION, printable(&it)) + "\n"));
    blocks.extend(
        summary::breach_groups(&verdict.breaches).iter().map(|group| breaches(verdict, group)),
    );
    blocks.push(acceptance(verdict));
    if verdict.actor != Actor::Human {
        blocks.extend([budgets(verdict), bumps(verdict), evidence(verdict)]);
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn working(verdict: &Verdict, method: Method) -> String {
    let is_shown = |cost: &&Cost| verdict.actor != Actor::Human && !cost.lines.is_empty();
    match (verdict.cost.as_ref().filter(is_shown), method) {
        (None, _) => String::new(),
        (Some(cost), Method::Shown) => format!("\n{}", cost::explain(cost)),
        (Some(cost), Method::Hidden) => format!("\n{}{}", cost::cautions(cost), hint()),
    }
}

pub(super) fn hint() -> String {
    paint(FAINT, "--verbose shows how spend and carbon were worked out.") + "\n"
}

fn subject(verdict: &Verdict, mut rows: Vec<(&str, String)>) -> String {
    if let (Some(head), Some(target), Some(branch)) =
        (&verdict.head, &verdict.target, &verdict.target_branch)
    {
        rows.push(("change", format!("{} into {branch} at {}", head.short(), target.short())));
        let spared =
            if verdict.actor == Actor::Human { ", so no budget or path limit applies" } else { "" };
        rows.push(("actor", format!("{}: {}{spared}", verdict.actor, verdict.actor_reason)));
    }
    let observing = if verdict.mode == Mode::Observe {
        ", in observe mode: nothing fails and nothing is merged"
    } else {
        ""
    };
    rows.push(("charter", format!("{}{observing}", verdict.charter)));
    rows.extend(verdict.floor.clone().map(|floor| ("floor", floor)));
    labelled(rows)
}

fn labelled(rows: Vec<(&str, String)>) -> String {
    let rows: Vec<_> = rows
        .iter()
        .map(|(label, text)| {
            vec![paint(FAINT, format_args!("{label:8}")), printable(text).into_owned()]
        })
        .collect();
    table(&rows)
}

fn budgets(verdict: &Verdict) -> String {
    let rows: Vec<_> = (summary::budget_rows(verdict).into_iter())
        .map(|row| {
            let state = match row.state {
                BudgetState::Within => paint(GOOD, "ok"),
                BudgetState::Over => paint(BAD, "OVER"),
                BudgetState::Unknown => paint(BAD, "UNKNOWN"),
                BudgetState::Unlimited | BudgetState::Deferred | BudgetState::NotApplied => {
                    String::new()
                }
            };
            let amount = format!("{} / {}", row.used, row.limit.as_deref().unwrap_or("no limit"));
            let detail = if row.detail.is_empty() { row.detail } else { paint(FAINT, row.detail) };
            vec![format!("{:8}", row.name), amount, state, detail]
        })
        .collect();
    table(&rows)
}

fn bumps(verdict: &Verdict) -> String {
    const MOST_SHOWN: usize = 50;
    let row = |row: &JudgedBump| {
        vec![
            paint(FAINT, format_args!("{:8}", "bump")),
            printable(&row.bump.package).into_owned(),
            printable(&format!("{} to {}", row.bump.from, row.bump.to)).into_owned(),
            row.bump.step.to_string(),
            if row.allowed { paint(GOOD, "ok") } else { paint(BAD, "NOT ALLOWED") },
        ]
    };
    let rows: Vec<_> = verdict.dependencies.iter().take(MOST_SHOWN).map(row).collect();
    let more = verdict.dependencies.len() - rows.len();
    let more =
        (more > 0).then(|| ("bump", format!("and {more} more, which `--format json` lists")));
    table(&rows) + &labelled(Vec::from_iter(more))
}

fn evidence(verdict: &Verdict) -> String {
    let findings = summary::finding_rows(verdict)
        .into_iter()
        .map(|(place, what)| ("finding", format!("{place}  {what}")));
    labelled(summary::evidence_rows(verdict).into_iter().chain(findings).collect())
}

fn breaches(verdict: &Verdict, group: &BreachGroup<'_>) -> String {
    let mut out = paint(BAD, group.rule) + "\n";
    for item in &group.items {
        let place =
            item.place.as_ref().map(|place| paint(STRONG, place) + ": ").unwrap_or_default();
        out += &format!("  {place}{}\n", printable(item.message));
    }
    let limit = match &group.set_by {
        Some(set_by) => {
            let file = set_by.file.as_ref().unwrap_or(&verdict.charter);
            Some(format!("{file}:{}  {}", set_by.line, set_by.text))
        }
        None => (group.rule.family() == Family::Budget)
            .then(|| "the default; `budgets` in the charter changes it".to_owned()),
    };
    let remedy = group
        .remedy
        .lines()
        .enumerate()
        .map(|(index, line)| (if index == 0 { "next" } else { "" }, line.to_owned()));
    out + &labelled(limit.map(|limit| ("set by", limit)).into_iter().chain(remedy).collect())
}

fn acceptance(verdict: &Verdict) -> String {
    let extent = if verdict.accepted.is_some() { "" } else { " in part" };
    let accepted = verdict
        .acceptances()
        .map(|said| format!("Accepted{extent} by {}: {}", said.by, said.reason));
    let lapsed = verdict
        .lapsed
        .iter()
        .map(|lapse| format!("The acceptance by {} has lapsed: {}.", lapse.by, lapse.cause));
    let lines = accepted.chain(lapsed).chain(super::owners::still_needed(verdict));
    lines.map(|line| printable(&line).into_owned() + "\n").collect()
}

/// For a change that the gate will not comment on.
pub fn how_to_accept(verdict: &Verdict) -> String {
    format!(
        "\nAn owner can accept it with a comment that is only this line:\n  {}\n",
        Acceptance::line(&verdict.change.digest)
    )
}
