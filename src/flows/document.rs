//! Tells a flow or a custom agent from any other file, by its content.

use bstr::ByteSlice;

use super::format::AGENT;
use crate::base::yaml::Node;
use crate::base::{RepoPath, Result, text};

/// No flow can name a tool or call a model without one of these words.
const MARKS: [&str; 5] = ["toolset", "tool_name", "prompt_id", "system_prompt", "service_account"];

/// Escapes and tags can spell a key without its letters appearing.
const ESCAPES: [&str; 7] = ["\\x", "\\u00", "\\U000000", "\\\n", "\\\r", "!binary", ":binary"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Flow,
    Agent,
    /// The `trigger` and `steps` dialect that some guides show and GitLab does not accept.
    Steps,
}

#[derive(Debug)]
pub struct Document {
    pub kind: Kind,
    /// Without the `definition:` wrapper of a catalog entry.
    pub root: Node,
}

impl Document {
    /// `None` for a file that is something else; an error for one that is meant as a flow or an
    /// agent and cannot be parsed.
    pub fn recognise(path: &RepoPath, source: &str) -> Option<Result<Self>> {
        if !may_be_one(path, source.as_bytes()) {
            return None;
        }
        let is_data = is_yaml(path) || path.extension() == "json";
        let in_duo_folder = is_at_home(path);
        match Self::parse(source) {
            Ok(document) => (in_duo_folder || document.is_unmistakable()).then_some(Ok(document)),
            Err(error) => (in_duo_folder || is_data && resembles_one(source)).then_some(Err(error)),
        }
    }

    /// The same for any file. Decoding an image would cost more than all else that is done to it.
    pub fn recognise_bytes(path: &RepoPath, bytes: &[u8]) -> Option<Result<Self>> {
        let is_worth_decoding = text::has_utf16_mark(bytes) || may_be_one(path, bytes);
        is_worth_decoding.then(|| Self::recognise(path, &text::decode(bytes)))?
    }

    /// Parses text that is meant as a flow or an agent, and decides which of them it is.
    pub fn parse(source: &str) -> Result<Self> {
        let mut root = Node::parse(source, 0)?;
        if let Some((key, definition)) = root.entry("definition").filter(|_| !holds_tools(&root)) {
            root = match definition.text() {
                Some(text) => Node::parse(text, key.line).map_err(|error| error.at(key.line, 1))?,
                None => definition.clone(),
            };
        }
        let flow_has = |key| root.get("flow").is_some_and(|flow| flow.has(key));
        let has_steps = root.has("trigger") && root.has("steps");
        let kind = if root.has("components") {
            Kind::Flow
        } else if has_steps || flow_has("steps") || flow_has("agents") {
            Kind::Steps
        } else if holds_tools(&root) {
            Kind::Agent
        } else {
            Kind::Flow
        };
        Ok(Self { kind, root })
    }

    /// Other formats have `components`, `steps` or `system_prompt` too: OpenAPI, Azure Pipelines,
    /// many agent frameworks.
    fn is_unmistakable(&self) -> bool {
        let root = &self.root;
        match self.kind {
            Kind::Flow => {
                root.has("components") && root.has("routers") && root.has("flow")
                    || root.list("components").iter().any(|component| {
                        ["toolset", "tool_name", "prompt_id"].iter().any(|key| component.has(key))
                    })
            }
            Kind::Agent => {
                let known = |key: &Node| key.text().is_some_and(|key| AGENT.has_field(key));
                root.has("system_prompt")
                    && (root.has("public") || root.entries().iter().all(|(key, _)| known(key)))
            }
            Kind::Steps => root.get("trigger").is_some_and(|on| on.has("service_account")),
        }
    }
}

fn may_be_one(path: &RepoPath, source: &[u8]) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| source.contains_str(word));
    is_at_home(path) || has_any(&MARKS) || is_yaml(path) && has_any(&ESCAPES)
}

fn is_yaml(path: &RepoPath) -> bool {
    matches!(path.extension().as_str(), "yml" | "yaml")
}

/// Whether the path alone says that the file is a flow or an agent.
pub fn is_at_home(path: &RepoPath) -> bool {
    let is_in = |folder: &&str| {
        path.as_str().get(..folder.len()).is_some_and(|start| start.eq_ignore_ascii_case(folder))
    };
    [".gitlab/duo/flows/", ".gitlab/duo/agents/"].iter().any(is_in) && is_yaml(path)
}

fn holds_tools(root: &Node) -> bool {
    ["components", "system_prompt", "tools", "mcp_tools", "mcp_servers"].iter().any(|k| root.has(k))
}

/// For YAML that does not parse, such as a Helm template, where only the words are left to go by.
fn resembles_one(source: &str) -> bool {
    let has_key = |key: &str| {
        source.lines().any(|line| {
            let line = line.trim_start_matches([' ', '\t', '-', '"', '\'']);
            line.strip_prefix(key).is_some_and(|rest| rest.starts_with([':', '"', '\'', ' ']))
        })
    };
    let types = ["AgentComponent", "DeterministicStepComponent", "OneOffComponent"];
    source.contains("components") && types.iter().any(|name| source.contains(name))
        || has_key("components") && (has_key("toolset") || has_key("tool_name"))
        || has_key("system_prompt") && has_key("tools") && has_key("name")
}
