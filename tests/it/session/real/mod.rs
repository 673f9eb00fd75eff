//! Claude Code, Codex and Gemini CLI themselves, at the versions that `.ci/tools` installs.

mod rig;

use std::time::Duration;

use charter::base::figure::{short, with_cents};
use charter_testkit::{Served, Turn};

use super::{kept_cost, says};
use rig::{Rig, isolated};

macro_rules! for_each_program {
    ($($test:ident => $scenario:ident,)*) => {
        for_each_program!(claude: $($test => $scenario,)*);
        for_each_program!(codex: $($test => $scenario,)*);
        for_each_program!(gemini: $($test => $scenario,)*);
    };
    ($program:ident: $($test:ident => $scenario:ident,)*) => {
        mod $program {
            $(
                #[test]
                #[ignore = "needs the agent's program"]
                fn $test() {
                    super::isolated(|| super::$scenario(stringify!($program)));
                }
            )*
        }
    };
}

for_each_program! {
    tool_it_is_briefed_denied_a_protected_edit_and_sent_back => hooks,
    tool_a_runaway_is_stopped => runaway,
    tool_a_runaway_sub_agent_is_stopped => runaway_sub_agent,
    tool_the_tokens_counted_are_the_tokens_served => tokens,
}

fn hooks(program: &'static str) {
    let rig = Rig::new(program, "budgets: {usd: 5}\n");
    let turns = vec![
        rig.write("app/billing/discount.py"),
        rig.write("app/page.py"),
        rig.shell("touch infra/stray"),
        Turn::done(),
        rig.shell("rm infra/stray"),
    ];
    rig.model.script(turns, Vec::new());
    rig.run(false).exits(0);

    let requests = rig.model.requests();
    let first_with = |words| requests.iter().position(|body| body.contains(words)).expect(words);
    let briefed = first_with("Only in `/app/`, `/docs/`.");
    let denied = first_with("it matches the protected pattern `/app/billing/`");
    let sent_back = first_with("infra/stray: it is outside the allowed paths");
    assert!(briefed < denied && denied < sent_back);
    let status = rig.repo.git(&["status", "--porcelain", "--", "app", "infra", "charter-usage"]);
    assert_eq!(status, "?? app/page.py");
}

/// The second call passes the budget. The third is answered only if the agent outlives a minute, so
/// the test does not depend on the speed of the machine.
fn runaway_turns(rig: &Rig) -> Vec<Turn> {
    vec![
        rig.write("app/a.py"),
        rig.write("app/b.py").output_tokens(RUNAWAY),
        rig.write("app/c.py").after(Duration::from_secs(60)),
    ]
}

/// More than five dollars of any default model's output.
const RUNAWAY: u64 = 3_000_000;

fn runaway(program: &'static str) {
    let rig = Rig::new(program, "budgets: {usd: 5}\n");
    rig.model.script(runaway_turns(&rig), Vec::new());
    is_stopped(&rig, false);
}

fn runaway_sub_agent(program: &'static str) {
    let rig = Rig::new(program, "budgets: {usd: 5}\n");
    rig.delegate(runaway_turns(&rig));
    is_stopped(&rig, true);
}

fn is_stopped(rig: &Rig, as_json: bool) {
    says(&rig.run(as_json).exits(1).stderr, &["stopped the agent", "over the limit of $5"]);
    let served = rig.model.served();
    let after = served.iter().skip_while(|call| call.output != RUNAWAY).skip(1);
    assert!(after.count() <= 1 && !rig.repo.path().join("app/c.py").exists(), "{served:?}");
    let cost = kept_cost(&rig.repo);
    let usd: f64 = cost["usd"].as_str().unwrap_or_else(|| panic!("{cost}")).parse().unwrap();
    assert!(usd > 5.0, "{cost}");
}

fn tokens(program: &'static str) {
    let rig = Rig::new(program, "budgets: {usd: 5}\n");
    rig.delegate(vec![rig.write("app/a.py"), rig.shell("env")]);
    let run = rig.run(true);
    let (cost, served) = (kept_cost(&rig.repo), rig.model.served());
    assert!(rig.repo.path().join("app/a.py").exists(), "{run:?}");

    let lines = cost["lines"].as_array().unwrap();
    type Count = fn(&Served) -> u64;
    let buckets: [(&str, Count); 4] = [
        ("input", |call| call.input),
        ("cache_write", |call| call.cache_write),
        ("cache_read", |call| call.cache_read),
        ("output", |call| call.output),
    ];
    for (bucket, tokens) in buckets {
        let counted: u64 = lines.iter().map(|line| line["tokens"][bucket].as_u64().unwrap()).sum();
        assert_eq!(counted, served.iter().map(tokens).sum::<u64>(), "{bucket}: {cost}");
    }
    // The live figure is the one that the gate finds in the logs.
    let usd = with_cents(short(cost["usd"].as_str().unwrap().parse().unwrap()));
    says(&run.exits(0).stderr, &[&format!("{usd} of 5 dollars")]);
    let kept = super::kept_files(&rig.repo);
    assert!(kept.iter().all(|(_, text)| !text.contains("dummy-key-for-tests")));
}
