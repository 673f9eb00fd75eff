//! One input, and what its name says about it.

use crate::base::text::listed;

/// Documents that are never empty and never cut off when they are whole.
const DATA: &str = "json jsonl ndjson xml sarif trx lcov";

/// What an agent's output is saved as, besides [`DATA`].
const PLAIN: &str = "log txt out";

/// Code and pages quote reports and logs in their examples, so their text is not searched.
const CODE_AND_PAGES: &str = "c cc cjs cpp cs css d go h hpp htm html java js jsx kt less map md mjs \
    php py pyi rb rs rst scss sh sql svg swift ts tsx vue xhtml xsd xsl xslt";

/// Zip and tar files that hold a built program.
const PACKAGES: &str =
    "aab aar apk crate docx ear egg gem ipa jar nupkg pptx snupkg vsix war whl xlsx";

const COMPRESSED: &str = "gz gzip zst zstd xz bz2 br lz4 lzma";

/// Folders of other people's files, which are often odd on purpose.
const INSTALLED: &str =
    "node_modules site-packages dist-packages vendor .venv .m2 .gradle .npm .yarn";

const REPORT_WORDS: &str =
    "report result junit xunit nunit rspec bom sast scan secret leaks audit tests";
const LOG_WORDS: &str = "agent claude codex gemini rollout transcript usage checkpoint";

/// What the user or the job said would be there. Either kind is read wherever it turns up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Reports,
    Logs,
    Either,
}

#[derive(Debug, Clone)]
pub struct File {
    /// Tells a person where it is, and ends in its name.
    pub source: String,
    /// From the repository's root, as far as that is known.
    pub path: String,
    /// The job that wrote it. On disk, its path below the folder that was searched.
    pub job: String,
    pub wanted: Wanted,
    /// The user named this very file.
    pub named: bool,
}

impl File {
    /// A file that is known by its name alone.
    pub fn called(name: &str, wanted: Wanted) -> Self {
        let (source, path, job) = (name.to_owned(), name.to_owned(), name.to_owned());
        Self { source, path, job, wanted, named: false }
    }

    /// A file inside this archive.
    pub(super) fn member(&self, name: &str) -> Self {
        let name = name.trim_start_matches("./");
        let source = format!("{}/{name}", self.source);
        let path = format!("{}/{name}", self.path).trim_start_matches('/').to_owned();
        Self { source, path, named: false, ..self.clone() }
    }

    /// Without its folder, and without an ending such as `.gz`.
    pub(super) fn name(&self) -> &str {
        let name = self.source.rsplit(['/', '\\']).next().unwrap_or_default();
        match name.rsplit_once('.') {
            Some((stem, ending)) if listed(COMPRESSED, &ending.to_ascii_lowercase()) => stem,
            _ => name,
        }
    }

    /// In lower case; empty if there is none.
    pub(super) fn extension(&self) -> String {
        self.name().rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default()
    }

    pub(super) fn has_extension(&self, extensions: &str) -> bool {
        listed(extensions, &self.extension())
    }

    pub(super) fn is_data(&self) -> bool {
        self.has_extension(DATA)
    }

    /// Whether a report or a log could go by this name.
    pub(super) fn may_be_either(&self) -> bool {
        self.is_data() || self.has_extension(PLAIN) || self.extension().is_empty()
    }

    pub(super) fn is_code_or_page(&self) -> bool {
        self.has_extension(CODE_AND_PAGES)
    }

    /// A built program, or a layer of a saved container image.
    pub(super) fn is_package(&self) -> bool {
        self.has_extension(PACKAGES)
            || self.name() == "layer.tar"
            || self.path.contains("blobs/sha256/")
    }

    /// It has a version in its name, or lies where releases are put.
    pub(super) fn is_release(&self) -> bool {
        let is_version = |at: &[u8]| matches!(at, [b'0'..=b'9', b'.', b'0'..=b'9']);
        self.name().as_bytes().windows(3).any(is_version)
            || self.is_under("dist release releases pkg")
    }

    pub(super) fn is_installed(&self) -> bool {
        self.is_under(INSTALLED)
    }

    pub(super) fn is_under(&self, folders: &str) -> bool {
        self.path.split('/').rev().skip(1).any(|folder| listed(folders, folder))
    }

    /// By its own name, or by that of its folder, as in `test-results/unit.xml`.
    pub(super) fn suggests_report(&self) -> bool {
        self.name_has(REPORT_WORDS)
            || ["reports", "results"].iter().any(|it| self.folder().ends_with(it))
    }

    pub(super) fn suggests_log(&self) -> bool {
        self.wanted == Wanted::Logs
            || self.has_extension("jsonl ndjson")
            || self.name_has(LOG_WORDS)
            || self.folder().ends_with("usage")
    }

    pub(super) fn name_has(&self, words: &str) -> bool {
        let name = self.name().to_ascii_lowercase();
        words.split(' ').any(|word| name.contains(word))
    }

    fn folder(&self) -> String {
        self.source.rsplit(['/', '\\']).nth(1).unwrap_or_default().to_ascii_lowercase()
    }
}
