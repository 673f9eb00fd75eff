//! The keys of a JSON record, by which its format is recognised even when it is cut off.

use std::collections::HashSet;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// A report keyed by file name could otherwise fill memory.
const MOST_KEYS: usize = 10_000;

#[derive(Default)]
pub struct Outline<'a> {
    json: &'a [u8],
    keys: HashSet<String>,
    nested_keys: HashSet<String>,
    kind: String,
    is_damaged: bool,
    /// The record itself, or the first of a list, if that is a string.
    string: Option<String>,
}

impl<'a> Outline<'a> {
    /// Of an object, or of all the objects in an array.
    pub fn of(json: &'a [u8]) -> Self {
        let mut outline = Self { json, ..Self::default() };
        let walk = Walk { outline: &mut outline, depth: 0, is_kind: false };
        // What came before a fault is kept. The fault itself is for the format's reader to find.
        let walked = walk.deserialize(&mut serde_json::Deserializer::from_slice(json));
        outline.is_damaged = walked.is_err() && !outline.is_empty();
        outline
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    pub fn has_only(&self, keys: &[&str]) -> bool {
        self.keys.iter().all(|key| keys.contains(&key.as_str()))
    }

    /// For a record that is not an object: its text, without quotes.
    pub fn text(&self) -> &[u8] {
        self.string
            .as_ref()
            .map_or(self.json.strip_prefix(b"\"").unwrap_or(self.json), String::as_bytes)
    }

    /// Past a fault, a key can only be looked for as text.
    pub fn has_at_any_depth(&self, key: &str) -> bool {
        self.has(key)
            || self.nested_keys.contains(key)
            || self.is_damaged && self.mentions(&format!("\"{key}\""))
    }

    /// Anywhere, inside strings too.
    pub fn mentions(&self, text: &str) -> bool {
        memchr::memmem::find(self.json, text.as_bytes()).is_some()
    }

    /// The value of `type`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }
}

struct Walk<'a, 'json> {
    outline: &'a mut Outline<'json>,
    depth: usize,
    is_kind: bool,
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.outline.nested_keys.len() >= MOST_KEYS && self.depth > 0 && !self.is_kind {
            return deserializer.deserialize_ignored_any(self);
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($method:ident($($value:ty)?))*) => {
        $(fn $method<E: Error>(self $(, _: $value)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    pass_over!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64));

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        if self.is_kind && self.outline.kind.is_empty() {
            text.clone_into(&mut self.outline.kind);
        }
        if self.depth == 0 {
            self.outline.string.get_or_insert_with(|| text.to_owned());
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { outline, depth, .. } = self;
        while items.next_element_seed(Walk { outline, depth, is_kind: false })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Self { outline, depth, .. } = self;
        while let Some(key) = entries.next_key::<String>()? {
            let is_kind = depth == 0 && key == "type";
            let keys = if depth == 0 { &mut outline.keys } else { &mut outline.nested_keys };
            if keys.len() < MOST_KEYS {
                keys.insert(key);
            }
            entries.next_value_seed(Walk { outline, depth: depth + 1, is_kind })?;
        }
        Ok(())
    }
}
