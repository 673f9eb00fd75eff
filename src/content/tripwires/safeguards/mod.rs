//! `safeguard-removed`: what protected the product before the change, and does not after it.

mod amounts;
mod branch;
mod bypassed;
mod condition;
mod constraints;
mod dropped;
mod guard;
mod kinds;
mod lists;
mod logic;
mod loosened;
mod optional;
mod pairing;
mod parameters;
mod remains;
mod routes;
mod scope;
mod swallowed;
mod swapped;
mod switches;
#[cfg(test)]
mod tests;
mod touched;
mod unheeded;

pub use self::dropped::{Guards, dropped};
use super::edit::{Edit, Findings};

/// All but dropped guards, which only the whole change can tell from moved ones.
pub fn compare(edit: &Edit<'_>) -> Findings {
    let mut findings = Findings::default();
    if edit.new.is_live() {
        switches::compare(edit, &mut findings);
        swapped::compare(edit, &mut findings);
        scope::compare(edit, &mut findings);
        bypassed::compare(edit, &mut findings);
        routes::compare(edit, &mut findings);
        lists::compare(edit, &mut findings);
        constraints::compare(edit, &mut findings);
        amounts::compare(edit, &mut findings);
        swallowed::compare(edit, &mut findings);
    }
    findings
}
