//! A changed file is examined. What comes before a form feed in it is its old version.
#![no_main]

use charter::change::{ChangedFile, Content, Hunk};
use charter::judge::{Examination, examine};
use charter_fuzz::{edit, named};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((path, bytes)) = named(input) else { return };
    let (old, new) = bytes.split_at(bytes.iter().position(|byte| *byte == 0x0c).unwrap_or(0));
    let [deleted, added] =
        [old, new].map(|side| side.split_inclusive(|byte| *byte == b'\n').count() as u32);
    let added_lines = Vec::from_iter(Some(1..added + 1).filter(|lines| !lines.is_empty()));
    let file =
        ChangedFile { added: added.into(), deleted: deleted.into(), added_lines, ..edit(path) };
    let hunks = [Hunk { old: 0..deleted, new: 0..added }];

    let examination = Examination::from_iter([examine(&file, Content { old, new, hunks: &hunks })]);
    assert!(examination.scan.sightings.iter().all(|sighting| sighting.line != Some(0)));
});
