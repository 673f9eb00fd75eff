//! The stock scanners that a pipeline lacks.

use serde_json::Value;

use super::syntax::one_or_many;
use crate::base::text::listed;
use crate::base::{EvidenceKind, RepoPath};
use crate::change::role::Role;

const TEMPLATE: &str = include_str!("../../ci-templates/scanners.yml");

/// The extensions for which GitLab's stock SAST template makes a job.
const SCANNED: &str = "c cc cjs cls cpp cs cxx ex go groovy h hpp java js jsx kt m mjs php py rb \
    scala swift ts tsx";

pub struct Scanner {
    pub evidence: EvidenceKind,
    /// Of GitLab's template, and in lower case of its component.
    name: &'static str,
    job: &'static str,
}

pub const SCANNERS: [Scanner; 2] = [
    Scanner { evidence: EvidenceKind::Sast, name: "SAST", job: "sast" },
    Scanner { evidence: EvidenceKind::Secrets, name: "Secret-Detection", job: "secret_detection" },
];

/// How a pipeline has a scanner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Absent,
    /// A job of its own writes the report.
    OwnJob,
    /// A component, another project's file or a conditional include, whose jobs are not known.
    Included,
    /// GitLab's template, whose job still needs the settings that keep its report.
    Template,
}

impl Scanner {
    /// In one entry of `include`.
    pub fn presence_in(&self, include: &Value) -> Presence {
        let is_named = |address: &Value, name: &str| {
            let file = address.as_str().unwrap_or_default().split('@').next().unwrap_or_default();
            let stem = file.rsplit('/').next().and_then(|file| file.split('.').next());
            stem.is_some_and(|stem| stem.eq_ignore_ascii_case(name))
        };
        let template = &include["template"];
        if is_named(template, self.name) || is_named(template, "Auto-DevOps") {
            return if include["rules"].is_null() {
                Presence::Template
            } else {
                Presence::Included
            };
        }
        let remote = include.as_str().is_some_and(|it| it.contains("://")).then_some(include);
        let mut addresses = ["component", "remote", "file"]
            .into_iter()
            .flat_map(|key| one_or_many(&include[key]))
            .chain(remote);
        match addresses.any(|address| is_named(address, self.name)) {
            true => Presence::Included,
            false => Presence::Absent,
        }
    }
}

pub fn is_scanned(file: &RepoPath) -> bool {
    listed(SCANNED, &file.extension()) && Role::of(file) == Role::Source
}

/// The shipped file without what the pipeline has already. None if that leaves nothing.
pub fn text(presence: impl Fn(&Scanner) -> Presence) -> Option<String> {
    let mut parts: Vec<_> = TEMPLATE.split_inclusive("\n\n").map(str::to_owned).collect();
    let mut is_needed = false;
    for scanner in &SCANNERS {
        let presence = presence(scanner);
        is_needed |= matches!(presence, Presence::Absent | Presence::Template);
        let include = format!("  - template: Jobs/{}.gitlab-ci.yml\n", scanner.name);
        for part in parts.iter_mut().filter(|_| presence != Presence::Absent) {
            let is_job = part.lines().any(|line| line.strip_suffix(':') == Some(scanner.job));
            *part = match presence {
                Presence::Template if is_job => part.replace("  stage: $[[ inputs.stage ]]\n", ""),
                _ if is_job => String::new(),
                _ => part.replace(&include, "").replace("include:\n\n", ""),
            };
        }
    }
    is_needed.then(|| format!("{}\n", parts.concat().trim_end()))
}
