//! Rate limits, and the conditional requests that spare them.

use chrono::{TimeDelta, Utc};

use super::call::{Answer, error};
use crate::github::Allowance;
use crate::github::world::World;
use crate::net::message::{Request, Response};
use crate::world::store::sha1;

pub const EXCEEDED: &str = "API rate limit exceeded for installation ID 1.";

/// The refusal of a secondary limit, for a script: 403 or 429, with or without `retry-after`.
pub fn secondary_limit(status: u16, retry_after: Option<u32>) -> Response {
    let text =
        "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
    retry_after
        .into_iter()
        .fold(error(status, text), |it, seconds| it.header("retry-after", seconds))
}

impl Allowance {
    /// Starts a new hour if the last is over, and says whether anything is left.
    pub(crate) fn is_open(&mut self) -> bool {
        if Utc::now().timestamp() >= self.reset.timestamp() {
            (self.used, self.reset) = (0, Utc::now() + TimeDelta::hours(1));
        }
        self.used < self.limit
    }

    pub(crate) fn stamp(&self, resource: &str, response: Response) -> Response {
        response
            .header("x-ratelimit-limit", self.limit)
            .header("x-ratelimit-remaining", self.limit.saturating_sub(self.used))
            .header("x-ratelimit-used", self.used)
            .header("x-ratelimit-reset", self.reset.timestamp())
            .header("x-ratelimit-resource", resource)
    }
}

pub fn pace_writes(world: &mut World, token: usize, request: &Request) -> Result<(), Response> {
    if !request.is_write() {
        return Ok(());
    }
    let (writes, now) = (&mut world.tokens[token].writes, Utc::now());
    let recent = writes.iter().rev().take_while(|at| now - **at < TimeDelta::minutes(1));
    if world.server.writes_per_minute.is_some_and(|most| recent.count() >= most) {
        return Err(secondary_limit(403, Some(60)));
    }
    writes.push(now);
    Ok(())
}

/// An answer that has not changed costs nothing. An ETag holds for one token only.
pub fn charge_rest(
    world: &mut World,
    token: usize,
    request: &Request,
    answer: impl FnOnce(&mut World) -> Response,
) -> Answer {
    if !world.tokens[token].rest.is_open() {
        return Err(world.tokens[token].rest.stamp("core", error(403, EXCEEDED)));
    }
    let mut response = answer(world);
    let token = &mut world.tokens[token];
    if request.method == "GET" && response.status == 200 {
        let tag = format!("\"{}\"", sha1(&[token.secret.as_bytes(), &response.body].concat()));
        if request.header("if-none-match").is_some_and(|sent| sent.trim_start_matches("W/") == tag)
        {
            response = Response { status: 304, headers: Vec::new(), body: Vec::new() };
        }
        response = response.header("etag", format!("W/{tag}"));
    }
    token.rest.used += u64::from(response.status != 304);
    Ok(token.rest.stamp("core", response))
}
