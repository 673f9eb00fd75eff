//! The `extends` key, and the chain of parents that it starts.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::At;
use super::syntax::{WordOr, stated};
use crate::base::yaml::{self, Node};
use crate::base::{Error, RepoPath, Result, limits, text};

/// A charter to build on: a path from this repository's root, or a file of another project.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "WordOr<String, InProject>")]
pub struct Extends(#[schemars(with = "String")] ParentFile);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct InProject {
    /// A project on the same host, such as `acme/policy`. Its default branch is read.
    project: String,
    /// From that project's root.
    file: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParentFile {
    /// `None` for the repository that is judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub path: RepoPath,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    #[serde(flatten)]
    pub file: ParentFile,
    pub text: String,
}

/// Gives `None` for a file that does not exist.
pub type ReadParent<'a> = &'a dyn Fn(&ParentFile) -> Result<Option<Vec<u8>>>;

impl TryFrom<WordOr<String, InProject>> for Extends {
    type Error = String;

    fn try_from(written: WordOr<String, InProject>) -> Result<Self, String> {
        let (project, typed) = match written {
            WordOr::Word(file) => (None, file),
            WordOr::Map(InProject { project, file }) => {
                (Some(project.trim().trim_matches('/').to_owned()), file)
            }
        };
        let path = typed.trim().trim_start_matches("./").trim_start_matches('/');
        if path.contains([':', '\\']) || path.split('/').any(|it| matches!(it, "" | "." | "..")) {
            return Err(format!(
                "expected a path from the root such as `policy/base.yml`, or \
                 `{{project: acme/policy, file: base.yml}}`, found `{typed}`"
            ));
        }
        Ok(Self(ParentFile { project, path: path.into() }))
    }
}

impl ParentFile {
    /// Whether a name that this type has shown is that of another project's file.
    pub fn is_in_other_project(name: &str) -> bool {
        name.contains(':')
    }
}

/// `policy/base.yml`, or `acme/policy:base.yml`.
impl Display for ParentFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.project.iter().try_for_each(|project| write!(f, "{project}:"))?;
        self.path.fmt(f)
    }
}

/// The one key, whatever else the file has or lacks.
pub(super) fn named_in(source: &str) -> Result<Option<At<Extends>>> {
    #[derive(Deserialize)]
    struct Head {
        #[serde(default, deserialize_with = "stated")]
        extends: Option<At<Extends>>,
    }
    Ok(yaml::parse::<Head>(source)?.extends)
}

/// Nearest first. An error points at the `extends` that cannot be followed.
pub(super) fn read_chain(name: &str, source: &str, read: ReadParent<'_>) -> Result<Vec<Parent>> {
    let mut parents: Vec<Parent> = Vec::new();
    loop {
        let child = parents.last();
        let child_name = child.map_or(name.to_owned(), |it| it.file.to_string());
        let named = named_in(child.map_or(source, |it| &it.text));
        let Some(At { value: Extends(mut file), line }) =
            named.map_err(|error| error.in_file(&child_name))?
        else {
            return Ok(parents);
        };
        // A bare path in another project's file means that project.
        file.project = file.project.or_else(|| child?.file.project.clone());
        let parent = next_parent(name, &parents, file, read);
        parents.push(parent.map_err(|error| error.in_file(&child_name).at_line(line))?);
    }
}

fn next_parent(
    name: &str,
    chain: &[Parent],
    file: ParentFile,
    read: ReadParent<'_>,
) -> Result<Parent> {
    let names = [name.to_owned()].into_iter().chain(chain.iter().map(|it| it.file.to_string()));
    let names = Vec::from_iter(names);
    if names.contains(&file.to_string()) {
        let circle = format!("`extends` goes in a circle: {} > {file}", names.join(" > "));
        return Err(Error::new(circle).remedy("remove this `extends`"));
    }
    (limits::PARENTS.check(names.len() as u64))
        .map_err(|error| error.remedy("merge two of the files into one"))?;
    let bytes = read(&file).map_err(|error| Error {
        problem: format!("the parent `{file}` cannot be read: {}", error.problem),
        place: None,
        ..error
    })?;
    let bytes = bytes.ok_or_else(|| {
        Error::new(format_args!("the parent `{file}` does not exist")).remedy(match file.project {
            Some(_) => "correct the path, or add the file to that project's default branch",
            None => "correct the path, which starts at the root, or commit the file",
        })
    })?;
    let text = text::decode(&bytes).into_owned();
    // Errors quote the file, and the gate's token may read files that the note's readers may not.
    if yaml::parse::<Node>(&text).is_ok_and(|it| !it.has("version") && !it.has("extends")) {
        return Err(Error::new(format_args!("the parent `{file}` is not a charter"))
            .remedy("correct the path, or start that file with `version: 1`"));
    }
    Ok(Parent { file, text })
}
