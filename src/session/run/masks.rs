//! Keeps credentials out of the logs that are kept. A log holds whatever the agent's tools printed,
//! and a CI system masks only the job's own output, not its artifacts.

use std::io::{self, BufRead, Write};

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;
use strum::IntoEnumIterator;
use url::Url;

use crate::base::{Context, Result};
use crate::session::Program;

const MASK: &[u8] = b"[MASKED]";

/// As in GitLab. A shorter value would match ordinary text.
const SHORTEST: usize = 8;

/// A variable or field is a credential if one of the words of its name ends in one of these.
const SECRET_WORDS: [&str; 11] = [
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "auth",
    "jwt",
    "_pat",
];

pub struct Masks(AhoCorasick);

impl Masks {
    /// From the environment, and from the files in which the programs keep their logins.
    pub fn gather() -> Result<Self> {
        let mut secrets = Vec::new();
        for (name, value) in std::env::vars_os() {
            collect(&name.to_string_lossy(), &value.to_string_lossy().into(), &mut secrets);
        }
        for file in Program::iter().filter_map(Program::login_file) {
            let login =
                std::fs::read(file).ok().and_then(|json| serde_json::from_slice(&json).ok());
            collect("", &login.unwrap_or_default(), &mut secrets);
        }
        let spellings = secrets.iter().flat_map(|secret| spellings(secret));
        (AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings))
            .map(Self)
            .context("cannot mask the credentials in the logs")
    }

    pub fn copy(&self, mut log: impl BufRead, kept: &mut impl Write) -> io::Result<()> {
        let mut line = Vec::new();
        while log.read_until(b'\n', &mut line)? > 0 {
            let mut done = 0;
            for found in self.0.find_iter(&line) {
                kept.write_all(&line[done..found.start()])?;
                kept.write_all(MASK)?;
                done = found.end();
            }
            kept.write_all(&line[done..])?;
            line.clear();
        }
        Ok(())
    }
}

fn collect(name: &str, value: &Value, secrets: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, it)| collect(name, it, secrets)),
        // Such a variable names the file that holds the credential.
        Value::String(text) if text.starts_with('/') && std::path::Path::new(text).exists() => {}
        Value::String(text) => {
            let name = format!("{}_", name.to_lowercase());
            let is_secret = SECRET_WORDS.iter().any(|word| name.contains(&format!("{word}_")));
            secrets.extend(is_secret.then(|| text.clone()));
            secrets.extend(Url::parse(text).ok().and_then(|url| Some(url.password()?.to_owned())));
        }
        _ => {}
    }
}

/// Each line of it, as it is and inside a JSON string. A number is left alone: it may be a count of
/// tokens, and to mask it would damage the log.
fn spellings(secret: &str) -> Vec<String> {
    let lines = secret.lines().map(str::trim);
    let lines = lines.filter(|line| line.len() >= SHORTEST && line.parse::<f64>().is_err());
    let escaped = |text: &str| {
        let json = Value::from(text).to_string();
        json[1..json.len() - 1].to_owned()
    };
    lines.flat_map(|line| [line.to_owned(), escaped(line), escaped(&escaped(line))]).collect()
}
