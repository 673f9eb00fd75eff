use clap::{Command, CommandFactory};

use super::misuse;
use crate::support::charter;

fn leaves(command: &Command) -> Vec<&Command> {
    if command.has_subcommands() {
        command.get_subcommands().flat_map(leaves).collect()
    } else {
        vec![command]
    }
}

#[test]
fn every_command_explains_its_flags_and_has_an_example_that_parses() {
    let cli = charter::cli::Cli::command();
    cli.clone().debug_assert();
    for command in leaves(&cli) {
        let name = command.get_name();
        for flag in command.get_arguments() {
            assert!(flag.get_help().is_some(), "{name} {}", flag.get_id());
        }
        let help = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default()
            .replace("\\\n", "");
        let examples: Vec<&str> =
            help.lines().map(str::trim).filter(|line| line.starts_with("charter ")).collect();
        assert!(!examples.is_empty(), "{name} has no example");
        assert_eq!(examples.into_iter().find_map(misuse), None);
    }
}

#[test]
fn a_bad_argument_is_exit_2_with_usage() {
    assert!(
        charter(".")
            .run(&["check", "--no-such-flag"])
            .exits(2)
            .stderr
            .contains("Usage: charter check")
    );
}

#[test]
fn completions_name_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = charter(".").run(&["completions", shell]).stdout;
        assert!(script.contains("backtest") && script.contains("started-by"), "{shell}");
    }
}
