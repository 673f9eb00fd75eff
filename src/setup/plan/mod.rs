//! What `setup` would do on any host, and the doing of it.
//!
//! A plan is made from what the host has now, and each step looks before it writes. So a run that
//! was cut short leaves nothing for the next one to know.

mod gate_files;
mod proposal;
mod push;
mod selection;
mod steps;
mod text;

pub use gate_files::GateFiles;
pub use proposal::Proposal;
pub use selection::{GATE_NAME, Options, Selection, Target, head_of, usual_gate};
pub use steps::{Part, Plan, create_unless};
