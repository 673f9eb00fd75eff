//! The files that are protected by default.

pub const BUILD: &str = "build configuration";
pub const TESTS: &str = "a test runner's settings";
pub const LINT: &str = "a linter's settings";
pub const COVERAGE: &str = "a coverage tool's settings";
pub const LOCKFILE: &str = "a lockfile";
pub const MANIFEST: &str = "a manifest";

/// What the files are, and their patterns: in lower case, at any depth.
pub const BUILT_IN: &[(&str, &str)] = &[
    (
        "CI configuration",
        "*.gitlab-ci.yml *.gitlab-ci.yaml .gitlab-ci/ **/.gitlab/ci/ **/.gitlab/**/*.yml
         **/.gitlab/**/*.yaml **/.github/workflows/ **/.github/actions/ .circleci/ .buildkite/
         .travis.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml action.yml
         action.yaml .drone.yml .woodpecker/ .woodpecker.y*ml **/.forgejo/workflows/
         **/.gitea/workflows/ appveyor.yml .appveyor.yml .cirrus.yml cloudbuild.y*ml
         buildspec.y*ml .mergify.yml dangerfile",
    ),
    (
        "an agent's configuration",
        "**/.gitlab/duo/ agent-config.yml .claude/ .codex/ .gemini/ .cursor/ .windsurf/ .continue/
         .agents/ .kiro/ .roo/ .junie/ .opencode/ .mcp.json .aider.conf.yml opencode.json
         renovate.json renovate.json5 .renovaterc* dependabot.yml dependabot.yaml",
    ),
    (
        "instructions for agents",
        "agents.md agents.override.md claude.md claude.local.md gemini.md skill.md .cursorrules
         .windsurfrules .clinerules copilot-instructions.md **/.github/instructions/",
    ),
    ("the list of code owners", "codeowners"),
    (
        "a scanner's configuration",
        "**/.gitlab/*.toml **/.gitlab/security-policies/ .semgrep/ .semgrep.y*ml .semgrepignore
         gitleaks.toml .gitleaks* .trivyignore* trivy.yaml .grype.yaml .snyk .bandit bandit.y*ml
         .gosec* .checkov.y*ml .secrets.baseline .trufflehog* osv-scanner.toml brakeman.ignore
         brakeman.yml deny.toml sonar-project.properties vulnerability-allowlist.yml
         .sonarcloud.properties codeql-config.y*ml .tfsec/ .nsprc audit-ci.json*
         .bundler-audit.yml dependency-check-suppression*.xml .gitguardian.y*ml",
    ),
    (
        BUILD,
        "tsconfig*.json jsconfig.json binding.gyp .babelrc* .swcrc *.config.js *.config.cjs
         *.config.mjs *.config.mts vite.config.* webpack.config.* webpack.*.js rollup.config.*
         next.config.* nuxt.config.* babel.config.* astro.config.* postcss.config.*
         tailwind.config.* tsup.config.* gulpfile.* gruntfile.* build.rs rust-toolchain
         rust-toolchain.toml rakefile gradle.properties gradlew gradlew.bat **/gradle/wrapper/
         mvnw mvnw.cmd makefile gnumakefile *.mk justfile .justfile *.just taskfile.y*ml
         taskfile.dist.y*ml cmakelists.txt *.cmake meson.build
         *.bazel *.bzl .bazelrc dockerfile dockerfile.* *.dockerfile containerfile
         .dockerignore docker-compose*.y*ml compose.y*ml buildsrc/ sitecustomize.py
         usercustomize.py directory.build.rsp global.json build.xml build.zig .nvmrc .node-version
         .python-version .ruby-version .tool-versions",
    ),
    (
        "a package manager's settings",
        ".npmrc .yarnrc .yarnrc.yml .yarn/ .pnpmfile.cjs bunfig.toml pip.conf pip.ini .pypirc
         uv.toml poetry.toml .condarc .cargo/ .bundle/ .gemrc .mvn/ nuget.config .pnpmfile.mjs",
    ),
    ("git's settings", ".gitattributes .gitmodules .gitconfig .lfsconfig"),
    (
        "a git hook",
        ".git .husky/ .githooks/ .git-hooks/ .hooks/ .pre-commit-config.y*ml lefthook*.y*ml
         .lefthook* .overcommit.yml .lintstagedrc*",
    ),
    (
        "an editor's or devcontainer's settings",
        ".vscode/ *.code-workspace .idea/ .zed/ .editorconfig .exrc .vimrc .nvim.lua
         .dir-locals.el .envrc mise.toml .mise.toml .devcontainer/ .devcontainer.json
         .devfile.yaml .gitpod.yml",
    ),
    (
        "compiled code",
        "*.so *.so.[0-9]* *.dylib *.dll *.exe *.node *.wasm *.pyc *.pyd *.class *.jar *.whl",
    ),
    ("a font", "*.woff *.woff2 *.ttf *.ttc *.otf *.eot"),
    (
        TESTS,
        ".mocharc* vitest.config.* jest.config.* playwright.config.* cypress.config.* karma.conf.*
         tox.ini pytest.ini noxfile.py .rspec nextest.toml vitest.workspace.* jest-*.json
         cypress.json wdio.conf.* .taprc jasmine.json .pytest.ini pytest.toml .pytest.toml
         phpunit*.xml phpunit*.xml.dist codeception*.yml behat.y*ml* cucumber.y*ml testng.xml
         junit-platform.properties *.runsettings xunit.runner.json *.xctestplan dart_test.yaml
         ctestconfig.cmake",
    ),
    (
        LINT,
        ".eslintrc* .eslintignore eslint.config.* .golangci.* .rubocop*.yml ruff.toml .ruff.toml
         .flake8 .pylintrc clippy.toml biome.json biome.jsonc .oxlintrc* tslint.json .jshintrc
         .jshintignore .stylelintrc* .stylelintignore stylelint.config.* .prettierrc*
         .prettierignore .markdownlint* .yamllint* .hadolint.y*ml .shellcheckrc .commitlintrc*
         .spectral.y*ml .sqlfluff knip.json pylintrc mypy.ini .mypy.ini pyrightconfig.json ty.toml
         .isort.cfg .pycodestyle .clippy.toml rustfmt.toml .rustfmt.toml staticcheck.conf
         revive.toml .standard.yml .reek.yml .erb_lint.yml .haml-lint.yml phpstan*.neon
         phpstan*.neon.dist psalm*.xml psalm.xml.dist phpcs.xml* .phpcs.xml* phpmd.xml*
         .php-cs-fixer* .php_cs* pint.json checkstyle*.xml pmd*.xml spotbugs*.xml findbugs*.xml
         detekt*.yml detekt-baseline.xml lint.xml lint-baseline.xml .scalafix.conf .scalafmt.conf
         **/detekt/baseline.xml phpstan-baseline.php
         *.ruleset .globalconfig *.globalconfig stylecop.json .swiftlint.y*ml .swiftformat
         .clang-tidy .clang-format cpplint.cfg analysis_options.yaml .credo.exs .dialyzer_ignore*
         .luacheckrc .lintr .hlint.yaml psscriptanalyzersettings.psd1 .tflint.hcl .ansible-lint
         .codeclimate.y*ml .codacy.y*ml .deepsource.toml .mega-linter.yml eslint-suppressions.json",
    ),
    (
        COVERAGE,
        ".coveragerc codecov.y*ml .codecov.y*ml .coveralls.yml .nycrc* .c8rc* .istanbul.yml
         .simplecov tarpaulin.toml .tarpaulin.toml .testcoverage.y*ml .octocov.yml coveralls.json
         gcovr.cfg .lcovrc .slather.yml stryker.conf.* stryker-config.json infection.json*",
    ),
    (
        LOCKFILE,
        "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb
         deno.lock cargo.lock go.sum go.work.sum poetry.lock pipfile.lock uv.lock pdm.lock
         pylock.toml pixi.lock conda-lock.yml gemfile*.lock composer.lock *.lockfile
         packages.lock.json paket.lock mix.lock pubspec.lock podfile.lock package.resolved
         conan.lock flake.lock .terraform.lock.hcl gems.locked *.gemfile.lock requirements*.lock
         pylock.*.toml packages.*.lock.json cartfile.resolved rebar.lock renv.lock stack.yaml.lock
         cabal.project.freeze shard.lock cpanfile.snapshot manifest.toml verification-metadata.xml",
    ),
    (
        MANIFEST,
        "package.json deno.json deno.jsonc cargo.toml go.mod go.work pyproject.toml setup.py
         setup.cfg *requirements*.txt **/requirements/**/*.txt *constraints*.txt pipfile gemfile
         *.gemspec pom.xml *.gradle *.gradle.kts *.versions.toml *.sbt composer.json *.csproj
         pnpm-workspace.yaml bower.json jsr.json import_map.json *requirements*.in
         *requirements*.pip **/requirements/**/*.in constraints*.in environment.y*ml
         environment-*.y*ml conda.y*ml pixi.toml gems.rb *.gemfile ivy.xml project.clj deps.edn
         *.fsproj *.vbproj *.vcxproj *.props *.targets *.nuspec packages.config dotnet-tools.json
         paket.dependencies libman.json package.swift package@swift-*.swift podfile *.podspec
         cartfile pubspec.yaml pubspec_overrides.yaml mix.exs rebar.config gleam.toml vcpkg.json
         vcpkg-configuration.json conanfile.txt conanfile.py *.cabal cabal.project stack.yaml
         package.yaml elm.json *.opam dune-project cpanfile *.rockspec *.nimble shard.yml
         build.zig.zon project.toml flake.nix brewfile **/requirements/**/*.pip
         **/requirements.d/*.txt gemfile.next",
    ),
];
