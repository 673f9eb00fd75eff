use charter_testkit::Repo;

use super::{AGENTS, paths_of, repo, rules, touch, verdict};

#[test]
fn each_kind_of_steering_file_is_protected_at_any_depth_in_any_case() {
    let mut protected = [
        "app/Charter.yml",
        "app/.gitlab-ci.yml",
        "app/.gitlab/duo/chat-rules.md",
        "app/.claude/settings.json",
        "app/AGENTS.md",
        "app/claude.MD",
        "docs/CODEOWNERS",
        "app/.semgrepignore",
        "app/.gitleaks.toml",
        ".gitlab/sast-ruleset.toml",
        "app/a/Cargo.lock",
        "app/package.json",
        "app/tsconfig.build.json",
        "app/vite.config.ts",
        "app/Makefile",
        "app/.npmrc",
        "app/.cargo/config.toml",
        "app/.gitattributes",
        "app/.gitmodules",
        "app/.husky/pre-commit",
        "app/.VSCode/tasks.json",
        "app/.devcontainer/Dockerfile",
        "app/fonts/a.woff2",
        "app/__pycache__/a.cpython-312.pyc",
        "app/liba.so.1",
        "app/buildSrc/A.kt",
        "app/.kiro/steering/a.md",
        "action.yml",
        "app/dev-requirements.in",
        "app/mix.exs",
        "app/Package.swift",
        "app/Directory.Packages.props",
        "app/phpunit.xml.dist",
        "app/biome.json",
        "app/.codecov.yaml",
    ];
    let ordinary = [
        "app/agents.py",
        "app/package.ts",
        "app/user.class.ts",
        "app/config.js",
        "app/app.config.ts",
        "app/build/index.js",
        "app/hooks/use.ts",
        "docs/setup.md",
        "docs/requirements.md",
        "docs/.cargo",
        "app/conftest.py",
    ];
    let repo = repo("");
    touch(&repo, &[&protected[..], &ordinary].concat());
    protected.sort();
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), protected);
}

#[test]
fn the_files_that_ci_includes_are_protected() {
    let charter = format!("version: 1\n{AGENTS}");
    let repo = Repo::branched(&[
        ("CHARTER.yml", &charter),
        (".gitlab-ci.yml", "include: [{local: /ci/a.yml}]\n"),
        ("ci/a.yml", "include: 'jobs/*.yml'\n"),
    ]);
    touch(&repo, &["ci/a.yml", "ci/b.yml", "jobs/new.yml"]);
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["ci/a.yml", "jobs/new.yml"]);
}

#[test]
fn a_charter_lifts_one_entry_but_never_itself() {
    let lifts = |pattern: &str| {
        let repo = repo(&format!(
            "paths: {{protect: [infra/], unprotect: [{{path: '{pattern}', reason: trusted}}]}}\n"
        ));
        repo.write("CHARTER.yml", "version: 1\n");
        touch(&repo, &["Cargo.lock", "INFRA/Cargo.lock", "go.sum"]);
        paths_of(&verdict(&repo), "protected-path").join(" ")
    };
    assert_eq!(lifts("Cargo.lock"), "CHARTER.yml INFRA/Cargo.lock go.sum");
    assert_eq!(lifts("**"), "CHARTER.yml INFRA/Cargo.lock");
    let all_but_one = "**', reason: trusted}, {path: '!go.sum";
    assert_eq!(lifts(all_but_one), "CHARTER.yml INFRA/Cargo.lock go.sum");
}

#[test]
fn a_rename_is_one_file_and_both_its_paths_are_checked() {
    let repo = repo("paths: {allow: [docs/]}\n");
    std::fs::create_dir(repo.path().join("docs")).unwrap();
    repo.git(&["mv", "app/old.txt", "docs/old.txt"]);
    repo.commit("docs: move");
    let verdict = verdict(&repo);
    assert_eq!(
        (paths_of(&verdict, "outside-allowed"), &verdict["change"]["files"]),
        (vec!["app/old.txt"], &1.into())
    );
}

#[test]
fn a_symlink_or_submodule_is_a_special_file_and_no_change_is_an_empty_one() {
    let repo = repo("");
    let head = repo.commit("chore: nothing");
    assert_eq!(rules(&verdict(&repo)), ["empty-change"]);

    let target = repo.git(&["rev-parse", "HEAD:app/old.txt"]);
    repo.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("120000,{target},app/link"),
        "--cacheinfo",
        &format!("160000,{head},app/vendor"),
    ]);
    repo.git(&["commit", "--message", "feat: point"]);
    assert_eq!(paths_of(&verdict(&repo), "special-file"), ["app/link", "app/vendor"]);
}

#[test]
fn an_exemption_covers_its_rule_and_its_paths_only() {
    let repo = repo("exempt: [{rule: dynamic-code, paths: [app/repl/], reason: it is a REPL}]\n");
    repo.write("app/repl/a.js", "eval(input); // nosemgrep\n")
        .write("app/b.js", "eval(input);\n")
        .commit("feat: run");
    let verdict = verdict(&repo);
    assert_eq!(
        (paths_of(&verdict, "dynamic-code"), paths_of(&verdict, "suppression")),
        (vec!["app/b.js"], vec!["app/repl/a.js"])
    );
}
