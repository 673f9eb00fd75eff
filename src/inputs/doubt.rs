//! The fate of a file that no reader took: ignored if it is known to be something else, and
//! otherwise unreadable.

use super::content::Content;
use super::file::{File, Wanted};
use super::signs::{Sign, Signs};
use crate::base::Error;
use crate::evidence::{self, RUN_AGAIN};

const AS_WRITTEN: &str = "keep the file as its tool wrote it, with no other output mixed in";
const ELSE_IGNORE: &str =
    "if it is no report of this run, list it under `evidence.ignore` in the charter";

pub const INSTALLED: &str = "it is part of an installed package";
pub const OWN_OUTPUT: &str = "it is charter's own output";

/// The first bytes of xz, bzip2, 7-Zip, RAR and LZ4.
const UNREAD_COMPRESSION: [&[u8]; 5] =
    [b"\xfd7zXZ", b"BZh", b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18"];

/// Counts against the spend or against the evidence, whichever the file more likely held.
pub fn unreadable(file: &File, error: Error) -> Content {
    let error = error.in_file(&file.source);
    if file.is_installed() {
        Content::Ignored(INSTALLED)
    } else if file.suggests_log() && (file.wanted == Wanted::Logs || !file.suggests_report()) {
        Content::UnreadableLog(error)
    } else {
        Content::UnreadableReport(error)
    }
}

pub fn is_in_unread_compression(head: &[u8]) -> bool {
    UNREAD_COMPRESSION.iter().any(|magic| head.starts_with(magic))
}

pub fn of_binary(file: &File, head: &[u8]) -> Content {
    let is_suggested = file.suggests_report() || file.suggests_log();
    let may_hold_either =
        file.may_be_either() || file.has_extension("tar tbz2 txz 7z rar") && !file.is_release();
    // UTF-16 without its mark, or what a crash leaves of a file.
    let hides_text =
        matches!(head.iter().find(|byte| **byte != 0), None | Some(b'{' | b'[' | b'<'));
    let error = if is_in_unread_compression(head) && (is_suggested || may_hold_either) {
        Error::new("it is compressed in a way that charter does not read")
            .remedy(format_args!("use gzip, zstd or zip; {ELSE_IGNORE}"))
    } else if file.is_data() && (is_suggested || hides_text) {
        Error::new("it is not text")
            .remedy("save it as UTF-8, or compress it with gzip, zstd or zip")
    } else {
        return Content::Ignored("it is binary");
    };
    unreadable(file, error)
}

pub fn of_empty(file: &File) -> Content {
    // The shell makes the file for `charter check > verdict.json` before charter starts.
    if file.name_has("charter verdict code-quality") && !file.suggests_log() {
        return Content::Ignored(OWN_OUTPUT);
    }
    // What an agent writes to stderr is often nothing.
    let is_log = file.suggests_log() && file.may_be_either() && !file.name_has("err");
    if file.is_data() || is_log {
        unreadable(file, Error::new("the file is empty").remedy(RUN_AGAIN))
    } else {
        Content::Ignored("it is empty, and no report or log has such a name")
    }
}

/// `start` is the file's first text, and `cut` says where its JSON or XML ends early.
pub fn of_text(file: &File, start: &str, cut: Option<Error>, signs: Signs) -> Content {
    let is_table = file.has_extension("csv tsv yaml yml") && file.suggests_report();
    let has_subject = signs.has(Sign::Subject) || file.suggests_report();
    // JSON may also be one value, or open with a comment.
    let starts_as_data = start.starts_with(['{', '[', '<', '/', '#'])
        || serde_json::from_str::<serde::de::IgnoredAny>(start).is_ok();
    let error = if file.is_installed() {
        return Content::Ignored(INSTALLED);
    } else if signs.has(Sign::Other) {
        return Content::Ignored("it is an API description, a verdict or a code quality report");
    } else if signs.has(Sign::Usage) {
        let error = Error::new("it has token counts, but is not a log that charter reads");
        let remedy = "keep the agent's log as the agent wrote it, with nothing added to its lines";
        return Content::UnreadableLog(error.in_file(&file.source).remedy(remedy));
    } else if let Some(cut) = cut {
        cut
    } else if signs.has(Sign::Finding)
        || signs.has(Sign::Failure) && has_subject
        || signs.has(Sign::Word) && is_table
    {
        let error =
            Error::new("it names a failure or a finding, in a form that charter does not read");
        let remedy = format!("{}; {ELSE_IGNORE}", evidence::USE_A_KNOWN_FORMAT);
        return Content::UnreadableReport(error.in_file(&file.source).remedy(remedy));
    } else if file.is_data() && !starts_as_data {
        Error::new("its start is missing, or other text comes first").at_line(1).remedy(AS_WRITTEN)
    } else {
        return Content::Ignored("it names no failed test, no finding and no token count");
    };
    unreadable(file, error)
}

/// `absence` says how the link's target is missing, as in "is not there".
pub fn of_broken_link(file: &File, absence: &str) -> Content {
    // Programs and libraries are linked to those of the system.
    if file.is_under("bin") || !file.may_be_either() && !file.suggests_report() {
        return Content::Ignored("it has no content here, and no report or log has such a name");
    }
    let remedy = format!("keep the file itself; {ELSE_IGNORE}");
    let problem = format!("it is a link to something that {absence}");
    unreadable(file, Error::new(problem).remedy(remedy))
}
