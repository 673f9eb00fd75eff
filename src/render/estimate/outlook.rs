//! An estimate beyond its one run: the same work on other models, and a month of such runs.

use rust_decimal::Decimal;
use serde::Serialize;

use crate::base::figure::{short, with_cents};
use crate::base::text::{count, printable};
use crate::judge::{Outcome, Verdict, hundredths};
use crate::policy::{Cap, Charter, Measure, Per};
use crate::render::cost::rough;
use crate::render::terminal::{BAD, FAINT, GOOD, STRONG, paint, table};
use crate::tables::ModelName;

/// `None` where a figure is not known.
#[derive(Debug, Clone, Copy, Serialize)]
struct Amounts {
    credits: Option<Decimal>,
    usd: Option<Decimal>,
    carbon_g: Option<f64>,
    /// The figures are lower bounds.
    at_least: bool,
}

/// A month of runs that are all like one.
#[derive(Debug, Serialize)]
pub struct Month {
    runs: u64,
    #[serde(flatten)]
    amounts: Amounts,
    /// The charter's monthly caps that these runs alone would cross.
    over_caps: Vec<String>,
}

/// The planned work on one model.
#[derive(Debug, Serialize)]
pub struct OnModel {
    model: ModelName,
    outcome: Outcome,
    #[serde(flatten)]
    amounts: Amounts,
    #[serde(skip_serializing_if = "Option::is_none")]
    month: Option<Month>,
    #[serde(skip)]
    rules: Vec<String>,
    #[serde(skip)]
    is_price_estimated: bool,
}

impl Amounts {
    fn of(verdict: &Verdict, runs: u64) -> Self {
        let times = |amount: Decimal| amount.saturating_mul(runs.into()).normalize();
        Self {
            credits: verdict.spend.credits.map(times),
            usd: verdict.spend.usd.map(times),
            carbon_g: verdict.carbon.g.map(|grams| times(hundredths(grams)).as_f64()),
            at_least: verdict.spend.at_least,
        }
    }

    fn cells(&self) -> [String; 3] {
        let bound = if self.at_least { "at least " } else { "" };
        let grams = |grams: f64| match grams < 1000.0 {
            true => format!("{} gCO2e", rough(grams)),
            false => format!("{} kgCO2e", rough(grams / 1000.0)),
        };
        [
            (self.credits.map(|it| format!("{} credits", short(it))), "credits"),
            (self.usd.map(|it| format!("${}", with_cents(short(it)))), "dollars"),
            (self.carbon_g.map(grams), "carbon"),
        ]
        .map(|(cell, name)| cell.map_or(format!("{name} unknown"), |it| format!("{bound}{it}")))
    }
}

impl Month {
    pub fn new(verdict: &Verdict, runs: u64, charter: &Charter) -> Self {
        let amounts = Amounts::of(verdict, runs);
        let is_crossed = |cap: &Cap| {
            let used = match cap.measure {
                Measure::Credits => amounts.credits,
                Measure::Usd => amounts.usd,
                Measure::CarbonG => amounts.carbon_g.map(hundredths),
                Measure::Merges => Some(runs.into()),
            };
            cap.per == Per::Month && used.is_some_and(|used| used > cap.limit)
        };
        let over = charter.caps.iter().map(|cap| cap.value).filter(is_crossed);
        Self { runs, amounts, over_caps: over.map(|cap| cap.to_string()).collect() }
    }

    pub(super) fn text(&self) -> String {
        let title = paint(STRONG, format_args!("A month of {}", count(self.runs, "such run")));
        let over = |cap| format!("  {}\n", paint(BAD, format_args!("over the cap of {cap}")));
        let over = String::from_iter(self.over_caps.iter().map(over));
        format!("{title}\n  {}\n{over}", self.amounts.cells().join(", "))
    }
}

impl OnModel {
    pub fn new(model: ModelName, verdict: &Verdict, month: Option<Month>) -> Self {
        let mut rules = Vec::from_iter(verdict.breaches.iter().map(|it| it.rule.to_string()));
        rules.dedup();
        let (outcome, amounts) = (verdict.outcome, Amounts::of(verdict, 1));
        Self { model, outcome, amounts, month, rules, is_price_estimated: verdict.spend.estimated }
    }

    fn row(&self) -> Vec<String> {
        let month = self.month.iter().map(|month| {
            let [_, dollars, _] = month.amounts.cells();
            format!("{dollars} a month")
        });
        let standing = match self.rules.is_empty() {
            true => paint(GOOD, "ok"),
            false => paint(BAD, self.rules.join(", ")),
        };
        let guess = self.is_price_estimated.then(|| paint(FAINT, "at an estimated price"));
        let name = printable(self.model.as_str()).into_owned();
        let cells = [name].into_iter().chain(self.amounts.cells()).chain(month);
        cells.chain([standing]).chain(guess).collect()
    }
}

pub(super) fn comparison(models: &[OnModel]) -> String {
    let rows = Vec::from_iter(models.iter().map(OnModel::row));
    format!("{}\n{}", paint(STRONG, "The same work on each model"), table(&rows))
}
