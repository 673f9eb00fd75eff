//! Whether the workflows upload the reports that the charter requires.

use std::collections::BTreeSet;

use chrono::{TimeDelta, Utc};

use super::subject::Subject;
use crate::base::Result;
use crate::forge::{CheckState, Forge, RequestFilter, Scope};
use crate::setup::{Finding, checks};

const RECENT_DAYS: i64 = 14;
const RECENT_REQUESTS: usize = 10;

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { served, charter, .. } = subject;
    if charter.evidence.require.as_deref().unwrap_or_default().is_empty() {
        return Ok(());
    }
    let forge: &dyn Forge = served.github;
    let updated_after = Some(Utc::now() - TimeDelta::days(RECENT_DAYS));
    let filter = RequestFilter { updated_after, ..RequestFilter::default() };
    let requests = forge.requests(Scope::Project(served.project.id), filter)?;
    for request in requests.iter().rev().filter(|it| !it.is_fork).take(RECENT_REQUESTS) {
        let checks = forge.checks(request, &forge.pipelines(request)?, &[])?;
        if let Some(ran) = checks.filter(|it| it.state == CheckState::Green).map(|it| it.ran) {
            return checks::reports(
                forge,
                charter,
                &ran.pipeline,
                &ran.jobs,
                BTreeSet::new(),
                found,
            );
        }
    }
    let problem = "not checked: no recent pull request has green checks";
    found.push(Finding::note(problem, "open one, and run this again"));
    Ok(())
}
