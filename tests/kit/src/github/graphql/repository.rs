//! Repositories and their owners.

use serde_json::{Value, json};

use super::{Ask, Problem, Resolved, commit, node, topic};
use crate::github::api::views::time;
use crate::github::world::World;
use crate::github::{Deployment, Release, Role};

pub fn owner_node(world: &World, login: &str) -> Value {
    let kind = if world.find_account(login).is_some() { "User" } else { "Organization" };
    json!({"__typename": kind, "login": login, "id": format!("O_{login}")})
}

pub fn owner(ask: Ask) -> Resolved {
    if ask.name != "repositories" {
        return Err(Problem::NoSuchField);
    }
    let own = ask.world.projects.rows.iter().filter(|it| {
        ask.node["login"] == it.owner()
            && ask.world.role(it.id, ask.user()) > Role::None
            && ask.args["isArchived"].as_bool().is_none_or(|wanted| wanted == it.settings.archived)
    });
    ask.connection(own.collect(), |project| node("Repository", project.id))
}

pub fn repository(ask: Ask) -> Resolved {
    let (world, id) = (&*ask.world, ask.id());
    let project = &world.projects[id];
    let allows = |method| json!(project.settings.merge_methods.contains(&method));
    Ok(match ask.name {
        "id" => json!(format!("R_{id}")),
        "databaseId" => json!(id),
        "name" => json!(project.name()),
        "nameWithOwner" => json!(project.path),
        "owner" => owner_node(world, project.owner()),
        "url" => json!(world.web_url(id)),
        "isArchived" => json!(project.settings.archived),
        "isPrivate" => json!(!project.settings.public),
        "mergeCommitAllowed" => allows("merge"),
        "squashMergeAllowed" => allows("squash"),
        "rebaseMergeAllowed" => allows("rebase"),
        "autoMergeAllowed" => json!(project.settings.auto_merge),
        "defaultBranchRef" => git_ref(world, id, &project.settings.default_branch),
        "ref" => git_ref(world, id, ask.text("qualifiedName")),
        "refs" => {
            let all = project.git.refs_under(ask.text("refPrefix")).collect();
            return ask.connection(all, |(name, sha)| {
                json!({"__typename": "Ref", "name": name, "target": commit::node(id, sha)})
            });
        }
        "object" => {
            let name = ask.args["oid"].as_str().unwrap_or(ask.text("expression"));
            project.git.resolve(name).map(|sha| commit::node(id, &sha)).into()
        }
        "pullRequests" => return topic::list(&ask, world.pulls(id).map(|(it, _)| it.id).collect()),
        "pullRequest" => numbered(&ask, "a PullRequest", Some(true))?,
        "issue" => numbered(&ask, "an Issue", Some(false))?,
        "issueOrPullRequest" => numbered(&ask, "an issue or pull request", None)?,
        "release" => {
            let found =
                project.releases.iter().find(|it| it.tag == ask.text("tagName") && !it.draft);
            found.map(|it| release(world, id, it)).into()
        }
        "releases" => {
            return ask.connection(project.releases.iter().collect(), |it| release(world, id, it));
        }
        "deployments" => {
            let found =
                project.deployments.iter().filter(|it| ask.allows("environments", &it.environment));
            return ask.connection(found.collect(), |it| deployment(world, id, it));
        }
        _ => return Err(Problem::NoSuchField),
    })
}

fn numbered(ask: &Ask, what: &str, is_pull: Option<bool>) -> Resolved {
    let number = ask.args["number"].as_u64().unwrap_or_default();
    let found = ask.world.find_topic(ask.id(), number);
    let found = found.filter(|it| is_pull.is_none_or(|wanted| wanted == it.pull.is_some()));
    let missing = || {
        Problem::Failed(
            "NOT_FOUND",
            format!("Could not resolve to {what} with the number of {number}."),
        )
    };
    Ok(topic::node(ask.world, found.ok_or_else(missing)?.id))
}

/// `refUpdateRule` knows only classic protection.
pub fn git_ref(world: &World, id: u64, name: &str) -> Value {
    let project = &world.projects[id];
    let Some(sha) = project.git.branch(name).cloned().or_else(|| project.git.resolve(name)) else {
        return Value::Null;
    };
    let name = name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/");
    let rule = Some(&project.settings.protection).filter(|it| it.covers(name)).map(|rules| {
        json!({
            "__typename": "RefUpdateRule", "requiresLinearHistory": rules.linear_history,
            "requiredApprovingReviewCount": rules.approvals,
            "requiredStatusCheckContexts": Vec::from_iter(rules.required_checks.iter().map(|it| it.0)),
        })
    });
    json!({"__typename": "Ref", "name": name, "target": commit::node(id, &sha), "refUpdateRule": rule})
}

fn release(world: &World, project: u64, release: &Release) -> Value {
    json!({
        "__typename": "Release", "tagName": release.tag, "name": release.name,
        "description": release.body, "isDraft": release.draft, "isPrerelease": false,
        "url": format!("{}/releases/tag/{}", world.web_url(project), release.tag),
        "createdAt": time(release.at), "publishedAt": (!release.draft).then(|| time(release.at)),
        "tagCommit": world.projects[project].git.tag(&release.tag).map(|sha| commit::node(project, sha)),
    })
}

fn deployment(world: &World, project: u64, it: &Deployment) -> Value {
    let state = it.state.to_uppercase();
    json!({
        "__typename": "Deployment", "databaseId": it.id, "commitOid": it.sha,
        "ref": git_ref(world, project, &it.branch), "environment": it.environment,
        "state": if state == "SUCCESS" { "ACTIVE" } else { &state },
        "createdAt": time(it.at), "updatedAt": time(it.at),
        "latestStatus": {"__typename": "DeploymentStatus", "state": state, "logUrl": it.job.map(|job| world.job_url(job))},
    })
}
