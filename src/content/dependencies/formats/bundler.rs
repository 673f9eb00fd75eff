//! `Gemfile.lock`. Only a line under `specs:` resolves a gem; deeper ones are what it asks for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::syntax::{LONGEST_SHARED_VALUE, each_line};
use crate::base::Result;
use crate::content::dependencies::outline::{Locked, Need, Outline, Request};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Source};

#[derive(Default)]
struct Reader<'a> {
    section: &'a str,
    remote: &'a str,
    revision: &'a str,
    /// Each with its line, by which `CHECKSUMS` names it.
    gems: Vec<(String, Locked)>,
    checksums: BTreeMap<&'a str, BTreeSet<String>>,
    outline: Outline,
    rest: Tree,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let mut reader = Reader::default();
    each_line(text, |line| reader.read(line))?;
    let Reader { gems, mut checksums, mut outline, mut rest, .. } = reader;
    let mut listing = Listing::default();
    for (line, mut gem) in gems {
        gem.checksums = checksums.remove(line.as_str()).unwrap_or_default();
        let resolved = Dependency::exact(&gem.name, gem.version.clone() + &gem.variant);
        let resolved = resolved.with_source(gem.source.clone());
        listing.dependencies.push(resolved.with_checksums(gem.checksums.clone()));
        outline.packages.push(gem);
    }
    rest.put("CHECKSUMS", checksums.into_values().flatten().collect());
    let versions: HashMap<_, _> =
        outline.packages.iter().map(|gem| (gem.name.clone(), gem.version.clone())).collect();
    for link in &mut outline.links {
        link.version = versions.get(link.name.as_str()).map(Into::into);
    }
    Ok(listing.with_outline(outline.with_rest(rest)))
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: &'a str) -> Option<()> {
        let content = line.trim_start();
        let has_gems = matches!(self.section, "GEM" | "GIT" | "PATH" | "PLUGIN SOURCE");
        match (self.section, line.len() - content.len()) {
            _ if line.len() > LONGEST_SHARED_VALUE => return None,
            (_, 0) if line.starts_with(char::is_uppercase) => {
                (self.section, self.remote) = (line, "");
                self.rest.put(line, Tree::Nothing);
            }
            (_, 0) => return None,
            (_, 4) if has_gems => self.add_gem(content)?,
            (_, 6) if has_gems => {
                let (name, range) = name_and_range(content);
                self.outline.need(name, Need::Always);
                self.outline.link(&self.gems.last()?.0.as_str().into(), name, range, None);
                self.gems.last_mut()?.1.of_release.put("dependencies", Tree::Text(content.into()));
            }
            ("DEPENDENCIES", 2) => {
                let (name, range) = name_and_range(content.trim_end_matches('!'));
                let mut request = Request::new(&"".into(), name, range);
                request.options.put("source", content.ends_with('!').into());
                self.outline.requests.push(request);
                self.outline.need(name, Need::Always);
                self.outline.link(&"".into(), name, range, None);
            }
            ("CHECKSUMS", 2) => {
                let (gem, hashes) = content.split_at(content.find(')')? + 1);
                let hashes = hashes.split([' ', ',']).filter(|hash| !hash.is_empty());
                self.checksums.entry(gem).or_default().extend(hashes.map(str::to_owned));
            }
            ("BUNDLED WITH", _) => {
                let (name, version) = ("bundler".to_owned(), content.to_owned());
                self.gems.push((
                    format!("bundler ({content})"),
                    Locked { name, version, ..Locked::default() },
                ));
            }
            _ => {
                match content.split_once(": ") {
                    Some(("remote", value)) => self.remote = value,
                    Some(("revision", value)) => self.revision = value,
                    _ => {}
                }
                self.rest.put(self.section, Tree::Text(line.into()));
            }
        }
        Some(())
    }

    fn add_gem(&mut self, line: &str) -> Option<()> {
        let source = match self.section {
            "GIT" => Source::Git(format!("{}#{}", self.remote, self.revision)),
            "PATH" => Source::Path(self.remote.into()),
            _ => Source::Registry(self.remote.into()),
        };
        let (name, version) = line.strip_suffix(')')?.split_once(" (")?;
        let (version, platform) = version.split_at(version.find('-').unwrap_or(version.len()));
        // RubyGems takes `linux` and `linux-gnu` for one platform.
        let [name, version, variant] =
            [name, version, platform.trim_end_matches("-gnu")].map(str::to_owned);
        let gem = Locked { name, version, variant, source: Some(source), ..Locked::default() };
        self.gems.push((line.to_owned(), gem));
        Some(())
    }
}

/// `rack (>= 2.2, < 4)`, or a name alone.
fn name_and_range(text: &str) -> (&str, &str) {
    text.strip_suffix(')').and_then(|it| it.split_once(" (")).unwrap_or((text, ""))
}
