//! Only what is new is blamed, with the target's own reports and without them.

use charter_testkit::*;
use serde_json::{Value, json};

use super::samples::{result_at, sarif};
use crate::gate::{gate, rules};
use crate::support::charter;

const CODE: &str = "import os\nrun(a)\nrun(b)\nprint(c)\n";

fn repo_with(edited: &str) -> Repo {
    let repo = Repo::branched(&[("CHARTER.yml", "version: 1\n"), ("a.py", CODE), ("b.py", CODE)]);
    repo.write("a.py", edited).commit("feat: edit");
    repo
}

fn scan(severity: &str, places: &[(&str, u32)]) -> String {
    let add = |scan: Scan, (file, line): &(&str, u32)| scan.finding(severity, "shell", file, *line);
    places.iter().fold(Scan::sast(), add).to_string()
}

fn check(repo: &Repo, now: &[(&str, &str)], before: &[(&str, &str)]) -> Value {
    let dir = tempfile::tempdir().unwrap();
    let mut args = vec!["check", "--format", "json", "--repo", repo.path().to_str().unwrap()];
    for (flag, folder, files) in [("--report", "now", now), ("--baseline", "before", before)] {
        std::fs::create_dir(dir.path().join(folder)).unwrap();
        files.iter().for_each(|(name, text)| {
            std::fs::write(dir.path().join(folder).join(name), text).unwrap()
        });
        args.extend([flag, folder]);
    }
    charter(&dir).run(&args).json()
}

/// The places that are blamed, and how many findings are inherited.
fn blamed(repo: &Repo, now: &str, before: Option<&str>) -> (String, u64) {
    let verdict = check(repo, &[("scan", now)], &Vec::from_iter(before.map(|it| ("scan", it))));
    let findings = &verdict["evidence"]["findings"];
    let new = findings["gravest"].as_array().unwrap().iter().filter(|it| it["inherited"] == false);
    let places =
        Vec::from_iter(new.map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])));
    (places.join(" "), findings["inherited"].as_u64().unwrap())
}

#[test]
fn without_a_baseline_changed_lines_count_and_of_the_rest_only_the_gravest() {
    let repo = repo_with(&format!("{CODE}run(d)\n"));
    let places = [("a.py", 2), ("a.py", 5), ("b.py", 2)];
    assert_eq!(blamed(&repo, &scan("High", &places), None).0, "a.py:5");
    assert_eq!(blamed(&repo, &scan("Critical", &places), None).0, "a.py:2 a.py:5");
    let spanning =
        scan("High", &[("a.py", 4)]).replace("\"start_line\":4", "\"start_line\":4,\"end_line\":6");
    assert_eq!(blamed(&repo, &spanning, None).0, "a.py:4");
}

#[test]
fn an_old_finding_costs_nothing_wherever_it_moves_and_a_new_one_counts_wherever_it_is() {
    let before = scan("Critical", &[("a.py", 2), ("a.py", 3), ("b.py", 2)]);
    for (edited, lines, in_b, new, inherited) in [
        (&*format!("# why\n{CODE}"), &[3, 4][..], &[2][..], "", 3),
        ("import os\nprint(c)\nif x:\n  run(b)\n  run( a )\n", &[4, 5], &[2], "", 3),
        (&format!("# why\n{CODE}"), &[3, 4, 5], &[2], "a.py:5", 3),
        (&format!("# why\n{CODE}"), &[3, 4], &[2, 4], "b.py:4", 3),
        ("import os\nrun(b)\nrun(a)\nrun(b)\nprint(c)\n", &[2, 3, 4], &[2], "a.py:2", 3),
        // One that is mended does not pay for another.
        ("import os\nrun(a)\nprint(c)\nrun(d)\n", &[2, 4], &[2], "a.py:4", 2),
        ("import os\nrun(a)\nprint(c)\n", &[2, 3], &[2], "a.py:3", 2),
    ] {
        let places =
            lines.iter().map(|line| ("a.py", *line)).chain(in_b.iter().map(|line| ("b.py", *line)));
        let now = scan("Critical", &Vec::from_iter(places));
        assert_eq!(
            blamed(&repo_with(edited), &now, Some(&before)),
            (new.to_owned(), inherited),
            "{edited}"
        );
    }
}

#[test]
fn a_renamed_file_keeps_its_old_findings() {
    let repo = repo_with(&format!("{CODE}pass\n"));
    repo.git(&["mv", "b.py", "c.py"]);
    repo.commit("refactor: rename");
    let (now, before) = (scan("Critical", &[("c.py", 2)]), scan("Critical", &[("b.py", 2)]));
    assert_eq!(blamed(&repo, &now, Some(&before)), (String::new(), 1));
}

#[test]
fn a_scanner_that_did_not_run_on_the_target_has_no_baseline() {
    let (repo, now) = (repo_with("pass\n"), scan("High", &[("b.py", 2)]));
    for other in [sarif("other", json!([])), Scan::sast().failed().to_string()] {
        assert_eq!(blamed(&repo, &now, Some(&other)), (String::new(), 0));
    }
}

#[test]
fn a_report_is_not_its_own_baseline() {
    let repo = repo_with("run(d)\n");
    repo.write("scan.json", scan("Critical", &[("a.py", 1)]));
    let run = charter(repo.path()).run(&["check", "--report", "scan.json", "--baseline", "."]);
    assert!(run.exits(1).stdout.contains("given both") && run.stdout.contains("blocking-finding"));
}

#[test]
fn a_secret_in_a_commit_of_the_change_counts_though_a_later_one_removes_it() {
    let repo = repo_with("pass\n");
    let leaked =
        repo.write("b.py", format!("key\n{CODE}")).write("c.py", "key\n").commit("feat: leak");
    repo.write("b.py", CODE).git(&["rm", "-q", "c.py"]);
    repo.commit("fix: hide");
    for (file, commit) in [("b.py", &*leaked), ("b.py", ""), ("c.py", ""), ("elsewhere", &leaked)] {
        let mut result = result_at(json!({"uri": file}));
        let old = sarif("gitleaks", json!([result]));
        result["partialFingerprints"] = json!({"commitSha": commit});
        let before = Vec::from_iter((!commit.is_empty()).then_some(("scan", &*old)));
        let verdict = check(&repo, &[("scan", &sarif("gitleaks", json!([result])))], &before);
        let blocks =
            |breach: &Value| breach["rule"] == "blocking-finding" && breach["path"] == file;
        assert!(verdict["breaches"].as_array().unwrap().iter().any(blocks), "{file}: {verdict}");
    }
}

/// `class.name` ran, and `class.name-` was skipped.
fn junit(tests: &str) -> String {
    let case = |test: &str| {
        let (class, name) = test.trim_end_matches('-').split_once('.').unwrap();
        let skipped = if test.ends_with('-') { "<skipped/>" } else { "" };
        format!(r#"<testcase classname="{class}" name="{name}">{skipped}</testcase>"#)
    };
    format!("<testsuite>{}</testsuite>", tests.split(' ').map(case).collect::<String>())
}

fn lost(repo: &Repo, now: &[(&str, &str)], before: &[(&str, &str)]) -> String {
    let [now, before] = [now, before]
        .map(|files| Vec::from_iter(files.iter().map(|(name, tests)| (*name, junit(tests)))));
    let [now, before] = [&now, &before]
        .map(|files| Vec::from_iter(files.iter().map(|(name, text)| (*name, &**text))));
    let verdict = check(repo, &now, &before);
    let breaches = verdict["breaches"].as_array().unwrap().iter();
    let weakened = breaches.inspect(|it| assert_eq!(it["rule"], "test-weakened"));
    weakened.map(|it| it["message"].as_str().unwrap().split_once("now ").unwrap().1).collect()
}

#[test]
fn a_test_that_ran_on_the_target_and_no_longer_does_is_weakened() {
    let repo = repo_with("pass\n");
    let before = [("unit", "A.x A.y A.z-"), ("e2e", "E.x")];
    for (now, expected) in [
        (&[("unit", "A.x A.y A.w")][..], ""),
        (&[("unit", "A.x A.y-")], "skipped: A y"),
        (&[("unit", "A.x")], "gone: A y"),
        (&[("renamed", "A.x")], "gone: A y"),
        (&[("unit", "A.x B.y")], ""),
        (&[("unit", "A.x"), ("slow", "A.y")], ""),
    ] {
        assert_eq!(lost(&repo, now, &before), expected, "{now:?}");
    }
    let matrix = [("linux", "A.x A.y"), ("windows", "A.x A.y")];
    assert_eq!(lost(&repo, &[("linux", "A.x A.y-"), matrix[1]], &matrix), "skipped: A y");
    assert_eq!(lost(&repo, &[("unit", "A.x A.x-")], &[("unit", "A.x A.x")]), "skipped: A x");
    assert_eq!(lost(&repo, &[("unit", "A.t1 A.t3")], &[("unit", "A.t1 A.t2")]), "gone: A t2");
    let random = |id| format!("A.t[{id}-04d7] A.u[2027-01-02T16:11:{id}] A.v(Foo@{id})");
    assert_eq!(lost(&repo, &[("unit", &random("1b6d3586"))], &[("unit", &random("4554617c"))]), "");
    let by_class = [("TEST-A.xml", "A.x"), ("TEST-B.xml", "B.y")];
    assert_eq!(lost(&repo, &by_class[..1], &by_class), "gone: B y");
}

#[test]
fn a_test_that_the_target_has_gained_since_is_not_lost() {
    let repo = repo_with("pass\n");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("test_new.py", "def test_newer(): pass\n").commit("test: add");
    repo.git(&["checkout", "-q", "-"]);
    let before = [("unit", "A.test_x A.test_newer A.test_older")];
    assert_eq!(lost(&repo, &[("unit", "A.test_x")], &before), "gone: A test_older");
}

#[test]
fn the_gate_fetches_the_baseline_of_the_commit_that_the_change_starts_from() {
    let old = || Scan::sast().finding("Critical", "shell", "app/old.js", 1);
    let ci = |tests, scan| Ci::of([Job::tests(Junit::passing(tests)), Job::scan(scan)]);
    for (tests, scan, expected) in [
        (40, old(), &[][..]),
        (39, old(), &["test-weakened"]),
        (
            40,
            old().finding("Critical", "eval", "app/old.js", 1),
            &["budget-risk", "blocking-finding"],
        ),
    ] {
        let gitlab = GitLab::start();
        let project = gitlab.project("acme/shop");
        project.commit("main", Commit::new("feat: old").file("app/old.js", "run(a)\n"));
        project.run("main", ci(40, old()).job(Job::tests(Junit::passing(50)).named("nightly")));
        // An agent's task adds a pipeline that runs neither.
        project.run("main", Ci::of([Job::new("charter-agent")]).source("web"));
        let request = project.change().ci(ci(tests, scan)).open();
        project.commit("main", Commit::new("test: more").file("tests/more.js", "more\n"));
        project.run("main", ci(45, Scan::sast()));
        let report = gate(&gitlab, &project, &request);
        assert_eq!(rules(&report), expected, "{report}");
        assert_eq!(report["verdict"]["evidence"]["findings"]["inherited"], 1);
    }
}

#[test]
fn the_tip_stands_in_for_a_base_whose_pipeline_was_cancelled() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let old = || Job::scan(Scan::sast().finding("Critical", "shell", "app/old.js", 1));
    project.commit("main", Commit::new("feat: old").file("app/old.js", "run(a)\n"));
    project.run("main", Ci::of([Job::new("semgrep-sast").status("canceled")]));
    let change = project.change().file("app/old.js", "run(a)\nmore()\n");
    change.ci(Ci::green().job(old())).open();
    project.commit("main", Commit::new("docs: more").file("docs/more.md", "more\n"));
    let tip = project.run(
        "main",
        Ci::green().without("semgrep-sast").child("scans", Ci::of([old().status("running")])),
    );
    let sweep = || {
        crate::gate::job(&gitlab).run(&[
            "gate",
            "--project",
            "acme/shop",
            "--all",
            "--format",
            "json",
        ])
    };
    assert_eq!(sweep().json()[0]["action"], "escalated");
    tip.child("scans").finish();
    let report = &sweep().json()[0];
    assert_eq!(report["action"], "merged", "{report}");
}

#[test]
fn an_earlier_commit_stands_in_for_a_base_that_skipped_ci() {
    let ci = |tests| Ci::green().job(Job::new("test").report("junit", "junit.xml", junit(tests)));
    for (tests, expected) in [("c.adds c.pays", &[][..]), ("c.adds", &["test-weakened"])] {
        let gitlab = GitLab::start();
        let project = gitlab.project("acme/shop");
        project.commit("main", Commit::new("test: all").file("tests/a.txt", "adds pays refunds\n"));
        project.run("main", ci("c.adds c.pays c.refunds"));
        project
            .commit("main", Commit::new("test: less [skip ci]").file("tests/a.txt", "adds pays\n"));
        let report = gate(&gitlab, &project, &project.change().ci(ci(tests)).open());
        assert_eq!(rules(&report), expected, "{report}");
    }
}

#[test]
fn lines_of_a_merged_results_pipeline_are_those_of_the_merged_file() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project.commit("main", Commit::new("feat: old").file("app/old.js", CODE));
    let request = project.change().file("app/old.js", format!("{CODE}run(d)\n")).no_ci().open();
    project.commit("main", Commit::new("docs: why").file("app/old.js", format!("a\nb\nc\n{CODE}")));
    let scan = Scan::sast().finding("High", "old", "app/old.js", 5).finding(
        "High",
        "new",
        "app/old.js",
        8,
    );
    request.run(Ci::green().job(Job::scan(scan)).merged_result());
    let findings = &gate(&gitlab, &project, &request)["verdict"]["evidence"]["findings"];
    assert_eq!(
        (&findings["in_diff"], &findings["gravest"][0]["title"]),
        (&json!(1), &json!("new"))
    );
}

#[test]
fn another_key_in_the_place_of_an_old_one_is_new() {
    let pem = |body| format!("BEGIN\n{body}\nEND\n");
    for (file, old, new, region, inherited) in [
        ("a.pem", pem("dummy"), pem("real"), json!({"startLine": 1, "endLine": 3}), 0),
        ("a.pem", pem("dummy"), pem("dummy") + "# why\n", json!({"startLine": 1, "endLine": 3}), 1),
        ("a.p12", "\0dummy".to_owned(), "\0real".to_owned(), json!({}), 0),
    ] {
        let repo = Repo::branched(&[(file, &old)]);
        repo.write(file, new).commit("feat: edit");
        let mut result = result_at(json!({"uri": file}));
        result["locations"][0]["physicalLocation"]["region"] = region;
        let scan = sarif("gitleaks", json!([result]));
        assert_eq!(blamed(&repo, &scan, Some(&scan)).1, inherited, "{file}");
    }
}

#[test]
fn a_secret_that_a_commit_of_the_target_added_is_inherited_with_no_baseline() {
    let repo = repo_with(&format!("{CODE}pass\n"));
    for file in ["a.py", "long-gone.py"] {
        let mut result = result_at(json!({"uri": file}));
        result["locations"][0]["physicalLocation"]["region"] = json!({"startLine": 1});
        result["partialFingerprints"] =
            json!({"commitSha": repo.git(&["rev-parse", "main"]).trim()});
        assert_eq!(blamed(&repo, &sarif("gitleaks", json!([result])), None), (String::new(), 1));
    }
}

#[test]
fn one_scans_old_finding_does_not_excuse_anothers_new_one() {
    let (found, clean) = (scan("Critical", &[("a.py", 2)]), scan("Critical", &[]));
    let repo = repo_with(&format!("{CODE}pass\n"));
    let verdict =
        check(&repo, &[("api", &clean), ("web", &found)], &[("api", &found), ("web", &clean)]);
    assert_eq!(verdict["evidence"]["findings"]["in_diff"], 1);
}
