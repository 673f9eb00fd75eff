//! The checkout in which an agent works, judged by the charter on its target branch.

use std::path::Path;

use bstr::ByteSlice;

use super::Limits;
use crate::base::{Error, Family, RepoPath, Result, Rule, Username, limits};
use crate::change::{Branch, Change, ChangedFile, CiHints, Content, Repo};
use crate::gather::{self, OtherProjects, TargetCharter};
use crate::judge::{Breach, Facts, Verdict, examine};
use crate::policy::Charter;
use crate::spend::Usage;

/// What the command line and a CI job say about the work.
pub struct Setting {
    pub target: Option<String>,
    pub account: Option<Username>,
    pub ci_user: Option<Username>,
    pub ci_file: String,
    pub ci: CiHints,
    pub other_projects: &'static dyn OtherProjects,
}

impl Setting {
    pub fn limits(&self, charter: Charter) -> Limits {
        Limits::new(charter, self.account.as_ref(), self.ci_user.as_ref())
    }

    fn target_in(&self, repo: &Repo) -> Result<Branch> {
        repo.use_ci(&self.ci);
        repo.target_of_checkout(self.target.as_deref().or(self.ci.target_branch.as_deref()))
    }
}

pub struct Checkout<'a> {
    pub repo: Repo,
    pub target: Branch,
    pub limits: Limits,
    ci_file: &'a str,
}

impl<'a> Checkout<'a> {
    /// Where the target has no charter, the built-in one applies.
    pub fn open(repo: Repo, setting: &'a Setting) -> Result<Self> {
        let target = setting.target_in(&repo)?;
        let charter =
            TargetCharter::read(&repo, &target.tip, setting.other_projects)?.into_option()?;
        let limits = setting.limits(charter.map_or_else(Charter::built_in, Ok)?);
        Ok(Self { repo, target, limits, ci_file: &setting.ci_file })
    }

    pub fn with_charter(repo: Repo, setting: &'a Setting, charter: Charter) -> Result<Self> {
        let (target, limits) = (setting.target_in(&repo)?, setting.limits(charter));
        Ok(Self { repo, target, limits, ci_file: &setting.ci_file })
    }

    /// The innermost checkout around `path` that has a charter: a submodule has none, and answers
    /// to its parent's. Failing that, the one that also holds `cwd`, the agent's own folder.
    pub(super) fn around(path: &Path, cwd: &Path, setting: &'a Setting) -> Result<Option<Self>> {
        let mut own = None;
        for root in path.ancestors().filter(|folder| folder.join(".git").exists()) {
            match Repo::open(root).and_then(|repo| Self::open(repo, setting)) {
                Ok(checkout) if !checkout.limits.charter.is_built_in() => {
                    return Ok(Some(checkout));
                }
                opened if own.is_none() && cwd.starts_with(root) => own = Some(opened),
                _ => {}
            }
            if let Some(Err(error)) = own {
                return Err(error);
            }
        }
        own.transpose()
    }

    /// All the work so far, committed or not. No work yet is no breach.
    pub fn judge_work(&self, usage: Option<Usage>) -> Result<Verdict> {
        let head = self.repo.resolve("HEAD")?.ok_or_else(|| {
            Error::new("the current branch has no commit").remedy("start it from the target branch")
        })?;
        let mut span = self.repo.span(&self.target.name, self.target.tip.clone(), head)?;
        let uncommitted = self.repo.working_tree()?.commit(&mut span)?;
        let repo = uncommitted.as_ref().unwrap_or(&self.repo);
        let mut verdict =
            self.limits.judge(gather::change_facts(repo, &span, self.ci_file)?, usage);
        verdict.breaches.retain(|breach| breach.rule != Rule::EmptyChange);
        Ok(verdict)
    }

    /// The breaches of the rules about paths that an edit of these files would be. The other rules
    /// wait until the work is whole, because half-done work trips some that the finished work does not.
    pub(super) fn judge_paths<'p>(
        &self,
        paths: impl Iterator<Item = &'p RepoPath>,
        new_text: impl Fn(&RepoPath) -> Option<String>,
    ) -> Result<Vec<Breach>> {
        let ci_files = gather::ci_files(&self.repo, &self.target.tip, self.ci_file)?;
        let judge = |files: Vec<ChangedFile>, examination| {
            let facts = Facts::of(None, Change { files, ..Change::default() }, examination);
            let facts = Facts { ci_files: ci_files.clone(), ..facts };
            let mut breaches = self.limits.judge(facts, None).breaches;
            breaches.retain(|breach| breach.rule.family() == Family::Path && breach.path.is_some());
            breaches
        };
        let files: Vec<_> = paths.cloned().map(ChangedFile::modified).collect();
        let examination = files.iter().map(|file| examine(file, Content::NONE)).collect();
        let mut breaches = judge(files, examination);

        // What an edit says can lift a protection, as when it only makes a linter stricter.
        let passes_with_its_text = |path: &RepoPath| {
            let new = new_text(path)?;
            let old = self.repo.read_file(&self.target.tip, path, limits::YAML_FILE).ok()??;
            let [deleted, added] = changed_lines(&old, new.as_bytes());
            let file = ChangedFile { added, deleted, ..ChangedFile::modified(path.clone()) };
            let examined = examine(&file, Content { old: &old, new: new.as_bytes(), hunks: &[] });
            // An edit that restores the target's text takes the file out of the change.
            Some(
                old == new.as_bytes()
                    || judge(vec![file], [examined].into_iter().collect()).is_empty(),
            )
        };
        breaches.retain(|breach| breach.path.as_ref().and_then(passes_with_its_text) != Some(true));
        Ok(breaches)
    }
}

/// How many lines each has from the first that differs to the last.
fn changed_lines(old: &[u8], new: &[u8]) -> [u64; 2] {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let from_the_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let same_end = from_the_end.take_while(|(old, new)| old == new).count();
    [old.len(), new.len()].map(|lines| (lines - start - same_end) as u64)
}
