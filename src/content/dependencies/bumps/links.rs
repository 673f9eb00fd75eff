//! Compares which version each user of a package gets. A major or a downgrade can hide here: both
//! versions were in the lockfile already, and one user is pointed at the other.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::displaced::displaced;
use super::found::Found;
use super::model::PackageEdit;
use super::versions::Versions;
use crate::content::dependencies::outline::{Link, Outline};
use crate::content::dependencies::range::Range;
use crate::content::dependencies::release::Release;
use crate::content::dependencies::{Ecosystem, Source};

pub fn compare(old: &Outline, new: &Outline, found: &mut Found) {
    // Nearly every link stays as it is, and such a link alone can show nothing.
    let changed =
        HashSet::from_iter(displaced(&old.links, &new.links).into_iter().map(|it| &it.name));
    let [old_links, new_links] = [old, new]
        .map(|side| Vec::from_iter(side.links.iter().filter(|link| changed.contains(&link.name))));

    let mut by_user = HashMap::<_, [BTreeSet<Option<&str>>; 2]>::new();
    for (side, links) in [&old_links, &new_links].into_iter().enumerate() {
        for link in links {
            by_user.entry((&link.user, &link.name)).or_default()[side]
                .insert(link.version.as_deref());
        }
    }
    for ((_, name), [before, after]) in by_user.iter().filter(|(_, [old, new])| old != new) {
        let [had, has] = [before, after].map(|side| side.iter().flatten().copied());
        let versions = Versions::new(had, has);
        for version in after.difference(before) {
            match version {
                Some(to) => {
                    if let Some(from) = versions.replaced_by(to) {
                        found.version_moves(name, from, to);
                    }
                }
                None if before.is_empty() || !new.needs_always(name) => {}
                None => found.edit(name, PackageEdit::Removed),
            }
        }
    }

    // An override puts a package outside the ranges that ask for it, before and after alike.
    let ecosystem = found.ecosystem;
    let mut outside = names_outside_their_range(&new_links, ecosystem);
    if !outside.is_empty() {
        outside = &outside - &names_outside_their_range(&old_links, ecosystem);
    }
    outside.into_iter().for_each(|name| found.edit(name, PackageEdit::Disagrees));

    for (name, target) in new.redirects.difference(&old.redirects) {
        found.other_source(name, Some(&Source::at(target)));
    }
}

fn names_outside_their_range<'a>(links: &[&'a Link], ecosystem: Ecosystem) -> HashSet<&'a str> {
    let is_outside = |link: &&Link| {
        let version = link.version.as_deref().and_then(Release::parse);
        (Range::parse(&link.range).zip(version))
            .is_some_and(|(range, version)| !range.allows(&version, ecosystem))
    };
    links.iter().copied().filter(is_outside).map(|link| link.name.as_str()).collect()
}
