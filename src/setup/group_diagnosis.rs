//! What `doctor` reports for a whole group.

use serde::Serialize;

use super::checks::PROJECT_LIST;
use super::plan::Selection;
use super::{Diagnosis, Finding, Severity};
use crate::base::text::{count, printable};
use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{Forge, Project};
use crate::policy::FILE_NAME;

#[derive(Debug, Default, Serialize)]
pub struct GroupDiagnosis {
    pub projects: Vec<Diagnosis>,
    /// They are not checked, because the gate does nothing there.
    pub without_charter: Vec<String>,
}

enum Kind {
    Served(Diagnosis),
    Gate,
    Other,
}

impl GroupDiagnosis {
    pub fn of(
        forge: &dyn Forge,
        selection: &Selection,
        examine: impl Fn(&Project) -> Result<Diagnosis> + Sync,
    ) -> Result<Self> {
        let look = |project: &Project| {
            let Some((branch, _)) = super::plan::head_of(forge, project)? else {
                return Ok(Kind::Other);
            };
            let has = |path| forge.file(project.id, &branch, path).map(|file| file.is_some());
            if has(FILE_NAME)? {
                return examine(project).map(Kind::Served);
            }
            Ok(if has(PROJECT_LIST)? { Kind::Gate } else { Kind::Other })
        };
        let mut group = Self::default();
        for (Project { path, .. }, kind) in
            selection.projects.iter().zip(side_by_side(&selection.projects, look))
        {
            match kind {
                Ok(Kind::Served(diagnosis)) => group.projects.push(diagnosis),
                Ok(Kind::Gate) => {}
                Ok(Kind::Other) => group.without_charter.push(path.clone()),
                Err(error) => {
                    group.projects.push(Diagnosis::of(path, Finding::unknown(error), &(), &[]));
                }
            }
        }
        if group.projects.is_empty() {
            return Err(Error::new(format_args!(
                "no project of {} has a charter",
                selection.namespace
            ))
            .remedy("run `charter setup`, and merge the requests that it opens"));
        }
        Ok(group)
    }

    pub fn count(&self, status: Severity) -> u64 {
        self.projects.iter().map(|project| project.count(status)).sum()
    }

    /// Without the checks that found nothing.
    pub fn text(&self) -> String {
        let projects = count(self.projects.len() as u64, "project");
        let mut out = format!("{projects}: {}\n", Severity::summary(|status| self.count(status)));
        for project in &self.projects {
            let findings = project.findings(|status| status != Severity::Ok);
            out.extend(findings.map(|text| format!("\n{text}")));
        }
        if !self.without_charter.is_empty() {
            out += &format!("\nNo charter: {}\n", printable(&self.without_charter.join(", ")));
        }
        out
    }
}
