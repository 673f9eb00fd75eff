//! The nine stages of a run, each with its result and proof. Pure.

mod jobs;
pub(super) mod plan;
mod result;
mod steps;

use strum::IntoEnumIterator;

pub use result::{StageResult, State};
use steps::{Progress, Step};

use super::{Ending, Link, Merger, Run, Trail};
use crate::base::text::count;
use crate::base::{EvidenceKind, Rule, Stage};
use crate::judge::{Facts, Outcome, Verdict};
use crate::policy::{Charter, Mode};

/// The release job of `ci-templates/`, which passes when a title needs no release.
const RELEASE_JOB: &str = "charter-release";
/// How many links one stage keeps.
const MOST_PROOF: usize = 4;

pub struct Grounds<'a> {
    /// Whole but for its stages.
    pub run: &'a Run,
    pub charter: &'a Charter,
    pub facts: &'a Facts,
    /// As it stood at the merge.
    pub verdict: &'a Verdict,
    pub trail: &'a Trail,
    /// The gate's note.
    pub decision: Option<Link>,
    /// Jobs or sessions that the verdict waits for have not finished.
    pub is_provisional: bool,
    /// It was merged into a branch that the charter does not open to the gate.
    pub is_astray: bool,
}

pub fn results(grounds: &Grounds<'_>) -> Vec<StageResult> {
    let set = &grounds.charter.stages;
    let steps = steps::all(grounds.trail, set, &grounds.run.project_url);
    let result = |stage| {
        let steps: Vec<&Step> = steps.iter().filter(|step| step.stage == stage).collect();
        let jobs = grounds.by_steps(stage, &steps);
        let mut result = match stage {
            Stage::Plan => grounds.plan().map_or(jobs.clone(), |own| own.unless_worse(jobs)),
            Stage::Create => grounds.create().unless_worse(jobs),
            Stage::Verify | Stage::Secure => grounds.with_reports(jobs),
            Stage::Govern => grounds.govern().unless_worse(jobs),
            _ => jobs,
        };
        result.proof.truncate(MOST_PROOF);
        // No setting hides a failure, or the verdict.
        if set.not_used.contains(&stage) && result.state != State::Failed && stage != Stage::Govern
        {
            result = StageResult::new(stage, State::NotUsed, "as the charter says", Vec::new());
        }
        result
    };
    Stage::iter().map(result).collect()
}

impl StageResult {
    fn new(stage: Stage, state: State, summary: impl ToString, proof: Vec<Link>) -> Self {
        Self { stage, state, summary: summary.to_string(), proof }
    }

    /// Joins what the stage's jobs say, which counts only against it.
    fn unless_worse(mut self, jobs: Self) -> Self {
        if jobs.state == State::Failed
            || jobs.state == State::Running && self.state == State::Passed
        {
            self.summary = format!("{}; {}", self.summary, jobs.summary);
            self.state = jobs.state;
        }
        self.proof.extend(jobs.proof);
        self
    }
}

impl Grounds<'_> {
    fn by_steps(&self, stage: Stage, steps: &[&Step]) -> StageResult {
        let checks = matches!(stage, Stage::Verify | Stage::Secure);
        let mut steps = steps.to_vec();
        // What ran for the landed commit says more than a trial before the merge.
        if !checks && steps.iter().any(|step| step.after_merge) {
            steps.retain(|step| step.after_merge);
        }
        steps.sort_by_key(|step| step.progress);
        let any_passed = steps.iter().any(|step| step.progress == Progress::Passed);
        let is_outweighed = |step: &Step| match step.progress {
            Progress::Failed => any_passed && checks && step.optional,
            Progress::Running | Progress::Passed => false,
            _ => any_passed && (step.optional || checks && step.after_merge),
        };
        let Some(first) = steps.iter().find(|step| !is_outweighed(step)) else {
            return self.nothing(stage);
        };
        let alike: Vec<&Step> =
            steps.iter().copied().filter(|step| step.progress == first.progress).collect();
        let mut state = match first.progress {
            Progress::Failed => State::Failed,
            Progress::Running => State::Running,
            Progress::Passed => State::Passed,
            _ => State::Skipped,
        };
        let subject = match (alike.len(), first.link.label.contains('`')) {
            (1, true) => first.link.label.clone(),
            (1, false) => format!("`{}`", first.link.label),
            (many, _) => count(many as u64, "job"),
        };
        let mut summary = format!("{subject} {}", first.progress.words());
        if state == State::Passed {
            let delivery = &self.trail.delivery;
            let deployed: Vec<&str> = (alike.iter())
                .filter_map(|step| step.link.label.strip_prefix("deployment to "))
                .collect();
            match (stage, delivery.releases.first()) {
                (Stage::Release, Some(release)) => {
                    summary = format!("released `{}`", release.tag_name)
                }
                (Stage::Release, None)
                    if alike.iter().all(|step| step.link.label == RELEASE_JOB) =>
                {
                    (state, summary) = (State::Skipped, "the change needed no release".to_owned());
                }
                (Stage::Configure, _) if !deployed.is_empty() => {
                    summary = format!("deployed to {}", deployed.join(", "));
                }
                _ => {}
            }
        }
        let mut proof: Vec<Link> = alike.iter().map(|step| step.link.clone()).collect();
        if let Some(forgiven) = steps.first().filter(|step| step.progress == Progress::Failed)
            && state != State::Failed
        {
            summary += &format!("; the optional `{}` failed", forgiven.link.label);
            proof.insert(0, forgiven.link.clone());
        }
        StageResult::new(stage, state, summary, proof)
    }

    fn nothing(&self, stage: Stage) -> StageResult {
        let follows_merge = (Stage::Package..=Stage::Monitor).contains(&stage);
        let (state, summary) = match self.run.ending {
            _ if stage == Stage::Plan => (State::NoEvidence, "no issue and no plan"),
            Ending::Abandoned if follows_merge => (State::Skipped, "never merged"),
            Ending::Merged => (State::NoEvidence, ""),
            _ if follows_merge => (State::NoEvidence, "not merged yet"),
            _ => (State::NoEvidence, ""),
        };
        StageResult::new(stage, state, summary, Vec::new())
    }

    fn plan(&self) -> Option<StageResult> {
        let mut proof = self.run.issues.clone();
        let summary = match &self.run.plan {
            None if proof.is_empty() => return None,
            None => "an issue, with no plan by the agent".to_owned(),
            Some(plan) => {
                proof.insert(0, Link::new("plan", &plan.url));
                let mut parts =
                    vec![format!("{} as planned", count(plan.as_planned.len() as u64, "file"))];
                let others =
                    [(&plan.unplanned, "unplanned"), (&plan.untouched, "planned but unchanged")];
                for (files, what) in others.into_iter().filter(|(files, _)| !files.is_empty()) {
                    parts.push(format!("{} {what}", files.len()));
                }
                parts.join(", ")
            }
        };
        Some(StageResult::new(Stage::Plan, State::Passed, summary, proof))
    }

    fn create(&self) -> StageResult {
        let mut summary =
            format!("{} changed", count(self.facts.change.files.len() as u64, "file"));
        let agents: Vec<String> = self.run.agents.iter().map(|name| format!("`{name}`")).collect();
        if !agents.is_empty() {
            summary += &format!(" by {}", agents.join(" and "));
        }
        if !self.run.repairs.is_empty() {
            summary +=
                &format!(", with {}", count(self.run.repairs.len() as u64, "repair attempt"));
        }
        let mut proof = vec![Link::new("merge request", &self.run.url)];
        proof.extend(self.trail.sessions.iter().filter_map(|session| {
            Some(Link::new(format_args!("session {}", session.id), session.web_url.as_ref()?))
        }));
        let state =
            if self.facts.change.files.is_empty() { State::NoEvidence } else { State::Passed };
        StageResult::new(Stage::Create, state, summary, proof)
    }

    /// A green job proves nothing where its report is bad, or is required and missing.
    fn with_reports(&self, mut result: StageResult) -> StageResult {
        let is_verify = result.stage == Stage::Verify;
        let is_ours =
            |kind| matches!(kind, EvidenceKind::Junit | EvidenceKind::Coverage) == is_verify;
        let totals = &self.verdict.evidence;
        let breaks = |rule| self.verdict.breaches.iter().any(|breach| breach.rule == rule);
        let (is_bad, reported) = match (is_verify, &totals.tests, &totals.findings) {
            (true, Some(tests), _) if tests.failed > 0 => {
                (true, Some(format!("{} of {} failed", tests.failed, count(tests.total, "test"))))
            }
            (true, Some(tests), _) => {
                let passed = count(tests.total.saturating_sub(tests.skipped), "test");
                let skipped = (tests.skipped > 0).then(|| format!(", {} skipped", tests.skipped));
                (false, Some(format!("{passed} passed{}", skipped.unwrap_or_default())))
            }
            (false, ..) if breaks(Rule::Licence) => {
                (true, Some("a licence is not allowed".to_owned()))
            }
            (false, _, Some(found)) => {
                let words = match found.in_diff.saturating_add(found.unlocated) {
                    0 => "no finding in the changed files".to_owned(),
                    n if found.unlocated > 0 => {
                        format!("{} that may be in the changed files", count(n, "finding"))
                    }
                    n => format!("{} in the changed files", count(n, "finding")),
                };
                (breaks(Rule::BlockingFinding), Some(words))
            }
            _ => (false, None),
        };
        let evidence = self.facts.evidence.as_ref();
        let missing = (self.charter.evidence.required(self.facts.paths()).into_iter())
            .map(|required| required.kind)
            .find(|kind| {
                is_ours(*kind) && !evidence.is_some_and(|evidence| evidence.proves(*kind))
            });
        let is_proved = evidence.is_some_and(|evidence| {
            EvidenceKind::iter().any(|kind| is_ours(kind) && evidence.proves(kind))
        });
        let by_jobs_alone = matches!(result.state, State::Failed | State::Running);
        match (reported, missing) {
            (Some(words), _) if is_bad => (result.state, result.summary) = (State::Failed, words),
            _ if by_jobs_alone => {}
            (_, Some(kind)) => {
                result.state = State::NoEvidence;
                result.summary = format!("no whole `{kind}` report, which the charter requires");
            }
            (Some(_), None) if !is_proved => {
                (result.state, result.summary) =
                    (State::NoEvidence, "its report proves nothing".into());
            }
            (Some(words), None) if result.state != State::Skipped => {
                let aside = result.summary.split_once("; ").map(|(_, aside)| format!("; {aside}"));
                (result.state, result.summary) =
                    (State::Passed, words + &aside.unwrap_or_default());
            }
            _ => {}
        }
        if result.proof.is_empty() && is_proved {
            let tested = self.trail.tested.iter();
            result.proof.extend(tested.map(|ran| Link::new("pipeline", &ran.pipeline.web_url)));
        }
        result
    }

    fn govern(&self) -> StageResult {
        let verdict = self.verdict;
        let mut rules: Vec<Rule> = verdict.breaches.iter().map(|breach| breach.rule).collect();
        rules.dedup();
        let names: Vec<String> = rules.iter().map(|rule| format!("`{rule}`")).collect();
        let is_a_gap = |rule: &Rule| matches!(rule, Rule::EvidenceMissing | Rule::SpendUnknown);
        let by_gate = self.run.merge.as_ref().is_some_and(|merge| merge.by == Merger::Gate);
        // Reports and checkpoints expire, which is no fault of a run that was never refused for them.
        let only_gaps = match self.run.ending {
            _ if by_gate && verdict.lapsed.is_some() => rules.iter().any(is_a_gap),
            Ending::Merged | Ending::Abandoned => {
                rules.iter().all(|rule| is_a_gap(rule) && !self.run.escalated_for.contains(rule))
            }
            _ => false,
        };
        let (state, summary) = match (verdict.outcome, &verdict.accepted) {
            _ if self.is_astray => {
                (State::Failed, "merged into a branch that the charter does not list".to_owned())
            }
            _ if self.is_provisional && rules.iter().all(is_a_gap) => {
                (State::Running, "not all of its work has finished".to_owned())
            }
            (Outcome::Pass, _) => (State::Passed, "inside the charter".to_owned()),
            (_, Some(accepted)) => {
                (State::Passed, format!("{} accepted by `{}`", names.join(", "), accepted.by))
            }
            _ if only_gaps => {
                (State::NoEvidence, format!("cannot be confirmed: {}", names.join(", ")))
            }
            _ if verdict.mode == Mode::Observe => {
                (State::Failed, format!("would have been escalated: {}", names.join(", ")))
            }
            _ => (State::Failed, format!("outside the charter: {}", names.join(", "))),
        };
        let mut proof = Vec::from_iter(self.decision.clone());
        proof.extend(verdict.accepted.iter().map(|accepted| {
            Link::new("acceptance", format_args!("{}#note_{}", self.run.url, accepted.note_id))
        }));
        proof.extend(self.run.charter_commit.iter().map(|commit| {
            let (project, file) = (&self.run.project_url, &self.charter.name);
            Link::new("charter", format_args!("{project}/-/blob/{commit}/{file}"))
        }));
        StageResult::new(Stage::Govern, state, summary, proof)
    }
}
