//! The verdict as a workflow's annotations, which show each breach on its line.

use super::code_quality::{Mark, marks};
use crate::base::text::printable;
use crate::judge::Verdict;

/// GitHub shows no more from one step. The job's summary has the others.
const MOST: usize = 10;

pub fn commands(verdict: &Verdict) -> String {
    let level = if verdict.refuses() { "error" } else { "notice" };
    let command = |Mark { rule, text, path, line, .. }| {
        let file = data(&printable(path.as_str())).replace(':', "%3A").replace(',', "%2C");
        format!("::{level} file={file},line={line},title=charter {rule}::{}\n", data(&text))
    };
    marks(verdict).into_iter().take(MOST).map(command).collect()
}

/// For text without line breaks.
fn data(text: &str) -> String {
    text.replace('%', "%25")
}
