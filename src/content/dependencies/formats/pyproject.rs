//! `pyproject.toml` and `Pipfile`.

use super::syntax::{label, malformed, toml};
use super::{pip, table};
use crate::base::Result;
use crate::content::dependencies::Listing;
use crate::content::dependencies::outline::{Outline, Request};
use crate::content::dependencies::tree::Tree;

/// Lists of requirements.
const LISTS: [&str; 3] =
    ["project.dependencies", "build-system.requires", "tool.uv.dev-dependencies"];
/// Tables of such lists.
const GROUPS: [&str; 3] =
    ["project.optional-dependencies", "dependency-groups", "tool.pdm.dev-dependencies"];

pub fn pyproject(text: &str) -> Result<Listing> {
    let (mut project, mut requests) = (toml::<Tree>(text)?, Vec::new());
    for path in LISTS {
        if let Some(list) = project.at_mut(path) {
            requests.extend(take_requirements(path.to_owned(), list)?);
        }
    }
    for path in GROUPS {
        for (group, list) in project.at_mut(path).into_iter().flat_map(Tree::entries_mut) {
            requests.extend(take_requirements(format!("{path} {group}"), list)?);
        }
    }
    // Python itself is no package.
    let python = project.take("tool.poetry.dependencies.python");
    project.put("python", python);
    for path in ["tool.poetry.dependencies", "tool.poetry.dev-dependencies"] {
        requests.extend(table::requests(path.to_owned(), project.take(path))?);
    }
    let groups = project.at_mut("tool.poetry.group");
    for (name, group) in groups.into_iter().flat_map(Tree::entries_mut) {
        requests.extend(table::requests(format!("group {name}"), group.take("dependencies"))?);
    }
    Ok(listing(requests, project))
}

/// An entry that is no requirement, such as `{include-group = "test"}`, stays in the list.
fn take_requirements(section: String, list: &mut Tree) -> Result<Vec<Request>> {
    let Tree::List(items) = list else { return Err(malformed()) };
    let (section, mut requests) = (label(section)?, Vec::new());
    items.retain(|item| {
        let request = item.text().and_then(|text| pip::request(&section, text));
        request.map(|request| requests.push(request)).is_none()
    });
    Ok(requests)
}

pub fn pipfile(text: &str) -> Result<Listing> {
    let (mut file, mut requests) = (toml::<Tree>(text)?, Vec::new());
    for section in ["packages", "dev-packages"] {
        requests.extend(table::requests(section.to_owned(), file.take(section))?);
    }
    Ok(listing(requests, file))
}

fn listing(requests: Vec<Request>, rest: Tree) -> Listing {
    Listing::default().with_outline(Outline { requests, ..Outline::default() }.with_rest(rest))
}
