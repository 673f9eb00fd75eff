mod arrival;
mod judging;
mod start;

use std::time::Duration;

use charter_testkit::{
    BUILDER, CHARTER, Ci, Commit, DEVELOPER, GATE, GitLab, Job, MEDIC, MergeMethod, MergeRequest,
    OWNER, Project, Repo,
};
use serde_json::Value;

use super::job;
use crate::support::Run;

const WAYS_TO_MERGE: [(MergeMethod, bool); 4] = [
    (MergeMethod::MergeCommit, false),
    (MergeMethod::MergeCommit, true),
    (MergeMethod::FastForward, false),
    (MergeMethod::FastForward, true),
];

struct Shop {
    gitlab: GitLab,
    project: Project,
}

impl Shop {
    fn new() -> Self {
        Self::under(CHARTER)
    }

    fn under(charter: &str) -> Self {
        let gitlab = GitLab::start();
        Self { project: gitlab.project_with("acme/shop", &[("CHARTER.yml", charter)]), gitlab }
    }

    fn merging_by(method: MergeMethod, squash: bool) -> Self {
        let shop = Self::new();
        shop.project.settings(|settings| {
            settings.merge_method = method;
            settings.squash_option = if squash { "default_on" } else { "never" };
        });
        shop
    }

    /// An agent's ordinary change, merged by the gate.
    fn merge(&self) -> MergeRequest {
        let request = self.project.change().open();
        request.merge(GATE);
        request
    }

    fn merge_charter(&self, by: &str, text: &str) -> MergeRequest {
        let request = self.project.change().by(by).file("CHARTER.yml", text).open();
        request.merge(OWNER);
        request
    }

    fn push(&self, path: &str) -> String {
        self.project.commit("main", Commit::new("fix: quickly").file(path, "x = 1\n"))
    }

    fn deploy(&self, git_ref: &str, environment: &str, status: &str) {
        let pipeline = self.project.run(git_ref, Ci::of([Job::new("deploy")]));
        pipeline.deploy("deploy", environment, status);
    }

    /// In a checkout of depth 1, as shallow as a job's can be.
    fn run_at(&self, commit: &str, args: &[&str]) -> Run {
        let repo = Repo::new();
        repo.git(&["remote", "add", "origin", &format!("file://{}", self.project.git_dir())]);
        repo.git(&["fetch", "--quiet", "--depth=1", "origin", commit]);
        job(repo.path(), &self.gitlab, &self.project, commit).run(&[&["guard"], args].concat())
    }

    fn report(&self) -> Value {
        let run = self.run_at(&self.project.tip("main"), &["--format", "json"]);
        let report = run.json();
        run.exits((report["outcome"] == "refused").into());
        report
    }

    /// Each landing's outcome, with its route or its broken rules.
    fn verdicts(&self) -> Vec<String> {
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let verdict = |landing: &Value| {
            let rules =
                landing["breaches"].as_array().unwrap().iter().map(|each| word(&each["rule"]));
            let route = Some(word(&landing["route"])).filter(|route| route != "merged");
            let words = [word(&landing["outcome"])].into_iter().chain(route).chain(rules);
            words.collect::<Vec<_>>().join(" ")
        };
        self.report()["landings"].as_array().unwrap().iter().map(verdict).collect()
    }

    fn line_to_accept(&self, landing: usize) -> String {
        format!(
            "charter accept {} read it",
            self.report()["landings"][landing]["digest"].as_str().unwrap()
        )
    }

    /// Merges with git and pushes, after which GitLab marks the request merged.
    fn merge_locally(&self, request: &MergeRequest, options: &[&str], amend: impl Fn(&Repo)) {
        let repo = self.project.checkout("main");
        let source = format!("origin/{}", request.source_branch());
        repo.git(&[&["merge", "--quiet", &source], options].concat());
        amend(&repo);
        self.project.push_from(&repo, "main");
        assert_eq!(request.state(), "merged");
    }
}

fn with_baseline(commit: &str) -> String {
    format!("{CHARTER}guard: {{baseline: \"{commit}\"}}\n")
}
