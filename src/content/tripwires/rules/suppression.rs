//! Pragmas that silence a security scanner, or every check of a linter that hosts one.

use super::Shape;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::source::{Kind, Needles, SourceFile, runs};

static PRAGMAS: Needles = Needles::new(
    "nosem nosemgrep NOSEMGREP nosec NOSEC NOSONAR nosonar gosec:disable checkov:skip tfsec:ignore \
     trivy:ignore kics-scan njsscan-ignore bearer:disable lgtm codeql deepcode skipcq zizmor: \
     gitleaks:allow trufflehog:ignore ggignore allowlist eslint oxlint-disable biome-ignore nolint \
     noqa NOQA pylint: rubocop: SuppressWarnings SuppressFBWarnings unsafe_code \
     Flawfinder: flawfinder: ts:skip bridgecrew:skip coverity[ DevSkim: psalm-taint-escape psalm-suppress \
     phpcs:ignore phpcs:disable phpcs:ignoreFile swiftlint:disable tflint-ignore NOLINT NOLINTNEXTLINE \
     NOLINTBEGIN cppcheck-suppress #pragma SuppressMessage SuppressMessageAttribute Suppress \
     SuppressLint no_sanitize no_sanitize_address",
);
/// Found in the names of the security rules of general linters.
const SECURITY_RULES: &str = "security secret no-eval no-implied-eval no-new-func no-script-url \
    no-unsanitized no-danger no-v-html xss gosec eval-used exec-used";
/// Pragmas of tools that mostly check style or types: whether one that names no rule switches all
/// of them off, and what is found in the names of the tool's security rules.
const MIXED_TOOLS: &[(&str, bool, &str)] = &[
    ("phpcs:ignore phpcs:disable phpcs:ignoreFile", true, "eval forbiddenfunctions preparedsql"),
    ("psalm-suppress", false, "tainted forbiddencode"),
    ("swiftlint:disable tflint-ignore", false, ""),
    ("NOLINT NOLINTNEXTLINE NOLINTBEGIN", true, "cert- insecure unsafe (*)"),
    ("cppcheck-suppress", false, "buffer bounds overflow dangerous"),
];
/// The same for what is written as code: .NET's and Security Code Scan's numbers, and the names of
/// PSScriptAnalyzer and Android Lint.
const SECURITY_CHECKS: &str = "ca2100 ca2109 ca2119 ca2153 ca23 ca30 ca31 ca53 ca54 scs00 security \
    invokeexpression plaintext usernameandpassword unencrypted brokenhash trustall hostnameverifier \
    javascriptenabled javascriptinterface";
/// A list of rules is read this far.
const REACH: usize = 400;

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    if source.role == Role::Lockfile {
        return Vec::new();
    }
    let (mut shapes, mut seen_to) = (Vec::new(), 0);
    for found in source.find(&PRAGMAS) {
        let rest = source.after(found.end, REACH).to_ascii_lowercase();
        if found.start < seen_to
            || !silences(source, found.start, source.slice(found.clone()), &rest)
        {
            continue;
        }
        // The fingerprint includes the line that it silences, so a pragma moved onto other code is
        // new.
        let line = source.line_at(found.start);
        let stands_alone =
            source.slice(line.start..found.start).bytes().all(|b| !b.is_ascii_alphanumeric());
        let covers_next =
            stands_alone && !rest.starts_with("-disable ") && line.end < source.text.len();
        let end = if covers_next { source.line_at(line.end + 1).end } else { line.end };
        let content = Shape::in_text(source, line.start..end, "").content;
        shapes.push(Shape { what: "silences a security scanner", content, bytes: Some(found) });
        seen_to = line.end;
    }
    shapes
}

fn silences(source: &SourceFile<'_>, at: usize, pragma: &str, rest: &str) -> bool {
    let line = rest.lines().next().unwrap_or_default();
    let in_comment = || is_in_comment(source, at);
    let in_code = |language| source.language == language && source.kind_at(at) == Kind::Code;
    match pragma {
        // Secret scanners read every file, and obey these anywhere on a line.
        "gitleaks:allow" | "trufflehog:ignore" | "ggignore" => {
            in_comment() || is_beside_a_token(source, at)
        }
        "allowlist" => {
            (line.starts_with(" secret") || line.starts_with(" nextline"))
                && source.before(at, 10).contains("pragma")
                && (in_comment() || is_beside_a_token(source, at))
        }
        "SuppressFBWarnings" => in_code(Language::Java) && source.before(at, 1) == "@",
        "SuppressWarnings" => {
            let names = rest.split(')').next().unwrap_or_default();
            let marks = ["\"all\"", "java:s", "squid:", "findsecbugs", "security"];
            in_code(Language::Java) && marks.iter().any(|mark| names.contains(mark))
        }
        "#pragma" => {
            let rules = line.split("//").next().unwrap_or_default().trim();
            let switches_off = rules.contains("disable") || rules.contains("ignored");
            source.kind_at(at) == Kind::Code
                && matches!(source.language, Language::C | Language::CSharp)
                && (rules == "warning disable" || switches_off && names_any(rules, SECURITY_CHECKS))
        }
        "SuppressMessage" | "SuppressMessageAttribute" | "Suppress" | "SuppressLint" => {
            let names = rest
                .strip_prefix('(')
                .unwrap_or_default()
                .split([')', '='])
                .next()
                .unwrap_or_default();
            source.language.is_code()
                && source.kind_at(at) == Kind::Code
                && (names.contains("\"all\"") || names_any(names, SECURITY_CHECKS))
        }
        "no_sanitize" | "no_sanitize_address" => in_code(Language::C),
        _ if let Some(&(_, is_blanket, names)) =
            MIXED_TOOLS.iter().find(|tool| listed(tool.0, pragma)) =>
        {
            let rules = match source.language {
                Language::C if pragma.starts_with("NOLINT") => {
                    line.split_inclusive(')').next().filter(|it| it.starts_with('('))
                }
                _ => line.split(" -- ").next(),
            };
            let rules = rules.unwrap_or_default().trim_end_matches(['*', '/', '?', '>', ' ']);
            let names_all = rules.split([' ', ',', ':']).any(|name| name == "all");
            (is_blanket && rules.is_empty() && !is_generated(source)
                || names_all
                || rules.contains("security")
                || names_any(rules, names))
                && in_comment()
        }
        "unsafe_code" => {
            let attribute = source.before(at, 80).rsplit('[').next().unwrap_or_default();
            in_code(Language::Rust)
                && (attribute.contains("allow(") || attribute.contains("expect("))
        }
        _ => is_security_pragma(source, at, &pragma.to_ascii_lowercase(), rest) && in_comment(),
    }
}

fn is_security_pragma(source: &SourceFile<'_>, at: usize, pragma: &str, rest: &str) -> bool {
    let line = rest.lines().next().unwrap_or_default();

    let blanket = |rules: &str| {
        let rules = rules.split("--").next().unwrap_or_default();
        !is_generated(source) && !rules.contains(|c: char| c.is_ascii_alphabetic())
    };
    let names_security = |rules: &str| {
        let mut names = rules.split([' ', ',', '=', ':']);
        names.any(|name| name == "all")
            || SECURITY_RULES.split(' ').any(|rule| rules.contains(rule))
    };
    match pragma {
        "eslint" | "oxlint-disable" => {
            let comment_end = source.span_at(at).map_or(usize::MAX, |(_, comment)| comment.end);
            let comment = rest.get(..comment_end.saturating_sub(at + pragma.len())).unwrap_or(rest);
            let comment = comment.split("--").next().unwrap_or_default();
            let (directive, rules) = comment.split_once([' ', '\n', '*']).unwrap_or((comment, ""));
            let disables = directive.starts_with("-disable") || pragma == "oxlint-disable";
            let configures = directive.is_empty() && (rules.contains("off") || rules.contains('0'));
            (disables && blanket(rules)) || ((disables || configures) && names_security(rules))
        }
        "nolint" => match line.split("//").next().unwrap_or_default().strip_prefix(':') {
            Some(linters) => names_security(linters),
            None => source.language == Language::Go && blanket(""),
        },
        "noqa" => {
            let is_bandit = |code: &str| {
                code.strip_prefix('s')
                    .is_some_and(|number| number.bytes().all(|b| b.is_ascii_digit()))
            };
            let whole_file =
                ["ruff: ", "flake8: "].iter().any(|tool| source.before(at, 8).ends_with(tool));
            match line.strip_prefix(':') {
                // S101 forbids `assert`, which every test uses.
                Some(codes) => {
                    codes.split([' ', ',']).any(|code| is_bandit(code) && code != "s101")
                }
                None => whole_file && blanket(""),
            }
        }
        "biome-ignore" => line.contains("lint/security"),
        "pylint:" | "rubocop:" => {
            (line.contains("disable") || line.contains("todo")) && names_security(line)
        }
        "lgtm" | "codeql" => line.trim_start().starts_with('['),
        "deepcode" | "zizmor:" | "kics-scan" => {
            line.split([' ', '[', '-', '=']).take(2).any(|verb| listed("ignore disable", verb))
        }
        _ => true,
    }
}

fn names_any(rules: &str, parts: &str) -> bool {
    parts.split_whitespace().any(|part| rules.contains(part))
}

/// Generators switch a linter off at the top of everything they write. Their other pragmas count.
fn is_generated(source: &SourceFile<'_>) -> bool {
    const ENDINGS: &str = ".d.ts _pb.ts _pb.js .pb.ts .pb.cc .pb.h";
    source.role == Role::Generated
        || source.path.folder().split('/').any(|folder| folder == "generated")
        || ENDINGS.split(' ').any(|ending| source.path.as_str().ends_with(ending))
}

fn is_in_comment(source: &SourceFile<'_>, at: usize) -> bool {
    let opener = || source.before(at, 8).trim_end();
    match source.language {
        Language::Prose => false,
        _ if source.kind_at(at) == Kind::Comment => true,
        // Comments that the lexer does not know: those of markup, SQL, Lua and the like.
        Language::Other | Language::OtherCode | Language::Markup => {
            ["//", "/*", "#", "--"].iter().any(|mark| opener().ends_with(mark))
        }
        _ => opener().ends_with("<!--"),
    }
}

/// Whether the line holds something that could be a secret, rather than advice about the pragma.
fn is_beside_a_token(source: &SourceFile<'_>, at: usize) -> bool {
    let after = source.after(at, REACH).split('\n').next().unwrap_or_default();
    let before = source.before(at, REACH).rsplit('\n').next().unwrap_or_default();
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+/".contains(&byte);
    [before, after].iter().any(|text| runs(text.as_bytes(), 16, is_token).next().is_some())
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::Suppression;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn silencing_a_scanner_trips() {
        trips(
            Suppression,
            &[
                ("app/a.js", "a()\nb() // nosemgrep", 2),
                ("app/a.js", "/* eslint-disable */\nb()", 1),
                ("app/a.js", "// eslint-disable-next-line -- needed\nb()", 1),
                ("app/a.js", "b() // eslint-disable-line no-console, security/detect-eval", 1),
                ("app/a.js", "/* eslint no-eval: off */", 1),
                ("app/a.py", "a()  # nosec B602", 1),
                ("app/a.py", "a()#nosec", 1),
                ("app/a.py", "a()  # noqa: E501,S602", 1),
                ("app/a.go", "a() // #nosec G204", 1),
                ("app/a.go", "a() //nolint:errcheck,gosec", 1),
                ("app/a.rb", "a # rubocop:disable Security/Eval", 1),
                ("app/A.java", "a(); // NOSONAR", 1),
                ("app/A.java", "@SuppressWarnings({\"unused\", \"java:S2076\"})", 1),
                ("src/a.rs", "#[allow(unsafe_code)]", 1),
                ("src/a.c", "a(); /* Flawfinder: ignore */", 1),
                ("src/a.cpp", "a(); // NOLINT", 1),
                ("src/a.cpp", "// NOLINTNEXTLINE(cert-env33-c)\na();", 1),
                ("src/a.c", "#pragma GCC diagnostic ignored \"-Wformat-security\"", 1),
                ("App/A.cs", "#pragma warning disable CS1591, CA5350 // old", 1),
                ("App/A.cs", "#pragma warning disable", 1),
                ("App/A.cs", "[SuppressMessage(\"Security\", \"CA2100\")]", 1),
                ("App/A.kt", "@SuppressLint(\"TrustAllX509TrustManager\")", 1),
                ("App/A.swift", "// swiftlint:disable all", 1),
                ("app/a.php", "<?php echo $a; # phpcs:ignore WordPress.Security.EscapeOutput", 1),
                ("app/a.php", "<?php /** @psalm-suppress TaintedSql */", 1),
                (
                    "a.ps1",
                    "[Diagnostics.CodeAnalysis.SuppressMessageAttribute('PSAvoidUsingInvokeExpression', '')]",
                    1,
                ),
                ("main.tf", "a = 1 // trivy:ignore:AVD-AWS-0086", 1),
                ("main.tf", "#ts:skip=AC_AWS_0214", 1),
                ("a.yml", "key: a # gitleaks:allow", 1),
                ("README.md", "abcdefgh12345678abcdefgh gitleaks:allow", 1),
            ],
        );
    }

    #[test]
    fn ordinary_pragmas_pass() {
        passes(
            Suppression,
            &[
                (
                    "app/a.ts",
                    "// eslint-disable-next-line no-console\n// @ts-ignore\n/* eslint-enable */",
                ),
                ("app/a.js", "// eslint is run in CI\nx = 'nosemgrep'; nanosec()"),
                (
                    "app/a.py",
                    "import a  # noqa: F401\nb  # noqa\nc  # pylint: disable=invalid-name",
                ),
                ("app/a.go", "a() //nolint:errcheck // all is well"),
                ("app/A.java", "@SuppressWarnings(\"unchecked\")"),
                ("src/a.rs", "#![forbid(unsafe_code)]\n#[allow(dead_code)]"),
                ("README.md", "Write `# nosec` or `gitleaks:allow`."),
                ("src/a.cpp", "#pragma once\na(); // NOLINT(readability-magic-numbers)"),
                (
                    "App/A.cs",
                    "#pragma warning disable CS1591 // security\n#pragma warning restore CA2100",
                ),
                (
                    "App/A.cs",
                    "[SuppressMessage(\"Design\", \"CA1031\", Justification = \"security\")]",
                ),
                ("App/A.swift", "// swiftlint:disable:next line_length"),
                (
                    "app/a.php",
                    "<?php // phpcs:ignore Generic.Files.LineLength\n/** @psalm-suppress MixedArgument */",
                ),
                ("app/a_pb.ts", "/* eslint-disable */"),
                ("app/a.gen.ts", "/* eslint-disable */"),
            ],
        );
    }
}
