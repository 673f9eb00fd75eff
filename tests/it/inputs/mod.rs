//! Every input is read, ignored for a stated reason, or a breach.

mod artifacts;
mod files;
mod properties;

use std::io::{Cursor, Write};

use charter::inputs::{Content, File, Sorter, Wanted};
use charter_testkit::Repo;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::support::charter;

pub const PASSING: &str = r#"<testsuite><testcase name="adds"/></testsuite>"#;
pub const FAILING: &str =
    r#"<?xml version="1.0"?><testsuite><testcase name="rounds"><failure/></testcase></testsuite>"#;

/// A transcript of calls that cost $3 each.
pub fn log(session: &str, calls: u32) -> String {
    let call = |n| {
        let usage = r#"{"input_tokens":1000000,"output_tokens":0}"#;
        format!(
            r#"{{"type":"assistant","sessionId":"{session}","message":{{"id":"{session}{n}","model":"claude-sonnet-4-5","usage":{usage}}}}}"#
        ) + "\n"
    };
    (0..calls).map(call).collect()
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(content.as_ref()).unwrap();
    packed.finish().unwrap()
}

pub fn zip(name: &str, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = zip::ZipWriter::new(Cursor::new(Vec::new()));
    packed.start_file(name, SimpleFileOptions::default()).unwrap();
    packed.write_all(content.as_ref()).unwrap();
    packed.finish().unwrap().into_inner()
}

pub fn tar(name: &str, content: impl AsRef<[u8]>) -> Vec<u8> {
    let (mut packed, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(content.as_ref().len() as u64);
    packed.append_data(&mut header, name, content.as_ref()).unwrap();
    packed.into_inner().unwrap()
}

/// What one file is, found in a folder of reports.
pub fn content(name: &str, bytes: impl AsRef<[u8]>) -> Content {
    let sorted = Sorter::new(false).sort(File::called(name, Wanted::Reports), &mut bytes.as_ref());
    sorted.into_iter().next().unwrap().1
}

/// A small change under a $5 budget, with one good report and one $3 log, so that it passes.
pub struct Scene {
    pub repo: Repo,
    pub out: TempDir,
}

impl Scene {
    pub fn new() -> Self {
        Self::under("")
    }

    pub fn under(rules: &str) -> Self {
        let charter = format!("version: 1\nbudgets: {{usd: 5}}\n{rules}\n");
        let repo = Repo::branched(&[("CHARTER.yml", &charter), ("app/a.js", "one\n")]);
        repo.write("app/a.js", "one\ntwo\n").commit("feat: count");
        let mut scene = Self { repo, out: TempDir::new().unwrap() };
        scene.clear();
        scene
    }

    /// Leaves only the good files.
    pub fn clear(&mut self) -> &Self {
        self.out = TempDir::new().unwrap();
        self.file("out/good.xml", PASSING).file("logs/good.jsonl", log("good", 1))
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.out.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn link(&self, name: &str, target: &str) -> &Self {
        std::os::unix::fs::symlink(target, self.out.path().join(name)).unwrap();
        self
    }

    pub fn verdict(&self) -> Value {
        let repo = self.repo.path().to_str().unwrap();
        let args =
            ["check", "--repo", repo, "--report", "out", "--usage", "logs", "--format", "json"];
        let run = charter(self.out.path()).run(&args);
        let verdict = run.json();
        run.exits(i32::from(verdict["outcome"] != "pass"));
        assert!(verdict["inputs"]["unreadable"][0].is_null() || verdict["outcome"] == "escalate");
        verdict
    }

    pub fn rules(&self) -> String {
        crate::check::rules(&self.verdict()).join(" ")
    }
}
