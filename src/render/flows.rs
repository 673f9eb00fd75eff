//! `flows lint` in a terminal: the count, the findings, then a table of flow against privilege.

use strum::IntoEnumIterator;

use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};
use crate::base::Privilege;
use crate::base::text::{count, printable};
use crate::flows::{FileKind, Finding, Level, Linted};

pub fn text(files: &[Linted]) -> String {
    let mut out = String::new();
    for linted in files {
        for Finding { line, column, level, check, message, remedy } in &linted.findings {
            let style = if *level == Level::Error { BAD } else { CAUTION };
            let label = paint(style, format_args!("{level}[{check}]:"));
            out += &format!("\n{}:{line}:{column}: {label} {}\n", linted.file, printable(message));
            out += &format!("  {} {}\n", paint(FAINT, "help:"), printable(remedy));
        }
    }
    let table = privileges(files);
    let total = |level| files.iter().map(|linted| linted.count(level)).sum::<u64>();
    let errors = total(Level::Error);
    let (files, warnings) =
        (count(files.len() as u64, "file"), count(total(Level::Warning), "warning"));
    let summary = format!("{files}: {}, {warnings}", count(errors, "error"));
    paint(if errors == 0 { GOOD } else { BAD }, summary) + "\n" + &out + &table
}

/// Only the privileges that some flow needs or is granted get a column.
fn privileges(files: &[Linted]) -> String {
    let flows: Vec<_> = files.iter().filter(|file| file.kind != FileKind::AgentConfig).collect();
    let columns: Vec<_> = Privilege::iter()
        .filter(|&privilege| flows.iter().any(|flow| standing(flow, privilege).is_some()))
        .collect();
    if columns.is_empty() {
        return String::new();
    }
    let titles = ["flow".to_owned()].into_iter().chain(columns.iter().map(Privilege::to_string));
    let mut rows = vec![titles.map(|title| paint(STRONG, title)).collect::<Vec<_>>()];
    for flow in flows {
        let name = match &flow.declared {
            Some(grant) => printable(&grant.name).into_owned(),
            None => flow.file.to_string(),
        };
        let blank = if flow.privileges.is_some() { "-" } else { "unknown" };
        let cell = |&privilege| standing(flow, privilege).unwrap_or_else(|| paint(FAINT, blank));
        rows.push([name].into_iter().chain(columns.iter().map(cell)).collect());
    }
    format!("\n{}", table(&rows))
}

fn standing(flow: &Linted, privilege: Privilege) -> Option<String> {
    let stated = flow.declared.as_ref().is_some_and(|grant| grant.privileges.is_some());
    if flow.ungranted.contains(&privilege) {
        Some(paint(BAD, "NOT GRANTED"))
    } else if flow.unused.contains(&privilege) {
        Some(paint(BAD, "UNUSED"))
    } else if flow.privileges.as_ref()?.contains(&privilege) {
        Some(if stated { paint(GOOD, "granted") } else { "needed".into() })
    } else {
        None
    }
}
