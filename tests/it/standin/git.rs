use charter_testkit::*;

/// Runs git with `token` as the password, and says whether it succeeded.
pub fn git_as(repo: &Repo, gitlab: &GitLab, token: &str, args: &[&str]) -> bool {
    let helper =
        format!("credential.helper=!f() {{ echo username=oauth2; echo password={token}; }}; f");
    let mut git = git_command(repo.path());
    git.env("GIT_SSL_CAINFO", gitlab.ca_file()).env("no_proxy", "*");
    git.args(["-c", &helper]).args(args).output().unwrap().status.success()
}

#[test]
fn git_fetches_shallow_filtered_and_by_id_with_a_token_only() {
    for (tls, protocol) in [(false, "protocol.version=2"), (true, "protocol.version=0")] {
        let gitlab = GitLab::start_with(Options { prefix: "/gitlab", tls });
        let project = gitlab.project("acme/shop");
        let request = project.change().open();
        let (first, second) = (request.sha(), request.push(Commit::new("fix: more")));
        let repo = Repo::new();
        repo.git(&["remote", "add", "origin", &project.git_url()]);
        let fetch = |token, what| {
            let args = ["-c", protocol, "fetch", "--depth=1", "--filter=blob:none", "origin", what];
            git_as(&repo, &gitlab, token, &args).then(|| repo.git(&["rev-list", "FETCH_HEAD"]))
        };
        assert_eq!(fetch("wrong", "main"), None);
        assert_eq!(fetch(GATE_TOKEN, "refs/merge-requests/1/head"), Some(second));
        assert_eq!(fetch(GATE_TOKEN, &first).as_ref(), Some(&first));
        assert!(repo.git(&["rev-list", "--objects", "--missing=print", &first]).contains('?'));
    }
}

#[test]
fn a_real_push_reaches_the_merge_request() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let request = project.change().open();
    let repo = project.checkout(&request.source_branch());
    let head = repo.write("app/new name.py", "pass\n").commit("feat: more");
    let push = |token: &str| git_as(&repo, &gitlab, token, &["push", &project.git_url(), "HEAD"]);
    assert!(!push(&gitlab.token(DEVELOPER, &["read_repository"])));
    assert!(push(GATE_TOKEN));
    assert_eq!(request.sha(), head);

    request.merge(OWNER);
    assert_eq!(project.read("main", "app/new name.py").unwrap(), "pass\n");
    project.checkout("main").git(&["fsck", "--strict"]);
    let next = repo.commit("chore: nothing");
    assert_eq!(project.push_from(&repo, "other"), next);
}
