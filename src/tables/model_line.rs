//! Lines of models, such as Claude Opus or Gemini Flash Lite, whose members differ only in version.

/// Major and minor.
type Version = (u32, u32);

/// The words of a name without its version, and that version. A preview is part of its line.
fn split(name: &str) -> Option<(Vec<&str>, Version)> {
    let mut words: Vec<_> = name.split('-').filter(|word| *word != "preview").collect();
    let (at, version) =
        words.iter().enumerate().find_map(|(at, word)| Some((at, version(word)?)))?;
    words.remove(at);
    Some((words, version))
}

/// A longer number is a date or a size.
fn version(word: &str) -> Option<Version> {
    let (major, minor) = word.split_once('.').unwrap_or((word, "0"));
    Some((major.parse().ok().filter(|major| *major < 100)?, minor.parse().ok()?))
}

/// The `listed` models of the same line, oldest first. Empty unless `model` is newer than them all.
pub(super) fn predecessors<'a>(model: &str, listed: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let Some((line, own)) = split(model) else { return Vec::new() };
    let mut members: Vec<_> = listed
        .filter_map(|name| split(name).filter(|it| it.0 == line).map(|it| (it.1, name)))
        .collect();
    members.sort_unstable();
    members.dedup();
    if members.iter().any(|(version, _)| *version >= own) {
        return Vec::new();
    }
    members.into_iter().map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_newer_version_of_the_same_line_has_predecessors() {
        let listed = ["a-opus-5.5", "a-opus-4.8", "g-3.5-flash", "g-3.1-flash-lite-preview"];
        let of = |name: &str| predecessors(name, listed.into_iter());
        assert_eq!(of("a-opus-5.10"), ["a-opus-4.8", "a-opus-5.5"]);
        assert_eq!(of("g-4-flash-lite"), ["g-3.1-flash-lite-preview"]);
        for other in ["a-opus-5", "a-opus-3", "a-opus", "a-opus-6-pro", "a-opus-2601", "g-9"] {
            assert!(of(other).is_empty(), "{other}");
        }
    }
}
