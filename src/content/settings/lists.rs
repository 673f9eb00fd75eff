//! A linter's settings that gain rules or lose exceptions, and change in nothing else.

use std::collections::HashSet;

use crate::base::text::listed;

/// Keys whose lists ask for more as they grow, and keys whose lists ask for less.
const ASKING: &str = "enable select extend-select opt_in_rules";
const WAIVING: &str =
    "disable disabled_rules exclude Exclude excluded excludes ignore extend-ignore";

const QUOTES: [char; 2] = ['"', '\''];

/// An item or a rule comes with the number of other lines above it, which tells its place.
#[derive(Default)]
struct Settings<'a> {
    asked: HashSet<(usize, &'a str)>,
    waived: HashSet<(usize, &'a str)>,
    /// As in ESLint's `eqeqeq: "error"`.
    errors: HashSet<(usize, &'a str)>,
    other_lines: Vec<&'a str>,
}

pub fn only_ask_for_more(old_text: &str, new_text: &str) -> bool {
    let (old, new) = (Settings::of(old_text), Settings::of(new_text));
    // A second entry for a rule would take the place of the first, and of its options.
    let named: HashSet<_> = items(old_text).collect();
    old.other_lines == new.other_lines
        && old.asked.is_subset(&new.asked)
        && new.waived.is_subset(&old.waived)
        && old.errors.is_subset(&new.errors)
        && new.errors.difference(&old.errors).all(|(_, rule)| !named.contains(rule))
}

impl<'a> Settings<'a> {
    fn of(text: &'a str) -> Self {
        let (mut settings, mut list, mut rules_indent) = (Self::default(), "", None);
        for line in text.lines().map(|line| line.trim_end_matches([',', ' '])) {
            let (head, value) = line.split_once([':', '=']).unwrap_or(("", line));
            let (key, value) = (head.trim().trim_matches(QUOTES), value.trim());
            let indent = line.len() - line.trim_start().len();
            rules_indent = rules_indent.filter(|rules| indent > *rules);
            if key.trim_start_matches(['{', '"', ' ']) == "rules" {
                rules_indent = Some(indent);
            } else if rules_indent.is_some()
                && !key.is_empty()
                && value.trim_matches(QUOTES) == "error"
                && is_plain(key)
            {
                settings.errors.insert((settings.other_lines.len(), key));
                continue;
            }
            let holds_items = match key {
                "" => value.starts_with(['-', ']', '"', '\'']),
                _ => value.is_empty() || value.starts_with('['),
            };
            list = if key.is_empty() { list } else { key };
            let Self { asked, waived, other_lines, .. } = &mut settings;
            let set =
                [(ASKING, asked), (WAIVING, waived)].into_iter().find(|it| listed(it.0, list));
            match set.filter(|_| holds_items && is_plain(value)) {
                Some((_, set)) => {
                    other_lines.extend(Some(head).filter(|head| !head.is_empty()));
                    set.extend(items(value).map(|item| (other_lines.len(), item)));
                }
                None => other_lines.push(line),
            }
        }
        settings
    }
}

fn is_in_item(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-/@.*".contains(c)
}

/// It has no comment, negation or code in it. JavaScript's comments look like globs.
fn is_plain(text: &str) -> bool {
    let has_comment =
        text.split(QUOTES).step_by(2).any(|it| it.contains("//") || it.contains("/*"));
    text.chars().all(|c| is_in_item(c) || " ,[]\"'".contains(c))
        && !QUOTES.iter().all(|quote| text.contains(*quote))
        && !has_comment
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_item(c)).filter(|item| !matches!(*item, "" | "-"))
}
