//! Merge requests, approvals and merge trains.

use serde_json::{Value, json};

use super::call::*;
use super::{topics, views};
use crate::net::message::Response;
use crate::world::World;
use crate::world::merging::Ask;
use crate::world::records::{MergeOutcome, RequestRecord};
use crate::world::settings::{ApprovalRule, Role, Version};
use crate::world::store::sha1;

pub fn route(call: &mut Call, route: &[&str]) -> Answer {
    let ids = &call.world.projects[call.project].requests;
    match (call.method(), route) {
        ("GET", ["merge_requests"]) => list(call, ids.iter().copied()),
        ("POST", ["merge_requests"]) => create(call),
        ("GET", ["merge_requests", iid, route @ ..]) => read(call, by_iid(ids, iid)?, route),
        (_, ["merge_requests", iid, route @ ..]) => write(call, by_iid(ids, iid)?, route),
        _ if call.world.server.free_tier => Err(no_route()),
        ("POST", ["merge_trains", "merge_requests", iid]) => join_train(call, by_iid(ids, iid)?),
        ("GET", ["merge_trains", "merge_requests", iid]) => {
            train_car(call.world, by_iid(ids, iid)?).map_or(Err(missing()), ok)
        }
        _ => Err(no_route()),
    }
}

pub fn list(call: &Call, ids: impl Iterator<Item = u64>) -> Answer {
    let labels = call.list("labels");
    let requests = ids.map(|id| &call.world.requests[id]).filter(|request| {
        let topic = &request.topic;
        (call.allows("state", topic.state) || call.allows("state", "all"))
            && call.allows("source_branch", &request.source_branch)
            && call.allows("target_branch", &request.target_branch)
            && call.allows("author_username", &topic.author)
            && call.allows("wip", if request.draft { "yes" } else { "no" })
            && call.within("updated", topic.updated_at)
            && call.within("created", topic.created_at)
            && labels.iter().all(|label| topic.labels.contains(label))
    });
    let mut requests: Vec<_> = requests.collect();
    let order = call.text("order_by");
    requests.sort_by_key(|request| match order.as_deref() {
        Some("updated_at") => Some(request.topic.updated_at),
        Some("merged_at") => request.merged.as_ref().map(|merged| merged.at),
        _ => Some(request.topic.created_at),
    });
    call.page(call.sorted(requests, "desc"), |each| {
        views::listed_request(call.world, each.topic.id)
    })
}

fn create(call: &mut Call) -> Answer {
    let user = call.user_with(Role::Developer)?;
    let (source_branch, target_branch) =
        (call.required("source_branch")?, call.required("target_branch")?);
    let project = &call.world.projects[call.project];
    let absent = || Response::error(400, json!({"source_branch": ["does not exist"]}));
    let head = project.git.branch(&source_branch).ok_or_else(absent)?.clone();
    let twin = project.requests.iter().map(|&id| &call.world.requests[id]).find(|each| {
        (each.topic.state, &each.source_branch, &each.target_branch)
            == ("opened", &source_branch, &target_branch)
    });
    if let Some(twin) = twin {
        let message = format!(
            "Another open merge request already exists for this source branch: !{}",
            twin.topic.iid
        );
        return Err(Response::error(409, json!([message])));
    }
    let title = call.required("title")?;
    let mut topic = call.world.new_topic(call.project, &title, &user);
    topic.description = call.text("description").unwrap_or_default();
    let (source_project, pusher) = (call.project, user);
    let record = RequestRecord {
        topic,
        source_project,
        source_branch,
        target_branch,
        pusher,
        ..RequestRecord::default()
    };
    let id = call.world.add_request(record, &head);
    created(views::request(call.world, id))
}

fn read(call: &mut Call, id: u64, route: &[&str]) -> Answer {
    if route.is_empty() {
        return single(call, id);
    }
    let world = &*call.world;
    let (request, git) = (&world.requests[id], world.git_of(id));
    match route {
        ["closes_issues"] => {
            let visible = world.closed_by(id).iter().filter(|&&issue| {
                super::auth::admit(world, call.token.as_ref(), world.issues[issue].project).is_ok()
            });
            let own = visible.map(|&issue| views::issue(world, issue));
            let external = request.closes_external.iter();
            let external =
                external.map(|key| json!({"id": key, "title": format!("External Issue {key}")}));
            call.page(own.chain(external), |issue| issue)
        }
        ["related_issues"] => call.page(&request.closes, |&issue| views::issue(world, issue)),
        ["pipelines"] => {
            call.page(world.pipelines_of(id).into_iter().rev(), |id| views::pipeline_row(world, id))
        }
        ["commits"] => call.page(git.between(&request.version().base, request.sha()), |commit| {
            views::commit(world, call.project, commit)
        }),
        ["versions"] => call.page(request.versions.iter().enumerate().rev(), |(index, version)| {
            let (old, new) = (&git.get(&version.base).files, &git.get(&version.head).files);
            let paths =
                new.keys().chain(old.keys()).map(|path| (path, old.get(path), new.get(path)));
            let patch: Vec<_> = paths.filter(|(_, old, new)| old != new).collect();
            json!({
                "id": id * 100 + index as u64, "merge_request_id": id, "state": "collected",
                "head_commit_sha": version.head, "base_commit_sha": version.base,
                "start_commit_sha": version.start, "created_at": views::time(version.at),
                "patch_id_sha": sha1(format!("{patch:?}").as_bytes()),
            })
        }),
        ["approvals"] => ok(approvals(world, id)),
        ["approval_state"] if !world.server.free_tier => {
            let rules =
                world.approval_state(id).into_iter().enumerate().map(|(index, (rule, by))| {
                    let users: Vec<_> = by.iter().map(|user| views::user(world, user)).collect();
                    let state =
                        json!({"approved": by.len() >= rule.required, "approved_by": users});
                    views::with(approval_rule(world, index, rule), state)
                });
            ok(json!({"approval_rules_overwritten": false, "rules": rules.collect::<Value>()}))
        }
        _ => Err(no_route()),
    }
}

/// Only a read by someone who can update the request checks whether it can be merged.
fn single(call: &mut Call, id: u64) -> Answer {
    if call.role() >= Role::Developer {
        let status = call.world.merge_status(id);
        let request = &mut call.world.requests[id];
        request.checked_status = Some(if request.checking_for > 0 { "checking" } else { status });
        request.checking_for = request.checking_for.saturating_sub(1);
    }
    let target = &call.world.requests[id].target_branch;
    let can_merge =
        call.user().is_ok_and(|user| call.world.may_merge_into(call.project, target, &user));
    ok(views::with(views::request(call.world, id), json!({"user": {"can_merge": can_merge}})))
}

fn write(call: &mut Call, id: u64, route: &[&str]) -> Answer {
    let user = call.user()?;
    let request = &call.world.requests[id];
    match (call.method(), route) {
        ("PUT", []) => {
            topics::update(call, id)?;
            if let Some(branch) = call.text("target_branch") {
                call.world.retarget(id, &branch, &user);
            }
            single(call, id)
        }
        ("PUT", ["merge"]) => ask(call, id, false).and_then(|()| single(call, id)),
        ("POST", ["cancel_merge_when_pipeline_succeeds"]) => {
            let merger = call.world.may_merge_into(call.project, &request.target_branch, &user);
            if !merger && request.topic.author != user {
                return Err(unauthorized());
            }
            created(match call.world.disarm(id, &user) {
                true => json!({"status": "success"}),
                false => {
                    json!({"status": "error", "message": "Can't cancel the automatic merge", "http_status": 406})
                }
            })
        }
        ("POST", ["approve"]) => {
            if call.text("sha").is_some_and(|sha| sha != request.sha()) {
                return Err(head_moved(request.sha()));
            }
            let may = call.role() >= Role::Developer && request.topic.state == "opened";
            if !(may && call.world.set_approval(id, &user, true)) {
                return Err(unauthorized());
            }
            created(approvals(call.world, id))
        }
        ("POST", ["unapprove"]) => match call.world.set_approval(id, &user, false) {
            true => created(approvals(call.world, id)),
            false => Err(missing()),
        },
        _ => Err(no_route()),
    }
}

fn ask(call: &mut Call, id: u64, train: bool) -> Result<(), Response> {
    let old_name = if train { "when_pipeline_succeeds" } else { "merge_when_pipeline_succeeds" };
    let knows_new_name = call.world.server.version > Version::V17;
    let ask = Ask {
        user: &call.user()?,
        sha: call.text("sha"),
        auto_merge: call.flag(old_name) || (knows_new_name && call.flag("auto_merge")),
        squash: call.flag("squash"),
        train,
        params: &call.params,
    };
    let MergeOutcome::Refused(status) = call.world.ask_to_merge(id, ask) else { return Ok(()) };
    Err(match status {
        400 => Response::error(400, "SHA must be provided when merging"),
        401 => unauthorized(),
        409 => head_moved(call.world.requests[id].sha()),
        422 => Response::error(422, "Branch cannot be merged"),
        _ if train => Response::error(400, "Failed to merge"),
        _ => Response::error(405, "405 Method Not Allowed"),
    })
}

fn head_moved(head: &str) -> Response {
    Response::error(409, format!("SHA does not match HEAD of source branch: {head}"))
}

fn join_train(call: &mut Call, id: u64) -> Answer {
    if !call.world.settings_of(id).merge_trains {
        return Err(Response::error(400, "Failed to merge"));
    }
    ask(call, id, true)?;
    call.world.settle();
    Ok(match train_car(call.world, id) {
        Some(car) => Response::json(201, &json!([car])),
        None => Response::json(202, &json!([])),
    })
}

fn train_car(world: &World, id: u64) -> Option<Value> {
    let request = &world.requests[id];
    let armed = request.auto_merge.as_ref().filter(|_| world.is_on_train(id))?;
    Some(json!({
        "id": id, "status": "fresh", "target_branch": request.target_branch,
        "merge_request": views::brief_request(world, id), "user": views::user(world, &armed.user),
        "pipeline": views::listed_pipeline(world, request.head_pipeline?),
    }))
}

fn approvals(world: &World, id: u64) -> Value {
    let approved_by = world.requests[id].approvals.iter().map(|(user, at)| {
        let time =
            (world.server.version > Version::V17).then(|| json!({"approved_at": views::time(*at)}));
        views::with(json!({"user": views::user(world, user)}), json!(time))
    });
    let (left, rules) = (world.approvals_left(id), world.approval_state(id));
    let open = rules.iter().enumerate().filter(|(_, (rule, by))| by.len() < rule.required);
    let open: Value = open.map(|(index, (rule, _))| brief_rule(index, rule)).collect();
    let required: usize = rules.iter().map(|(rule, _)| rule.required).sum();
    let premium = (!world.server.free_tier).then(|| {
        json!({"approvals_required": required, "approvals_left": left, "approval_rules_left": open})
    });
    // `approved` is true when no rule is open, even with no approver.
    views::with(
        json!({"approved": left == 0, "approved_by": approved_by.collect::<Value>()}),
        json!(premium),
    )
}

fn brief_rule(index: usize, rule: &ApprovalRule) -> Value {
    let kind = if rule.approvers.is_empty() { "any_approver" } else { "regular" };
    json!({"id": index + 1, "name": rule.name, "rule_type": kind})
}

pub fn approval_rule(world: &World, index: usize, rule: &ApprovalRule) -> Value {
    let users: Value = rule.approvers.iter().map(|user| views::user(world, user)).collect();
    let more = json!({
        "approvals_required": rule.required, "eligible_approvers": users, "users": users,
        "groups": [],
    });
    views::with(brief_rule(index, rule), more)
}
