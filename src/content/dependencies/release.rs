//! One version as numbers, and the step from one to another.

use std::cmp::Ordering;

use super::Ecosystem::{self, Cargo, Composer, Go, Maven, Npm, PyPi};
use crate::base::term;

/// No real version or range is longer.
pub const LONGEST: usize = 128;

/// Maven has no mark for a pre-release, only these words.
const PRE_RELEASE_WORDS: &str =
    "a alpha b beta m milestone rc cr snapshot dev ea eap pre preview canary nightly";

term! {
    "kebab-case",
    /// Which number of a version rises. `zero-minor` is a step such as 0.3 to 0.4.
    Step { Patch, Minor, ZeroMinor, Major }
}

impl Step {
    /// From one major and minor to another.
    pub fn between([major, minor]: [u64; 2], new: [u64; 2]) -> Self {
        match (major == new[0], minor == new[1]) {
            (false, _) => Self::Major,
            (true, true) => Self::Patch,
            (true, false) if major == 0 => Self::ZeroMinor,
            (true, false) => Self::Minor,
        }
    }
}

/// Why going from one version or range to another is no bump.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoBump {
    Downgrade,
    PreRelease,
    /// The range takes in more, or takes another form.
    Reshaped,
}

#[derive(Debug, Clone)]
pub struct Release<'a> {
    pub text: &'a str,
    pub numbers: Vec<u64>,
    /// What follows the numbers, such as `rc1` or `jre`, without build metadata.
    label: &'a str,
}

impl<'a> Release<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-+_".contains(&byte);
        if text.len() > LONGEST || !text.bytes().all(is_plain) {
            return None;
        }
        let version = text.strip_prefix(['v', 'V']).unwrap_or(text).split('+').next()?;
        let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        let (numbers, label) = version.split_at(end);
        let numbers = numbers.strip_suffix('.').unwrap_or(numbers).split('.');
        let numbers = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        Some(Self { text, numbers, label })
    }

    pub fn number(&self, place: usize) -> u64 {
        self.numbers.get(place).copied().unwrap_or(0)
    }

    /// The major and the minor.
    pub fn series(&self) -> [u64; 2] {
        [self.number(0), self.number(1)]
    }

    /// Python's `1.2.post1` comes after `1.2`.
    fn post(&self) -> Option<u64> {
        self.label.strip_prefix("post")?.parse().ok()
    }

    /// `1.2` equals `1.2.0`. Pre-releases of one version are not told apart.
    pub fn order(&self, other: &Self) -> Ordering {
        let places = 0..self.numbers.len().max(other.numbers.len());
        let mut by_number = places.map(|place| self.number(place).cmp(&other.number(place)));
        by_number.find(|order| order.is_ne()).unwrap_or_else(|| self.post().cmp(&other.post()))
    }

    pub fn step_to(&self, new: &Self, ecosystem: Ecosystem) -> Result<Step, NoBump> {
        let is_final = |release: &Self| {
            release.label.is_empty() || (ecosystem == PyPi && release.post().is_some())
        };
        // Maven's labels also name a flavour, such as `jre`, a second version, or a date after `v`.
        let has_words = |it: &Self| it.label.trim_start_matches('v').contains(char::is_alphabetic);
        let is_same_flavour = ecosystem == Maven
            && (self.label == new.label || !(has_words(self) || has_words(new)))
            && !(self.label.to_lowercase().split(|c: char| !c.is_alphabetic()))
                .any(|word| PRE_RELEASE_WORDS.split(' ').any(|known| known == word));
        // Go names a commit after `v1.2.3` as a pre-release of `v1.2.4`.
        let is_commit = ecosystem == Go && self.label.starts_with("-0.");
        let has_promise = is_final(self) || is_commit && self.number(2) > 0;
        // A plugin for Kotlin has its own version after that of the compiler.
        if let [Some(old), Some(next)] =
            [self, new].map(|it| Self::parse(it.label.strip_prefix('-')?))
            && is_same_flavour
            && self.order(new).is_eq()
        {
            return old.step_to(&next, ecosystem);
        }
        match self.order(new) {
            Ordering::Greater => Err(NoBump::Downgrade),
            _ if !(is_same_flavour || has_promise && is_final(new)) => Err(NoBump::PreRelease),
            Ordering::Equal if !is_commit => Err(NoBump::Reshaped),
            // Here `^0.0.3` allows no other release.
            _ if new.series() == [0, 0] && matches!(ecosystem, Cargo | Composer | Npm) => {
                Ok(Step::ZeroMinor)
            }
            _ => Ok(Step::between(self.series(), new.series())),
        }
    }
}
