//! Where each host keeps CODEOWNERS, and which files a pattern in it names there.

use gix_glob::wildmatch::Mode;

use super::Pattern;
use crate::base::RepoPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    GitLab,
    GitHub,
}

/// A host reads the first of its places that exists.
const PLACES: [(Dialect, &str); 6] = [
    (Dialect::GitLab, "CODEOWNERS"),
    (Dialect::GitLab, "docs/CODEOWNERS"),
    (Dialect::GitLab, ".gitlab/CODEOWNERS"),
    (Dialect::GitHub, ".github/CODEOWNERS"),
    (Dialect::GitHub, "CODEOWNERS"),
    (Dialect::GitHub, "docs/CODEOWNERS"),
];

/// One pattern, as each host reads it.
#[derive(Debug)]
pub(super) struct OwnedPaths {
    on_gitlab: String,
    on_github: Option<Pattern>,
}

impl Dialect {
    /// Those of one dialect, or of all.
    pub(super) fn places(only: Option<Self>) -> impl Iterator<Item = (Self, &'static str)> {
        PLACES.into_iter().filter(move |(dialect, _)| only.is_none_or(|it| it == *dialect))
    }
}

impl OwnedPaths {
    pub fn has(&self, dialect: Dialect, path: &RepoPath) -> bool {
        let matches = |glob: &str| {
            gix_glob::wildmatch(glob.into(), path.as_str().into(), Mode::NO_MATCH_SLASH_LITERAL)
        };
        match dialect {
            Dialect::GitLab => matches(&self.on_gitlab),
            // As in `.gitignore`, but that a last `/*` stays inside one folder.
            Dialect::GitHub => self.on_github.as_ref().is_some_and(|it| match it.as_str() {
                glob if glob.ends_with("/*") => matches(glob.trim_start_matches('/')),
                _ => it.matches(path),
            }),
        }
    }
}

/// On GitLab a pattern names a folder only if it ends in `/`, it starts at any depth unless it
/// begins with `/`, and a last `**` stays inside one folder.
impl From<&str> for OwnedPaths {
    fn from(pattern: &str) -> Self {
        let glob = pattern.strip_prefix('/').map_or_else(|| format!("**/{pattern}"), str::to_owned);
        let on_gitlab = if pattern.ends_with('/') {
            glob + "**/*"
        } else if glob.ends_with("**") {
            format!("{}*", glob.trim_end_matches('*'))
        } else {
            glob
        };
        Self { on_gitlab, on_github: Pattern::parse(pattern) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_on_each_host() {
        for (pattern, path, expected) in [
            ("*", "a/.b", [true, true]),
            ("/", "a/b", [true, false]),
            ("*.rb", "a/b.rb", [true, true]),
            ("README.md", "README.md", [true, true]),
            ("lib/", "a/lib/b/c", [true, true]),
            ("a/b.md", "x/a/b.md", [true, false]),
            ("/lib/", "a/lib/b", [false, false]),
            ("/lib", "lib/b", [false, true]),
            ("**/logs", "a/logs/b", [false, true]),
            ("/docs/*", "docs/a", [true, true]),
            ("docs/*", "docs/a/b", [false, false]),
            ("/docs/**", "docs/a/b", [false, true]),
            ("/docs/**/*.md", "docs/a.md", [true, true]),
            ("/docs/", "Docs/a", [false, false]),
            ("/app/[id]/", "app/[id]/page.tsx", [false, true]),
            (r"my\ notes/", "my notes/a", [true, true]),
            (r"\#a.rb", "#a.rb", [true, true]),
        ] {
            let has = |dialect| OwnedPaths::from(pattern).has(dialect, &path.into());
            assert_eq!([Dialect::GitLab, Dialect::GitHub].map(has), expected, "{pattern} {path}");
        }
    }
}
