//! What a commit's message says that the change is for.

use crate::base::Oid;
use crate::base::text::listed;

const FIX_WORDS: &str = "fix fixes fixed fixing bug bugs bugfix hotfix regression crash crashes";

/// What a "fix" that repairs no behaviour is about.
const COSMETIC_WORDS: &str = "typo typos spelling grammar doc docs documentation docstring javadoc \
    readme changelog comment comments lint linter linting clippy style formatting whitespace \
    indentation warning warnings test tests ci deps";

/// The types of a conventional commit that say it is no fix, whatever words follow.
const OTHER_TYPES: &str = "feat docs test chore ci build style refactor perf";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Intent {
    /// The subject, or for a merge commit the title of the request that it merged.
    pub title: String,
    pub repairs: bool,
    pub reverted_commits: Vec<Oid>,
    pub reverted_title: Option<String>,
}

impl Intent {
    pub fn of(message: &str) -> Self {
        let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
        let subject = lines.next().unwrap_or_default();
        let request = lines.next().filter(|line| {
            subject.starts_with("Merge ") && !line.starts_with(['#', '*']) && !line.ends_with(':')
        });
        let title = request.unwrap_or(subject);
        // A merge's subject holds the name of the branch, which often says `fix`.
        let lower = format!("{title} {subject}").to_lowercase();
        let words = || lower.split(|c: char| !c.is_alphanumeric());
        let says = |list: &str| words().any(|word| listed(list, word));
        let first = words().next().unwrap_or_default();
        let other_type =
            lower[first.len()..].starts_with([':', '(', '!']) && listed(OTHER_TYPES, first);
        let ids = message.split("This reverts commit ").skip(1);
        let ids = ids
            .filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next()?.parse().ok());
        let quoted = title.strip_prefix("Revert \"").and_then(|rest| rest.rsplit_once('"'));
        Self {
            title: title.to_owned(),
            repairs: first == "revert" || (says(FIX_WORDS) && !says(COSMETIC_WORDS) && !other_type),
            reverted_commits: ids.collect(),
            reverted_title: quoted.map(|(title, _)| title.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_is_told_by_whole_words_of_the_title_or_branch() {
        for (message, repairs) in [
            ("fix(cart): round the total", true),
            ("Handle an empty cart, fixes #3", true),
            ("Merge branch 'fix-total' into 'main'\n\nRound the total", true),
            ("Merge pull request #3 from ada/patch-1\n\nFix the total", true),
            ("revert: round the total", true),
            ("Add a prefix and a fixture to the debugger", false),
            ("Fix a typo", false),
            ("feat: report a bug from the cart", false),
            ("Round the total\n\nA fix for later.", false),
            ("", false),
        ] {
            assert_eq!(Intent::of(message).repairs, repairs, "{message}");
        }
    }
}
