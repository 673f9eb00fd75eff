//! What a repository's files and history say about the charter that suits it.

use std::collections::{BTreeMap, BTreeSet};

use super::job_rules::Runs;
use super::people::People;
use super::syntax::is_literal;
use super::uncounted;
use crate::base::text::listed;
use crate::base::{EvidenceKind, Oid, RepoPath, Result, Username, limits, text};
use crate::change::role::{Language, Role};
use crate::change::{Commit, Repo};
use crate::policy::{built_in_protection, is_dependency_file};

/// How many changes of the branch count as its recent history.
pub const RECENT_CHANGES: u64 = 300;

/// Top-level folders that build the product or describe where it runs.
const OPERATIONS: &str = "ansible build charts ci deploy deployment deployments helm infra \
    infrastructure k8s kubernetes ops packaging scripts terraform tofu";

#[derive(Debug, Default)]
pub struct Fit {
    pub head: Option<Oid>,
    pub files: Vec<RepoPath>,
    pub people: People,
    pub allow: BTreeSet<String>,
    pub protect: BTreeSet<String>,
    pub uncounted: BTreeSet<String>,
    /// Manifests and lockfiles. All are protected, so allowing one lets in nothing but a bump.
    pub dependency_files: Vec<RepoPath>,
    /// Left empty for the caller, who knows the host's CI files.
    pub evidence: BTreeMap<EvidenceKind, Runs>,
}

impl Fit {
    pub fn of(repo: &Repo, agents: &[Username]) -> Result<Self> {
        let head = repo.resolve("HEAD")?;
        let files =
            head.as_ref().map(|head| repo.list_files(head)).transpose()?.unwrap_or_default();
        let mut fit = Self::default();
        files.iter().for_each(|file| fit.add_file(file));
        if let Some(head) = &head {
            fit.people = People::of(repo, head, &recent_commits(repo, head)?, agents)?;
            let attributes = repo.read_file(head, &".gitattributes".into(), limits::YAML_FILE);
            let attributes = attributes.ok().flatten().unwrap_or_default();
            let attributes = text::decode(&attributes);
            fit.uncounted.extend(attributes.lines().filter_map(uncounted::marked_generated));
        }
        Ok(Self { head, files, ..fit })
    }

    /// Whether the folder at the top of its path is in `allow`.
    pub fn allows_folder_of(&self, file: &RepoPath) -> bool {
        let top = file.as_str().split_once('/');
        top.is_some_and(|(top, _)| self.allow.contains(&format!("/{top}/")))
    }

    fn add_file(&mut self, file: &RepoPath) {
        let (role, extension) = (Role::of(file), file.extension());
        let top = file.as_str().split_once('/').map(|(top, _)| top);
        let place = top.map_or_else(|| format!("/*.{extension}"), |top| format!("/{top}/"));
        if let Some(pattern) = for_readers(file).filter(|_| built_in_protection(file).is_none()) {
            self.allow.insert(pattern);
            return;
        }
        let is_hidden =
            place.starts_with("/.") && !(top == Some(".config") && is_dependency_file(file));
        if top.is_some_and(|top| !is_literal(top)) || is_hidden {
            return;
        }
        if top.is_some_and(|top| listed(OPERATIONS, &top.to_ascii_lowercase())) {
            self.protect.insert(place);
        } else if top.is_none() && is_licence(file.file_name()) {
            self.protect.insert(format!("/{}", file.file_name()));
        } else if role == Role::Generated {
            self.uncounted.extend(uncounted::generated(file));
        } else if role == Role::Lockfile || built_in_protection(file).is_some() {
            self.add_protected_file(file, role);
        } else if top.is_none() && is_contract(file) {
            self.allow.insert(format!("/{}", file.as_str()));
        } else if top.is_some() || is_code_or_prose(file) {
            let prose = Vec::from_iter(
                uncounted::translations(file).into_iter().chain(uncounted::docs(file)),
            );
            if matches!(role, Role::Source | Role::Test | Role::Docs) || !prose.is_empty() {
                self.allow.insert(place);
            }
            self.uncounted.extend(prose.into_iter().filter(|_| role != Role::Fixture));
            self.uncounted.extend(uncounted::generated_source(file));
        }
    }

    fn add_protected_file(&mut self, file: &RepoPath, role: Role) {
        if role == Role::Lockfile && is_literal(file.file_name()) {
            self.uncounted.insert(file.file_name().into());
        }
        if is_dependency_file(file) && is_literal(file.as_str()) {
            self.dependency_files.push(file.clone());
        }
    }
}

/// The pattern for a file outside the folders of code that only people read: a sample of the
/// settings, a manual page, or one of GitHub's pages and forms for contributors.
fn for_readers(file: &RepoPath) -> Option<String> {
    const PAGES: &str = "contributing contributors code_of_conduct support translators authors \
        issue_template pull_request_template";
    let mut parts = file.file_name().split('.');
    let stem = parts.next()?.to_ascii_lowercase();
    let is_page = match (file.folder(), parts.find(|it| listed("example sample", it))) {
        ("", Some(mark)) => return Some(format!("/*.{mark}*")),
        ("", None) => {
            listed("1 5 8", &file.extension())
                || listed(".env.template .env.dist", file.file_name())
        }
        (".github", _) => listed(PAGES, &stem),
        (folder, _) => folder == ".github/ISSUE_TEMPLATE",
    };
    (is_page && is_literal(file.as_str())).then(|| format!("/{}", file.as_str()))
}

/// At the root, a file of any other kind is likely to be a tool's setting or a key.
fn is_code_or_prose(file: &RepoPath) -> bool {
    let (language, extension) = (Language::of(file, b""), file.extension());
    let is_page = matches!(language, Language::Prose | Language::Markup) || extension == "css";
    (language.is_code() || is_page) && is_literal(&extension)
}

/// It changes with the code that it describes, and `needs-review` stops a removal from it.
fn is_contract(file: &RepoPath) -> bool {
    let (stem, extension) = file.as_str().split_once('.').unwrap_or_default();
    is_literal(stem)
        && (listed("proto graphql graphqls", extension)
            || listed("openapi swagger asyncapi", stem) && listed("json yaml yml", extension))
}

fn is_licence(name: &str) -> bool {
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    listed("copying licence license", &stem.to_ascii_lowercase()) && is_literal(name)
}

fn recent_commits(repo: &Repo, head: &Oid) -> Result<Vec<Commit>> {
    let line = repo.first_parents(head, RECENT_CHANGES)?;
    let oldest = line.last().unwrap_or(head);
    let mut commits = repo.commits(Some(oldest), head)?;
    commits.push(repo.commit(oldest)?);
    Ok(commits)
}
