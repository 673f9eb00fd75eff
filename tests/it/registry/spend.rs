use charter::spend::Standing;
use rust_decimal::{Decimal, dec};
use serde_json::{Value, json};

use super::*;

fn sums(office: &Office, more: &[&str]) -> Value {
    office.spend(&[&["--format", "json"], more].concat()).exits(0).json()
}

fn column<'a>(sums: &'a Value, key: &str) -> Vec<&'a str> {
    sums["rows"].as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

#[test]
fn measured_reported_estimated_and_unknown_stay_apart() {
    let mut office = Office::with_samples();
    let tenths = [Standing::Reported, Standing::Reported, Standing::Reported, Standing::Estimated];
    for standing in tenths {
        office.add(&SAMPLES.merged, |record| {
            let line = &mut record.verdict.cost.as_mut().unwrap().lines[0];
            (line.standing, line.usd) = (standing, Some(dec!(0.1)));
        });
    }
    let sums = sums(&office, &[]);
    let total = &sums["total"];
    assert_eq!(total["usd"], json!({"measured": "33.125", "reported": "0.3", "estimated": "0.1"}));
    assert_eq!([&total["runs"], &total["spend_unknown_runs"]], [7, 1]);
    assert_eq!(column(&sums, "model"), ["(CI jobs)", "(unknown)", "claude-sonnet-5.5"]);
    assert!(office.spend(&[]).exits(0).stdout.contains("Only their known part is in the sums"));
}

#[test]
fn every_grouping_adds_up_to_the_receipts() {
    let office = Office::with_samples();
    let grams = |record: &Record| record.verdict.carbon.g.unwrap().to_string();
    let on_receipts = [grams(&SAMPLES.merged), grams(&SAMPLES.escalated)];
    let add = |figures: &[&str]| figures.iter().map(|g| g.parse::<Decimal>().unwrap()).sum();
    let expected: Decimal = add(&[&on_receipts[0], &on_receipts[1]]);
    for by in ["project", "Agent", "model", "month", "model, project,model"] {
        let sums = sums(&office, &["--by", by]);
        assert_eq!(add(&column(&sums, "carbon_g")), expected, "{by}");
        assert_eq!(sums["total"]["carbon_g"], expected.normalize().to_string());
        assert_eq!(sums["total"]["runs"], 3);
    }
}

#[test]
fn spend_falls_to_the_agent_that_its_source_names_else_to_the_team() {
    let mut office = Office::new();
    for named in [Some("ai-medic-acme"), None] {
        office.add(&SAMPLES.merged, |record| {
            record.run.agents.push("ai-medic-acme".into());
            record.verdict.cost.as_mut().unwrap().lines[0].source.agent = named.map(Into::into);
        });
    }
    let sums = sums(&office, &["--by", "agent"]);
    assert_eq!(column(&sums, "agent"), ["ai-builder-acme + ai-medic-acme", "ai-medic-acme"]);
    assert_eq!([0, 1].map(|row| &sums["rows"][row]["credits"]["measured"]), ["5", "5"]);
}

#[test]
fn a_project_that_moved_keeps_one_row() {
    let mut office = Office::with_samples();
    office.add(&SAMPLES.merged, |record| record.run.project = "acme/store".into());
    assert_eq!(column(&sums(&office, &["--by", "project"]), "project"), ["acme/store"]);
}

#[test]
fn a_period_holds_its_first_and_last_day_whole() {
    let mut office = Office::new();
    for time in ["01-31T23:59:59", "02-01T00:00:00", "02-29T23:59:59", "03-01T00:00:00"] {
        office.add(&SAMPLES.merged, ended(&format!("2028-{time}Z")));
    }
    for (period, runs) in [
        ("--month 2028-02", 2),
        ("--month 2027-02", 0),
        ("--since 2028-02-01", 3),
        ("--until 2028-01-31", 1),
        ("--since 2028-02-29 --until 2028-02-29", 1),
    ] {
        let flags: Vec<_> = period.split(' ').collect();
        assert_eq!(sums(&office, &flags)["total"]["runs"], runs, "{period}");
    }
}

#[test]
fn a_doubtful_flag_is_refused_with_the_accepted_form() {
    for (flags, said) in [
        ("--month 11", "such as 2026-11"),
        ("--since 26-11-01", "such as 2026-11-30"),
        ("--by team", "project, agent, model, month"),
        ("--since 2026-12-01 --until 2026-11-01", "is after --until"),
    ] {
        let run = Office::new().spend(&flags.split(' ').collect::<Vec<_>>());
        assert!(run.exits(2).stderr.contains(said), "{run:?}");
    }
}

#[test]
fn no_cell_becomes_a_formula() {
    let mut office = Office::new();
    office.add(&SAMPLES.merged, |record| record.run.project = "=SUM(1,\"2\")\n".into());
    let csv = office.spend(&["--by", "project", "--format", "csv"]);
    let rows: Vec<_> = csv::Reader::from_reader(csv.exits(0).stdout.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(rows.len(), 1);
    assert_eq!([&rows[0][0], &rows[0][1], &rows[0][2]], ["'=SUM(1,\"2\")\\n", "1", "5"]);
}

#[test]
fn a_record_that_cannot_be_read_is_named_and_fails_every_format() {
    let office = Office::with_samples();
    office.write("ledger/1/2.json", &office.read("ledger/1/2.json").replace("28.125", "2.8125"));
    for format in ["text", "csv", "json"] {
        // Its date cannot be trusted, so no period leaves it out.
        let run = office.spend(&["--format", format, "--month", "2020-01"]);
        assert!(run.exits(2).stderr.contains("ledger/1/2.json: the record was altered"), "{run:?}");
        assert!(run.stderr.contains("the totals leave out 1 record"), "{run:?}");
    }
    assert_eq!(office.spend(&["--format", "json"]).json()["unreadable"][0]["record"], "1/2.json");
}

#[test]
fn a_wrong_folder_is_not_taken_for_a_free_month() {
    let office = Office::with_samples();
    charter(&office.dir).run(&["spend", "legder"]).exits(2);
    assert!(charter(&office.dir).run(&["spend", "ledger/1"]).stderr.contains("holds no record"));
}
