//! Narrows the comparison of two long lists, which a bump leaves nearly as they were.

/// After this many entries, an equal one is no longer looked for.
const REACH: usize = 32;

/// Every entry that only one list has, and perhaps some that have only moved. Nothing is hashed.
pub fn displaced<'a, T: PartialEq>(mut old: &'a [T], mut new: &'a [T]) -> Vec<&'a T> {
    let mut found = Vec::new();
    while let ([first, ..], [other, ..]) = (old, new) {
        let ahead = |list: &[T], entry: &T| list.iter().take(REACH).position(|it| it == entry);
        let pair = (ahead(new, first).map(|skipped| (0, skipped)))
            .or_else(|| Some((ahead(old, other)?, 0)));
        let ((in_old, in_new), paired) = pair.map_or(((1, 1), 0), |pair| (pair, 1));
        found.extend(old[..in_old].iter().chain(&new[..in_new]));
        (old, new) = (&old[in_old + paired..], &new[in_new + paired..]);
    }
    found.extend(old.iter().chain(new));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_that_one_list_lacks_is_left_out() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let mut list = || Vec::from_iter((0..random.usize(..80)).map(|_| random.u8(..60)));
            let (old, new) = (list(), list());
            let found = displaced(&old, &new);
            let is_in_one = |it: &&u8| old.contains(it) != new.contains(it);
            assert!(old.iter().chain(&new).filter(is_in_one).all(|it| found.contains(&it)));
        }
        assert_eq!(displaced(&[1, 2, 3, 4, 5], &[1, 9, 3, 8, 4]), [&2, &9, &8, &5]);
    }
}
