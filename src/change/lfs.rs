//! Git LFS pointers, which stand in a commit for content that is kept elsewhere.

use std::io::{self, Read};

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

/// git-lfs looks no further into a file.
const POINTER_BYTES: usize = 1024;

const VERSIONS: [&str; 3] = [
    "https://git-lfs.github.com/spec/v1",
    "https://hawser.github.com/spec/v1",
    "http://git-media.io/v/2",
];

/// The size of what a pointer stands for; none if the content is no pointer.
///
/// As lenient as git-lfs, which allows space around a pointer, blank lines, CRLF, and the lines
/// of extensions at any place.
pub fn lfs_size(content: &[u8]) -> Option<i64> {
    let start = &content[..content.len().min(POINTER_BYTES)];
    let start = start.contains_str("sha256:").then(|| start.to_str_lossy())?;
    let lines = start.trim().lines().filter(|line| !line.is_empty() && !is_extension(line));
    let mut lines = lines.map(str::trim_end);
    let mut value_of = |key: &str| lines.next()?.strip_prefix(key);
    value_of("version ").filter(|version| VERSIONS.contains(version))?;
    value_of("oid ").filter(|oid| is_hash(oid))?;
    let size = value_of("size ")?.parse().ok();
    size.filter(|_| lines.next().is_none())
}

/// What `git add` stores for a file under Git LFS. An empty file and a pointer stay as they are.
pub(super) fn pointer_to(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.by_ref().take(POINTER_BYTES as u64).read_to_end(&mut start)?;
    if start.is_empty() || start.len() < POINTER_BYTES && lfs_size(&start).is_some() {
        return Ok(start);
    }
    let (mut hash, mut size) = (Sha256::new_with_prefix(&start), start.len() as u64);
    let mut piece = vec![0; 64 * 1024];
    while let length @ 1.. = file.read(&mut piece)? {
        hash.update(&piece[..length]);
        size += length as u64;
    }
    let (version, hash) = (VERSIONS[0], hex::encode(hash.finalize()));
    Ok(format!("version {version}\noid sha256:{hash}\nsize {size}\n").into())
}

fn is_extension(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(key, value)| key.starts_with("ext-") && is_hash(value))
}

fn is_hash(value: &str) -> bool {
    let digits = value.strip_prefix("sha256:");
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
