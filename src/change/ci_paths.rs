//! The paths that a word of a command may mean, and which of them are scripts.

use super::ci_words::VALUE;
use super::role::{Role, TOOL_FOLDERS};
use crate::base::RepoPath;
use crate::base::text::listed;

const SHELL_ENDINGS: [&str; 5] = [".sh", ".bash", ".ps1", ".bat", ".cmd"];

/// The paths that a word may mean, from each of these folders. A value before its first `/` may be
/// any folder, and any other value is part of a name.
pub fn paths(word: &str, folders: &[&str]) -> Vec<String> {
    let below_value =
        word.strip_prefix(VALUE).and_then(|it| it.strip_prefix('/').or(it.strip_prefix("./")));
    let relative = below_value.unwrap_or(word).replace(VALUE, "*").replace('\\', "/");
    // A bare pattern is as likely to be one for `find` or `case`, and a lone `$` is what is left of
    // a substitution inside another.
    let is_no_name = word.starts_with('*') || word == "$";
    if relative.starts_with(['/', '-', '~']) || relative.contains(':') || is_no_name {
        return Vec::new();
    }
    let anywhere = below_value.filter(|_| !relative.contains('*')).map(|_| "**");
    folders.iter().copied().chain(anywhere).filter_map(|folder| joined(folder, &relative)).collect()
}

/// None for the root itself, and for a path that leads out of the repository.
pub fn joined(folder: &str, written: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(written.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    Some(names.join("/")).filter(|path| !path.is_empty())
}

pub fn is_shell_script(word: &str) -> bool {
    SHELL_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// A pattern over tests is no script, since they have rules of their own.
pub fn is_script(path: &str) -> bool {
    is_shell_script(path) && !path.contains('*') || Role::of(&path.into()) == Role::Script
}

/// Such as `script/test`.
pub fn is_among_tools(path: &str) -> bool {
    path.rsplit('/').nth(1).is_some_and(|folder| listed(TOOL_FOLDERS, folder))
}

pub fn has_no_extension(path: &str) -> bool {
    RepoPath::from(path).extension().is_empty()
}
