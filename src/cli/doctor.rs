//! `charter doctor`

use super::Answer;
use super::connect::Connect;
use super::output::Format;
use crate::base::{Error, Result, env};
use crate::forge::{Host, ProjectRef};
use crate::setup::{Diagnosis, Severity};
use crate::{github, gitlab};

/// Say which live settings would let an agent around the gate, or stall it
///
/// It changes nothing. CHARTER_TOKEN is the gate's own on GitLab, and an administrator's on GitHub.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter doctor --project acme/shop --api-url https://gitlab.example.com/api/v4"
)]
pub struct Args {
    #[command(flatten)]
    connect: Connect,
    /// The gate project's id or path [default: the project's variable CHARTER_GATE_PROJECT; on GitHub, the project itself]
    #[arg(long, value_name = "P")]
    gate_project: Option<ProjectRef>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let (connect, gate) = (&args.connect, args.gate_project);
    let (project, today) = (connect.project_or_own()?, chrono::Utc::now().date_naive());
    let diagnosis = match connect.host() {
        Host::GitLab => gitlab::doctor::examine(&connect.gitlab()?, &project, gate, today)?,
        Host::GitHub => {
            let github = connect.github().map_err(|error| match env::var("CHARTER_TOKEN") {
                None => error.remedy("set it to the token of one of the repository's admins"),
                Some(_) => error,
            })?;
            github::doctor::examine(&github, &project, gate)?
        }
    };
    args.format.print(&diagnosis, Diagnosis::text)?;
    if diagnosis.count(Severity::Bypass) + diagnosis.count(Severity::Stall) > 0 {
        return Ok(Answer::No);
    }
    if diagnosis.count(Severity::Unknown) > 0 {
        let why = "some settings could not be read, so the set-up is not known to be safe";
        return Err(
            Error::new(why).remedy("follow the fix under each `unknown`, and run this again")
        );
    }
    Ok(Answer::Yes)
}
