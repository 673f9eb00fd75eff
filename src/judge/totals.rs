//! The headline figures of a verdict. What is not known is `None`.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::budget::hundredths;
use crate::change::ChangedFile;
use crate::evidence::{Coverage, Evidence, Finding, Summary, Tests};
use crate::spend::Cost;

/// Of the files that count; `uncounted` is the number of those that do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub files: u64,
    pub added: u64,
    pub deleted: u64,
    pub uncounted: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EvidenceTotals {
    pub tests: Option<Tests>,
    pub findings: Option<FindingTotals>,
    pub coverage: Option<Coverage>,
    pub reports: Vec<Summary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingTotals {
    pub in_diff: u64,
    pub outside_diff: u64,
    pub unlocated: u64,
    #[serde(default)]
    pub inherited: u64,
    pub suppressed: u64,
    /// The gravest of those in the diff or unlocated.
    pub gravest: Vec<Finding>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpendTotals {
    pub calls: Option<u64>,
    pub credits: Option<Decimal>,
    pub usd: Option<Decimal>,
    /// These figures, and those of carbon, are lower bounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub at_least: bool,
    /// A model has no listed price, and its price is estimated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CarbonTotals {
    pub g: Option<f64>,
    pub low_g: Option<f64>,
    pub high_g: Option<f64>,
}

impl Size {
    pub(super) fn of(counted: &[&ChangedFile], all: usize) -> Self {
        let sum = |lines: fn(&ChangedFile) -> u64| {
            counted.iter().fold(0, |sum, file| lines(file).saturating_add(sum))
        };
        Self {
            files: counted.len() as u64,
            added: sum(|file| file.added),
            deleted: sum(|file| file.deleted),
            uncounted: (all - counted.len()) as u64,
        }
    }
}

impl From<&Evidence> for EvidenceTotals {
    fn from(evidence: &Evidence) -> Self {
        const SHOWN: usize = 10;
        let scanned =
            evidence.reports.iter().flat_map(|report| &report.kinds).any(|kind| kind.is_scan());
        let count = |inherited: bool, located: bool| {
            let alike = |it: &&Finding| (it.inherited, it.path.is_some()) == (inherited, located);
            evidence.findings.iter().filter(alike).count() as u64
        };
        let findings = (scanned || !evidence.findings.is_empty()).then(|| FindingTotals {
            in_diff: count(false, true),
            outside_diff: evidence.outside_diff,
            unlocated: count(false, false),
            inherited: count(true, true) + evidence.inherited_elsewhere,
            suppressed: evidence.suppressed,
            gravest: evidence.findings.iter().take(SHOWN).cloned().collect(),
        });
        Self {
            tests: evidence.tests.clone(),
            findings,
            coverage: evidence.coverage,
            reports: evidence.reports.clone(),
        }
    }
}

impl From<&Cost> for SpendTotals {
    fn from(cost: &Cost) -> Self {
        Self {
            calls: cost.calls,
            credits: cost.credits,
            usd: cost.usd,
            at_least: cost.at_least,
            estimated: cost.has_estimated_price(),
        }
    }
}

impl From<&Cost> for CarbonTotals {
    fn from(cost: &Cost) -> Self {
        let grams = |figure: f64| Some(hundredths(figure).as_f64());
        cost.carbon.as_ref().map_or_else(Self::default, |carbon| Self {
            g: grams(carbon.g),
            low_g: grams(carbon.low_g),
            high_g: grams(carbon.high_g),
        })
    }
}
