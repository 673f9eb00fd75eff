//! A test that gets another name, and keeps its place and most of its lines, is the same test.

use foldhash::{HashMap, HashSet};

use super::inventory::{Inventory, Test};
use crate::change::Hunk;
use crate::content::tripwires::source::SourceFile;

/// Gives each such test of the old version its new name.
pub fn follow(
    [old, new]: [&SourceFile<'_>; 2],
    hunks: &[Hunk],
    before: &mut Inventory,
    after: &Inventory,
) {
    let olds = by_hunk_of_title(old, before, after, hunks, 0);
    if olds.is_empty() {
        return;
    }
    let news = by_hunk_of_title(new, after, before, hunks, 1);
    let renamed = olds.iter().filter_map(|(hunk, old)| Some((*old, *news.get(hunk)?)));
    let renamed = HashMap::from_iter(renamed);
    let checks = [&mut before.assertions, &mut before.rows, &mut before.expectations];
    let of_checks = checks.into_iter().flatten().filter_map(|check| check.test.as_mut());
    for name in before.tests.iter_mut().map(|test| &mut test.name).chain(of_checks) {
        *name = *renamed.get(name).unwrap_or(name);
    }
}

/// The names that only this version has, of tests in which fewer than half of the lines change.
fn by_hunk_of_title(
    source: &SourceFile<'_>,
    inventory: &Inventory,
    other: &Inventory,
    hunks: &[Hunk],
    side: usize,
) -> HashMap<usize, u64> {
    let known = HashSet::from_iter(other.tests.iter().map(|test| test.name));
    let lines = |hunk: &Hunk| [&hunk.old, &hunk.new][side].clone();
    let place = |test: &Test| {
        let [title, last] = [test.title.start, test.whole.end.checked_sub(1)?]
            .map(|token| source.line_of_token(token) - 1);
        let first = hunks.partition_point(|hunk| lines(hunk).end <= title);
        let within = hunks[first..].iter().map(lines).take_while(|it| it.start <= last);
        let changed: u32 = within.map(|it| it.end.min(last + 1) - it.start.max(title)).sum();
        let is_retitled = lines(hunks.get(first)?).contains(&title);
        (is_retitled && 2 * changed < last.saturating_sub(title)).then_some((first, test.name))
    };
    // The fingerprint of a condition holds the name of its test.
    let unknown =
        inventory.tests.iter().filter(|it| !known.contains(&it.name) && !it.is_conditional);
    unknown.filter_map(place).collect()
}
