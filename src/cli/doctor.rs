//! `charter doctor`

use super::Answer;
use super::connect::Connect;
use super::output::Format;
use crate::base::{Error, Result};
use crate::gate::Served;
use crate::gitlab::ProjectRef;
use crate::render::doctor::{Diagnosis, Status};
use crate::setup::doctor::{self, ListTest};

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
    let is_listed: ListTest = |list, project| Ok(Served::parse(list)?.includes(project));
    let diagnosis = doctor::examine(&gitlab, &project, args.gate_project, is_listed, today)?;
    args.format.print(&diagnosis, Diagnosis::text)?;
    if diagnosis.count(Status::Bypass) + diagnosis.count(Status::Stall) > 0 {
        return Ok(Answer::No);
    }
    if diagnosis.count(Status::Unknown) > 0 {
        return Err(Error::new(
            "some settings could not be read, so the set-up is not known to be safe",
        )
        .remedy("follow the fix under each `unknown`, and run this again"));
    }
    Ok(Answer::Yes)
}
