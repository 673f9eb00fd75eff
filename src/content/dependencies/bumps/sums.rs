//! Compares a `go.sum`. It chooses no version, so its lines may come and go with a bump in `go.mod`.

use std::collections::HashSet;

use super::found::Found;
use super::model::PackageEdit;
use crate::content::dependencies::outline::Outline;

/// Ends the version where the hash is of the module's `go.mod` alone, and not of its code.
pub const OF_GO_MOD: &str = "/go.mod";

pub fn compare(old: &Outline, new: &Outline, found: &mut Found) {
    let modules: HashSet<_> = old.sums.keys().map(|(module, _)| module).collect();
    for (key @ (module, version), hashes) in &new.sums {
        if let Some(before) = old.sums.get(key) {
            found.compare_hashes(module, before, hashes);
        }
        if version.ends_with(OF_GO_MOD) {
            continue;
        }
        let of_go_mod = (module.clone(), version.clone() + OF_GO_MOD);
        if !modules.contains(module) {
            found.edit(module, PackageEdit::Added);
        } else if old.sums.contains_key(&of_go_mod) && !new.sums.contains_key(&of_go_mod) {
            found.edit(module, PackageEdit::HashDropped);
        }
    }
}
