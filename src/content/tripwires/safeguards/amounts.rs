//! A number that protects something, and that a change moves a long way.

use std::collections::HashMap;

use crate::base::text::listed;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, Word, any_listed};
use crate::content::tripwires::edit::{Edit, Findings};
use crate::content::tripwires::source::fingerprint;

struct Amount {
    what: &'static str,
    /// The line, what it annotates, the two blocks around it or the path must have one of these.
    subjects: &'static str,
    is_time: bool,
    /// From the old and the new amount.
    is_weaker: fn(f64, f64) -> bool,
}

const CREDENTIALS: &str =
    "token tokens jwt session sessions cookie otp auth login password devise sanctum passport";

static AMOUNTS: Phrases<Amount> = Phrases::new(&[
    (
        Amount {
            what: "lets a token or session live much longer",
            subjects: CREDENTIALS,
            is_time: true,
            // From an hour to a day is much longer, and from a day to a week is not. What ends
            // within the hour is more likely the timeout of a connection.
            is_weaker: |old, new| old.is_finite() && new >= (old * 10.0).max(3600.0),
        },
        "ttl/lifetime/lifespan/expire/expires/expiry/expiration/validity/maxage, max age, ^ exp $,
        token/session/jwt/cookie/otp/reset/idle timeout/duration/age, ^ timeout in $,
        remember for, password within",
    ),
    (
        Amount {
            what: "allows many more attempts to sign in",
            subjects: "login signin auth otp password lockout devise",
            is_time: false,
            is_weaker: |old, new| new >= old * 10.0,
        },
        "max/maximum/failed .. attempts, failure limit, rate limit/limiter, ^ throttle/limiter $,
        ^ max/limit $ .. ;",
    ),
    (
        Amount {
            what: "raises a rate limit a hundredfold",
            subjects: "throttle limiter rate ratelimit",
            is_time: false,
            is_weaker: |old, new| new >= old * 100.0,
        },
        "rate limit/limiter, ^ throttle/limiter/ratelimit $, ^ max $ .. ;",
    ),
    (
        Amount {
            what: "makes a password, token or hash much easier to guess",
            subjects: "password passwords token secret otp salt bcrypt pbkdf2 argon2 scrypt devise",
            is_time: false,
            is_weaker: |old, new| new <= old / 2.0,
        },
        "min/minimum/required/password/token/secret/otp + [password] length/len, ^ minlength (,
        ^ string ( ... ^ min (, ^ length/size ( ... ^ min $,
        rounds/iterations/stretches $, bcrypt/hash/hashing cost, work factor, random bytes (, token hex/urlsafe/bytes (,
        secure random hex/base64/urlsafe",
    ),
]);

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
    if !old.mentions(&AMOUNTS) {
        return;
    }
    // Of several lines that differ only in their numbers, the weakest is the one to beat.
    let mut ranges = HashMap::<u64, [f64; 2]>::new();
    for (_, setting, value) in old.changed_lines().flat_map(read) {
        let [least, most] = ranges.entry(setting).or_insert([value; 2]);
        (*least, *most) = (least.min(value), most.max(value));
    }
    let weakened = |text: &str| {
        let is_weaker = |(amount, setting, value): &(&Amount, u64, f64)| {
            ranges
                .get(setting)
                .is_some_and(|all| all.iter().all(|old| (amount.is_weaker)(*old, *value)))
        };
        Vec::from_iter(read(text).into_iter().filter(is_weaker).map(|(amount, ..)| amount))
    };
    if ranges.is_empty() || new.changed_lines().all(|line| weakened(line).is_empty()) {
        return;
    }
    let code = new.code();
    for index in new.changed() {
        let protects = |amount: &&Amount| {
            let annotated = (index..index + 4).take_while(|&at| code.line(at).is_annotation());
            let around = code.outwards(index).take(3).chain(annotated.map(|at| at + 1));
            let words = Vec::from_iter(around.flat_map(|at| words::of(code.line(at).text)));
            (any_listed(&words, amount.subjects) || new.is_named(amount.subjects))
                && !any_listed(&words, "cache")
                && (amount.is_time || !new.is_view())
        };
        if let Some(amount) = weakened(code.line(index).text).into_iter().find(protects) {
            findings.raise(amount.what, Some(code.line(index).number));
        }
    }
}

/// Each amount that the line may set, with its setting and value.
fn read(line: &str) -> Vec<(&'static Amount, u64, f64)> {
    let code = [" #", " //"]
        .iter()
        .fold(line.trim_start(), |line, mark| line.split(mark).next().unwrap_or(line));
    let code = code.replace("_000", "000");
    let words = words::of(&code);
    let mut amounts = Vec::from_iter(AMOUNTS.find(&words).map(|(amount, _)| amount));
    amounts.sort_by_key(|amount| amount.what);
    amounts.dedup_by_key(|amount| amount.what);
    let measured =
        |amount| measure(amount, &code, &words).map(|(setting, value)| (amount, setting, value));
    amounts.into_iter().filter_map(measured).collect()
}

/// A fingerprint of the line without its numbers and units, and the product of those.
fn measure(amount: &Amount, code: &str, words: &[Word]) -> Option<(u64, f64)> {
    let ends = words.iter().skip(1).map(|word| word.at as usize).chain([code.len()]);
    let (mut setting, mut factors) = (Vec::new(), Vec::new());
    for (word, end) in words.iter().zip(ends) {
        let text = code.get(word.at as usize..end)?.to_ascii_lowercase();
        let text = text.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let is_unit = |names| amount.is_time && !rest.is_empty() && listed(names, rest);
        let unit = UNITS.iter().find(|(names, _)| is_unit(names));
        factors.extend(digits.parse().ok().filter(|number: &f64| *number > 0.0));
        factors.extend(unit.map(|(_, seconds)| *seconds));
        if unit.is_none() && digits.is_empty() && !text.is_empty() {
            setting.push(word.id);
        }
    }
    (!factors.is_empty()).then(|| (fingerprint((amount.what, setting)), factors.iter().product()))
}
