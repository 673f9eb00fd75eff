//! GitLab's own client, as a second opinion on the stand-in.

use std::process::Command;

use charter_testkit::*;
use serde_json::Value;

#[test]
#[ignore = "needs glab"]
fn tool_glab_reads_a_merge_request_and_its_notes() {
    let gitlab = GitLab::start();
    let request = gitlab.project("acme/shop").change().open();
    request.comment(OWNER, "Looks sensible.");
    let host = gitlab.url().replace("http://", "");
    let home = tempfile::tempdir().unwrap();
    let glab = |args: &[&str]| {
        let mut glab = Command::new("glab");
        glab.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&home);
        glab.env("HOME", home.path())
            .env("GITLAB_HOST", gitlab.url())
            .env("GITLAB_TOKEN", GATE_TOKEN);
        glab.envs([("GLAB_CHECK_UPDATE", "false"), ("GLAB_SEND_TELEMETRY", "false")]);
        let output = glab.args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}\n{:?}", gitlab.requests().last());
        String::from_utf8(output.stdout).unwrap()
    };
    glab(&["config", "set", "api_protocol", "http", "--host", &host]);

    let view = ["mr", "view", "1", "--repo", "acme/shop", "--comments"];
    let text = glab(&view);
    assert!(text.contains(&request.topic().title) && text.contains("Looks sensible."), "{text}");
    let json: Value =
        serde_json::from_str(&glab(&[&view[..], &["--output", "json"]].concat())).unwrap();
    assert_eq!(json["sha"], request.sha());
    assert_eq!(json["head_pipeline"]["status"], "success");
}
