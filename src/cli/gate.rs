//! `charter gate`

use std::time::Duration;

use super::Answer;
use super::connect::ci_variables;
use super::ledger_args::LedgerArgs;
use super::output::{self, Format};
use super::selection::Selection;
use super::source::FloorArg;
use super::sweep::{Line, sweep_over};
use crate::base::quantity::Seconds;
use crate::base::text::printable;
use crate::base::{Result, env};
use crate::forge::{Forge, Number, RequestFilter, RequestState, Shard};
use crate::gate::{self, Action, Gate, Options, Report, Webhook, record};
use crate::gate::{unlabel_issues_of_ended, watch_sessions};
use crate::render;
use crate::render::terminal::{BAD, CAUTION, GOOD, paint};

/// Judge a merge or pull request from the host's own records, then merge or escalate
///
/// The token comes from CHARTER_TOKEN. With CHARTER_PAUSED set, nothing is armed, and what the gate
/// has armed is cancelled. CHARTER_WEBHOOK names a chat that hears of escalations.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter gate --project acme/shop --mr 7 --api-url https://gitlab.example.com/api/v4\n  charter gate --project acme/shop --pr 7 --host github"
)]
pub struct Args {
    /// The merge or pull request's number
    #[arg(long, visible_alias = "pr", value_name = "N", required_unless_present = "all")]
    mr: Option<Number>,
    /// Every open request of the project, the group or the list, oldest first
    #[arg(long, conflicts_with = "mr")]
    all: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    pub(super) ledger: LedgerArgs,
    #[command(flatten)]
    floor: FloorArg,
    /// How long to wait for jobs and sessions to finish [default: 60, or 0 with --all]
    #[arg(long, value_name = "SECS")]
    wait: Option<Seconds>,
    /// Say what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    verbosity: output::Verbosity,
}

pub fn run(args: Args) -> Result<Answer> {
    let ledger = args.ledger.open()?;
    let (address, ca_file) = (env::var("CHARTER_WEBHOOK"), ci_variables().ca_file);
    let forge = &*args.selection.forge()?;
    let floor = args.floor.load(forge);
    let options = Options {
        wait: Duration::from_secs(args.wait.map_or(if args.all { 0 } else { 60 }, Seconds::whole)),
        dry_run: args.dry_run,
        // Without its floor the gate cannot vouch for what it has armed.
        paused: is_paused() || floor.is_err(),
        floor: floor.as_ref().ok().and_then(Option::as_ref),
        ledger: ledger.as_ref(),
        webhook: &Webhook { address, ca_file, warn: output::warn },
    };
    let answer = judge_and_act(&args, forge, options);
    floor.and(answer)
}

fn judge_and_act(args: &Args, forge: &dyn Forge, options: Options<'_>) -> Result<Answer> {
    let Some(number) = args.mr else { return sweep(args, forge, options) };
    let workspace = args.selection.workspace(forge)?;
    if args.selection.falls_to_another_job(workspace.request_id(number))? {
        return Ok(Answer::Yes);
    }
    let mut report = Gate { workspace, options }.run(number)?;
    args.format.print(&report, |report| {
        let details = |verdict| render::verdict::below_a_result(verdict, args.verbosity.method());
        line(report) + &report.verdict.as_ref().map(details).unwrap_or_default()
    })?;
    record(forge, options.ledger, &mut report)?;
    Ok(Answer::yes_if(report.action != Action::Escalated))
}

pub(super) fn is_paused() -> bool {
    let is_off = |value: String| ["0", "false", "no", "off"].contains(&&*value.to_lowercase());
    env::var("CHARTER_PAUSED").is_some_and(|value| !is_off(value))
}

/// Escalations are a sweep's ordinary work, so only a request that could not be judged fails it.
fn sweep(args: &Args, forge: &dyn Forge, options: Options<'_>) -> Result<Answer> {
    let open = RequestFilter { state: Some(RequestState::Opened), ..RequestFilter::default() };
    let (list, shard) = (args.selection.swept(forge)?, args.selection.shard()?);
    let (mut due, mut unlisted) = list.requests(forge, open, Shard::WHOLE);
    let ledger = options.ledger.filter(|ledger| ledger.has_journal() && !options.dry_run);
    let mut errors = Vec::from_iter(ledger.and_then(|ledger| ledger.catch_up_journal().err()));
    // First, since a running session spends while the requests are judged.
    for outcome in watch_sessions(forge, &list, shard, &due, options) {
        errors.extend(outcome.map(|warning| output::warn(&warning)).err());
    }
    due.retain(|request| shard.owns(request.id));
    if !options.dry_run {
        errors.extend(unlabel_issues_of_ended(forge, &list, shard));
    }
    errors.retain(|error| !unlisted.contains(error));
    unlisted.extend(errors);
    let line: Line<Report> = &|report| Ok(line(report));
    let line = (args.format == Format::Text).then_some(line);
    gate::sweep(forge, options, &due, |report_of| {
        sweep_over(
            (due.clone(), unlisted),
            &format!("open {}", forge.host().request_noun()),
            line,
            report_of,
        )
    })
}

fn line(Report { project, host, mr, action, reason, steps, dry_run, .. }: &Report) -> String {
    let style = match action {
        Action::Armed | Action::Merged => GOOD,
        Action::Escalated => BAD,
        Action::Repairing | Action::Waiting | Action::Left => CAUTION,
    };
    let steps = Vec::from_iter(steps.iter().map(ToString::to_string)).join(", ");
    let undone = match dry_run {
        false => String::new(),
        true if steps.is_empty() => " Dry run, with nothing to do.".to_owned(),
        true => format!(" Dry run, so none of this was done: {steps}."),
    };
    let (request, why) =
        (format!("{project}{}", host.reference(*mr)), format!("{reason}.{undone}"));
    format!("{} {}: {}\n", printable(&request), paint(style, action), printable(&why))
}
