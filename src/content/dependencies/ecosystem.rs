//! When two names, or two versions, are the same: by each ecosystem's rules, and as scanners
//! print them.

use std::borrow::Cow;

use semver::VersionReq;

use super::model::{Version, is_one_version};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ecosystem {
    Cargo,
    Composer,
    Go,
    Maven,
    Npm,
    NuGet,
    Pub,
    PyPi,
    RubyGems,
    Swift,
}

impl Ecosystem {
    /// Equal for two names that the package manager takes for one.
    pub(super) fn identity(self, name: &str) -> Cow<'_, str> {
        match self {
            Self::Composer | Self::NuGet | Self::PyPi => self.key(name).into(),
            _ => name.into(),
        }
    }

    /// Equal for all spellings of one package, those of scanners included.
    pub(super) fn key(self, name: &str) -> String {
        match self {
            Self::Cargo | Self::Go | Self::Npm | Self::Pub | Self::RubyGems => name.to_owned(),
            Self::Composer | Self::NuGet => name.to_lowercase(),
            // Grype prints the artifact without its group; `may_mean` tells groups apart.
            Self::Maven => name.rsplit([':', '/']).next().unwrap_or(name).to_owned(),
            Self::PyPi => {
                let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
                words.collect::<Vec<_>>().join("-").to_lowercase()
            }
            // Some scanners print the repository's address, which ends in the package's name.
            Self::Swift => {
                name.rsplit('/').next().unwrap_or(name).trim_end_matches(".git").to_lowercase()
            }
        }
    }

    /// Where to look for a name from a report, the likeliest first.
    pub(super) fn keys_of_printed(self, name: &str) -> Vec<String> {
        let mut keys = vec![self.key(name)];
        // Snyk names a Go package, whose path starts with that of its module.
        if self == Self::Go {
            keys.extend(name.rmatch_indices('/').map(|(at, _)| name[..at].to_owned()));
        }
        keys
    }

    /// For two names with the same key. GitLab prints Maven's as `group/artifact`.
    pub(super) fn may_mean(self, printed: &str, listed: &str) -> bool {
        self != Self::Maven || !printed.contains([':', '/']) || printed.replace('/', ":") == listed
    }

    /// Whether an entry can stand for a version from a report.
    pub(super) fn allows(self, listed: &Version, printed: &str) -> bool {
        match listed {
            Version::Open(range) if self == Self::Npm => npm_range_allows(range, printed),
            // Elsewhere a build has one version of a package, so the range gave this one.
            Version::Open(range) if !is_one_version(range) => true,
            Version::Exact(one) | Version::Open(one) => self.version(one) == self.version(printed),
        }
    }

    /// Equal for all spellings of one version.
    fn version(self, written: &str) -> String {
        let version = written.strip_prefix('v').unwrap_or(written);
        let before = |mark: char| version.split(mark).next().unwrap_or(version);
        match self {
            Self::Go => version.trim_end_matches("+incompatible").to_owned(),
            // What follows a dash is the platform.
            Self::RubyGems => before('-').to_owned(),
            Self::NuGet => without_trailing_zeros(before('+')),
            Self::PyPi => without_trailing_zeros(version),
            _ => version.to_owned(),
        }
    }
}

/// `1.2`, `1.2.0` and `1.2.0.0` are one version, as are `1.0rc1` and `1.0.0-RC1`.
fn without_trailing_zeros(version: &str) -> String {
    let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
    let (numbers, label) = version.split_at(end);
    let numbers: Vec<_> = numbers.split('.').map(|n| n.trim_start_matches('0')).collect();
    let label = label.trim_start_matches(['-', '_']).to_lowercase();
    format!("{} {label}", numbers.join(".").trim_end_matches('.'))
}

/// npm installs several versions of a package, so one outside the range came by another way.
fn npm_range_allows(range: &str, version: &str) -> bool {
    let Ok(version) = semver::Version::parse(version) else { return false };
    range.split("||").any(|alternative| {
        let bounds = match alternative.split_once(" - ") {
            Some((low, high)) => format!(">={low} <={high}"),
            None => alternative.to_owned(),
        };
        // semver wants commas between the bounds, and takes one with no sign for `^`.
        let mut requirement = String::new();
        for word in bounds.split_whitespace() {
            if !requirement.ends_with(['<', '>', '=', '~', '^']) {
                requirement += if requirement.is_empty() { "" } else { "," };
                requirement += if word.starts_with(char::is_numeric) { "=" } else { "" };
            }
            requirement += word;
        }
        // A tag such as `latest`, or an address, can give any version.
        VersionReq::parse(&requirement).map_or(true, |range| range.matches(&version))
    })
}
