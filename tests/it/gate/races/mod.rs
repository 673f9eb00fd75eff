//! Things that change while the gate runs, and requests that fail.

mod faults;
mod holds;
mod moving;
mod sweeps;
