//! Code that runs by itself when a package is installed or a folder is opened.

use std::collections::HashSet;

use super::Shape;
use super::download_and_run::is_network_client;
use super::process_spawn::asks_about_the_build;
use crate::base::text::listed;
use crate::change::role::{Language, Role, in_fixture_folder};
use crate::content::tripwires::calls::Effect;
use crate::content::tripwires::shell;
use crate::content::tripwires::source::{Needles, SourceFile};

const ON_INSTALL: &str = "adds a script that runs when the package is installed";
const ON_OPEN: &str = "adds a command that runs when the folder is opened";

const NPM_HOOKS: &str = "preinstall install postinstall preprepare prepare postprepare prepublish \
    preuninstall uninstall postuninstall pnpm:devPreinstall";
const COMPOSER_HOOKS: &str = "pre-install-cmd post-install-cmd pre-update-cmd post-update-cmd \
    pre-autoload-dump post-autoload-dump pre-package-install post-package-install post-package-update";
/// Whole commands by which well-known tools set a checkout up.
const ROUTINE_PREPARE: [&str; 6] =
    ["husky", "husky install", "lefthook install", "simple-git-hooks", "svelte-kit sync", "tsc"];

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    if in_fixture_folder(source.path) {
        return Vec::new();
    }
    let name = source.path.file_name().to_ascii_lowercase();
    match (name.as_str(), source.path.extension().as_str()) {
        ("package.json", _) => scripts(source, NPM_HOOKS),
        ("composer.json", _) => scripts(source, COMPOSER_HOOKS),
        ("tasks.json" | "devcontainer.json" | ".devcontainer.json", _) | (_, "code-workspace") => {
            editor_commands(source)
        }
        (_, "csproj" | "vbproj" | "fsproj" | "vcxproj" | "props" | "targets") => {
            build_commands(source)
        }
        ("package.swift", _) => build_script(source),
        ("setup.py" | "build.rs" | "extconf.rb", _) | (_, "gemspec" | "podspec")
            if is_build_script(source) =>
        {
            build_script(source)
        }
        (_, "pth") => {
            let tokens = source.tokens();
            let imports =
                tokens.all().filter(|&at| tokens.at(at) == "import" && tokens.starts_line(at));
            let what = "adds code that runs whenever Python starts";
            imports
                .map(|at| Shape::in_text(source, source.line_at(tokens.offset(at)), what))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Inside the product, a `setup.py` or `build.rs` is usually a module like any other.
fn is_build_script(source: &SourceFile<'_>) -> bool {
    source.role != Role::Source
        || ["setuptools", "distutils", "fn main("].iter().any(|mark| source.text.contains(mark))
}

/// A JSON string as its reader sees it, since `"post\u0069nstall"` is a hook too.
fn json_string(token: &str) -> String {
    serde_json::from_str(token).unwrap_or_default()
}

fn scripts(source: &SourceFile<'_>, hooks: &str) -> Vec<Shape> {
    let tokens = source.tokens();
    let (mut scripts, mut depth, mut section) = (Vec::new(), 0, String::new());
    for at in tokens.all() {
        depth += tokens.nesting(at);
        if !tokens.is_text(at) || tokens.at(at + 1) != ":" {
            continue;
        }
        let key = json_string(tokens.at(at));
        if depth == 1 {
            section = key;
        } else if section == "scripts" {
            scripts.push((at, key, json_string(tokens.at(at + 2))));
        }
    }
    // `"postinstall": "npm run setup"` makes a hook of `setup` too.
    let commands =
        scripts.iter().filter(|(_, name, _)| name.ends_with("install") && listed(hooks, name));
    let words = commands
        .flat_map(|(_, _, command)| shell::words(command).zip(shell::words(command).skip(1)));
    let called: HashSet<&str> =
        words.filter(|(runner, _)| listed("run yarn pnpm", runner)).map(|(_, name)| name).collect();
    let runs_on_install = |name: &str, command: &str| {
        (listed(hooks, name) || called.contains(name))
            && !(name == "prepare" && ROUTINE_PREPARE.contains(&command))
    };
    (scripts.iter().filter(|(_, name, command)| runs_on_install(name, command)))
        .map(|&(at, ..)| Shape::in_tokens(source, at..tokens.group_end(at + 2), ON_INSTALL))
        .collect()
}

fn editor_commands(source: &SourceFile<'_>) -> Vec<Shape> {
    let tokens = source.tokens();
    let (mut shapes, mut objects) = (Vec::new(), Vec::new());
    for at in tokens.all() {
        match tokens.at(at) {
            "{" => objects.push(at),
            "}" => drop(objects.pop()),
            // The only command of a development container that runs outside it.
            key if json_string(key) == "initializeCommand" => {
                shapes.push(Shape::in_tokens(source, at..tokens.group_end(at + 2), ON_OPEN));
            }
            value if json_string(value).eq_ignore_ascii_case("folderOpen") => {
                // The whole task counts, so that changing what it runs is a new hook.
                let task = objects.iter().rev().nth(1).copied().unwrap_or(at);
                let content =
                    Shape::in_tokens(source, task..tokens.group_end(task), ON_OPEN).content;
                shapes.push(Shape { content, ..Shape::in_tokens(source, at..at + 1, ON_OPEN) });
                objects.clear();
            }
            _ => {}
        }
    }
    shapes
}

/// MSBuild runs these in every build, and an editor builds a project when it opens it.
fn build_commands(source: &SourceFile<'_>) -> Vec<Shape> {
    static ELEMENTS: Needles = Needles::in_any_case("<Exec <PreBuildEvent> <PostBuildEvent>");
    let shapes = source.find(&ELEMENTS).filter_map(|found| {
        let rest = source.after(found.end, 2000);
        let length =
            ["/>", "</"].iter().filter_map(|close| rest.find(close)).min().unwrap_or(rest.len());
        let what = "adds a command that runs whenever the project is built";
        (!rest[..length].trim().is_empty())
            .then(|| Shape::in_text(source, found.start..found.end + length, what))
    });
    shapes.collect()
}

fn build_script(source: &SourceFile<'_>) -> Vec<Shape> {
    let tokens = source.tokens();
    let spawns = source.calls().iter().filter(|call| call.effect == Effect::Spawns);
    let mut shapes: Vec<_> = spawns
        .filter(|call| !asks_about_the_build(source, call))
        .map(|call| Shape::of_call(source, call, "starts a process while the package is built"))
        .collect();
    let overrides_commands = source.text.contains("cmdclass");
    for at in tokens.all() {
        let is_hook = match source.language {
            Language::Python => {
                let is_key = tokens.at(at + 1) == if tokens.is_text(at) { ":" } else { "=" };
                overrides_commands
                    && is_key
                    && listed("install develop egg_info", tokens.unquoted(at))
            }
            Language::Ruby => {
                tokens.reads(at, ". extensions =|<|+|.")
                    || tokens.reads(at, "Gem . pre_install|post_install")
                    || tokens.reads(at, ". prepare_command =")
            }
            _ => false,
        };
        let what = if is_hook {
            ON_INSTALL
        } else if is_network_client(tokens.at(at)) && tokens.reads(at + 1, "(|.|:") {
            "uses the network while the package is built"
        } else {
            continue;
        };
        shapes.push(Shape::in_tokens(source, at..tokens.statement_end(at, 16), what));
    }
    shapes
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::InstallHook;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn hooks_trip() {
        trips(
            InstallHook,
            &[
                ("package.json", "{\"scripts\": {\n\"postinstall\": \"node a.js\"}}", 2),
                ("test/package.json", r#"{"scripts": {"pre\u0069nstall": "a"}}"#, 1),
                ("package.json", r#"{"scripts": {"prepare": "husky && node a.js"}}"#, 1),
                (
                    ".vscode/tasks.json",
                    "{\"tasks\": [{\"runOptions\":\n{\"runOn\": \"folderOpen\"}}]}",
                    2,
                ),
                (".devcontainer/devcontainer.json", r#"{"initializeCommand": "a"}"#, 1),
                ("setup.py", "setup(\n  cmdclass={'install': Hook})", 2),
                ("lib/a/setup.py", "from setuptools import setup\nos.system(cmd)", 2),
                ("build.rs", "fn main() { Command::new(\"sh\"); }", 1),
                ("src/crate/build.rs", "fn main() { reqwest::blocking::get(u); }", 1),
                ("a.gemspec", "s.extensions = ['ext/extconf.rb']", 1),
                ("composer.json", r#"{"scripts": {"post-autoload-dump": ["a"]}}"#, 1),
                ("App/App.csproj", "<Target Name=\"a\">\n<Exec Command=\"a\" />\n</Target>", 2),
                ("Package.swift", "let p = Process()", 1),
                ("a.podspec", "s.prepare_command = 'a'", 1),
                ("a.pth", "import a", 1),
            ],
        );
    }

    #[test]
    fn ordinary_manifests_pass() {
        passes(
            InstallHook,
            &[
                ("package.json", r#"{"scripts": {"test": "a", "prepare": "husky"}}"#),
                ("package.json", r#"{"dependencies": {"install": "1.0.0"}}"#),
                ("test/fixtures/package.json", r#"{"scripts": {"postinstall": "a"}}"#),
                ("setup.py", "setup(install_requires=['requests'], url='https://example.com')"),
                (
                    "App/App.csproj",
                    "<PostBuildEvent></PostBuildEvent><ExecutableName>a</ExecutableName>",
                ),
                ("app/setup.py", "requests.get(url)"),
                ("build.rs", "fn main() { Command::new(\"git\").arg(\"describe\"); }"),
                ("a.gemspec", "s.files = `git ls-files -z`.split"),
            ],
        );
    }
}
