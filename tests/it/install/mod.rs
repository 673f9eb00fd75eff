//! The binary as a user gets it: installed from git or from the crate, and run far from the source.

use std::path::Path;
use std::process::Command;

use charter_testkit::{GATE, GitLab, Repo, git_command};
use tempfile::TempDir;

use crate::support::{Charter, charter};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Every build shares one folder, so that the dependencies are compiled once.
fn cargo(dir: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    let builds = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
    cargo.current_dir(dir).env("CARGO_TARGET_DIR", builds).env("CARGO_INCREMENTAL", "0");
    cargo
}

fn install(source: &[&str]) -> TempDir {
    let prefix = TempDir::new().unwrap();
    let mut cargo = cargo(prefix.path());
    succeed(cargo.args(["install", "--locked", "--debug", "--root", "."]).args(source));
    prefix
}

/// The working tree as a repository of one commit, so that an edit is tested before it is committed.
fn source() -> Repo {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let repo = Repo::new();
    for path in succeed(git_command(ROOT.as_ref()).args(list)).split_terminator('\0') {
        if let Ok(content) = std::fs::read(Path::new(ROOT).join(path)) {
            repo.write(path, content);
        }
    }
    repo.commit("chore: copy");
    repo
}

fn assert_works(prefix: &Path) {
    let run = |dir: &Path, gitlab: Option<&GitLab>, args: &str| {
        let plain = charter(dir).command;
        let mut command = Command::new(prefix.join("bin/charter"));
        let variables = plain.get_envs().filter_map(|(name, value)| Some((name, value?)));
        command.current_dir(dir).env_clear().envs(variables);
        command.envs(gitlab.iter().flat_map(|gitlab| gitlab.env()));
        Charter { command }.run(&args.split(' ').collect::<Vec<_>>())
    };
    let repo = Repo::branched(&[("app/a.js", "export const a = 1;\n")]);
    run(repo.path(), None, "init --flows").exits(0);
    assert!(repo.path().join(".gitlab/duo/flows/builder.yml").exists());
    repo.commit("chore: add a charter");
    repo.write("app/a.js", "export const a = 2;\n").commit("fix: count");
    let verdict = run(repo.path(), None, "check --target HEAD~1 --format markdown");
    assert!(verdict.exits(0).stdout.starts_with("### charter"));

    let gitlab = GitLab::start();
    let request = gitlab.project("acme/shop").change().open();
    request.merge(GATE);
    let receipt = format!("receipt --project acme/shop --mr {} --format json", request.iid);
    let verdict = &run(prefix, Some(&gitlab), &receipt).exits(0).json()["verdict"];
    assert!(verdict["spend"]["credits"].is_string() && verdict["carbon"]["g"].is_number());
    assert_eq!(request.issue().notes_by(GATE).len(), 1);
}

#[test]
#[ignore = "builds charter twice"]
fn tool_cargo_installs_a_whole_binary_from_git_and_from_the_crate() {
    let source = source();
    let url = format!("file://{}", source.path().display());
    assert_works(install(&["--git", &url, "charter-gate"]).path());

    let unpacked = TempDir::new().unwrap();
    let mut package = cargo(source.path());
    succeed(
        package.args(["package", "--locked", "--no-verify", "--target-dir"]).arg(unpacked.path()),
    );
    let name = concat!("charter-gate-", env!("CARGO_PKG_VERSION"));
    let archive = format!("package/{name}.crate");
    succeed(Command::new("tar").current_dir(&unpacked).args(["-xzf", &archive]));
    let folder = unpacked.path().join(name);
    assert!(folder.join("LICENSE").exists() && folder.join("NOTICE.md").exists());
    let prefix = install(&["--path", folder.to_str().unwrap()]);
    drop((source, unpacked));
    assert_works(prefix.path());
}

#[test]
fn the_notice_names_every_embedded_table() {
    let notice = include_str!("../../../NOTICE.md");
    for table in std::fs::read_dir(Path::new(ROOT).join("src/tables/data")).unwrap() {
        let name = table.unwrap().file_name();
        assert!(
            name == "version.txt" || notice.contains(&format!("`{}`", name.display())),
            "{name:?}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_release_is_refused_unless_its_tag_is_the_manifests_version() {
    let check = |tag: &str| {
        let mut release = Command::new("bash");
        release.current_dir(ROOT).args([".ci/release", "check", tag]).output().unwrap()
    };
    assert!(String::from_utf8_lossy(&check("v99.0.0").stderr).contains("Cargo.toml"));
    assert!(!check("v99.0.0").status.success());
    let agreed = check(concat!("v", env!("CARGO_PKG_VERSION")));
    assert!(!String::from_utf8_lossy(&agreed.stderr).contains("Cargo.toml"));
}

#[test]
fn each_shell_gets_completions_for_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(charter(ROOT).run(&["completions", shell]).exits(0).stdout.contains("backtest"));
    }
}
