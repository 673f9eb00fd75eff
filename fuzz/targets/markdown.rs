//! Any text, in each place where a template puts a value, must come out of a real Markdown parser
//! as text and code, with nothing outside code that GitLab would act on.
#![no_main]

use std::sync::LazyLock;

use charter::render::markdown::{code, prose};
use pulldown_cmark::{Event, Options, Parser, TagEnd};

const PLACES: [&str; 6] = [
    "VALUE.\n",
    "### charter: VALUE end\n",
    "- VALUE end\n",
    "Next: VALUE end\nmore\n",
    "[x VALUE](https://example.com)\n",
    "| a | b |\n|---|---|\n| VALUE | end |\n",
];

static STRUCTURES: LazyLock<[Vec<Event>; 6]> = LazyLock::new(|| PLACES.map(|place| parse(place).0));

/// They start a mention, a reference, a quick action, maths, an entity or HTML.
const SIGILS: &str = "@#!~$%&*^/<>[]{}\\`_+=";

libfuzzer_sys::fuzz_target!(|text: &str| {
    for value in [prose(text), code(text)] {
        assert!(!value.contains(['\n', '\r']), "{value:?}");
        for (place, expected) in PLACES.iter().zip(&*STRUCTURES) {
            let markdown = place.replace("VALUE", &format!("{value} x"));
            let (structure, bare) = parse(&markdown);
            assert_eq!(structure, *expected, "{markdown}");
            assert!(is_inert(&bare), "{bare:?} in {markdown}");
        }
    }
});

/// Everything but text and code, and the text outside code.
fn parse(markdown: &str) -> (Vec<Event<'_>>, String) {
    let (mut structure, mut bare) = (Vec::new(), String::new());
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(text) => bare += &text,
            Event::Code(_) => bare.push(' '),
            other => {
                bare.extend(
                    matches!(other, Event::SoftBreak | Event::End(TagEnd::TableCell))
                        .then_some(' '),
                );
                structure.push(other);
            }
        }
    }
    (structure, bare)
}

fn is_inert(bare: &str) -> bool {
    let is_commit = |word: &str| word.len() >= 7 && word.bytes().all(|b| b.is_ascii_hexdigit());
    let is_host_or_emoji = |word: &str| {
        word.split(['.', ':'])
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    !bare.contains(|c| SIGILS.contains(c))
        && !bare.split(|c: char| !c.is_alphanumeric()).any(is_commit)
        && !bare.split(' ').any(is_host_or_emoji)
}
