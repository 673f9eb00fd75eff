//! Records as the REST API shows them.

use chrono::{DateTime, SecondsFormat, TimeDelta};
use serde_json::{Value, json};

use crate::fixtures::cast::BUILDER;
use crate::world::World;
use crate::world::records::{Note, PushEvent, Time, Topic};
use crate::world::settings::{MergeMethod, Role};

pub fn time(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// `base` with the fields of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

pub fn group_id(path: &str) -> u32 {
    path.bytes().fold(7, |id, byte| (id * 31 + u32::from(byte)) % 9_973) + 10_000
}

/// As embedded in other things, which is without `bot`.
pub fn user(world: &World, username: &str) -> Value {
    json!({
        "id": world.user(username).id, "username": username, "name": username, "state": "active",
        "web_url": format!("{}/{username}", world.url),
    })
}

pub fn member(world: &World, username: &str, role: Role) -> Value {
    with(user(world, username), json!({"access_level": role as u8}))
}

pub fn project(world: &World, id: u64) -> Value {
    let (record, url) = (&world.projects[id], world.web_url(id));
    let settings = &record.settings;
    let (group, name) = record.path.rsplit_once('/').unwrap_or(("", &record.path));
    let view = json!({
        "id": id, "name": name, "path": name, "path_with_namespace": record.path,
        "namespace": {"id": group_id(group), "full_path": group, "kind": "group"},
        "creator_id": world.user(&settings.creator).id,
        "web_url": url, "http_url_to_repo": format!("{url}.git"),
        "default_branch": settings.default_branch, "archived": settings.archived,
        "visibility": if settings.public { "public" } else { "private" },
        "only_allow_merge_if_pipeline_succeeds": settings.pipelines_must_succeed,
        "allow_merge_on_skipped_pipeline": false,
        "only_allow_merge_if_all_discussions_are_resolved": false,
        "merge_method": if settings.merge_method == MergeMethod::FastForward { "ff" } else { "merge" },
        "squash_option": settings.squash_option, "autoclose_referenced_issues": settings.close_issues,
        "ci_config_path": "", "ci_default_git_depth": 20,
        "ci_pipeline_variables_minimum_override_role": settings.pipeline_variables_role,
        "restrict_user_defined_variables": settings.pipeline_variables_role != "developer",
    });
    let premium = (!world.server.free_tier).then(|| {
        let trains = settings.merge_trains;
        json!({"merge_trains_enabled": trains, "merge_pipelines_enabled": trains})
    });
    with(with(view, json!(premium)), json!(settings.extra))
}

fn topic(world: &World, topic: &Topic, sigil: char, folder: &str) -> Value {
    let short = format!("{sigil}{}", topic.iid);
    let full = format!("{}{short}", world.projects[topic.project].path);
    json!({
        "id": topic.id, "iid": topic.iid, "project_id": topic.project, "title": topic.title,
        "description": Some(&topic.description).filter(|text| !text.is_empty()),
        "state": topic.state, "labels": topic.labels, "author": user(world, &topic.author),
        "assignees": [], "created_at": time(topic.created_at), "updated_at": time(topic.updated_at),
        "closed_at": topic.closed_at.map(time),
        "user_notes_count": topic.notes.iter().filter(|note| !note.system).count(),
        "references": {"short": short, "relative": short, "full": full},
        "web_url": format!("{}/-/{folder}/{}", world.web_url(topic.project), topic.iid),
    })
}

pub fn issue(world: &World, id: u64) -> Value {
    topic(world, &world.issues[id], '#', "issues")
}

/// As in lists, which lack `head_pipeline` and `diff_refs`.
pub fn listed_request(world: &World, id: u64) -> Value {
    let request = &world.requests[id];
    let (merged, armed) = (request.merged.as_ref(), request.auto_merge.as_ref());
    let merger = merged.map(|merged| user(world, &merged.user));
    let squashes = request.squash || world.settings_of(id).squash_option == "always";
    let own = json!({
        "sha": request.sha(), "draft": request.draft, "work_in_progress": request.draft,
        "source_branch": request.source_branch, "target_branch": request.target_branch,
        "source_project_id": request.source_project, "target_project_id": request.topic.project,
        "merge_when_pipeline_succeeds": armed.is_some() || merged.is_some_and(|merged| merged.automatic),
        "merge_user": merger.clone().or(armed.map(|armed| user(world, &armed.user))),
        "merged_by": merger, "merged_at": merged.map(|merged| time(merged.at)),
        "merge_commit_sha": merged.map(|merged| &merged.merge_commit),
        "squash_commit_sha": merged.map(|merged| &merged.squash_commit),
        "squash": request.squash, "squash_on_merge": squashes, "reviewers": [],
        "detailed_merge_status": request.checked_status.unwrap_or("unchecked"),
        "has_conflicts": request.checked_status == Some("conflict"),
    });
    with(topic(world, &request.topic, '!', "merge_requests"), own)
}

/// As on a merge train.
pub fn brief_request(world: &World, id: u64) -> Value {
    let full = listed_request(world, id);
    let names = [
        "id",
        "iid",
        "project_id",
        "title",
        "description",
        "state",
        "created_at",
        "updated_at",
        "web_url",
    ];
    names.into_iter().map(|name| (name, full[name].clone())).collect()
}

pub fn request(world: &World, id: u64) -> Value {
    let (request, git) = (&world.requests[id], world.git_of(id));
    let version = request.version();
    let (old, new) = (&git.get(&version.base).files, &git.get(&version.head).files);
    let changes = new.iter().filter(|(path, entry)| old.get(*path) != Some(entry)).count()
        + old.keys().filter(|path| !new.contains_key(*path)).count();
    let refs =
        json!({"base_sha": version.base, "head_sha": version.head, "start_sha": version.start});
    let more = json!({
        "diff_refs": (request.checked_status != Some("checking")).then_some(refs),
        "head_pipeline": request.head_pipeline.map(|id| pipeline(world, id)),
        "changes_count": changes.to_string(), "merge_error": request.merge_error,
    });
    with(listed_request(world, id), more)
}

pub fn note(world: &World, topic: &Topic, note: &Note) -> Value {
    let kind = if world.issues.get(topic.id).is_some() { "Issue" } else { "MergeRequest" };
    json!({
        "id": note.id, "type": null, "body": note.body, "author": user(world, &note.author),
        "system": note.system, "internal": false, "resolvable": false,
        "created_at": time(note.created_at), "updated_at": time(note.updated_at),
        "noteable_id": topic.id, "noteable_iid": topic.iid, "noteable_type": kind,
        "project_id": topic.project,
    })
}

fn status<'a>(world: &World, status: &'a str) -> &'a str {
    if world.server.show_all_green { "success" } else { status }
}

/// As in lists, which lack `user` and `duration`.
pub fn listed_pipeline(world: &World, id: u64) -> Value {
    let pipeline = &world.pipelines[id];
    json!({
        "id": id, "iid": id % 5_000, "project_id": pipeline.project, "sha": pipeline.sha,
        "ref": pipeline.git_ref, "status": status(world, world.pipeline_status(id)), "source": pipeline.source,
        "created_at": time(pipeline.created_at), "updated_at": time(pipeline.updated_at),
        "web_url": format!("{}/-/pipelines/{id}", world.web_url(pipeline.project)),
    })
}

/// In the list of a project or a merge request.
pub fn pipeline_row(world: &World, id: u64) -> Value {
    let is_frozen =
        world.server.freeze_listed_branch_pipelines && world.pipelines[id].source == "push";
    let frozen = is_frozen.then(|| json!({"status": "success", "updated_at": null}));
    with(listed_pipeline(world, id), json!(frozen))
}

pub fn pipeline(world: &World, id: u64) -> Value {
    let pipeline = &world.pipelines[id];
    let ended = matches!(world.pipeline_status(id), "success" | "failed" | "canceled");
    let seconds: f64 = world.current_jobs(id).map(|record| record.job.seconds).sum();
    let more = json!({
        "user": user(world, &pipeline.user), "tag": false, "started_at": time(pipeline.created_at),
        "finished_at": ended.then(|| time(pipeline.updated_at)),
        "duration": ended.then_some(seconds as u64),
    });
    with(listed_pipeline(world, id), more)
}

pub fn job(world: &World, id: u64) -> Value {
    let record = &world.jobs[id];
    let (job, pipeline) = (&record.job, &world.pipelines[record.pipeline]);
    let (ended, started) = (job.has_ended(), job.has_ended() || job.status == "running");
    let file = |kind: &str, name: &str, format: Option<&str>, size: usize| json!({"file_type": kind, "filename": name, "file_format": format, "size": size});
    let mut artifacts = Vec::from_iter(ended.then(|| file("trace", "job.log", None, 2_048)));
    let mut archive = None;
    if ended && !job.expired {
        if !job.archive.is_empty() {
            let size = job.archive.iter().map(|(_, bytes)| bytes.len() + 128).sum();
            artifacts.push(file("archive", "artifacts.zip", Some("zip"), size));
            artifacts.push(file("metadata", "metadata.gz", Some("gzip"), 160));
            archive = Some(json!({"artifacts_file": {"filename": "artifacts.zip", "size": size}}));
        }
        artifacts.extend(job.reports.iter().map(|(kind, name)| match &**kind {
            "junit" => file(kind, "junit.xml.gz", Some("gzip"), 512),
            _ => file(kind, name, Some("raw"), 512),
        }));
    }
    let has_uploaded = ended && !(job.archive.is_empty() && job.reports.is_empty());
    let expires = has_uploaded.then_some(if job.expired {
        "2020-01-01T00:00:00.000Z"
    } else {
        "2100-01-01T00:00:00.000Z"
    });
    let runner = json!({"id": 1, "description": job.runner, "runner_type": "instance_type", "is_shared": true});
    let view = json!({
        "id": id, "name": job.name, "stage": job.stage, "status": status(world, &job.status), "ref": pipeline.git_ref,
        "allow_failure": job.allow_failure, "tag_list": job.tags, "artifacts": artifacts,
        "artifacts_expire_at": expires,
        "failure_reason": (job.status == "failed").then_some("script_failure"),
        "duration": started.then_some(job.seconds), "queued_duration": started.then_some(0.5),
        "created_at": time(record.created_at), "started_at": started.then(|| time(record.created_at)),
        "finished_at": ended.then(|| time(record.created_at + TimeDelta::milliseconds(1))),
        "runner": started.then_some(runner), "user": user(world, &record.user),
        "pipeline": listed_pipeline(world, pipeline.id), "commit": {"id": pipeline.sha},
        "web_url": format!("{}/-/jobs/{id}", world.web_url(pipeline.project)),
    });
    // GitLab's documentation shows a job's `source`, but its API has none, so only a test adds it.
    let source = job.source.as_ref().map(|source| json!({"source": source}));
    with(with(view, json!(archive)), json!(source))
}

pub fn push_event(world: &World, project: u64, push: &PushEvent) -> Value {
    let author = if world.server.hide_pushers { BUILDER } else { &push.user };
    let (name, action) = match (&push.from, &push.to) {
        (None, _) => ("pushed new", "created"),
        (_, None) => ("deleted", "removed"),
        _ => ("pushed to", "pushed"),
    };
    let named = Some(push).filter(|push| !push.collapsed);
    let tag = push.branch.strip_prefix("refs/tags/");
    let (kind, ref_name) = tag.map_or(("branch", push.branch.as_str()), |tag| ("tag", tag));
    json!({
        "id": push.id, "project_id": project, "action_name": name, "created_at": time(push.at),
        "author_id": world.user(author).id, "author": user(world, author), "author_username": author,
        "push_data": {
            "action": action, "ref_type": kind, "ref": named.map(|_| ref_name),
            "commit_from": named.map(|push| &push.from), "commit_to": named.map(|push| &push.to),
            "ref_count": push.collapsed.then_some(4),
        },
    })
}

pub fn commit(world: &World, project: u64, id: &str) -> Value {
    let commit = world.projects[project].git.get(id);
    let date = DateTime::from_timestamp(commit.seconds, 0).map(time);
    json!({
        "id": id, "short_id": id[..8], "parent_ids": commit.parents,
        "title": commit.message.lines().next(), "message": commit.message,
        "author_name": commit.author.split('@').next(), "author_email": commit.author,
        "committer_name": commit.committer.split('@').next(), "committer_email": commit.committer,
        "created_at": date, "authored_date": date, "committed_date": date,
        "web_url": format!("{}/-/commit/{id}", world.web_url(project)),
    })
}
