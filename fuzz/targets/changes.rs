//! A changed file is examined and judged. What comes before a form feed in it is its old version.
#![no_main]

use std::sync::LazyLock;

use charter::change::{ChangedFile, Content, Hunk};
use charter::content::dependencies::Lockfile;
use charter::evidence::Package;
use charter::judge::{Examination, examine};
use charter::policy::Charter;
use charter_fuzz::{edit, facts_of, halves, judge_and_print, named};

static BUMPS: LazyLock<Charter> = LazyLock::new(|| {
    Charter::load("CHARTER.yml", b"version: 1\ndependencies: {bump: minor}\n").unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((path, bytes)) = named(input) else { return };
    let (old, new) = halves(bytes);
    let [deleted, added] =
        [old, new].map(|side| side.split_inclusive(|byte| *byte == b'\n').count() as u32);
    let added_lines = Vec::from_iter(Some(1..added + 1).filter(|lines| !lines.is_empty()));
    let file =
        ChangedFile { added: added.into(), deleted: deleted.into(), added_lines, ..edit(path) };
    let hunks = [Hunk { old: 0..deleted, new: 0..added }];

    let examination = Examination::from_iter([examine(&file, Content { old, new, hunks: &hunks })]);
    assert!(examination.scan.sightings.iter().all(|sighting| sighting.line != Some(0)));
    if !examination.dependencies.is_empty() {
        let package = Package { name: "pad".into(), version: "1.3.0".into() };
        Lockfile::new(&file.path, old, new).already_held(&package);
    }
    judge_and_print(&BUMPS, &facts_of(vec![file], examination));
});
