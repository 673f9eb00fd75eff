//! The rules, one file each. Each finds its shapes in one version of one file.

mod appended_code;
mod disguised_file;
mod download_and_run;
mod dynamic_code;
mod encoded_blob;
mod hidden_text;
mod install_hook;
mod process_spawn;
mod suppression;
mod test_weakened;

use std::ops::Range;

use super::calls::Call;
use super::source::{Source, fingerprint};
use crate::base::Rule;
use crate::change::ChangedFile;

type Finder = fn(&Source<'_>) -> Vec<Shape>;

pub const ALL: &[(Rule, Finder)] = &[
    (Rule::DynamicCode, dynamic_code::find),
    (Rule::EncodedBlob, encoded_blob::find),
    (Rule::DownloadAndRun, download_and_run::find),
    (Rule::InstallHook, install_hook::find),
    (Rule::ProcessSpawn, process_spawn::find),
    (Rule::AppendedCode, appended_code::find),
    (Rule::DisguisedFile, disguised_file::find),
    (Rule::HiddenText, hidden_text::find),
    (Rule::Suppression, suppression::find),
    (Rule::TestWeakened, test_weakened::find),
];

pub struct Shape {
    pub what: &'static str,
    /// A fingerprint of what the shape says, whatever its layout.
    pub content: u64,
    /// In the source's text; none when the whole file is meant.
    bytes: Option<Range<usize>>,
}

impl Shape {
    fn in_text(source: &Source<'_>, bytes: Range<usize>, what: &'static str) -> Self {
        let is_layout = |byte: &u8| byte.is_ascii_whitespace() || b"\\\"'`,;".contains(byte);
        let said: Vec<u8> = source.slice(bytes.clone()).bytes().filter(|b| !is_layout(b)).collect();
        Self { what, content: fingerprint(said), bytes: Some(bytes) }
    }

    fn in_tokens(source: &Source<'_>, range: Range<usize>, what: &'static str) -> Self {
        let tokens = source.tokens();
        let said = range.clone().filter(|&at| !matches!(tokens.at(at), "," | ";" | "(" | ")"));
        let content = said.fold(0, |so_far, at| fingerprint((so_far, tokens.unquoted(at))));
        Self { what, content, bytes: Some(tokens.bytes(range)) }
    }

    /// From the last part of the name, so that respelling an import adds nothing, and up to any
    /// callback, whose body is no part of the command.
    fn of_call(source: &Source<'_>, call: &Call, what: &'static str) -> Self {
        let (tokens, arguments) = (source.tokens(), call.arguments.clone());
        let callback = arguments.clone().find(|&at| {
            tokens.follows(at, ",")
                && (tokens.reads(at, "function|async") || tokens.reads(tokens.group_end(at), "= >"))
        });
        let end = callback.unwrap_or(arguments.end);
        let name = arguments.start.saturating_sub(1).max(call.start);
        Self {
            bytes: Some(tokens.bytes(call.start..end)),
            ..Self::in_tokens(source, name..end, what)
        }
    }

    fn whole_file(source: &Source<'_>, what: &'static str) -> Self {
        Self { what, content: fingerprint(source.bytes), bytes: None }
    }

    /// The first of its lines that the change adds, or else its first line.
    pub fn place(&self, source: &Source<'_>, file: &ChangedFile) -> Option<u32> {
        let bytes = self.bytes.as_ref()?;
        let first = source.line_number(bytes.start);
        let last = source.line_number(bytes.end.saturating_sub(1));
        Some((first..=last).find(|&line| file.adds_line(line)).unwrap_or(first))
    }
}
