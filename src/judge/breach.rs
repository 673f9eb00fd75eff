//! One crossing of one limit.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::text::typed_lines;
use crate::base::{RepoPath, Rule};
use crate::change::ChangedFile;
use crate::policy::Charter;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    pub rule: Rule,
    /// What happened. It leaves out the path and line, which renderers place themselves.
    pub message: String,
    pub path: Option<RepoPath>,
    pub line: Option<u32>,
    /// What was found. An acceptance covers it, so it holds no line number, job id or report name.
    pub value: Option<String>,
    /// Where `value` is only a count or a word: what tells this breach from another like it, so that
    /// an acceptance of one does not cover the other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub limit: Option<String>,
    /// `None` for a limit that is built in.
    pub set_by: Option<CharterLine>,
    /// The floor set the limit, so only the floor's owners may accept the breach.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_floor: bool,
    /// The name of the area whose own budget is overdrawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
    /// What a person can do next.
    pub remedy: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CharterLine {
    /// A parent or the floor; `None` for the project's own charter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u64,
    pub text: String,
}

impl CharterLine {
    /// `line` is a line number as the charter's policy has it.
    pub(super) fn of(charter: &Charter, line: u64) -> Option<Self> {
        let found = charter.line(line)?;
        let file = found.parent.or_else(|| charter.is_floor.then(|| charter.name.clone()));
        Some(Self { file, line: found.number, text: found.text.trim().to_owned() })
    }

    /// The line of a list's `key`. The policy knows only where the list starts, which may be the
    /// line of its first entry.
    pub(super) fn of_list(charter: &Charter, key: &str, start: u64) -> Option<Self> {
        let (first, found) = (Self::of(charter, start)?, charter.line(start)?);
        let name = found.parent.unwrap_or_else(|| charter.name.clone());
        let (_, source) = charter.files().into_iter().find(|(file, _)| *file == name)?;
        let above = (1..first.line).zip(typed_lines(source).map(str::trim));
        let above = above.filter(|(_, text)| !text.is_empty() && !text.starts_with('#')).last();
        let opens_list = |(_, text): &(u64, &str)| {
            let rest = text.trim_start_matches(['-', ' ']).strip_prefix(key);
            let rest = rest.and_then(|rest| rest.strip_prefix(':')).map(str::trim);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['#', '&']))
        };
        Some(match above.filter(opens_list) {
            Some((line, _)) => Self { line, text: format!("{key}:"), ..first },
            None => first,
        })
    }
}

impl Breach {
    pub(super) fn new(rule: Rule, message: impl Display, remedy: impl Display) -> Self {
        Self {
            rule,
            message: message.to_string(),
            path: None,
            line: None,
            value: None,
            cause: None,
            limit: None,
            set_by: None,
            area: None,
            of_floor: false,
            remedy: remedy.to_string(),
        }
    }

    pub(super) fn at(self, path: &RepoPath, line: Option<u32>) -> Self {
        Self { path: Some(path.clone()), line, ..self }
    }

    /// At one of the file's paths. The diff does not show a path that the file only lands at, so
    /// the message explains it.
    pub(super) fn at_path_of(mut self, file: &ChangedFile, path: &RepoPath) -> Self {
        if file.lands_at.contains(path) {
            self.message = format!(
                "the change to `{}` lands here, because of a move on the target, and {}",
                file.path, self.message
            );
        }
        self.at(path, None)
    }

    pub(super) fn value(self, value: impl Display) -> Self {
        Self { value: Some(value.to_string()), ..self }
    }

    pub(super) fn cause(self, cause: impl Display) -> Self {
        Self { cause: Some(hex::encode(&Sha256::digest(cause.to_string())[..8])), ..self }
    }

    pub(super) fn limit(self, limit: impl Display) -> Self {
        Self { limit: Some(limit.to_string()), ..self }
    }

    pub(super) fn set_by(self, set_by: Option<CharterLine>) -> Self {
        Self { set_by, ..self }
    }

    /// `path:line`, safe for a terminal.
    pub fn place(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}")))
    }
}
