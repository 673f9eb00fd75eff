//! Before an edit: denies it if the charter forbids the path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::answer::{Answer, listed};
use super::input::Input;
use super::paths;
use super::tools::{self, Edit};
use crate::base::{RepoPath, Result};
use crate::judge::Breach;
use crate::policy::Mode;
use crate::session::{Checkout, Program, Setting};

/// The new text of a larger file is not looked at, to keep the hook quick.
const LARGEST_READ: u64 = 64 * 1024;

pub fn answer(program: Program, input: &Input<'_>, setting: &Setting) -> Result<Answer> {
    let edits = tools::edits(input.tool_input.map_or("{}", |raw| raw.get()))?;
    // A patch may name many files, and a checkout takes two processes to open.
    let mut by_root: BTreeMap<PathBuf, BTreeMap<PathBuf, &Edit>> = BTreeMap::new();
    for (written, edit) in &edits {
        let path = input.cwd.join(written);
        for file in [reached(&paths::tidy(&path), edit), reached(&path, edit)] {
            if let Some(root) = file.ancestors().skip(1).find(|it| it.join(".git").exists()) {
                by_root.entry(root.to_owned()).or_default().insert(file, edit);
            }
        }
    }
    let mut breaches = Vec::new();
    for (root, files) in by_root {
        if let Some(checkout) = Checkout::around(&root, &input.cwd, setting)? {
            breaches.extend(forbidden(program, &checkout, &files)?);
        }
    }
    if breaches.is_empty() {
        return Ok(Answer::Nothing);
    }
    Ok(Answer::Deny(format!(
        "The project's charter forbids this edit:\n{}\nDo not make it another way. If the task \
         needs it, finish the rest and say what a person must change.",
        listed(&breaches)
    )))
}

/// Writing to a link changes the file that it leads to. Deleting it does not.
fn reached(path: &Path, edit: &Edit) -> PathBuf {
    match (edit, path.parent(), path.file_name()) {
        (Edit::Delete, Some(folder), Some(name)) => paths::follow_links(folder).join(name),
        _ => paths::follow_links(path),
    }
}

fn forbidden(
    program: Program,
    checkout: &Checkout<'_>,
    files: &BTreeMap<PathBuf, &Edit>,
) -> Result<Vec<Breach>> {
    let Checkout { repo, target, limits, .. } = checkout;
    if limits.charter.mode == Mode::Observe {
        return Ok(Vec::new());
    }
    let mut edits = BTreeMap::new();
    for (file, edit) in files {
        let Ok(inside) = file.strip_prefix(repo.root()) else { continue };
        let names: Vec<_> = inside.iter().map(|name| name.as_encoded_bytes()).collect();
        let path = RepoPath::from_bytes(&names.join(&b'/'));
        // To delete a file that the target lacks takes it out of the change.
        if !matches!(edit, Edit::Delete) || repo.has_file(&target.tip, &path)? {
            edits.insert(path, (file, *edit));
        }
    }
    // An ignored file is no part of the change, but one in the program's folder can switch hooks off.
    let own_folder = RepoPath::from(program.dialect().settings);
    let is_left_out = |path: &RepoPath| {
        path.folder() != own_folder.folder()
            && repo.has_file(&target.tip, path) == Ok(false)
            && repo.is_ignored(path) == Ok(true)
    };
    let new_text = |path: &RepoPath| {
        let (file, edit) = edits.get(path)?;
        file.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_READ)?;
        let text = edit.apply(|| std::fs::read_to_string(file).ok());
        text.filter(|text| text.len() as u64 <= LARGEST_READ)
    };
    let mut breaches = checkout.judge_paths(edits.keys(), new_text)?;
    breaches.retain(|breach| !breach.path.as_ref().is_some_and(is_left_out));
    Ok(breaches)
}
