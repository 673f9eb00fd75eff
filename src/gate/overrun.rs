//! Stops a session that has spent more than its budget, with or without a request.

use chrono::Utc;

use crate::base::{Error, Result, Rule, Username};
use crate::forge::{Forge, Marker, Project, ProjectList, RunningSession, Shard, Topic};
use crate::gather::{TargetCharter, Workspace};
use crate::http::or_default;
use crate::judge::{Breach, Facts, Outcome, Provenance, Spend, Verdict, judge};
use crate::policy::{Charter, Metering, Mode};
use crate::render::overrun::Overrun;
use crate::spend::Run;

/// The breaches that more spending cannot mend, unless an owner has accepted them.
pub fn breaches(verdict: &Verdict) -> Vec<Breach> {
    let is_over = |it: &&Breach| {
        matches!(it.rule, Rule::BudgetCredits | Rule::BudgetUsd | Rule::BudgetCarbon)
    };
    let unaccepted = verdict.breaches.iter().filter(|_| verdict.outcome == Outcome::Escalate);
    unaccepted.filter(is_over).cloned().collect()
}

/// The comment comes first, because a later run no longer finds a session that was stopped.
pub fn stop(
    forge: &dyn Forge,
    project: &Project,
    on: Option<Topic>,
    overrun: &mut Overrun,
) -> Result<()> {
    let marker = Marker::Overrun.with(overrun.session.id);
    let post = |on, overrun: &Overrun| -> Result<_> {
        Ok(or_default(forge.upsert_comment(on, &marker, &overrun.comment()?).map(|_| Some(on)))?)
    };
    let posted = on.map_or(Ok(None), |on| {
        let is_new = or_default(forge.thread(on))?.marked(&marker, forge.account()?.id).is_none();
        if is_new { post(on, overrun) } else { Ok(None) }
    });
    overrun.stop = Some(forge.stop_session(project, overrun.session.id)?);
    posted?.map_or(Ok(()), |on| post(on, overrun).map(drop))
}

/// Goes through the running sessions of every project that the sweep serves.
pub fn stop_overruns(
    forge: &dyn Forge,
    list: &ProjectList,
    shard: Shard,
    may_write: bool,
) -> Vec<Result<Overrun>> {
    let in_project = |project: Result<Project>| {
        let project = project?;
        let running = forge.running_sessions(&project)?;
        let Some(branch) = project.default_branch.as_ref().filter(|_| !running.is_empty()) else {
            return Ok(Vec::new());
        };
        let workspace = Workspace::open(forge, &project.id.into())?;
        let charter =
            TargetCharter::read(&workspace.repo, &workspace.tip(branch)?)?.into_option()?;
        let Some(charter) = charter else { return Ok(Vec::new()) };
        let acts = charter.mode == Mode::Enforce && may_write;
        let each = running.iter().filter_map(|it| {
            let mut overrun = judged_alone(it, &charter)?;
            let stopped = if acts { stop(forge, &project, it.topic, &mut overrun) } else { Ok(()) };
            Some(stopped.map(|()| overrun))
        });
        Ok::<_, Error>(each.collect())
    };
    let found = list.served(forge, shard).into_iter().map(in_project);
    found.flat_map(|found| found.unwrap_or_else(|error| vec![Err(error)])).collect()
}

/// A session whose job names no listed agent may be any agent's, so it must be over every budget.
fn judged_alone(running: &RunningSession, charter: &Charter) -> Option<Overrun> {
    let run = Run::new(running.usage.clone(), Vec::new(), Utc::now().date_naive(), &charter.carbon);
    let as_that_of = |account: Option<&Username>| {
        let facts = Facts {
            origin: account.cloned().map(Provenance::started_by).unwrap_or_default(),
            spend: Spend::Run(run.clone().into()),
            ..Facts::of(None, Default::default(), Default::default())
        };
        Some(breaches(&judge(charter, &facts))).filter(|breaches| !breaches.is_empty())
    };
    let account = running.account.as_ref().filter(|name| charter.agent(name).is_some());
    let mut agents = charter.agents.iter().filter(|agent| agent.spend == Metering::Metered);
    let is_over = account.is_some() || agents.all(|it| as_that_of(Some(&it.username)).is_some());
    let owners = charter.owners.iter().map(|owner| owner.value.clone()).collect();
    Some(Overrun {
        owners,
        ..Overrun::new(&running.session, as_that_of(account).filter(|_| is_over)?)
    })
}
