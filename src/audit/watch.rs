//! Which recorded merges of one branch have news, long after their requests last changed.
//!
//! The ledger keeps how the branch stood when it last had none. While it stands so, that costs one
//! call, and one more while a pipeline's result can still change.

use chrono::{TimeDelta, Utc};

use super::aftermath::with_blame;
use super::blame::PIPELINE_DELAY;
use super::reverts::standing_revert;
use super::timeline::Timeline;
use crate::base::{Oid, Result};
use crate::change::Repo;
use crate::forge::{Forge, Pipeline, Project, RequestId, Status, short_hash};
use crate::gather::Workspace;
use crate::http::found;
use crate::ledger::{Bookmark, Ledger, MergeResult, Run};

/// For how long after a merge a revert is looked for.
pub const REVERTS_FOR: TimeDelta = TimeDelta::days(180);

/// For how long a pipeline that is missing, running, blocked or blamed is followed.
const PIPELINES_FOR: TimeDelta = TimeDelta::days(30);

pub struct Watch<'a> {
    pub forge: &'a dyn Forge,
    pub ledger: &'a Ledger,
    pub project: &'a Project,
    pub branch: &'a str,
    /// Merged into the branch, oldest first.
    pub runs: &'a [Run],
}

impl Watch<'_> {
    /// The runs with news, and how the branch stands now. `then` is how it stood.
    pub fn news(&self, then: Option<&Bookmark>) -> Result<(Vec<RequestId>, Option<Bookmark>)> {
        let Self { forge, project, branch, .. } = *self;
        let Some(tip) = found(forge.branch_tip(project.id, branch))? else {
            return Ok((vec![], None));
        };
        let latest = self.last_changed_pipelines()?;
        let now = Bookmark { pipelines: latest.as_ref().map(|it| self.revision(it)), tip };
        if then == Some(&now) {
            return Ok((Vec::new(), None));
        }
        let repo = Repo::scratch(forge.remote(project))?;
        let workspace = &Workspace { forge, project: project.clone(), repo };
        let seeks_reverts = match then {
            Some(then) => may_have_reverted(workspace, &then.tip, &now.tip)?,
            None => true,
        };
        // A project may leave every pipeline blocked, so only those that have gone on are read.
        let has_gone_on = |run: &Run| {
            let landed = run.merge.as_ref().map(|merge| &merge.commit);
            let mut own = latest.iter().flatten().filter(|it| Some(&it.sha) == landed);
            is_blocked(run) && own.any(|it| it.status != Status::Manual)
        };
        let is_open = |run: &Run| is_open(run) || has_gone_on(run);
        let runs = self.runs.iter().filter(|run| seeks_reverts || is_open(run));
        let (mut news, mut timeline) = (Vec::new(), None::<Timeline>);
        for (run, merge) in runs.filter_map(|run| Some((run, run.merge.as_ref()?))) {
            // That of the oldest merge serves all the others.
            if timeline.as_ref().is_none_or(|it| it.after(&merge.commit).is_none()) {
                timeline = Timeline::read(workspace, &merge.commit, &now.tip)?;
            }
            let later = timeline.as_ref().and_then(|it| it.after(&merge.commit));
            let has_reverts = later.is_some_and(|all| all.iter().any(|it| it.speaks_of_reverting));
            if !is_open(run) && !has_reverts && merge.aftermath.reverted_by.is_none() {
                continue;
            }
            let Some(record) = self.ledger.record(run.id)? else { continue };
            let mut aftermath = match is_open(run) {
                true => with_blame(workspace, &record, later.unwrap_or_default())?.0,
                false => merge.aftermath.clone(),
            };
            if let Some(later) = later.filter(|_| seeks_reverts) {
                aftermath.reverted_by = standing_revert(workspace, &record, later)?;
            }
            news.extend((aftermath != merge.aftermath).then_some(run.id));
        }
        Ok((news, Some(now)))
    }

    /// `None` while no merge's result can change with them.
    fn last_changed_pipelines(&self) -> Result<Option<Vec<Pipeline>>> {
        if !self.runs.iter().any(|run| is_open(run) || is_blocked(run)) {
            return Ok(None);
        }
        Ok(Some(self.forge.deliveries()?.last_changed_pipelines(self.project.id, self.branch)?))
    }

    /// Changes with the branch's pipelines, and when a merge has waited long enough for its own.
    fn revision(&self, latest: &[Pipeline]) -> String {
        let latest = Vec::from_iter(latest.iter().map(|it| (it.id, it.status, it.updated_at)));
        let mut open = self.runs.iter().filter(|run| is_open(run));
        let overdue = open.rfind(|run| Utc::now() - run.ended_at >= PIPELINE_DELAY);
        short_hash(format!("{latest:?} {:?}", overdue.map(|run| run.id.number)), 16)
    }
}

/// What its pipeline says can still change.
fn is_open(run: &Run) -> bool {
    run.pipeline_result() != Some(MergeResult::Well) && Utc::now() - run.ended_at < PIPELINES_FOR
}

/// It is well so far, and somebody may yet play a manual job.
fn is_blocked(run: &Run) -> bool {
    run.merge.as_ref().is_some_and(|merge| merge.aftermath.awaits_manual_job)
        && Utc::now() - run.ended_at < PIPELINES_FOR
}

fn may_have_reverted(workspace: &Workspace<'_>, then: &Oid, now: &Oid) -> Result<bool> {
    if then == now {
        return Ok(false);
    }
    let timeline = Timeline::read(workspace, then, now)?;
    let later = timeline.as_ref().and_then(|it| it.after(then));
    Ok(later.is_none_or(|steps| steps.iter().any(|step| step.speaks_of_reverting)))
}
