//! Runs the tripwires on text, for the tables beside each rule.

use super::{FileScan, Memory, Scan, combine, scan};
use crate::base::Rule;
use crate::change::{ChangedFile, Content, Status, hunks};

/// One file's change.
pub fn moved(from: &str, to: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> FileScan {
    scanned([from, to], [old.as_ref(), new.as_ref()], &mut Memory::default())
}

pub fn scanned([from, to]: [&str; 2], [old, new]: [&[u8]; 2], memory: &mut Memory) -> FileScan {
    let hunks = hunks(old, new);
    let added = hunks.iter().map(|hunk| &hunk.new).filter(|lines| !lines.is_empty());
    let status = match () {
        _ if from != to => Status::Renamed { from: from.into() },
        _ if new.is_empty() => Status::Deleted,
        _ if old.is_empty() => Status::Added,
        _ => Status::Modified,
    };
    let file = ChangedFile {
        status,
        added: added.clone().map(|lines| lines.len() as u64).sum(),
        deleted: hunks.iter().map(|hunk| hunk.old.len() as u64).sum(),
        added_lines: added.map(|lines| lines.start + 1..lines.end + 1).collect(),
        ..ChangedFile::modified(to.into())
    };
    scan(&file, Content { old, new, hunks: &hunks }, memory)
}

pub fn edited(path: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> FileScan {
    moved(path, path, old, new)
}

/// What the sightings of a whole change say.
pub fn said(files: Vec<FileScan>) -> Vec<String> {
    combine(files).sightings.into_iter().map(|sighting| sighting.what).collect()
}

/// The lines on which `rule` fires, with 0 for a whole file.
pub fn lines(rule: Rule, scan: &Scan) -> Vec<u32> {
    let sightings = scan.sightings.iter().filter(|sighting| sighting.rule == rule);
    sightings.map(|sighting| sighting.line.unwrap_or(0)).collect()
}

/// Each new file must trip `rule` on the given line and no other, however it was saved.
#[track_caller]
pub fn trips(rule: Rule, cases: &[(&str, &str, u32)]) {
    check(rule, cases.iter().map(|&(path, text, line)| (path, text, vec![line])));
}

#[track_caller]
pub fn passes(rule: Rule, cases: &[(&str, &str)]) {
    check(rule, cases.iter().map(|&(path, text)| (path, text, vec![])));
}

#[track_caller]
fn check<'a>(rule: Rule, cases: impl Iterator<Item = (&'a str, &'a str, Vec<u32>)>) {
    let mut wrong = Vec::new();
    for (path, text, expected) in cases {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let savings: [Vec<u8>; 5] = [
            text.into(),
            text.replace('\n', "\r\n").into(),
            format!("\u{feff}{text}").into(),
            [b"\0", text.as_bytes()].concat(),
            utf16,
        ];
        // A whole file is judged by its bytes, and a file with no name of its own by its first.
        let by_bytes = rule == Rule::DisguisedFile || text.starts_with("#!");
        for (saving, bytes) in savings.iter().enumerate().take(if by_bytes { 3 } else { 5 }) {
            let found = lines(rule, &combine(vec![edited(path, "", bytes)]));
            if found != expected {
                wrong.push(format!(
                    "{path} {text:?} (saving {saving}): {found:?}, not {expected:?}"
                ));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{rule}:\n{}", wrong.join("\n"));
}
