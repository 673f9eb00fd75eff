//! The command's standard output, and the terminal that it may have.

use std::io::{self, IsTerminal, Read, Write};
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

const PIECE: usize = 64 * 1024;

/// The command waits when the meter is this many pieces behind.
const BACKLOG: usize = 64;

/// A copy of what the command prints.
pub struct Output(Receiver<Vec<u8>>);

impl Output {
    /// A terminal is handed over as it is, because an agent shows no prompt on a pipe.
    pub fn destination() -> Stdio {
        if io::stdout().is_terminal() { Stdio::inherit() } else { Stdio::piped() }
    }

    /// On a thread of its own, so that a reader who is slow does not hold up the meter.
    pub fn pass_on(pipe: Option<ChildStdout>) -> Self {
        let (copies, received) = sync_channel(BACKLOG);
        thread::spawn(move || -> Option<()> {
            let (mut pipe, mut piece) = (pipe?, vec![0; PIECE]);
            loop {
                let length = pipe.read(&mut piece).ok().filter(|length| *length > 0)?;
                copies.send(piece[..length].to_vec()).ok()?;
                // If the reader has gone, the pipe closes, as it would without charter.
                let mut stdout = io::stdout();
                stdout.write_all(&piece[..length]).and_then(|()| stdout.flush()).ok()?;
            }
        });
        Self(received)
    }

    /// What has come, after waiting up to `time` for the first of it.
    pub fn take(&self, time: Duration) -> impl Iterator<Item = Vec<u8>> {
        let first = self.0.recv_timeout(time);
        if first == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(time);
        }
        first.into_iter().chain(self.0.try_iter().take(BACKLOG))
    }

    /// Up to the end, by when all of it has been passed on.
    pub fn rest(self) -> impl Iterator<Item = Vec<u8>> {
        self.0.into_iter()
    }
}

/// An agent that is killed leaves the terminal without echo or line editing.
pub struct TerminalModes(Option<Termios>);

impl TerminalModes {
    pub fn save() -> Self {
        Self(tcgetattr(io::stdin()).ok().filter(|_| io::stdout().is_terminal()))
    }

    pub fn restore(self) {
        let now = tcgetattr(io::stdin()).map(|now| now.local_modes).ok();
        // To set them from the background would suspend charter, so it is done only if need be.
        if let Some(modes) = self.0.filter(|saved| Some(saved.local_modes) != now) {
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
        }
    }
}
