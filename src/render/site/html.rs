//! HTML from `templates/site/`, in which every value stays text.

use std::borrow::Cow;

use minijinja::Environment;
use minijinja::value::{Serde, Value};
use rust_decimal::{Decimal, RoundingStrategy};
use serde::Serialize;

use super::rules::in_words;
use crate::base::figure::short;
use crate::base::text::printable;
use crate::base::{Context, Result};
use crate::render::markdown;

const SOURCES: [(&str, &str); 8] = [
    ("base.html", include_str!("../../../templates/site/base.html.j2")),
    ("list.html", include_str!("../../../templates/site/list.html.j2")),
    ("overview.html", include_str!("../../../templates/site/overview.html.j2")),
    ("chosen.html", include_str!("../../../templates/site/chosen.html.j2")),
    ("totals.html", include_str!("../../../templates/site/totals.html.j2")),
    ("workings.html", include_str!("../../../templates/site/workings.html.j2")),
    ("receipt.html", include_str!("../../../templates/site/receipt.html.j2")),
    ("badge.svg", include_str!("../../../templates/site/badge.svg.j2")),
];

pub struct Templates(Environment<'static>);

impl Templates {
    /// A value is escaped unless a filter has made HTML of it: `prose`, or `link(url)` on a label.
    pub fn new() -> Result<Self> {
        let mut environment = markdown::environment(&SOURCES)?;
        environment.set_formatter(|out, _, value| {
            Ok(match value.as_str() {
                Some(html) if value.is_safe() => out.write_str(html),
                Some(text) => out.write_str(&escaped(text)),
                None => out.write_str(&escaped(&value.to_string())),
            }?)
        });
        environment.add_filter("prose", |text: &str| Value::from_safe_string(prose(text)));
        environment.add_filter("link", |label: &str, url: Option<&str>| {
            Value::from_safe_string(link(label, url.unwrap_or_default()))
        });
        environment.add_filter("in_words", |rule: &str| rule.parse().map_or("", in_words));
        Ok(Self(environment))
    }

    pub fn render(&self, name: &str, context: &impl Serialize) -> Result<String> {
        self.0.get_template(name).and_then(|template| template.render(Serde(context))).context(name)
    }
}

/// Fit for an element and for a quoted attribute.
fn escaped(text: &str) -> Cow<'_, str> {
    let is_plain = |byte| matches!(byte, b' '..=b'~') && !b"<>&'\"".contains(&byte);
    if text.bytes().all(is_plain) {
        text.into()
    } else {
        quick_xml::escape::escape(printable(text))
    }
}

/// What a sentence has in backticks is code.
fn prose(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    for (text, [open, close]) in
        text.split('`').zip([["", ""], ["<code>", "</code>"]].iter().cycle())
    {
        html.extend([*open, &escaped(text), close]);
    }
    html
}

fn link(label: &str, url: &str) -> String {
    match url::Url::parse(url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            ["<a href=\"", &escaped(url.as_str()), "\">", &prose(label), "</a>"].concat()
        }
        _ => prose(label),
    }
}

/// Rounded to `places`, with its thousands marked. Something never shows as nothing.
pub fn figure(exact: Decimal, places: u32) -> String {
    let mut value = exact.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    if value.is_zero() && !exact.is_zero() {
        return short(exact).to_string();
    }
    value.rescale(places);
    let mut text = value.to_string();
    let whole = text.find('.').unwrap_or(text.len());
    (1..whole).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}

pub fn dollars(value: Decimal) -> String {
    format!("${}", figure(value, 2))
}

pub fn credits(value: Decimal) -> String {
    figure(value, if value.is_integer() { 0 } else { 2 })
}

pub fn grams(value: Decimal) -> String {
    match value {
        _ if value >= Decimal::ONE_THOUSAND => {
            format!("{} kg", figure(value / Decimal::ONE_THOUSAND, 1))
        }
        _ => format!("{} g", figure(value, if value < Decimal::TEN { 1 } else { 0 })),
    }
}

/// A sum that lacks the unknown part of some runs.
pub fn at_least(known: Decimal, unknown_runs: u64, show: fn(Decimal) -> String) -> String {
    match unknown_runs {
        0 => show(known),
        _ if known.is_zero() => "unknown".to_owned(),
        _ => format!("≥ {}", show(known)),
    }
}

#[cfg(test)]
mod tests {
    use rust_decimal::dec;

    use super::*;

    #[test]
    fn figures_read_as_people_write_them() {
        let amounts = [dec!(0), dec!(5.3125), dec!(999.995), dec!(1234567)];
        assert_eq!(amounts.map(dollars), ["$0.00", "$5.31", "$1,000.00", "$1,234,567.00"]);
        assert_eq!([dec!(0.33), dec!(21.55), dec!(2160)].map(grams), ["0.3 g", "22 g", "2.2 kg"]);
        assert_eq!([dollars(dec!(0.00072)), credits(dec!(1200))], ["$0.00072", "1,200"]);
    }
}
