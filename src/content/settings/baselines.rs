//! A list of known faults that only gets shorter. Some linters fail on an entry that no longer
//! matches, so whoever mends a fault has to take it out.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::text::listed;

/// Files that hold nothing else.
const BASELINES: &str = "psalm-baseline.xml detekt-baseline.xml lint-baseline.xml baseline.xml \
    phpstan-baseline.php .rubocop_todo.yml eslint-suppressions.json";

/// Among PHPStan's other settings, they stand under this key.
const KEY: &str = "ignoreErrors:";

const EMPTY_NEON: &str = "parameters:\n\tignoreErrors:";

/// Before the number of faults that an entry allows.
const COUNTS: [&str; 4] = ["count:", "\"count\":", "'count' =>", "Max:"];

/// Each entry is known by a hash of its lines and of the entry around it.
#[derive(Default)]
struct Settings {
    allowed: HashMap<u64, u64>,
    others: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Block {
    indent: usize,
    entry: u64,
    holds_allowances: bool,
}

/// Whether the file can go, and take nothing but allowances with it.
pub fn can_go(name: &str, text: &str) -> bool {
    let others = |text| Settings::of(text, false).others;
    listed(BASELINES, name) || name == "phpstan-baseline.neon" && others(text) == others(EMPTY_NEON)
}

pub fn only_shrink(name: &str, old: &str, new: &str) -> bool {
    // To take out the marks of a comment would bring its entries back.
    if old.contains("<!--") || name.ends_with(".php") && old.contains("\n/*") {
        return false;
    }
    let [old, new] = [old, new].map(|text| Settings::of(text, listed(BASELINES, name)));
    let is_within = |(entry, count)| old.allowed.get(entry).is_some_and(|most| count <= most);
    !old.allowed.is_empty() && old.others == new.others && new.allowed.iter().all(is_within)
}

impl Settings {
    fn of(text: &str, is_baseline: bool) -> Self {
        // RuboCop runs a template's tags even in a comment.
        let is_idle = |text: &str| text.is_empty() || text.starts_with('#') && !text.contains("<%");
        let lines = text.lines().map(|line| (line.len() - line.trim_start().len(), said(line)));
        let mut lines = lines.filter(|(_, text)| !is_idle(text)).peekable();
        let (mut settings, mut around) = (Self::default(), Vec::<Block>::new());
        while let Some((indent, first)) = lines.next() {
            around.truncate(around.partition_point(|block| block.indent < indent));
            let is_allowance = around.last().map_or(is_baseline, |block| block.holds_allowances);
            let (mut hasher, mut count) = (DefaultHasher::new(), 1);
            around.last().map(|block| block.entry).hash(&mut hasher);
            // An item that loses its `path` applies everywhere, so it counts only as a whole.
            let is_item = first.starts_with(['-', '$']);
            let rest = std::iter::from_fn(|| lines.next_if(|it| is_item && it.0 > indent));
            for text in [first].into_iter().chain(rest.map(|it| it.1)) {
                let counted = counted(text).filter(|_| is_allowance);
                counted.map_or(text, |(key, _)| key).hash(&mut hasher);
                count = counted.map_or(count, |(_, count)| count);
            }
            let entry = hasher.finish();
            match is_allowance {
                true => *settings.allowed.entry(entry).or_default() += u64::from(count),
                false => settings.others.push(entry),
            }
            around.push(Block { indent, entry, holds_allowances: is_allowance || first == KEY });
        }
        settings
    }
}

/// Without what changes when the tool writes a shorter list.
fn said(line: &str) -> &str {
    match line.trim().trim_end_matches(',') {
        "{}" => "{",
        "ignoreErrors: []" => KEY,
        "<CurrentIssues/>" | "<CurrentIssues></CurrentIssues>" => "<CurrentIssues>",
        text if text.starts_with("<files ") && !text[1..].contains('<') => "<files>",
        text => text,
    }
}

fn counted(text: &str) -> Option<(&'static str, u32)> {
    COUNTS.into_iter().find_map(|key| Some((key, text.strip_prefix(key)?.trim().parse().ok()?)))
}
