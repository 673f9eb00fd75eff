//! Which listed models somebody may have meant.

const MOST_SUGGESTED: usize = 3;
const LEAST_LIKENESS: f64 = 0.85;

/// Those that are most like `typed`, word by word, so that `sonet` finds `claude-sonnet-5.5`. Among
/// equals the newest comes first.
pub fn models_like<'a>(typed: &str, listed: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let is_version = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let likeness = |word: &str, name: &str| {
        let to_each = name.split('-').map(|part| match is_version(word) {
            true => f64::from(u8::from(word == part)),
            false => strsim::jaro_winkler(word, part),
        });
        to_each.filter(|it| *it >= LEAST_LIKENESS).fold(0.0, f64::max)
    };
    // A version alone says nothing of the model.
    let score = |name: &'a str| {
        let sum = |of_versions| -> f64 {
            let words = typed.split('-').filter(|word| is_version(word) == of_versions);
            words.map(|word| likeness(word, name)).sum()
        };
        (sum(false) > 0.0).then(|| (sum(false) + sum(true) / 2.0, name))
    };
    let mut found = Vec::from_iter(listed.filter_map(score));
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(a.1)));
    found.dedup();
    let best = found.first().map(|(score, _)| *score);
    let equals = found.into_iter().take_while(|(score, _)| Some(*score) == best);
    equals.map(|(_, name)| name).take(MOST_SUGGESTED).collect()
}
