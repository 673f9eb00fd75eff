//! What the coverage formats share: a file and a line may each be recorded many times.

use std::collections::BTreeMap;
use std::sync::Arc;

use quick_xml::events::BytesStart;

use super::xml;
use crate::base::{EvidenceKind, Result, limits};
use crate::evidence::report::merge_lines;
use crate::evidence::{Body, Measured, Reading, Report, WrittenPath};

#[derive(Default)]
pub struct Lines(BTreeMap<String, Vec<(u32, bool)>>);

impl Lines {
    pub fn of(&mut self, file: &str) -> Result<&mut Vec<(u32, bool)>> {
        limits::REPORT_ENTRIES.check(self.0.len() as u64)?;
        Ok(self.0.entry(file.to_owned()).or_default())
    }

    /// `bases` are the folders that its paths may start from.
    pub fn into_report(self, bases: &[&str]) -> Reading {
        let bases: Arc<[String]> = bases.iter().map(ToString::to_string).collect();
        let files = self.0.into_iter().map(|(path, mut lines)| {
            merge_lines(&mut lines);
            Measured { path: WrittenPath { path, bases: bases.clone() }, lines }
        });
        Report::new([EvidenceKind::Coverage], Body::Coverage(files.collect())).into()
    }
}

/// A line's number and whether it ran. Hits overflow every integer type, or come as `1e+21`.
pub fn record(line: &str, hits: &str) -> Option<(u32, bool)> {
    Some((line.trim().parse().ok()?, hits.trim().parse::<f64>().ok()? > 0.0))
}

/// As [`record`], from the two attributes that have these names.
pub fn record_in(tag: &BytesStart<'_>, line: &str, hits: &str) -> Option<(u32, bool)> {
    record(&xml::attribute(tag, line)?, &xml::attribute(tag, hits)?)
}
