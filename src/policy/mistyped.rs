//! Finds mistyped patterns. One of them matches nothing, so under `protect` it would silently
//! protect nothing. A character that follows a `\` is never taken for a mistake.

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
        |text| text.contains(".{") || text.contains('{') && text.contains(','),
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
    (
        |text| text.ends_with(':') || text.split('/').any(|name| matches!(name, "..." | "…")),
        "without `...` or a last `:`: \"/infra/\" is a folder and all in it",
    ),
    (|text| text.split('/').any(has_unclosed_bracket), "that closes each `[`"),
    (
        is_not_from_the_root,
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

/// A job's name may be a sentence, and a matrix adds a list in brackets.
const JOB: &[Check] = &[
    (is_list_of_jobs, ONE_ENTRY),
    (|text| text.starts_with(".*") || (text.starts_with('/') && text.ends_with('/')), NO_REGEX),
];

const LOOKALIKES: [char; 8] = ['／', '∕', '⁄', '＊', '∗', '，', '、', '＼'];

/// Spaces, commas and joiners that Japanese, Chinese, Persian and Indic names have inside them.
const IN_FOREIGN_WORDS: [char; 5] = ['\u{3000}', '，', '、', '\u{200c}', '\u{200d}'];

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
    let plain = without_foreign_marks(&without_placeholders(&without_escapes(body)));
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

/// A project template has names such as `{{ cookiecutter.name }}`.
fn without_placeholders(text: &str) -> String {
    let mut parts = text.split("{{");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| match part.split_once("}}") {
        Some((_, rest)) => format!("{text}{ESCAPED}{rest}"),
        None => format!("{text}{{{part}"),
    })
}

fn without_foreign_marks(text: &str) -> String {
    let plain = |(at, mark): (usize, char)| {
        let beside = [text[..at].chars().next_back(), text[at..].chars().nth(1)];
        let beside = beside.map(|c| c.unwrap_or('/'));
        let is_inside = beside.iter().all(|c| c.is_alphanumeric() || !c.is_ascii())
            && beside.iter().any(|c| !c.is_ascii());
        if is_inside && IN_FOREIGN_WORDS.contains(&mark) { ESCAPED } else { mark }
    };
    text.char_indices().map(plain).collect()
}

/// A home folder, a drive, a variable, or another tool's prefix such as `glob:`.
fn is_not_from_the_root(text: &str) -> bool {
    let is_variable = |name: &str| {
        let inner = name.trim_matches(['$', '%', '{', '}', '(', ')']);
        name.starts_with(['$', '%'])
            && inner.len() > 1
            && inner.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    };
    let prefixes = ["~/", "${", "glob:", "re:", "regex:", "regexp:", "path:", ":("];
    prefixes.iter().any(|prefix| text.starts_with(prefix))
        || text.contains(":/")
        || text.contains("$CI_")
        || text.split('/').any(is_variable)
}

/// Single words with only `,` or `|` between them, unlike `Build, test and ship` and `Build | Linux`.
fn is_list_of_jobs(text: &str) -> bool {
    let name = text.split(['[', '(']).next().unwrap_or_default();
    name.contains([',', '|']) && name.split(',').all(|part| !part.trim().contains(' '))
}

fn is_invisible(c: char) -> bool {
    c.is_control() || (c.is_whitespace() && c != ' ') || crate::base::text::is_invisible(c)
}

/// Inside a name, a single quote is an apostrophe.
fn has_stray_quote(text: &str) -> bool {
    const SINGLE: [char; 5] = ['\'', '‘', '’', '‚', '´'];
    text.contains(['"', '“', '”', '„', '«', '»', '`'])
        || text.starts_with(SINGLE)
        || text.ends_with(SINGLE)
}

/// `.*`, `/.*`, `**/.*` and `.*.swp` are the usual ways to name hidden files. `.env.*` is a glob.
fn has_regex_syntax(text: &str) -> bool {
    let named = text.rsplit("**/").next().unwrap_or_default().trim_start_matches('/');
    let is_hidden_files = matches!(named, ".*" | ".*/" | ".*/**") || named.starts_with(".*.");
    let any_text = |name: &str| name == ".*" || name.starts_with(".*.") || name.starts_with(".+");
    (text.split('/').filter(|name| any_text(name)).count() > usize::from(is_hidden_files))
        || [".*\\", "(?", "(.*", "(.+", "]+", "]{", ")?", "[^/"]
            .iter()
            .any(|sign| text.contains(sign))
        || (text.contains('(') && text.contains('|'))
}

/// A comma between two words of a path's last name, as in `/data/a,b.csv`, is part of that name.
/// So is the one in an ending such as `*,cover`.
fn has_list_comma(text: &str) -> bool {
    text.match_indices(',').any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let is_in_name = before.ends_with(char::is_alphanumeric)
            && after.starts_with(char::is_alphanumeric)
            && before.contains('/')
            && !ends_as_a_file(before)
            && !after.trim_end_matches('/').contains('/');
        let is_ending = before.trim_start_matches("**/") == "*" && is_word(after);
        !is_in_name && !is_ending
    })
}

/// A space between two words, as in `/My Notes/`, is part of a name.
fn has_list_space(text: &str) -> bool {
    text.match_indices(' ').any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let ends_a_pattern = ["/", "/*", "**", "*."].iter().any(|end| before.ends_with(end));
        let starts_a_pattern = ["/", "**", "!"].iter().any(|start| after.starts_with(start))
            || after.strip_prefix('.').is_some_and(|rest| !rest.starts_with(char::is_uppercase));
        // `secrets *.pem` and `Makefile *.mk` are two patterns; `Screenshot *.png` is one.
        let is_bare_name =
            is_word(before) && (before.starts_with(char::is_lowercase) || before.ends_with("file"));
        let follows_a_name =
            after.starts_with("*.") || after.strip_prefix("- ").is_some_and(is_word);
        before.is_empty()
            || ends_a_pattern
            || starts_a_pattern
            || ends_as_a_file(before) && (!ends_as_a_brand(before) || after.ends_with(".js"))
            || is_bare_name && follows_a_name
    })
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// In a dot and a word, unlike `v1.2` and `No.`.
fn ends_as_a_file(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.starts_with(char::is_alphabetic) && ending.chars().all(char::is_alphanumeric)
    })
}

/// As in `ASP.NET`, `Node.js` and `example.com`.
fn ends_as_a_brand(text: &str) -> bool {
    let word = text.rsplit(['/', ' ']).next().unwrap_or_default();
    !word.contains('*')
        && ([".NET", ".Net", ".com", ".org", ".net", ".io"].iter().any(|end| word.ends_with(end))
            || word.ends_with(".js") && word.starts_with(char::is_uppercase))
}

fn starts_with_bullet(text: &str) -> bool {
    text.starts_with(['•', '–', '—'])
        || text.strip_prefix('-').is_some_and(|rest| rest.starts_with([' ', '/', '*', '.']))
}

fn has_unclosed_bracket(name: &str) -> bool {
    name.rsplit_once('[').is_some_and(|(_, rest)| !rest.contains(']'))
}
