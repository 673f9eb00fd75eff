//! Reads all that a decision rests on. Nothing here writes.

use chrono::{TimeDelta, Utc};

use super::standing::{self, Standing};
use super::{Options, caps, issue_labels, overrun};
use crate::base::threads::both;
use crate::base::{Result, Username};
use crate::forge::{
    Awaited, CheckState, Checks, EventKind, IssueId, Project, Reason, Request, RequestId,
};
use crate::forge::{RequestState, Revision, Thread, Time, UserId, is_labelled};
use crate::gather::{self, RequestFacts, TargetBranch, Workspace};
use crate::judge::{Actor, Breach, Membership, Outcome, Verdict, judge};
use crate::ledger::journal::Row;
use crate::policy::{Charter, Mode};

/// A manual job, or a session that asks a question, can wait for ever.
const PATIENCE: TimeDelta = TimeDelta::days(1);

#[derive(Debug)]
pub struct Snapshot {
    pub project: Project,
    pub request: Request,
    pub thread: Thread,
    /// The gate's own account.
    pub own: UserId,
    /// Whether the gate's approval stands on the request.
    pub approved: bool,
    /// The charter is in observe mode.
    pub observing: bool,
    pub owners: Vec<Username>,
    /// An agent has had a hand in it. No proof, but enough to tell whom a wait concerns.
    pub concerns_agent: bool,
    /// It is an agent's, and nothing has happened to it for [`PATIENCE`].
    pub idle: bool,
    /// Issues that were labelled for its sake, and that it has stopped closing.
    pub dropped_issues: Vec<IssueId>,
    /// The request's line in the journal, while it holds a merge of the caps.
    pub taken: Option<Row>,
    pub now: Time,
    pub readiness: Readiness,
}

#[derive(Debug)]
pub enum Readiness {
    NotOurs(Reason),
    /// Merged or closed; these issues still have the label for its sake.
    Ended(Vec<IssueId>),
    Paused,
    Pending(Awaited),
    /// The manual jobs that must run before there can be a verdict.
    Manual(Vec<String>),
    Judged(Box<Judged>),
}

#[derive(Debug)]
pub struct Judged {
    pub target: TargetBranch,
    /// For a person's change it lacks the run, and the checks unless an owner has accepted it.
    pub read: RequestFacts,
    pub revision: Revision,
    pub verdict: Verdict,
    /// The budgets that it is over already, while a job or a session still runs.
    pub overruns: Vec<Breach>,
    pub standing: Standing,
}

impl Judged {
    pub fn charter(&self) -> &Charter {
        &self.target.charter
    }

    /// The memberships that an accepted verdict rests on.
    pub fn accepting_members(&self) -> impl Iterator<Item = &Membership> {
        self.read.facts.memberships.iter().filter(|it| {
            it.is_member == Some(true)
                && self.verdict.outcome == Outcome::Accepted
                && self.verdict.acceptances().any(|said| said.by == it.account)
        })
    }

    pub fn checks(&self) -> Option<&Checks> {
        self.read.checks.as_ref()
    }

    fn add_standing(
        &mut self,
        options: Options<'_>,
        on: (RequestId, &Thread, UserId),
    ) -> Result<()> {
        if self.is_final() && standing::is_needed(self.charter()) {
            let (judged, today) =
                ((&mut self.read.facts, &mut self.verdict), Utc::now().date_naive());
            self.standing =
                Standing::read(options.ledger, on, &self.target.charter, judged, today)?;
        }
        Ok(())
    }

    /// Every job and session has ended, so no report or figure is still to come.
    pub fn is_final(&self) -> bool {
        self.read.facts.evidence.is_some() && self.read.unfinished.is_empty()
    }
}

impl Snapshot {
    pub fn take(workspace: &Workspace<'_>, id: RequestId, options: Options<'_>) -> Result<Self> {
        let &Workspace { forge, ref repo, ref project } = workspace;
        let (own, request) = both(|| forge.account(), || forge.request(id));
        let (own, request) = (own?.id, request?);
        let is_open = request.state == RequestState::Opened;
        let to_judge =
            request.head.as_ref().filter(|_| is_open && !options.paused && !request.draft);
        let (target, (thread, approved)) = both(
            || {
                to_judge.map(|head| {
                    TargetBranch::read_with(
                        workspace,
                        &request.target_branch,
                        options.floor,
                        Some(head),
                    )
                })
            },
            || (forge.thread(id.into()), if is_open { forge.has_approved(id) } else { Ok(false) }),
        );
        let (thread, approved) = (thread?, approved?);
        let (mut observing, mut owners, mut concerns_agent) = (false, Vec::new(), false);
        let readiness = match (request.state, to_judge.zip(target)) {
            (RequestState::Locked, _) => Readiness::Pending(Awaited::Merging),
            _ if request.has_ended() => {
                Readiness::Ended(issue_labels::to_unlabel(forge, id, Vec::new())?)
            }
            (RequestState::Unknown, _) => Readiness::NotOurs(Reason::NotOpen(request.state)),
            _ if options.paused => Readiness::Paused,
            _ if request.draft => Readiness::NotOurs(Reason::Draft),
            (_, None) => Readiness::Pending(Awaited::Branch),
            (_, Some((head, target))) => match target? {
                Ok(target) => {
                    let charter = &target.charter;
                    observing = charter.mode == Mode::Observe;
                    owners.extend(charter.owners.iter().map(|owner| owner.value.clone()));
                    workspace.fetch(head)?;
                    let span =
                        repo.span(&request.target_branch, target.tip.clone(), head.clone())?;
                    let mut read =
                        RequestFacts::read(forge, repo, &project.ci_file, &request, span)?;
                    gather::add_parent_problems(repo, &forge, charter, &mut read.facts)?;
                    read.facts.acceptances = gather::acceptances(&thread, Some(own));
                    gather::add_code_owners(repo, Some(forge.host()), charter, &mut read.facts);
                    gather::add_memberships(forge, &thread, None, charter, &mut read.facts)?;
                    let starters = read.facts.origin.starters();
                    concerns_agent = is_an_agents(&request, charter)
                        || starters.iter().any(|it| charter.agent(it).is_some());
                    let mut readiness = judge_if_ready(workspace, &request, read, target)?;
                    if let Readiness::Judged(judged) = &mut readiness {
                        judged.add_standing(options, (id, &thread, own))?;
                    }
                    readiness
                }
                Err(reason) => Readiness::NotOurs(reason),
            },
        };
        let dropped_issues = match &readiness {
            Readiness::Judged(judged) if is_labelled(&request.labels) => {
                issue_labels::dropped(forge, id, &thread, &judged.read.issues)?
            }
            _ => Vec::new(),
        };
        let journal = options.ledger.filter(|it| it.has_journal());
        let taken = journal.map(|it| caps::taken(&it.journal()?, id, Utc::now().date_naive()));
        Ok(Self {
            taken: taken.transpose()?.flatten(),
            dropped_issues,
            approved,
            idle: concerns_agent && is_idle(&request, &thread, own),
            project: project.clone(),
            request,
            thread,
            own,
            observing,
            owners,
            concerns_agent,
            now: Utc::now(),
            readiness,
        })
    }

    pub fn has_note(&self) -> bool {
        self.thread.gate_note(self.own).is_some()
    }

    pub fn judged(&self) -> Option<&Judged> {
        match &self.readiness {
            Readiness::Judged(judged) => Some(judged),
            _ => None,
        }
    }

    pub fn is_by_people(&self) -> bool {
        self.judged().is_some_and(|judged| judged.verdict.actor == Actor::Human)
    }
}

/// By the request's own record alone.
pub fn is_an_agents(request: &Request, charter: &Charter) -> bool {
    let mut users = request.starter().into_iter().chain(&request.author);
    users.any(|user| charter.agent(&user.username).is_some())
}

/// It goes by events, since the request's own time moves with the gate's note.
pub fn is_idle(request: &Request, thread: &Thread, own: UserId) -> bool {
    let events = thread.events.iter().filter(|it| it.by != own && it.kind != EventKind::Other);
    let tested = request.head_pipeline.as_ref().and_then(|pipeline| pipeline.updated_at);
    Utc::now() - events.map(|it| it.at).chain(tested).fold(request.created_at, Time::max) > PATIENCE
}

fn judge_if_ready(
    workspace: &Workspace<'_>,
    request: &Request,
    mut read: RequestFacts,
    target: TargetBranch,
) -> Result<Readiness> {
    let (forge, charter) = (workspace.forge, &target.charter);
    let is_by_people =
        Actor::of(charter, &read.facts.origin, read.facts.emails()).0 == Actor::Human;
    let (today, mut waiting) = (Utc::now().date_naive(), None);
    if !is_by_people {
        // Until the pipeline is there and done, neither the actor nor the reports are known.
        read.add_checks(forge, request, charter)?;
        waiting = match read.checks.as_ref().map(|checks| &checks.state) {
            None => Some(Readiness::Pending(Awaited::PipelineOf(read.span.head.clone()))),
            Some(CheckState::Pending(awaited)) => Some(Readiness::Pending(awaited.clone())),
            Some(CheckState::Manual(jobs)) => Some(Readiness::Manual(jobs.clone())),
            Some(_) => None,
        };
        match waiting {
            Some(_) => read.add_sessions(workspace, request, charter, today)?,
            None => read.add_run(workspace, request, charter, &[], today)?,
        }
    }
    let verdict = judge(charter, &read.facts);
    let is_settled =
        read.unfinished.is_empty() && (waiting.is_none() || !read.facts.acceptances.is_empty());
    let overruns = match verdict.outcome {
        Outcome::Escalate if !is_settled => {
            overrun::breaches(charter, &read.facts.spend, read.facts.origin.starters())
        }
        _ => Vec::new(),
    };
    // No result of the pipeline can undo what its sessions have spent.
    if let Some(waiting) = waiting.filter(|_| overruns.is_empty()) {
        return Ok(waiting);
    }
    if is_by_people && verdict.outcome == Outcome::Accepted {
        read.add_checks(forge, request, charter)?;
    }
    let revision = forge.revision(&read.pipelines, read.checks.as_ref(), &read.sessions);
    Ok(Readiness::Judged(
        Judged { target, read, revision, verdict, overruns, standing: Standing::default() }.into(),
    ))
}
