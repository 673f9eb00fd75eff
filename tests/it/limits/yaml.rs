use charter::base::limits::{CHANGED_TEXT, NESTING, YAML_FILE, YAML_TEXT, YAML_VALUES};
use charter_testkit::Repo;

use super::{DEEP, aliases, assert_names, capped, check, nested, small_change};

#[test]
fn an_endless_file_is_refused_by_every_command_that_reads_one() {
    let repo = small_change();
    let commands: [&[&str]; 4] =
        [&["validate"], &["flows", "lint"], &["check", "--charter"], &["estimate", "--charter"]];
    for command in commands {
        assert_names(&capped(repo.path()).run(&[command, &["/dev/zero"]].concat()), 2, YAML_FILE);
    }
}

#[test]
fn a_flow_that_is_deep_or_expands_is_refused_by_lint_and_by_check() {
    let long_alias = format!("a: &a {}\nb: [{}]\n", "x".repeat(DEEP), "*a, ".repeat(90));
    for (flow, limit) in [
        (nested("[", "]"), NESTING),
        ("- ".repeat(DEEP), NESTING),
        (aliases(), YAML_VALUES),
        (long_alias, YAML_TEXT),
    ] {
        let repo = small_change();
        repo.write(".gitlab/duo/flows/a.yml", flow).commit("feat: add a flow");
        assert_names(&capped(repo.path()).run(&["flows", "lint"]), 1, limit);
        assert_names(&check(&repo, &["--defer", "spend"]), 1, limit);
    }
}

#[test]
fn a_charter_that_is_deep_or_expands_is_invalid() {
    let repo = Repo::new();
    let validate = |text: String| {
        capped(repo.write("CHARTER.yml", format!("version: 1\n{text}")).path()).run(&["validate"])
    };
    let long_alias = format!("humans: [&a {}, {}]", "x".repeat(DEEP), "*a, ".repeat(90));
    assert_names(&validate(long_alias), 1, YAML_TEXT);
    validate(format!("humans: {}", nested("[", "]"))).exits(1);
    validate(format!("licences: {{allow: ['{}']}}", "(".repeat(2000))).exits(1);
}

#[test]
fn a_long_line_is_not_shown_whole_for_each_of_its_problems() {
    let repo = Repo::new();
    repo.write("CHARTER.yml", format!("version: 1\nowners: [{}]", "a b, ".repeat(2000)));
    assert!(capped(repo.path()).run(&["validate"]).exits(1).stdout.len() < 2000 * 1000);
}

#[test]
fn no_ci_file_hides_what_it_includes() {
    for rest in [
        format!("a: {}", nested("[", "]")),
        aliases() + "job: {trigger: {include: *a12}}",
        format!("a: [{}]", "a,".repeat(YAML_FILE.max as usize / 2)),
        "#".repeat(CHANGED_TEXT.max as usize),
    ] {
        let repo = Repo::branched(&[
            (".gitlab-ci.yml", &format!("include: app/a.yml\n{rest}\n")),
            ("app/a.yml", "include: [app/b.yml, app/a.yml, .gitlab-ci.yml]\n"),
        ]);
        repo.write("app/b.yml", "a: b\n").commit("feat: add");
        assert!(check(&repo, &["--defer", "spend"]).exits(1).stdout.contains("protected-path"));
    }
}
