//! CSV that is safe to open in a spreadsheet.

use crate::base::text::printable;
use crate::base::{Context, Result};

/// A cell of anybody's text. A spreadsheet runs one that starts like a formula.
pub fn text(text: &str) -> String {
    let text = printable(text);
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{text}")
}

pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Result<String> {
    const ATTEMPT: &str = "cannot write CSV";
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row)).context(ATTEMPT)?;
    String::from_utf8(writer.into_inner().context(ATTEMPT)?).context(ATTEMPT)
}
