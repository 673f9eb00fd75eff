//! The one pure function from a charter and facts to a verdict.

pub mod tripwires;
