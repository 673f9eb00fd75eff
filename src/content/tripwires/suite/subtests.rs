//! In Go, a skip inside `t.Run` ends only that subtest.

use foldhash::HashSet;

use super::edits::Versions;
use super::inventory::{ConditionalSkip, Inventory};
use crate::content::tripwires::multiset::Multiset;

/// Where a skip stands in a new subtest. None does, if such a subtest takes over any old code.
pub fn skips_of_new_subtests(
    versions: &Versions<'_>,
    before: &Inventory,
    after: &Inventory,
) -> HashSet<usize> {
    if after.skips.iter().all(|skip| skip.subtest.is_none()) {
        return HashSet::default();
    }
    let (old, new) = (versions.old.tokens(), versions.new.tokens());
    let titles: HashSet<_> = old.all().filter(|&at| old.is_text(at)).map(|at| old.at(at)).collect();
    let is_new = |skip: &&ConditionalSkip| {
        let title = skip.subtest.clone().and_then(|mut it| it.find(|&at| new.is_text(at)));
        title.is_some_and(|at| !titles.contains(new.at(at)))
    };
    let skips = Vec::from_iter(after.skips.iter().filter(is_new));
    let subtests: HashSet<_> = skips.iter().filter_map(|skip| skip.subtest.clone()).collect();
    let inside: HashSet<usize> = subtests.into_iter().flatten().collect();
    let holders = skips.iter().filter_map(|skip| after.test_at(skip.at));
    let holders: HashSet<u64> = holders.map(|test| after.tests[test].name).collect();
    let [mut had, has] = [before, after].map(|inventory| {
        let tests = inventory.tests.iter().filter(|test| holders.contains(&test.name));
        tests.flat_map(|test| test.body.clone())
    });
    let mut outside: Multiset<_> =
        has.filter(|at| !inside.contains(at)).map(|at| new.at(at)).collect();
    let only_add = had.all(|at| outside.take(&old.at(at)));
    skips.iter().filter(|_| only_add).map(|skip| skip.at).collect()
}
