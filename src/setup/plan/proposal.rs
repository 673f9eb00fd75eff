//! The request that adds what `init` writes, and the charter that a project has or will have.

use std::fs;

use super::push::push;
use super::selection::{head_of, tip_of};
use super::steps::Part;
use crate::base::text::printable;
use crate::base::{Context, Error, Oid, RepoPath, Result, Username, limits};
use crate::change::Repo;
use crate::forge::{Forge, NewRequest, Project, Request, RequestFilter, RequestState, Scope};
use crate::policy::{Charter, FILE_NAME};
use crate::setup::checks::PROJECT_LIST;
use crate::setup::{Scaffold, Severity, checks, ci_file, workflow};

const BRANCH: &str = "charter-setup";
const TITLE: &str = "ci: add a charter and its jobs";

pub struct Proposal {
    pub default_branch: String,
    pub charter: Charter,
    /// The charter and its jobs are not on the default branch yet.
    pub is_pending: bool,
}

impl Proposal {
    /// Adds the request to `part`, if one is needed. `None` if the project is to be left alone.
    pub fn plan<'a>(
        forge: &'a dyn Forge,
        project: &Project,
        init: &dyn Fn(&Repo) -> Result<Scaffold>,
        part: &mut Part<'a>,
    ) -> Result<Option<Self>> {
        let Some((default_branch, tip)) = head_of(forge, project)? else {
            part.leave("It is empty. Push a first commit, and run this again.");
            return Ok(None);
        };
        let is_pending = forge.file(project.id, &default_branch, FILE_NAME)?.is_none();
        if is_pending && forge.file(project.id, &default_branch, PROJECT_LIST)?.is_some() {
            part.notes.push(format!(
                "It has {PROJECT_LIST}, as a gate does, so it is left alone. If it is no gate, run \
                 `charter init` in it."
            ));
            return Ok(None);
        }
        let earlier = is_pending.then(|| forge.deliveries()?.own_request_from(project.id, BRANCH));
        let (charter, finding) = match earlier.transpose()?.flatten() {
            None if is_pending => {
                if let Some(Request { web_url, .. }) = open_request(forge, project)? {
                    part.leave(format_args!(
                        "Somebody else has opened {web_url} from `{BRANCH}`. Once that is merged, \
                         run this again."
                    ));
                    return Ok(None);
                }
                let charter = propose(forge, project, &default_branch, tip, init, part)?;
                let finding = checks::readiness(&charter);
                (charter, finding)
            }
            None => checks::charter(forge, project.id, &default_branch)?,
            Some(request) if request.state == RequestState::Opened => {
                part.leave(format_args!("Review and merge {}", request.web_url));
                checks::charter(forge, project.id, BRANCH)?
            }
            Some(request) => {
                let (url, state) = (request.web_url, request.state);
                part.leave(format_args!(
                    "It has no charter, and {url} is {state}. Reopen that, or run `charter init`."
                ));
                return Ok(None);
            }
        };
        // That it only observes is no news here.
        part.settle((finding.status != Severity::Note).then_some(finding), |_, _| false);
        Ok(Some(Self { default_branch, charter, is_pending }))
    }

    /// Refuses a charter that the gate's account cannot work with.
    pub fn expect_gate(&self, gate: &Username, part: &mut Part<'_>) -> Result<()> {
        if let Some(clash) = checks::gate_account(&self.charter, gate) {
            return Err(Error::new(format_args!("`{gate}` is one of its agents or owners"))
                .remedy(clash.fix.unwrap_or_default()));
        }
        match &self.charter.gate_account {
            Some(stated) if stated == gate => {}
            Some(stated) => {
                let problem = format!("its `gate_account` is `{stated}`, and not `{gate}`");
                return Err(Error::new(problem).remedy("correct the charter or --gate-account"));
            }
            None => part.leave(format_args!("Add `gate_account: \"{gate}\"` to {FILE_NAME}.")),
        }
        Ok(())
    }
}

fn open_request(forge: &dyn Forge, project: &Project) -> Result<Option<Request>> {
    if tip_of(forge, project, BRANCH)?.is_none() {
        return Ok(None);
    }
    let open = RequestFilter { state: Some(RequestState::Opened), ..RequestFilter::default() };
    let all = forge.requests(Scope::Project(project.id), open)?;
    Ok(all.into_iter().find(|it| it.source_branch == BRANCH && !it.is_fork))
}

fn propose<'a>(
    forge: &'a dyn Forge,
    project: &Project,
    target: &str,
    tip: Oid,
    init: &dyn Fn(&Repo) -> Result<Scaffold>,
    part: &mut Part<'a>,
) -> Result<Charter> {
    let repo = Repo::copy_of(forge.remote(project), &tip)?;
    lay_out_ci_files(&repo, &tip)?;
    let (files, tasks) = init(&repo)?.into_commit(&repo, &tip)?;
    let text = files.iter().find(|(path, _)| *path == FILE_NAME).map_or("", |(_, text)| text);
    let charter = Charter::load(FILE_NAME, text.as_bytes())?;

    let (project, target) = (project.clone(), target.to_owned());
    match tip_of(forge, &project, BRANCH)? {
        Some(pushed) => refuse_other_work(&repo, &pushed, &files)?,
        None => {
            let (paths, project) = (Vec::from_iter(files.iter().map(|it| it.0)), project.clone());
            part.add(
                format_args!("push {} to the branch `{BRANCH}`", paths.join(", ")),
                move || push(forge, &project, BRANCH, Some(&tip), TITLE, &files),
            );
        }
    }
    let (noun, description) = (forge.host().request_noun(), describe(&tasks));
    part.add_with_url(format_args!("open a {noun} from `{BRANCH}`"), move || {
        let (project, target, description) = (project.id, &*target, &*description);
        let new = NewRequest { project, branch: BRANCH, target, title: TITLE, description };
        Ok(Some(forge.deliveries()?.open_request(new)?.web_url))
    });
    part.leave(format_args!("Do what the {noun}'s description lists, and then merge it."));
    Ok(charter)
}

/// `init` reads these from the working tree, which a scratch repository lacks.
fn lay_out_ci_files(repo: &Repo, tip: &Oid) -> Result<()> {
    let is_read = |path: &RepoPath| {
        let is_in_folder =
            path.as_str().rsplit_once('/').is_some_and(|it| it.0 == workflow::FOLDER);
        let is_workflow = is_in_folder && workflow::is_workflow(path.as_str());
        path.as_str() == ci_file::NAME || (is_workflow && !path.as_str().contains(['\\', ':']))
    };
    let cannot = "cannot write to a temporary folder";
    fs::create_dir_all(repo.root().join(workflow::FOLDER)).context(cannot)?;
    for path in repo.list_files(tip)?.into_iter().filter(is_read) {
        let bytes = repo.read_file(tip, &path, limits::YAML_FILE)?.unwrap_or_default();
        fs::write(repo.root().join(path.as_str()), bytes).context(cannot)?;
    }
    Ok(())
}

/// Anybody can make a branch of that name, and the request would put an owner's name to it.
fn refuse_other_work(repo: &Repo, pushed: &Oid, files: &[(&str, String)]) -> Result<()> {
    let mut is_ours = repo.paths_changed_by(pushed)?.len() == files.len();
    for (path, text) in files {
        let found = repo.read_file(pushed, &(*path).into(), limits::YAML_FILE)?;
        is_ours &= found.as_deref() == Some(text.as_bytes());
    }
    is_ours.then_some(()).ok_or_else(|| {
        Error::new(format_args!("the branch `{BRANCH}` holds something else"))
            .remedy("delete or rename it, and run this again")
    })
}

/// The tasks quote names from the project. In a block of code, a host takes none for a command.
fn describe(tasks: &[String]) -> String {
    let mut text = "This adds a charter in observe mode: the gate records what it would do, and \
                    merges nothing. Before you merge this:\n\n"
        .to_owned();
    for (number, task) in (1..).zip(tasks) {
        let task = format!("{number}. {}\n", task.trim_end());
        text.extend(task.split('\n').map(|line| format!("    {}\n", printable(line))));
    }
    text
}
