//! The next semantic version, from conventional titles and the tags that exist.

mod footer;

use semver::Version;
use serde::Serialize;

use crate::base::{Error, Oid, Result, term};

term! {
    Bump { None, Patch, Minor, Major }
}

/// A tag that names a version of this project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionTag {
    pub name: String,
    pub commit: Oid,
    prefix: String,
    pub(super) version: Version,
}

/// The project's version tags, lowest first.
#[derive(Debug, Clone)]
pub struct Versions {
    tags: Vec<VersionTag>,
    /// The stable versions of other branches. Their numbers are taken.
    elsewhere: Vec<VersionTag>,
    prefix: Option<String>,
    /// The default branch goes on after a version that is taken; any other is refused.
    is_default_branch: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Next {
    /// `None` when no release is needed.
    pub tag: Option<String>,
    pub version: Option<String>,
    /// The tag of the highest version on this line so far.
    pub previous: Option<String>,
    pub bump: Bump,
    pub reason: String,
}

impl Bump {
    /// `None` if the message's first line is not a conventional title.
    pub fn of(message: &str) -> Option<Self> {
        let message = message.trim_start_matches('\u{feff}').trim_start();
        let (title, description) = message.split_once('\n').unwrap_or((message, ""));
        let title = without_draft_mark(title.trim());
        // What a Revert button and `git revert` write.
        if title.starts_with("Revert \"") {
            return Some(Self::Patch);
        }
        let commit = git_conventional::Commit::parse(title).ok()?;
        Some(match commit.type_().to_ascii_lowercase().as_str() {
            _ if commit.breaking() || footer::declares_breaking_change(description) => Self::Major,
            "feat" => Self::Minor,
            "fix" | "perf" | "revert" => Self::Patch,
            _ => Self::None,
        })
    }
}

fn without_draft_mark(title: &str) -> &str {
    let rest = ["draft:", "[draft]", "(draft)"].into_iter().find_map(|mark| {
        let (start, rest) = title.split_at_checked(mark.len())?;
        start.eq_ignore_ascii_case(mark).then_some(rest)
    });
    rest.map_or(title, str::trim_start)
}

impl VersionTag {
    fn is_stable(&self) -> bool {
        self.version.pre.is_empty()
    }

    /// Before 1.0.0 a breaking change raises the minor number: declaring 1.0.0 is for people.
    fn raised_by(&self, bump: Bump) -> Result<Version> {
        let Version { major, minor, patch, .. } = self.version;
        let raised = match bump {
            Bump::Major if major > 0 => major.checked_add(1).map(|it| Version::new(it, 0, 0)),
            Bump::Major | Bump::Minor => minor.checked_add(1).map(|it| Version::new(major, it, 0)),
            _ => patch.checked_add(1).map(|it| Version::new(major, minor, it)),
        };
        raised.ok_or_else(|| {
            Error::new(format_args!("no version follows {}", self.name))
                .remedy("delete that tag, or choose other tags with --tag-prefix")
        })
    }

    /// Whether a release of `next` would repeat this one, or come below it in the same series.
    fn has_taken(&self, next: &Version) -> bool {
        let own = &self.version;
        own >= next
            && match (next.minor, next.patch) {
                (0, 0) => true,
                (_, 0) => own.major == next.major,
                _ => (own.major, own.minor) == (next.major, next.minor),
            }
    }
}

impl Versions {
    /// With no `prefix`, tags may start with `v` or with the number. Any other tag is foreign.
    pub fn new(tags: impl IntoIterator<Item = (String, Oid)>, prefix: Option<&str>) -> Self {
        let prefixes = prefix.map_or(vec!["v", "V", ""], |prefix| vec![prefix]);
        let read = |(name, commit): (String, Oid)| {
            let (prefix, version) = prefixes.iter().find_map(|prefix| {
                Some((prefix.to_string(), Version::parse(name.strip_prefix(prefix)?).ok()?))
            })?;
            Some(VersionTag { name, commit, prefix, version })
        };
        let mut tags: Vec<VersionTag> = tags.into_iter().filter_map(read).collect();
        tags.sort_by(|a, b| (&a.version, &a.prefix).cmp(&(&b.version, &b.prefix)));
        let prefix = prefix.map(str::to_owned);
        Self { tags, elsewhere: Vec::new(), prefix, is_default_branch: false }
    }

    /// Counts on from the tags of one branch alone.
    pub fn on_line(self, is_default_branch: bool, is_own: impl Fn(&VersionTag) -> bool) -> Self {
        let (tags, elsewhere) =
            self.tags.into_iter().partition(|tag| !tag.is_stable() || is_own(tag));
        Self { tags, elsewhere, is_default_branch, ..self }
    }

    /// The stable versions that are higher than this one.
    pub fn above(&self, tag: &VersionTag) -> impl Iterator<Item = &VersionTag> {
        self.tags.iter().filter(move |other| other.is_stable() && other.version > tag.version)
    }

    /// The highest version that is not a pre-release.
    pub fn latest(&self) -> Option<&VersionTag> {
        self.tags.iter().rfind(|tag| tag.is_stable())
    }

    pub fn of_commit(&self, commit: &Oid) -> Option<&VersionTag> {
        self.tags.iter().rfind(|tag| tag.is_stable() && tag.commit == *commit)
    }

    /// The largest bump among the messages decides.
    pub fn next(&self, messages: &[String]) -> Result<Next> {
        let decisive =
            messages.iter().map(|message| (Bump::of(message), message)).max_by_key(|m| m.0);
        let (bump, message) = decisive.map_or((None, ""), |(bump, text)| (bump, text.as_str()));
        let title = message.trim().lines().next().unwrap_or_default();
        let Some(bump @ (Bump::Patch | Bump::Minor | Bump::Major)) = bump else {
            let kind = match bump {
                None => "not a conventional title such as `fix: round the total`",
                Some(_) => "no feature, fix or breaking change",
            };
            return Ok(self.unchanged(format!("`{title}` is {kind}")));
        };
        let previous = self.base(bump)?;
        let version = match previous {
            None => Version::new(0, 1, 0),
            Some(last) if last.is_stable() => last.raised_by(bump)?,
            // There are only pre-releases: the version that they lead up to is the first.
            Some(VersionTag { version: pre, .. }) => Version::new(pre.major, pre.minor, pre.patch),
        };
        let prefix = self.prefix.as_deref().or(previous.map(|tag| &*tag.prefix)).unwrap_or("v");
        Ok(Next {
            tag: Some(format!("{prefix}{version}")),
            version: Some(version.to_string()),
            previous: previous.map(|tag| tag.name.clone()),
            bump,
            reason: format!("`{title}` is a {bump} change"),
        })
    }

    /// The tag to count on from.
    fn base(&self, bump: Bump) -> Result<Option<&VersionTag>> {
        let (rival, problem) = match (self.latest(), self.elsewhere.last()) {
            (own, None) => return Ok(own.or(self.tags.last())),
            (None, Some(rival)) => (rival, "no version tag is in this branch's history".to_owned()),
            (Some(own), Some(_)) => {
                let next = own.raised_by(bump)?;
                let Some(rival) = self.elsewhere.iter().rfind(|tag| tag.has_taken(&next)) else {
                    return Ok(Some(own));
                };
                (rival, format!("a {bump} change after {} would be {next}", own.name))
            }
        };
        if self.is_default_branch {
            return Ok(Some(rival));
        }
        Err(Error::new(format_args!("{problem}, but another branch has released {}", rival.name))
            .remedy(
                "on a maintenance branch, release only fixes or tag this commit by hand; \
                 on any other, merge or rebase onto that release",
            ))
    }

    /// What a commit that has its tag already is released as.
    pub fn kept(&self, tag: &VersionTag) -> Next {
        let below =
            self.tags.iter().rfind(|other| other.is_stable() && other.version < tag.version);
        Next {
            tag: Some(tag.name.clone()),
            version: Some(tag.version.to_string()),
            previous: below.map(|tag| tag.name.clone()),
            bump: Bump::None,
            reason: format!("{} has this tag already", tag.commit.short()),
        }
    }

    pub fn unchanged(&self, reason: String) -> Next {
        let previous = self.latest().map(|tag| tag.name.clone());
        Next { tag: None, version: None, previous, bump: Bump::None, reason }
    }
}

/// For `--tag-prefix`.
pub fn tag_prefix(typed: &str) -> Result<String> {
    let is_plain = typed.chars().all(|c| c.is_ascii_alphanumeric() || "-_./@".contains(c));
    if is_plain && !typed.starts_with(['-', '.', '/']) && !typed.contains("..") {
        Ok(typed.to_owned())
    } else {
        Err(Error::new("expected the start of a tag's name, such as `v` or `api/v`"))
    }
}
