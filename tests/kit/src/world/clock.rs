//! A host's clock, which a test can move.

use std::time::Duration;

use chrono::{SubsecRound, TimeDelta, Utc};

use super::records::Time;

#[derive(Default)]
pub struct Clock {
    /// How far it is from the machine's.
    pub offset: TimeDelta,
    pub last: Time,
}

impl Clock {
    /// The time to `digits` decimals, and at least `step` after the last that it gave.
    pub fn tick(&mut self, digits: u16, step: TimeDelta) -> Time {
        self.last = (Utc::now() + self.offset).trunc_subsecs(digits).max(self.last + step);
        self.last
    }

    pub fn advance(&mut self, time: Duration) {
        self.offset += TimeDelta::from_std(time).expect("a sensible duration");
    }

    pub fn rewind(&mut self, time: Duration) {
        let time = TimeDelta::from_std(time).expect("a sensible duration");
        self.offset -= time;
        self.last -= time;
    }
}
