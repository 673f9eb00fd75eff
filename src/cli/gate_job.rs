//! `charter gate-job`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;

use super::connect::Connect;
use super::{Answer, Cli, Command, gate, output};
use crate::base::{Error, Result, env};
use crate::forge::Host;
use crate::ledger::{Committer, LedgerBranch};

/// Were one of these passed over, every project would quietly be free of it.
const USUAL_LIST: &str = "projects.txt";
const USUAL_FLOORS: [&str; 4] = ["floor.yml", "floor.yaml", "FLOOR.yml", "FLOOR.yaml"];

/// Be the gate project's whole CI job: the gate, receipts and the site, on its `ledger` branch
///
/// It runs `gate`, and for a sweep `receipt` and `registry` too, and pushes the records to the CI
/// job's own project. CHARTER_SIGN_KEY names the key that signs them. Only an error fails the job.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter gate-job --project 42 --mr 7")]
pub struct Args {
    /// The id of a project on the list, or 0 for all of them
    #[arg(long, value_name = "ID", default_value_t = 0)]
    project: u64,
    /// The merge or pull request's number, or 0 for a sweep
    #[arg(long, visible_alias = "pr", value_name = "N", default_value_t = 0)]
    mr: u64,
    /// The projects to serve: one id, path or `group/*` a line [default: projects.txt; without one on GitHub, the workflow's own repository]
    #[arg(long, value_name = "FILE")]
    projects: Option<PathBuf>,
    /// A second charter that every change must also pass [default: floor.yml or floor.yaml]
    #[arg(long, value_name = "FILE")]
    floor: Option<OsString>,
    /// The folder for the site
    #[arg(long, value_name = "DIR", default_value = "public")]
    site: PathBuf,
    /// Only build the site
    #[arg(long, conflicts_with_all = ["project", "mr"])]
    site_only: bool,
    /// The email of the ledger's commits [default: the commit email of the token's account]
    #[arg(long, value_name = "EMAIL")]
    email: Option<String>,
}

pub fn run(mut args: Args) -> Result<Answer> {
    let connect = Connect::default();
    let (forge, ci) = (&*connect.unchecked_forge()?, connect.ci());
    let own = ci.project.ok_or_else(|| {
        Error::new("neither CI_PROJECT_ID nor GITHUB_REPOSITORY is set")
            .remedy("run this in a CI job of the gate project")
    })?;
    let own = forge.project(&own.parse()?)?;
    // On GitHub a repository can hold its own gate.
    let is_own_gate = forge.host() == Host::GitHub && !Path::new(USUAL_LIST).exists();
    args.projects = args.projects.or((!is_own_gate).then(|| USUAL_LIST.into()));
    let committer = Committer::of(forge, &own, args.email.as_deref())?;
    let branch = LedgerBranch::check_out(forge.remote(&own), committer);
    // The pause is for emergencies, and must disarm even while the ledger cannot be had.
    if branch.is_err() && gate::is_paused() && !args.site_only {
        succeeds(args.words("gate"), None);
    }
    let branch = &Arc::new(branch?);

    let commands: &[&str] = match args.mr {
        _ if args.site_only => &[],
        0 => &["gate", "receipt"],
        _ => &["gate"],
    };
    let job = ci.job.unwrap_or_default();
    let key = || env::var("CHARTER_SIGN_KEY").map(|key| flag("--sign-key", key));
    let mut is_fine = true;
    // A step that fails keeps the records that it wrote, and stops no other step.
    for command in commands {
        let message = format!("Record {command} job {job}");
        let pushed = branch.update(&message, |ledger| {
            let words =
                args.words(command).into_iter().chain([flag("--ledger", ledger)]).chain(key());
            succeeds(words.collect(), Some(branch))
        });
        is_fine &= pushed.inspect_err(output::error).unwrap_or(false);
    }
    if args.mr == 0 {
        let site = ["registry".into(), branch.folder().into(), flag("--out", &args.site)];
        is_fine &= succeeds(site.into_iter().chain(key()).collect(), None);
    }
    is_fine.then_some(Answer::Yes).ok_or_else(|| Error::new("a step failed; its error is above"))
}

impl Args {
    fn words(&self, command: &str) -> Vec<OsString> {
        let which = if self.mr == 0 { "--all".into() } else { flag("--mr", self.mr.to_string()) };
        let mut words = vec![command.into(), which];
        words.extend(self.projects.iter().map(|file| flag("--projects", file)));
        words.extend((self.project != 0).then(|| flag("--project", self.project.to_string())));
        let named = self.floor.clone().filter(|file| !file.is_empty());
        let floor =
            named.or(USUAL_FLOORS.into_iter().find(|it| Path::new(it).exists()).map(Into::into));
        words.extend(floor.map(|file| flag("--floor", file)));
        words
    }
}

fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([name.into(), "=".into(), value.into()] as [OsString; 3])
}

/// Runs another of charter's commands. An escalation is the gate at work, not a failure.
fn succeeds(words: Vec<OsString>, branch: Option<&Arc<LedgerBranch>>) -> bool {
    let parsed = Cli::try_parse_from(["charter".into()].into_iter().chain(words));
    let answer = parsed.map_err(Error::new).and_then(|Cli { mut command }| {
        if let Command::Gate(gate) = &mut command {
            gate.ledger.branch = branch.cloned();
        }
        command.run()
    });
    answer.inspect_err(output::error).is_ok()
}
