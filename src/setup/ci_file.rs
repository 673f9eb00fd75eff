//! What `init` needs to know about a project's existing pipeline.

use std::collections::BTreeSet;

use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use crate::base::{EvidenceKind, Oid, RepoPath, Result, limits, text};
use crate::change::{Repo, ci_includes};
use crate::policy::Pattern;

pub const NAME: &str = ".gitlab-ci.yml";

/// The stock templates that produce a report, by a part of their name.
const TEMPLATES: [(&str, EvidenceKind); 2] = [
    ("Dependency-Scanning", EvidenceKind::Dependencies),
    ("Container-Scanning", EvidenceKind::Container),
];

#[derive(Debug, Default)]
pub struct CiFile {
    source: Option<String>,
    stages: Vec<String>,
    pub has_include: bool,
    pub has_workflow: bool,
    pub reports: BTreeSet<EvidenceKind>,
    /// Each job with a report that it seems not to keep in its archive, and that report.
    pub unkept: BTreeSet<(String, EvidenceKind)>,
}

/// The evidence that a key of `artifacts:reports` stands for.
fn report_kind(report_type: &str) -> Option<EvidenceKind> {
    Some(match report_type {
        "junit" => EvidenceKind::Junit,
        "sast" => EvidenceKind::Sast,
        "secret_detection" => EvidenceKind::Secrets,
        "dependency_scanning" => EvidenceKind::Dependencies,
        "container_scanning" => EvidenceKind::Container,
        "cyclonedx" => EvidenceKind::Sbom,
        "coverage_report" => EvidenceKind::Coverage,
        _ => return None,
    })
}

/// The file after its header, as lenient as GitLab about repeated keys. Null if it does not parse.
pub fn parse(source: &str) -> Value {
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    let documents = serde_saphyr::from_str_multiple_with_options(source, options);
    documents.ok().and_then(|mut documents: Vec<Value>| documents.pop()).unwrap_or_default()
}

impl CiFile {
    /// Reads the working tree's CI file, and the committed files that it includes.
    pub fn read(repo: &Repo, head: Option<&Oid>, files: &[RepoPath]) -> Result<Self> {
        let mut ci = Self::default();
        let path = repo.root().join(NAME);
        if !path.is_file() {
            return Ok(ci);
        }
        if let Some(head) = head {
            let includes = ci_includes(repo, head, &NAME.into())?;
            let patterns: Vec<_> = includes.iter().filter_map(|i| Pattern::parse(i)).collect();
            for file in files.iter().filter(|file| patterns.iter().any(|p| p.matches(file))) {
                let bytes = repo.read_file(head, file, limits::YAML_FILE)?.unwrap_or_default();
                ci.add(&text::decode(&bytes));
            }
        }
        let source = text::decode(&text::read_file(&path, limits::YAML_FILE)?).into_owned();
        ci.add(&source);
        ci.source = Some(source);
        Ok(ci)
    }

    pub fn exists(&self) -> bool {
        self.source.is_some()
    }

    /// Outside comments.
    pub fn mentions(&self, words: &str) -> bool {
        let mut lines = self.source.iter().flat_map(|source| source.lines());
        lines.any(|line| line.split('#').next().is_some_and(|code| code.contains(words)))
    }

    /// The stock scanners ask for `test`, which a pipeline with stages of its own may lack.
    pub fn scanner_stage(&self) -> &str {
        let own = self.stages.iter().find(|stage| !stage.starts_with('.'));
        own.filter(|_| !self.stages.iter().any(|stage| stage == "test")).map_or("test", |s| s)
    }

    fn add(&mut self, source: &str) {
        let Value::Object(top) = parse(source) else { return };
        self.has_workflow |= top.contains_key("workflow");
        if let Some(include) = top.get("include").map(Value::to_string) {
            self.has_include = true;
            let included = TEMPLATES.iter().filter(|(name, _)| include.contains(name));
            self.reports.extend(included.map(|(_, kind)| *kind));
        }
        if let Some(Value::Array(stages)) = top.get("stages") {
            self.stages = stages.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        }
        for (job, artifacts) in top.iter().map(|(job, keys)| (job, &keys["artifacts"])) {
            let types = artifacts["reports"].as_object().into_iter().flat_map(|all| all.keys());
            for kind in types.filter_map(|report_type| report_kind(report_type)) {
                self.reports.insert(kind);
                if artifacts["paths"].is_null() || artifacts["when"] != "always" {
                    self.unkept.insert((job.clone(), kind));
                }
            }
        }
    }
}
