//! Which of the lines that the change adds a test has run.

use std::collections::HashMap;

use super::Tested;
use crate::base::Result;
use crate::evidence::{Body, Coverage, Locator, Report, merge_lines};

/// `None` without a coverage report.
pub fn of_added_lines(reports: &[Report], tested: &Tested<'_>) -> Result<Option<Coverage>> {
    let exists = |path: &_| tested.exists(path);
    let mut locator = None;
    // For each file, the lines from paths that can mean only it, and from those that may not.
    let mut added: HashMap<_, [Vec<(u32, bool)>; 2]> = HashMap::new();
    for report in reports {
        let Body::Coverage(measured) = &report.body else { continue };
        let locator = locator.get_or_insert_with(|| {
            Locator::new(tested.changed_paths(), tested.checkout.as_deref(), &exists)
        });
        locator.turn_to(report);
        for file in measured {
            if !locator.may_be_changed(&file.path) {
                continue;
            }
            let spot = locator.locate(&file.path)?;
            for changed in spot.changed.iter().filter_map(|path| tested.file(path)) {
                let [settled, doubtful] = added.entry(&changed.path).or_default();
                let lines = file.lines.iter().filter(|(line, _)| changed.adds_line(*line));
                if spot.is_settled() { settled } else { doubtful }.extend(lines);
            }
        }
    }
    let mut coverage = Coverage::default();
    for [settled, doubtful] in added.into_values() {
        let mut lines = if settled.is_empty() { doubtful } else { settled };
        merge_lines(&mut lines);
        coverage.measured += lines.len() as u64;
        coverage.uncovered += lines.iter().filter(|(_, ran)| !ran).count() as u64;
    }
    Ok(locator.map(|_| coverage))
}
