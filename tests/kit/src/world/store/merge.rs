//! Merges and rebases.

use std::collections::BTreeSet;
use std::fs;

use super::{Files, Store};
use crate::repo::git_command;

impl Store {
    /// The files after a three-way merge, or `None` on a conflict.
    pub fn merge(&mut self, target: &str, source: &str) -> Option<Files> {
        let base = self.get(&self.merge_base(target, source)).files.clone();
        let theirs = self.get(source).files.clone();
        let mut files = Files::clone(&self.get(target).files);
        for path in base.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
            let (old, ours, new) = (base.get(path), files.get(path), theirs.get(path));
            if old == new || ours == new {
                continue;
            }
            // One side changed a file that the other lacks, and only git can tell if it moved.
            if old.is_some() && ours != old && (ours.is_none() || new.is_none()) {
                return self.merge_with_git(target, source);
            }
            let merged = match ours == old {
                true => new.cloned(),
                false => Some((new?.0, self.merge_lines([&ours?.1, &old?.1, &new?.1])?)),
            };
            match merged {
                Some(entry) => files.insert(path.clone(), entry),
                None => files.remove(path),
            };
        }
        Some(files)
    }

    fn merge_lines(&mut self, blobs: [&String; 3]) -> Option<String> {
        let scratch = tempfile::tempdir().expect("a temporary folder");
        let names = ["ours", "base", "theirs"];
        for (name, blob) in names.iter().zip(blobs) {
            fs::write(scratch.path().join(name), self.blobs.get(blob)?).expect("a scratch file");
        }
        let output = git_command(scratch.path()).args(["merge-file", "-p"]).args(names).output();
        let output = output.expect("git starts");
        output.status.success().then(|| self.blob(&output.stdout))
    }

    fn merge_with_git(&mut self, target: &str, source: &str) -> Option<Files> {
        self.write_objects();
        let output =
            git_command(&self.dir).args(["merge-tree", "--write-tree", target, source]).output();
        let output = output.expect("git starts");
        output
            .status
            .success()
            .then(|| self.load_files(String::from_utf8_lossy(&output.stdout).trim()))
    }

    /// Copies onto `target` each commit that only `source` has, and returns the copies, oldest first.
    pub fn rebase(&mut self, target: &str, source: &str, committer: &str) -> Vec<String> {
        let originals = self.between(target, source).into_iter().rev().map(str::to_owned);
        let mut copies: Vec<String> = Vec::new();
        for id in originals.collect::<Vec<_>>() {
            let files = self.merge(target, &id).expect("no commit has a conflict");
            let parent = copies.last().map_or(target, String::as_str).to_owned();
            let original = self.get(&id).clone();
            copies.push(self.commit(
                files,
                vec![parent],
                &original.message,
                (&original.author, committer),
            ));
        }
        copies
    }
}
