//! Who wrote and who committed each commit of a range, read with one git process.

use bstr::ByteSlice;

use super::Repo;
use crate::base::{Oid, Result};

const FORMAT: &str = "--format=%H%x00%P%x00%an%x00%ae%x00%cn%x00%ce";

#[derive(Debug)]
pub struct Identity {
    pub name: String,
    pub email: String,
}

#[derive(Debug)]
pub struct Authorship {
    pub commit: Oid,
    pub parents: Vec<Oid>,
    pub author: Identity,
    pub committer: Identity,
}

impl Repo {
    /// Of the newest `most` commits of `tip`, as far as the clone has them.
    pub fn authorship(&self, tip: &Oid, most: u32) -> Result<Vec<Authorship>> {
        self.authorship_in(&[&format!("--max-count={}", most.min(i32::MAX as u32)), tip.as_str()])
    }

    /// Of the commits that the last `count` steps of the first-parent line brought, or of all
    /// commits if the line is no longer than that.
    pub fn authorship_of_last(&self, tip: &Oid, count: u64) -> Result<Vec<Authorship>> {
        let before = format!("^{tip}~{}", count.min(i32::MAX as u64));
        self.authorship_in(&["--ignore-missing", tip.as_str(), &before])
    }

    fn authorship_in(&self, range: &[&str]) -> Result<Vec<Authorship>> {
        let args = [&["rev-list", FORMAT], range, &["--"]].concat();
        Ok(self.git.run(&args)?.lines().filter_map(|line| parse(&line.to_str_lossy())).collect())
    }
}

/// None for the heading that git prints above each commit.
fn parse(line: &str) -> Option<Authorship> {
    let mut fields = line.split('\0');
    let commit = fields.next()?.parse().ok()?;
    let parents = fields.next()?.split(' ').filter_map(|id| id.parse().ok()).collect();
    let mut identity =
        || Some(Identity { name: fields.next()?.into(), email: fields.next()?.into() });
    Some(Authorship { commit, parents, author: identity()?, committer: identity()? })
}
