//! Before an edit: denies it if the charter forbids the path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::answer::{Answer, listed};
use super::input::Input;
use super::paths;
use crate::base::{Context, Error, RepoPath, Result};
use crate::judge::Breach;
use crate::policy::Mode;
use crate::session::{Checkout, Program, Setting};

#[derive(Deserialize)]
struct ToolInput {
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
    /// Codex's patch.
    command: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Edit {
    Write,
    Delete,
}

pub fn answer(program: Program, input: &Input<'_>, setting: &Setting) -> Result<Answer> {
    // A patch may name many files, and a checkout takes two processes to open.
    let mut by_root: BTreeMap<PathBuf, BTreeMap<PathBuf, Edit>> = BTreeMap::new();
    for (written, edit) in edits(input)? {
        let path = input.cwd.join(written);
        for file in [reached(&paths::tidy(&path), edit), reached(&path, edit)] {
            if let Some(root) = file.ancestors().skip(1).find(|it| it.join(".git").exists()) {
                let known = by_root.entry(root.to_owned()).or_default().entry(file).or_insert(edit);
                *known = if edit == Edit::Write { edit } else { *known };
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

fn edits(input: &Input<'_>) -> Result<Vec<(PathBuf, Edit)>> {
    let json = input.tool_input.map_or("{}", |raw| raw.get());
    match serde_json::from_str(json).context("cannot read the tool's input")? {
        ToolInput { file_path: Some(path), .. } => Ok(vec![(path, Edit::Write)]),
        ToolInput { command: Some(patch), .. } => Ok(patched(&patch)),
        _ => Err(Error::new("the tool's input names no file").remedy("update charter")),
    }
}

/// The files that a patch of Codex's names.
fn patched(patch: &str) -> Vec<(PathBuf, Edit)> {
    let (mut edits, mut is_in_update) = (Vec::<(PathBuf, Edit)>::new(), false);
    for line in patch.lines() {
        // In an update, a line that starts with a space is the file's own text.
        let line = if is_in_update { line.trim_end() } else { line.trim() };
        let Some((heading, name)) = line.split_once(": ") else { continue };
        let edit = match heading {
            "*** Add File" | "*** Update File" => Edit::Write,
            "*** Delete File" => Edit::Delete,
            "*** Move to" => {
                edits.last_mut().into_iter().for_each(|(_, moved)| *moved = Edit::Delete);
                Edit::Write
            }
            _ => continue,
        };
        is_in_update = matches!(heading, "*** Update File" | "*** Move to");
        edits.push((name.trim().into(), edit));
    }
    edits
}

/// Writing to a link changes the file that it leads to. Deleting it does not.
fn reached(path: &Path, edit: Edit) -> PathBuf {
    match (edit, path.parent(), path.file_name()) {
        (Edit::Delete, Some(folder), Some(name)) => paths::follow_links(folder).join(name),
        _ => paths::follow_links(path),
    }
}

fn forbidden(
    program: Program,
    checkout: &Checkout<'_>,
    files: &BTreeMap<PathBuf, Edit>,
) -> Result<Vec<Breach>> {
    let Checkout { repo, target, limits, .. } = checkout;
    if limits.charter.mode == Mode::Observe {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for (file, edit) in files {
        let Ok(inside) = file.strip_prefix(repo.root()) else { continue };
        let names: Vec<_> = inside.iter().map(|name| name.as_encoded_bytes()).collect();
        let path = RepoPath::from_bytes(&names.join(&b'/'));
        // To delete a file that the target lacks takes it out of the change.
        if *edit == Edit::Write || repo.has_file(&target.tip, &path)? {
            paths.push(path);
        }
    }
    // An ignored file is no part of the change, but one in the program's folder can switch hooks off.
    let own_folder = RepoPath::from(program.dialect().settings);
    let is_left_out = |path: &RepoPath| {
        path.folder() != own_folder.folder()
            && repo.has_file(&target.tip, path) == Ok(false)
            && repo.is_ignored(path) == Ok(true)
    };
    let mut breaches = checkout.judge_paths(paths)?;
    breaches.retain(|breach| !breach.path.as_ref().is_some_and(is_left_out));
    Ok(breaches)
}
