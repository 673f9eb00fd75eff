//! Times the real binary. `docs/speed.md` has the method and the figures.
//!
//!     cargo bench --bench speed -- [peers] [growth] [monorepo] [commands] [hook] [delay] [fetch]
//!
//! Danger and conftest are timed beside charter when they are on the PATH, and peak memory is
//! shown when GNU `time` is. With `CHARTER_BINARY` set, that build is timed.

mod check;
mod commands;
mod delay;
mod fetch;
mod hook;
mod inputs;
mod timing;

fn main() {
    let parts: [(&str, fn()); 7] = [
        ("peers", check::beside_peers),
        ("growth", check::growth),
        ("monorepo", check::monorepo),
        ("commands", commands::all),
        ("hook", hook::each_event),
        ("delay", delay::gate),
        ("fetch", fetch::gate_beside_git),
    ];
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            part();
        }
    }
}
