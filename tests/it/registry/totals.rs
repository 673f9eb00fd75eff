//! The site's totals for each period, project and agent.

use std::collections::BTreeMap;

use chrono::Utc;
use regex::Regex;
use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::Value;

use super::*;

/// Two months and three projects, with a run of unknown cost and one that two agents share.
pub fn office() -> Office {
    let mut office = Office::with_samples();
    office.add(&SAMPLES.merged, |record| {
        record.run.agents.push("ai-medic-acme".into());
        record.verdict.cost.as_mut().unwrap().lines[0].source.agent = Some("ai-medic-acme".into());
    });
    office.add(&SAMPLES.merged, in_project(10));
    office.add(&SAMPLES.merged, ended("2026-12-01T00:00:00Z"));
    office.add(&SAMPLES.escalated, |record| {
        in_project(2)(record);
        ended("2026-12-31T23:59:59Z")(record);
    });
    office
}

/// The HTML for each agent, and under the empty name for all.
pub fn totals(office: &Office, period: &str, project: &str) -> BTreeMap<String, String> {
    let option = Regex::new(&format!(r#"value="{project}" data-file="(\w+)""#)).unwrap();
    let index = office.read("site/index.html");
    let file = format!("site/totals/{period}/{}.js", &option.captures(&index).unwrap()[1]);
    let script = office.read(&file);
    let json = script.split_once("data = ").unwrap().1.trim_end().trim_end_matches(';');
    serde_json::from_str::<Vec<(String, String)>>(json).unwrap().into_iter().collect()
}

#[track_caller]
fn agrees(html: &str, sums: &Value) {
    let number = |value: &Value| value.as_str().unwrap().parse::<Decimal>().unwrap();
    let known = |unit: &str| sums[unit].as_object().unwrap().values().map(number).sum::<Decimal>();
    for (id, exact, unknown) in [
        ("usd", known("usd"), "spend_unknown_runs"),
        ("credits", known("credits"), "spend_unknown_runs"),
        ("carbon", number(&sums["carbon_g"]), "carbon_unknown_runs"),
    ] {
        let figure = Regex::new(&format!(r#"id="{id}">(≥ )?\$?([\d.]+)"#)).unwrap();
        let shown = figure.captures(html).unwrap();
        let amount: Decimal = shown[2].parse().unwrap();
        let half_up = RoundingStrategy::MidpointAwayFromZero;
        assert_eq!(amount, exact.round_dp_with_strategy(amount.scale(), half_up), "{id}: {sums}");
        assert_eq!(shown.get(1).is_some(), sums[unknown] != 0, "{id}: {sums}");
    }
    let unattended = &sums["merges"]["unattended"]["merges"];
    shows(html, &[&format!("{unattended} of <span id=\"count\">{}<", sums["runs"])]);
}

#[test]
fn every_choice_has_the_figures_of_spend() {
    let office = office();
    office.registry().exits(0);
    let mut compared = 0;
    for by in ["month", "project", "agent", "month,project", "month,agent", "month,project,agent"] {
        let statement = office.spend(&["--by", by, "--format", "json"]).json();
        agrees(&totals(&office, "all", "")[""], &statement["total"]);
        for row in statement["rows"].as_array().unwrap() {
            let name = |key: &str, or| row[key].as_str().unwrap_or(or);
            let by_agent = totals(&office, name("month", "all"), name("project", ""));
            agrees(&by_agent[name("agent", "")], row);
            compared += 1;
        }
    }
    assert_eq!(compared, 22);
}

#[test]
fn an_agents_part_of_a_run_brings_no_budget() {
    let office = office();
    office.registry().exits(0);
    shows(&totals(&office, "all", "")["ai-medic-acme"], &["2 Nov: $5.00, budget none"]);
}

#[test]
fn caps_show_beside_the_newest_totals_of_their_project() {
    let mut office = Office::new();
    office.add(&SAMPLES.merged, ended("2020-01-01T00:00:00Z"));
    // Not before today, even if midnight passes.
    let soon = Utc::now() + chrono::TimeDelta::hours(1);
    for (sample, project) in
        [(&SAMPLES.escalated, 1), (&SAMPLES.unmetered, 1), (&SAMPLES.merged, 2)]
    {
        office.add(sample, |record| {
            in_project(project)(record);
            record.run.ended_at = soon;
            record.charter.text += "\ncaps: [{usd: 20, per: month}]\n";
        });
    }
    office.registry().exits(0);
    let (full, free) = ("<b>≥ $28.13</b> of $20 a month <strong", "<b>$5</b> of $20 a month<");
    shows(&office.read("site/index.html"), &[full, free]);
    shows(&office.spend(&[]).stdout, &["$28.13 of $20 a month", "$5 of $20 a month"]);
    let second = &totals(&office, "all", "acme/service-2")[""];
    assert!(second.contains(free) && !second.contains(full));
    assert!(!totals(&office, "2020-01", "")[""].contains("Caps on"));
}

#[test]
fn an_only_agent_is_not_shown_the_cap_of_an_idle_one() {
    let mut office = Office::new();
    for agents in [vec!["ai-builder-acme"], vec!["ai-medic-acme"]] {
        office.add(&SAMPLES.merged, |record| {
            record.run.agents = agents.into_iter().map(Into::into).collect();
            record.charter.text += "\ncaps: [{usd: 20, per: month, each: agent}]\n";
            if record.run.id.number == Number(1) {
                record.run.ended_at = Utc::now() + chrono::TimeDelta::days(40);
            }
        });
    }
    office.registry().exits(0);
    let index = office.read("site/index.html");
    let newest = &Regex::new(r#"option value="(\d+-\d+)""#).unwrap().captures(&index).unwrap()[1];
    let by_agent = totals(&office, newest, "");
    shows(&by_agent[""], &["by all agents", "· ai-medic-acme ·"]);
    shows(&by_agent["ai-builder-acme"], &["by ai-builder-acme", "· ai-builder-acme ·"]);
    assert!(!by_agent["ai-builder-acme"].contains("ai-medic-acme"));
}

#[test]
fn caps_that_cannot_be_read_hide_neither_the_sums_nor_a_bad_record() {
    let mut office = Office::with_samples();
    office.add(&SAMPLES.merged, |record| {
        record.charter.text += "\ncaps: [{usd: 20, per: month}]\n";
    });
    Ledger::at(office.path("ledger")).catch_up_journal().unwrap();
    office.write(&format!("ledger/journal/{}/1.tsv", Utc::now().format("%Y-%m")), "damaged\n");
    office.write("ledger/1/2.json", "");
    let [text, json] = ["text", "json"].map(|format| office.spend(&["--format", format]));
    for run in [&text, &json, &office.registry()] {
        assert_eq!(run.code, Some(2));
        shows(&run.stderr, &["1.tsv", "1/2.json", "leave out 1 record"]);
    }
    shows(&text.stdout, &["3 runs"]);
    assert_eq!((&json.json()["total"]["runs"], &json.json()["caps"]), (&3.into(), &Value::Null));
    shows(&office.read("site/index.html"), &["The caps cannot be shown"]);
}
