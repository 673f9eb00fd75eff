//! How far an assertion reaches, and which of a file's own functions assert.

use std::ops::Range;

use foldhash::HashSet;

use super::frameworks::is_assertion;
use super::outline::Outline;
use crate::change::role::Language;
use crate::content::tripwires::source::SourceFile;

/// How many tokens of an assertion are read, and how many before its word.
pub const REACH: usize = 128;
const LEAD_UP: usize = 32;

/// The tokens that say what an assertion checks.
pub fn extent(source: &SourceFile<'_>, outline: &Outline, word: usize) -> Range<usize> {
    let tokens = source.tokens();
    let own = outline.statement(word);
    // In Go that is the `if` above the failure.
    if source.language == Language::Go && tokens.follows(word, "t|tb|b .") {
        let test = outline.around(word).take(2).find(|block| tokens.at(block.head) == "if");
        if let Some(test) =
            test.filter(|test| word - test.head < REACH && tokens.back(word, 3) == "{")
        {
            return test.head..word - 3;
        }
    }
    // In `a.should`, `a shouldBe` and `a | Should`, the subject comes first.
    let has_subject =
        tokens.is_member(word) || tokens.at(word).to_ascii_lowercase().starts_with("should");
    let earliest = if has_subject { own.start.max(word.saturating_sub(LEAD_UP)) } else { word };
    let start =
        (earliest..word).rfind(|&at| tokens.reads(at, "{|;")).map_or(earliest, |edge| edge + 1);
    start..tokens.statement_end(word, REACH).min(own.end)
}

/// The file's own functions that assert, or call one that does. To call one is to assert.
/// `outside` has the words that no test holds.
pub fn helpers<'a>(
    source: &'a SourceFile<'_>,
    outline: &Outline,
    outside: &[usize],
) -> HashSet<&'a str> {
    let tokens = source.tokens();
    let name = |head: usize| {
        let is_declaration = tokens
            .reads(head, "def|func|fn|fun|function|async|const|private|protected|static|void");
        let name =
            (head + 1..head + 6).find(|&at| tokens.is_word(at) && tokens.reads(at + 1, "(|="));
        name.filter(|_| is_declaration).map(|at| tokens.at(at))
    };
    let holders = |asserts: &dyn Fn(usize) -> bool| -> HashSet<&'a str> {
        let asserting = outside.iter().copied().filter(|&at| asserts(at));
        let blocks = asserting.flat_map(|at| outline.around(at).skip(1).take(4));
        blocks.filter_map(|block| name(block.head)).collect()
    };
    let direct = holders(&|at| is_assertion(source, at));
    if direct.is_empty() {
        return direct;
    }
    &direct | &holders(&|at| tokens.at(at + 1) == "(" && direct.contains(tokens.at(at)))
}
