//! `Gemfile.lock`. Only a line under `specs:` resolves a gem; deeper ones are what it asks for.

use std::collections::HashMap;

use super::syntax::{LONGEST_SHARED_VALUE, each_line};
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source};

pub fn lockfile(text: &str) -> Result<Listing> {
    let (mut gems, mut checksums) = (Vec::new(), HashMap::new());
    let (mut section, mut remote, mut revision) = ("", "", "");
    each_line(text, |line| {
        let content = line.trim_start();
        match (section, line.len() - content.len()) {
            (_, 0) if line.starts_with(char::is_uppercase) => (section, remote) = (line, ""),
            (_, 0) => return None,
            ("GEM" | "GIT" | "PATH" | "PLUGIN SOURCE", 2) => match content.split_once(": ") {
                Some((_, value)) if value.len() > LONGEST_SHARED_VALUE => return None,
                Some(("remote", value)) => remote = value,
                Some(("revision", value)) => revision = value,
                _ => {}
            },
            ("GEM" | "GIT" | "PATH" | "PLUGIN SOURCE", 4) => {
                let source = match section {
                    "GIT" => Source::Git(format!("{remote}#{revision}")),
                    "PATH" => Source::Path(remote.into()),
                    _ => Source::Registry(remote.into()),
                };
                let (name, version) = content.strip_suffix(')')?.split_once(" (")?;
                gems.push((content, Dependency::exact(name, version).with_source(Some(source))));
            }
            ("CHECKSUMS", _) => checksums.extend(content.rsplit_once(' ')),
            ("BUNDLED WITH", _) => gems.push((content, Dependency::exact("bundler", content))),
            _ => {}
        }
        Some(())
    })?;
    let with_checksum =
        |(line, gem): (_, Dependency)| gem.with_checksums(checksums.remove(line).map(String::from));
    Ok(gems.into_iter().map(with_checksum).collect())
}
