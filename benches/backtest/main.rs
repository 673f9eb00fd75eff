//! Measures the replay and the rules on real repositories. The figures are in `docs/accuracy.md`,
//! `docs/backtest.md` and `docs/risk.md`.
//!
//!     cargo bench --bench backtest -- rules|firings|speed|counts|risk CLONE...
//!
//! With `CHARTER_BINARY` set, the first three measure that build.

mod rules;
#[allow(dead_code)]
#[path = "../speed/timing.rs"]
mod timing;

use std::collections::BTreeSet;
use std::path::Path;

use charter::base::Result;
use charter::change::{Branch, Repo};
use charter::history::stats::auc;
use charter::history::{Aim, Blame, Labelling, Replay, Replayed, Target, calibrate};
use charter::judge::{Facts, judge};
use charter::policy::{Charter, FILE_NAME};
use timing::{binary, command, cpu_ms, median_ms, peak_mb, shown};

const HISTORY: u64 = 1500;

/// Gives the cells of one row of a table.
type Measure = fn(&Path, &Repo) -> Result<String>;

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let Some((part, dirs)) = words.split_first() else { return Ok(()) };
    let dirs: Vec<_> = dirs.iter().map(Path::new).collect();
    let (header, row): (&str, Measure) = match part.as_str() {
        "rules" => (rules::HEADER, rules::shares),
        "firings" => {
            rules::print_sample(&dirs);
            return Ok(());
        }
        "speed" => ("`git log -p` | `backtest` | Ratio | Ratio of CPU time | Peak memory", speed),
        "counts" => ("Changes | Counts equal to `git diff --numstat`", counts),
        "risk" => {
            ("Changes | Went wrong | Lines alone | Default | Calibrated | Default, any file", risk)
        }
        _ => panic!("expected rules, firings, speed, counts or risk"),
    };
    println!("| Repository | Head | {header} |");
    for dir in dirs {
        let repo = Repo::open(dir)?;
        let (name, tip) = (repo.root().file_name().unwrap_or_default(), repo.default_branch()?.tip);
        println!("| {} | `{}` | {} |", name.display(), tip.short(), row(dir, &repo)?);
    }
    Ok(())
}

fn speed(dir: &Path, repo: &Repo) -> Result<String> {
    let tip = repo.default_branch()?.tip;
    let mut log =
        command("git", dir, &["log", "-p", "--first-parent", "-m", "-1000", tip.as_str()]);
    let mut backtest = command(&binary(), dir, &["backtest", "--last", "1000", "--no-outcomes"]);
    let ((git, _), (ours, output)) = (median_ms(&mut log), median_ms(&mut backtest));
    assert!(output.status.success(), "{output:?}");
    let cpu = cpu_ms(&backtest).zip(cpu_ms(&log)).map(|(ours, git)| ours / git);
    let (cpu, peak) = (shown(cpu, ""), shown(peak_mb(&backtest), " MB"));
    Ok(format!("{git:.0} ms | {ours:.0} ms | {:.1} | {cpu} | {peak}", ours / git))
}

fn counts(dir: &Path, repo: &Repo) -> Result<String> {
    let line = repo.first_parents(&repo.default_branch()?.tip, 501)?;
    let mut equal = 0;
    for [head, base] in line.array_windows() {
        let (change, _) = repo.read_diff(base, head, |_, _| ())?;
        let ours: BTreeSet<_> = (change.files.iter())
            .map(|file| (file.path.as_str().to_owned(), file.added, file.deleted))
            .collect();
        let numstat = ["diff", "--numstat", "-z", base.as_str(), head.as_str()];
        let output = command("git", dir, &numstat).output().expect("git starts");
        equal += usize::from(ours == parse_numstat(&String::from_utf8_lossy(&output.stdout)));
    }
    Ok(format!("{} | {equal}", line.len() - 1))
}

fn parse_numstat(output: &str) -> BTreeSet<(String, u64, u64)> {
    let mut fields = output.split('\0');
    let file = || {
        let (added, rest) = fields.next()?.split_once('\t')?;
        let (deleted, path) = rest.split_once('\t')?;
        let path = if path.is_empty() { fields.nth(1)? } else { path };
        Some((path.to_owned(), added.parse().unwrap_or(0), deleted.parse().unwrap_or(0)))
    };
    std::iter::from_fn(file).collect()
}

/// Calibrates on the older half as it was then, and scores the settled changes of the later half.
fn risk(_: &Path, repo: &Repo) -> Result<String> {
    let replay = |branch, count: usize, blame| {
        let mut replay = Replay::new(repo, branch, count as u64)?;
        replay.labelling = Some(Labelling { settle_days: 30, blame });
        replay.run(|facts| facts, || ())
    };
    let branch = repo.default_branch()?;
    let line = repo.first_parents(&branch.tip, HISTORY)?;
    let half = line.len() / 2;
    let earlier = replay(Branch { tip: line[half].clone(), ..branch.clone() }, half, Blame::Code)?;
    let default = Charter::built_in()?;
    let target = Target { aim: Aim::Merge, share: 0.5 };
    let proposed = calibrate(&earlier, &[], &default, FILE_NAME, target, &[])?.source;
    let calibrated = Charter::load(FILE_NAME, proposed.as_bytes())?;

    let later = replay(branch.clone(), half, Blame::Code)?;
    let any_file = replay(branch, half, Blame::AnyFile)?;
    let lines = |changes| auc_of(changes, |facts| judge(&default, facts).change.size.added);
    let gain = |changes, charter| {
        auc_of(changes, |facts| judge(charter, facts).risk.score.into()) - lines(changes)
    };
    Ok(format!(
        "{} | {} | {:.3} | {:+.3} | {:+.3} | {:+.3}",
        settled(&later).count(),
        settled(&later).filter(|(_, wrong)| *wrong).count(),
        lines(&later),
        gain(&later, &default),
        gain(&later, &calibrated),
        gain(&any_file, &default),
    ))
}

fn settled(changes: &[Replayed<Facts>]) -> impl Iterator<Item = (&Facts, bool)> {
    changes.iter().filter_map(|change| change.kept.as_ref().ok().zip(change.fate.as_ref()?.label()))
}

fn auc_of(changes: &[Replayed<Facts>], score: impl Fn(&Facts) -> u64) -> f64 {
    auc(settled(changes).map(|(facts, wrong)| (score(facts), wrong))).unwrap_or(f64::NAN)
}
