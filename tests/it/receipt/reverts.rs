//! Reverts that come long after the receipt.

use charter_testkit::{Commit, MergeMethod, MergeRequest, OWNER, Repo};
use serde_json::{Value, json};

use super::blame::{DAY, jobs};
use super::{Shop, note};

impl Shop {
    /// A merge of a month ago, with its receipt and a sweep that found nothing.
    fn settled_merge(&self) -> MergeRequest {
        self.gitlab.rewind(35 * DAY);
        let request = self.merged();
        self.project.run("main", jobs("test:success"));
        self.receipt(&request);
        self.gitlab.advance(35 * DAY);
        assert_eq!(self.aftermath(&request), json!({"pipeline": "well"}));
        request
    }

    /// Runs git in a clone of `main`, and pushes the result to `branch`.
    pub(super) fn by_git(&self, branch: &str, work: impl FnOnce(&Repo)) -> String {
        let clone = self.project.checkout("main");
        work(&clone);
        self.project.push_from(&clone, branch)
    }
}

pub fn revert(commit: &str) -> impl FnOnce(&Repo) {
    move |clone| _ = clone.git(&["revert", "--no-edit", "-m", "1", commit])
}

#[test]
fn git_revert_of_any_kind_of_merge_is_learnt_and_so_is_its_own_revert() {
    for (is_linear, squash) in
        [(false, "never"), (false, "always"), (true, "never"), (true, "always")]
    {
        let shop = Shop::new();
        shop.project.settings(|settings| {
            settings.squash_option = squash;
            if is_linear {
                settings.merge_method = MergeMethod::FastForward;
            }
        });
        let request = shop.settled_merge();
        let before = shop.record(&request);
        let reverted = shop.by_git("main", revert(&request.landed().unwrap()));
        assert_eq!(shop.aftermath(&request)["reverted_by"], reverted, "{is_linear} {squash}");
        assert!(note(&request).contains("; reverted"), "{}", note(&request));
        let restored = shop.by_git("main", revert(&reverted));
        shop.aftermath(&request);
        assert_eq!(shop.record(&request), before);
        let again = shop.by_git("main", revert(&restored));
        assert_eq!(shop.aftermath(&request)["reverted_by"], again);
    }
}

#[test]
fn a_squashed_revert_counts_once_it_is_on_the_target() {
    for title in ["Revert \"feat: add a discount to the cart\"", "Roll back the discount"] {
        let shop = Shop::new();
        let (request, other) = (shop.settled_merge(), shop.merged());
        shop.receipt(&other);
        shop.by_git("undo", revert(&request.landed().unwrap()));
        let undo = shop.project.change().branch("undo").title(title).human().open();
        assert_eq!(shop.aftermath(&request)["reverted_by"], Value::Null);
        undo.edit(|record| record.squash = true);
        let landed = undo.merge(OWNER);
        assert_eq!(shop.aftermath(&request)["reverted_by"], landed, "{title}");
        assert_eq!(shop.aftermath(&other)["reverted_by"], Value::Null);
    }
}

#[test]
fn words_alone_neither_revert_a_merge_nor_clear_it() {
    let shop = Shop::new();
    let request = shop.settled_merge();
    let say = |commit: &str, path: &str, content: &str| {
        let words = format!(
            "Revert \"it\"\n\nThis reverts commit {commit}.\nThis reverts merge request !1"
        );
        shop.project.commit("main", Commit::new(&words).file(path, content));
    };
    let landed = request.landed().unwrap();
    let feature = shop.project.read("main", "app/discount_1.py").unwrap();
    say(&landed, "app/discount_1.py", &format!("{feature}# more\n"));
    say(&landed, "app/discount_1.py", &feature);
    assert_eq!(shop.aftermath(&request)["reverted_by"], Value::Null);

    let reverted = shop.by_git("main", revert(&landed));
    say(&reverted, "README.md", "more\n");
    say(&reverted, "app/discount_1.py", &feature);
    assert_eq!(shop.aftermath(&request)["reverted_by"], reverted);
}

#[test]
fn a_signed_record_of_another_release_gains_the_revert_and_nothing_else() {
    let shop = Shop::new();
    let request = shop.settled_merge();
    let mut old = shop.record(&request);
    old["run"]["merge"].as_object_mut().unwrap().remove("aftermath");
    let edits = [("/run/judged_by", json!("0.1.0")), ("/run/merge", old["run"]["merge"].clone())];
    let old = super::release_0_1::forged(&old.to_string(), &edits);
    std::fs::write(shop.path(&request), &old).unwrap();
    shop.make_key(7);
    let key = charter::ledger::SigningKey::read(&shop.dir.path().join("key")).unwrap();
    let signature = shop.path(&request).with_added_extension("sig");
    std::fs::write(signature, key.sign(old.as_bytes()).unwrap()).unwrap();
    shop.sweep("receipt", &["--sign-key", "key", "--since", "90d"]);
    shop.on("receipt", &request, &["--ledger", "ledger", "--sign-key", "key"]).exits(0);
    assert_eq!(shop.bytes(&request), old.as_bytes());

    let reverted = shop.by_git("main", revert(&request.landed().unwrap()));
    // Neither of these may write, and neither makes the next sweep miss it.
    shop.sweep("receipt", &["--sign-key", "key", "--dry-run"]);
    shop.sweep("receipt", &[]);
    assert_eq!(shop.bytes(&request), old.as_bytes());
    shop.sweep("receipt", &["--sign-key", "key"]);
    let (mut old, new) = (serde_json::from_str::<Value>(&old).unwrap(), shop.record(&request));
    old["run"]["merge"]["aftermath"] = json!({"reverted_by": reverted});
    old["sha256"] = new["sha256"].clone();
    assert_eq!(new, old);
    let report = shop.verify(&request, &["--format", "json"]).exits(0).json();
    assert_eq!(report["checks"][1]["result"], "passed");
}

#[test]
fn a_project_where_nothing_has_changed_costs_a_few_calls_and_no_git() {
    let shop = Shop::new();
    let request = shop.settled_merge();
    shop.by_git("main", revert(&request.landed().unwrap()));
    shop.aftermath(&request);
    shop.gitlab.take_requests();
    shop.aftermath(&request);
    let calls: Vec<_> = shop.gitlab.take_requests().into_iter().map(|it| it.request.path).collect();
    assert!(calls.len() <= 4 && calls.iter().all(|path| path.contains("/api/")), "{calls:#?}");
}

#[test]
fn a_force_push_that_drops_the_revert_or_the_merge_is_no_error() {
    let shop = Shop::new();
    let start = shop.project.tip("main");
    let request = shop.settled_merge();
    let landed = request.landed().unwrap();
    shop.by_git("main", revert(&landed));
    assert!(shop.aftermath(&request)["reverted_by"].is_string());
    for tip in [landed, start] {
        shop.project.branch("main", &tip);
        assert_eq!(shop.aftermath(&request), json!({"pipeline": "well"}));
    }
}
