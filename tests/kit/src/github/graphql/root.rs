//! Where queries and mutations start.

use serde_json::{Value, json};

use super::{Ask, Problem, Resolved, node};
use crate::github::Role;

pub fn query(ask: Ask) -> Resolved {
    let world = &*ask.world;
    Ok(match ask.name {
        // Here alone an App keeps its `[bot]`.
        "viewer" => {
            json!({"__typename": "User", "login": ask.user(), "databaseId": world.account(ask.user()).id})
        }
        "repositoryOwner" => {
            let found = world.find_owner(ask.text("login"));
            found.map(|login| super::repository::owner_node(world, login)).into()
        }
        "repository" => {
            let path = format!("{}/{}", ask.text("owner"), ask.text("name"));
            let project =
                world.follow_project(&path).filter(|it| world.role(it.id, ask.user()) > Role::None);
            let missing = || {
                Problem::Failed(
                    "NOT_FOUND",
                    format!("Could not resolve to a Repository with the name '{path}'."),
                )
            };
            node("Repository", project.ok_or_else(missing)?.id)
        }
        "node" => node("PullRequest", pull_request(&ask, &ask.args["id"])?),
        _ => return Err(Problem::NoSuchField),
    })
}

fn pull_request(ask: &Ask, id: &Value) -> Result<u64, Problem> {
    let topic =
        id.as_str().and_then(|id| ask.world.topics.get(id.strip_prefix("PR_")?.parse().ok()?));
    let topic =
        topic.filter(|it| it.pull.is_some() && ask.world.role(it.project, ask.user()) > Role::None);
    let missing = || {
        Problem::Failed(
            "NOT_FOUND",
            format!("Could not resolve to a node with the global id of {id}"),
        )
    };
    Ok(topic.ok_or_else(missing)?.id)
}

pub fn mutation(ask: Ask) -> Resolved {
    let (field, event, absent) = match ask.name {
        "disablePullRequestAutoMerge" => (
            "pullRequestId",
            "AutoMergeDisabledEvent",
            "Can't disable auto-merge for this pull request.",
        ),
        "dequeuePullRequest" => {
            ("id", "RemovedFromMergeQueueEvent", "The pull request is not in the merge queue.")
        }
        _ => return Err(Problem::NoSuchField),
    };
    let (id, user) = (pull_request(&ask, &ask.args["input"][field])?, ask.user().to_owned());
    let world = ask.world;
    if world.tokens[ask.token].read_only
        || world.role(world.topics[id].project, &user) < Role::Write
    {
        return Err(Problem::Failed(
            "FORBIDDEN",
            "Resource not accessible by integration".to_owned(),
        ));
    }
    let pull = world.pull_mut(id);
    let was = if field == "id" { pull.queued.take() } else { pull.auto_merge.take() };
    was.ok_or(Problem::Failed("UNPROCESSABLE", absent.to_owned()))?;
    world.add_event(id, event, &user);
    Ok(json!({
        "__typename": format!("{}{}Payload", ask.name[..1].to_uppercase(), &ask.name[1..]),
        "clientMutationId": null, "pullRequest": node("PullRequest", id), "mergeQueueEntry": null,
    }))
}
