//! Lists the hooks in a program's settings.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use strum::IntoEnumIterator;

use super::settings::Settings;
use crate::base::{Context, Error, RepoPath, Result, limits, text};
use crate::session::{Checkout, Program};

/// A settings file with the hooks added, ready to be saved.
pub struct Installation {
    pub file: &'static str,
    pub existed: bool,
    /// `None` if the file has every hook already.
    text: Option<String>,
    pub next_step: Option<&'static str>,
}

impl Installation {
    pub fn prepare(program: Program, root: &Path) -> Result<Self> {
        let dialect = program.dialect();
        let path = root.join(dialect.settings);
        let old = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => {
                Some(read.context("cannot read it").map_err(|it| it.in_file(dialect.settings))?)
            }
        };
        let bytes = old.as_deref().unwrap_or_default();
        let text = text::decode(bytes);
        // Saving it would lose the bytes that could not be read.
        if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(bytes).is_err() {
            let error = Error::new("it is not UTF-8").in_file(dialect.settings);
            return Err(error.remedy("save it as UTF-8, and run this again"));
        }
        let mut settings = Settings::new(&text);
        let tools = dialect.edit_tools.join("|");
        let events = [
            (dialect.start_event, None),
            (dialect.tool_event, Some(tools.as_str())),
            (dialect.finish_event, None),
        ];
        let mut is_changed = false;
        for (event, matcher) in events {
            is_changed |= settings
                .add_hook(event, matcher, &command(program))
                .map_err(|error| error.in_file(dialect.settings))?;
        }
        Ok(Self {
            file: dialect.settings,
            existed: old.is_some(),
            text: is_changed.then(|| settings.into_text()),
            next_step: dialect.trust,
        })
    }

    /// False if there was nothing to add.
    pub fn save(&self, root: &Path) -> Result<bool> {
        let Some(text) = &self.text else { return Ok(false) };
        replace(&root.join(self.file), text)
            .context("cannot write it")
            .map_err(|error| error.in_file(self.file).remedy("check its folder's permissions"))?;
        Ok(true)
    }
}

fn command(program: Program) -> String {
    format!("charter hook {program}")
}

/// The file is replaced whole or not at all. It keeps its permissions, and a link stays a link.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |it| fs::File::create_new(it))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Whether `path` is a settings file that has the hooks in the working tree, and not on the target.
pub(super) fn is_new_in(Checkout { repo, target, .. }: &Checkout<'_>, path: &RepoPath) -> bool {
    Program::iter().filter(|program| program.dialect().settings == path.as_str()).any(|program| {
        let has_hooks = |bytes: Vec<u8>| text::decode(&bytes).contains(&command(program));
        let on_target = repo.read_file(&target.tip, path, limits::YAML_FILE).ok().flatten();
        fs::read(repo.root().join(path.as_str())).is_ok_and(has_hooks)
            && !on_target.is_some_and(has_hooks)
    })
}
