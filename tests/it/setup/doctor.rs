use charter_testkit::*;

use crate::support::{Run, charter};

/// A project and its gate project, set up as `docs/setup.md` says.
struct Scene {
    gitlab: GitLab,
    shop: Project,
    gate: Project,
}

impl Scene {
    fn new() -> Self {
        let gitlab = GitLab::start();
        let shop = gitlab.project("acme/shop");
        let files =
            [("projects.txt", "# ours\nAcme/*\n"), (".gitlab-ci.yml", "include: jobs.yml\n")];
        let gate = gitlab.project_with("acme/gate", &files);
        shop.change().open();
        shop.settings(|s| {
            s.variables.push(Variable {
                masked: false,
                ..Variable::new("CHARTER_GATE_PROJECT", "acme/gate")
            })
        });
        gate.settings(|s| {
            s.variables.push(Variable::new("CHARTER_TOKEN", GATE_TOKEN).protected());
            s.protected_branches
                .push(ProtectedBranch { push: Role::Maintainer, ..ProtectedBranch::new("ledger") });
            s.triggers.push("trigger-token".into());
            s.schedules.push(("main".into(), "0 * * * *".into()));
        });
        Self { gitlab, shop, gate }
    }

    fn run(&self, env: &[(&str, &str)], format: &str) -> Run {
        let mut doctor = charter(std::env::temp_dir());
        doctor.command.envs(self.gitlab.env()).envs(env.iter().copied());
        doctor.run(&["doctor", "--project", "acme/shop", "--format", format])
    }

    /// Each problem as `status check: message`.
    fn problems(&self, env: &[(&str, &str)]) -> Vec<String> {
        let run = self.run(env, "json");
        let json = run.json();
        let all = json["checks"].as_array().unwrap();
        let any =
            |statuses: &[&str]| all.iter().any(|c| statuses.iter().any(|s| c["status"] == *s));
        run.exits(if any(&["bypass", "stall"]) {
            1
        } else if any(&["unknown"]) {
            2
        } else {
            0
        });
        let problems =
            all.iter().filter(|check| check["status"] != "ok" && check["status"] != "note");
        problems
            .inspect(|check| assert!(check["fix"].is_string(), "{check}"))
            .map(|c| format!("{} {}: {}", c["status"], c["check"], c["message"]).replace('"', ""))
            .collect()
    }

    #[track_caller]
    fn finds(&self, expected: &[(&str, &str)]) {
        let found = self.problems(&[]);
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        for (problem, (start, words)) in found.iter().zip(expected) {
            assert!(problem.starts_with(start) && problem.contains(words), "{found:#?}");
        }
    }
}

type Case = (fn(&mut Settings), &'static str, &'static str);

#[test]
fn a_sound_set_up_passes_and_nothing_is_written() {
    let scene = Scene::new();
    scene.finds(&[]);
    let text = scene.run(&[], "text");
    assert!(text.stdout.ends_with("0 ways around the gate, 0 stalls, 0 unknown\n"), "{text:?}");
    assert!(scene.gitlab.writes().iter().all(|write| write.ends_with("/graphql")));
}

#[test]
fn each_setting_of_the_project_is_named() {
    let cases: [Case; 11] = [
        (|s| s.protected_branches.clear(), "bypass branch-protection", "`main` is not protected"),
        (
            |s| s.protected_branches[0].name = "Main".into(),
            "bypass branch-protection",
            "not protected",
        ),
        (
            |s| s.protected_branches[0].merge = Role::Developer,
            "bypass branch-protection",
            "merge into",
        ),
        (
            |s| s.protected_branches[0].merge = Role::None,
            "stall branch-protection",
            "may not merge",
        ),
        (
            |s| {
                s.protected_branches
                    .push(ProtectedBranch { push: Role::Developer, ..ProtectedBranch::new("m*") })
            },
            "bypass branch-protection",
            "any Developer can push to `main`",
        ),
        (|s| _ = s.roles.insert(MEDIC.into(), Role::Maintainer), "bypass roles", MEDIC),
        (|s| _ = s.roles.insert(MEDIC.into(), Role::None), "stall roles", "line 6"),
        (|s| s.pipelines_must_succeed = false, "bypass pipelines-must-succeed", "red pipeline"),
        (
            |s| _ = s.extra.insert("allow_merge_on_skipped_pipeline".into(), true.into()),
            "bypass pipelines-must-succeed",
            "skip ci",
        ),
        (
            |s| s.approval_rules.push(ApprovalRule::new("Two", 2, &[])),
            "stall approval-rules",
            "Two",
        ),
        (|s| s.variables.clear(), "unknown gate-project", "not known"),
    ];
    for (change, start, words) in cases {
        let scene = Scene::new();
        scene.shop.settings(change);
        scene.finds(&[(start, words)]);
    }
}

#[test]
fn each_setting_of_the_gate_project_is_named() {
    let cases: [Case; 7] = [
        (|s| s.pipeline_variables_role = "maintainer", "bypass", "can set variables"),
        (|s| s.variables[0].protected = false, "bypass", "any branch can read `CHARTER_TOKEN`"),
        (|s| s.variables.clear(), "stall", "no variable CHARTER_TOKEN"),
        (|s| s.schedules.clear(), "stall", "no active schedule"),
        (|s| _ = s.protected_branches.pop(), "bypass", "`ledger` is not protected"),
        (|s| _ = s.roles.insert(BUILDER.into(), Role::Owner), "bypass", BUILDER),
        (
            |s| {
                s.protected_branches.push(ProtectedBranch {
                    push: Role::Developer,
                    ..ProtectedBranch::new("try/*")
                })
            },
            "bypass",
            "acme/gate: any Developer can push to `try/*`",
        ),
    ];
    for (change, start, words) in cases {
        let scene = Scene::new();
        scene.gate.settings(change);
        scene.finds(&[(start, words)]);
    }
    let scene = Scene::new();
    scene.gate.commit("main", Commit::new("drop").file("projects.txt", "# acme/shop\n"));
    scene.finds(&[("stall gate-project", "does not list acme/shop")]);
    let by_id = format!("{}/*\n", scene.gitlab.group_id("acme"));
    scene.gate.commit("main", Commit::new("list the group").file("projects.txt", by_id));
    scene.finds(&[]);
}

#[test]
fn an_exposed_token_is_named_and_never_shown() {
    let scene = Scene::new();
    scene.shop.settings(|s| {
        s.variables.push(Variable::new("CHARTER_TOKEN", "first-secret").protected());
        s.variables.push(Variable::new("DEPLOY", "glpat-second-secret"));
        s.variables.push(Variable::new("SAFE", "glpat-third-secret").protected());
    });
    scene.finds(&[
        ("bypass token-exposure", "merged code can read `CHARTER_TOKEN`"),
        ("bypass token-exposure", "any merge request can read `DEPLOY`"),
    ]);
    assert!(!format!("{:?}", scene.run(&[], "text")).contains("-secret"));
}

#[test]
fn the_token_is_held_to_its_scope_expiry_and_account() {
    let scene = Scene::new();
    let tomorrow = chrono::Utc::now().date_naive().succ_opt();
    let soon = scene.gitlab.token(GATE, &["read_api"]);
    scene.gitlab.edit_token(&soon, |token| token.expires = tomorrow);
    let found = scene.problems(&[("CHARTER_TOKEN", &soon)]);
    assert!(
        found[0].contains("lacks the `api` scope") && found[1].contains("expires on"),
        "{found:?}"
    );

    let found = scene.problems(&[("CHARTER_TOKEN", &scene.gitlab.token(BUILDER, &["api"]))]);
    assert!(found[0].starts_with("unknown branch-protection"), "{found:?}");
    assert!(found[1].starts_with("bypass roles: CHARTER_TOKEN belongs to the agent"), "{found:?}");
}

#[test]
fn the_gate_can_give_one_approval() {
    let scene = Scene::new();
    scene.shop.settings(|s| s.approval_rules.push(ApprovalRule::new("One", 1, &[GATE])));
    scene.finds(&[("stall approval-rules", "1 approval")]);
    scene.shop.set_charter(&format!("{CHARTER}approve: true\n"));
    scene.finds(&[]);
}

#[test]
fn a_report_that_cannot_be_downloaded_is_a_stall() {
    let scene = Scene::new();
    scene.gitlab.advance(std::time::Duration::from_secs(60));
    scene.shop.change().ci(Ci::of([Job::tests(Junit::passing(3)).reports_only()])).open();
    scene.finds(&[
        ("stall reports", "job test: its `junit` report is not among"),
        ("stall reports", "a sast report"),
    ]);
}

#[test]
fn the_charter_must_let_the_gate_merge() {
    let scene = Scene::new();
    scene.shop.set_charter("version: 1\n");
    scene.finds(&[("stall charter", "`agents` and `paths.allow`")]);
    scene.shop.set_charter("version: 1\nbudget: {}\n");
    scene.finds(&[("stall charter", "CHARTER.yml:2")]);
    scene.shop.set_charter(&format!("{CHARTER}branches: [release/*]\n"));
    scene.finds(&[("bypass branch-protection", "`release/*` is not protected")]);
}

#[test]
fn duo_needs_a_persons_token_and_enabled_flows() {
    let scene = Scene::new();
    assert!(scene.problems(&[("CHARTER_DUO_TOKEN", "")])[0].starts_with("stall duo"));

    let medic = include_str!("../../../flows/medic.yml");
    scene.shop.commit("main", Commit::new("add").file(".gitlab/duo/flows/medic.yml", medic));
    scene.shop.set_charter(&format!("{CHARTER}flows:\n  medic: {{account: ai-other}}\n"));
    scene.finds(&[("stall flows", "not enabled"), ("stall flows", "commits as `ai-other`")]);
    scene.shop.enable_flow("Medic", MEDIC);
    scene.shop.set_charter(&format!("{CHARTER}flows:\n  medic: {{account: {MEDIC}}}\n"));
    scene.finds(&[]);
}

#[test]
fn an_agent_that_can_set_pipeline_variables_is_noted() {
    let scene = Scene::new();
    let is_noted =
        || scene.run(&[], "json").exits(0).stdout.contains("narrow what a scanner reads");
    assert!(!is_noted());
    scene.shop.settings(|s| s.pipeline_variables_role = "developer");
    assert!(is_noted());
}

#[test]
fn it_says_when_an_agent_may_be_unable_to_pull_the_image() {
    let scene = Scene::new();
    let images = scene.gitlab.project_with("acme/images", &[]);
    images.set_role(BUILDER, Role::None);
    let doubts = |image: &str| {
        let ci = format!(
            "include:\n  - local: .gitlab/ci/charter.yml\n    inputs: {{image: '{image}'}}\n"
        );
        scene.shop.commit("main", Commit::new("ci: set the image").file(".gitlab-ci.yml", ci));
        let checks = scene.run(&[], "json").exits(0).json()["checks"].as_array().unwrap().clone();
        let doubts = checks.iter().filter(|it| it["check"] == "image" && it["status"] == "note");
        doubts.filter(|it| it["message"].as_str().unwrap().contains(BUILDER)).count()
    };
    assert_eq!(doubts("registry.example.com:5050/acme/images/charter:1"), 1);
    assert_eq!(doubts("$CI_REGISTRY/elsewhere/hidden:1"), 1);
    assert_eq!(doubts("registry.example.com/acme/shop/charter:1"), 0);
    assert_eq!(doubts("$CI_REGISTRY_IMAGE/tools/charter:1"), 0);
    assert_eq!(doubts("images.example.com/library/charter:1"), 0);
    images.set_role(BUILDER, Role::Reporter);
    assert_eq!(doubts("registry.example.com/acme/images:1"), 0);
}

#[test]
fn pipelines_must_succeed_counts_when_a_group_sets_it() {
    let scene = Scene::new();
    scene.shop.settings(|settings| settings.pipelines_must_succeed = false);
    scene.finds(&[("bypass pipelines-must-succeed", "red pipeline")]);
    let group =
        serde_json::json!({"full_path": "acme", "only_allow_merge_if_pipeline_succeeds": true});
    scene.gitlab.on("GET */groups/acme").always().answer(Response::json(200, &group));
    scene.finds(&[]);
}

#[test]
fn an_owner_may_be_a_group_that_the_gate_can_see() {
    let scene = Scene::new();
    scene.gitlab.join("acme/web-team", DEVELOPER, |_| {});
    let areas = "areas: [{paths: [/web/], owners: [acme, acme/web-team, acme/gone]}]";
    scene.shop.set_charter(&format!("{CHARTER}{areas}\n"));
    scene.finds(&[("stall roles", "sees no group `acme/gone`")]);
    scene.shop.set_charter(&format!("{CHARTER}areas: codeowners\ngate_account: other\n"));
    scene.finds(&[("stall roles", "no CODEOWNERS file"), ("stall roles", "`gate_account` is")]);
}
