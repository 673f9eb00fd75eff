//! One file of a change, as git lists it: its names and ids, without content.

use super::objects::{Entry, Mode};
use super::role::{Language, Role};
use crate::base::{Oid, RepoPath};

/// A file before and after. At least one side is there.
#[derive(Debug)]
pub struct Pair {
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    pub lands_at: Vec<RepoPath>,
}

impl Pair {
    pub fn new(path: RepoPath, old: Option<Entry>, new: Option<Entry>) -> Self {
        Self { path, renamed_from: None, old, new, lands_at: Vec::new() }
    }

    /// The blobs to read, old then new. A submodule has none.
    pub fn blobs(&self) -> impl Iterator<Item = &Oid> {
        let sides = self.old.iter().chain(&self.new);
        sides.filter(|side| side.mode != Mode::Submodule).map(|side| &side.id)
    }

    /// The file is at a path where there was none: it is added or renamed.
    pub fn has_new_path(&self) -> bool {
        self.old.is_none() || self.renamed_from.is_some()
    }

    /// The file leaves its path: it is deleted or renamed.
    pub fn leaves_old_path(&self) -> bool {
        self.new.is_none() || self.renamed_from.is_some()
    }

    pub fn old_path(&self) -> &RepoPath {
        self.renamed_from.as_ref().unwrap_or(&self.path)
    }

    /// False for a deletion, and for the same bytes in the same kind of file.
    pub fn brings_new_content(&self) -> bool {
        self.new.as_ref().is_some_and(|new| {
            self.old.as_ref().is_none_or(|old| old.id != new.id) || !self.keeps_its_kind()
        })
    }

    /// False if the new name changes how the file is scanned: data becomes a program, or a fixture
    /// or vendored file becomes the project's own code.
    pub fn keeps_its_kind(&self) -> bool {
        let kind = |path| (Language::of(path, b""), Role::of(path));
        let (old_language, old_role) = kind(self.old_path());
        self.lands_at.iter().chain([&self.path]).map(kind).all(|(language, role)| {
            let is_promoted = role != old_role && role.is_own_work();
            let is_data = matches!(language, Language::Other | Language::Prose);
            let was_data = matches!(old_language, Language::Other | Language::Prose);
            (is_data && was_data && (role != Role::Asset || old_role == role))
                || (language == old_language && !is_data && !(language.is_program() && is_promoted))
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        std::iter::once(&self.path).chain(&self.renamed_from)
    }
}
