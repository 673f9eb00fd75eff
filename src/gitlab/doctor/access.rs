//! Who can push and merge without the gate.

use super::subject::Subject;
use super::subject::read_file;
use crate::base::Username;
use crate::base::{Error, Result};
use crate::forge::ProjectId;
use crate::gitlab::GitLab;
use crate::gitlab::settings::{AccessLevel, BranchAccess, Member, ProtectedBranch};
use crate::policy::NamePattern;
use crate::policy::{CodeOwners, Dialect};
use crate::setup::{Finding, Gap, checks};

const BRANCH_RULES: &str = "in Settings > Repository > Protected branches";
const MERGE_CHECKS: &str = "in Settings > Merge requests > Merge checks";

/// Whether the name of a branch rule covers a branch.
pub fn covers(rule: &str, branch: &str) -> bool {
    NamePattern::from(rule).matches_exact_case(branch)
}

/// Where several rules cover a branch, GitLab applies the most permissive.
pub struct Protection<'a> {
    branch: &'a str,
    rules: Vec<&'a ProtectedBranch>,
}

impl<'a> Protection<'a> {
    pub fn of(branch: &'a str, rules: &'a [ProtectedBranch]) -> Self {
        Self { branch, rules: rules.iter().filter(|rule| covers(&rule.name, branch)).collect() }
    }

    fn pushers(&self) -> impl Iterator<Item = &BranchAccess> {
        self.rules.iter().flat_map(|rule| &rule.push_access_levels)
    }

    fn mergers(&self) -> impl Iterator<Item = &BranchAccess> {
        self.rules.iter().flat_map(|rule| &rule.merge_access_levels)
    }

    /// From pushing. A rule that names accounts or groups is taken to name the right ones.
    pub fn shuts_out_maintainers(&self) -> bool {
        let admits = |it: &BranchAccess| it.admits(AccessLevel::MAINTAINER) || it.is_named();
        !self.rules.is_empty() && !self.pushers().any(admits)
    }

    /// The ways in which an agent could change the branch by itself.
    pub fn openings(&self, agents: &[Member]) -> Vec<Finding> {
        let branch = self.branch;
        if self.rules.is_empty() {
            let fix = format!("protect it {BRANCH_RULES}, and let no Developer push or merge");
            let finding = Finding::bypass(format!("`{branch}` is not protected"), fix);
            return vec![finding.is(Gap::Unprotected(branch.into()))];
        }
        let mut found = Vec::new();
        for (verb, setting, granted) in [
            ("push to", "Allowed to push and merge", self.pushers().collect::<Vec<_>>()),
            ("merge into", "Allowed to merge", self.mergers().collect()),
        ] {
            let fix = format!("take them out of \"{setting}\" {BRANCH_RULES}");
            if granted.iter().any(|access| access.admits(AccessLevel::DEVELOPER)) {
                found.push(Finding::bypass(format!("any Developer can {verb} `{branch}`"), &fix));
            }
            for agent in agents.iter().filter(|a| granted.iter().any(|g| g.user_id == Some(a.id))) {
                let problem = format!("the agent `{}` can {verb} `{branch}`", agent.username);
                found.push(Finding::bypass(problem, &fix));
            }
            if granted.iter().any(|access| access.group_id.or(access.deploy_key_id).is_some()) {
                let problem = format!("a group or a deploy key can {verb} `{branch}`");
                found.push(Finding::note(problem, "check that no agent is in it or holds it"));
            }
        }
        found
    }
}

/// Those that are members of the project.
pub fn members(gitlab: &GitLab, project: ProjectId, names: &[Username]) -> Result<Vec<Member>> {
    let members = names.iter().map(|name| gitlab.member(project, name));
    Ok(members.filter_map(|member| member.transpose()).collect::<Result<_, _>>()?)
}

pub fn branches(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, charter, .. } = subject;
    let rules = gitlab.protected_branches(project.id)?;
    let agents = members(gitlab, project.id, &subject.agents())?;
    let gate = gitlab.member(project.id, &subject.gate)?;
    let listed = charter.branches.iter().map(|pattern| pattern.as_str());
    for branch in [subject.default_branch.as_str()].into_iter().chain(listed) {
        let protection = Protection::of(branch, &rules);
        found.extend(protection.openings(&agents));
        if protection.pushers().any(|a| a.admits(AccessLevel::MAINTAINER) || a.user_id.is_some()) {
            let forced = protection.rules.iter().any(|rule| rule.allow_force_push);
            let verb = if forced { "force-push" } else { "push" };
            let who = format!("some accounts can {verb} to `{branch}`");
            let fix = format!("set \"Allowed to push and merge\" to \"No one\" {BRANCH_RULES}");
            found.push(Finding::note(who + ", and so can an agent on their laptop", fix));
        }
        // An account that is no member yet is to become a Maintainer.
        let role = gate.as_ref().map_or(AccessLevel::MAINTAINER, |gate| gate.access_level);
        let admits_gate = |access: &BranchAccess| {
            access.admits(role)
                || gate.as_ref().is_some_and(|gate| access.user_id == Some(gate.id))
                || access.group_id.is_some()
        };
        let may_merge = protection.mergers().chain(protection.pushers()).any(admits_gate);
        if !protection.rules.is_empty() && !may_merge {
            let problem = format!("the gate's account may not merge into `{branch}`");
            let fix = format!("make it a Maintainer, and let Maintainers merge {BRANCH_RULES}");
            found.push(Finding::stall(problem, fix));
        }
    }
    Ok(())
}

pub fn roles(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, charter, .. } = subject;
    let own = &subject.gate;
    found.extend(checks::gate_account(charter, own));
    if gitlab.member(project.id, own)?.is_none() {
        found.push(no_maintainer(own).is(Gap::Membership));
    }
    let agents = charter.agents.iter().map(|agent| &agent.username);
    let mut has_group = false;
    for name in agents.chain(charter.all_owners()) {
        match gitlab.member(project.id, name)? {
            None if charter.agent(name).is_none() && gitlab.has_group(name)? => has_group = true,
            None if !name.is_well_formed() => found.push(hidden_group(name)),
            None => found.push(Finding::stall(
                format!("`{}`, on line {} of the charter, is no member", name.value, name.line),
                "copy the exact name from Manage > Members; a flow's may end in a suffix",
            )),
            Some(member) if charter.agent(name).is_some() => found.extend(too_high(&member)),
            Some(_) => {}
        }
    }
    if charter.areas.are_from_code_owners() {
        match CodeOwners::find(Some(Dialect::GitLab), |place| read_file(gitlab, project, place)) {
            Ok(file) => {
                for group in file.owners().into_iter().filter(|name| !name.is_well_formed()) {
                    has_group = true;
                    found.extend((!gitlab.has_group(group)?).then(|| hidden_group(group)));
                }
            }
            Err(why) => found.push(Finding::stall(&why, why.remedy.as_deref().unwrap_or_default())),
        }
    }
    let fix = format!("add `gate_account: {own}` to the charter");
    match &charter.gate_account {
        Some(stated) if stated != own => found.push(Finding::stall(
            format!("`gate_account` is `{stated}`, and CHARTER_TOKEN belongs to `{own}`"),
            "correct `gate_account`",
        )),
        None if has_group => found.push(Finding::note(
            "`guard` may refuse a merge that a group's member has accepted",
            fix,
        )),
        _ => {}
    }
    Ok(())
}

pub fn no_maintainer(gate: &Username) -> Finding {
    let problem = format!("the gate's account `{gate}` is no Maintainer");
    Finding::stall(problem, "make it one in Manage > Members")
}

fn hidden_group(group: &Username) -> Finding {
    Finding::stall(
        format!("CHARTER_TOKEN sees no group `{group}`, so none of its members can accept"),
        "correct the path, or make the gate's account a Guest of the group",
    )
}

pub fn too_high(agent: &Member) -> Option<Finding> {
    (agent.access_level >= AccessLevel::MAINTAINER).then(|| {
        Finding::bypass(
            format!("the agent `{}` is a Maintainer or Owner", agent.username),
            "make it at most a Developer in Manage > Members, here and in the parent groups",
        )
    })
}

pub fn pipelines(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let project = &subject.project;
    project.only_allow_merge_if_pipeline_succeeds.ok_or_else(|| {
        Error::new("GitLab does not show the setting to this token")
            .remedy("make the account of CHARTER_TOKEN a Maintainer")
    })?;
    let gap = Gap::Checks(subject.default_branch.clone());
    if !subject.gitlab.pipelines_must_succeed(&project.to_project())? {
        let problem = "a merge request can be merged with a red pipeline, or with none";
        let fix = format!("turn on \"Pipelines must succeed\" {MERGE_CHECKS}");
        found.push(Finding::bypass(problem, fix).is(gap));
    } else if project.counts_skipped_pipelines() {
        found.push(
            Finding::bypass(
                "a commit with `[skip ci]` counts as having a green pipeline",
                format!("turn off \"Skipped pipelines are considered successful\" {MERGE_CHECKS}"),
            )
            .is(gap),
        );
    }
    if project.ci_pipeline_variables_minimum_override_role.as_deref() == Some("developer") {
        found.push(Finding::note(
            "an agent can set its pipeline's variables, and so narrow what a scanner reads",
            "raise \"Minimum role to use pipeline variables\" in Settings > CI/CD > Variables",
        ));
    }
    Ok(())
}
