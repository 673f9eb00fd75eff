//! Charters in subfolders, which nothing reads.

use super::{Charter, FILE_NAME, is_charter};
use crate::base::{Error, RepoPath};

/// A warning for each charter in a subfolder, but for one that `charter` extends.
pub fn ignored_charters<'a>(
    charter: &Charter,
    paths: impl Iterator<Item = &'a RepoPath>,
) -> Vec<Error> {
    let is_nested =
        |path: &&RepoPath| !path.folder().is_empty() && is_charter(&path.file_name().into());
    let warning = |path: &RepoPath| {
        Error::new("a charter in a subfolder has no effect").in_file(path).remedy(format_args!(
            "give the folder its own budgets and owners under `areas` in the {FILE_NAME} at the root"
        ))
    };
    paths.filter(is_nested).filter(|path| !charter.has_parent_at(path)).map(warning).collect()
}
