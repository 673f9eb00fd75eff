//! Which project is the gate project.

use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{Project, ProjectRef};
use crate::gitlab::GitLab;
use crate::gitlab::doctor::secrets::{TOKEN, Variables};
use crate::gitlab::doctor::waking::{GATE_VARIABLE, named_gate};
use crate::gitlab::projects::ProjectSettings;
use crate::http::found;
use crate::setup::plan::Selection;

pub struct GateProject {
    pub path: String,
    /// The id of its group. `None` in a person's namespace.
    pub group: Option<u64>,
    /// `None` if it is yet to be made.
    pub existing: Option<ProjectSettings>,
    pub variables: Option<Variables>,
}

impl GateProject {
    /// The one that is asked for, else the one that the projects name, else the usual one.
    pub fn choose(
        gitlab: &GitLab,
        asked: Option<ProjectRef>,
        selection: &Selection,
    ) -> Result<Self> {
        let named_by = |project: &Project| {
            let variables = Variables::of(gitlab, &gitlab.project_settings(&project.id.into())?)?;
            Ok(named_gate(&variables).map(|name| (project.path.clone(), name)))
        };
        let in_use = side_by_side(&selection.projects, named_by).into_iter();
        let in_use: Vec<_> = in_use.filter_map(Result::transpose).collect::<Result<_>>()?;
        let named = asked.as_ref().or(in_use.first().map(|(_, name)| name));
        let name = named.cloned().unwrap_or_else(|| selection.usual_gate());
        let existing = found(gitlab.project_settings(&name))?;
        let path = existing.as_ref().map_or(name.to_string(), |it| it.path_with_namespace.clone());

        let is_chosen = |other: &ProjectRef| {
            other.to_string().eq_ignore_ascii_case(&path)
                || existing.as_ref().is_some_and(|gate| *other == gate.id.into())
                || *other == name
        };
        if let Some((project, other)) = in_use.iter().find(|(_, other)| !is_chosen(other)) {
            let problem = format!("{GATE_VARIABLE} of {project} is {other}, and not {path}");
            return Err(Error::new(problem).remedy(
                "correct that variable, or set the projects up one by one with --project",
            ));
        }
        let own = gitlab.current_user()?;
        let namespace = path.rsplit_once('/').unwrap_or_default().0;
        let group = match namespace {
            "" => None,
            _ => gitlab.group(&ProjectRef::Path(namespace.into()))?.map(|group| group.id),
        };
        let is_own = namespace.eq_ignore_ascii_case(own.username.as_str());
        if existing.is_none() && group.is_none() && !is_own {
            return Err(Error::new(format_args!("CHARTER_TOKEN cannot make a project `{path}`"))
                .remedy("give --gate-project a path in one of your groups"));
        }
        let variables = existing.as_ref().map(|it| Variables::of(gitlab, it)).transpose()?;
        let gate = Self { path, group, existing, variables };
        // Whoever made it could read the token, and any Maintainer can take the usual name or set
        // a project's variable.
        let is_foreign = gate.existing.as_ref().is_some_and(|it| it.creator_id != Some(own.id));
        if is_foreign && asked.is_none() && !gate.has_token() {
            return Err(Error::new(format_args!("somebody else has made {}", gate.path))
                .remedy("if you trust it with the merge token, name it with --gate-project"));
        }
        Ok(gate)
    }

    pub fn has_token(&self) -> bool {
        self.variables.as_ref().is_some_and(|it| it.get(TOKEN).is_some())
    }

    pub fn read(&self, gitlab: &GitLab) -> Result<ProjectSettings> {
        Ok(gitlab.project_settings(&ProjectRef::Path(self.path.clone()))?)
    }
}
