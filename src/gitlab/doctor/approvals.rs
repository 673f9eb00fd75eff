//! GitLab's approval rules, which the gate never goes around.

use super::access::covers;
use super::subject::Subject;
use crate::base::Result;
use crate::base::text::count;
use crate::setup::Finding;

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, charter, default_branch, gate, .. } = subject;
    for rule in gitlab.approval_rules(project.id)? {
        let (branches, approvers) = (&rule.protected_branches, &rule.eligible_approvers);
        let applies =
            branches.is_empty() || branches.iter().any(|b| covers(&b.name, default_branch));
        let is_eligible =
            approvers.is_empty() || approvers.iter().any(|user| user.username == *gate);
        let fix = match rule.approvals_required {
            _ if !applies => continue,
            0 => continue,
            1 if is_eligible && charter.approve => continue,
            1 if is_eligible => "set `approve: true` in the charter",
            1 => "make the gate's account an approver, and set `approve: true` in the charter",
            _ => "ask for one approval, which the gate can give, or have people approve",
        };
        let approvals = count(rule.approvals_required.into(), "approval");
        let problem = format!("the rule \"{}\" holds every merge for {approvals}", rule.name);
        found.push(Finding::stall(problem, fix));
    }
    Ok(())
}
