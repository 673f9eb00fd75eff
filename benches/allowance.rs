//! What a sweep over many open pull requests costs of GitHub's hourly allowance, on the stand-in.
//!
//! `cargo bench --bench allowance [-- COUNT]`

use std::process::{Command, Stdio};
use std::time::Duration;

use charter_testkit::github::{GATE_TOKEN, GitHub};

fn main() {
    let count: usize = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000);
    let github = GitHub::start();
    let project = github.project("acme/shop");
    // So that what passes stays open.
    project.settings(|settings| settings.ruleset.approvals = 1);
    // In a busy repository too, pushes are spread over time.
    github.rewind(Duration::from_secs(3_600 * (count as u64 + 48)));
    for n in 0..count {
        github.advance(Duration::from_secs(3_600));
        match n % 4 {
            0 => project.change().human(),
            1 => project.change().file(&format!("tools/{n}.txt"), "outside the charter\n"),
            _ => project.change(),
        }
        .open();
    }
    github.edit_token(GATE_TOKEN, |token| {
        (token.rest.limit, token.graphql.limit) = (1 << 30, 1 << 30)
    });

    println!(
        "{count} open pull requests: half await a review, a quarter breach, a quarter are people's"
    );
    for name in ["first sweep", "second sweep"] {
        let mut gate = Command::new(env!("CARGO_BIN_EXE_charter"));
        gate.args(["gate", "--host", "github", "--project", "acme/shop", "--all"])
            .envs(github.env());
        assert!(gate.stdout(Stdio::null()).status().expect("charter starts").success());
        let (calls, points) = github.take_cost();
        println!("{name}: {calls} REST calls and {points} GraphQL points");
    }
}
