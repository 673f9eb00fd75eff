//! Sets the reports of a run against the repository and the change.

mod baseline;
mod coverage;
mod findings;
mod lost_tests;
mod tested;

use std::collections::{BTreeMap, BTreeSet};

pub use tested::Tested;

use crate::base::Result;
use crate::evidence::{Body, Evidence, Licensed, Report};
use crate::inputs::Reports;

pub fn place_reports(reports: Reports, tested: &Tested<'_>) -> Result<Evidence> {
    let Reports { of_change, of_target, unreadable, fates } = reports;
    let mut evidence = Evidence {
        reports: of_change.iter().map(Report::summary).collect(),
        unreadable,
        fates,
        lost_tests: lost_tests::find(&of_change, &of_target, tested)?,
        components: by_licence(&of_change),
        coverage: coverage::of_added_lines(&of_change, tested)?,
        ..Evidence::default()
    };
    for report in &of_change {
        match &report.body {
            Body::Tests(tests) => evidence.tests.get_or_insert_default().add(tests.clone()),
            Body::Scan { suppressed, .. } => evidence.suppressed += suppressed,
            Body::Bill { .. } | Body::Coverage(_) => {}
        }
    }
    findings::place(of_change, &of_target, tested, &mut evidence)?;
    Ok(evidence)
}

/// A component that several bills list counts once.
fn by_licence(reports: &[Report]) -> Vec<Licensed> {
    let mut groups: BTreeMap<&[String], BTreeSet<&String>> = BTreeMap::new();
    for report in reports {
        let Body::Bill { components, .. } = &report.body else { continue };
        for component in components.iter().filter(|component| component.needs_licence) {
            groups.entry(&component.licences).or_default().insert(&component.name);
        }
    }
    let group = |(licences, names): (&[String], BTreeSet<&String>)| Licensed {
        licences: licences.to_vec(),
        names: names.into_iter().cloned().collect(),
    };
    groups.into_iter().map(group).collect()
}
