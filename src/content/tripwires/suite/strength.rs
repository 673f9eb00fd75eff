//! How much an assertion demands, so that a looser one can be told from an equal one.

use std::ops::Range;

use self::Level::{Absent, Boolean, Exact, Partial, Truthy, Weak};
use super::wording::is_boolean;
use crate::base::text::{listed, starts_with_any};
use crate::content::tripwires::source::{SourceFile, Tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Level {
    /// One value passes.
    Exact,
    /// Exactly true or false, of an expression that may say anything.
    Boolean,
    /// Null or empty. To expect the opposite is another expectation, and no looser one.
    Absent,
    /// A part, a pattern or a range.
    Partial,
    /// The expression holds, and nothing in it shows how much that demands.
    Truthy,
    /// Nearly any value passes.
    Weak,
}

/// Matchers as [`stem`] spells them.
const MATCHERS: &[(Level, &str)] = &[
    (
        Exact,
        "be eq eql equal equals equalto strictequal deepequal deepstrictequal same sameas \
        strictsame exactly streq sequenceequal equivalentto equalvalues jsoneq listequal dictequal \
        containexactly containsexactly calledwith calledoncewith beencalledwith beencalledtimes \
        calledonce qcompare matchsnapshot matchinlinesnapshot throw \
        throws throwerror raises raise raiseerror raisesregex rejects exception errorcontains \
        erroris erroras equalerror property",
    ),
    (
        Partial,
        "contain contains containing include includes in match matches matchobject regex \
        regexp startswith startwith endswith endwith hasprefix hassuffix prefix suffix like oneof \
        stringcontainsstring containsstring greater greaterthan greaterequal greaterorequal \
        greaterthanorequal greaterthanorequalto less lessthan lessequal lessorequal lessthanorequal \
        lessthanorequalto ge gt le lt above below least most between inrange positive closeto \
        almostequal approx near indelta within objectcontaining arraycontaining stringcontaining \
        stringmatching any anything containsanyof containsanyelementsof containsall containskey \
        anymatch subset containsubstring containelement containelements numerically sizegreaterthan sizegreaterthanorequalto",
    ),
    (Absent, "null nil none undefined empty"),
    (Truthy, "true ok qverify"),
    (
        Weak,
        "defined truthy falsy falsey notnull notnil notnone notempty notblank notzero \
        notequal notequals notequalto notstrictequal notsame ne neq instance instanceof isinstance \
        instanceoftype kindof typeof oftype a an present exist callable called beencalled nullorempty",
    ),
];
/// Exact as matchers, as in `toHaveLength(3)`, but ordinary names anywhere else.
const MEASURES: &str = "len length lengthof size count text value";
/// They say how often a mock is called, and with what.
const OF_MOCKS: &str =
    "times atLeast atLeastOnce atMost anyInt anyLong anyString anyBoolean anyList";
/// Names that stand before a tolerance, and before a number of digits that must agree.
const TOLERANCES: &str = "abs|rel|atol|rtol|delta|accuracy|epsilon|within|Within|offset|margin";
const DIGITS: &str = "places|decimal";
/// In tokens.
const LONGEST_ARGUMENTS: usize = 128;

#[derive(Debug, Clone, Copy, Default)]
pub struct Strength {
    /// None for a matcher that is not known here.
    level: Option<Level>,
    /// How far off a number may be, or 1 for a detail that is left out and 0 for one that is given.
    /// It compares only with that of a like assertion.
    slack: Option<f64>,
}

impl Strength {
    /// `word` is the token that asserts. One before it is Go's `if`, which says when the test fails.
    pub fn of(source: &SourceFile<'_>, range: Range<usize>, word: usize) -> Self {
        let tokens = source.tokens();
        let level = if word >= range.end {
            by_operators(tokens, range.clone(), true)
        } else {
            by_matcher(tokens, word..range.end)
        };
        let detail = || range.clone().find_map(|at| gives_detail(tokens, at));
        let slack = slack(source, range.clone()).or_else(|| Some(f64::from(u8::from(!detail()?))));
        Self { level, slack }
    }

    pub fn is_known(self) -> bool {
        self.level.is_some()
    }

    pub fn is_exact(self) -> bool {
        self.level == Some(Exact)
    }

    pub fn is_partial(self) -> bool {
        self.level == Some(Partial)
    }

    pub fn is_weak(self) -> bool {
        self.level == Some(Weak)
    }

    pub fn is_looser_than(self, old: Self) -> bool {
        match (old.level, self.level) {
            (Some(Exact), Some(Partial | Truthy | Weak))
            | (Some(Partial), Some(Truthy | Weak))
            | (Some(Boolean), Some(Weak)) => true,
            _ => self.slack.zip(old.slack).is_some_and(|(new, old)| new > old),
        }
    }
}

/// A matcher's name without the words that frameworks put before it: `toBeDefined` is `defined`.
fn stem(word: &str) -> String {
    #[rustfmt::skip]
    const VERBS: [&str; 11] = [
        "xctassert", "testassert", "boostcheck", "boosttest", "assert", "expect", "require", "check",
        "should", "must", "to",
    ];
    let mut name = word.to_ascii_lowercase();
    name.retain(|c| c != '_');
    let strip = |name: &mut String, prefixes: &[&str]| {
        let prefix = prefixes.iter().find(|prefix| starts_with_any(name, &[prefix]));
        name.drain(..prefix.map_or(0, |prefix| prefix.len()));
    };
    strip(&mut name, &VERBS);
    if !(name == "be" || name.starts_with("be") && level_of(&name).is_some()) {
        strip(&mut name, &["be", "have", "has", "is", "are"]);
    }
    name
}

fn level_of(stem: &str) -> Option<Level> {
    MATCHERS.iter().find(|(_, names)| listed(names, stem)).map(|&(level, _)| level)
}

pub fn is_matcher(word: &str) -> bool {
    let stem = stem(word);
    let measures = word.len() > stem.len() + 1 && listed(MEASURES, &stem);
    stem.is_empty()
        || measures
        || listed(OF_MOCKS, word)
        || word.len() > 2 && level_of(&stem).is_some()
}

/// As `assertEmailContains`, which the project wrote itself.
pub fn is_unknown_helper(word: &str) -> bool {
    let stem = stem(word);
    !matches!(stem.as_str(), "" | "that" | "false") && level_of(&stem).is_none()
}

fn by_matcher(tokens: Tokens<'_>, range: Range<usize>) -> Option<Level> {
    // As in `Assert.Equal` and `require.NotNil`.
    let first =
        range.start + if tokens.reads(range.start, "assert|require|Assert .") { 2 } else { 0 };
    let (name, rest) = (stem(tokens.at(first)), first + 1..range.end);
    let is_chain = name == "that"
        || tokens.reads(first, "expect|Expect|should|Should|is_expected")
            && tokens.back(first, 1) != "#";
    let (matcher, level) = match name.as_str() {
        _ if is_chain => last_matcher(tokens, rest.clone())?,
        "verify" => return Some(of_verification(tokens, rest)),
        "" => (first, Truthy),
        // Go's `require.Error`, which any error satisfies.
        "error" if first > range.start => (first, Weak),
        // PHPUnit's checks of a type.
        name if listed("int float string array bool numeric object", name) => (first, Weak),
        name if listed(MEASURES, name) => (first, Exact),
        name => (first, level_of(name)?),
    };
    let mut operands = matcher + 1..range.end;
    let is_negated =
        (first..matcher).any(|at| tokens.reads(at, "not|Not|not_to|to_not|NotTo|ToNot|ShouldNot"));
    let is_vague = |at: usize| {
        // Unless it is called, `any` is a type.
        tokens.reads(
            at,
            "approx|anything|ANY|objectContaining|arrayContaining|stringContaining|stringMatching",
        ) || tokens.reads(at, "any (") && !tokens.follows(at, "]")
    };
    let throws = ["throw", "raise", "rejects", "exception"]
        .iter()
        .any(|it| stem(tokens.at(matcher)).starts_with(it));
    let names_no_error = tokens.reads(matcher + 1, "( )")
        || matcher + 1 == range.end && tokens.at(matcher).starts_with("raise_")
        || tokens.reads(matcher + 1, "(|< Exception|BaseException|Throwable|Error )|.|>|:");
    match level {
        Truthy => by_operators(tokens, rest, false),
        Exact | Absent if is_negated => (!throws).then_some(Weak),
        Exact if throws => Some(if names_no_error { Weak } else { Exact }),
        Exact
            if tokens.at(matcher) == "toHaveProperty"
                && gives_detail(tokens, matcher) == Some(false) =>
        {
            Some(Weak)
        }
        Exact if delta(tokens, matcher).is_some() => Some(Partial),
        Exact if rest.clone().any(|at| tokens.reads(at, ") . or")) => Some(Partial),
        Exact if operands.clone().any(is_vague) || tokens.reads(matcher + 1, "<|>") && is_chain => {
            Some(Partial)
        }
        Exact
            if operands
                .any(|at| is_boolean(tokens.at(at)) && tokens.follows(at, "(|,|Be|be|eq")) =>
        {
            by_operators(tokens, rest, false).filter(|level| *level != Truthy).or(Some(Boolean))
        }
        Weak if is_negated && stem(tokens.at(matcher)) != "nullorempty" => None,
        level => Some(level),
    }
}

/// Mockito's `verify`. Beside one matcher, it needs every exact argument in `eq`.
fn of_verification(tokens: Tokens<'_>, range: Range<usize>) -> Level {
    let has = |starts: &[&str]| range.clone().any(|at| starts_with_any(tokens.at(at), starts));
    let takes_anything = has(&["any"]) && !has(&["eq", "argThat", "capture", "same"]);
    // The call of a method with no parameters says as little, and may gain an `any()`.
    let takes_nothing = range.clone().rev().take(3).any(|at| tokens.reads(at, "( )"));
    match () {
        _ if has(&["atLeast", "atMost"]) => Weak,
        _ if takes_anything || takes_nothing => Partial,
        _ => Exact,
    }
}

/// The last matcher outside brackets, as in `expect(a).to.eq(b)`, or else the last one in the
/// arguments, as in `assertThat(a, equalTo(b))`.
fn last_matcher(tokens: Tokens<'_>, range: Range<usize>) -> Option<(usize, Level)> {
    let (mut depth, mut outer, mut inner, mut is_chained, mut after_comma) =
        (0, None, None, false, false);
    for at in range {
        depth += tokens.nesting(at);
        after_comma |= depth == 1 && tokens.at(at) == ",";
        // Gomega's matcher is the argument of `To`.
        let is_gomega = depth == 1 && tokens.follows(at, ". To|Should|ToNot|NotTo|ShouldNot (");
        if !tokens.is_word(at) || depth > isize::from(after_comma || is_gomega) {
            continue;
        }
        let name = stem(tokens.at(at));
        let is_measure = depth == 0 && tokens.at(at + 1) == "(" && listed(MEASURES, &name);
        let level = level_of(&name).or(is_measure.then_some(Exact));
        let is_filler = tokens.at(at) == "be" && tokens.at(at + 1) == ".";
        let found = level.filter(|_| !is_filler).map(|level| (at, level));
        is_chained |= depth == 0;
        if depth == 0 || is_gomega { outer = found.or(outer) } else { inner = found.or(inner) }
    }
    if is_chained { outer } else { inner }
}

/// The level of a plain condition. With `fails`, it is the condition under which the test fails.
fn by_operators(tokens: Tokens<'_>, range: Range<usize>, fails: bool) -> Option<Level> {
    let (same, differs, either) = if fails { (Weak, Exact, "&") } else { (Exact, Weak, "|") };
    let (mut level, mut has_alternative) = (None, false);
    for at in range.clone() {
        let found = match (tokens.back(at, 1), tokens.at(at), tokens.at(at + 1)) {
            (before, "=", "=") if !matches!(before, "!" | "=") => Some(same),
            (_, "!", "=") | (_, "is", "not") => Some(differs),
            (_, "is", _) => Some(if is_boolean(tokens.at(at + 1)) { Boolean } else { same }),
            ("=" | "-", ">", _) => None,
            (_, "<" | ">" | "in", _) if level.is_none() => Some(Partial),
            (_, "approx", _) => Some(Partial),
            (_, "is_some" | "is_err", "(") => Some(Weak),
            (_, "matches", "!") => Some(Partial),
            (_, word, "(") if tokens.is_word(at) && level.is_none() && word.len() > 2 => {
                level_of(&stem(word))
            }
            _ => None,
        };
        has_alternative |=
            tokens.at(at) == "or" || [at, at + 1].map(|at| tokens.at(at)) == [either; 2];
        level = found.or(level);
    }
    // The first `!` of Rust's `assert!(` negates nothing.
    let start = range.start
        + usize::from(tokens.follows(range.start, "assert") && tokens.reads(range.start, "! ("));
    let is_negated = (start..start + 2).any(|at| tokens.reads(at, "not|!"));
    match level {
        Some(Exact) if has_alternative => Some(Partial),
        Some(Absent) if is_negated && !fails => Some(Weak),
        None if fails || is_negated => None,
        None => Some(Truthy),
        level => level,
    }
}

/// For a matcher that may also check a message, a value or arguments, whether it does.
fn gives_detail(tokens: Tokens<'_>, at: usize) -> Option<bool> {
    match tokens.at(at) {
        "assertRaisesRegex" | "assertRaisesMessage" | "assert_called_once_with" => Some(true),
        "assert_called_once" => Some(false),
        "change" if tokens.follows(at, "to") => {
            Some(tokens.reads(tokens.group_end(at + 1), ". by|to|from"))
        }
        "raises" | "assertRaises" | "raise_error" | "toHaveProperty"
            if tokens.at(at + 1) == "(" =>
        {
            let end = tokens.group_end(at + 1);
            let mut arguments = (at + 2..end).take(LONGEST_ARGUMENTS);
            let has_second = arguments.any(|at| tokens.at(at) == "," && at + 2 < end);
            // What is caught `as` a name may be checked later. `assertRaises` takes a function second.
            let is_unclear =
                tokens.at(end) == "as" || has_second && tokens.at(at) == "assertRaises";
            (!is_unclear).then_some(has_second)
        }
        _ => None,
    }
}

/// JUnit and NUnit take a tolerance as a third argument, after the two values.
fn delta(tokens: Tokens<'_>, matcher: usize) -> Option<usize> {
    let open = tokens.reads(matcher, "assertEquals|AreEqual (").then_some(matcher + 1)?;
    let mut depth = 0;
    let mut commas = (open..tokens.group_end(open)).take(LONGEST_ARGUMENTS).filter(|&at| {
        depth += tokens.nesting(at);
        depth == 1 && tokens.at(at) == ","
    });
    // JUnit 4 takes a message first.
    let third = commas.nth(1).filter(|_| !tokens.is_text(open + 1))? + 1;
    tokens.at(third).starts_with(|c: char| c.is_ascii_digit()).then_some(third)
}

fn slack(source: &SourceFile<'_>, range: Range<usize>) -> Option<f64> {
    let tokens = source.tokens();
    let number = |at: usize| -> Option<f64> {
        let text = source.after(tokens.offset(at), 24);
        text.split(|c: char| !c.is_ascii_digit() && !".eE-".contains(c)).next()?.parse().ok()
    };
    let last_argument = |at: usize| {
        let close = tokens.group_end(at + 1).min(range.end);
        number((at..close).rfind(|&at| tokens.at(at) == ",")? + 1)
    };
    range.clone().find_map(|at| match tokens.at(at) {
        "toBeCloseTo" => Some(-last_argument(at).unwrap_or(2.0)),
        "InDelta" | "EXPECT_NEAR" | "ASSERT_NEAR" | "assertEqualsWithDelta" => last_argument(at),
        "assertEquals" | "AreEqual" => number(delta(tokens, at)?),
        _ if !tokens.reads(at + 1, "=|:|(") => None,
        _ if tokens.reads(at, TOLERANCES) => number(at + 2),
        _ if tokens.reads(at, DIGITS) => Some(-number(at + 2)?),
        _ => None,
    })
}
