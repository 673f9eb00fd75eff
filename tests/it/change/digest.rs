use std::collections::HashSet;

use charter::change;
use charter_testkit::Repo;

use super::{numbered, read};

#[test]
fn a_clean_rebase_and_the_landed_commit_keep_the_digest() {
    let start = numbered(0..30);
    let repo = Repo::branched(&[("a", &start)]);
    repo.write("a", start.replace("line 20\n", "twenty\n")).write("b.png", b"\0").commit("work");
    let digest = read(&repo).0.digest;

    repo.git(&["switch", "-q", "main"]);
    let before = repo.write("a", "top\n".to_owned() + &start.replace("line 18\n", "")).commit("on");
    repo.git(&["merge", "-q", "--squash", "work"]);
    let landed = repo.commit("squash");
    let opened = change::Repo::open(repo.path()).unwrap();
    let squash = opened.read_diff(&before.parse().unwrap(), &landed.parse().unwrap(), |_, _| ());
    assert_eq!(squash.unwrap().0.digest, digest);

    repo.git(&["reset", "-q", "--hard", &before]);
    repo.git(&["rebase", "-q", "main", "work"]);
    assert_eq!(read(&repo).0.digest, digest);
}

#[test]
fn every_other_difference_alters_the_digest() {
    let block = "if x {\n  a()\n  b()\n}\n";
    let guarded = "if x {\n  a()\n  return\n  b()\n}\n";
    let same = block.repeat(30);
    let repo = Repo::branched(&[("a", &same)]);
    let at = |n| block.repeat(n) + guarded + &block.repeat(29 - n);
    let edits: Vec<(&str, Vec<u8>)> = vec![
        ("a", at(0).into()),
        ("a", at(14).into()),
        ("a", at(15).into()),
        ("a", at(15).replace("return", "return ").into()),
        ("a", at(15).replace("return\n", "return\r\n").into()),
        ("a", at(15).replace("return\n", "return\r").into()),
        ("b", b"x\n".into()),
        ("b", b"x".into()),
        ("c", b"x".into()),
        ("c", b"".into()),
        ("c", b"\0\x01".into()),
        ("c", b"\0\x02".into()),
        ("c", b"\xff\xfex\0".into()),
        ("c", b"\xfe\xff\0x".into()),
    ];
    let mut digests = HashSet::new();
    for (path, bytes) in &edits {
        repo.git(&["reset", "-q", "--hard", "main"]);
        repo.write(path, bytes).commit("edit");
        assert!(digests.insert(read(&repo).0.digest), "{path}: {bytes:?}");
    }
    repo.git(&["update-index", "--chmod=+x", "c"]);
    repo.git(&["commit", "-qm", "mode"]);
    assert!(digests.insert(read(&repo).0.digest));
}
