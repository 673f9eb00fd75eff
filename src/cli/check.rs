//! `charter check`

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::thread;

use chrono::Utc;
use clap::ValueEnum;

use super::connect::{Connect, ci_variables};
use super::source::{JobHost, RepoArg, unusable_on};
use super::{Answer, output};
use crate::base::{Context, Error, Result, Rule, Username, limits, text};
use crate::change::{Repo, Span, Status};
use crate::forge::{CiVariables, Request};
use crate::gather::{self, ChangedCharter, TargetCharter, Tested};
use crate::inputs::{Intake, Paths};
use crate::judge::{Facts, Provenance, Spend, Verdict, judge};
use crate::policy::{Charter, FILE_NAME, ignored_charters};
use crate::spend::Run;
use crate::{github, render};

/// Judge a change against the charter on its target branch
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter check --target main --report reports/ --started-by ai-builder-acme"
)]
pub struct Args {
    /// The branch to merge into [default: the request's target, else the default branch]
    #[arg(long, value_name = "REF")]
    target: Option<String>,
    /// The commit to judge [default: the request's head, else HEAD]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// Judge uncommitted work too: staged, unstaged and untracked
    #[arg(long, conflicts_with = "head")]
    working_tree: bool,
    /// A test, security, SBOM or coverage report; a file, folder or glob
    #[arg(long = "report", value_name = "PATH", num_args = 1..)]
    reports: Vec<PathBuf>,
    /// The target's own reports, so that only what is new is blamed; a file, folder or glob
    #[arg(long, value_name = "PATH", num_args = 1..)]
    baseline: Vec<PathBuf>,
    /// A Duo checkpoint or an agent's log; a file, folder or glob
    #[arg(long, value_name = "PATH", num_args = 1..)]
    usage: Vec<PathBuf>,
    /// The account that started the pipeline or workflow [default: $GITLAB_USER_LOGIN or $GITHUB_ACTOR]
    #[arg(long, value_name = "USER")]
    started_by: Option<String>,
    /// Try this charter in place of the target's
    #[arg(long, value_name = "FILE")]
    charter: Option<PathBuf>,
    /// Leave this to the gate; repeatable
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    defer: Vec<Deferred>,
    /// How to print the verdict
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    verbosity: output::Verbosity,
    #[command(flatten)]
    repo: RepoArg,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Deferred {
    /// The spend and carbon budgets
    Spend,
    /// Every rule about reports
    Evidence,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    /// A GitLab Code Quality report
    #[value(alias = "codequality")]
    CodeQuality,
    /// An Impact Framework manifest of the carbon figure
    IfManifest,
}

pub fn run(args: Args) -> Result<Answer> {
    let (repo, ci) = (args.repo.open()?, &ci_variables());
    ci.problem.clone().map_or(Ok(()), Err)?;
    let (charter, mut facts) = gather_locally(&args, &repo, ci)?;
    let mut verdict = judge(&charter, &facts);
    let request = &ci.request;
    if let Some(iid) =
        request.as_ref().filter(|_| verdict.refuses() && ci.has_token && !args.working_tree)
    {
        match ask_host(&args, &repo, ci, &charter, iid, &mut facts) {
            Ok(()) => verdict = judge(&charter, &facts),
            Err(error) => {
                output::warn(&format!("judged without the request's comments or CI runs: {error}"))
            }
        }
    }
    print(&args, &verdict, &facts)?;
    if !args.working_tree {
        show_in_workflow(&args, ci, &verdict)?;
    }
    if matches!(args.format, Format::Text)
        && request.is_some()
        && verdict.refuses()
        && charter.has_owners()
    {
        output::print(&render::verdict::how_to_accept(&verdict))?;
    }

    // A team's first charter, or its repair, has to be able to land.
    let breaks_charter = verdict.breaches.iter().any(|breach| breach.rule == Rule::InvalidCharter);
    let only_advises = charter.is_built_in() && request.is_some() && !breaks_charter;
    if only_advises && verdict.refuses() {
        output::note("this job only advises until the target has a valid charter");
    }
    Ok(Answer::yes_if(!verdict.refuses() || only_advises))
}

/// Other formats go to a file, which an annotation would spoil.
fn show_in_workflow(args: &Args, ci: &CiVariables, verdict: &Verdict) -> Result<()> {
    if github::is_in_workflow() && matches!(args.format, Format::Text) {
        output::print_commands(&render::annotations::commands(verdict))?;
    }
    let Some(path) = &ci.summary_file else { return Ok(()) };
    let summary = render::note::verdict(Some(verdict), None)? + "\n";
    let file = File::options().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
        output::warn(&format!("the job's summary, {}, cannot be written: {error}", path.display()));
    }
    Ok(())
}

fn gather_locally(args: &Args, repo: &Repo, ci: &CiVariables) -> Result<(Charter, Facts)> {
    thread::scope(|scope| {
        let inputs = scope.spawn(|| read_inputs(args, repo));
        let head = args.head.as_deref().or(args.working_tree.then_some("HEAD"));
        let mut span = repo.locate(args.target.as_deref(), head, &ci.hints)?;
        // A CI job's checkout holds reports, which nobody means to commit.
        let judges_checkout = args.head.is_none() && ci.hints.head.is_none();
        // Not sooner, since until now git's start has kept two cores busy.
        let left_out = (judges_checkout && !args.working_tree)
            .then(|| scope.spawn(|| uncommitted_files(args, repo)));
        let uncommitted = match args.working_tree {
            true => repo.working_tree()?.commit(&mut span)?,
            false => None,
        };
        let objects = uncommitted.as_ref().unwrap_or(repo);
        if span.is_target_tip() {
            output::note(&format!(
                "this is the tip of {} itself, so there is no change; to judge its last commit, run `charter check --target HEAD~1`",
                span.target_name
            ));
        }
        let mut facts = gather::change_facts(objects, &span, &ci.ci_file)?;
        let charter = match &args.charter {
            Some(path) => {
                let bytes = text::read_file(path, limits::YAML_FILE)?;
                gather::load_at(repo, &span.target, &JobHost, &path.display().to_string(), &bytes)?
            }
            None => target_charter(objects, &span, &facts)?,
        };
        gather::add_parent_problems(objects, &JobHost, &charter, &mut facts)?;
        let kept = facts.change.files.iter().filter(|file| file.status != Status::Deleted);
        for warning in ignored_charters(&charter, kept.map(|file| &file.path)) {
            output::warn_with_remedy(&warning);
        }
        unusable_on(Connect::default().named_host(), &charter)
            .iter()
            .for_each(output::warn_with_remedy);

        gather::add_code_owners(repo, Connect::default().named_host(), &charter, &mut facts);

        let intake = inputs.join().map_err(|_| Error::new("the reports could not be read"))?;
        let (reports, meter) = intake.finish(&charter);
        if !args.defers(Deferred::Evidence) {
            let mut tested = tested(objects, ci, &span, &facts)?;
            tested.checkout = Some(checkout(repo, ci));
            facts.evidence = Some(gather::place_reports(reports, &tested)?);
        }
        if let Some(account) =
            args.started_by.clone().filter(|name| !name.is_empty()).or_else(|| ci.user.clone())
        {
            facts.origin = Provenance::started_by(Username::from(account));
        }
        if let Some(meter) = meter {
            let today = Utc::now().date_naive();
            // The agent may still be at work, so its log need not have an end.
            let usage = if args.working_tree { meter.finish().so_far() } else { meter.finish() };
            facts.spend = Spend::Run(Run::new(usage, Vec::new(), today, &charter.carbon).into());
        }
        if let Some(files @ 1..) = left_out.and_then(|counting| counting.join().ok()) {
            output::note(&format!(
                "uncommitted work in {} is not judged; add --working-tree to judge it",
                text::count(files, "file")
            ));
        }
        Ok((charter, facts))
    })
}

impl Args {
    fn defers(&self, what: Deferred) -> bool {
        self.defer.contains(&what)
    }
}

/// Not counting those that the command was given to read. It serves only a note, so a failure is 0.
fn uncommitted_files(args: &Args, repo: &Repo) -> u64 {
    let Ok(tree) = repo.working_tree() else { return 0 };
    let given = args.reports.iter().chain(&args.baseline).chain(&args.usage).chain(&args.charter);
    let given: Vec<_> = given.filter_map(|path| path.canonicalize().ok()).collect();
    let files = tree.paths().map(|path| repo.root().join(path.as_str()));
    files.filter(|file| !given.iter().any(|input| file.starts_with(input))).count() as u64
}

/// Where the paths in reports start.
fn checkout(repo: &Repo, ci: &CiVariables) -> PathBuf {
    ci.checkout.clone().unwrap_or_else(|| repo.root().to_owned())
}

fn read_inputs(args: &Args, repo: &Repo) -> Intake {
    let meters = !args.defers(Deferred::Spend);
    let logs = if meters { &args.usage[..] } else { &[] };
    Paths { reports: &args.reports, logs, baseline: &args.baseline, root: Some(repo.root()) }
        .read(meters)
}

fn tested<'a>(
    repo: &'a Repo,
    ci: &CiVariables,
    span: &Span,
    facts: &'a Facts,
) -> Result<Tested<'a>> {
    // A workflow may check out the head in place of the merge.
    let is_merged_result = ci.merged_head.as_deref() == Some(span.head.as_str())
        && !(github::is_in_workflow() && repo.resolve("HEAD")?.as_ref() == Some(&span.head));
    let ran_on =
        ci.commit.as_ref().filter(|_| is_merged_result).map(|id| id.parse()).transpose()?;
    let mut tested = Tested::new(repo, span, &facts.change, ran_on.as_ref())?;
    tested.checkout = Some(checkout(repo, ci));
    Ok(tested)
}

/// A job knows only who started it, and after a retry that is the gate. Its token can read who
/// pushed what, whether an owner has accepted the change, and the target's own reports.
fn ask_host(
    args: &Args,
    repo: &Repo,
    ci: &CiVariables,
    charter: &Charter,
    iid: &str,
    facts: &mut Facts,
) -> Result<()> {
    let connect = Connect::default();
    let forge = &*connect.forge_as_job()?;
    let project = forge.project_id(&connect.project_or_own()?)?;
    let id = forge.host().request(project, iid.parse().context("CI_MERGE_REQUEST_IID")?);
    let thread = forge.thread(id.into())?;
    facts.acceptances = gather::acceptances(&thread, None);
    gather::add_code_owners(repo, Some(forge.host()), charter, facts);
    // After an acceptance the gate runs this job again, under its own account.
    let gate = charter.gate_account.clone().or_else(|| ci.rerun_by.clone().map(Username::from));
    gather::add_memberships(forge, &thread, gate.as_ref(), charter, facts)?;
    let Some(span) = facts.span.clone() else { return Ok(()) };
    // The request may have moved on since this job's pipeline began.
    let request = Request { head: Some(span.head.clone()), ..forge.request(id)? };
    if args.started_by.is_none() {
        let pipelines = forge.pipelines(&request)?;
        if pipelines.iter().any(|run| run.commit == request.head) {
            gather::add_origin(forge, repo, &request, &span, &pipelines, facts)?;
        }
    }
    let has_findings = facts.evidence.iter().any(|it| it.new_findings().next().is_some());
    if has_findings && args.baseline.is_empty() {
        let (mut intake, mut tested) = (read_inputs(args, repo), tested(repo, ci, &span, facts)?);
        tested.baseline = gather::read_baseline(forge, &request, &tested, |_| true, &mut intake)?;
        facts.evidence = Some(gather::place_reports(intake.finish(charter).0, &tested)?);
    }
    Ok(())
}

fn target_charter(repo: &Repo, span: &Span, facts: &Facts) -> Result<Charter> {
    let edits_charter = facts.paths().any(|path| path.as_str() == FILE_NAME);
    let is_repair = || {
        let changed = ChangedCharter::read(repo, &JobHost, facts);
        changed.map(|it| it.is_touched && it.problems.is_empty())
    };
    let why = match TargetCharter::read(repo, &span.target, &JobHost)? {
        TargetCharter::Valid(charter) => return Ok(*charter),
        TargetCharter::Invalid(error) if !edits_charter => return Err(error),
        TargetCharter::Unresolved(error) if !is_repair()? => return Err(error),
        TargetCharter::Invalid(error) | TargetCharter::Unresolved(error) => {
            format!("the charter on {} is invalid ({error})", span.target_name)
        }
        TargetCharter::Missing => format!("{} has no {FILE_NAME}", span.target_name),
    };
    output::note(&format!("{why}, so the built-in charter applies"));
    Charter::built_in()
}

fn print(args: &Args, verdict: &Verdict, facts: &Facts) -> Result<()> {
    match args.format {
        Format::Text => output::print(&render::verdict::text(verdict, args.verbosity.method())),
        Format::Json => output::print_json(verdict),
        Format::Sarif => output::print_json(&render::sarif::report(verdict)),
        Format::CodeQuality => output::print_json(&render::code_quality::report(verdict)),
        Format::IfManifest => match (&facts.spend, &verdict.cost) {
            (Spend::Run(run), Some(cost)) => {
                output::print(&render::if_manifest::manifest(run, cost)?)
            }
            _ => Err(Error::new("there is no carbon figure when spend is deferred")
                .remedy("leave out --defer spend")),
        },
        Format::Markdown => output::print(&render::note::verdict(Some(verdict), None)?),
    }
}
