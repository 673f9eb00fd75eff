//! `charter doctor`

use super::Answer;
use super::connect::Connect;
use super::output::Format;
use crate::base::{Error, Result, env};
use crate::forge::{Forge, Host, Project, ProjectRef};
use crate::setup::plan::Target;
use crate::setup::{Diagnosis, GroupDiagnosis, Severity};
use crate::{github, gitlab};

/// Say which live settings would let an agent around the gate, or stall it
///
/// It changes nothing. CHARTER_TOKEN is an Owner's or the gate's own on GitLab, and an
/// administrator's on GitHub.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter doctor --project acme/shop --api-url https://gitlab.example.com/api/v4"
)]
pub struct Args {
    #[command(flatten)]
    connect: Connect,
    /// Every project of this group or organisation that has a charter
    #[arg(long, value_name = "G", conflicts_with = "project")]
    group: Option<ProjectRef>,
    /// The gate project's id or path [default: the project's variable CHARTER_GATE_PROJECT; on GitHub, the charter-gate beside it if that lists it, else itself]
    #[arg(long, value_name = "P")]
    gate_project: Option<ProjectRef>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let (connect, today) = (&args.connect, chrono::Utc::now().date_naive());
    match connect.host() {
        Host::GitLab => {
            let gitlab = connect.gitlab()?;
            args.report(&gitlab, |project, gate| {
                gitlab::doctor::examine(&gitlab, project, gate, today)
            })
        }
        Host::GitHub => {
            let github = connect.github().map_err(|error| match env::var("CHARTER_TOKEN") {
                None => error.remedy("set it to the token of one of the repository's admins"),
                Some(_) => error,
            })?;
            args.report(&github, |project, gate| github::doctor::examine(&github, project, gate))
        }
    }
}

impl Args {
    fn report(
        &self,
        forge: &dyn Forge,
        examine: impl Fn(&ProjectRef, Option<ProjectRef>) -> Result<Diagnosis> + Sync,
    ) -> Result<Answer> {
        let Some(group) = &self.group else {
            let diagnosis = examine(&self.connect.project_or_own()?, self.gate_project.clone())?;
            self.format.print(&diagnosis, Diagnosis::text)?;
            return answer(|status| diagnosis.count(status));
        };
        let selection = Target::Group(group.clone()).select(forge)?;
        let each = |project: &Project| examine(&project.id.into(), self.gate_project.clone());
        let group = GroupDiagnosis::of(forge, &selection, each)?;
        self.format.print(&group, GroupDiagnosis::text)?;
        answer(|status| group.count(status))
    }
}

fn answer(count: impl Fn(Severity) -> u64) -> Result<Answer> {
    if count(Severity::Bypass) + count(Severity::Stall) > 0 {
        return Ok(Answer::No);
    }
    if count(Severity::Unknown) > 0 {
        let why = "some settings could not be read, so the set-up is not known to be safe";
        return Err(
            Error::new(why).remedy("follow the fix under each `unknown`, and run this again")
        );
    }
    Ok(Answer::Yes)
}
