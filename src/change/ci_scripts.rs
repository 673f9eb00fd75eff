//! The files that the commands of a CI file run.

use super::ci_paths::{is_script, is_shell_script};
use super::ci_shell::split_commands;
use super::ci_tasks::executes_in_many_folders;
use super::ci_words::BEFORE_A_FOLDER;
use super::role::Role;
use crate::base::text::listed;
use crate::base::yaml::Node;

/// Where GitLab and GitHub have commands.
const COMMAND_KEYS: &str =
    "script before_script after_script pre_get_sources_script run entrypoint";

/// Words after which a command starts.
const PREFIXES: &str = "if then else elif do while until ! { sudo env time exec nohup nice timeout \
    xvfb-run command call run npx bunx bundle uv poetry pipenv pdm hatch pnpm yarn";

/// Programs that run the file that follows. A version, as in `python3.12`, is left out.
const INTERPRETERS: &str = "sh bash zsh dash ash ksh source python py node tsx ts-node zx deno bun \
    ruby php perl pwsh powershell rscript lua groovy elixir go";

/// Programs that may be given a shell script, and do not run it.
const READERS: &str = "echo printf shellcheck shfmt checkbashisms chmod chown cp mv rm ln ls git grep \
    sed diff test [ [[ tar zip touch curl wget";

const SYNTAX_CHECKS: [[&str; 2]; 5] =
    [["node", "--check"], ["php", "-l"], ["ruby", "-c"], ["bash", "-n"], ["sh", "-n"]];

/// Node's options that load a file before the main one.
const PRELOADS: &str = "-r --require --import --loader";

/// Under these are values that a job may put in place of a command or a script.
const VALUE_KEYS: &str = "variables env matrix inputs";

const ROOTS: [&str; 6] = [
    "${github.workspace}/",
    "$CI_PROJECT_DIR/",
    "${CI_PROJECT_DIR}/",
    "$GITHUB_WORKSPACE/",
    "${GITHUB_WORKSPACE}/",
    "$PWD/",
];

/// Paths from the root, which may still hold `..` and variables.
pub fn in_documents(documents: &[Node]) -> Vec<String> {
    let (mut scripts, mut checkouts) = (Vec::new(), Vec::new());
    let mut unsearched = Vec::from_iter(documents.iter().map(|node| (node, "")));
    while let Some((node, inherited)) = unsearched.pop() {
        let settings = node.get("defaults").and_then(|it| it.get("run")).unwrap_or(node);
        let folder = settings.get("working-directory").and_then(Node::text).unwrap_or(inherited);
        let mut commands = Vec::new();
        for (key, value) in node.entries() {
            let key = key.text().unwrap_or_default();
            // A hidden key may hold commands that a job takes with `!reference`.
            if listed(COMMAND_KEYS, key) || key.starts_with('.') {
                texts(value, &mut commands);
            }
            if listed(VALUE_KEYS, key) {
                let called = values(value).into_iter().flat_map(|it| in_commands([it], folder));
                scripts.extend(called.filter(|it| is_shell_script(it) || is_script(it)));
            }
            // An action's `script` need be no shell script.
            if key == "with" {
                let values = value.entries().iter().filter_map(|(_, value)| value.text());
                scripts.extend(values.flat_map(in_input).map(str::to_owned));
                let is_checkout = node.word("uses").is_some_and(|it| it.0.contains("/checkout@"));
                checkouts.extend(value.word("path").filter(|_| is_checkout).map(|it| it.0));
            }
            unsearched.extend(Some((value, folder)).filter(|_| key != "with"));
        }
        unsearched.extend(node.items().iter().map(|item| (item, folder)));
        scripts.extend(in_commands(commands, folder));
    }
    let below = |script: &String, folder: &str| {
        let rest =
            script.trim_start_matches(['.', '/']).strip_prefix(folder.trim_matches(['.', '/']));
        rest?.strip_prefix('/').map(str::to_owned)
    };
    let in_checkouts =
        checkouts.iter().flat_map(|it| scripts.iter().filter_map(|path| below(path, it)));
    [in_checkouts.collect(), scripts].concat()
}

/// The shell scripts that an action's input names, and the modules that it requires.
fn in_input(text: &str) -> impl Iterator<Item = &str> {
    let words = |text| str::split(text, |c: char| c.is_whitespace() || "\"'`;()".contains(c));
    let required = text.split("require(").skip(1).filter_map(move |rest| words(rest).nth(1));
    words(text).filter(|it| is_shell_script(it)).chain(required).filter(|it| it.starts_with("./"))
}

/// The folders of the repository's own actions that a workflow or an action uses.
pub fn local_actions(documents: &[Node]) -> Vec<&str> {
    let jobs = documents.iter().filter_map(|it| it.get("jobs")).flat_map(Node::entries);
    let actions = documents.iter().filter_map(|it| it.get("runs"));
    let steps = jobs.map(|(_, job)| job).chain(actions).flat_map(|it| it.list("steps"));
    steps.filter_map(|step| step.get("uses")?.text()?.strip_prefix("./")).collect()
}

/// For a file that is not valid YAML: any line may be a command.
pub fn in_text(source: &str) -> Vec<String> {
    let commands = source.lines().map(|line| line.trim_start_matches([' ', '-']));
    in_commands(commands.map(|line| line.split_once("script: ").map_or(line, |it| it.1)), "")
}

fn texts<'a>(node: &'a Node, found: &mut Vec<&'a str>) {
    found.extend(node.text());
    node.items().iter().for_each(|item| texts(item, found));
}

/// Every text below the node, except what describes an input.
fn values(node: &Node) -> Vec<&str> {
    let entries = node.entries().iter().filter(|(key, _)| key.text() != Some("description"));
    let below = node.items().iter().chain(entries.map(|(_, value)| value));
    node.text().into_iter().chain(below.flat_map(values)).collect()
}

fn in_commands<'a>(commands: impl IntoIterator<Item = &'a str>, start: &str) -> Vec<String> {
    const LONGEST_FOLDER: usize = 256;
    let (mut scripts, mut folder, mut previous) = (Vec::new(), start.to_owned(), String::new());
    for command in commands.into_iter().flat_map(split_commands) {
        let words: Vec<_> = command.split_whitespace().collect();
        if let [.., "cd" | "pushd", to] | [to @ "popd"] = words[..] {
            let next = match to {
                "-" | "popd" => previous,
                _ => from_root(to).map_or_else(|| format!("{folder}/{to}"), str::to_owned),
            };
            previous = std::mem::replace(&mut folder, next);
            folder.truncate(folder.floor_char_boundary(LONGEST_FOLDER));
        }
        if words.array_windows().any(|pair| SYNTAX_CHECKS.contains(pair)) {
            continue;
        }
        let is_anywhere = executes_in_many_folders(&words);
        for script in called(&words).into_iter().chain(passed_on(&words)) {
            scripts.extend(is_anywhere.then(|| format!("$FOLDER/{script}")));
            if let Some(path) = from_root(&script) {
                scripts.push(path.to_owned());
            } else if !script.starts_with(['/', '~']) {
                // A `cd` may have been undone, or made in a subshell.
                scripts.extend([format!("{folder}/{script}"), format!("{start}/{script}")]);
            }
        }
    }
    // Tests are run too, and have rules of their own.
    let is_test =
        |path: &str| Role::of(&path.rsplit('/').next().unwrap_or(path).into()) == Role::Test;
    scripts.retain(|path| {
        !path.contains(':') && (is_shell_script(path) || !path.contains('*') && !is_test(path))
    });
    scripts
}

/// What a command gives to another program to run, as `docker run image ./check.sh` does.
fn passed_on(words: &[&str]) -> Vec<String> {
    const LONGEST_SEARCH: usize = 64;
    let is_program = |word: &&str| !listed(PREFIXES, word) && !word.contains('=');
    let program = words.iter().copied().find(is_program).unwrap_or_default();
    if listed(READERS, program) {
        return Vec::new();
    }
    let runs_each =
        |[option, it]: &[&str; 2]| *option == "-exec" && (runs_files(it) || *it == "{}");
    let mut scripts = Vec::new();
    for (&before, &word) in [""].iter().chain(words).zip(words) {
        let is_run = match before {
            "run-parts" => true,
            "find" => words.array_windows().take(LONGEST_SEARCH).any(runs_each),
            _ => program == "node" && listed(PRELOADS, before) && word.starts_with("./"),
        };
        if !is_run && (!is_shell_script(word) || word.starts_with(['*', '-'])) {
            continue;
        } else if word.starts_with('/') {
            // A container may have the repository at any path.
            scripts.extend(word.match_indices('/').take(4).map(|(at, _)| word[at + 1..].into()));
        } else if word == program && !word.contains('/') {
            scripts.push(format!("$PATH/{word}"));
        } else {
            scripts.push(word.to_owned());
        }
    }
    scripts
}

/// Whether a program runs the files, or the folders, that it is given.
pub fn runs_files(program: &str) -> bool {
    listed(INTERPRETERS, program) || program == "run-parts"
}

/// The file that one command runs.
fn called(words: &[&str]) -> Option<String> {
    let mut interpreter = None;
    for (at, &word) in words.iter().enumerate() {
        let program =
            word.rsplit('/').next()?.trim_end_matches(|c: char| c.is_numeric() || c == '.');
        let before = at.checked_sub(1).map_or("", |at| words[at]);
        let is_setting =
            word.starts_with(['-', '<']) || word.contains('=') || word.parse::<u32>().is_ok();
        match (interpreter, word) {
            (Some("python"), "-m") => {
                let module = words.get(at + 1).filter(|module| module.contains('.'))?;
                return Some(module.replace('.', "/") + ".py");
            }
            (Some("python"), "-c") | (Some("node" | "ruby" | "perl"), "-e") => return None,
            (None | Some("bun"), _) if listed(BEFORE_A_FOLDER, before) || before == "--filter" => {}
            (Some("node"), _) if listed(PRELOADS, before) => {}
            _ if is_setting || listed(PREFIXES, word) => {}
            _ if word == "." || listed(INTERPRETERS, &program.to_lowercase()) => {
                interpreter = Some(program);
            }
            // The value of an option, as in `bash -o pipefail`.
            (Some(_), _) if before.starts_with('-') && !word.contains(['/', '.']) => {}
            (Some("go"), _) => {
                return (before == "run" || word.ends_with(".go")).then(|| word.to_owned());
            }
            (Some(_), _) => return word.contains(['/', '.']).then(|| word.to_owned()),
            (None, _) => {
                return (word.contains('/') || is_shell_script(word)).then(|| word.to_owned());
            }
        }
    }
    None
}

fn from_root(path: &str) -> Option<&str> {
    let is_root = |root: &str| path == root.trim_end_matches('/');
    ROOTS.iter().find_map(|root| if is_root(root) { Some("") } else { path.strip_prefix(root) })
}
