//! How much of the gate's time on a large change goes to getting it from the stand-in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use charter_testkit::{GATE_TOKEN, GitLab, Repo};

use crate::inputs::{self, LARGE};
use crate::timing::{binary, command, cpu_ms, median_ms, shown};

/// The CPU time is the client's alone, without the stand-in's.
pub fn gate_beside_git() {
    let (gitlab, folder) = (GitLab::start(), Repo::new());
    let project = gitlab.project("acme/shop");
    inputs::request(&project, LARGE);

    let words = ["gate", "--project", "acme/shop", "--mr", "1", "--dry-run"];
    let mut gate = command(&binary(), folder.path(), &words);
    gate.envs(gitlab.env());
    let login = STANDARD.encode(format!("oauth2:{GATE_TOKEN}"));
    let script = format!(
        "rm -rf copy && git -c 'http.extraHeader=Authorization: Basic {login}' clone -q --bare {} copy",
        project.git_url()
    );
    let clone = command("sh", folder.path(), &["-c", &script]);

    let mut commands = [("gate --dry-run", gate, 0..2), ("git clone --bare", clone, 0..1)];

    println!("| The server's objects | Command | Time | CPU time |\n|---|---|--:|--:|");
    let mut time_both = |objects: &str| {
        for (name, command, codes) in &mut commands {
            let (ms, output) = median_ms(command);
            assert!(output.status.code().is_some_and(|code| codes.contains(&code)), "{output:?}");
            let [ms, cpu] = [Some(ms), cpu_ms(command)].map(|ms| shown(ms, " ms"));
            println!("| {objects} | `{name}` | {ms} | {cpu} |");
        }
    };
    time_both("as the stand-in writes them");
    // Git sends what is packed as it is, and compresses anything else for each fetch.
    folder.git(&["--git-dir", &project.git_dir(), "repack", "-adfq"]);
    time_both("packed");
}
