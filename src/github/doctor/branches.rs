//! Who can change a branch without the gate, and whether the gate can.

use super::repository::Repository;
use super::rulesets::{self, Actor, RULESETS, Ruleset, Way, rules};
use super::subject::Subject;
use crate::base::Result;
use crate::setup::{Finding, Gap};

pub const LEDGER: &str = "ledger";

/// A kind of rule, what it forbids, and its name in the settings.
type Restriction = (&'static str, &'static str, &'static str);

const UPDATE: Restriction = ("update", "change", "Restrict updates");
const DELETION: Restriction = ("deletion", "delete", "Restrict deletions");
const CREATION: Restriction = ("creation", "create", "Restrict creations");

/// The rules that refuse the gate's own, unsigned push.
const AGAINST_A_PUSH: [&str; 7] = [
    "creation",
    "update",
    "pull_request",
    "required_status_checks",
    "required_signatures",
    "required_deployments",
    "workflows",
];

struct Branch<'a> {
    repository: &'a Repository<'a>,
    name: String,
    shown: String,
    rulesets: Vec<Ruleset>,
}

pub fn targets(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    for name in subject.targets() {
        let branch = Branch::read(&subject.served, name)?;
        // GitHub itself keeps the default branch from being deleted and made anew.
        let is_default = name == subject.served.default_branch;
        branch.openings(
            subject,
            if is_default { &[UPDATE] } else { &[UPDATE, DELETION] },
            found,
        )?;
        branch.obstacles(subject, &["update"], Way::Merge, found)?;
    }
    subject.gate_repository().map_or(Ok(()), |_| gate_branch(subject, found))
}

/// Whoever changes the gate's workflow has its key.
pub fn gate_branch(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let home = &subject.home;
    Branch::read(home, &home.default_branch)?.openings(subject, &[UPDATE], found)
}

pub fn ledger(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let branch = Branch::read(&subject.home, LEDGER)?;
    branch.openings(subject, &[UPDATE, DELETION, CREATION], found)?;
    branch.obstacles(subject, &AGAINST_A_PUSH, Way::Push, found)
}

impl<'a> Branch<'a> {
    fn read(repository: &'a Repository<'a>, name: &str) -> Result<Self> {
        let shown = format!("`{name}` of {}", repository.project.path);
        let rulesets = rulesets::of_branch(repository, name)?;
        Ok(Self { repository, name: name.into(), shown, rulesets })
    }

    /// The first restriction that is open is enough to say.
    fn openings(
        &self,
        subject: &Subject<'_>,
        needed: &[Restriction],
        found: &mut Vec<Finding>,
    ) -> Result<()> {
        let (agents, shown) = (subject.agents_in(self.repository)?, &self.shown);
        for (kind, verb, setting) in needed {
            let guards: Vec<_> =
                rules(&self.rulesets, kind).into_iter().map(|(set, _)| set).collect();
            if passes_all(&guards, Ruleset::lets_every_writer_past)? {
                found.push(Finding::bypass(
                    format!("no rule restricts which writers can {verb} {shown}"),
                    format!("turn on \"{setting}\" {RULESETS}, and let only the gate and people bypass it"),
                ).is(Gap::Unprotected(self.name.clone())));
                return Ok(());
            }
            let before = found.len();
            for agent in &agents {
                if passes_all(&guards, |set| set.lets_past(self.repository, agent, Way::Merge))? {
                    found.push(Finding::bypass(
                        format!("the agent `{}` can {verb} {shown}", agent.name),
                        format!("take it, its team or its role off the bypass list {RULESETS}"),
                    ));
                }
            }
            if found.len() > before {
                return Ok(());
            }
        }
        self.other_machines(subject, found)
    }

    fn other_machines(&self, subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
        let gate = subject.gate_in(self.repository)?;
        let has_one = |set: &Ruleset| {
            Ok(set.bypass()?.iter().any(|entry| match entry.actor_type {
                Actor::Integration => !gate.is_app() || entry.actor_id != Some(gate.id),
                other => other == Actor::DeployKey,
            }))
        };
        let guards: Vec<_> =
            rules(&self.rulesets, "update").into_iter().map(|(set, _)| set).collect();
        if passes_all(&guards, has_one)? {
            found.push(Finding::note(
                format!("another App or a deploy key can change {}", self.shown),
                "check that it is no agent, and that no pull request's workflow can read its key",
            ));
        }
        Ok(())
    }

    fn obstacles(
        &self,
        subject: &Subject<'_>,
        kinds: &[&str],
        way: Way,
        found: &mut Vec<Finding>,
    ) -> Result<()> {
        let gate = subject.gate_in(self.repository)?;
        for set in &self.rulesets {
            let applies =
                kinds.iter().any(|kind| !rules(std::slice::from_ref(set), kind).is_empty());
            if applies && !set.lets_past(self.repository, &gate, way)? {
                let mode = if way == Way::Push { "Always allow" } else { "For pull requests only" };
                found.push(Finding::stall(
                    format!("{} keeps the gate from changing {}", set.name, self.shown),
                    format!("add `{}` to its bypass list, with \"{mode}\"", gate.name),
                ));
            }
        }
        Ok(())
    }
}

/// One ruleset that is known to stop it settles the matter, whatever the others hide.
fn passes_all(guards: &[&Ruleset], passes: impl Fn(&Ruleset) -> Result<bool>) -> Result<bool> {
    let mut answer = Ok(true);
    for set in guards {
        match passes(set) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            unknown => answer = unknown,
        }
    }
    answer
}
