//! Patterns for paths, as in `.gitignore`, and for names.

use std::fmt;

use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;
use schemars::JsonSchema;
use serde::Deserialize;

use super::At;
use crate::base::RepoPath;
use crate::base::text::split_at_byte;

/// One line of a `.gitignore`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Pattern {
    text: String,
    exact: Vec<gix_glob::Pattern>,
    lowered: Vec<gix_glob::Pattern>,
}

/// A list of patterns. The last one that matches a file, or a folder above it, decides.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Patterns(pub Vec<At<Pattern>>);

/// An email, branch or job name, where `*` stands for any text.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct NamePattern(String);

impl Pattern {
    /// Without the checks that a typed pattern gets.
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self {
            exact: readings(text)?,
            lowered: readings(&text.to_lowercase())?,
            text: text.to_owned(),
        })
    }

    pub fn matches(&self, path: &RepoPath) -> bool {
        self.exact.iter().any(|glob| covers(glob, path.as_str()))
    }

    pub fn matches_any_case(&self, path: &RepoPath) -> bool {
        let path = path.as_str().to_lowercase();
        self.lowered.iter().any(|glob| covers(glob, &path))
    }

    pub fn is_negated(&self) -> bool {
        self.exact.iter().any(gix_glob::Pattern::is_negative)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

/// Git's reading, and one in which brackets are text: `app/[id]/` is a real folder in many web
/// projects, and to git it means only `app/i/` and `app/d/`.
fn readings(text: &str) -> Option<Vec<gix_glob::Pattern>> {
    let glob = |text: &str| {
        gix_glob::Pattern::from_bytes(text.as_bytes()).filter(|glob| !glob.text.is_empty())
    };
    let literal = text.contains('[').then(|| text.replace("\\[", "[").replace('[', "\\["));
    Some([glob(text)?].into_iter().chain(literal.as_deref().and_then(glob)).collect())
}

/// Whether the pattern matches the file or one of the folders above it.
pub(super) fn covers(pattern: &gix_glob::Pattern, path: &str) -> bool {
    let mut name_start = 0;
    split_at_byte(path, b'/').any(|name| {
        let (start, end) = (name_start, name_start + name.len());
        name_start = end + 1;
        !name.is_empty()
            && !path.starts_with('/')
            && pattern.matches_repo_relative_path(
                path[..end].into(),
                (start > 0).then_some(start),
                Some(end < path.len()),
                Case::Sensitive,
                Mode::NO_MATCH_SLASH_LITERAL,
            )
    })
}

/// Refuses what git would accept and then never match: in `protect`, that would be a silent hole.
impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let text = typed.trim();
        let body = text.trim_start_matches('!');
        let windows_separator = body.ends_with('\\')
            || body.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
        let expected = if body.split('/').any(|name| matches!(name, "." | ".."))
            || body.contains("//")
        {
            Some(
                "without `.`, `..` or `//`: \"/app/\" is the folder at the root and \"**\" is everything",
            )
        } else if windows_separator {
            Some("with `/` between folders")
        } else if body.starts_with('#') {
            Some("that does not start with `#`")
        } else {
            None
        };
        if let Some(expected) = expected {
            return Err(format!("expected a pattern {expected}, found `{text}`"));
        }
        Self::parse(text).ok_or_else(|| {
            format!("expected a pattern such as \"app/\", or \"**\" for everything, found `{text}`")
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Patterns {
    /// The pattern that puts the path on this list.
    pub fn find(&self, path: &RepoPath) -> Option<&At<Pattern>> {
        self.decide(|pattern| pattern.matches(path))
    }

    pub fn find_any_case(&self, path: &RepoPath) -> Option<&At<Pattern>> {
        self.decide(|pattern| pattern.matches_any_case(path))
    }

    pub fn contains(&self, path: &RepoPath) -> bool {
        self.find(path).is_some()
    }

    fn decide(&self, matches: impl Fn(&Pattern) -> bool) -> Option<&At<Pattern>> {
        self.0.iter().rev().find(|pattern| matches(pattern)).filter(|pattern| !pattern.is_negated())
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<&str> = self.0.iter().map(|pattern| pattern.text.as_str()).collect();
        f.write_str(&texts.join(", "))
    }
}

impl NamePattern {
    pub fn matches(&self, name: &str) -> bool {
        self.wildmatch(name, Mode::IGNORE_CASE)
    }

    /// For branches: anybody may push `Release` beside a protected `release`.
    pub fn matches_exact_case(&self, name: &str) -> bool {
        self.wildmatch(name, Mode::empty())
    }

    fn wildmatch(&self, name: &str, mode: Mode) -> bool {
        // Brackets are text here, as in `renovate[bot]`.
        gix_glob::wildmatch(self.0.trim().replace('[', "\\[").as_str().into(), name.into(), mode)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for NamePattern {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(patterns: &[&str]) -> Patterns {
        Patterns(
            patterns
                .iter()
                .map(|text| At { value: text.to_string().try_into().unwrap(), line: 1 })
                .collect(),
        )
    }

    #[test]
    fn patterns_mean_what_they_mean_in_gitignore() {
        for (pattern, path, expected) in [
            ("app/", "app/a.js", true),
            ("app/", "web/app/a.js", true),
            ("app/", "app", false),
            ("app/", "application/a.js", false),
            ("/app/", "web/app/a.js", false),
            ("app/auth/", "web/app/auth/a.js", false),
            ("app/*.js", "app/deep/a.js", false),
            ("app/**/*.js", "app/deep/er/a.js", true),
            ("*.snap", "a/b\nc.snap", true),
            ("**", "any/thing", true),
            ("app/", "App/a.js", false),
        ] {
            assert_eq!(list(&[pattern]).contains(&path.into()), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_later_negation_takes_a_folder_back_out() {
        let allow = list(&["app/", "!app/billing/"]);
        assert!(allow.contains(&"app/cart.js".into()));
        assert!(!allow.contains(&"app/billing/pay.js".into()));
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        for typed in ["./infra/", "infra\\prod", "infra\\", "", "/", "# x", "a/../b"] {
            assert!(Pattern::try_from(typed.to_owned()).is_err(), "{typed}");
        }
    }

    #[test]
    fn an_email_pattern_matches_the_whole_address_in_any_case() {
        let pattern = NamePattern::from("*@Example.com");
        assert!(pattern.matches("ADA@example.COM"));
        assert!(!pattern.matches("ada@example.com.evil.test"));
        assert!(!pattern.matches("ada@notexample.com"));
    }
}
