//! The scripts that a CI file reaches through a task runner. A program outside the folders for tools
//! is as likely to be the product itself, and is left out.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::ci_scripts::{in_commands, is_shell_script};
use super::role::Role;
use crate::base::text::listed;

pub struct Runner {
    programs: &'static str,
    /// At the root, under any of these names.
    pub files: &'static [&'static str],
    /// From that file and the tasks that are started, the commands that run.
    commands: fn(&str, &HashSet<String>) -> Option<Vec<String>>,
}

pub const RUNNERS: [Runner; 2] = [NPM, MAKE];

const NPM: Runner =
    Runner { programs: "npm yarn pnpm bun", files: &["package.json"], commands: of_npm };

const MAKE: Runner = Runner {
    programs: "make gmake $(MAKE)",
    files: &["GNUmakefile", "makefile", "Makefile"],
    commands: |makefile, tasks| Some(of_make(makefile, tasks)),
};

impl Runner {
    /// The words that may name a task. The empty one stands for a call that names none.
    pub fn tasks<'a>(&self, source: &'a str) -> impl Iterator<Item = &'a str> {
        source.lines().flat_map(|line| line.split(['&', ';'])).flat_map(|command| {
            let words =
                command.split([' ', '\t', '"', '\'', '[', ']', ',']).filter(|it| !it.is_empty());
            let mut call =
                words.skip_while(|word| !listed(self.programs, word.trim_start_matches('@')));
            let is_called = call.next().is_some();
            let is_task = |word: &&str| !word.starts_with('-') && !word.contains('=');
            let mut tasks = call.filter(is_task).peekable();
            let default = (is_called && tasks.peek().is_none()).then_some("");
            tasks.chain(default)
        })
    }

    /// None if the file cannot be read, which a more lenient runner may still do.
    pub fn scripts(&self, file: &str, tasks: &HashSet<String>) -> Option<Vec<String>> {
        let commands = (self.commands)(file, tasks)?;
        let files = commands.iter().flat_map(|command| in_commands([command.as_str()], ""));
        let is_tool =
            |file: &str| Role::of(&file.trim_start_matches(['.', '/']).into()) == Role::Script;
        Some(files.filter(|file| is_shell_script(file) || is_tool(file)).collect())
    }
}

fn of_npm(manifest: &str, tasks: &HashSet<String>) -> Option<Vec<String>> {
    let manifest: Value = serde_json::from_str(manifest).ok()?;
    let started = manifest["scripts"].as_object().into_iter().flatten().filter(|(name, _)| {
        tasks.contains(*name)
            || tasks.contains(name.trim_start_matches("pre").trim_start_matches("post"))
    });
    Some(started.filter_map(|(_, command)| command.as_str().map(str::to_owned)).collect())
}

fn of_make(makefile: &str, tasks: &HashSet<String>) -> Vec<String> {
    // Each rule's prerequisites and then its commands, and the rules of each target.
    let (mut rules, mut by_target) = (Vec::<Vec<&str>>::new(), HashMap::<_, Vec<_>>::new());
    for line in makefile.lines() {
        if let Some((command, rule)) = line.strip_prefix('\t').zip(rules.last_mut()) {
            rule.push(command.trim_start_matches(['@', '-', '+', ' ', '\t']));
        } else if let Some((targets, needs)) = line.split_once(':').filter(|_| is_rule(line)) {
            let default = by_target.is_empty().then_some("");
            for target in targets.split_whitespace().chain(default) {
                by_target.entry(target).or_default().push(rules.len());
            }
            rules.push(vec![needs]);
        }
    }
    let (mut unread, mut commands) = (Vec::from_iter(tasks.iter().map(String::as_str)), Vec::new());
    while let Some(target) = unread.pop() {
        for index in by_target.remove(target).into_iter().flatten() {
            let rule = std::mem::take(&mut rules[index]);
            let Some((needs, recipe)) = rule.split_first() else { continue };
            unread.extend(needs.split_whitespace());
            unread.extend(recipe.iter().flat_map(|command| MAKE.tasks(command)));
            commands.extend(recipe.iter().map(|command| (*command).to_owned()));
        }
    }
    commands
}

fn is_rule(line: &str) -> bool {
    let head = line.split('#').next().unwrap_or_default();
    head.contains(':') && !head.contains('=') && !head.starts_with('.')
}
