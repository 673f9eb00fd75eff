//! What a file is for and what language it is in, told from its path.

mod language;
mod reading;

pub use language::Language;
pub use reading::{is_test_name, is_translation};
use serde::{Deserialize, Serialize};

use crate::base::RepoPath;
use crate::base::text::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Application or library code, and any file that nothing else explains.
    Source,
    /// Tests, their helpers and benchmarks.
    Test,
    /// Data that tests read.
    Fixture,
    /// Prose, and the examples that go with it.
    Docs,
    /// Vendored, minified or generated files, and snapshots.
    Generated,
    Lockfile,
    /// Settings, manifests, CI and structured data.
    Config,
    /// Shell scripts, build scripts and developer tools: code that does not ship.
    Script,
    /// Images, fonts, media and archives.
    Asset,
}

impl Role {
    /// The risk score weighs lines by this, and a stored receipt is scored again from its paths. So
    /// the answer for a path must never change. Finer distinctions belong in [`Role::when_read`].
    pub fn of(path: &RepoPath) -> Self {
        let is_named = !listed(WEIGHED_AS_UNKNOWN, &path.extension());
        Self::in_language(path, if is_named { Language::of(path, b"") } else { Language::Other })
    }

    fn in_language(path: &RepoPath, language: Language) -> Self {
        let lower = path.as_str().to_ascii_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let above = Vec::from_iter(role_folders(folders, language.is_code()));
        let under = |names: &str| above.iter().any(|folder| listed(names, folder));

        if listed(LOCKFILES, name) || matches!(extension, "lock" | "lockfile") {
            Self::Lockfile
        } else if listed(ASSETS, extension) {
            Self::Asset
        } else if under(GENERATED_FOLDERS) || ends_with_any(name, GENERATED_ENDINGS) {
            Self::Generated
        } else if under(FIXTURE_FOLDERS) || ends_with_any(name, FIXTURE_ENDINGS) {
            Self::Fixture
        } else if language.is_code() && named_as_test(path) {
            Self::Test
        } else if above.iter().copied().any(is_test_folder) {
            if language.is_code() { Self::Test } else { Self::Fixture }
        } else if language == Language::Prose
            || (language == Language::Markup && under(DOC_FOLDERS))
        {
            Self::Docs
        } else if language.is_code() {
            Self::of_code(language, folders, name, stem)
        } else if name.starts_with('.')
            || language != Language::Other
            || listed(SETTINGS, extension)
        {
            if language == Language::Markup { Self::Source } else { Self::Config }
        } else {
            Self::Source
        }
    }

    /// The product, its settings and its tooling, as opposed to tests, examples and copies.
    pub fn is_own_work(self) -> bool {
        matches!(self, Self::Source | Self::Config | Self::Script)
    }

    fn of_code(language: Language, folders: &str, name: &str, stem: &str) -> Self {
        // Below `src`, `app` or `lib`, a folder called `tools` or `docs` is part of the product.
        let outer = || folders.split('/').take_while(|folder| !listed(PRODUCT_FOLDERS, folder));
        let under = |names: &str| outer().any(|folder| listed(names, folder));
        let in_product = outer().count() < folders.split('/').count();
        let configures = name.starts_with('.')
            || ends_with_any(stem, ".config .conf")
            || stem.contains(".config.")
            || stem.starts_with("webpack.");
        if configures && !in_product {
            Self::Config
        } else if language.is_shell()
            || (listed(BUILD_SCRIPTS, name) && !in_product)
            || ends_with_any(name, ".gemspec .podspec .rake .gradle .gradle.kts")
            || under(TOOL_FOLDERS)
        {
            Self::Script
        } else if under(DOC_FOLDERS) && !in_product {
            Self::Docs
        } else {
            Self::Source
        }
    }
}

/// The folders whose names tell a file's role. Below `src` or `app`, a name such as `vendor` or
/// `fixtures` may be ordinary product code, so it counts only below a folder of tests.
fn role_folders(folders: &str, is_code: bool) -> impl Iterator<Item = &str> {
    let (mut in_product, mut in_tests) = (false, false);
    folders.split('/').filter(move |folder| {
        let is_doubtful = is_code && in_product && !in_tests && may_be_product_code(folder);
        in_product |= listed(PRODUCT_FOLDERS, folder);
        in_tests |= !is_doubtful && is_test_folder(folder);
        !is_doubtful
    })
}

fn may_be_product_code(folder: &str) -> bool {
    listed(AMBIGUOUS_FOLDERS, folder) || ends_with_any(folder, "-test _test -tests _tests")
}

/// Whether the file's own name follows a convention by which test runners find tests.
fn named_as_test(path: &RepoPath) -> bool {
    let name = path.file_name();
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    match extension {
        "go" => stem.ends_with("_test"),
        "py" => {
            stem.starts_with("test_") || stem.ends_with("_test") || listed("tests conftest", stem)
        }
        "rb" => ends_with_any(stem, "_test _spec") || stem.starts_with("test_"),
        "rs" => listed("test tests", stem) || ends_with_any(stem, "_test _tests"),
        "java" | "kt" | "groovy" | "scala" | "cs" | "php" | "swift" => {
            ends_with_any(stem, "Test Tests TestCase")
        }
        "bats" => true,
        _ => {
            listed("test tests", stem)
                || ends_with_any(stem, ".test .spec _test _spec -test -spec .cy .e2e .test-d")
        }
    }
}

/// Whether a folder above the file is named for test data, and not merely for tests.
pub fn in_fixture_folder(path: &RepoPath) -> bool {
    path.folder().to_ascii_lowercase().split('/').any(|folder| listed(FIXTURE_FOLDERS, folder))
}

fn is_test_folder(folder: &str) -> bool {
    listed(TEST_FOLDERS, folder) || ends_with_any(folder, "-tests _tests -test _test .tests")
}

fn ends_with_any(word: &str, endings: &str) -> bool {
    let (word, endings) = (word.as_bytes(), endings.as_bytes());
    // As in `listed`, only the places of one letter are looked at.
    let ends = word.last().into_iter().flat_map(|&last| memchr::memchr_iter(last, endings));
    (ends.filter(|at| matches!(endings.get(at + 1), None | Some(b' '))))
        .filter_map(|at| endings[..=at].rsplit(|byte| *byte == b' ').next())
        .any(|ending| word.ends_with(ending))
}

/// Endings that have a language, but that the risk score treats as having none.
const WEIGHED_AS_UNKNOWN: &str = "phtml csx cxx hh hxx mm tofu";
const LOCKFILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum \
    go.work.sum packages.lock.json package.resolved pylock.toml .terraform.lock.hcl";
const ASSETS: &str = "png jpg jpeg gif webp avif ico icns bmp tif tiff heic svg woff woff2 ttf ttc \
    otf eot mp3 mp4 m4a mov ogg wav webm flac pdf zip gz tgz bz2 xz zst 7z tar";
const SETTINGS: &str = "ini cfg conf properties env xml mod hcl tf tfvars plist";
const GENERATED_FOLDERS: &str =
    "vendor vendored _vendor third_party third-party node_modules dist __snapshots__ __generated__";
const GENERATED_ENDINGS: &str = ".min.js .min.mjs .min.css .js.map .css.map .snap .pb.go _pb2.py \
    _pb2_grpc.py .gen.go _generated.go .gen.ts .generated.ts .generated.js";
const FIXTURE_FOLDERS: &str =
    "fixtures fixture __fixtures__ testdata test-data test_data test-fixtures cassettes";
const FIXTURE_ENDINGS: &str = ".test.json .fixture.json .fixtures.json";
const TEST_FOLDERS: &str = "test tests __tests__ __mocks__ spec specs e2e cypress testing testsuite \
    testutil testutils test-utils androidtest integrationtest testfixtures bench benches benchmark \
    benchmarks fuzz";
const AMBIGUOUS_FOLDERS: &str =
    "vendor dist fixtures fixture cassettes spec specs testing bench benches benchmark benchmarks";
const PRODUCT_FOLDERS: &str = "src app lib pkg internal";
pub(super) const TOOL_FOLDERS: &str = "scripts script tools tooling hack ci xtask build buildsrc \
    rakelib .github .gitlab .husky .ci .devcontainer";
const DOC_FOLDERS: &str = "docs doc examples example _examples samples";
const BUILD_SCRIPTS: &str = "build.rs setup.py noxfile.py fabfile.py magefile.go rakefile gemfile \
    extconf.rb gulpfile.js gulpfile.mjs gulpfile.ts gruntfile.js jenkinsfile vagrantfile";

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    #[test]
    fn a_path_tells_its_role() {
        for (role, paths) in [
            (Source, "app/a.ts src/tools/a.py src/build.rs app/contest.js src/Latest.java a.css"),
            (Test, "a.test.ts a_test.go test_a.py spec/a.rb src/test/java/A.java src/tests.rs"),
            (Source, "app/vendor/a.ts src/fixtures/a.ts src/spec/a.js app/ab-test/a.js"),
            (Test, "lib/a/spec/a_spec.rb src/__tests__/a.js src/testing/a.test.js"),
            (Fixture, "fixtures/a.js testdata/a_test.go tests/a.json src/a.test.json"),
            (Fixture, "app/fixtures/a.json src/test/fixtures/a.js"),
            (Docs, "README LICENSE.txt docs/conf.py docs/a.html examples/a.rs"),
            (Generated, "vendor/a.go a.min.js a.pb.go tests/a.snap"),
            (Lockfile, "web/package-lock.json Cargo.lock go.sum"),
            (Config, "Dockerfile .gitlab-ci.yml vite.config.ts package.json requirements.txt"),
            (Script, "a.sh scripts/a.js build.rs setup.py a.gemspec"),
            (Asset, "tests/a.PNG public/a.woff2"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(Role::of(&path.into()), role, "{path}");
            }
        }
    }

    #[test]
    fn a_shebang_outranks_any_name_but_that_of_code() {
        let of = |path: &str, content: &str| Language::of(&path.into(), content.as_bytes());
        assert_eq!(of("bin/a", "#!/usr/bin/env -S python3.12 -u\r\n"), Language::Python);
        assert_eq!(of("notes.txt", "#!/bin/sh\n"), Language::Shell);
        assert_eq!(of("a.rs", "#![no_std]\n"), Language::Rust);
        assert_eq!(of("bin/a", "text"), Language::Other);
    }
}
