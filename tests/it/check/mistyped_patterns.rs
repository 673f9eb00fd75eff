//! Patterns that would silently match nothing.

use charter::policy::Charter;

use super::{check, paths_of, repo, touch, verdict};

fn problem(more: &str) -> Option<String> {
    let charter = Charter::load("CHARTER.yml", format!("version: 1\n{more}\n").as_bytes());
    charter.err().map(|error| error.to_string())
}

fn quoted(pattern: &str) -> String {
    format!("'{}'", pattern.replace('\'', "''"))
}

#[test]
fn a_mistyped_path_is_an_error_wherever_it_is_typed() {
    let mistyped = [
        "/a/, /b/",
        "/a/,/b/",
        "a,b",
        "/a/,",
        "/a.txt,b.txt",
        "/a/ /b/",
        "a/ b/",
        "*.pem *.key",
        "a.json b.lock",
        "/a/; /b/",
        "a|b",
        "/a/ - /b/",
        "/a/ # why",
        "“/a/”",
        "‘/a/’",
        "'/a/'",
        "\"/a/",
        "`/a/`",
        "^infra/.*",
        "infra/.*",
        ".*\\.tf",
        "/a/.+",
        "a.tf$",
        "/(a|b)/",
        "/a/[^/]+",
        "/a\u{200b}/",
        "/a\u{a0}b/",
        "\u{feff}/a/",
        "／a／",
        "/a/[b",
        "[/a/]",
        "- /a/",
        "-/a/",
        "• a",
        "! a",
        "~/a",
        "${ROOT}/a",
        "C:/a",
        "$ROOT/a/",
        "%ROOT%/a/",
        "/$(ROOT)/a/",
        "/a/、/b/",
        "/資料/\u{3000}/b/",
        "infra - deploy",
        "/a/...",
        "/a/:",
        "*.{tf}",
        "*.{js,ts}",
        "*. tf",
        "glob:a/**",
        "secrets *.pem",
        "Makefile *.mk",
        "Dockerfile .env",
        "App.js Main.js",
        "infra/.*.tf",
    ];
    for place in [
        "paths: {protect: [@]}",
        "paths: {allow: [@]}",
        "paths: {uncounted: [@]}",
        "paths: {unprotect: [{path: @, reason: ours}]}",
        "agents: [{username: a, paths: [@]}]",
        "agents: [{username: a, unprotect: [@]}]",
        "exempt: [{rule: too-large, paths: [@], reason: ours}]",
        "risk: {sensitive: {@: 5}}",
        "evidence: {require: [{kind: junit, when_changed: [@]}]}",
    ] {
        assert_eq!(problem(&place.replace('@', "/a/")), None);
        for pattern in mistyped {
            let said = problem(&place.replace('@', &quoted(pattern))).unwrap_or_default();
            assert!(
                said.starts_with("CHARTER.yml:2") && said.contains("mistyped"),
                "{place} {pattern}: {said}"
            );
        }
    }
}

#[test]
fn a_forgotten_dash_or_comma_is_an_error() {
    for list in [
        "\n    - /a/\n      /b/",
        "\n    - /a/\n    /b/",
        "\n    - /a/\n      - /b/",
        "\n    - Makefile\n      Dockerfile",
        " [secrets\n    keys]",
        "\n    - |\n      a\n      b",
        "\n    /a/\n    /b/",
    ] {
        assert!(problem(&format!("paths:\n  protect:{list}")).is_some(), "{list}");
    }
    let repo = repo("paths:\n  protect:\n    - /a/\n      /b/\n");
    touch(&repo, &["b/a.txt"]);
    assert!(check(&repo, &[]).exits(2).stderr.contains("put `\\` before it"));
}

#[test]
fn real_names_can_be_written() {
    let names = [
        ("/My Notes/", "My Notes/a"),
        ("/docs/Intro - v1.2 (old).md", "docs/Intro - v1.2 (old).md"),
        ("/data/a,b.csv", "data/a,b.csv"),
        ("/Smith\\, John/", "Smith, John/a"),
        ("/Node.js\\ notes/", "Node.js notes/a"),
        ("/app/[id]/", "app/[id]/a"),
        ("/app/\\[slug\\]/", "app/[slug]/a"),
        ("/app/[[...all]]/*.txt", "app/[[...all]]/a.txt"),
        ("/app/(group)/", "app/(group)/a"),
        ("/routes/$id.txt", "routes/$id.txt"),
        ("/routes/a\\$", "routes/a$"),
        ("/c++/+page.txt", "c++/+page.txt"),
        ("/Ada's/", "Ada's/a"),
        ("*.[ch]", "x/a.h"),
        (".env.*", ".env.local"),
        ("/.*", ".hidden"),
        ("**/.*", "x/.hidden"),
        ("/infra/[.]*", "infra/.hidden"),
        ("/{{name}}/", "{{name}}/a"),
        ("/{{ cookiecutter.name }}/", "{{ cookiecutter.name }}/a"),
        ("/template/${name}/", "template/${name}/a"),
        (".*.swp", "x/.a.swp"),
        ("/x/**/.*.yml", "x/.a.yml"),
        ("/ASP.NET Core/", "ASP.NET Core/a"),
        ("/Microsoft .NET/", "Microsoft .NET/a"),
        ("/docs/Node.js guide.md", "docs/Node.js guide.md"),
        ("Screen Shot *.png", "Screen Shot 1.png"),
        ("Screenshot *.png", "Screenshot 1.png"),
        ("*,cover", "a.py,cover"),
        ("$RECYCLE.BIN/", "$RECYCLE.BIN/a"),
        ("/資料\u{3000}一覧/", "資料\u{3000}一覧/a"),
        ("/入力、出力/", "入力、出力/a"),
        ("/می\u{200c}خواهم/", "می\u{200c}خواهم/a"),
    ];
    for (pattern, path) in names {
        let text = format!("version: 1\npaths: {{protect: [{}]}}", quoted(pattern));
        let charter = Charter::load("CHARTER.yml", text.as_bytes()).unwrap();
        assert!(charter.paths.protect.contains(&path.into()), "{pattern}");
    }
    let repo = repo("paths: {protect: ['/app/[id]/']}");
    touch(&repo, &["app/[id]/a.txt", "app/other/a.txt"]);
    assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["app/[id]/a.txt"]);
}

#[test]
fn a_mistyped_name_is_an_error() {
    for (place, real, mistyped) in [
        (
            "branches: [#]",
            &["release/*", "v1.*"][..],
            &["a, b", "a b", "^release", "release/.*", "“a”", "refs/heads/a", "release/", "!a"][..],
        ),
        (
            "humans: [#]",
            &["*@example.com", "o'neil+ci@example.com", "*[bot]@example.com", "*"],
            &[
                "a@example.com b@example.com",
                ".*@example.com",
                "“*@example.com”",
                "mailto:a@example.com",
            ],
        ),
        (
            "stages: {jobs: {verify: [#]}}",
            &["unit tests", "test: [a, b]", "test (3.9, ubuntu)", "Build, test and ship", "a | b"],
            &["a, b", "a|b", "/^test/"],
        ),
        (
            "licences: {allow: [MIT], except: [{package: #, reason: ours}]}",
            &["@acme/*", "a@1.2.3"],
            &["a, b", "a@^1.2"],
        ),
    ] {
        for pattern in real.iter().chain(mistyped) {
            let said = problem(&place.replace('#', &quoted(pattern)));
            assert_eq!(said.is_some(), mistyped.contains(pattern), "{pattern}: {said:?}");
        }
    }
}
