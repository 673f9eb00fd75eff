//! The signals that charter is sent in the command's place.

use rustix::process::Signal;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::base::{Context, Result};

const PASSED_ON: [Signal; 6] =
    [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::USR1, Signal::USR2];

/// Linux's code for a signal that no process sent.
const FROM_THE_KERNEL: i32 = 0x80;

pub struct Signals(SignalsInfo<WithRawSiginfo>);

impl Signals {
    pub fn catch() -> Result<Self> {
        // One that is ignored, as under `nohup`, is left so for the command to inherit.
        let ignored = ignored().unwrap_or(0);
        let numbers = PASSED_ON.map(Signal::as_raw).into_iter();
        let caught = numbers.filter(|number| ignored & (1 << (number - 1)) == 0);
        SignalsInfo::new(caught).map(Self).context("cannot catch signals")
    }

    /// Those that came since the last call. The terminal sends Ctrl-C to the command itself, which
    /// would take a second one for a second key press.
    pub fn take(&mut self) -> impl Iterator<Item = Signal> {
        self.0.pending().filter_map(|info| {
            let signal = Signal::from_named_raw(info.si_signo)?;
            let is_key = [Signal::INT, Signal::QUIT].contains(&signal);
            (!is_key || info.si_code != FROM_THE_KERNEL).then_some(signal)
        })
    }
}

/// One bit for each signal. Known only on Linux.
fn ignored() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u64::from_str_radix(status.split_once("SigIgn:")?.1.split_whitespace().next()?, 16).ok()
}
