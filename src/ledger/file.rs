//! A record as bytes: one JSON object, with one part on each line.
//!
//! The first line is fixed but for the SHA-256 of all that follows it, so no byte can change
//! unnoticed. The checksum is of the bytes as written, never of a value serialised again, which a
//! later release might spell differently.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Entry, Merge, Pricing, Record};
use crate::base::{Context, Error, Result, limits, text};
use crate::judge::Spend;

/// Format 2 names its host, and the ids of its sessions. Format 1 is read, and never written.
const FORMAT: u64 = 2;

/// Why some bytes are not a record.
#[derive(Debug)]
pub enum Fault {
    /// They are not the bytes that were written.
    Altered(Error),
    /// This release cannot tell.
    Unreadable(Error),
}

impl From<Fault> for Error {
    fn from((Fault::Altered(error) | Fault::Unreadable(error)): Fault) -> Self {
        error
    }
}

fn first_line(format: u64, rest: &[u8]) -> String {
    let checksum = hex::encode(Sha256::digest(rest));
    format!("{{\"format\":{format},\"sha256\":\"{checksum}\",\n")
}

pub fn encode(record: &Record) -> Result<Vec<u8>> {
    fn json(part: &impl Serialize) -> Result<String> {
        serde_json::to_string(part).context("cannot write the record")
    }
    let rest = format!(
        "\"run\":{},\n\"verdict\":{},\n\"charter\":{},\n\"facts\":{}\n}}\n",
        json(&record.run)?,
        json(&record.verdict)?,
        json(&record.charter)?,
        json(&record.facts)?,
    );
    let bytes = [first_line(FORMAT, rest.as_bytes()), rest].concat().into_bytes();
    limits::RECORD.check(bytes.len() as u64)?;
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Result<Record, Fault> {
    let mut parts = Parts::of(bytes)?;
    let mut record = Record {
        run: parts.next("run")?,
        verdict: parts.next("verdict")?,
        charter: parts.next("charter")?,
        facts: parts.next("facts")?,
    };
    if is_format_1(bytes) {
        add_session_ids(&mut record);
    }
    if parts.0 == b"}\n" { Ok(record) } else { Err(misshapen("it goes on after `facts`")) }
}

pub fn is_format_1(bytes: &[u8]) -> bool {
    bytes.starts_with(b"{\"format\":1,")
}

/// Format 1 has a session's id only in its label.
fn add_session_ids(Record { run, verdict, facts, .. }: &mut Record) {
    let id = |label: &str| label.strip_prefix("Duo session ")?.parse::<u64>().ok();
    let used = match &mut facts.spend {
        Spend::Run(run) => &mut run.usage.sources[..],
        Spend::Deferred => &mut [],
    };
    let priced = verdict.cost.iter_mut().flat_map(|cost| &mut cost.lines).map(|it| &mut it.source);
    for source in used.iter_mut().map(|source| &mut source.origin).chain(priced) {
        source.session = id(&source.label);
    }
    if let Some(Merge { later, .. }) = &mut run.merge {
        later.session_ids = later.sessions.iter().filter_map(|label| id(label)).collect();
    }
}

/// Checks every byte, and parses neither the charter nor the facts.
pub fn decode_entry(bytes: &[u8]) -> Result<Entry, Fault> {
    Parts::of(bytes)?.entry()
}

/// As [`decode_entry`], with the rates if they can be read. It skips the other facts.
pub fn decode_priced(bytes: &[u8]) -> Result<(Entry, Option<Pricing>), Fault> {
    #[derive(Deserialize)]
    struct Facts {
        spend: Spend,
    }
    let mut parts = Parts::of(bytes)?;
    let entry = parts.entry()?;
    let pricing = parts.next("charter").ok().zip(parts.next("facts").ok());
    Ok((entry, pricing.map(|(charter, Facts { spend })| Pricing { charter, spend })))
}

/// The lines that are still to be read.
struct Parts<'a>(&'a [u8]);

impl<'a> Parts<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self, Fault> {
        let (first, rest) = split_line(bytes);
        // The checksum does not cover the format's number, so that must fit the content.
        let names_host = memchr::memmem::find(split_line(rest).0, b"\"host\":\"").is_some();
        let fits = first == first_line(if names_host { FORMAT } else { 1 }, rest).as_bytes();
        if fits { Ok(Self(rest)) } else { Err(diagnose(bytes)) }
    }

    fn entry(&mut self) -> Result<Entry, Fault> {
        Ok(Entry { run: self.next("run")?, verdict: self.next("verdict")? })
    }

    fn next<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Fault> {
        let (line, rest) = split_line(self.0);
        self.0 = rest;
        let end = if rest.starts_with(b"}") { "\n" } else { ",\n" };
        let value = line
            .strip_prefix(format!("\"{key}\":").as_bytes())
            .and_then(|value| value.strip_suffix(end.as_bytes()))
            .ok_or_else(|| misshapen(&format!("`{key}` is not on its line")))?;
        // One check of the whole line is faster than one of each string in it.
        let text = str::from_utf8(value).map_err(serde::de::Error::custom);
        text.and_then(serde_json::from_str).map_err(|cause| {
            let error = Error::new(format_args!("cannot read the record's `{key}`: {cause}"));
            Fault::Unreadable(
                error.remedy("use the release of charter that wrote it, or a later one"),
            )
        })
    }
}

/// The first line with its line feed, and the rest.
fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1))
}

const RESTORE: &str = "take the file, byte for byte, from the ledger's branch or its history";

fn misshapen(how: &str) -> Fault {
    let problem = format!("the record is not laid out as charter writes it: {how}");
    Fault::Altered(Error::new(problem).remedy(RESTORE))
}

/// Names the likeliest reason why the first line does not fit the rest.
fn diagnose(bytes: &[u8]) -> Fault {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    let text = text::decode(bytes);
    let problem = match serde_json::from_str::<Versioned>(&text) {
        Ok(Versioned { format }) if format > FORMAT => {
            let problem = format!(
                "the record has format {format}, and this release reads up to format {FORMAT}"
            );
            return Fault::Unreadable(Error::new(problem).remedy("upgrade charter"));
        }
        _ if bytes.is_empty() => "the file is empty",
        Ok(_) if text.as_bytes() != bytes => {
            "the record was altered: it was saved in another encoding or with a byte order mark"
        }
        Ok(_) if text.contains("\r\n") => {
            "the record was altered: its line ends are CRLF, as git's `core.autocrlf` makes them"
        }
        Ok(_) => "the record was altered: its checksum does not match",
        Err(_) => "the file is cut off, altered or not a record",
    };
    Fault::Altered(Error::new(problem).remedy(RESTORE))
}
