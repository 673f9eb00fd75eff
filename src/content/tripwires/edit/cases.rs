//! Runs tables of small edits, for the tests of the rules that compare two versions.
//!
//! A case is one line: a path, a space, and the file's text with `\n` for line ends. `«old¦new»`
//! marks what the change replaces. Text with no mark is a new file. ` ++ ` joins files.

use proptest::prelude::*;

use crate::base::Rule;
use crate::content::tripwires::testing::edited;
use crate::content::tripwires::{Scan, combine};

pub fn scan(case: &str, line_end: &str) -> Scan {
    let file = |file: &str| {
        let (path, text) = file.split_once(' ').unwrap();
        let text = text.replace("\\n", line_end).replace("\\t", "\t");
        let version = |side: usize| -> String {
            let pieces = text.split(['«', '»']).enumerate();
            pieces.map(|(at, piece)| piece.split('¦').nth(side * (at % 2)).unwrap()).collect()
        };
        edited(path, if text.contains('«') { version(0) } else { String::new() }, version(1))
    };
    combine(case.trim().split(" ++ ").map(file).collect())
}

#[track_caller]
pub fn trip(rule: Rule, cases: &str) {
    check(rule, true, cases);
}

#[track_caller]
pub fn pass(rule: Rule, cases: &str) {
    check(rule, false, cases);
}

#[track_caller]
fn check(rule: Rule, expected: bool, cases: &str) {
    let is_wrong = |case: &&str| {
        ["\n", "\r\n"].into_iter().map(|line_end| scan(case, line_end)).any(|scan| {
            let trips = match rule {
                Rule::NewHost => !scan.hosts.is_empty(),
                _ => scan.sightings.iter().any(|sighting| sighting.rule == rule),
            };
            trips != expected
        })
    };
    let wrong: Vec<_> =
        cases.lines().filter(|case| !case.trim().is_empty()).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{rule}:\n{}", wrong.join("\n"));
}

const PATHS: &str = "auth.js auth.php a.py a.go a.rb a.sh a.html a.ex a.proto a.graphql openapi.yml main.tf \
    migrations/1.sql LICENSE";
const FRAGMENTS: &str = "if catch except rescue try raise throw err != nil return @login_required \
    requireAuth get('/ sanitize( verify=False https://a.io src=\"// host a.b.com message type drop \
    table down openapi:3 BEGIN PRIVATE KEY---- ghp_ .catch( ( ) { } [ ] ' \" ` /* */ <?php /** @Route(\"/a\") // # -- <!-- \
    \n \n\t \r : ; = \u{e9} \u{2003}";

fn text() -> impl Strategy<Value = String> {
    let fragment = prop::sample::select(Vec::from_iter(FRAGMENTS.split(' ')));
    let parts = prop::collection::vec((fragment, prop::sample::select(&["", " "][..])), 0..24);
    parts.prop_map(|parts| parts.into_iter().flat_map(<[&str; 2]>::from).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_edit_is_read_and_each_sighting_is_on_a_line_of_the_new_file(
        start in text(), old in text(), new in text(), end in text(),
    ) {
        let [old, new] = [old, new].map(|middle| format!("{start}{middle}{end}"));
        for path in PATHS.split(' ') {
            let scan = combine(vec![edited(path, &old, &new)]);
            for line in scan.sightings.iter().filter_map(|sighting| sighting.line) {
                prop_assert!((1..=new.split('\n').count()).contains(&(line as usize)), "{}", path);
            }
        }
    }
}
