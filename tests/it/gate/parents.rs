//! A charter that extends a file of another project.

use charter_testkit::*;

use super::rig::{assert_held, tight_charter};
use super::rules;
use super::team::Team;
use crate::support::{Run, charter};

const CHILD: &str = "version: 1\nextends: {project: acme/policy, file: rules/team.yml}\n";

/// The usual charter, two files away in another project.
fn team() -> (Team, Project) {
    let team = Team::new("");
    let files = [("rules/team.yml", "version: 1\nextends: base.yml\n"), ("base.yml", CHARTER)];
    let policy = team.rig.gitlab.project_with("acme/policy", &files);
    team.rig.project.set_charter(CHILD);
    (team, policy)
}

fn set_base(policy: &Project, text: &str) {
    policy.commit("main", Commit::new("chore: edit the policy").by(OWNER).file("base.yml", text));
}

/// In a job of the shop, which has its checkout and a job token.
fn in_job(team: &Team, branch: &str, args: &[&str]) -> Run {
    let (shop, checkout) = (&team.rig.project, team.rig.project.checkout(branch));
    (charter(checkout.path()).env("CI_API_V4_URL", team.rig.gitlab.api_url()))
        .env("CI_JOB_TOKEN", shop.job_token())
        .env("CI_PROJECT_ID", shop.id.to_string())
        .env("CI_DEFAULT_BRANCH", "main")
        .run(args)
}

#[test]
fn a_sweep_reads_a_parent_once_and_disarms_when_it_tightens() {
    let (team, policy) = team();
    let requests = [(); 3].map(|()| team.change(5).ci(Ci::waking()).open());
    team.sweep();
    assert!(requests.iter().all(|it| it.armed().is_some()));

    team.rig.gitlab.take_requests();
    assert_eq!(team.sweep()[2]["reason"], "Nothing has changed since its verdict");
    let asked = team.rig.gitlab.take_requests();
    assert_eq!(asked.iter().filter(|it| it.request.path.contains("policy")).count(), 2);

    set_base(&policy, &CHARTER.replace("lines: 400", "lines: 0"));
    assert_eq!(rules(&team.sweep()[0]), ["budget-lines"]);
    assert!(requests.iter().all(|it| it.armed().is_none()));
    let note = &requests[0].notes_by(GATE)[0].body;
    assert!(note.contains("line 13 of `acme/policy:base.yml`"), "{note}");
}

#[test]
fn a_parent_is_read_again_before_a_merge_is_asked_for() {
    let (team, _policy) = team();
    let request = team.rig.project.change().open();
    let mut reads = 0;
    team.rig.gitlab.intercept(move |asked| {
        let is_base = asked.path.ends_with("/base.yml/raw");
        reads += usize::from(is_base);
        (is_base && reads > 1)
            .then(|| Fault::Answer(Response::new(200, "text/plain", tight_charter())))
    });
    team.rig.expect_breach(&request, "budget-lines");
}

#[test]
fn a_parent_that_is_gone_disarms_and_fails_the_receipt_and_the_guard() {
    let (team, policy) = team();
    policy.settings(|it| it.job_token_allowlist = [team.rig.project.id].into());
    let merged = team.change(5).open();
    team.expect(&merged, "merged", "");
    assert!(in_job(&team, "main", &["guard"]).stdout.contains("PASS"));
    let request = team.change(5).ci(Ci::waking()).open();
    team.expect(&request, "armed", "");

    policy.commit("main", Commit::new("chore: tidy").by(OWNER).delete("base.yml"));
    let said = "acme/policy:rules/team.yml:2: the parent `acme/policy:base.yml` does not exist";
    let gate = team.gate(&request);
    assert_held(&request, &gate);
    for run in [gate, team.rig.receipt(&merged), in_job(&team, "main", &["guard"])] {
        assert!(run.exits(2).stderr.contains(said), "{run:#?}");
    }
    assert!(request.notes_by(GATE)[0].body.contains("does not exist"));
}

#[test]
fn a_job_token_reads_a_parent_once_its_project_is_allowed() {
    let (team, policy) = team();
    let branch = team.rig.breaching().open().source_branch();
    let check = ["check", "--format", "json", "--defer", "spend,evidence", "--started-by", BUILDER];
    let refused = in_job(&team, &branch, &check);
    assert!(refused.exits(2).stderr.contains("job token allowlist"), "{refused:#?}");

    policy.settings(|it| it.job_token_allowlist = [team.rig.project.id].into());
    let verdict = in_job(&team, &branch, &check).exits(1).json();
    assert!(crate::check::rules(&verdict).contains(&"outside-allowed"), "{verdict}");
    assert!(in_job(&team, &branch, &["brief"]).exits(0).stdout.contains("docs/"));
}

#[test]
fn a_record_holds_its_parents_and_verifies_without_the_host() {
    let (team, policy) = team();
    let request = team.change(5).open();
    team.expect(&request, "merged", "");
    let path = team.receipts()[0]["record"].as_str().unwrap().to_owned();
    set_base(&policy, &tight_charter());
    let verify = || charter(&team.rig.dir).run(&["verify", &path]);
    verify().exits(0);

    let file = team.rig.dir.path().join(&path);
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, text.replace("lines: 400", "lines: 0")).unwrap();
    verify().exits(1);
}

#[test]
fn a_bots_request_is_told_of_an_unreadable_parent_that_alone_lists_the_agents() {
    let team = Team::new("");
    let blog = team.rig.gitlab.project_with("acme/blog", &[("CHARTER.yml", CHILD)]);
    let (by_bot, by_person) = (blog.change().open(), blog.change().human().open());
    team.rig.charter().run(&["gate", "--project", "acme/blog", "--all"]).exits(2);
    assert!(by_bot.notes_by(GATE)[0].body.contains("cannot be read"));
    assert!(by_person.notes_by(GATE).is_empty());
}
