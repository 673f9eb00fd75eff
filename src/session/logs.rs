//! The logs that agent programs keep on disk.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

/// A log says whose it is within this many bytes.
const OPENING_BYTES: u64 = 16 << 20;

/// What the first lines of a log say about its session.
#[derive(Debug, Default)]
pub struct Opening {
    /// Its own id, and that of the session that started it.
    pub sessions: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// A model call has been logged, so no later line will name the folder.
    pub is_over: bool,
}

/// Codex has these fields under `payload`, and the others at the top.
#[derive(Deserialize)]
struct Line {
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    payload: Option<Box<Line>>,
    id: Option<String>,
    parent_thread_id: Option<String>,
}

impl Opening {
    pub fn of(log: &Path) -> Self {
        let mut opening = Self::default();
        let Ok(file) = File::open(log) else { return opening };
        let lines = BufReader::new(file.take(OPENING_BYTES)).split(b'\n');
        for line in lines.map_while(Result::ok) {
            opening.is_over |= memchr::memmem::find(&line, b"okens\"").is_some();
            let Ok(line) = serde_json::from_slice::<Line>(&line) else { continue };
            opening.sessions.extend(line.session_id);
            opening.cwd = line.cwd;
            if let Some(meta) = line.payload.filter(|payload| payload.cwd.is_some()) {
                let ids = [meta.session_id, meta.id, meta.parent_thread_id];
                opening.sessions.extend(ids.into_iter().flatten());
                opening.cwd = meta.cwd;
            }
            if opening.cwd.is_some() || opening.is_over {
                break;
            }
        }
        opening
    }
}

/// Every log below a folder. The programs keep credentials in other kinds of file.
pub fn below(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_log = |name: &str| name.ends_with(".jsonl") || name.ends_with(".jsonl.record");
    (WalkDir::new(folder).into_iter().flatten())
        .filter(move |it| it.file_type().is_file() && is_log(&it.file_name().to_string_lossy()))
}

/// A session's transcript and those of its sub-agents, which lie in a folder named after the
/// session, or beside it.
pub fn of_session(transcript: &Path, session: &str) -> Vec<PathBuf> {
    let (Ok(file), Some(folder)) = (transcript.metadata(), transcript.parent()) else {
        return Vec::new();
    };
    let began = file.created().ok();
    let mut logs = vec![transcript.to_owned()];
    let is_sub_agents = |log: &PathBuf| {
        let is_recent = log.metadata().and_then(|it| it.modified()).ok() >= began;
        is_recent && Opening::of(log).sessions.iter().any(|id| id == session)
    };
    let beside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let beside = beside.filter(|it| it.extension().is_some_and(|end| end == "jsonl"));
    logs.extend(beside.filter(|log| log != transcript && is_sub_agents(log)));
    for own in [transcript.with_extension(""), folder.join(session)] {
        if own != folder && own != transcript && own.starts_with(folder) {
            logs.extend(below(&own).map(DirEntry::into_path));
        }
    }
    logs.sort();
    logs.dedup();
    logs
}
