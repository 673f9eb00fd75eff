//! Wall time and peak memory of whole commands.

use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

/// This build, or the one that `CHARTER_BINARY` names.
pub fn binary() -> String {
    std::env::var("CHARTER_BINARY").unwrap_or(env!("CARGO_BIN_EXE_charter").into())
}

/// In `dir`, with no variable but the PATH, so that the machine's own CI and git stay out of it.
pub fn command(program: &str, dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(dir)
        .args(args)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").expect("a PATH"))
        .env("HOME", dir);
    command
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").expect("a PATH"))
        .any(|folder| folder.join(program).is_file())
}

/// One run to warm the caches, whose output is returned; then the median in milliseconds of at
/// least five runs, and of more while two seconds last.
pub fn median_ms(command: &mut Command) -> (f64, Output) {
    median_ms_of(|| command.output().expect("the command starts"))
}

pub fn median_ms_of(mut run: impl FnMut() -> Output) -> (f64, Output) {
    let output = run();
    let (begun, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || begun.elapsed() < Duration::from_secs(2) {
        let started = Instant::now();
        let again = run();
        times.push(started.elapsed());
        assert_eq!(again.status.code(), output.status.code(), "{again:?}");
    }
    times.sort();
    (times[times.len() / 2].as_secs_f64() * 1000.0, output)
}

/// For a command that does its work only once.
pub fn first_ms(command: &mut Command) -> f64 {
    let started = Instant::now();
    let output = command.output().expect("the command starts");
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {output:?}");
    started.elapsed().as_secs_f64() * 1000.0
}

/// User and system time of one run, with that of the processes that it starts.
pub fn cpu_ms(command: &Command) -> Option<f64> {
    Some(measured(command, "%U %S")? * 1000.0)
}

/// Of the largest of the command's processes, in MB.
pub fn peak_mb(command: &Command) -> Option<f64> {
    Some(measured(command, "%M")? * 1024.0 / 1e6)
}

/// The sum of the figures that GNU `time` prints for one run.
fn measured(command: &Command, format: &str) -> Option<f64> {
    let mut timed = Command::new("time");
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed
        .current_dir(command.get_current_dir()?)
        .args(["--format", format])
        .arg(command.get_program())
        .args(command.get_args());
    let said = String::from_utf8(timed.output().ok()?.stderr).ok()?;
    said.lines().last()?.split(' ').map(|figure| figure.parse::<f64>().ok()).sum()
}

pub fn shown(figure: Option<f64>, unit: &str) -> String {
    figure.map_or("not run".into(), |figure| {
        format!("{figure:.*}{unit}", usize::from(figure < 100.0))
    })
}
