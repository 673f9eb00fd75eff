//! A CODEOWNERS file, as GitLab reads it. What is not understood names nobody.

use std::collections::{BTreeSet, HashMap};

use gix_glob::wildmatch::Mode;
use serde::{Deserialize, Serialize};

use super::At;
use crate::base::{Error, RepoPath, Result, Username, text};

/// Some accounts and groups, and how many people among them must accept.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Team {
    pub owners: BTreeSet<Username>,
    pub needed: usize,
}

#[derive(Debug)]
pub struct CodeOwners {
    /// The first holds the entries above any heading.
    sections: Vec<Section>,
    /// Each line that is not understood in full.
    pub warnings: Vec<Error>,
}

#[derive(Debug, Default)]
struct Section {
    is_required: bool,
    approvals: usize,
    /// Each glob and its owners.
    entries: Vec<(String, BTreeSet<Username>)>,
    excluded: Vec<String>,
}

struct Heading<'a> {
    name: &'a str,
    is_required: bool,
    approvals: usize,
    default_owners: &'a str,
}

impl Team {
    pub fn any_of<'a>(owners: impl IntoIterator<Item = &'a At<Username>>) -> Self {
        Self { owners: owners.into_iter().map(|owner| owner.value.clone()).collect(), needed: 1 }
    }
}

impl CodeOwners {
    /// Only the first that exists is read.
    pub const PLACES: [&str; 3] = ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

    /// `read` gives the file at a path, if there is one.
    pub fn find(mut read: impl FnMut(&str) -> Result<Option<Vec<u8>>>) -> Result<Self> {
        for place in Self::PLACES {
            if let Some(bytes) = read(place)? {
                return Ok(Self::parse(place, &text::decode(&bytes)));
            }
        }
        Err(Error::new("`areas` is `codeowners`, and there is no CODEOWNERS file")
            .remedy("add one at the root, in `docs/` or in `.gitlab/`"))
    }

    fn parse(file: &str, source: &str) -> Self {
        let mut sections = vec![Section { is_required: true, ..Section::default() }];
        let (mut by_name, mut current) = (HashMap::new(), 0);
        let (mut default_owners, mut warnings) = (BTreeSet::new(), Vec::new());
        for (number, line) in (1..).zip(source.lines().map(str::trim)) {
            let mut warn = |problem: Error| warnings.push(problem.in_file(file).at_line(number));
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if line.starts_with('[') || line.starts_with("^[") {
                // Were it skipped, the entries below it would override those of the section above.
                let heading = Heading::parse(line).unwrap_or_else(|| {
                    let unread = Error::new("this heading is not understood");
                    warn(unread.remedy("write it as `[Name]`, `^[Name]` or `[Name][2]`"));
                    Heading { name: line, is_required: true, approvals: 1, default_owners: "" }
                });
                current = *by_name.entry(heading.name.to_lowercase()).or_insert_with(|| {
                    sections.push(Section::default());
                    sections.len() - 1
                });
                let section = &mut sections[current];
                section.is_required |= heading.is_required;
                section.approvals = section.approvals.max(heading.approvals);
                default_owners = owners(heading.default_owners, &mut warn);
                continue;
            }
            let (pattern, named) = split_entry(line);
            let section = &mut sections[current];
            match (pattern.strip_prefix('!'), named) {
                (Some(excluded), _) => section.excluded.push(glob(excluded)),
                (None, "") => section.entries.push((glob(pattern), default_owners.clone())),
                (None, named) => section.entries.push((glob(pattern), owners(named, &mut warn))),
            }
        }
        Self { sections, warnings }
    }

    pub fn owners(&self) -> BTreeSet<&Username> {
        let entries = self.sections.iter().flat_map(|section| &section.entries);
        entries.flat_map(|(_, owners)| owners).collect()
    }

    /// One team for each required section that has the file. With no such section, the owners in
    /// the optional ones make one team.
    pub fn teams_of(&self, path: &RepoPath) -> Vec<Team> {
        let (mut required, mut optional) = (Vec::new(), BTreeSet::new());
        for section in &self.sections {
            let Some(owners) = section.owners_of(path).cloned() else { continue };
            if section.is_required {
                required.push(Team { owners, needed: section.approvals.max(1) });
            } else {
                optional.extend(owners);
            }
        }
        if required.is_empty() && !optional.is_empty() {
            required.push(Team { owners: optional, needed: 1 });
        }
        required
    }
}

impl Section {
    /// The last entry that matches decides. An exclusion holds wherever in the section it stands.
    fn owners_of(&self, path: &RepoPath) -> Option<&BTreeSet<Username>> {
        let matches = |glob: &String| {
            let (glob, path) = (glob.as_str().into(), path.as_str().into());
            gix_glob::wildmatch(glob, path, Mode::NO_MATCH_SLASH_LITERAL)
        };
        let (_, owners) = self.entries.iter().rfind(|(glob, _)| matches(glob))?;
        (!self.excluded.iter().any(matches)).then_some(owners)
    }
}

impl<'a> Heading<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.trim_start_matches('^').strip_prefix('[')?.split_once(']')?;
        let (approvals, rest) = match rest.strip_prefix('[') {
            Some(counted) => {
                let (number, rest) = counted.split_once(']')?;
                (number.trim().parse().ok()?, rest)
            }
            None => (1, rest),
        };
        let (name, is_required) = (name.trim(), !line.starts_with('^'));
        (!name.is_empty() && rest.chars().next().is_none_or(char::is_whitespace)).then_some(Self {
            name,
            is_required,
            approvals,
            default_owners: rest,
        })
    }
}

/// At the first space that has no backslash before it.
fn split_entry(line: &str) -> (&str, &str) {
    let mut spaces = line.match_indices(char::is_whitespace).map(|(at, _)| line.split_at(at));
    spaces.find(|(pattern, _)| !pattern.ends_with('\\')).unwrap_or((line, ""))
}

/// Unlike in `.gitignore`, a pattern names a folder only if it ends in `/`, it starts at any depth
/// unless it begins with `/`, and a last `**` stays inside one folder.
fn glob(pattern: &str) -> String {
    let glob = pattern.strip_prefix('/').map_or_else(|| format!("**/{pattern}"), str::to_owned);
    if pattern.ends_with('/') {
        glob + "**/*"
    } else if glob.ends_with("**") {
        format!("{}*", glob.trim_end_matches('*'))
    } else {
        glob
    }
}

/// The accounts and groups among the words, up to a comment.
fn owners(words: &str, warn: &mut impl FnMut(Error)) -> BTreeSet<Username> {
    let mut owners = BTreeSet::new();
    for word in words.split_whitespace().take_while(|word| !word.starts_with('#')) {
        let name = Username::from(word);
        if word.starts_with('@') && !word.starts_with("@@") && name.is_account_or_group() {
            owners.insert(name);
        } else {
            let unread = Error::new(format_args!("`{word}` lets nobody accept a breach"));
            warn(
                unread.remedy("name an account or a group with `@`; roles and emails are not read"),
            );
        }
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Teams are apart by ` & `, and one that needs several people starts with their number.
    fn teams(source: &str, path: &str) -> String {
        let show = |Team { owners, needed }: &Team| {
            let names = Vec::from_iter(owners.iter().map(Username::as_str)).join(" ");
            if *needed == 1 { format!("({names})") } else { format!("{needed}({names})") }
        };
        let teams = CodeOwners::parse("CODEOWNERS", source).teams_of(&path.into());
        Vec::from_iter(teams.iter().map(show)).join(" & ")
    }

    #[test]
    fn patterns_match_as_in_gitlab() {
        for (pattern, path, expected) in [
            ("*", "a/.b", true),
            ("/", "a/b", true),
            ("*.rb", "a/b.rb", true),
            ("README.md", "README.md", true),
            ("lib/", "a/lib/b/c", true),
            ("a/b.md", "x/a/b.md", true),
            ("/lib/", "a/lib/b", false),
            ("/lib", "lib/b", false),
            ("/docs/*", "docs/a/b", false),
            ("/docs/**", "docs/a/b", false),
            ("/docs/**/*.md", "docs/a.md", true),
            ("/docs/", "Docs/a", false),
            (r"my\ notes/", "my notes/a", true),
            (r"\#a.rb", "#a.rb", true),
        ] {
            let found = teams(&format!("{pattern}\t@ada"), path);
            assert_eq!(found == "(ada)", expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn each_required_section_has_its_say() {
        for (source, expected) in [
            ("* @ada\n/db/ @Dan @acme/dba\r\n", "(acme/dba dan)"),
            ("* @ada\n[Data] @dan\n/db/\n", "(ada) & (dan)"),
            ("[Data] @dan\n/db/ @eve\n", "(eve)"),
            ("[Data][2] @dan @eve\n/db/\n", "2(dan eve)"),
            ("[Data] @dan\n/db/\n[Web]\n/web/ @eve\n^[DATA]\n*.sql @bob\n", "(bob)"),
            ("[Data] @dan\n/db/\n^[Curious] @eve\n*\n", "(dan)"),
            ("^[Curious] @eve\n*\n^[More] @bob\n*\n", "(bob eve)"),
            ("!*.sql\n* @ada\n", ""),
            ("* @ada\n[Data] @dan\n/db/\n!*.sql\n", "(ada)"),
        ] {
            assert_eq!(teams(source, "db/a.sql"), expected, "{source}");
        }
    }

    #[test]
    fn what_is_not_understood_names_nobody_and_hands_nothing_to_others() {
        for (source, expected) in [
            ("* @eve\n/db/ @@maintainer dan@example.com dan\n", "()"),
            ("* @eve\n/db/\n", "()"),
            ("[All] @eve\n/db/ dan@example.com\n", "()"),
            ("/db/ @dan # ask @eve\n", "(dan)"),
            ("[Data]\n/db/ @dan\n[Web @bob\n* @eve\n", "(dan) & (eve)"),
            ("[Data][two] @dan\n/db/\n", "()"),
        ] {
            assert_eq!(teams(source, "db/a.sql"), expected, "{source}");
        }
    }
}
