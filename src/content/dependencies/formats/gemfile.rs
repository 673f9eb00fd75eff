//! `Gemfile`. It is a program, so only the ranges of plain `gem "name", "range"` lines are read,
//! and all its other text must stay as it is.

use super::syntax::{each_line, quoted, span_of};
use crate::base::Result;
use crate::content::dependencies::Listing;
use crate::content::dependencies::outline::{Outline, Request, Rest};

pub fn gemfile(text: &str) -> Result<Listing> {
    let (mut requests, mut spans) = (Vec::new(), Vec::new());
    each_line(text, |line| {
        let call =
            line.trim_start().strip_prefix("gem").map(|it| it.trim_start_matches([' ', '(']));
        if let Some((name, mut rest)) = call.and_then(quoted) {
            let mut ranges = Vec::new();
            while let Some((range, after)) = rest.trim_start().strip_prefix(',').and_then(quoted) {
                spans.extend(span_of(range, text));
                ranges.push(range);
                rest = after;
            }
            requests.push(Request::new(&"".into(), name, ranges.join(", ")));
        }
        Some(())
    })?;
    let outline = Outline { requests, rest: Rest::cut(text, spans), ..Outline::default() };
    Ok(Listing::default().with_outline(outline))
}
