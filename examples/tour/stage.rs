//! The scenery: a stand-in GitLab, a way to run commands, and the narrator.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anstream::println;
use anstyle::{AnsiColor, Style};
use charter_testkit::{Ci, GATE, GitLab, Job, MergeRequest, Pipeline, Project, Repo, git_command};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

/// `cargo run --example` does not build the binary, so the tour starts itself again with this set.
const PLAY_CHARTER: &str = "TOUR_PLAYS_CHARTER";

const HEADING: Style = AnsiColor::Cyan.on_default().bold();
const COMMAND: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

pub struct Stage {
    pub gitlab: GitLab,
    pub project: Project,
    /// Stands for the gate project: it holds the key, the ledger and the site.
    pub folder: PathBuf,
}

pub struct MainPipeline<'a> {
    stage: &'a Stage,
    pipeline: Pipeline,
    checkout: Repo,
}

#[must_use = "`exits` checks the exit code"]
pub struct Outcome {
    command: String,
    code: Option<i32>,
    printed: String,
}

pub fn is_playing_charter() -> bool {
    env::var_os(PLAY_CHARTER).is_some()
}

/// An empty folder in `target`.
pub fn fresh_folder(name: &str) -> PathBuf {
    let program = env::current_exe().expect("the tour knows its own path");
    // The program is `target/debug/examples/tour`.
    let folder = program.ancestors().nth(3).expect("cargo built the tour").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).expect("the last tour is cleared away");
    }
    fs::create_dir_all(&folder).expect("the tour's folder is made");
    folder
}

impl Stage {
    pub fn set(files: &[(&str, &str)]) -> Self {
        let folder = fresh_folder("charter-tour");

        // Good enough for a tour. Make a real key with `ssh-keygen -t ed25519`.
        let seed = std::array::from_fn(|_| fastrand::u8(..));
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&seed));
        let private = key.to_openssh(LineEnding::LF).expect("the key is encoded");
        let public = key.public_key().to_openssh().expect("the key is encoded");
        fs::write(folder.join("gate_key"), private).expect("the key is saved");
        fs::write(folder.join("allowed_signers"), format!("{GATE} {public}\n"))
            .expect("the signers are saved");

        let gitlab = GitLab::start();
        Self { project: gitlab.project_with("acme/shop", files), gitlab, folder }
    }

    /// Runs a command in the gate project.
    pub fn charter(&self, command: &str) -> Outcome {
        charter(&self.folder, &self.gitlab.env(), command)
    }

    pub fn gate(&self, request: &MergeRequest) -> Outcome {
        self.on_request("gate", request)
    }

    pub fn receipt(&self, request: &MergeRequest) -> Outcome {
        self.on_request("receipt", request)
    }

    fn on_request(&self, command: &str, request: &MergeRequest) -> Outcome {
        let recording = "--ledger ledger --sign-key gate_key";
        self.charter(&format!("{command} --project acme/shop --mr {} {recording}", request.iid))
    }

    /// Puts a clone of the project in the folder, as `shop`.
    pub fn clone_project(&self) {
        let mut git = git_command(&self.folder);
        git.args(["clone", &self.project.git_dir()]);
        Outcome::of(git, "git clone", "shop").exits(0);
    }

    pub fn main_pipeline(&self) -> MainPipeline<'_> {
        let pipeline = self.project.run("main", Ci::of([]));
        MainPipeline { stage: self, pipeline, checkout: self.project.checkout("main") }
    }
}

impl MainPipeline<'_> {
    /// The job holds no token but its own.
    pub fn charter(&self, job: &str, command: &str) -> Outcome {
        self.job(job, || {
            let variables = [
                ("CI_API_V4_URL", self.stage.gitlab.api_url()),
                ("CI_PROJECT_ID", self.stage.project.id.to_string()),
                ("CI_JOB_TOKEN", self.pipeline.job_token(job)),
                ("CI_COMMIT_SHA", self.pipeline.sha()),
                ("CI_COMMIT_BRANCH", "main".to_owned()),
            ];
            charter(self.checkout.path(), &variables, command)
        })
    }

    pub fn git(&self, job: &str, command: &str) -> Outcome {
        self.job(job, || Outcome::of(git_command(self.checkout.path()), "git", command))
    }

    pub fn deploy(&self) {
        self.git("deploy", "tag --force production").exits(0);
        self.pipeline.deploy("deploy", "production", "success");
    }

    fn job(&self, name: &str, script: impl FnOnce() -> Outcome) -> Outcome {
        self.pipeline.add_job(Job::new(name).status("running"));
        let outcome = script();
        self.pipeline.set_job(name, if outcome.is_success() { "success" } else { "failed" });
        outcome
    }
}

/// Of the user's environment only `PATH` is passed on: no token, proxy or CI variable.
pub fn charter(folder: &Path, variables: &[(&str, String)], command: &str) -> Outcome {
    let mut charter = Command::new(env::current_exe().expect("the tour knows its own path"));
    charter.current_dir(folder).env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
    charter.envs([PLAY_CHARTER, "CLICOLOR_FORCE", "GIT_CONFIG_NOSYSTEM"].map(|name| (name, "1")));

    charter.envs(variables.iter().cloned());
    Outcome::of(charter, "charter", command)
}

impl Outcome {
    fn of(mut program: Command, name: &str, arguments: &str) -> Self {
        // One file takes both streams, so that they keep their order.
        let screen = tempfile::NamedTempFile::new().expect("a temporary file");
        let stream = || screen.as_file().try_clone().expect("the file is shared");
        program.args(arguments.split(' ')).stdin(Stdio::null()).stdout(stream()).stderr(stream());
        let code = program.status().expect("the command starts").code();
        let printed = fs::read_to_string(&screen).expect("the command printed text");
        Self { command: format!("{name} {arguments}"), code, printed }
    }

    pub fn is_success(&self) -> bool {
        self.code == Some(0)
    }

    pub fn shown(self) -> Self {
        self.abridged(usize::MAX, 0)
    }

    /// Shows the command, and the `first` and `last` paragraphs of what it printed.
    pub fn abridged(self, first: usize, last: usize) -> Self {
        let mut paragraphs: Vec<&str> = self.printed.split("\n\n").collect();
        let (cut, gap) =
            (first..paragraphs.len().saturating_sub(last), format!("{FAINT}[...]{FAINT:#}"));
        if !cut.is_empty() {
            paragraphs.splice(cut, [gap.as_str()]);
        }
        println!("\n  {COMMAND}$ {}{COMMAND:#}", self.command);
        indent(&paragraphs.join("\n\n"));
        if let Some(code @ 1..) = self.code {
            indent(&format!("{FAINT}[exit code {code}]{FAINT:#}"));
        }
        self
    }

    /// Returns what the command printed.
    #[track_caller]
    pub fn exits(self, expected: i32) -> String {
        let Self { command, code, printed } = self;
        assert_eq!(code, Some(expected), "the exit code of `{command}`, which printed:\n{printed}");
        printed
    }
}

pub fn heading(text: &str) {
    println!("\n{HEADING}{text}\n{}{HEADING:#}", "─".repeat(text.len()));
}

pub fn say(text: &str) {
    println!("\n{text}");
}

pub fn quote(text: &str) {
    println!();
    indent(text);
}

fn indent(text: &str) {
    for line in text.lines() {
        println!("{}", format!("  {line}").trim_end());
    }
}
