//! `gate --all` over many open merge requests on the stand-in: a first sweep, and a second in which
//! nothing has changed.
//!
//! `cargo bench --bench sweep [-- COUNT]`

#[allow(dead_code)]
#[path = "speed/timing.rs"]
mod timing;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use charter_testkit::{Ci, Exchange, GitLab};
use timing::{binary, command};

fn main() {
    let count: usize = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000);
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    // The pipelines wait for `charter-wake`, so what passes is armed and stays open.
    let open = |n: usize| {
        let change = project.change().ci(Ci::waking());
        match n % 4 {
            0 => change.human(),
            1 => change.file(&format!("infra/{n}.tf"), "# outside the charter\n"),
            _ => change,
        }
        .open()
    };
    let requests: Vec<_> = (0..count).map(open).collect();

    println!("{count} open merge requests: half pass, a quarter breach, a quarter are people's");
    for name in ["first sweep", "second sweep"] {
        let seconds = sweep(&gitlab);
        let log = gitlab.take_requests();
        let (milliseconds, each) = (seconds * 1e3 / count as f64, log.len() as f64 / count as f64);
        println!("\n{name}: {seconds:.2} s; {milliseconds:.1} ms and {each:.2} requests each");
        for (route, calls) in by_route(&log) {
            println!("{calls:>8}  {route}");
        }
        let armed = requests.iter().filter(|request| request.armed().is_some()).count();
        assert_eq!(armed, (0..count).filter(|n| n % 4 > 1).count(), "what passes is armed");
    }
}

fn sweep(gitlab: &GitLab) -> f64 {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut gate = command(&binary(), dir, &["gate", "--project", "acme/shop", "--all"]);
    gate.envs(gitlab.env());
    let started = Instant::now();
    let output = gate.stdout(Stdio::null()).output().expect("charter starts");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{complaint}");
    started.elapsed().as_secs_f64()
}

fn by_route(log: &[Exchange]) -> BTreeMap<String, usize> {
    let mut routes = BTreeMap::new();
    for Exchange { request, .. } in log {
        let is_id = |segment: &str| segment.chars().all(|each| each.is_ascii_hexdigit());
        let segments =
            request.path.split('/').skip(1).map(|each| if is_id(each) { "N" } else { each });
        let route = segments.collect::<Vec<_>>().join("/");
        *routes.entry(format!("{} /{route}", request.method)).or_default() += 1;
    }
    routes
}
