//! Task runners: which tasks a command starts, and which commands those tasks run.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::text::listed;
use crate::base::yaml::Node;

pub struct Runner {
    programs: &'static str,
    /// Its tasks are in the first of these that a folder has.
    pub files: &'static str,
    /// None if the file cannot be read, which a more lenient runner may still do.
    pub parse: fn(&str) -> Option<Tasks>,
}

pub const RUNNERS: [Runner; 6] = [
    Runner { programs: "npm yarn pnpm bun", files: "package.json", parse: of_json },
    Runner { programs: "composer", files: "composer.json", parse: of_json },
    Runner { programs: "deno", files: "deno.json", parse: of_json },
    Runner {
        programs: "make gmake $(MAKE)",
        files: "GNUmakefile makefile Makefile",
        parse: of_make,
    },
    Runner { programs: "just", files: "justfile Justfile .justfile", parse: of_just },
    Runner { programs: "task", files: "Taskfile.yml Taskfile.yaml", parse: of_taskfile },
];

/// The name of the task that runs when a call names none.
const DEFAULT: &str = "";

/// Words after which a command or a job names the folder that it works in.
const BEFORE_A_FOLDER: &str = "cd pushd -C --prefix --cwd --dir --directory --working-dir -d -w \
    --workspace working-directory:";

#[derive(Default)]
pub struct Tasks {
    all: Vec<Task>,
    by_name: HashMap<String, Vec<usize>>,
}

#[derive(Default)]
struct Task {
    needs: Vec<String>,
    commands: Vec<String>,
}

impl Runner {
    /// The words that may name a task.
    pub fn tasks<'a>(&self, source: &'a str) -> impl Iterator<Item = &'a str> {
        commands(source).flat_map(|words| {
            let mut call = words.skip_while(|word| !listed(self.programs, word));
            let is_called = call.next().is_some();
            let (mut tasks, mut before) = (Vec::new(), "");
            for word in call {
                if !word.starts_with('-') && !word.contains('=') && !listed(BEFORE_A_FOLDER, before)
                {
                    tasks.push(word);
                }
                before = word;
            }
            if is_called && tasks.is_empty() { vec![DEFAULT] } else { tasks }
        })
    }
}

/// The words that may name a folder in which a runner is called.
pub fn folders(source: &str) -> impl Iterator<Item = &str> {
    commands(source).flat_map(|words| {
        let words = words.flat_map(|word| word.splitn(2, '='));
        let pairs = words.clone().zip(words.skip(1));
        pairs.filter_map(|(before, word)| listed(BEFORE_A_FOLDER, before).then_some(word))
    })
}

fn commands(source: &str) -> impl Iterator<Item = impl Iterator<Item = &str> + Clone> {
    source.split(['\n', '\r', '&', ';']).map(|command| {
        let words = command.split([' ', '\t', '"', '\'', '[', ']', ',']);
        let unbracketed =
            |word| if word == "$(MAKE)" { word } else { str::trim_matches(word, ['(', ')']) };
        words.map(|word| word.trim_start_matches('@')).map(unbracketed).filter(|it| !it.is_empty())
    })
}

impl Tasks {
    /// The commands of these tasks and of those that they need. Each task gives them once.
    pub fn start(&mut self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        let (mut unstarted, mut commands) = (Vec::from_iter(names), Vec::new());
        while let Some(name) = unstarted.pop() {
            for index in self.by_name.remove(&name).into_iter().flatten() {
                let task = std::mem::take(&mut self.all[index]);
                unstarted.extend(task.needs);
                commands.extend(task.commands);
            }
        }
        commands
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, task: Task) {
        for name in names {
            self.by_name.entry(name.to_owned()).or_default().push(self.all.len());
        }
        self.all.push(task);
    }
}

fn of_json(manifest: &str) -> Option<Tasks> {
    let (manifest, mut tasks) = (serde_json::from_str::<Value>(manifest).ok()?, Tasks::default());
    let entries = ["scripts", "tasks"].into_iter().filter_map(|key| manifest[key].as_object());
    for (name, entry) in entries.flatten() {
        let entry = entry.get("command").unwrap_or(entry);
        let commands = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
        let commands = commands.iter().filter_map(Value::as_str);
        // Composer writes `@lint` for another script, and `@php` for the interpreter.
        let needs = commands.clone().filter_map(|it| it.strip_prefix('@')?.split(' ').next());
        let task = Task {
            needs: needs.map(str::to_owned).collect(),
            commands: commands.map(|it| it.trim_start_matches('@').to_owned()).collect(),
        };
        tasks.add([name, name.trim_start_matches("pre").trim_start_matches("post")], task);
    }
    Some(tasks)
}

fn of_make(makefile: &str) -> Option<Tasks> {
    Some(of_recipes(makefile, &['\t'], |heading| {
        let (targets, needs) = heading.split_once(':')?;
        (!heading.contains('=') && !heading.starts_with('.')).then_some((targets, needs))
    }))
}

fn of_just(justfile: &str) -> Option<Tasks> {
    Some(of_recipes(justfile, &['\t', ' '], |heading| {
        let (name_and_parameters, needs) = heading.rsplit_once(':')?;
        let name = name_and_parameters.trim_start_matches('@').split(' ').next()?;
        (!heading.contains(":=") && !heading.starts_with('[')).then_some((name, needs))
    }))
}

/// `heading` gives the names of a task and of those that it needs. The first task is the default.
fn of_recipes(text: &str, indents: &[char], heading: fn(&str) -> Option<(&str, &str)>) -> Tasks {
    let mut tasks = Tasks::default();
    for line in text.lines() {
        if let Some((command, task)) = line.strip_prefix(indents).zip(tasks.all.last_mut()) {
            task.commands.push(command.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned());
        } else if let Some((names, needs)) = line.split('#').next().and_then(heading) {
            let default = tasks.all.is_empty().then_some(DEFAULT);
            let needs = needs.split([' ', '\t', '(', ')']).filter(|it| !it.is_empty());
            let task = Task { needs: needs.map(str::to_owned).collect(), commands: Vec::new() };
            tasks.add(names.split_whitespace().chain(default), task);
        }
    }
    tasks
}

fn of_taskfile(taskfile: &str) -> Option<Tasks> {
    let (documents, mut tasks) = (Node::parse_leniently(taskfile)?, Tasks::default());
    for (name, entry) in documents.iter().filter_map(|it| it.get("tasks")).flat_map(Node::entries) {
        let steps = || [entry].into_iter().chain(entry.items()).chain(entry.list("cmds"));
        let text_or = |key: &'static str| {
            move |node: &Node| node.text().or_else(|| node.get(key)?.text()).map(str::to_owned)
        };
        let called = steps().filter_map(|step| step.get("task")).chain(entry.list("deps"));
        let task = Task {
            needs: called.filter_map(text_or("task")).collect(),
            commands: steps().filter_map(text_or("cmd")).collect(),
        };
        let name = name.text()?;
        tasks.add([name].into_iter().chain((name == "default").then_some(DEFAULT)), task);
    }
    Some(tasks)
}
