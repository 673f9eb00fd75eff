//! Tells whether a lockfile or manifest already held a version of a package before the change.
//!
//! Lockfiles come in two layouts. In one the version follows the name on the same line
//! (`left-pad@1.3.0`, `rack (3.0.8)`, `flask==3.0.0`); in the other a `version` key follows the
//! line that names the package. Whatever is not proved to have been there counts as added.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::base::{RepoPath, text};
use crate::evidence::Package;

const NAME_KEYS: [&str; 3] = ["name", "artifactid", "identity"];
const VERSION_KEYS: [&str; 2] = ["version", "resolved"];

pub struct Lockfile {
    before: Side,
    after: Side,
    /// Scanners write a Maven package as `group/artifact`; its files name the two apart.
    maven: bool,
}

#[derive(Default)]
struct Side {
    /// Names with an exact version.
    pins: HashSet<(String, String)>,
    /// For each word, a digest of the lines that hold it.
    mentions: HashMap<String, u64>,
}

impl Lockfile {
    pub fn new(path: &RepoPath, before: &[u8], after: &[u8]) -> Self {
        let name = path.file_name();
        Self {
            before: Side::new(&text::decode(before)),
            after: Side::new(&text::decode(after)),
            maven: name == "pom.xml" || name.contains("gradle") || name.ends_with(".sbt"),
        }
    }

    pub fn already_held(&self, package: &Package) -> bool {
        let separators: &[char] = if self.maven { &[':', '/'] } else { &[':'] };
        let name = name(package.name.rsplit(separators).next().unwrap_or_default());
        let pin = (name, version(&package.version.to_lowercase()).to_owned());
        if self.before.pins.contains(&pin) || self.after.pins.contains(&pin) {
            return self.before.pins.contains(&pin);
        }
        // A manifest gives a range or a variable: the change must leave the package's lines alone,
        // and those that spell the version.
        let same = |word: &str| self.before.mentions.get(word) == self.after.mentions.get(word);
        self.before.mentions.contains_key(&pin.0)
            && !self.after.pins.iter().any(|other| other.0 == pin.0)
            && same(&pin.0)
            && same(&self::name(&pin.1))
    }
}

impl Side {
    fn new(text: &str) -> Self {
        let mut side = Self::default();
        let mut owner = String::new();
        for line in text.to_lowercase().lines() {
            let line = line.trim().trim_end_matches(',');
            if line.starts_with('#') || line.starts_with("//") {
                continue;
            }
            let words = words(line);
            side.note_mentions(line, &words);
            match words[..] {
                [key, value, ..] if NAME_KEYS.contains(&key) => owner = name(value),
                [key, ..] if line.ends_with(['{', ':']) && key != "state" => owner = name(key),
                _ => {}
            }
            side.note_pins(&words, &owner);
        }
        side
    }

    fn note_mentions(&mut self, line: &str, words: &[&str]) {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(line);
        for word in words.iter().flat_map(|word| word.split(['<', '>', '~', '^', '!'])) {
            let sum = self.mentions.entry(name(word)).or_default();
            *sum = sum.wrapping_add(digest);
        }
    }

    fn note_pins(&mut self, words: &[&str], owner: &str) {
        let (mut earlier, mut previous) = (None, None::<&str>);
        for &word in words {
            let pin = match previous {
                Some(key) if is_version(word) && VERSION_KEYS.contains(&key) => {
                    Some((earlier.map_or_else(|| owner.to_owned(), name), word))
                }
                Some(package) if is_version(word) => Some((name(package), word)),
                Some(_) => None,
                // pnpm before 8: `/name/1.2.3`.
                None => word
                    .rsplit_once('/')
                    .filter(|(_, end)| is_version(end))
                    .map(|(package, end)| (name(package), end)),
            };
            self.pins.extend(pin.map(|(name, pinned)| (name, version(pinned).to_owned())));
            (earlier, previous) = (previous, Some(word));
        }
    }
}

/// Range signs stay in the words, so that `>=1.0` and `^1.0` are never taken for a pin.
fn words(line: &str) -> Vec<&str> {
    let (markup, yarn) = (line.starts_with('<'), line.contains("@npm:"));
    line.split(|c: char| {
        c.is_whitespace() || "\"',(){}[]=:;@\\".contains(c) || (markup && "<>".contains(c))
    })
    // Yarn writes `name@npm:1.2.3`.
    .filter(|word| !(yarn && *word == "npm"))
    // What is left before the `@` of a scoped name is not part of it.
    .filter(|word| !matches!(*word, "" | "/") && !word.ends_with("node_modules/"))
    .collect()
}

/// Python's packaging treats `-`, `_` and `.` alike, and scanners differ in which they print.
fn name(written: &str) -> String {
    let name = written.rsplit("node_modules/").next().unwrap_or_default();
    name.trim_start_matches(['/', '@']).to_lowercase().replace(['_', '.'], "-")
}

fn version(written: &str) -> &str {
    written.strip_prefix('v').unwrap_or(written)
}

fn is_version(word: &str) -> bool {
    version(word).starts_with(|c: char| c.is_ascii_digit())
}
