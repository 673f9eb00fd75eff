//! Issues, and labels on them and on merge requests.

use serde::Deserialize;
use serde_json::{Value, json};

use super::GitLab;
use super::address::Route;
use crate::forge::{Issue, RequestId, Topic};
use crate::http::{Failure, Result};

impl GitLab {
    /// Entries of an external tracker, and a group's own work items, are left out.
    pub(super) fn issues_of(&self, id: RequestId, list: &str) -> Result<Vec<Issue>> {
        let call = self.get(id.route(list));
        let mut entries: Vec<Value> = call.clone().list()?;
        entries.retain(|entry| entry["iid"].is_u64() && entry["project_id"].is_u64());
        serde_json::from_value(entries.into()).map_err(|cause| call.error(Failure::Unusable, cause))
    }

    /// GitLab silently skips a change that the account may not make, so its reply is checked.
    pub(super) fn change_label(&self, on: Topic, label: &str, wanted: bool) -> Result<()> {
        #[derive(Deserialize)]
        struct Labelled {
            labels: Vec<String>,
        }
        let (add, remove) = if wanted { (label, "") } else { ("", label) };
        let call = self.put(on.base()).json(json!({ "add_labels": add, "remove_labels": remove }));
        if call.send::<Labelled>()?.labels.iter().any(|name| name == label) == wanted {
            return Ok(());
        }
        Err(call.error(Failure::Withheld, format!("`{label}` did not change")))
    }
}
