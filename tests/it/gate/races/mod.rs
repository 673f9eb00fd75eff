//! Things that change while the gate runs, and requests that fail.

mod between_sweeps;
mod faults;
mod moving;
