//! What one run or session used, as a line of tab-separated fields.

use std::fmt::{self, Display};

use chrono::NaiveDate;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::base::Username;
use crate::forge::{Number, SessionId};
use crate::judge::hundredths;
use crate::policy::Measure;
use crate::spend::Cost;

const MILLION: u32 = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spender {
    Request(Number),
    Session(SessionId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub of: Spender,
    /// The day that it counts on.
    pub day: NaiveDate,
    /// It was merged or closed, or the session has ended.
    pub is_over: bool,
    /// The gate has merged it, or has taken one merge of the caps for it.
    pub takes_merge: bool,
    /// Millionths of credits, dollars and grams. What is not known is left out.
    pub used: [u64; 3],
    pub agents: Vec<Username>,
    /// The sessions whose cost a request's row includes.
    pub sessions: Vec<SessionId>,
}

impl Row {
    pub fn new(of: Spender, day: NaiveDate, agents: Vec<Username>, cost: Option<&Cost>) -> Self {
        let (credits, usd) = cost.map(Cost::known_part).unwrap_or_default();
        let used = [
            cost.and_then(|it| it.credits).unwrap_or(credits),
            cost.and_then(|it| it.usd).unwrap_or(usd),
            cost.and_then(|it| it.carbon.as_ref()).map_or(Decimal::ZERO, |it| hundredths(it.g)),
        ];
        let used =
            used.map(|it| it.saturating_mul(MILLION.into()).round().to_u64().unwrap_or(u64::MAX));
        let lines = cost.into_iter().flat_map(|cost| &cost.lines);
        let mut sessions: Vec<_> =
            lines.filter_map(|it| it.source.session.map(SessionId)).collect();
        sessions.dedup();
        sessions.retain(|_| matches!(of, Spender::Request(_)));
        Self { of, day, is_over: false, takes_merge: false, used, agents, sessions }
    }

    /// No project's own prices may shrink its share of a floor's cap.
    #[must_use]
    pub fn at_least(self, floor_cost: Option<&Cost>) -> Self {
        let least = Self::new(self.of, self.day, Vec::new(), floor_cost).used;
        Self { used: std::array::from_fn(|at| self.used[at].max(least[at])), ..self }
    }

    /// In millionths. `None` for merges, which are counted.
    pub fn used_of(&self, measure: Measure) -> Option<u64> {
        let [credits, usd, grams] = self.used;
        match measure {
            Measure::Credits => Some(credits),
            Measure::Usd => Some(usd),
            Measure::CarbonG => Some(grams),
            Measure::Merges => None,
        }
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        // A single character would start a search for each field, which is slower for short ones.
        let mut fields = line.split(['\t']);
        let mut next = || fields.next();
        let of = match (next()?, next()?.parse().ok()?) {
            ("request", number) => Spender::Request(Number(number)),
            ("session", id) => Spender::Session(SessionId(id)),
            _ => return None,
        };
        // The general parser of dates would take half of a cap's time.
        let day = next()?;
        let part = |range| day.get(range).and_then(|digits: &str| digits.parse::<u16>().ok());
        let day =
            NaiveDate::from_ymd_opt(part(0..4)?.into(), part(5..7)?.into(), part(8..10)?.into())?;
        let mut number = || next()?.parse::<u64>().ok();
        let (is_over, takes_merge) = (number()? > 0, number()? > 0);
        let used = [number()?, number()?, number()?];
        let mut list = || next().unwrap_or_default().split_terminator([',']);
        let agents = list().map(Username::from).collect();
        let sessions = list().map(|id| id.parse().ok()).collect::<Option<_>>()?;
        Some(Self { of, day, is_over, takes_merge, used, agents, sessions })
    }
}

impl Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, id) = match self.of {
            Spender::Request(number) => ("request", number.0),
            Spender::Session(id) => ("session", id.0),
        };
        let ([over, merge], [credits, usd, grams]) =
            ([self.is_over, self.takes_merge].map(u8::from), self.used);
        let names = self.agents.iter().filter(|it| it.is_well_formed()).map(Username::as_str);
        let agents = Vec::from_iter(names).join(",");
        let sessions = Vec::from_iter(self.sessions.iter().map(SessionId::to_string)).join(",");
        write!(
            f,
            "{kind}\t{id}\t{}\t{over}\t{merge}\t{credits}\t{usd}\t{grams}\t{agents}\t{sessions}",
            self.day
        )
    }
}

pub(super) fn from_millionths(amount: u64) -> Decimal {
    (Decimal::from(amount) / Decimal::from(MILLION)).normalize()
}
