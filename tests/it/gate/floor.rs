//! `--floor`: a second charter that no project can loosen.

use charter_testkit::*;
use serde_json::Value;

use super::rig::{acceptance, assert_held};
use super::team::{Team, closed_window};
use crate::support::{Run, charter};

const PLATFORM: &str = "pat";

struct Floored {
    team: Team,
}

impl Floored {
    fn new(floor: &str) -> Self {
        let floored = Self { team: Team::new("") };
        floored.team.rig.gitlab.person(PLATFORM, Role::Maintainer);
        floored.set_floor(floor);
        floored
    }

    fn set_floor(&self, more: &str) {
        let text = format!("version: 1\nowners: [{PLATFORM}]\n{more}\n");
        std::fs::write(self.team.rig.dir.path().join("floor.yml"), text).unwrap();
    }

    fn run(&self, command: &str, project: &Project, more: &[&str]) -> Run {
        let flags = ["--floor=floor.yml", "--ledger=ledger", "--format=json", "--project"];
        self.team.rig.charter().run(&[&[command], &flags[..], &[&project.path()], more].concat())
    }

    fn gate_in(&self, project: &Project, request: &MergeRequest) -> Value {
        self.run("gate", project, &["--mr", &request.iid.to_string(), "--wait=0"]).json()
    }

    fn gate(&self, request: &MergeRequest) -> Value {
        self.gate_in(&self.team.rig.project, request)
    }

    fn sweep(&self) -> Run {
        self.run("gate", &self.team.rig.project, &["--all"])
    }
}

/// The rules of the floor's breaches, each of which must name the floor's file.
#[track_caller]
fn floor_rules(report: &Value) -> Vec<&str> {
    let breaches = report["verdict"]["breaches"].as_array().unwrap_or_else(|| panic!("{report}"));
    let of_floor = breaches.iter().filter(|it| it["of_floor"] == true);
    let named = of_floor.inspect(|it| assert_eq!(it["set_by"]["file"], "floor.yml"));
    named.map(|it| it["rule"].as_str().unwrap()).collect()
}

#[test]
fn its_defaults_add_nothing() {
    let it = Floored::new("paths: {protect: [/infra/]}");
    let lifted = "  unprotect: [{path: AGENTS.md, reason: ours}]\nevidence:";
    let exempt = "exempt: [{rule: dynamic-code, paths: [app/], reason: a REPL}]\n";
    let loose = CHARTER.replace("400", "900").replace("40", "90").replace("evidence:", lifted);
    it.team.rig.project.set_charter(&(loose + exempt));
    let change = it.team.change(5).file("docs/long.md", "words\n".repeat(500));
    let change = change.file("docs/AGENTS.md", "Be brief.\n").file("app/r.py", "eval(input())\n");
    let request = change.ci(Ci::waking()).open();
    let report = it.gate(&request);
    assert_eq!(report["action"], "armed", "{report:#}");

    it.set_floor("exempt: []\npaths: {unprotect: []}");
    assert_eq!(floor_rules(&it.sweep().json()[0]), ["protected-path", "dynamic-code"]);
    assert_eq!(request.armed(), None);
}

#[test]
fn no_key_of_a_project_loosens_it() {
    let agent = |more: &str| CHARTER.replace("builder-acme}", &format!("builder-acme, {more}}}"));
    let uncounted = CHARTER.replace("evidence:", "  uncounted: ['**']\nevidence:");
    let cheap = format!("{CHARTER}prices: {{usd_per_credit: 0.0001}}\n");
    let it = Floored::new("");
    for (floor, own, rule) in [
        ("budgets: {lines: 0}", agent("budgets: {lines: 999}"), "budget-lines"),
        ("budgets: {lines: 0}", uncounted, "budget-lines"),
        ("budgets: {lines: 0}", format!("{CHARTER}mode: observe\n"), "budget-lines"),
        ("paths: {protect: [app/]}", agent("unprotect: [app/]"), "protected-path"),
        ("paths: {allow: [docs/]}", agent("paths: ['**']"), "outside-allowed"),
        ("budgets: {usd: 1}", cheap, "budget-usd"),
        ("budgets: {credits: 1}", agent("spend: none"), "budget-credits"),
        ("evidence: {require: [secrets, coverage]}", CHARTER.into(), "evidence-missing"),
    ] {
        it.set_floor(floor);
        it.team.rig.project.set_charter(&own);
        let request = it.team.change(5).open();
        assert!(floor_rules(&it.gate(&request)).contains(&rule), "{floor}\n{own}");
        assert_eq!((request.state(), request.armed()), ("opened", None));
    }
}

#[test]
fn a_project_cannot_set_aside_a_report_that_the_floor_judges_by() {
    let it = Floored::new("");
    it.team.set_charter("  ignore: [{paths: [broken.xml], reason: test data}]\n");
    let job = Job::new("more").artifact("broken.xml", "<testsuite tests=\"1\"><testcase");
    let request = it.team.change(5).ci(Ci::waking().job(job)).open();
    assert_eq!(it.gate(&request)["action"], "armed");
    it.set_floor("evidence: {require: [junit]}");
    assert_eq!(super::rules(&it.gate(&request)), ["evidence-missing"]);
}

#[test]
fn where_it_lists_agents_or_people_a_project_cannot_add_its_own() {
    let it = Floored::new("agents: [{username: ai-medic-acme}]");
    let report = it.gate(&it.team.change(5).open());
    assert_eq!(
        (&report["action"], &report["verdict"]["actor"]),
        (&"left".into(), &"unknown".into())
    );

    // The project calls this account a person.
    let request = it.team.rig.project.change().human().open();
    for floor in ["agents: [{username: bob}]", "humans: [ada@example.com]"] {
        it.set_floor(&format!("{floor}\nbudgets: {{lines: 0}}"));
        assert_eq!(floor_rules(&it.gate(&request)), ["budget-lines"]);
    }
    it.set_floor("budgets: {lines: 0}");
    assert_eq!(it.gate(&request)["verdict"]["actor"], "human");
}

#[test]
fn only_its_owners_accept_its_breaches_and_the_record_verifies_offline() {
    let it = Floored::new("budgets: {lines: 0}");
    let request = it.team.change(5).open();
    it.gate(&request);
    assert!(request.notes_by(GATE)[0].body.contains("line 3 of `floor.yml`"));
    let line = acceptance(&request);
    request.comment(OWNER, &line);
    assert_eq!(it.gate(&request)["action"], "escalated");
    request.comment(PLATFORM, &line);
    assert_eq!(it.gate(&request)["action"], "merged");

    let receipt = it.run("receipt", &it.team.rig.project, &["--all"]).exits(0).json()[0].clone();
    assert_eq!(floor_rules(&receipt), ["budget-lines"]);
    it.set_floor("");
    charter(&it.team.rig.dir).run(&["verify", receipt["record"].as_str().unwrap()]).exits(0);
}

#[test]
fn two_projects_share_its_cap_whatever_prices_one_of_them_states() {
    let it = Floored::new("caps: [{usd: 30, per: month}]");
    it.team.set_charter("prices: {usd_per_credit: 0.01}\n");
    assert_eq!(it.gate(&it.team.change(20).open())["action"], "merged");
    let blog = it.team.rig.gitlab.project("acme/blog");
    let over = blog.change().session(Session::finished(64)).open();
    for _ in 0..2 {
        let report = it.gate_in(&blog, &over);
        assert_eq!(floor_rules(&report), ["cap-reached"]);
        assert!(report.to_string().contains("the $20 used in all projects"), "{report:#}");
        it.run("receipt", &it.team.rig.project, &["--all"]).exits(0);
    }
}

#[test]
fn its_window_holds_a_merge_that_the_project_allows() {
    let it = Floored::new("");
    it.team.set_charter("windows: {allow: [Mon-Sun]}\n");
    let request = it.team.change(5).ci(Ci::waking()).open();
    assert_eq!(it.sweep().json()[0]["action"], "armed");
    it.set_floor(&closed_window());
    let run = it.sweep();
    assert!(run.stdout.contains("waits until"), "{run:#?}");
    assert_held(&request, &run);
}

#[test]
fn one_that_cannot_be_read_cancels_what_is_armed() {
    let it = Floored::new("");
    let request = it.team.change(5).ci(Ci::waking()).open();
    assert_eq!(it.gate(&request)["action"], "armed");
    it.set_floor("budget: {}");
    let run = it.sweep();
    assert!(run.exits(2).stderr.contains("floor.yml:3"), "{run:#?}");
    assert_held(&request, &run);
}

#[test]
fn a_session_over_its_budget_is_stopped_whatever_the_project_has_for_a_charter() {
    let it = Floored::new("budgets: {credits: 1}");
    let shop = &it.team.rig.project;
    for own in [Some(format!("{CHARTER}mode: observe\n")), Some("version: [".into()), None] {
        match own {
            Some(own) => shop.set_charter(&own),
            None => shop.commit("main", Commit::new("chore: drop").by(OWNER).delete("CHARTER.yml")),
        };
        let session = shop.session(Session::running(16));
        session.run_in_ci(BUILDER);
        let run = it.sweep();
        assert_eq!(session.record().session.status, "stopped", "{run:#?}");
    }
}
