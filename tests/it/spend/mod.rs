//! Metering, prices, carbon and `charter estimate`.

mod carbon;
mod claude;
mod claude_totals;
mod codex;
mod copilot;
mod cursor;
mod duo;
mod estimate;
mod files;
mod gemini;
mod lower_bounds;
mod opencode;
mod otlp;
mod prices;
mod reference_figures;
mod refresh;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, charter};

/// A folder with a charter, and with logs under `logs/`.
struct Desk(TempDir);

impl Desk {
    /// With a spend budget, so that what is unknown is a breach.
    fn new() -> Self {
        Self::under("budgets: {usd: 1000000}")
    }

    fn under(settings: &str) -> Self {
        // `if-run` takes a dot anywhere in a path for the start of an extension.
        let dir = TempDir::with_prefix("desk").unwrap();
        std::fs::write(dir.path().join("try.yml"), format!("version: 1\n{settings}\n")).unwrap();
        std::fs::create_dir(dir.path().join("logs")).unwrap();
        Self(dir)
    }

    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join("logs").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    fn log(self, name: &str, records: &[Value]) -> Self {
        self.file(name, lines(records))
    }

    fn run(&self, args: &str) -> Run {
        let args = ["estimate", "--charter", "try.yml"].into_iter().chain(args.split_whitespace());
        charter(self.0.path()).run(&args.collect::<Vec<_>>())
    }

    #[track_caller]
    fn estimate(&self, args: &str) -> Value {
        self.run(&format!("{args} --format json")).json()
    }

    /// The cost of the logs, which must be known.
    #[track_caller]
    fn cost(&self) -> Value {
        self.run("--usage logs --format json").exits(0).json()["cost"].take()
    }

    /// Calls, then input, cache-write, cache-read and output tokens.
    #[track_caller]
    fn counted(&self) -> (Option<u64>, [u64; 4]) {
        let cost = self.cost();
        let sum = |bucket: &str| {
            let lines = cost["lines"].as_array().unwrap().iter();
            lines.filter_map(|line| line["tokens"][bucket].as_u64()).sum::<u64>()
        };
        let written = sum("cache_write") + sum("cache_write_1h");
        (cost["calls"].as_u64(), [sum("input"), written, sum("cache_read"), sum("output")])
    }

    /// The cost of the logs, which must be no lower bound.
    #[track_caller]
    fn whole(&self) -> Value {
        let cost = self.cost();
        assert_eq!(cost["at_least"], Value::Null, "{}", cost["notes"]);
        cost
    }

    #[track_caller]
    fn is_at_least(&self, because: &str) {
        let cost = self.cost();
        assert_eq!(cost["at_least"], true);
        assert!(cost["notes"].to_string().contains(because), "{}", cost["notes"]);
    }

    /// A part of any size is missing. `estimate` takes it that the part may yet come.
    #[track_caller]
    fn lacks(&self, what: &str) {
        self.is_at_least(what);
        assert_eq!(self.cost()["provisional"], true);
    }

    #[track_caller]
    fn is_unknown(&self, because: &str) {
        let verdict = self.run("--usage logs --format json").exits(1).json();
        assert_eq!(verdict["spend"]["usd"], Value::Null);
        assert_eq!(verdict["breaches"][0]["rule"], "spend-unknown");
        let message = verdict["breaches"][0]["message"].as_str().unwrap();
        assert!(message.contains(because), "{message}");
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// `record` with the value at `pointer` set.
fn with(mut record: Value, pointer: &str, value: impl Into<Value>) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    record.pointer_mut(parent).unwrap()[key] = value.into();
    record
}
