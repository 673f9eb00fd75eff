//! The rates of bad merges.

use charter::judge::Outcome;
use charter::ledger::{Ending, MergeResult, Merger};
use charter::policy::Mode;
use serde_json::json;

use super::*;

fn office() -> Office {
    use MergeResult::*;
    let mut office = Office::new();
    let mut add = |by_gate: bool, mode, outcome, result: Option<MergeResult>| {
        office.add(&SAMPLES.merged, |record| {
            let merge = record.run.merge.as_mut().unwrap();
            if !by_gate {
                (merge.by, record.run.project) = (Merger::Account("ada".into()), "acme/<b>".into());
                record.run.id.project = ProjectId(2);
            }
            (merge.outcome, record.verdict.mode) = (outcome, mode);
            merge.aftermath.pipeline = result.filter(|it| *it != Reverted);
            merge.aftermath.reverted_by = (result == Some(Reverted)).then(|| merge.commit.clone());
        });
    };
    for result in [Some(Well), Some(Well), Some(Reverted), None] {
        add(true, Mode::Enforce, Outcome::Pass, result);
    }
    add(false, Mode::Enforce, Outcome::Pass, Some(Well));
    add(false, Mode::Observe, Outcome::Escalate, Some(BrokePipeline));
    add(false, Mode::Observe, Outcome::Pass, Some(CanaryFailed));
    add(false, Mode::Observe, Outcome::Pass, Some(Well));
    for sample in [&SAMPLES.merged, &SAMPLES.escalated] {
        office.add(sample, |record| {
            (record.run.ending, record.run.merge) = (Ending::Abandoned, None);
            record.verdict.mode = Mode::Observe;
        });
    }
    office
}

#[test]
fn spend_counts_each_kind_of_merge_apart_in_every_format() {
    let office = office();
    let merges = &office.spend(&["--format", "json"]).exits(0).json()["total"]["merges"];
    let counts = |[merges, well, reverted, broke, canary, none]: [u64; 6], rate: f64| {
        json!({
            "merges": merges, "well": well, "reverted": reverted, "broke_pipeline": broke,
            "canary_failed": canary, "no_result": none, "bad_percent": rate,
        })
    };
    let expected = json!({
        "unattended": counts([4, 2, 1, 0, 0, 1], 33.3),
        "attended": counts([4, 2, 0, 1, 1, 0], 50.0),
        "would_have_merged": counts([2, 1, 0, 0, 1, 0], 50.0),
        "would_have_merged_but_closed": 1, "would_have_merged_but_open": 0,
    });
    assert_eq!(*merges, expected);

    let csv = office.spend(&["--by", "project", "--format", "csv"]).exits(0).stdout.clone();
    assert!(csv.contains("carbon_unknown_runs,unattended_merges,unattended_well,"), "{csv}");
    assert!(csv.ends_with(",4,2,1,0,0,1,33.3,0,0,0,0,0,0,,0,0,0,0,0,0,,1,0\n"), "{csv}");

    let text = office.spend(&[]).exits(0).stdout.clone();
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(words.contains("acme/shop ai-builder-acme unattended 4 2 1 0 0 1 33.3%"), "{text}");
    assert!(words.contains("merged 3 observed runs. People merged 2, closed 1 and"), "{text}");
}

#[test]
fn the_site_shows_the_rates_by_project() {
    let office = office();
    office.registry().exits(0);
    let index = office.read("site/index.html");
    for words in
        ["33.3% bad", "1 of 3 with a result; 1 with none yet", "By project", "Would have merged"]
    {
        assert!(index.contains(words), "{words}");
    }
    assert!(
        index.contains("rowspan=\"2\"><a data-choice=\"project\">acme/&lt;b&gt;<")
            && index.contains("failed the canary")
    );
    assert!(office.read("site/runs/1/3.html").contains("reverted it"));
}
