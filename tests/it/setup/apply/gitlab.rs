use charter_testkit::*;

use super::{BRANCH, Group, says};
use crate::support::{Charter, Run, charter};

pub const GATE_PATH: &str = "acme/charter-gate";
const PIPELINE: &str = "\
unit:
  script: pytest
  artifacts: {when: always, paths: [junit.xml], reports: {junit: junit.xml}}
";
pub const FILES: [(&str, &str); 2] =
    [(".gitlab-ci.yml", PIPELINE), ("tests/test_cart.py", "x = 1\n")];

pub struct Acme {
    pub gitlab: GitLab,
    pub token: String,
}

impl Acme {
    pub fn empty() -> Self {
        let gitlab = GitLab::start();
        gitlab.join("acme", OWNER, |it| it.role = Role::Owner);
        Self { token: gitlab.token(OWNER, &["api"]), gitlab }
    }

    pub fn project(&self, path: &str, files: &[(&str, &str)]) -> Project {
        let project = self.gitlab.project_with(path, files);
        project.settings(|it| *it = Settings::untouched());
        project
    }

    pub fn shop(&self) -> Project {
        self.gitlab.find_project("acme/shop").unwrap()
    }

    pub fn gate(&self) -> Project {
        self.gitlab.find_project(GATE_PATH).unwrap()
    }

    /// With the variables that the gate project holds, and no others.
    fn gate_job(&self) -> Run {
        let (gate, checkout) = (self.gate(), self.gate().checkout("main"));
        let mut job = charter(checkout.path()).env("CI_API_V4_URL", self.gitlab.api_url());
        job.command.envs(gate.current_settings().variables.iter().map(|it| (&it.key, &it.value)));
        job.env("CI_PROJECT_ID", gate.id.to_string()).env("CI_JOB_ID", "1").run(&["gate-job"])
    }

    /// What `setup` leaves to a person.
    fn finish(&self, project: &Project) {
        let duo = Variable::new("CHARTER_DUO_TOKEN", DUO_TOKEN).protected();
        self.gate().settings(|it| it.variables.push(duo));
        project.request(1).merge(OWNER);
    }
}

impl Group for Acme {
    fn with_shop() -> Self {
        let acme = Self::empty();
        acme.project("acme/shop", &FILES);
        acme
    }

    fn wire(&self) -> &Wire {
        &self.gitlab
    }

    fn charter(&self) -> Charter {
        let charter = charter(std::env::temp_dir()).env("CI_API_V4_URL", self.gitlab.api_url());
        charter.env("CHARTER_TOKEN", &self.token)
    }

    fn accounts(&self) -> &'static [&'static str] {
        &["--agent", BUILDER]
    }

    fn state(&self) -> String {
        let (shop, gate, tokens) = (self.shop(), self.gate(), self.gitlab.service_tokens());
        let [token] = &tokens[..] else { panic!("{tokens:#?}") };
        let mut settings = [&shop, &gate].map(Project::current_settings);
        settings[1].protected_branches.sort_by_key(|rule| rule.name.clone());
        let files = (gate.read("main", "projects.txt"), shop.read(BRANCH, "CHARTER.yml"));
        let settings = format!("{settings:#?}").replace(&token.secret, "the one token");
        format!("{settings} {files:?} {}", shop.requests().len())
    }
}

#[test]
fn from_an_empty_group_to_a_first_merge() {
    let acme = Acme::empty();
    says(acme.apply().exits(0), &["Done: ", "create the gate project"]);
    let shop = acme.project("acme/shop", &FILES);
    let run = acme.apply();
    says(run.exits(0), &["/acme/shop/-/merge_requests/1", "CHARTER_DUO_TOKEN"]);

    let (gate, own) = (acme.gate().current_settings(), shop.current_settings());
    let [token] = &gate.variables[..] else { panic!("{gate:#?}") };
    assert!(token.protected && token.hidden && !gate.public);
    assert_eq!(gate.pipeline_variables_role, "no_one_allowed");
    let variables = Vec::from_iter(own.variables.iter().map(|it| (&*it.value, it.masked)));
    assert_eq!(variables, [(GATE_PATH, false), (&*gate.triggers[0].token, true)]);

    acme.finish(&shop);
    let request = shop.change().ci(Ci::green().job(Job::scan(Scan::secrets()).named("s"))).open();
    says(acme.doctor().exits(0), &["1 project: 0 ways around the gate, 0 stalls, 0 unknown"]);
    acme.gate_job().exits(0);
    let record = acme.gate().read("ledger", &format!("{}/{}.json", shop.id, request.iid));
    assert!(record.is_some() && request.state() == "opened");

    let observing = shop.read("main", "CHARTER.yml").unwrap();
    shop.set_charter(&observing.replace("mode: observe", "mode: enforce"));
    let run = acme.gate_job();
    assert_eq!(request.state(), "merged", "{run:#?}");
    assert_eq!(request.record().merged.unwrap().user, acme.gitlab.service_tokens()[0].user);
    says(acme.writes_nothing(&["--group=acme", "--apply"]).exits(0), &["Nothing to change.\n"]);
}

#[test]
fn a_second_project_joins_the_first_ones_gate() {
    let acme = Acme::with_shop();
    let (blog, other) = (acme.project("acme/blog", &FILES), acme.project("acme/other", &FILES));
    for path in ["acme/shop", "acme/blog"] {
        acme.run(&["--project", path, "--apply"]).exits(0);
    }
    let (gate, tokens) = (acme.gate().current_settings(), acme.gitlab.service_tokens());
    assert_eq!((gate.triggers.len(), gate.schedules.len(), tokens.len()), (1, 1, 1));
    let list = acme.gate().read("main", "projects.txt").unwrap();
    assert!(list.ends_with("\nacme/shop\nacme/blog\n"), "{list}");
    assert_eq!(blog.current_settings().roles[&tokens[0].user], Role::Maintainer);
    assert!(other.requests().is_empty() && other.current_settings().roles.is_empty());
}

#[test]
fn what_is_stricter_or_different_is_left_alone_and_reported() {
    let acme = Acme::with_shop();
    let blog = acme.project("acme/blog", &FILES);
    let rule = |merge| ProtectedBranch { merge, ..ProtectedBranch::new("main") };
    for (project, merge) in [(acme.shop(), Role::None), (blog.clone(), Role::Developer)] {
        project.settings(|it| {
            (it.protected_branches, it.pipelines_must_succeed) = (vec![rule(merge)], true);
            let name = Variable::new("CHARTER_GATE_PROJECT", GATE_PATH);
            let trigger = Variable::new("CHARTER_TRIGGER_TOKEN", "standin-theirs").protected();
            it.variables = vec![Variable { masked: false, ..name }, trigger];
        });
    }
    let settings = || format!("{:#?}", [&acme.shop(), &blog].map(Project::current_settings));
    let before = settings();
    let reported = [
        "by hand  stall: the gate's account may not merge into `main`",
        "by hand  bypass: any Developer can merge into `main`",
        "note     CHARTER_TRIGGER_TOKEN does not reach merge requests",
    ];
    says(acme.apply().exits(0), &reported);
    assert_eq!(settings(), before);

    acme.gate().settings(|it| {
        it.schedules[0].1 = "0 0 * * *".into();
        it.protected_branches[1].push = Role::None;
    });
    let run = acme.writes_nothing(&["--group=acme", "--apply"]);
    says(&run, &["the gate may not push its records to `ledger`"]);
    let run = acme.writes_nothing(&["--group=acme", "--gate-project=acme/new", "--apply"]);
    says(run.exits(2), &["CHARTER_GATE_PROJECT of acme/blog is acme/charter-gate"]);
}

#[test]
fn a_gate_that_was_set_up_by_hand_keeps_its_token() {
    let acme = Acme::with_shop();
    let gate = acme.project(GATE_PATH, &[("projects.txt", "acme/old")]);
    gate.settings(|it| it.variables.push(Variable::new("CHARTER_TOKEN", GATE_TOKEN).protected()));
    let run = acme.writes_nothing(&["--group=acme", "--apply"]);
    says(run.exits(2), &["has a token already", "--gate-account"]);

    let args = ["--group=acme", "--apply", "--gate-account", GATE];
    acme.gitlab.on("POST */charter-gate.git/git-receive-pack").always().fail(403);
    says(acme.run(&args).exits(2), &["make that change in a merge request"]);
    acme.gitlab.heal();
    acme.run(&args).exits(0);
    assert_eq!(gate.read("main", "projects.txt").unwrap(), "acme/old\nacme/*\n");
    assert_eq!(gate.current_settings().variables[0].value, GATE_TOKEN);
    assert!(acme.gitlab.service_tokens().is_empty());
}

#[test]
fn no_token_goes_where_somebody_else_could_read_it() {
    let acme = Acme::with_shop();
    let gate = acme.gitlab.empty_project("acme/bobs");
    gate.settings(|it| {
        it.creator = DEVELOPER.into();
        it.protected_branches[0].push = Role::Developer;
    });
    let name = Variable { masked: false, ..Variable::new("CHARTER_GATE_PROJECT", "acme/bobs") };
    acme.shop().settings(|it| it.variables.push(name));
    let run = acme.writes_nothing(&["--group=acme", "--apply"]);
    says(run.exits(2), &["somebody else has made acme/bobs"]);

    let run = acme.run(&["--group=acme", "--gate-project=acme/bobs", "--apply"]);
    says(run.exits(2), &["is not safe for a token: any Developer can push to `main`"]);
    assert!(acme.gitlab.service_tokens().is_empty() && gate.current_settings().triggers.is_empty());
}

#[test]
fn deleting_the_variable_renews_the_token() {
    let acme = Acme::with_shop();
    acme.apply().exits(0);
    let (state, old) = (acme.state(), acme.gitlab.service_tokens().remove(0).secret);
    acme.gate().settings(|it| it.variables.clear());
    says(acme.apply().exits(0), &["Done: 1 step."]);
    assert!(acme.state() == state && acme.gitlab.service_tokens()[0].secret != old);
}

#[test]
fn a_token_that_lacks_rights_is_told_what_it_needs() {
    let mut acme = Acme::with_shop();
    let cases = [
        (DEVELOPER, "needs the Maintainer role in the project"),
        (GATE, "use the token of an Owner of the top-level group"),
    ];
    for (user, words) in cases {
        acme.token = acme.gitlab.token(user, &["api"]);
        says(acme.writes_nothing(&["--group=acme", "--apply"]).exits(2), &[words]);
    }
    acme.token = acme.gitlab.token(OWNER, &["read_api", "read_repository"]);
    acme.writes_nothing(&["--group=acme"]).exits(0);
    says(acme.apply().exits(2), &["Not finished: 0 of", "give CHARTER_TOKEN the `api` scope"]);
}

#[test]
fn without_service_accounts_the_token_is_left_to_a_person() {
    let acme = Acme::with_shop();
    acme.gitlab.server(|it| (it.free_tier, it.version) = (true, Version::V18));
    says(acme.writes_nothing(&["--group=acme", "--apply"]).exits(2), &["--gate-account"]);
    let run = acme.run(&["--group=acme", "--apply", "--gate-account", GATE]);
    says(run.exits(0), &["by hand  Make a token of `charter-bot`", "merge_requests/1"]);
}

#[test]
fn a_project_that_cannot_be_set_up_holds_up_no_other() {
    let acme = Acme::with_shop();
    acme.gitlab.empty_project("acme/empty");
    let taken = acme.project("acme/a-taken", &FILES);
    taken.commit(BRANCH, Commit::new("feat: mine").file("app/x.py", "x = 1\n").by(BUILDER));
    says(
        acme.apply().exits(2),
        &["It is empty.", "the branch `charter-setup` holds something else"],
    );
    assert!(taken.requests().is_empty());

    acme.shop().request(1).close();
    says(&acme.writes_nothing(&["--project=acme/shop", "--apply"]), &["is closed. Reopen that"]);
}

#[test]
fn a_setting_that_cannot_be_read_is_not_called_done() {
    let acme = Acme::with_shop();
    acme.gitlab.on(&format!("GET */{}/protected_branches", acme.shop().id)).always().fail(403);
    says(acme.apply().exits(2), &["Not finished", "by hand  unknown: "]);
}

#[test]
fn doctor_reads_every_project_of_a_group() {
    let acme = Acme::with_shop();
    says(acme.doctor().exits(2), &["no project of acme has a charter"]);
    let blog = acme.project("acme/web/blog", &FILES);
    acme.apply().exits(0);
    acme.finish(&acme.shop());
    says(acme.doctor().exits(0), &["1 project: 0 ways", "\nNo charter: acme/web/blog\n"]);

    blog.request(1).merge(OWNER);
    blog.settings(|it| it.pipelines_must_succeed = false);
    acme.gitlab.take_requests();
    says(acme.doctor().exits(1), &["2 projects: 1 way around the gate", "red pipeline"]);
    let json = acme.charter().run(&["doctor", "--group=acme", "--format=json"]).json();
    assert_eq!(json["projects"][1]["project"], "acme/web/blog");
    assert_eq!(acme.gitlab.writes(), [""; 0]);

    let token = acme.gitlab.service_tokens().remove(0).secret;
    acme.gitlab.edit_token(&token, |it| it.expires = Some(chrono::Utc::now().date_naive()));
    says(acme.doctor().exits(1), &["has no active token"]);
}

#[test]
fn a_project_without_pipelines_or_rights_is_not_touched_and_stops_no_group() {
    let acme = Acme::with_shop();
    let [docs, theirs] = ["acme/docs", "acme/theirs"].map(|path| acme.project(path, &FILES));
    docs.settings(|it| _ = it.extra.insert("builds_access_level".into(), "disabled".into()));
    for project in [&docs, &theirs] {
        acme.gitlab.on(&format!("GET */{}/variables", project.id)).always().fail(403);
    }
    acme.project("acme/old", &FILES).settings(|it| it.archived = true);
    for (path, words) in [("acme/docs", "has CI/CD turned off"), ("acme/old", "is archived")] {
        says(acme.writes_nothing(&["--project", path, "--apply"]).exits(2), &[words]);
    }
    let said = ["a problem in 1 project", "off, so it is left alone", "needs the Maintainer role"];
    says(acme.apply().exits(2), &said);
    assert_eq!(acme.shop().requests().len(), 1);
    for project in [docs, theirs] {
        assert!(
            project.requests().is_empty() && !project.current_settings().pipelines_must_succeed
        );
    }
}

#[test]
fn a_gate_account_that_is_a_developer_is_not_left_unable_to_merge() {
    let acme = Acme::with_shop();
    acme.gitlab.bot("robot", Role::Developer);
    let run = acme.run(&["--project=acme/shop", "--gate-account=robot", "--apply"]);
    says(run.exits(0), &["by hand  stall: the gate's account `robot` is no Maintainer"]);
    assert_eq!(acme.gate().current_settings().roles["robot"], Role::Maintainer);
}

#[test]
fn a_gate_that_has_only_its_list_gets_its_jobs() {
    let acme = Acme::with_shop();
    let gate = acme.project(GATE_PATH, &[("projects.txt", "\u{feff}# ours\r\nacme/old # gone")]);
    acme.apply().exits(0);
    let list = gate.read("main", "projects.txt").unwrap();
    assert_eq!(list, "# ours\r\nacme/old # gone\r\nacme/*\r\n");
    acme.finish(&acme.shop());
    acme.doctor().exits(0);

    let jobs = Commit::new("edit").file("jobs.yml", "# ours\n").delete(".gitlab-ci.yml");
    gate.commit("main", jobs);
    says(acme.doctor().exits(1), &["it has no .gitlab-ci.yml, so the gate never runs"]);
    says(acme.apply().exits(0), &["Done: 1 step.", "commit the gate's jobs\n"]);
    assert_eq!(gate.read("main", "jobs.yml").unwrap(), "# ours\n");
    acme.doctor().exits(0);
}

#[test]
fn a_colleagues_request_is_waited_for() {
    let mut acme = Acme::with_shop();
    acme.apply().exits(0);
    acme.gitlab.person("eve", Role::Owner);
    acme.token = acme.gitlab.token("eve", &["api"]);
    let run = acme.writes_nothing(&["--group=acme", "--apply"]);
    says(run.exits(0), &["Somebody else has opened http", "merge_requests/1"]);
}

#[test]
fn the_plan_says_once_what_the_gate_would_still_lack() {
    let acme = Acme::with_shop();
    acme.project("acme/blog", &FILES);
    assert_eq!(acme.run(&["--group=acme"]).stdout.matches("CHARTER_DUO_TOKEN").count(), 1);
    let run = acme.charter().run(&["setup", "--group=acme"]);
    says(run.exits(0), &["the gate merges nothing without `agents`"]);
}
