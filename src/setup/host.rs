//! Which host a clone belongs to.

use std::path::Path;

use super::{ci_file, workflow};
use crate::change::Repo;
use crate::forge::Host;

/// By the name of `origin`'s server, else by the CI files.
pub fn likely_host(dir: &Path) -> Host {
    let repo = Repo::open(dir).ok();
    let root = repo.as_ref().map_or(dir, Repo::root);
    let has_only_workflows =
        root.join(workflow::FOLDER).is_dir() && !root.join(ci_file::NAME).exists();
    let by_files = if has_only_workflows { Host::GitHub } else { Host::GitLab };
    repo.as_ref().and_then(Repo::origin_url).and_then(|url| named_in(&url)).unwrap_or(by_files)
}

/// In `scheme://user@server/path` or `user@server:path`.
fn named_in(url: &str) -> Option<Host> {
    let server = match url.split_once("://") {
        Some((_, rest)) => rest.split('/').next()?,
        None => url.split_once(':')?.0,
    };
    let server = server.rsplit('@').next()?.to_ascii_lowercase();
    server.split(['.', '-', ':']).find_map(|word| match word {
        "ghe" => Some(Host::GitHub),
        _ => word.parse().ok(),
    })
}
