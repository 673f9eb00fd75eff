//! pip's requirements files.

use std::sync::Arc;

use super::syntax::{each_raw_line, malformed};
use crate::base::Result;
use crate::base::text::starts_with_any;
use crate::content::dependencies::outline::{Outline, Request};
use crate::content::dependencies::range::Range;
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Source, Version};

#[derive(Default)]
struct File {
    listing: Listing,
    requests: Vec<Request>,
    rest: Tree,
}

pub fn requirements(text: &str) -> Result<Listing> {
    let (mut file, mut joined) = (File::default(), String::new());
    // pip decodes the file as such a comment says.
    let names_encoding = |line: &&str| line.starts_with('#') && line.contains("coding");
    file.rest.put("coding", text.lines().take(2).filter(names_encoding).collect());
    each_raw_line(text, |line| {
        let is_comment = line.trim_start().starts_with('#');
        match line.strip_suffix('\\') {
            Some(start) if !is_comment => joined += start,
            _ => {
                file.add(&(std::mem::take(&mut joined) + if is_comment { " " } else { "" } + line))?
            }
        }
        Some(())
    })?;
    file.add(&joined).ok_or_else(malformed)?;
    let outline = Outline { requests: file.requests, ..Outline::default() };
    Ok(file.listing.with_outline(outline.with_rest(file.rest)))
}

/// Whether a pin comes before any line of prose.
pub fn has_a_pin(text: &str) -> bool {
    const MOST_LINES: usize = 200;
    let is_pin = |line: &str| {
        split(line).is_some_and(|(.., range)| {
            starts_with_any(range, &["==", ">=", "~="]) && Range::parse(range).is_some()
        })
    };
    let lines = text.lines().take(MOST_LINES).filter_map(|it| it.split([';', '#', '\\']).next());
    let mut wanted = lines.map(str::trim).filter(|it| !it.starts_with('-') && !it.contains(" @ "));
    wanted.find(|line| line.contains(' ') || is_pin(line)).is_some_and(is_pin)
}

impl File {
    fn add(&mut self, line: &str) -> Option<()> {
        let words = Vec::from_iter(line.split_whitespace().take_while(|it| !it.starts_with('#')));
        let first_option = words.iter().position(|word| word.starts_with('-'));
        let (wanted, options) = words.split_at(first_option.unwrap_or(words.len()));
        match requirement(&wanted.concat()) {
            Some(entry) => {
                let options = options.iter().map(|word| word.trim_start_matches("--hash="));
                let (hashes, others): (Vec<_>, Vec<_>) =
                    options.filter(|word| *word != "--hash").partition(|it| it.starts_with("sha"));
                let hashes = hashes.into_iter().map(str::to_owned);
                let mut request = request(&"".into(), &wanted.join(" "))?;
                request.checksums = hashes.clone().collect();
                request.options.put("options", others.into_iter().collect());
                self.requests.push(request);
                let condition =
                    wanted.concat().split_once(';').map(|(_, marker)| marker.to_owned());
                self.listing
                    .dependencies
                    .push(Dependency { condition, ..entry.with_checksums(hashes) });
            }
            None if words.is_empty() => {}
            // An option, another file, or a folder or address without a name.
            None if wanted.is_empty() || words[0].contains(['/', '.', '$']) => {
                self.listing.settings.insert(words.join(" "));
                let option = words[0].split('=').next().filter(|word| word.starts_with("--"));
                self.rest.put(option.unwrap_or_default(), words.into_iter().collect());
            }
            None => return None,
        }
        Some(())
    }
}

/// The name, the extras and the range of `name[extra]>=1.2`, which has no marker.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let (name, rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let (extras, range) =
        rest.strip_prefix('[').map_or(Some(("", rest)), |it| it.split_once(']'))?;
    name.starts_with(char::is_alphanumeric)
        .then(|| (name, extras, range.trim_matches([' ', '(', ')'])))
}

/// One requirement, as `pyproject.toml` also writes it.
pub fn request(section: &Arc<str>, text: &str) -> Option<Request> {
    let (wanted, marker) = text.split_once(';').unwrap_or((text, ""));
    let (name, extras, range) = split(wanted.trim())?;
    let mut request = Request::new(section, name, range.trim_start_matches(['@', ' ']));
    // Tools differ in the quotes and spaces that they write.
    let tidy = |text: &str| Tree::Text(text.replace(' ', "").replace('\'', "\"").into());
    request.options.put("extras", tidy(extras));
    request.options.put("marker", tidy(marker));
    Some(request)
}

/// `name[extra]==1.2.3;marker`, with the spaces taken out.
fn requirement(text: &str) -> Option<Dependency> {
    let (name, _, range) = split(text.split(';').next()?)?;
    if let Some(address) = range.strip_prefix('@') {
        return Some(Dependency::open(name, "").with_source(Some(Source::at(address))));
    }
    let pin = range.split(',').find_map(|bound| bound.strip_prefix("=="));
    match pin.map(|pin| Version::declared(pin.trim_start_matches('='))) {
        Some(exact @ Version::Exact(_)) => Some(Dependency::new(name, exact)),
        _ if range.is_empty() || range.starts_with(['<', '>', '=', '~', '!']) => {
            Some(Dependency::open(name, range))
        }
        _ => None,
    }
}
