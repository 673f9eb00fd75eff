//! `charter guard`

use super::Answer;
use super::connect::Connect;
use super::output::{self, Format};
use super::source::RepoArg;
use super::version::{commit_name, commit_named};
use crate::base::{Error, Result};
use crate::delivery::guard::{Guard, Mainline, Outcome};
use crate::delivery::text;

/// Stop a deployment of anything that went around the gate
///
/// Every commit since the last deployment must have come through a merge or pull request, inside
/// the paths, size and tripwires of the charter before it. The job's own CI_JOB_TOKEN or
/// GITHUB_TOKEN is enough.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter guard --environment production")]
pub struct Args {
    /// The environment whose last deployment counts [default: those of the production tier]
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,

    /// The commit to be deployed [default: the CI job's commit, else HEAD]
    #[arg(long, value_name = "REF")]
    commit: Option<String>,

    /// The branch that it is on [default: the CI job's branch, else the default branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    #[command(flatten)]
    repo: RepoArg,

    #[command(flatten)]
    connect: Connect,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let ci = args.connect.ci();
    if args.commit.is_none() && ci.request.is_some() {
        let request = args.connect.host().request_noun();
        return Err(Error::new(format_args!("a {request}'s job has nothing merged to guard"))
            .remedy("run this job on the default branch; `charter check` judges a request"));
    }
    let given = |flag: Option<String>| flag.filter(|text| !text.trim().is_empty());
    let repo = &args.repo.open()?;
    repo.use_ci(&ci.hints);
    let head = commit_named(repo, &commit_name(args.commit.as_deref(), &ci))?;
    let branch = &match given(args.branch).or(ci.branch).or(ci.default_branch) {
        Some(name) => name,
        None => repo.default_branch()?.name,
    };
    let forge = &*args.connect.forge_as_job()?;
    let project = forge.project_id(&args.connect.project_or_own()?)?;

    let guard = Guard::new(Mainline { repo, forge, project, branch, ci_file: &ci.ci_file }, &head);
    let report = guard.run(given(args.environment).as_deref())?;
    report.warnings.iter().for_each(|warning| output::warn(warning));
    args.format.print(&report, text::guard)?;
    Ok(Answer::yes_if(report.outcome != Outcome::Refused))
}
