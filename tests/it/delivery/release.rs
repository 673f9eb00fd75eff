use std::time::Duration;

use charter_testkit::{Commit, GitLab, MergeMethod, OWNER, Project};
use tempfile::TempDir;

use super::job;
use crate::support::Run;

/// No checkout: a release needs none.
struct Shop {
    gitlab: GitLab,
    project: Project,
    dir: TempDir,
}

impl Shop {
    fn released_as(tag: &str) -> Self {
        let gitlab = GitLab::start();
        let shop =
            Self { project: gitlab.project("acme/shop"), gitlab, dir: TempDir::new().unwrap() };
        shop.project.release(tag, &shop.merge("feat!: first"));
        shop
    }

    fn merge(&self, title: &str) -> String {
        self.gitlab.advance(Duration::from_secs(60));
        self.project.change().title(title).open().merge(OWNER)
    }

    fn run(&self, commit: &str, args: &[&str]) -> Run {
        job(self.dir.path(), &self.gitlab, &self.project, commit).run(args)
    }

    fn release(&self, commit: &str) -> String {
        let json = self.run(commit, &["release", "--format", "json"]).exits(0).json();
        format!("{} {}", json["action"].as_str().unwrap(), json["tag"].as_str().unwrap_or("-"))
    }
}

#[test]
fn a_commit_is_released_once_and_keeps_its_version() {
    let shop = Shop::released_as("v1.2.3");
    let commit = shop.merge("feat: wish lists");
    assert!(shop.run(&commit, &["release", "--dry-run"]).stdout.starts_with("Would release"));
    assert!(shop.gitlab.writes().is_empty());
    assert_eq!(shop.run(&commit, &["version"]).stdout, "v1.3.0\n");

    shop.gitlab.on("POST */releases").lose_answer();
    assert_eq!(shop.release(&commit), "created v1.3.0");
    assert_eq!(shop.release(&commit), "existing v1.3.0");
    assert_eq!(shop.run(&commit, &["version", "--title", "feat: a"]).stdout, "v1.3.0\n");
    assert_eq!((shop.project.tip("v1.3.0"), shop.gitlab.writes().len()), (commit, 1));
}

#[test]
fn a_tag_without_its_release_gets_one() {
    let shop = Shop::released_as("v1.2.3");
    let commit = shop.merge("fix: a");
    shop.project.tag("v2.0.0", &commit);
    assert_eq!(shop.release(&commit), "created v2.0.0");
}

#[test]
fn a_merge_that_was_never_released_counts_in_the_next_version() {
    let shop = Shop::released_as("v1.2.3");
    assert_eq!(shop.release(&shop.merge("docs: a")), "skipped -");
    let unreleased = shop.merge("feat: b");
    let commit = shop.merge("fix: c");
    shop.merge("feat!: later");
    assert_eq!(shop.release(&commit), "created v1.3.0");
    let notes =
        shop.project.releases().into_iter().find(|r| r.tag == "v1.3.0").unwrap().description;
    assert_eq!(notes, "- `docs: a` (!2)\n- `feat: b` (!3)\n- `fix: c` (!4)\n");
    assert_eq!(shop.release(&unreleased), "skipped -");
}

#[test]
fn a_version_that_another_pipeline_takes_first_is_passed_over() {
    let shop = Shop::released_as("v1.2.3");
    let (earlier, commit) = (shop.merge("fix: a"), shop.merge("fix: b"));
    let project = shop.project.clone();
    shop.gitlab.on("POST */releases").before(move || project.release("v1.2.4", &earlier));
    assert_eq!(shop.release(&commit), "created v1.2.5");
}

#[test]
fn a_commit_without_a_request_is_released_by_its_message() {
    let shop = Shop::released_as("1.2.3");
    let commit = shop.project.commit("main", Commit::new("fix: tell @all `now`"));
    assert_eq!(shop.release(&commit), "created 1.2.4");
    let notes = shop.project.releases().into_iter().find(|r| r.tag == "1.2.4").unwrap().description;
    assert_eq!(notes, "- `` fix: tell @all `now` ``\n");
}

#[test]
fn nothing_is_released_from_a_merge_requests_pipeline_or_on_unread_tags() {
    let shop = Shop::released_as("v1.2.3");
    let commit = shop.merge("fix: a");
    let in_request = job(shop.dir.path(), &shop.gitlab, &shop.project, &commit);
    in_request.env("CI_MERGE_REQUEST_IID", "2").run(&["release"]).exits(2);
    shop.gitlab.on("GET */tags").fail(404);
    shop.run(&commit, &["release"]).exits(2);
    assert!(shop.gitlab.writes().is_empty());
}

#[test]
fn a_footer_in_a_requests_description_counts_unless_it_is_quoted() {
    let shop = Shop::released_as("v1.2.3");
    for (description, expected) in [
        ("<details>\n\nBREAKING CHANGE: theirs\n\n</details>", "created v1.2.4"),
        ("BREAKING CHANGE: ours", "created v2.0.0"),
    ] {
        shop.gitlab.advance(Duration::from_secs(60));
        let request = shop.project.change().title("fix: a").description(description).open();
        assert_eq!(shop.release(&request.merge(OWNER)), expected);
    }
}

#[test]
fn a_maintenance_branch_is_released_on_its_own_line() {
    let shop = Shop::released_as("v1.0.0");
    shop.project.branch("1.0.x", "v1.0.0");
    let backport = |title: &str| {
        shop.gitlab.advance(Duration::from_secs(60));
        shop.project.change().title(title).target("1.0.x").open().merge(OWNER)
    };
    let earlier = backport("fix: a");
    assert_eq!(shop.release(&shop.merge("feat: b")), "created v1.1.0");
    assert_eq!(shop.release(&earlier), "created v1.0.1");
    let (old, newer) = (backport("fix: c"), backport("fix: d"));
    assert_eq!(shop.release(&newer), "created v1.0.2");
    assert_eq!(shop.release(&old), "skipped -");
    assert_eq!(
        shop.release(&shop.project.commit("1.0.x", Commit::new("fix: e"))),
        "created v1.0.3"
    );
    assert_eq!(shop.release(&shop.merge("fix: f")), "created v1.1.1");

    let writes = shop.gitlab.writes().len();
    let refused = shop.run(&backport("feat: g"), &["release"]);
    assert!(refused.exits(2).stderr.contains("another branch has released v1.1.1"));
    assert_eq!(shop.gitlab.writes().len(), writes);
}

#[test]
fn the_default_branch_goes_on_after_a_version_that_a_hotfix_took() {
    let shop = Shop::released_as("v1.0.0");
    for (branch, tag) in [("hotfix", "v1.0.1"), ("next", "v2.0.0")] {
        shop.project.branch(branch, "v1.0.0");
        shop.project.release(tag, &shop.project.commit(branch, Commit::new(tag)));
    }
    let commit = shop.merge("fix: a");
    let on_main = job(shop.dir.path(), &shop.gitlab, &shop.project, &commit);
    assert_eq!(on_main.env("CI_DEFAULT_BRANCH", "main").run(&["version"]).stdout, "v1.0.2\n");
}

#[test]
fn a_rebased_copy_belongs_to_the_request_that_landed_it() {
    let shop = Shop::released_as("v1.2.3");
    shop.project.branch("stable", "main");
    shop.project.settings(|settings| {
        (settings.merge_method, settings.automatic_rebase) = (MergeMethod::FastForward, true)
    });
    let request = shop.project.change().title("fix: a").open();
    shop.project.commit("main", Commit::new("docs: b").file("docs/b.md", "b\n"));
    shop.gitlab.advance(Duration::from_secs(60));
    request.merge(OWNER);
    let copy = shop.project.tip("main");
    assert_ne!(copy, request.sha());
    shop.gitlab.advance(Duration::from_secs(60));
    shop.project
        .change()
        .title("chore: promote")
        .branch("main")
        .target("stable")
        .open()
        .merge(OWNER);
    assert_eq!(shop.project.tip("stable"), copy);
    assert_eq!(shop.release(&copy), "created v1.2.4");
}
