//! The `canary` and `guard` sections.

use rust_decimal::dec;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::Oid;
use crate::base::quantity::{Millis, Share};

/// What `charter canary` holds a service to.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Canary {
    /// The share of requests that may fail. 1% by default.
    pub error_rate: Share,
    /// The 95th percentile of response time. 500 by default.
    pub p95_ms: Millis,
}

impl Default for Canary {
    fn default() -> Self {
        Self { error_rate: Share::new(dec!(0.01)), p95_ms: Millis::new(dec!(500)) }
    }
}

/// Where `charter guard` starts looking.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    /// A commit that people have reviewed, with everything before it.
    #[schemars(with = "Option<String>")]
    pub baseline: Option<Oid>,
}
