//! The command and every process that it starts.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};

use crate::base::{Context, Result};

/// A process that is still there this long after it was killed is out of reach.
const LONGEST_END: Duration = Duration::from_secs(10);

/// It takes every child of this process for the command's, so charter must have no other.
pub struct Tree {
    command: Child,
    code: Option<u8>,
}

#[derive(Debug, Clone, Copy)]
pub struct Process {
    id: Pid,
    parent: Option<Pid>,
}

impl Tree {
    /// The command stays in charter's process group, so that the terminal treats it as usual.
    pub fn start(command: &mut Command) -> Result<Self> {
        // A process whose parent ends becomes charter's child, even in a session of its own.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(getpid()))
            .context("cannot keep hold of the command's processes")?;
        let attempt = format!("cannot start `{}`", command.get_program().display());
        let command = (command.spawn().context(attempt))
            .map_err(|error| error.remedy("check that it is installed and on the PATH"))?;
        Ok(Self { command, code: None })
    }

    pub fn stdout(&mut self) -> Option<ChildStdout> {
        self.command.stdout.take()
    }

    /// As a shell gives it, once the command has ended.
    pub fn code(&self) -> Option<u8> {
        self.code
    }

    pub fn signal(&self, signal: Signal) {
        if self.code.is_none() {
            // It may have ended just now.
            let _ = kill_process(Pid::from_child(&self.command), signal);
        }
    }

    /// Collects the processes that have ended. True if none is left.
    pub fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((id, status))) if id == Pid::from_child(&self.command) => {
                    let code =
                        status.exit_status().or(status.terminating_signal().map(|n| 128 + n));
                    self.code = self.code.or(code.map(|code| code as u8));
                }
                Ok(Some(_)) => {}
                Ok(None) => return false,
                Err(_) => return true,
            }
        }
    }

    /// Kills at once, because an agent that is asked to stop may first make more calls. True if no
    /// process is left.
    pub fn end(&mut self) -> bool {
        let began = Instant::now();
        // Stopped, it starts nothing new, and its children can still be traced to it.
        self.signal(Signal::STOP);
        while !self.reap() {
            if began.elapsed() > LONGEST_END {
                return false;
            }
            for process in descendants_and_others().0 {
                let _ = kill_process(process.id, Signal::KILL);
            }
            self.signal(Signal::KILL);
            thread::sleep(Duration::from_millis(1));
        }
        true
    }
}

impl Process {
    /// Known only on Linux.
    pub fn cwd(self) -> Option<PathBuf> {
        self.file("cwd").read_link().ok()
    }

    /// Whether it is this program, or an interpreter that runs it. Known only on Linux.
    pub fn is_program(self, name: &str) -> bool {
        let line = std::fs::read_to_string(self.file("cmdline")).unwrap_or_default();
        let is_named = |word| std::path::Path::new(word).file_stem().is_some_and(|it| it == name);
        line.split('\0').take(2).any(is_named)
    }

    fn file(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.id.as_raw_nonzero()).into()
    }
}

/// The processes below this one, parents first, and the rest.
pub fn descendants_and_others() -> (Vec<Process>, Vec<Process>) {
    let mut by_parent: HashMap<Option<Pid>, Vec<Process>> = HashMap::new();
    for process in all() {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let mut descendants = by_parent.remove(&Some(getpid())).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = descendants.get(next) {
        descendants.extend(by_parent.remove(&Some(parent.id)).unwrap_or_default());
        next += 1;
    }
    (descendants, by_parent.into_values().flatten().collect())
}

#[cfg(target_os = "linux")]
fn all() -> Vec<Process> {
    let read = |folder: std::fs::DirEntry| {
        let id = Pid::from_raw(folder.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read(folder.path().join("stat")).ok()?;
        // `id (name) state parent`, where the name may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        Some(Process { id, parent: Pid::from_raw(parent) })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn all() -> Vec<Process> {
    let listed = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let read = |line: &str| {
        let mut ids = line.split_whitespace().map(|id| Pid::from_raw(id.parse().ok()?));
        Some(Process { id: ids.next()??, parent: ids.next()? })
    };
    let listed = listed.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).lines().filter_map(read).collect()
}
