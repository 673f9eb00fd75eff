//! From the path that a scanner wrote to a file of the repository.

use std::sync::LazyLock;

use charter::base::RepoPath;
use charter::change::{CiHints, Repo};
use charter::evidence::{Coverage, Evidence, Report};
use charter::gather::{Tested, place_reports};
use charter::inputs::Reports;
use serde_json::{Value, json};

use super::samples::{self, gitlab, result_at, sarif_run, vulnerability, vulnerable_package};

const UNTOUCHED: [&str; 6] = [
    "app/old.js",
    "lib/index.js",
    "lib/app/cart.js",
    "menu.js",
    "z/twin.js",
    "billing/src/main/java/com/acme/Cart.java",
];

/// Each gains lines 2 and 3.
const CHANGED: [&str; 9] = [
    "app/cart.js",
    "index.js",
    "app/caf é+.js",
    "a\\b.js",
    "web/ui/menu.js",
    "x/twin.js",
    "y/twin.js",
    "orders/src/main/java/com/acme/Cart.java",
    "svc/cart/cart.go",
];

/// Each report comes with its own path.
fn place(reports: &[(&str, &str)]) -> Evidence {
    static SHOP: LazyLock<charter_testkit::Repo> = LazyLock::new(|| {
        let files = UNTOUCHED.iter().chain(&CHANGED).map(|path| (*path, "1\n"));
        let pins = [("requirements.txt", "old==1.0\n"), ("api/requirements.txt", "")];
        let repo = charter_testkit::Repo::branched(&Vec::from_iter(files.chain(pins)));
        CHANGED.iter().fold(&repo, |repo, path| repo.write(path, "1\n2\n3\n"));
        repo.write("api/requirements.txt", "new==1.0\n").commit("feat: count");
        repo
    });
    let repo = Repo::open(SHOP.path()).unwrap();
    let span = repo.locate(None, None, &CiHints::default()).unwrap();
    let (change, _) = repo.read_change(&span, |_, _| ()).unwrap();
    let mut tested = Tested::new(&repo, &span, &change, None).unwrap();
    tested.checkout = Some("/builds/acme/shop".into());
    let at = |(path, text): &(&str, &str)| Report {
        path: path.to_string(),
        ..samples::report("x", text)
    };
    place_reports(
        Reports { of_change: reports.iter().map(at).collect(), ..Reports::default() },
        &tested,
    )
    .unwrap()
}

fn spot(report: &str) -> String {
    spot_from("x", report)
}

fn spot_from(path: &str, report: &str) -> String {
    let evidence = place(&[(path, report)]);
    match (&evidence.findings[..], evidence.outside_diff) {
        ([], 1) => "outside".to_owned(),
        ([one], 0) => one.path.as_ref().map_or("unlocated", RepoPath::as_str).to_owned(),
        _ => panic!("{evidence:?}"),
    }
}

#[test]
fn a_path_is_placed_however_it_is_written() {
    for (written, expected) in [
        ("app/cart.js", "app/cart.js"),
        ("./app//x/../cart.js", "app/cart.js"),
        ("app\\cart.js", "app/cart.js"),
        ("a\\b.js", "a\\b.js"),
        ("/builds/acme/shop/app/cart.js", "app/cart.js"),
        ("file:///builds/acme/shop/app/cart.js", "app/cart.js"),
        ("file:////src/app/cart.js", "app/cart.js"),
        ("file:///C:/code/app/cart.js", "app/cart.js"),
        ("D:\\a\\shop\\app\\cart.js", "app/cart.js"),
        ("home/ada/shop/app/cart.js", "app/cart.js"),
        ("../../app/cart.js", "app/cart.js"),
        ("APP\\Cart.js", "app/cart.js"),
        ("C:\\Code\\APP\\Cart.js", "app/cart.js"),
        ("ui/menu.js", "web/ui/menu.js"),
        ("/src/ui/menu.js", "web/ui/menu.js"),
        ("app/old.js", "outside"),
        ("/src/lib/index.js", "outside"),
        ("/builds/acme/shop/lib/app/cart.js", "outside"),
        ("/builds/acme/shop/dist/index.js", "unlocated"),
        ("node_modules/pad/index.js", "unlocated"),
        ("/src/other/cart.js", "unlocated"),
        ("twin.js", "x/twin.js"),
        ("gone.js", "unlocated"),
        ("app", "unlocated"),
        (".", "unlocated"),
        ("", "unlocated"),
    ] {
        assert_eq!(
            spot(&gitlab("sast", json!([vulnerability("Critical", written)]))),
            expected,
            "{written}"
        );
    }
}

#[test]
fn sarif_paths_are_decoded_and_follow_their_bases() {
    let bases = json!({
        "ROOT": {}, "APP": {"uri": "app/", "uriBaseId": "ROOT"}, "LIB": {"uri": "lib/"},
        "MOUNT": {"uri": "file:///src/"}, "MOUNTED_APP": {"uri": "app/", "uriBaseId": "MOUNT"},
        "LOOP": {"uri": "x/", "uriBaseId": "LOOP"},
    });
    let based = |uri: &str, base: &str| json!({"uri": uri, "uriBaseId": base});
    let cases: [(Value, &str); 9] = [
        (json!({"uri": "app/caf%20%C3%A9+.js"}), "app/caf é+.js"),
        (json!({"index": 0}), "app/cart.js"),
        (json!({"index": 7}), "unlocated"),
        (based("app/cart.js", "%SRCROOT%"), "app/cart.js"),
        (based("cart.js", "APP"), "app/cart.js"),
        (based("index.js", "LIB"), "outside"),
        (based("cart.js", "MOUNTED_APP"), "app/cart.js"),
        (based("app/old.js", "MOUNT"), "outside"),
        (based("app/cart.js", "LOOP"), "app/cart.js"),
    ];
    for (location, expected) in cases {
        let run = json!({"originalUriBaseIds": bases, "results": [result_at(location.clone())],
            "artifacts": [{"location": based("cart.js", "APP")}]});
        assert_eq!(spot(&sarif_run(run)), expected, "{location}");
    }
}

#[test]
fn reports_of_one_kind_all_count() {
    let scan = gitlab("sast", json!(vec![vulnerability("Low", "/src/app/old.js"); 50]));
    let evidence = place(&[&*scan, &scan, samples::JUNIT, samples::JUNIT].map(|text| ("x", text)));
    let tests = evidence.tests.unwrap();
    assert_eq!((evidence.outside_diff, tests.total, tests.failed), (100, 8, 2));
    assert_eq!(tests.failures[0], "cart adds & rounds");
}

#[test]
fn an_added_line_is_covered_if_any_report_ran_it() {
    let covered =
        |reports: &[&str]| place(&Vec::from_iter(reports.iter().map(|text| ("x", *text)))).coverage;
    assert_eq!(covered(&[]), None);
    assert_eq!(covered(&[samples::COBERTURA]), Some(Coverage { measured: 2, uncovered: 2 }));
    assert_eq!(
        covered(&[samples::COBERTURA, samples::LCOV]),
        Some(Coverage { measured: 2, uncovered: 1 })
    );
}

#[test]
fn a_path_that_could_mean_several_files_is_settled_by_the_reports_place_or_against_the_change() {
    for (report, written, expected) in [
        ("y/reports/scan.json", "twin.js", "y/twin.js"),
        ("y/scan.json", "/src/twin.js", "y/twin.js"),
        ("z/scan.json", "twin.js", "outside"),
        ("lib/scan.json", "index.js", "outside"),
        ("lib/scan.json", "../index.js", "index.js"),
        ("scan.json", "menu.js", "web/ui/menu.js"),
        ("reports/scan.json", "/src/menu.js", "web/ui/menu.js"),
        ("scan.json", "/builds/acme/shop/menu.js", "outside"),
    ] {
        let scan = gitlab("sast", json!([vulnerability("Critical", written)]));
        assert_eq!(spot_from(report, &scan), expected, "{written} in {report}");
    }
}

#[test]
fn the_lockfile_that_has_the_package_settles_its_path() {
    for (package, expected) in
        [("old", "outside"), ("new", "api/requirements.txt"), ("other", "api/requirements.txt")]
    {
        assert_eq!(spot(&vulnerable_package("requirements.txt", package, "1.0")), expected);
    }
}

#[test]
fn coverage_is_of_the_file_beside_its_report() {
    let covered =
        |reports: &[(&str, &str)]| place(reports).coverage.map(|it| (it.measured, it.uncovered));
    let lcov = |hits| format!("SF:twin.js\nDA:2,{hits}\nend_of_record\n");
    let (missed, ran) = (lcov(0), lcov(1));
    assert_eq!(covered(&[("x/lcov.info", &missed), ("z/lcov.info", &ran)]), Some((1, 1)));
    assert_eq!(covered(&[("x/lcov.info", &missed), ("lcov.info", &ran)]), Some((2, 1)));
    assert_eq!(covered(&[("orders/target/jacoco.xml", samples::JACOCO)]), Some((1, 1)));
    assert_eq!(covered(&[("jacoco.xml", samples::JACOCO)]), Some((1, 1)));
    assert_eq!(covered(&[("billing/target/jacoco.xml", samples::JACOCO)]), Some((0, 0)));
    assert_eq!(covered(&[("svc/cover.out", samples::GO_COVER)]), Some((2, 1)));
}
