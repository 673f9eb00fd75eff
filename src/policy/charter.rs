//! A charter: its text and that of its parents, parsed and validated.

use std::ops::Deref;

use super::extends::{self, Parent, ReadParent};
use super::merge::{File, Merged, Setting};
use super::{Policy, validate};
use crate::base::{Error, RepoPath, text, yaml};

/// A policy that has passed validation, and the texts that it came from.
#[derive(Debug, Clone)]
pub struct Charter {
    pub(super) policy: Policy,
    /// The file's name, as messages show it.
    pub name: String,
    pub source: String,
    /// What it extends, nearest first.
    pub parents: Vec<Parent>,
    /// Where this is present, the policy's line numbers are those of the merged text.
    pub(super) merged: Option<Merged>,
    /// It binds every project of the gate, so its caps are shared by all of them.
    pub is_floor: bool,
    pub(super) floor: Option<Box<Self>>,
}

/// One line of a charter or of a parent, as it was written.
#[derive(Debug, Clone)]
pub struct SourceLine<'a> {
    /// `None` for the charter's own file.
    pub parent: Option<String>,
    pub number: u64,
    pub text: &'a str,
}

impl Charter {
    const BUILT_IN: &str = "the built-in charter";

    /// For a charter that stands alone. Gives every problem it finds, and at least one.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Vec<Error>> {
        Self::parse_with(name, bytes, &|_| Err(Error::new("this command follows no `extends`")))
    }

    /// As [`Self::parse`], with a way to read what it extends.
    pub fn parse_with(name: &str, bytes: &[u8], read: ReadParent<'_>) -> Result<Self, Vec<Error>> {
        let source = text::decode(bytes).into_owned();
        let problems = match yaml::parse::<Policy>(&source) {
            Ok(policy) if policy.extends.is_none() => match validate::problems(&policy, &source) {
                problems if problems.is_empty() => return Ok(Self::new(policy, name, source)),
                problems => problems,
            },
            Err(error) if !Self::has_parent(bytes) => vec![error],
            // With a parent, the file need not be whole by itself.
            _ => {
                let parents = extends::read_chain(name, &source, read).map_err(|it| vec![it])?;
                return Self::validated(name, &source, parents);
            }
        };
        Err(problems.into_iter().map(|problem| problem.in_file(name)).collect())
    }

    /// As [`Self::parse`], for a caller that needs a charter rather than a list of repairs.
    pub fn load(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(name, bytes).map_err(|mut problems| problems.swap_remove(0))
    }

    pub fn load_with(name: &str, bytes: &[u8], read: ReadParent<'_>) -> Result<Self, Error> {
        Self::parse_with(name, bytes, read).map_err(|mut problems| problems.swap_remove(0))
    }

    /// Another text in its place, over the same parents.
    pub fn edited(&self, source: &str) -> Result<Self, Error> {
        Self::load_with(&self.name, source.as_bytes(), &|file| {
            let parent = self.parents.iter().find(|it| it.file == *file);
            Ok(parent.map(|it| it.text.clone().into_bytes()))
        })
    }

    /// For a charter in a record. The release that judged under it may have let more mistakes through.
    pub fn as_stored(name: &str, source: &str, parents: &[Parent]) -> Result<Self, Error> {
        if !parents.is_empty() {
            return Self::merge(name, source, parents);
        }
        let policy = yaml::parse(source).map_err(|error| error.in_file(name))?;
        Ok(Self::new(policy, name, source.to_owned()))
    }

    /// Every default and nothing else.
    pub fn built_in() -> Result<Self, Error> {
        Self::load(Self::BUILT_IN, b"version: 1\n")
    }

    pub fn is_built_in(&self) -> bool {
        self.name == Self::BUILT_IN
    }

    pub fn has_parent(bytes: &[u8]) -> bool {
        matches!(extends::named_in(&text::decode(bytes)), Ok(Some(_)))
    }

    /// Whichever project a parent is said to be in, since that may be this very project.
    pub fn has_parent_at(&self, path: &RepoPath) -> bool {
        self.parents.iter().any(|it| it.file.path.as_str().eq_ignore_ascii_case(path.as_str()))
    }

    /// The name and text of its own file, then of each parent.
    pub fn files(&self) -> Vec<(String, &str)> {
        files(&self.name, &self.source, &self.parents)
    }

    /// All the text that a verdict rests on, to tell whether any of it has changed.
    pub fn whole_text(&self) -> String {
        let texts = self.layers().flat_map(Self::files).map(|(_, text)| text);
        Vec::from_iter(texts).join("\0")
    }

    /// What a line number in the policy stands for.
    pub fn line(&self, number: u64) -> Option<SourceLine<'_>> {
        let (file, number) = match &self.merged {
            Some(merged) => merged.origin(number).map(|it| (it.file, it.line))?,
            None => (0, number),
        };
        let parent = file.checked_sub(1).and_then(|index| self.parents.get(index));
        let mut lines = text::typed_lines(parent.map_or(&self.source, |it| &it.text));
        let text = lines.nth(usize::try_from(number).ok()?.checked_sub(1)?)?;
        Some(SourceLine { parent: parent.map(|it| it.file.to_string()), number, text })
    }

    /// Puts an error about a line of the policy in the file that has that line.
    pub fn place(&self, error: Error) -> Error {
        match &self.merged {
            Some(merged) => merged.place(error, &self.files()),
            None => error.in_file(&self.name),
        }
    }

    /// Every value that it and its parents give together. None for a charter without a parent.
    pub fn settings(&self) -> Vec<Setting> {
        let (Some(merged), files) = (&self.merged, self.files()) else { return Vec::new() };
        let setting = |(key, value, line): &(String, String, u64)| {
            let origin = merged.origin(*line)?;
            let file = files.get(origin.file)?.0.clone();
            Some(Setting { key: key.clone(), value: value.clone(), file, line: origin.line })
        };
        merged.values.iter().filter_map(setting).collect()
    }

    fn new(policy: Policy, name: &str, source: String) -> Self {
        let (name, parents) = (name.to_owned(), Vec::new());
        Self { policy, name, source, parents, merged: None, is_floor: false, floor: None }
    }

    pub(super) fn merge(name: &str, source: &str, parents: &[Parent]) -> Result<Self, Error> {
        let files = files(name, source, parents);
        let merged = Merged::of(&files)?;
        let policy = yaml::parse(&merged.text).map_err(|error| merged.place(error, &files))?;
        let (parents, merged) = (parents.to_vec(), Some(merged));
        Ok(Self { parents, merged, ..Self::new(policy, name, source.to_owned()) })
    }

    /// Each parent must be valid by itself, or a child's value could hide a mistake in it.
    fn validated(name: &str, source: &str, parents: Vec<Parent>) -> Result<Self, Vec<Error>> {
        if let Some((parent, further)) = parents.split_first() {
            Self::validated(&parent.file.to_string(), &parent.text, further.to_vec())?;
        }
        let charter = Self::merge(name, source, &parents).map_err(|error| vec![error])?;
        let problems = validate::problems(&charter, &charter.whole_text());
        let problems = Vec::from_iter(problems.into_iter().map(|it| charter.place(it)));
        if problems.is_empty() { Ok(charter) } else { Err(problems) }
    }
}

fn files<'a>(name: &str, source: &'a str, parents: &'a [Parent]) -> Vec<File<'a>> {
    let parents = parents.iter().map(|it| (it.file.to_string(), it.text.as_str()));
    [(name.to_owned(), source)].into_iter().chain(parents).collect()
}

impl Deref for Charter {
    type Target = Policy;

    fn deref(&self) -> &Policy {
        &self.policy
    }
}
