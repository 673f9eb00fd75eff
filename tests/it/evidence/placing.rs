//! From the path that a scanner wrote to a file of the repository.

use std::cell::RefCell;
use std::path::Path;

use charter::base::{RepoPath, Result};
use charter::evidence::{Coverage, Evidence, Tree, read};
use serde_json::{Value, json};

use super::samples::{self, gitlab, result_at, sarif_run, vulnerability};

pub struct Shop {
    changed: Vec<RepoPath>,
    sides: (String, String),
    asked: RefCell<Vec<RepoPath>>,
}

const UNTOUCHED: [&str; 3] = ["app/old.js", "lib/index.js", "lib/app/cart.js"];

impl Shop {
    fn new() -> Self {
        let changed = [
            "app/cart.js",
            "index.js",
            "app/caf é+.js",
            "a\\b.js",
            "web/ui/menu.js",
            "x/twin.js",
            "y/twin.js",
        ];
        Self::changing(&changed, "", "")
    }

    pub fn changing(paths: &[&str], before: &str, after: &str) -> Self {
        let changed = paths.iter().map(|path| (*path).into()).collect();
        Self { changed, sides: (before.into(), after.into()), asked: RefCell::default() }
    }

    pub fn place(&self, reports: &[&str]) -> Evidence {
        let readings = reports.iter().map(|text| read("x", text.as_bytes()));
        let evidence = Evidence::place(readings, self).unwrap();
        assert_eq!(evidence.reports.len(), reports.len(), "{evidence:?}");
        evidence
    }
}

impl Tree for Shop {
    fn checkout(&self) -> Option<&Path> {
        Some(Path::new("/builds/acme/shop"))
    }

    fn changed_paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.changed.iter()
    }

    fn exists(&self, path: &RepoPath) -> Result<bool> {
        assert!(!self.asked.borrow().contains(path), "asked twice about {path}");
        self.asked.borrow_mut().push(path.clone());
        Ok(UNTOUCHED.contains(&path.as_str()))
    }

    fn adds_line(&self, _: &RepoPath, line: u32) -> bool {
        line > 1
    }

    fn already_held(&self, path: &RepoPath, package: &charter::evidence::Package) -> Result<bool> {
        let (before, after) = (self.sides.0.as_bytes(), self.sides.1.as_bytes());
        Ok(charter::content::dependencies::Lockfile::new(path, before, after).already_held(package))
    }
}

fn spot(report: &str) -> String {
    let evidence = Shop::new().place(&[report]);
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
        ("/src/other/menu.js", "unlocated"),
        ("twin.js", "unlocated"),
        ("gone.js", "unlocated"),
        ("app", "unlocated"),
        (".", "unlocated"),
        ("", "unlocated"),
    ] {
        assert_eq!(
            spot(&gitlab("sast", json!([vulnerability("Low", written)]))),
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
fn reports_of_one_kind_all_count_and_each_path_is_looked_up_once() {
    let scan = gitlab("sast", json!(vec![vulnerability("Low", "/src/app/old.js"); 50]));
    let evidence = Shop::new().place(&[&scan, &scan, samples::JUNIT, samples::JUNIT]);
    let tests = evidence.tests.unwrap();
    assert_eq!((evidence.outside_diff, tests.total, tests.failed), (100, 8, 2));
    assert_eq!(tests.failures[0], "cart adds & rounds");
}

#[test]
fn an_added_line_is_covered_if_any_report_ran_it() {
    let covered = |reports: &[&str]| Shop::new().place(reports).coverage;
    assert_eq!(covered(&[]), None);
    assert_eq!(covered(&[samples::COBERTURA]), Some(Coverage { measured: 2, uncovered: 2 }));
    assert_eq!(
        covered(&[samples::COBERTURA, samples::LCOV]),
        Some(Coverage { measured: 2, uncovered: 1 })
    );
}
