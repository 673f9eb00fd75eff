//! `charter estimate`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chrono::Utc;
use clap::ValueEnum;

use super::connect::ci_variables;
use super::source::RepoArg;
use super::{Answer, output};
use crate::base::quantity::{LargeCount, Seconds};
use crate::base::{Error, RepoPath, Result, Rule, limits};
use crate::change::role::Role;
use crate::change::{Change, ChangedFile};
use crate::inputs::Paths;
use crate::judge::{self, Examination, Facts, Outcome, Spend, Verdict, judge};
use crate::policy::Charter;
use crate::render::estimate::{Estimate, Month, OnModel};
use crate::spend::{self, Batch, Billing, CiJob, Run, Service, Source, Standing, UsageSource};
use crate::spend::{Tokens, Usage};
use crate::tables::{self, ModelName};
use crate::{gather, render};

/// Judge work that is not done yet, and show the room left in each budget
///
/// Calls alone are priced as GitLab Duo calls, and tokens as API tokens. Counts may be written as
/// 50k or 2M.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter estimate --calls 16 --model claude-sonnet-5.5 --files 3 --added 60\n  charter estimate --input-tokens 2M --output-tokens 50k --compare gpt-5.5 --runs-per-month 200"
)]
pub struct Args {
    #[command(flatten, next_help_heading = "Model use and CI")]
    work: Work,
    #[command(flatten, next_help_heading = "The change")]
    change: Outline,
    /// Apply this agent's own budgets and paths
    #[arg(long, value_name = "USER", help_heading = None::<&str>)]
    started_by: Option<String>,
    /// Try this charter in place of the default branch's
    #[arg(long, value_name = "FILE", help_heading = None::<&str>)]
    charter: Option<PathBuf>,
    /// How to print the estimate
    #[arg(long, default_value = "text", help_heading = None::<&str>)]
    format: Format,
    #[command(flatten, next_help_heading = None::<&str>)]
    verbosity: output::Verbosity,
    #[command(flatten, next_help_heading = None::<&str>)]
    repo: RepoArg,
}

#[derive(Debug, clap::Args)]
struct Work {
    /// Model calls to come
    #[arg(long, value_name = "N")]
    calls: Option<LargeCount>,
    /// The model that they go to
    #[arg(long, value_name = "M", default_value = "claude-sonnet-5.5")]
    model: String,
    /// Also price the same work on these models, with commas between
    #[arg(long, value_name = "M", value_delimiter = ',', num_args = 1..)]
    compare: Vec<String>,
    /// Also show a month of this many such runs
    #[arg(long, value_name = "N")]
    runs_per_month: Option<LargeCount>,
    /// Uncached input tokens, over all the calls
    #[arg(long, value_name = "N")]
    input_tokens: Option<LargeCount>,
    /// Tokens written to the prompt cache
    #[arg(long, value_name = "N")]
    cache_write_tokens: Option<LargeCount>,
    /// Tokens read from the prompt cache
    #[arg(long, value_name = "N")]
    cache_read_tokens: Option<LargeCount>,
    /// Output tokens, reasoning included
    #[arg(long, value_name = "N")]
    output_tokens: Option<LargeCount>,
    /// Price per call, as GitLab Duo does, even though tokens are given
    #[arg(long, requires = "calls")]
    per_call: bool,
    /// What is spent already: a Duo checkpoint or an agent's log; a file, folder or glob
    #[arg(long, value_name = "PATH", num_args = 1..)]
    usage: Vec<PathBuf>,
    /// The time of all CI jobs together, such as 600 or 10m
    #[arg(long, value_name = "S")]
    ci_seconds: Option<Seconds>,
    /// The tag of their runner [default: a small hosted runner]
    #[arg(long, value_name = "TAG", requires = "ci_seconds")]
    runner: Option<String>,
}

#[derive(Debug, clap::Args)]
struct Outline {
    /// Files changed; those that --path does not name are taken to be allowed and to include a test
    #[arg(long, value_name = "N")]
    files: Option<LargeCount>,
    /// Lines added
    #[arg(long, value_name = "N", default_value = "0")]
    added: LargeCount,
    /// Lines deleted
    #[arg(long, value_name = "N", default_value = "0")]
    deleted: LargeCount,
    /// A file that would change, or a folder in which one would, from the repository's root
    #[arg(long = "path", value_name = "P", num_args = 1..)]
    paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// An Impact Framework manifest of the carbon figure
    IfManifest,
}

/// Starts the name of a file that the user only counted. No real name has a NUL.
const UNNAMED: &str = "\0unnamed-";

pub fn run(args: Args) -> Result<Answer> {
    let charter = args.repo.current_charter(args.charter.as_deref())?;
    let mut facts = args.change.facts(&charter, &args.repo)?;
    if let Some(name) = args.started_by.as_deref().filter(|name| !name.is_empty()) {
        if charter.agent(&name.into()).is_none() {
            output::warn(&format!("{name} is not under `agents`, so the general limits apply"));
        }
        facts.origin = judge::Provenance::started_by(name.into());
    }
    let run_of = |usage, jobs| Run::new(usage, jobs, Utc::now().date_naive(), &charter.carbon);
    let cost_of = |run: &Run| spend::cost(run, &charter.prices, &charter.carbon);
    let (work, spent) = (&args.work, args.work.spent(&charter));
    if !work.compare.is_empty() && !work.plans_calls() {
        return Err(Error::new("--compare has no work to price")
            .remedy("give --calls, or tokens such as --input-tokens 2M"));
    }
    let mut judge_on = |model: &str| -> Result<(Verdict, Run, Usage)> {
        let (usage, typical) = work.usage(spent.clone(), model)?;
        work.unlisted(model, &charter).iter().for_each(output::warn_with_remedy);
        let run = run_of(usage, work.jobs());
        facts.spend = Spend::Run(run.clone().into());
        Ok((without_guesses(judge(&charter, &facts)), run, typical))
    };
    let month_of =
        |verdict: &Verdict| Some(Month::new(verdict, work.runs_per_month?.whole(), &charter));
    let on_model =
        |model: &str, verdict: &Verdict| OnModel::new(model.into(), verdict, month_of(verdict));

    let (verdict, run, typical) = judge_on(&work.model)?;
    let mut estimate = Estimate::new(verdict, &cost_of(&run_of(typical, Vec::new())));
    estimate.month = month_of(&estimate.verdict);
    if !work.compare.is_empty() {
        estimate.models.push(on_model(&work.model, &estimate.verdict));
    }
    let mut seen = BTreeSet::from([ModelName::from(work.model.as_str())]);
    for model in work.compare.iter().filter(|model| seen.insert(model.as_str().into())) {
        estimate.models.push(on_model(model, &judge_on(model)?.0));
    }
    match args.format {
        Format::Text => output::print(&estimate.text(args.verbosity.method())),
        Format::Json => output::print_json(&estimate),
        Format::IfManifest => output::print(&render::if_manifest::manifest(&run, &cost_of(&run))?),
    }?;
    Ok(Answer::yes_if(!estimate.verdict.refuses()))
}

/// Takes out the breaches that come only of what the user left unsaid.
fn without_guesses(mut verdict: Verdict) -> Verdict {
    verdict.breaches.retain(|breach| {
        breach.rule != Rule::EmptyChange
            && !breach.path.as_ref().is_some_and(|path| path.as_str().starts_with(UNNAMED))
    });
    if verdict.breaches.is_empty() {
        verdict.outcome = Outcome::Pass;
    }
    verdict
}

impl Work {
    fn spent(&self, charter: &Charter) -> Usage {
        let intake = Paths { logs: &self.usage, ..Paths::default() }.read(true);
        intake.finish(charter).1.unwrap_or_default().finish().so_far()
    }

    fn plans_calls(&self) -> bool {
        self.calls.is_some_and(|calls| calls.whole() > 0) || self.tokens().is_some()
    }

    fn billing(&self) -> Billing {
        if self.tokens().is_none() || self.per_call { Billing::Calls } else { Billing::Tokens }
    }

    /// A warning, if neither the price list nor the charter knows the planned work's model.
    fn unlisted(&self, model: &str, charter: &Charter) -> Option<Error> {
        let (by_call, by_token) =
            (tables::models_priced_per_call(), tables::models_priced_per_token());
        let (listed, unit, others, other_way) = match self.billing() {
            Billing::Calls => {
                (by_call, "Duo calls", by_token, "API tokens: give tokens, and no --per-call")
            }
            Billing::Tokens => {
                (by_token, "API tokens", by_call, "Duo calls: give --calls and --per-call")
            }
        };
        let model = ModelName::from(model);
        let name = model.as_str();
        if !self.plans_calls()
            || listed.contains(&name)
            || charter.prices.models.contains_key(&model)
        {
            return None;
        }
        let remedy = match &tables::models_like(name, listed.into_iter())[..] {
            _ if others.contains(&name) => format!("it has one for {other_way}"),
            [] => "check its name, or state its rate under `prices` in the charter".to_owned(),
            likely => format!("did you mean `{}`?", likely.join("` or `")),
        };
        Some(Error::new(format_args!("`{name}` has no listed price for {unit}")).remedy(remedy))
    }

    /// What is spent already with the planned work on top, and the part that further calls would
    /// be like.
    fn usage(&self, mut all: Usage, model: &str) -> Result<(Usage, Usage)> {
        let (calls, tokens) = (self.calls.map(LargeCount::whole), self.tokens());
        if calls.is_none() && tokens.is_none() && !self.usage.is_empty() {
            return Ok((all.clone(), all));
        }
        let calls = calls.or(tokens.is_none().then_some(0));
        if calls == Some(0) && tokens.is_some() {
            let remedy = "leave --calls out, or give the number of calls that use the tokens";
            return Err(Error::new("there are tokens, but no call to use them").remedy(remedy));
        }
        all.sources.push(self.planned(model, calls, tokens));
        Ok((
            all,
            Usage { sources: vec![self.planned(model, calls.map(|calls| calls.max(1)), tokens)] },
        ))
    }

    fn tokens(&self) -> Option<Tokens> {
        let count = |given: Option<LargeCount>| given.map_or(0, LargeCount::whole);
        let tokens = Tokens {
            input: count(self.input_tokens),
            cache_write: count(self.cache_write_tokens),
            cache_read: count(self.cache_read_tokens),
            output: count(self.output_tokens),
            ..Tokens::default()
        };
        (tokens.total() > 0).then_some(tokens)
    }

    fn planned(&self, model: &str, calls: Option<u64>, tokens: Option<Tokens>) -> Source {
        let billing = self.billing();
        let mut source = Source::new(UsageSource::named("planned"), Standing::Estimated, billing);
        if calls != Some(0) {
            let mean = tokens.zip(calls).map(|(tokens, calls)| tokens.prompt().div_ceil(calls));
            let (model, service) = (model.into(), Service::default().in_region_of(model));
            source.batches.push(Batch {
                model,
                service,
                calls,
                tokens,
                longest_prompt: mean.unwrap_or(0),
                stated_usd: None,
            });
        }
        source
    }

    fn jobs(&self) -> Vec<CiJob> {
        let tags: Vec<_> = self.runner.iter().cloned().collect();
        let job = |seconds: Seconds| CiJob {
            id: None,
            name: "planned".into(),
            seconds: seconds.float(),
            tags,
        };
        self.ci_seconds.map(job).into_iter().collect()
    }
}

impl Outline {
    fn facts(&self, charter: &Charter, repo: &RepoArg) -> Result<Facts> {
        let opened = (!self.paths.is_empty()).then(|| repo.open().ok()).flatten();
        let root = opened.as_ref().map_or(repo.dir.as_path(), |repo| repo.root());
        let named: BTreeSet<RepoPath> =
            self.paths.iter().map(|typed| repo_path(typed, root)).collect::<Result<_>>()?;
        let (added, deleted) = (self.added.whole(), self.deleted.whole());
        let least = (named.len() as u64).max((added + deleted).min(1));
        let count = self.files.map_or(least, LargeCount::whole);
        limits::CHANGED_FILES.check(count)?;
        if count < least {
            let problem = format!("--files {count} is too few for the paths and lines given");
            return Err(
                Error::new(problem).remedy(format_args!("give {least} or more, or leave it out"))
            );
        }

        let mut examination = Examination::default();
        examination.scan.tests_changed =
            count > named.len() as u64 || named.iter().any(|path| Role::of(path) == Role::Test);
        let unnamed = (named.len() as u64..count).map(|n| format!("{UNNAMED}{n}").as_str().into());
        let mut files: Vec<_> =
            named.into_iter().chain(unnamed).map(ChangedFile::modified).collect();
        let mut counted: Vec<_> =
            files.iter_mut().filter(|file| !charter.paths.uncounted.contains(&file.path)).collect();
        let parts = counted.len() as u64;
        for (file, index) in counted.iter_mut().zip(0..) {
            let share = |lines: u64| lines / parts + u64::from(index < lines % parts);
            (file.added, file.deleted) = (share(added), share(deleted));
        }

        let change = Change { files, ..Change::default() };
        let mut facts = Facts::of(None, change, examination);
        if let Some(repo) = &opened
            && let Ok(branch) = repo.default_branch()
        {
            facts.ci_files = gather::ci_files(repo, &branch.tip, &ci_variables().ci_file)?;
        }
        Ok(facts)
    }
}

/// A folder stands for a file in it, since a pattern such as `app/` matches only what is inside.
fn repo_path(typed: &str, root: &Path) -> Result<RepoPath> {
    let relative = Path::new(typed).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(typed);
    let mut parts: Vec<_> =
        relative.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    if parts.contains(&"..") {
        let remedy = "write it from the repository's root, as in app/main.py";
        return Err(Error::new(format_args!("the path `{typed}` has `..` in it")).remedy(remedy));
    }
    if parts.is_empty() || typed.ends_with(['/', '\\']) || root.join(parts.join("/")).is_dir() {
        parts.push("…");
    }
    Ok(parts.join("/").as_str().into())
}
