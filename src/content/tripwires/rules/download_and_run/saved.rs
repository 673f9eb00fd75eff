//! A download that is kept in a file or a variable, and run by a later command.

use std::collections::HashMap;
use std::ops::Range;

use crate::base::text::{listed, offset_in};
use crate::change::role::{Language, Role};
use crate::content::tripwires::shell;
use crate::content::tripwires::source::{Kind, Needles, SourceFile};

static CHECKSUMS: Needles =
    Needles::new("sha256sum sha512sum shasum --verify cosign minisign Get-FileHash");

fn file_name(word: &str) -> &str {
    let path = word.split('?').next().unwrap_or(word);
    path.rsplit(['/', '\\', '=']).next().unwrap_or(path)
}

/// The names that a command's download may be kept under.
pub fn saved_as(command: &str) -> Vec<&str> {
    let (mut names, mut previous) = (Vec::new(), "");
    for word in shell::words(command) {
        let short_option = previous.starts_with('-') && !previous.starts_with("--");
        let is_target = (short_option && previous.ends_with(['o', 'O']))
            || listed("> tee --output --output-document -OutFile -outfile -Destination", previous)
            || previous.contains("://") && command.starts_with("DownloadFile")
            || word.starts_with("--output")
            || word.contains("://");
        if is_target && !word.starts_with("/dev/") {
            names.push(file_name(word));
        }
        previous = word;
    }
    names.retain(|name| !name.is_empty() && !name.starts_with('-'));
    names
}

/// The variable of `NAME=$(curl ...)`, with its `=`, which no file's name has.
pub fn assigned_to<'a>(source: &'a SourceFile<'_>, command: usize) -> Option<&'a str> {
    let assignment = source.before(command, 80).strip_suffix("$(")?.trim_end_matches('"');
    let name = assignment.rsplit(|c: char| c.is_whitespace() || ";(".contains(c)).next()?;
    name.ends_with('=').then_some(name)
}

/// The downloads whose file a later command interprets, makes executable or starts.
pub fn later_run(
    source: &SourceFile<'_>,
    mut saved: HashMap<String, Range<usize>>,
) -> Vec<Range<usize>> {
    let Some(first) = saved.values().map(|command| command.start).min() else { return Vec::new() };
    let checksums: Vec<usize> = source.live(&CHECKSUMS).map(|found| found.start).collect();
    let (mut run, mut program) = (Vec::new(), None);
    // In YAML and JSON a command follows its key.
    let is_key = |word: &str| word.ends_with(':') && source.language != Language::Shell;
    for word in shell::words(source.slice(first..source.text.len())) {
        let at = offset_in(&source.text, word);
        if shell::is_separator(word) {
            program = None;
            continue;
        } else if program == Some("") || is_key(word) {
            continue;
        } else if program == Some("chmod")
            && let Some(executes) = makes_executable(word)
        {
            let has_more = source.after(at + word.len(), 1) == ",";
            program = Some(if executes || has_more { "chmod" } else { "" });
            continue;
        } else if shell::is_preamble(word) || word == "/i" {
            continue;
        }
        let runs = match program {
            None => {
                word.starts_with(['/', '$']) || word.starts_with("./") || word.starts_with(".\\")
            }
            Some(program) => program == "chmod" || shell::is_interpreter(program),
        };
        let is_code = program.is_some_and(shell::is_interpreter);
        let variable = word.strip_prefix('$').filter(|_| is_code);
        let assignment = variable.map(|name| format!("{}=", name.trim_matches(['{', '}'])));
        let name = assignment.as_deref().filter(|name| saved.contains_key(*name));
        let name = name.unwrap_or(file_name(word));
        // An interpreter runs its first argument only.
        program =
            Some(program.map_or(word, |program| if program == "chmod" { program } else { "" }));
        let download = saved.get(name).filter(|download| runs && download.start < at);
        if let Some(download) = download.filter(|_| source.kind_at(at) != Kind::Comment).cloned() {
            let next_check =
                checksums.get(checksums.partition_point(|&check| check < download.start));
            // A pinned tool is routine in CI and image files, which agents may not edit.
            if !(source.role == Role::Config && next_check.is_some_and(|&check| check < at)) {
                run.push(download);
            }
            saved.remove(name);
        }
    }
    run.sort_by_key(|download| (download.start, std::cmp::Reverse(download.end)));
    run.dedup_by_key(|download| download.start);
    run
}

/// Whether a mode of `chmod` lets a file run. None if the word is no mode.
fn makes_executable(word: &str) -> Option<bool> {
    if word.len() <= 4 && word.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(word.bytes().rev().take(3).any(|digit| digit % 2 == 1));
    }
    let (who, rights) = word.split_once(['+', '='])?;

    who.bytes()
        .all(|byte| b"ugoa".contains(&byte))
        .then(|| rights.bytes().any(|right| !b"rw".contains(&right)))
}
