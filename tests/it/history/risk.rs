use std::collections::HashMap;

use charter::change::{Change, ChangedFile};
use charter::history::stats::auc;
use charter::judge::risk::Risk;
use charter::judge::{Examination, Facts, judge};
use charter::policy::Charter;
use proptest::prelude::*;

use crate::support::corpus;

const NAMES: [&str; 6] = ["a.js", "a.test.js", "a.md", "a.yml", "a.sh", "a.min.js"];

/// Each file is a name and the lines added to it.
fn risk(files: &[(&str, u64)]) -> Risk {
    let mut examination = Examination::default();
    examination.scan.tests_changed = files.iter().any(|(name, _)| name.contains(".test."));
    let files = files.iter().enumerate().map(|(n, &(name, added))| ChangedFile {
        added,
        ..ChangedFile::modified(format!("app/{n}{name}").as_str().into())
    });
    let change = Change { files: files.collect(), ..Change::default() };
    judge(&Charter::built_in().unwrap(), &Facts::of(None, change, examination)).risk
}

#[test]
fn an_ordinary_small_feature_with_tests_scores_10_to_20() {
    for files in [
        &[("a.js", 12), ("a.test.js", 10)][..],
        &[("a.js", 25), ("a.js", 15), ("a.test.js", 21)],
        &[("a.js", 60), ("a.js", 50), ("a.test.js", 120), ("a.md", 20), ("a.yml", 3)],
    ] {
        assert!((10..=20).contains(&risk(files).score), "{files:?}: {:?}", risk(files));
    }
}

#[test]
fn lines_weigh_by_the_kind_of_their_file() {
    let size = |name| risk(&[(name, 100)]).parts[0].points;
    assert_eq!(NAMES.map(size), [17, 9, 9, 14, 14, 9]);
}

#[test]
fn a_secret_with_no_place_is_over_the_default_limit_whatever_its_severity() {
    let repo = charter_testkit::Repo::branched(&[]);
    repo.write("README.md", "hello\n").commit("docs");
    repo.write(
        "secrets.json",
        r#"{"version": "15.0.0", "scan": {"type": "secret_detection", "status": "success"},
            "vulnerabilities": [{"id": "1", "name": "Key", "severity": "Low", "location": {"file": "gone.env"}}]}"#,
    );
    let check = ["check", "--report", "secrets.json", "--format", "json"];
    let verdict = crate::support::charter(repo.path()).run(&check).exits(1).json();
    assert_eq!(verdict["risk"]["score"], 50);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn more_lines_never_lower_the_score_and_the_parts_add_up(
        mut files in prop::collection::vec((prop::sample::select(&NAMES[..]), 0..300_u64), 1..8),
        more in prop_oneof![1..50_u64, Just(u64::MAX / 2)],
    ) {
        let before = risk(&files).score;
        files[0].1 += more;
        let after = risk(&files);
        prop_assert!((before..=100).contains(&after.score));
        prop_assert_eq!(after.parts.iter().map(|part| part.points).sum::<u32>(), after.score);
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_the_default_score_ranks_defects_as_well_as_lines_added() {
    for project in ["gerrit", "openstack", "jdt"] {
        let path = corpus("commits").join(format!("{project}_k_feature.csv"));
        let (mut by_lines, mut by_score) = (Vec::new(), Vec::new());
        for row in csv::Reader::from_path(path).unwrap().deserialize::<HashMap<String, String>>() {
            let row = row.unwrap();
            let [added, count, bug] =
                ["la", "nf", "bug"].map(|key| row[key].parse::<u64>().unwrap());
            let mut files = vec![("a.js", 0); count.max(1) as usize];
            files[0].1 = added;
            by_lines.push((added, bug == 1));
            by_score.push((risk(&files).score.into(), bug == 1));
        }
        let (lines, score) = (auc(by_lines).unwrap(), auc(by_score).unwrap());
        println!("{project}: lines added {lines:.3}, default score {score:.3}");
        assert!(score >= lines - 0.01, "{project}");
    }
}
