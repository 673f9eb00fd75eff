//! What a run of the gate is told, for all of its requests.

use std::time::Duration;

use super::webhook::Webhook;
use crate::ledger::Ledger;
use crate::policy::Charter;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How long to wait for jobs and sessions to finish.
    pub wait: Duration,
    pub dry_run: bool,
    pub paused: bool,
    pub ledger: Option<&'a Ledger>,
    pub floor: Option<&'a Charter>,
    pub webhook: &'a Webhook,
}
