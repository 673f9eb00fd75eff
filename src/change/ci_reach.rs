//! The scripts that a CI file reaches through task runners and through other scripts.
//!
//! A file that is reached is taken to run every script that it names. A program outside the folders
//! for tools is as likely to be the product itself, and is left out.

use std::collections::{BTreeSet, HashSet};

use gix_glob::wildmatch;

use super::Repo;
use super::ci_paths::{
    has_no_extension, is_among_tools, is_script, is_shell_script, joined, paths,
};
use super::ci_scripts::runs_files;
use super::ci_tasks::{self, IN_MANY_FOLDERS, Manifests, RUNNERS};
use super::ci_words::{BEFORE_A_FOLDER, VALUE, commands};
use super::objects::Mode;
use super::role::{Language, TOOL_FOLDERS};
use crate::base::text::{self, listed};
use crate::base::{Oid, RepoPath, Result, folders_above};

/// A path is looked for in this many of the folders that its file names last, and in as many of
/// those that hold the file.
const NEAREST_FOLDERS: usize = 4;

/// No workspace is kept in these.
const OTHERS_CODE: &str = "node_modules vendor third_party fixtures __fixtures__ testdata";

/// Node adds these to a path that is no file.
const MODULE_ENDINGS: [&str; 4] = [".js", ".cjs", ".mjs", ".ts"];

/// How a path was come upon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clue {
    /// A runner looks there for its tasks.
    Tasks,
    /// A file of tasks takes more from there.
    Included,
    Called,
    /// It is some word of a command, so it counts only if it is a file that can run.
    Named,
}

#[derive(Default)]
pub struct Reach {
    /// Paths from the root, which may still hold `..`, variables and `*`.
    scripts: BTreeSet<String>,
    /// Where a runner may be called, besides the root.
    folders: BTreeSet<String>,
    /// A runner is called in folders that no command names.
    is_anywhere: bool,
    is_called: [bool; RUNNERS.len()],
    manifests: Manifests,
    /// Each text that runs and has not been searched, after its folder.
    unsearched: Vec<(String, String)>,
    unread: Vec<(RepoPath, Clue)>,
    /// Patterns for included files.
    unmatched: BTreeSet<String>,
    seen: HashSet<(RepoPath, Clue)>,
}

impl Reach {
    /// Takes note of a CI file, and of the scripts that it calls itself.
    pub fn add(&mut self, source: &str, scripts: impl IntoIterator<Item = String>) {
        let commands = commands(source);
        let mut has_unknown_task = false;
        for words in &commands {
            self.note_folders("", words);
            if self.note_runners(words) {
                self.start(words);
                has_unknown_task |= words.iter().skip(1).any(|word| word.chars().eq([VALUE]));
            }
            self.note_includes(words, &[""]);
        }
        // A matrix or a variable may then give the name.
        commands.iter().filter(|_| has_unknown_task).for_each(|words| self.start(words));
        scripts.into_iter().for_each(|script| self.add_script(script));
    }

    /// Every script that is reached.
    pub fn follow(mut self, repo: &Repo, at: &Oid) -> Result<BTreeSet<String>> {
        let mut files = None;
        loop {
            if !self.unmatched.is_empty() || self.is_anywhere && self.is_called.contains(&true) {
                let listed = files.take().map_or_else(|| repo.list_files(at), Ok)?;
                self.look_among(files.insert(listed));
            }
            if self.unread.is_empty() && self.unsearched.is_empty() {
                return Ok(self.scripts);
            }
            while !self.unread.is_empty() || !self.unsearched.is_empty() {
                let unread = std::mem::take(&mut self.unread);
                repo.prefetch_files(at, unread.iter().map(|(path, _)| path));
                for (path, clue) in unread {
                    self.read(repo, at, &path, clue)?;
                }
                while let Some((folder, text)) = self.unsearched.pop() {
                    self.search(&folder, &text);
                }
            }
        }
    }

    /// For what only a list of all files can show.
    fn look_among(&mut self, files: &[RepoPath]) {
        let (patterns, mode) =
            (std::mem::take(&mut self.unmatched), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
        for file in files {
            let is_read_by = |runner: usize| listed(RUNNERS[runner].files, file.file_name());
            let is_own = || !file.folder().split('/').any(|it| listed(OTHERS_CODE, it));
            if patterns.iter().any(|it| wildmatch(it.as_str().into(), file.as_str().into(), mode)) {
                self.read_later(file.as_str(), Clue::Included);
            } else if self.is_anywhere && self.called().any(is_read_by) && is_own() {
                self.read_later(file.as_str(), Clue::Tasks);
            }
        }
    }

    fn read(&mut self, repo: &Repo, at: &Oid, path: &RepoPath, clue: Clue) -> Result<()> {
        let entry = repo.entry(at, path)?;
        let (name, mode) = (path.as_str(), entry.as_ref().map(|entry| entry.mode));
        let counts = match (clue, mode) {
            (Clue::Tasks, _) | (Clue::Named, None | Some(Mode::Folder)) => false,
            // Any other folder is the product, or where a tool is to work.
            (_, Some(Mode::Folder)) => name.rsplit('/').take(2).any(|it| listed(TOOL_FOLDERS, it)),
            (Clue::Named, Some(Mode::File)) => is_among_tools(name),
            _ => true,
        };
        if counts {
            self.scripts.insert(name.to_owned());
        }
        if counts && mode.is_none() && has_no_extension(name) {
            self.scripts.extend(MODULE_ENDINGS.map(|ending| format!("{name}{ending}")));
        }
        let is_file = !matches!(mode, Some(Mode::Folder | Mode::Submodule));
        let Some(entry) = entry.filter(|_| is_file && (counts || clue == Clue::Tasks)) else {
            return Ok(());
        };
        let blob = repo.fetched_blob(path, &entry.id)?;
        let (folder, text) = (path.folder().to_owned(), text::decode(&blob.bytes).into_owned());
        let has_tasks = matches!(clue, Clue::Tasks | Clue::Included);
        if entry.mode == Mode::Symlink {
            if let Some(target) = joined(&folder, &text) {
                self.read_later(&target, if has_tasks { Clue::Included } else { Clue::Called });
            }
        } else if let Some(tasks) = ci_tasks::in_manifest(&text) {
            self.unsearched.extend(self.manifests.add(folder, tasks));
        } else if has_tasks || Language::of(path, &blob.bytes).is_shell() {
            self.unsearched.push((folder, text));
        }
        Ok(())
    }

    fn search(&mut self, folder: &str, text: &str) {
        let mut places = Vec::new();
        for words in commands(text) {
            places.extend(self.note_folders(folder, &words));
            self.note_runners(&words);
            self.start(&words);
            // A script works in the folder of its caller, which is most often one above it.
            let nearest = places.iter().rev().take(NEAREST_FOLDERS).map(String::as_str);
            let around = [folder].into_iter().chain(folders_above(folder));
            let around = around.take(NEAREST_FOLDERS).chain([""]);
            let anywhere = ci_tasks::executes_in_many_folders(&words).then_some("**");
            let nearest =
                Vec::from_iter(BTreeSet::from_iter(nearest.chain(around).chain(anywhere)));
            self.note_includes(&words, &nearest);
            let is_run = words.iter().any(|word| runs_files(word));
            for word in words.iter().filter(|word| word.contains(['.', '/'])) {
                for path in paths(word, &nearest) {
                    let may_be_command = word.contains('/') && has_no_extension(&path);
                    if is_script(&path) || may_be_command && is_run && is_among_tools(&path) {
                        self.add_script(path);
                    } else if may_be_command {
                        self.read_later(&path, Clue::Named);
                    }
                }
            }
        }
    }

    fn add_script(&mut self, script: String) {
        let is_known = !script.contains(['*', '$']);
        match joined("", &script).filter(|path| is_shell_script(path) || has_no_extension(path)) {
            Some(path) if is_known => self.read_later(&path, Clue::Called),
            _ => _ = self.scripts.insert(script),
        }
    }

    fn note_includes(&mut self, words: &[String], folders: &[&str]) {
        for path in ci_tasks::included(words).iter().flat_map(|word| paths(word, folders)) {
            match path.contains('*') {
                true => _ = self.unmatched.insert(path),
                false => self.read_later(&path, Clue::Included),
            }
        }
    }

    /// The folders that the command names, whether from `folder` or from the root.
    fn note_folders(&mut self, folder: &str, words: &[String]) -> Vec<String> {
        let named = words.array_windows().filter(|[before, _]| listed(BEFORE_A_FOLDER, before));
        let is_unknown = |word: &str| word.trim_end_matches('/').ends_with([VALUE, '*']);
        self.is_anywhere |= named.clone().any(|[_, word]| is_unknown(word))
            || matches!(words, [only] if only == "includes:");
        let named = Vec::from_iter(named.flat_map(|[_, word]| paths(word, &["", folder])));
        for folder in &named {
            if self.folders.insert(folder.clone()) {
                let called = Vec::from_iter(self.called());
                called.into_iter().for_each(|runner| self.look_for_tasks(folder, runner));
            }
        }
        named
    }

    /// Whether the command calls a runner.
    fn note_runners(&mut self, words: &[String]) -> bool {
        let programs = || words.iter().map(|it| it.rsplit("/bin/").next().unwrap_or(it));
        let calls = |runner: &usize| programs().any(|it| listed(RUNNERS[*runner].programs, it));
        let called = Vec::from_iter((0..RUNNERS.len()).filter(calls));
        for &runner in &called {
            self.is_anywhere |= programs().any(|it| listed(IN_MANY_FOLDERS, it));
            if !std::mem::replace(&mut self.is_called[runner], true) {
                let folders = Vec::from_iter(self.folders.iter().cloned().chain([String::new()]));
                folders.iter().for_each(|folder| self.look_for_tasks(folder, runner));
            }
        }
        !called.is_empty()
    }

    fn called(&self) -> impl Iterator<Item = usize> {
        (0..RUNNERS.len()).filter(|runner| self.is_called[*runner])
    }

    fn look_for_tasks(&mut self, folder: &str, runner: usize) {
        let files = RUNNERS[runner].files.split_whitespace();
        files
            .filter_map(|name| joined(folder, name))
            .for_each(|it| self.read_later(&it, Clue::Tasks));
    }

    fn read_later(&mut self, path: &str, clue: Clue) {
        if self.seen.insert((path.into(), clue)) {
            self.unread.push((path.into(), clue));
        }
    }

    fn start(&mut self, words: &[String]) {
        self.unsearched.extend(words.iter().flat_map(|word| self.manifests.start(word)));
    }
}
