//! The one look at a file's content. What it finds is kept; the content is not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::{Error, RepoPath, limits};
use crate::change::{ChangedFile, Content, FileKind, Status};
use crate::content::dependencies::{self, Compared, DependencyFile};
use crate::content::settings::{self, SettingsEdit};
use crate::content::tripwires::{self, FileScan, Scan};
use crate::flows::{self, Powers};
use crate::policy::{Charter, FILE_NAME};

/// What one file shows. Collect them all into an [`Examination`].
#[derive(Debug)]
pub struct Examined {
    scan: FileScan,
    flow: Option<(RepoPath, Powers)>,
    charter_problems: Vec<Error>,
    dependencies: Option<Box<Compared>>,
    settings: Option<(RepoPath, SettingsEdit)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Examination {
    pub scan: Scan,
    /// The flows and custom agents that the change adds or edits.
    pub flows: Vec<(RepoPath, Powers)>,
    /// What is wrong with the charter as the change leaves it, if the change touches it.
    pub charter_problems: Vec<Error>,
    /// The same for a charter with `extends`. That takes more than one file's content, so whoever
    /// gathers the facts fills it in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parent_problems: Vec<Error>,
    /// The manifests and lockfiles that the change touches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<DependencyFile>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<RepoPath, SettingsEdit>,
}

/// What the last version of each file showed.
#[derive(Debug, Default)]
pub struct Memory {
    tripwires: tripwires::Memory,
    dependencies: dependencies::Memory,
}

pub fn examine(file: &ChangedFile, content: Content<'_>) -> Examined {
    examine_with(file, content, None)
}

/// The same as [`examine`], and quicker for changes that follow each other.
pub fn examine_with(file: &ChangedFile, content: Content<'_>, memory: Option<&Memory>) -> Examined {
    let remains = file.status != Status::Deleted;
    let is_read = !content.new.is_empty() || file.too_large.is_none();
    let powers = (remains && is_read).then(|| flows::powers(&file.path, content.new)).flatten();
    let is_charter = file.lands_at.iter().chain([&file.path]).any(|it| it.as_str() == FILE_NAME);
    let charter_problems = match file.kind {
        _ if !remains || !is_charter => Vec::new(),
        _ if !is_read => vec![limits::YAML_FILE.exceeded()],
        FileKind::Text | FileKind::Binary if Charter::has_parent(content.new) => Vec::new(),
        FileKind::Text | FileKind::Binary => {
            Charter::parse(FILE_NAME, content.new).err().unwrap_or_default()
        }
        FileKind::Symlink | FileKind::Submodule => vec![
            Error::new("it is not a plain file").remedy("commit the charter itself, not a link"),
        ],
    };
    Examined {
        scan: tripwires::scan_with(file, content, memory.map(|it| &it.tripwires)),
        flow: powers.map(|powers| (file.path.clone(), powers)),
        charter_problems,
        dependencies: dependencies::compare(file, content, memory.map(|it| &it.dependencies))
            .map(Box::new),
        settings: settings::edit(file, content).map(|edit| (file.path.clone(), edit)),
    }
}

impl FromIterator<Examined> for Examination {
    fn from_iter<I: IntoIterator<Item = Examined>>(files: I) -> Self {
        let mut whole = Self::default();
        let (mut scans, mut compared) = (Vec::new(), Vec::new());
        for file in files {
            scans.push(file.scan);
            whole.flows.extend(file.flow);
            whole.charter_problems.extend(file.charter_problems);
            whole.settings.extend(file.settings);
            compared.extend(file.dependencies.map(|file| *file));
        }
        Self {
            scan: tripwires::combine(scans),
            dependencies: dependencies::combine(compared),
            ..whole
        }
    }
}
