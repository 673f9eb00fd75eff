//! What a comparison finds. A receipt stores it, so it holds names and versions but no address,
//! which may have a password in it.

use serde::{Deserialize, Serialize};

use crate::base::RepoPath;
use crate::content::dependencies::Step;

/// What a change does to one manifest or lockfile.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DependencyFile {
    pub path: RepoPath,
    pub bumps: Vec<Bump>,
    /// Everything that is not a bump.
    pub edits: Vec<Edit>,
}

/// A higher version of the same package from the same source.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bump {
    pub package: String,
    pub from: String,
    pub to: String,
    pub step: Step,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Package {
        name: String,
        edit: PackageEdit,
    },
    /// A key that is no dependency, such as `scripts.test`. It is empty where there is no key.
    Setting {
        key: String,
    },
    /// The first line of XML or of a program that differs in more than a version.
    Line {
        number: u32,
    },
    /// The file is added, deleted, moved, or given another mode.
    NotInPlace,
    /// There is no parser that accounts for the whole of such a file.
    UnknownFormat,
    Unparsed {
        line: Option<u32>,
    },
    /// Only what goes with a bump differs, such as a content hash, and nothing is bumped.
    NoBump,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PackageEdit {
    Added,
    Removed,
    Downgraded {
        from: String,
        to: String,
    },
    PreRelease {
        from: String,
        to: String,
    },
    /// A range that widens or takes another form, or a version that is no number.
    Reshaped {
        from: String,
        to: String,
    },
    FromGit,
    FromFolder,
    /// Another registry, archive or package.
    OtherSource,
    HashChanged,
    HashDropped,
    Field {
        key: String,
    },
    /// The lockfile has another version or range than the one that is asked for.
    Disagrees,
}
