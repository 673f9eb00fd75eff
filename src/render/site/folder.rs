//! The site's folder, which may hold other people's files too. Each of ours says so in its first
//! line, so there is no list of them to lose.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use walkdir::WalkDir;

use crate::base::{Context, Error, Result};
use crate::forge::{RequestId, short_hash};

const MARK: &str = "Made by `charter registry`, which may replace or delete this file.";
/// Of `runs/<project>/<request>.html`.
const DEEPEST: usize = 3;

pub struct Folder<'a>(pub &'a Path);

/// Counted from 1.
pub fn list_page(number: usize) -> String {
    if number == 1 { "index.html".to_owned() } else { format!("page-{number}.html") }
}

pub fn receipt_page(id: RequestId) -> String {
    format!("runs/{}/{}.html", id.folder(), id.number)
}

/// `site.js` builds the same name.
pub fn totals_script(period: &str, project: Option<&str>) -> String {
    format!("totals/{period}/{}.js", project.map_or_else(|| "all".to_owned(), project_key))
}

/// A path can hold anything, so no file is named after it.
pub fn project_key(path: &str) -> String {
    short_hash(path, 8)
}

/// Whether it is the name of a file that a smaller ledger would not have.
fn depends_on_ledger(name: &str) -> bool {
    if name.starts_with("totals/") {
        return name.ends_with(".js");
    }
    let Some(name) = name.strip_suffix(".html") else { return false };
    match name.strip_prefix("runs/").and_then(|run| run.split_once('/')) {
        Some((project, request)) => RequestId::in_folder(project, request).is_some(),
        None => name.strip_prefix("page-").is_some_and(|number| number.parse::<u64>().is_ok()),
    }
}

fn first_line(name: &str) -> String {
    match name.rsplit('.').next() {
        Some("css" | "js") => format!("/* {MARK} */\n"),
        _ => format!("<!-- {MARK} -->\n"),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Holder {
    Nobody,
    /// A job was killed just after it made the file, or somebody else made it.
    Empty,
    Charter,
    Other,
}

impl Folder<'_> {
    /// Fails unless the name is free or ours, and says whether the file exists.
    pub fn own(&self, name: &str) -> Result<bool> {
        match self.holder(name).map_err(|cause| self.cannot_write(name, &cause))? {
            Holder::Nobody => Ok(false),
            Holder::Empty | Holder::Charter => Ok(true),
            Holder::Other => {
                Err(Error::new("the site needs this name, and charter did not make the file")
                    .in_file(self.0.join(name).display())
                    .remedy("give `--out` a folder of its own, such as `public/charter`"))
            }
        }
    }

    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        let (path, bytes) = (self.0.join(name), (first_line(name) + content).into_bytes());
        // Most of an earlier site is still right, and reading a file costs less than replacing it.
        let may_be_same = |old: Metadata| old.is_file() && old.len() == bytes.len() as u64;
        if path.symlink_metadata().is_ok_and(may_be_same)
            && fs::read(&path).is_ok_and(|old| old == bytes)
        {
            return Ok(());
        }
        let exists = self.own(name)?;
        (path.parent().filter(|_| !exists).map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| {
                File::options().write(true).truncate(true).create_new(!exists).open(&path)
            })
            .and_then(|mut file| file.write_all(&bytes))
            .map_err(|cause| self.cannot_write(name, &cause))
    }

    /// A record that was taken out of the ledger must not stay on the site.
    pub fn remove_pages_but(&self, wanted: &HashSet<&str>) -> Result<()> {
        let walk = WalkDir::new(self.0).max_depth(DEEPEST).into_iter();
        for found in walk.filter_entry(|found| {
            let is_ours = found.file_name() == "runs" || found.file_name() == "totals";
            found.depth() != 1 || !found.file_type().is_dir() || is_ours
        }) {
            let found = found.context("cannot search the site's folder")?;
            let inside = found.path().strip_prefix(self.0).unwrap_or(found.path());
            let name = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let is_stale = !wanted.contains(name.as_str()) && depends_on_ledger(&name);
            if is_stale && self.holder(&name).is_ok_and(|holder| holder == Holder::Charter) {
                fs::remove_file(found.path()).map_err(|cause| self.cannot_write(&name, &cause))?;
            }
        }
        Ok(())
    }

    fn holder(&self, name: &str) -> io::Result<Holder> {
        let path = self.0.join(name);
        match path.symlink_metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Holder::Nobody),
            Ok(found) if !found.is_file() => return Ok(Holder::Other),
            found => found?,
        };
        let (mark, mut start) = (first_line(name), Vec::new());
        let mark = mark.trim_end().as_bytes();
        File::open(path)?.take(mark.len() as u64).read_to_end(&mut start)?;
        Ok(match start {
            start if start.is_empty() => Holder::Empty,
            start if start == mark => Holder::Charter,
            _ => Holder::Other,
        })
    }

    fn cannot_write(&self, name: &str, cause: &io::Error) -> Error {
        Error::new(format_args!("cannot write the site: {cause}"))
            .in_file(self.0.join(name).display())
            .remedy("give `--out` a folder that this job may write to")
    }
}
