//! Finds the command's logs among those of every session on the machine.
//!
//! A log that grows while the command runs is the command's, unless something shows otherwise: to
//! count too much only stops a run early, but to count too little lets it overspend.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use memchr::memmem;
use strum::IntoEnumIterator;

use super::processes::descendants_and_others;
use crate::session::Program;
use crate::session::logs::{self, Opening};

/// The pause between two searches is this many times the length of one.
const PAUSE_FACTOR: u32 = 10;

pub struct Search<'a> {
    root: &'a Path,
    folders: Vec<(Program, PathBuf)>,
    /// The logs from before the command started.
    old: HashSet<PathBuf>,
    /// The size of each log when it was last passed over.
    passed_over: HashMap<PathBuf, u64>,
    found: HashSet<PathBuf>,
    due: Instant,
}

pub struct Found {
    pub path: PathBuf,
    /// The program's name, and the path below its folder of logs.
    pub name: PathBuf,
}

impl<'a> Search<'a> {
    pub fn start(root: &'a Path) -> Self {
        let folders: Vec<_> =
            Program::iter().filter_map(|program| Some((program, program.log_folder()?))).collect();
        let passed_over: HashMap<_, _> = folders.iter().flat_map(|(_, it)| sizes(it)).collect();
        let old = passed_over.keys().cloned().collect();
        Self { root, folders, old, passed_over, found: HashSet::new(), due: Instant::now() }
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// `output` is the start of what the command has printed.
    pub fn new_logs(&mut self, output: &[u8]) -> Vec<Found> {
        let (began, mut new) = (Instant::now(), Vec::new());
        for (program, folder) in &self.folders {
            for (path, size) in sizes(folder) {
                if self.found.contains(&path) || self.passed_over.get(&path) == Some(&size) {
                    continue;
                }
                if self.is_the_commands(*program, folder, &path, output) {
                    let below = path.strip_prefix(folder).unwrap_or(&path);
                    let name = Path::new(&program.to_string()).join(below);
                    self.found.insert(path.clone());
                    new.push(Found { path, name });
                } else {
                    self.passed_over.insert(path, size);
                }
            }
        }
        self.due = Instant::now() + began.elapsed() * PAUSE_FACTOR;
        new
    }

    fn is_the_commands(&self, program: Program, folder: &Path, log: &Path, output: &[u8]) -> bool {
        let above = || log.ancestors().skip(1).take_while(|above| *above != folder);
        // Claude Code keeps the logs of a session's sub-agents in a folder beside its transcript.
        let parent = above().map(|it| it.with_added_extension("jsonl")).find(|it| it.is_file());
        let transcript = parent.as_deref().unwrap_or(log);
        let opening = Opening::of(transcript);
        let is_named = |id: &String| memmem::find(output, format!("\"{id}\"").as_bytes()).is_some();
        if self.found.contains(transcript) || opening.sessions.iter().any(is_named) {
            return true;
        }
        // Gemini CLI states the project once, above all its logs.
        let project =
            || above().find_map(|it| std::fs::read_to_string(it.join(".project_root")).ok());
        let Some(cwd) = opening.cwd.or_else(|| Some(project()?.trim().into())) else {
            // A transcript's first lines may come before the one that names the folder.
            return opening.is_over;
        };
        let Ok(cwd) = cwd.canonicalize() else { return true };
        if cwd.starts_with(self.root) && !self.old.contains(transcript) {
            return true;
        }
        let (descendants, others) = descendants_and_others();
        if !cwd.starts_with(self.root) {
            return descendants.iter().any(|process| process.cwd().as_ref() == Some(&cwd));
        }
        // An old session goes on. The command has resumed it, unless somebody else has it open.
        !others.iter().any(|other| {
            other.is_program(program.into()) && other.cwd().is_some_and(|it| it.starts_with(&cwd))
        })
    }
}

fn sizes(folder: &Path) -> impl Iterator<Item = (PathBuf, u64)> + use<> {
    logs::below(folder).filter_map(|log| Some((log.path().to_owned(), log.metadata().ok()?.len())))
}
