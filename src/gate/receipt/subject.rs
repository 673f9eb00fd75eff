//! The change that a receipt is about, and the charter that it is held to.

use crate::base::{Oid, Result};
use crate::change::Span;
use crate::delivery::landing::Mainline;
use crate::gate::terms::Terms;
use crate::gather::{self, Charters, Landed, RequestPipeline, TargetCharter, Workspace};
use crate::gitlab::{MergeRequest, MrState};
use crate::judge::{Acceptance, Facts, judge};
use crate::ledger::{Ending, Record};
use crate::policy::{Charter, FILE_NAME};

pub struct Subject {
    pub law: Law,
    pub span: Span,
    pub pipelines: Vec<RequestPipeline>,
    /// Without reports and spend.
    pub facts: Facts,
}

pub struct Law {
    pub charter: Charter,
    /// `None` where the charter was gone or broken, and its last valid version stands in.
    pub commit: Option<Oid>,
    /// The gate merged it into a branch that the default branch's charter does not list.
    pub is_astray: bool,
}

/// The inner error says why the request gets no receipt.
pub type Found<T> = Result<Result<T, String>>;

pub struct Search<'a> {
    pub workspace: &'a Workspace<'a>,
    pub request: &'a MergeRequest,
    /// Present exactly when it was merged.
    pub landed: Option<Oid>,
    pub earlier: Option<&'a Record>,
}

impl Search<'_> {
    pub fn subject(&self, acceptances: Vec<Acceptance>) -> Found<Subject> {
        let Workspace { gitlab, repo, project } = self.workspace;
        let (request, ci_config) = (self.request, self.workspace.ci_config());
        let branch = &request.target_branch;
        let mainline = Mainline { repo, gitlab, project: project.id, branch };
        if let Some(tip) = &self.landed {
            let span = mainline.landed(request, tip)?;
            let law = match self.law_of_merge(&span)? {
                Ok(law) => law,
                Err(why) => return Ok(Err(why)),
            };
            let mut landed = Landed::read(mainline, request, span, ci_config)?;
            landed.facts.acceptances = acceptances;
            if judge(&law.charter, &landed.facts).lapsed.is_some() {
                landed.adopt_proposed_digest(repo)?;
            }
            let Landed { span, pipelines, facts, .. } = landed;
            return Ok(Ok(Subject { law, span, pipelines, facts }));
        }
        let (law, target) = match self.law_of_proposal()? {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        let Some(head) = mainline.head_of(request) else {
            return Ok(Err("Its last commit cannot be fetched".to_owned()));
        };
        let span = repo.span(branch, target, head)?;
        let pipelines = gather::request_pipelines(gitlab, request)?;
        let mut facts = Facts { acceptances, ..gather::change_facts(repo, &span, ci_config)? };
        gather::add_origin(gitlab, repo, request, &span, &pipelines, &mut facts)?;
        Ok(Ok(Subject { law, span, pipelines, facts }))
    }

    /// The gate's terms as they are now, or as they were when a closed request got its record.
    fn law_of_proposal(&self) -> Found<(Law, Oid)> {
        if let Some(earlier) = self.earlier
            && (earlier.run.ending, self.request.state) == (Ending::Abandoned, MrState::Closed)
            && Some(earlier.run.ended_at) == self.request.closed_at
            && let Some(target) = &earlier.verdict.target
        {
            self.workspace.fetch(target)?;
            return Ok(Law::recorded(earlier).map(|law| (law, target.clone())));
        }
        let terms = Terms::read(self.workspace, &self.request.target_branch)?;
        Ok(terms.map(|Terms { charter, target, .. }| {
            (Law { charter, commit: Some(target.clone()), is_astray: false }, target)
        }))
    }

    fn law_of_merge(&self, span: &Span) -> Found<Law> {
        if let Some(earlier) = self.earlier.filter(|earlier| earlier.run.merge.is_some()) {
            return Ok(Law::recorded(earlier));
        }
        let Workspace { gitlab, repo, project } = self.workspace;
        let own = gitlab.current_user()?.id;
        let by_gate = self.request.merge_user.as_ref().is_some_and(|user| user.id == own);
        let branch = &span.target_name;
        if let Some(default) = project.default_branch.as_ref().filter(|default| *default != branch)
        {
            // Anyone who can push can make a branch with a charter of their own on it.
            let tip = self.workspace.tip(default)?;
            match TargetCharter::read(repo, &tip)?.into_option()? {
                Some(home) if home.branches.iter().any(|it| it.matches_exact_case(branch)) => {}
                Some(charter) if by_gate => {
                    return Ok(Ok(Law { charter, commit: Some(tip), is_astray: true }));
                }
                _ => {
                    return Ok(Err(format!(
                        "No charter on `{default}` lists `{branch}` under `branches`"
                    )));
                }
            }
        }
        let (charter, commit) = match TargetCharter::read(repo, &span.target)? {
            TargetCharter::Valid(charter) => (Some(*charter), Some(span.target.clone())),
            // Whatever the gate merged must be accounted for.
            _ if by_gate => (Charters::new(repo).in_force(&span.target)?.as_deref().cloned(), None),
            _ => (None, None),
        };
        Ok(charter
            .map(|charter| Law { charter, commit, is_astray: false })
            .ok_or_else(|| format!("`{branch}` had no valid `{FILE_NAME}` before the merge")))
    }
}

impl Law {
    fn recorded(record: &Record) -> Result<Self, String> {
        let commit = record.run.charter_commit.clone();
        Ok(Self {
            charter: record.charter.load().map_err(|why| {
                format!("This release refuses the recorded charter ({why}), so that receipt stands")
            })?,
            is_astray: commit.is_some() && commit != record.verdict.target,
            commit,
        })
    }
}
