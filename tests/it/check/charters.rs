use charter_testkit::{BUILDER, Repo};

use super::{check, repo, rules, touch, verdict, verdict_by};
use crate::support::{Run, charter};

fn in_job(repo: &Repo) -> Run {
    charter(repo.path())
        .env("CI_MERGE_REQUEST_IID", "1")
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
        .run(&["check"])
}

#[test]
fn the_charter_comes_from_the_tip_of_the_target() {
    let repo = repo("");
    repo.write("CHARTER.yml", "version: 1\nmode: observe\nbudgets: {files: 99}\n");
    touch(&repo, &["app/a.txt"]);
    repo.git(&["switch", "--quiet", "main"]);
    repo.write("CHARTER.yml", "version: 1\nbudgets: {files: 1}\n");
    touch(&repo, &["later/a", "later/b"]);
    repo.git(&["switch", "--quiet", "work"]);
    let verdict = verdict(&repo);
    assert_eq!(
        (rules(&verdict), &verdict["change"]["files"]),
        (vec!["budget-files", "protected-path"], &2.into())
    );
}

#[test]
fn with_no_charter_the_built_in_one_applies_and_says_so() {
    let repo = Repo::branched(&[("a.txt", "a\n")]);
    touch(&repo, &["b.txt"]);
    assert!(
        check(&repo, &[])
            .exits(0)
            .stderr
            .contains("main has no CHARTER.yml, so the built-in charter applies")
    );
}

#[test]
fn the_job_only_advises_the_request_that_adds_or_repairs_the_charter() {
    for before in [("a.txt", "a\n"), ("CHARTER.yml", "version: 1\nbudget: {}\n")] {
        let repo = Repo::branched(&[before]);
        repo.write("CHARTER.yml", "version: 1\n").commit("chore: charter");
        assert!(in_job(&repo).exits(0).stdout.contains("protected-path"));
        repo.write("CHARTER.yml", "version: 1\nowner: [ada]\n").commit("chore: slip");
        assert!(in_job(&repo).exits(1).stdout.contains("invalid-charter"));
    }
}

#[test]
fn a_broken_or_misnamed_charter_on_the_target_is_an_error_not_the_built_in_one() {
    for (file, content, said) in [
        (
            "CHARTER.yml",
            "version: 1\nbudgets:\n  line: 4\n",
            "CHARTER.yml:3:3: unknown key `line`\n help: did you mean `lines`?",
        ),
        ("charter.yml", "version: 1\n", "charter.yml: a charter is read only from `CHARTER.yml`"),
    ] {
        let repo = Repo::branched(&[(file, content)]);
        touch(&repo, &["a.txt"]);
        assert!(check(&repo, &[]).exits(2).stderr.contains(said), "{file}");
    }
}

#[test]
fn even_a_person_cannot_leave_the_charter_invalid() {
    let repo = repo("");
    repo.write("CHARTER.yml", "version: 1\nversion: 1\n").commit("chore: slip");
    let verdict = verdict_by(&repo, "ada");
    assert_eq!(
        (rules(&verdict), &verdict["breaches"][0]["line"]),
        (vec!["invalid-charter"], &2.into())
    );
}

#[test]
fn observe_mode_judges_and_never_fails() {
    let repo = repo("mode: Observe\n");
    touch(&repo, &[".npmrc"]);
    assert_eq!(
        check(&repo, &["--format", "json", "--started-by", BUILDER]).exits(0).json()["outcome"],
        "escalate"
    );
}

#[test]
fn on_the_default_branch_it_says_how_to_judge_the_last_commit() {
    let repo = repo("");
    repo.git(&["switch", "--quiet", "main"]);
    touch(&repo, &["app/a.txt"]);
    assert!(check(&repo, &[]).exits(1).stderr.contains("run `charter check --target HEAD~1`"));
    check(&repo, &["--target", "HEAD~1"]).exits(0);
}
