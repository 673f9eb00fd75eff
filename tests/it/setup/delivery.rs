//! `ci-templates/delivery.yml`, run for real.

use charter_testkit::*;

use super::runner::Runner;

/// The team's commands only say that they ran. Two more stand-ins play the canary and production.
struct Shop {
    gitlab: GitLab,
    project: Project,
    canary: GitLab,
    production: GitLab,
}

impl Shop {
    fn with(commands: &[&str]) -> Self {
        let [gitlab, canary, production] = [(); 3].map(|()| GitLab::start());
        let mut ci = format!(
            "unit: {{script: test ! -e app/broken}}\ninclude:\n  - local: delivery.yml\n    inputs:\n      \
             image: any\n      canary_url: {}/health\n      production_url: {}/health\n",
            canary.url(),
            production.url()
        );
        for name in commands {
            ci += &format!("      {name}: echo \"ran {name} for $CHARTER_VERSION\"\n");
        }
        let template = include_str!("../../../ci-templates/delivery.yml");
        let charter = format!("{CHARTER}canary: {{p95_ms: 60000}}\n");
        let files =
            [("CHARTER.yml", &*charter), (".gitlab-ci.yml", &ci), ("delivery.yml", template)];
        let project = gitlab.project_with("acme/shop", &files);
        project.deploy("main", "production", "success");
        project.release("v1.2.0", "main");
        Self { gitlab, project, canary, production }
    }

    fn new() -> Self {
        Self::with(&["build", "deploy_canary", "withdraw_canary", "deploy", "roll_back"])
    }

    fn merge(&self, path: &str) -> Runner {
        self.project.change().title("feat: add it").file(path, "text\n").open().merge(GATE);
        Runner::new(&self.gitlab, &self.project, "main")
    }
}

/// Ready at once, and then either well or failing.
fn serve(service: &GitLab, status: u16) {
    service.on("GET /health").times(1).answer(Response::new(200, "text/plain", "ready"));
    service.on("GET /health").always().answer(Response::new(status, "text/plain", "so"));
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_merge_is_released_and_deployed() {
    let shop = Shop::new();
    serve(&shop.canary, 200);
    serve(&shop.production, 200);
    (shop.merge("docs/new.md").run())
        .has("charter-guard=PASS charter-release=PASS charter-canary=PASS charter-production-check=PASS")
        .has("charter-tofu-validate=- charter-withdraw=- charter-roll-back=- charter-heartbeat=-")
        .says("ran build for v1.3.0")
        .says("ran deploy for v1.3.0");
    assert!(shop.project.tags().contains(&"v1.3.0".into()));
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_failed_canary_leaves_production_alone() {
    let shop = Shop::new();
    serve(&shop.canary, 500);
    (shop.merge("docs/new.md").run())
        .has(
            "charter-canary=FAIL charter-withdraw=PASS charter-deploy=- charter-production-check=-",
        )
        .has("charter-roll-back=-");
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_failed_production_check_rolls_back() {
    let shop = Shop::new();
    serve(&shop.canary, 200);
    serve(&shop.production, 500);
    shop.merge("docs/new.md").run().has("charter-production-check=FAIL charter-roll-back=PASS");
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_nothing_is_built_after_a_direct_push_or_a_failed_test() {
    let stopped = "charter-version=- charter-build-image=- charter-release=- charter-deploy=-";
    let shop = Shop::with(&["build", "deploy"]);
    shop.merge("app/broken").run().has("charter-guard=PASS unit=FAIL").has(stopped);
    shop.project.commit("main", Commit::new("fix: by hand").delete("app/broken"));
    Runner::new(&shop.gitlab, &shop.project, "main").run().has("charter-guard=FAIL").has(stopped);
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_canary_with_no_address_is_never_promoted() {
    let shop = Shop::with(&["deploy_canary", "deploy"]);
    let runner = shop.merge("docs/new.md");
    let ci = shop.project.read("main", ".gitlab-ci.yml").unwrap();
    let address = format!("canary_url: {}/health", shop.canary.url());
    runner.checkout.write(".gitlab-ci.yml", ci.replace(&address, "release: false"));
    runner
        .run()
        .has("charter-start-canary=PASS charter-canary=FAIL charter-deploy=- charter-release=-");
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_schedule_runs_only_the_heartbeat() {
    let shop = Shop::new();
    serve(&shop.production, 200);
    let runner = shop.merge("docs/new.md").variable("CI_PIPELINE_SOURCE", "schedule");
    runner.run().has("charter-heartbeat=PASS charter-guard=- charter-deploy=-");
}
