use std::os::unix::fs::MetadataExt;
use std::process::Command;

use charter::base::Rule;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::*;

const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update";

/// What one of the walks in `drive.js` saw on a page of the site, in a narrow window.
fn drive(office: &Office, page: &str, walk: &str) -> Value {
    let (page, address) = page.split_once('#').unwrap_or((page, ""));
    let (page, script) = (format!("site/{page}"), office.path("site/drive.js"));
    office.write("site/drive.js", include_str!("drive.js"));
    let script = format!("<script src=\"{}\" id=\"{walk}\"></script></head>", script.display());
    let driven = page.replace(".html", "-driven.html");
    office.write(&driven, &office.read(&page).replace("</head>", &script));
    let driven = url::Url::from_file_path(office.path(&driven)).unwrap();

    let is_root = office.path("site").metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(QUIET.split_whitespace())
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", office.path("profile").display()))
        .args(["--window-size=500,800", "--virtual-time-budget=30000", "--dump-dom"])
        .arg(format!("{driven}#{address}"))
        .output()
        .expect("chromium is on PATH");
    let page = String::from_utf8_lossy(&output.stdout);
    let (_, seen) = page.split_once("SEEN").unwrap_or_else(|| panic!("{output:?}"));
    let seen = percent_decode_str(seen.split('<').next().unwrap().trim()).decode_utf8().unwrap();
    serde_json::from_str(&seen).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn tool_chromium_sorts_and_filters_the_runs_of_all_pages() {
    const OLDEST: &str = "the <b>oldest</b>";
    let mut office = Office::new();
    office.add(&SAMPLES.escalated, |record| record.run.title = OLDEST.into());
    office.add(&SAMPLES.unmetered, |record| record.run.title = "unmetered".into());
    for project in ["acme/service-1", "acme/service-10", "acme/service-1-api"] {
        office.add(&SAMPLES.merged, |record| {
            record.run.id.project = ProjectId(project.len() as u64);
            record.run.ended_at += chrono::TimeDelta::seconds(project.len() as i64 - 100);
            (record.run.project, record.run.title) = (project.into(), project.into());
        });
    }
    office.add(&SAMPLES.merged, |record| {
        record.run.title = "mended".into();
        record.run.escalated_for.insert(Rule::OutsideAllowed);
    });
    for n in 1..=100 {
        office
            .add(&SAMPLES.merged, |record| record.run.title = format!("{}{n}", "long".repeat(40)));
    }
    office.registry().exits(0);

    let seen = drive(&office, "index.html", "list");
    assert_eq!([&seen["styled"], &seen["overflows"], &seen["loadedAtOnce"]], [true, false, false]);
    assert!(!seen["opened"].as_array().unwrap().contains(&json!(OLDEST)));
    assert_eq!(seen["dearest"][0], OLDEST);
    assert_eq!(seen["nextPage"][5], "unmetered");
    assert_eq!(seen["focused"], seen["nextPage"][0]);
    assert_eq!(
        (&seen["address"], &seen["back"]),
        (&json!("#period=2026-11&sort=usd&page=2"), &seen["dearest"])
    );
    assert_eq!(seen["byProject"], json!(["acme/service-1"]));
    assert_eq!(seen["byNumber"], json!(["acme/service-1-api", "acme/service-1"]));
    assert_eq!(seen["linked"], json!(["unmetered"]));
    assert_eq!(seen["cheapest"], seen["opened"]);
    assert_eq!((&seen["byWords"], &seen["link"]), (&json!([OLDEST]), &json!("runs/1/1.html")));
    assert_eq!(seen["byResult"], json!(["mended", OLDEST, "unmetered"]));
    assert_eq!(seen["none"], json!([]));
}

#[test]
#[ignore = "needs chromium"]
fn tool_chromium_shows_the_totals_and_the_runs_that_the_address_asks_for() {
    let office = totals::office();
    office.registry().exits(0);
    let seen = drive(&office, "index.html", "choices");
    let all = "in all projects, by all agents";
    assert_eq!(seen["opened"], json!([format!("December 2026 {all}"), "$33.13", 2]));
    assert_eq!(seen["allTime"], json!([format!("All time {all}"), "≥ $76.25", 7]));
    assert_eq!(seen["project"], json!(["All time in acme/service-10, by all agents", "$5.00", 1]));
    assert_eq!(seen["address"], "#period=all&project=acme%2Fservice-10");
    assert_eq!(seen["back"], seen["allTime"]);
    assert_eq!(seen["agent"], json!(["All time in all projects, by ai-medic-acme", "$5.00", 1]));
    assert_eq!(seen["stranger"], json!([null, null, 0]));
    assert_eq!(
        [&seen["overflows"], &seen["saysNothing"], &seen["unscripted"]],
        [false, true, false]
    );

    let linked = "index.html#period=2026-11&project=acme/shop";
    let seen = drive(&office, linked, "linked");
    assert_eq!(seen["shown"], json!(["November 2026 in acme/shop, by all agents", "≥ $38.13", 4]));

    std::fs::remove_dir_all(office.path("site/totals/2026-11")).unwrap();
    let seen = drive(&office, linked, "linked");
    assert_eq!(seen["shown"], json!([null, null, 0]));
    assert!(seen["fault"].as_str().unwrap().contains("totals/2026-11/"), "{seen}");
}

#[test]
#[ignore = "needs chromium"]
fn tool_chromium_fits_a_receipt_on_a_phone() {
    let mut office = Office::new();
    office.add(&SAMPLES.escalated, receipts::billed_by_token).registry().exits(0);
    assert_eq!(drive(&office, "runs/1/1.html", "phone"), json!({"overflows": false}));
}
