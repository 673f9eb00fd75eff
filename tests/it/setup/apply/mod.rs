//! `charter setup` on each host, and `doctor --group`.

mod gate_choice;
mod github;
mod gitlab;
mod interrupted;
mod pipeline_file;

use charter_testkit::Wire;

use crate::support::{Charter, Run};

const IMAGE: &str =
    "ghcr.io/acme/charter@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const BRANCH: &str = "charter-setup";

/// The group `acme` on a stand-in, and its owner at a terminal.
trait Group: Sized {
    /// With `acme/shop`, which has tests and the settings of a new project.
    fn with_shop() -> Self;

    fn wire(&self) -> &Wire;

    /// With the host's address and a token.
    fn charter(&self) -> Charter;

    /// Those that name the accounts.
    fn accounts(&self) -> &'static [&'static str];

    /// All that `setup` can make, in a form that two stand-ins can agree on.
    fn state(&self) -> String;

    fn setup(&self, args: &[&str]) -> Charter {
        let mut setup = self.charter();
        setup.command.args(["setup", "--image", IMAGE]).args(self.accounts()).args(args);
        setup
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Run {
        without_secrets(self.setup(args).run(&[]))
    }

    #[track_caller]
    fn apply(&self) -> Run {
        self.run(&["--group", "acme", "--apply"])
    }

    #[track_caller]
    fn doctor(&self) -> Run {
        without_secrets(self.charter().run(&["doctor", "--group", "acme"]))
    }

    #[track_caller]
    fn writes_nothing(&self, args: &[&str]) -> Run {
        self.wire().take_requests();
        let run = self.run(args);
        assert_eq!(self.wire().writes(), [""; 0], "{}", run.stdout);
        run
    }
}

/// Every token of the stand-ins starts the same way.
#[track_caller]
fn without_secrets(run: Run) -> Run {
    println!("{}{}", run.stdout, run.stderr);
    assert!(!format!("{run:?}").contains("standin-"), "{run:#?}");
    run
}

#[track_caller]
fn says(run: &Run, all: &[&str]) {
    let said = format!("{}{}", run.stdout, run.stderr);
    for words in all {
        assert!(said.contains(words), "no `{words}` in:\n{said}");
    }
}

fn the_plan_is_what_is_then_done_once(group: &impl Group, target: [&str; 2]) {
    let steps = |run: Run, state: &str| {
        let json = run.exits(0).json();
        let parts = json["parts"].as_array().unwrap().iter();
        let steps = parts.flat_map(|part| part["steps"].as_array().unwrap());
        Vec::from_iter(
            steps.inspect(|it| assert_eq!(it["state"], state)).map(|it| it["what"].clone()),
        )
    };
    let with = |more: &[&'static str]| [&target, more].concat();
    let planned = steps(group.writes_nothing(&with(&["--format=json"])), "planned");
    let text = group.writes_nothing(&target).stdout;
    assert!(text.starts_with(&format!("The plan has {} steps;", planned.len())), "{text}");
    assert_eq!(steps(group.run(&with(&["--format=json", "--apply"])), "done"), planned);
    let again = group.writes_nothing(&with(&["--apply"]));
    assert!(again.exits(0).stdout.starts_with("Nothing to change."), "{}", again.stdout);
    says(&again, &["Review and merge http://"]);
}

#[test]
fn a_plan_writes_nothing_and_neither_does_a_second_apply() {
    for target in [["--group", "acme"], ["--project", "acme/shop"]] {
        the_plan_is_what_is_then_done_once(&gitlab::Acme::with_shop(), target);
        the_plan_is_what_is_then_done_once(&github::Acme::with_shop(), target);
    }
}

#[test]
fn bad_arguments_stop_it_before_any_write() {
    let group = gitlab::Acme::with_shop();
    let cases: [(&[&str], &str); 6] = [
        (&[], "--group"),
        (&["--group=nobody"], "sees no group `nobody`"),
        (&["--group=acme", "--agent=a b"], "not the name of an account"),
        (&["--group=acme", "--gate-account=ada"], "an account of its own"),
        (&["--group=acme", "--gate-account=nobody"], "no account `nobody`"),
        (&["--group=acme", "--gate-project=acme/shop"], "cannot be the gate project"),
    ];
    for (args, words) in cases {
        says(group.writes_nothing(&[args, &["--apply"]].concat()).exits(2), &[words]);
    }
}
