//! The request's edit of a `.gitlab-ci.yml` that is already there.

use charter::base::yaml;
use serde_json::Value;

use super::gitlab::Acme;
use super::{BRANCH, Group};

const FILE: &str = ".gitlab-ci.yml";
const JOB: &str = "unit:\n  script: pytest # all of them\n";

#[test]
fn every_line_is_kept_and_the_includes_are_added() {
    let sources = [
        JOB.to_owned(),
        JOB.trim_end().to_owned(),
        JOB.replace('\n', "\r\n"),
        format!("include:\n- local: own.yml\n{JOB}"),
        format!("{JOB}include:\n    # ours\n    - local: own.yml\nworkflow: {{name: x}}\n"),
    ];
    let acme = Acme::empty();
    let add = |(number, source): (usize, &String)| {
        acme.project(&format!("acme/p{number}"), &[(FILE, source), ("own.yml", "{}\n")])
    };
    let projects = Vec::from_iter(sources.iter().enumerate().map(add));
    acme.apply().exits(0);
    for (project, source) in projects.iter().zip(&sources) {
        let edited = project.read(BRANCH, FILE).unwrap();
        let mut lines = edited.lines();
        assert!(source.lines().all(|line| lines.any(|it| it == line)), "{edited}");
        assert_eq!(edited.contains('\r'), source.contains('\r'));
        let includes = yaml::parse::<Value>(&edited).unwrap()["include"].to_string();
        assert!(includes.contains(".gitlab/ci/charter.yml"), "{edited}");
        assert_eq!(includes.contains("own.yml"), source.contains("own.yml"));
    }
}

#[test]
fn an_edit_that_is_not_certain_is_left_to_the_reviewer() {
    for include in ["include: own.yml\n", "include: [own.yml]\n", "include:\n  local: own.yml\n"] {
        let (acme, source) = (Acme::empty(), format!("{include}{JOB}"));
        let shop = acme.project("acme/shop", &[(FILE, &source), ("own.yml", "{}\n")]);
        acme.apply().exits(0);
        assert_eq!(shop.read(BRANCH, FILE).unwrap(), source);
        let description = shop.request(1).topic().description;
        assert!(description.contains("Add to .gitlab-ci.yml, joining"), "{description}");
    }
}
