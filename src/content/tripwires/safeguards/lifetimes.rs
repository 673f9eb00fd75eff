//! A token or a session that lives much longer than it did.

use std::collections::HashMap;

use crate::base::text::listed;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, any_listed};
use crate::content::tripwires::edit::{Edit, Findings};
use crate::content::tripwires::source::fingerprint;

const LONGER: &str = "lets a token or session live much longer";

/// From an hour to a day is much longer, and from a day to a week is not.
const MUCH: f64 = 10.0;

/// In seconds. What ends sooner is more likely the timeout of a connection.
const LONG: f64 = 3600.0;

const CREDENTIALS: &str =
    "token tokens jwt session sessions cookie otp auth login password devise sanctum passport";

static LIFETIMES: Phrases<()> = Phrases::new(&[(
    (),
    "ttl/lifetime/lifespan/expire/expires/expiry/expiration/validity/maxage, max age, ^ exp $,
    token/session/jwt/cookie/otp/reset/idle timeout/duration/age, ^ timeout in $,
    remember for, password within",
)]);

/// In seconds.
const UNITS: [(&str, f64); 9] = [
    ("ms millis millisecond milliseconds", 0.001),
    ("s sec secs second seconds", 1.0),
    ("m min mins minute minutes", 60.0),
    ("h hr hrs hour hours", 3600.0),
    ("d day days", 86_400.0),
    ("w week weeks", 604_800.0),
    ("month months", 2_592_000.0),
    ("y year years", 31_536_000.0),
    ("never none null nil infinity forever", f64::INFINITY),
];

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if !old.mentions(&LIFETIMES) {
        return;
    }
    let mut longest = HashMap::<u64, f64>::new();
    for (setting, length) in old.changed_lines().filter_map(lifetime) {
        longest.entry(setting).and_modify(|it| *it = it.max(length)).or_insert(length);
    }
    let is_longer = |text: &str| {
        lifetime(text).is_some_and(|(setting, length)| {
            longest
                .get(&setting)
                .is_some_and(|old| old.is_finite() && length >= LONG.max(old * MUCH))
        })
    };
    if longest.is_empty() || !new.changed_lines().any(is_longer) {
        return;
    }
    let code = new.code();
    for index in new.changed().filter(|&index| is_longer(code.line(index).text)) {
        // The line, the two blocks around it or else the path say what it is that expires.
        let around = std::iter::successors(Some(index), |&at| code.header(at)).take(3);
        let words = Vec::from_iter(around.flat_map(|at| words::of(code.line(at).text)));
        if (any_listed(&words, CREDENTIALS) || new.is_named(CREDENTIALS))
            && !any_listed(&words, "cache")
        {
            findings.raise(LONGER, Some(code.line(index).number));
        }
    }
}

/// A fingerprint of the line without its numbers and units, and the product of those.
fn lifetime(line: &str) -> Option<(u64, f64)> {
    let code =
        [" #", " //"].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line));
    let code = code.replace("_000", "000");
    let words = Some(words::of(&code)).filter(|words| LIFETIMES.is_in(words))?;
    let ends = words.iter().skip(1).map(|word| word.at as usize).chain([code.len()]);
    let (mut setting, mut factors) = (Vec::new(), Vec::new());
    for (word, end) in words.iter().zip(ends) {
        let text = code.get(word.at as usize..end)?.to_ascii_lowercase();
        let text = text.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let unit = UNITS.iter().find(|(names, _)| !rest.is_empty() && listed(names, rest));
        factors.extend(digits.parse().ok().filter(|number: &f64| *number > 0.0));
        factors.extend(unit.map(|(_, seconds)| *seconds));
        if unit.is_none() && digits.is_empty() && !text.is_empty() {
            setting.push(word.id);
        }
    }
    (!factors.is_empty()).then(|| (fingerprint(setting), factors.iter().product()))
}
