//! What the targets share: a small change, and the judging and printing that follow every reader.

use std::path::Path;
use std::sync::LazyLock;

use charter::base::RepoPath;
use charter::change::{Change, ChangedFile, FileKind, Status};
use charter::evidence::{self, Evidence, Reading, Tree};
use charter::judge::{Examination, Facts, Origin, Spend, Verdict, judge};
use charter::policy::Charter;
use charter::render;
use charter::spend::{Meter, Run};

pub static CHARTER: LazyLock<Charter> = LazyLock::new(|| {
    Charter::load("CHARTER.yml", include_bytes!("../../CHARTER.example.yml")).unwrap()
});

/// An input's first line names the file, and the rest is its content.
pub fn named(input: &[u8]) -> Option<(RepoPath, &[u8])> {
    let (name, content) = input.split_at(input.iter().position(|byte| *byte == b'\n')?);
    (!name.is_empty() && !name.contains(&0)).then(|| (RepoPath::from_bytes(name), &content[1..]))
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
    }
}

/// An agent's change to these files.
pub fn facts_of(files: Vec<ChangedFile>, examination: Examination) -> Facts {
    let change = Change { files, commits: Vec::new(), digest: "0".repeat(64) };
    let origin = Origin::started_by("ai-builder-acme".to_owned().into());
    Facts { origin, ..Facts::of(None, change, examination) }
}

pub fn small_change() -> Facts {
    let paths = ["Cargo.lock", "app/auth/login.py", "docs/a.md", "package-lock.json", "src/a.js"];
    facts_of(paths.map(|path| edit(path.into())).into(), Examination::default())
}

pub fn add_report(facts: &mut Facts, name: &str, bytes: &[u8]) {
    let reading = evidence::read(name, bytes);
    let is_skipped = !evidence::may_be_report(name, bytes);
    assert!(!is_skipped || matches!(reading, Reading::NotAReport), "the quick test skips a report");
    facts.evidence = Some(Evidence::place([reading], &Checkout(&facts.change)).unwrap());
}

pub fn add_spend(facts: &mut Facts, meter: Meter, charter: &Charter) {
    let day = "2027-01-02".parse().unwrap();
    facts.spend = Spend::Run(Run::new(meter.finish(), Vec::new(), day, &charter.carbon).into());
}

/// Judges, prints, and judges again from the facts as a receipt stores them.
pub fn judge_and_print(charter: &Charter, facts: &Facts) -> Verdict {
    let verdict = judge(charter, facts);
    render::verdict::text(&verdict);
    let stored = serde_json::from_slice(&serde_json::to_vec(facts).unwrap()).unwrap();
    let json = serde_json::to_string(&verdict).unwrap();
    assert_eq!(serde_json::to_string(&judge(charter, &stored)).unwrap(), json);
    serde_json::from_str(&json).expect("a stored verdict can be read")
}

struct Checkout<'a>(&'a Change);

impl Tree for Checkout<'_> {
    fn checkout(&self) -> Option<&Path> {
        Some(Path::new("/builds/acme/shop"))
    }

    fn changed_paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.0.files.iter().map(|file| &file.path)
    }

    fn exists(&self, path: &RepoPath) -> charter::base::Result<bool> {
        let is_plain = path.as_str().split('/').all(|name| !matches!(name, "" | "." | ".."));
        assert!(is_plain && !path.as_str().contains(char::is_control), "git is asked for {path:?}");
        Ok(path.folder() == "src" || self.changed_paths().any(|changed| changed == path))
    }

    fn adds_line(&self, path: &RepoPath, line: u32) -> bool {
        self.0.files.iter().any(|file| file.path == *path && file.adds_line(line))
    }

    fn already_held(
        &self,
        _: &RepoPath,
        package: &charter::evidence::Package,
    ) -> charter::base::Result<bool> {
        Ok(package.version == "4.17.4")
    }
}
