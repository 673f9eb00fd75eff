//! What each form of `init` writes, and what it leaves for a person to do.

use super::charter_file;
use super::choices::{Choices, EXAMPLE_IMAGE, Image};
use super::ci_file::{self, CiFile};
use super::fit::Fit;
use super::risk_limit::RiskLimit;
use super::scanners::{self, Presence};
use super::syntax::quoted;
use crate::base::{Error, Privilege, Result, text};
use crate::change::Repo;
use crate::flows;
use crate::policy;

macro_rules! shipped {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))
    };
}

const JOBS: &str = ".gitlab/ci/charter.yml";
const SCANNERS: &str = ".gitlab/ci/scanners.yml";

/// Each flow's name in the charter, its place, and its text.
const FLOWS: [(&str, &str, &str); 5] = [
    ("builder", ".gitlab/duo/flows/builder.yml", shipped!("flows/builder.yml")),
    ("medic", ".gitlab/duo/flows/medic.yml", shipped!("flows/medic.yml")),
    ("chronicler", ".gitlab/duo/flows/chronicler.yml", shipped!("flows/chronicler.yml")),
    ("warden", ".gitlab/duo/flows/warden.yml", shipped!("flows/warden.yml")),
    ("counsel", ".gitlab/duo/agents/counsel.yml", shipped!("flows/counsel.yml")),
];

/// Without it, a job that has no `rules` of its own stays out of merge request pipelines.
const WORKFLOW: &str = r#"workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always
"#;

#[derive(Debug, Default)]
pub struct Scaffold {
    pub(super) files: Vec<(&'static str, String)>,
    pub(super) steps: Vec<String>,
}

impl Scaffold {
    pub fn project(repo: &Repo, choices: &Choices) -> Result<Self> {
        let fit = Fit::of(repo, &choices.agents)?;
        let mut scaffold = Self::default();
        scaffold.add_charter(repo, &fit, choices, None)?;
        scaffold.files.push((JOBS, shipped!("ci-templates/charter.yml").into()));
        let has_scanners = scaffold.add_scanners(&fit.ci);
        scaffold.add_includes(&fit.ci, choices, has_scanners);
        scaffold.steps.extend(fit.ci.unkept.iter().map(|(job, report)| {
            format!(
                "Add the {report} report of `{job}` to its `artifacts:paths`, with `when: always`. \
                 Charter cannot read a file that is only under `artifacts:reports`."
            )
        }));
        scaffold.steps.extend(fit.ci.kept_on_success.iter().map(|job| {
            format!("Set `artifacts:when: always` on `{job}`, so that it keeps its reports when it fails.")
        }));
        scaffold.step("Merge these files, then set up the gate project: `charter init --gate`.");
        Ok(scaffold)
    }

    pub fn gate(root: &std::path::Path, choices: &Choices) -> Result<Self> {
        if root.join(policy::FILE_NAME).exists() {
            return Err(Error::new("this project has a charter, so it cannot be the gate project")
                .remedy(
                    "run this in a new, empty project: the merge token must not meet any code",
                ));
        }
        let mut scaffold = Self::default();
        let image = scaffold.image(choices);
        let pipeline = shipped!("ci-templates/gate/pipeline.yml").replace(EXAMPLE_IMAGE, image);
        scaffold.files = vec![
            (ci_file::NAME, pipeline),
            ("jobs.yml", shipped!("ci-templates/gate/jobs.yml").into()),
            ("projects.txt", shipped!("ci-templates/gate/projects.txt").into()),
        ];
        scaffold.step("List the projects to serve in projects.txt, and push these files.");
        scaffold.step(
            "In Settings > CI/CD > Variables, let no one use pipeline variables, and add \
             CHARTER_TOKEN, protected and masked.",
        );
        scaffold.step("Add a pipeline schedule, such as `17 */6 * * *`, and a trigger token for `charter-wake`.");
        scaffold.step("Run `charter doctor` on each project.");
        Ok(scaffold)
    }

    pub fn flows(repo: &Repo, choices: &Choices) -> Result<Self> {
        let mut scaffold = Self::default();
        scaffold.add_charter(
            repo,
            &Fit::of(repo, &choices.agents)?,
            choices,
            Some(&flows_section()),
        )?;
        scaffold.files.extend(FLOWS.map(|(_, path, text)| (path, text.into())));
        let config = shipped!("flows/agent-config.yml");
        scaffold.files.push((".gitlab/duo/agent-config.yml", config.into()));
        scaffold.step("Create each flow in the AI Catalog, enable it, and add its triggers.");
        scaffold
            .step("List Builder's and Medic's accounts under `agents`, and as their `account`.");
        scaffold.step("Run `charter flows lint`, then `charter doctor`.");
        Ok(scaffold)
    }

    fn step(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    fn image<'a>(&mut self, choices: &'a Choices) -> &'a str {
        let Some(Image(name)) = &choices.image else {
            self.step(format!(
                "Build charter's Dockerfile, and put your image in place of {EXAMPLE_IMAGE}."
            ));
            return EXAMPLE_IMAGE;
        };
        name
    }

    fn add_charter(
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

    /// False if the pipeline needs nothing of the shipped scanners.
    fn add_scanners(&mut self, ci: &CiFile) -> bool {
        for scanner in scanners::SCANNERS.iter().filter(|it| ci.presence(it) == Presence::Included)
        {
            self.step(format!(
                "The pipeline includes a {} scanner already. Check that it runs in merge request \
                 pipelines, and keeps its report under `artifacts:paths`, with `when: always`.",
                scanner.evidence
            ));
        }
        let text = scanners::text(|scanner| ci.presence(scanner));
        text.map(|text| self.files.push((SCANNERS, text))).is_some()
    }

    fn add_includes(&mut self, ci: &CiFile, choices: &Choices, has_scanners: bool) {
        let mut text = String::new();
        if !ci.mentions(JOBS) {
            text += "include:\n";
            if has_scanners && !ci.mentions(SCANNERS) {
                let stage = quoted(ci.scanner_stage());
                text += &format!("  - local: {SCANNERS}\n    inputs:\n      stage: {stage}\n");
            }
            let image = self.image(choices);
            text += &format!("  - local: {JOBS}\n    inputs:\n      image: {image}\n");
            if !ci.has_workflow {
                text = format!("{text}\n{WORKFLOW}");
            }
        }
        if ci.exists() && !text.is_empty() {
            let merge = if ci.has_include() { ", joining its `include` list" } else { "" };
            self.step(format!("Add to {}{merge}:\n\n{text}", ci_file::NAME));
            if ci.has_workflow && !ci.mentions("merge_request_event") {
                self.step("Check that `workflow:rules` lets merge request pipelines run.");
            }
        }
        self.files.push((ci_file::NAME, text));
    }
}

/// The grants are derived from the flows, so the two cannot drift apart.
fn flows_section() -> String {
    let entry = |(name, path, text): (&str, &str, &str)| {
        let least = flows::powers(&path.into(), text.as_bytes()).unwrap_or_default().least();
        let privileges = least.iter().map(Privilege::to_string).collect::<Vec<_>>().join(", ");
        let in_default_place = policy::Flow::default().file(name).as_str() == path;
        let file = if in_default_place { String::new() } else { format!("file: {path}, ") };
        format!("  {name}: {{{file}privileges: [{privileges}]}}\n")
    };
    format!(
        "flows:\n{}# Once these two flows are enabled, the gate can start them:\n\
         # repair: {{flow: medic, attempts: 2}}\n# chronicle: {{flow: chronicler}}\n",
        FLOWS.map(entry).concat()
    )
}
