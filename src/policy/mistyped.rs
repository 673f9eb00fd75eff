//! Patterns that cannot mean what was typed. Such a pattern matches nothing, which in `protect`
//! is a silent hole. A character that follows a `\` is never taken for a mistake.

/// A sign of a mistake, and what the pattern is expected to be instead.
type Check = (fn(&str) -> bool, &'static str);

/// Stands for an escaped character while a pattern is checked.
const ESCAPED: char = '_';

const ONE_ENTRY: &str =
    "that names one thing: give each its own entry, after `- ` or inside `[a, b]`";
const NO_REGEX: &str = "that is not a regular expression: `*` stands for any text";

const ANY_PATTERN: &[Check] = &[
    (|text| text.contains(['\n', '\r', '\t']), ONE_ENTRY),
    (|text| text.contains(is_invisible), "without invisible characters: type it again"),
    (has_stray_quote, "with no quote of its own: put straight quotes around the whole entry"),
    (|text| text.contains(LOOKALIKES), "with the plain `/`, `*` and `,` of ASCII"),
    (|text| text.starts_with('^') || text.ends_with('$'), NO_REGEX),
];

const PATH: &[Check] = &[
    (
        |text| text.contains('{') && text.contains(','),
        "for each choice, since braces mean nothing in .gitignore",
    ),
    (
        has_regex_syntax,
        "that is not a regular expression: \"/infra/\" is a folder and all in it, \"*.js\" an ending, and \"/infra/[.]*\" the hidden files of a folder",
    ),
    (|text| text.contains([';', '|']) || has_list_comma(text) || has_list_space(text), ONE_ENTRY),
    (
        starts_with_bullet,
        "without a dash or bullet of its own: in a list, a space follows each `-`",
    ),
    (|text| text.split('/').any(has_unclosed_bracket), "that closes each `[`"),
    (
        |text| {
            text.starts_with("~/")
                || text.contains("${")
                || text.contains("$CI_")
                || text.contains(":/")
        },
        "that is a path from the repository's root, with no variable, drive or `~`",
    ),
];

/// Neither a branch, an email nor a package has these in its name.
const NAME: &[Check] = &[
    (|text| text.contains([' ', ',', ';', '|']), ONE_ENTRY),
    (|text| text.contains(['^', '{']) || text.starts_with(".*") || text.contains("/.*"), NO_REGEX),
    (|text| text.starts_with('!'), "without `!`: this list has no exceptions"),
    (
        |text| text.is_empty() || text.starts_with('/') || text.ends_with('/'),
        "that is a whole name, such as `release/*`",
    ),
];

const BRANCH: &[Check] = &[
    (|text| text.starts_with("refs/heads/"), "without `refs/heads/`"),
    (|text| text.contains(['[', ':', '~']), "without `[`, `:` or `~`, which no branch has"),
];

const EMAIL: &[Check] = &[
    (|text| text.matches('@').count() > 1, ONE_ENTRY),
    (|text| text.contains([':', '>']), "that is the address alone, such as \"ada@example.com\""),
];

/// A job's name may hold spaces, and commas inside the brackets of a matrix.
const JOB: &[Check] = &[
    (|text| text.split('[').next().is_some_and(|name| name.contains([',', '|'])), ONE_ENTRY),
    (|text| text.starts_with(".*") || (text.starts_with('/') && text.ends_with('/')), NO_REGEX),
];

const LOOKALIKES: [char; 7] = ['／', '∕', '⁄', '＊', '∗', '，', '＼'];

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Path,
    Branch,
    Email,
    Package,
    Job,
}

/// What is wrong with the pattern, and how to write a real name that looks like it.
pub fn mistake(kind: Kind, pattern: &str) -> Option<String> {
    let (checks, body): (&[&[Check]], _) = match kind {
        Kind::Path => (&[PATH], pattern.strip_prefix('!').unwrap_or(pattern)),
        Kind::Branch => (&[NAME, BRANCH], pattern),
        Kind::Email => (&[NAME, EMAIL], pattern),
        Kind::Package => (&[NAME], pattern),
        Kind::Job => (&[JOB], pattern),
    };
    let plain = without_escapes(body);
    let mut checks = ANY_PATTERN.iter().chain(checks.iter().copied().flatten());
    let (_, expected) = checks.find(|(is_mistaken, _)| is_mistaken(&plain))?;
    let shown =
        |c: char| if is_invisible(c) { c.escape_default().collect() } else { c.to_string() };
    Some(format!(
        "`{}` is mistyped: expected a pattern {expected}. If a real name has such a character, put `\\` before it, in single quotes: 'a\\,\\ b'",
        pattern.chars().map(shown).collect::<String>()
    ))
}

/// Whether YAML joined the pattern from two lines, as it does when the second lacks its dash.
pub fn is_folded(pattern: &str, source: &str) -> bool {
    // Quotes and escapes are spelled differently in the source.
    pattern.contains(' ') && !pattern.contains(['\\', '\'', '"']) && !source.contains(pattern)
}

fn without_escapes(text: &str) -> String {
    let mut characters = text.chars();
    let next = || match characters.next()? {
        // `.*\.js` is a regular expression all the same.
        '\\' => characters.next().map(|c| if c == '.' { '\\' } else { ESCAPED }),
        c => Some(c),
    };
    std::iter::from_fn(next).collect()
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Inside a name, a single quote is an apostrophe.
fn has_stray_quote(text: &str) -> bool {
    const SINGLE: [char; 5] = ['\'', '‘', '’', '‚', '´'];
    text.contains(['"', '“', '”', '„', '«', '»', '`'])
        || text.starts_with(SINGLE)
        || text.ends_with(SINGLE)
}

/// `.*` alone, `/.*` and `**/.*` are the usual ways to name hidden files, and `.env.*` is a glob.
fn has_regex_syntax(text: &str) -> bool {
    let named = text.trim_start_matches("**/").trim_start_matches('/');
    let is_hidden_files = matches!(named, ".*" | ".*/" | ".*/**");
    let any_text = |name: &str| name == ".*" || name.starts_with(".*.") || name.starts_with(".+");
    let in_any_folder = text.ends_with("/**/.*");
    (named.split('/').any(any_text) && !is_hidden_files && !in_any_folder)
        || [".*\\", "(?", "(.*", "(.+", "]+", "]{", ")?", "[^/"]
            .iter()
            .any(|sign| text.contains(sign))
        || (text.contains('(') && text.contains('|'))
}

/// A comma between two words of a path's last name, as in `/data/a,b.csv`, is part of that name.
fn has_list_comma(text: &str) -> bool {
    text.match_indices(',').any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let is_in_name = before.ends_with(char::is_alphanumeric)
            && after.starts_with(char::is_alphanumeric)
            && before.contains('/')
            && !ends_as_a_file(before)
            && !after.trim_end_matches('/').contains('/');
        !is_in_name
    })
}

/// A space between two words, as in `/My Notes/`, is part of a name.
fn has_list_space(text: &str) -> bool {
    text.match_indices(' ').any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        before.is_empty()
            || before.ends_with('/')
            || before.ends_with("/*")
            || before.ends_with("**")
            || ends_as_a_file(before)
            || ["/", "*.", "**", "!", "."].iter().any(|start| after.starts_with(start))
    })
}

/// In a dot and a word, unlike `v1.2` and `No.`.
fn ends_as_a_file(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.starts_with(char::is_alphabetic) && ending.chars().all(char::is_alphanumeric)
    })
}

fn starts_with_bullet(text: &str) -> bool {
    text.starts_with(['•', '–', '—'])
        || text.strip_prefix('-').is_some_and(|rest| rest.starts_with([' ', '/', '*', '.']))
}

fn has_unclosed_bracket(name: &str) -> bool {
    name.rsplit_once('[').is_some_and(|(_, rest)| !rest.contains(']'))
}
