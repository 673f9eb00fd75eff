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
