//! What a test, an assertion or a row says, as fingerprints by which it is known in another place.

use std::ops::Range;

use crate::base::text::starts_with_any;
use crate::content::tripwires::source::Tokens;

#[derive(Debug, Default, Clone)]
pub struct Wording {
    /// Each pair of neighbouring words.
    pub phrases: Vec<u64>,
    /// Its strings and numbers, sorted.
    pub values: Vec<u64>,
    /// The functions that it calls, but for matchers such as `toBe`, sorted.
    pub calls: Vec<u64>,
}

impl Wording {
    pub fn of(tokens: Tokens<'_>, range: Range<usize>) -> Self {
        let (mut wording, mut previous, mut message_end) = (Self::default(), 0_u64, 0);
        for at in range.filter(|&at| tokens.is_word(at) || tokens.is_text(at)) {
            let word = tokens.unquoted(at);
            if is_boilerplate(word) {
                continue;
            }
            let this = hash(word);
            wording.phrases.push(std::mem::replace(&mut previous, this).rotate_left(31) ^ this);
            // What Go prints on failure is no part of what it checks.
            if matches!(word, "Errorf" | "Fatalf" | "Error" | "Fatal") && tokens.follows(at, "t .")
            {
                message_end = tokens.group_end(at + 1);
            }
            if at < message_end {
                continue;
            } else if is_literal(tokens, at) {
                wording.values.push(this.wrapping_add(u64::from(tokens.back(at, 1) == "-")));
            } else if tokens.at(at + 1) == "("
                && !(word.starts_with("to") && tokens.follows(at, ") ."))
            {
                wording.calls.push(this);
            }
        }
        for list in [&mut wording.values, &mut wording.calls] {
            list.sort_unstable();
            list.dedup();
        }
        wording
    }
}

/// The words of a test's name, however they are joined, sorted.
pub fn title_words(tokens: Tokens<'_>, title: Range<usize>) -> Vec<u64> {
    let mut spaced = String::new();
    for c in title.flat_map(|at| tokens.unquoted(at).chars().chain([' '])) {
        spaced.extend(c.is_uppercase().then_some(' '));
        spaced.push(c.to_ascii_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    let mut words: Vec<u64> = words
        .filter(|word| word.len() > 2 && !matches!(*word, "test" | "should" | "the"))
        .map(|word| hash(word.trim_end_matches('s')))
        .collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// The first four words of a longer message. They are the same whatever values are put in after them.
pub fn opening(message: &str) -> Option<&str> {
    let (end, _) = message.match_indices(' ').nth(3)?;
    Some(&message[..end])
}

/// A collision only makes two tests look a little more alike, so a weak hash will do.
pub fn hash(word: &str) -> u64 {
    word.bytes().fold(0, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
}

pub fn is_literal(tokens: Tokens<'_>, at: usize) -> bool {
    let word = tokens.at(at);
    tokens.is_text(at)
        || word.starts_with(|c: char| c.is_ascii_digit())
        || is_boolean(word)
        || matches!(word, "nil" | "null" | "None" | "undefined" | "nullptr" | "NULL" | "$null")
}

pub fn is_boolean(word: &str) -> bool {
    matches!(word, "true" | "false" | "True" | "False" | "$true" | "$false")
}

/// Words that most tests share, and that so do not make two of them alike.
pub fn is_boilerplate(word: &str) -> bool {
    matches!(
        word,
        "t" | "T"
            | "testing"
            | "self"
            | "$this"
            | "const"
            | "let"
            | "var"
            | "val"
            | "async"
            | "await"
            | "function"
            | "do"
            | "end"
            | "if"
            | "err"
            | "nil"
            | "require"
            | "expect"
            | "to"
            | "Exception"
            | "throws"
            | "Assert"
            | "Should"
            | "Be"
    ) || starts_with_any(word, &["assert", "XCTAssert", "EXPECT_", "ASSERT_"])
}
