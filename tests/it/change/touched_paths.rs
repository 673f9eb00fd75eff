//! What each commit of a change touches by itself.

use charter::change;
use charter_testkit::Repo;

#[test]
fn each_commit_names_its_own_paths_and_a_merge_only_what_neither_side_has() {
    let repo = Repo::branched(&[("kept", "1\n")]);
    let adds = repo.write("key", "secret\n").write("kept", "1\n2\n").commit("add");
    repo.git(&["rm", "-q", "key"]);
    let removes = repo.commit("remove");
    repo.git(&["switch", "-q", "main"]);
    repo.write("theirs", "1\n").commit("theirs");
    repo.git(&["switch", "-q", "work"]);
    repo.git(&["merge", "-q", "--no-commit", "main"]);
    let merge = repo.write("stowaway", "1\n").commit("merge");

    let commits = super::read(&repo).0.commits;
    let opened = change::Repo::open(repo.path()).unwrap();
    let touched = opened.paths_touched_by(&commits).unwrap();
    let expected = serde_json::json!({"kept": [adds], "key": [removes, adds], "stowaway": [merge]});
    assert_eq!(serde_json::json!(touched), expected);
}
