//! Pairs the assertions and rows that a file loses with those that it gains, to tell an edit from a
//! loss.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::inventory::{Check, Test};
use super::strength::{Strength, is_matcher};
use super::wording::{Wording, hash, is_boilerplate, is_literal, title_words};
use crate::base::text::listed;
use crate::change::Hunk;
use crate::content::tripwires::multiset::Multiset;
use crate::content::tripwires::source::SourceFile;

/// A lost check is compared with this many gained ones, which keeps a rewritten file linear.
const NEIGHBOURS: usize = 32;

pub struct Versions<'a> {
    pub old: &'a SourceFile<'a>,
    pub new: &'a SourceFile<'a>,
    pub hunks: &'a [Hunk],
    /// The names of the tests that both versions have.
    pub kept_tests: &'a HashSet<u64>,
}

#[derive(Default)]
pub struct Edits<'a> {
    /// With no gained check that is an edit of it.
    pub lost: Vec<&'a Check>,
    /// All that the old version lacks.
    pub gained: Vec<&'a Check>,
    /// Gained checks that are no edit of a lost one.
    pub spare: Vec<&'a Check>,
    pub loosened: Vec<&'a Check>,
    pub swallowed: Vec<&'a Check>,
    /// They check the same thing as a lost one, against another value.
    pub rewritten: Vec<&'a Check>,
}

/// A check, read closely.
struct Reading<'a> {
    check: &'a Check,
    /// The names of what it checks, sorted.
    subject: Vec<u64>,
    values: Vec<u64>,
    strength: Strength,
}

impl<'a> Versions<'a> {
    /// Tests that are renamed, and code outside tests, share one group.
    pub fn group(&self, check: &Check) -> Option<u64> {
        check.test.filter(|test| self.kept_tests.contains(test))
    }

    /// The new line at which an old token stood.
    pub fn place_of(&self, token: usize) -> Option<u32> {
        self.new.place_of(self.old.line_of_token(token), self.hunks)
    }

    /// For each lost test, the gained one that shares three words, and three fifths, of its name. Two
    /// words will do if it makes all the same calls, and one name only adds words to the other. That is
    /// an edit like any other, so its assertions are still counted.
    pub fn renamings(&self, lost: &[&Test], gained: &[&Test]) -> Vec<Option<u64>> {
        let title =
            |source: &SourceFile<'_>, test: &Test| title_words(source.tokens(), test.title.clone());
        let calls = |source: &SourceFile<'_>, test: &Test| {
            Wording::of(source.tokens(), test.body.clone()).calls
        };
        let mut gained: Vec<_> =
            gained.iter().rev().map(|&test| (test, title(self.new, test))).collect();
        let renaming = |test: &&Test| {
            let (old, near) = (title(self.old, test), gained.len().saturating_sub(NEIGHBOURS));
            let index = gained[near..].iter().rposition(|(other, new)| {
                let shared = new.iter().filter(|word| old.binary_search(word).is_ok()).count();
                shared >= 3 && shared * 5 >= old.len().max(new.len()) * 3
                    || shared >= old.len().min(new.len()).max(2)
                        && is_within(&calls(self.old, test), &calls(self.new, other))
            })?;
            Some(gained.remove(near + index).0.name)
        };
        lost.iter().map(renaming).collect()
    }

    pub fn edits(
        &self,
        before: &'a [Check],
        after: &'a [Check],
        are_assertions: bool,
    ) -> Edits<'a> {
        let (lost, gained) = (only_in(before, after), only_in(after, before));
        let mut edits = Edits { gained: gained.clone(), ..Edits::default() };
        if lost.is_empty() {
            return Edits { spare: gained, ..edits };
        }
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for &check in gained.iter().rev() {
            groups.entry(self.group(check)).or_default().push(read(self.new, check));
        }
        for check in lost {
            let (old, group) = (read(self.old, check), self.group(check));
            let candidates = groups.entry(group).or_default();
            let near = candidates.len().saturating_sub(NEIGHBOURS);
            let find =
                |fits: &dyn Fn(&Reading<'_>) -> bool| candidates[near..].iter().rposition(fits);
            let is_looser = |new: &Reading<'_>| {
                let [before, after] = [(self.old, check), (self.new, new.check)];
                are_assertions
                    && (new.check.is_swallowed
                        || adds_matchers(before, after)
                        || new.strength.is_looser_than(old.strength)
                            && !adds_matchers(after, before))
            };
            let is_alike = |new: &Reading<'_>| new.subject == old.subject;
            let is_narrower = |new: &Reading<'_>| {
                group.is_some() && !new.subject.is_empty() && is_within(&new.subject, &old.subject)
                    // To look for new text in the whole is to check something else.
                    && (!new.strength.is_partial() || is_within(&new.values, &old.values))
            };
            let is_related = |new: &Reading<'_>| {
                group.is_some()
                    && new.subject.iter().any(|name| old.subject.binary_search(name).is_ok())
                    && is_within(&old.values, &new.values)
            };
            let found = find(&|new| {
                !is_looser(new) && is_alike(new) && is_within(&old.values, &new.values)
            })
            .or_else(|| {
                find(&|new| {
                    !is_looser(new) && (is_alike(new) || is_narrower(new) || is_related(new))
                })
            })
            .or_else(|| find(&|new| is_alike(new) || is_narrower(new)));
            let Some(new) = found.map(|index| candidates.remove(near + index)) else {
                edits.lost.push(check);
                continue;
            };
            if is_looser(&new) && !check.is_swallowed {
                let list =
                    if new.check.is_swallowed { &mut edits.swallowed } else { &mut edits.loosened };
                list.push(new.check);
            } else if group.is_some() || check.test.is_none() {
                let differs = !is_within(&old.values, &new.values) && !is_within(&new.values, &[]);
                edits.rewritten.extend(differs.then_some(new.check));
            }
        }
        // A test that is left with only weak assertions in their place has loosened the lost ones.
        edits.lost.retain(|check| {
            let spare = self
                .group(check)
                .filter(|_| are_assertions)
                .and_then(|test| groups.get_mut(&Some(test)));
            let old = || strength(self.old, check);
            let is_looser =
                |new: &Reading<'_>| new.strength.is_weak() && new.strength.is_looser_than(old());
            let looser = spare
                .filter(|spare| spare.iter().take(NEIGHBOURS).all(is_looser))
                .and_then(Vec::pop);
            edits.loosened.extend(looser.as_ref().map(|new| new.check));
            looser.is_none()
        });
        edits.spare = groups.into_values().flatten().map(|reading| reading.check).collect();
        edits
    }
}

/// Whether one assertion is the other with more matchers chained to it, which must all hold.
fn adds_matchers(long: (&SourceFile<'_>, &Check), short: (&SourceFile<'_>, &Check)) -> bool {
    let (tokens, mut rest) = (long.0.tokens(), long.1.range.clone());
    let start = short.1.range.clone().map(|at| short.0.tokens().at(at));
    start.filter(|it| *it != ";").all(|token| rest.next().is_some_and(|at| tokens.at(at) == token))
        && tokens.at(rest.start) == "."
        && !rest.clone().any(|at| tokens.at(at) == "or")
        && rest.any(|at| tokens.is_member(at) && tokens.is_word(at) && is_matcher(tokens.at(at)))
}

/// In its own table, any new row replaces a lost one.
pub fn unreplaced_rows<'a>(versions: &Versions<'_>, rows: &Edits<'a>) -> Vec<&'a Check> {
    let mut spare: Multiset<_> = rows.spare.iter().map(|row| versions.group(row)).collect();
    rows.lost.iter().copied().filter(|row| !spare.take(&versions.group(row))).collect()
}

/// The checks that only `these` has. One that is equal in its own test is paired first, and then
/// one that moved to another.
fn only_in<'a>(these: &'a [Check], those: &[Check]) -> Vec<&'a Check> {
    let mut others: Multiset<_> = those.iter().map(|check| (check.test, check.said)).collect();
    let mut rest: Vec<_> =
        these.iter().filter(|check| !others.take(&(check.test, check.said))).collect();
    let mut moved: Multiset<_> = others.into_rest().map(|(_, said)| said).collect();
    rest.retain(|check| !moved.take(&check.said));
    rest
}

fn read<'a>(source: &SourceFile<'_>, check: &'a Check) -> Reading<'a> {
    let tokens = source.tokens();
    let is_constant = |word: &str| word.len() > 1 && !word.contains(char::is_lowercase);
    let names = check.range.clone().filter(|&at| tokens.is_word(at) && !is_literal(tokens, at));
    let names = names
        .map(|at| tokens.at(at))
        .filter(|word| !is_boilerplate(word) && !is_matcher(word) && !is_glue(word));
    let (constants, names): (Vec<_>, Vec<_>) = names.partition(|word| is_constant(word));
    let sorted = |mut list: Vec<u64>| {
        list.sort_unstable();
        list.dedup();
        list
    };
    let values = Wording::of(tokens, check.range.clone()).values.into_iter();
    Reading {
        check,
        subject: sorted(names.into_iter().map(hash).collect()),
        values: sorted(values.chain(constants.into_iter().map(hash)).collect()),
        strength: strength(source, check),
    }
}

/// A helper's name counts only where it admits to being loose. `check_ok` may check anything.
pub fn strength(source: &SourceFile<'_>, check: &Check) -> Strength {
    let by_name = Strength::of(source, check.range.clone(), check.word);
    let is_loose = by_name.is_partial() || by_name.is_weak();
    if check.is_helper && !is_loose { Strength::default() } else { by_name }
}

/// Words that join a subject to its matcher, or that say how it is measured.
fn is_glue(word: &str) -> bool {
    const GLUE: &str = "is Is in not Not not_to or and be eq That pytest mock len length size abs \
        rel delta places accuracy int str dict list float Number String Object Array class strings \
        ok new calls by by_at_least by_at_most catch Error Throwable BaseException";
    listed(GLUE, word)
}

/// Both are sorted.
pub fn is_within(part: &[u64], whole: &[u64]) -> bool {
    part.iter().all(|item| whole.binary_search(item).is_ok())
}
