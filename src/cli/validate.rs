//! `charter validate`

use std::cell::RefCell;
use std::path::PathBuf;

use serde::Serialize;

use super::Answer;
use super::connect::Connect;
use super::output::{self, Format};
use super::source::{JobHost, RepoArg, parents_beside, unusable_on};
use crate::base::{Error, RepoPath, Result, limits, text};
use crate::change::Repo;
use crate::gather;
use crate::policy::{
    Charter, CodeOwners, FILE_NAME, ParentFile, Policy, Setting, ignored_charters,
};
use crate::render;
use crate::setup::likely_host;

/// Check a charter, and name the entries that match nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter validate CHARTER.yml")]
pub struct Args {
    /// The charter [default: CHARTER.yml at the top of the work tree]
    file: Option<PathBuf>,
    /// Print the charter's JSON Schema, for editors
    #[arg(long, conflicts_with = "file")]
    schema: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    repo: RepoArg,
}

#[derive(Serialize)]
struct Validation {
    file: String,
    valid: bool,
    errors: Vec<Error>,
    warnings: Vec<Error>,
    /// What a charter with `extends` comes to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    settings: Vec<Setting>,
}

pub fn run(args: Args) -> Result<Answer> {
    if args.schema {
        return output::print_json(&schemars::schema_for!(Policy)).map(|()| Answer::Yes);
    }
    let repo = args.repo.open_if_any()?;
    let root = repo.as_ref().map_or(args.repo.dir.as_path(), Repo::root);
    let file = args.file.as_ref().map_or(FILE_NAME.to_owned(), |path| path.display().to_string());
    let path = args.file.unwrap_or_else(|| root.join(FILE_NAME));
    let bytes = text::read_file(&path, limits::YAML_FILE).map_err(|error| match path.exists() {
        true => error,
        false => error.remedy("check the path, or run `charter init` to write a first charter"),
    })?;
    let sources = RefCell::new(vec![(file.clone(), text::decode(&bytes).into_owned())]);
    let read = |parent: &ParentFile| {
        let bytes = parents_beside(&path, &JobHost)(parent)?;
        let source = bytes.as_ref().map(|it| (parent.to_string(), text::decode(it).into_owned()));
        sources.borrow_mut().extend(source);
        Ok(bytes)
    };
    let (errors, warnings, settings) = match Charter::parse_with(&file, &bytes, &read) {
        Ok(charter) => (Vec::new(), warnings(&charter, repo.as_ref())?, charter.settings()),
        Err(errors) => (errors, Vec::new(), Vec::new()),
    };
    let result = Validation { file, valid: errors.is_empty(), errors, warnings, settings };
    args.format.print(&result, |Validation { file, errors, warnings, settings, .. }| {
        render::problems::text(file, &sources.borrow(), errors, warnings)
            + &render::problems::settings(settings)
    })?;
    Ok(Answer::yes_if(result.valid))
}

fn warnings(charter: &Charter, repo: Option<&Repo>) -> Result<Vec<Error>> {
    let mut of_owners = Vec::new();
    if !charter.areas.is_empty() && charter.owners.is_empty() {
        let problem = "`owners` is not stated, so nobody can accept a breach that is in no area";
        of_owners
            .push(Error::new(problem).in_file(&charter.name).remedy("name an account or group"));
    }
    if let Some(repo) = repo.filter(|_| charter.areas.are_from_code_owners()) {
        let file = repo
            .resolve("HEAD")?
            .map(|head| gather::code_owners(repo, Connect::default().named_host(), &head));
        let warnings =
            |file: Result<CodeOwners>| file.map_or_else(|why| vec![why], |it| it.warnings);
        of_owners.extend(file.into_iter().flat_map(warnings));
    }
    let files: Option<Vec<RepoPath>> = match repo {
        Some(repo) => repo.resolve("HEAD")?.map(|head| repo.list_files(&head)).transpose()?,
        None => None,
    };
    let unused = files.as_ref().map(|files| charter.unused_patterns(files)).unwrap_or_default();
    let missing = charter.missing_for_merging().into_iter().map(|key| {
        Error::new(format_args!("`{key}` is not stated, so the gate will merge nothing"))
            .remedy("state it when agents are to merge")
    });
    // Another project's file serves many repositories, and need not fit this one.
    let is_shared = |warning: &Error| {
        let mut shared = charter.parents.iter().filter(|it| it.file.project.is_some());
        shared.any(|it| warning.place.as_ref().is_some_and(|at| at.file == it.file.to_string()))
    };
    let placed = unused.into_iter().chain(missing).map(|warning| charter.place(warning));
    let nested = ignored_charters(charter, files.iter().flatten());
    let host = Connect::default().named_host().or_else(|| repo.map(|it| likely_host(it.root())));
    let own = placed.filter(|warning| !is_shared(warning));
    Ok(own.chain(nested).chain(of_owners).chain(unusable_on(host, charter)).collect())
}
