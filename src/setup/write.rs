//! Creates files, and never replaces one.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::Serialize;

use super::Scaffold;
use crate::base::{Context, Result};

#[derive(Debug, Serialize)]
pub struct Written {
    pub created: Vec<&'static str>,
    /// Files that were already there, and are untouched.
    pub kept: Vec<&'static str>,
    pub next_steps: Vec<String>,
}

impl Scaffold {
    pub fn write(self, root: &Path) -> Result<Written> {
        let next_steps = [self.steps, self.settings].concat();
        let mut written = Written { created: Vec::new(), kept: Vec::new(), next_steps };
        for (name, text) in self.files {
            let created = create(&root.join(name), &text).context("cannot write it");
            match created.map_err(|e| e.in_file(name).remedy("check its folder's permissions"))? {
                true => written.created.push(name),
                false => written.kept.push(name),
            }
        }
        Ok(written)
    }
}

/// The file appears whole or not at all, so a run that was killed leaves nothing half-written for
/// the next run to keep.
fn create(path: &Path, text: &str) -> std::io::Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |p| std::fs::File::create_new(p))?;
    draft.write_all(text.as_bytes())?;
    match draft.persist_noclobber(path) {
        Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        persisted => persisted.map(|_| true).map_err(|failed| failed.error),
    }
}
