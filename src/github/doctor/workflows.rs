//! The gate's workflow, and the others beside it.

use serde::Deserialize;
use serde_json::Value;

use super::repository::Repository;
use super::secrets::ENVIRONMENT;
use super::subject::Subject;
use crate::base::{Error, Result};
use crate::setup::workflow::{FOLDER, GATE, Workflow, action_of, as_pattern, one_or_many, strings};
use crate::setup::{EXAMPLE_IMAGE, Finding, checks};

const AS_WRITTEN: &str = "go back to the steps that `charter init` writes";

pub fn gate(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let all = read_all(&subject.home)?;
    for (other, _) in all.iter().filter(|(it, _)| it.path != GATE) {
        found.extend(other.unreadable().map(Finding::unknown));
        found.extend(other.jobs().filter_map(|(_, job)| reach_for_key(other, job)));
    }
    let Some((gate, state)) = all.iter().find(|(it, _)| it.path == GATE) else {
        found.push(Finding::stall(
            format!("{} has no {GATE}", subject.home.project.path),
            "merge what `charter init` writes, or name the gate repository with --gate-project",
        ));
        return Ok(());
    };
    if state != "active" {
        found.push(Finding::stall(
            format!("its state is `{state}`"),
            "enable it on the Actions tab",
        ));
    }
    if !gate.events().contains(&"schedule") {
        let problem = "it has no schedule, so a missed event is never made up for";
        found.push(Finding::stall(problem, format!("add one to {GATE}")));
    }
    let mut jobs = gate.jobs().filter(|(_, job)| takes_key(job)).peekable();
    if jobs.peek().is_none() {
        let problem = format!("none of its jobs has the environment `{ENVIRONMENT}`");
        found.push(Finding::stall(problem, format!("add it to the job in {GATE}")));
    }
    for (_, job) in jobs {
        found.extend(one_or_many(&job["steps"]).iter().filter_map(step));
        found.extend(image(job));
        if job["runs-on"].to_string().contains("self-hosted") || job["runs-on"].is_object() {
            let problem = "it takes the key to a runner of your own";
            found.push(Finding::note(problem, "check that no pull request's job ever runs there"));
        }
        if job["concurrency"].is_null() && gate.top["concurrency"].is_null() {
            let problem = "two of its runs can merge at once, and so pass a cap together";
            found.push(Finding::bypass(problem, "give the job a `concurrency` group"));
        }
    }
    Ok(())
}

pub fn waking(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    if let Some(home) = subject.gate_repository() {
        let list = home.file(checks::PROJECT_LIST)?;
        found.extend(checks::project_list(home.github, list, &subject.served.project)?);
        return Ok(());
    }
    let all = read_all(&subject.served)?;
    let (gate, _) = all.iter().find(|(it, _)| it.path == GATE).ok_or_else(|| {
        Error::new("there is no gate workflow to wake").remedy("see `gate-workflow` above")
    })?;
    for (other, _) in all.iter().filter(|(_, state)| state == "active") {
        if other.path == GATE && !other.request_triggers().is_empty() {
            let problem = "the gate runs on requests' own commits, where it has to fail";
            found.push(Finding::stall(problem, format!("take that trigger out of {GATE}")));
        } else if !other.request_triggers().is_empty() && !gate.follows(other) {
            found.push(Finding::stall(
                format!("when {} ends last, the merge waits for the schedule", other.path),
                format!(
                    "add '{}' to `workflow_run.workflows` in {GATE}",
                    as_pattern(&other.name())
                ),
            ));
        }
    }
    Ok(())
}

/// Those of the default branch, each with its state.
fn read_all(repository: &Repository<'_>) -> Result<Vec<(Workflow, String)>> {
    #[derive(Deserialize)]
    struct Listed {
        path: String,
        state: String,
    }
    let listed: Vec<Listed> = repository.get("/actions/workflows").items_in("workflows").list()?;
    let mut all = Vec::new();
    for Listed { path, state } in listed.into_iter().filter(|it| it.path.starts_with(FOLDER)) {
        all.extend(repository.file(&path)?.map(|bytes| (Workflow::parse(&path, &bytes), state)));
    }
    Ok(all)
}

fn environment_of(job: &Value) -> &str {
    job["environment"].as_str().or(job["environment"]["name"].as_str()).unwrap_or_default()
}

fn takes_key(job: &Value) -> bool {
    environment_of(job).trim().eq_ignore_ascii_case(ENVIRONMENT)
}

/// Other workflows of the default branch run what agents have merged.
fn reach_for_key(workflow: &Workflow, job: &Value) -> Option<Finding> {
    let path = &workflow.path;
    let calls_a_moving_target =
        job["uses"].as_str().is_some_and(|it| !it.starts_with("./") && !is_pinned(it));
    if takes_key(job) {
        let problem = format!("{path} has the gate's environment too, and so its key");
        Some(Finding::bypass(problem, "give that job another environment"))
    } else if environment_of(job).contains("${{") {
        let problem = format!("{path} works out its environment as it runs");
        Some(Finding::note(problem, format!("check that nobody can make it `{ENVIRONMENT}`")))
    } else if calls_a_moving_target && job["secrets"] == "inherit" {
        let problem =
            format!("{path} calls a workflow that could come to take the gate's environment");
        Some(Finding::note(problem, "pin that call to a commit"))
    } else {
        None
    }
}

fn step(step: &Value) -> Option<Finding> {
    let names_event = |text: &Value| {
        strings(text).flat_map(|it| it.split("${{").skip(1)).any(|it| {
            let expression = it.split("}}").next().unwrap_or_default();
            expression.contains("github.event.") || expression.contains("head_ref")
        })
    };
    let (action, with) = (action_of(step).unwrap_or_default(), &step["with"]);
    let problem = match action.as_str() {
        "" if names_event(&step["run"]) => "it puts text of the event in a shell",
        "actions/checkout" if names_event(&with["ref"]) => "it checks out the change",
        "actions/download-artifact" => "it unpacks another run's files",
        _ if action.contains("cache") => "it restores a cache, which other workflows can write",
        _ if action.starts_with("./") => "it runs an action from the checkout",
        _ => {
            let moving = step["uses"].as_str().filter(|it| !is_pinned(it));
            return moving.map(|name| movable(name, "pin it to a commit"));
        }
    };
    Some(Finding::bypass(format!("{problem}, beside the gate's key"), AS_WRITTEN))
}

fn image(job: &Value) -> Option<Finding> {
    match job["container"].as_str().or(job["container"]["image"].as_str())? {
        EXAMPLE_IMAGE => {
            Some(Finding::stall("its image is still the example", "name your own, by its digest"))
        }
        name => (!is_pinned(name)).then(|| movable(name, "name it as IMAGE@sha256:DIGEST")),
    }
}

fn movable(name: &str, fix: &str) -> Finding {
    let why = format!("whoever can move `{name}` gets the gate's key, and who can is not known");
    Finding::unknown(Error::new(why).remedy(fix))
}

/// To a commit or a digest.
fn is_pinned(name: &str) -> bool {
    let version = name.rsplit_once('@').unwrap_or_default().1.trim_start_matches("sha256:");
    version.len() >= 40 && version.chars().all(|c| c.is_ascii_hexdigit())
}
