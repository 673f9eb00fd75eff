//! How alike files are, by git's measure for renames: the share of the larger file's bytes that
//! lie in lines which the other has too.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

/// Git cuts longer lines into pieces of this length.
const PIECE: usize = 64;

/// Files to compare others with. Their content is not kept.
#[derive(Default)]
pub struct Originals {
    sizes: Vec<usize>,
    /// For each piece, the files that have it and how many of their bytes it makes up.
    pieces: HashMap<u64, Vec<(usize, usize)>>,
}

impl Originals {
    pub fn add(&mut self, content: &[u8]) {
        let pieces = pieces(content);
        for (&piece, &bytes) in &pieces {
            self.pieces.entry(piece).or_default().push((self.sizes.len(), bytes));
        }
        self.sizes.push(pieces.values().sum());
    }

    /// Each file that shares anything with `content`: its index, and how alike they are in percent.
    pub fn likeness(&self, content: &[u8]) -> impl Iterator<Item = (usize, usize)> {
        let pieces = pieces(content);
        let mut shared = HashMap::<usize, usize>::new();
        for (piece, &bytes) in &pieces {
            for &(file, theirs) in self.pieces.get(piece).into_iter().flatten() {
                *shared.entry(file).or_default() += bytes.min(theirs);
            }
        }
        let size: usize = pieces.values().sum();
        shared
            .into_iter()
            .map(move |(file, bytes)| (file, bytes * 100 / size.max(self.sizes[file])))
    }
}

fn pieces(content: &[u8]) -> HashMap<u64, usize> {
    let mut pieces = HashMap::new();
    for line in content.split_inclusive(|byte| *byte == b'\n') {
        let with_lf = line.strip_suffix(b"\r\n").map(|text| [text, b"\n"].concat());
        for piece in with_lf.as_deref().unwrap_or(line).chunks(PIECE) {
            let mut hasher = DefaultHasher::new();
            hasher.write(piece);
            *pieces.entry(hasher.finish()).or_default() += piece.len();
        }
    }
    pieces
}
