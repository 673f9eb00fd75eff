//! The gate on an ordinary request, over a network that is slow to answer.

use std::time::{Duration, Instant};

use charter_testkit::{Fault, GitLab, Repo};

use crate::timing::{binary, command, shown};

/// Before each answer, git's included.
const DELAY: Duration = Duration::from_millis(50);

pub fn gate() {
    println!("| Command | Requests | Time |\n|---|--:|--:|");
    for (name, options, state) in
        [("gate --dry-run", &["--dry-run"][..], "opened"), ("gate", &[], "merged")]
    {
        let mut runs: Vec<_> = (0..5).map(|_| once(options, state)).collect();
        runs.sort();
        let (time, requests) = runs[2];
        println!("| `{name}` | {requests} | {} |", shown(Some(time.as_secs_f64() * 1000.0), " ms"));
    }
}

/// The time counts only if it leaves the request in `state`.
fn once(options: &[&str], state: &str) -> (Duration, usize) {
    let (gitlab, folder) = (GitLab::start(), Repo::new());
    let request = gitlab.project("acme/shop").change().open();
    gitlab.take_requests();
    gitlab.intercept(|_| Some(Fault::Before(Box::new(|| std::thread::sleep(DELAY)))));
    let mut gate =
        command(&binary(), folder.path(), &["gate", "--project", "acme/shop", "--mr", "1"]);
    let started = Instant::now();
    let output = gate.args(options).envs(gitlab.env()).output().expect("charter starts");
    let time = started.elapsed();
    assert!(output.status.success() && request.state() == state, "{output:?}");
    (time, gitlab.take_requests().len())
}
