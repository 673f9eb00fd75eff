//! What `init` writes for GitHub, and what it leaves for a person to do.

use std::collections::BTreeSet;

use super::checks::PROJECT_LIST;
use super::choices::{Choices, EXAMPLE_IMAGE, Image};
use super::fit::Fit;
use super::scaffold::{Scaffold, shipped};
use super::syntax::quoted;
use super::uploads::Uploads;
use super::workflow::{self, Workflow, as_pattern};
use crate::base::{Error, Result};
use crate::change::Repo;
use crate::forge::CHECK_JOB;
use crate::policy::FILE_NAME;

const UPLOAD: &str = "\
- if: ${{ !cancelled() }}
  uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
  with:
    name: junit
    path: junit.xml
";

const REGISTRY_LOGIN: &str = "
      credentials:
        username: ${{ github.actor }}
        password: ${{ github.token }}
      options:";

impl Scaffold {
    /// `is_served` says that a gate repository holds the gate.
    pub fn github_project(repo: &Repo, choices: &Choices, is_served: bool) -> Result<Self> {
        let workflows = Workflow::all_in(repo.root())?;
        let uploads = Uploads::of(&workflows);
        let mut fit = Fit::of(repo, &choices.agents)?;
        fit.evidence = uploads.reports.clone();
        let mut choices = choices.clone();
        let seen = fit.people.apps.iter().filter(|app| !choices.agents.contains(app));
        choices.agents.extend(seen.cloned().collect::<Vec<_>>());

        let mut scaffold = Self::default();
        scaffold.add_charter(repo, &fit, &choices, None)?;
        let image = scaffold.pinned_image(&choices)?;
        let check = with_image(shipped!("ci-templates/github/check.yml"), image);
        scaffold.files.push((workflow::CHECK, check));
        let unread = workflows.iter().filter_map(Workflow::unreadable);
        scaffold.steps.extend(unread.map(|error| format!("Left out: {error}.")));
        scaffold.add_upload_steps(&uploads, !repo.root().join(FILE_NAME).exists());
        if is_served {
            scaffold.setting(format!(
                "Install the gate's App here, name it as `gate_account` in {FILE_NAME}, and add \
                 this repository to the gate repository's {PROJECT_LIST}."
            ));
        } else {
            scaffold.add_gate(&workflows, image);
            scaffold.add_key_steps();
        }
        scaffold.setting(
            "Merge these files. Then add two rulesets for the default branch. One restricts \
             updates and deletions, and only the gate's App and your people bypass it. The other \
             requires your tests and charter-check, and nobody bypasses it.",
        );
        scaffold.setting("Run `charter doctor` with an administrator's token.");
        Ok(scaffold)
    }

    pub(super) fn github_gate(choices: &Choices) -> Result<Self> {
        let mut scaffold = Self::default();
        let image = scaffold.pinned_image(choices)?;
        scaffold.files = vec![
            (
                workflow::GATE,
                with_image(shipped!("ci-templates/github/gate-repository.yml"), image),
            ),
            (PROJECT_LIST, shipped!("ci-templates/gate/projects.txt").into()),
        ];
        scaffold.step(format!(
            "List the repositories to serve in {PROJECT_LIST}, and push these files."
        ));
        scaffold.add_key_steps();
        scaffold
            .setting("Add a ruleset that restricts updates of the default branch to your people.");
        scaffold.setting("In each of those repositories, run `charter init --served`.");
        Ok(scaffold)
    }

    fn pinned_image<'a>(&mut self, choices: &'a Choices) -> Result<&'a str> {
        let image = self.image(choices);
        if image.contains('$') {
            return Err(Error::new("GitHub expands no variable in an image's name")
                .remedy("give --image the whole name"));
        }
        if !choices.image.as_ref().is_some_and(Image::has_digest) {
            self.step(
                "Name the image by its digest, as IMAGE@sha256:DIGEST. Whoever can move its tag \
                 would get the gate's key.",
            );
        }
        Ok(image)
    }

    fn add_upload_steps(&mut self, uploads: &Uploads, is_first_charter: bool) {
        self.steps.extend(uploads.on_success.iter().map(|path| {
            format!("In {path}, upload reports with `if: ${{{{ !cancelled() }}}}`, so that a failed job keeps them.")
        }));
        if !is_first_charter {
            return;
        }
        self.steps.extend(uploads.conditional.iter().map(|(path, kind)| {
            format!(
                "{path} uploads a {kind} report only under a condition. If that holds for every \
                 pull request, add {kind} to `evidence.require`."
            )
        }));
        if uploads.reports.is_empty() {
            self.step(format!(
                "The gate merges nothing until `evidence.require` is set. Have your tests write a \
                 report, require `[junit]`, and add this step after them:\n\n{UPLOAD}"
            ));
        }
        self.step(
            "`budgets.usd` and `carbon_g` stop an agent whose log is not among the artifacts. If \
             yours keeps none, as a hosted agent does, take those two out.",
        );
    }

    fn add_gate(&mut self, workflows: &[Workflow], image: &str) {
        let runs = |it: &&Workflow| !it.request_triggers().is_empty() || it.runs_on_branches();
        let awaited = || workflows.iter().filter(|it| it.path != workflow::GATE).filter(runs);
        if let Some(gate) = workflows.iter().find(|it| it.path == workflow::GATE) {
            let missed = list(awaited().filter(|it| !gate.follows(it)).map(Workflow::name));
            if !missed.is_empty() {
                self.step(format!("In {}, add to `workflow_run.workflows`: {missed}", gate.path));
            }
        }
        let names = list(awaited().map(Workflow::name).chain([CHECK_JOB.into()]));
        let gate = with_image(shipped!("ci-templates/github/gate.yml"), image);
        self.files.push((workflow::GATE, gate.replace("[charter-check]", &format!("[{names}]"))));
    }

    fn add_key_steps(&mut self) {
        self.setting(
            "Create a GitHub App for the gate alone, install it, and name it as `gate_account` in \
             the charter. It needs to write actions, contents, issues and pull requests, and to \
             read checks, commit statuses, deployments and members.",
        );
        self.setting(
            "Create the environment `charter`, and limit it to the default branch. Only then give \
             it the variable CHARTER_APP_CLIENT_ID and the secret CHARTER_APP_KEY.",
        );
        self.setting(
            "Add a ruleset that restricts creations, updates and deletions of the branch `ledger`, \
             and that only the App bypasses.",
        );
    }
}

fn list(names: impl Iterator<Item = String>) -> String {
    let names: BTreeSet<_> = names.map(|name| quoted(as_pattern(&name))).collect();
    Vec::from_iter(names).join(", ")
}

/// GitHub's own registry takes the job's token, which no other registry may be sent.
fn with_image(template: &str, image: &str) -> String {
    let text = template.replace(EXAMPLE_IMAGE, image);
    if !image.starts_with("ghcr.io/") {
        return text;
    }
    text.replace("\n    permissions: {}", "\n    permissions:")
        .replace("\n    permissions:", "\n    permissions:\n      packages: read # the image")
        .replace("\n      options:", REGISTRY_LOGIN)
}
