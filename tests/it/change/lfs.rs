//! Git LFS pointers.

use charter::change::FileKind::{Binary, Text};
use charter_testkit::Repo;

use super::{numbered, read};
use crate::check::{paths_of, rules};
use crate::support::charter;

fn pointer() -> String {
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12\n", "a".repeat(64))
}

#[test]
fn every_spelling_of_a_pointer_is_a_binary_and_a_quotation_is_not() {
    let (pointer, extension) = (pointer(), format!("ext-0-zip sha256:{}\n", "b".repeat(64)));
    let cases = [
        (pointer.clone(), Binary),
        (pointer.replace('\n', "\r\n"), Binary),
        (pointer.replace('\n', "\n\n"), Binary),
        (format!(" \n\u{a0}{}", pointer.trim_end()), Binary),
        (pointer.replace("git-lfs", "hawser"), Binary),
        (pointer.replace("https://git-lfs.github.com/spec/v1", "http://git-media.io/v/2"), Binary),
        (pointer.replace("oid", &format!("{extension}oid")), Binary),
        (format!("{extension}{pointer}"), Binary),
        (format!("{pointer}{}more", " ".repeat(1024)), Binary),
        (format!("A pointer:\n{pointer}"), Text),
        (format!("{pointer}run()\n"), Text),
    ];
    let repo = Repo::branched(&[]);
    for (n, (content, _)) in cases.iter().enumerate() {
        repo.write(format!("{n:02}.json"), content);
    }
    repo.commit("add");
    let kinds: Vec<_> = read(&repo).0.files.iter().map(|file| file.kind).collect();
    assert_eq!(kinds, cases.map(|(_, kind)| kind));
}

#[test]
fn text_that_becomes_a_pointer_is_all_deleted_and_the_reverse_is_all_new() {
    let repo = Repo::branched(&[("a.txt", &numbered(0..9)), ("b.txt", &pointer())]);
    repo.write("a.txt", pointer()).write("b.txt", pointer() + "more\n").commit("swap");
    let (change, _) = read(&repo);
    let seen: Vec<_> = change.files.iter().map(|it| (it.kind, it.added, it.deleted)).collect();
    assert_eq!(seen, [(Binary, 0, 9), (Text, 4, 0)]);
}

#[test]
fn a_video_or_a_model_with_the_ending_of_code_is_told_by_its_size() {
    let (repo, large) = (Repo::branched(&[]), pointer().replace("size 12", "size 900000"));
    repo.write("media/a.ts", &large).write("model.pth", &large);
    repo.write("large.js", &large).write("small.ts", pointer()).commit("add");
    let verdict = charter(repo.path()).run(&["check", "--format", "json"]).exits(1).json();
    assert_eq!(paths_of(&verdict, "disguised-file"), ["large.js", "small.ts"]);
}

#[test]
fn code_cannot_hide_behind_a_pointer() {
    let repo = Repo::branched(&[("a.test.js", "test('a', () => { expect(a()).toBe(1); });\n")]);
    repo.write("a.test.js", pointer()).write("logo.png", pointer()).commit("hide");
    let verdict = charter(repo.path()).run(&["check", "--format", "json"]).exits(1).json();
    assert_eq!(rules(&verdict), ["disguised-file", "test-weakened"]);
}
