//! What one log holds, for `charter inspect`.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::Serialize;

use super::tokens::is_default;
use super::usage::{sum_calls, sum_tokens};
use super::{Log, Meter, Source, Standing, UsageSource};
use crate::base::Error;
use crate::base::text::count;
use crate::tables::ModelName;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub kind: &'static str,
    pub calls: Option<u64>,
    pub input_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub cache_read_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub web_searches: u64,
    pub models: BTreeSet<ModelName>,
    /// The figures are lower bounds. `missing`, `provisional` or a note says why.
    pub at_least: bool,
    /// The parts that the log lacks. Another log of the same session may have them.
    pub missing: Vec<String>,
    pub provisional: bool,
    pub notes: Vec<String>,
    /// Why the figures may be too low. With any entry, a verdict takes the spend as unknown.
    pub unknown: Vec<String>,
}

pub fn summarise(name: &str, log: Log) -> Summary {
    let kind = log.kind;
    let mut meter = Meter::default();
    let origin = UsageSource::named(name);
    if !meter.add_log(&origin, Standing::Measured, log) {
        meter.add_unknown(&origin, Error::new("it records no use of a model"));
    }
    let sources = meter.finish().sources;
    let batches = || sources.iter().flat_map(|source| &source.batches);
    let problems = |faults: fn(&Source) -> &[Error]| -> Vec<String> {
        sources.iter().flat_map(faults).map(|why| why.problem.clone()).collect()
    };
    let (mut unknown, mut missing) = (problems(|it| &it.gaps), problems(|it| &it.missing));
    if batches().next().is_none() {
        unknown.append(&mut missing);
    }
    let nothing_known = !unknown.is_empty() && batches().next().is_none();
    let mut notes: Vec<_> = sources.iter().flat_map(|source| source.notes.clone()).collect();
    let metered: Vec<_> = batches().map(|batch| batch.tokens).filter(Option::is_some).collect();
    let lacking = metered.len() < batches().count();
    if lacking && !metered.is_empty() {
        notes.push("some calls have no token counts".to_owned());
    }
    let tokens = (!(nothing_known || lacking && metered.is_empty())).then(|| sum_tokens(metered));
    let tokens = tokens.flatten();
    Summary {
        kind,
        calls: sum_calls(batches().map(|batch| batch.calls)).filter(|_| !nothing_known),
        input_tokens: tokens.map(|tokens| tokens.input),
        cache_write_tokens: tokens.map(|tokens| tokens.written()),
        cache_read_tokens: tokens.map(|tokens| tokens.cache_read),
        output_tokens: tokens.map(|tokens| tokens.output),
        web_searches: tokens.map_or(0, |tokens| tokens.web_searches),
        at_least: !nothing_known && sources.iter().any(Source::is_lower_bound),
        missing,
        models: batches().map(|batch| batch.model.clone()).collect(),
        provisional: sources.iter().any(|source| source.provisional),
        notes,
        unknown,
    }
}

/// One line, without the kind.
impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.at_least { "at least " } else { "" };
        match self.calls {
            Some(calls) => write!(f, "{bound}{}", count(calls, "call"))?,
            None => f.write_str("calls not counted")?,
        }
        if !self.models.is_empty() {
            let models: Vec<_> = self.models.iter().map(ModelName::as_str).collect();
            write!(f, " ({})", models.join(", "))?;
        }
        if let (Some(input), Some(written), Some(read), Some(output)) =
            (self.input_tokens, self.cache_write_tokens, self.cache_read_tokens, self.output_tokens)
        {
            write!(
                f,
                "; tokens: {bound}{input} input, {written} cache write, {read} cache read, {output} output"
            )?;
        }
        if self.web_searches > 0 {
            write!(f, "; web searches: {}", self.web_searches)?;
        }
        if self.provisional {
            f.write_str("; still running")?;
        }
        (self.unknown.iter().chain(&self.missing))
            .try_for_each(|problem| write!(f, "; incomplete: {problem}"))?;
        self.notes.iter().try_for_each(|note| write!(f, "; {note}"))
    }
}
