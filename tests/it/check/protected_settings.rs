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
