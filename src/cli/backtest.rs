//! `charter backtest`

use std::collections::HashSet;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish};

use super::connect::ci_variables;
use super::output::TableFormat;
use super::source::{RepoArg, charter_file};
use super::{Answer, output};
use crate::base::quantity::Count;
use crate::base::{Error, Oid, Result, Username, limits, text};
use crate::change::Repo;
use crate::history::{self, Blame, Labelling, Overrun, Replay};
use crate::judge::{BudgetState, Provenance};
use crate::ledger::{Ending, Entry, Ledger, Run};
use crate::policy::{Charter, FILE_NAME};
use crate::{gather, render};

/// Replay history as if an agent had made each change
///
/// Shows the share that would have merged unattended, what stopped the rest, and what each risk
/// limit would have caught. It needs no charter and no token.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter backtest --last 500 --compare proposed.yml")]
pub struct Args {
    /// How many changes to replay
    #[arg(long, value_name = "N", default_value = "500")]
    last: Count,
    #[command(flatten)]
    history: History,
    /// A second charter; lists the changes whose verdict differs
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// Replay only the changes by this author: part of a name or email, in any letter case
    #[arg(long, value_name = "TEXT")]
    author: Option<String>,
    /// Apply this agent's own paths and budgets
    #[arg(long, value_name = "USER")]
    agent: Option<String>,
    /// Do not look for the changes that went wrong
    #[arg(long)]
    no_outcomes: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: TableFormat,
}

/// What `backtest` and `calibrate` both replay.
#[derive(Debug, clap::Args)]
pub struct History {
    /// The charter to try [default: the default branch's, else the work tree's, else the built-in one]
    #[arg(long, value_name = "FILE")]
    pub charter: Option<PathBuf>,
    /// The branch to replay [default: the default branch]
    #[arg(long, value_name = "REF")]
    target: Option<String>,
    /// A ledger, for the spend, reports and escalations that git does not hold
    #[arg(long, value_name = "DIR")]
    ledger: Option<PathBuf>,
    /// A change this close to the newest is too recent to have been fixed
    #[arg(long, value_name = "DAYS", default_value = "30")]
    settle_days: u32,
    #[command(flatten)]
    pub repo: RepoArg,
}

pub fn run(args: Args) -> Result<Answer> {
    let repo = args.history.repo.open()?;
    let charter = args.history.charter(&repo)?;
    let other = args.compare.as_deref().map(charter_file).transpose()?;
    let mut replay = args.history.replay(&repo, args.last, args.author.as_deref())?;
    replay.labelling = replay.labelling.filter(|_| !args.no_outcomes);
    if let Some(agent) = args.agent.map(Username::from) {
        if let Some(lacking) =
            [&charter].into_iter().chain(&other).find(|c| c.agent(&agent).is_none())
        {
            return Err(Error::new(format_args!("`{agent}` is not an agent in {}", lacking.name))
                .remedy("name an account that is listed under `agents`"));
        }
        replay.origin = Provenance::started_by(agent);
    }

    let test =
        with_progress(&replay, |tick| history::backtest(&replay, &charter, other.as_ref(), tick))?;
    warn_of_unread(
        test.changes.iter().filter_map(|row| Some((row.commit.short(), row.error.as_ref()?))),
    );
    match args.format {
        TableFormat::Text => output::print(&render::history::backtest(&test)),
        TableFormat::Json => output::print_json(&test),
        TableFormat::Csv => output::print(&render::history::csv(&test)?),
    }?;
    Ok(Answer::Yes)
}

impl History {
    pub fn charter(&self, repo: &Repo) -> Result<Charter> {
        let charter = self.repo.current_charter(self.charter.as_deref())?;
        // Or an edit would seem to have made no difference.
        if self.charter.is_none()
            && let Ok(bytes) = text::read_file(&repo.root().join(FILE_NAME), limits::YAML_FILE)
            && text::decode(&bytes).lines().ne(charter.source.lines())
        {
            output::warn(&format!(
                "this is the default branch's charter; to try the edited one in the work tree, add `--charter {FILE_NAME}`"
            ));
        }
        Ok(charter)
    }

    pub fn replay<'a>(
        &self,
        repo: &'a Repo,
        last: Count,
        author: Option<&str>,
    ) -> Result<Replay<'a>> {
        if last.whole() == 0 {
            return Err(Error::new("--last 0 leaves nothing to replay").remedy("give 1 or more"));
        }
        let branch = match &self.target {
            Some(name) => repo.branch(name)?,
            None => repo.default_branch()?,
        };
        let tip = branch.tip.clone();
        let replay = || match author.map(str::trim) {
            Some("") => Err(Error::new("--author is empty").remedy("give part of a name or email")),
            Some(author) => Replay::of_author(repo, branch, last.whole(), author),
            None => Replay::new(repo, branch, last.whole()),
        };
        let ci_files = || gather::ci_files(repo, &tip, &ci_variables().ci_file);
        let (replay, ci_files) = rayon::join(replay, ci_files);
        let mut replay = replay?;
        let count = replay.commits().count() as u64;
        if repo.is_shallow() && count < last.whole() {
            let changes = text::count(count, "change");
            output::warn(&format!(
                "this shallow clone has only {changes}; `git fetch --unshallow` gets the rest"
            ));
        }
        replay.ci_files = ci_files?;
        replay.labelling = Some(Labelling { settle_days: self.settle_days, blame: Blame::Code });
        if let Some(folder) = &self.ledger {
            add_ledger(&mut replay, &Ledger::at(folder))?;
        }
        Ok(replay)
    }
}

/// A ledger may serve many projects. This repository is the one whose merges it has.
fn add_ledger(replay: &mut Replay<'_>, ledger: &Ledger) -> Result<()> {
    let entries: Vec<Entry> = ledger.entries()?.into_iter().collect::<Result<_>>()?;
    let commits: HashSet<Oid> = replay.commits().cloned().collect();
    let mut projects = HashSet::new();
    for Entry { run, .. } in &entries {
        let Some(merge) = run.merge.as_ref().filter(|merge| commits.contains(&merge.commit)) else {
            continue;
        };
        projects.insert(run.id.project_on_host());
        let facts =
            ledger.record(run.id)?.map(|record| (record.facts.spend, record.facts.evidence));
        replay.recorded.extend(facts.map(|facts| (merge.commit.clone(), facts)));
    }
    if projects.is_empty() {
        output::warn("the ledger has no record of any of these changes");
    }
    let is_decided = |run: &Run| matches!(run.ending, Ending::Merged | Ending::Abandoned);
    let decided = entries.iter().filter(|entry| {
        projects.contains(&entry.run.id.project_on_host()) && is_decided(&entry.run)
    });
    replay.overruns = decided.flat_map(overruns).collect();
    Ok(())
}

fn overruns(Entry { run, verdict }: &Entry) -> impl Iterator<Item = Overrun> {
    verdict.budgets.iter().filter(|budget| run.escalated_for.contains(&budget.rule)).map(|budget| {
        let is_over = budget.state == BudgetState::Over;
        Overrun {
            rule: budget.rule,
            used: budget.used.filter(|_| is_over),
            accepted: is_over && run.merge.is_some(),
            landed: run.merge.as_ref().map(|merge| merge.commit.clone()),
        }
    })
}

/// The bar shows only on a terminal.
pub fn with_progress<T>(replay: &Replay<'_>, work: impl FnOnce(&(dyn Fn() + Sync)) -> T) -> T {
    let bar =
        ProgressBar::new(replay.commits().count() as u64).with_finish(ProgressFinish::AndClear);
    work(&|| bar.inc(1))
}

pub fn warn_of_unread<'a>(mut unread: impl Iterator<Item = (&'a str, impl std::fmt::Display)>) {
    if let Some((commit, error)) = unread.next() {
        let changes = text::count(1 + unread.count() as u64, "change");
        output::warn(&format!(
            "counted as stopped: {changes} that could not be read, such as {commit} ({error})"
        ));
    }
}
