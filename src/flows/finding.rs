//! What the lint has to say about one place in a file.

use std::fmt::Display;

use serde::Serialize;

use crate::base::term;
use crate::base::yaml::Node;

term! {
    Check { Syntax, Dialect, Size, Schema, Variables, Routes, Tools, Privileges }
}

term! {
    Level { Error, Warning }
}

/// Findings sort in the order of the file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub line: u64,
    pub column: u64,
    pub level: Level,
    pub check: Check,
    pub message: String,
    pub remedy: String,
}

impl Check {
    pub(super) fn error(self, at: &Node, message: impl Display, remedy: impl Display) -> Finding {
        self.error_at((at.line, at.column), message, remedy)
    }

    pub(super) fn error_at(
        self,
        (line, column): (u64, u64),
        message: impl Display,
        remedy: impl Display,
    ) -> Finding {
        let (message, remedy) = (message.to_string(), remedy.to_string());
        Finding { line, column, level: Level::Error, check: self, message, remedy }
    }

    pub(super) fn warning(self, at: &Node, message: impl Display, remedy: impl Display) -> Finding {
        Finding { level: Level::Warning, ..self.error(at, message, remedy) }
    }
}
