//! The files of a repository that its CI file includes or runs, and that so steer the pipeline too.

use std::collections::{BTreeSet, HashSet};

use gix_glob::wildmatch;

use super::ci_reach::Reach;
use super::objects::{Mode, parse_tree};
use super::role::TOOL_FOLDERS;
use super::{Repo, ci_scripts};
use crate::base::yaml::Node;
use crate::base::{Oid, RepoPath, Result, limits, text};

const YAML_ENDINGS: [&str; 2] = [".yml", ".yaml"];
const OWN_PROJECT: [&str; 2] = ["$CI_PROJECT_PATH", "${CI_PROJECT_PATH}"];
const WORKFLOWS: &str = ".github/workflows";

/// `.gitignore` patterns that start with `/`.
#[derive(Default)]
struct Found {
    includes: BTreeSet<String>,
    actions: BTreeSet<String>,
    reach: Reach,
}

/// Patterns for `config`, for what it includes, and for the scripts that any of them runs. Where
/// the commit has no such file, the scripts are those of GitHub's workflows.
pub fn ci_files(repo: &Repo, at: &Oid, config: &RepoPath) -> Result<Vec<String>> {
    let first =
        if repo.has_file(at, config)? { vec![config.clone()] } else { workflows(repo, at)? };
    let Found { includes, actions, reach } = follow(repo, at, first)?;
    let scripts = reach.follow(repo, at)?;
    let scripts = scripts.iter().flat_map(|written| script_patterns(written));
    let run = BTreeSet::from_iter(scripts.chain(actions));
    Ok(includes.into_iter().chain(run).chain([format!("/{}", config.as_str())]).collect())
}

fn workflows(repo: &Repo, at: &Oid) -> Result<Vec<RepoPath>> {
    let folder = repo.entry(at, &WORKFLOWS.into())?.filter(|entry| entry.mode == Mode::Folder);
    let Some(folder) = folder else { return Ok(Vec::new()) };
    let mut files = repo.stream(&folder.id, |bytes| parse_tree(&folder.id, bytes))?;
    files.retain(|name, entry| entry.mode.is_regular() && is_yaml(name.as_str()));
    repo.fetch_contents(files.values().map(|entry| &entry.id))?;
    Ok(files.keys().map(|name| format!("{WORKFLOWS}/{}", name.as_str()).as_str().into()).collect())
}

/// Everything that `config` includes at the commit, at any depth, whether or not it exists, as
/// `.gitignore` patterns that start with `/`. A variable stands for anything.
///
/// Of a file that is too large to parse or not valid YAML, every YAML file that it mentions counts as
/// included: that protects too much rather than too little, and leaves room for a repair. If it
/// is too large even to read, every YAML file counts.
pub fn ci_includes(repo: &Repo, at: &Oid, config: &RepoPath) -> Result<Vec<String>> {
    Ok(follow(repo, at, vec![config.clone()])?.includes.into_iter().collect())
}

fn follow(repo: &Repo, at: &Oid, mut unread: Vec<RepoPath>) -> Result<Found> {
    let mut found = Found::default();
    let mut seen: HashSet<_> = unread.iter().cloned().collect();
    while let Some(path) = unread.pop() {
        let entry = repo.entry(at, &path)?;
        let Some(entry) =
            entry.filter(|entry| !matches!(entry.mode, Mode::Folder | Mode::Submodule))
        else {
            continue;
        };
        let blob = repo.fetched_blob(&path, &entry.id)?;
        if blob.size > limits::CHANGED_TEXT.max {
            found.includes.extend(YAML_ENDINGS.map(|ending| format!("/**/*{ending}")));
            break;
        }
        let source = text::decode(&blob.bytes);
        let is_parsed = entry.mode.is_regular() && source.len() as u64 <= limits::YAML_FILE.max;
        let documents = is_parsed.then(|| Node::parse_leniently(&source)).flatten();
        let scripts = match &documents {
            Some(documents) => ci_scripts::in_documents(documents),
            None => ci_scripts::in_text(&source),
        };
        found.reach.add(&source, scripts);
        for written in ci_scripts::local_actions(documents.as_deref().unwrap_or_default()) {
            let folder = Include::from_root(written);
            // An action at the root is the product itself.
            found.actions.extend((!folder.0.is_empty()).then(|| format!("/{}/", folder.pattern())));
            let files = YAML_ENDINGS.map(|it| Include::from_root(&format!("{written}/action{it}")));
            let files = files.iter().map(|file| RepoPath::from(file.0.as_str()));
            unread.extend(files.filter(|file| seen.insert(file.clone())));
        }
        // A workflow's `include` belongs to a matrix.
        if path.folder() == WORKFLOWS {
            continue;
        }
        let parsed = documents.and_then(|documents| local_includes(&documents, &source));
        for written in parsed.unwrap_or_else(|| mentions(&source)) {
            for include in Include::parse(&written) {
                if found.includes.insert(format!("/{}", include.pattern())) {
                    let files = include.files(repo, at)?;
                    unread.extend(files.into_iter().filter(|file| seen.insert(file.clone())));
                }
            }
        }
    }
    Ok(found)
}

fn is_yaml(path: &str) -> bool {
    YAML_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
}

fn mentions(source: &str) -> Vec<String> {
    let words = source.split(|c: char| c.is_whitespace() || "\"',[]".contains(c));
    let words = words.map(|word| word.trim_start_matches('{').trim_end_matches('}'));
    words.filter(|word| is_yaml(word)).map(str::to_owned).collect()
}

/// Empty where variables leave so little of the name that it could be any file of the product.
fn script_patterns(written: &str) -> Vec<String> {
    const ENTRY_POINTS: &str = "index main app server cli __main__";
    let script = Include::from_root(written);
    let name = script.0.rsplit('/').next().unwrap_or_default();
    let is_known = match name.rsplit_once('.') {
        _ if !script.0.contains('*') => !name.trim_matches('.').is_empty(),
        Some((_, "sh")) => true,
        // The product has such files too.
        Some((stem, _)) if script.0.starts_with("**/") && text::listed(ENTRY_POINTS, stem) => {
            let below = |tools| format!("/**/{tools}/{}", script.pattern());
            return TOOL_FOLDERS.split_whitespace().map(below).collect();
        }
        Some((stem, extension)) => stem != "*" && !extension.contains('*'),
        None => false,
    };
    Vec::from_iter(is_known.then(|| format!("/{}", script.pattern())))
}

/// A path from the root in which `*` stands for part of a name, and `**` for any folders.
struct Include(String);

impl Include {
    fn parse(written: &str) -> Vec<Self> {
        if written.contains("://") {
            return Vec::new();
        }
        let Self(path) = Self::from_root(written);
        // GitLab includes only files that are named as YAML.
        match path.ends_with('*') {
            true => YAML_ENDINGS.map(|ending| Self(format!("{path}{ending}"))).into(),
            false => is_yaml(&path).then_some(Self(path)).into_iter().collect(),
        }
    }

    fn from_root(written: &str) -> Self {
        let path = without_variables(written.trim());
        let mut folders = Vec::new();
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                folders.pop();
            } else {
                folders.push(name);
            }
        }
        let mut path = folders.join("/");
        // GitLab's `**` reaches across folders even inside a name; `.gitignore` has no such thing.
        if let Some((before, _)) = path.split_once("**") {
            let folder = before.rfind('/').map_or("", |slash| &before[..=slash]);
            let name = path.rsplit('/').next().unwrap_or_default();
            let name = name
                .rsplit_once("**")
                .map_or(name.to_owned(), |(_, end)| format!("*{}", end.trim_start_matches('*')));
            path = format!("{folder}**/{name}");
        }
        Self(path)
    }

    fn pattern(&self) -> String {
        let escape = |c| "\\?[]{}".contains(c).then_some('\\').into_iter().chain([c]);
        self.0.chars().flat_map(escape).collect()
    }

    fn files(&self, repo: &Repo, at: &Oid) -> Result<Vec<RepoPath>> {
        let Some((fixed, _)) = self.0.split_once('*') else {
            return Ok(vec![self.0.as_str().into()]);
        };
        let (prefix, tree) = match fixed.rsplit_once('/') {
            None => (String::new(), at.clone()),
            Some((folder, _)) => match repo.entry(at, &folder.into())? {
                Some(entry) if entry.mode == Mode::Folder => (format!("{folder}/"), entry.id),
                _ => return Ok(Vec::new()),
            },
        };
        let (pattern, mode) = (self.pattern(), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
        let matches =
            |path: &String| wildmatch(pattern.as_str().into(), path.as_str().into(), mode);
        let paths = repo.list_files(&tree)?.into_iter().map(|file| prefix.clone() + file.as_str());
        Ok(paths.filter(matches).map(|path| path.as_str().into()).collect())
    }
}

/// Puts `**` for each `$NAME`, `${NAME}` and `$[[ inputs.name ]]`.
fn without_variables(written: &str) -> String {
    let mut parts = written.split('$');
    let mut path = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = match part.as_bytes() {
            [b'[', b'[', ..] => part.split_once("]]").map_or("", |(_, rest)| rest),
            [b'{', ..] => part.split_once('}').map_or("", |(_, rest)| rest),
            _ => part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_'),
        };
        path = path + "**" + rest;
    }
    path
}

/// The local paths under every `include` key, wherever it is: jobs have one under `trigger`.
/// None if one is a `!reference`, which may point into another file.
fn local_includes(documents: &[Node], source: &str) -> Option<Vec<String>> {
    let (mut unsearched, mut includes) = (Vec::from_iter(documents), Vec::new());
    while let Some(node) = unsearched.pop() {
        includes.extend(node.get_all("include"));
        unsearched.extend(node.items().iter().chain(node.entries().iter().map(|(_, value)| value)));
    }
    let mut paths = Vec::new();
    while let Some(node) = includes.pop() {
        if node.has_tag(source, "!reference") {
            return None;
        }
        let texts = |key| node.get_all(key).filter_map(Node::text);
        let is_own = texts("project").any(|project| OWN_PROJECT.contains(&project));
        includes.extend(node.items().iter().chain(node.get_all("local")));
        includes.extend(node.get_all("file").filter(|_| is_own));
        paths.extend(node.text().map(str::to_owned));
        for name in texts("component").filter_map(own_component) {
            paths.extend([
                format!("templates/{name}.yml"),
                format!("templates/{name}/template.yml"),
            ]);
        }
    }
    Some(paths)
}

/// The name in `$CI_SERVER_FQDN/$CI_PROJECT_PATH/name@version`.
fn own_component(address: &str) -> Option<&str> {
    let (_, rest) = OWN_PROJECT.iter().find_map(|project| address.split_once(project))?;
    rest.strip_prefix('/')?.split('@').next()
}
