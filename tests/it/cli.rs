use crate::support::charter;

#[test]
fn a_bad_argument_is_exit_2_with_usage() {
    let run = charter(".").run(&["check", "--no-such-flag"]);
    assert!(run.exits(2).stderr.contains("Usage: charter check"));
}
