//! Collects the bumps and other edits of one file.

use std::collections::BTreeSet;

use super::model::{Bump, Edit, PackageEdit};
use crate::content::dependencies::range::Range;
use crate::content::dependencies::release::{NoBump, Release};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Ecosystem, Source, Step};

/// npm allows no longer name, and nothing longer is worth showing.
const LONGEST_SHOWN: usize = 214;

#[derive(Debug)]
pub struct Found {
    pub ecosystem: Ecosystem,
    pub bumps: BTreeSet<Bump>,
    pub edits: BTreeSet<Edit>,
}

impl Found {
    pub fn new(ecosystem: Ecosystem) -> Self {
        Self { ecosystem, bumps: BTreeSet::new(), edits: BTreeSet::new() }
    }

    pub fn edit(&mut self, name: &str, edit: PackageEdit) {
        self.edits.insert(Edit::Package { name: shown(name), edit });
    }

    pub fn compare_fields(&mut self, name: &str, old: &Tree, new: &Tree) {
        if let Some(key) = old.difference(new) {
            self.edit(name, PackageEdit::Field { key: shown(&key) });
        }
    }

    pub fn other_source(&mut self, name: &str, new: Option<&Source>) {
        let edit = match new {
            Some(Source::Git(_)) => PackageEdit::FromGit,
            Some(Source::Path(_)) => PackageEdit::FromFolder,
            _ => PackageEdit::OtherSource,
        };
        self.edit(name, edit);
    }

    /// For a version that stays as it is.
    pub fn compare_hashes(&mut self, name: &str, old: &BTreeSet<String>, new: &BTreeSet<String>) {
        if !new.is_subset(old) {
            self.edit(name, PackageEdit::HashChanged);
        } else if new != old {
            self.edit(name, PackageEdit::HashDropped);
        }
    }

    pub fn version_moves(&mut self, name: &str, from: &str, to: &str) {
        let step = match (Release::parse(from), Release::parse(to)) {
            (Some(old), Some(new)) => old.step_to(&new, self.ecosystem),
            _ => Err(NoBump::Reshaped),
        };
        match step {
            Ok(step) => _ = self.bump(name, from, to, step),
            Err(why) => self.no_bump(name, from, to, why),
        }
    }

    /// Gives the bump, if it is one.
    pub fn range_moves(&mut self, name: &str, from: &str, to: &str) -> Option<Bump> {
        let moved = match (Range::parse(from), Range::parse(to)) {
            (Some(old), Some(new)) => old.move_to(&new, self.ecosystem),
            _ => Err(NoBump::Reshaped),
        };
        let (step, from, to) = moved.map_err(|why| self.no_bump(name, from, to, why)).ok()?;
        Some(self.bump(name, from, to, step))
    }

    fn bump(&mut self, name: &str, from: &str, to: &str, step: Step) -> Bump {
        let bump = Bump { package: shown(name), from: from.to_owned(), to: to.to_owned(), step };
        self.bumps.insert(bump.clone());
        bump
    }

    fn no_bump(&mut self, name: &str, from: &str, to: &str, why: NoBump) {
        if is_address(to) || is_address(from) {
            return self.other_source(name, Some(&Source::at(to)));
        }
        let (from, to) = (shown_version(from), shown_version(to));
        let edit = match why {
            NoBump::Downgrade => PackageEdit::Downgraded { from, to },
            NoBump::PreRelease => PackageEdit::PreRelease { from, to },
            NoBump::Reshaped => PackageEdit::Reshaped { from, to },
        };
        self.edit(name, edit);
    }
}

fn is_address(range: &str) -> bool {
    range.contains([':', '/'])
}

/// No version has a word this long, and a token that was pasted in its place does.
fn shown_version(text: &str) -> String {
    const LONG_WORD: usize = 16;
    let has_long_word = text.split(|c: char| !c.is_alphanumeric()).any(|it| it.len() >= LONG_WORD);
    if has_long_word { "…".to_owned() } else { shown(text) }
}

/// A name, key or version, cut short before any address in it.
pub fn shown(text: &str) -> String {
    let start: String = text.split("//").take(1).flat_map(str::chars).take(LONGEST_SHOWN).collect();
    if start.len() < text.len() { start + "…" } else { start }
}
