//! Replays a branch's history through the judge, to choose limits from evidence.

mod backtest;
mod calibrate;
mod hotspots;
mod intent;
mod layout;
mod limits;
mod line;
mod outcomes;
mod overruns;
mod patch;
mod replay;
pub mod stats;
mod stops;
mod target;

pub use backtest::{Backtest, Comparison, Outcomes, Row, backtest};
pub use calibrate::{Calibration, Performance, calibrate};
pub use outcomes::{Blame, Fate, Labelling};
pub use overruns::Overrun;
pub use replay::{Replay, Replayed};
pub use stops::PathCount;
pub use target::{Aim, Target};
