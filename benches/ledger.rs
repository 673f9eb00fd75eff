//! How long a ledger of 10,000 records takes to read. Run with `cargo bench --bench ledger`.

use std::error::Error;
use std::fs;
use std::time::Instant;

use charter::gitlab::{Iid, MrId, ProjectId};
use charter::receipt::Ledger;

const RECORDS: u64 = 10_000;
const SAMPLE: &[u8] = include_bytes!("../tests/it/receipt/fixtures/format-1.json");

fn main() -> Result<(), Box<dyn Error>> {
    let dir = tempfile::tempdir()?;
    let ledger = Ledger::at(dir.path());
    let sample: serde_json::Value = serde_json::from_slice(SAMPLE)?;
    let id: MrId = serde_json::from_value(sample["run"]["id"].clone())?;
    fs::create_dir(dir.path().join(id.project.to_string()))?;
    fs::write(ledger.path(id), SAMPLE)?;
    let mut record = ledger.record(id)?.ok_or("the sample is missing")?;
    for n in 1..RECORDS {
        record.run.id = MrId { project: ProjectId(n % 50), iid: Iid(n) };
        ledger.store(&record)?;
    }
    let mut seconds = Vec::new();
    for _ in 0..5 {
        let started = Instant::now();
        let read = ledger.entries()?.into_iter().collect::<Result<Vec<_>, _>>()?;
        seconds.push(started.elapsed().as_secs_f64());
        assert_eq!(read.len() as u64, RECORDS);
    }
    seconds.sort_by(f64::total_cmp);
    println!("{RECORDS} records of {} kB: median {:.2} s", SAMPLE.len() / 1000, seconds[2]);
    Ok(())
}
