//! How a run stands beside the others in the ledger: its caps, and its agents' suspensions.

use chrono::NaiveDate;

use super::caps::{self, NearlyUsed, Share};
use crate::base::{Error, Result, Username};
use crate::forge::{Comment, Marker, RequestId, Suspension, Thread, UserId, short_hash};
use crate::judge::{Facts, OtherRuns, Ownership, Verdict, judge};
use crate::ledger::journal::{Event, suspended_for};
use crate::ledger::{Ledger, asked};
use crate::policy::Charter;

#[derive(Debug, Default)]
pub struct Standing {
    /// `None` without caps.
    pub share: Option<Share>,
    pub suspensions: Vec<Suspension>,
    /// Why suspensions are not known.
    pub unknown: Option<Error>,
    /// Owners' comments that the ledger has yet to learn of.
    pub resumes: Vec<Event>,
    /// What nobody has been told yet.
    pub notices: Vec<Notice>,
}

#[derive(Debug, Clone)]
pub enum Notice {
    Cap(NearlyUsed),
    Suspended(Suspension),
}

/// Whether any verdict under this charter rests on the ledger.
pub fn is_needed(charter: &Charter) -> bool {
    caps::has_any(charter) || charter.layers().any(|it| it.on_failure.suspend_after.is_some())
}

impl Standing {
    /// Adds the other runs to `facts`, and brings `verdict` in line with them.
    pub fn read(
        ledger: Option<&Ledger>,
        (id, thread, own): (RequestId, &Thread, UserId),
        charter: &Charter,
        (facts, verdict): (&mut Facts, &mut Verdict),
        today: NaiveDate,
    ) -> Result<Self> {
        let mut standing = Self::default();
        let starters = facts.origin.starters().into_iter();
        let agents: Vec<_> =
            starters.filter(|name| charter.agent(name).is_some()).cloned().collect();
        if caps::has_any(charter) {
            facts.other_runs = match caps::shared(ledger) {
                Ok(ledger) => {
                    let share =
                        standing.share.insert(Share::new(id, agents.clone(), verdict, today));
                    let journal = &ledger.journal()?;
                    let now = share.other_runs(journal, charter)?;
                    match other_runs_when_armed(thread, own, charter, facts) {
                        Some(then) if share.keep(journal, charter, &then, &now)? => then,
                        _ => now,
                    }
                }
                Err(why) => OtherRuns::Unknown(why),
            };
            *verdict = judge(charter, facts);
        }
        let limits =
            charter.layers().filter_map(|it| Some((it, it.on_failure.suspend_after?.whole())));
        let limits: Vec<_> = limits.collect();
        let Some(ledger) = ledger else {
            standing.unknown = caps::shared(None).err().filter(|_| !limits.is_empty());
            return Ok(standing);
        };
        let mut events = ledger.journal()?.events()?;
        for agent in &agents {
            let suspended =
                |events: &[Event], most: u64| suspended_for(events, id, agent, most as usize);
            let holding: Vec<_> =
                limits.iter().filter(|it| suspended(&events, it.1).is_some()).collect();
            // The floor comes last, and where it suspends, only its own owners resume.
            let Some((layer, _)) = holding.last() else { continue };
            let is_owners = |it: &&Comment| {
                it.author.id != own
                    && Ownership { charter, facts }.is_among(&layer.owners, &it.author.username)
            };
            let said = thread
                .comments
                .iter()
                .filter(is_owners)
                .rfind(|it| resumed_agent(it).as_ref() == Some(agent));
            let resume =
                said.map(|it| Event::Resumed { on: id, agent: agent.clone(), at: it.created_at });
            if let Some(resume) = resume.filter(|it| !events.contains(it)) {
                events.push(resume.clone());
                standing.resumes.push(resume);
            }
            let bad_merges = holding.iter().find_map(|it| suspended(&events, it.1));
            let (agent, of_floor) = (agent.clone(), layer.is_floor);
            let suspension =
                bad_merges.map(|bad_merges| Suspension { agent, bad_merges, of_floor });
            standing.suspensions.extend(suspension);
        }
        let near = caps::nearly_used(id, charter, facts, verdict).into_iter().map(Notice::Cap);
        let notices = near.chain(standing.suspensions.iter().cloned().map(Notice::Suspended));
        let is_due = |notice: &Notice| match teller(&events, &notice.key()) {
            None => true,
            // The run that took it on may have been killed before its comment.
            Some(teller) => {
                let marker = Marker::Notice.with(notice.key());
                teller == id
                    && matches!(notice, Notice::Cap(_))
                    && thread.marked(&marker, own).is_none()
            }
        };
        standing.notices = notices.filter(is_due).collect();
        Ok(standing)
    }
}

/// From the gate's note, if that says it armed this commit under this charter.
fn other_runs_when_armed(
    thread: &Thread,
    own: UserId,
    charter: &Charter,
    facts: &Facts,
) -> Option<OtherRuns> {
    let span = facts.span.as_ref()?;
    let is_armed =
        thread.noted(Marker::Asked, own)? == asked::value(&span.head, &span.target_name, charter);
    serde_json::from_str(thread.noted(Marker::Caps, own).filter(|_| is_armed)?).ok()
}

impl Notice {
    pub fn key(&self) -> String {
        match self {
            Self::Cap(cap) => cap.key.clone(),
            Self::Suspended(Suspension { agent, bad_merges, .. }) => {
                short_hash(serde_json::json!((agent, bad_merges)).to_string(), 8)
            }
        }
    }
}

/// The request whose run was the first to take on the notice.
pub fn teller(events: &[Event], wanted: &str) -> Option<RequestId> {
    events.iter().find_map(|event| match event {
        Event::Told { on, key } if key == wanted => Some(*on),
        _ => None,
    })
}

/// `charter resume AGENT`, perhaps with a reason, as the whole of a comment that was never edited.
pub fn resumed_agent(comment: &Comment) -> Option<Username> {
    let line = comment.body.trim_matches(['\r', '\n']).trim_end();
    let mut words =
        line.split_whitespace().map(|it| Username::from(it.trim_matches(['`', ',', '.', ':'])));
    let is_command = ["charter", "resume"].into_iter().all(|it| words.next() == Some(it.into()));
    let is_quoted =
        line.starts_with(['`', '\t']) || line.starts_with("    ") || line.contains('\n');
    words.next().filter(|_| is_command && !is_quoted && comment.flaw().is_none())
}
