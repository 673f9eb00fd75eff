//! Times `charter estimate --usage` on a folder of Claude Code transcripts, beside ccusage.
//!
//!     CCUSAGE=/path/to/ccusage cargo bench --bench usage
//!
//! `USAGE_MB` sets the folder's size (1024 by default). Peak memory needs GNU time as
//! `/usr/bin/time`, or as `GNU_TIME`. The folder is temporary.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 5;
const CODE: &str = "    let value = read(\"path\").map_err(|e| explain(e))?; // a line of a file\n";

fn main() -> Result<()> {
    let megabytes: u64 = env::var("USAGE_MB").map_or(Ok(1024), |mb| mb.parse())?;
    // Short tool results put the most calls in a gigabyte, and so need the most memory.
    for (name, result_lines) in [("long tool results", 200), ("short tool results", 6)] {
        let dir = tempfile::tempdir()?;
        let (calls, tokens) = write_logs(dir.path(), megabytes << 20, result_lines)?;
        println!("{name}: {megabytes} MiB, {calls} calls");

        let charter = env!("CARGO_BIN_EXE_charter");
        let args = ["estimate", "--usage", "projects", "--format", "json"];
        let verdict = measure("charter", charter, &args, dir.path())?;
        assert_eq!(verdict["spend"]["calls"], calls);
        let counted = verdict["cost"]["lines"][0]["tokens"].as_object().ok_or("no tokens")?;
        assert_eq!(counted.values().filter_map(Value::as_u64).sum::<u64>(), tokens);

        if let Ok(ccusage) = env::var("CCUSAGE") {
            let args = ["claude", "daily", "--offline", "--json"];
            let report = measure("ccusage", &ccusage, &args, dir.path())?;
            assert_eq!(report["totals"]["totalTokens"], tokens);
        }
    }
    Ok(())
}

/// Prints the median times and the peak memory, and returns what the program printed.
fn measure(name: &str, program: &str, args: &[&str], dir: &Path) -> Result<Value> {
    let time = env::var("GNU_TIME").unwrap_or_else(|_| "/usr/bin/time".into());
    let (mut walls, mut cpus, mut peak_kb, mut printed) = (vec![], vec![], 0.0_f64, Value::Null);
    for _ in 0..RUNS {
        let start = Instant::now();
        let output = Command::new(&time)
            .args(["-f", "%U %S %M", program])
            .args(args)
            .current_dir(dir)
            .env("CLAUDE_CONFIG_DIR", dir)
            .output()
            .map_err(|error| format!("cannot run {time}: {error}"))?;
        walls.push(start.elapsed().as_secs_f64());
        let stderr = String::from_utf8(output.stderr)?;
        let figures = stderr.lines().last().unwrap_or_default().split(' ').flat_map(str::parse);
        let [user, system, kb] = figures.collect::<Vec<f64>>()[..] else {
            return Err(stderr.into());
        };
        cpus.push(user + system);
        peak_kb = peak_kb.max(kb);
        printed = serde_json::from_slice(&output.stdout)?;
    }
    let [wall, cpu] = [walls, cpus].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[RUNS / 2]
    });
    println!("  {name}: {wall:.2} s, {cpu:.2} s of CPU, {:.0} MiB at most", peak_kb / 1024.0);
    Ok(printed)
}

/// Sessions in which each reply takes one to three lines, with usage that grows across them.
fn write_logs(dir: &Path, bytes: u64, result_lines: usize) -> Result<(u64, u64)> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut written, mut calls, mut tokens) = (0, 0, 0);
    for session in 0.. {
        if written >= bytes {
            break;
        }
        let folder = dir.join(format!("projects/project-{}", session % 20));
        fs::create_dir_all(&folder)?;
        let session = format!("{session:08x}-0000-4000-8000-000000000000");
        let mut file = BufWriter::new(File::create(folder.join(format!("{session}.jsonl")))?);
        for _ in 0..random.u32(20..400) {
            calls += 1;
            let mut write = |kind: &str, extra: String, message: String| {
                let line = format!(
                    r#"{{"parentUuid":"{session}","isSidechain":false,"userType":"external","cwd":"/builds/acme/shop","sessionId":"{session}","version":"2.1.29","gitBranch":"main","type":"{kind}","message":{message},{extra}"uuid":"{session}","timestamp":"2026-10-18T06:33:34.000Z"}}"#
                );
                written += line.len() as u64 + 1;
                writeln!(file, "{line}")
            };
            let (cache_write, cache_read) = (random.u64(100..3000), random.u64(10_000..90_000));
            let mut output = 0;
            for _ in 0..random.u32(1..=3) {
                output += random.u64(10..300);
                let text = json!(CODE.repeat(random.usize(1..=result_lines.min(12))));
                let message = format!(
                    r#"{{"model":"claude-sonnet-4-6","id":"msg_{calls:024}","type":"message","role":"assistant","content":[{{"type":"text","text":{text}}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{{"input_tokens":3,"cache_creation_input_tokens":{cache_write},"cache_read_input_tokens":{cache_read},"cache_creation":{{"ephemeral_5m_input_tokens":{cache_write},"ephemeral_1h_input_tokens":0}},"output_tokens":{output},"service_tier":"standard"}}}}"#
                );
                write("assistant", format!(r#""requestId":"req_{calls:024}","#), message)?;
            }
            tokens += 3 + cache_write + cache_read + output;
            let text = json!(CODE.repeat(random.usize(1..=result_lines)));
            let message = format!(
                r#"{{"role":"user","content":[{{"tool_use_id":"toolu_{calls:024}","type":"tool_result","content":{text}}}]}}"#
            );
            write("user", String::new(), message)?;
        }
        file.flush()?;
    }
    Ok((calls, tokens))
}
