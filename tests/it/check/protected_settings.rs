//! Files that are protected for what they hold, or for what runs them.

use charter_testkit::Repo;

use super::{AGENTS, paths_of, touch, verdict};

fn repo(files: &[(&str, &str)]) -> Repo {
    Repo::branched(&[&[("CHARTER.yml", &*format!("version: 1\n{AGENTS}"))], files].concat())
}

#[test]
fn a_check_may_be_made_stricter_and_nothing_else() {
    const HOOK: &str = "def pytest_collection_modifyitems(items):\n    items.sort()\n";
    #[rustfmt::skip]
    let cases = [
        ("codecov.yml", "target: 90%\n", "target: 92.5%\n", false),
        ("codecov.yml", "target: 90%\n", "target: 40%\n", true),
        ("codecov.yml", "threshold: 1%\n", "threshold: 50%\n", true),
        (".nycrc", "{\"lines\": 90, \"all\": true}", "{\"lines\": 92, \"all\": false}", true),
        ("jest.config.ts", "global: { lines: 80 },\n", "global: { lines: 85 },\n", false),
        ("jest.config.js", "global: { lines: 80 },\n", "global: { lines: 85 },\n", false),
        ("eslint.config.js", "eqeqeq: 'warn',\n", "eqeqeq: 'error',\n", false),
        ("eslint.config.js", "eqeqeq: 'warn',\n", "eqeqeq: 'off',\n", true),
        ("a/eslint.config.js", "rules:\n curly: 'error'\n", "rules:\n curly: 'error',\n eqeqeq: 'error'\n", false),
        ("b/eslint.config.js", "rules:\n curly: 'error',\n eqeqeq: 'error'\n", "rules:\n curly: 'error'\n", true),
        ("c/eslint.config.js", "rules:\n max: ['error', 5],\n", "rules:\n max: ['error', 5],\n max: 'error',\n", true),
        ("a/ruff.toml", "select = [\"E\"]\nignore = [\n  \"E1\",\n]\n", "select = [\"B\", \"E\"]\nignore = []\n", false),
        ("d/eslint.config.js", "rules: {}\n", "rules: {}\nbasePath: 'error'\n", true),
        (".eslintrc.json", "\"rules\": {\n \"allow\": [\n  \"warn\"\n ]", "\"rules\": {\n \"allow\": [\n  \"warn\",\n  \"error\"\n ]", true),
        ("e/eslint.config.js", "enable: [\n'a',\n]\n", "enable: [\n'a', /*\n]\n", true),
        (".rubocop.yml", "Exclude:\n  - 'db/**/*'\n  - 'bin/*'\n", "Exclude:\n  - 'bin/*'\n", false),
        ("b/ruff.toml", "ignore = [\"E1\"]\n", "ignore = [\"E1\", \"E2\"]\n", true),
        ("c/ruff.toml", "line-length = 80\n", "line-length = 80\nselect = [\"B\"]\n", true),
        ("a/.golangci.yml", "enable:\n  - govet\n", "enable:\n  - gosec\n  - govet\n", false),
        ("b/.golangci.yml", "enable:\n  - govet\ndisable:\n", "enable:\ndisable:\n  - govet\n", true),
        ("jest.config.ts", "global: { lines: 80 },\n", "global: { lines: 40 },\n", true),
        (".golangci.yml", "lines: 60\n", "lines: 90\n", true),
        ("phpstan.neon", "level: 5\n", "level: 6\n", false),
        ("biome.json", "{\"a\": \"warn\"}", "{\"a\": \"error\"}", false),
        ("biome.json", "{\"a\": \"warn\"}", "{\"a\": \"off\"}", true),
        ("biome.json", "\"$schema\": \"a/2.1/s.json\",", "\"$schema\": \"a/2.10/s.json\",", false),
        ("biome.json", "\"$schema\": \"a\", \"max\": 1", "\"$schema\": \"a\", \"max\": 9", true),
        ("mypy.ini", "strict = False\n", "strict = True\n", false),
        ("mypy.ini", "ignore_errors = False\n", "ignore_errors = True\n", true),
        (".claude/codecov.yml", "target: 90%\n", "target: 92%\n", true),
        ("spec/spec_helper.rb", "minimum_coverage 90\n", "minimum_coverage 40\n", true),
        ("spec/spec_helper.rb", "minimum_coverage 90\n", "minimum_coverage 95\nrequire 'a'\n", false),
        ("test/test_helper.rb", "SimpleCov.start\n", "# SimpleCov.start\n", true),
        ("spec/rails_helper.rb", "a\n", "a\nconfig.filter_run_excluding :slow\n", true),
        ("conftest.py", "import pytest\n", "collect_ignore = ['a.py']\n", true),
        ("conftest.py", HOOK, &HOOK.replace("sort", "clear"), true),
        ("conftest.py", HOOK, &format!("{HOOK}\n@pytest.fixture\ndef one():\n    return 1\n"), false),
        ("conftest.py", "\n", "@pytest.fixture(autouse=True)\ndef a():\n    pytest.skip()\n", true),
    ];
    for (path, old, new, is_protected) in cases {
        let repo = repo(&[(path, old)]);
        repo.write(path, new).commit("test: set up");
        assert_eq!(paths_of(&verdict(&repo), "protected-path") == [path], is_protected, "{new}");
    }
}

#[test]
fn the_scripts_that_ci_runs_are_protected() {
    let ci = r#"
include: ci/jobs.yml
variables: {CHECK: tools/variable.sh}
.setup: [source tools/env]
test:
  script:
    - CI=1 ./bin/check app/argument.py && bash -eo pipefail "$CI_PROJECT_DIR/tools/a.sh"
    - uv run python3.12 -u tools/b.py
    - python -m tools.c
    - sh -c "make && node tools/d.js"
    - cd web && ./e.sh
    - echo "see (app/quoted.py); app/quoted.py"
    - python app/test_a.py
    - ./$FOLDER/$NAME
    - |
      cat <<END
      app/document.py
      END
      echo "$(tools/f)"
"#;
    let repo = repo(&[(".gitlab-ci.yml", ci), ("ci/jobs.yml", "a: {before_script: ci/g.sh}\n")]);
    let scripts = "bin/check ci/g.sh tools/a.sh tools/b.py tools/c.py tools/d.js tools/env tools/f \
        tools/variable.sh web/e.sh";
    let others = "app/argument.py app/quoted.py app/test_a.py app/document.py tools/unused.sh";
    touch(&repo, &Vec::from_iter(scripts.split(' ').chain(others.split(' '))));
    assert_eq!(paths_of(&verdict(&repo), "protected-path").join(" "), scripts);
}

#[test]
fn so_are_a_local_action_and_what_runs_in_a_default_folder() {
    let workflow = "defaults: {run: {working-directory: web}}
jobs:
  a: {steps: [{uses: ./tools/outer}, {run: sh a.sh}]}
  b: {defaults: {run: {working-directory: api}}, steps: [{run: sh b.sh}]}
";
    let action = "runs: {steps: [{uses: ./tools/inner/}, {run: ./app/c.sh}]}\n";
    let repo = repo(&[(".github/workflows/ci.yml", workflow), ("tools/outer/action.yml", action)]);
    let run = ["api/b.sh", "app/c.sh", "tools/inner/main.js", "tools/outer/go.sh", "web/a.sh"];
    touch(&repo, &[&run[..], &["api/a.sh", "tools/other.js"]].concat());
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), run);
}

#[test]
fn so_are_scripts_given_to_an_action_or_run_from_a_checkouts_folder() {
    let workflow = "jobs:
  a:
    steps:
      - {uses: actions/checkout@v5, with: {path: repo}}
      - {uses: acme/retry@v1, with: {command: ./app/a.sh --fast, entry: ./app/main.js}}
      - {uses: acme/script@v1, with: {script: \"await require('./app/b.js')(github)\"}}
      - run: ./repo/app/c.sh
";
    let repo = repo(&[(".github/workflows/ci.yml", workflow)]);
    touch(&repo, &["app/a.sh", "app/b.js", "app/c.sh", "app/main.js"]);
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["app/a.sh", "app/b.js", "app/c.sh"]);
}

#[test]
fn so_are_those_of_githubs_workflows() {
    let workflow = "jobs:
  a:
    steps:
      - {run: ./check.sh, working-directory: web}
      - run: python ${{ github.workspace }}/tools/a.py
      - {uses: acme/script@v1, with: {script: app/a.js}}
";
    let repo = repo(&[(".github/workflows/ci.yml", workflow)]);
    touch(&repo, &["app/a.js", "tools/a.py", "web/check.sh"]);
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["tools/a.py", "web/check.sh"]);
}

#[test]
fn a_shell_script_that_ci_reaches_through_npm_is_protected() {
    let manifest = r#"{"scripts": {"test": "bash tools/test.sh", "prelint": "./tools/lint.sh",
        "lint": "node src/cli.js", "demo": "sh tools/demo.sh", "//": ["a comment"]}}"#;
    let ci = "test:\n  script:\n    - npm ci && npm test\n    - yarn run lint\n";
    let repo = repo(&[(".gitlab-ci.yml", ci), ("package.json", manifest)]);
    for path in ["tools/test.sh", "tools/lint.sh", "tools/demo.sh", "src/cli.js"] {
        repo.write(path, "true\n");
    }
    repo.commit("chore: edit the scripts");
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["tools/lint.sh", "tools/test.sh"]);
}

#[test]
fn a_script_that_ci_reaches_through_make_is_protected() {
    let makefile = ".PHONY: check\nall:\n\t./all.sh\ncheck: lint # first\n\t@$(MAKE) -s unit\n\
        lint:\n\t-python tools/lint.py src/a.py\nunit:\n\t@bash unit.sh\ndemo:\n\t./demo.sh\n";
    for (command, expected) in
        [("make -j2 check V=1", &["tools/lint.py", "unit.sh"][..]), ("make", &["all.sh"])]
    {
        let ci = format!("test:\n  script:\n    - {command}\n");
        let repo = repo(&[(".gitlab-ci.yml", &ci), ("Makefile", makefile)]);
        touch(&repo, &["all.sh", "demo.sh", "src/a.py", "tools/lint.py", "unit.sh"]);
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), expected);
    }
}

#[test]
fn a_script_is_protected_through_any_runner_in_any_folder_at_any_depth() {
    let npm = r#"{"scripts": {"ci": "npm run unit", "unit": "sh run.sh", "demo": "sh demo.sh"}}"#;
    let taskfile = "tasks: {ci: {deps: [a]}, a: {cmds: [{task: b}]}, b: [./run.sh], c: ./demo.sh}";
    let composer = r#"{"scripts": {"ci": ["@unit"], "unit": "sh run.sh", "demo": "sh demo.sh"}}"#;
    let justfile = "a := 'b'\ndemo:\n  ./demo.sh\nci flags='-q': unit\n@unit:\n  ./run.sh\n";
    for (command, file, text) in [
        ("cd web && npm run ci", "web/package.json", npm),
        ("(cd ./web/; yarn ci)", "web/package.json", npm),
        ("npm --prefix=web run ci", "web/package.json", npm),
        ("make -C web", "web/Makefile", "ci:\n\t./run.sh\ndemo:\n\t./demo.sh\n"),
        ("make ci", "Makefile", "ci:\n\tcd web && ./run.sh\n"),
        ("cd web && just ci", "web/justfile", justfile),
        ("task -d web ci", "web/Taskfile.yml", taskfile),
        ("composer --working-dir=web ci", "web/composer.json", composer),
        ("cd web; deno task ci", "web/deno.json", r#"{"tasks": {"ci": {"command": "./run.sh"}}}"#),
        ("./ci.sh", "ci.sh", "#!/bin/sh\r\n./ci.sh again\r\n# web/demo.sh\r\nbash web/run.sh\r\n"),
        ("web/ci.sh", "web/ci.sh", "cd \"$(dirname \"$0\")\"\n. ./run.sh\n"),
        ("web/ci.sh", "web/ci.sh", "source \"$(dirname \"$0\")/run.sh\"\n"),
    ] {
        let ci = format!("test:\n  script:\n    - {command}\n");
        let repo = repo(&[(".gitlab-ci.yml", &ci), (file, text)]);
        touch(&repo, &["web/run.sh", "web/demo.sh"]);
        assert_eq!(
            paths_of(&verdict(&repo), "protected-path"),
            ["web/run.sh"],
            "{command}: {text}"
        );
    }
}

#[test]
fn every_script_is_protected_if_the_scripts_of_npm_cannot_be_read() {
    let ci = "test: {script: [npm test]}\n";
    for (manifest, protected) in [
        (("package.json/a", "a folder\n"), &["any.sh", "tools/any.py"][..]),
        (("package.json", "// A comment\n{\"scripts\": {},}\n"), &["any.sh", "tools/any.py"]),
        (("package.json", "\u{feff}{}\r\n"), &[]),
        (("web/package.json", "{}\n"), &[]),
    ] {
        let repo = repo(&[(".gitlab-ci.yml", ci), manifest]);
        touch(&repo, &["any.sh", "tools/any.py", "src/a.js"]);
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), protected, "{manifest:?}");
    }
}
