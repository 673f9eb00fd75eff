//! Compares what the project asks for.

use std::collections::{BTreeMap, BTreeSet};

use super::found::Found;
use super::model::{Bump, PackageEdit};
use crate::content::dependencies::outline::Request;

/// The requests that both sides have, for holding manifests and lockfiles against each other.
#[derive(Debug, Default)]
pub struct Asked {
    /// Each name, with its range before and after.
    pub ranges: BTreeSet<(String, [String; 2])>,
    pub bumps: BTreeSet<Bump>,
}

pub fn compare(sides: [&[Request]; 2], found: &mut Found) -> Asked {
    let mut by_place = BTreeMap::<_, [Vec<&Request>; 2]>::new();
    for (side, requests) in sides.into_iter().enumerate() {
        for request in requests {
            let place = (found.ecosystem.identity(&request.name), &request.section);
            by_place.entry(place).or_default()[side].push(request);
        }
    }
    let mut asked = Asked::default();
    for ((name, _), [old, new]) in by_place {
        if let Some(added) = new.get(old.len()) {
            found.edit(&added.name, PackageEdit::Added);
        } else if let Some(removed) = old.get(new.len()).filter(|it| !it.is_indirect) {
            found.edit(&removed.name, PackageEdit::Removed);
        } else {
            for (old, new) in old.into_iter().zip(new) {
                asked.bumps.extend(compare_one(old, new, found));
                asked.ranges.insert((name.to_string(), [old.range.clone(), new.range.clone()]));
            }
        }
    }
    asked
}

fn compare_one(old: &Request, new: &Request, found: &mut Found) -> Option<Bump> {
    let name = &new.name;
    found.compare_fields(name, &old.options, &new.options);
    if old.range == new.range {
        found.compare_hashes(name, &old.checksums, &new.checksums);
        return None;
    }
    if new.checksums.is_empty() && !old.checksums.is_empty() {
        found.edit(name, PackageEdit::HashDropped);
    }
    found.range_moves(name, &old.range, &new.range)
}
