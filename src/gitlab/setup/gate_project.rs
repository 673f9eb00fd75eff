//! Which project is the gate project.

use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{Project, ProjectRef};
use crate::gitlab::GitLab;
use crate::gitlab::doctor::secrets::{TOKEN, Variables};
use crate::gitlab::doctor::waking::{GATE_VARIABLE, named_gate};
use crate::gitlab::projects::ProjectSettings;
use crate::http::found;
use crate::setup::plan::{Selection, usual_gate};

pub struct GateProject {
    pub path: String,
    /// The id of its group. `None` in a person's namespace.
    pub group: Option<u64>,
    /// `None` if it is yet to be made.
    pub existing: Option<ProjectSettings>,
    pub variables: Option<Variables>,
    /// It was given on the command line, and not worked out.
    pub is_asked: bool,
}

impl GateProject {
    /// The one that is asked for, else the one that the projects name, else the nearest of the
    /// usual name.
    pub fn choose(
        gitlab: &GitLab,
        asked: Option<ProjectRef>,
        selection: &Selection,
    ) -> Result<Self> {
        let in_use = in_use(gitlab, selection, asked.is_some())?;
        let name = match asked.as_ref().or(in_use.first().map(|(_, name)| name)) {
            Some(name) => name.clone(),
            None => nearest(gitlab, &selection.namespace)?.unwrap_or(selection.usual_gate()),
        };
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
        let gate = Self { path, group, existing, variables, is_asked: asked.is_some() };
        // Whoever made it could read the token, and any Maintainer can take the usual name or set
        // a project's variable.
        let is_foreign = gate.existing.as_ref().is_some_and(|it| it.creator_id != Some(own.id));
        if is_foreign && !gate.is_asked && !gate.has_token() {
            return Err(Error::new(format_args!("somebody else has made {}", gate.path))
                .remedy("if you trust it with the merge token, name it with --gate-project"));
        }
        Ok(gate)
    }

    /// One that it only inherits says nothing about it.
    pub fn has_token(&self) -> bool {
        let mut all = self.variables.iter().flat_map(|it| &it.all);
        all.any(|(owner, variable)| *owner == self.path && variable.key == TOKEN)
    }

    pub fn read(&self, gitlab: &GitLab) -> Result<ProjectSettings> {
        Ok(gitlab.project_settings(&ProjectRef::Path(self.path.clone()))?)
    }
}

/// Each project that names a gate, and that gate. A project that cannot be served is passed over,
/// unless none can.
fn in_use(
    gitlab: &GitLab,
    selection: &Selection,
    is_asked: bool,
) -> Result<Vec<(String, ProjectRef)>> {
    let read = |project: &Project| -> Result<Result<Variables>> {
        let settings = gitlab.project_settings(&project.id.into())?;
        if let Some(why) = settings.obstacle() {
            let error = Error::new(format_args!("{} {why}", project.path));
            return Ok(Err(error.remedy("change that in Settings > General")));
        }
        match gitlab.project_variables(project.id) {
            Err(error) if error.is_denied() => Ok(Err(error.into())),
            _ => Variables::of(gitlab, &settings).map(Ok),
        }
    };
    let all = side_by_side(&selection.projects, read).into_iter().collect::<Result<Vec<_>>>()?;
    let (can_serve_any, mut named) = (all.iter().any(Result::is_ok), Vec::new());
    for (Project { path, .. }, variables) in selection.projects.iter().zip(all) {
        let variables = match variables {
            Err(_) if can_serve_any => continue,
            read => read?,
        };
        match named_gate(&variables) {
            Ok(name) => named.extend(name.map(|name| (path.clone(), name))),
            Err(_) if is_asked => {}
            Err(error) => return Err(error),
        }
    }
    Ok(named)
}

/// The project of the usual name in the namespace, or in a group above it.
fn nearest(gitlab: &GitLab, namespace: &str) -> Result<Option<ProjectRef>> {
    let above = namespace.rmatch_indices('/').filter_map(|(at, _)| namespace.get(..at));
    for name in [namespace].into_iter().chain(above).map(usual_gate) {
        if found(gitlab.project_settings(&name))?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}
