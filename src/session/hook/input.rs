//! The event that an agent program sends to a hook.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::paths;
use crate::base::{Context, Error, Result};
use crate::inputs::Paths;
use crate::policy::Charter;
use crate::session::{Checkout, Program, Setting, logs};
use crate::spend::Usage;

#[derive(Deserialize)]
pub struct Input<'a> {
    hook_event_name: String,
    #[serde(default)]
    pub session_id: String,
    pub transcript_path: Option<PathBuf>,
    /// With every link resolved.
    #[serde(default)]
    pub cwd: PathBuf,
    #[serde(default)]
    tool_name: String,
    /// Its shape depends on the tool.
    #[serde(borrow)]
    pub tool_input: Option<&'a RawValue>,
}

pub enum Event {
    Start,
    Edit,
    Finish,
    Other,
}

impl<'a> Input<'a> {
    pub fn parse(json: &'a [u8]) -> Result<Self> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let input: Self = serde_json::from_slice(json)
            .context("standard input is not a hook's event")
            .map_err(|error| error.remedy("install the hook with `charter init --hooks AGENT`"))?;
        let cwd = std::path::absolute(Path::new(".").join(&input.cwd))
            .context("cannot find the folder")?;
        Ok(Self { cwd: paths::follow_links(&cwd), ..input })
    }

    pub fn event(&self, program: Program) -> Event {
        let dialect = program.dialect();
        match self.hook_event_name.as_str() {
            name if name == dialect.start_event => Event::Start,
            name if name == dialect.finish_event => Event::Finish,
            name if name == dialect.tool_event
                && dialect.edit_tools.contains(&&*self.tool_name) =>
            {
                Event::Edit
            }
            _ => Event::Other,
        }
    }

    pub fn checkout<'s>(&self, setting: &'s Setting) -> Result<Checkout<'s>> {
        Checkout::around(&self.cwd, &self.cwd, setting)?.ok_or_else(|| {
            Error::new(format_args!("{} is not in a git repository", self.cwd.display()))
                .remedy("start the agent inside the project")
        })
    }

    /// What the session has spent, if it has a log yet. The logs may be very large, so this is never
    /// asked at a tool call.
    pub fn usage(&self, charter: &Charter) -> Option<Usage> {
        let logs = logs::of_session(self.transcript_path.as_ref()?, &self.session_id);
        let intake = Paths { logs: &logs, ..Paths::default() }.read(true);
        let mut usage = intake.finish(charter).1?.finish().so_far();
        // What could be read is enough to tell that a budget is spent.
        usage.sources.iter_mut().for_each(|source| source.gaps.clear());
        usage.sources.retain(|source| !source.batches.is_empty());
        (!usage.sources.is_empty()).then_some(usage)
    }
}
