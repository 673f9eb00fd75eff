//! Parameters whose type makes the framework check the caller, as in Axum, Rocket and FastAPI.

use super::kinds::Kind;
use crate::change::role::Language;
use crate::content::tripwires::edit::Side;
use crate::content::tripwires::edit::code::{Code, Line};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, names};

static TYPES: Phrases<Kind> = Phrases::new(&[
    (
        Kind::Login,
        "^ auth/authed/authenticated/authorized/current/logged/signed/session/jwt [active/in]
        user/account/claims [dep] $, ^ auth/authenticated/claims $, ^ api key $, ^ bearer auth $",
    ),
    (
        Kind::Admin,
        "^ admin/superuser/staff [user/claims/auth/session] [dep] $,
        ^ current/auth/authenticated [active] admin/superuser [user] [dep] $",
    ),
    (Kind::Validation, "^ valid/validated [json/query/form/path] $"),
]);

pub fn are_changed(side: &Side<'_>) -> bool {
    has_them(side) && side.changed_lines().any(|line| kinds(line).next().is_some())
}

/// The check that a parameter on this line makes, and the line of its handler.
pub fn find(side: &Side<'_>, index: usize) -> Option<(Kind, usize)> {
    let code = side.code();
    let kind = has_them(side).then(|| kinds(code.line(index).bare).max())??;
    let handler = match is_handler(code, index) {
        true => index,
        false => code.header(index).filter(|&header| {
            is_handler(code, header) && code.line(header).text.ends_with(['(', ','])
        })?,
    };
    Some((kind, handler))
}

fn has_them(side: &Side<'_>) -> bool {
    matches!(side.source.language, Language::Rust | Language::Python)
}

/// An optional or a borrowed value turns nobody away.
fn kinds(line: &str) -> impl Iterator<Item = Kind> {
    line.split(": ").skip(1).filter_map(|rest| {
        let written = rest.split([',', ')', '<', '[', '=']).next()?;
        let name = names(written).next_back().filter(|_| !written.contains(['&', '|']))?;
        let words = name.starts_with(char::is_uppercase).then(|| words::of(name))?;
        TYPES.find(&words).map(|(kind, _)| *kind).max()
    })
}

/// Axum's handlers have no attribute, but all are `async`.
fn is_handler(code: &Code, index: usize) -> bool {
    let line = code.line(index);
    let names_a_route = |above: Line<'_>| above.is_annotation() && above.text.contains(['"', '\'']);
    line.function().is_some()
        && (line.bare.contains("async fn ")
            || code.lines(index.saturating_sub(2)..index).any(names_a_route))
}
