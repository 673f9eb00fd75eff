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

/// What was made of one version of a file. In a replay, it is the old version of a later change.
#[derive(Default)]
pub struct Memory {
    version: Option<(RepoPath, Vec<u8>)>,
    made: Made,
}

#[derive(Default)]
struct Made {
    tripwires: tripwires::Memory,
    dependencies: dependencies::Memory,
}

impl Memory {
    /// The same as [`examine`], and quicker if the file's old version is the one examined last.
    pub fn examine(&mut self, file: &ChangedFile, content: Content<'_>) -> Examined {
        let is_text = file.kind == FileKind::Text;
        let is_old =
            |(path, text): (RepoPath, Vec<u8>)| path == *file.old_path() && text == content.old;
        if !is_text || !self.version.take().is_some_and(is_old) {
            self.made = Made::default();
        }
        self.version = is_text.then(|| (file.path.clone(), content.new.to_vec()));
        examine_after(file, content, &mut self.made)
    }
}

pub fn examine(file: &ChangedFile, content: Content<'_>) -> Examined {
    examine_after(file, content, &mut Made::default())
}

/// `made` brings what is known of the old version, and takes what is learnt of the new one.
fn examine_after(file: &ChangedFile, content: Content<'_>, made: &mut Made) -> Examined {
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
        scan: tripwires::scan(file, content, &mut made.tripwires),
        flow: powers.map(|powers| (file.path.clone(), powers)),
        charter_problems,
        dependencies: dependencies::compare(file, content, &mut made.dependencies).map(Box::new),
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
