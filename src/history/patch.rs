//! Edits a charter's text as a person would, leaving its comments and layout alone.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde_saphyr::granit_parser::{Event, Parser, StructureStyle};

use crate::base::{Error, Result};

const CONTEXT_LINES: u32 = 3;

/// Where the deepest of the keys that exists has its value.
enum Place {
    /// The bytes of a scalar.
    Value(Range<usize>),
    /// Just after the `{` of a mapping.
    Flow { at: usize, is_empty: bool },
    /// The end of a block mapping's last entry, and the column of its keys.
    Block { end: usize, indent: usize },
}

/// The source with `value` under `keys`, which are made where they are missing.
pub fn set(source: &str, keys: &[&str], value: &str) -> Result<String> {
    let (found, place) = find(source, keys).ok_or_else(|| {
        Error::new(format_args!("cannot propose a value for `{}`", keys.join(".")))
            .remedy("write the section out as a plain mapping, without an alias")
    })?;
    let missing: Vec<_> = keys[found..].iter().map(|key| quoted(key)).collect();
    let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let inline = |keys: &[String]| {
        keys.iter().rev().fold(value.to_owned(), |inner, key| format!("{{{key}: {inner}}}"))
    };
    let (range, text) = match place {
        Place::Value(range) if range.is_empty() => {
            let colon = source[..range.start].rfind(':').map_or(range.start, |at| at + 1);
            let after =
                if source[range.start..].starts_with(':') { range.start + 1 } else { colon };
            (after..after, format!(" {}", inline(&missing)))
        }
        Place::Value(range) => (with_its_reason(source, range), inline(&missing)),
        Place::Flow { at, is_empty } => {
            let entry = inline(&missing);
            let comma = if is_empty { "" } else { ", " };
            (at..at, format!("{}{comma}", &entry[1..entry.len() - 1]))
        }
        Place::Block { end, indent } => {
            let lines = (missing.iter().enumerate())
                .map(|(depth, key)| format!("{newline}{}{key}:", " ".repeat(indent + 2 * depth)));
            let end = source[..end].trim_end().len();
            let end = source[end..].find(['\r', '\n']).map_or(source.len(), |rest| end + rest);
            (end..end, format!("{} {value}", lines.collect::<String>()))
        }
    };
    let mut edited = source.to_owned();
    edited.replace_range(range, &text);
    Ok(edited)
}

/// A value and the comment after it, if that repeats the value and so would not fit another.
fn with_its_reason(source: &str, value: Range<usize>) -> Range<usize> {
    let rest = source[value.end..].split(['\r', '\n']).next().unwrap_or_default();
    let repeats = |comment: &str| comment.split(' ').any(|word| word == &source[value.clone()]);
    let is_stale = rest.trim_start().strip_prefix('#').is_some_and(repeats);
    value.start..value.end + if is_stale { rest.len() } else { 0 }
}

fn quoted(key: &str) -> String {
    if key.starts_with('/') { format!("\"{key}\"") } else { key.to_owned() }
}

/// How many of the keys exist, and the place of the last one's value.
fn find(source: &str, keys: &[&str]) -> Option<(usize, Place)> {
    let events: Vec<_> = Parser::new_from_str(source).collect::<Result<_, _>>().ok()?;
    let is_node = |event: &Event<'_>| {
        nesting(event) != 0 || matches!(event, Event::Scalar { .. } | Event::Alias { .. })
    };
    let events: Vec<_> = events.into_iter().filter(|(event, _)| is_node(event)).collect();
    let after = |node: usize| {
        let mut depth = 0;
        let length = events.get(node..)?.iter().position(|(event, _)| {
            depth += nesting(event);
            depth == 0
        });
        Some(node + length? + 1)
    };
    let mut node = 0;
    'keys: for found in 0..=keys.len() {
        let (event, span) = events.get(node)?;
        let style = match event {
            Event::Scalar { .. } => return Some((found, Place::Value(span.byte_range()?))),
            Event::MappingStart { style, .. } => style,
            _ => return None,
        };
        let (first, end) = (node + 1, after(node)? - 1);
        let mut key = first;
        while key < end {
            if matches!(&events[key].0, Event::Scalar { value, .. } if Some(&value.as_ref()) == keys.get(found))
            {
                node = after(key)?;
                continue 'keys;
            }
            key = after(after(key)?)?;
        }
        keys.get(found)?;
        if *style == StructureStyle::Flow {
            let start = span.start.byte_offset()?;
            let at = start + source[start..].find('{')? + 1;
            return Some((found, Place::Flow { at, is_empty: first == end }));
        }
        // The ends of block collections take no room, and lie at whatever comes next.
        let (_, last) = events[first..end].iter().rfind(|(_, span)| !span.is_empty())?;
        let indent = events[first].1.start.col();
        return Some((found, Place::Block { end: last.end.byte_offset()?, indent }));
    }
    None
}

fn nesting(event: &Event<'_>) -> i32 {
    match event {
        Event::MappingStart { .. } | Event::SequenceStart { .. } => 1,
        Event::MappingEnd { .. } | Event::SequenceEnd { .. } => -1,
        _ => 0,
    }
}

/// A patch that `git apply` takes; empty if nothing differs. `old` is none for a new file.
pub fn unified(name: &str, old: Option<&str>, new: &str) -> String {
    let input = InternedInput::new(old.unwrap_or_default(), new);
    let hunks: Vec<_> = Diff::compute(Algorithm::Myers, &input).hunks().collect();
    let from = old.map_or("/dev/null".to_owned(), |_| format!("a/{name}"));
    let mut patch =
        if hunks.is_empty() { String::new() } else { format!("--- {from}\n+++ b/{name}\n") };
    for group in hunks.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT_LINES) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let above = first.before.start.min(CONTEXT_LINES);
        let below = (input.before.len() as u32 - last.before.end).min(CONTEXT_LINES);
        let extent = |start: u32, end: u32| {
            let length = end + below - (start - above);
            format!("{},{length}", start - above + u32::from(length > 0))
        };
        let (before, after) = (
            extent(first.before.start, last.before.end),
            extent(first.after.start, last.after.end),
        );
        patch += &format!("@@ -{before} +{after} @@\n");
        let mut show = |sign: char, lines: Range<u32>| {
            let side = if sign == '+' { &input.after } else { &input.before };
            for token in &side[lines.start as usize..lines.end as usize] {
                let line = input.interner[*token];
                let unended =
                    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                patch += &format!("{sign}{line}{unended}");
            }
        };
        let mut shown = first.before.start - above;
        for hunk in group {
            show(' ', shown..hunk.before.start);
            show('-', hunk.before.clone());
            show('+', hunk.after.clone());
            shown = hunk.before.end;
        }
        show(' ', shown..shown + below);
    }
    patch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_set_in_the_layout_that_the_file_has() {
        for (before, after) in [
            ("# é\nb:\n  r: 40 # why\n", "# é\nb:\n  r: 9 # why\n"),
            ("b: {f: 1, r: \"40\"}\n", "b: {f: 1, r: 9}\n"),
            ("b:\r\n  r: 40 # most scored 40 or less\r\n", "b:\r\n  r: 9\r\n"),
            ("b: {f: 1}\n", "b: {r: 9, f: 1}\n"),
            ("b: {}\n", "b: {r: 9}\n"),
            (
                "b:\n    f: [1] # why\n\n# next\nc: 1\n",
                "b:\n    f: [1] # why\n    r: 9\n\n# next\nc: 1\n",
            ),
            ("b:\n  f:\n    - x\n# next\nc: 1\n", "b:\n  f:\n    - x\n  r: 9\n# next\nc: 1\n"),
            ("b:\nc: 1\n", "b: {r: 9}\nc: 1\n"),
            ("b: # note: none\nc: 1\n", "b: {r: 9} # note: none\nc: 1\n"),
            ("a: {b: {r: 1}}\r\n", "a: {b: {r: 1}}\r\nb:\r\n  r: 9\r\n"),
            ("a: |\n  text\n", "a: |\n  text\nb:\n  r: 9\n"),
            ("a: 1", "a: 1\nb:\n  r: 9"),
        ] {
            assert_eq!(set(before, &["b", "r"], "9").unwrap(), after);
        }
        assert!(set("a: &x {r: 1}\nb: *x\n", &["b", "r"], "9").is_err());
    }
}
