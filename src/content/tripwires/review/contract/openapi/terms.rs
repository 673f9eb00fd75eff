//! What it means for callers if a key comes or takes another value.

use super::document::Node;
use super::keyword::Keyword::*;

/// Callers have to do something else, whichever way the data travels.
pub fn is_altered(old: Option<&Node>, new: &Node) -> bool {
    match new.keyword {
        Setting => old.is_some() && differs(old, new),
        Security => differs(old, new),
        _ => false,
    }
}

/// Something that callers could send is now refused.
pub fn takes_less(old: Option<&Node>, new: &Node) -> bool {
    let [was, is] = [old, Some(new)].map(|it| it?.text()?.parse::<f64>().ok());
    match new.keyword {
        Most => is.is_some_and(|is| was.is_none_or(|was| is < was)),
        Least => is.is_some_and(|is| was.map_or(is != 0.0, |was| is > was)),
        Values => old.is_none(),
        Pattern => differs(old, new),
        Refuses(value) => {
            differs(old, new) && new.text().and_then(|it| it.parse().ok()) == Some(value)
        }
        _ => false,
    }
}

fn differs(old: Option<&Node>, new: &Node) -> bool {
    old.is_none_or(|old| old.digest != new.digest)
}
