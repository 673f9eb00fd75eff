//! Everything that can be said about one file before GitLab sees it.

use serde::Serialize;

use super::document::{Document, Kind};
use super::finding::{Check, Finding, Level};
use super::powers::{Mismatch, Need, Powers, ToolKind, named_tools};
use super::{format, routes, tools, variables};
use crate::base::yaml::Node;
use crate::base::{Error, Privilege, RepoPath, Result, text};

/// GitLab's own limit on a flow's definition.
const LARGEST_FLOW: usize = 40 * 1024;
const AGENT_CONFIG: &str = "agent-config.yml";

/// What a charter says about a flow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Grant {
    pub name: String,
    pub privileges: Option<Vec<Privilege>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Flow,
    Agent,
    AgentConfig,
    Unreadable,
}

#[derive(Debug, Serialize)]
pub struct Linted {
    pub file: RepoPath,
    pub kind: FileKind,
    /// `None` for a file that the charter does not name.
    pub declared: Option<Grant>,
    pub schema_valid: bool,
    /// The shortest list of grants that it passes under; `None` if its tools cannot be told.
    pub privileges: Option<Vec<Privilege>>,
    /// Those of them that it may not have.
    pub ungranted: Vec<Privilege>,
    /// The grants that no tool needs.
    pub unused: Vec<Privilege>,
    pub findings: Vec<Finding>,
}

/// Lints a file that the user or the charter says is a flow.
pub fn lint(path: &RepoPath, bytes: &[u8], declared: Option<Grant>) -> Linted {
    let source = text::decode(bytes);
    if path.file_name() == AGENT_CONFIG {
        return lint_config(path, &source);
    }
    lint_document(path, &source, Document::parse(&source), declared)
}

/// Lints a file that turned up in a folder, unless it is something else.
pub fn lint_if_flow(path: &RepoPath, bytes: &[u8]) -> Option<Linted> {
    let source = text::decode(bytes);
    if path.file_name() == AGENT_CONFIG && path.folder().ends_with("duo") {
        return Some(lint_config(path, &source));
    }
    Some(lint_document(path, &source, Document::recognise(path, &source)?, None))
}

impl Linted {
    fn new(path: &RepoPath, kind: FileKind, findings: Vec<Finding>) -> Self {
        Self {
            file: path.clone(),
            kind,
            declared: None,
            schema_valid: findings.is_empty(),
            privileges: None,
            ungranted: Vec::new(),
            unused: Vec::new(),
            findings,
        }
    }

    fn unreadable(path: &RepoPath, source: &str, error: Error) -> Self {
        let place = error.place.map(|place| (place.line.unwrap_or(1), place.column.unwrap_or(1)));
        let remedy = paste_mistake(source).map(str::to_owned).or(error.remedy).unwrap_or_default();
        let finding = Check::Syntax.error_at(place.unwrap_or((1, 1)), error.problem, remedy);
        Self::new(path, FileKind::Unreadable, vec![finding])
    }

    pub fn count(&self, level: Level) -> u64 {
        self.findings.iter().filter(|finding| finding.level == level).count() as u64
    }

    fn check_privileges(&mut self, document: &Document) {
        let powers = Powers::of(document);
        self.privileges = powers.unreadable.is_none().then(|| powers.least());
        let granted = self.declared.as_ref().and_then(|grant| grant.privileges.clone());
        let mcp_granted = granted.iter().flatten().any(|&grant| grant == Privilege::RunMcpTools);
        let named = named_tools(document).unwrap_or_default();
        let unknown: Vec<_> = named
            .iter()
            .filter(|tool| tool.kind != ToolKind::Mcp && tools::privileges(tool.name).is_none())
            .collect();
        for tool in &unknown {
            let may_be_mcp = tool.kind == ToolKind::Either && mcp_granted;
            self.findings.extend(unknown_tool(tool.name, tool.at, may_be_mcp));
        }
        for mismatch in powers.compare(granted.as_deref()) {
            let said_already = match mismatch {
                Mismatch::Unreadable(_) => !self.schema_valid,
                Mismatch::Ungranted(Need { privilege, tool, .. }) => {
                    self.ungranted.push(*privilege);
                    unknown.iter().any(|unknown| unknown.name == tool)
                }
                Mismatch::Unused(grant) => {
                    self.unused.push(grant);
                    false
                }
            };
            if !said_already {
                let at = (mismatch.line().unwrap_or(document.root.line), 1);
                let (problem, remedy) = (mismatch.message(), mismatch.remedy());
                self.findings.push(Check::Privileges.error_at(at, problem, remedy));
            }
        }
        self.ungranted.sort();
        self.ungranted.dedup();
    }
}

fn lint_config(path: &RepoPath, source: &str) -> Linted {
    match Node::parse(source, 0) {
        Ok(root) => Linted::new(path, FileKind::AgentConfig, format::AGENT_CONFIG.check(&root)),
        Err(error) => Linted::unreadable(path, source, error),
    }
}

fn lint_document(
    path: &RepoPath,
    source: &str,
    document: Result<Document>,
    declared: Option<Grant>,
) -> Linted {
    let document = match document {
        Ok(document) => document,
        Err(error) => return Linted { declared, ..Linted::unreadable(path, source, error) },
    };
    let root = &document.root;
    let mut linted = match document.kind {
        Kind::Flow => Linted::new(path, FileKind::Flow, format::FLOW.check(root)),
        Kind::Agent => Linted::new(path, FileKind::Agent, format::AGENT.check(root)),
        Kind::Steps => Linted::new(path, FileKind::Flow, vec![wrong_dialect(root)]),
    };
    linted.declared = declared;
    if document.kind == Kind::Flow {
        // Line ends are not counted twice: the file passes or fails however it was saved.
        let size = source.len() - source.matches("\r\n").count();
        if size > LARGEST_FLOW {
            let problem = format!("the flow has {size} bytes, and GitLab takes {LARGEST_FLOW}");
            linted.findings.push(Check::Size.error_at((1, 1), problem, "shorten its prompts"));
            return linted;
        }
        linted.findings.extend(variables::check(root, source));
        linted.findings.extend(routes::check(root));
    }
    linted.check_privileges(&document);
    linted.findings.sort();
    linted.findings.dedup();
    linted
}

/// Flows are often pasted from a page or a chat, and what that leaves behind is hard to see.
fn paste_mistake(source: &str) -> Option<&'static str> {
    if source.trim_start().starts_with("```") {
        return Some("remove the Markdown fence (```) around the file");
    }
    let spaced = source.contains(":\u{a0}") || source.contains("\n\u{a0}");
    spaced.then_some("replace the no-break spaces (U+00A0) with plain ones")
}

fn wrong_dialect(root: &Node) -> Finding {
    Check::Dialect.error(
        root.entry("trigger").map_or(root, |(key, _)| key),
        "this file is in the `trigger`/`steps` dialect, which GitLab does not accept",
        "rewrite it with `components` and `routers`; the table under \"The trigger and steps \
         dialect\" in docs/flows.md shows what replaces triggers, steps, conditions, retries and \
         schedules",
    )
}

/// If MCP tools are granted, an unknown name is reported only when it looks like a typo of a
/// built-in one.
fn unknown_tool(name: &str, at: &Node, may_be_mcp: bool) -> Option<Finding> {
    let problem = format!("`{name}` is an unknown tool, which GitLab drops silently");
    let likely = text::closest(name, tools::names()).map(|tool| format!("did you mean `{tool}`?"));
    if may_be_mcp {
        return likely.map(|likely| {
            Check::Tools.warning(at, format!("{problem} unless an MCP server has it"), likely)
        });
    }
    let mcp = "an MCP tool needs `run_mcp_tools` among the flow's `privileges` in the charter";
    let remedy = format!("{} {mcp}", likely.as_deref().unwrap_or("remove it;"));
    Some(Check::Tools.error(at, problem, remedy))
}
