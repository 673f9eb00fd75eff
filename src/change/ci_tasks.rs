//! Task runners, and the tasks that a manifest gives them.

use std::collections::HashMap;

use serde_json::Value;

pub struct Runner {
    pub programs: &'static str,
    /// Those that may hold its tasks.
    pub files: &'static str,
}

pub const RUNNERS: [Runner; 6] = [
    Runner { programs: "npm yarn pnpm bun", files: "package.json" },
    Runner { programs: "composer", files: "composer.json" },
    Runner { programs: "deno", files: "deno.json deno.jsonc" },
    Runner { programs: "make gmake MAKE", files: "GNUmakefile makefile Makefile" },
    Runner { programs: "just", files: "justfile Justfile .justfile" },
    Runner { programs: "task", files: "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml" },
];

/// Installing the packages runs these, though no command names them.
pub const ON_INSTALL: [&str; 4] = ["install", "prepare", "post-install-cmd", "post-autoload-dump"];

/// The commands that each name starts.
pub type Tasks = HashMap<String, Vec<String>>;

/// None unless the file is a strict JSON object. Which tasks of any other file run is not worked
/// out, since variables, includes and patterns decide that.
pub fn in_manifest(text: &str) -> Option<Tasks> {
    let (manifest, mut tasks) =
        (serde_json::from_str(text).ok().filter(Value::is_object)?, Tasks::new());
    let entries = ["scripts", "tasks"].into_iter().filter_map(|key| manifest[key].as_object());
    for (name, entry) in entries.flatten() {
        // npm runs `pretest` and `posttest` around `test`.
        let main = name.strip_prefix("pre").or(name.strip_prefix("post"));
        for name in [name.as_str()].into_iter().chain(main) {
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
