//! Where a change's files land when the target has moved them since the two parted.
//!
//! A merge takes an edit along to a file's new name, and may take a new file along with its
//! folder. Where hosts could choose differently, every place that is possible counts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Repo;
use super::blobs::Blobs;
use super::objects::Mode;
use super::pairs::Pair;
use super::similar::Originals;
use crate::base::{Oid, RepoPath, Result};

/// How alike, in percent, git needs two files to be to call them a rename.
const ALIKE: usize = 50;

/// From this likeness on, git looks no further than the one new file that has the same name.
const ALIKE_NAMESAKE: usize = 75;

/// The empty file under SHA-1 and SHA-256. A merge never follows one.
const EMPTY: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

/// Each old path, and the new ones that it may have become.
type Moves = BTreeMap<RepoPath, BTreeSet<RepoPath>>;

/// What one file of the change builds on that the target does not have.
struct Gone {
    file: Option<RepoPath>,
    /// Those above a new name, the nearest first.
    folders: Vec<RepoPath>,
}

impl Repo {
    /// Adds to each pair's `lands_at`.
    pub(super) fn follow_moves(&self, base: &Oid, target: &Oid, pairs: &mut [Pair]) -> Result<()> {
        if base == target {
            return Ok(());
        }
        let gone = pairs.iter().map(|pair| self.gone(base, target, pair));
        let gone = gone.collect::<Result<Vec<_>>>()?;
        let wanted: HashSet<_> = (gone.iter())
            .flat_map(|gone| gone.file.iter().chain(&gone.folders).map(RepoPath::as_str))
            .collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let moves = self.moves(base, target, |path| {
            wanted.contains(path.as_str()) || folders_above(path).any(|it| wanted.contains(it))
        })?;
        let mut homes = HashMap::new();
        for (pair, gone) in pairs.iter_mut().zip(&gone) {
            let renamed = gone.file.as_ref().and_then(|file| moves.get(file));
            pair.lands_at.extend(renamed.into_iter().flatten().cloned());
            for folder in gone.folders.iter().map(RepoPath::as_str) {
                let homes = homes.entry(folder).or_insert_with(|| new_homes(folder, &moves));
                let rest = &pair.path.as_str()[folder.len()..];
                let inside = |home| RepoPath::from(format!("{home}{rest}").trim_start_matches('/'));
                pair.lands_at.extend(homes.iter().map(inside));
                if !homes.is_empty() {
                    break;
                }
            }
            pair.lands_at.retain(|path| *path != pair.path);
            pair.lands_at.sort();
            pair.lands_at.dedup();
        }
        Ok(())
    }

    fn gone(&self, base: &Oid, target: &Oid, pair: &Pair) -> Result<Gone> {
        let mut gone = Gone { file: None, folders: Vec::new() };
        if pair.old.is_some() && !self.has_file(target, pair.old_path())? {
            gone.file = Some(pair.old_path().clone());
        }
        if pair.old.is_none() || pair.renamed_from.is_some() {
            for folder in folders_above(&pair.path).map(RepoPath::from) {
                let is_in = |at| -> Result<bool> {
                    Ok(self.entry(at, &folder)?.is_some_and(|entry| entry.mode == Mode::Folder))
                };
                if is_in(target)? {
                    break;
                } else if is_in(base)? {
                    gone.folders.push(folder);
                }
            }
        }
        Ok(gone)
    }

    /// Content is read only for a wanted file that was edited as it moved, or deleted.
    fn moves(&self, base: &Oid, target: &Oid, wanted: impl Fn(&RepoPath) -> bool) -> Result<Moves> {
        let (mut moves, deleted, mut added) = self.with_trees([base, target], || {
            let (mut moves, mut deleted, mut added) = (Moves::new(), Vec::new(), Vec::new());
            self.each_pair(base, target, |pair| match &pair.renamed_from {
                _ if pair.blobs().all(|id| EMPTY.contains(&id.as_str())) => {}
                Some(from) => drop(moves.insert(from.clone(), [pair.path].into())),
                None if pair.new.is_none() => deleted.push(pair),
                None if pair.old.is_none() => added.push(pair),
                None => {}
            })?;
            Ok((moves, deleted, added))
        })?;
        let mut lost: Vec<_> = deleted.iter().filter(|pair| wanted(&pair.path)).collect();

        // Most files keep their name, which spares reading all else that the target added.
        let (old_names, new_names) = (by_name(&deleted), by_name(&added));
        let only_namesake = |pair: &Pair| {
            let name = pair.path.file_name();
            match (&old_names.get(name)?[..], &new_names.get(name)?[..]) {
                ([_], [namesake]) => Some(*namesake),
                _ => None,
            }
        };
        let (olds, news): (Vec<_>, Vec<_>) =
            lost.iter().filter_map(|&pair| Some((pair, only_namesake(pair)?))).unzip();
        let mut taken = HashSet::new();
        self.compare(&olds, &news, ALIKE_NAMESAKE, |old, new| {
            if old.file_name() == new.file_name() {
                moves.insert(old.clone(), [new.clone()].into());
                taken.insert(new.clone());
            }
        })?;
        lost.retain(|pair| !moves.contains_key(&pair.path));
        added.retain(|pair| !taken.contains(&pair.path));

        self.compare(&lost, &Vec::from_iter(&added), ALIKE, |old, new| {
            moves.entry(old.clone()).or_default().insert(new.clone());
        })?;
        Ok(moves)
    }

    /// Reports each deleted and added file that are at least `percent` alike.
    fn compare(
        &self,
        deleted: &[&Pair],
        added: &[&Pair],
        percent: usize,
        mut report: impl FnMut(&RepoPath, &RepoPath),
    ) -> Result<()> {
        if deleted.is_empty() || added.is_empty() {
            return Ok(());
        }
        let ids = || deleted.iter().chain(added).flat_map(|pair| pair.blobs());
        self.fetch_contents(ids())?;
        let (mut blobs, mut originals) = (Blobs::new(self, ids()), Originals::default());
        for id in deleted.iter().flat_map(|pair| pair.blobs()) {
            originals.add(&blobs.read(id)?.bytes);
        }
        for (pair, id) in added.iter().flat_map(|pair| pair.blobs().map(move |id| (pair, id))) {
            let content = blobs.read(id)?.bytes;
            for (index, _) in originals.likeness(&content).filter(|(_, alike)| *alike >= percent) {
                report(&deleted[index].path, &pair.path);
            }
        }
        Ok(())
    }
}

/// The nearest first.
fn folders_above(path: &RepoPath) -> impl Iterator<Item = &str> {
    let path = path.as_str();
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

fn by_name(pairs: &[Pair]) -> HashMap<&str, Vec<&Pair>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for pair in pairs {
        names.entry(pair.path.file_name()).or_default().push(pair);
    }
    names
}

/// The folder to which most of a folder's files went; several if it is a tie.
fn new_homes(folder: &str, moves: &Moves) -> Vec<String> {
    let inside = format!("{folder}/");
    let moved = moves.range(RepoPath::from(inside.as_str())..);
    let mut votes = BTreeMap::<String, usize>::new();
    for (old, news) in moved.take_while(|(old, _)| old.as_str().starts_with(&inside)) {
        let below = &old.folder()[folder.len()..];
        for new in news {
            if let Some(home) = format!("/{}", new.folder()).strip_suffix(below) {
                *votes.entry(home.to_owned()).or_default() += 1;
            }
        }
    }
    let most = votes.values().max().copied();
    votes.into_iter().filter(|(_, votes)| Some(*votes) == most).map(|(home, _)| home).collect()
}
