//! A sweep's look at the sessions in each project's CI, which need not have opened a request.

use std::collections::HashMap;

use chrono::{Days, NaiveDate, Utc};

use super::{Options, caps, overrun};
use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{CiSession, Forge, Project, ProjectList, Request, Shard, Stop, Topic};
use crate::gather::{TargetBranch, Workspace, run_under};
use crate::judge::Spend;
use crate::ledger::Ledger;
use crate::ledger::journal::{Journal, Row, Spender};
use crate::policy::{Charter, Mode};
use crate::render::overrun::Overrun;
use crate::render::reason::with_remedy;
use crate::spend::{self, Meter, Run};

/// A warning for the job's log, or an error.
type Outcomes = Vec<Result<String>>;

/// Stops the sessions that are over their budget, and has the caps count them all. `open` has the
/// open requests of every shard.
pub fn watch_sessions(
    forge: &dyn Forge,
    list: &ProjectList,
    shard: Shard,
    open: &[Request],
    options: Options<'_>,
) -> Outcomes {
    let found = side_by_side(&list.served(forge, shard), |project| {
        let project = project.as_ref().map_err(Error::clone)?;
        let open = open.iter().filter(|request| request.id.project == project.id).collect();
        let unstarted = caps::start_journal(forge, project, options).err();
        let found =
            Watch { forge, project, open, options, today: Utc::now().date_naive() }.run()?;
        Ok(found.into_iter().chain(unstarted.map(Err)).collect())
    });
    found.into_iter().flat_map(|found| found.unwrap_or_else(|error| vec![Err(error)])).collect()
}

struct Watch<'a> {
    forge: &'a dyn Forge,
    project: &'a Project,
    open: Vec<&'a Request>,
    options: Options<'a>,
    today: NaiveDate,
}

impl Watch<'_> {
    fn run(&self) -> Result<Outcomes> {
        let Self { forge, project, options, .. } = *self;
        let ledger = options.ledger.filter(|it| it.has_journal() && !options.dry_run);
        let counted = ledger.map(|it| self.counted(it)).transpose()?;
        let is_uncounted = |id| {
            counted.iter().any(|rows| rows.get(&Spender::Session(id)).is_none_or(|it| !it.is_over))
        };
        let sessions = match forge.ci_sessions(project, &is_uncounted) {
            Err(why) if why.is_denied() => {
                let why = with_remedy(&why.into());
                return Ok(vec![Ok(format!(
                    "no session of {} can be stopped or counted: {why}",
                    project.path
                ))]);
            }
            sessions => sessions?,
        };
        let Some(default) = project.default_branch.as_ref().filter(|_| !sessions.is_empty()) else {
            return Ok(Vec::new());
        };
        let workspace = Workspace::open(forge, &project.id.into())?;
        let (charter, error) = match TargetBranch::read(&workspace, default, options.floor) {
            Ok(Ok(target)) => (target.charter, None),
            // The floor's budgets and caps hold in a project with no valid charter too.
            read if options.floor.is_some() => {
                (Charter::built_in()?.with_floor(options.floor), read.err())
            }
            read => return read.map(|_| Vec::new()),
        };
        let running = sessions.iter().filter(|it| !it.session.is_finished);
        let overruns =
            running.filter_map(|it| self.stop_if_over(&workspace, &charter, it).transpose());
        let mut outcomes: Outcomes = overruns.chain(error.map(Err)).collect();
        if let Some((ledger, counted)) = ledger.zip(counted) {
            outcomes.extend(self.count(ledger, &counted, &charter, &sessions).err().map(Err));
        }
        Ok(outcomes)
    }

    fn run_of(&self, session: &CiSession, charter: &Charter) -> Run {
        run_under(charter, session.usage.clone(), Vec::new(), self.today)
    }

    fn stop_if_over(
        &self,
        workspace: &Workspace<'_>,
        charter: &Charter,
        running: &CiSession,
    ) -> Result<Option<String>> {
        let over = |charter: &Charter| {
            overrun::breaches(
                charter,
                &Spend::Run(self.run_of(running, charter).into()),
                &running.account,
            )
        };
        let breaches = over(charter);
        if breaches.is_empty() {
            return Ok(None);
        }
        // It may be working on a request into another branch, whose charter allows more.
        let request = self.request_of(running)?;
        let other = request
            .map(|it| &it.target_branch)
            .filter(|it| Some(*it) != self.project.default_branch.as_ref());
        if let Some(other) = other
            && TargetBranch::read(workspace, other, self.options.floor)?
                .is_ok_and(|it| over(&it.charter).is_empty())
        {
            return Ok(None);
        }
        let floor = charter.floor().filter(|_| breaches.iter().any(|breach| breach.of_floor));
        let mode = floor.unwrap_or(charter).mode;
        let mut overrun = Overrun::new(&running.session, breaches, charter);
        let Options { dry_run, paused, webhook, .. } = self.options;
        if mode == Mode::Enforce && !dry_run && !paused {
            let on = request.map(|it| Topic::from(it.id)).or(running.topic);
            let is_new = overrun::stop(self.forge, self.project, on, &mut overrun)?;
            // The gate tells the chat of a request that it judges, when it escalates that.
            let is_told_later = request.is_some_and(|it| !it.draft);
            let is_news = is_new || on.is_none() && !matches!(overrun.stop, Some(Stop::Refused(_)));
            if is_news && !is_told_later {
                webhook.post(&overrun.news());
            }
        }
        Ok(Some(overrun.line()))
    }

    /// No host lists the requests of a session. Few sessions overrun, so each request is asked.
    fn request_of(&self, running: &CiSession) -> Result<Option<&Request>> {
        for &request in self.open.iter().rev() {
            let issues = self.forge.closed_issues(request.id)?;
            let sessions =
                self.forge.sessions(self.project, request, &issues, &mut Meter::default())?;
            if sessions.stoppable().any(|it| it.id == running.session.id) {
                return Ok(Some(request));
            }
        }
        Ok(None)
    }

    fn counted(&self, ledger: &Ledger) -> Result<HashMap<Spender, Row>> {
        let folder = self.forge.host().folder(self.project.id);
        let rows = ledger.journal()?.rows(Some(&folder), self.today - Days::new(31))?;
        Ok(rows.into_values().next().unwrap_or_default())
    }

    fn count(
        &self,
        ledger: &Ledger,
        counted: &HashMap<Spender, Row>,
        charter: &Charter,
        sessions: &[CiSession],
    ) -> Result<()> {
        let row = |it @ CiSession { session, account, .. }: &CiSession| {
            let day = session.created_at.map_or(self.today, |at| at.date_naive());
            let run = self.run_of(it, charter);
            let cost = |layer: &Charter| spend::cost(&run, &layer.prices, &layer.carbon);
            let agents = account.iter().cloned().collect();
            Row {
                is_over: session.is_finished,
                ..Row::new(Spender::Session(session.id), day, agents, Some(&cost(charter)))
                    .at_least(charter.floor().map(cost).as_ref())
            }
        };
        let new =
            Vec::from_iter(sessions.iter().map(row).filter(|it| counted.get(&it.of) != Some(it)));
        let folder = self.forge.host().folder(self.project.id);
        let add = |journal: &Journal| new.iter().try_for_each(|row| journal.add_row(&folder, row));
        if new.is_empty() { Ok(()) } else { ledger.add_then_read(add, |_| Ok(())) }
    }
}
