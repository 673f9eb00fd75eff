use charter_testkit::Wire;
use charter_testkit::github::*;

use super::{BRANCH, Group, says};
use crate::support::{Charter, Run, charter};

const WORKFLOW: &str = "\
name: ci
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: junit, path: junit.xml}
";
const FILES: [(&str, &str); 2] =
    [(".github/workflows/ci.yml", WORKFLOW), ("tests/test_cart.py", "x = 1\n")];
const ONE: [&str; 2] = ["--project=acme/shop", "--apply"];

pub struct Acme {
    github: GitHub,
    token: String,
}

impl Acme {
    fn empty() -> Self {
        let github = GitHub::start();
        github.organisation("acme");
        Self { token: github.token(OWNER), github }
    }

    fn project(&self, path: &str) -> Project {
        let project = self.github.project_with(path, &FILES);
        project.settings(|it| *it = Settings::untouched());
        project
    }

    fn shop(&self) -> Project {
        self.github.find_project("acme/shop").unwrap()
    }

    fn gate(&self) -> Project {
        self.github.find_project("acme/charter-gate").unwrap()
    }

    fn gate_job(&self, home: &Project) -> Run {
        let checkout = home.checkout("main");
        let mut job = charter(checkout.path()).env("GITHUB_REF", "refs/heads/main");
        job.command.envs(self.github.env()).envs(home.workflow_env());
        job.env("GITHUB_RUN_ID", "7").run(&["gate-job"])
    }

    /// What `setup` leaves to a person.
    fn finish(&self, home: &Project) {
        home.settings(|it| it.gate_environment.as_mut().unwrap().secrets.push("CHARTER_APP_KEY"));
        self.shop().request(1).merge(OWNER);
    }

    #[track_caller]
    fn observes_and_then_merges(&self, home: &Project) {
        self.finish(home);
        let shop = self.shop();
        let request = shop.change().open();
        request.run_workflow("charter-check", Ci::of([Job::new("charter-check")]));
        says(self.doctor().exits(0), &["1 project: 0 ways around the gate, 0 stalls, 0 unknown"]);
        self.charter().run(&["doctor", "--project=acme/shop"]).exits(0);
        self.gate_job(home).exits(0);
        let record = home.read("ledger", &format!("github-{}/{}.json", shop.id, request.number));
        assert!(record.is_some() && request.state() == "open");

        let observing = shop.read("main", "CHARTER.yml").unwrap();
        shop.set_charter(&observing.replace("mode: observe", "mode: enforce"));
        let run = self.gate_job(home);
        assert_eq!(request.state(), "merged", "{run:#?}");
        says(self.writes_nothing(&ONE).exits(0), &["Nothing to change.\n"]);
    }
}

impl Group for Acme {
    fn with_shop() -> Self {
        let acme = Self::empty();
        acme.project("acme/shop");
        acme
    }

    fn wire(&self) -> &Wire {
        &self.github
    }

    fn charter(&self) -> Charter {
        let charter = charter(std::env::temp_dir()).env("GITHUB_API_URL", self.github.api_url());
        charter.env("CHARTER_TOKEN", &self.token)
    }

    fn accounts(&self) -> &'static [&'static str] {
        &["--agent", BUILDER, "--gate-account", GATE]
    }

    fn state(&self) -> String {
        let (shop, gate) = (self.shop(), self.gate());
        let files = (gate.read("main", "projects.txt"), shop.read(BRANCH, "CHARTER.yml"));
        let settings = [&shop, &gate].map(Project::current_settings);
        format!("{settings:#?} {files:?} {}", shop.requests().len())
    }
}

#[test]
fn from_an_empty_organisation_to_a_first_merge() {
    let acme = Acme::empty();
    let key = "gh secret set CHARTER_APP_KEY --env charter --repo acme/charter-gate";
    says(acme.apply().exits(0), &["create the gate repository", key]);
    assert!(!acme.gate().current_settings().public);
    acme.project("acme/shop");
    says(acme.apply().exits(0), &["/acme/shop/pull/1", "Add your tests beside charter-check"]);
    assert_eq!(acme.shop().read(BRANCH, ".github/workflows/charter-gate.yml"), None);
    acme.observes_and_then_merges(&acme.gate());
}

#[test]
fn one_repository_holds_its_own_gate_until_a_group_has_one() {
    let acme = Acme::with_shop();
    acme.run(&ONE).exits(0);
    assert!(acme.github.find_project("acme/charter-gate").is_none());
    acme.observes_and_then_merges(&acme.shop());
    says(acme.apply().exits(0), &["Delete .github/workflows/charter-gate.yml"]);
}

#[test]
fn the_app_is_left_to_a_person_with_its_form_filled_in() {
    let acme = Acme::with_shop();
    let run = acme.charter().run(&["setup", "--group=acme"]);
    let form =
        format!("{}/organizations/acme/settings/apps/new?name=acme-gate&", acme.github.url());
    says(run.exits(2), &[&form, "webhook_active=false", "pull_requests=write", "members=read"]);
    let run = acme.charter().run(&["setup", "--group=acme", "--gate-account=bob"]);
    says(run.exits(2), &["no App `bob`"]);
    assert_eq!(acme.github.writes(), [""; 0]);

    acme.shop().set_role(GATE, Role::None);
    let run = acme.run(&ONE);
    says(run.exits(2), &["install the gate's App on acme/shop"]);
    assert!(!run.stdout.contains("gh secret set"), "the environment is not closed yet");
}

#[test]
fn what_is_stricter_or_different_is_left_alone_and_reported() {
    let acme = Acme::with_shop();
    let closed = |branch| Rules { branches: vec![branch], restricted: true, ..Rules::default() };
    acme.shop().settings(|it| {
        it.ruleset = Rules { approvals: 2, ..Rules::requiring("main", "test") };
        it.more_rulesets = vec![closed("main"), closed("ledger")];
        it.gate_environment = Some(Environment {
            refs: None,
            has_reviewers: true,
            variables: vec!["CHARTER_APP_CLIENT_ID"],
            client_id: Some("Iv23another".into()),
            ..Environment::default()
        });
    });
    let settings = || format!("{:#?}", acme.shop().current_settings());
    let before = settings();
    let reported = [
        "keeps the gate from changing `main`",
        "keeps the gate from changing `ledger`",
        "holds every merge for 2 approvals",
        "bypass: a workflow on an agent's branch can get the gate's key",
        "every run of the gate waits for a reviewer",
        "CHARTER_APP_CLIENT_ID is not the client id of `charter-gate[bot]`",
    ];
    let run = acme.run(&ONE);
    says(run.exits(0), &reported);
    assert!(!run.stdout.contains("gh secret set"), "{}", run.stdout);
    assert_eq!(settings(), before);
}

#[test]
fn a_ruleset_that_was_edited_is_not_made_again() {
    let acme = Acme::with_shop();
    acme.run(&ONE).exits(0);
    acme.shop().settings(|it| it.more_rulesets[0].restricted = false);
    says(
        &acme.writes_nothing(&ONE),
        &["bypass: no rule restricts which writers can change `main`"],
    );
}

#[test]
fn a_token_or_a_plan_that_lacks_rights_is_told_what_it_needs() {
    let mut acme = Acme::with_shop();
    acme.github.edit_token(&acme.token, |it| it.lacks.push("POST */rulesets"));
    says(acme.run(&ONE).exits(2), &["a private repository also needs a paid plan"]);

    acme.token = acme.github.token(DEVELOPER);
    says(acme.writes_nothing(&ONE).exits(2), &["`bob` is no admin of acme/shop"]);
    says(acme.apply().exits(2), &["Not finished: 0 of", "needs the right to create a repository"]);
}

#[test]
fn doctor_reads_every_repository_of_an_organisation() {
    let acme = Acme::with_shop();
    acme.project("acme/blog");
    acme.apply().exits(0);
    acme.finish(&acme.gate());
    says(acme.doctor().exits(0), &["1 project: 0 ways", "\nNo charter: acme/blog\n"]);
    acme.gate().settings(|it| it.secrets.push(("actions/secrets", "CHARTER_APP_KEY")));
    says(acme.doctor().exits(1), &["1 way around the gate", "any branch of acme/charter-gate"]);
}

#[test]
fn a_movable_image_or_an_archived_repository_stops_it_before_any_write() {
    let acme = Acme::with_shop();
    let by_tag = ["setup", "--group=acme", "--apply", "--image=acme/charter:1"];
    let run = acme.charter().run(&[&by_tag, acme.accounts()].concat());
    says(run.exits(2), &["IMAGE@sha256:DIGEST"]);
    assert_eq!(acme.github.writes(), [""; 0]);

    acme.shop().settings(|it| it.archived = true);
    says(acme.writes_nothing(&ONE).exits(2), &["acme/shop is archived"]);
}

#[test]
fn no_check_is_required_on_a_branch_that_may_lack_its_workflow() {
    let acme = Acme::with_shop();
    acme.run(&ONE).exits(0);
    acme.finish(&acme.shop());
    let charter = acme.shop().read("main", "CHARTER.yml").unwrap();
    acme.shop().set_charter(&format!("{charter}branches: ['release/*']\n"));
    let said = ["Done: 1 step.", "changes to release/*", "stall: `release/*` requires no check"];
    says(acme.run(&ONE).exits(0), &said);
}
