//! What a change may and may not do to tests.

mod assertions;
mod moves;
mod skips;
mod spared;

use crate::content::tripwires::testing::{edited, said};

/// Each case is a path, its text, a part of that, what replaces the part, and what is then said.
#[track_caller]
fn after_replacing(cases: &[(&str, &str, &str, &str, Option<&str>)]) {
    let mut wrong = Vec::new();
    for &(path, old, from, to, expected) in cases {
        assert!(old.contains(from), "{path} lacks {from:?}");
        let found = said(vec![edited(path, old, old.replace(from, to))]);
        if found != Vec::from_iter(expected) {
            wrong.push(format!("{path}: {from:?} to {to:?} gives {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
