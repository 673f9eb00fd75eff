//! Labels on merge requests and issues.

use serde::Deserialize;
use serde_json::json;

use super::{Failure, GitLab, Noteable, Result};

impl GitLab {
    /// Leaves other labels alone. GitLab silently skips a change that the account may not make,
    /// so its reply is checked.
    pub fn set_labels(&self, on: impl Into<Noteable>, add: &[&str], remove: &[&str]) -> Result<()> {
        #[derive(Deserialize)]
        struct Labelled {
            labels: Vec<String>,
        }
        let call = (self.put(on.into().route()))
            .json(json!({ "add_labels": add.join(","), "remove_labels": remove.join(",") }));
        let Labelled { labels } = call.send()?;
        let has = |name: &&&str| labels.iter().any(|label| label == **name);
        match add.iter().find(|name| !has(name)).or_else(|| remove.iter().find(has)) {
            Some(name) => Err(call.error(Failure::Withheld, format!("`{name}` did not change"))),
            None => Ok(()),
        }
    }
}
