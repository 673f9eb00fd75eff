//! The gate project's files, and its list of projects.

use super::push::push;
use super::selection::{Selection, head_of, is_below};
use super::steps::Part;
use crate::base::{Error, Oid, Result, text};
use crate::forge::{Forge, Host, Project, ProjectList, ProjectRef};
use crate::policy;
use crate::setup::checks::PROJECT_LIST;
use crate::setup::{Choices, Scaffold, workflow};

const FIRST_BRANCH: &str = "main";

pub struct GateFiles {
    /// The one that the gate runs on.
    pub branch: String,
    /// `None` while the project has no commit, or does not exist.
    pub tip: Option<Oid>,
    /// Those that it lacks.
    files: Vec<(&'static str, String)>,
    list: String,
    unlisted: Vec<String>,
}

impl GateFiles {
    pub fn read(
        forge: &dyn Forge,
        gate: Option<&Project>,
        selection: &Selection,
        choices: &Choices,
    ) -> Result<Self> {
        let head = gate.map(|gate| head_of(forge, gate)).transpose()?.flatten();
        let (branch, tip) = head.map_or((FIRST_BRANCH.into(), None), |(it, tip)| (it, Some(tip)));
        let filled = gate.filter(|_| tip.is_some());
        let read = |path: &str| filled.map_or(Ok(None), |gate| forge.file(gate.id, &branch, path));

        let mut files = Scaffold::gate(choices)?.files;
        let fresh = files.extract_if(.., |(path, _)| *path == PROJECT_LIST).last();
        let present = read(PROJECT_LIST)?;
        let ours = files.iter().map(|(path, _)| *path).filter(|_| present.is_none());
        for path in ours.chain([policy::FILE_NAME]) {
            if let (Some(gate), Some(_)) = (filled, read(path)?) {
                let problem = format!("{} has {path}, so it cannot be the gate project", gate.path);
                return Err(Error::new(problem).remedy(
                    "give --gate-project a new path: the merge token must not meet any code",
                ));
            }
        }
        // A gate that has a pipeline may have arranged it in its own way.
        let pipeline = match (forge.host(), gate) {
            (Host::GitLab, Some(gate)) => &gate.ci_file,
            _ => workflow::GATE,
        };
        let has_pipeline = present.is_some() && read(pipeline)?.is_some();
        let mut lacking = Vec::new();
        for file in files.into_iter().filter(|_| !has_pipeline) {
            lacking.extend(read(file.0)?.is_none().then_some(file));
        }
        let list = match present {
            Some(bytes) => text::decode(&bytes).into_owned(),
            None => fresh.unwrap_or_default().1,
        };
        let unlisted = unlisted(forge, &list, selection).map_err(|it| it.in_file(PROJECT_LIST))?;
        Ok(Self { branch, tip, files: lacking, list, unlisted })
    }

    pub fn lists_more(&self) -> bool {
        !self.unlisted.is_empty()
    }

    pub fn plan<'a>(self, forge: &'a dyn Forge, gate: &str, part: &mut Part<'a>) {
        let Self { branch, tip, mut files, mut list, unlisted } = self;
        let listing = format!("list {} in {PROJECT_LIST}", unlisted.join(", "));
        let (what, message) = match (files.is_empty(), unlisted.is_empty()) {
            (true, true) => return,
            (true, false) => (listing, "Serve more projects [skip ci]"),
            (false, true) => ("commit the gate's jobs".into(), "Add the gate [skip ci]"),
            _ => (format!("commit the gate's jobs, and {listing}"), "Add the gate [skip ci]"),
        };
        let ending = if list.contains("\r\n") { "\r\n" } else { "\n" };
        if !list.is_empty() && !list.ends_with('\n') {
            list.push_str(ending);
        }
        list.extend(unlisted.iter().map(|line| format!("{line}{ending}")));
        files.push((PROJECT_LIST, list));
        let gate = ProjectRef::Path(gate.into());
        part.add(what, move || {
            let pushed = push(forge, &forge.project(&gate)?, &branch, tip.as_ref(), message, &files);
            pushed.map_err(|error| match &tip {
                Some(_) => error.remedy(format!(
                    "if you may not push to `{branch}`, make that change in a {}; then run this again",
                    forge.host().request_noun()
                )),
                None => error,
            })
        });
    }
}

/// The lines that the list lacks.
fn unlisted(forge: &dyn Forge, list: &str, selection: &Selection) -> Result<Vec<String>> {
    let list = ProjectList::parse(list)?.with_group_paths(forge)?;
    if !selection.is_group {
        let others = selection.projects.iter().filter(|project| !list.includes(project));
        return Ok(others.map(|project| project.path.clone()).collect());
    }
    let line = format!("{}/*", selection.namespace);
    let is_listed = list.groups.iter().any(|group| is_below(&line, &group.to_string()));
    Ok(Vec::from_iter((!is_listed).then_some(line)))
}
