//! What the targets share: a small change, and the judging and printing that follow every reader.

use std::path::Path;
use std::sync::LazyLock;

use charter::base::RepoPath;
use charter::change::{Change, ChangedFile, FileKind, Status};
use charter::evidence::{Body, Evidence, Licensed, Locator};
use charter::inputs::{File, Intake, Reports, Sorter, Wanted};
use charter::judge::{Examination, Facts, Provenance, Spend, Verdict, judge};
use charter::policy::Charter;
use charter::render;
use charter::spend::{self, Meter, Run, Standing};

pub static CHARTER: LazyLock<Charter> = LazyLock::new(|| {
    Charter::load("CHARTER.yml", include_bytes!("../../CHARTER.example.yml")).unwrap()
});

/// An input's first line names the file, and the rest is its content.
pub fn named(input: &[u8]) -> Option<(RepoPath, &[u8])> {
    let (name, content) = input.split_at(input.iter().position(|byte| *byte == b'\n')?);
    (!name.is_empty() && !name.contains(&0)).then(|| (RepoPath::from_bytes(name), &content[1..]))
}

/// What comes before the first form feed, and what follows it. Without one, all of it follows.
pub fn halves(content: &[u8]) -> (&[u8], &[u8]) {
    let at = content.iter().position(|byte| *byte == 0x0c);
    at.map_or((&[], content), |at| (&content[..at], &content[at + 1..]))
}

pub fn edit(path: RepoPath) -> ChangedFile {
    ChangedFile {
        path,
        status: Status::Modified,
        kind: FileKind::Text,
        mode_changed: false,
        added: 40,
        deleted: 2,
        added_lines: vec![1..21, 30..50],
        lands_at: Vec::new(),
        too_large: None,
    }
}

/// An agent's change to these files.
pub fn facts_of(files: Vec<ChangedFile>, examination: Examination) -> Facts {
    let change = Change { files, commits: Vec::new(), digest: "0".repeat(64), too_large: None };
    let origin = Provenance::started_by("ai-builder-acme".to_owned().into());
    Facts { origin, ..Facts::of(None, change, examination) }
}

pub fn small_change() -> Facts {
    let paths = ["Cargo.lock", "app/auth/login.py", "docs/a.md", "package-lock.json", "src/a.js"];
    facts_of(paths.map(|path| edit(path.into())).into(), Examination::default())
}

/// Takes a file in as the gate does, and gives the reports in it and the meter.
pub fn take_in(name: &str, mut bytes: &[u8], charter: &Charter) -> (Reports, Meter) {
    let mut intake = Intake::new(true, true);
    let sorted = Sorter::new(true).sort(File::called(name, Wanted::Either), &mut bytes);
    intake.take(sorted, &spend::UsageSource::named("a job"), Standing::Reported);
    let (reports, meter) = intake.finish(charter);
    (reports, meter.unwrap())
}

/// Locates every path, and gives the judge what needs no repository.
pub fn add_reports(facts: &mut Facts, reports: Reports) {
    let exists = |path: &RepoPath| {
        let is_plain = path.as_str().split('/').all(|name| !matches!(name, "" | "." | ".."));
        assert!(is_plain && !path.as_str().contains(char::is_control), "git is asked for {path:?}");
        Ok(path.folder() == "src")
    };
    let changed = facts.change.files.iter().map(|file| &file.path);
    let mut locator = Locator::new(changed, Some(Path::new("/builds/acme/shop")), &exists);
    let mut evidence = Evidence { unreadable: reports.unreadable, fates: reports.fates, ..Evidence::default() };
    for report in reports.of_change {
        locator.turn_to(&report);
        for path in report.findings().iter().flat_map(|finding| &finding.path) {
            locator.locate(path).unwrap();
        }
        evidence.reports.push(report.summary());
        match report.body {
            Body::Tests(tests) => evidence.tests.get_or_insert_default().add(tests),
            Body::Bill { components: all, .. } => evidence.components.extend(
                all.into_iter().map(|it| Licensed { licences: it.licences, names: vec![it.name] }),
            ),
            Body::Scan { .. } | Body::Coverage(_) => {}
        }
    }
    facts.evidence = Some(evidence);
}

pub fn add_spend(facts: &mut Facts, meter: Meter, charter: &Charter) {
    let day = "2027-01-02".parse().unwrap();
    facts.spend = Spend::Run(Run::new(meter.finish(), Vec::new(), day, &charter.carbon).into());
}

/// Judges, prints, and judges again from the facts as a receipt stores them.
pub fn judge_and_print(charter: &Charter, facts: &Facts) -> Verdict {
    let verdict = judge(charter, facts);
    render::verdict::text(&verdict, render::verdict::Method::Shown);
    let stored = serde_json::from_slice(&serde_json::to_vec(facts).unwrap()).unwrap();
    let json = serde_json::to_string(&verdict).unwrap();
    assert_eq!(serde_json::to_string(&judge(charter, &stored)).unwrap(), json);
    serde_json::from_str(&json).expect("a stored verdict can be read")
}
