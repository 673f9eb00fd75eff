//! What an input turned out to hold.

use super::file::File;
use crate::base::Error;
use crate::evidence::Report;
use crate::spend::Log;

pub enum Content {
    Report(Box<Report>),
    Log(Box<Log>),
    /// Why.
    Ignored(&'static str),
    UnreadableReport(Error),
    UnreadableLog(Error),
}

pub type Sorted = Vec<(File, Content)>;

pub const WRITE_AGAIN: &str = "check that the file is whole, and run the job that writes it again";
