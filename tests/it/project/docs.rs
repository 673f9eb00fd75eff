use std::path::PathBuf;

use charter::base::{Rule, limits};
use charter::policy::Charter;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use strum::IntoEnumIterator;

use super::{files, misuse, read, root};
use crate::support::charter;

fn pages() -> Vec<PathBuf> {
    [files("docs", "md"), vec![root().join("README.md")]].concat()
}

/// Each page's code blocks in one language.
fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let mut blocks = Vec::new();
    for page in pages() {
        let text = read(&page);
        let events: Vec<Event> = pulldown_cmark::TextMergeStream::new(Parser::new(&text)).collect();
        for pair in events.windows(2) {
            if let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(fence))), Event::Text(code)] =
                pair
                && **fence == *language
            {
                blocks.push((page.clone(), code.to_string()));
            }
        }
    }
    blocks
}

#[test]
fn every_charter_that_is_shown_or_shipped_is_valid() {
    let mut charters = blocks("yaml");
    charters.retain(|(_, code)| code.lines().any(|line| line.starts_with("version: 1")));
    assert!(charters.len() > 5);
    charters.extend(["CHARTER.yml", "CHARTER.example.yml"].map(|file| (file.into(), read(file))));
    for (page, code) in charters {
        assert_eq!(
            Charter::parse_with(&page.display().to_string(), code.as_bytes(), &|_| Ok(Some(
                "version: 1".into()
            )))
            .err(),
            None,
            "{code}"
        );
    }
}

#[test]
fn every_command_that_is_shown_parses() {
    let scripts: String =
        blocks("sh").into_iter().map(|(_, code)| code.replace("\\\n", "")).collect();
    let commands: Vec<&str> =
        scripts.lines().map(str::trim).filter(|line| line.starts_with("charter ")).collect();
    assert!(commands.len() > 10);
    assert_eq!(commands.into_iter().filter_map(misuse).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_link_between_pages_leads_somewhere_and_the_readme_lists_every_page() {
    let anchors = |text: String| -> Vec<String> {
        let headings = text
            .lines()
            .filter(|line| line.starts_with('#'))
            .map(|line| line.trim_start_matches('#').trim().to_lowercase());
        headings
            .map(|heading| {
                heading
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
            })
            .collect()
    };
    for page in pages() {
        for event in Parser::new_ext(&read(&page), pulldown_cmark::Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let found = || {
                target.exists()
                    && (anchor.is_empty()
                        || anchors(read(&target)).iter().any(|known| known == anchor))
            };
            assert!(file.contains("://") || found(), "{}: {dest_url}", page.display());
        }
    }
    for page in files("docs", "md") {
        assert!(
            read("README.md")
                .contains(&format!("({})", page.strip_prefix(root()).unwrap().display())),
            "{}",
            page.display()
        );
    }
}

#[test]
fn every_rule_has_one_entry() {
    let entries = read("docs/rules.md") + &read("docs/tripwires.md");
    for rule in Rule::iter() {
        assert_eq!(
            entries
                .lines()
                .filter(|line| line.trim_start_matches('#') == format!(" {rule}"))
                .count(),
            1,
            "{rule}"
        );
    }
}

#[test]
fn every_limit_is_stated() {
    let page = read("docs/limits.md").to_lowercase();
    for limit in limits::ALL {
        let row = format!("| {} | {limit} |", limit.what).to_lowercase();
        assert!(page.contains(&row), "{row}");
    }
}

#[test]
fn the_committed_schema_is_current_and_every_top_level_key_is_documented() {
    let run = charter(".").run(&["validate", "--schema"]);
    assert!(
        run.stdout == read("schema/charter.schema.json"),
        "run `cargo run -- validate --schema > schema/charter.schema.json`"
    );
    for key in run.json()["properties"].as_object().unwrap().keys() {
        assert!(read("docs/charter.md").contains(&format!("| `{key}")), "{key}");
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn tool_an_editor_holds_the_shipped_charters_to_the_schema() {
    let accepts = |file: &std::path::Path| {
        let mut validator = std::process::Command::new("check-jsonschema");
        validator
            .current_dir(root())
            .args(["--schemafile", "schema/charter.schema.json"])
            .arg(file)
            .status()
            .unwrap()
            .success()
    };
    assert!(accepts("CHARTER.example.yml".as_ref()) && accepts("CHARTER.yml".as_ref()));
    let wrong = tempfile::Builder::new().suffix(".yml").tempfile().unwrap();
    std::fs::write(&wrong, "version: 1\nbudgets: {line: 3}\n").unwrap();
    assert!(!accepts(wrong.path()));
}
