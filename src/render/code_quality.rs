//! The verdict as a GitLab Code Quality report, which shows each breach on its line.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::base::text::printable;
use crate::base::{Family, RepoPath, Rule};
use crate::judge::{Breach, Verdict};
use crate::policy::{FILE_NAME, ParentFile};

pub fn report(verdict: &Verdict) -> impl Serialize + use<> {
    let issue = |Mark { rule, text, path, line, fingerprint }| {
        json!({
            "description": text,
            "check_name": rule,
            "fingerprint": fingerprint,
            "severity": match rule.family() {
                _ if !verdict.refuses() => "info",
                Family::Tripwire => "blocker",
                _ => "critical",
            },
            "location": {"path": path.as_str().replace('\0', "\\x"), "lines": {"begin": line}},
        })
    };
    marks(verdict).into_iter().map(issue).collect::<Vec<_>>()
}

/// A breach, pinned to a line.
pub(super) struct Mark {
    pub rule: Rule,
    pub text: String,
    pub path: RepoPath,
    pub line: u64,
    /// Distinct within a verdict, and the same when lines move or the change is rebased.
    pub fingerprint: String,
}

/// A breach with no path points at the charter line that set the limit.
pub(super) fn marks(verdict: &Verdict) -> Vec<Mark> {
    let mut seen: HashMap<String, u64> = HashMap::new();
    let mark = |breach: &Breach| {
        let (path, line) = match &breach.path {
            Some(path) => (path.clone(), breach.line.map(u64::from)),
            None => match breach.set_by.as_ref().map(|it| (it.file.as_deref(), it.line)) {
                Some((None, line)) => (FILE_NAME.into(), Some(line)),
                Some((Some(file), line)) if !ParentFile::is_in_other_project(file) => {
                    (file.into(), Some(line))
                }
                _ => (FILE_NAME.into(), None),
            },
        };
        // A budget that is still over after another push is the same breach, whatever the amount.
        let value = breach.value.as_deref().filter(|_| breach.rule.family() != Family::Budget);
        let identity = format!("{}\n{}\n{}", breach.rule, path.as_str(), value.unwrap_or_default());
        let nth = *seen.entry(identity.clone()).and_modify(|nth| *nth += 1).or_default();
        Mark {
            rule: breach.rule,
            text: printable(&format!("{}; {}", breach.message, breach.remedy)).into_owned(),
            path,
            line: line.unwrap_or(1).max(1),
            fingerprint: hex::encode(Sha256::digest(format!("{nth}\n{identity}"))),
        }
    };
    verdict.breaches.iter().map(mark).collect()
}
