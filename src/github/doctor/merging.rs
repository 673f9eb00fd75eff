//! The checks and reviews that GitHub asks for before a merge.

use serde::Deserialize;

use super::rulesets::{self, Parameters, RULESETS, Way, rules};
use super::subject::Subject;
use crate::base::Result;
use crate::base::text::count;
use crate::forge::CHECK_JOB;
use crate::setup::{Finding, Gap};

const OWN_RULESET: &str = "move that rule to a ruleset of its own, which the gate does not bypass";

pub fn checks(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let served = &subject.served;
    for branch in subject.targets() {
        let all = rulesets::of_branch(served, branch)?;
        if !rules(&all, "merge_queue").is_empty() {
            found.push(Finding::stall(
                format!("`{branch}` has a merge queue, so the gate hands every merge to a person"),
                format!("turn off \"Require merge queue\" {RULESETS}"),
            ));
        }
        let required = rules(&all, "required_status_checks");
        let named = || required.iter().flat_map(|(_, rule)| &rule.required_status_checks);
        let fix = format!("require your tests and {CHECK_JOB} {RULESETS}");
        if named().next().is_none() {
            found.push(
                Finding::stall(
                    format!("`{branch}` requires no check, so the gate merges nothing"),
                    fix,
                )
                .is(Gap::Checks(branch.into())),
            );
        } else if named().all(|check| check.context == CHECK_JOB) {
            found.push(Finding::note(
                format!("`{branch}` does not wait for tests that have not started"),
                fix,
            ));
        }
        for check in named() {
            if check.context == "charter-gate" {
                let problem =
                    "`charter-gate` is required, but never runs on a pull request's commit";
                found.push(Finding::stall(problem, format!("take it out {RULESETS}")));
            } else if check.integration_id.is_none_or(|id| id < 0) {
                found.push(Finding::note(
                    format!(
                        "any writer can post a status that counts as `{}` on `{branch}`",
                        check.context
                    ),
                    format!("choose its source, such as GitHub Actions, {RULESETS}"),
                ));
            }
        }
        for (set, rule) in required {
            if rule.strict_required_status_checks_policy {
                found.push(Finding::note(
                    format!("after each merge into `{branch}`, other requests wait until their authors update them"),
                    "turn off \"Require branches to be up to date\" if your agents do not",
                ));
            }
            if set.lets_past(served, &subject.gate_in(served)?, Way::Merge)? {
                let problem =
                    format!("{} lets the gate past the required checks of `{branch}`", set.name);
                found.push(Finding::bypass(problem, OWN_RULESET));
            }
        }
    }
    Ok(())
}

pub fn reviews(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    #[derive(Deserialize)]
    struct Actions {
        can_approve_pull_request_reviews: bool,
    }
    let (served, approves) = (&subject.served, subject.charter.approve);
    let mut counts_approvals = false;
    for branch in subject.targets() {
        let all = rulesets::of_branch(served, branch)?;
        for (set, rule) in rules(&all, "pull_request") {
            if approvals(rule) == 0 && !rule.require_code_owner_review {
                continue;
            }
            counts_approvals |= approvals(rule) > 0;
            found.extend(waits(rule, approves, &format!("{}, on `{branch}`,", set.name)));
            if set.lets_past(served, &subject.gate_in(served)?, Way::Merge)? {
                let problem =
                    format!("{} lets the gate past the required reviews of `{branch}`", set.name);
                found.push(Finding::bypass(problem, OWN_RULESET));
            }
        }
    }
    let actions = served.get("/actions/permissions/workflow");
    if counts_approvals && actions.send::<Actions>()?.can_approve_pull_request_reviews {
        found.push(Finding::bypass(
            "a workflow on an agent's branch can give a required approval",
            "turn off \"Allow GitHub Actions to create and approve pull requests\" in Settings > Actions > General",
        ));
    }
    Ok(())
}

fn approvals(rule: &Parameters) -> u64 {
    rule.required_approving_review_count.max(rule.require_last_push_approval.into())
}

fn waits(rule: &Parameters, approves: bool, name: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    let holds = format!("{name} holds every merge for {}", count(approvals(rule), "approval"));
    match approvals(rule) {
        0 => {}
        1 if approves => {}
        1 => found.push(Finding::stall(holds, "set `approve: true` in the charter")),
        _ => found.push(Finding::stall(holds, "ask for one approval, which the gate can give")),
    }
    if rule.require_code_owner_review {
        let problem = format!("{name} holds a change for its code owners");
        found.push(Finding::note(
            problem,
            "leave the paths that agents may change out of CODEOWNERS",
        ));
    }
    let outlasts_a_push = !rule.dismiss_stale_reviews_on_push && !rule.require_last_push_approval;
    if approves && approvals(rule) > 0 && outlasts_a_push {
        found.push(Finding::bypass(
            format!("{name} keeps the gate's approval after the agent has pushed again"),
            format!("turn on \"Dismiss stale pull request approvals\" {RULESETS}"),
        ));
    }
    found
}
