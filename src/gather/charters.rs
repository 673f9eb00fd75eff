//! The charter that was in force at each commit of a branch.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::TargetCharter;
use crate::base::{Oid, Result};
use crate::change::Repo;
use crate::forge::Forge;
use crate::policy::{Charter, FILE_NAME};

pub struct Charters<'a> {
    repo: &'a Repo,
    forge: &'a dyn Forge,
    known: RefCell<HashMap<Oid, Option<Rc<Charter>>>>,
}

impl<'a> Charters<'a> {
    pub fn new(repo: &'a Repo, forge: &'a dyn Forge) -> Self {
        Self { repo, forge, known: RefCell::default() }
    }

    /// [`Self::in_force`] at the head, where a charter that has never been valid is an error.
    pub fn current(&self, head: &Oid, warnings: &mut Vec<String>) -> Result<Option<Rc<Charter>>> {
        let in_force = self.in_force(head)?;
        match (TargetCharter::read(self.repo, head, &self.forge)?, &in_force) {
            (TargetCharter::Invalid(error), None) => return Err(error),
            (TargetCharter::Invalid(error), Some(_)) => {
                warnings.push(format!("{error}; its last valid version applies"));
            }
            (TargetCharter::Missing, Some(_)) => {
                warnings.push(format!("{FILE_NAME} is gone; its last valid version applies"));
            }
            _ => {}
        }
        Ok(in_force)
    }

    /// The commit's own charter, else the last valid one in its history: deleting or breaking the
    /// file must not switch the guard off. A parent that cannot be read is an error.
    pub fn in_force(&self, commit: &Oid) -> Result<Option<Rc<Charter>>> {
        if let Some(known) = self.known.borrow().get(commit) {
            return Ok(known.clone());
        }
        let mut charter = self.valid_at(commit)?;
        if charter.is_none() {
            let edits = self.repo.file_history(commit, &FILE_NAME.into())?;
            charter = edits.iter().find_map(|edit| self.valid_at(edit).transpose()).transpose()?;
        }
        self.known.borrow_mut().insert(commit.clone(), charter.clone());
        Ok(charter)
    }

    /// Only for knowing whom to tell. The newest version that loads, whatever is wrong with later ones.
    pub fn last_that_loads(&self, commit: &Oid) -> Result<Option<Rc<Charter>>> {
        self.in_force(commit).or_else(|error| {
            let edits = self.repo.file_history(commit, &FILE_NAME.into())?;
            edits.iter().find_map(|edit| self.valid_at(edit).ok()?).map(Some).ok_or(error)
        })
    }

    fn valid_at(&self, commit: &Oid) -> Result<Option<Rc<Charter>>> {
        match TargetCharter::read(self.repo, commit, &self.forge)? {
            TargetCharter::Valid(charter) => Ok(Some(Rc::new(*charter))),
            TargetCharter::Missing | TargetCharter::Invalid(_) => Ok(None),
            TargetCharter::Unresolved(error) => Err(error),
        }
    }
}
