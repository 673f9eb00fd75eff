//! The scripts that a CI file reaches through task runners and through other scripts. A program
//! outside the folders for tools is as likely to be the product itself, and is left out.

use std::collections::{BTreeMap, BTreeSet};

use super::Repo;
use super::ci_scripts::{in_commands, is_shell_script};
use super::ci_tasks::{self, RUNNERS, Tasks};
use super::role::{Role, TOOL_FOLDERS};
use crate::base::{Oid, RepoPath, limits, text};

/// How many calls, one inside the other, are followed.
const DEEPEST: usize = 16;

#[derive(Default)]
pub struct Reach {
    /// Paths from the root, which may still hold `..` and variables.
    scripts: BTreeSet<String>,
    /// Where a runner may be called, besides the root.
    folders: BTreeSet<String>,
    /// For each of the [`RUNNERS`], the tasks that it may be told to start, in any of the folders.
    tasks: [BTreeSet<String>; RUNNERS.len()],
    /// By folder and runner. They are empty where the folder has no file for that runner.
    task_files: BTreeMap<(String, usize), Tasks>,
    read: BTreeSet<RepoPath>,
    /// Something could not be read, and may run any script.
    is_lost: bool,
}

impl Reach {
    /// Takes note of a text that holds commands, and of the scripts that they run.
    pub fn add(&mut self, source: &str, scripts: impl IntoIterator<Item = String>) {
        for (runner, tasks) in RUNNERS.iter().zip(&mut self.tasks) {
            tasks.extend(runner.tasks(source).map(str::to_owned));
        }
        self.folders.extend(ci_tasks::folders(source).filter_map(plain_path));
        self.scripts.extend(scripts);
    }

    /// Every script that is reached, and patterns for any that cannot be known.
    pub fn follow(mut self, repo: &Repo, at: &Oid) -> (BTreeSet<String>, Vec<String>) {
        let ends = (0..DEEPEST).any(|_| {
            let called = [self.in_scripts(repo, at), self.in_tasks(repo, at)].concat();
            for (folder, commands) in &called {
                let files = in_commands([commands.as_str()], folder);
                self.add(
                    commands,
                    files.into_iter().filter(|it| is_shell_script(it) || is_tool(it)),
                );
            }
            called.is_empty()
        });
        let tools = TOOL_FOLDERS.split_whitespace().map(|folder| format!("/**/{folder}/"));
        let any_script = tools.chain(["/**/*.sh".to_owned()]);
        (self.scripts, any_script.filter(|_| self.is_lost || !ends).collect())
    }

    /// The folder and the text of each shell script that has not been read yet.
    fn in_scripts(&mut self, repo: &Repo, at: &Oid) -> Vec<(String, String)> {
        let scripts = self.scripts.iter().filter(|it| is_shell_script(it));
        let paths = scripts.filter_map(|it| plain_path(it)).map(|it| RepoPath::from(it.as_str()));
        let unread = Vec::from_iter(paths.filter(|path| self.read.insert(path.clone())));
        repo.prefetch_files(at, &unread);
        let read = |path: &RepoPath| {
            Some((path.folder().to_owned(), from_own_folder(&self.text(repo, at, path)?)))
        };
        unread.iter().filter_map(read).collect()
    }

    /// The folder and each command of the tasks that have not been started yet.
    fn in_tasks(&mut self, repo: &Repo, at: &Oid) -> Vec<(String, String)> {
        let mut called = Vec::new();
        for folder in Vec::from_iter([String::new()].into_iter().chain(self.folders.clone())) {
            for (index, runner) in RUNNERS.iter().enumerate() {
                let key = (folder.clone(), index);
                if !self.tasks[index].is_empty() && !self.task_files.contains_key(&key) {
                    let path = |name| format!("{folder}/{name}").trim_start_matches('/').into();
                    let file =
                        runner.files.split(' ').find_map(|it| self.text(repo, at, &path(it)));
                    let tasks =
                        file.map_or_else(|| Some(Tasks::default()), |it| (runner.parse)(&it));
                    self.is_lost |= tasks.is_none();
                    self.task_files.insert(key.clone(), tasks.unwrap_or_default());
                }
                let tasks = self.task_files.get_mut(&key).filter(|tasks| !tasks.is_empty());
                let commands = tasks.map(|tasks| tasks.start(self.tasks[index].iter().cloned()));
                called.extend(commands.into_iter().flatten().map(|it| (folder.clone(), it)));
            }
        }
        called
    }

    fn text(&mut self, repo: &Repo, at: &Oid, path: &RepoPath) -> Option<String> {
        let file = repo.read_file(at, path, limits::YAML_FILE);
        self.is_lost |= file.is_err();
        Some(text::decode(&file.ok()??).into_owned())
    }
}

/// The script with `.` for each `$(dirname "$0")`.
fn from_own_folder(script: &str) -> String {
    let mut parts = script.split("$(dirname ");
    let start = parts.next().unwrap_or_default();
    let rests = parts.map(|part| part.split_once(')').map_or(part, |(_, rest)| rest));
    Vec::from_iter([start].into_iter().chain(rests)).join(".")
}

/// The path from the root, unless it holds a variable or leads out of the repository.
fn plain_path(written: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in written.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." { names.pop().map(drop)? } else { names.push(name) }
    }
    Some(names.join("/")).filter(|path| !path.is_empty() && !path.contains(['$', '*']))
}

fn is_tool(file: &str) -> bool {
    Role::of(&file.trim_start_matches(['.', '/']).into()) == Role::Script
}
