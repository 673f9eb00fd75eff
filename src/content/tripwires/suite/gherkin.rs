//! Tests that are written as scenarios, for Cucumber and its like.

use std::collections::HashSet;
use std::mem::take;

use crate::base::text::{listed, starts_with_any};
use crate::content::tripwires::edit::{Edit, Finding, Findings};
use crate::content::tripwires::source::fingerprint;

const CASES: &str = "removes or skips a scenario or an example";
const SKIPS: &str = "skips a scenario";
const CHECKS: &str = "removes a `Then` step with no replacement";

const HEADINGS: [&str; 4] = ["Scenario:", "Scenario Outline:", "Scenario Template:", "Example:"];
const SKIP_TAGS: &str = "skip ignore wip pending disabled manual";

/// How many cases or checks of one file are weighed against those of others.
const MOST_WEIGHED: usize = 10_000;

#[derive(Default)]
struct Scenario<'a> {
    heading: &'a str,
    is_skipped: bool,
    /// None unless it is run for each row of a table.
    examples: Option<usize>,
    checks: usize,
}

/// What one file loses, any other may gain. So a scenario may be edited, moved or folded into a
/// table.
pub fn compare(edit: &Edit<'_>) -> Findings {
    let mut findings = Findings::default();
    let sources = [edit.old.source, edit.new.source];
    let texts = sources.map(|it| if it.path.extension() == "feature" { &*it.text } else { "" });
    if texts == [""; 2] {
        return findings;
    }
    let [old, mut new] = texts.map(scenarios);
    // Runners look in this folder.
    let [was_filed, is_filed] = sources.map(|source| {
        source.path.folder().split('/').any(|name| name.eq_ignore_ascii_case("features"))
    });
    new.retain(|_| is_filed || !was_filed);
    let running = |all: &[Scenario<'_>]| -> HashSet<_> {
        all.iter().filter(|it| !it.is_skipped).map(|it| fingerprint(it.heading)).collect()
    };
    let stopped = &running(&old) - &running(&new);
    if new.iter().any(|scenario| stopped.contains(&fingerprint(scenario.heading))) {
        findings.raise(SKIPS, None);
    }
    let [old, new] = [old, new].map(|all| {
        let running = all.into_iter().filter(|it| !it.is_skipped);
        running.fold([0, 0], |[cases, checks], it| {
            let runs = it.examples.unwrap_or(1);
            [cases + runs, checks + runs * it.checks]
        })
    });
    for ((what, old), new) in [CASES, CHECKS].into_iter().zip(old).zip(new) {
        let key = fingerprint(what);
        let lost = (new..old).take(MOST_WEIGHED).map(|_| Finding { what, line: None, key });
        findings.raised.extend(lost);
        findings.excuses.extend((old..new).take(MOST_WEIGHED).map(|_| key));
    }
    findings
}

/// Where in a scenario a line stands.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    SetUp,
    Outcome,
    /// The row that names the columns of the examples.
    Heading,
    Examples,
    SkippedExamples,
}

fn scenarios(text: &str) -> Vec<Scenario<'_>> {
    let (mut all, mut part) = (Vec::<Scenario>::new(), Part::SetUp);
    let (mut is_tagged, mut is_feature_skipped, mut is_quoted) = (false, false, false);
    let is_foreign = is_in_another_language(text);
    let mut has_feature = false;
    for line in text.lines().map(str::trim) {
        is_quoted ^= starts_with_any(line, &["\"\"\"", "```"]);
        let mut words = line.split_whitespace();
        let Some(word) = words.next().filter(|_| !is_quoted) else { continue };
        match (word, all.last_mut()) {
            // Without its keywords, any heading is a scenario and any other line a check.
            (_, scenario) if is_foreign && !word.starts_with(['@', '#']) => {
                let is_heading = line.split(' ').take(3).any(|it| it.contains([':', '：']));
                if is_heading && !std::mem::replace(&mut has_feature, true) {
                    is_feature_skipped = take(&mut is_tagged);
                } else if is_heading && !word.starts_with('|') {
                    let is_skipped = take(&mut is_tagged) || is_feature_skipped;
                    all.push(Scenario { heading: line, is_skipped, ..Scenario::default() });
                } else if let Some(scenario) = scenario {
                    scenario.checks += 1;
                }
            }
            ("Feature:", _) => is_feature_skipped = take(&mut is_tagged),
            _ if starts_with_any(line, &HEADINGS) => {
                let is_skipped = take(&mut is_tagged) || is_feature_skipped;
                all.push(Scenario { heading: line, is_skipped, ..Scenario::default() });
                part = Part::SetUp;
            }
            ("Examples:" | "Scenarios:", Some(scenario)) => {
                scenario.examples.get_or_insert(0);
                part = if take(&mut is_tagged) { Part::SkippedExamples } else { Part::Heading };
            }
            ("Given" | "When", _) => part = Part::SetUp,
            ("Then" | "And" | "But" | "*", Some(scenario)) => {
                part = if word == "Then" { Part::Outcome } else { part };
                // Karate starts every step with a star.
                let asserts = words.next().is_some_and(|it| listed("match assert", it));
                scenario.checks += usize::from(part == Part::Outcome || asserts);
            }
            (_, Some(scenario)) if word.starts_with('|') => match part {
                Part::Outcome => scenario.checks += 1,
                Part::Heading => part = Part::Examples,
                Part::Examples => *scenario.examples.get_or_insert(0) += 1,
                Part::SetUp | Part::SkippedExamples => {}
            },
            _ if word.starts_with('@') => {
                is_tagged |= line.split([' ', '@']).any(|it| listed(SKIP_TAGS, &it.to_lowercase()));
            }
            _ => {}
        }
    }
    all
}

fn is_in_another_language(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let comments = lines.map_while(|line| line.strip_prefix('#'));
    let mut languages = comments.filter_map(|it| it.trim().strip_prefix("language:"));
    languages.any(|language| language.trim() != "en")
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::TestWeakened;
    use crate::content::tripwires::edit::cases::{pass, trip};
    use crate::content::tripwires::testing::{moved, said};

    #[test]
    fn a_scenario_may_be_edited_or_moved_and_may_not_check_less() {
        trip(
            TestWeakened,
            r"
            a.feature Scenario Outline: a\n  Then b\n  Examples:\n  | n |\n  | 1 |\n«  | 2 |\n¦»
            a.feature Scenario: a\n  Then b\n«  And c\n¦»
            a.feature «Scenario: a\n  When b\n¦»Scenario: c\n
            a.feature «¦@skip\n»Feature: a\n«@skip\n¦»Scenario: b\nScenario: c\n
            a.feature Scenario: a\n  Then b\n  | 1 |\n«  | 2 |\n¦»
            a.feature Scenario: a\n  * url b\n«  * match c == 1\n¦»
            a.feature «@skip\n¦»Scenario: a\n«¦@skip\n»Scenario: b\n
            a.feature # language: de\nFunktionalität: a\nSzenario: b\n  Dann c\n«  Und d\n¦»
            a.feature \n# language: fr\nFonctionnalité: a\n«¦@skip\n»Scénario: b\n
            a.feature @cart«¦ @Skip»\nScenario: a\n
            ",
        );
        pass(
            TestWeakened,
            r"
            a.feature Scenario: «a¦b»\n  Given c\n«  And d\n  | e |\n¦»  Then «f¦g»\n
            a.feature «@wip\n¦»Scenario: a\n
            a.feature «Scenario: a\n  Then b\n¦» ++ b.feature Scenario: a\n  Then b\n
            a.feature «Scenario: a\n Then 1\nScenario: b\n Then 2¦Scenario Outline: a\n Then <n>\nExamples:\n| n |\n| 1 |\n| 2 |»\n
            a.feature Scenario: a\n«¦@manual\nScenario: b\n»
            a.feature Scenario: a\n  Then b\n  ```\n«  * c\n¦»  ```\n
            a.feature # language: de\nFunktionalität: a\nSzenario: «b¦c»\n  Dann «d¦e»\n«  # f\n¦»
            a.md «Scenario: a\n  Then b\n¦»
            ",
        );
    }

    #[test]
    fn a_file_may_not_leave_the_runners_folder() {
        let text = "Scenario: a\n";
        let to = |path| said(vec![moved("features/a.feature", path, text, text)]);
        assert_eq!(to("old/a.feature"), [super::CASES]);
        assert_eq!(to("features/cart/a.feature"), [""; 0]);
    }
}
