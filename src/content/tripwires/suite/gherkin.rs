//! Tests that are written as scenarios, for Cucumber and its like.

use crate::base::text::listed;
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side};
use crate::content::tripwires::source::fingerprint;

const SCENARIO: &str = "deletes a scenario";
const OUTCOME: &str = "removes a `Then` step with no replacement";
const ROW: &str = "removes a row from a table of tests";
const SKIP: &str = "skips a test";

const SKIP_TAGS: &str = "@skip @ignore @wip @pending @disabled @manual";

/// What one file loses, any other may gain, so an edit or a move passes.
pub fn compare(edit: &Edit<'_>) -> Findings {
    let mut findings = Findings::default();
    let (old, new) = (parts(&edit.old), parts(&edit.new));
    for what in [SCENARIO, OUTCOME, ROW, SKIP] {
        let [before, after] = [&old, &new].map(|all| all.iter().filter(|it| **it == what).count());
        let (worse, better) = if what == SKIP { (after, before) } else { (before, after) };
        let key = fingerprint(what);
        findings.raised.extend((better..worse).map(|_| Finding { what, line: None, key }));
        findings.excuses.extend((worse..better).map(|_| key));
    }
    findings
}

/// For each line that counts, what it would mean to lose it, or for a tag to gain it.
fn parts(side: &Side<'_>) -> Vec<&'static str> {
    let text = if side.source.path.extension() == "feature" { &*side.source.text } else { "" };
    let (mut in_outcome, mut in_examples) = (false, false);
    let part = |line: &str| {
        let mut words = line.split_whitespace();
        match words.next()? {
            "Scenario" | "Scenario:" | "Example:" => {
                (in_outcome, in_examples) = (false, false);
                Some(SCENARIO)
            }
            "Examples:" | "Scenarios:" => {
                in_examples = true;
                None
            }
            step @ ("Given" | "When" | "Then") => {
                in_outcome = step == "Then";
                in_outcome.then_some(OUTCOME)
            }
            "And" | "But" | "*" => in_outcome.then_some(OUTCOME),
            cell if cell.starts_with('|') => in_examples.then_some(ROW),
            tag if tag.starts_with('@') => {
                let mut tags = [tag].into_iter().chain(words);
                tags.any(|tag| listed(SKIP_TAGS, &tag.to_lowercase())).then_some(SKIP)
            }
            _ => None,
        }
    };
    text.lines().filter_map(part).collect()
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::TestWeakened;
    use crate::content::tripwires::edit::cases::{pass, trip};

    #[test]
    fn a_scenario_may_be_edited_or_moved_and_may_not_check_less() {
        trip(
            TestWeakened,
            r"
            a.feature Scenario Outline: a\n  Then b\n  Examples:\n  | n |\n  | 1 |\n«  | 2 |\n¦»
            a.feature Scenario: a\n  Then b\n«  And c\n¦»
            a.feature «Scenario: a\n  When b\n¦»Scenario: c\n
            a.feature @cart«¦ @Skip»\nScenario: a\n
            ",
        );
        pass(
            TestWeakened,
            r"
            a.feature Scenario: «a¦b»\n  Given c\n«  And d\n  | e |\n¦»  Then «f¦g»\n
            a.feature «@wip\n¦»Scenario: a\n
            a.feature «Scenario: a\n  Then b\n¦» ++ b.feature Scenario: a\n  Then b\n
            a.md «Scenario: a\n  Then b\n¦»
            ",
        );
    }
}
