//! `pom.xml`. A plugin and its dependencies can be bumped, but are not what the project resolves.

use std::collections::HashMap;

use super::syntax::malformed;
use super::xml::{Element, Properties, Versions};
use crate::base::Result;
use crate::content::dependencies::outline::Outline;
use crate::content::dependencies::{Dependency, Listing, Version};

const DECLARED: &str = "dependencies/dependency";
const MANAGED: &str = "dependencyManagement/dependencies/dependency";

/// Where a project or a profile names something with a version.
const VERSIONED: [&str; 11] = [
    "parent",
    DECLARED,
    MANAGED,
    "build/extensions/extension",
    "build/plugins/plugin",
    "build/plugins/plugin/dependencies/dependency",
    "build/plugins/plugin/configuration/annotationProcessorPaths/path",
    "build/pluginManagement/plugins/plugin",
    "build/pluginManagement/plugins/plugin/configuration/annotationProcessorPaths/path",
    "build/pluginManagement/plugins/plugin/dependencies/dependency",
    "reporting/plugins/plugin",
];

pub fn pom(text: &str) -> Result<Listing> {
    let project = Element::parse(text, "project")?;
    let properties = &mut properties(&project);
    let mut listing = Listing::default();

    let (mut managed, mut constraints) = (HashMap::new(), Vec::new());
    for element in project.all(MANAGED) {
        let (variant, entry) = dependency(element, properties)?;
        managed.insert(variant, entry.version.clone());
        if element.value("scope") == Some("import") {
            // The first bill of materials that has a package wins, so their order counts.
            listing.settings.insert(format!("{} {entry:?}", listing.settings.len()));
        }
        constraints.push(entry.into_constraint());
    }

    // Of two declarations, Maven takes the last.
    let mut declared = HashMap::new();
    for element in project.all(DECLARED) {
        let (variant, mut entry) = dependency(element, properties)?;
        if let (None, Some(version)) = (element.value("version"), managed.get(&variant)) {
            entry.version = version.clone();
        }
        declared.insert(variant, entry);
    }
    listing.dependencies.extend(declared.into_values().chain(constraints));
    listing.dependencies.sort();

    // Whether a profile is active is not known, so it settles no version.
    let mut overrides = Vec::new();
    for profile in project.all("profiles/profile") {
        for (path, is_constraint) in [(DECLARED, false), (MANAGED, true)] {
            for element in profile.all(path) {
                let mut entry = Dependency { is_constraint, ..dependency(element, properties)?.1 };
                entry.version.leave_open();
                if element.value("scope") == Some("import") {
                    listing.settings.insert(format!("{entry:?}"));
                }
                overrides.push(entry);
            }
        }
        let id = profile.value("id").unwrap_or_default();
        let activation = profile.all("activation").first().map(|element| element.summary());
        listing.settings.extend(activation.map(|activation| format!("{id} {activation}")));
    }
    listing.override_with(overrides);

    listing.settings.extend(project.all("parent").into_iter().map(Element::summary));
    let for_parent = properties.unused().filter(|(name, _)| !name.starts_with("project."));
    listing.settings.extend(for_parent.map(|(name, value)| format!("{name}={value}")));
    Ok(listing.with_outline(outline(&project, text)))
}

fn outline(project: &Element, text: &str) -> Outline {
    let parts = [vec![project], project.all("profiles/profile")].concat();
    let lists = parts.iter().flat_map(|part| part.all("properties"));
    // A property that sets the project's own version is a release, not a bump.
    let own_version =
        project.value("version").and_then(|it| it.strip_prefix("${")?.strip_suffix('}'));
    let properties =
        lists.flat_map(|list| &list.children).filter(|it| Some(&*it.name) != own_version);
    let mut versions = Versions::new(&Properties::of_maven(), properties);
    for element in parts.iter().flat_map(|part| VERSIONED.map(|path| part.all(path))).flatten() {
        let names = ["groupId", "artifactId"].into_iter().filter_map(|key| element.value(key));
        versions.ask(&Vec::from_iter(names).join(":"), element.first("version"));
    }
    versions.outline(text)
}

fn properties(project: &Element) -> Properties {
    let mut properties = Properties::of_maven();
    for property in project.all("properties").into_iter().flat_map(|list| &list.children) {
        properties.set(&property.name, &property.text);
    }
    for list in project.all("profiles/profile/properties") {
        list.children
            .iter()
            .for_each(|property| properties.may_set(&property.name, &property.text));
    }
    for key in ["groupId", "artifactId", "version"] {
        let inherited = project.value(&format!("parent/{key}"));
        let own = project.value(key).or(inherited);
        for (prefix, value) in [("project", own), ("project.parent", inherited)] {
            value.inspect(|value| properties.set(&format!("{prefix}.{key}"), value));
        }
    }
    properties
}

/// Also gives what Maven tells dependencies apart by: the name, the type and the classifier.
fn dependency(element: &Element, properties: &mut Properties) -> Result<(String, Dependency)> {
    let mut name_of = |element: &Element| {
        let names = element.value("groupId").zip(element.value("artifactId"));
        let (group, artifact) = names.ok_or_else(malformed)?;
        properties.expand(&format!("{group}:{artifact}"))
    };
    let name = name_of(element)?;
    let exclusions = element.all("exclusions/exclusion").into_iter().map(name_of);
    let mut exclusions = exclusions.collect::<Result<Vec<_>>>()?;
    exclusions.sort();
    let (kind, classifier) = (element.value("type"), element.value("classifier"));
    let variant = format!("{name}:{}:{}", kind.unwrap_or("jar"), classifier.unwrap_or_default());
    let version = properties.expand(element.value("version").unwrap_or_default())?;
    let pinned = version.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let version = Version::declared(pinned.unwrap_or(&version));
    Ok((variant, Dependency { exclusions, ..Dependency::new(name, version) }))
}
