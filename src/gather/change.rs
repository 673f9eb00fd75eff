//! The facts that git alone can give.

use crate::base::{Oid, RepoPath, Result};
use crate::change::{Repo, Span, ci_includes};
use crate::judge::{Facts, examine};

/// `ci_config` is the project's "CI/CD configuration file" setting, if it has one.
pub fn change_facts(repo: &Repo, span: &Span, ci_config: Option<&str>) -> Result<Facts> {
    let (change, examined) = repo.read_change(span, examine)?;
    let ci_files = ci_files(repo, &span.target, ci_config)?;
    Ok(Facts { ci_files, ..Facts::of(Some(span.clone()), change, examined.into_iter().collect()) })
}

pub fn ci_files(repo: &Repo, commit: &Oid, ci_config: Option<&str>) -> Result<Vec<String>> {
    // `file@project` and URLs name a file somewhere else.
    let local =
        ci_config.filter(|path| !path.is_empty() && !path.contains('@') && !path.contains("://"));
    let config = RepoPath::from(local.unwrap_or(".gitlab-ci.yml").trim_start_matches('/'));
    let mut patterns = ci_includes(repo, commit, &config)?;
    patterns.push(format!("/{}", config.as_str()));
    Ok(patterns)
}
