//! Decides which lines two versions of a file share, so that the counts are the ones git shows.
//!
//! Before it searches, git sets aside lines that are unlikely to match. `imara-diff` does so by a
//! slightly different test, which miscounts about one commit in twenty-five, and whose time is
//! quadratic in a long stretch of repeated lines. So it is given only the lines that git keeps.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Interner, Token};

use super::Hunk;
use super::content::{count_lines, lines, rewrite};

/// A line is frequent from about the square root of the file's length, and at most from here.
const ALWAYS_FREQUENT: usize = 1024;

/// How far git looks to each side of a frequent line.
const REACH: usize = 100;

/// When the squares of the stretches of frequent lines add up to more than this, the files are
/// matched piece by piece: that may count more lines, but never hides one.
const STRETCH_BUDGET: usize = 1 << 28;
const PIECE: usize = 512;

/// How many bytes a hunk has room to slide through, to the place at which it reads best.
const MARGIN: usize = 1024;

/// How often the other version has a line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matches {
    None,
    Few,
    Many,
}

/// The lines that were set aside, because both versions start or end with them.
struct Ends {
    lines: usize,
    /// How often they have each token that is yet to be matched.
    counts: Vec<u32>,
}

pub fn hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    if old.is_empty() || new.is_empty() {
        return rewrite(old, new);
    }
    between(shared_ends(old, new, MARGIN), old, new)
}

/// The whole lines with which both versions start and end, short of `margin` bytes.
fn shared_ends<'a>(old: &'a [u8], new: &[u8], margin: usize) -> [&'a [u8]; 2] {
    const BLOCK: usize = 32;
    let is_same = |(a, b): &(&[u8; BLOCK], &[u8; BLOCK])| a == b;
    let blocks = old.as_chunks().0.iter().zip(new.as_chunks().0);
    let start = blocks.take_while(is_same).count() * BLOCK;
    let [old_blocks, new_blocks] = [old, new].map(|all| all[start..].as_rchunks().1.iter().rev());
    let end = old_blocks.zip(new_blocks).take_while(is_same).count() * BLOCK;
    let head = &old[..start.saturating_sub(margin)];
    let tail = &old[old.len() - end.saturating_sub(margin)..];
    [
        &head[..memchr::memrchr(b'\n', head).map_or(0, |at| at + 1)],
        &tail[memchr::memchr(b'\n', tail).map_or(tail.len(), |at| at + 1)..],
    ]
}

fn between<'a>([head, tail]: [&'a [u8]; 2], old: &'a [u8], new: &'a [u8]) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|all| &all[head.len()..all.len() - tail.len()]);
    let mut input = InternedInput::default();
    input.reserve((old.len() / 64) as u32, (new.len() / 64) as u32);
    input.update_before(lines(old));
    intern_after(&mut input, new);

    // A `Diff` cannot be built by hand. So each pair of shared lines gets a token of its own and
    // all other lines get tokens that never match, which forces the library to the same result.
    let (mut before, mut after) =
        (vec![Token(0); input.before.len()], vec![Token(1); input.after.len()]);
    let mut next = 2;
    shared(&mut input, [head, tail], |old, new| {
        (before[old], after[new]) = (Token(next), Token(next));
        next += 1;
    });
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, next);
    diff.postprocess_lines(&input);
    let above = count_lines(head);
    let moved = |lines: Range<u32>| lines.start + above..lines.end + above;
    diff.hunks().map(|hunk| Hunk { old: moved(hunk.before), new: moved(hunk.after) }).collect()
}

/// Most lines follow each other as they did in the old version, and so need no hashing.
fn intern_after<'a>(input: &mut InternedInput<&'a [u8]>, mut rest: &'a [u8]) {
    let mut first_seen = vec![0; input.interner.num_tokens() as usize];
    for (line, token) in input.before.iter().enumerate().rev() {
        first_seen[token.0 as usize] = line;
    }
    let mut expected = 0;
    loop {
        let guess = input.before.get(expected).map(|&token| (token, input.interner[token]));
        let (token, line) = match guess {
            Some((token, line)) if line.ends_with(b"\n") && rest.starts_with(line) => (token, line),
            _ => {
                let Some(line) = lines(rest).next() else { return };
                let token = input.interner.intern(line);
                expected = first_seen.get(token.0 as usize).copied().unwrap_or(expected);
                (token, line)
            }
        };
        input.after.push(token);
        rest = &rest[line.len()..];
        expected += 1;
    }
}

/// Tells `pair` the old and the new index of each shared line.
fn shared<'a>(
    input: &mut InternedInput<&'a [u8]>,
    ends: [&'a [u8]; 2],
    mut pair: impl FnMut(usize, usize),
) {
    let (old, new) = (&input.before[..], &input.after[..]);
    let tokens = input.interner.num_tokens();
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail =
        old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    (0..head).for_each(|n| pair(n, n));
    (0..tail).for_each(|n| pair(old_end + n, new_end + n));

    let middles = [&old[head..old_end], &new[head..new_end]];
    if !have_a_token_in_common(middles, tokens) {
        return;
    }
    let ends = Ends::of(ends, middles, &mut input.interner);
    let (old_kept, old_cost) = worth_matching(old, head..old_end, new, &ends);
    let (new_kept, new_cost) = worth_matching(new, head..new_end, old, &ends);
    let longest = old_kept.len().max(new_kept.len()).max(1);
    let piece = if old_cost.max(new_cost) > STRETCH_BUDGET { PIECE } else { longest };
    let mut diff = Diff::default();
    for (old_piece, new_piece) in old_kept.chunks(piece).zip(new_kept.chunks(piece)) {
        let pick =
            |file: &[Token], piece: &[usize]| piece.iter().map(|n| file[*n]).collect::<Vec<_>>();
        diff.compute_with(Algorithm::Myers, &pick(old, old_piece), &pick(new, new_piece), tokens);
        let olds = (0..).zip(old_piece).filter(|(n, _)| !diff.is_removed(*n));
        let news = (0..).zip(new_piece).filter(|(n, _)| !diff.is_added(*n));
        olds.zip(news).for_each(|((_, old), (_, new))| pair(*old, *new));
    }
}

fn have_a_token_in_common([old, new]: [&[Token]; 2], tokens: u32) -> bool {
    let mut is_old = vec![false; tokens as usize];
    old.iter().for_each(|token| is_old[token.0 as usize] = true);
    new.iter().any(|token| is_old[token.0 as usize])
}

impl Ends {
    fn of<'a>(
        texts: [&'a [u8]; 2],
        middles: [&[Token]; 2],
        interner: &mut Interner<&'a [u8]>,
    ) -> Self {
        // A line's length and one byte tell most lines apart, with no hashing.
        const SLOTS: usize = 1 << 13;
        let slot = |line: &[u8]| (line.len() << 7 ^ usize::from(line[line.len() * 2 / 3])) % SLOTS;
        let mut may_matter = [false; SLOTS];
        middles.into_iter().flatten().for_each(|token| may_matter[slot(interner[*token])] = true);
        let mut ends = Self { lines: 0, counts: vec![0; interner.num_tokens() as usize] };
        for line in texts.into_iter().flat_map(lines) {
            let token = may_matter[slot(line)].then(|| interner.intern(line));
            if let Some(count) = token.and_then(|token| ends.counts.get_mut(token.0 as usize)) {
                *count += 1;
            }
            ends.lines += 1;
        }
        ends
    }
}

/// The lines of `middle` that git would try to match, and an estimate of the time that matching
/// them takes.
fn worth_matching(
    file: &[Token],
    middle: Range<usize>,
    other: &[Token],
    ends: &Ends,
) -> (Vec<usize>, usize) {
    let mut counts = ends.counts.clone();
    other.iter().for_each(|token| counts[token.0 as usize] += 1);
    let frequent = (2_usize << ((file.len() + ends.lines).max(1).ilog2() / 2)).min(ALWAYS_FREQUENT);
    let classify = |token: &Token| match counts[token.0 as usize] as usize {
        0 => Matches::None,
        count if count < frequent => Matches::Few,
        _ => Matches::Many,
    };
    let matches: Vec<_> = file[middle.clone()].iter().map(classify).collect();
    let is_kept = |n: &usize| match matches[*n] {
        Matches::None => false,
        Matches::Few => true,
        Matches::Many => !is_stray(&matches, *n),
    };
    let kept: Vec<_> = (0..matches.len()).filter(is_kept).map(|n| middle.start + n).collect();
    // The library's own idea of frequent goes by the length of what it is given.
    let rare =
        |n: &usize| (counts[file[*n].0 as usize] as usize) < (kept.len().isqrt() / 2).min(frequent);
    let squares = kept.split(rare).map(|stretch| stretch.len().saturating_pow(2));
    let cost = squares.fold(0, usize::saturating_add);
    (kept, cost)
}

/// Whether a frequent line, such as a blank one, lies among lines that are mostly new.
fn is_stray(matches: &[Matches], at: usize) -> bool {
    fn tally<'a>(side: impl Iterator<Item = &'a Matches>) -> Option<(usize, usize)> {
        let run = side.take(REACH).take_while(|line| **line != Matches::Few);
        let (unmatched, all) = run.fold((0, 1), |(unmatched, all), line| {
            (unmatched + usize::from(*line == Matches::None), all + 1)
        });
        (unmatched > 0).then_some((unmatched, all - unmatched))
    }
    tally(matches[..at].iter().rev())
        .and_then(|above| Some((above, tally(matches[at + 1..].iter())?)))
        .is_some_and(|(above, below)| above.0 + below.0 > 3 * (above.1 + below.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_rebuilds(old: &[u8], new: &[u8]) {
        let (old_lines, new_lines): (Vec<_>, Vec<_>) = (lines(old).collect(), lines(new).collect());
        let (mut rebuilt, mut done) = (Vec::new(), 0);
        for hunk in hunks(old, new) {
            rebuilt.extend(old_lines[done..hunk.old.start as usize].concat());
            rebuilt.extend(new_lines[hunk.new.start as usize..hunk.new.end as usize].concat());
            done = hunk.old.end as usize;
        }
        rebuilt.extend(old_lines[done..].concat());
        assert!(rebuilt == new);
    }

    #[test]
    fn the_hunks_turn_any_old_file_into_the_new_one() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..2000 {
            let alphabet = &b"\n\n\n\rab cdefghijk"[..4 + round % 13];
            let mut file = || {
                (0..random.usize(..200))
                    .map(|_| alphabet[random.usize(..alphabet.len())])
                    .collect::<Vec<_>>()
            };
            assert_rebuilds(&file(), &file());
        }
    }

    #[test]
    fn setting_the_ends_aside_changes_no_count() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let mut text = |length, letters| {
                Vec::from_iter((0..length).map(|_| b"\n\n\n\rabcdefgh"[random.usize(..letters)]))
            };
            let (start, end) = (text(300, 5), text(300, 5));
            let [old, new] = [(); 2].map(|()| [&start[..], &text(90, 12), &end].concat());
            let removed =
                |ends| between(ends, &old, &new).iter().map(|it| it.old.len()).sum::<usize>();
            assert_eq!(removed(shared_ends(&old, &new, 0)), removed([b"", b""]));
            assert_rebuilds(
                &[&start.repeat(5), &old[..]].concat(),
                &[&start.repeat(5), &new[..]].concat(),
            );
        }
    }

    #[test]
    fn guessing_the_next_line_gives_the_tokens_that_hashing_gives() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut text =
                |length| Vec::from_iter((0..length).map(|_| b"\n\n\rab"[random.usize(..5)]));
            let (start, middle, end) = (text(20), text(3), text(20));
            let (old, new) = ([&start[..], &end].concat(), [start, middle, end].concat());
            let [mut guessed, mut hashed] = [(); 2].map(|()| {
                let mut input = InternedInput::default();
                input.update_before(lines(&old));
                input
            });
            intern_after(&mut guessed, &new);
            hashed.update_after(lines(&new));
            assert_eq!(guessed.after, hashed.after);
        }
    }

    #[test]
    fn a_long_stretch_of_repeated_lines_is_matched_in_pieces() {
        let body = b"0\n1\n1\n".repeat(10_000);
        let new = [b"1\n", &body[..], b"2\n"].concat();
        assert_rebuilds(&body, &new);
        assert!(hunks(&body, &new).iter().map(|hunk| hunk.new.len()).sum::<usize>() < 100);
    }
}
