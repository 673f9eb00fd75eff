//! `charter version`

use std::collections::HashSet;

use super::Answer;
use super::connect::Connect;
use super::output::{self, Format};
use super::source::RepoArg;
use crate::base::text::printable;
use crate::base::{Error, Oid, Result};
use crate::change::Repo;
use crate::delivery::release::Candidate;
use crate::delivery::version::{Next, Versions, tag_prefix};
use crate::forge::CiVariables;

/// Print the tag of the next version, or nothing if no release is needed
///
/// The tags come from the host in a CI job or with --project, and otherwise from the repository.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter version --title 'feat: add wish lists'")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// What `version` and `release` are asked about.
#[derive(Debug, clap::Args)]
pub struct Subject {
    /// A conventional title [default: those of the requests merged since the last release]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    title: Option<String>,

    /// The commit to release [default: the CI job's commit, else HEAD]
    #[arg(long, value_name = "REF")]
    commit: Option<String>,

    /// What version tags start with [default: as the last one does, else `v`]
    #[arg(long, value_name = "TEXT", value_parser = tag_prefix)]
    tag_prefix: Option<String>,

    #[command(flatten)]
    repo: RepoArg,

    #[command(flatten)]
    pub connect: Connect,
}

pub fn run(Args { subject, format }: Args) -> Result<Answer> {
    let ci = subject.connect.ci();
    let is_in_ci = ci.api_url.is_some() && ci.project.is_some();
    let next = if is_in_ci || subject.connect.project.is_some() {
        subject.on_host(|candidate| Ok(candidate.plan()?.next))?
    } else {
        subject.next_from_clone()?
    };
    if format == Format::Text && next.tag.is_none() {
        output::note(&format!("no release: {}", next.reason));
    }
    format.print(&next, |next| {
        next.tag.iter().map(|tag| format!("{}\n", printable(tag))).collect()
    })?;
    Ok(Answer::Yes)
}

impl Subject {
    pub fn on_host<T>(&self, work: impl FnOnce(Candidate) -> Result<T>) -> Result<T> {
        let forge = &*self.connect.forge_as_job()?;
        let project = forge.project_id(&self.connect.project_or_own()?)?;
        let name = commit_name(self.commit.as_deref(), &self.ci());
        let commit = &match name.parse() {
            Ok(id) => id,
            Err(_) => commit_named(&self.repo.open()?, &name)?,
        };
        let (title, tag_prefix) = (self.title(), self.tag_prefix.as_deref());
        let target = self.ci().target_branch;
        work(Candidate {
            forge,
            host: forge.deliveries()?,
            project,
            commit,
            title,
            tag_prefix,
            target_branch: target.as_deref(),
            is_on_default_branch: self.is_on_default_branch(),
        })
    }

    fn next_from_clone(&self) -> Result<Next> {
        let repo = self.repo.open()?;
        if repo.is_shallow() {
            return Err(Error::new("a shallow clone may lack the tag of the last version")
                .remedy("run `git fetch --unshallow --tags`, or ask the host with --project"));
        }
        let tags = repo.tags(None)?.into_iter().map(|tag| (tag.name, tag.commit));
        let versions = Versions::new(tags, self.tag_prefix.as_deref());
        let title = self.title().ok_or_else(|| {
            Error::new("without the host, the request's title is not known")
                .remedy("give it with --title")
        })?;
        let own = match repo.resolve("HEAD")? {
            // A repository without a commit has no history to look in.
            None if self.commit.is_none() => Vec::new(),
            _ => repo.tags(Some(&commit_named(
                &repo,
                &commit_name(self.commit.as_deref(), &self.ci()),
            )?))?,
        };
        let own: HashSet<_> = own.into_iter().map(|tag| tag.name).collect();
        let versions = versions.on_line(self.is_on_default_branch(), |tag| own.contains(&tag.name));
        versions.next(&[title.to_owned()])
    }

    /// The job's variables say nothing about another commit than its own.
    fn ci(&self) -> CiVariables {
        let ci = self.connect.ci();
        if self.commit.is_none() || self.commit == ci.commit { ci } else { CiVariables::default() }
    }

    fn is_on_default_branch(&self) -> bool {
        let ci = self.ci();
        ci.default_branch.is_some() && ci.target_branch.or(ci.branch) == ci.default_branch
    }

    /// `--title "$UNSET"` gives no title.
    fn title(&self) -> Option<&str> {
        self.title.as_deref().filter(|title| !title.trim().is_empty())
    }
}

pub fn commit_name(flag: Option<&str>, ci: &CiVariables) -> String {
    flag.or(ci.commit.as_deref()).unwrap_or("HEAD").to_owned()
}

pub fn commit_named(repo: &Repo, name: &str) -> Result<Oid> {
    repo.resolve(name)?.ok_or_else(|| {
        Error::new(format_args!("`{name}` is not a commit of this repository"))
            .remedy("name one with --commit, or another repository with --repo")
    })
}
