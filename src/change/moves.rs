//! Where files land in a merge, when the other side has moved them since the two parted.
//!
//! A merge takes an edit along to a file's new name, and may take a new file along with its
//! folder. Where hosts could choose differently, every place that is possible counts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::blobs::Blobs;
use super::objects::Mode;
use super::pair::Pair;
use super::similar::Originals;
use super::{Repo, Span};
use crate::base::{Oid, RepoPath, Result, folders_above};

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

/// The file and folders that one pair needs, and that the other side no longer has.
struct Gone {
    file: Option<RepoPath>,
    /// The folders above an added or renamed file, the nearest first.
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
            wanted.contains(path.as_str())
                || folders_above(path.as_str()).any(|it| wanted.contains(it))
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

    /// The reverse of [`Self::follow_moves`]: a file that the target has put into a folder that the
    /// change moves goes along with it, so it is added to `pairs` as a rename.
    pub(super) fn take_along(&self, base: &Oid, span: &Span, pairs: &mut Vec<Pair>) -> Result<()> {
        if *base == span.target || !pairs.iter().any(Pair::leaves_old_path) {
            return Ok(());
        }
        let mut added = self.with_trees([base, &span.target], || {
            let mut added = Vec::new();
            self.each_pair(base, &span.target, |pair| {
                if pair.has_new_path() {
                    added.push(Pair::new(pair.path, None, pair.new));
                }
            })?;
            Ok(added)
        })?;
        self.follow_moves(base, &span.head, &mut added)?;
        let mut taken: HashSet<_> = pairs.iter().map(|pair| pair.path.clone()).collect();
        let known = pairs.len();
        for Pair { path, new, lands_at, .. } in added {
            pairs.extend(lands_at.into_iter().filter(|to| taken.insert(to.clone())).map(|to| {
                Pair { renamed_from: Some(path.clone()), ..Pair::new(to, new.clone(), new.clone()) }
            }));
        }
        self.fetch_contents(pairs[known..].iter().flat_map(Pair::blobs))
    }

    fn gone(&self, base: &Oid, target: &Oid, pair: &Pair) -> Result<Gone> {
        let mut gone = Gone { file: None, folders: Vec::new() };
        if pair.old.is_some() && !self.has_file(target, pair.old_path())? {
            gone.file = Some(pair.old_path().clone());
        }
        if pair.has_new_path() {
            for folder in folders_above(pair.path.as_str()).map(RepoPath::from) {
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
        let (deleted, added) = self.with_trees([base, target], || {
            let (mut deleted, mut added) = (Vec::new(), Vec::new());
            self.each_pair(base, target, |pair| {
                let is_edit = !pair.has_new_path() && !pair.leaves_old_path();
                if !is_edit && !pair.blobs().all(|id| EMPTY.contains(&id.as_str())) {
                    let from = pair.old_path().clone();
                    deleted.extend(pair.old.map(|old| Pair::new(from, Some(old), None)));
                    added.extend(pair.new.map(|new| Pair::new(pair.path, None, Some(new))));
                }
            })?;
            Ok((deleted, added))
        })?;

        // A merge may pair a deleted file with any exact copy, not only the one that git lists.
        let (old_blobs, new_blobs) = (group_by(&deleted, blob), group_by(&added, blob));
        let mut moves = Moves::new();
        for pair in deleted.iter().filter(|pair| wanted(&pair.path)) {
            let copies = new_blobs.get(blob(pair)).into_iter().flatten();
            moves.insert(pair.path.clone(), copies.map(|copy| copy.path.clone()).collect());
        }
        // Where there are too few copies to go round, any of the files may be the one left over.
        let surplus = |pair: &Pair| {
            let [old, new] =
                [&old_blobs, &new_blobs].map(|it| it.get(blob(pair)).map_or(0, Vec::len));
            old.cmp(&new)
        };
        let deleted: Vec<_> = deleted.iter().filter(|pair| surplus(pair).is_gt()).collect();
        let mut added: Vec<_> = added.iter().filter(|pair| surplus(pair).is_lt()).collect();
        let mut lost: Vec<_> = deleted.iter().copied().filter(|pair| wanted(&pair.path)).collect();

        // Most files keep their name, which spares reading all else that the target added.
        let [old_names, new_names] =
            [&deleted, &added].map(|it| group_by(it.iter().copied(), |pair| pair.path.file_name()));
        let only_namesake = |pair: &Pair| {
            let name = pair.path.file_name();
            match (&old_names.get(name)?[..], &new_names.get(name)?[..]) {
                ([_], [namesake]) if !old_blobs.contains_key(blob(namesake)) => Some(*namesake),
                _ => None,
            }
        };
        let (olds, news): (Vec<_>, Vec<_>) =
            lost.iter().filter_map(|&pair| Some((pair, only_namesake(pair)?))).unzip();
        let mut settled = HashSet::new();
        self.compare(&olds, &news, ALIKE_NAMESAKE, |old, new| {
            if old.file_name() == new.file_name() {
                moves.entry(old.clone()).or_default().insert(new.clone());
                settled.extend([old.clone(), new.clone()]);
            }
        })?;
        lost.retain(|pair| !settled.contains(&pair.path));
        added.retain(|pair| !settled.contains(&pair.path));

        self.compare(&lost, &added, ALIKE, |old, new| {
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

fn blob(pair: &Pair) -> &str {
    pair.old.as_ref().or(pair.new.as_ref()).map_or("", |side| side.id.as_str())
}

fn group_by<'a>(
    pairs: impl IntoIterator<Item = &'a Pair>,
    key: fn(&Pair) -> &str,
) -> HashMap<&'a str, Vec<&'a Pair>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for pair in pairs {
        groups.entry(key(pair)).or_default().push(pair);
    }
    groups
}

/// Each folder to which most of a folder's files may have gone. A file with several possible new
/// names speaks for each of them, but cannot outvote any.
fn new_homes(folder: &str, moves: &Moves) -> Vec<String> {
    let inside = format!("{folder}/");
    let moved = moves.range(RepoPath::from(inside.as_str())..);
    // For each folder, how many files may have gone there, and which certainly have.
    let mut votes = BTreeMap::<String, (usize, HashSet<_>)>::new();
    for (old, news) in moved.take_while(|(old, _)| old.as_str().starts_with(&inside)) {
        let below = &old.folder()[folder.len()..];
        for new in news {
            if let Some(home) = format!("/{}", new.folder()).strip_suffix(below) {
                let (possible, certain) = votes.entry(home.to_owned()).or_default();
                *possible += 1;
                certain.extend((news.len() == 1).then_some(new));
            }
        }
    }
    let most = votes.values().map(|(_, certain)| certain.len()).max().unwrap_or(0);
    votes.into_iter().filter(|(_, (possible, _))| *possible >= most).map(|(home, _)| home).collect()
}
