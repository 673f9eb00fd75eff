//! `--floor`: a second charter that no project can loosen.

use charter_testkit::*;
use serde_json::Value;

use super::rig::{Rig, acceptance, assert_held};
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
    assert!(request.notes_by(GATE)[0].body.contains("its floor cannot be read"));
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

#[test]
fn its_budget_for_an_agent_holds_a_session_in_a_project_that_does_not_list_the_agent() {
    let it = Floored::new("");
    let shop = &it.team.rig.project;
    shop.set_charter("version: 1\n");
    for (general, own, status) in [(99, 1, "stopped"), (1, 99, "running")] {
        let agent = format!("{{username: {BUILDER}, budgets: {{credits: {own}}}}}");
        it.set_floor(&format!("budgets: {{credits: {general}}}\nagents: [{agent}]"));
        let session = shop.session(Session::running(16));
        session.run_in_ci(BUILDER);
        let run = it.sweep();
        assert_eq!(session.record().session.status, status, "{run:#?}");
    }
}

#[test]
fn where_it_lists_the_exemptions_a_project_cannot_let_a_new_package_in() {
    let it = Floored::new("exempt: []");
    let shop = &it.team.rig.project;
    shop.commit(
        "main",
        Commit::new("chore: pin").by(OWNER).file("app/requirements.txt", "a==1.0.0\n"),
    );
    let exempt = "exempt: [{rule: dependency-change, paths: [app/], reason: trusted}]";
    let lifted = "  unprotect: [{path: requirements.txt, reason: ours}]\nevidence:";
    shop.set_charter(&format!("{}{exempt}\n", CHARTER.replace("evidence:", lifted)));
    let request = it.team.change(5).file("app/requirements.txt", "a==1.0.0\nb==1.0.0\n").open();
    assert_eq!(floor_rules(&it.gate(&request)), ["dependency-change"]);
    it.set_floor(exempt);
    assert_eq!(it.gate(&request)["action"], "merged");
}

#[test]
fn its_areas_limit_every_project_and_leave_the_breach_to_its_own_owners() {
    let it = Floored::new("areas: [{paths: [/app/], budgets: {usd: 9}}]");
    it.team
        .rig
        .project
        .set_charter(&CHARTER.replace("builder-acme}", "builder-acme, spend: none}"));
    let request = it.team.change(10).open();
    let run = it.sweep();
    assert_eq!((floor_rules(&run.json()[0]), &*run.stderr), (vec!["budget-usd"], ""));

    it.set_floor("areas: [{paths: [/app/], owners: [bob], budgets: {usd: 9}}]");
    request.comment(DEVELOPER, &acceptance(&request));
    let run = it.sweep();
    assert!(run.stderr.contains("floor.yml:3: who owns an area has no effect"), "{run:#?}");
    assert_held(&request, &run);
}

#[test]
fn where_it_suspends_an_agent_the_note_says_whose_word_resumes_it() {
    let it = Floored::new("on_failure: {suspend_after: 1}");
    let bad = it.team.change(5).open();
    assert_eq!(it.gate(&bad)["action"], "merged");
    it.team.revert(&bad);
    let held = it.team.change(5).open();
    held.comment(OWNER, "charter resume ai-builder-acme");
    it.sweep();
    let note = held.notes_by(GATE).remove(0).body;
    assert!(note.contains("until an owner of the floor") && note.contains("@pat"), "{note}");
    held.comment(PLATFORM, "charter resume ai-builder-acme");
    assert_eq!(it.sweep().json()[0]["action"], "merged");

    let unowned = "version: 1\non_failure: {suspend_after: 1}\n";
    std::fs::write(it.team.rig.dir.path().join("floor.yml"), unowned).unwrap();
    assert!(it.sweep().stderr.contains("floor.yml:2: nobody can resume"));
}

#[test]
fn a_record_holds_its_parents_and_the_charters_and_spend_shows_the_caps_of_both() {
    let it = Floored::new("extends: {project: acme/policy, file: floor.yml}");
    let Rig { gitlab, project: shop, dir } = &it.team.rig;
    let base = format!("{CHARTER}caps: [{{credits: 70, per: week}}]\n");
    let floor = "version: 1\nbudgets: {lines: 9}\ncaps: [{usd: 900, per: month}]\n";
    let policy = gitlab.project_with("acme/policy", &[("base.yml", &base), ("floor.yml", floor)]);
    shop.set_charter("version: 1\nextends: {project: acme/policy, file: base.yml}\n");
    assert_eq!(it.gate(&it.team.change(5).open())["action"], "merged");
    let receipt = it.run("receipt", shop, &["--all"]).exits(0).json()[0].clone();
    charter(dir).run(&["verify", receipt["record"].as_str().unwrap()]).exits(0);
    let spend = charter(dir).run(&["spend", "ledger", "--format=json"]).exits(0).json();
    let caps = spend["caps"].as_array().unwrap().iter();
    let caps = caps.map(|cap| format!("{} {} of {}", cap["project"], cap["used"], cap["limit"]));
    assert_eq!(Vec::from_iter(caps), [r#"null "5" of "900""#, r#""acme/shop" "5" of "70""#]);

    let request = it.team.change(5).ci(Ci::waking()).open();
    assert_eq!(it.sweep().json()[0]["action"], "armed");
    let tighter =
        Commit::new("chore: less").file("floor.yml", floor.replace("lines: 9", "lines: 0"));
    policy.commit("main", tighter.by(OWNER));
    assert_held(&request, &it.sweep());
    assert!(request.notes_by(GATE)[0].body.contains("line 2 of `acme/policy:floor.yml`"));
}
