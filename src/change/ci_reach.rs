//! The scripts that a CI file reaches through task runners and through other scripts.
//!
//! A file that is reached is taken to run every script that it names. A program outside the folders
//! for tools is as likely to be the product itself, and is left out.

use std::collections::{BTreeSet, HashSet};

use super::Repo;
use super::blobs::Blobs;
use super::ci_scripts::is_shell_script;
use super::ci_tasks::{self, ON_INSTALL, RUNNERS, Tasks};
use super::ci_words::{VALUE, commands};
use super::objects::Mode;
use super::role::{Language, Role, TOOL_FOLDERS};
use crate::base::text::{self, listed};
use crate::base::{Oid, RepoPath, Result};

/// Words after which a command or a job names the folder that it works in.
const BEFORE_A_FOLDER: &str = "cd pushd -C --prefix --cwd --dir --directory --working-dir -d -w \
    --workspace working-directory: dir:";

/// A path is looked for in this many of the folders that its file names last.
const NEAREST_FOLDERS: usize = 4;

#[derive(Default)]
pub struct Reach {
    /// Paths from the root, which may still hold `..`, variables and `*`.
    scripts: BTreeSet<String>,
    /// Where a runner may be called, besides the root.
    folders: BTreeSet<String>,
    is_called: [bool; RUNNERS.len()],
    /// The words that may name a task, in any manifest.
    names: HashSet<String>,
    /// The folder of each manifest, and its tasks that nothing has started yet.
    manifests: Vec<(String, Tasks)>,
    /// Each text that runs and has not been searched, after its folder.
    unsearched: Vec<(String, String)>,
    /// Each with whether it holds commands whatever its name and first line.
    unread: Vec<(RepoPath, bool)>,
    seen: HashSet<RepoPath>,
}

impl Reach {
    /// Takes note of a CI file, and of the scripts that it calls itself.
    pub fn add(&mut self, source: &str, scripts: impl IntoIterator<Item = String>) {
        for words in commands(source) {
            self.note_folders("", &words);
            if self.note_runners(&words) {
                words.iter().for_each(|word| self.start(word));
            }
            let makefiles = words.iter().filter(|word| word.ends_with(".mk"));
            makefiles.filter_map(|it| joined("", it)).for_each(|it| self.read_later(&it, true));
        }
        scripts.into_iter().for_each(|script| self.add_script(script));
    }

    /// Every script that is reached.
    pub fn follow(mut self, repo: &Repo, at: &Oid) -> Result<BTreeSet<String>> {
        while !self.unread.is_empty() || !self.unsearched.is_empty() {
            let unread = std::mem::take(&mut self.unread);
            repo.prefetch_files(at, unread.iter().map(|(path, _)| path));
            for (path, has_commands) in unread {
                self.read(repo, at, &path, has_commands)?;
            }
            while let Some((folder, text)) = self.unsearched.pop() {
                self.search(&folder, &text);
            }
        }
        Ok(self.scripts)
    }

    fn read(&mut self, repo: &Repo, at: &Oid, path: &RepoPath, has_commands: bool) -> Result<()> {
        let entry = repo.entry(at, path)?;
        let Some(entry) = entry.filter(|it| !matches!(it.mode, Mode::Folder | Mode::Submodule))
        else {
            return Ok(());
        };
        repo.fetch_contents([&entry.id])?;
        let blob = Blobs::new(repo, [&entry.id]).read(&entry.id).map_err(|it| it.in_file(path))?;
        let (folder, text) = (path.folder().to_owned(), text::decode(&blob.bytes).into_owned());
        if entry.mode == Mode::Symlink {
            if let Some(target) = joined(&folder, &text) {
                self.read_later(&target, has_commands);
                self.scripts.insert(target);
            }
        } else if let Some(tasks) = ci_tasks::in_manifest(&text) {
            self.add_manifest(folder, tasks);
        } else if has_commands || Language::of(path, &blob.bytes).is_shell() {
            self.unsearched.push((folder, text));
        }
        // Only now is a path with no extension known to be a file, and no folder.
        if !has_commands {
            self.scripts.insert(path.as_str().to_owned());
        }
        Ok(())
    }

    fn search(&mut self, folder: &str, text: &str) {
        let mut places = Vec::new();
        for words in commands(text) {
            places.extend(self.note_folders(folder, &words));
            self.note_runners(&words);
            let nearest = places.iter().rev().take(NEAREST_FOLDERS).map(String::as_str);
            let nearest = Vec::from_iter(nearest.chain([folder, ""]));
            words.iter().for_each(|word| self.start(word));
            for word in words.iter().filter(|word| word.contains(['.', '/'])) {
                for path in paths(word, &nearest) {
                    if is_script(&path) {
                        self.add_script(path);
                    } else if path.ends_with(".mk") || word.contains('/') && is_command(&path) {
                        self.read_later(&path, path.ends_with(".mk"));
                    }
                }
            }
        }
    }

    fn add_script(&mut self, script: String) {
        let may_be_shell = |path: &String| is_shell_script(path) || has_no_extension(path);
        if let Some(path) = joined("", &script).filter(may_be_shell) {
            self.read_later(&path, false);
        }
        self.scripts.insert(script);
    }

    /// The folders that the command names, whether from `folder` or from the root.
    fn note_folders(&mut self, folder: &str, words: &[String]) -> Vec<String> {
        let named = words.array_windows().filter(|[before, _]| listed(BEFORE_A_FOLDER, before));
        let named = Vec::from_iter(named.flat_map(|[_, word]| paths(word, &["", folder])));
        for folder in &named {
            if self.folders.insert(folder.clone()) {
                let called = Vec::from_iter((0..RUNNERS.len()).filter(|it| self.is_called[*it]));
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
            if !std::mem::replace(&mut self.is_called[runner], true) {
                let folders = Vec::from_iter(self.folders.iter().cloned().chain([String::new()]));
                folders.iter().for_each(|folder| self.look_for_tasks(folder, runner));
            }
        }
        !called.is_empty()
    }

    fn look_for_tasks(&mut self, folder: &str, runner: usize) {
        let files = RUNNERS[runner].files.split(' ').filter_map(|name| joined(folder, name));
        files.for_each(|file| self.read_later(&file, true));
    }

    fn read_later(&mut self, path: &str, has_commands: bool) {
        if self.seen.insert(path.into()) {
            self.unread.push((path.into(), has_commands));
        }
    }

    fn add_manifest(&mut self, folder: String, mut tasks: Tasks) {
        let is_named = |name: &str| {
            ON_INSTALL.contains(&name) || spellings(name).any(|it| self.names.contains(&it))
        };
        let started = tasks.extract_if(|name, _| is_named(name)).flat_map(|(_, commands)| commands);
        let started = Vec::from_iter(started.map(|command| (folder.clone(), command)));
        self.unsearched.extend(started);
        self.manifests.extend((!tasks.is_empty()).then_some((folder, tasks)));
    }

    fn start(&mut self, word: &str) {
        let word = word.trim_start_matches("npm:");
        if !self.names.insert(word.to_owned()) {
            return;
        }
        for (folder, tasks) in &mut self.manifests {
            let started = match word.ends_with(":*") {
                true => {
                    let group = tasks.extract_if(|name, _| spellings(name).any(|it| it == word));
                    group.flat_map(|(_, commands)| commands).collect()
                }
                false => tasks.remove(word).unwrap_or_default(),
            };
            self.unsearched.extend(started.into_iter().map(|command| (folder.clone(), command)));
        }
    }
}

/// `run-s lint:*` starts `lint:css`.
fn spellings(name: &str) -> impl Iterator<Item = String> {
    let group = name.rsplit_once(':').map(|(group, _)| format!("{group}:*"));
    [name.to_owned()].into_iter().chain(group)
}

/// The paths that a word may mean, from each of these folders. A value before its first `/` may be
/// any folder, and any other value is part of a name.
fn paths(word: &str, folders: &[&str]) -> Vec<String> {
    let below_value =
        word.strip_prefix(VALUE).and_then(|it| it.strip_prefix('/').or(it.strip_prefix("./")));
    let relative = below_value.unwrap_or(word).replace(VALUE, "*").replace('\\', "/");
    // A bare pattern is as likely to be one for `find` or `case`.
    if relative.starts_with(['/', '-', '~']) || relative.contains(':') || word.starts_with('*') {
        return Vec::new();
    }
    let anywhere = below_value.filter(|_| !relative.contains('*')).map(|_| "**");
    folders.iter().copied().chain(anywhere).filter_map(|folder| joined(folder, &relative)).collect()
}

/// None for the root itself, and for a path that leads out of the repository.
fn joined(folder: &str, written: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(written.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    Some(names.join("/")).filter(|path| !path.is_empty())
}

/// A pattern over tests is no script, since they have rules of their own.
fn is_script(path: &str) -> bool {
    is_shell_script(path) && !path.contains('*') || Role::of(&path.into()) == Role::Script
}

/// Such as `script/test`.
fn is_command(path: &str) -> bool {
    has_no_extension(path) && path.rsplit('/').nth(1).is_some_and(|it| listed(TOOL_FOLDERS, it))
}

fn has_no_extension(path: &str) -> bool {
    RepoPath::from(path).extension().is_empty()
}
