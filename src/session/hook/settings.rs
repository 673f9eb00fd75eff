//! Adds to a JSON file by inserting text, so that its order, layout and comments stay as they are.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::json;
use serde_json::value::RawValue;

use crate::base::text::offset_in;
use crate::base::{Error, Result};

const MEND_IT: &str = "mend the file, and run this again";

pub struct Settings {
    text: String,
    /// One level of indentation.
    indent: String,
    newline: &'static str,
}

impl Settings {
    pub fn new(text: &str) -> Self {
        let is_empty = without_comments(text).trim().is_empty();
        let text = if is_empty { format!("{text}{{}}\n") } else { text.to_owned() };
        let indent = text.lines().find_map(|line| {
            let (indent, _) = line.split_once('"')?;
            (!indent.is_empty() && indent.trim().is_empty()).then_some(indent)
        });
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Self { indent: indent.unwrap_or("  ").to_owned(), newline, text }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// False if the event has a hook with this command already.
    pub fn add_hook(&mut self, event: &str, matcher: Option<&str>, command: &str) -> Result<bool> {
        let hooks = self.member(0..self.text.len(), "hooks", "{}", 1)?;
        let list = self.member(hooks, event, "[]", 2)?;
        if without_comments(&self.text[list.clone()]).contains(command) {
            return Ok(false);
        }
        let (step, command) = (&self.indent, json!(command));
        let matcher = matcher.map(|tools| format!("\n{step}\"matcher\": {},", json!(tools)));
        let entry = format!(
            "{{{}\n{step}\"hooks\": [{{ \"type\": \"command\", \"command\": {command} }}]\n}}",
            matcher.unwrap_or_default()
        );
        self.append(list, &entry, 3);
        Ok(true)
    }

    /// Where the object at `object` has the value of `key`, which is added as `empty` if need be.
    fn member(
        &mut self,
        object: Range<usize>,
        key: &str,
        empty: &str,
        depth: usize,
    ) -> Result<Range<usize>> {
        let json = without_comments(&self.text);
        let members: HashMap<String, &RawValue> = serde_json::from_str(&json[object.clone()])
            .map_err(|error| {
                Error::new(format_args!("it is not a JSON object: {error}")).remedy(MEND_IT)
            })?;
        let Some(value) = members.get(key).map(|value| value.get()) else {
            let end = self.append(object, &format!("{}: {empty}", json!(key)), depth);
            return Ok(end - empty.len()..end);
        };
        if value.get(..1) != empty.get(..1) {
            let problem = format!("`{key}` is not of the form {}...{}", &empty[..1], &empty[1..]);
            return Err(Error::new(problem).remedy(MEND_IT));
        }
        let start = offset_in(&json, value);
        Ok(start..start + value.len())
    }

    /// Makes `item` the last of an object or list, and gives the place at which the item ends.
    fn append(&mut self, container: Range<usize>, item: &str, depth: usize) -> usize {
        let json = without_comments(&self.text);
        let closer = json[..container.end].trim_end().len() - 1;
        let last_value = json[..closer].trim_end();
        // A comment after the last value stays on that value's line.
        let at = self.text[..closer].trim_end().len();
        let margin = |depth| format!("{}{}", self.newline, self.indent.repeat(depth));
        let line = format!("\n{item}").replace('\n', &margin(depth));
        self.text.replace_range(at..closer, &(line.clone() + &margin(depth - 1)));
        let comma = if last_value.ends_with(['{', '[']) { "" } else { "," };
        self.text.insert_str(last_value.len(), comma);
        at + comma.len() + line.len()
    }
}

/// Gemini CLI allows comments. Each becomes spaces, so that every value keeps its place.
fn without_comments(text: &str) -> String {
    let (mut json, mut rest) = (String::with_capacity(text.len()), text);
    let (mut is_in_string, mut is_escaped) = (false, false);
    while let Some(next) = rest.chars().next() {
        let comment = match rest.get(..2) {
            Some("//") if !is_in_string => rest.find('\n').unwrap_or(rest.len()),
            Some("/*") if !is_in_string => rest[2..].find("*/").map_or(0, |end| end + 4),
            _ => 0,
        };
        if comment > 0 {
            json.extend(rest[..comment].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            json.push(next);
            is_in_string ^= next == '"' && !is_escaped;
            is_escaped = next == '\\' && !is_escaped;
        }
        rest = &rest[comment.max(next.len_utf8())..];
    }
    json
}
