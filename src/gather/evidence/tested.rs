//! The change as the pipeline saw it, which is what the lines and paths in its reports refer to.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use crate::base::{EvidenceKind, Oid, RepoPath, Result, limits};
use crate::change::{Change, ChangedFile, Commit, FileKind, Repo, Span, Status};
use crate::content::dependencies::Lockfile;
use crate::evidence::{Package, Reported};

pub struct Tested<'a> {
    pub repo: &'a Repo,
    pub span: Span,
    pub(super) files: Cow<'a, [ChangedFile]>,
    /// The change's own commits.
    pub(super) commits: &'a [Commit],
    /// The folder in which the scanners saw the repository, if it is known.
    pub checkout: Option<PathBuf>,
    /// The commit whose reports are the baseline. If it is not known, it may be the merge base or
    /// the target's tip.
    pub baseline: Option<Oid>,
    /// Whether each report says which job wrote it, and not just where it lay on disk.
    pub names_jobs: bool,
    /// By how many lines the target's own changes may have moved a line of a file.
    shifts: HashMap<RepoPath, u32>,
    /// By path, and by whether it is the file before the change.
    lockfiles: RefCell<HashMap<(RepoPath, bool), Lockfile>>,
}

impl<'a> Tested<'a> {
    /// `ran_on` is the pipeline's commit. It differs from the head in a merged-results pipeline,
    /// and when `span` is what landed. One that cannot be fetched any more is taken for the head.
    pub fn new(
        repo: &'a Repo,
        span: &Span,
        change: &'a Change,
        ran_on: Option<&Oid>,
    ) -> Result<Self> {
        let (mut span, mut files) = (span.clone(), Cow::Borrowed(&change.files[..]));
        let other = ran_on.filter(|commit| **commit != span.head);
        if let Some(Ok([head])) = other.map(|commit| repo.fetch([commit.as_str()])) {
            let is_own = |id: &Oid| change.commits.iter().any(|own| own.id == *id);
            span = match &repo.commit(&head)?.parents[..] {
                [target, own] if is_own(own) && !is_own(&head) => {
                    Span { target: target.clone(), base: target.clone(), head, ..span }
                }
                _ => repo.span(&span.target_name, span.target, head)?,
            };
            files = repo.read_diff(&span.base, &span.head, |_, _| ())?.0.files.into();
        }
        let (checkout, baseline, names_jobs, shifts, lockfiles) = Default::default();
        let commits = &change.commits;
        Ok(Self { repo, span, files, commits, checkout, baseline, names_jobs, shifts, lockfiles })
    }

    /// For reports that may be of the head or of some merge of it with the target.
    pub fn allow_for_a_merge(&mut self) -> Result<()> {
        let (gained, _) = self.repo.read_diff(&self.span.base, &self.span.target, |_, _| ())?;
        for file in &gained.files {
            let shift = u32::try_from(file.added.max(file.deleted)).unwrap_or(u32::MAX);
            self.shifts.extend(file.paths().map(|path| (path.clone(), shift)));
        }
        Ok(())
    }

    pub(super) fn changed_paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().map(|file| &file.path)
    }

    pub(super) fn exists(&self, path: &RepoPath) -> Result<bool> {
        self.repo.has_file(&self.span.head, path)
    }

    pub(super) fn file(&self, path: &RepoPath) -> Option<&ChangedFile> {
        self.files.get(self.files.binary_search_by(|file| file.path.cmp(path)).ok()?)
    }

    pub(super) fn old_path<'p>(&'p self, path: &'p RepoPath) -> &'p RepoPath {
        match self.file(path).map(|file| &file.status) {
            Some(Status::Renamed { from }) => from,
            _ => path,
        }
    }

    /// A finding without a line, or one about the whole file, concerns any change to the file.
    pub(super) fn touches(&self, finding: &Reported, path: &RepoPath) -> bool {
        let Some(file) = self.file(path) else { return false };
        // Such scanners put 1 where they have no line.
        let has_lines =
            !matches!(finding.kind, EvidenceKind::Dependencies | EvidenceKind::Container);
        let Some(first) = finding.line.filter(|_| has_lines && file.kind == FileKind::Text) else {
            return true;
        };
        let shift = self.shifts.get(self.old_path(path)).copied().unwrap_or(0);
        let last = finding.end_line.unwrap_or(first).max(first).saturating_add(shift);
        let first = first.saturating_sub(shift);
        let next = file.added_lines.partition_point(|added| added.end <= first);
        file.added_lines.get(next).is_some_and(|added| added.start <= last)
    }

    /// The commits that the baseline may be of.
    pub(super) fn baseline_commits(&self) -> Vec<&Oid> {
        let mut commits =
            self.baseline.as_ref().map_or(vec![&self.span.base, &self.span.target], |it| vec![it]);
        commits.dedup();
        commits
    }

    /// Empty for a link, a submodule or a file past the limit, which then holds no old version.
    pub(super) fn content(&self, commit: &Oid, path: &RepoPath) -> Vec<u8> {
        self.repo.read_file(commit, path, limits::CHANGED_TEXT).ok().flatten().unwrap_or_default()
    }

    /// Whether the lockfile or manifest resolved to this version before the change.
    pub(super) fn already_held(&self, path: &RepoPath, package: &Package) -> bool {
        self.holds(path, self.file(path).is_some(), package)
    }

    pub(super) fn holds_now(&self, path: &RepoPath, package: &Package) -> bool {
        self.holds(path, false, package)
    }

    fn holds(&self, path: &RepoPath, before: bool, package: &Package) -> bool {
        let mut lockfiles = self.lockfiles.borrow_mut();
        let lockfile = lockfiles.entry((path.clone(), before)).or_insert_with(|| {
            let now = self.content(&self.span.head, path);
            let old = before.then(|| self.content(&self.span.base, self.old_path(path)));
            Lockfile::new(path, old.as_ref().unwrap_or(&now), &now)
        });
        lockfile.already_held(package)
    }
}
