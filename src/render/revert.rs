//! The request that reverts a bad merge, and the note that says what became of it.

use serde::Serialize;

use super::markdown;
use super::receipt::aftermath;
use crate::base::{Result, Username};
use crate::ledger::{Link, Run};

const DESCRIPTION: (&str, &str) = ("revert.md", include_str!("../../templates/revert.md.j2"));
const NOTE: (&str, &str) = ("note.md", include_str!("../../templates/revert-note.md.j2"));

#[derive(Debug, Serialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum RevertEnd {
    /// The request's address.
    Opened(String),
    Conflict,
    Refused(String),
}

#[derive(Serialize)]
pub struct RevertView<'a> {
    run: &'a Run,
    target: &'a str,
    owners: Vec<Username>,
    failure: Option<String>,
    jobs: &'a [Link],
}

impl<'a> RevertView<'a> {
    pub fn new(run: &'a Run, target: &'a str, owners: Vec<Username>) -> Self {
        let jobs = run.merge.as_ref().map_or(&[][..], |merge| &merge.aftermath.broken_jobs);
        Self { run, target, owners, failure: aftermath(run), jobs }
    }

    /// With none of the merge's own title, which could mention people or close issues.
    pub fn title(&self) -> String {
        format!("Revert {}", self.run.id.reference())
    }

    pub fn description(&self) -> Result<String> {
        markdown::render(&[DESCRIPTION], self)
    }

    pub fn note(&self, end: &RevertEnd) -> Result<String> {
        #[derive(Serialize)]
        struct Note<'a> {
            #[serde(flatten)]
            view: &'a RevertView<'a>,
            end: &'a RevertEnd,
        }
        markdown::render(&[NOTE], &Note { view: self, end })
    }
}
