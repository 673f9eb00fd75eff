//! Which files were read, and which were ignored and why.

use serde::{Deserialize, Serialize};

/// A build can leave 200,000 files, and a receipt stores this list.
const NAMED_FOR_EACH_REASON: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fates {
    pub read: Vec<ReadFile>,
    pub ignored: Vec<IgnoredFiles>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadFile {
    pub source: String,
    pub format: String,
    /// It is one of the target's own reports.
    pub baseline: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoredFiles {
    pub why: String,
    pub count: u64,
    /// The first of them.
    pub sources: Vec<String>,
}

impl Fates {
    pub fn read(&mut self, source: &str, format: &str, baseline: bool) {
        self.read.push(ReadFile { source: source.to_owned(), format: format.to_owned(), baseline });
    }

    pub fn ignore(&mut self, source: String, why: &str) {
        let Some(files) = self.ignored.iter_mut().find(|files| files.why == why) else {
            let first = IgnoredFiles { why: why.to_owned(), count: 1, sources: vec![source] };
            return self.ignored.push(first);
        };
        files.count += 1;
        files.sources.extend((files.sources.len() < NAMED_FOR_EACH_REASON).then_some(source));
    }
}
