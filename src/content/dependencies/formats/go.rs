//! `go.mod` and `go.sum`.

use std::collections::{BTreeMap, HashSet};

use super::syntax::{each_line, malformed};
use crate::base::Result;
use crate::content::dependencies::outline::{Outline, Request};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Source};

/// A module's path and version. A folder has no version, nor has a `replace` of all versions.
type Module<'a> = (&'a str, Option<&'a str>);

#[derive(Default)]
struct Directives<'a> {
    required: BTreeMap<&'a str, &'a str>,
    excluded: HashSet<(&'a str, &'a str)>,
    replaced: BTreeMap<Module<'a>, Module<'a>>,
    go: Option<&'a str>,
    toolchain: Option<&'a str>,
    requests: Vec<Request>,
    /// Every directive but `require` and `toolchain`.
    rest: Tree,
}

pub fn module(text: &str) -> Result<Listing> {
    // Brackets and arrows need no space around them.
    let text = text.replace('(', " ( ").replace(')', " ) ").replace("=>", " => ");
    let (mut directives, mut block) = (Directives::default(), None);
    each_line(&text, |line| {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        // In quotes, `//` would start no comment.
        (code.matches(['"', '`']).count() % 2 == 0).then_some(())?;
        let words: Vec<_> = code.split_whitespace().map(|w| w.trim_matches(['"', '`'])).collect();
        match (block, &words[..]) {
            (_, []) | (None, [_, "(", ")"]) => {}
            (None, &[verb, "("]) => block = Some(verb),
            (Some(_), [")"]) => block = None,
            (Some(verb), arguments) => directives.add(verb, arguments, comment)?,
            (None, [verb, arguments @ ..]) => directives.add(verb, arguments, comment)?,
        }
        Some(())
    })?;
    if block.is_some() { Err(malformed()) } else { Ok(directives.resolve()) }
}

impl<'a> Directives<'a> {
    fn add(&mut self, verb: &str, arguments: &[&'a str], comment: &str) -> Option<()> {
        if !matches!(verb, "require" | "toolchain") {
            self.rest.put(verb, arguments.iter().copied().collect());
        }
        match (verb, arguments) {
            ("require", &[path, version]) => {
                let request = Request::new(&verb.into(), path, version);
                self.requests
                    .push(Request { is_indirect: comment.trim() == "indirect", ..request });
                // Of two requirements, the higher is built.
                let order = |version: &str| semver::Version::parse(version.get(1..)?).ok();
                let highest = self.required.entry(path).or_insert(version);
                if order(version) > order(highest) {
                    *highest = version;
                }
            }
            ("exclude", &[path, version]) => _ = self.excluded.insert((path, version)),
            ("replace", _) => {
                let (old, new) = arguments.split_at(arguments.iter().position(|w| *w == "=>")?);
                let module = |words: &[&'a str]| match *words {
                    [path] => Some((path, None)),
                    [path, version] => Some((path, Some(version))),
                    _ => None,
                };
                self.replaced.insert(module(old)?, module(&new[1..])?);
            }
            ("go", &[version]) => self.go = Some(version),
            ("toolchain", &[name]) => {
                let version = name.strip_prefix("go").unwrap_or(name);
                self.requests.push(Request::new(&verb.into(), verb, version));
                self.toolchain = Some(name);
            }
            ("module" | "retract" | "godebug" | "tool" | "ignore", _) => {}
            _ => return None,
        }
        Some(())
    }

    fn resolve(mut self) -> Listing {
        // A bump leaves behind a `replace` that is for one version.
        for request in &mut self.requests {
            let module = (request.name.as_str(), Some(request.range.as_str()));
            if self.replaced.contains_key(&module) {
                request.options.put("replace", Tree::Text(request.range.as_str().into()));
            }
        }
        let mut entries = Vec::new();
        for (&path, &version) in &self.required {
            let replacement = |version| self.replaced.get(&(path, version));
            // What is asked for and not built stays as an open entry: some scanners print it.
            let asked = Dependency::open(path, version);
            match replacement(Some(version)).or(replacement(None)) {
                _ if self.excluded.contains(&(path, version)) => {
                    entries.push(Dependency::open(path, format!(">{version}")));
                }
                Some(&(new, Some(version))) => {
                    entries.extend([asked, Dependency::exact(new, version)])
                }
                Some(&(folder, None)) => {
                    entries.push(asked.with_source(Some(Source::Path(folder.into()))));
                }
                None => entries.push(Dependency::exact(path, version)),
            }
        }
        // These apply only if another module needs the one that they replace.
        let indirect =
            self.replaced.iter().filter(|((old, _), _)| !self.required.contains_key(old));
        entries.extend(indirect.filter_map(|(_, &(new, version))| {
            Some(Dependency::exact(new, version?).into_constraint())
        }));
        // Scanners report the standard library. The file gives only its lowest version.
        let go = self.toolchain.or(self.go);
        entries.extend(go.map(|go| Dependency::open("stdlib", format!(">={go}"))));
        let outline = Outline { requests: self.requests, ..Outline::default() };
        Listing::from_iter(entries).with_outline(outline.with_rest(self.rest))
    }
}

/// The file has the checksums of versions that the build may use, and chooses none of them.
/// A `/go.mod` line is not even that: the version's code was never needed.
pub fn sums(text: &str) -> Result<Listing> {
    let (mut entries, mut outline) = (Vec::new(), Outline::default());
    each_line(text, |line| {
        let [path, version, hash] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        outline.sums.entry((path.into(), version.into())).or_default().insert(hash.into());
        if !version.ends_with("/go.mod") {
            entries.push(Dependency::open(path, version).with_checksums([hash.to_owned()]));
        }
        Some(())
    })?;
    Ok(Listing::from_iter(entries).with_outline(outline))
}
