use std::os::unix::fs::MetadataExt;
use std::process::Command;

use charter::base::Rule;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::*;

const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update";

/// What `drive.js` saw on the index, in a narrow window.
fn drive(office: &Office) -> Value {
    office.write("site/drive.js", include_str!("drive.js"));
    let index = office.read("site/index.html");
    let driven = index.replace("</head>", "<script src=\"drive.js\"></script></head>");
    office.write("site/driven.html", &driven);

    let is_root = office.path("site").metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(QUIET.split_whitespace())
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", office.path("profile").display()))
        .args(["--window-size=500,800", "--virtual-time-budget=30000", "--dump-dom"])
        .arg(url::Url::from_file_path(office.path("site/driven.html")).unwrap().as_str())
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

    let seen = drive(&office);
    assert_eq!([&seen["styled"], &seen["overflows"], &seen["loadedAtOnce"]], [true, false, false]);
    assert!(!seen["opened"].as_array().unwrap().contains(&json!(OLDEST)));
    assert_eq!(seen["dearest"][0], OLDEST);
    assert_eq!(seen["nextPage"][5], "unmetered");
    assert_eq!(seen["focused"], seen["nextPage"][0]);
    assert_eq!((&seen["address"], &seen["back"]), (&json!("#page=2&sort=usd"), &seen["dearest"]));
    assert_eq!(seen["byProject"], json!(["acme/service-1"]));
    assert_eq!(seen["byNumber"], json!(["acme/service-1-api", "acme/service-1"]));
    assert_eq!(seen["linked"], json!(["unmetered"]));
    assert_eq!(seen["cheapest"], seen["opened"]);
    assert_eq!((&seen["byWords"], &seen["link"]), (&json!([OLDEST]), &json!("runs/1/1.html")));
    assert_eq!(seen["byResult"], json!(["mended", OLDEST, "unmetered"]));
    assert_eq!(seen["none"], json!([]));
}
