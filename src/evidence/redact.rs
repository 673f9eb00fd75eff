//! The few words of a report that are kept. Scanners quote the code that they object to, and that
//! code can be a credential.

use percent_encoding::percent_decode_str;

use crate::base::EvidenceKind;

const LONGEST: usize = 160;

/// The shortest run of letters and digits that is taken for a key.
const KEY_LENGTH: usize = 16;

const MASK: &str = "***";

/// How the tokens of well-known services start. Their `-` and `_` break up a run of letters.
const TOKEN_PREFIXES: &str = "glpat- gldt- glrt- glcbt- glptt- gloas- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ \
    sk- sk_live_ sk_test_ rk_live_ whsec_ xoxb- xoxp- xoxa- xapp- AKIA ASIA AIza ya29. npm_ pypi- hf_ \
    SG. dop_v1_ shpat_ hvs. eyJ";

const VALUE_FOLLOWS: [&str; 7] =
    ["bearer", "basic", "password", "passphrase", "-u", "--user", "-p"];

const CREDENTIAL_WORDS: [&str; 9] = [
    "secret",
    "passw",
    "passphrase",
    "credential",
    "token",
    "key",
    "hardcoded",
    "hard-coded",
    "://",
];

/// The scanner's own words, unless they may quote a credential; then only the rule's id.
pub(super) fn title(kind: EvidenceKind, words: Option<&str>, rule: Option<&str>) -> String {
    let safe = |words: &&str| match kind {
        EvidenceKind::Secrets => false,
        // These come from an advisory, not from the code.
        EvidenceKind::Dependencies | EvidenceKind::Container => true,
        _ => {
            let lower = short(words).to_lowercase();
            !CREDENTIAL_WORDS.iter().any(|word| lower.contains(word))
        }
    };
    label(words.filter(safe).or(rule).unwrap_or("unnamed rule"))
}

/// A test's parameters are part of its name, and nothing tells a password from another value. So
/// in a test that is about credentials, all of them are masked.
pub(super) fn test_name(name: &str) -> String {
    // Far more than is shown, so that the cut cannot hide what marks a credential.
    let line = name.trim().lines().next().unwrap_or_default();
    let line = &String::from_iter(line.chars().take(8 * LONGEST))[..];
    let parameters =
        line.find(['[', '(', '{', '"', '\'', '`']).filter(|_| speaks_of_credentials(line));
    let (line, masked) = parameters.map_or((line, ""), |at| (&line[..=at], MASK));
    let mut words = Vec::new();
    let mut is_value = false;
    for word in line.split(' ') {
        let lower = word.to_lowercase();
        let is_key = speaks_of_credentials(word);
        let is_filler = matches!(word, "" | "=" | ":");
        words.push(if is_value && !is_key && !is_filler { MASK.into() } else { masked_word(word) });
        // As in `password: hunter2`, `--token abc`, `Bearer abc` and `with password hunter2`.
        is_value = is_key && (word.ends_with([':', '=']) || word.starts_with('-'))
            || VALUE_FOLLOWS.contains(&lower.as_str())
            || is_value && is_filler;
    }
    label(&(words.join(" ") + masked))
}

fn speaks_of_credentials(text: &str) -> bool {
    let lower = text.to_lowercase();
    let more = [
        "login", "log_in", "log in", "logs in", "signin", "sign_in", "sign in", "auth", "pwd",
        "dsn", "cookie",
    ];
    CREDENTIAL_WORDS.iter().chain(&more).any(|word| *word != "://" && lower.contains(word))
}

/// Masks from where a credential starts to the end of the word, or of a URL's user and password.
fn masked_word(word: &str) -> String {
    let mut word = percent_decode_str(word).decode_utf8_lossy().replace(char::is_control, " ");
    // As in `postgres://ada:secret@db`, `ada:secret@tcp(db)` and `oracle:thin:ada/secret@db`.
    let start = word.find("://").map(|at| at + "://".len());
    let start = start
        .or_else(|| word.find(':').filter(|at| !word[*at..].starts_with("::")).map(|at| at + 1));
    let end = word.rfind('@').or_else(|| {
        // A runner that shortens a long URL cuts off its `@`. A port is no password.
        let (_, rest) = word.split_once("://")?.1.split('/').next()?.split_once(':')?;
        (!rest.starts_with(|c: char| c.is_ascii_digit())).then_some(word.len())
    });
    if let Some((start, end)) = start.zip(end).filter(|(start, end)| start < end) {
        word.replace_range(start..end, MASK);
    }
    if word.starts_with("-p") && word.len() > "-p".len() {
        return format!("-p{MASK}");
    }
    let starts_name = |at: &usize| !word[..*at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let tokens = TOKEN_PREFIXES.split(' ').flat_map(|prefix| word.match_indices(prefix));
    let is_token = |at: &usize| starts_name(at) && word.len() - at >= KEY_LENGTH;
    let token = tokens.map(|(at, _)| at).filter(is_token).min();
    let is_sign = |at: &usize| {
        let (before, rest) = word.split_at(*at);
        !rest.starts_with("::") && !rest.starts_with("://") && !before.ends_with(':')
    };
    let signs = word.match_indices(['=', ':']).map(|(at, _)| at).filter(is_sign);
    let after_key = |at: &usize| {
        let key = word[..*at].rsplit(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next();
        key.is_some_and(|key| {
            speaks_of_credentials(key)
                || ["pass", "pw", "sig"].iter().any(|end| key.to_lowercase().ends_with(end))
        })
    };
    let value = signs.filter(after_key).map(|at| at + 1).find(|at| *at < word.len());
    if let Some(at) = token.into_iter().chain(value).min() {
        word.replace_range(at.., MASK);
    }
    word
}

/// One short line, without anything that looks like a key.
fn label(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let mut label = String::new();
    for piece in line.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let run = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        match piece.strip_prefix(run).filter(|_| looks_like_key(run)) {
            Some(separator) => label.extend([MASK, separator]),
            None => label.push_str(piece),
        }
    }
    short(&label)
}

/// Long, and either all capitals or with digits scattered through it, unlike `parsesUtf8Correctly`.
fn looks_like_key(run: &str) -> bool {
    let digit_groups =
        || run.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    run.len() >= KEY_LENGTH
        && (digit_groups().count() > 1
            || digit_groups().any(|group| group.len() > 4)
            || !run.contains(|c: char| c.is_ascii_lowercase()))
}

pub fn short(text: &str) -> String {
    match text.char_indices().nth(LONGEST).and_then(|(cut, _)| text.get(..cut)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}
