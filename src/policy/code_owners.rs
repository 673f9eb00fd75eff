//! A CODEOWNERS file, as its host reads it. What is not understood names nobody.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::At;
use super::owned_paths::{Dialect, OwnedPaths};
use crate::base::{Error, RepoPath, Result, Username, text};

/// Some accounts and groups, and how many people among them must accept.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Team {
    pub owners: BTreeSet<Username>,
    pub needed: usize,
}

#[derive(Debug)]
pub struct CodeOwners {
    dialect: Dialect,
    /// The first holds the entries above any heading.
    sections: Vec<Section>,
    /// Each line that is not understood in full.
    pub warnings: Vec<Error>,
}

#[derive(Debug, Default)]
struct Section {
    is_required: bool,
    approvals: usize,
    entries: Vec<(OwnedPaths, BTreeSet<Username>)>,
    excluded: Vec<OwnedPaths>,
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
    /// `read` gives the file at a path, if there is one. Without a dialect, the file's place decides.
    pub fn find(
        dialect: Option<Dialect>,
        mut read: impl FnMut(&str) -> Result<Option<Vec<u8>>>,
    ) -> Result<Self> {
        let places = Vec::from_iter(Dialect::places(dialect));
        for &(dialect, place) in &places {
            if let Some(bytes) = read(place)? {
                return Ok(Self::parse(dialect, place, &text::decode(&bytes)));
            }
        }
        let places = BTreeSet::from_iter(places.iter().map(|(_, place)| format!("`{place}`")));
        Err(Error::new("`areas` is `codeowners`, and there is no CODEOWNERS file")
            .remedy(format_args!("add one of {}", Vec::from_iter(places).join(", "))))
    }

    fn parse(dialect: Dialect, file: &str, source: &str) -> Self {
        let mut sections = vec![Section { is_required: true, ..Section::default() }];
        let (mut by_name, mut current) = (HashMap::new(), 0);
        let (mut default_owners, mut warnings) = (BTreeSet::new(), Vec::new());
        for (number, line) in (1..).zip(text::typed_lines(source).map(str::trim)) {
            let mut warn = |problem: Error| warnings.push(problem.in_file(file).at_line(number));
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let is_heading = line.starts_with('[') || line.starts_with("^[");
            if dialect == Dialect::GitHub && (is_heading || line.starts_with('!')) {
                warn(Error::new("GitHub skips this line").remedy("use no section, `[ ]` or `!`"));
                continue;
            }
            if is_heading {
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
                (Some(excluded), _) => section.excluded.push(excluded.into()),
                (None, "") => section.entries.push((pattern.into(), default_owners.clone())),
                (None, named) => section.entries.push((pattern.into(), owners(named, &mut warn))),
            }
        }
        Self { dialect, sections, warnings }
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
            for owners in section.owners_of(self.dialect, path).into_iter().cloned() {
                if section.is_required {
                    required.push(Team { owners, needed: section.approvals.max(1) });
                } else {
                    optional.extend(owners);
                }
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
    ///
    /// GitLab passes over `/db` for the files of that folder, and gives them to an earlier entry
    /// such as `*`. Which was meant cannot be told, so both have a say.
    fn owners_of(&self, dialect: Dialect, path: &RepoPath) -> Vec<&BTreeSet<Username>> {
        let matches = |paths: &OwnedPaths| paths.has(dialect, path);
        let deciding = self.entries.iter().rposition(|(paths, _)| matches(paths));
        let mut later = self.entries.iter().skip(deciding.map_or(0, |at| at + 1));
        let meant = later.rfind(|(paths, _)| paths.has(Dialect::GitHub, path));
        let decides = deciding.and_then(|at| self.entries.get(at));
        let owners = decides.into_iter().chain(meant).map(|(_, owners)| owners);
        owners.filter(|_| !self.excluded.iter().any(matches)).collect()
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

/// The accounts and groups among the words, up to a comment.
fn owners(words: &str, warn: &mut impl FnMut(Error)) -> BTreeSet<Username> {
    let mut owners = BTreeSet::new();
    let words = words.split(|c: char| c.is_whitespace() || c == ',').filter(|it| !it.is_empty());
    for word in words.take_while(|word| !word.starts_with('#')) {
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
    fn teams_on(dialect: Dialect, source: &str, path: &str) -> String {
        let show = |Team { owners, needed }: &Team| {
            let names = Vec::from_iter(owners.iter().map(Username::as_str)).join(" ");
            if *needed == 1 { format!("({names})") } else { format!("{needed}({names})") }
        };
        let teams = CodeOwners::parse(dialect, "CODEOWNERS", source).teams_of(&path.into());
        Vec::from_iter(teams.iter().map(show)).join(" & ")
    }

    fn teams(source: &str, path: &str) -> String {
        teams_on(Dialect::GitLab, source, path)
    }

    #[test]
    fn a_folder_without_its_slash_is_not_left_to_an_earlier_entry() {
        for (source, on_gitlab, on_github) in [
            ("* @eve\n/db @dan\n", "(eve) & (dan)", "(dan)"),
            ("* @eve\n/db/** @dan\n", "(eve) & (dan)", "(dan)"),
            ("* @eve\nold @dan\n", "(eve) & (dan)", "(dan)"),
            ("/db @dan\n", "(dan)", "(dan)"),
            ("* @eve\n/db/ @dan\n/db @dan\n", "(dan) & (dan)", "(dan)"),
            ("/db @dan\n* @eve\n", "(eve)", "(eve)"),
            ("* @eve\n/db/* @dan\n", "(eve)", "(eve)"),
            ("* @eve\nold/a.sql @dan\n", "(dan)", "(eve)"),
            ("* @eve\n!*.sql\n[Data] @dan\n/web/\n", "", "(eve)"),
        ] {
            let found = [Dialect::GitLab, Dialect::GitHub];
            let found = found.map(|dialect| teams_on(dialect, source, "db/old/a.sql"));
            assert_eq!(found, [on_gitlab, on_github], "{source}");
        }
    }

    #[test]
    fn each_host_has_its_own_places() {
        let owner = |dialect, places: &[&str]| {
            let file = |place: &str| format!("* @{}", place.trim_start_matches('.')).into_bytes();
            let found = CodeOwners::find(dialect, |it| Ok(places.contains(&it).then(|| file(it))));
            Some(found.ok()?.owners().first()?.to_string())
        };
        let (gitlab, github) = (Some(Dialect::GitLab), Some(Dialect::GitHub));
        let both = ["CODEOWNERS", ".github/CODEOWNERS"];
        assert_eq!(owner(gitlab, &both).unwrap(), "codeowners");
        assert_eq!(owner(github, &both).unwrap(), "github/codeowners");
        assert_eq!(owner(None, &both[1..]).unwrap(), "github/codeowners");
        assert_eq!(
            (owner(gitlab, &both[1..]), owner(github, &[".gitlab/CODEOWNERS"])),
            (None, None)
        );
    }

    #[test]
    fn each_required_section_has_its_say() {
        for (source, expected) in [
            ("* @ada\n/db/ @Dan @acme/dba\r\n", "(acme/dba dan)"),
            ("# Owners\r* @ada\r/db/\t@dan, @eve,@wes\r", "(dan eve wes)"),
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
