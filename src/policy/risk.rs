//! The `risk` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{At, Pattern};
use crate::base::quantity::Points;

/// What the project adds to the risk score.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Risk {
    /// Points for touching a path, once per pattern.
    #[schemars(with = "BTreeMap<String, Points>")]
    pub sensitive: BTreeMap<Pattern, At<Points>>,
}
