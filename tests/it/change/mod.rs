//! The change as it is read from real repositories.

mod digest;
mod files;
mod includes;
mod lfs;
mod touched_paths;
mod treeless;

use charter::change::{Change, CiHints, Repo};

/// The change from `main` to the checked-out branch, and the added lines that a scanner is lent.
fn read(repo: &charter_testkit::Repo) -> (Change, Vec<Vec<String>>) {
    let repo = Repo::open(repo.path()).unwrap();
    let span = repo.locate(Some("main"), None, &CiHints::default()).unwrap();
    let added = |_: &_, content: charter::change::Content| {
        let lines: Vec<_> = content.new.split(|byte| *byte == b'\n').collect();
        let numbers = content.hunks.iter().flat_map(|hunk| hunk.new.clone());
        numbers.map(|n| String::from_utf8_lossy(lines[n as usize]).into_owned()).collect()
    };
    repo.read_change(&span, added).unwrap()
}

fn numbered(lines: std::ops::Range<u32>) -> String {
    lines.map(|n| format!("line {n}\n")).collect()
}

fn paths(change: &Change) -> Vec<&str> {
    change.files.iter().map(|file| file.path.as_str()).collect()
}
