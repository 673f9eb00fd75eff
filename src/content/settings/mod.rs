//! Two edits that decide whether a file is protected, where its name alone cannot: a check that is
//! only made stricter, and a test helper that starts to choose which tests or lines count.

mod baselines;
mod helpers;
mod lists;

use serde::{Deserialize, Serialize};

use crate::base::text::{self, listed};
use crate::change::{ChangedFile, Content, FileKind, Status};
use crate::policy::Protection;

/// In coverage settings, a higher number after one of these asks for more.
const COVERAGE_FLOORS: &str = "target lines line branches branch functions statements fail_under \
    fail-under minimum minimum_coverage break";

/// Each setting that starts with one of these asks for more when it is true.
const STRICT_SWITCHES: [&str; 5] = ["strict", "disallow_", "warn_", "failon", "check-coverage"];

/// A linter's severities, mildest first.
const SEVERITIES: [&str; 3] = ["off", "warn", "error"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettingsEdit {
    OnlyStricter,
    SteersTests,
}

pub fn edit(file: &ChangedFile, content: Content<'_>) -> Option<SettingsEdit> {
    if let Some(steers) = helpers::steer_tests(file, content) {
        return steers.then_some(SettingsEdit::SteersTests);
    }
    if file.status == Status::Deleted && file.lands_at.is_empty() {
        Protection::as_check_settings(&file.path)?;
        let can_go = baselines::can_go(file.path.file_name(), &text::decode(content.old));
        return can_go.then_some(SettingsEdit::OnlyStricter);
    }
    let is_edited_in_place = file.status == Status::Modified
        && file.kind == FileKind::Text
        && !file.mode_changed
        && file.lands_at.is_empty();
    if !is_edited_in_place || file.added + file.deleted == 0 || file.too_large.is_some() {
        return None;
    }
    let protection = Protection::as_check_settings(&file.path)?;
    let (old, new) = (text::decode(content.old), text::decode(content.new));
    // Jest and Vitest keep their coverage floors among their other settings.
    let is_coverage = protection.is_coverage()
        || text::starts_with_any(file.path.file_name(), &["jest.config.", "vitest.config."]);
    let is_stricter =
        |(old, new)| old == new || is_stricter(old, new, is_coverage) || is_newer_schema(old, new);
    let raises_values =
        old.lines().count() == new.lines().count() && old.lines().zip(new.lines()).all(is_stricter);
    let drops_exceptions = || {
        lists::only_ask_for_more(&old, &new)
            || baselines::only_shrink(file.path.file_name(), &old, &new)
    };
    (raises_values || protection.is_lint() && drops_exceptions())
        .then_some(SettingsEdit::OnlyStricter)
}

/// A bot that bumps a linter also bumps the address of its schema, which only editors read.
fn is_newer_schema(old: &str, new: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_alone = old.trim_start().starts_with("\"$schema\"") && old.matches('"').count() == 4;
    is_alone && old.replace(is_digit, "") == new.replace(is_digit, "")
}

/// Whether every word that differs is a value that asks for more.
fn is_stricter(old: &str, new: &str, is_coverage: bool) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let is_mark = |c: char| !is_in_word(c);
    let mut key = String::new();
    old.matches(is_mark).eq(new.matches(is_mark))
        && old.split(is_mark).zip(new.split(is_mark)).all(|(old, new)| {
            if old == new {
                key = if old.is_empty() { std::mem::take(&mut key) } else { old.to_lowercase() };
                return true;
            }
            let is_floor = key == "level" || (is_coverage && listed(COVERAGE_FLOORS, &key));
            let severity = |word| SEVERITIES.iter().position(|known| *known == word);
            match (old.parse::<f64>(), new.parse::<f64>()) {
                (Ok(old), Ok(new)) => is_floor && 0.0 <= old && old < new && new <= 100.0,
                _ if old.eq_ignore_ascii_case("false") && new.eq_ignore_ascii_case("true") => {
                    STRICT_SWITCHES.iter().any(|start| key.starts_with(start))
                }
                _ => severity(old).is_some() && severity(old) < severity(new),
            }
        })
}
