//! Task runners, and the tasks that a manifest gives them.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::ci_words::VALUE;
use crate::base::text::listed;

pub struct Runner {
    pub programs: &'static str,
    /// Those that may hold its tasks.
    pub files: &'static str,
}

pub const RUNNERS: [Runner; 6] = [
    Runner { programs: "npm yarn pnpm bun --run turbo nx lerna", files: "package.json" },
    Runner { programs: "composer", files: "composer.json" },
    Runner { programs: "deno", files: "deno.json deno.jsonc" },
    Runner { programs: "make gmake MAKE", files: "GNUmakefile makefile Makefile" },
    Runner { programs: "just", files: "justfile Justfile .justfile mod.just" },
    Runner {
        programs: "task",
        files: "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml \
            Taskfile.dist.yaml taskfile.dist.yml taskfile.dist.yaml",
    },
];

/// With one of these, a runner starts the tasks of folders that the command does not name.
pub const IN_MANY_FOLDERS: &str = "-r --recursive --filter -F -w --workspace workspace -ws \
    --workspaces workspaces turbo nx lerna";

/// Whether the command runs another in the folders of a workspace, as `pnpm -r exec` does.
pub fn executes_in_many_folders(words: &[impl AsRef<str>]) -> bool {
    let before = words.iter().position(|word| word.as_ref() == "exec").unwrap_or(0);
    words[..before].iter().any(|word| listed(IN_MANY_FOLDERS, word.as_ref()))
}

/// Installing the packages runs these, though no command names them.
const ON_INSTALL: &str = "install prepare post-install-cmd post-autoload-dump";

/// A task, and the other words that start it.
const ALIASES: [(&str, &str); 3] =
    [("test", "t tst it cit"), ("prepublishOnly", "publish"), ("pack", "publish")];

/// The commands that each name starts.
pub type Tasks = BTreeMap<String, Vec<String>>;

/// A command, after the folder that it runs in.
type Started = Vec<(String, String)>;

/// The manifests that have been read. A word starts its task in all of them.
#[derive(Default)]
pub struct Manifests {
    /// The folder of each, and its tasks that nothing has started yet.
    waiting: Vec<(String, Tasks)>,
    words: HashSet<String>,
}

impl Manifests {
    pub fn add(&mut self, folder: String, mut tasks: Tasks) -> Started {
        let words = self.words.iter().map(String::as_str).chain(ON_INSTALL.split(' '));
        let started = words.flat_map(|word| take(&folder, &mut tasks, word)).collect();
        self.waiting.extend((!tasks.is_empty()).then_some((folder, tasks)));
        started
    }

    pub fn start(&mut self, word: &str) -> Started {
        // As pnpm writes a pattern, and `concurrently` a name.
        let start =
            word.strip_prefix("/^").map(|it| format!("{}*", it.trim_end_matches(['$', '/'])));
        let word = start.as_deref().unwrap_or(word.trim_start_matches("npm:"));
        if !self.words.insert(word.to_owned()) {
            return Vec::new();
        }
        self.waiting.iter_mut().flat_map(|(folder, tasks)| take(folder, tasks, word)).collect()
    }
}

/// `lint:*` starts `lint:css`, and so does `lint:$KIND`.
fn take(folder: &str, tasks: &mut Tasks, word: &str) -> Started {
    let commands = match word.split_once(['*', VALUE]).map(|it| it.0.trim_end_matches('.')) {
        None | Some("") => tasks.remove(word).unwrap_or_default(),
        Some(start) => {
            tasks.extract_if(.., |name, _| name.starts_with(start)).flat_map(|it| it.1).collect()
        }
    };
    commands.into_iter().map(|command| (folder.to_owned(), command)).collect()
}

/// The files that a command of Make, just or Task takes more tasks from.
pub fn included(words: &[String]) -> Vec<String> {
    match words {
        [first, name, ..] if listed("mod mod?", first) && words.len() <= 3 => {
            let place = words.get(2).unwrap_or(name);
            let is_file =
                words.len() == 3 && (place.ends_with("just") || place.ends_with("justfile"));
            let endings = if is_file { &[""][..] } else { &[".just", "/mod.just", "/justfile"] };
            endings.iter().map(|ending| format!("{place}{ending}")).collect()
        }
        [first, file] if first == "taskfile:" => vec![file.clone()],
        _ => {
            let has_tasks = |word: &&String| {
                let (name, extension) = word.rsplit_once('.').unwrap_or_default();
                let is_for_task = || name.to_ascii_lowercase().contains("taskfile");
                listed("mk just", extension) || listed("yml yaml", extension) && is_for_task()
            };
            words.iter().filter(has_tasks).cloned().collect()
        }
    }
}

/// None unless the file is a strict JSON object. Which tasks of any other file run is not worked
/// out, since variables, includes and patterns decide that.
pub fn in_manifest(text: &str) -> Option<Tasks> {
    let (manifest, mut tasks) =
        (serde_json::from_str(text).ok().filter(Value::is_object)?, Tasks::new());
    let entries = ["scripts", "tasks"].into_iter().filter_map(|key| manifest[key].as_object());
    for (name, entry) in entries.flatten() {
        // npm runs `pretest` and `posttest` around `test`.
        let main = name.strip_prefix("pre").or(name.strip_prefix("post"));
        let names = [name.as_str()].into_iter().chain(main);
        let aliases = ALIASES.iter().filter(|(task, _)| names.clone().any(|it| it == *task));
        for name in names.clone().chain(aliases.flat_map(|(_, words)| words.split(' '))) {
            tasks.entry(name.to_owned()).or_default().extend(texts(entry).map(str::to_owned));
        }
    }
    Some(tasks)
}

/// A task is a command, a list of them, or a table with its command and the tasks that it needs.
fn texts(task: &Value) -> impl Iterator<Item = &str> {
    let parts = [task, &task["command"], &task["dependencies"]].into_iter();
    let items = parts.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    items.filter_map(Value::as_str)
}
