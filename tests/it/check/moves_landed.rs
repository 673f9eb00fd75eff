//! `guard` and `receipt`, once a change to a file that the target had moved has merged.

use charter_testkit::{Commit, GitLab, MergeMethod, OWNER};

use super::paths_of;
use crate::gate::{gate, job};
use crate::support::charter;

#[test]
fn an_owners_acceptance_holds_after_the_merge_and_nothing_else_excuses_it() {
    use MergeMethod::{FastForward, MergeCommit};
    let text: String = (0..20).map(|n| format!("line {n}\n")).collect();
    for (method, squash, is_accepted) in [
        (MergeCommit, false, true),
        (MergeCommit, true, true),
        (FastForward, false, true),
        (FastForward, true, true),
        (MergeCommit, false, false),
    ] {
        let case = format!("{method:?}, squash {squash}, accepted {is_accepted}");
        let gitlab = GitLab::start();
        let charter_file = ("CHARTER.yml", charter_testkit::CHARTER);
        let project = gitlab.project_with("acme/shop", &[charter_file, ("app/a.txt", &text)]);
        project.settings(|it| (it.merge_method, it.automatic_rebase) = (method, true));
        let request = project.change().file("app/a.txt", format!("{text}more\n")).open();
        request.edit(|record| record.squash = squash);
        let moved = text.replacen("line 0", "first", 1);
        let moving = Commit::new("refactor: move").delete("app/a.txt").file("AGENTS.md", &moved);
        project.commit("main", moving);

        let verdict = &gate(&gitlab, &project, &request)["verdict"];
        if is_accepted {
            let digest = verdict["change"]["digest"].as_str().unwrap();
            request.comment(OWNER, &format!("charter accept {digest} I read it"));
            assert_eq!(gate(&gitlab, &project, &request)["action"], "merged", "{case}");
        } else {
            request.merge(OWNER);
        }
        assert_eq!(project.read("main", "AGENTS.md").unwrap(), format!("{moved}more\n"));
        assert_eq!(project.read("main", "app/a.txt"), None);

        let clone = project.checkout("main");
        let guard = (charter(clone.path()).env("CI_API_V4_URL", gitlab.api_url()))
            .env("CI_PROJECT_ID", project.id.to_string())
            .env("CI_JOB_TOKEN", project.job_token())
            .env("CI_COMMIT_SHA", project.tip("main"))
            .env("CI_COMMIT_BRANCH", "main");
        let report = guard.run(&["guard", "--format", "json"]).json();
        let landings = report["landings"].as_array().unwrap();
        let landing = landings.iter().find(|each| each["route"] == "merged").unwrap();
        let args = ["receipt", "--project", "acme/shop", "--mr", "1", "--format", "json"];
        let receipt = job(&gitlab).run(&args).json();
        for judged in [landing, &receipt["verdict"]] {
            assert_eq!(paths_of(judged, "protected-path"), ["AGENTS.md"], "{case}");
            assert_eq!(judged["outcome"] == "accepted", is_accepted, "{case}: {judged:#}");
        }
    }
}
