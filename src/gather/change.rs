//! The facts that git alone can give.

use crate::base::{Oid, RepoPath, Result};
use crate::change::{Repo, Span, ci_includes};
use crate::judge::{Facts, examine};

/// `ci_file` is the path of the file that defines the project's pipelines.
pub fn change_facts(repo: &Repo, span: &Span, ci_file: &str) -> Result<Facts> {
    let (change, examined) = repo.read_change(span, examine)?;
    let ci_files = ci_files(repo, &span.target, ci_file)?;
    Ok(Facts { ci_files, ..Facts::of(Some(span.clone()), change, examined.into_iter().collect()) })
}

pub fn ci_files(repo: &Repo, commit: &Oid, ci_file: &str) -> Result<Vec<String>> {
    let config = RepoPath::from(ci_file);
    let mut patterns = ci_includes(repo, commit, &config)?;
    patterns.push(format!("/{}", config.as_str()));
    Ok(patterns)
}
