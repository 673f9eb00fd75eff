//! What a repository's files and history say about the charter that suits it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::ci_file::CiFile;
use crate::base::{EvidenceKind, Oid, RepoPath, Result, limits, text};
use crate::change::role::Role;
use crate::change::{Commit, Repo};
use crate::policy::built_in_protection;

const RECENT_MERGES: u64 = 300;
const MOST_HUMANS: usize = 30;

/// A word of an email's local part that marks a machine.
const MACHINE_WORDS: &str = "bot bots ci agent ai duo renovate dependabot claude codex copilot \
    cursoragent devin gemini jenkins gitlab github actions automation noreply release root";

/// Top-level folders that build the product or describe where it runs.
const OPERATIONS: &str = "ansible build charts ci deploy deployment deployments helm infra \
    infrastructure k8s kubernetes ops scripts terraform tofu";

/// The extensions for which GitLab's stock SAST template makes a job.
const SCANNED: &str = "c cc cjs cls cpp cs cxx ex go groovy h hpp java js jsx kt m mjs php py rb \
    scala swift ts tsx";

#[derive(Debug, Default)]
pub struct Fit {
    pub humans: Vec<String>,
    pub allow: BTreeSet<String>,
    pub protect: BTreeSet<String>,
    pub uncounted: BTreeSet<String>,
    pub evidence: BTreeSet<EvidenceKind>,
    pub ci: CiFile,
}

impl Fit {
    pub fn of(repo: &Repo) -> Result<Self> {
        let head = repo.resolve("HEAD")?;
        let files =
            head.as_ref().map(|head| repo.list_files(head)).transpose()?.unwrap_or_default();
        let ci = CiFile::read(repo, head.as_ref(), &files)?;
        let mut fit = Self { evidence: ci.reports.clone(), ci, ..Self::default() };
        // The scanners that `init` adds find secrets in any repository.
        fit.evidence.insert(EvidenceKind::Secrets);
        files.iter().for_each(|file| fit.add_file(file));
        if let Some(head) = &head {
            fit.humans = humans(&recent_commits(repo, head)?);
            let attributes = repo.read_file(head, &".gitattributes".into(), limits::YAML_FILE);
            let attributes = attributes.ok().flatten().unwrap_or_default();
            fit.uncounted.extend(text::decode(&attributes).lines().filter_map(marked_generated));
        }
        Ok(fit)
    }

    fn add_file(&mut self, file: &RepoPath) {
        let (role, extension) = (Role::of(file), file.extension());
        if role == Role::Source && is_listed(SCANNED, &extension) {
            self.evidence.insert(EvidenceKind::Sast);
        }
        let top = file.as_str().split_once('/').map(|(top, _)| top);
        let place = top.map_or_else(|| format!("/*.{extension}"), |top| format!("/{top}/"));
        if !is_literal(top.unwrap_or(&extension)) || place.starts_with("/.") {
            return;
        }
        if top.is_some_and(|top| is_listed(OPERATIONS, &top.to_ascii_lowercase())) {
            self.protect.insert(place);
        } else if top.is_none() && is_licence(file.file_name()) {
            self.protect.insert(format!("/{}", file.file_name()));
        } else if role == Role::Generated {
            self.uncounted.extend(generated_pattern(file));
        } else if role == Role::Lockfile && is_literal(file.file_name()) {
            self.uncounted.insert(file.file_name().into());
        } else if matches!(role, Role::Source | Role::Test | Role::Docs)
            && (top.is_some() || file.file_name().contains('.'))
            && !self.allow.contains(&place)
            && built_in_protection(file).is_none()
        {
            self.allow.insert(place);
        }
    }
}

fn is_licence(name: &str) -> bool {
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    is_listed("copying licence license", &stem.to_ascii_lowercase()) && is_literal(name)
}

fn is_listed(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}

/// Whether it means only itself in a pattern.
fn is_literal(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._-/ ".contains(c))
}

/// The ending or the folder that makes the file count as generated.
fn generated_pattern(file: &RepoPath) -> Option<String> {
    let is_generated = |probe: String| Role::of(&probe.as_str().into()) == Role::Generated;
    let (path, name) = (file.as_str(), file.file_name());
    let endings = name.rmatch_indices(['.', '_', '-']).filter_map(|(at, _)| name.get(at..));
    let mut endings = endings.filter(|ending| is_literal(ending));
    if let Some(ending) = endings.find(|ending| is_generated(format!("x{ending}"))) {
        return Some(format!("*{ending}"));
    }
    let mut folders = path.match_indices('/').filter_map(|(at, _)| path.get(..=at));
    let folder = folders.find(|folder| is_generated(format!("{folder}x")))?;
    is_literal(folder).then(|| format!("/{folder}"))
}

fn marked_generated(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let pattern = words.next().filter(|pattern| is_literal(&pattern.replace('*', "")))?;
    let marks = ["linguist-generated", "gitlab-generated"];
    words.any(|word| marks.contains(&word.trim_end_matches("=true"))).then(|| pattern.into())
}

fn recent_commits(repo: &Repo, head: &Oid) -> Result<Vec<Commit>> {
    let line = repo.first_parents(head, RECENT_MERGES)?;
    let oldest = line.last().unwrap_or(head);
    let mut commits = repo.commits(Some(oldest), head)?;
    commits.push(repo.commit(oldest)?);
    Ok(commits)
}

/// Exact addresses, the most active first: a whole domain could take in the team's bots.
fn humans(commits: &[Commit]) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for commit in commits.iter().filter(|commit| commit.usage_links.is_empty()) {
        for email in [&commit.author_email, &commit.committer_email] {
            *counts.entry(email.to_lowercase()).or_default() += 1;
        }
    }
    let mut people: Vec<_> = counts.into_iter().filter(|(email, _)| is_person(email)).collect();
    people.sort_by_key(|(_, count)| Reverse(*count));
    people.into_iter().take(MOST_HUMANS).map(|(email, _)| email).collect()
}

fn is_person(email: &str) -> bool {
    let Some((local, domain)) = email.split_once('@') else { return false };
    let mut words = local.split(|c: char| !c.is_alphanumeric());
    is_literal(&local.replace(['+', '\''], ""))
        && is_literal(domain)
        && !local.starts_with("service_account")
        && local != "no-reply"
        && !words.any(|word| is_listed(MACHINE_WORDS, word))
}
