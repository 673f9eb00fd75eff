//! `charter canary`

use super::Answer;
use crate::base::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Answer> {
    Err(Error::new("`canary` is not part of this build"))
}
