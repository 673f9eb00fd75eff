//! Reads all that a decision rests on. Nothing here writes.

use chrono::{TimeDelta, Utc};

use super::report::A_DRAFT;
use super::terms::Terms;
use super::{LABEL, NOTE_MARKER, issue_labels};
use crate::base::{Oid, Result, Username};
use crate::change::Span;
use crate::gather::{
    self, HeadPipeline, PipelineState, RequestPipeline, RunSources, RunTraces, Workspace,
};
use crate::gitlab::{
    Issue, IssueId, MergeRequest, MrId, MrState, Note, PipelineSummary, Time, UserId,
};
use crate::judge::{Actor, Facts, Outcome, Verdict, judge};
use crate::policy::{Charter, Mode};

/// A manual job, or a session that asks a question, can wait for ever.
const PATIENCE: TimeDelta = TimeDelta::days(1);

pub struct Situation {
    pub request: MergeRequest,
    pub notes: Vec<Note>,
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
    pub now: Time,
    pub standing: Standing,
}

pub enum Standing {
    /// Not the gate's business, for this reason.
    Aside(String),
    /// Merged or closed; these issues still have the label for its sake.
    Ended(Vec<IssueId>),
    Paused,
    /// What must finish before there can be a verdict.
    Unready(String),
    /// The manual jobs that must run before there can be one.
    Blocked(String),
    Judged(Box<Judged>),
}

#[derive(Debug)]
pub struct Judged {
    pub(super) terms: Terms,
    pub facts: Facts,
    pub verdict: Verdict,
    /// As the request's list showed them, oldest first.
    pub pipelines: Vec<PipelineSummary>,
    /// The rest is not read for a person's change, except a pipeline that an acceptance concerns.
    pub issues: Vec<Issue>,
    pub head: Option<HeadPipeline>,
    pub traces: RunTraces,
}

impl Judged {
    pub fn charter(&self) -> &Charter {
        &self.terms.charter
    }
}

impl Situation {
    pub fn own_note(&self) -> Option<&Note> {
        own_note(&self.notes, self.own)
    }

    pub fn judged(&self) -> Option<&Judged> {
        match &self.standing {
            Standing::Judged(judged) => Some(judged),
            _ => None,
        }
    }

    pub fn is_a_persons(&self) -> bool {
        self.judged().is_some_and(|judged| judged.verdict.actor == Actor::Human)
    }

    pub fn is_armed_by_us(&self) -> bool {
        is_armed_by(&self.request, self.own)
    }
}

pub fn own_note(notes: &[Note], own: UserId) -> Option<&Note> {
    notes.iter().find(|note| note.is_marked(NOTE_MARKER, own))
}

/// Where GitLab does not say who armed it, it may have been us.
pub fn is_armed_by(request: &MergeRequest, own: UserId) -> bool {
    request.state == MrState::Opened
        && request.armed
        && request.merge_user.as_ref().is_none_or(|user| user.id == own)
}

pub fn is_labelled(labels: &[String]) -> bool {
    labels.iter().any(|label| label == LABEL)
}

pub fn survey(workspace: &Workspace<'_>, id: MrId, paused: bool) -> Result<Situation> {
    let gitlab = workspace.gitlab;
    let own = gitlab.current_user()?.id;
    let request = gitlab.merge_request(id)?;
    let notes = gitlab.notes(id)?;
    let (mut observing, mut owners, mut concerns_agent) = (false, Vec::new(), false);
    let standing = match (request.state, &request.sha) {
        (MrState::Locked, _) => Standing::Unready("GitLab to finish merging".into()),
        (MrState::Merged | MrState::Closed, _) => {
            Standing::Ended(issue_labels::to_unlabel(gitlab, id)?)
        }
        (MrState::Unknown, _) => Standing::Aside(format!("It is {}", request.state)),
        _ if paused => Standing::Paused,
        _ if request.draft => Standing::Aside(A_DRAFT.into()),
        (_, None) => Standing::Unready("GitLab to read the branch".into()),
        (_, Some(head)) => match Terms::read(workspace, &request.target_branch)? {
            Ok(terms) => {
                observing = terms.charter.mode == Mode::Observe;
                owners.extend(terms.charter.owners.iter().map(|owner| owner.value.clone()));
                let change = ChangeRead::new(workspace, &request, head, &notes, &terms)?;
                let starters = change.facts.origin.starters();
                concerns_agent = is_an_agents(&request, &terms.charter)
                    || starters.into_iter().any(|name| terms.charter.agent(name).is_some());
                assess(workspace, &request, change, terms)?
            }
            Err(reason) => Standing::Aside(reason),
        },
    };
    let approved = request.state == MrState::Opened && gitlab.has_approved(id)?;
    Ok(Situation {
        idle: concerns_agent && is_idle(&request, &notes, own),
        request,
        notes,
        own,
        approved,
        observing,
        owners,
        concerns_agent,
        now: Utc::now(),
        standing,
    })
}

/// By the request's own record alone.
pub fn is_an_agents(request: &MergeRequest, charter: &Charter) -> bool {
    let starter = request.head_pipeline.as_ref().and_then(|pipeline| pipeline.user.as_ref());
    starter.into_iter().chain(&request.author).any(|user| charter.agent(&user.username).is_some())
}

/// A push and a session leave system notes. The request's own time moves with the gate's note.
pub fn is_idle(request: &MergeRequest, notes: &[Note], own: UserId) -> bool {
    let noted = notes.iter().filter(|note| note.system && note.author.id != own);
    let tested = request.head_pipeline.as_ref().and_then(|pipeline| pipeline.summary.updated_at);
    let last = noted.map(|note| note.created_at).chain(tested).fold(request.created_at, Time::max);
    Utc::now() - last > PATIENCE
}

/// What can be read before the pipeline has ended.
struct ChangeRead {
    span: Span,
    pipelines: Vec<RequestPipeline>,
    facts: Facts,
}

impl ChangeRead {
    fn new(
        workspace: &Workspace<'_>,
        request: &MergeRequest,
        head: &Oid,
        notes: &[Note],
        terms: &Terms,
    ) -> Result<Self> {
        let Workspace { gitlab, repo, .. } = workspace;
        workspace.fetch(head)?;
        let span = repo.span(&request.target_branch, terms.target.clone(), head.clone())?;
        let pipelines = gather::request_pipelines(gitlab, request)?;
        let mut facts = gather::change_facts(repo, &span, workspace.ci_config())?;
        gather::add_origin(gitlab, repo, request, &span, &pipelines, &mut facts)?;
        facts.acceptances = gather::acceptances(notes, Some(gitlab.current_user()?.id));
        Ok(Self { span, pipelines, facts })
    }
}

fn assess(
    workspace: &Workspace<'_>,
    request: &MergeRequest,
    ChangeRead { span, pipelines, mut facts }: ChangeRead,
    terms: Terms,
) -> Result<Standing> {
    let gitlab = workspace.gitlab;
    let listed = pipelines.iter().map(|run| run.listed.clone()).collect();
    if Actor::of(&terms.charter, &facts.origin, facts.emails()).0 == Actor::Human {
        let verdict = judge(&terms.charter, &facts);
        let head = if verdict.outcome == Outcome::Accepted {
            HeadPipeline::read(gitlab, request, &pipelines)?
        } else {
            None
        };
        return Ok(Standing::Judged(
            Judged {
                terms,
                facts,
                verdict,
                pipelines: listed,
                issues: Vec::new(),
                head,
                traces: RunTraces::default(),
            }
            .into(),
        ));
    }

    // Until the pipeline is there and done, neither the actor nor the reports are known.
    let Some(head) = HeadPipeline::read(gitlab, request, &pipelines)? else {
        return Ok(Standing::Unready(format!("a pipeline of `{}`", span.head.short())));
    };
    match &head.state {
        PipelineState::Unfinished(what) => return Ok(Standing::Unready(what.clone())),
        PipelineState::Blocked(jobs) => return Ok(Standing::Blocked(jobs.clone())),
        PipelineState::Green | PipelineState::Red(_) => {}
    }
    let issues = gitlab.closes_issues(request.id())?;
    let sources = RunSources {
        request,
        issues: &issues,
        pipelines: &pipelines,
        head: Some(&head),
        more_jobs: &[],
        date: Utc::now().date_naive(),
    };
    let traces = gather::add_run(workspace, &terms.charter, &span, &sources, &mut facts)?;
    let verdict = judge(&terms.charter, &facts);
    Ok(Standing::Judged(
        Judged { terms, facts, verdict, pipelines: listed, issues, head: Some(head), traces }
            .into(),
    ))
}
