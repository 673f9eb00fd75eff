//! The privileges that a flow's tools need, against those that a charter grants it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::document::{Document, Kind};
use super::tools;
use crate::base::yaml::{Node, Value};
use crate::base::{Error, Privilege, RepoPath, Result};

/// What one flow or custom agent can do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Powers {
    /// In the order of the file, each pair of tool and privilege once.
    pub needs: Vec<Need>,
    /// Why the tools could not be told. Such a flow may hold any power.
    pub unreadable: Option<Error>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub privilege: Privilege,
    pub tool: String,
    pub line: u64,
}

/// One way in which a flow and its grants disagree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mismatch<'a> {
    Unreadable(&'a Error),
    Ungranted(&'a Need),
    Unused(Privilege),
}

/// `None` for a file that is neither a flow nor a custom agent.
pub fn powers(path: &RepoPath, bytes: &[u8]) -> Option<Powers> {
    Some(match Document::recognise_bytes(path, bytes)? {
        Ok(document) => Powers::of(&document),
        Err(error) => Powers::unknown(error),
    })
}

impl Powers {
    pub fn unknown(why: Error) -> Self {
        Self { needs: Vec::new(), unreadable: Some(why) }
    }

    pub(super) fn of(document: &Document) -> Self {
        named_tools(document).map_or_else(Self::unknown, |named| Self::needed_by(&named))
    }

    fn needed_by(named: &[NamedTool<'_>]) -> Self {
        let mut seen = BTreeSet::new();
        let mut needs: Vec<Need> = named
            .iter()
            .flat_map(|tool| tool.privileges().iter().map(move |&privilege| (privilege, tool)))
            .filter(|(privilege, tool)| seen.insert((*privilege, tool.name)))
            .map(|(privilege, tool)| Need { privilege, tool: tool.name.into(), line: tool.at.line })
            .collect();
        if needs.iter().any(|need| covers(Privilege::ReadWriteGitlab, need.privilege)) {
            for need in needs.iter_mut().filter(|need| need.tool == tools::IN_BOTH_READ_GROUPS) {
                need.privilege = Privilege::ReadOnlyGitlab;
            }
        }
        Self { needs, unreadable: None }
    }

    /// If the charter lists no privileges (`None`), only the dangerous ones in [`reserved_power`]
    /// are refused.
    pub fn compare(&self, granted: Option<&[Privilege]>) -> Vec<Mismatch<'_>> {
        if let Some(error) = &self.unreadable {
            return vec![Mismatch::Unreadable(error)];
        }
        let allowed = |needed| match granted {
            Some(granted) => granted.iter().any(|&grant| covers(grant, needed)),
            None => reserved_power(needed).is_none(),
        };
        let ungranted = self.needs.iter().filter(|need| !allowed(need.privilege));
        let is_used = |grant| self.needs.iter().any(|need| need.privilege == grant);
        let unused = granted.into_iter().flatten().filter(|&&grant| !is_used(grant));
        ungranted.map(Mismatch::Ungranted).chain(unused.copied().map(Mismatch::Unused)).collect()
    }

    /// The shortest list of grants under which the flow passes.
    pub fn least(&self) -> Vec<Privilege> {
        let all: BTreeSet<_> = self.needs.iter().map(|need| need.privilege).collect();
        let implied = |one| all.iter().any(|&other| other != one && covers(other, one));
        all.iter().copied().filter(|&privilege| !implied(privilege)).collect()
    }
}

impl Mismatch<'_> {
    pub fn line(&self) -> Option<u64> {
        match self {
            Self::Unreadable(error) => error.place.as_ref().and_then(|place| place.line),
            Self::Ungranted(need) => Some(need.line),
            Self::Unused(_) => None,
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Unreadable(error) => {
                format!("the flow's tools cannot be told: {}", error.problem)
            }
            Self::Ungranted(Need { privilege, tool, .. }) => {
                let power = reserved_power(*privilege).map(|power| format!(" {power} and"));
                let power = power.unwrap_or_default();
                format!("`{tool}`{power} needs `{privilege}`, which the charter does not grant")
            }
            Self::Unused(grant) => format!("the charter grants `{grant}`, which no tool needs"),
        }
    }

    pub fn remedy(&self) -> String {
        match self {
            Self::Unreadable(error) => {
                error.remedy.clone().unwrap_or_else(|| "run `charter flows lint` on it".into())
            }
            Self::Ungranted(need) => format!(
                "remove the tool, or have an owner add `{}` to this flow's `privileges` in the \
                 charter first",
                need.privilege
            ),
            Self::Unused(grant) => match reading_half(*grant) {
                Some(half) => format!("remove the grant, or make it `{half}` if the flow reads"),
                None => "remove it from this flow's `privileges` in the charter".into(),
            },
        }
    }
}

/// What a tool can do with a privilege that no flow has unless the charter grants it.
fn reserved_power(privilege: Privilege) -> Option<&'static str> {
    use Privilege::*;
    match privilege {
        RunCommands => Some("gives a shell"),
        RunMcpTools => Some("is no built-in tool, so it can only be an MCP tool"),
        StartFlows => Some("starts other flows"),
        UpdateMergeRequests => Some("can update a merge request"),
        DismissVulnerabilities => Some("can dismiss or re-rate a vulnerability"),
        ReadOnlyFiles | ReadWriteFiles | ReadOnlyGitlab | ReadWriteGitlab | UseGit => None,
    }
}

fn reading_half(privilege: Privilege) -> Option<Privilege> {
    match privilege {
        Privilege::ReadWriteFiles => Some(Privilege::ReadOnlyFiles),
        Privilege::ReadWriteGitlab => Some(Privilege::ReadOnlyGitlab),
        _ => None,
    }
}

pub(super) fn covers(grant: Privilege, needed: Privilege) -> bool {
    grant == needed || reading_half(grant) == Some(needed)
}

pub(super) struct NamedTool<'a> {
    pub name: &'a str,
    pub at: &'a Node,
    pub kind: ToolKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ToolKind {
    BuiltIn,
    Mcp,
    /// A flow's toolset names both kinds alike.
    Either,
}

impl NamedTool<'_> {
    fn privileges(&self) -> &'static [Privilege] {
        match (self.kind, tools::privileges(self.name)) {
            (ToolKind::Mcp, _) | (ToolKind::Either, None) => &[Privilege::RunMcpTools],
            (_, privileges) => privileges.unwrap_or_default(),
        }
    }
}

/// Every place where the document names a tool, or the first place where that cannot be told.
pub(super) fn named_tools(document: &Document) -> Result<Vec<NamedTool<'_>>> {
    let root = &document.root;
    let mut named = Vec::new();
    match document.kind {
        Kind::Steps => {
            return Err(unclear(root, "GitLab does not accept the `trigger` and `steps` dialect"));
        }
        Kind::Agent => {
            for tool in listed(root, "tools")? {
                named.push(name(tool, ToolKind::BuiltIn)?);
            }
            for tool in listed(root, "mcp_tools")? {
                named.push(name(tool, ToolKind::Mcp)?);
            }
            if let Some(at) = listed(root, "mcp_servers")?.first() {
                named.push(NamedTool { name: "mcp_servers", at, kind: ToolKind::Mcp });
            }
        }
        Kind::Flow => {
            if let Some((key, _)) = root.entry("include") {
                return Err(unclear(key, "`include` brings in agents whose tools are not here"));
            }
            if !root.has("components") {
                return Err(unclear(root, "it has no `components`"));
            }
            for component in listed(root, "components")? {
                if component.entries().is_empty() {
                    return Err(unclear(component, "a component is not a map"));
                }
                if let Some(tool) = component.get("tool_name") {
                    named.push(name(tool, ToolKind::Either)?);
                }
                for item in listed(component, "toolset")? {
                    if item.entries().is_empty() {
                        named.push(name(item, ToolKind::Either)?);
                    }
                    for (tool, _pinned_arguments) in item.entries() {
                        named.push(name(tool, ToolKind::Either)?);
                    }
                }
            }
        }
    }
    Ok(named)
}

fn listed<'a>(map: &'a Node, key: &str) -> Result<&'a [Node]> {
    match map.get(key) {
        Some(node) if !matches!(node.value, Value::List(_) | Value::Null) => {
            Err(unclear(node, &format!("`{key}` is not a list")))
        }
        _ => Ok(map.list(key)),
    }
}

fn name(at: &Node, kind: ToolKind) -> Result<NamedTool<'_>> {
    let name = at.text().ok_or_else(|| unclear(at, "a tool is not given by its name"))?;
    Ok(NamedTool { name, at, kind })
}

fn unclear(node: &Node, why: &str) -> Error {
    Error::new(why).at(node.line, node.column)
}
