//! The real binary against the stand-in GitHub.

mod cancelled;
mod checks;
mod comments;
mod delivery;
mod merging;
mod pushers;
mod rate_limits;
mod receipts;
mod red_target;
mod reports;
mod rig;
mod teams;
mod workflow;
