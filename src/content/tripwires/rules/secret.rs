//! Private keys, and tokens whose prefix names the service that issued them.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;

use super::Shape;
use crate::base::text::ByteSet;
use crate::change::role::Role;
use crate::content::tripwires::edit::words::{self, any_listed};
use crate::content::tripwires::source::{Kind, SourceFile, fingerprint, runs};
use crate::content::tripwires::suite::InlineTests;

/// What it is, its prefixes, and how many characters follow them.
const TOKENS: &[(&str, &[&str], Range<usize>)] = &[
    ("holds an AWS access key", &["AKIA"], 16..17),
    ("holds a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 30..256),
    ("holds a GitHub token", &["github_pat_"], 50..256),
    (
        "holds a GitLab token",
        &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "glagent-", "glsoat-"],
        20..400,
    ),
    ("holds a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"], 24..256),
    ("holds a Stripe key", &["sk_live_", "rk_live_"], 20..256),
    ("holds an Anthropic key", &["sk-ant-"], 32..256),
    ("holds an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], 32..256),
    ("holds an OpenRouter key", &["sk-or-v1-"], 64..65),
    (GOOGLE_KEY, &["AIza"], 35..36),
    ("holds a Google client secret", &["GOCSPX-"], 28..29),
    ("holds an npm token", &["npm_"], 36..37),
    ("holds a PyPI token", &["pypi-AgE"], 50..1000),
    ("holds a RubyGems key", &["rubygems_"], 48..49),
    ("holds a Docker Hub token", &["dckr_pat_", "dckr_oat_"], 27..64),
    ("holds a Hugging Face token", &["hf_"], 34..35),
    ("holds a Groq key", &["gsk_"], 52..53),
    ("holds a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], 64..65),
    ("holds a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], 32..33),
    ("holds a SendGrid key", &["SG."], 66..67),
    ("holds a Vault token", &["hvs.", "hvb."], 24..400),
    ("holds a Grafana token", &["glsa_"], 41..42),
    ("holds a Sentry token", &["sntryu_"], 64..65),
    ("holds a Linear key", &["lin_api_"], 40..41),
    ("holds a Postman key", &["PMAK-"], 59..60),
    ("holds a Pulumi token", &["pul-"], 40..41),
    ("holds a Supabase key", &["sbp_", "sb_secret_"], 30..64),
    ("holds a Tailscale key", &["tskey-auth-", "tskey-api-", "tskey-client-"], 30..100),
    ("holds a webhook's signing secret", &["whsec_"], 32..65),
    ("holds an xAI key", &["xai-"], 80..81),
    ("holds a Replicate token", &["r8_"], 37..38),
    ("holds an Atlassian token", &["ATATT3"], 150..256),
    ("holds a PlanetScale token", &["pscale_tkn_", "pscale_pw_"], 32..65),
    ("holds a Square token", &["sq0atp-", "sq0csp-"], 22..61),
    ("holds an age private key", &["AGE-SECRET-KEY-1"], 58..59),
];
/// Whoever has such an address can post to it. The secret is the last part of its path.
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
const GOOGLE_KEY: &str = "holds a Google API key";
const SHORTEST_TOKEN: usize = 20;

/// The first three bytes of every prefix. Code is full of long names that have none.
static STARTS: LazyLock<HashSet<&[u8; 3]>> = LazyLock::new(|| {
    let prefixes = TOKENS.iter().flat_map(|(_, prefixes, _)| *prefixes);
    prefixes.filter_map(|prefix| prefix.as_bytes().first_chunk()).collect()
});

/// In a token, any of these shows that it was typed and not issued.
const PLACEHOLDERS: [&str; 12] = [
    "example",
    "xxxxx",
    "your",
    "dummy",
    "sample",
    "placeholder",
    "redacted",
    "changeme",
    "fake",
    "secret",
    "token",
    "test",
];

/// On a token's line, these say that it opens nothing.
const DISCLAIMERS: &str = "example fake dummy mock placeholder sample invalid revoked expired";

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    let shape = |(what, bytes): (&'static str, Range<usize>)| {
        let said = source.slice(bytes.clone()).replace("\\n", "");
        let said = Vec::from_iter(said.bytes().filter(u8::is_ascii_alphanumeric));
        Shape { what, content: fingerprint(said), bytes: Some(bytes) }
    };
    static HAS_A_SIGN: fn(&str) -> bool =
        |text| !tokens(text).is_empty() || key_labels(text).next().is_some();
    if !source.any_line(&HAS_A_SIGN, HAS_A_SIGN) {
        return Vec::new();
    }
    let (tokens, keys) = (tokens(&source.text), private_keys(source));
    if tokens.is_empty() && keys.is_empty() {
        return Vec::new();
    }
    let tests = InlineTests::of(source);
    let is_for_tests = matches!(source.role, Role::Test | Role::Fixture | Role::Generated)
        || any_listed(
            &words::of(source.path.as_str()),
            "test tests example sample dummy mock fake snakeoil localhost",
        );
    let in_test = |at: usize| {
        is_for_tests || source.path.extension() == "rs" && tests.hold(source.tokens().index_at(at))
    };
    let is_in_use = |at: usize| {
        source.role.is_own_work() && !in_test(at) && source.kind_at(at) != Kind::Comment
    };
    let is_for_browsers = ["firebase", "mobilesdk", "GOOGLE_APP_ID", "maps.google", "youtube"]
        .iter()
        .any(|sign| source.text.contains(sign));
    let tokens = tokens.into_iter().filter(|(what, body)| {
        let line = source.before(body.start, 80).rsplit('\n').next().unwrap_or_default();
        let is_disclaimed = !line.contains("://") && any_listed(&words::of(line), DISCLAIMERS);
        // A signed address shows its key's id, and so does every page with a map on it.
        let is_public = line.contains("Credential=")
            || line.contains("AWSAccessKeyId=")
            || *what == GOOGLE_KEY && (is_for_browsers || in_test(body.start));
        !is_public
            && !is_disclaimed
            && (is_in_use(body.start) || looks_random(source.slice(body.clone())))
    });
    // Tests need a key of their own for TLS and signatures, and it protects nothing.
    let keys = keys
        .into_iter()
        .filter(|(body, length)| !in_test(body.start) && (is_in_use(body.start) || *length >= 64));
    tokens.chain(keys.map(|(body, _)| ("holds a private key", body))).map(shape).collect()
}

/// Each token's kind, and what follows its prefix.
fn tokens(lines: &str) -> Vec<(&'static str, Range<usize>)> {
    let before = |run: &Range<usize>| lines.as_bytes().get(run.start.checked_sub(1)?).copied();
    let after = |run: &Range<usize>| lines.as_bytes().get(run.end).copied();
    let is_in_token = |byte: u8| const { &ByteSet::alphanumeric_and(b"_-.") }.has(byte);
    let token = |run: Range<usize>| {
        let text = lines.get(run.clone())?;
        STARTS.get(text.as_bytes().first_chunk::<3>()?)?;
        let (what, rest, lengths) = TOKENS.iter().find_map(|(what, prefixes, lengths)| {
            Some((*what, prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))?, lengths))
        })?;
        let has_dots = text.starts_with("SG.") || text.starts_with("gl");
        let body = if has_dots { rest.trim_end_matches('.') } else { rest.split('.').next()? };
        let start = run.end - rest.len();
        let is_in_data = [before(&run), after(&run)].contains(&Some(b'+'));
        let is_token = lengths.contains(&body.len()) && !is_in_data && !is_typed(body);
        is_token.then_some((what, start..start + body.len()))
    };
    // The end of an escape such as `\n` or `%20` is no part of the token that follows it.
    let after_escape = |run: Range<usize>| match before(&run)? {
        b'\\' => token(run.start + 1..run.end),
        b'%' => token(run.start + 2..run.end),
        _ => None,
    };
    let runs = runs(lines.as_bytes(), SHORTEST_TOKEN, is_in_token);
    let webhook = |run: Range<usize>| {
        (before(&run) == Some(b'/') && after(&run) != Some(b'/')).then_some(())?;
        let near = lines.get(lines.ceil_char_boundary(run.start.saturating_sub(80))..run.start)?;
        let address = near.rsplit(':').next()?.trim_start_matches('/');
        let is_hook = WEBHOOKS.iter().any(|start| address.starts_with(start))
            && !address.contains(char::is_whitespace);
        (is_hook && !is_typed(lines.get(run.clone())?))
            .then_some(("holds a webhook's address", run))
    };
    let found = |run: Range<usize>| {
        token(run.clone()).or_else(|| after_escape(run.clone())).or_else(|| webhook(run))
    };
    runs.filter_map(found).collect()
}

/// A placeholder, or a name made of words.
fn is_typed(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    // A long token holds a short word by chance, though hardly ever in one letter case.
    let has = |word: &&str| {
        body.contains(word)
            || body.contains(&word.to_ascii_uppercase())
            || word.len() > 4 && lower.contains(word)
    };
    let mut different = Vec::from_iter(body.bytes());
    different.sort_unstable();
    different.dedup();
    let is_name = !body.contains(|c: char| c.is_ascii_digit())
        && (body == lower || body.len() > 16 && body.len() >= 4 * words::of(body).len());
    let is_word =
        |piece: &&str| piece.len() > 2 && piece.bytes().all(|it| it.is_ascii_alphabetic());
    let has_one_case = body == lower || body == body.to_ascii_uppercase();
    let has_words = has_one_case && body.split(['_', '-']).filter(is_word).count() > 1;
    PLACEHOLDERS.iter().any(has) || different.len() < 6 || is_name || has_words
}

/// It neither counts up nor repeats itself.
fn looks_random(body: &str) -> bool {
    let bytes = body.as_bytes();
    let goes_on = |step: usize| {
        let pairs = bytes.iter().zip(&bytes[step.min(bytes.len())..]);
        3 * pairs
            .filter(|(a, b)| b.to_ascii_lowercase().wrapping_sub(a.to_ascii_lowercase()) <= 1)
            .count()
            > bytes.len()
    };
    !(1..=8).any(goes_on) && !body.contains("12345") && !body.to_ascii_lowercase().contains("abcde")
}

/// What is between the lines that open and close each key, and how much of it is base64.
fn private_keys(source: &SourceFile<'_>) -> Vec<(Range<usize>, usize)> {
    const LONGEST_KEY: usize = 16_000;
    const SHORTEST_KEY: usize = 16;
    let key = |at: usize| {
        let label = source.before(at, 32);
        let opens = label.rfind("BEGIN ").is_some_and(|begin| !label[begin..].contains('-'));
        let start = at + source.after(at, 24).find("----").filter(|_| opens)? + 4;
        let rest = source.after(start, LONGEST_KEY);
        let body = &rest[..rest.find("---")?];
        let text = body.replace("\\n", " ");
        let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
        let is_encoded = |piece: &&str| piece.len() >= SHORTEST_KEY && !is_typed_key(piece);
        let length: usize = pieces.filter(is_encoded).map(str::len).sum();
        let is_whole = rest[body.len()..].trim_start_matches(['-', ' ']).starts_with("END")
            && !body.contains("...")
            && !body.contains('…')
            && (length >= 64 || !body.contains(['(', '{', '$', ';']));
        (is_whole && length > 0).then_some((start..start + body.len(), length))
    };
    key_labels(&source.text).filter_map(key).collect()
}

fn key_labels(text: &str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(text.as_bytes(), "PRIVATE KEY")
}

/// Real keys have long runs of one character, so only a short piece is tested for words.
fn is_typed_key(piece: &str) -> bool {
    piece.len() < 60 && is_typed(piece) || piece.bytes().all(|byte| piece.as_bytes()[0] == byte)
}

#[cfg(test)]
mod tests {
    use super::TOKENS;
    use crate::base::Rule::Secret;
    use crate::content::tripwires::testing::{passes, trips};

    /// Made at run time, so that no scanner finds a secret in this file.
    fn random(length: usize) -> String {
        let mut rng = fastrand::Rng::with_seed(1);
        (1..length).map(|_| rng.alphanumeric()).chain(['7']).collect()
    }

    fn key(body: &str) -> String {
        ["BEGIN", "END"].map(|end| format!("-----{end} RSA PRIVATE KEY-----")).join(body)
    }

    #[test]
    fn every_kind_of_token_trips_wherever_it_is() {
        for (_, prefixes, lengths) in TOKENS {
            for prefix in *prefixes {
                let text = format!("a = \"{prefix}{}\"", random(lengths.start));
                trips(Secret, &[("a.py", &text, 1), (".env", &text, 1), ("README.md", &text, 1)]);
            }
        }
    }

    #[test]
    fn a_token_right_after_an_escape_trips() {
        for escape in ["\\n", "%20"] {
            trips(Secret, &[("a.json", &format!("[\"a{escape}ghp_{}\"]", random(36)), 1)]);
        }
    }

    #[test]
    fn the_address_of_a_webhook_trips_unless_it_is_a_placeholder() {
        for start in ["hooks.slack.com/services/T1/B2", "discord.com/api/webhooks/12"] {
            let text = |end: &str| format!("a = 'https://{start}/{end}'");
            trips(Secret, &[("a.py", &text(&random(24)), 1)]);
            passes(Secret, &[("a.py", &text(&"X".repeat(24)))]);
        }
    }

    #[test]
    fn a_private_key_trips_outside_tests() {
        let body = random(64);
        let (file, string) = (key(&format!("\n{body}\n")), key(&format!("\\n{body}\\n")));
        trips(Secret, &[("id_rsa", &file, 1), ("a.json", &format!("{{\"a\": \"{string}\"}}"), 1)]);
        passes(Secret, &[("tests/a.pem", &file), ("certs/localhost.key", &file)]);
    }

    #[test]
    fn placeholders_and_lookalikes_pass() {
        let token = format!("ghp_{}", random(36));
        passes(
            Secret,
            &[
                ("a.py", &format!("a = 'ghp_{}'", "x".repeat(36))),
                ("a.py", &format!("a = 'AKIA{}EXAMPLE'", random(9))),
                ("a.py", "a = 'glpat-put-your-own-value-here'"),
                ("a.py", "npm_config_registry_for_the_private_scope2 = 1"),
                ("a.py", &format!("a = 'b{token}'")),
                ("a.vue", &format!("<input placeholder=\"{token}\">")),
                ("test_a.py", &format!("fake = '{token}'")),
                ("test_a.py", &format!("a = 'ghp_{}'", "1234567890ab".repeat(3))),
                ("a.py", &format!("a = '/b?X-Amz-Credential=AKIA{}'", random(16))),
                ("a.js", &format!("firebase({{ apiKey: 'AIza{}' }})", random(35))),
                ("README.md", &key("\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC...\n")),
                ("a.js", &format!("const pem = `{}`", key("\n${encodedPrivateKeyBody2}\n"))),
            ],
        );
    }
}
