//! The part of the GraphQL schema that concerns Duo. Any other field is an error, as in GitLab.

use chrono::DateTime;
use serde_json::{Value, json};

use super::call::{Answer, Call, by_iid, ok};
use super::flows::has_duo;
use super::query::{self, Field};
use super::{auth, views};
use crate::fixtures::duo::Link;
use crate::world::World;
use crate::world::records::SessionRecord;
use crate::world::settings::Version;

/// A value whose fields are worked out only when they are asked for.
#[derive(Clone)]
enum Node {
    Root,
    Project(u64),
    /// An issue or a merge request.
    Topic(u64),
    Link(&'static str, u64),
    Session(u64),
    /// A session and the index of one of its checkpoints.
    Event(u64, usize),
    /// The nodes of one page, and its `pageInfo`.
    Connection(Vec<Node>, Value),
    List(Vec<Node>),
    Plain(Value),
}

enum Failure {
    /// The query does not fit the schema, so there is no data at all.
    Invalid(String),
    /// This field is null, with an error beside the data.
    Denied,
}

const DENIED: &str = "The resource that you are attempting to access does not exist or you don't have permission to perform this action";

pub fn answer(call: &Call) -> Answer {
    let variables = call.params.get("variables").unwrap_or(&Value::Null);
    let fields = query::parse(&call.text("query").unwrap_or_default(), variables);
    let mut resolver = Resolver { call, world: call.world, errors: Vec::new() };
    let fields = fields.ok_or_else(|| "Parse error".to_owned());
    ok(match fields.and_then(|fields| resolver.select(Node::Root, &fields)) {
        Err(message) => {
            json!({"errors": [{"message": message, "extensions": {"code": "undefinedField"}}]})
        }
        Ok(data) if resolver.errors.is_empty() => json!({"data": data}),
        Ok(data) => json!({"data": data, "errors": resolver.errors}),
    })
}

struct Resolver<'a> {
    call: &'a Call<'a>,
    world: &'a World,
    errors: Vec<Value>,
}

impl Resolver<'_> {
    fn select(&mut self, node: Node, fields: &[Field]) -> Result<Value, String> {
        match node {
            Node::Plain(value) if !value.is_object() => return Ok(value),
            Node::List(nodes) => {
                return nodes.into_iter().map(|node| self.select(node, fields)).collect();
            }
            _ if fields.is_empty() => return Err("Field must have selections".to_owned()),
            _ => {}
        }
        let mut object = json!({});
        for field in fields {
            object[&field.alias] = match self.resolve(&node, field) {
                Ok(child) => self.select(child, &field.fields)?,
                Err(Failure::Invalid(message)) => return Err(message),
                Err(Failure::Denied) => {
                    self.errors.push(json!({"message": DENIED, "path": [field.alias]}));
                    Value::Null
                }
            };
        }
        Ok(object)
    }

    fn resolve(&self, node: &Node, field: &Field) -> Result<Node, Failure> {
        let name = field.name.as_str();
        let (kind, found) = match node {
            Node::Root => ("Query", self.root(field)?),
            Node::Project(id) => ("Project", self.project(*id, field)),
            Node::Topic(id) if self.world.issues.get(*id).is_some() => {
                ("WorkItem", self.topic(*id, field))
            }
            Node::Topic(id) => ("MergeRequest", self.topic(*id, field)),
            Node::Session(id) => ("DuoWorkflow", self.session(&self.world.sessions[*id], name)),
            Node::Event(id, index) => ("DuoWorkflowEvent", self.event(*id, *index, name)),
            Node::Link(kind, _) if name == "linkType" => ("", plain(*kind)),
            Node::Link(_, id) if name == "workflow" => ("", Some(Node::Session(*id))),
            Node::Connection(nodes, _) if name == "nodes" => ("", Some(Node::List(nodes.clone()))),
            Node::Connection(_, page) if name == "pageInfo" => ("", plain(page.clone())),
            Node::Plain(value) => ("Object", value.get(name).cloned().map(Node::Plain)),
            _ => ("Object", None),
        };
        found.ok_or_else(|| {
            Failure::Invalid(format!("Field '{name}' doesn't exist on type '{kind}'"))
        })
    }

    fn root(&self, field: &Field) -> Result<Option<Node>, Failure> {
        let (world, user) = (self.world, self.call.user().ok());
        let session = || {
            let found = gid(field, "workflowId", "Ai::DuoWorkflows::Workflow")
                .and_then(|id| world.sessions.get(id));
            found.filter(|session| self.has_duo(session.project)).ok_or(Failure::Denied)
        };
        let topic = |id: Option<u64>| {
            or_null(id.filter(|&id| self.sees(world.topic(id).project)).map(Node::Topic))
        };
        Ok(match field.name.as_str() {
            "currentUser" => plain(user.map(|name| {
                let user = world.user(&name);
                json!({"id": format!("gid://gitlab/User/{}", user.id), "username": name, "bot": user.bot})
            })),
            "project" => {
                let project = world.projects.rows.iter().find(|each| Some(&*each.path) == text(field, "fullPath"));
                or_null(project.filter(|each| self.sees(each.id)).map(|each| Node::Project(each.id)))
            }
            "mergeRequest" => topic(gid(field, "id", "MergeRequest").filter(|&id| world.requests.get(id).is_some())),
            "workItem" => {
                let id = gid(field, "id", "WorkItem").or(gid(field, "id", "Issue"));
                topic(id.filter(|&id| world.issues.get(id).is_some()))
            }
            "duoWorkflowWorkflows" if text(field, "workflowId").is_some() => {
                self.connection(field, vec![Node::Session(session()?.id)])
            }
            "duoWorkflowWorkflows" => self.sessions(field, |each| Some(&each.user) == user.as_ref()),
            "duoWorkflowEvents" => {
                let session = session()?;
                let events = (0..session.session.checkpoints.len()).rev();
                Some(page(field, events.map(|index| Node::Event(session.id, index)).collect(), 1, 5))
            }
            "aiCatalogConfiguredItems" => {
                let project = gid(field, "projectId", "Project").and_then(|id| world.projects.get(id));
                let flows = project.filter(|each| self.has_duo(each.id)).into_iter().flat_map(|each| &each.flows);
                let items = flows.map(|(id, name, account)| {
                    Node::Plain(json!({
                        "id": format!("gid://gitlab/Ai::Catalog::ItemConsumer/{id}"), "enabled": true,
                        "item": {"name": name, "itemType": "FLOW"}, "serviceAccount": {"username": account},
                    }))
                });
                self.connection(field, items.collect())
            }
            _ => None,
        })
    }

    fn project(&self, id: u64, field: &Field) -> Option<Node> {
        let project = &self.world.projects[id];
        let topic = |ids| text(field, "iid").and_then(|iid| by_iid(ids, iid).ok()).map(Node::Topic);
        match field.name.as_str() {
            "id" => plain(format!("gid://gitlab/Project/{id}")),
            "fullPath" => plain(&*project.path),
            "mergeRequest" => or_null(topic(&project.requests)),
            "workItems" => self.connection(field, Vec::from_iter(topic(&project.issues))),
            "duoWorkflowWorkflows" => {
                let after = text(field, "updatedAfter")
                    .and_then(|time| DateTime::parse_from_rfc3339(time).ok());
                self.sessions(field, |each| {
                    each.project == id && after.is_none_or(|time| each.updated_at >= time)
                })
            }
            _ => None,
        }
    }

    fn topic(&self, id: u64, field: &Field) -> Option<Node> {
        let version = self.world.server.version;
        match field.name.as_str() {
            "iid" => plain(self.world.topic(id).iid.to_string()),
            "duoWorkflowLinks" if version == Version::V19 => {
                let links = self
                    .visible(|each| [each.request, each.issue].contains(&Some(id)))
                    .map(|each| {
                        let created =
                            each.request == Some(id) && each.session.link == Link::Created;
                        Node::Link(if created { "CREATED" } else { "SOURCE" }, each.id)
                    });
                self.connection(field, links.collect())
            }
            "duoWorkflows" if version >= Version::V18 => {
                self.sessions(field, |each| each.source_request() == Some(id))
            }
            _ => None,
        }
    }

    fn session(&self, record: &SessionRecord, name: &str) -> Option<Node> {
        let (id, session) = (record.id, &record.session);
        match name {
            "id" => plain(format!("gid://gitlab/Ai::DuoWorkflows::Workflow/{id}")),
            "projectId" => plain(format!("gid://gitlab/Project/{}", record.project)),
            "userId" => plain(format!("gid://gitlab/User/{}", self.world.user(&record.user).id)),
            "status" => plain(session.status.to_uppercase()),
            "agentName" => plain(&*session.flow),
            "title" => plain("A title that the model wrote"),
            "goal" => plain(&*record.goal),
            "workflowDefinition" => plain(&*session.definition),
            "webUrl" => plain(self.world.session_url(id)),
            "archived" => plain(session.archived),
            "lastExecutorLogsUrl" => plain(
                record
                    .job
                    .map(|job| format!("{}/-/jobs/{job}", self.world.web_url(record.project))),
            ),
            "stalled" => plain(false),
            "createdAt" => plain(views::time(record.created_at)),
            "updatedAt" => plain(views::time(record.updated_at)),
            "latestCheckpoint" => {
                or_null(session.checkpoints.len().checked_sub(1).map(|last| Node::Event(id, last)))
            }
            "mergeRequest" => or_null(record.source_request().map(Node::Topic)),
            "workItem" => or_null(record.issue.map(Node::Topic)),
            _ => None,
        }
    }

    fn event(&self, id: u64, index: usize, name: &str) -> Option<Node> {
        let checkpoint =
            || self.world.sessions[id].session.checkpoints[index].clone().of_session(id);
        match name {
            "threadTs" => plain(format!("thread-{id}-{index:04}")),
            "compressedCheckpoint" => plain(checkpoint().compressed()),
            "checkpoint" => plain(checkpoint().json().to_string()),
            _ => None,
        }
    }

    /// Without access a list is empty, and nothing says why.
    fn visible(
        &self,
        wanted: impl Fn(&SessionRecord) -> bool,
    ) -> impl Iterator<Item = &SessionRecord> {
        self.world
            .sessions
            .rows
            .iter()
            .rev()
            .filter(move |each| wanted(each) && self.has_duo(each.project))
    }

    fn sessions(&self, field: &Field, wanted: impl Fn(&SessionRecord) -> bool) -> Option<Node> {
        self.connection(field, self.visible(wanted).map(|each| Node::Session(each.id)).collect())
    }

    fn connection(&self, field: &Field, nodes: Vec<Node>) -> Option<Node> {
        let limit = self.world.server.page_limit.unwrap_or(100);
        Some(page(field, nodes, limit, limit))
    }

    fn sees(&self, project: u64) -> bool {
        auth::admit(self.world, self.call.token.as_ref(), project).is_ok()
    }

    fn has_duo(&self, project: u64) -> bool {
        self.call.user().is_ok_and(|user| has_duo(self.world, project, &user))
    }
}

fn page(field: &Field, nodes: Vec<Node>, default: usize, limit: usize) -> Node {
    let size = field.arguments.get("first").and_then(Value::as_u64);
    let size = size.map_or(default, |size| size as usize).min(limit);
    let start =
        text(field, "after").and_then(|cursor| cursor.strip_prefix("cursor-")?.parse().ok());
    let (start, total) = (start.unwrap_or(0), nodes.len());
    let nodes: Vec<_> = nodes.into_iter().skip(start).take(size).collect();
    let end = start + nodes.len();
    let cursor = (!nodes.is_empty()).then(|| format!("cursor-{end}"));
    Node::Connection(nodes, json!({"hasNextPage": end < total, "endCursor": cursor}))
}

fn text<'a>(field: &'a Field, name: &str) -> Option<&'a str> {
    field.arguments.get(name)?.as_str()
}

fn gid(field: &Field, name: &str, model: &str) -> Option<u64> {
    text(field, name)?.strip_prefix(&format!("gid://gitlab/{model}/"))?.parse().ok()
}

fn plain(value: impl Into<Value>) -> Option<Node> {
    Some(Node::Plain(value.into()))
}

fn or_null(node: Option<Node>) -> Option<Node> {
    node.or(plain(Value::Null))
}
