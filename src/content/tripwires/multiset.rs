//! Pairs what is lost with what is gained, one for one.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt, HashSet};

pub struct Multiset<T>(HashMap<T, usize>);

impl<T: Hash + Eq + Clone> Multiset<T> {
    pub fn take(&mut self, item: &T) -> bool {
        self.0.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    pub fn into_rest(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flat_map(|(item, left)| std::iter::repeat_n(item, left))
    }
}

impl<T: Hash + Eq> FromIterator<T> for Multiset<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut counts = HashMap::new();
        for item in items {
            *counts.entry(item).or_default() += 1;
        }
        Self(counts)
    }
}

/// Of keys that come with whether they are exposed, those that the new version has less often
/// guarded and more often exposed.
pub fn newly_exposed(versions: [impl Iterator<Item = (u64, bool)>; 2]) -> HashSet<u64> {
    let mut shifts = HashMap::<u64, [isize; 2]>::new();
    for (version, step) in versions.into_iter().zip([-1, 1]) {
        for (key, is_exposed) in version {
            shifts.entry(key).or_default()[usize::from(is_exposed)] += step;
        }
    }
    shifts.retain(|_, [guarded, exposed]| *guarded < 0 && *exposed > 0);
    shifts.into_keys().collect()
}
