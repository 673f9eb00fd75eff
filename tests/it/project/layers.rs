use regex::Regex;

use super::{files, read, root};

/// As in `docs/architecture.md`, top row first.
const ROWS: [&[&str]; 10] = [
    &["cli"],
    &["gitlab", "github"],
    &["gate", "audit", "delivery", "setup", "session"],
    &["gather", "render"],
    &["ledger", "history"],
    &["judge"],
    &["content", "inputs", "forge"],
    &["policy", "change", "evidence", "spend", "flows"],
    &["http", "tables"],
    &["base"],
];

/// Each line of the modules' files that has the pattern.
fn lines_with(pattern: &str, modules: &[&str]) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut found = Vec::new();
    for file in modules.iter().flat_map(|module| files(&format!("src/{module}"), "rs")) {
        let name = file.strip_prefix(root()).unwrap().display().to_string();
        let source = read(&file);
        let lines = source.lines().filter(|line| pattern.is_match(line));
        found.extend(lines.map(|line| format!("{name}: {line}")));
    }
    found
}

#[test]
fn what_lies_above_the_seam_names_no_host() {
    let neutral = ["gate", "audit", "gather", "delivery", "ledger"];
    assert_eq!(lines_with(r"(?i)gitlab|github|/-/", &neutral), [""; 0]);
}

#[test]
fn ci_variables_are_read_in_one_place() {
    let mut read = lines_with(r#"var(_os)?\(.*"(CI|GITLAB|GITHUB)_"#, &ROWS.concat());
    read.retain(|line| {
        !["src/gitlab/ci.rs", "src/github/ci.rs"].iter().any(|it| line.starts_with(it))
    });
    assert_eq!(read, [""; 0]);
}

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let row = |module: &str| {
        ROWS.iter()
            .position(|row| row.contains(&module))
            .unwrap_or_else(|| panic!("`{module}` is in no row"))
    };
    let import = Regex::new(r"crate::(\w+|\{)").unwrap();
    let mut against = Vec::new();
    for module in ROWS.concat() {
        for file in files(&format!("src/{module}"), "rs") {
            let source = read(&file);
            let imported =
                import.captures_iter(&source).map(|found| found.get(1).unwrap().as_str());
            let upward = imported.filter(|other| {
                *other != module
                    && if *other == "{" { module != "cli" } else { row(other) <= row(module) }
            });
            against.extend(upward.map(|other| {
                format!("{} imports {other}", file.strip_prefix(root()).unwrap().display())
            }));
        }
    }
    assert_eq!(against, [""; 0]);
}

#[test]
fn the_judge_reads_no_file_clock_variable_or_server() {
    let impure = Regex::new(
        r"std::(fs|env|process|net|time)|base::(env|files)|reqwest::|forge::|http::|::now\(|Repo::",
    )
    .unwrap();
    for file in files("src/judge", "rs") {
        assert_eq!(
            impure
                .find(read(&file).split("#[cfg(test)]\nmod tests {").next().unwrap())
                .map(|found| found.as_str()),
            None,
            "{}",
            file.display()
        );
    }
}
