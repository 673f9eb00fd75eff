//! Adds charter's includes to a pipeline file, and keeps every line that it has.

use serde_json::Value;

use super::ci_file::parse;
use super::syntax::one_or_many;

/// `addition` is an `include` list, and perhaps more keys after an empty line. `None` unless the
/// result is known to mean what the two mean together.
pub fn joined(source: &str, addition: &str) -> Option<String> {
    let (Value::Object(mut expected), Value::Object(added)) = (parse(source), parse(addition))
    else {
        return None;
    };
    let has_include = expected.contains_key("include");
    for (key, value) in added {
        let both = match expected.get(&key) {
            None => value,
            Some(old) if key == "include" => {
                [one_or_many(&value), one_or_many(old)].concat().into()
            }
            Some(_) => return None,
        };
        expected.insert(key, both);
    }
    let ending = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines = Vec::from_iter(source.lines().map(str::to_owned));
    let mut rest = addition;
    if has_include {
        let (includes, keys) = addition.split_once("\n\n").unwrap_or((addition, ""));
        let at = 1 + lines.iter().position(|line| line.starts_with("include:"))?;
        let first = lines[at..].iter().find(|line| line.trim_start().starts_with('-'))?;
        let indent = " ".repeat(first.len() - first.trim_start().len());
        let entries = includes.lines().filter_map(|line| line.strip_prefix("  "));
        lines.splice(at..at, entries.map(|line| format!("{indent}{line}")));
        rest = keys;
    }
    if !rest.is_empty() {
        lines.extend([""].into_iter().chain(rest.lines()).map(str::to_owned));
    }
    let text = lines.join(ending) + ending;
    let is_whole = !source.contains(char::REPLACEMENT_CHARACTER);
    (is_whole && parse(&text) == Value::Object(expected)).then_some(text)
}
