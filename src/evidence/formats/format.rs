//! What each reader is given, and the errors that all of them share.

use crate::base::Error;

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// Whether a test report keeps the name of every test.
    pub lists_tests: bool,
}

pub const RUN_AGAIN: &str = "check that the tool which writes it ran to its end, and run it again";

pub fn cut_off(line: u64) -> Error {
    Error::new("the report is cut off").at_line(line).remedy(RUN_AGAIN)
}

/// A parser's own message is never passed on: it quotes the text, which may be a secret.
pub fn malformed(problem: &str, line: u64) -> Error {
    Error::new(problem)
        .at_line(line)
        .remedy("give the file as its tool wrote it, with no other output mixed in")
}
