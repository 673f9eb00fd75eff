//! A run that goes wrong at each of its writes in turn, and the run after it.

use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use charter_testkit::{Fault, Response};
use tempfile::TempDir;

use super::{Group, github, gitlab, says};

const APPLY: [&str; 3] = ["--group", "acme", "--apply"];

/// `first_run` is given the number of the write to spoil, from 0.
fn converges<G: Group>(first_run: impl Fn(&G, usize)) {
    let undisturbed = G::with_shop();
    undisturbed.apply().exits(0);
    let writes = undisturbed.wire().writes();
    assert!(writes.len() > 10, "{writes:#?}");
    for (number, write) in writes.iter().enumerate() {
        let group = G::with_shop();
        first_run(&group, number);
        group.wire().wait_until_idle();
        group.wire().heal();
        group.apply().exits(0);
        assert_eq!(group.state(), undisturbed.state(), "after write {number}, {write}");
    }
}

/// `fault` is given each write's number and body.
fn spoil(
    group: &impl Group,
    mut fault: impl FnMut(usize, &[u8]) -> Option<Fault> + Send + 'static,
) {
    let mut numbers = 0..;
    group.wire().intercept(move |request| {
        request.is_write().then(|| fault(numbers.next().unwrap(), &request.body)).flatten()
    });
}

/// The write takes effect, so this also stands for a kill just before the next one.
fn killed(group: &impl Group, at: usize) {
    let (child, scratch) = (Arc::<Mutex<Option<Child>>>::default(), TempDir::new().unwrap());
    let victim = child.clone();
    spoil(group, move |number, _| {
        (number == at).then(|| victim.lock().unwrap().as_mut().unwrap().kill().unwrap())?;
        Some(Fault::LoseAnswer)
    });
    let mut setup = group.setup(&APPLY).env("TMPDIR", scratch.path()).command;
    let mut output = {
        let mut slot = child.lock().unwrap();
        slot.insert(setup.stdout(Stdio::piped()).spawn().unwrap()).stdout.take().unwrap()
    };
    std::io::copy(&mut output, &mut std::io::sink()).unwrap();
    assert!(!child.lock().unwrap().as_mut().unwrap().wait().unwrap().success());
}

/// The server quotes what it was sent, secrets included.
fn refused(group: &impl Group, from: usize) {
    spoil(group, move |number, body| {
        let quoted = String::from_utf8_lossy(body).into_owned();
        (number >= from).then(|| Fault::Answer(Response::error(403, quoted)))
    });
    says(group.apply().exits(2), &["Not finished: ", "failed ", "fix: "]);
}

fn unanswered(group: &impl Group, at: usize) {
    spoil(group, move |number, _| (number == at).then_some(Fault::LoseAnswer));
    group.apply().exits(0);
}

#[test]
fn gitlab_killed() {
    converges::<gitlab::Acme>(killed);
}

#[test]
fn gitlab_refused() {
    converges::<gitlab::Acme>(refused);
}

#[test]
fn gitlab_unanswered() {
    converges::<gitlab::Acme>(unanswered);
}

#[test]
fn github_killed() {
    converges::<github::Acme>(killed);
}

#[test]
fn github_refused() {
    converges::<github::Acme>(refused);
}

#[test]
fn github_unanswered() {
    converges::<github::Acme>(unanswered);
}
