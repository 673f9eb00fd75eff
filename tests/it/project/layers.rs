use regex::Regex;

use super::{files, read, root};

/// As in `docs/architecture.md`, top row first.
const ROWS: [&[&str]; 9] = [
    &["cli"],
    &["gate", "setup"],
    &["gather", "render"],
    &["ledger", "history", "delivery"],
    &["judge"],
    &["content", "inputs"],
    &["policy", "change", "evidence", "spend", "flows", "gitlab"],
    &["tables"],
    &["base"],
];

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
        r"std::(fs|env|process|net|time)|base::(env|files)|reqwest::|gitlab::|::now\(|Repo::",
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
