//! `charter doctor`

use super::Answer;
use super::connect::Connect;
use super::output::Format;
use crate::base::{Error, Result};
use crate::forge::ProjectRef;
use crate::gitlab::doctor;
use crate::setup::{Diagnosis, Severity};

/// Say which live settings would let an agent around the gate, or stall it
///
/// Run it with the gate's own CHARTER_TOKEN. It changes nothing.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter doctor --project acme/shop --api-url https://gitlab.example.com/api/v4"
)]
pub struct Args {
    #[command(flatten)]
    connect: Connect,
    /// The gate project's id or path [default: the project's variable CHARTER_GATE_PROJECT]
    #[arg(long, value_name = "P")]
    gate_project: Option<ProjectRef>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let (project, gitlab) = (args.connect.project_or_own()?, args.connect.gitlab()?);
    let today = chrono::Utc::now().date_naive();
    let diagnosis = doctor::examine(&gitlab, &project, args.gate_project, today)?;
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
