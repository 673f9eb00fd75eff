//! Markdown from `templates/`, in which every value stays text.
//!
//! GitLab turns `@ada`, `#1`, addresses and even commit ids into mentions and links wherever they
//! stand outside code, and no backslash is sure to stop it. So only plain words are left bare, and
//! all else goes into code spans.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::base::text::printable;
use crate::base::{Context, Result, Username, figure};

/// No value is shown longer, so that one cannot crowd out a note.
const LONGEST_VALUE: usize = 600;

/// `templates` holds names and sources; the first is rendered, and may include the others.
///
/// A value is written as [`prose`] unless a filter has already made Markdown of it: `code`,
/// `mention`, or `link(url)` on a label.
pub fn render(
    templates: &[(&'static str, &'static str)],
    context: &impl Serialize,
) -> Result<String> {
    let mut environment = environment(templates)?;
    environment.set_formatter(|out, _, value| Ok(out.write_str(&escaped(value))?));
    environment
        .add_filter("code", |value: Value| Value::from_safe_string(code(&value.to_string())));
    environment
        .add_filter("mention", |name: String| Value::from_safe_string(mention(&name.into())));
    environment.add_filter("link", |label: Value, url: String| {
        Value::from_safe_string(link(&escaped(&label), &url))
    });
    let name = templates.first().map_or("", |(name, _)| name);
    environment.get_template(name).and_then(|it| it.render(Serde(context))).context(name)
}

/// The settings that every template of ours is written for.
pub(super) fn environment(
    templates: &[(&'static str, &'static str)],
) -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
    environment.set_syntax(syntax.build().context("cannot set up the templates")?);
    environment.add_filter("short", |amount: String| {
        amount.parse().map_or(amount, |amount| figure::short(amount).to_string())
    });
    for &(name, source) in templates {
        environment.add_template(name, source).context(name)?;
    }
    Ok(environment)
}

fn escaped(value: &Value) -> String {
    if value.is_safe() { value.to_string() } else { prose(&value.to_string()) }
}

/// A sentence of ours that may hold anybody's words. What it has in backticks stays code.
pub fn prose(text: &str) -> String {
    let text = one_line(text);
    let mut runs: Vec<(bool, String)> = Vec::new();
    for (index, stretch) in text.split('`').enumerate() {
        let quoted = index % 2 == 1;
        for word in stretch.split_inclusive(' ') {
            let (core, tail) = word.split_at(if quoted {
                word.len()
            } else {
                word.trim_end_matches([' ', '.', ',', ';', ':']).len()
            });
            for (is_code, piece) in [(quoted || !is_plain(core), core), (false, tail)] {
                match runs.last_mut() {
                    _ if piece.is_empty() => {}
                    // Bare pieces may touch only at a space: two could spell `www.a.test`.
                    Some((true, run)) if is_code => run.push_str(piece),
                    Some((false, run)) if !is_code && (run.ends_with(' ') || piece == tail) => {
                        run.push_str(piece)
                    }
                    Some((false, _)) if !is_code => runs.push((true, piece.to_owned())),
                    _ => runs.push((is_code, piece.to_owned())),
                }
            }
        }
    }
    let written: String =
        runs.iter().map(|(is_code, run)| if *is_code { span(run) } else { run.clone() }).collect();
    let written = written.trim();
    let after_number = written.trim_start_matches(|c: char| c.is_ascii_digit());
    // At the start of a line, `1. ` would open a list.
    if after_number != written && (after_number == "." || after_number.starts_with(". ")) {
        written.replacen('.', "\\.", 1)
    } else {
        written.to_owned()
    }
}

/// A word that neither Markdown nor GitLab makes anything of.
fn is_plain(word: &str) -> bool {
    let is_commit_id = |part: &str| part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit());
    let inner = |marks: &str, other: fn(char) -> bool| {
        word.starts_with(other)
            && word.ends_with(other)
            && word.chars().all(|c| other(c) || marks.contains(c))
    };
    !word.split(|c: char| !c.is_alphanumeric()).any(is_commit_id)
        && (word.is_empty()
            || inner("", char::is_alphanumeric)
            || inner("'-", char::is_alphabetic)
            || inner(".", |c| c.is_ascii_digit()))
}

/// The whole text as one code span.
pub fn code(text: &str) -> String {
    span(&one_line(text))
}

fn span(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A table's row is split at `|` before its code spans are found, so a look-alike takes its place.
fn one_line(text: &str) -> String {
    let text = printable(text);
    let mut line: String =
        text.chars().take(LONGEST_VALUE).map(|c| if c == '|' { '∣' } else { c }).collect();
    if text.chars().nth(LONGEST_VALUE).is_some() {
        line.push('…');
    }
    line
}

fn mention(name: &Username) -> String {
    // `@all` would notify the whole project.
    if name.is_account_or_group() && name.as_str() != "all" {
        format!("@{name}")
    } else {
        code(name.as_str())
    }
}

/// Only the label, if the address is not a web address.
fn link(label: &str, url: &str) -> String {
    let escaped = |c: char| match " ()<>[]`|\\\"".contains(c) {
        true => format!("%{:02X}", c as u8),
        false => c.to_string(),
    };
    match url::Url::parse(url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            format!("[{label}]({})", String::from_iter(url.as_str().chars().map(escaped)))
        }
        _ => label.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn plain_words_stay_bare_and_the_rest_becomes_code() {
        assert_eq!(
            prose("the run cost 5.3125 credits, over the limit of 5"),
            "the run cost 5.3125 credits, over the limit of 5"
        );
        assert_eq!(
            prose("list it under `exempt`, or ask @all"),
            "list it under `exempt`, or ask `@all`"
        );
        assert_eq!(
            prose("see www.example.com and deadbeef1."),
            "see `www.example.com` and `deadbeef1`."
        );
        assert_eq!(prose("a\n/merge"), "`a\\n/merge`");
    }

    #[test]
    fn a_number_opens_no_list() {
        assert_eq!(["1. a", "12.", "1.5 a"].map(prose), ["1\\. a", "12\\.", "1.5 a"]);
    }

    #[test]
    fn only_a_web_address_becomes_a_link() {
        assert_eq!(link("job", "javascript:alert(1)"), "job");
        assert_eq!(link("job", "https://example.com/a)b"), "[job](https://example.com/a%29b)");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Config::default() })]

        #[test]
        fn any_text_stays_one_table_cell_of_text(text in "([`|\\\\@#!~$%&<>*_\\[\\]():/. \n\r-]|www|a|1|http){0,24}") {
            for cell in [prose(&text), code(&text)] {
                let table = format!("| a | b |\n|---|---|\n| x {cell} | end |\n");
                let mut bare = String::new();
                for event in Parser::new_ext(&table, Options::all()) {
                    match event {
                        Event::Text(text) => bare += &text,
                        Event::Code(_) | Event::End(TagEnd::TableCell) => bare.push(' '),
                        Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell) | Event::End(_) => {}
                        other => prop_assert!(false, "{other:?} in {table}"),
                    }
                }
                prop_assert!(bare.ends_with("end "), "{table}");
                prop_assert!(!bare.contains(['@', '#', '!', '~', '$', '%', '&', '/', '<', '`']) && !bare.contains("www.a"), "{bare} in {table}");
            }
        }
    }
}
