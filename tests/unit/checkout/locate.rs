use crate::base::Result;
use crate::change::{self, CiHints, Span};
use charter_testkit::Repo;

use super::{hints, paths};

fn locate(repo: &Repo, target: Option<&str>, ci: &CiHints) -> Result<Span> {
    change::Repo::open(repo.path())?.locate(target, None, ci)
}

fn target(repo: &Repo, name: Option<&str>) -> String {
    locate(repo, name, &CiHints::default()).unwrap().target.to_string()
}

#[test]
fn later_commits_on_the_target_are_not_part_of_the_change() {
    let repo = Repo::branched(&[]);
    repo.write("mine", "a").commit_as("bot@example.com", "ada@example.com", "feat: mine\n\nWhy.");
    repo.git(&["switch", "-q", "main"]);
    repo.write("theirs", "b").commit("theirs");
    assert!(locate(&repo, None, &CiHints::default()).unwrap().is_target_tip());
    repo.git(&["switch", "-q", "work"]);
    let span = locate(&repo, Some("main"), &CiHints::default()).unwrap();
    let (change, _) =
        change::Repo::open(repo.path()).unwrap().read_change(&span, |_, _| ()).unwrap();
    assert_eq!(paths(&change), ["mine"]);
    let [commit] = &change.commits[..] else { panic!("{change:?}") };
    assert_eq!(
        [&commit.author_email, &commit.committer_email, &commit.subject],
        ["bot@example.com", "ada@example.com", "feat: mine"]
    );
}

#[test]
fn the_newer_of_a_branch_and_its_tracking_branch_is_the_target() {
    let repo = Repo::branched(&[]);
    let (old, new) = (repo.git(&["rev-parse", "HEAD"]), repo.commit("newer"));
    repo.commit("work");
    for (local, tracked) in [(&old, &new), (&new, &old)] {
        repo.git(&["update-ref", "refs/heads/main", local]);
        repo.git(&["update-ref", "refs/remotes/origin/main", tracked]);
        assert_eq!([target(&repo, None), target(&repo, Some("main"))], [new.as_str(); 2]);
    }
    // In CI, only what the server has counts.
    let ci = hints(&[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")]);
    assert_eq!(locate(&repo, None, &ci).unwrap().target.as_str(), old);
}

#[test]
fn no_tag_or_branch_stands_in_for_the_target() {
    let repo = Repo::branched(&[]);
    let main = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["update-ref", "refs/remotes/origin/main", &main]);
    repo.commit("work");
    for shadow in ["refs/tags/main", "refs/tags/origin/main", "refs/heads/origin/main", "refs/main"]
    {
        repo.git(&["update-ref", shadow, "HEAD"]);
    }
    for name in [None, Some("main"), Some("origin/main"), Some("HEAD~1"), Some(&main)] {
        assert_eq!(target(&repo, name), main, "{name:?}");
    }
}

#[test]
fn the_default_branch_is_the_one_that_origin_names() {
    let repo = Repo::branched(&[]);
    let stable = repo.commit("stable");
    repo.git(&["update-ref", "refs/remotes/origin/stable", &stable]);
    repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable"]);
    let branch = change::Repo::open(repo.path()).unwrap().default_branch().unwrap();
    assert_eq!((branch.name.as_str(), branch.tip.as_str()), ("stable", stable.as_str()));
}

#[test]
fn merged_results_judge_the_source_and_empty_variables_are_unset() {
    let repo = Repo::branched(&[]);
    let (source, merge) = (repo.commit("source"), repo.commit("temporary merge"));
    for (source_sha, head) in [(source.as_str(), &source), ("", &merge)] {
        let ci = hints(&[
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", source_sha),
            ("CI_COMMIT_SHA", &merge),
        ]);
        assert_eq!(locate(&repo, None, &ci).unwrap().head.as_str(), head);
    }
}

#[test]
fn what_cannot_be_found_is_named_with_a_remedy() {
    let problem = |repo: &Repo, target| {
        let error = locate(repo, target, &CiHints::default()).unwrap_err();
        assert!(error.remedy.is_some(), "{error}");
        error.problem
    };
    assert!(problem(&Repo::new(), None).contains("no commit yet"));
    let repo = Repo::branched(&[]);
    for name in ["mian", "--all", "-", "main\nmain", ""] {
        assert!(problem(&repo, Some(name)).starts_with("cannot find the target"), "{name}");
    }
    repo.git(&["switch", "-q", "--orphan", "apart"]);
    repo.commit("apart");
    assert!(problem(&repo, None).contains("no history in common"));
    repo.git(&["branch", "-qm", "main", "odd"]);
    assert!(problem(&repo, None).contains("which branch is the default"));
}

#[test]
fn bare_repositories_linked_work_trees_and_sha256_open() {
    let outer = Repo::new();
    outer.git(&["init", "-q", "--object-format=sha256", "-b", "main", "a"]);
    outer.write("a/file", "1");
    outer.git(&["-C", "a", "add", "."]);
    outer.git(&["-C", "a", "commit", "-qm", "start"]);
    outer.git(&["-C", "a", "tag", "-am", "first", "v1"]);
    outer.git(&["-C", "a", "worktree", "add", "-q", "../linked"]);
    outer.git(&["clone", "-q", "--bare", "a", "bare.git"]);
    for dir in ["a", "linked", "bare.git", "bare.git/refs"] {
        let repo = change::Repo::open(outer.path().join(dir)).unwrap();
        let tip = repo.default_branch().unwrap().tip;
        assert!(repo.has_file(&tip, &"file".into()).unwrap(), "{dir}");
        assert_eq!(
            repo.tags(Some(&tip)).unwrap(),
            [change::Tag { name: "v1".into(), commit: tip }]
        );
    }
}
