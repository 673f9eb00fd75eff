//! Assertions that a change folds into fewer: into a helper, a loop or one check of a whole value.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::edits::{Edits, Versions, strength};
use super::inventory::{Check, Test};
use super::wording::{Wording, hash};
use crate::base::text::listed;
use crate::content::tripwires::source::SourceFile;

/// What the new assertions of one test check.
#[derive(Default)]
struct Gained {
    parts: HashSet<u64>,
    calls_helper: bool,
    is_exact: bool,
}

/// The lost assertions, but for those whose values a new assertion of the same test checks. With each
/// comes whether its test has gained the call of a helper.
pub fn unmerged<'a>(
    versions: &Versions<'a>,
    assertions: &Edits<'a>,
    tests: [&[Test]; 2],
) -> Vec<(&'a Check, bool)> {
    let (old, new) = (versions.old, versions.new);
    let mut gained = HashMap::<Option<u64>, Gained>::new();
    for check in assertions.gained.iter().filter(|it| !it.is_swallowed && it.test.is_some()) {
        let gained = gained.entry(versions.group(check)).or_default();
        let strength = strength(new, check);
        let is_helper = !strength.is_known();
        if is_helper || checks_several(new, check) {
            gained.parts.extend(parts(Wording::of(new.tokens(), check.range.clone())));
        }
        gained.calls_helper |= is_helper;
        gained.is_exact |= strength.is_exact();
    }
    let is_within = |check: &Check, whole: &HashSet<u64>| {
        let mut parts = parts(Wording::of(old.tokens(), check.range.clone())).peekable();
        parts.peek().is_some() && parts.all(|part| whole.contains(&part))
    };
    // A new loop checks what its test lists, which must be all that the test has lost.
    let mut looped = newly_looping(versions, tests);
    looped.retain(|test, _| gained.get(test).is_some_and(|it| it.is_exact));
    for check in &assertions.lost {
        if looped.get(&check.test).is_some_and(|listed| !is_within(check, listed)) {
            looped.remove(&check.test);
        }
    }
    let unmerged = assertions.lost.iter().filter_map(|&check| {
        let gained = gained.get(&versions.group(check));
        let is_merged = looped.contains_key(&check.test)
            || gained.is_some_and(|gained| is_within(check, &gained.parts));
        // As `assert isinstance(a, B)` in a helper, which is there for a type checker.
        let is_aside = check.test.is_none() && strength(old, check).is_weak()
            // `expect.assertions(1)` goes with the `catch` that another assertion replaces.
            || old.tokens().follows(check.word, "expect .") && gained.is_some();
        let calls_helper = gained.is_some_and(|gained| gained.calls_helper);
        (!is_merged && !is_aside).then_some((check, calls_helper))
    });
    unmerged.collect()
}

/// Its values and calls, without those that only fetch or compare.
fn parts(wording: Wording) -> impl Iterator<Item = u64> {
    let is_telling = |call: &u64| ![hash("eq"), hash("get")].contains(call);
    wording.values.into_iter().chain(wording.calls.into_iter().filter(is_telling))
}

/// For each test that gains its first loop, the parts from there on.
fn newly_looping(
    versions: &Versions<'_>,
    [old, new]: [&[Test]; 2],
) -> HashMap<Option<u64>, HashSet<u64>> {
    let first_loop = |source: &SourceFile<'_>, test: &Test| {
        let tokens = source.tokens();
        test.body
            .clone()
            .find(|&at| matches!(tokens.at(at), "for" | "foreach") && tokens.starts_line(at))
    };
    let looped = old.iter().filter(|it| first_loop(versions.old, it).is_some());
    let looped = HashSet::from_iter(looped.map(|test| test.name));
    let said = |test: &Test| {
        let rest = first_loop(versions.new, test)?..test.body.end;
        Some((Some(test.name), parts(Wording::of(versions.new.tokens(), rest)).collect()))
    };
    new.iter().filter(|test| !looped.contains(&test.name)).filter_map(said).collect()
}

/// Whether an assertion compares a whole object or list, or all the arguments of a call.
fn checks_several(source: &SourceFile<'_>, check: &Check) -> bool {
    let tokens = source.tokens();
    const SEVERAL: &str = "assert_called_with assert_called_once_with toHaveBeenCalledWith \
        have_attributes contain_exactly containsExactly";
    let opens_value = |at: usize| {
        tokens.reads(at, "{|[")
            && tokens.follows(at, "Equal|toEqual|toStrictEqual|toMatchObject|eq (")
            || tokens.reads(at, "= = {|[")
            || tokens.reads(at, ") = = (")
    };
    check
        .range
        .clone()
        .any(|at| opens_value(at) || tokens.is_word(at) && listed(SEVERAL, tokens.at(at)))
}
