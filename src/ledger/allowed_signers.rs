//! OpenSSH's `allowed_signers` file: principals, options and a public key on each line.

use std::path::Path;

use chrono::{NaiveDateTime, Utc};
use ssh_key::{Algorithm, PublicKey};

use super::signature::NAMESPACE;
use crate::base::{Error, Result, limits, text};
use crate::forge::Time;
use crate::policy::NamePattern;

pub struct AllowedSigners(Vec<(String, PublicKey)>);

impl AllowedSigners {
    /// Keeps the keys that may sign records today.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = text::read_file(path, limits::YAML_FILE)?;
        let remedy = "write a name and then its key, as in `gate@example.com ssh-ed25519 AAAA…`";
        let in_place = |error: Error| error.in_file(path.display()).remedy(remedy);
        let listed = (text::typed_lines(&text::decode(&bytes)).map(str::trim).zip(1..))
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
            .map(|(line, number)| parse(line, Utc::now()).map_err(|error| error.at_line(number)))
            .collect::<Result<Vec<_>>>()
            .map_err(in_place)?;
        if listed.is_empty() {
            return Err(in_place(Error::new("it lists no key")));
        }
        Ok(Self(listed.into_iter().flatten().collect()))
    }

    pub fn principals_of(&self, key: &PublicKey) -> Option<&str> {
        let found = self.0.iter().find(|(_, allowed)| allowed.key_data() == key.key_data());
        found.map(|(principals, _)| principals.as_str())
    }
}

/// `None` for a key whose options keep it from signing records at this time.
fn parse(line: &str, now: Time) -> Result<Option<(String, PublicKey)>> {
    let is_key_type = |word: &str| {
        ["ssh-", "ecdsa-", "sk-"].iter().any(|family| word.starts_with(family))
            && Algorithm::new(word).is_ok()
    };
    let (principals, options, key) = match fields(line, char::is_whitespace)[..] {
        [principals, kind, key, ..] if is_key_type(kind) => (principals, "", [kind, key]),
        [principals, options, kind, key, ..] if is_key_type(kind) => {
            (principals, options, [kind, key])
        }
        [first, ..] if is_key_type(first) => {
            return Err(Error::new("the key has no name before it"));
        }
        _ => return Err(Error::new("no public key follows the name")),
    };
    let key = PublicKey::from_openssh(&key.join(" "))
        .map_err(|_| Error::new("the public key is cut off or altered"))?;
    let mut applies = true;
    for option in fields(options, |c| c == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        applies &= match name.to_ascii_lowercase().as_str() {
            "namespaces" => lists_ours(value),
            "valid-after" => time(value)? <= now,
            "valid-before" => now <= time(value)?,
            // An authority vouches for certificates, and signs no record itself.
            "cert-authority" => false,
            _ => return Err(Error::new(format_args!("unknown option `{name}`"))),
        };
    }
    Ok(applies.then(|| (principals.trim_matches('"').to_owned(), key)))
}

/// Splits outside double quotes.
fn fields(text: &str, separates: impl Fn(char) -> bool) -> Vec<&str> {
    let mut quoted = false;
    text.split(|c| {
        quoted ^= c == '"';
        !quoted && separates(c)
    })
    .filter(|field| !field.is_empty())
    .collect()
}

fn lists_ours(patterns: &str) -> bool {
    let fits = |pattern: &str| NamePattern::from(pattern).matches_exact_case(NAMESPACE);
    let mut negated = patterns.split(',').filter_map(|pattern| pattern.strip_prefix('!'));
    patterns.split(',').any(fits) && !negated.any(fits)
}

/// `YYYYMMDD[HHMM[SS]][Z]`, always taken as UTC.
fn time(typed: &str) -> Result<Time> {
    let digits = typed.trim_end_matches(['Z', 'z']);
    match NaiveDateTime::parse_from_str(&format!("{digits:0<14}"), "%Y%m%d%H%M%S") {
        Ok(time) if matches!(digits.len(), 8 | 12 | 14) => Ok(time.and_utc()),
        _ => Err(Error::new(format!("`{typed}` is not a time such as 20270131 or 202701311200Z"))),
    }
}
