//! The facts that git alone can give.

use crate::base::{Oid, Result};
use crate::change::{self, Repo, Span};
use crate::content::background::{Background, HostCache};
use crate::judge::{Facts, examine};

/// `ci_file` is the path of the file that defines the project's pipelines.
pub fn change_facts(repo: &Repo, span: &Span, ci_file: &str) -> Result<Facts> {
    let (change, examined) = repo.read_change(span, examine)?;
    let ci_files = ci_files(repo, &span.target, ci_file)?;
    let facts = Facts::of(Some(span.clone()), change, examined.into_iter().collect());
    let (scan, hosts) = (&facts.examination.scan, HostCache::default());
    let background = Background::read(repo, span, &facts.change, scan, &hosts)?;
    Ok(Facts { ci_files, background, ..facts })
}

pub fn ci_files(repo: &Repo, commit: &Oid, ci_file: &str) -> Result<Vec<String>> {
    change::ci_files(repo, commit, &ci_file.into())
}
