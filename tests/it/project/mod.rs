//! The repository's own promises: its docs, its help and its layering.

mod circles;
mod docs;
mod help;
mod layers;

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all = WalkDir::new(root().join(folder)).into_iter().map(|entry| entry.unwrap().into_path());
    all.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// The error, unless the words are a call that charter would accept.
fn misuse(command: &str) -> Option<String> {
    use clap::Parser;
    let words = shlex::split(command).unwrap_or_else(|| panic!("unbalanced quotes: {command}"));
    let call = words
        .into_iter()
        .take_while(|word| !["|", "||", "&&", ">", ">>", "2>"].contains(&word.as_str()));
    charter::cli::Cli::try_parse_from(call)
        .err()
        .filter(clap::Error::use_stderr)
        .map(|error| format!("{command}\n{error}"))
}
