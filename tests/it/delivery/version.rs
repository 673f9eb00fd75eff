use charter_testkit::Repo;

use crate::support::charter;

fn tagged(tags: &str) -> Repo {
    let repo = Repo::new();
    repo.commit("start");
    for tag in tags.split_whitespace() {
        repo.git(&["tag", tag]);
    }
    repo
}

fn next(repo: &Repo, title: &str) -> String {
    charter(repo.path()).run(&["version", "--title", title]).exits(0).stdout.trim().to_owned()
}

#[test]
fn the_title_decides_the_bump() {
    let repo = tagged("v1.2.3");
    for (title, expected) in [
        ("fix: a", "v1.2.4"),
        ("perf(cart): a", "v1.2.4"),
        ("Revert \"feat!: a\"", "v1.2.4"),
        ("feat: a", "v1.3.0"),
        ("\u{feff} Feat(Cart): a\r\n", "v1.3.0"),
        ("Draft: feat: a", "v1.3.0"),
        ("feat(api)!: a", "v2.0.0"),
        ("chore!: drop a", "v2.0.0"),
        ("fix: a\r\n\r\nBREAKING CHANGE: b", "v2.0.0"),
        ("fix: no BREAKING CHANGE: here", "v1.2.4"),
        ("docs: a", ""),
        ("Add a thing", ""),
        ("--feat", ""),
    ] {
        assert_eq!(next(&repo, title), expected, "{title}");
    }
}

#[test]
fn the_highest_stable_tag_of_our_own_is_the_base() {
    for (tags, title, expected) in [
        ("", "fix: a", "v0.1.0"),
        ("", "feat!: a", "v0.1.0"),
        ("v0.5.1", "feat!: a", "v0.6.0"),
        ("v0.5.1", "fix: a", "v0.5.2"),
        ("v1.9.0 v1.10.0 v1.2.0", "fix: a", "v1.10.1"),
        ("1.2.3+build.7", "fix: a", "1.2.4"),
        ("v1.2.0 v1.3.0-rc.1", "fix: a", "v1.2.1"),
        ("v1.2.0 v1.3.0-rc.1", "feat: a", "v1.3.0"),
        ("v2.0.0-rc.1", "fix: a", "v2.0.0"),
        ("v1.0.0 api/v9.0.0 chart-8.0.0 v7 2026.01.02 latest", "fix: a", "v1.0.1"),
    ] {
        assert_eq!(next(&tagged(tags), title), expected, "{tags}");
    }
}

#[test]
fn a_prefix_picks_one_component() {
    let repo = tagged("v1.0.0 api/v9.0.0");
    let args = ["version", "--title", "feat: a", "--tag-prefix", "api/v", "--format", "json"];
    let next = charter(repo.path()).run(&args).exits(0).json();
    assert_eq!([&next["tag"], &next["version"], &next["bump"]], ["api/v9.1.0", "9.1.0", "minor"]);
}

#[test]
fn no_release_says_why_on_stderr() {
    let run = charter(tagged("").path()).run(&["version", "--title", "Add a thing"]);
    assert!(run.exits(0).stderr.contains("not a conventional title"));
}

#[test]
fn tags_that_may_be_missing_or_cannot_be_raised_are_errors() {
    let repo = tagged("v1.0.18446744073709551615");
    charter(repo.path()).run(&["version", "--title", "fix: a"]).exits(2);

    repo.commit("later");
    let url = format!("file://{}", repo.path().display());
    repo.git(&["clone", "--quiet", "--depth=1", &url, "shallow"]);
    let run = charter(repo.path().join("shallow")).run(&["version", "--title", "fix: a"]);
    assert!(run.exits(2).stderr.contains("shallow clone"));
}

#[test]
fn a_footer_counts_unless_it_is_only_quoted() {
    let repo = tagged("v1.2.3");
    let version = |description: &str| {
        next(&repo, &format!("fix: a\n\n{}", description.replace('%', "BREAKING CHANGE:")))
    };
    let renovate = "This MR contains the following updates:\n\n### Release Notes\n\n<details>\n\n\
                    </details>\n\n% b\n\n```\n\n</details>\n\n### Configuration";
    for quoted in [
        "> % b",
        "> a\n% b",
        ">>>\na\n\n% b\n>>>",
        "```text\n% b\n```",
        "````\n```\n% b\n````",
        "~~~\n\n% b\n~~~",
        "    % b",
        "<DETAILS open>\n<details>a</details>\n\n% b\n\n</details>",
        "<details>\n<summary>Release notes</summary>\n<blockquote>\n% b\n</blockquote>\n</details>",
        "Notes: <details>\n\n% b\n\n</details>",
        "<!-- If it breaks, write\n\n% what\n-->",
        "Hint <!--\n% what -->",
        "% <!-- what breaks -->\n\n## Tests",
        "% <describe it>",
        "% None.",
        "% N/A",
        "%\n\nCloses #1",
        renovate,
    ] {
        assert_eq!(version(quoted), "v1.2.4", "{quoted}");
        assert_eq!(version(&quoted.replace('\n', "\r\n")), "v1.2.4", "{quoted}");
        assert_eq!(version(&format!("{quoted}\n\n% c")), "v2.0.0", "{quoted}");
    }
    assert_eq!(version("<details>\n\nCut off\n\n% b"), "v1.2.4");
    for real in [
        "- a\n% b",
        "%\n`list` takes a struct",
        "% `list`",
        "% no more lists",
        "Style `<details>` and <details>.\n\n% b",
        "<details>a</details>\n% b",
        "<!-- <details> -->\nBREAKING-CHANGE: b",
        "### Release Notes\n\n% b",
    ] {
        assert_eq!(version(real), "v2.0.0", "{real}");
    }
}

#[test]
fn a_maintenance_branch_stays_on_its_own_line() {
    let repo = tagged("v1.0.0");
    for tag in ["v1.2.0", "v2.0.0"] {
        repo.git(&["tag", tag, &repo.commit(tag)]);
    }
    repo.git(&["checkout", "--quiet", "-b", "1.0.x", "v1.0.0"]);
    repo.commit("backport");
    assert_eq!(next(&repo, "fix: a"), "v1.0.1");
    let run = |args: &[&str]| charter(repo.path()).run(&[&["version", "--title"], args].concat());
    assert!(run(&["feat: a"]).exits(2).stderr.contains("another branch has released v1.2.0"));
    run(&["feat!: a"]).exits(2);
    assert_eq!(run(&["feat: a", "--commit", "v1.2.0"]).stdout, "v1.3.0\n");

    repo.git(&["checkout", "--quiet", "--orphan", "apart"]);
    repo.commit("unrelated");
    assert!(run(&["fix: a"]).exits(2).stderr.contains("no version tag is in this branch"));
}
