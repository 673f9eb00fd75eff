//! Replays a branch's history through the judge, to choose limits from evidence.

mod backtest;
mod calibrate;
mod hotspots;
mod intent;
mod limits;
mod outcomes;
mod overruns;
mod patch;
mod replay;
pub mod stats;

pub use backtest::{Backtest, Comparison, Outcomes, Row, backtest};
pub use calibrate::{Calibration, Performance, calibrate};
pub use outcomes::{Blame, Fate, Labelling};
pub use overruns::Overrun;
pub use replay::{Replay, Replayed};
