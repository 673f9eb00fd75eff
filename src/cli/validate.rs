//! `charter validate`

use std::path::PathBuf;

use serde::Serialize;

use super::Answer;
use super::output::{self, Format};
use super::source::RepoArg;
use crate::base::{Error, RepoPath, Result, limits, text};
use crate::change::Repo;
use crate::policy::{Charter, FILE_NAME, Policy};
use crate::render;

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
    let (errors, warnings) = match Charter::parse(&file, &bytes) {
        Ok(charter) => (Vec::new(), warnings(&charter, repo.as_ref())?),
        Err(errors) => (errors, Vec::new()),
    };
    let result = Validation { file, valid: errors.is_empty(), errors, warnings };
    args.format.print(&result, |Validation { file, errors, warnings, .. }| {
        render::problems::text(file, &text::decode(&bytes), errors, warnings)
    })?;
    Ok(Answer::yes_if(result.valid))
}

fn warnings(charter: &Charter, repo: Option<&Repo>) -> Result<Vec<Error>> {
    let files: Option<Vec<RepoPath>> = match repo {
        Some(repo) => repo.resolve("HEAD")?.map(|head| repo.list_files(&head)).transpose()?,
        None => None,
    };
    let unused = files.map(|files| charter.unused_patterns(&files)).unwrap_or_default();
    let missing = charter.missing_for_merging().into_iter().map(|key| {
        Error::new(format_args!("`{key}` is not stated, so the gate will merge nothing"))
            .remedy("state it when agents are to merge")
    });
    Ok(unused.into_iter().chain(missing).map(|warning| warning.in_file(&charter.name)).collect())
}
