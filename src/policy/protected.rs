//! The files that no agent may change unless the charter lifts their protection: those that steer
//! the pipeline, an agent, a scanner or a build, or that run when somebody opens the project; and
//! code that nobody can read.

use std::sync::LazyLock;

use super::FILE_NAME;
use super::pattern::covers;
use crate::base::RepoPath;

/// What the files are, and their patterns: in lower case, at any depth.
const BUILT_IN: &[(&str, &str)] = &[
    (
        "CI configuration",
        "*.gitlab-ci.yml *.gitlab-ci.yaml .gitlab-ci/ **/.gitlab/ci/ **/.gitlab/**/*.yml **/.gitlab/**/*.yaml
         **/.github/workflows/ **/.github/actions/ .circleci/ .buildkite/ .travis.yml jenkinsfile
         azure-pipelines.yml bitbucket-pipelines.yml",
    ),
    (
        "an agent's configuration",
        "**/.gitlab/duo/ agent-config.yml .claude/ .codex/ .gemini/ .cursor/ .windsurf/ .continue/ .agents/
         .kiro/ .roo/ .junie/ .opencode/ .mcp.json .aider.conf.yml opencode.json renovate.json renovate.json5 .renovaterc* dependabot.yml",
    ),
    (
        "instructions for agents",
        "agents.md agents.override.md claude.md claude.local.md gemini.md skill.md .cursorrules .windsurfrules
         .clinerules copilot-instructions.md **/.github/instructions/",
    ),
    ("the list of code owners", "codeowners"),
    (
        "a scanner's configuration",
        "**/.gitlab/*.toml **/.gitlab/security-policies/ .semgrep/ .semgrep.y*ml .semgrepignore gitleaks.toml
         .gitleaks* .trivyignore* trivy.yaml .grype.yaml .snyk .bandit bandit.y*ml .gosec* .checkov.y*ml
         .secrets.baseline .trufflehog* osv-scanner.toml brakeman.ignore brakeman.yml deny.toml
         sonar-project.properties vulnerability-allowlist.yml .eslintrc* .eslintignore eslint.config.*
         .golangci.* .rubocop*.yml ruff.toml .ruff.toml .flake8 .pylintrc clippy.toml .coveragerc",
    ),
    (
        "a lockfile",
        "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock cargo.lock
         go.sum go.work.sum poetry.lock pipfile.lock uv.lock pdm.lock pylock.toml pixi.lock conda-lock.yml
         gemfile.lock composer.lock *.lockfile packages.lock.json paket.lock mix.lock pubspec.lock podfile.lock
         package.resolved conan.lock flake.lock .terraform.lock.hcl",
    ),
    (
        "build configuration",
        "package.json deno.json deno.jsonc tsconfig*.json jsconfig.json binding.gyp .babelrc* .swcrc .mocharc*
         *.config.js *.config.cjs *.config.mjs *.config.mts vite.config.* vitest.config.* webpack.config.*
         webpack.*.js rollup.config.* next.config.* nuxt.config.* jest.config.* babel.config.* astro.config.*
         postcss.config.* tailwind.config.* playwright.config.* cypress.config.* tsup.config.* karma.conf.*
         gulpfile.* gruntfile.* cargo.toml build.rs rust-toolchain rust-toolchain.toml go.mod go.work
         pyproject.toml setup.py setup.cfg requirements*.txt **/requirements/*.txt constraints*.txt pipfile
         tox.ini pytest.ini noxfile.py gemfile *.gemspec rakefile .rspec pom.xml *.gradle *.gradle.kts
         gradle.properties gradlew gradlew.bat **/gradle/wrapper/ *.versions.toml mvnw mvnw.cmd build.sbt
         composer.json *.csproj directory.build.* makefile gnumakefile *.mk justfile taskfile.y*ml
         cmakelists.txt *.cmake meson.build *.bazel *.bzl .bazelrc dockerfile dockerfile.* *.dockerfile
         containerfile .dockerignore docker-compose*.y*ml compose.y*ml buildsrc/ nextest.toml
         sitecustomize.py usercustomize.py",
    ),
    (
        "a package manager's settings",
        ".npmrc .yarnrc .yarnrc.yml .yarn/ .pnpmfile.cjs pnpm-workspace.yaml bunfig.toml pip.conf pip.ini
         .pypirc uv.toml poetry.toml .condarc .cargo/ .bundle/ .gemrc .mvn/ nuget.config",
    ),
    ("git's settings", ".gitattributes .gitmodules .gitconfig .lfsconfig"),
    (
        "a git hook",
        ".git .husky/ .githooks/ .git-hooks/ .hooks/ .pre-commit-config.y*ml lefthook*.y*ml .lefthook*
         .overcommit.yml .lintstagedrc*",
    ),
    (
        "an editor's or devcontainer's settings",
        ".vscode/ *.code-workspace .idea/ .zed/ .editorconfig .exrc .vimrc .nvim.lua .dir-locals.el .envrc
         mise.toml .mise.toml .devcontainer/ .devcontainer.json .devfile.yaml .gitpod.yml",
    ),
    (
        "compiled code",
        "*.so *.so.[0-9]* *.dylib *.dll *.exe *.node *.wasm *.pyc *.pyd *.class *.jar *.whl",
    ),
    ("a font", "*.woff *.woff2 *.ttf *.ttc *.otf *.eot"),
];

static PATTERNS: LazyLock<Vec<(&str, gix_glob::Pattern)>> = LazyLock::new(|| {
    BUILT_IN
        .iter()
        .flat_map(|(what, patterns)| {
            patterns
                .split_whitespace()
                .filter_map(|text| Some((*what, gix_glob::Pattern::from_bytes(text.as_bytes())?)))
        })
        .collect()
});

/// Nothing lifts the protection of a charter.
pub fn is_charter(path: &RepoPath) -> bool {
    path.as_str().split('/').any(|name| {
        [FILE_NAME, "CHARTER.yaml"].iter().any(|charter| name.eq_ignore_ascii_case(charter))
    })
}

/// What the file is, if it is protected by default.
pub fn built_in_protection(path: &RepoPath) -> Option<&'static str> {
    let path = path.as_str().to_lowercase();
    PATTERNS.iter().find(|(_, pattern)| covers(pattern, &path)).map(|(what, _)| *what)
}
