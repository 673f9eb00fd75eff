//! Tells a change's own `BREAKING CHANGE:` footer from one that its description only quotes.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

const TOKENS: [&str; 2] = ["BREAKING CHANGE:", "BREAKING-CHANGE:"];
/// What people write into a template's footer when nothing breaks.
const DENIALS: &str = "none|no|n/a|na|nil|nothing|false|no breaking change|no breaking changes";
/// How the next part of a description starts, after a footer that was left empty.
const OTHER_PARTS: &str = "#|- [|/|closes |fixes |refs|signed-off-by:|co-authored-by:|breaking";
const QUOTING_ELEMENTS: [&str; 4] = ["details", "blockquote", "pre", "code"];

pub fn declares_breaking_change(description: &str) -> bool {
    if !TOKENS.iter().any(|token| description.contains(token)) {
        return false;
    }
    let text = without_fenced_quotes(&without_renovate_notes(description));
    let text = blank_out(&text, quoted_ranges(&text));
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines.iter().enumerate().any(|(at, line)| {
        match TOKENS.iter().find_map(|token| line.strip_prefix(token)).map(str::trim) {
            Some("") => lines.get(at + 1).is_some_and(|next| {
                let next = next.trim().to_lowercase();
                is_filled_in(&next) && !OTHER_PARTS.split('|').any(|part| next.starts_with(part))
            }),
            Some(value) => is_filled_in(value),
            None => false,
        }
    })
}

fn is_filled_in(value: &str) -> bool {
    let is_placeholder = [('<', '>'), ('[', ']'), ('(', ')'), ('{', '}')].iter().any(|&(a, b)| {
        let inner = value.strip_prefix(a).and_then(|rest| rest.strip_suffix(b));
        inner.is_some_and(|inner| !inner.contains(b))
    });
    let words = value.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    !is_placeholder && !words.is_empty() && !DENIALS.split('|').any(|denial| denial == words)
}

/// Renovate pastes other projects' notes between two headings. Their own tags may not balance.
fn without_renovate_notes(text: &str) -> String {
    let is_renovates =
        text.contains("contains the following updates") || text.contains("renovate-");
    match text.split_once("### Release Notes") {
        Some((before, notes)) if is_renovates => {
            let after = notes.rsplit_once("\n### Configuration").map_or("", |(_, after)| after);
            format!("{before}{after}")
        }
        _ => text.to_owned(),
    }
}

/// Some hosts quote whatever stands between two lines of `>>>`.
fn without_fenced_quotes(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let unquoted = lines.split(|line| line.trim() == ">>>").step_by(2);
    unquoted.map(|part| part.join("\n") + "\n\n").collect()
}

/// Block quotes, code, HTML comments and the quoting HTML elements.
fn quoted_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    // The start of each element that is open, and whether it is a block.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut at = 0;
    for (event, range) in Parser::new(text).into_offset_iter() {
        let is_block = matches!(event, Event::Start(Tag::HtmlBlock));
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)) => ranges.push(range),
            Event::Code(_) if text[range.clone()].contains('\n') => ranges.push(range),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                // A comment may have run on into this piece.
                at = at.max(range.start);
                while let Some(start) = text.get(at..range.end).and_then(|rest| rest.find('<')) {
                    let (start, tag) = (at + start, &text[at + start + 1..]);
                    at = start + 1;
                    if tag.starts_with("!--") {
                        at = tag.find("-->").map_or(text.len(), |end| at + end + "-->".len());
                        ranges.push(start..at);
                    } else if names_quoting_element(tag) {
                        open.push((start, is_block));
                    } else if tag.strip_prefix('/').is_some_and(names_quoting_element) {
                        ranges.extend(open.pop().map(|(opened, _)| opened..start));
                    }
                }
            }
            _ => {}
        }
    }
    // A block that is never closed was cut off. A tag in a sentence is only mentioned.
    let unclosed = open.into_iter().find(|(_, is_block)| *is_block);
    ranges.extend(unclosed.map(|(start, _)| start..text.len()));
    ranges
}

fn names_quoting_element(tag: &str) -> bool {
    let name = tag.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    QUOTING_ELEMENTS.iter().any(|element| element.eq_ignore_ascii_case(name))
}

/// Keeps the line breaks, and puts a space for the rest, so nothing moves to a line's start.
fn blank_out(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut kept, mut at) = (String::new(), 0);
    for range in ranges {
        if range.end > at {
            let start = range.start.max(at);
            kept += &text[at..start];
            kept.extend(text[start..range.end].chars().map(|c| if c == '\n' { c } else { ' ' }));
            at = range.end;
        }
    }
    kept + &text[at..]
}
