//! Files of recorded output, which a test compares its result with.

use crate::base::text::listed;
use crate::change::role::Role;
use crate::change::{ChangedFile, FileKind, Status};

/// Whether the change takes something from a file of recorded output. To add to one rewrites nothing.
pub fn rewrites_snapshot(file: &ChangedFile, role: Role) -> bool {
    let replaces =
        file.deleted > 0 || file.kind == FileKind::Binary && file.status == Status::Modified;
    let is_named = || {
        let mut endings = file.path.file_name().split('.').skip(1);
        endings.any(|ending| listed("snap ambr golden approved verified expected", ending))
    };
    let is_kept_with_snapshots = || {
        let mut folders = file.path.folder().split('/');
        matches!(role, Role::Fixture | Role::Asset | Role::Generated)
            && folders.any(|folder| {
                folder.contains("snapshots")
                    || listed("__Snapshots__ golden goldens expected", folder)
            })
    };
    replaces && (role != Role::Test && is_named() || is_kept_with_snapshots())
}
