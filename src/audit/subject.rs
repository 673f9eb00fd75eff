//! The change that a receipt is about, and the charter that it is held to.

use crate::base::{Oid, Result};
use crate::change::Span;
use crate::forge::{Marker, Request, RequestState, Thread, fetch_head};
use crate::gather::{self, Charters, RequestFacts, TargetBranch, TargetCharter};
use crate::gather::{Workspace, lists_branch};
use crate::judge::{Acceptance, judge};
use crate::ledger::{CharterInForce, Ending, Record, asked};
use crate::policy::{Charter, FILE_NAME};
use crate::render::reason::words;

/// The inner error says why the request gets no receipt.
pub type Found<T> = Result<Result<T, String>>;

pub struct Subject<'a> {
    pub workspace: &'a Workspace<'a>,
    pub request: &'a Request,
    /// Present exactly when it was merged.
    pub landed: Option<Oid>,
    pub earlier: Option<&'a Record>,
    pub floor: Option<&'a Charter>,
}

impl Subject<'_> {
    /// Without checks, reports and spend.
    pub fn read(&self, thread: &Thread) -> Found<(CharterInForce, RequestFacts)> {
        let (&Workspace { forge, ref repo, ref project }, request) = (self.workspace, self.request);
        let found = match &self.landed {
            Some(tip) => {
                let span = forge.deliveries()?.landed_span(repo, request, tip)?;
                self.charter_of_merge(&span)?.map(|in_force| (in_force, span))
            }
            None => self.proposal()?,
        };
        let (in_force, span) = match found {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        let mut read = RequestFacts::read(forge, repo, &project.ci_file, request, span)?;
        gather::add_parent_problems(repo, &forge, &in_force.charter, &mut read.facts)?;
        read.facts.acceptances = self.acceptances(thread, &in_force.charter)?;
        gather::add_code_owners(repo, Some(forge.host()), &in_force.charter, &mut read.facts);
        // Leaving a group does not undo what a member accepted before the merge.
        let gate = Some(&forge.account()?.username).filter(|_| self.landed.is_some());
        gather::add_memberships(forge, thread, gate, &in_force.charter, &mut read.facts)?;
        if self.landed.is_some() && judge(&in_force.charter, &read.facts).lapsed.is_some() {
            read.adopt_proposed_digest(repo)?;
        }
        Ok(Ok((in_force, read)))
    }

    /// A reaction to a comment looks like an edit. After the merge the gate's note tells them apart.
    fn acceptances(&self, thread: &Thread, charter: &Charter) -> Result<Vec<Acceptance>> {
        let (gate, request) = (self.workspace.forge.account()?.id, self.request);
        let asked = thread.noted(Marker::Asked, gate).unwrap_or_default();
        let noted = (thread.noted(Marker::Accepted, gate))
            .filter(|_| asked::differences(asked, request, charter).is_empty());
        let hashes = Vec::from_iter(noted.unwrap_or_default().split(' '));
        let is_noted = |said| hashes.contains(&gather::acceptance_hash(&said, request).as_str());
        let mut thread = thread.clone();
        for comment in &mut thread.comments {
            if request.merged_at.is_some_and(|at| at < comment.updated_at)
                && gather::acceptance(comment).is_some_and(is_noted)
            {
                comment.updated_at = comment.created_at;
            }
        }
        Ok(gather::acceptances(&thread, Some(gate)))
    }

    fn proposal(&self) -> Found<(CharterInForce, Span)> {
        let (Workspace { forge, repo, .. }, request) = (self.workspace, self.request);
        let (in_force, target) = match self.charter_of_proposal()? {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        Ok(match fetch_head(repo, request, &forge.head_ref(request)) {
            Some(head) => Ok((in_force, repo.span(&request.target_branch, target, head)?)),
            None => Err("Its last commit cannot be fetched".to_owned()),
        })
    }

    /// The target as it is now, or as it was when a closed request got its record.
    fn charter_of_proposal(&self) -> Found<(CharterInForce, Oid)> {
        if let Some(earlier) = self.earlier
            && (earlier.run.ending, self.request.state) == (Ending::Abandoned, RequestState::Closed)
            && Some(earlier.run.ended_at) == self.request.closed_at
            && let Some(target) = &earlier.verdict.target
        {
            self.workspace.fetch(target)?;
            return Ok(recorded(earlier).map(|in_force| (in_force, target.clone())));
        }
        Ok(TargetBranch::read(self.workspace, &self.request.target_branch, self.floor)?
            .map(|it| (CharterInForce::at(it.charter, Some(it.tip.clone())), it.tip))
            .map_err(|reason| words(&reason, self.request.id.host, None)))
    }

    fn charter_of_merge(&self, span: &Span) -> Found<CharterInForce> {
        if let Some(earlier) = self.earlier.filter(|earlier| earlier.run.merge.is_some()) {
            return Ok(recorded(earlier));
        }
        let Workspace { forge, repo, project } = self.workspace;
        let (by_gate, branch) = (self.request.is_merged_by(forge.account()?.id), &span.target_name);
        let with_floor = |charter: Charter| charter.with_floor(self.floor);
        if let Some(default) = project.default_branch.as_ref().filter(|it| *it != branch) {
            let tip = self.workspace.tip(default)?;
            match TargetCharter::read(repo, &tip, forge)?.into_option()?.map(with_floor) {
                Some(charter) if lists_branch(&charter, branch) => {}
                Some(charter) if by_gate => {
                    let (commit, merged_into_unlisted_branch) = (Some(tip), true);
                    return Ok(Ok(CharterInForce { charter, commit, merged_into_unlisted_branch }));
                }
                _ => {
                    let why =
                        format!("No charter on `{default}` lists `{branch}` under `branches`");
                    return Ok(Err(why));
                }
            }
        }
        let (charter, commit) = match TargetCharter::read(repo, &span.target, forge)? {
            TargetCharter::Valid(charter) => (Some(*charter), Some(span.target.clone())),
            TargetCharter::Unresolved(error) => return Err(error),
            // Whatever the gate merged must be accounted for.
            _ if by_gate => {
                (Charters::new(repo, *forge).in_force(&span.target)?.as_deref().cloned(), None)
            }
            _ => (None, None),
        };
        Ok(charter
            .map(|charter| CharterInForce::at(with_floor(charter), commit))
            .ok_or_else(|| format!("`{branch}` had no valid `{FILE_NAME}` before the merge")))
    }
}

fn recorded(record: &Record) -> Result<CharterInForce, String> {
    let commit = record.run.charter_commit.clone();
    Ok(CharterInForce {
        charter: record.charter.load().map_err(|why| {
            format!("This release refuses the recorded charter ({why}), so that receipt stands")
        })?,
        merged_into_unlisted_branch: commit.is_some() && commit != record.verdict.target,
        commit,
    })
}
