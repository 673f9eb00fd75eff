//! GitLab Duo checkpoints in a file: plain, compressed, a list, or inside an answer of the API.

use std::collections::BTreeMap;
use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::ZlibDecoder;
use serde_json::value::RawValue;

use super::format::{Format, Reader, open};
use crate::base::{Error, Result};
use crate::spend::DuoSession;
use crate::spend::log::Log;
use crate::spend::outline::Outline;
use crate::spend::records::{damaged, is_packed, parse};

pub const FORMAT: Format = Format {
    kind: "duo-checkpoint",
    recognises: |record| {
        let keys =
            ["channel_values", "latestCheckpoint", "duoWorkflowWorkflows", "duoWorkflowEvents"];
        starts_like_checkpoint(record.text())
            || keys.iter().chain(&CHECKPOINT_KEYS[1..]).any(|key| record.has_at_any_depth(key))
            || record.has_at_any_depth("checkpoint") && record.mentions("channel_values")
    },
    cues: &["{"],
    open: open::<Duo>,
};

const CHECKPOINT_KEYS: [&str; 3] = ["checkpoint", "compressedCheckpoint", "compressed_checkpoint"];

/// Deeper than any answer of the API puts a checkpoint.
const DEEPEST: usize = 16;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// A certificate or an image in a job's output can look like base64 of zlib, so the start is unpacked.
fn starts_like_checkpoint(text: &[u8]) -> bool {
    const ENOUGH: usize = 4096;
    if !is_packed(text) {
        return false;
    }
    let base64: Vec<u8> =
        text.iter().copied().filter(|b| !b.is_ascii_whitespace()).take(ENOUGH).collect();
    let zlib = BASE64_STANDARD.decode(&base64[..base64.len() / 4 * 4]).unwrap_or_default();
    let mut start = Vec::new();
    // Only the start is there, so it ends in an error.
    let _ = ZlibDecoder::new(&zlib[..]).take(ENOUGH as u64).read_to_end(&mut start);
    let start = Outline::of(&start);
    ["v", "channel_values", "channel_versions"].iter().any(|key| start.has(key))
}

#[derive(Default)]
struct Duo {
    /// The checkpoints that no session in the file claims.
    loose: Vec<DuoSession>,
}

fn text(object: &Object<'_>, key: &str) -> Option<String> {
    serde_json::from_str(object.get(key)?.get()).ok()
}

/// Gathers every checkpoint under `json` into `found`, and every session into the log.
fn walk(json: &[u8], depth: usize, found: &mut Vec<DuoSession>, log: &mut Log) -> Result<()> {
    if depth > DEEPEST {
        return Err(damaged("it is nested deeper than any answer from GitLab"));
    }
    let object: Object<'_> = match json.first() {
        Some(b'{') => parse(json)?,
        Some(b'[') => {
            let items: Vec<&RawValue> = parse(json)?;
            return items.iter().try_for_each(|item| inner(item, false, depth, found, log));
        }
        Some(b'"') => return checkpoint(parse::<String>(json)?.as_bytes(), found),
        _ => return checkpoint(json, found),
    };
    if object.contains_key("channel_values") {
        return checkpoint(json, found);
    }
    if object.get("errors").is_some_and(|errors| depth == 0 && errors.get().contains('{')) {
        log.gaps.push(Error::new("GitLab's answer has errors").remedy("ask for the session again"));
    }
    let is_session = object.contains_key("latestCheckpoint");
    let mut own = Vec::new();
    for (key, value) in &object {
        let is_checkpoint = CHECKPOINT_KEYS.contains(&key.as_str());
        inner(value, is_checkpoint, depth, if is_session { &mut own } else { found }, log)?;
    }
    if is_session {
        let mut session = own.into_iter().fold(DuoSession::default(), DuoSession::merged);
        let status = text(&object, "status");
        session.describe(text(&object, "id").as_deref(), status.as_deref());
        session.set_flow(text(&object, "workflowDefinition").as_deref());
        // One whose runner never started fails with no checkpoint. An archived one has lost its own.
        let is_archived = object.get("archived").is_some_and(|it| it.get() == "true");
        if !is_archived && status.is_some_and(|status| status.eq_ignore_ascii_case("failed")) {
            session.may_lack_checkpoints();
        }
        log.duo.push(session);
    }
    Ok(())
}

fn inner(
    value: &RawValue,
    is_checkpoint: bool,
    depth: usize,
    found: &mut Vec<DuoSession>,
    log: &mut Log,
) -> Result<()> {
    match value.get().as_bytes() {
        json @ [b'{' | b'[', ..] => walk(json, depth + 1, found, log),
        json @ [b'"', ..] if is_checkpoint => walk(json, depth + 1, found, log),
        _ => Ok(()),
    }
}

fn checkpoint(bytes: &[u8], found: &mut Vec<DuoSession>) -> Result<()> {
    let mut session = DuoSession::default();
    session.add(bytes)?;
    append(found, session);
    Ok(())
}

/// Checkpoints that follow each other are of one session, unless they say otherwise.
fn append(sessions: &mut Vec<DuoSession>, next: DuoSession) {
    match sessions.pop_if(|last| !last.is_other_than(&next)) {
        Some(last) => sessions.push(last.merged(next)),
        None => sessions.push(next),
    }
}

impl Reader for Duo {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let mut found = Vec::new();
        walk(json, 0, &mut found, log)?;
        let any = !found.is_empty();
        found.into_iter().for_each(|session| append(&mut self.loose, session));
        Ok(any)
    }

    fn finish(&self, log: &mut Log) {
        log.duo.extend(self.loose.iter().cloned());
        if log.duo.is_empty() {
            let remedy = "GitLab answers so when the token has no Duo access; use a person's token";
            log.gaps.push(Error::new("it holds no checkpoint").remedy(remedy));
        }
    }
}
