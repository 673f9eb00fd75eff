use charter_testkit::{self as kit, GATE_TOKEN, Response};

use crate::support::charter;

#[test]
fn requests_go_through_the_proxy_unless_it_is_waived() {
    let (server, proxy) = (kit::GitLab::start(), kit::GitLab::start());
    let project = server.project("acme/shop");
    proxy.on("*").always().answer(Response::new(407, "text/plain", ""));
    let dir = tempfile::tempdir().unwrap();
    let version = |no_proxy: &str| {
        (charter(&dir).env("CHARTER_TOKEN", GATE_TOKEN).env("CI_API_V4_URL", server.api_url()))
            .env("HTTP_PROXY", proxy.url())
            .env("NO_PROXY", no_proxy)
            .env("CI_COMMIT_SHA", project.tip("main"))
            .run(&["version", "--project", "acme/shop", "--title", "fix: a"])
    };
    assert!(version("").exits(2).stderr.contains("proxy's user"));
    assert!(server.requests().is_empty());
    assert_eq!(version("127.0.0.1").exits(0).stdout, "v0.1.0\n");
}
