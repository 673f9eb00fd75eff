use std::collections::BTreeMap;
use std::fs;
use std::time::UNIX_EPOCH;

use charter::ledger::Link;
use regex::Regex;
use walkdir::WalkDir;

use super::*;

fn files(office: &Office) -> BTreeMap<PathBuf, String> {
    let found = WalkDir::new(office.path("site")).into_iter().map(|it| it.unwrap().into_path());
    found
        .filter(|path| path.is_file())
        .map(|it| (it.clone(), fs::read_to_string(it).unwrap()))
        .collect()
}

#[test]
fn the_index_and_the_receipts_say_it_all_without_a_script() {
    let office = Office::with_samples();
    assert_eq!(office.registry().exits(0).json()["unattended"], 1);
    let index = office.read("site/index.html");
    shows(&index, &[">33%<", "≥ $33.13", "unknown for 1 run", ">unknown spend<"]);
    // The run of unknown cost brings no budget.
    shows(&index, &["<title>2 Nov: ≥ $33.13, budget $50.00</title>"]);
    shows(&office.read("site/badge.svg"), &["merged unattended: 33%"]);
    shows(&office.read("site/runs/1/1.html"), &["Merged automatically", "40 tests passed"]);
    shows(&office.read("site/runs/1/2.html"), &["<b>28.13</b> <span>of 25<", "budget-credits"]);
}

#[test]
fn a_receipt_gives_each_remedy_and_an_escalation_that_was_mended() {
    let mut office = Office::with_samples();
    office.add(&SAMPLES.merged, |record| {
        record.run.escalated_for.insert(charter::base::Rule::OutsideAllowed);
    });
    office.registry().exits(0);
    let escalated = office.read("site/runs/1/2.html");
    shows(&escalated, &["Over the credit budget", "What to do: have an owner review it"]);
    assert!(!escalated.contains("escalated earlier"));
    shows(
        &office.read("site/runs/1/4.html"),
        &["earlier: outside the allowed paths (<code>outside-allowed</code>)."],
    );
}

#[test]
fn the_charts_take_longer_steps_as_the_ledger_grows() {
    let mut office = Office::with_samples();
    for (year_and_month, step) in
        [("2026-12", "day"), ("2027-03", "week"), ("2028-01", "month"), ("2040-01", "year")]
    {
        office.add(&SAMPLES.merged, ended(&format!("{year_and_month}-01T00:00:00Z")));
        office.registry().exits(0);
        shows(&office.read("site/totals/all/all.js"), &[&format!("Figures by {step}")]);
    }
}

#[test]
fn links_lead_to_every_receipt_and_nothing_is_loaded_from_outside() {
    let mut office = Office::new();
    (0..101).for_each(|_| _ = office.add(&SAMPLES.merged, |_| {}));
    office.registry().exits(0);
    let reference = Regex::new(r#"<(\w+) [^>]*?(?:href|src)="([^"]*)""#).unwrap();
    let (mut waiting, mut reached) = (vec![office.path("site/index.html")], Vec::new());
    while let Some(path) = waiting.pop().map(|path| path.canonicalize().unwrap()) {
        if reached.contains(&path) {
            continue;
        }
        for found in reference.captures_iter(&fs::read_to_string(&path).unwrap()) {
            match (&found[1], &found[2]) {
                ("a", to) if to.starts_with("http://") || to.starts_with('#') => {}
                ("link", "data:,") => {}
                (_, to) => waiting.push(path.with_file_name("").join(to)),
            }
        }
        reached.push(path);
    }
    // Only the script asks for `runs.js`, and for the totals of two periods, of one project and of all.
    assert_eq!(reached.len(), files(&office).len() - 5);
    assert_eq!(office.read("site/index.html").matches("href=\"runs/").count(), 100);
}

#[test]
fn what_users_wrote_stays_text() {
    const MARKUP: &str = "\"'><blink>`<blink>`\u{202e}";
    let mut office = Office::new();
    office.add(&SAMPLES.escalated, |Record { run, verdict, .. }| {
        (run.title, run.project, run.url) = (MARKUP.into(), MARKUP.into(), "javascript:x".into());
        run.agents = vec![MARKUP.into()];
        run.remarks = vec![MARKUP.into()];
        run.issues = vec![Link::new(MARKUP, format!("https://example.com/?{MARKUP}"))];
        run.stages[0].summary = MARKUP.into();
        run.stages[0].proof = vec![Link::new(MARKUP, " JavaScript:x")];
        verdict.breaches[0].message = MARKUP.into();
    });
    office.add(&SAMPLES.merged, in_project(2));
    office.registry().exits(0);
    let pages = ["site/index.html", "site/runs/1/1.html"].map(|name| office.read(name));
    let totals = totals::totals(&office, "all", "").into_values().collect();
    for page in pages.into_iter().chain([totals]) {
        shows(&page, &["&quot;&apos;&gt;&lt;blink&gt;"]);
        for obeyed in ["<blink", "javascript:", "\u{202e}"] {
            assert!(!page.to_lowercase().contains(obeyed), "{obeyed} in:\n{page}");
        }
    }
}

#[test]
fn a_second_run_gives_the_same_bytes() {
    let office = Office::with_samples();
    office.registry().exits(0);
    let first = files(&office);
    // As a job that was killed leaves it.
    office.write("site/index.html", "");
    office.registry().exits(0);
    assert_eq!(files(&office), first);
}

#[test]
fn a_second_run_replaces_only_the_pages_that_differ() {
    let office = Office::with_samples();
    office.registry().exits(0);
    let (first, kept) =
        (files(&office), fs::File::open(office.path("site/runs/1/2.html")).unwrap());
    kept.set_modified(UNIX_EPOCH).unwrap();
    let of_the_same_length = office.read("site/runs/1/1.html").replace("$5.00", "$0.00");
    office.write("site/runs/1/1.html", &of_the_same_length);
    assert_ne!(files(&office), first);
    office.registry().exits(0);
    assert_eq!(files(&office), first);
    assert_eq!(kept.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
}

#[test]
fn a_run_with_a_blank_title_can_be_opened() {
    let mut office = Office::new();
    office.add(&SAMPLES.merged, |record| record.run.title = "\u{3000} ".into()).registry().exits(0);
    shows(&office.read("site/index.html"), &["data-field=\"title\">(no title)</a>"]);
}

#[test]
fn it_removes_its_own_stale_pages_and_no_other_file() {
    let office = Office::with_samples();
    office.registry().exits(0);
    let others = ["site/CNAME", "site/page-7.html", "site/runs/1/9.html", "site/runs/1/kept.html"];
    others.iter().for_each(|name| office.write(name, "mine"));
    office.write("site/runs/1/kept.html", &office.read("site/runs/1/2.html"));
    fs::remove_file(office.path("ledger/1/2.json")).unwrap();
    office.registry().exits(0);
    assert!(!office.path("site/runs/1/2.html").exists());
    assert!(others.iter().all(|name| office.path(name).exists()));
}

#[test]
fn a_folder_with_another_site_is_left_as_it_is() {
    let office = Office::with_samples();
    office.write("site/index.html", "our handbook");
    shows(&office.registry().exits(2).stderr, &["site/index.html", "a folder of its own"]);
    assert_eq!(files(&office).into_values().collect::<Vec<_>>(), ["our handbook"]);
}

#[test]
fn a_record_that_cannot_be_read_shows_on_the_index_and_the_badge() {
    let office = Office::with_samples();
    office.write("ledger/1/2.json", "");
    office.registry().exits(2);
    shows(&office.read("site/index.html"), &["totals leave out 1 record", "1/2.json"]);
    shows(&office.read("site/badge.svg"), &["incomplete"]);
}

#[test]
fn an_empty_ledger_gives_a_site_that_says_so() {
    let office = Office::new();
    office.registry().exits(0);
    shows(&office.read("site/index.html"), &["No run has been recorded yet", "The gate records"]);
    shows(&office.read("site/badge.svg"), &["no runs"]);
}

#[test]
fn the_totals_of_a_month_go_with_its_last_record() {
    let mut office = Office::with_samples();
    office.add(&SAMPLES.merged, ended("2026-12-01T00:00:00Z")).registry().exits(0);
    shows(&office.read("site/index.html"), &["id=\"chosen\">December 2026", "id=\"usd\">$5.00<"]);
    assert_eq!(office.read("site/page-2.html").matches("href=\"runs/").count(), 3);
    fs::remove_file(office.path("ledger/1/4.json")).unwrap();
    office.registry().exits(0);
    assert_eq!(fs::read_dir(office.path("site/totals/2026-12")).unwrap().count(), 0);
}

#[test]
fn the_index_grows_by_little_more_than_a_menu_entry_for_each_project() {
    let mut office = Office::new();
    let sizes = [0, 100].map(|first| {
        (first..first + 100).for_each(|n| _ = office.add(&SAMPLES.merged, in_project(n + 1)));
        office.registry().exits(0);
        office.read("site/index.html").len()
    });
    assert!(sizes[1] < 120_000 && sizes[1] - sizes[0] < 10_000, "{sizes:?}");
    shows(&office.read("site/index.html"), &["And 180 more"]);
}
