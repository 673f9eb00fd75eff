//! What `init` needs to know about a project's existing pipeline.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use super::job_rules::{Runs, is_for_pushes_only};
use super::scanners::{Presence, Scanner};
use super::syntax::one_or_many;
use crate::base::{EvidenceKind, Oid, RepoPath, Result, limits, text};
use crate::change::{Repo, ci_includes};
use crate::policy::Pattern;

pub const NAME: &str = ".gitlab-ci.yml";

/// The stock templates that produce a report, by a part of their name.
const TEMPLATES: [(&str, EvidenceKind); 2] = [
    ("Dependency-Scanning", EvidenceKind::Dependencies),
    ("Container-Scanning", EvidenceKind::Container),
];

/// The jobs of stock templates, which a pipeline may give rules of its own.
const STOCK_JOBS: [(&str, EvidenceKind); 5] = [
    ("semgrep-sast", EvidenceKind::Sast),
    ("secret_detection", EvidenceKind::Secrets),
    ("container_scanning", EvidenceKind::Container),
    ("dependency-scanning", EvidenceKind::Dependencies),
    ("gemnasium-dependency_scanning", EvidenceKind::Dependencies),
];

#[derive(Debug, Default)]
pub struct CiFile {
    source: Option<String>,
    stages: Vec<String>,
    /// The entries of every `include`.
    includes: Vec<Value>,
    /// The files that define each job.
    homes: BTreeMap<String, Vec<RepoPath>>,
    /// For which changes the pipeline lets the stock job of each kind run.
    overrides: BTreeMap<EvidenceKind, Runs>,
    pub has_workflow: bool,
    /// The reports that its jobs and templates write, and for which changes.
    pub reports: BTreeMap<EvidenceKind, Runs>,
    /// Each job with a report that it seems not to keep in its archive, and that report.
    pub unkept: BTreeSet<(String, EvidenceKind)>,
    /// Each job that keeps its reports, but not when it fails.
    pub kept_on_success: BTreeSet<String>,
    /// Each job that runs for every branch, but not in a merge request's pipeline.
    pub for_pushes_only: BTreeSet<String>,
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
        let mut top = Value::Null;
        if let Some(head) = head {
            let includes = ci_includes(repo, head, &NAME.into())?;
            let patterns: Vec<_> = includes.iter().filter_map(|i| Pattern::parse(i)).collect();
            for file in files.iter().filter(|file| patterns.iter().any(|p| p.matches(file))) {
                let bytes = repo.read_file(head, file, limits::YAML_FILE)?.unwrap_or_default();
                ci.add_file(&mut top, &text::decode(&bytes), file);
            }
        }
        let source = text::decode(&text::read_file(&path, limits::YAML_FILE)?).into_owned();
        ci.add_file(&mut top, &source, &NAME.into());
        ci.add_pipeline(&top);
        ci.source = Some(source);
        Ok(ci)
    }

    pub fn exists(&self) -> bool {
        self.source.is_some()
    }

    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    pub fn has_include(&self) -> bool {
        !self.includes.is_empty()
    }

    /// Whether it includes a file that is not in the repository, and that may have a `workflow`.
    pub fn may_inherit_workflow(&self) -> bool {
        self.includes.iter().any(|include| {
            let template = include["template"].as_str().unwrap_or_default();
            include.as_str().is_some_and(|address| address.contains("://"))
                || ["project", "remote", "component"].iter().any(|key| include.get(key).is_some())
                || ["Workflows/", "Auto-DevOps"].iter().any(|it| template.starts_with(it))
        })
    }

    pub fn presence(&self, scanner: &Scanner) -> Presence {
        let own = self.reports.contains_key(&scanner.evidence).then_some(Presence::OwnJob);
        let included = self.includes.iter().map(|include| scanner.presence_in(include));
        included.chain(own).max().unwrap_or(Presence::Absent)
    }

    pub fn runs_of_stock_job(&self, kind: EvidenceKind) -> Runs {
        self.overrides.get(&kind).cloned().unwrap_or(Runs::Always)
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

    fn add_file(&mut self, top: &mut Value, source: &str, path: &RepoPath) {
        let file = parse(source);
        if let Some(keys) = file.as_object().map(|file| file.keys()) {
            keys.for_each(|name| self.homes.entry(name.clone()).or_default().push(path.clone()));
            self.includes.extend_from_slice(one_or_many(&file["include"]));
            merge(top, &file);
        }
    }

    fn add_pipeline(&mut self, top: &Value) {
        self.has_workflow = top.get("workflow").is_some();
        let stages = one_or_many(&top["stages"]).iter().filter_map(Value::as_str);
        self.stages = stages.map(str::to_owned).collect();
        let includes = Value::from(self.includes.clone()).to_string();
        let included = TEMPLATES.iter().filter(|(name, _)| includes.contains(name));
        let own_rules = |(name, kind)| Some((kind, Runs::for_work(&extended(top, name), top)?));
        let overridden = STOCK_JOBS.into_iter().filter(|(name, _)| top.get(name).is_some());
        self.overrides = overridden.filter_map(own_rules).collect();
        self.reports = included.map(|&(_, kind)| (kind, self.runs_of_stock_job(kind))).collect();

        let names = top.as_object().into_iter().flat_map(|all| all.keys());
        let jobs = names.filter(|name| !name.starts_with('.')).map(|it| (it, extended(top, it)));
        let jobs = Vec::from_iter(jobs);
        let files = self.conditions_of_files(jobs.iter().map(|(_, job)| job), top);
        let has_children = jobs.iter().any(|(_, job)| !job["trigger"]["include"].is_null());
        for (name, job) in jobs {
            if name != "workflow" && is_for_pushes_only(&job, top) {
                self.for_pushes_only.insert(name.clone());
            }
            let of_file = |path: &RepoPath| files.get(path.as_str()).cloned();
            let own = Runs::for_work(&job, top);
            let runs = match self.homes.get(name).map(Vec::as_slice).unwrap_or_default() {
                [home] if own == Some(Runs::Always) => of_file(home).unwrap_or(own),
                // Jobs of one name in several pipelines have been merged, though they are apart.
                [_, _, ..] if has_children => Some(Runs::Always),
                _ => own,
            };
            let Some(runs) = runs else { continue };
            let artifacts = &job["artifacts"];
            for (report_type, files) in artifacts["reports"].as_object().into_iter().flatten() {
                let Some(kind) = report_kind(report_type) else { continue };
                let runs = self.reports.remove(&kind).into_iter().fold(runs.clone(), Runs::or);
                self.reports.insert(kind, runs);
                let files = one_or_many(files.get("path").unwrap_or(files));
                if !files.iter().filter_map(Value::as_str).all(|file| archives(artifacts, file)) {
                    self.unkept.insert((name.clone(), kind));
                } else if artifacts["when"] != "always" {
                    self.kept_on_success.insert(name.clone());
                }
            }
        }
    }

    /// For which changes each local file is included, or started as a child pipeline. None where
    /// no work on a merge request brings it in.
    fn conditions_of_files<'a>(
        &'a self,
        jobs: impl Iterator<Item = &'a Value>,
        top: &Value,
    ) -> BTreeMap<String, Option<Runs>> {
        let children = jobs.flat_map(|job| {
            one_or_many(&job["trigger"]["include"]).iter().map(move |it| (it, job))
        });
        let mut files = BTreeMap::new();
        for (include, holder) in self.includes.iter().map(|it| (it, it)).chain(children) {
            let Some(path) = include["local"].as_str().or(include.as_str()) else { continue };
            let path = path.trim_start_matches('/').to_owned();
            let earlier = files.remove(&path).flatten();
            files.insert(
                path,
                Runs::for_work(holder, top).into_iter().chain(earlier).reduce(Runs::or),
            );
        }
        files
    }
}

/// Whether a job's archive holds the file.
fn archives(artifacts: &Value, file: &str) -> bool {
    let file = file.trim_start_matches("./");
    let paths = one_or_many(&artifacts["paths"]).iter().filter_map(Value::as_str);
    let covers = |path: &str| {
        path == file
            || Pattern::parse(&format!("/{path}")).is_some_and(|it| it.matches(&file.into()))
    };
    paths.map(|path| path.trim_start_matches("./")).any(covers)
}

/// The job with all that it `extends` merged in.
fn extended(top: &Value, name: &str) -> Value {
    let (mut nearest_first, mut next) = (Vec::new(), vec![name]);
    while let Some(name) = next.pop() {
        if !nearest_first.contains(&name) {
            nearest_first.push(name);
            next.extend(one_or_many(&top[name]["extends"]).iter().filter_map(Value::as_str));
        }
    }
    let mut job = Value::Null;
    nearest_first.iter().rev().filter_map(|name| top.get(name)).for_each(|it| merge(&mut job, it));
    job
}

/// As GitLab merges: mappings key by key, and anything else by replacing it.
fn merge(into: &mut Value, from: &Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (into, from) => *into = from.clone(),
    }
}
