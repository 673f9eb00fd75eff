//! Files of test code that also hold the settings of the test runner or of coverage.

use std::collections::HashSet;

use crate::base::text::{self, listed};
use crate::change::{ChangedFile, Content, Status};

/// With these, pytest leaves tests out or reports another result.
const PYTEST_HOOKS: &str = "collect_ignore pytest_ignore_collect pytest_collect pytest_pycollect \
    pytest_itemcollected pytest_runtest pytest_pyfunc_call pytest_report_teststatus \
    pytest_sessionfinish pytest_cmdline pytest_load_initial_conftests";

const RUBY_HELPERS: &str = "spec_helper.rb rails_helper.rb test_helper.rb";

/// A statement with one of these must stay, and its numbers may only rise.
const RUBY_DEMANDS: &str = "SimpleCov minimum_coverage minimum_coverage_by_file \
    refuse_coverage_drop maximum_coverage_drop";

/// A statement with one of these may not come or change. It may go, unless it is a demand too.
const RUBY_EXCEPTIONS: &str = "add_filter filter_run_excluding filter_run_including \
    exclude_pattern failure_exit_code maximum_coverage_drop";

/// Whether the change lets fewer tests or lines count. None for any other file.
pub fn steer_tests(file: &ChangedFile, content: Content<'_>) -> Option<bool> {
    let name = file.path.file_name();
    if name == "conftest.py" {
        // Under another name or in another folder, the hooks steered other tests or none.
        let old = if file.status == Status::Modified { content.old } else { &[] };
        let (old, new) = (text::decode(old), text::decode(content.new));
        let known: HashSet<_> = steering_statements(&old).collect();
        return Some(steering_statements(&new).any(|statement| !known.contains(&statement)));
    }
    listed(RUBY_HELPERS, name).then(|| {
        let [old, new] = [content.old, content.new].map(|it| ruby_statements(&text::decode(it)));
        let known: HashSet<_> = having(&old, RUBY_EXCEPTIONS).collect();
        let mut demands = having(&new, RUBY_DEMANDS);
        having(&new, RUBY_EXCEPTIONS).any(|exception| !known.contains(exception))
            || having(&old, RUBY_DEMANDS).any(|old| !demands.any(|new| asks_as_much(old, new)))
    })
}

/// The words of each statement, which goes on while a bracket is open or its line ends in a comma.
fn ruby_statements(source: &str) -> Vec<Vec<String>> {
    let (mut statements, mut words, mut open) = (Vec::new(), Vec::new(), 0_usize);
    for line in source.lines().filter_map(|line| line.split('#').next()) {
        let pieces = line.split(|c: char| !c.is_alphanumeric() && !"_/*".contains(c));
        words.extend(pieces.filter(|it| !it.is_empty()).map(str::to_owned));
        open += line.matches(['(', '[']).count();
        open = open.saturating_sub(line.matches([')', ']']).count());
        if open == 0 && !line.trim_end().ends_with(',') {
            statements.push(std::mem::take(&mut words));
        }
    }
    statements.push(words);
    statements
}

fn having<'a>(statements: &'a [Vec<String>], list: &'a str) -> impl Iterator<Item = &'a [String]> {
    let has = move |words: &&[String]| words.iter().any(|word| listed(list, word));
    statements.iter().map(Vec::as_slice).filter(has)
}

fn asks_as_much(old: &[String], new: &[String]) -> bool {
    let is_no_less = |(old, new): (&String, &String)| {
        old == new || matches!([old, new].map(|it| it.parse::<u32>()), [Ok(a), Ok(b)] if a < b)
    };
    let adds_nothing = new.get(old.len()..).is_some_and(|more| more.iter().all(|it| it == "do"));
    adds_nothing && old.iter().zip(new).all(is_no_less)
}

/// The top-level statements that name a hook, or that skip every test. Each is given as its lines
/// of code, decorators included.
fn steering_statements(source: &str) -> impl Iterator<Item = Vec<&str>> {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let lines: Vec<_> = source.lines().filter(is_code).collect();
    let goes_on = |above: &&str, line: &&str| {
        above.starts_with('@') || line.starts_with([' ', '\t', ')', ']', '}'])
    };
    let steers = |statement: &&[&str]| {
        let has = |word: &str| statement.iter().any(|line| line.contains(word));
        PYTEST_HOOKS.split(' ').any(has) || (has("autouse") && (has("skip(") || has("xfail(")))
    };
    Vec::from_iter(lines.chunk_by(goes_on).filter(steers).map(<[_]>::to_vec)).into_iter()
}
