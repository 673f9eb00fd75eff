//! Every limit on the size, nesting and count of input. `docs/limits.md` lists them for users.

use std::fmt::{self, Display};

use super::{Error, Result};

const MIB: u64 = 1024 * 1024;

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// What is limited, as a noun phrase that fits "… is over the limit".
    pub what: &'static str,
    pub max: u64,
    unit: Unit,
}

#[derive(Debug, Clone, Copy)]
enum Unit {
    Bytes,
    Count,
}

impl Limit {
    const fn mib(what: &'static str, mib: u64) -> Self {
        Self { what, max: mib * MIB, unit: Unit::Bytes }
    }

    const fn count(what: &'static str, max: u64) -> Self {
        Self { what, max, unit: Unit::Count }
    }

    pub fn check(self, amount: u64) -> Result<()> {
        if amount > self.max { Err(self.exceeded()) } else { Ok(()) }
    }

    pub fn exceeded(self) -> Error {
        Error::new(format_args!("{} is over the limit of {self}", self.what)).remedy(
            "make it smaller or split it; charter judges nothing that it has not read whole",
        )
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            Unit::Bytes => write!(f, "{} MiB", self.max / MIB),
            Unit::Count => write!(f, "{}", self.max),
        }
    }
}

macro_rules! limits {
    ($($name:ident = $limit:expr;)*) => {
        $(pub const $name: Limit = $limit;)*
        pub const ALL: &[Limit] = &[$($name),*];
    };
}

limits! {
    YAML_FILE = Limit::mib("the size of a charter, flow or CI file", 1);
    YAML_VALUES = Limit::count("the number of values in a YAML file with its aliases expanded", 50_000);
    YAML_TEXT = Limit::mib("the text of a YAML file with its aliases expanded", 4);
    PARENTS = Limit::count("the number of parents in a chain of `extends`", 5);
    CODE_OWNERS = Limit::mib("the size of a CODEOWNERS file", 3);
    NESTING = Limit::count("the depth of nesting", 128);
    CHANGED_FILES = Limit::count("the number of files in a change", 100_000);
    CHANGED_TEXT = Limit::mib("the size of a changed text file", 32);
    CHANGED_CODE = Limit::mib("the size of a changed file of code or settings", 16);
    CHANGED_LINES = Limit::count("the number of lines in a changed file", 2_000_000);
    COMMITS = Limit::count("the number of commits in a change", 100_000);
    HOST_SEARCH = Limit::count("the number of the target's files that are searched for a host", 50_000);
    REPORT = Limit::mib("the size of a report", 128);
    REPORT_ENTRIES = Limit::count("the number of objects or files read from a report", 1_000_000);
    SARIF_REFERENCES = Limit::mib("the size of a SARIF report's rules and paths, counted for each result", 1024);
    GO_LINES = Limit::count("the number of lines that a Go cover profile spans", 20_000_000);
    LOG = Limit::mib("the size of a log", 2048);
    LOG_LINES = Limit::count("the number of lines in a log", 2_000_000);
    LOG_ENTRIES = Limit::count("the number of calls and spans in a log", 500_000);
    LOG_RECORD = Limit::mib("the size of one log line, log document or Duo checkpoint", 128);
    MODELS = Limit::count("the number of models in one source of usage", 200);
    LOG_VALUES = Limit::count("the number of values in one log line, log document or Duo checkpoint", 1_000_000);
    API_ANSWER = Limit::mib("the size of an answer from the host", 128);
    API_PAGES = Limit::count("the number of pages in a list from the host", 1_000);
    ARCHIVE = Limit::mib("the size of a zip or of a job's artifact archive", 2048);
    UNPACKED = Limit::mib("all that is unpacked from one file or archive", 8192);
    PACKING = Limit::count("the depth of archives and compression inside each other", 8);
    ARCHIVE_ENTRIES = Limit::count("the number of files in an archive", 200_000);
    RECORD = Limit::mib("the size of a ledger record", 128);
}
