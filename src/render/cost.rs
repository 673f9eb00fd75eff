//! The terminal block that explains a run's spend and carbon.

use rust_decimal::Decimal;

use super::terminal::{CAUTION, FAINT, STRONG, paint, table};
use crate::base::figure::{short, with_cents};
use crate::base::text::{count, printable};
use crate::spend::{Billing, Carbon, Cost, Line, RateSource};

/// Empty when nothing was used. What is unknown is left to the verdict's breaches and notes.
pub fn explain(cost: &Cost) -> String {
    let carbon = cost
        .carbon
        .iter()
        .filter(|carbon| !carbon.parts.is_empty())
        .map(|it| carbon(it, cost.at_least));
    let blocks: Vec<_> = spend(cost).into_iter().chain(carbon).collect();
    blocks.join("\n")
}

pub(super) fn spend(cost: &Cost) -> Option<String> {
    if cost.lines.is_empty() {
        return None;
    }
    let basis = format!(
        "an estimate at list price, 1 credit = ${}, tables of {}",
        with_cents(cost.usd_per_credit),
        printable(&cost.tables)
    );
    let mut out = format!("{}  {}\n", paint(STRONG, "Spend"), paint(FAINT, basis));
    out += &table(&cost.lines.iter().map(line).collect::<Vec<_>>());
    out += &cautions(cost);
    for note in &cost.notes {
        out += &format!("  {}\n", paint(FAINT, printable(note)));
    }
    Some(out)
}

/// Why the figures may be far too low.
pub(super) fn cautions(cost: &Cost) -> String {
    let running = cost.provisional.then_some("provisional: a session is still running");
    let reasons = running.into_iter().chain(cost.missing.iter().map(|it| it.problem.as_str()));
    reasons.map(|why| format!("  {}\n", paint(CAUTION, printable(why)))).collect()
}

fn line(line: &Line) -> Vec<String> {
    let calls = line.calls.filter(|calls| *calls > 0).map(|calls| count(calls, "call"));
    let tokens = line.tokens.map(|tokens| format!("{} tokens", thousands(tokens.total())));
    let searches = line.tokens.map(|tokens| tokens.web_searches).filter(|n| *n > 0);
    let searches = searches.map(|n| format!("{n} web search{}", if n == 1 { "" } else { "es" }));
    let unit = match line.billing {
        Billing::Calls => "Duo calls",
        Billing::Tokens => "API tokens",
    };
    let rate = match (line.rate, &line.priced_as) {
        (Some(RateSource::Charter), _) => " at the charter's rate".to_owned(),
        (Some(RateSource::Fallback), _) => " at the fallback rate".to_owned(),
        (Some(RateSource::Log), _) => " as the log states".to_owned(),
        (_, Some(model)) => format!(" as {unit}, at the rate of {model}"),
        _ => format!(" as {unit}"),
    };
    let bound = if line.at_least { "at least " } else { "" };
    let price = match line.billing {
        Billing::Calls => line.credits.map(credits),
        Billing::Tokens => line.usd.map(|usd| format!("${}", with_cents(short(usd)))),
    };
    let price = price.map_or_else(
        || paint(CAUTION, format_args!("no price as {unit}")),
        |price| format!("{bound}{price}{rate}"),
    );
    let source = format!("{}, {}", printable(&line.source.label), line.standing.describe());
    let used: Vec<_> = calls.into_iter().chain(tokens).chain(searches).collect();
    vec![line.model.to_string(), used.join(", "), price, paint(FAINT, source)]
}

fn carbon(carbon: &Carbon, at_least: bool) -> String {
    let mut out = format!(
        "{}  {} {} gCO2e, between {} and {}\n",
        paint(STRONG, "Carbon"),
        if at_least { "at least" } else { "about" },
        rough(carbon.g),
        rough(carbon.low_g),
        rough(carbon.high_g)
    );
    let terms = carbon.terms.named().into_iter().filter(|(_, g)| *g > 0.0);
    let terms: Vec<_> = terms.map(|(name, g)| format!("{name} {} g", rough(g))).collect();
    if let Some(driver) = &carbon.driver {
        out += &format!("  {}\n  largest part: {}\n", terms.join(", "), printable(driver));
    }
    let coefficients = carbon.coefficients.iter().map(|coefficient| {
        let standing = coefficient.standing.to_string();
        [&coefficient.name, &coefficient.value, &standing, &coefficient.source]
            .map(|cell| paint(FAINT, printable(cell)))
            .to_vec()
    });
    out + &table(&coefficients.collect::<Vec<_>>())
}

fn credits(credits: Decimal) -> String {
    format!("{} credit{}", short(credits), if credits == Decimal::ONE { "" } else { "s" })
}

pub(super) fn thousands(n: u64) -> String {
    match n {
        0..1000 => n.to_string(),
        _ => format!("{},{:03}", thousands(n / 1000), n % 1000),
    }
}

/// Two significant digits, which is more than the method can vouch for.
pub fn rough(value: f64) -> String {
    format!("{value:.1e}").parse().unwrap_or(value).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(
            [21.55, 0.3277, 1234.0, 9.99, 0.0].map(rough),
            ["22", "0.33", "1200", "10", "0"]
        );
        assert_eq!([0, 999, 1_002_030].map(thousands), ["0", "999", "1,002,030"]);
    }
}
