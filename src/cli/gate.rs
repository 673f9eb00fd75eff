//! `charter gate`

use std::time::Duration;

use serde::Serialize;

use super::Answer;
use super::output::{self, Format};
use super::selection::Selection;
use crate::base::quantity::Seconds;
use crate::base::text::{count, printable};
use crate::base::{Error, Result, env};
use crate::gate::{Action, Gate, Options, Report, Sweep};
use crate::gitlab::{GitLab, Iid, MrFilter, MrId, MrState};
use crate::render;

/// Judge a merge request from GitLab's own records, then set auto-merge or escalate
///
/// The token comes from CHARTER_TOKEN. With CHARTER_PAUSED set, nothing is armed, and what the gate
/// has armed is cancelled.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter gate --project acme/shop --mr 7 --api-url https://gitlab.example.com/api/v4"
)]
pub struct Args {
    /// The merge request's number
    #[arg(long, value_name = "N", required_unless_present = "all")]
    mr: Option<Iid>,
    /// Every open merge request of the project, the group or the list, oldest first
    #[arg(long, conflicts_with = "mr")]
    all: bool,
    #[command(flatten)]
    selection: Selection,
    /// How long to wait for jobs and sessions to finish [default: 60, or 0 with --all]
    #[arg(long, value_name = "SECS")]
    wait: Option<Seconds>,
    /// Say what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Swept {
    Done(Box<Report>),
    Failed { url: Option<String>, error: Error },
}

pub fn run(args: Args) -> Result<Answer> {
    let is_off =
        |value: String| ["0", "false", "no", "off"].contains(&value.to_lowercase().as_str());
    let options = Options {
        wait: Duration::from_secs(args.wait.map_or(if args.all { 0 } else { 60 }, Seconds::whole)),
        dry_run: args.dry_run,
        paused: env::var("CHARTER_PAUSED").is_some_and(|value| !is_off(value)),
    };
    let gitlab = args.selection.gitlab()?;
    match args.mr {
        Some(iid) => one(&args, &gitlab, iid, options),
        None => sweep(&args, &gitlab, options),
    }
}

fn one(args: &Args, gitlab: &GitLab, iid: Iid, options: Options) -> Result<Answer> {
    let workspace = args.selection.workspace(gitlab)?;
    if !args.selection.shard()?.owns(MrId { project: workspace.project.id, iid }) {
        output::note(&format!("!{iid} falls to another of the parallel jobs"));
        return Ok(Answer::Yes);
    }
    let report = Gate::new(workspace, options).run(iid)?;
    args.format.print(&report, |report| {
        let verdict = report.verdict.iter().map(|verdict| render::verdict::text(verdict) + "\n");
        verdict.chain([line(report)]).collect()
    })?;
    Ok(Answer::yes_if(report.action != Action::Escalated))
}

/// Escalations are a sweep's ordinary work, so only a request that could not be judged fails it.
fn sweep(args: &Args, gitlab: &GitLab, options: Options) -> Result<Answer> {
    let open = MrFilter { state: Some(MrState::Opened), ..MrFilter::default() };
    let (requests, unlisted) =
        args.selection.swept(gitlab)?.requests(gitlab, open, args.selection.shard()?);
    let mut sweep = Sweep::new(gitlab, options);
    let visited = requests.iter().map(|request| match sweep.visit(request, None) {
        Ok(report) => Swept::Done(Report { judged: None, notes: Vec::new(), ..report }.into()),
        Err(error) => Swept::Failed { url: Some(request.web_url.clone()), error },
    });
    let mut results = Vec::new();
    for result in
        unlisted.into_iter().map(|error| Swept::Failed { url: None, error }).chain(visited)
    {
        match &result {
            Swept::Done(report) if args.format == Format::Text => output::print(&line(report))?,
            Swept::Done(_) => {}
            Swept::Failed { url: Some(url), error } => output::error(&Error {
                problem: format!("{url}: {error}"),
                place: None,
                ..error.clone()
            }),
            Swept::Failed { url: None, error } => output::error(error),
        }
        results.push(result);
    }
    args.format
        .print(&results, |_| format!("{}\n", count(requests.len() as u64, "open merge request")))?;
    match results.iter().filter(|result| matches!(result, Swept::Failed { .. })).count() {
        0 => Ok(Answer::Yes),
        failed => Err(Error::new(format_args!("the sweep met {}", count(failed as u64, "error")))
            .remedy("each is shown above; the other requests were handled")),
    }
}

fn line(report: &Report) -> String {
    let steps: Vec<String> = report.steps.iter().map(ToString::to_string).collect();
    let dry_run = if report.dry_run {
        format!(" Dry run, so none of this was done: [{}].", steps.join(", "))
    } else {
        String::new()
    };
    printable(&format!(
        "{}!{} {}: {}.{dry_run}",
        report.project, report.mr, report.action, report.reason
    ))
    .into_owned()
        + "\n"
}
