//! A repository's branches, rules, files, commits and record of pushes.

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::DateTime;
use serde_json::{Value, json};

use super::call::*;
use super::routes::Route;
use super::views::{self, time, with};
use crate::github::world::settings::{METHODS, Rules};
use crate::world::store::Files;

pub const ROUTES: &[Route] = &[
    ("GET R", repository),
    ("GET R/git/ref/{ref}", git_ref),
    ("POST R/git/refs", create_ref),
    ("GET R/contents/{path}", contents),
    ("GET R/rules/branches/{branch}", rules),
    ("GET R/branches/{branch}", branch),
    ("GET R/activity", activity),
    ("GET R/commits/{ref}", commit),
    ("GET R/git/commits/{commit_sha}", git_commit),
    ("POST R/git/commits", create_commit),
];

/// Above this size, a file comes without its content.
const LARGEST_FILE: usize = 1 << 20;

pub fn repository(call: &mut Call) -> Answer {
    let settings = call.settings();
    let allows = |method| settings.merge_methods.contains(&method);
    let more = json!({
        "default_branch": settings.default_branch, "archived": settings.archived, "fork": false,
        "visibility": if settings.public { "public" } else { "private" },
        "clone_url": format!("{}.git", call.world.web_url(call.project)),
        "allow_merge_commit": allows("merge"), "allow_squash_merge": allows("squash"),
        "allow_rebase_merge": allows("rebase"), "allow_auto_merge": settings.auto_merge,
        "delete_branch_on_merge": settings.delete_branch_on_merge,
    });
    ok(with(views::repository(call.world, call.project), more))
}

fn ref_view(name: &str, sha: &str) -> Value {
    json!({"ref": name, "object": {"type": "commit", "sha": sha}})
}

fn git_ref(call: &mut Call) -> Answer {
    let (git, name) = (&call.repository().git, format!("refs/{}", call.arg("ref")));
    if git.refs_under("refs/").next().is_none() {
        return Err(error(409, "Git Repository is empty."));
    }
    ok(ref_view(&name, &git.resolve(&name).ok_or_else(not_found)?))
}

fn create_ref(call: &mut Call) -> Answer {
    let (name, sha) = (call.required("ref")?, call.required("sha")?);
    let git = &mut call.world.projects[call.project].git;
    if git.resolve(&name).is_some() {
        return Err(error(422, "Reference already exists"));
    } else if git.resolve(&sha).as_ref() != Some(&sha) {
        return Err(error(422, "Object does not exist"));
    }
    match name.strip_prefix("refs/heads/") {
        Some(branch) => call.world.move_branch(call.project, branch, &sha, &call.user),
        None if name.starts_with("refs/") => git.set_ref(&name, &sha),
        None => return Err(error(422, "Reference name must start with 'refs/'")),
    }
    created(ref_view(&name, &sha))
}

fn contents(call: &mut Call) -> Answer {
    let at = call.text("ref").unwrap_or(&call.settings().default_branch);
    let commit =
        call.commit(at).map_err(|_| error(404, &format!("No commit found for the ref {at}")))?;
    let (git, path) = (&call.repository().git, call.arg("path"));
    let files = &git.get(&commit).files;
    let Some((mode, blob)) = files.get(path) else { return folder(files, path) };
    let mut bytes = git.read(&commit, path).unwrap_or_default();
    let entry = json!({"name": path.rsplit('/').next(), "path": path, "sha": blob});
    if *mode == 0o120000 {
        // A link to a file of the repository is followed.
        let target = String::from_utf8_lossy(bytes);
        let beside = format!("{}{target}", &path[..path.rfind('/').map_or(0, |at| at + 1)]);
        match git.read(&commit, &beside) {
            Some(content) => bytes = content,
            None => {
                return ok(with(
                    entry,
                    json!({"type": "symlink", "target": target, "size": bytes.len()}),
                ));
            }
        }
    }
    let (encoding, content) = match bytes.len() > LARGEST_FILE {
        true => ("none", String::new()),
        false => {
            ("base64", bytes.chunks(45).map(|line| BASE64_STANDARD.encode(line) + "\n").collect())
        }
    };
    ok(with(
        entry,
        json!({"type": "file", "size": bytes.len(), "encoding": encoding, "content": content}),
    ))
}

fn folder(files: &Files, path: &str) -> Answer {
    let inside = files.keys().filter_map(|file| file.strip_prefix(path)?.strip_prefix('/'));
    let entries = inside.map(|rest| {
        let (name, kind) = rest.split_once('/').map_or((rest, "file"), |(name, _)| (name, "dir"));
        json!({"type": kind, "name": name, "path": format!("{path}/{name}")})
    });
    let mut entries: Vec<_> = entries.collect();
    entries.dedup();
    if entries.is_empty() { Err(not_found()) } else { ok(entries.into()) }
}

/// Those of rulesets only. The branch need not exist.
fn rules(call: &mut Call) -> Answer {
    let active = call.settings().rulesets().filter(|(_, rules)| rules.covers(call.arg("branch")));
    let all = active.flat_map(|(id, rules)| rule_views(rules).map(move |rule| (id, rule)));
    call.page(all.collect(), |(id, rule)| {
        let source = &call.repository().path;
        with(rule, json!({"ruleset_source_type": "Repository", "ruleset_source": source, "ruleset_id": id}))
    })
}

fn rule_views(rules: &Rules) -> impl Iterator<Item = Value> {
    let checks = rules.required_checks.iter().map(|(context, app)| match app {
        Some(app) => json!({"context": context, "integration_id": app}),
        None => json!({"context": context}),
    });
    let checks = json!({
        "strict_required_status_checks_policy": rules.strict,
        "required_status_checks": checks.collect::<Vec<_>>(),
    });
    let reviews = json!({
        "required_approving_review_count": rules.approvals,
        "dismiss_stale_reviews_on_push": rules.dismiss_stale_reviews,
        "require_code_owner_review": false, "require_last_push_approval": false,
        "required_review_thread_resolution": false,
        "allowed_merge_methods": rules.merge_methods.as_deref().unwrap_or(&METHODS),
    });
    let all = [
        (rules.restricted, json!({"type": "creation"})),
        (rules.restricted, json!({"type": "update"})),
        (true, json!({"type": "deletion"})),
        (true, json!({"type": "non_fast_forward"})),
        (rules.linear_history, json!({"type": "required_linear_history"})),
        (rules.pull_request, json!({"type": "pull_request", "parameters": reviews})),
        (
            !rules.required_checks.is_empty(),
            json!({"type": "required_status_checks", "parameters": checks}),
        ),
        (
            rules.merge_queue,
            json!({"type": "merge_queue", "parameters": {"merge_method": "MERGE"}}),
        ),
    ];
    all.into_iter().filter(|(on, _)| *on).map(|(_, rule)| rule)
}

/// `protection` is the classic kind only, while `protected` counts rulesets too.
fn branch(call: &mut Call) -> Answer {
    let (name, settings) = (call.arg("branch"), call.settings());
    let sha = call.repository().git.branch(name).ok_or_else(|| error(404, "Branch not found"))?;
    let classic = settings.protection.covers(name);
    let required = if classic { &settings.protection.required_checks[..] } else { &[] };
    let checks = json!({
        "enforcement_level": if required.is_empty() { "off" } else { "everyone" },
        "contexts": Vec::from_iter(required.iter().map(|(context, _)| context)),
        "checks": Vec::from_iter(required.iter().map(|(context, app)| json!({"context": context, "app_id": app}))),
    });
    ok(json!({
        "name": name, "commit": {"sha": sha}, "protected": settings.rules_for(name).next().is_some(),
        "protection": {"enabled": classic, "required_status_checks": checks},
    }))
}

fn activity(call: &mut Call) -> Answer {
    let branch = call.text("ref").map(|name| name.strip_prefix("refs/heads/").unwrap_or(name));
    let all = call.repository().activity.iter().filter(|it| {
        !call.settings().hide_activity
            && branch.is_none_or(|name| name == it.branch)
            && call.allows("activity_type", it.kind)
            && call.allows("actor", it.actor.as_deref().unwrap_or_default())
    });
    let mut all: Vec<_> = all.collect();
    if call.allows("direction", "desc") {
        all.reverse();
    }
    let side = |sha: &Option<String>| sha.clone().unwrap_or("0".repeat(40));
    call.page_by_cursor(all, |it| {
        json!({
            "id": it.id, "ref": format!("refs/heads/{}", it.branch), "activity_type": it.kind,
            "before": side(&it.before), "after": side(&it.after), "timestamp": time(it.at),
            "actor": it.actor.as_ref().map(|login| views::pusher(call.world, login)),
        })
    })
}

/// What both views of a commit say, and its parents.
fn commit_parts(call: &mut Call, sha: &str) -> (Value, Value) {
    let git = &mut call.world.projects[call.project].git;
    let commit = git.get(sha).clone();
    let date = DateTime::from_timestamp(commit.seconds, 0).map(time);
    let person =
        |email: &str| json!({"name": email.split('@').next(), "email": email, "date": date});
    let core = json!({
        "author": person(&commit.author), "committer": person(&commit.committer),
        "message": commit.message.trim_end(), "tree": {"sha": git.tree_of(&commit.files)},
    });
    let url = format!("{}/commit/{sha}", call.world.web_url(call.project));
    let parents: Vec<_> = commit.parents.iter().map(|sha| json!({"sha": sha})).collect();
    (core, json!({"sha": sha, "html_url": url, "parents": parents}))
}

fn commit(call: &mut Call) -> Answer {
    let sha = call.commit(call.arg("ref"))?;
    let (core, outer) = commit_parts(call, &sha);
    ok(with(outer, json!({"commit": core})))
}

fn git_commit(call: &mut Call) -> Answer {
    let sha = call.commit(call.arg("commit_sha")).ok().filter(|it| it == call.arg("commit_sha"));
    let (core, outer) = commit_parts(call, &sha.ok_or_else(not_found)?);
    ok(with(outer, core))
}

fn create_commit(call: &mut Call) -> Answer {
    let (message, tree) = (call.required("message")?, call.required("tree")?);
    let parents = call.params.get("parents").and_then(Value::as_array).into_iter().flatten();
    let parents =
        parents.map(|it| call.commit(it.as_str().unwrap_or_default())).collect::<Result<_, _>>()?;
    let email = call.world.account(&call.user).email.clone();
    let git = &mut call.world.projects[call.project].git;
    let files = git.files_of_tree(&tree).ok_or_else(|| error(422, "Tree SHA does not exist"))?;
    let sha = git.commit(Files::clone(&files), parents, &message, (&email, &email));
    let (core, outer) = commit_parts(call, &sha);
    created(with(outer, core))
}
