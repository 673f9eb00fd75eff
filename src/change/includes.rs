//! The files of a repository that its CI file includes, and that so are CI configuration too.

use std::collections::{BTreeSet, HashMap, HashSet};

use globset::GlobBuilder;
use serde_saphyr::granit_parser::{Event, Parser};

use super::Repo;
use super::objects::Mode;
use crate::base::{Context, Oid, RepoPath, Result, limits, text};

const YAML_ENDINGS: [&str; 2] = [".yml", ".yaml"];
const OWN_PROJECT: [&str; 2] = ["$CI_PROJECT_PATH", "${CI_PROJECT_PATH}"];

/// Everything that `config` includes at the commit, at any depth, whether or not it exists, as
/// `.gitignore` patterns that start with `/`. A variable stands for anything.
///
/// Of a file that is too large or not valid YAML, every YAML file that it mentions counts as
/// included: that protects too much rather than too little, and leaves room for a repair.
pub fn ci_includes(repo: &Repo, at: &Oid, config: &RepoPath) -> Result<Vec<String>> {
    let mut patterns = BTreeSet::new();
    let mut seen = HashSet::from([config.clone()]);
    let mut unread = vec![config.clone()];
    while let Some(path) = unread.pop() {
        let entry = repo.entry(at, &path)?;
        let Some(entry) =
            entry.filter(|entry| !matches!(entry.mode, Mode::Folder | Mode::Submodule))
        else {
            continue;
        };
        let bytes =
            repo.blob(&entry.id, limits::CHANGED_TEXT).map_err(|error| error.in_file(&path))?;
        let source = text::decode(&bytes);
        let is_parsed = entry.mode.is_regular() && source.len() as u64 <= limits::YAML_FILE.max;
        let parsed = is_parsed.then(|| Document::parse(&source)?.includes()).flatten();
        for written in parsed.unwrap_or_else(|| mentions(&source)) {
            for include in Include::parse(&written) {
                if patterns.insert(format!("/{}", include.pattern())) {
                    let files = include.files(repo, at)?;
                    unread.extend(files.into_iter().filter(|file| seen.insert(file.clone())));
                }
            }
        }
    }
    Ok(patterns.into_iter().collect())
}

fn is_yaml(path: &str) -> bool {
    YAML_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
}

fn mentions(source: &str) -> Vec<String> {
    let words = source.split(|c: char| c.is_whitespace() || "\"',[]".contains(c));
    let words = words.map(|word| word.trim_start_matches('{').trim_end_matches('}'));
    words.filter(|word| is_yaml(word)).map(str::to_owned).collect()
}

/// A path from the root in which `*` stands for part of a name, and `**` for any folders.
struct Include(String);

impl Include {
    fn parse(written: &str) -> Vec<Self> {
        if written.contains("://") {
            return Vec::new();
        }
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
        // GitLab includes only files that are named as YAML.
        match path.ends_with('*') {
            true => YAML_ENDINGS.map(|ending| Self(format!("{path}{ending}"))).into(),
            false => is_yaml(&path).then_some(Self(path)).into_iter().collect(),
        }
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
        let glob = GlobBuilder::new(&self.pattern()).literal_separator(true).build();
        let glob = glob.context("cannot read an include of the CI file")?.compile_matcher();
        let paths = repo.list_files(&tree)?.into_iter().map(|file| prefix.clone() + file.as_str());
        Ok(paths.filter(|path| glob.is_match(path)).map(|path| path.as_str().into()).collect())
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

/// Every document of a YAML file. It is as lenient as GitLab about repeated keys and tags, and an
/// alias is the index of its node, so nothing is expanded.
#[derive(Default)]
struct Document(Vec<Node>);

enum Node {
    Text(String),
    List(Vec<usize>),
    /// Keys and values in turn.
    Map(Vec<usize>),
    /// `!reference [...]`, which may point into another file.
    Reference,
}

impl Document {
    fn parse(source: &str) -> Option<Self> {
        let mut nodes = Vec::new();
        let mut anchors = HashMap::new();
        let mut open: Vec<usize> = Vec::new();
        for event in Parser::new_from_str(source) {
            let mut add = |node, anchor| {
                anchors.insert(anchor, nodes.len());
                nodes.push(node);
                nodes.len() - 1
            };
            let (index, opens) = match event.ok()?.0 {
                Event::Scalar { value, anchor_id, .. } => {
                    (add(Node::Text(value.into()), anchor_id), false)
                }
                Event::SequenceStart { anchor_id, tag, .. } => {
                    let node = if tag.is_some() { Node::Reference } else { Node::List(Vec::new()) };
                    (add(node, anchor_id), true)
                }
                Event::MappingStart { anchor_id, .. } => {
                    (add(Node::Map(Vec::new()), anchor_id), true)
                }
                Event::Alias { anchor_id, .. } => (*anchors.get(&anchor_id)?, false),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    open.pop();
                    continue;
                }
                _ => continue,
            };
            if let Some(Node::List(items) | Node::Map(items)) =
                open.last().map(|at| &mut nodes[*at])
            {
                items.push(index);
            }
            open.extend(opens.then_some(index));
        }
        Some(Self(nodes))
    }

    fn text(&self, node: usize) -> Option<&str> {
        match &self.0[node] {
            Node::Text(text) => Some(text),
            _ => None,
        }
    }

    fn values<'a>(&'a self, node: usize, key: &'a str) -> impl Iterator<Item = usize> {
        let items = match &self.0[node] {
            Node::Map(items) => &items[..],
            _ => &[],
        };
        let pairs = items.as_chunks().0.iter();
        pairs.filter(move |[name, _]| self.text(*name) == Some(key)).map(|[_, value]| *value)
    }

    /// The local paths under every `include` key, wherever it is: jobs have one under `trigger`.
    /// None if the file alone does not tell.
    fn includes(&self) -> Option<Vec<String>> {
        let mut unread: Vec<_> =
            (0..self.0.len()).flat_map(|node| self.values(node, "include")).collect();
        let mut seen = HashSet::new();
        let mut paths = Vec::new();
        while let Some(node) = unread.pop() {
            match &self.0[node] {
                _ if !seen.insert(node) => {}
                Node::Reference => return None,
                Node::Text(path) => paths.push(path.clone()),
                Node::List(items) => unread.extend(items),
                Node::Map(_) => {
                    let texts = |key| self.values(node, key).filter_map(|value| self.text(value));
                    unread.extend(self.values(node, "local").chain(self.values(node, "<<")));
                    if texts("project").any(|project| OWN_PROJECT.contains(&project)) {
                        unread.extend(self.values(node, "file"));
                    }
                    for name in texts("component").filter_map(own_component) {
                        paths.push(format!("templates/{name}.yml"));
                        paths.push(format!("templates/{name}/template.yml"));
                    }
                }
            }
        }
        Some(paths)
    }
}

/// The name in `$CI_SERVER_FQDN/$CI_PROJECT_PATH/name@version`.
fn own_component(address: &str) -> Option<&str> {
    let (_, rest) = OWN_PROJECT.iter().find_map(|project| address.split_once(project))?;
    rest.strip_prefix('/')?.split('@').next()
}
