//! The files that `init` writes on any host, and the steps that it leaves for a person.

use std::path::Path;

use super::charter_file;
use super::choices::{Choices, EXAMPLE_IMAGE, Image};
use super::fit::Fit;
use super::risk_limit::RiskLimit;
use crate::base::{Error, Oid, Result, text};
use crate::change::Repo;
use crate::policy;

macro_rules! shipped {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))
    };
}
pub(super) use shipped;

#[derive(Debug, Default)]
pub struct Scaffold {
    pub(super) files: Files,
    /// In the repository.
    pub(super) steps: Vec<String>,
    /// On the host. `setup` sees to these.
    pub(super) settings: Vec<String>,
    /// A file as it would be after one of the steps, and that step's place.
    pub(super) edit: Option<(&'static str, String, usize)>,
}

/// Each path and its text.
type Files = Vec<(&'static str, String)>;

impl Scaffold {
    /// For the gate's own project.
    pub fn refuse_charter_in(root: &Path) -> Result<()> {
        if root.join(policy::FILE_NAME).exists() {
            return Err(Error::new("this project has a charter, so it cannot be the gate project")
                .remedy(
                    "run this in a new, empty project: the merge token must not meet any code",
                ));
        }
        Ok(())
    }

    /// What a request would change in `at`, and the steps that are left for its reviewer.
    pub(super) fn into_commit(mut self, repo: &Repo, at: &Oid) -> Result<(Files, Vec<String>)> {
        let mut files = Vec::new();
        for (path, text) in self.files {
            if !repo.has_file(at, &path.into())? {
                files.push((path, text));
            }
        }
        if let Some((path, text, step)) = self.edit {
            files.push((path, text));
            self.steps.remove(step);
        }
        Ok((files, self.steps))
    }

    pub(super) fn setting(&mut self, step: impl Into<String>) {
        self.settings.push(step.into());
    }

    pub(super) fn step(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    pub(super) fn image<'a>(&mut self, choices: &'a Choices) -> &'a str {
        let Some(Image(name)) = &choices.image else {
            self.step(format!(
                "Build charter's Dockerfile, and put your image in place of {EXAMPLE_IMAGE}."
            ));
            return EXAMPLE_IMAGE;
        };
        name
    }

    pub(super) fn add_charter(
        &mut self,
        repo: &Repo,
        fit: &Fit,
        choices: &Choices,
        flows: Option<&str>,
    ) -> Result<()> {
        let draft = charter_file::text(fit, choices, None, flows);
        let draft = policy::Charter::load(policy::FILE_NAME, draft.as_bytes())
            .map_err(|error| Error { place: None, ..error })?;
        let Ok(existing) = std::fs::read(repo.root().join(policy::FILE_NAME)) else {
            // A history that cannot be replayed, such as a single commit, leaves the default.
            let risk = fit
                .head
                .as_ref()
                .and_then(|head| RiskLimit::from_history(repo, head, &draft).ok()?);
            self.files.push((policy::FILE_NAME, charter_file::text(fit, choices, risk, flows)));
            self.step("Read CHARTER.yml. Check `humans`, `owners`, `agents` and `paths.allow`.");
            if let Some(bot) = charter_file::unlisted_bot(fit, choices) {
                self.step(format!(
                    "List the account of {bot} under `agents`, with `spend: none`, so that its bumps merge."
                ));
            }
            return Ok(());
        };
        self.files.push((policy::FILE_NAME, draft.source));
        // Its own keys are enough here, so no parent is read.
        let existing = text::decode(&existing);
        let existing = policy::Charter::as_stored(policy::FILE_NAME, &existing, &[]);
        if let Some(section) = flows.filter(|_| !existing.is_ok_and(|old| !old.flows.is_empty())) {
            self.step(format!("Add to CHARTER.yml:\n\n{section}"));
        }
        Ok(())
    }
}
