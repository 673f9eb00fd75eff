//! `new-host`: the hosts that a change's new lines may connect to.

pub mod names;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::edit::Edit;
use super::edit::code::{Code, Line};
use super::edit::comments::PAGES;
use super::edit::phrases::Phrases;
use super::edit::words::{self, Word, any_listed};
use crate::base::RepoPath;
use crate::base::text::listed;
use crate::change::role::{Language, Role};

/// A host that a file gains. Whether the repository had it is looked up afterwards.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outbound {
    /// The name alone. The rest of an address could hold a secret.
    pub host: String,
    pub path: RepoPath,
    pub line: u32,
}

/// How many bytes on either side of an address tell what it is for.
const NEAR: usize = 120;

/// These take a host with no scheme.
static CONNECTS: Phrases<()> = Phrases::new(&[(
    (),
    "host/hostname/server/endpoint/broker/proxy $,
        connect/connection/dial/socket/smtp/client/ftp (, net http start/new (,
        ^ curl/wget/scp/rsync/nc/ssh $",
)]);

/// In a script, only these count: a download is for `download-and-run` to judge.
static SENDS: Phrases<()> = Phrases::new(&[(
    (),
    "^ post/put/patch/upload/send/scp/rsync/nc/push $,
        curl ... - d/f/t/data/form/json $ not:s/l, webhook",
)]);

/// These show a page to a person, or take an address as a mere name.
static BROWSES: Phrases<()> = Phrases::new(&[(
    (),
    "window/shared/webbrowser/linking open, launch url, open external, set feature (",
)]);

/// Before an address, these show that a program uses it.
const CALLS: &str = "fetch get post put patch request requests axios curl wget open urlopen send \
    src action endpoint webhook api dsn";

/// These show that it is there for a person to follow, or is only a name.
const LINKS: &str = "href link links doc docs documentation help homepage website wiki issues \
    placeholder example hint license licence xmlns namespace ns schema doctype learn readme \
    changelog support about description reference see donate sponsor privacy terms";

/// Text under one of these tells a person what to type.
const USAGE: &str = "usage help long example examples epilog";

/// In settings, an address counts under a key with one of these.
const KEYS: &str = "url uri urls endpoint endpoints host hosts hostname server servers webhook dsn \
    proxy api base address target upstream broker connection issuer origin";

/// An address with one of these schemes counts under any key, since no person follows it.
const SERVICES: &str = "redis rediss postgres postgresql mysql mongodb amqp amqps nats smtp ws wss";

/// These name where packages come from, which is for the rules on dependencies.
const MANIFESTS: &str =
    "package composer pom pubspec cargo pyproject chart renovate manifest mkdocs";

/// `path` is the one that the change itself gives the file.
pub fn gained(edit: &Edit<'_>, path: &RepoPath) -> Vec<Outbound> {
    let (side, source) = (&edit.new, edit.new.source);
    let may_have_bare = || {
        side.mentions(&CONNECTS)
            && side.changed_text().any(|text| names::bare(text.as_bytes()).next().is_some())
    };
    if !source.role.is_own_work()
        || source.language == Language::Other && source.is_translation()
        || !(side.changes_text("://") || side.changes_text("src=\"//") || may_have_bare())
    {
        return Vec::new();
    }
    let name = source.path.file_name().to_ascii_lowercase();
    let is_manifest = listed(MANIFESTS, name.split('.').next().unwrap_or_default());
    let is_about_the_project = side.is_named("github gitlab openapi swagger");
    if !side.is_live() || !source.language.is_code() && (is_manifest || is_about_the_project) {
        return Vec::new();
    }
    let is_page = listed(PAGES, &source.path.extension()) && source.role == Role::Source;
    let place = match source.language {
        _ if source.role == Role::Script || source.language == Language::Recipe => Place::Script,
        _ if is_page || side.is_view() => Place::Page,
        language if language.is_code() => Place::Code,
        _ => Place::Settings,
    };
    let (code, mut seen) = (side.code(), HashSet::new());
    let mut found = Vec::new();
    for index in side.changed() {
        let hosts = hosts_on(code, index, place).into_iter().filter(|it| seen.insert(it.clone()));
        let line = code.line(index).number;
        found.extend(hosts.map(|host| Outbound { host, path: path.clone(), line }));
    }
    if !found.is_empty() {
        let known: HashSet<_> = all_in(edit.old.source.text.as_bytes()).collect();
        found.retain(|outbound| !known.contains(&outbound.host));
    }
    found
}

/// Every host that the text names, for whatever purpose.
pub fn all_in(text: &[u8]) -> impl Iterator<Item = String> {
    names::in_addresses(text).chain(names::bare(text)).map(|(_, host)| host)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Code,
    Page,
    Script,
    Settings,
}

fn hosts_on(code: &Code, index: usize, place: Place) -> Vec<String> {
    let line = code.line(index);
    let text = line.text.as_bytes();
    let addresses = names::in_addresses(text).filter(|(at, host)| {
        let is_manual =
            ["docs.", "wiki.", "help.", "support."].iter().any(|it| host.starts_with(it));
        is_used(code, index, *at, place, is_manual)
    });
    let bare = names::bare(text).filter(|(at, _)| {
        let before = line.text.get(..*at).unwrap_or_default();
        let stands_alone = match place {
            Place::Code | Place::Page => before.ends_with(['"', '\'', '`']),
            Place::Script | Place::Settings => before.ends_with(['"', '\'', ' ', '=', '@']),
        };
        let is_host = stands_alone && CONNECTS.is_in(&words::of(tail(before)));
        (is_host || before.ends_with("src=\"//")) && is_used(code, index, *at, place, false)
    });
    addresses.chain(bare).map(|(_, host)| host).filter(|host| !names::leads_nowhere(host)).collect()
}

/// Whether a program will use the address that starts at `at`.
fn is_used(code: &Code, index: usize, at: usize, place: Place, is_manual: bool) -> bool {
    let line = code.line(index);
    let before = tail(line.text.get(..at).unwrap_or_default());
    // An address on a line of its own belongs to the call or the key above it.
    let above = || code.header(index).map_or("", |header| tail(code.line(header).text));
    let lead = if words::names(before).next().is_some() { before } else { above() };
    let words = words::of(lead);
    let nearest = &words[words.len().saturating_sub(3)..];
    let is_loaded = lead.contains("<link") && !lead.contains("canonical");
    let is_link =
        !is_loaded && !any_listed(nearest, CALLS) && (is_manual || any_listed(&words, LINKS));
    let is_command = any_listed(&words, "curl wget");
    let is_called = |word: &Word| word.is_called && any_listed(&[*word], CALLS);
    let is_fixed = !line.text.get(at..).unwrap_or_default().contains(['+', '$', '{', '\\', '%']);
    let is_shown = (is_fixed || place == Place::Page) && BROWSES.is_in(&words);
    !is_link
        && !is_shown
        && (!line.is_logging() || nearest.last().is_some_and(is_called))
        && match place {
            Place::Script => {
                SENDS.is_in(&words)
                    || SENDS.is_in(&words::of(head(line.text.get(at..).unwrap_or_default())))
            }
            Place::Settings => {
                let scheme = line.text.get(at..).and_then(|rest| words::names(rest).next());
                let is_service = scheme.is_some_and(|scheme| listed(SERVICES, scheme));
                is_command
                    || lead.starts_with("@import")
                    || lead.contains([':', '=', '>'])
                        && (is_service || any_listed(&words, KEYS))
                        && !is_in_sentence(line, at)
            }
            Place::Page => {
                let is_labelled = !lead.contains('(') && any_listed(&words, "label icon title");
                let is_named = any_listed(nearest, CALLS)
                    || any_listed(nearest, KEYS) && !is_labelled
                    || CONNECTS.is_in(nearest);
                is_loaded || is_named && !is_in_sentence(line, at)
            }
            Place::Code => {
                let is_usage =
                    || line.bare.trim().is_empty() && any_listed(&words::of(above()), USAGE);
                !is_in_sentence(line, at) || is_command && !is_usage()
            }
        }
}

fn is_in_sentence(line: Line<'_>, at: usize) -> bool {
    let before = line.text.get(..at).unwrap_or_default().trim_end();
    line.bare.as_bytes().get(at) == Some(&b' ') && !before.ends_with(['"', '\'', '`'])
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(NEAR)]
}

fn tail(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(NEAR))..]
}
