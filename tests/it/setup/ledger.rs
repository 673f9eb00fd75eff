//! `charter gate-job`, and the `ledger` branch that it keeps.

use std::fs;
use std::process::{Command, Stdio};

use charter_testkit::*;
use tempfile::TempDir;

use crate::support::{Charter, Run, charter};

struct Group {
    gitlab: GitLab,
    shop: Project,
    gate: Project,
    checkout: TempDir,
}

impl Group {
    fn new() -> Self {
        let gitlab = GitLab::start();
        let (shop, gate) = (gitlab.project("acme/shop"), gitlab.project_with("acme/gate", &[]));
        let checkout = TempDir::new().unwrap();
        fs::write(checkout.path().join("projects.txt"), "acme/shop\n").unwrap();
        Self { gitlab, shop, gate, checkout }
    }

    fn job(&self) -> Charter {
        let mut job = charter(&self.checkout).env("CI_PROJECT_ID", self.gate.id.to_string());
        job.command.envs(self.gitlab.env()).env("CI_JOB_ID", "1").arg("gate-job");
        job
    }

    fn wake_args(&self, request: &MergeRequest) -> [String; 2] {
        [format!("--project={}", self.shop.id), format!("--mr={}", request.iid)]
    }

    fn wake(&self, request: &MergeRequest) -> Run {
        let [project, request] = self.wake_args(request);
        self.job().run(&[&project, &request])
    }

    fn breaching(&self) -> MergeRequest {
        self.shop.change().file("infra/main.tf", "x\n").open()
    }

    fn record(&self, request: &MergeRequest) -> serde_json::Value {
        let path = format!("{}/{}.json", self.shop.id, request.iid);
        serde_json::from_str(&self.gate.read("ledger", &path).expect(&path)).unwrap()
    }
}

#[test]
fn one_job_merges_writes_receipts_and_builds_the_site() {
    let group = Group::new();
    let (fine, wide) = (group.shop.change().open(), group.breaching());
    group.job().run(&[]).exits(0);
    assert_eq!(group.record(&fine)["run"]["ending"], "merged");
    assert_eq!(group.record(&wide)["run"]["ending"], "escalated");
    let site = group.checkout.path().join("public");
    assert!(site.join("index.html").exists());

    let tip = group.gate.tip("ledger");
    group.job().run(&[]).exits(0);
    assert_eq!(group.gate.tip("ledger"), tip);

    fs::remove_dir_all(&site).unwrap();
    let waiting = group.shop.change().file("app/b.py", "b = 1\n").open();
    group.job().run(&["--site-only"]).exits(0);
    assert!(site.join("index.html").exists() && waiting.state() == "opened");
}

#[test]
fn the_commits_have_an_email_of_the_gates_account() {
    let group = Group::new();
    group.wake(&group.breaching()).exits(0);
    let emails = |count| group.gate.checkout("ledger").git(&["log", count, "--format=%ae %ce"]);
    let private = format!("{}-{GATE}@users.noreply.127.0.0.1", group.gitlab.user(GATE).id);
    assert_eq!(Vec::from_iter(emails("-9").split_whitespace()), [private.as_str(); 4]);
    group.breaching();
    group.job().run(&["--email", "gate@example.com"]).exits(0);
    assert_eq!(emails("-1").trim(), "gate@example.com gate@example.com");

    let id = group.gitlab.user(GATE).id;
    let own = serde_json::json!({"id": id, "username": GATE, "name": "The Gate", "commit_email": "own@example.com"});
    group.gitlab.on("GET */user").always().answer(Response::json(200, &own));
    group.wake(&group.breaching()).exits(0);
    let last = group.gate.checkout("ledger").git(&["log", "-1", "--format=%cn %ce"]);
    assert_eq!(last, "The Gate own@example.com");
}

#[test]
fn jobs_at_once_share_a_cap_through_the_branch() {
    let group = Group::new();
    group.shop.set_charter(&format!("{CHARTER}caps: [{{merges: 2, per: month}}]\n"));
    let open = |n| group.shop.change().file(&format!("app/n{n}.py"), "n = 1\n").open();
    let requests = [1, 2, 3, 4].map(open);
    let jobs = requests.each_ref().map(|request| {
        group.job().command.args(group.wake_args(request)).stdout(Stdio::null()).spawn().unwrap()
    });
    for mut job in jobs {
        assert!(job.wait().unwrap().success());
    }
    let merged = || requests.iter().filter(|request| request.state() == "merged").count();
    assert!((1..=2).contains(&merged()));
    group.job().run(&[]).exits(0);
    assert_eq!(merged(), 2);
}

#[test]
fn a_pause_disarms_even_when_the_ledger_cannot_be_fetched() {
    let group = Group::new();
    let request = group.shop.change().ci(Ci::waking()).open();
    group.wake(&request).exits(0);
    assert!(request.armed().is_some());
    group.gitlab.on("*/gate.git/*").always().fail(500);
    group.job().env("CHARTER_PAUSED", "1").run(&[]).exits(2);
    assert_eq!(request.armed(), None);
}

#[test]
fn jobs_at_once_lose_no_record() {
    let group = Group::new();
    let requests = [(); 3].map(|()| group.breaching());
    let jobs = requests.each_ref().map(|request| {
        group.job().command.args(group.wake_args(request)).stdout(Stdio::null()).spawn().unwrap()
    });
    assert!(jobs.into_iter().all(|mut job| job.wait().unwrap().success()));
    requests.iter().for_each(|it| assert_eq!(group.record(it)["run"]["ending"], "escalated"));
}

#[test]
fn a_job_runs_again_on_a_record_that_another_job_changed() {
    let group = Group::new();
    let request = group.breaching();
    group.wake(&request).exits(0);
    request.close();
    group.job().run(&[]).exits(0);
    let theirs = group.gate.tip("ledger");
    let before = group.gate.checkout("ledger").git(&["rev-parse", "HEAD^"]);
    group.gate.branch("theirs", &theirs);
    group.gate.branch("ledger", before.trim());
    request.reopen();
    request.merge(OWNER);
    let gate = group.gate.clone();
    group.gitlab.on("GET */closes_issues").nth(1).before(move || gate.branch("ledger", "theirs"));
    group.job().run(&[]).exits(0);
    assert_eq!(group.record(&request)["run"]["ending"], "merged");
    assert_eq!(group.gate.checkout("ledger").git(&["rev-parse", "HEAD^"]).trim(), theirs);
}

#[test]
fn a_step_that_fails_keeps_its_records_and_fails_the_job() {
    let group = Group::new();
    fs::write(group.checkout.path().join("projects.txt"), "acme/gone\nacme/shop\n").unwrap();
    let request = group.shop.change().open();
    group.job().run(&[]).exits(2);
    assert_eq!(group.record(&request)["run"]["ending"], "merged");
}

#[test]
fn a_job_fails_on_an_input_that_is_no_number_and_on_a_ledger_it_cannot_push() {
    let group = Group::new();
    for input in ["", "-1", "1.5", "1 --dry-run"] {
        group.job().run(&["--mr", input]).exits(2);
    }
    group.gitlab.on("POST */git-receive-pack").always().fail(403);
    let run = group.wake(&group.breaching());
    assert!(run.exits(2).stderr.contains("push to the branch `ledger`"), "{run:?}");
    assert!(!run.stderr.contains(GATE_TOKEN));
}

#[test]
#[cfg(unix)]
fn the_script_of_release_0_1_shares_the_branch() {
    let group = Group::new();
    let (first, second) = (group.breaching(), group.shop.change().open());
    group.wake(&first).exits(0);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/setup/fixtures/run-0.1.0.sh");
    for command in ["gate", "receipt", "registry"] {
        let mut shell = Command::new("sh");
        shell.args([script, command]).current_dir(&group.checkout).env_clear();
        shell.envs(group.gitlab.env()).env("PATH", super::runner::path_with_charter());
        shell.env("CI_SERVER_URL", group.gitlab.url()).env("CI_PROJECT_PATH", "acme/gate");
        shell.envs([("CI_JOB_ID", "1"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        shell.envs([("WOKEN_FOR_PROJECT", "0"), ("WOKEN_FOR_MERGE_REQUEST", "0")]);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(group.record(&first)["run"]["ending"], "escalated");
    assert_eq!(group.record(&second)["run"]["ending"], "merged");
}

#[test]
fn the_job_holds_the_gate_and_the_receipts_to_its_floor() {
    let group = Group::new();
    fs::write(group.checkout.path().join("floor.yaml"), "version: 1\nbudgets: {lines: 0}\n")
        .unwrap();
    let (held, merged) = (group.shop.change().open(), group.shop.change().open());
    merged.merge(OWNER);
    group.job().run(&["--floor", ""]).exits(0);
    for request in [&held, &merged] {
        assert_eq!(group.record(request)["verdict"]["breaches"][0]["of_floor"], true);
    }
    let in_checkout = |name: &str| group.checkout.path().join(name);
    fs::rename(in_checkout("floor.yaml"), in_checkout("floor.yml")).unwrap();
    group.job().run(&[]).exits(0);
    group.job().run(&["--floor", "other.yml"]).exits(2);
    assert_eq!(held.state(), "opened");
    fs::write(group.checkout.path().join("other.yml"), "version: 1\n").unwrap();
    group.job().run(&["--floor", "other.yml"]).exits(0);
    assert_eq!(held.state(), "merged");
}

#[test]
fn the_site_checks_each_signature_against_the_gates_key() {
    use ssh_key::{LineEnding, PrivateKey, private::Ed25519Keypair};
    let group = Group::new();
    group.shop.change().open();
    for (seed, flags, said) in [
        (1, &[][..], ">signed by the gate<"),
        (2, &["--site-only"], "No trusted signature is on 1"),
    ] {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32]));
        fs::write(group.checkout.path().join("key"), key.to_openssh(LineEnding::LF).unwrap())
            .unwrap();
        group.job().env("CHARTER_SIGN_KEY", "key").run(flags).exits(0);
        let index = fs::read_to_string(group.checkout.path().join("public/index.html")).unwrap();
        assert!(index.contains(said), "{index}");
    }
}
