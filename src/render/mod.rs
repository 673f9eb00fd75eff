//! Turns verdicts and receipts into text, Markdown, HTML and SARIF. All escaping is here.

pub mod annotations;
pub mod code_quality;
pub mod cost;
pub mod estimate;
pub mod flows;
pub mod history;
pub mod if_manifest;
pub mod inspect;
pub mod markdown;
pub mod news;
pub mod note;
pub mod overrun;
pub mod owners;
pub mod problems;
pub mod reason;
pub mod receipt;
pub mod revert;
pub mod sarif;
pub mod site;
mod spreadsheet;
pub mod statement;
pub mod summary;
pub mod terminal;
pub mod verdict;
