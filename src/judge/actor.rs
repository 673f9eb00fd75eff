//! Who made a change. It takes proof to be spared the rules, and proof to be merged.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::{Oid, RepoPath, Username, term};
use crate::change::NO_AUTHOR;
use crate::policy::{Charter, Policy};

term! {
    Actor { Human, Agent, Unknown }
}

/// The host's word on where a change came from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub fork: bool,
    /// Who started each of the request's pipelines.
    pub starts: Vec<Start>,
    /// What each account pushed, when several did. A file that no push names is every starter's.
    pub pushes: Vec<Push>,
    /// Those who pushed to it and started no pipeline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pushers: Vec<Start>,
    /// The oldest commit of which the host has recorded no push.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unrecorded: Option<Oid>,
    /// The files of the commits whose pusher is not known, as where a job token is all there is.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unattributed: BTreeSet<RepoPath>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// `None` when the host names nobody.
    pub by: Option<Username>,
    /// Whether the host calls the account a bot; `None` where it cannot be asked.
    pub bot: Option<bool>,
    pub of_head: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    pub by: Username,
    pub paths: BTreeSet<RepoPath>,
}

impl Start {
    fn is_agent(&self, policy: &Policy) -> bool {
        self.by.as_ref().is_some_and(|name| policy.agent(name).is_some())
    }

    fn is_owner(&self, policy: &Policy) -> bool {
        self.by.as_ref().is_some_and(|name| policy.is_owner(name))
    }

    fn is_bot(&self, policy: &Policy) -> bool {
        self.bot.unwrap_or_else(|| {
            !self.is_owner(policy) && self.by.as_ref().is_some_and(is_named_like_a_bot)
        })
    }
}

impl Provenance {
    /// One pipeline, of the head commit.
    pub fn started_by(account: Username) -> Self {
        Self {
            starts: vec![Start { by: Some(account), bot: None, of_head: true }],
            ..Self::default()
        }
    }

    /// Every account that started a pipeline or pushed, once each.
    pub fn starters(&self) -> BTreeSet<&Username> {
        self.starts.iter().chain(&self.pushers).filter_map(|start| start.by.as_ref()).collect()
    }

    /// The first address that `humans` lacks, if no agent and no bot had a hand in the change.
    pub(super) fn missing_from_humans<'a>(
        &self,
        policy: &Policy,
        mut emails: impl Iterator<Item = &'a str>,
    ) -> Option<&'a str> {
        let mut accounts = self.starts.iter().chain(&self.pushers);
        if accounts.any(|start| start.is_agent(policy) || start.is_bot(policy)) {
            return None;
        }
        emails.find(|email| *email != NO_AUTHOR && !policy.is_human_email(email))
    }

    pub(super) fn is_unattributed(&self, path: &RepoPath) -> bool {
        self.unattributed.contains(path) && !self.pushes.iter().any(|it| it.paths.contains(path))
    }

    /// The accounts that answer for a change to this path.
    pub(super) fn authors_of(&self, path: &RepoPath) -> BTreeSet<&Username> {
        let pushers: BTreeSet<_> = self
            .pushes
            .iter()
            .filter(|push| push.paths.contains(path))
            .map(|push| &push.by)
            .collect();
        if pushers.is_empty() { self.starters() } else { pushers }
    }
}

impl Actor {
    /// The actor, and the reason in a few words. `emails` are every author's and committer's.
    /// A floor that lists `humans` or `agents` must agree.
    pub fn of<'a>(
        charter: &Charter,
        origin: &Provenance,
        emails: impl Iterator<Item = &'a str>,
    ) -> (Self, String) {
        let Some(floor) = charter.floor() else { return Self::under(charter, origin, emails) };
        let emails = Vec::from_iter(emails);
        let (actor, reason) = Self::under(charter, origin, emails.iter().copied());
        let mut accounts = origin.starters().into_iter();
        let doubt = match actor {
            Self::Agent if floor.line_of("agents").is_some() => accounts
                .find(|name| charter.agent(name).is_some() && floor.agent(name).is_none())
                .map(|name| format!("{name} is not under `agents` in the floor")),
            Self::Human => (accounts.find(|name| floor.agent(name).is_some()))
                .map(|name| format!("{name} is an agent in the floor, and not in the charter"))
                .or_else(|| {
                    floor.line_of("humans")?;
                    let email = emails.iter().find(|email| !floor.is_human_email(email))?;
                    Some(format!("<{email}> is not under `humans` in the floor"))
                }),
            _ => None,
        };
        doubt.map_or((actor, reason), |doubt| (Self::Unknown, doubt))
    }

    fn under<'a>(
        policy: &Policy,
        origin: &Provenance,
        emails: impl Iterator<Item = &'a str>,
    ) -> (Self, String) {
        let is_agent = |start: &Start| start.is_agent(policy);
        let is_owner = |start: &Start| start.is_owner(policy);
        let name = |start: &Start| {
            start.by.as_ref().map_or("an unnamed account", Username::as_str).to_owned()
        };
        let starts = || origin.starts.iter();
        let pushers = || origin.pushers.iter();

        if let Some(agent) = starts().find(|start| start.of_head && is_agent(start)) {
            let is_other = |start: &&Start| !is_agent(start) && !is_owner(start);
            let other = |start, did| {
                format!("{}, who is neither an agent nor an owner, {did}", name(start))
            };
            let doubt = (origin.fork.then(|| "it comes from a fork".to_owned()))
                .or_else(|| starts().find(is_other).map(|it| other(it, "started a pipeline")))
                .or_else(|| pushers().find(is_other).map(|it| other(it, "pushed some of it")))
                .or_else(|| {
                    let commit = origin.unrecorded.as_ref()?.short();
                    Some(format!("the host has recorded no push of commit {commit}"))
                });
            return match doubt {
                Some(doubt) => (Self::Unknown, doubt),
                None => (Self::Agent, format!("{} started the pipeline", name(agent))),
            };
        }
        let mut emails = emails.peekable();
        let doubt = if let Some(agent) = starts().find(|start| is_agent(start)) {
            format!(
                "{} started an earlier pipeline, but no agent started one of the last commit",
                name(agent)
            )
        } else if let Some(agent) = pushers().find(|start| is_agent(start)) {
            format!(
                "{} pushed some of it, but no agent started a pipeline of the last commit",
                name(agent)
            )
        } else if let Some(bot) = starts().chain(pushers()).find(|start| start.is_bot(policy)) {
            format!("the bot {} is not listed under `agents`", name(bot))
        } else if emails.peek().is_none() {
            "no commit or pipeline says who made it".into()
        } else if let Some(email) = emails.find(|email| !policy.is_human_email(email)) {
            match email {
                NO_AUTHOR => "uncommitted work has no author yet".into(),
                _ => format!(
                    "no listed agent started the pipeline, and <{email}> is not under `humans`"
                ),
            }
        } else {
            return (Self::Human, "every commit is by somebody under `humans`".into());
        };
        (Self::Unknown, doubt)
    }
}

/// The names that GitLab gives to tokens, service accounts and flows, and that people give to bots.
pub fn is_named_like_a_bot(account: &Username) -> bool {
    let name = account.as_str();
    let flow =
        (name.starts_with("ai-") || name.starts_with("duo-")) && name.matches('-').count() >= 2;
    flow || name.starts_with("service_account")
        || name.split(['-', '_', '.', '[', ']']).any(|word| word == "bot")
}
