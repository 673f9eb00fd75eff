use charter_testkit::github::*;

use super::rig::*;

const NOT_OURS: &str = "bob, who is neither an agent nor an owner";

#[test]
fn a_commit_is_its_pushers_whatever_it_says_and_whoever_runs_its_jobs() {
    let rig = Rig::new();
    let agent = rig.github.user(BUILDER).email;
    let request = rig.project.change().open();
    request.push(more().by(DEVELOPER).emails(&agent, &agent));
    request.run(Ci::green().by(BUILDER)).rerun(BUILDER, [Job::tests(Junit::passing(40))]);
    rig.expect(&request, "left", "no agent started one of the last commit");
    request.push(Commit::new("fix: last").file("app/last.py", "y = 1\n"));
    request.run(Ci::green());
    rig.expect(&request, "left", NOT_OURS);
    request.rebase_by(BUILDER);
    request.run(Ci::green());
    rig.expect(&request, "left", NOT_OURS);
}

#[test]
fn a_commit_that_was_first_pushed_to_another_branch_stays_its_pushers() {
    for is_left_behind in [false, true] {
        let rig = Rig::new();
        let first = rig.project.branch_off("bobs", "main", more().by(DEVELOPER));
        if is_left_behind {
            rig.project.delete_branch("bobs");
        }
        rig.project.branch_off(
            "work",
            &first,
            Commit::new("feat: on top").file("app/top.py", "z = 1\n").by(BUILDER),
        );
        rig.expect(&rig.project.change().branch("work").open(), "left", NOT_OURS);
    }
}

#[test]
fn a_push_that_is_not_recorded_is_nobodys() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.project.settings(|it| it.hide_activity = true);
    rig.expect(&request, "left", "a person merges");
    rig.project.settings(|it| it.hide_activity = false);
    assert_eq!(rig.sweep()[0]["action"], "merged");
}

#[test]
fn whoever_labels_reviews_or_opens_it_has_no_part_in_it() {
    let rig = Rig::new();
    let request = rig.project.change().author(DEVELOPER).ci(Ci::green().by(DEVELOPER)).open();
    request
        .run_workflow("review", Ci::of([Job::new("greet")]).source("pull_request_review").by(GATE));
    rig.merges(&request);
}

#[test]
fn a_fork_is_never_merged() {
    let rig = Rig::new();
    rig.expect(&rig.project.change().fork().open(), "left", "it comes from a fork");
}

#[test]
fn a_persons_request_gets_no_word_also_with_a_commit_made_on_the_site() {
    let rig = Rig::new();
    let request = rig.project.change().human().commit(forbidden()).open();
    request.push(more().emails("bob@example.com", "noreply@github.com"));
    assert_eq!(rig.sweep()[0]["action"], "left");
    rig.expect(&request, "left", "a person's change");
    assert_eq!(rig.github.writes(), [""; 0]);
}

#[test]
fn a_sweep_sees_an_agents_push_to_a_persons_request() {
    let rig = Rig::new();
    let request = rig.project.change().human().open();
    request.push(forbidden().by(BUILDER).emails("bob@example.com", "bob@example.com"));
    request.run(Ci::green());
    assert_eq!(rig.sweep()[0]["action"], "escalated");
}

#[test]
fn an_earlier_request_from_the_same_branch_is_no_part_of_the_next() {
    let rig = Rig::new();
    rig.project.change().human().branch("work").open().merge(OWNER);
    rig.project.commit("work", more().by(BUILDER));
    rig.merges(&rig.project.change().branch("work").open());
}
