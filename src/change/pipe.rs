//! Git processes that stay alive and answer one request after another.

use std::io::{self, BufRead, BufReader, Write};
use std::mem::take;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::Mutex;

use super::git::{Git, cannot_start};
use crate::base::threads::locked;
use crate::base::{Error, Oid, Result};

/// Objects asked of git at once. Their names fit the smallest pipe.
pub const ASKED_AT_ONCE: usize = 48;

#[derive(Debug)]
pub struct Pipe {
    child: Child,
    requests: ChildStdin,
    pub answers: BufReader<ChildStdout>,
}

impl Pipe {
    fn start(git: &Git, args: &[&str]) -> Result<Self> {
        let mut command = git.reader();
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(cannot_start)?;
        let (requests, answers) = (child.stdin.take().zip(child.stdout.take()))
            .ok_or_else(|| Error::new("cannot talk to git"))?;
        // With the default of 64 KiB, git would stop and wait several times for one large file.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&answers, 1 << 20);
        Ok(Self { child, requests, answers: BufReader::with_capacity(1 << 16, answers) })
    }

    /// At most 4 KiB may wait for an answer: more could fill the pipe and block both ends.
    pub fn ask(&mut self, lines: &str) -> Result<()> {
        self.requests.write_all(lines.as_bytes()).map_err(stopped)
    }

    /// Asks about many objects without a wait for each answer. `suffix` follows every id.
    pub fn ask_each<T>(
        &mut self,
        ids: &[&Oid],
        suffix: &str,
        mut read: impl FnMut(&mut Self, &Oid) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut answers = Vec::with_capacity(ids.len());
        for some in ids.chunks(ASKED_AT_ONCE) {
            self.ask(&String::from_iter(some.iter().flat_map(|id| [id.as_str(), suffix, "\n"])))?;
            for id in some {
                answers.push(read(self, id)?);
            }
        }
        Ok(answers)
    }

    /// The answer up to `end`, without it.
    pub fn until(&mut self, end: u8) -> Result<Vec<u8>> {
        let mut field = Vec::new();
        self.answers.read_until(end, &mut field).map_err(stopped)?;
        let ended = field.pop_if(|last| *last == end);
        ended.map(|_| field).ok_or_else(|| stopped(io::ErrorKind::UnexpectedEof.into()))
    }

    pub fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.answers.fill_buf().map_err(stopped)?.first().copied())
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // It only reads, so there is nothing for it to finish.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn stopped(cause: io::Error) -> Error {
    Error::new(format_args!("git stopped while reading the repository: {cause}"))
        .remedy("check the repository with `git fsck`, or clone it again")
}

/// Idle processes of one kind: one for each thread that has needed one at the same time.
#[derive(Debug)]
pub struct Pool {
    args: Vec<&'static str>,
    idle: Mutex<Vec<Pipe>>,
}

impl Pool {
    /// Both have spaces between their words.
    pub fn new(command: &'static str, options: &'static str) -> Self {
        Self {
            args: command.split(' ').chain(options.split(' ')).collect(),
            idle: Mutex::default(),
        }
    }

    /// Starts a process ahead of need, so that its start overlaps other work.
    pub fn warm(&self, git: &Git) -> Result<()> {
        self.with(git, |_| Ok(()))
    }

    /// After an error the process may be in mid-answer, so it is not used again.
    pub fn with<T>(&self, git: &Git, talk: impl FnOnce(&mut Pipe) -> Result<T>) -> Result<T> {
        let mut pipe = self.take(git)?;
        let answer = talk(&mut pipe)?;
        self.give_back(pipe);
        Ok(answer)
    }

    pub fn take(&self, git: &Git) -> Result<Pipe> {
        let idle = locked(&self.idle).pop();
        idle.map_or_else(|| Pipe::start(git, &self.args), Ok)
    }

    /// Only for a process that has answered all that it was asked.
    pub fn give_back(&self, pipe: Pipe) {
        locked(&self.idle).push(pipe);
    }

    /// Ends the idle processes, all at the same time.
    pub fn end(pools: &[&Self]) {
        let mut idle = Vec::from_iter(pools.iter().flat_map(|pool| take(&mut *locked(&pool.idle))));
        idle.iter_mut().for_each(|pipe| _ = pipe.child.kill());
    }
}
