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
        ("spec/spec_helper.rb", "minimum_coverage(\n  line: 90\n)\n", "minimum_coverage(\n  line: 9\n)\n", true),
        ("spec/spec_helper.rb", "add_filter [\n  'a',\n]\n", "add_filter [\n  'a',\n  'b',\n]\n", true),
        ("spec/spec_helper.rb", "add_filter 'a'\nadd_filter 'b'\n", "add_filter \"a\" # why\nminimum_coverage 90\n", false),
        ("spec/spec_helper.rb", "a\nmaximum_coverage_drop 1\n", "a\n", true),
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
fn a_baseline_may_only_get_shorter() {
    let fault =
        |name| format!("\t\t-\n\t\t\tmessage: {name}\n\t\t\tcount: 2\n\t\t\tpath: {name}.php\n");
    let neon = format!("parameters:\n\tlevel: 5\n\tignoreErrors:\n{}{}", fault("a"), fault("b"));
    let todo =
        "# Offense count: 9\nMetrics/AbcSize:\n  Max: 40\nStyle/A:\n  Exclude:\n    - a.rb\n";
    let json = "{\n \"a.js\": {\n  \"x\": {\n   \"count\": 1\n  }\n },\n \"b.js\": {\n  \"y\": {\n   \"count\": 1\n  }\n }\n}\n";
    let xml = "<CurrentIssues>\n <ID>a</ID>\n</CurrentIssues>\n";
    let php = "<?php\n$ignoreErrors[] = [\n\t'count' => 2,\n\t'path' => 'a',\n];\n";
    let last_file = ",\n \"b.js\": {\n  \"y\": {\n   \"count\": 1\n  }\n }";
    for (path, old, from, to, is_protected) in [
        ("phpstan.neon", &*neon, &*fault("a"), "", false),
        ("phpstan.neon", &neon, "count: 2", "count: 1", false),
        ("phpstan.neon", &neon, "count: 2", "count: 3", true),
        ("phpstan.neon", &neon, "\t\t\tcount: 2\n", "", true),
        ("phpstan.neon", &neon, "\t\t\tpath: a.php\n", "", true),
        ("phpstan.neon", &neon, &fault("a"), &fault("b"), true),
        ("phpstan.neon", &neon, "\tlevel: 5\n", "", true),
        (
            ".rubocop_todo.yml",
            todo,
            "9\nMetrics/AbcSize:\n  Max: 40",
            "7\nMetrics/AbcSize:\n  Max: 30",
            false,
        ),
        (".rubocop_todo.yml", todo, "Metrics/AbcSize:\n  Max: 40\n", "", false),
        (".rubocop_todo.yml", todo, "Style/A:\n", "", true),
        (".rubocop_todo.yml", todo, "count: 9", "<%= run %>", true),
        (".rubocop.yml", todo, "Metrics/AbcSize:\n  Max: 40\n", "", true),
        ("detekt-baseline.xml", "<A>\n <ID>a</ID>\n</A>\n", " <ID>a</ID>\n", "", false),
        ("detekt-baseline.xml", "<A>\n <!--\n <ID>a</ID>\n</A>\n", " <!--\n", "", true),
        ("config/detekt/baseline.xml", xml, "<ID>a</ID>", "<ID>b</ID>", true),
        ("config/detekt/baseline.xml", xml, xml, "<CurrentIssues/>\n", false),
        ("phpstan-baseline.php", php, "=> 2", "=> 1", false),
        ("phpstan-baseline.php", php, "=> 2", "=> 3", true),
        ("phpstan-baseline.php", php, "\t'path' => 'a',\n", "", true),
        ("eslint-suppressions.json", json, json, "{}\n", false),
        ("phpstan.neon", &neon, &format!("\n{}{}", fault("a"), fault("b")), " []\n", false),
        ("eslint-suppressions.json", json, last_file, "", false),
        ("eslint-suppressions.json", json, " },\n \"b.js\": {\n", "", true),
    ] {
        let repo = repo(&[(path, old)]);
        repo.write(path, old.replace(from, to)).commit("fix: a type");
        assert_eq!(paths_of(&verdict(&repo), "protected-path") == [path], is_protected, "{from}");
    }
    let only_faults = neon.replace("\tlevel: 5\n", "");
    for (path, old, is_protected) in [
        (".rubocop_todo.yml", todo, false),
        ("phpstan-baseline.neon", &only_faults, false),
        ("phpstan-baseline.neon", &neon, true),
        ("phpstan-baseline.neon", "parameters:\n\tlevel: 5\n", true),
        ("phpstan.neon", &only_faults, true),
    ] {
        let repo = repo(&[(path, old)]);
        repo.git(&["rm", "-q", path]);
        repo.commit("fix: the last fault");
        assert_eq!(paths_of(&verdict(&repo), "protected-path") == [path], is_protected, "{path}");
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
fn every_script_that_a_makefile_names_is_protected_once_ci_calls_make() {
    let makefile = "UNIT = $(CURDIR)/unit.sh\ncheck:\n\t@$(UNIT)\n\t-python tools/lint.py src/a.py\n\
        \t@echo Try ./demo.sh\n# ./demo.sh\n";
    for (command, expected) in
        [("make -j 4 | tee log", &["tools/lint.py", "unit.sh"][..]), ("echo make it so", &[])]
    {
        let ci = format!("test:\n  script:\n    - {command}\n");
        let repo = repo(&[(".gitlab-ci.yml", &ci), ("Makefile", makefile)]);
        touch(&repo, &["demo.sh", "src/a.py", "tools/lint.py", "unit.sh"]);
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), expected);
    }
}

#[test]
fn a_script_is_protected_through_any_runner_in_any_folder_at_any_depth() {
    let npm = |ci: &str| {
        format!(r#"{{"scripts": {{{ci}, "test:unit": "sh run.sh", "demo": "sh demo.sh"}}}}"#)
    };
    let composer = r#"{"scripts": {"ci": ["@unit"], "unit": "sh run.sh", "demo": "sh demo.sh"}}"#;
    for (command, file, text) in [
        ("cd web && npm run ci", "web/package.json", &*npm(r#""ci": "npm run test:unit""#)),
        ("(cd ./web/; yarn ci)", "web/package.json", &npm(r#""ci": "run-s test:*""#)),
        ("npm --prefix=web ci", "web/package.json", &npm(r#""postinstall": "./run.sh""#)),
        ("pnpm -w lint", "package.json", r#"{"scripts": {"lint": "cross-env A=1 web/run.sh"}}"#),
        ("npm test", "package.json", "// Not strict\n{\"scripts\": {\"test\": \"web/run.sh\"},}"),
        ("make -C web", "web/Makefile", "ci:\n\t./run.sh\n"),
        ("make do-run", "Makefile", "do-%:\n\t./web/$*/run.sh\n"),
        ("/usr/bin/make", "Makefile", "W = web\nci:\n\t$(W)/run.sh\n"),
        ("make", "Makefile", "ci:\n\t$(Q)./web/run.sh\n"),
        ("./ci.sh", "ci.sh", "find -name '*.sh'\nfor f in web/r*.sh; do $f; done\n"),
        ("./ci.sh", "ci.sh", "\"web/run.sh\"\n"),
        ("./ci.sh", "ci.sh", "echo `web/run.sh`\n"),
        ("make -f ci.mk", "ci.mk", "ci:\n\tcd web && \\\n\t./run.sh\n"),
        ("cd web && just ci", "web/justfile", "ci:\n  {{justfile_directory()}}/run.sh\n"),
        ("task ci", "Taskfile.yml", "tasks:\n  ci:\n    dir: web\n    cmds: [./run.sh]\n"),
        ("composer --working-dir=web ci", "web/composer.json", composer),
        ("cd web; deno task ci", "web/deno.json", r#"{"tasks": {"ci": {"command": "./run.sh"}}}"#),
        ("./ci.sh", "ci.sh", "\u{feff}./ci.sh again\r\n# web/demo.sh\r\nbash web/run.sh\r\n"),
        ("script/ci", "script/ci", "#!/bin/sh\nn=$((1 << 3))\nweb/run.sh\n"),
        ("npm t", "package.json", r#"{"scripts": {"pretest": "web/run.sh", "b": "web/demo.sh"}}"#),
        ("npm publish", "package.json", r#"{"scripts": {"prepack": "web/run.sh"}}"#),
        ("node --run test:unit --dir web", "web/package.json", &npm(r#""a": "b""#)),
        ("pnpm -C web run '/^test:.*/'", "web/package.json", &npm(r#""a": "b""#)),
        ("pnpm -r test:unit", "web/package.json", &npm(r#""a": "b""#)),
        ("pnpm --filter ./web test:$KIND", "web/package.json", &npm(r#""a": "b""#)),
        ("cd $APP && npm run ci", "web/package.json", &npm(r#""ci": "concurrently npm:test*""#)),
        ("for it in *; do make -C $it; done", "web/Makefile", "ci:\n\t./run.sh\n"),
        ("task ci", "Taskfile.dist.yml", "tasks: {ci: web/run.sh}\n"),
        ("cd web; ./tools/ci.sh", "web/tools/ci.sh", "./run.sh\n"),
        ("./ci.sh", "ci.sh", "cat <<END\n web/demo.sh\nEND\n${CHECK:-web/run.sh}\n"),
        ("./ci.sh", "ci.sh", "ssh a <<END\n web/run.sh\nEND\n"),
        ("cat web/run.sh | bash; shellcheck web/demo.sh", "a", "a"),
        ("for f in web/r*.sh; do $f; done; echo ./web/demo.sh", "a", "a"),
        ("docker run -v .:/app image /app/web/run.sh", "a", "a"),
        ("bash -c 'cd web && ./run.sh'", "a", "a"),
        ("cd web; cd ../api; cd -; ./run.sh", "a", "a"),
        ("pnpm -r run '/^test/'", "web/package.json", &npm(r#""a": "b""#)),
        ("pnpm -r exec bash run.sh; bash -n web/demo.sh", "a", "a"),
        ("npm test", "package.json", r#"{"scripts": {"test": "pnpm -r exec ./run.sh"}}"#),
        ("web/ci.sh", "web/ci.sh", "A=$(cd $(dirname $0); pwd)\n$A/more/*.sh\n$A/run.sh\n"),
        ("PATH=web run.sh", "a", "a"),
        ("web/ci.sh", "web/ci.sh", "source \"$(dirname \"$(readlink -f \"$0\")\")/run.sh\"\n"),
        ("web/ci.sh", "web/ci.sh", "out=$(\"${0%/*}\"/a) && \"$DIR/run.sh\"\n"),
    ] {
        let ci = format!("test:\n  script:\n    - {command}\n");
        let repo = repo(&[(".gitlab-ci.yml", &ci), (file, text)]);
        touch(&repo, &["web/run.sh", "web/demo.sh", "src/tools/a.js"]);
        let verdict = verdict(&repo);
        assert_eq!(paths_of(&verdict, "protected-path"), ["web/run.sh"], "{command}: {text}");
    }
}

#[test]
fn a_command_with_no_extension_is_followed_and_a_folder_is_not_taken_for_one() {
    let repo = repo(&[
        (".gitlab-ci.yml", "test: {script: [./ci.sh]}\n"),
        ("ci.sh", "script/test tools/data\n"),
        ("script/test", "#!/bin/sh\n./unit.sh\n"),
        ("tools/data/a.txt", "a\n"),
    ]);
    touch(&repo, &["script/test", "tools/data/a.txt", "unit.sh"]);
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["script/test", "unit.sh"]);
}

#[test]
fn tasks_are_followed_into_included_files() {
    for (command, (file, text), included) in [
        ("make", ("Makefile", "include mk/*.mk\n"), "mk/test.mk"),
        ("just ci", ("justfile", "import 'qa.just'\n"), "qa.just"),
        ("just qa ci", ("justfile", "mod qa\n"), "qa/mod.just"),
        ("task qa:ci", ("Taskfile.yml", "includes:\n  qa:\n    taskfile: ./qa.yml\n"), "qa.yml"),
        ("just qa ci", ("justfile", "mod qa 'a/qa'\n"), "a/qa/justfile"),
        ("task qa:ci", ("Taskfile.yml", "includes:\n  qa: ./qa\n"), "qa/Taskfile.yml"),
    ] {
        let ci = format!("test:\n  script:\n    - {command}\n");
        let repo = repo(&[(".gitlab-ci.yml", &ci), (file, text), (included, "ci: web/run.sh\n")]);
        touch(&repo, &[included, "web/demo.sh", "web/run.sh"]);
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), [included, "web/run.sh"], "{text}");
    }
}

#[test]
fn a_program_is_found_past_options_and_by_its_folder_or_a_value() {
    let workflow = "env: {CHECK: tools/value.py, ENTRY: src/a.js}
jobs:
  a:
    strategy: {matrix: {task: [lint], command: [./tools/matrix.sh --fast]}}
    steps:
      - run: node -r dotenv/config --import ./tools/first.js tools/module
      - run: go run ./tools/verify && go run ./src && node --check src/a.js
      - run: npm run ${{ matrix.task }}
      - run: node $OUT/index.js
      - run: |
          FILES=(src/a.js
            src/main.go tools/array.sh
          )
          case $1 in
            docs/*|src/a.js) tools/case.py ;;
          esac
      - run: find ci -exec sh {} + && find tools -exec shellcheck {} +
";
    let manifest = r#"{"scripts": {"lint": "tools/task.sh", "demo": "tools/demo.sh"}}"#;
    let repo = repo(&[
        (".github/workflows/ci.yml", workflow),
        ("package.json", manifest),
        ("tools/verify/main.go", "a\n"),
        ("src/main.go", "a\n"),
        ("ci/old", "a\n"),
    ]);
    let run = "ci/new tools/array.sh tools/case.py tools/first.js tools/index.js \
        tools/matrix.sh tools/module.js tools/task.sh tools/value.py \
        tools/verify/main.go";
    touch(
        &repo,
        &Vec::from_iter(run.split(' ').chain([
            "src/a.js",
            "src/index.js",
            "src/main.go",
            "tools/demo.sh",
        ])),
    );
    assert_eq!(paths_of(&verdict(&repo), "protected-path").join(" "), run);
}
