//! Whether an agent's pipeline can pull charter's image. GitLab pulls an image from its own
//! registry with the rights of whoever started the pipeline.

use serde_json::Value;

use super::subject::{Subject, read_file};
use crate::base::{Result, text};
use crate::forge::ProjectRef;
use crate::gitlab::projects::ProjectSettings;
use crate::gitlab::settings::AccessLevel;
use crate::setup::Finding;
use crate::setup::ci_file;

const REPORTER: AccessLevel = AccessLevel(20);

/// An image's name adds at most two levels to its project's path.
const NAME_LEVELS: usize = 2;

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, charter, .. } = subject;
    let Some(image) = image(subject)? else {
        found.push(Finding::ok("the CI file gives `charter.yml` no image to check"));
        return Ok(());
    };
    let home = home_of(subject, &image)?;
    if home.as_ref().map_or(!is_in_own_registry(project, &image), |home| home.id == project.id) {
        return Ok(());
    }
    for agent in &charter.agents {
        let member = home.as_ref().map(|home| gitlab.member(home.id, &agent.username));
        if member.transpose()?.flatten().is_none_or(|member| member.access_level < REPORTER) {
            let name = &agent.username.value;
            found.push(Finding::note(
                format!("`{name}` may be unable to pull {image}, and then all its pipelines fail"),
                "unless the image's project is public, make the agent a Reporter there, and add \
                 this project to its job token allowlist; or push the image to this project",
            ));
        }
    }
    Ok(())
}

/// The input `image` of the include that brings charter's jobs.
fn image(subject: &Subject<'_>) -> Result<Option<String>> {
    let path = subject.project.ci_config_path.as_deref().filter(|path| !path.is_empty());
    let source = read_file(subject.gitlab, &subject.project, path.unwrap_or(ci_file::NAME))?;
    let top = ci_file::parse(&text::decode(&source.unwrap_or_default()));
    let includes = match &top["include"] {
        Value::Array(all) => all.as_slice(),
        one => std::slice::from_ref(one),
    };
    let mut ours = includes.iter().filter(|include| include.to_string().contains("charter.yml"));
    let image = ours.find_map(|include| include["inputs"]["image"].as_str());
    Ok(image.map(|image| image.replace("${CI_REGISTRY}", "$CI_REGISTRY")))
}

/// The project whose path the image's name starts with, if the token can see one.
fn home_of(subject: &Subject<'_>, image: &str) -> Result<Option<ProjectSettings>> {
    let Some((host, name)) = image.split_once('/') else { return Ok(None) };
    if host.contains('$') && host != "$CI_REGISTRY" {
        return Ok(None);
    }
    let parts: Vec<&str> = name.split([':', '@']).next().unwrap_or(name).split('/').collect();
    for end in (2..=parts.len()).rev().take(NAME_LEVELS + 1) {
        match subject.gitlab.project_settings(&ProjectRef::Path(parts[..end].join("/"))) {
            Err(error) if error.is_denied() => {}
            project => return Ok(Some(project?)),
        }
    }
    Ok(None)
}

/// By its usual addresses: the server's own, or `registry.` and the server's.
fn is_in_own_registry(project: &ProjectSettings, image: &str) -> bool {
    let host = image.split(['/', ':']).next().unwrap_or_default();
    let server = project.web_url.split(['/', ':']).nth(3);
    host == "$CI_REGISTRY" || server == Some(host.trim_start_matches("registry."))
}
