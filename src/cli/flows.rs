//! `charter flows`

use std::path::{Path, PathBuf};

use super::Answer;
use super::output::Format;
use super::source::{RepoArg, charter_file};
use crate::base::files::{self, Found};
use crate::base::{Context, Error, RepoPath, Result, limits, text};
use crate::flows::{self, Grant, Level, Linted};
use crate::policy;
use crate::render;

const DUO_FOLDER: &str = ".gitlab/duo";

/// Check GitLab Duo flows and custom agents before GitLab does; GitHub has none
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter flows lint .gitlab/duo")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Lint(LintArgs),
}

/// Check the schema, prompts, routes, tools and privileges
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter flows lint .gitlab/duo/flows/builder.yml")]
struct LintArgs {
    /// Files, folders or globs [default: the charter's flows, and .gitlab/duo]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The charter that grants the privileges [default: the working tree's CHARTER.yml]
    #[arg(long, value_name = "FILE")]
    charter: Option<PathBuf>,
    #[command(flatten)]
    repo: RepoArg,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(Args { command: Command::Lint(args) }: Args) -> Result<Answer> {
    let root = working_tree(&args.repo.dir)?;
    let grants = grants(&root, args.charter)?;
    let mut paths = args.paths;
    if paths.is_empty() {
        paths.extend(grants.iter().map(|(file, _)| file.clone()));
        paths.extend(Some(root.join(DUO_FOLDER)).filter(|folder| folder.is_dir()));
    }
    let mut linted = Vec::new();
    for found in files::expand(&paths) {
        linted.extend(lint(&found?, &root, &grants)?);
    }
    if linted.is_empty() {
        return Err(Error::new("found no flow or custom agent")
            .remedy("name a file to lint, or run `charter init --flows` for ready ones"));
    }
    args.format.print(&linted, |linted| render::flows::text(linted))?;
    Ok(Answer::yes_if(linted.iter().all(|file| file.count(Level::Error) == 0)))
}

/// Flows can be linted outside a repository too.
fn working_tree(start: &Path) -> Result<PathBuf> {
    let start = real_path(start)?;
    let is_root = |dir: &&Path| [".git", policy::FILE_NAME].iter().any(|n| dir.join(n).exists());
    Ok(start.ancestors().find(is_root).unwrap_or(&start).to_owned())
}

fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize().context("cannot open it").map_err(|error| error.in_file(path.display()))
}

fn grants(root: &Path, named: Option<PathBuf>) -> Result<Vec<(PathBuf, Grant)>> {
    let own = Some(root.join(policy::FILE_NAME)).filter(|file| file.exists());
    let Some(file) = named.or(own) else { return Ok(Vec::new()) };
    let charter = charter_file(&file)?;
    let grants = charter.flows.iter().map(|(name, flow)| {
        let file = root.join(flow.file(name).as_str());
        let grant = Grant { name: name.clone(), privileges: flow.privileges.clone() };
        (file.canonicalize().unwrap_or(file), grant)
    });
    Ok(grants.collect())
}

/// A file that several of the charter's flows share is held against each of their grants.
fn lint(found: &Found, root: &Path, grants: &[(PathBuf, Grant)]) -> Result<Vec<Linted>> {
    let real = real_path(&found.path)?;
    let shown = real.strip_prefix(root).unwrap_or(&found.path);
    let path = RepoPath::from_bytes(shown.as_os_str().as_encoded_bytes());
    let declared: Vec<_> = grants.iter().filter(|(file, _)| *file == real).collect();
    let expected = found.named || !declared.is_empty();
    let too_large = real.metadata().is_ok_and(|file| file.len() > limits::YAML_FILE.max);
    if too_large && !expected && !flows::is_at_home(&path) {
        return Ok(Vec::new());
    }
    let bytes = text::read_file(&found.path, limits::YAML_FILE)?;
    Ok(match (expected, declared.is_empty()) {
        (false, _) => flows::lint_if_flow(&path, &bytes).into_iter().collect(),
        (true, true) => vec![flows::lint(&path, &bytes, None)],
        (true, false) => {
            let against = |grant: &Grant| flows::lint(&path, &bytes, Some(grant.clone()));
            declared.iter().map(|(_, grant)| against(grant)).collect()
        }
    })
}
