use std::io::{Cursor, Write};

use charter::base::limits::REPORT;
use charter_testkit::{GitLab, Response};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{assert_names, capped};
use crate::gate;
use crate::support::Run;

fn gate_with(archive: Option<Vec<u8>>) -> Run {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let request = project.change().open();
    if let Some(archive) = archive {
        gitlab.on("GET */artifacts").answer(Response::new(200, "application/zip", archive));
    }
    let mut job = capped(&std::env::temp_dir());
    job.command.envs(gitlab.env());
    gate::run(job, &project, &request, &["--wait", "0"])
}

#[test]
fn the_gate_merges_under_the_cap() {
    assert_eq!(gate_with(None).exits(0).json()["action"], "merged");
}

#[test]
#[ignore = "slow"]
fn large_report_in_a_small_archive_is_refused() {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("junit.xml", SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    zip.write_all(b"<testsuite><testcase/></testsuite>").unwrap();
    zip.write_all(&vec![b' '; REPORT.max as usize]).unwrap();
    assert_names(&gate_with(Some(zip.finish().unwrap().into_inner())), 1, REPORT);
}

#[test]
#[ignore = "slow"]
fn large_log_in_an_archive_has_the_logs_limit() {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("agent.json", SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    let filler = format!("{{\"type\":\"user\",\"text\":\"{}\"}}\n", "a".repeat(1 << 20));
    (0..=REPORT.max >> 20).for_each(|_| zip.write_all(filler.as_bytes()).unwrap());
    zip.write_all(crate::inputs::log("dear", 10).as_bytes()).unwrap();
    let report = gate_with(Some(zip.finish().unwrap().into_inner())).json();
    assert!(gate::rules(&report).contains(&"budget-usd"), "{report}");
}

#[test]
fn a_damaged_archive_is_unreadable() {
    let zip = crate::inputs::zip("junit.xml", crate::inputs::PASSING);
    assert!(
        gate_with(Some(zip[..zip.len() / 2].to_vec())).exits(1).stdout.contains("not a whole zip")
    );
}
