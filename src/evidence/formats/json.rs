//! What the JSON formats share: one borrowing pass, lenient scalars, errors that quote nothing.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use memchr::memmem;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::format::{cut_off, malformed};
use crate::base::{Error, Result, limits};

thread_local! {
    /// Read so far from this thread's document. `{}` is two bytes there, and hundreds in memory.
    static OBJECTS: Cell<u64> = const { Cell::new(0) };
}

pub fn count_object<E: serde::de::Error>() -> Result<(), E> {
    OBJECTS.set(OBJECTS.get() + 1);
    limits::REPORT_ENTRIES.check(OBJECTS.get()).map_err(E::custom)
}

/// Parses a document whose format is known by the top-level `key`. `None` if the key is not there;
/// a file that does not even spell it is not parsed at all.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str, key: &str) -> Result<Option<T>> {
    if memmem::find(text.as_bytes(), format!("\"{key}\"").as_bytes()).is_none() {
        return Ok(None);
    }
    OBJECTS.set(0);
    let parsed = serde_json::from_str(text);
    limits::REPORT_ENTRIES.check(OBJECTS.get())?;
    match parsed {
        Ok(document) => Ok(Some(document)),
        Err(error) if has_key(text, key) => Err(explain(&error)),
        Err(_) => Ok(None),
    }
}

pub fn ends_early(text: &str) -> Option<Error> {
    (serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>())
        .find_map(Result::err)
        .filter(|error| error.is_eof())
        .map(|e| explain(&e))
}

fn explain(error: &serde_json::Error) -> Error {
    let (line, column) = (error.line() as u64, error.column() as u64);
    match error.classify() {
        Category::Eof => cut_off(line),
        Category::Data => malformed("a key is repeated, or its value has the wrong type", line),
        _ if error.to_string().starts_with("recursion limit") => limits::NESTING.exceeded(),
        _ => malformed("this is not valid JSON", line),
    }
    .at(line, column)
}

/// Other tools use the same keys for a count or a table: `npm audit` has `"vulnerabilities": {...}`.
fn is_ours(value: &str) -> bool {
    value.trim_start().starts_with(['[', '"', 'n'])
}

/// Whether a document that could not be parsed has `key` at its top.
fn has_key(text: &str, key: &str) -> bool {
    struct Search<'a>(&'a str, &'a mut Option<bool>);

    impl<'de> Visitor<'de> for Search<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
            while let Some(key) = map.next_key::<String>()? {
                *self.1 = (key == self.0).then_some(true);
                let value = map.next_value::<&RawValue>()?.get();
                if self.1.is_some() {
                    *self.1 = Some(is_ours(value));
                    break;
                }
            }
            Ok(())
        }
    }

    let mut parser = serde_json::Deserializer::from_str(text);
    let mut seen = None;
    let searched = parser.deserialize_map(Search(key, &mut seen));
    // Broken before the key: all that is left to go by is how the key is followed.
    seen.unwrap_or_else(|| {
        let quoted = format!("\"{key}\"");
        let mut values = text.split(&quoted).skip(1);
        searched.is_err()
            && values.any(|rest| rest.trim_start().strip_prefix(':').is_some_and(is_ours))
    })
}

/// A value that is decoded only if it is used. Producers differ on whether a number is quoted.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Scalar<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Scalar<'a> {
    /// A string's content, or a number or boolean as written. A blank string is no value.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let raw = self.0?.get();
        let text = match raw.strip_prefix('"').and_then(|raw| raw.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Cow::Borrowed(plain),
            Some(_) => Cow::Owned(serde_json::from_str(raw).ok()?),
            None if raw.starts_with(['{', '[']) => return None,
            None => Cow::Borrowed(raw),
        };
        Some(text).filter(|text| !text.trim().is_empty())
    }

    /// Empty where there is no value.
    pub fn string(self) -> String {
        self.text().unwrap_or_default().into_owned()
    }

    /// In bytes, as it is written.
    pub fn size(self) -> u64 {
        self.0.map_or(0, |raw| raw.get().len() as u64)
    }

    pub fn is(self, word: &str) -> bool {
        self.text().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
    }

    pub fn parse<T: std::str::FromStr>(self) -> Option<T> {
        self.text()?.trim().parse().ok()
    }

    pub fn line(self) -> Option<u32> {
        self.parse().filter(|line| *line > 0)
    }
}

/// A scalar in a list, where it counts as an object does.
pub struct Listed<'a>(pub Scalar<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Listed<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        count_object()?;
        Scalar::deserialize(deserializer).map(Self)
    }
}

/// For a field whose `null` means the same as its absence.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// For a field whose `null` differs from its absence.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Declares the parts of a document that are read. Any of them may be absent or `null`.
macro_rules! objects {
    ($case:literal; $($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, remote = "Self", rename_all = $case)]
        pub struct $name<'a> {$(
            #[serde(borrow, deserialize_with = "crate::evidence::formats::json::or_default")]
            $(#[$meta])*
            pub $field: $type,
        )*}

        impl<'de: 'a, 'a> serde::Deserialize<'de> for $name<'a> {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
                crate::evidence::formats::json::count_object()?;
                Self::deserialize(input)
            }
        }
    )*};
}
pub(super) use objects;
