//! Commits, and what has reported on them.

use chrono::DateTime;
use serde_json::{Value, json};

use super::{Ask, Problem, Resolved, actor, topic};
use crate::github::api::views::time;
use crate::github::world::checks::{app_id, split};

pub fn node(project: u64, sha: &str) -> Value {
    json!({"__typename": "Commit", "$id": project, "oid": sha})
}

pub fn commit(ask: Ask) -> Resolved {
    let (world, project, sha) =
        (&*ask.world, ask.id(), ask.node["oid"].as_str().unwrap_or_default());
    let commit = world.projects[project].git.get(sha);
    let person = |email: &str| json!({"__typename": "GitActor", "email": email, "name": email.split('@').next()});
    Ok(match ask.name {
        "message" => json!(commit.message.trim_end()),
        "committedDate" | "authoredDate" => {
            json!(DateTime::from_timestamp(commit.seconds, 0).map(time))
        }
        "author" => person(&commit.author),
        "committer" => person(&commit.committer),
        "parents" => return ask.connection(commit.parents.clone(), |sha| node(project, sha)),
        "associatedPullRequests" => {
            let found = world.pulls(project).filter(|(topic, pull)| {
                let landed =
                    pull.merged.as_ref().is_some_and(|it| it.commits.iter().any(|it| it == sha));
                landed || (topic.state != "closed" && world.commits_of(topic.id).contains(&sha))
            });
            return topic::list(&ask, found.map(|(topic, _)| topic.id).collect());
        }
        "checkSuites" => {
            return ask.connection(world.suites(project, sha), |suite| {
                let (status, conclusion) = split(suite.state);
                json!({
                    "__typename": "CheckSuite", "databaseId": suite.id, "status": status.to_uppercase(),
                    "conclusion": conclusion.map(str::to_uppercase), "updatedAt": time(suite.updated_at),
                    "app": {"__typename": "App", "slug": suite.app, "databaseId": app_id(&suite.app)},
                })
            });
        }
        "status" => {
            let contexts = world.latest_statuses(project, sha).into_iter().map(|it| {
                json!({
                    "__typename": "StatusContext", "context": it.name, "state": it.state.to_uppercase(),
                    "createdAt": time(it.at), "creator": actor(world, &it.by), "id": format!("SC_{}", it.id),
                })
            });
            let contexts: Vec<_> = contexts.collect();
            (!contexts.is_empty())
                .then(|| json!({"__typename": "Status", "contexts": contexts}))
                .into()
        }
        _ => return Err(Problem::NoSuchField),
    })
}
