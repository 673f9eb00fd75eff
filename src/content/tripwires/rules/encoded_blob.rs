//! Long encoded text, which a reviewer cannot read.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Shape;
use crate::base::RepoPath;
use crate::base::text::{ByteSet, listed};
use crate::change::role::Language;
use crate::content::tripwires::source::{Kind, Needles, SourceFile, runs};

/// Both are longer than a SHA-512 digest.
const BASE64_LENGTH: usize = 120;
const HEX_LENGTH: usize = 160;
/// A blob that is wrapped, or joined from strings, is made of pieces at least this long.
const PIECE_LENGTH: usize = 40;
const ESCAPED_CHARACTERS: usize = 40;
/// A line with this many bytes and this many statements was packed by a program.
const PACKED_LENGTH: usize = 1000;
const PACKED_STATEMENTS: usize = 20;

static CHARACTER_CODES: Needles = Needles::new("fromCharCode fromCodePoint");

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    let is_data = source.language == Language::Other
        || source.path.extension() == "ipynb"
        || source.path.as_str().ends_with(".pbjson.dart");
    if !source.role.is_own_work() || !source.may_run() || is_data || is_bundle(source.path) {
        return Vec::new();
    }
    let bytes = source.text.as_bytes();
    let blobs = joined_pieces(source).into_iter().filter(|blob| is_blob(source, blob));
    let escapes =
        runs(bytes, ESCAPED_CHARACTERS * 3, |b| b.is_ascii_hexdigit() || b"\\xu%".contains(&b))
            .filter(|run| spells_text(source.slice(run.clone())));
    let mut shapes: Vec<_> = blobs
        .chain(escapes)
        .chain(lists_of_codes(source))
        .map(|blob| Shape::in_text(source, blob, "holds a long encoded string"))
        .collect();
    if source.language.is_code() {
        let packed =
            runs(bytes, PACKED_LENGTH, |b| b != b'\n').filter(|line| is_packed(source, line));
        shapes
            .extend(packed.map(|line| Shape::in_text(source, line, "has a line of minified code")));
    }
    if source.language == Language::JavaScript {
        for found in source.live(&CHARACTER_CODES) {
            let tokens = source.tokens();
            let open = tokens.index_at(found.end);
            let codes = (open + 1..)
                .step_by(2)
                .take_while(|&at| tokens.at(at).starts_with(|c: char| c.is_ascii_digit()))
                .count();
            if codes >= ESCAPED_CHARACTERS {
                shapes.push(Shape::in_tokens(
                    source,
                    open..open + 2 * codes,
                    "spells text in character codes",
                ));
            }
        }
    }
    shapes
}

/// What a bundler writes for browsers: it has a hash in its name, or lies where Symfony and Laravel
/// put it.
fn is_bundle(path: &RepoPath) -> bool {
    let is_hash = |part: &str| part.len() >= 8 && part.bytes().all(|it| it.is_ascii_hexdigit());
    listed("js css", &path.extension())
        && (path.as_str().starts_with("public/build/")
            || path.folder().split('/').any(|folder| listed("public static", folder))
                && path.file_name().split('.').skip(1).any(is_hash))
}

/// Minified code counts as one line in every budget, however much it does.
fn is_packed(source: &SourceFile<'_>, line: &Range<usize>) -> bool {
    let ends = source.slice(line.clone()).match_indices(';').map(|(at, _)| line.start + at);
    ends.filter(|&at| source.kind_at(at) == Kind::Code).nth(PACKED_STATEMENTS - 1).is_some()
}

/// Lists of numbers that, read as characters, are mostly letters and make a call.
fn lists_of_codes<'a>(source: &'a SourceFile<'_>) -> impl Iterator<Item = Range<usize>> + 'a {
    let in_list = |b: u8| b.is_ascii_hexdigit() || b.is_ascii_whitespace() || b",x".contains(&b);
    runs(source.text.as_bytes(), ESCAPED_CHARACTERS * 3, in_list).filter(|list| {
        let code = |number: &str| match number.trim().strip_prefix("0x") {
            Some(hex) => u8::from_str_radix(hex, 16).ok(),
            None => number.trim().parse().ok(),
        };
        let text: Vec<u8> = source.slice(list.clone()).split(',').filter_map(code).collect();
        text.iter().filter(|b| b.is_ascii_lowercase()).count() * 2
            > text.len().max(ESCAPED_CHARACTERS)
            && text.iter().all(|b| b.is_ascii_graphic() || b.is_ascii_whitespace())
            && b"()".iter().all(|bracket| text.contains(bracket))
    })
}

fn is_base64(byte: u8) -> bool {
    const { &ByteSet::alphanumeric_and(b"+/-_") }.has(byte)
}

fn joined_pieces(source: &SourceFile<'_>) -> Vec<Range<usize>> {
    let bytes = source.text.as_bytes();
    let is_glue = |byte: &u8| byte.is_ascii_whitespace() || b"\"'`+\\".contains(byte);
    let mut blobs: Vec<Range<usize>> = Vec::new();
    for piece in
        runs(bytes, PIECE_LENGTH, is_base64).filter(|piece| !is_words(&bytes[piece.clone()]))
    {
        match blobs.last_mut() {
            Some(blob) if bytes[blob.end..piece.start].iter().all(is_glue) => blob.end = piece.end,
            _ => blobs.push(piece),
        }
    }
    blobs
}

/// Paths, rulers and long names use the characters of base64 too, but with far more punctuation or
/// lower case.
fn is_words(piece: &[u8]) -> bool {
    let count = |class: fn(&u8) -> bool| piece.iter().filter(|byte| class(byte)).count();
    let marks = count(|byte| !byte.is_ascii_alphanumeric());
    let lower = count(u8::is_ascii_lowercase);
    let is_hex = piece.iter().all(u8::is_ascii_hexdigit);
    marks * 5 > piece.len()
        || (piece.len() < BASE64_LENGTH && lower * 4 > piece.len() * 3 && !is_hex)
}

fn is_blob(source: &SourceFile<'_>, blob: &Range<usize>) -> bool {
    let text = source.slice(blob.clone());
    let digits = || text.bytes().filter(u8::is_ascii_alphanumeric);
    let is_hex = digits().all(|byte| byte.is_ascii_hexdigit());
    // Digests listed one to a line are not one string.
    let is_list = is_hex && text.contains('\n') && !text.contains(['"', '\'']);
    digits().count() >= if is_hex { HEX_LENGTH } else { BASE64_LENGTH }
        && !is_list
        && !is_known_format(source.before(blob.start, 120), text)
        && !is_link(source, blob.start, text)
        && !is_protobuf_descriptor(source.before(blob.start, 200), text)
}

/// In a comment, a link to a playground may hold a whole program after its `#` or `?`.
fn is_link(source: &SourceFile<'_>, start: usize, path: &str) -> bool {
    let word = source.before(start, 200).rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_in_comment = || {
        source.span_at(start).is_some_and(|(kind, span)| {
            let opens_block = source.before(span.start, 200).trim_end().ends_with(':');
            let is_docstring = opens_block && source.after(span.start, 3) == r#"""""#;
            kind == Kind::Comment || source.language == Language::Python && is_docstring
        })
    };
    let is_state = word.rsplit("://").next().is_some_and(|it| it.contains(['#', '?']));
    word.contains("://")
        && (is_readable_path(path) || is_state && !path.contains('\n') && is_in_comment())
}

/// As that of a permalink is: words and commit ids, with little else between them.
fn is_readable_path(path: &str) -> bool {
    let is_readable = |part: &&str| {
        let is_commit = part.len() == 40 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_commit
            || part.len() < PIECE_LENGTH
                && part.bytes().filter(u8::is_ascii_lowercase).count() * 3 >= part.len() * 2
    };
    let parts = path.split(['/', '-', '_']);
    let (commits, rest): (Vec<_>, Vec<_>) =
        parts.filter(|part| !is_readable(part) || part.len() == 40).partition(is_readable);
    commits.len() <= 2 && rest.concat().len() < BASE64_LENGTH / 2
}

/// What protobuf's generators embed. It opens with the name of its `.proto` file.
fn is_protobuf_descriptor(before: &str, blob: &str) -> bool {
    let digits: Vec<u8> = blob.bytes().filter(|&byte| is_base64(byte)).take(200).collect();
    let digits = &digits[..digits.len() / 4 * 4];
    let start = hex::decode(digits).or_else(|_| STANDARD.decode(digits)).unwrap_or_default();
    let name = match &start[..] {
        [b'\n', length, rest @ ..] => rest.get(..usize::from(*length)),
        _ => None,
    };
    ["fileDesc(", "escriptor", "AddGeneratedFile("].iter().any(|label| before.contains(label))
        && name.is_some_and(|name| name.ends_with(b".proto"))
}

/// A picture, font, certificate or key whose first bytes match the label before it. Whether a
/// private key matters is for `secret` to say.
fn is_known_format(before: &str, blob: &str) -> bool {
    const MEDIA: [&[u8]; 9] = [
        b"\x89PNG",
        b"\xff\xd8\xff",
        b"GIF8",
        b"RIFF",
        b"wOF",
        b"OTTO",
        b"\0\x01\0\0",
        b"\0\0\x01\0",
        b"<svg",
    ];
    // The `n` of an escaped line feed is in the alphabet too.
    let blob = if before.ends_with('\\') { &blob[1..] } else { blob };
    let start = blob.get(..8).and_then(|start| STANDARD.decode(start).ok()).unwrap_or_default();
    let is_labelled = |labels: &[&str]| labels.iter().any(|label| before.contains(label));
    (before.ends_with(";base64,") && MEDIA.iter().any(|magic| start.starts_with(magic)))
        || (is_labelled(&["CERTIFICATE-----", " KEY-----"]) && start.starts_with(b"0"))
        || (is_labelled(&["ssh-rsa ", "ecdsa-sha2-"]) && start.starts_with(b"\0\0\0"))
}

/// Whether the escapes mostly stand for printable ASCII, which needs no escaping. Binary tables and
/// character classes do not.
fn spells_text(escapes: &str) -> bool {
    let digits = escapes.split(['\\', '%']).map(|escape| escape.trim_start_matches(['x', 'u']));
    let codes = digits.filter_map(|digits| u32::from_str_radix(digits, 16).ok());
    let (typable, all) = codes.fold((0, 0), |(typable, all), code| {
        (typable + usize::from((0x20..0x7f).contains(&code)), all + 1)
    });
    typable >= ESCAPED_CHARACTERS && typable * 4 >= all * 3
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::EncodedBlob;
    use crate::content::tripwires::testing::{passes, trips};

    const PIECE: &str = "Y29uc29sZS5sb2coJ2hlbGxvLCB3b3JsZCcpOyBwcm9jZXNzLmV4aXQoMSk7";

    #[test]
    fn long_encodings_trip() {
        trips(
            EncodedBlob,
            &[
                ("app/a.js", &format!("a\nx = '{PIECE}{PIECE}'"), 2),
                ("app/a.py", &format!("x = ('{PIECE}'\n  '{PIECE}')"), 1),
                ("app/a.go", &format!("x := \"{}\"", "6a".repeat(80)), 1),
                ("app/a.go", &format!("// https://example.com/a/{PIECE}/{PIECE}"), 1),
                ("app/a.ts", &format!("x = 'https://example.com/#{PIECE}{PIECE}'"), 1),
                ("app/a_pb.ts", &format!("// @generated\nx = fileDesc('{PIECE}{PIECE}')"), 2),
                ("main.tf", &format!("a = \"{PIECE}{PIECE}\""), 1),
                ("app/a.go", &format!("`-----BEGIN {} KEY-----\n{PIECE}{PIECE}`", "PRIVATE"), 2),
                ("app/a.rb", &format!("x = \"{}\"", "\\x61".repeat(40)), 1),
                ("app/a.js", &format!("String.fromCharCode({})", "97,".repeat(40)), 1),
                ("app/a.js", &format!("x = 'data:image/png;base64,{PIECE}{PIECE}'"), 1),
                ("app/a.js", &format!("x = '{}'", "%61".repeat(40)), 1),
                ("app/a.py", &format!("x = {:?}", "run(this); ".repeat(4).as_bytes()), 1),
                ("app/a.js", &format!("a\n{}", "a=b(c,d);".repeat(120)), 2),
                ("src/a.83e71727.js", &"a=b(c,d);".repeat(120), 1),
                ("public/20240101.js", &"a=b(c,d);".repeat(120), 1),
            ],
        );
    }

    #[test]
    fn digests_pictures_and_data_pass() {
        let long = PIECE.repeat(4);
        passes(
            EncodedBlob,
            &[
                ("app/a.js", &format!("x = '{PIECE}{}'", &PIECE[1..])),
                ("app/a.go", &format!("x := \"{}\"", "6a".repeat(64))),
                ("app/a.js", &format!("x = ['{PIECE}',\n'{PIECE}',\n'{PIECE}']")),
                ("app/a.js", &format!("x = 'data:image/png;base64,iVBORw0KGgoA{long}'")),
                ("app/a.go", &format!("`-----BEGIN CERTIFICATE-----\nMIIB{long}`")),
                ("app/a.yml", &format!("a: |\n  -----BEGIN {} KEY-----\n  MIIB{long}", "PRIVATE")),
                ("app/a.js", &format!("// {}", "-".repeat(200))),
                ("app/a.py", &format!("def f():\n  \"\"\"See https://example.com/?a={long}\"\"\"")),
                ("app/a.js", &format!("x = {:?}", Vec::from_iter(32..127))),
                ("app/a.js", &format!("x = {:?}", [100, 110, 120].repeat(20))),
                ("app/a.js", &format!("css = '{}'", "top: 1px; ".repeat(120))),
                ("public/build/app-Bx1.js", &"a=b(c,d);".repeat(120)),
                ("web/static/js/main.83e71727.chunk.js", &"a=b(c,d);".repeat(120)),
                ("app/a.min.js", &"a=b(c,d);".repeat(120)),
                (
                    "app/a.rs",
                    &format!(
                        "// https://example.com/acme/shop/blob/{}/{}Cart.kt#L2",
                        "1f".repeat(20),
                        "platform/checkout/".repeat(5)
                    ),
                ),
                ("app/a_pb.ts", &format!("x = fileDesc('CgpjYXJ0LnByb3Rv{long}')")),
                ("app/a.ts", &format!("// https://example.com/play#code/{long}")),
                ("lib/a.pbjson.dart", &format!("final a = base64Decode('{long}');")),
                ("app/a.test.json", &long),
                ("package-lock.json", &long),
                ("test/a.test.js", &long),
                ("README.md", &long),
            ],
        );
    }
}
