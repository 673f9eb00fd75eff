//! pip's requirements files.

use super::syntax::{each_line, malformed};
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source, Version};

pub fn requirements(text: &str) -> Result<Listing> {
    let (mut listing, mut joined) = (Listing::default(), String::new());
    each_line(text, |line| {
        let is_comment = line.trim_start().starts_with('#');
        match line.strip_suffix('\\') {
            Some(start) if !is_comment => joined += start,
            _ => add(&mut listing, &(std::mem::take(&mut joined) + " " + line))?,
        }
        Some(())
    })?;
    add(&mut listing, &joined).ok_or_else(malformed)?;
    Ok(listing)
}

fn add(listing: &mut Listing, line: &str) -> Option<()> {
    let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
    let options = words.iter().position(|word| word.starts_with('-')).unwrap_or(words.len());
    match requirement(&words[..options].concat()) {
        Some(entry) => {
            let hashes = words[options..].iter().map(|word| word.trim_start_matches("--hash="));
            let hashes = hashes.filter(|word| word.starts_with("sha")).map(str::to_owned);
            let condition = line.split_once(';').map(|(_, marker)| {
                marker.split(" -").take(1).flat_map(str::split_whitespace).collect()
            });
            listing.dependencies.push(Dependency { condition, ..entry.with_checksums(hashes) });
        }
        None if words.is_empty() => {}
        // An option, another file, or a folder or address without a name.
        None if options == 0 || words[0].contains(['/', '.', '$']) => {
            listing.settings.insert(words.join(" "));
        }
        None => return None,
    }
    Some(())
}

/// `name[extra]==1.2.3;marker`, with the spaces taken out.
fn requirement(text: &str) -> Option<Dependency> {
    let text = text.split(';').next()?;
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let (name, mut rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
    if !name.starts_with(char::is_alphanumeric) {
        return None;
    }
    if rest.starts_with('[') {
        rest = rest.split_once(']')?.1;
    }
    if let Some(address) = rest.strip_prefix('@') {
        return Some(Dependency::open(name, "").with_source(Some(Source::at(address))));
    }
    let range = rest.trim_matches(['(', ')']);
    let pin = range.split(',').find_map(|bound| bound.strip_prefix("=="));
    match pin.map(|pin| Version::declared(pin.trim_start_matches('='))) {
        Some(exact @ Version::Exact(_)) => Some(Dependency::new(name, exact)),
        _ if range.is_empty() || range.starts_with(['<', '>', '=', '~', '!']) => {
            Some(Dependency::open(name, range))
        }
        _ => None,
    }
}
