//! The sections that do nothing without GitLab Duo.

use super::Charter;
use crate::base::Error;

impl Charter {
    /// A warning for each section that needs GitLab Duo, for a project on `host`, which has none.
    pub fn sections_needing_duo(&self, host: &str) -> Vec<Error> {
        let sections = [
            ("flows", self.flows.values().map(|flow| flow.line).min(), "starts no flow"),
            ("repair", self.repair.as_ref().map(|it| it.flow.line), "repairs nothing"),
            ("chronicle", self.chronicle.as_ref().map(|it| it.flow.line), "describes no merge"),
        ];
        let warning = |(key, line, result): (&str, Option<u64>, &str)| {
            let problem = format!("`{key}` needs GitLab Duo, so on {host} it {result}");
            let remedy = format!("remove `{key}` from the charter");
            Some(self.place(Error::new(problem).at_line(line?).remedy(remedy)))
        };
        sections.into_iter().filter_map(warning).collect()
    }
}
