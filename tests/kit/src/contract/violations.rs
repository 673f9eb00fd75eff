//! What went against a host's description of its API.

use std::collections::BTreeSet;
use std::sync::Mutex;

#[derive(Default)]
pub struct Violations(Mutex<BTreeSet<String>>);

impl Violations {
    pub fn report(&self, violation: String) {
        self.0.lock().unwrap().insert(violation);
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut *self.0.lock().unwrap()).into_iter().collect()
    }

    /// Fails the running test if one is left.
    pub fn enforce(&self, host: &str, remedy: &str) {
        let violations = self.take().join("\n  ");
        if violations.is_empty() {
            return;
        }
        let message =
            format!("{host}'s description of its API disagrees:\n  {violations}\n{remedy}");
        // A second panic would abort every test in the process.
        if std::thread::panicking() { eprintln!("{message}") } else { panic!("{message}") }
    }
}
