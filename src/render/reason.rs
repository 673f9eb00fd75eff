//! The gate's reasons, each as a sentence for its note and its log.

use super::summary::headline;
use crate::base::Error;
use crate::base::text::count;
use crate::forge::{Awaited, CHECK_JOB, CheckState, Host, Obstacle, Reason, Refusal, RepairEnd};
use crate::forge::{Closure, Dismissal, Flaw, Suspension};
use crate::judge::Verdict;
use crate::policy::FILE_NAME;

/// Without its last full stop, and not escaped.
pub fn words(reason: &Reason, host: Host, verdict: Option<&Verdict>) -> String {
    const ARMED: &str = "Auto-merge is set for this commit and no other";
    let (name, run) = (host.name(), run_noun(host));
    match reason {
        Reason::NotOpen(state) => format!("It is {state}"),
        Reason::Draft => "It is a draft".into(),
        Reason::ByPeople => "It is a person's change".into(),
        Reason::NoDefaultBranch => "The project has no default branch".into(),
        Reason::Unlisted { default, branch } => {
            format!("No enforcing charter on `{default}` lists `{branch}` under `branches`")
        }
        Reason::NoCharter { branch } => format!("`{branch}` has no `{FILE_NAME}`"),
        Reason::Unchanged => "Nothing has changed since its verdict".into(),
        Reason::Paused => {
            "`CHARTER_PAUSED` is set on the gate project, or its floor cannot be read".into()
        }
        Reason::Waiting { on, is_overdue: false } => format!("Waiting for {}", awaited(on, host)),
        Reason::Waiting { on, .. } => {
            format!("It has waited more than a day for {}", awaited(on, host))
        }
        Reason::ManualJobs(jobs) => format!("Waiting for somebody to start {}", quoted(jobs)),
        Reason::CheckRunsAgain => {
            format!("What made `{CHECK_JOB}` fail is accepted or gone, so it runs again")
        }
        Reason::Error(error) => format!("The gate stopped with an error: {}", with_remedy(error)),
        Reason::Repairing => format!("The {run} failed, and a flow is repairing it"),
        Reason::Refused(why) => refusal(why, host, verdict),
        Reason::RevertRequest => {
            "It reverts one of the gate's merges, so a person merges it".into()
        }
        Reason::NoListedAgent => format!(
            "The gate merges only what {name} attributes to a listed agent, so a person merges this"
        ),
        Reason::DismissedByAgent(Dismissal { by, reviewer }) => format!(
            "`{by}` dismissed the request for changes by `{reviewer}`, so it needs that reviewer's \
             approval, or a person merges it"
        ),
        Reason::CharterLacks(keys) => {
            format!("The gate merges nothing until the charter states `{}`", keys.join("`, `"))
        }
        Reason::ChecksNotRequired => {
            format!("The gate merges nothing until {}", required_checks(host))
        }
        Reason::CannotPin(way) => {
            format!("The gate cannot hold {way} to the judged commit, so a person merges this")
        }
        Reason::NeedsPush { hold, branch } => {
            format!("{name} holds it: `{hold}`. Bring it up to date with `{branch}`")
        }
        Reason::RedTarget { branch, failed } => {
            let which = failed.as_ref().map(|it| {
                let name = quoted(std::slice::from_ref(&it.name));
                format!(": {name} failed on `{}` and has not passed since", it.commit.short())
            });
            format!(
                "Merges are held while the {run} of `{branch}` is red{}",
                which.unwrap_or_default()
            )
        }
        Reason::Closed(Closure { is_freeze, until }) => {
            let why = if *is_freeze {
                "The project is in a deploy freeze"
            } else {
                "It is outside the charter's `windows`"
            };
            match until {
                Some(until) => format!("{why}, so it waits until {until}"),
                None => format!("{why}, and the windows and freezes leave no time to merge"),
            }
        }
        Reason::MergeCap { cap, until } => {
            format!("The cap of {cap} is used up, so it waits until {until}, UTC")
        }
        Reason::CannotTell(error) => {
            format!("The gate cannot tell whether it may merge: {}", with_remedy(error))
        }
        Reason::KeepsChanging => {
            format!("The request or its target keeps changing, or {name} keeps failing")
        }
        Reason::Cleared => "It may merge now".into(),
        Reason::Armed(None) => ARMED.into(),
        Reason::Armed(Some(held)) => format!("{ARMED}. {}", obstacle(held, name)),
        Reason::NotMerged(None) => format!("{name} cannot merge it yet"),
        Reason::NotMerged(Some(held)) => obstacle(held, name),
        Reason::MergeFailed(error) => {
            format!("{name} could not merge it: {}", error.trim_end_matches('.'))
        }
        Reason::Merged => "The judged commit is merged".into(),
        Reason::MergedElsewhere { branch } => format!(
            "The target was changed to `{branch}` as it merged, so have a person look at that branch"
        ),
        Reason::Observed(would) => match &**would {
            Reason::Armed(_) => "The charter only observes. It would have merged".into(),
            other => format!("The charter only observes. {}", words(other, host, verdict)),
        },
    }
}

/// For a reader who does not have the verdict beside the reason.
pub fn with_rules(reason: &str, verdict: Option<&Verdict>) -> String {
    let open = verdict.filter(|it| it.refuses()).into_iter().flat_map(|it| &it.breaches);
    let mut rules: Vec<String> = open.map(|breach| breach.rule.to_string()).collect();
    rules.dedup();
    if rules.is_empty() { reason.to_owned() } else { format!("{reason} ({})", rules.join(", ")) }
}

pub fn with_remedy(error: &Error) -> String {
    format!(
        "{error}{}",
        error.remedy.as_ref().map(|it| format!(". Next: {it}")).unwrap_or_default()
    )
}

pub fn suspended(Suspension { agent, bad_merges, of_floor }: &Suspension) -> String {
    let owner = if *of_floor { "an owner of the floor" } else { "an owner" };
    let merges = Vec::from_iter(bad_merges.iter().map(|id| id.reference()));
    format!(
        "`{agent}` is suspended, because {} ended badly. A person merges its requests until {owner} comments `charter resume {agent}` on one",
        quoted(&merges)
    )
}

fn quoted(names: &[String]) -> String {
    format!("`{}`", names.join("`, `"))
}

fn required_checks(host: Host) -> &'static str {
    match host {
        Host::GitLab => "`Pipelines must succeed` is on in the project's merge request settings",
        Host::GitHub => "the target branch requires status checks",
    }
}

/// GitHub has no one word for all the checks of a commit.
fn run_noun(host: Host) -> &'static str {
    match host {
        Host::GitLab => "pipeline",
        Host::GitHub => "CI run",
    }
}

fn awaited(awaited: &Awaited, host: Host) -> String {
    let (host, run) = (host.name(), run_noun(host));
    match awaited {
        Awaited::Jobs(jobs) => quoted(jobs),
        Awaited::Unreported(checks) => format!("{}, which the target requires", quoted(checks)),
        Awaited::Pipeline(status) => format!("a {run} that is {status}"),
        Awaited::NewerPipeline => format!("a newer {run} of the same commit"),
        Awaited::PipelineOf(commit) => format!("a {run} of `{}`", commit.short()),
        Awaited::RunOnTarget => "checks of a commit that was pushed while its present target was \
             the only one of its branch. Push again; an empty commit will do"
            .into(),
        Awaited::Branch => format!("{host} to read the branch"),
        Awaited::Merging => format!("{host} to finish merging"),
        Awaited::Spend(spenders) => format!("{}, which may yet spend more", spenders.join(", ")),
    }
}

fn obstacle(obstacle: &Obstacle, host: &str) -> String {
    match obstacle {
        Obstacle::ApprovalRules(rules) => {
            format!("{host} holds it for the approval rule {}", quoted(rules))
        }
        Obstacle::Other(hold) => format!("{host} holds it: `{hold}`"),
    }
}

fn refusal(refusal: &Refusal, host: Host, verdict: Option<&Verdict>) -> String {
    let breaches =
        verdict.filter(|_| refusal.has_breaches).map(|it| format!("It has {}", headline(it)));
    let checks = refusal.checks.as_ref().map(|state| match (state, host) {
        (CheckState::Red(jobs), _) if !jobs.is_empty() => {
            format!("The {} failed in {}", run_noun(host), quoted(jobs))
        }
        (CheckState::QueueFailed, Host::GitLab) => "The pipeline failed in the merge train".into(),
        (CheckState::QueueFailed, Host::GitHub) => "The checks failed in the merge queue".into(),
        _ => format!("The {} did not succeed", run_noun(host)),
    });
    let repair = refusal.repair.map(|end| match end {
        RepairEnd::NotStarted => "The repair flow could not be started".into(),
        RepairEnd::NoFix => "The repair flow pushed no fix".into(),
        RepairEnd::Attempts(most) => {
            format!("The charter allows {}", count(most, "repair attempt"))
        }
        RepairEnd::NoBudget => "No budget is left for a repair".into(),
    });
    let voided = refusal.voided_by.as_ref().map(|(owner, flaw)| {
        let why = match (flaw, host) {
            (Flaw::Edited, Host::GitLab) => "was edited, reacted to or replied to; post it again",
            (Flaw::Edited, Host::GitHub) => "was edited; post it again",
            (Flaw::ThroughApp, _) => "was posted by an App; post it yourself",
            (Flaw::InReview, _) => "is part of a review; post it as a comment of its own",
        };
        format!("The line by `{owner}` does not count, since it {why}")
    });
    let said = [breaches, checks, repair, voided].into_iter().flatten();
    Vec::from_iter(said.chain(refusal.suspensions.iter().map(suspended))).join(". ")
}
