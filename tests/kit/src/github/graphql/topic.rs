//! Issues, pull requests and their timelines.

use serde_json::{Value, json};

use super::{Ask, Problem, Resolved, actor, commit, repository};
use crate::github::Role;
use crate::github::api::views::{time, with};
use crate::github::world::World;
use crate::github::world::records::{COMMENT, Event, REVIEW};

/// A pull request lists no more commits than this.
const MOST_COMMITS: usize = 250;

pub fn node(world: &World, id: u64) -> Value {
    super::node(if world.topics[id].pull.is_some() { "PullRequest" } else { "Issue" }, id)
}

/// Those of the pull requests that pass the filters, in the order asked for.
pub fn list(ask: &Ask, mut ids: Vec<u64>) -> Resolved {
    let world = &*ask.world;
    ids.retain(|&id| {
        let (topic, pull) = (&world.topics[id], world.pull(id));
        ask.allows("states", &topic.state.to_uppercase())
            && ask.allows("baseRefName", &pull.base)
            && ask.allows("headRefName", &pull.branch)
            && (ask.args["labels"].is_null()
                || topic.labels.iter().any(|it| ask.allows("labels", it)))
    });
    if ask.args["orderBy"]["field"] == "UPDATED_AT" {
        ids.sort_by_key(|&id| world.topics[id].updated_at);
    }
    ask.connection(ids, |&id| node(world, id))
}

fn is_visible(ask: &Ask, topic: u64) -> bool {
    ask.world.role(ask.world.topics[topic].project, ask.user()) > Role::None
}

pub fn issue(ask: Ask) -> Resolved {
    let (world, id) = (&*ask.world, ask.id());
    match ask.name {
        "id" => Ok(json!(format!("I_{id}"))),
        "closedByPullRequestsReferences" => {
            let closers = world.topics.rows.iter().filter(|it| {
                it.pull.is_some()
                    && world.closed_by(it.id).contains(&id)
                    && (it.state != "closed" || ask.args["includeClosedPrs"] == true)
                    && is_visible(&ask, it.id)
            });
            ask.connection(closers.collect(), |it| node(world, it.id))
        }
        _ => either(ask),
    }
}

pub fn pull_request(ask: Ask) -> Resolved {
    let id = ask.id();
    match ask.name {
        "mergeStateStatus" => return Ok(json!(ask.world.merge_state(id))),
        "mergeable" if ask.world.pull(id).mergeability_unknown => return Ok(json!("UNKNOWN")),
        "mergeable" => {
            return Ok(json!(if ask.world.has_conflict(id) { "CONFLICTING" } else { "MERGEABLE" }));
        }
        _ => {}
    }
    let world = &*ask.world;
    let (project, pull) = (world.topics[id].project, world.pull(id));
    let source = &world.projects[pull.fork.unwrap_or(project)];
    Ok(match ask.name {
        "id" => json!(format!("PR_{id}")),
        "isDraft" => json!(pull.draft),
        "isCrossRepository" => json!(pull.fork.is_some()),
        "headRepository" => super::node("Repository", source.id),
        "headRepositoryOwner" => repository::owner_node(world, source.owner()),
        "headRefName" => json!(pull.branch),
        "headRefOid" => json!(pull.head),
        "baseRefName" => json!(pull.base),
        "baseRefOid" => json!(pull.base_sha),
        "baseRef" => repository::git_ref(world, project, &pull.base),
        "autoMergeRequest" => {
            let view = |by: &String| json!({"__typename": "AutoMergeRequest", "enabledBy": actor(world, by)});
            pull.auto_merge.as_ref().map(view).into()
        }
        "isInMergeQueue" => json!(pull.queued.is_some()),
        "isMergeQueueEnabled" => json!(world.has_queue(id)),
        "stack" => {
            pull.stack.map(|size| json!({"__typename": "PullRequestStack", "size": size})).into()
        }
        "merged" => json!(pull.merged.is_some()),
        "mergedAt" => json!(pull.merged.as_ref().map(|it| time(it.at))),
        "mergedBy" => pull.merged.as_ref().map(|it| actor(world, &it.user)).into(),
        "mergeCommit" => pull.landed().map(|sha| commit::node(project, sha)).into(),
        "reviewDecision" => json!(world.review_decision(id)),
        "reviews" => {
            return ask.connection(world.topics[id].events(REVIEW).collect(), |it| event(&ask, it));
        }
        "latestOpinionatedReviews" => {
            let mut opinions = world.opinions(id);
            opinions.retain(|it| {
                ask.args["writersOnly"] != true || world.role(project, &it.author) >= Role::Write
            });
            return ask.connection(opinions, |it| event(&ask, it));
        }
        "closingIssuesReferences" => {
            let issues = world.closed_by(id).iter().filter(|&&issue| is_visible(&ask, issue));
            return ask.connection(issues.collect(), |&&issue| node(world, issue));
        }
        "commits" => {
            let all = world.commits_of(id);
            let view = |sha: &&str| json!({"__typename": "PullRequestCommit", "commit": commit::node(project, sha)});
            let page = ask.connection(all.iter().copied().take(MOST_COMMITS).collect(), view)?;
            with(page, json!({"totalCount": all.len()}))
        }
        _ => return either(ask),
    })
}

fn either(ask: Ask) -> Resolved {
    let (world, topic) = (&*ask.world, &ask.world.topics[ask.id()]);
    Ok(match ask.name {
        "number" => json!(topic.number),
        "fullDatabaseId" => json!(topic.id.to_string()),
        "title" => json!(topic.title),
        "body" => json!(topic.body),
        "url" => json!(world.topic_url(topic.id)),
        "state" => json!(topic.state.to_uppercase()),
        "closed" => json!(topic.state != "open"),
        "author" => actor(world, &topic.author),
        "createdAt" => json!(time(topic.created_at)),
        "updatedAt" => json!(time(topic.updated_at)),
        "closedAt" => json!(topic.closed_at.map(time)),
        "repository" => super::node("Repository", topic.project),
        "labels" => {
            return ask.connection(topic.labels.clone(), |name| {
                json!({"__typename": "Label", "id": format!("LA_{name}"), "name": name, "description": null, "color": "ededed"})
            });
        }
        "comments" => return ask.connection(topic.events(COMMENT).collect(), |it| event(&ask, it)),
        "timelineItems" => {
            let wanted = topic.timeline.iter().filter(|it| {
                ask.allows("itemTypes", &item_type(it.kind))
                    && (it.source == 0 || is_visible(&ask, it.source))
            });
            // `totalCount` takes no notice of `itemTypes`.
            let wanted: Vec<_> = wanted.collect();
            let counts = json!({"totalCount": topic.timeline.len(), "filteredCount": wanted.len()});
            with(ask.connection(wanted, |it| event(&ask, it))?, counts)
        }
        _ => return Err(Problem::NoSuchField),
    })
}

/// `IssueComment` as `ISSUE_COMMENT`.
fn item_type(kind: &str) -> String {
    let marked = kind
        .chars()
        .flat_map(|it| [it.is_uppercase().then_some('_'), Some(it.to_ascii_uppercase())]);
    marked.flatten().skip(1).collect()
}

fn event(ask: &Ask, event: &Event) -> Value {
    let (world, topic) = (&*ask.world, ask.id());
    let by = actor(world, &event.author);
    let edited = event.edited.as_ref().filter(|_| !world.server.hide_edits);
    let more = match event.kind {
        COMMENT | REVIEW => json!({
            "fullDatabaseId": event.id.to_string(), "author": by, "body": event.body,
            "lastEditedAt": edited.map(|(_, at)| time(*at)), "includesCreatedEdit": edited.is_some(),
            "editor": edited.map(|(editor, _)| actor(world, editor)),
            "updatedAt": time(edited.map_or(event.created_at, |(_, at)| *at)),
            "url": format!("{}#issuecomment-{}", world.topic_url(topic), event.id),
            "authorCanPushToRepository": world.role(world.topics[topic].project, &event.author) >= Role::Write,
            "authorAssociation": "NONE", "isMinimized": false, "minimizedReason": null,
            "reactionGroups": [], "viewerDidAuthor": event.author == ask.user(),
            "state": event.state, "submittedAt": time(event.created_at),
            "commit": commit::node(world.topics[topic].project, &event.commit),
        }),
        "CrossReferencedEvent" => json!({
            "actor": by, "source": node(world, event.source), "target": node(world, topic),
            "willCloseTarget": world.closed_by(event.source).contains(&topic),
        }),
        "ReviewDismissedEvent" => {
            let (id, before) = event.dismissed.expect("it names a review");
            let review = world.topics[topic].events(REVIEW).find(|it| it.id == id);
            let review = review.map(|it| self::event(ask, it));
            json!({"actor": by, "previousReviewState": before, "review": review})
        }
        "ConnectedEvent" => {
            json!({"actor": by, "source": node(world, topic), "subject": node(world, event.source)})
        }
        _ => json!({"actor": by}),
    };
    with(
        json!({"__typename": event.kind, "id": format!("E_{}", event.id), "createdAt": time(event.created_at)}),
        more,
    )
}
