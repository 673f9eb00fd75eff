//! Stops a deployment of anything that went around the gate.

mod deployed;
mod merged;
mod report;
mod walk;

pub use deployed::Mainline;
pub use report::{GuardResult, Landing, Outcome, Route, Since};
pub use walk::Guard;
