//! The role by which a file's content is scanned, which knows more conventions than its weight does.

use super::{Language, PRODUCT_FOLDERS, Role, ends_with_any, in_fixture_folder, named_as_test};
use crate::base::RepoPath;
use crate::base::text::listed;

/// As in `ShopTests/`, `Shop.Test/` and Kotlin's `commonTest/`. The capital tells them from
/// `contests/`.
const TEST_PROJECTS: &str = "Tests .Test .Specs .Benchmarks commonTest jvmTest unitTest";
/// As in `test-api/`. A folder such as `test-drive/` may hold a feature.
const KINDS_OF_TEST: &str = "api cli db e2e integration unit";
/// At the top of a repository only, since deeper down they often hold product code.
const TOP_TOOL_FOLDERS: &str = "extra dev devtools dev-tools build-tools buildtools build-scripts \
    build-logic build-aux packaging fastlane eng .circleci .buildkite .storybook .vscode";
/// A framework's own commands in `bin/`, where a product's entry point has another name.
const TOOL_COMMANDS: &str =
    "bin/setup bin/update bin/dev bin/ci bin/console bin/release bin/deploy";

const TRANSLATION_FOLDERS: &str = "locale locales lang langs language languages i18n l10n localization translation translations messages";
const TRANSLATION_ENDINGS: &str = "po pot xlf xliff strings stringsdict xcstrings arb resx";

impl Role {
    /// `language` is that of the content, which a `#!` line may have decided.
    pub fn when_read(path: &RepoPath, language: Language) -> Self {
        let folders = || path.folder().split('/');
        match Self::in_language(path, language) {
            Self::Config | Self::Fixture
                if language == Language::Terraform
                    && is_test_name(path)
                    && !in_fixture_folder(path) =>
            {
                Self::Test
            }
            // What a web server hands out or runs is no tool, whatever its folder is called.
            Self::Script if path.as_str().starts_with("public/") && !language.is_shell() => {
                Self::Source
            }
            Self::Source | Self::Script if language.is_code() && is_test_name(path) => Self::Test,
            role @ (Self::Source | Self::Script) if language.is_code() => {
                let has_projects = matches!(
                    language,
                    Language::CSharp | Language::Swift | Language::Java | Language::C
                );
                let in_product = folders().any(|folder| listed(PRODUCT_FOLDERS, folder));
                let is_suite = |name: &str| {
                    name.starts_with("tests_")
                        || name.starts_with("tests-")
                        || name.strip_prefix("test-").is_some_and(|it| listed(KINDS_OF_TEST, it))
                        || name == "playwright" && language == Language::JavaScript
                };
                if has_projects && folders().any(|folder| ends_with_any(folder, TEST_PROJECTS))
                    || !in_product && path.as_str().split('/').any(is_suite)
                {
                    Self::Test
                } else if !in_product && folders().take(1).any(|top| listed(TOP_TOOL_FOLDERS, top))
                    || path.as_str().split(['_', '-']).take(1).any(|it| listed(TOOL_COMMANDS, it))
                {
                    Self::Script
                } else {
                    role
                }
            }
            role => role,
        }
    }
}

/// Whether the file's own name follows a convention by which test runners find tests.
pub fn is_test_name(path: &RepoPath) -> bool {
    let Some((stem, extension)) = path.file_name().rsplit_once('.') else { return false };
    named_as_test(path)
        || match extension {
            "c" | "cc" | "cpp" | "cxx" | "m" | "mm" => {
                ends_with_any(stem, "_tests _unittest Test Tests") || stem.starts_with("test_")
            }
            "ps1" => ends_with_any(stem, ".Tests .tests"),
            "php" => stem.ends_with("Cest"),
            "hcl" | "tofu" => stem.ends_with(".tftest"),
            _ => false,
        }
}

/// Whether the file holds a product's messages in one human language. Code does only if it, or its
/// folder, is named for that language.
pub fn is_translation(path: &RepoPath, language: Language) -> bool {
    let is_locale = |name: &str| {
        let code = name.split(['-', '_', '.']).next().unwrap_or(name);
        code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let is_for_messages = |folder: &str| {
        listed(TRANSLATION_FOLDERS, &folder.to_ascii_lowercase()) || folder.starts_with("values-")
    };
    listed(TRANSLATION_ENDINGS, &path.extension())
        || path.folder().split('/').any(is_for_messages)
            && language != Language::Prose
            && (!language.is_program() || path.as_str().rsplit('/').take(2).any(is_locale))
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    #[test]
    fn content_is_read_by_more_conventions_than_it_is_weighed_by() {
        for (read, weighed, paths) in [
            (Test, Source, "ShopTests/Cart.swift src/Shop.UnitTests/A.cs src/a_unittest.cc"),
            (Test, Source, "shop/tests_e2e/pay.py playwright/setup.ts"),
            (Test, Source, "shop/tests_cart.py Core/test-db/Helper.php"),
            (Source, Source, "cars/test-drive/book.js"),
            (Source, Script, "public/build/a.php public/scripts/a.js"),
            (Test, Script, "Sum.Tests.ps1"),
            (Test, Config, "a.tftest.hcl"),
            (Script, Source, "bin/setup_heroku.rb extra/release.js dev/seed.py tools/a.cxx"),
            (Source, Source, "contests/A.cs app/abTests/a.ts server/extra/a.js extra/src/a.js"),
        ] {
            for path in paths.split(' ').map(RepoPath::from) {
                let language = Language::of(&path, b"");
                assert_eq!(
                    (Role::when_read(&path, language), Role::of(&path)),
                    (read, weighed),
                    "{path}"
                );
            }
        }
    }
}
