//! A font, image or other asset whose bytes are a program, or a program that cannot be read.

use bstr::ByteSlice;

use super::Shape;
use crate::base::text;
use crate::base::text::listed;
use crate::change::lfs_size;
use crate::change::role::Role;
use crate::content::tripwires::source::SourceFile;

/// Archives and PDF files, which may rightly contain a program or plain text.
const CONTAINERS: &str = "pdf zip gz tgz bz2 xz zst 7z tar";
const EXECUTABLES: [&[u8]; 5] =
    [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"#!"];
/// Long enough not to turn up in compressed data by chance.
const SCRIPT_MARKS: [&str; 7] =
    ["<?php", "<script", "child_process", "require(", "eval(", "#!/bin/", "import os"];
/// Endings of code that MPEG video and PyTorch models have too. Only the size tells them apart.
const ALSO_MEDIA: &str = "ts mts pth";
const SMALLEST_MEDIA: i64 = 64 << 10;
const SAMPLE_BYTES: usize = 4096;

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    let (bytes, extension) = (source.bytes, source.path.extension());
    let is_media = |size| listed(ALSO_MEDIA, &extension) && size >= SMALLEST_MEDIA;
    let what =
        if source.language.is_program() && lfs_size(bytes).is_some_and(|size| !is_media(size)) {
            Some("is named as code but is a Git LFS pointer, so the code is not in the diff")
        } else if source.role != Role::Asset {
            has_false_utf16_mark(source)
                .then_some("is marked as UTF-16 but holds plain text, which editors then garble")
        } else if EXECUTABLES.iter().any(|magic| bytes.starts_with(magic)) {
            Some("is named as an asset but is a program")
        } else if extension == "svg" {
            let is_markup = source.text.trim_start().starts_with('<');
            let scripted = if is_markup {
                source.text.to_ascii_lowercase().contains("<script")
            } else {
                is_script(bytes)
            };
            scripted.then_some("is named as an image but holds a script")
        } else {
            let embeds = || SCRIPT_MARKS.iter().any(|mark| bytes.contains_str(mark));
            let disguised = if listed(CONTAINERS, &extension) {
                !bytes.starts_with(b"%PDF") && extension != "tar" && is_script(bytes)
            } else {
                is_script(bytes) || embeds()
            };
            disguised.then_some("is named as an asset but holds a script")
        };
    what.map(|what| Shape::whole_file(source, what)).into_iter().collect()
}

/// Text with the marks of code. Placeholders, large-file pointers and misnamed SVG have none.
fn is_script(bytes: &[u8]) -> bool {
    let content = bytes.trim_ascii_start();
    if has_binary_header(content) {
        return false;
    }
    let sample = text::decode(content.get(..SAMPLE_BYTES).unwrap_or(content));
    let is_binary =
        |c: &char| (c.is_control() && !c.is_whitespace()) || *c == char::REPLACEMENT_CHARACTER;
    let is_text = || sample.chars().filter(is_binary).count() * 10 <= sample.chars().count();
    let is_markup = sample.starts_with("<svg") || sample.starts_with("<?xml");
    !is_markup && is_text() && content.find_byteset(b"(=|$;&").is_some()
}

/// Uncompressed pixels can be any bytes, but a real header has several NULs.
fn has_binary_header(bytes: &[u8]) -> bool {
    bytes.iter().take(32).filter(|&&byte| byte == 0).count() >= 4
}

/// ASCII after a UTF-16 byte order mark: a shell runs it, while editors show it as Chinese
/// characters.
fn has_false_utf16_mark(source: &SourceFile<'_>) -> bool {
    let is_marked = matches!(source.bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let is_plain = |line: &[u8]| {
        line.len() >= 12
            && line.contains(&b' ')
            && line.iter().all(|byte| (b' '..=b'~').contains(byte))
    };
    is_marked && source.language.is_program() && source.bytes.lines().any(is_plain)
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::DisguisedFile;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn scripts_named_as_assets_trip() {
        trips(
            DisguisedFile,
            &[
                ("public/a.woff2", "const a = load('b'); a.run();", 0),
                ("test/fixtures/a.PNG", "#!/bin/sh\nid", 0),
                ("a.gif", "GIF89a=1;run()", 0),
                ("a.ttf", &format!("{}run()", " ".repeat(9000)), 0),
                ("a.png", "\u{89}PNG\0\0\0\0\0\0\0\0<?php", 0),
                ("a.svg", "<svg><SCRIPT>a()</SCRIPT></svg>", 0),
                ("a.svg", "run()", 0),
            ],
        );
    }

    #[test]
    fn real_assets_and_placeholders_pass() {
        passes(
            DisguisedFile,
            &[
                ("a.woff2", "wOF2\0\u{1}\0\0\0\0(=\u{12}\u{7}"),
                ("a.png", "oid sha256:4d7a\nsize 12345\n"),
                ("a.png", ""),
                ("a.svg", "<svg width=\"1\"><path transform=\"scale(2)\"/></svg>"),
            ],
        );
    }
}
