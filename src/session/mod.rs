//! The agent's side: it is told its limits, held to them as it works, and stopped at its budget.
//!
//! Nothing here has a rule of its own. Each answer is [`crate::judge::judge`] on a smaller change.

mod brief;
mod checkout;
pub mod hook;
mod limits;
mod logs;
mod program;
#[cfg(unix)]
pub mod run;

pub use brief::brief;
pub use checkout::{Checkout, Setting};
pub use limits::Limits;
pub use program::Program;
