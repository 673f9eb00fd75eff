//! The few figures by which limits and scores are compared.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// So many out of so many.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rate {
    pub count: u64,
    pub of: u64,
}

impl Rate {
    /// `None` if there are no cases.
    pub fn share(self) -> Option<f64> {
        (self.of > 0).then(|| self.count as f64 / self.of as f64)
    }
}

impl FromIterator<bool> for Rate {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        let add = |rate: Self, hit| Self { count: rate.count + u64::from(hit), of: rate.of + 1 };
        cases.into_iter().fold(Self::default(), add)
    }
}

/// `42% (21 of 50)`
impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.share() {
            Some(share) => write!(f, "{:.0}% ({} of {})", 100.0 * share, self.count, self.of),
            None => f.write_str("unknown"),
        }
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rate = serializer.serialize_struct("Rate", 3)?;
        rate.serialize_field("count", &self.count)?;
        rate.serialize_field("of", &self.of)?;
        rate.serialize_field("share", &self.share())?;
        rate.end()
    }
}

/// How often a change that went wrong scores above one that did not, a tie counting half: 0.5 is
/// chance. None without one of each.
pub fn auc(scored: impl IntoIterator<Item = (u64, bool)>) -> Option<f64> {
    let mut scored: Vec<_> = scored.into_iter().collect();
    scored.sort_unstable();
    let (mut fine_below, mut wrong, mut wins) = (0.0, 0.0, 0.0);
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        let wrong_here = tied.iter().filter(|(_, wrong)| *wrong).count() as f64;
        let fine_here = tied.len() as f64 - wrong_here;
        wins += wrong_here * (fine_below + fine_here / 2.0);
        fine_below += fine_here;
        wrong += wrong_here;
    }
    (wrong * fine_below > 0.0).then(|| wins / (wrong * fine_below))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auc_counts_pairs_and_halves_ties() {
        assert_eq!(auc([(1, false), (2, true), (2, false), (3, true)]), Some(0.875));
        assert_eq!(auc([(1, true), (2, false)]), Some(0.0));
        assert_eq!(auc([(1, false), (2, false)]), None);
    }
}
