//! `charter setup`

use super::Answer;
use super::connect::Connect;
use super::output::Format;
use super::setup_args::SetupArgs;
use crate::base::{Error, Result, Username, env};
use crate::forge::{Forge, Host, ProjectRef};
use crate::setup::plan::{Options, Plan, Target};
use crate::{github, gitlab};

/// Plan the gate, its settings and a first charter for a project or a group; --apply makes them
///
/// CHARTER_TOKEN is your own: a group Owner's on GitLab, and an administrator's on GitHub. It is
/// stored nowhere. Without --owner, you are the owner. No setting is loosened or replaced, and it
/// is safe to run this again.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter setup --group acme --agent ai-builder-acme \\\n    \
                        --image registry.example.com/acme/charter:1 --apply")]
pub struct Args {
    #[command(flatten)]
    connect: Connect,
    /// Every project of this group or organisation
    #[arg(long, value_name = "G", conflicts_with = "project", required_unless_present = "project")]
    group: Option<ProjectRef>,
    /// Carry out the plan
    #[arg(long, requires = "image")]
    apply: bool,
    #[command(flatten)]
    shared: SetupArgs,
    /// The gate project, which is created if need be [default: the one in use, else charter-gate beside the projects; for one GitHub repository, itself]
    #[arg(long, value_name = "P")]
    gate_project: Option<ProjectRef>,
    /// The gate's account; on GitHub its App, as NAME[bot], which you create first [default: on GitLab, a new service account]
    #[arg(long, value_name = "USER")]
    gate_account: Option<Username>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let own_token = |error: Error| match env::var("CHARTER_TOKEN") {
        None => error.remedy("set it to your own token, as an owner of the projects"),
        Some(_) => error,
    };
    match args.connect.host() {
        Host::GitLab => {
            let gitlab = args.connect.gitlab().map_err(own_token)?;
            args.finish(gitlab::setup::plan(&gitlab, args.options(&gitlab)?)?)
        }
        Host::GitHub => {
            let github = args.connect.github().map_err(own_token)?;
            args.finish(github::setup::plan(&github, args.options(&github)?)?)
        }
    }
}

impl Args {
    fn options(&self, forge: &dyn Forge) -> Result<Options> {
        let target = match &self.group {
            Some(group) => Target::Group(group.clone()),
            None => Target::Project(self.connect.project_or_own()?),
        };
        let mut choices = self.shared.clone().choices(forge.host(), self.gate_account.clone());
        if choices.owners.is_empty() {
            choices.owners.push(forge.account()?.username.clone());
        }
        choices.check_names()?;
        Ok(Options { target, gate_project: self.gate_project.clone(), choices })
    }

    fn finish(&self, mut plan: Plan<'_>) -> Result<Answer> {
        if self.apply {
            plan.apply();
        }
        self.format.print(&plan, Plan::text)?;
        if plan.is_incomplete() {
            return Err(Error::new("the set-up is not complete")
                .remedy("follow the fix under each `error` and `unknown`, and run this again"));
        }
        Ok(Answer::Yes)
    }
}
