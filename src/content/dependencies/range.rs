//! A range of versions, in the notation of any ecosystem.

use super::Ecosystem;
use super::release::{LONGEST, NoBump, Release, Step};

/// Longer ones come first. `-` stands before the upper end of `1.2 - 1.4`.
const OPERATORS: [&str; 14] =
    ["===", "==", "~>", "~=", ">=", "<=", "!=", "=", "^", "~", ">", "<", "-", ""];

/// Alternatives, each of which is bounds that must all hold.
#[derive(Debug)]
pub struct Range<'a>(Vec<Vec<Bound<'a>>>);

#[derive(Debug)]
struct Bound<'a> {
    operator: &'static str,
    release: Release<'a>,
    /// As in `1.2.x`.
    has_wildcard: bool,
}

/// The largest step that a range takes, and the two versions that make it.
pub type Move<'a> = (Step, &'a str, &'a str);

impl<'a> Range<'a> {
    /// `None` for an address, a tag, a variable or a lone `*`.
    pub fn parse(text: &'a str) -> Option<Self> {
        if text.len() > LONGEST || text.contains(['\n', '\r']) {
            return None;
        }
        let text = text.trim();
        if text.starts_with(['[', '(']) {
            return interval(text).map(|bounds| Self(vec![bounds]));
        }
        let separator = if text.contains("||") { "||" } else { "|" };
        text.split(separator).map(bounds).collect::<Option<_>>().map(Self)
    }

    /// A range is bumped when it keeps its form and its lower end rises. Its upper end may follow,
    /// by no larger a step.
    pub fn move_to(&self, new: &Self, ecosystem: Ecosystem) -> Result<Move<'a>, NoBump> {
        if !self.0.iter().map(Vec::len).eq(new.0.iter().map(Vec::len)) {
            return Err(NoBump::Reshaped);
        }
        let mut largest = None;
        for (old, new) in self.0.iter().zip(&new.0) {
            let (mut lower, mut upper) = (None, None);
            for (old, new) in old.iter().zip(new) {
                let is_unchanged = old.release.text == new.release.text;
                if !old.has_the_form_of(new, ecosystem) || (old.operator == "!=" && !is_unchanged) {
                    return Err(NoBump::Reshaped);
                }
                if !is_unchanged {
                    let step = old.release.step_to(&new.release, ecosystem)?;
                    match old.is_upper() {
                        true => {
                            let reach = Step::between(old.last_series(), new.last_series());
                            upper = upper.max(Some(step.max(reach)));
                        }
                        false => {
                            lower = lower.max(Some((step, old.release.text, new.release.text)))
                        }
                    }
                }
            }
            if upper > lower.map(|(step, ..)| step) {
                return Err(NoBump::Reshaped);
            }
            largest = largest.max(lower);
        }
        largest.ok_or(NoBump::Reshaped)
    }

    pub fn allows(&self, version: &Release<'_>, ecosystem: Ecosystem) -> bool {
        self.0.iter().any(|bounds| match &bounds[..] {
            [low, high] if high.operator == "-" => {
                version.order(&low.release).is_ge() && high.allows(version, ecosystem)
            }
            _ => bounds.iter().all(|bound| bound.allows(version, ecosystem)),
        })
    }
}

fn bounds(mut text: &str) -> Option<Vec<Bound<'_>>> {
    let mut bounds = Vec::new();
    loop {
        text = text.trim_start_matches([' ', ',']);
        if text.is_empty() {
            // Tools write the ends in either order.
            bounds.sort_by_key(Bound::is_upper);
            return (!bounds.is_empty()).then_some(bounds);
        }
        let operator = OPERATORS.into_iter().find(|operator| text.starts_with(operator))?;
        let rest = text[operator.len()..].trim_start_matches(' ');
        let version;
        (version, text) = rest.split_at(rest.find([' ', ',']).unwrap_or(rest.len()));
        bounds.push(Bound::new(operator, version)?);
    }
}

/// Maven's and NuGet's `[1.2]`, `[1.2, )` and `[1.2,2.0)`.
fn interval(text: &str) -> Option<Vec<Bound<'_>>> {
    let inner = text.get(1..)?.strip_suffix([']', ')'])?;
    let Some((low, high)) = inner.split_once(',') else {
        return Some(vec![Bound::new("==", inner.trim())?]);
    };
    let ends = [
        (if text.starts_with('[') { ">=" } else { ">" }, low.trim()),
        (if text.ends_with(']') { "<=" } else { "<" }, high.trim()),
    ];
    let stated = ends.into_iter().filter(|(_, version)| !version.is_empty());
    stated.map(|(operator, version)| Bound::new(operator, version)).collect()
}

impl<'a> Bound<'a> {
    fn new(operator: &'static str, written: &'a str) -> Option<Self> {
        let mut version = written;
        while let Some(start) = version.strip_suffix(['*', 'x', 'X', '+']) {
            let Some(start) = start.strip_suffix('.') else { break };
            version = start;
        }
        let has_wildcard = version != written;
        Some(Self { operator, release: Release::parse(version)?, has_wildcard })
    }

    fn is_upper(&self) -> bool {
        matches!(self.operator, "<" | "<=" | "-")
    }

    /// The highest major and minor below an upper end. `<2.0` stops short of 2, and `<2.1` does not.
    fn last_series(&self) -> [u64; 2] {
        let is_round = self.release.numbers.iter().skip(2).all(|number| *number == 0);
        match self.release.series() {
            series if self.operator != "<" || !is_round => series,
            [major, 0] => [major.saturating_sub(1), u64::MAX],
            [major, minor] => [major, minor - 1],
        }
    }

    /// Whether it takes in every version that starts with its numbers, as npm's `1.2` does.
    fn is_prefix(&self, ecosystem: Ecosystem) -> bool {
        self.has_wildcard || (ecosystem == Ecosystem::Npm && self.release.numbers.len() < 3)
    }

    /// `~> 1.3` takes in more than `~> 1.2.3` does, because it has fewer numbers.
    fn has_the_form_of(&self, new: &Self, ecosystem: Ecosystem) -> bool {
        let length_counts = new.operator.starts_with('~')
            || (new.is_prefix(ecosystem) && !matches!(new.operator, "^" | ">="));
        (self.operator, self.has_wildcard) == (new.operator, new.has_wildcard)
            && !(length_counts && new.release.numbers.len() < self.release.numbers.len())
    }

    fn allows(&self, version: &Release<'_>, ecosystem: Ecosystem) -> bool {
        use Ecosystem::{Cargo, Composer, Maven, NuGet};
        let (numbers, order) = (&self.release.numbers, version.order(&self.release));
        let shares = |count: usize| (0..count).all(|at| version.number(at) == numbers[at]);
        let is_equal = order.is_eq() || (self.is_prefix(ecosystem) && shares(numbers.len()));
        let first_not_zero = numbers.iter().position(|&n| n > 0).unwrap_or(numbers.len() - 1);
        let is_bare = self.operator.is_empty() && !self.has_wildcard;
        match (self.operator, ecosystem) {
            ("^", _) => order.is_ge() && shares(first_not_zero + 1),
            (_, Cargo) if is_bare => order.is_ge() && shares(first_not_zero + 1),
            (_, Maven | NuGet) if is_bare => order.is_ge(),
            ("~>" | "~=", _) | ("~", Composer) => {
                order.is_ge() && shares((numbers.len() - 1).max(1))
            }
            ("~", _) => order.is_ge() && shares(numbers.len().min(2)),
            (">=", _) => order.is_ge(),
            (">", _) => order.is_gt(),
            ("<=" | "-", _) => order.is_lt() || is_equal,
            ("<", _) => order.is_lt(),
            ("!=", _) => !is_equal,
            _ => is_equal,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Ecosystem::*;
    use super::*;

    #[test]
    fn a_range_is_bumped_only_when_it_keeps_its_form_and_rises() {
        use NoBump::*;
        use Step::*;
        for (ecosystem, old, new, expected) in [
            (Npm, "^1.2.3", "^1.2.10", Ok(Patch)),
            (Npm, "^1.2.3", "^1.3", Ok(Minor)),
            (Npm, "1.2.x", "1.3.x", Ok(Minor)),
            (Npm, "^1.2 || ^2.0", "^1.2 || ^2.1", Ok(Minor)),
            (Npm, "0.2.3", "0.3.0", Ok(ZeroMinor)),
            (Npm, "0.9.0", "1.0.0", Ok(Major)),
            (Npm, "1.2.3", "1.3", Err(Reshaped)),
            (Npm, "1.2.x", "1.x", Err(Reshaped)),
            (Npm, "~1.2.3", "^1.2.4", Err(Reshaped)),
            (Npm, "^1.2.3", "^1.2.4 || ^2", Err(Reshaped)),
            (Npm, "^1.10.0", "^1.9.0", Err(Downgrade)),
            (Npm, "1.2.3", "1.2.4-0", Err(PreRelease)),
            (Npm, "1.2.3-next", "1.2.4-next", Err(PreRelease)),
            (Cargo, "1.2.3+a", "1.2.3+b", Err(Reshaped)),
            (Go, "v2.0.0+incompatible", "v2.0.1+incompatible", Ok(Patch)),
            (Go, "v1.2.3", "v1.2.4-0.20260101000000-0123456789ab", Err(PreRelease)),
            (Go, "v1.2.4-0.20260101000000-0123456789ab", "v1.2.4", Ok(Patch)),
            (Go, "v1.2.4-0.20260101000000-0123456789ab", "v1.3.0", Ok(Minor)),
            (Go, "v1.2.4-0.20260101000000-0123456789ab", "v1.2.3", Err(Downgrade)),
            (Go, "v1.0.0-20260101000000-0123456789ab", "v1.0.0", Err(PreRelease)),
            (PyPi, "==4.2.9", "==4.3", Ok(Minor)),
            (PyPi, "==2.9.0", "==2.9.0.post0", Ok(Patch)),
            (PyPi, "==2.9.0", "==2.10.0rc1", Err(PreRelease)),
            (PyPi, ">=1.2,<1.3", ">=1.3,<1.4", Ok(Minor)),
            (PyPi, "<2,>=1.2", ">=1.3,<2", Ok(Minor)),
            (Maven, "2.0.0-1.0.21", "2.0.20-1.0.24", Ok(Patch)),
            (Maven, "2.0.20-1.0.24", "2.0.20-1.0.25", Ok(Patch)),
            (Maven, "2.0.20-1.0.24", "2.0.20-1.0.23", Err(Downgrade)),
            (PyPi, ">=1.2,<2", ">=1.2,<3", Err(Reshaped)),
            (PyPi, ">=4.2,<5.0", ">=4.3,<5.1", Err(Reshaped)),
            (PyPi, ">=1.2.1,<1.3.0", ">=1.2.2,<1.3.1", Err(Reshaped)),
            (Maven, "[1.2,2.0)", "[1.3,2.9)", Err(Reshaped)),
            (Maven, "9.4.53.v20231009", "9.4.54.v20240208", Ok(Patch)),
            (Maven, "12.4.2.jre8", "12.4.3.jre11", Err(PreRelease)),
            (Npm, "^0.0.3", "^0.0.4", Ok(ZeroMinor)),
            (Go, "v0.0.19", "v0.0.20", Ok(Patch)),
            (PyPi, ">=1.2,<2", ">=1.3,<3", Err(Reshaped)),
            (PyPi, ">=1.2,!=1.4", ">=1.3,!=1.5", Err(Reshaped)),
            (RubyGems, "~> 1.2.3", "~> 1.3", Err(Reshaped)),
            (RubyGems, "7.1.3", "7.1.3.1", Ok(Patch)),
            (Maven, "32.1.2-jre", "32.2.0-jre", Ok(Minor)),
            (Maven, "6.4.1.Final", "6.4.2.Final", Ok(Patch)),
            (Maven, "1.0-SNAPSHOT", "1.1-SNAPSHOT", Err(PreRelease)),
            (NuGet, "[1.2.3, )", "[1.2.4, )", Ok(Patch)),
            (NuGet, "[1.2.3]", "[1.2.4, )", Err(Reshaped)),
        ] {
            let moved = Range::parse(old).unwrap().move_to(&Range::parse(new).unwrap(), ecosystem);
            assert_eq!(moved.map(|(step, ..)| step), expected, "{old} to {new}");
        }
    }

    #[test]
    fn each_notation_allows_what_its_package_manager_does() {
        for (ecosystem, range, inside, outside) in [
            (Npm, "^0.2.3", "0.2.9", "0.3.0"),
            (Npm, "~1.2", "1.2.9", "1.3.0"),
            (Npm, "1", "1.9.0", "2.0.0"),
            (Npm, "1.2 - 3", "3.4.0", "4.0.0"),
            (Npm, ">= 2.1.2 < 3", "2.1.2", "3.0.0"),
            (Cargo, "1.2", "1.9.0", "1.1.0"),
            (Composer, "~1.2|^3.0", "v1.9.0", "v2.0.0"),
            (PyPi, "~=1.2.3", "1.2.9", "1.3"),
            (PyPi, "==1.2", "1.2.0", "1.2.1"),
            (RubyGems, "~> 1.2, >= 1.2.3", "1.9", "1.2.2"),
            (NuGet, "1.2.3", "2.0.0", "1.2.2"),
            (Go, "v1.2.3", "v1.2.3", "v1.2.4"),
        ] {
            let allows = |version| {
                Range::parse(range).unwrap().allows(&Release::parse(version).unwrap(), ecosystem)
            };
            assert!(allows(inside) && !allows(outside), "{range}");
        }
    }
}
