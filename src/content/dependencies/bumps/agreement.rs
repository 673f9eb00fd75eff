//! Holds the manifests and lockfiles of one change against each other.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::found::shown;
use super::locked::LockedVersions;
use super::model::{Bump, DependencyFile, Edit, PackageEdit};
use super::requests::Asked;
use crate::base::folders_above;
use crate::content::dependencies::Ecosystem;
use crate::content::dependencies::range::Range;
use crate::content::dependencies::release::Release;

/// No real lockfile has more versions of one package.
const MOST_VERSIONS: usize = 256;

/// One file, before it is held against the others of the change.
#[derive(Debug)]
pub struct Compared {
    pub(super) file: DependencyFile,
    /// `None` if it was not read.
    pub(super) claims: Option<Claims>,
}

/// What is kept of a file until all are compared.
#[derive(Debug)]
pub struct Claims {
    pub(super) ecosystem: Ecosystem,
    pub(super) asked: Asked,
    /// Before and after. A manifest has none.
    pub(super) locked: [Arc<LockedVersions>; 2],
}

impl Claims {
    fn is_lockfile(&self) -> bool {
        self.locked.iter().any(|side| !side.is_empty())
    }

    /// Whether the lockfile has a version in the range, on one side of the change.
    fn satisfies(&self, name: &str, side: usize, range: &str) -> bool {
        let Some(range) = Range::parse(range) else { return false };
        let versions = self.locked[side].of_package(name);
        let mut releases = versions.take(MOST_VERSIONS).filter_map(Release::parse);
        releases.any(|release| range.allows(&release, self.ecosystem))
    }

    fn key(&self, bump: &Bump) -> (Ecosystem, String, Option<Vec<u64>>) {
        let mut numbers = Release::parse(&bump.to).map(|release| release.numbers);
        while numbers.as_mut().and_then(|it| it.pop_if(|last| *last == 0)).is_some() {}
        (self.ecosystem, self.ecosystem.identity(&bump.package).into_owned(), numbers)
    }
}

/// Each edit that only several files show, with the index of the file that it belongs to.
pub fn disagreements(files: &[Compared]) -> Vec<(usize, Edit)> {
    let read = || {
        let indexed = files.iter().enumerate();
        indexed.filter_map(|(index, it)| Some((index, &it.file, it.claims.as_ref()?)))
    };
    let manifests = || read().filter(|(.., claims)| !claims.is_lockfile());
    let lockfiles = || read().filter(|(.., claims)| claims.is_lockfile());
    let disagrees = |name: &str| Edit::Package { name: shown(name), edit: PackageEdit::Disagrees };
    let mut edits = Vec::new();

    // A lockfile that satisfied a manifest must still do so.
    let mut by_folder = HashMap::<_, Vec<_>>::new();
    for (index, file, claims) in lockfiles() {
        by_folder.entry((claims.ecosystem, file.path.folder())).or_default().push((index, claims));
    }
    for (_, file, manifest) in manifests() {
        let nearest = folders_above(file.path.as_str())
            .chain([""])
            .find_map(|folder| by_folder.get(&(manifest.ecosystem, folder)));
        for &(index, lock) in nearest.into_iter().flatten() {
            let broken = manifest.asked.ranges.iter().filter(|(name, [old, new])| {
                lock.satisfies(name, 0, old)
                    && Range::parse(new).is_some()
                    && !lock.satisfies(name, 1, new)
            });
            edits.extend(broken.map(|(name, _)| (index, disagrees(name))));
        }
    }

    // A lockfile's copy of a range moves only with the manifest's own.
    let asked: HashSet<_> = manifests()
        .flat_map(|(.., claims)| claims.asked.bumps.iter().map(|bump| claims.key(bump)))
        .collect();
    for (index, _, lock) in lockfiles() {
        let unasked = lock.asked.bumps.iter().filter(|bump| !asked.contains(&lock.key(bump)));
        edits.extend(unasked.map(|bump| (index, disagrees(&bump.package))));
    }

    // Hashes and metadata change for a reason, which the change must show.
    let shows_a_reason = read().filter(|(_, file, _)| file.bumps.len() + file.edits.len() > 0);
    let explained: HashSet<_> = shows_a_reason.map(|(.., claims)| claims.ecosystem).collect();
    let unexplained = read().filter(|(.., claims)| !explained.contains(&claims.ecosystem));
    edits.extend(unexplained.map(|(index, ..)| (index, Edit::NoBump)));
    edits
}
