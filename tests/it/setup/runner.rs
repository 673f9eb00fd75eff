//! Runs a checkout's pipeline under `gitlab-ci-local`, in shells, against the stand-in.

use std::path::Path;
use std::process::Command;

use charter_testkit::{GitLab, Project, Repo};

/// Where `gitlab-ci-local` looks for a stock template before it would download one.
const TEMPLATE_CACHE: &str = ".gitlab-ci-local/includes/gitlab.com/gitlab-org/gitlab/-/raw/HEAD/lib/gitlab/ci/templates/Jobs";

/// Like GitLab's scanners in the two ways that `scanners.yml` has to mend: they stay out of merge
/// request pipelines, and keep no copy of their report. Each scans nothing and finds nothing.
fn stock_scanner(job: &str, base: &str, kind: &str) -> String {
    let file = format!("gl-{}-report.json", kind.replace('_', "-"));
    let report = format!(
        r#"{{"version": "15.1.0", "vulnerabilities": [], "scan": {{"type": "{kind}", "status": "success"}}}}"#
    );
    format!(
        "{base}:\n  stage: test\n  script: |\n    echo '{report}' > {file}\n  rules: [{{when: never}}]\n  \
         artifacts: {{reports: {{{kind}: {file}}}}}\n\
         {job}:\n  extends: {base}\n  allow_failure: true\n  \
         rules: [{{if: $AST_ENABLE_MR_PIPELINES == \"true\" && $CI_MERGE_REQUEST_IID}}]\n"
    )
}

/// The search path, with the binary under test first.
pub fn path_with_charter() -> std::ffi::OsString {
    let own = Path::new(env!("CARGO_BIN_EXE_charter")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    std::env::join_paths([own].into_iter().chain(std::env::split_paths(&path))).unwrap()
}

pub struct Runner {
    pub checkout: Repo,
    arguments: Vec<String>,
}

pub struct Finished {
    log: String,
    pub green: bool,
}

impl Runner {
    pub fn new(gitlab: &GitLab, project: &Project, branch: &str) -> Self {
        let checkout = project.checkout(branch);
        for (name, text) in [
            ("SAST", stock_scanner("semgrep-sast", "sast", "sast")),
            ("Secret-Detection", stock_scanner("secret_detection", ".secrets", "secret_detection")),
        ] {
            checkout.write(format!("{TEMPLATE_CACHE}/{name}.gitlab-ci.yml"), text);
        }
        checkout.write(".gitlab-ci-local/.gitignore", "*\n");
        let head = checkout.git(&["rev-parse", "HEAD"]);
        Self { checkout, arguments: Vec::new() }
            .variable("CI_SERVER_URL", gitlab.url())
            .variable("CI_API_V4_URL", gitlab.api_url())
            .variable("CI_PROJECT_ID", project.id)
            .variable("CI_PROJECT_PATH", project.path())
            .variable("CI_DEFAULT_BRANCH", "main")
            .variable("CI_COMMIT_SHA", head.trim())
            .variable("CI_JOB_TOKEN", project.job_token())
    }

    pub fn variable(self, name: &str, value: impl std::fmt::Display) -> Self {
        self.argument(format!("--variable={name}={value}"))
    }

    pub fn argument(mut self, argument: impl Into<String>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    pub fn run(&self) -> Finished {
        let home = tempfile::tempdir().unwrap();
        // Anything that is not for the stand-in goes to a port of loopback that refuses it.
        let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let output = Command::new("gitlab-ci-local")
            .current_dir(self.checkout.path())
            .env_clear()
            .env("PATH", path_with_charter())
            .env("HOME", home.path())
            .env("https_proxy", format!("http://{closed}"))
            .args(["--force-shell-executor", "--shell-isolation", "--no-artifacts-to-source"])
            .args(["--no-color", "--max-job-name-padding=0"])
            .args(&self.arguments)
            .output()
            .expect("gitlab-ci-local is on PATH");
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Finished { log, green: output.status.success() }
    }

    /// A file that the job kept as an artifact.
    pub fn artifact(&self, job: &str, path: &str) -> Option<Vec<u8>> {
        let kept = self.checkout.path().join(".gitlab-ci-local/artifacts");
        std::fs::read(kept.join(job).join(path)).ok()
    }
}

impl Finished {
    /// `PASS`, `FAIL`, `WARN` for a failure that is allowed, or `None` for a job that did not run.
    fn result(&self, job: &str) -> Option<&str> {
        let mut results = self.log.lines().filter_map(|line| line.trim().split_once(' '));
        let is_result = |word: &str| ["PASS", "FAIL", "WARN"].contains(&word);
        let names_job = |rest: &str| rest.trim_start().split([' ', ':']).next() == Some(job);
        results.find(|(word, rest)| is_result(word) && names_job(rest)).map(|(word, _)| word)
    }

    /// Takes `job=RESULT` pairs, with `-` for a job that must not run.
    #[track_caller]
    pub fn has(&self, results: &str) -> &Self {
        for (job, result) in results.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
            assert_eq!(self.result(job).unwrap_or("-"), result, "{job}\n{}", self.log);
        }
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.log.contains(words), "{words}\n{}", self.log);
        self
    }

    #[track_caller]
    pub fn never_says(&self, words: &str) -> &Self {
        assert!(!self.log.contains(words), "{words}\n{}", self.log);
        self
    }
}
