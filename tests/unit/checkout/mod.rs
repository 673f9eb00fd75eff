//! Finding a change in the clone that a CI job is given.

mod locate;
mod shallow;

use crate::change::{Change, CiHints};

fn paths(change: &Change) -> Vec<&str> {
    change.files.iter().map(|file| file.path.as_str()).collect()
}

fn hints(variables: &[(&str, &str)]) -> CiHints {
    crate::gitlab::ci_variables(|name| {
        variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string())
    })
    .hints
}
