//! Lost assertions without which a test fails in all the same cases.

use super::edits::Versions;
use super::inventory::Check;
use super::wording::is_boilerplate;
use crate::base::text::listed;

/// The words, besides the name of its value, of an assertion that the value is there.
const PRESENCE: &str = "assertIsNotNone assertNotNull NotNull NotNil IsNotNull isNotNull refute_nil \
    assert_not_nil toBeDefined";
const NEGATED: &str = "None toBeNull be_nil";
const GLUE: &str = "is not not_to assertThat";

/// How many of the assertions that follow are looked at.
const NEAR: usize = 2;

/// `remaining` are those of the new version.
pub fn is_needless(versions: &Versions<'_>, lost: &Check, remaining: &[Check]) -> bool {
    versions.group(lost).is_some()
        && (is_implied(versions, lost, remaining) || checked_a_gone_system_call(versions, lost))
}

/// It said that a value is there, and the next assertion reads a field of that value.
fn is_implied(versions: &Versions<'_>, lost: &Check, remaining: &[Check]) -> bool {
    let (old, new) = (versions.old.tokens(), versions.new.tokens());
    let has = |list| lost.range.clone().any(|at| listed(list, old.at(at)));
    let said = lost.range.clone().filter(|&at| old.is_word(at)).map(|at| old.at(at));
    let is_wording = |it: &str| [PRESENCE, NEGATED, GLUE].iter().any(|list| listed(list, it));
    let mut names = said.filter(|it| !is_boilerplate(it) && !is_wording(it));
    let (Some(name), None) = (names.next(), names.next()) else { return false };
    let Some(line) = versions.place_of(lost.word) else { return false };
    let first = remaining.partition_point(|it| versions.new.line_of_token(it.word) < line);
    let next = remaining[first..].iter().take(NEAR);
    let mut next = next.filter(|it| it.test == lost.test && !it.is_swallowed);
    let reads_a_field =
        |at: usize| new.at(at) == name && (new.reads(at + 1, ".|[") || new.reads(at + 1, "- >"));
    (has(PRESENCE) || has(NEGATED) && has("not not_to"))
        && next.any(|it| it.range.clone().any(reads_a_field))
}

/// As when Go's `os.MkdirTemp` gives way to `t.TempDir`, which fails the test by itself.
fn checked_a_gone_system_call(versions: &Versions<'_>, lost: &Check) -> bool {
    let old = versions.old.tokens();
    let mut before = (lost.word.saturating_sub(16)..lost.range.end).rev();
    let call = before.find(|&at| old.reads(at, "os|ioutil . MkdirTemp|TempDir|Setenv|Chdir"));
    let is_changed = |at: usize| {
        let line = versions.old.line_of_token(at) - 1;
        let hunk = versions.hunks.partition_point(|it| it.old.end <= line);
        versions.hunks.get(hunk).is_some_and(|it| it.old.contains(&line))
    };
    old.reads(lost.word, "require|assert . NoError") && call.is_some_and(is_changed)
}
