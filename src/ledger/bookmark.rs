//! How a target branch stood when `receipt --all` last found no news on it. It only saves work: a
//! bookmark that is missing or cannot be read makes the next sweep look at everything.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Ledger;
use super::disk::{self, cannot_write};
use crate::base::{Context, Oid, Result};
use crate::forge::{RequestId, Shard, short_hash};

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub tip: Oid,
    /// A fingerprint, while a merge's result can still change with them.
    pub pipelines: Option<String>,
}

pub struct BookmarkFile(PathBuf);

impl BookmarkFile {
    /// In the folder of this request's project. Each shard has its own, as it has its own records.
    pub fn new(ledger: &Ledger, beside: RequestId, branch: &str, shard: Shard) -> Self {
        let name = short_hash(format!("{branch} {shard:?}"), 8);
        Self(ledger.path(beside).with_file_name(format!("{name}.bookmark")))
    }

    pub fn read(&self) -> Option<Bookmark> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }

    pub fn remove(&self) -> Result<()> {
        disk::remove(&self.0)
    }

    pub fn write(&self, bookmark: &Bookmark) -> Result<()> {
        let text = serde_json::to_string(bookmark).context("cannot write the bookmark")?;
        fs::write(&self.0, text + "\n").map_err(|cause| cannot_write(&self.0, &cause))
    }
}
