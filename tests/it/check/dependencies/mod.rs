//! Bumps merge, and whatever hides among them is `dependency-change`.

mod charters;
mod javascript;
mod jvm_and_dotnet;
mod python;
mod ruby_and_php;
mod rust_and_go;

use charter_testkit::Repo;
use serde_json::Value;

use super::{AGENTS, PEOPLE, breaches, verdict};

const MINOR: &str = "dependencies: {bump: minor}\n";

/// Files in which `«old¦new»` marks what a bump changes.
type Files<'a> = &'a [(&'a str, &'a str)];

fn side(text: &str, side: usize) -> String {
    let parts = text.split(['«', '»']).enumerate();
    parts.map(|(at, part)| part.split('¦').nth(at % 2 * side).unwrap()).collect()
}

/// With the bump committed on a branch.
fn bumped(charter: &str, files: Files<'_>) -> Repo {
    let agents = if charter.contains("agents:") { "" } else { AGENTS };
    let mut old = vec![("CHARTER.yml", format!("{PEOPLE}{agents}{charter}"))];
    old.extend(files.iter().map(|(path, text)| (*path, side(text, 0))));
    let repo = Repo::branched(&Vec::from_iter(old.iter().map(|(path, text)| (*path, &**text))));
    for (path, text) in files {
        repo.write(path, side(text, 1));
    }
    repo.commit("chore: bump");
    repo
}

fn messages(verdict: &Value) -> String {
    let of_rule = breaches(verdict).iter().filter(|it| it["rule"] == "dependency-change");
    Vec::from_iter(of_rule.map(|breach| breach["message"].as_str().unwrap())).join("\n")
}

fn table(verdict: &Value) -> String {
    let rows = verdict["dependencies"].as_array().unwrap().iter();
    let row =
        |row: &Value| ["package", "from", "to"].map(|key| row[key].as_str().unwrap()).join(" ");
    Vec::from_iter(rows.map(row)).join(", ")
}

/// The bump passes with this table, also when it is saved with a byte order mark, CRLF and a blank
/// line. Each hazard is a text of the bumped files, its replacement, and part of the message.
#[track_caller]
fn check(files: Files<'_>, bumps: &str, hazards: &[(&str, &str, &str)]) {
    let repo = bumped(MINOR, files);
    let after = |edit: &dyn Fn(String) -> String| {
        for (path, text) in files {
            repo.write(path, edit(side(text, 1)));
        }
        repo.commit("chore: bump again");
        verdict(&repo)
    };
    for passed in
        [verdict(&repo), after(&|text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")))]
    {
        assert_eq!(breaches(&passed), &Vec::<Value>::new());
        assert_eq!((table(&passed).as_str(), &passed["change"]["files"]), (bumps, &0.into()));
    }
    for (text, replacement, expected) in hazards {
        assert!(files.iter().any(|(_, file)| side(file, 1).contains(text)), "no {text}");
        let found = messages(&after(&|file| file.replace(text, replacement)));
        assert!(found.contains(expected), "{replacement}\nwanted: {expected}\nfound: {found}");
    }
}
