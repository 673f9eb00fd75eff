//! Seeded repositories and reports. `SEED` picks other ones.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Stdio;
use std::time::Duration;

use charter_testkit::{Ci, Job, MergeRequest, Project, Repo, Scan, git_command};
use fastrand::Rng;

pub const CHARTER: &str = r#"version: 1
agents: [{username: agent}]
budgets: {risk: 100, files: 100000, lines: 10000000}
paths: {allow: ["/app/", "/tests/"], protect: ["/infra/"]}
risk: {sensitive: {"/app/part1/": 5}}
evidence: {require: [junit, sast]}
"#;

#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    pub files: usize,
    pub added: usize,
    pub tests: usize,
    pub findings: usize,
}

pub const SMALL: Size = Size { name: "small", files: 6, added: 120, tests: 200, findings: 20 };
pub const MEDIUM: Size =
    Size { name: "medium", files: 200, added: 10_000, tests: 10_000, findings: 1_000 };
pub const LARGE: Size =
    Size { name: "large", files: 2_000, added: 200_000, tests: 100_000, findings: 10_000 };
pub const HUGE: Size = Size {
    name: "10 × large",
    files: 20_000,
    added: 2_000_000,
    tests: 1_000_000,
    findings: 100_000,
};

/// Ordinary code, with the words that wake the tripwires (`exec`, `eval`, `system`) in innocent use.
const LANGUAGES: [(&str, [&str; 5]); 3] = [
    (
        "ts",
        [
            "export const NAME = await load(\"/api/NAME\", { limit: 20 });",
            "if (NAME.length > 3) { render(NAME, state); }",
            "// NAME is kept for the billing system",
            "const NAME = pattern.exec(line)?.[1] ?? `no ${key}`;",
            "expect(total(NAME)).toBe(42);",
        ],
    ),
    (
        "py",
        [
            "NAME = [row for row in rows if row.total > 10]",
            "def NAME(order, *, strict=False): return order.total",
            "# NAME: see the evaluation notes",
            "NAME = cursor.execute(\"select 1\", (key,))",
            "assert price(NAME) == 42",
        ],
    ),
    (
        "go",
        [
            "var NAME = make(map[string]int, 16)",
            "func NAME(ctx context.Context) error { return nil }",
            "// NAME wraps the file system",
            "var NAME, err = db.Exec(`update a set b = 1`)",
            "const NAME = 42 * time.Second",
        ],
    ),
];

fn rng() -> Rng {
    Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().expect("SEED is a number")))
}

pub fn path(index: usize) -> String {
    let folder = if index % 5 == 4 {
        "tests".to_owned()
    } else {
        format!("app/part{}/area{}", index % 23, index / 2_000)
    };
    format!("{folder}/file{index}.{}", LANGUAGES[index % 3].0)
}

pub fn code(rng: &mut Rng, index: usize, lines: usize) -> String {
    (0..lines)
        .map(|_| {
            LANGUAGES[index % 3].1[rng.usize(..5)]
                .replace("NAME", &format!("item{}", rng.u32(..1_000_000)))
                + "\n"
        })
        .collect()
}

fn commit(
    stream: &mut String,
    branch: &str,
    number: usize,
    files: impl Iterator<Item = (String, String)>,
) {
    let message = if number % 7 == 3 { "fix: mend it" } else { "feat: add more" };
    let from = if branch == "work" { "from refs/heads/main\n" } else { "" };
    let time = 1_600_000_000 + number * 3_600;
    write!(stream, "commit refs/heads/{branch}\ncommitter A <a@example.com> {time} +0000\ndata {}\n{message}\n{from}", message.len()).expect("written");
    for (path, content) in files {
        write!(stream, "M 100644 inline {path}\ndata {}\n{content}\n", content.len())
            .expect("written");
    }
}

/// `main` holds `existing` files after `history` small commits. The branch `work` edits every other
/// file of the change and adds the rest, and the two reports lie in the folder.
pub fn repository(size: Size, existing: usize, history: usize) -> Repo {
    let (mut rng, mut stream) = (rng(), String::new());
    let per_file = size.added / size.files;
    let is_edited = |index: usize| index.is_multiple_of(2);
    let old: Vec<String> = (0..size.files)
        .map(|index| code(&mut rng, index, if is_edited(index) { 100 } else { 0 }))
        .collect();
    let edited = old
        .iter()
        .enumerate()
        .filter(|(index, _)| is_edited(*index))
        .map(|(index, text)| (path(index), text.clone()));
    let others: Vec<_> = (size.files..size.files + existing)
        .map(|index| (path(index), code(&mut rng, index, 10)))
        .collect();
    commit(
        &mut stream,
        "main",
        0,
        edited.chain(others).chain([("CHARTER.yml".into(), CHARTER.into())]),
    );
    for number in 1..=history {
        let index = size.files + rng.usize(..existing);
        let lines = rng.usize(5..60);
        commit(
            &mut stream,
            "main",
            number,
            [(path(index), code(&mut rng, index, lines))].into_iter(),
        );
    }
    let changed = old.iter().enumerate().map(|(index, text)| {
        let middle = text[..text.len() / 2].rfind('\n').map_or(0, |end| end + 1);
        (path(index), [&text[..middle], &code(&mut rng, index, per_file), &text[middle..]].concat())
    });
    commit(&mut stream, "work", history + 1, changed);

    let repo = Repo::new();
    let mut import = git_command(repo.path())
        .args(["fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("git starts");
    import.stdin.take().expect("a pipe").write_all(stream.as_bytes()).expect("git reads");
    assert!(import.wait().expect("git ends").success());
    // As a clone would have it.
    repo.git(&["repack", "-adfq"]);
    repo.git(&["symbolic-ref", "HEAD", "refs/heads/work"]);
    repo.write("junit.xml", junit(size)).write("gl-sast-report.json", sast(size, existing));
    repo
}

/// With its files checked out, as a clone has them: `check` looks among them for uncommitted work.
pub fn clone_of(size: Size, existing: usize, history: usize) -> Repo {
    let repo = repository(size, existing, history);
    repo.git(&["reset", "--hard", "--quiet"]);
    // Git reads every file again that is as young as the index.
    std::thread::sleep(Duration::from_secs(1));
    repo.git(&["update-index", "--refresh", "--force-write-index"]);
    repo
}

/// It adds every file, and its pipeline has left the two reports.
pub fn request(project: &Project, size: Size) -> MergeRequest {
    let mut rng = rng();
    let change = (0..size.files).fold(project.change(), |change, index| {
        change.file(&path(index), code(&mut rng, index, size.added / size.files))
    });
    let tests = Job::new("test").report("junit", "junit.xml", junit(size));
    change.ci(Ci::of([tests.report("sast", "gl-sast-report.json", sast(size, 1))])).open()
}

pub fn junit(size: Size) -> String {
    let mut rng = rng();
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for suite in 0..size.tests / 50 {
        writeln!(xml, "  <testsuite name=\"suite{suite}\" tests=\"50\">").expect("written");
        for case in 0..50 {
            let end = if rng.u8(..50) == 0 { "><skipped/></testcase>" } else { "/>" };
            writeln!(xml, "    <testcase classname=\"app.part{suite}.Test\" name=\"handles case {case} &amp; more\" time=\"0.{:03}\"{end}", rng.u16(..1000)).expect("written");
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// One finding in ten is in a changed file.
pub fn sast(size: Size, existing: usize) -> String {
    let mut rng = rng();
    let add = |scan: Scan, number: usize| {
        let index = if number.is_multiple_of(10) {
            rng.usize(..size.files)
        } else {
            size.files + rng.usize(..existing)
        };
        scan.finding(
            ["Info", "Low", "Medium"][rng.usize(..3)],
            "Improper neutralization of special elements",
            &path(index),
            rng.u32(1..10),
        )
    };
    (0..size.findings).fold(Scan::sast(), add).to_string()
}
