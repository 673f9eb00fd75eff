//! Patterns for the files whose length says nothing about how hard a change is to review.

use super::syntax::is_literal;
use crate::base::RepoPath;
use crate::base::text::listed;
use crate::change::role::{Language, Role};

const DOC_FOLDERS: &str = "doc docs documentation guide guides handbook manual wiki";
const DOC_NAMES: &str = "readme changelog";

const TRANSLATION_EXTENSIONS: &str = "arb po pot strings stringsdict xcstrings xlf xliff";
const TRANSLATION_FOLDERS: &str =
    "i18n intl l10n lang langs languages locale locales localization messages translations";
const TRANSLATION_DATA: &str = "ftl ini json properties resx toml xml yaml yml";

/// Enough languages to tell a folder of translations. None is also a programming language's name.
const LANGUAGES: &str = "de en es fr it ja ko nl pt ru sv tr zh";

/// What code generators write, though the risk score weighs it as source.
const GENERATED_ENDINGS: &str = ".pb.gw.go .connect.go _pb.ts _pb.js _pb.d.ts _pb.rb _pb2.pyi \
    .pb.cc .pb.h .pb.swift .pb.dart .g.dart .freezed.dart .g.cs";

/// The ending that makes a file of source count as generated.
pub fn generated_source(file: &RepoPath) -> Option<String> {
    let ending = GENERATED_ENDINGS.split(' ').find(|ending| file.as_str().ends_with(ending))?;
    Some(format!("*{ending}"))
}

/// The ending or the folder that makes the file count as generated.
pub fn generated(file: &RepoPath) -> Option<String> {
    let is_generated = |probe: String| Role::of(&probe.as_str().into()) == Role::Generated;
    let name = file.file_name();
    let endings = name.rmatch_indices(['.', '_', '-']).filter_map(|(at, _)| name.get(at..));
    let mut endings = endings.filter(|ending| is_literal(ending));
    if let Some(ending) = endings.find(|ending| is_generated(format!("x{ending}"))) {
        return Some(format!("*{ending}"));
    }
    let folder = folders(file).find(|folder| is_generated(format!("{folder}/x")))?;
    is_literal(folder).then(|| format!("/{folder}/"))
}

/// From one line of `.gitattributes`.
pub fn marked_generated(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let pattern = words.next().filter(|pattern| is_literal(&pattern.replace('*', "")))?;
    let marks = ["linguist-generated", "gitlab-generated"];
    words.any(|word| marks.contains(&word.trim_end_matches("=true"))).then(|| pattern.into())
}

/// Prose alone: code beside it still counts, and so does prose that may be part of the product,
/// such as a prompt.
pub fn docs(file: &RepoPath) -> Option<String> {
    let (stem, extension) = file.file_name().rsplit_once('.')?;
    if Language::of(file, b"") != Language::Prose || !is_literal(extension) {
        return None;
    }
    match folder_named(file, DOC_FOLDERS) {
        Some(folder) => Some(format!("/{folder}/**/*.{extension}")),
        // At the root, a text file is as likely to be a list that a tool reads.
        None if file.folder().is_empty() && extension != "txt" => Some(format!("/*.{extension}")),
        None => listed(DOC_NAMES, &stem.to_lowercase()).then(|| file.file_name().into()),
    }
}

pub fn translations(file: &RepoPath) -> Option<String> {
    let name = file.file_name();
    let (stem, extension) = name.rsplit_once('.')?;
    if listed(TRANSLATION_EXTENSIONS, extension) {
        return Some(format!("*.{extension}"));
    }
    if name == "strings.xml" && file.folder().contains("res/values") {
        return Some("**/res/values*/strings.xml".into());
    }
    let bundle = stem.split_once('_').filter(|(_, locale)| is_locale(locale));
    if let Some((bundle, _)) = bundle.filter(|(it, _)| extension == "properties" && is_literal(it))
    {
        let region = if stem[bundle.len() + 1..].contains(['_', '-']) { "[-_]*" } else { "" };
        return Some(format!("{bundle}_??{region}.properties"));
    }
    if let Some((_, locale)) = stem.rsplit_once('.').filter(|_| extension == "resx") {
        let region = if locale.contains('-') { "-*" } else { "" };
        return is_locale(locale).then(|| format!("*.??{region}.resx"));
    }
    let folder = folder_named(file, TRANSLATION_FOLDERS)?;
    let below = &file.as_str()[folder.len() + 1..];
    if listed(TRANSLATION_DATA, extension) && below.split(['/', '.']).any(is_locale) {
        return Some(format!("/{folder}/**/*.{extension}"));
    }
    // Translations that are written as code go by the locale's name, so their loader still counts.
    let (locale, _) = below.split_once('/').or(below.split_once('.'))?;
    let region = if locale.contains(['-', '_']) { "[-_]*" } else { "" };
    let files = if below.contains('/') { "/**/*" } else { "" };
    (is_locale(locale) && Language::of(file, b"").is_code())
        .then(|| format!("/{folder}/??{region}{files}.{extension}"))
}

/// `de`, `pt-BR` or `zh_Hans`.
fn is_locale(name: &str) -> bool {
    listed(LANGUAGES, name.split(['-', '_']).next().unwrap_or_default())
}

/// The path of the outermost folder above the file that has one of these names.
fn folder_named<'a>(file: &'a RepoPath, names: &str) -> Option<&'a str> {
    let is_named = |folder: &&str| {
        listed(names, &folder.rsplit('/').next().unwrap_or_default().to_ascii_lowercase())
    };
    folders(file).find(is_named).filter(|folder| is_literal(folder))
}

fn folders(file: &RepoPath) -> impl Iterator<Item = &str> {
    file.as_str().match_indices('/').map(|(at, _)| &file.as_str()[..at])
}
