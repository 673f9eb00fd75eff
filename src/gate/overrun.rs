//! Stops a session that has spent more than its budget, with or without a request.

use crate::base::{Result, Rule, Username};
use crate::forge::{Forge, Marker, Project, Stop, Topic};
use crate::http::or_default;
use crate::judge::{Breach, Facts, Provenance, Spend, judge};
use crate::policy::{Charter, Metering};
use crate::render::overrun::Overrun;

/// The budgets that the spend is over, as that of the listed agents among `accounts`. With none it
/// may be any agent's, so it must be over the general budget and every agent's own.
pub fn breaches<'a>(
    charter: &Charter,
    spend: &Spend,
    accounts: impl IntoIterator<Item = &'a Username>,
) -> Vec<Breach> {
    let as_that_of = |agents: &[&Username]| {
        let starts = agents.iter().flat_map(|&name| Provenance::started_by(name.clone()).starts);
        let facts = Facts {
            origin: Provenance { starts: starts.collect(), ..Provenance::default() },
            spend: spend.clone(),
            ..Facts::of(None, Default::default(), Default::default())
        };
        let mut breaches = judge(charter, &facts).breaches;
        breaches.retain(|it| {
            matches!(it.rule, Rule::BudgetCredits | Rule::BudgetUsd | Rule::BudgetCarbon)
        });
        breaches
    };
    let listed = || charter.layers().flat_map(|layer| &layer.agents);
    let is_listed = |name: &&Username| listed().any(|agent| agent.username.value == **name);
    let agents = Vec::from_iter(accounts.into_iter().filter(is_listed));
    let mut metered = listed().filter(|agent| agent.spend == Metering::Metered);
    match agents.is_empty() && metered.any(|agent| as_that_of(&[&agent.username]).is_empty()) {
        true => Vec::new(),
        false => as_that_of(&agents),
    }
}

/// The comment comes first, because a later run no longer finds a session that was stopped. No
/// failure of either keeps the other from being tried. Says whether the comment is new.
pub fn stop(
    forge: &dyn Forge,
    project: &Project,
    on: Option<Topic>,
    overrun: &mut Overrun,
) -> Result<bool> {
    let marker = Marker::Overrun.with(overrun.session.id);
    let post = |on, overrun: &Overrun| -> Result<()> {
        Ok(or_default(forge.upsert_comment(on, &marker, &overrun.comment()?).map(drop))?)
    };
    let is_new = on.map_or(Ok(false), |on| {
        let is_new = or_default(forge.thread(on))?.marked(&marker, forge.account()?.id).is_none();
        if is_new { post(on, overrun).map(|()| true) } else { Ok(false) }
    });
    let stop = forge.stop_session(project, overrun.session.id);
    overrun.stop = Some(stop.unwrap_or_else(|why| Stop::Refused(why.into())));
    on.map_or(Ok(()), |on| post(on, overrun))?;
    Ok(is_new.unwrap_or(true))
}
