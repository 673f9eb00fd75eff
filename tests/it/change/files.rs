use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use charter::base::{RepoPath, limits};
use charter::change::{self, FileKind, Status};
use charter_testkit::Repo;

use super::{numbered, paths, read};

#[test]
fn each_kind_of_edit_is_seen_for_what_it_is() {
    let long = numbered(0..40);
    let repo =
        Repo::branched(&[("gone", "a\nb\n"), ("old", &long), ("run", "x\n"), ("was-link", "")]);
    repo.git(&["rm", "-q", "gone", "old", "was-link"]);
    repo.write("new", long.replace("line 3\n", "three\n")).write("logo.png", b"\x89PNG\0\0");
    fs::set_permissions(repo.path().join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("/etc/hosts", repo.path().join("was-link")).unwrap();
    let id = repo.commit("edit");
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{id},sub")]);
    repo.git(&["commit", "-qm", "submodule"]);

    let (change, added) = read(&repo);
    let seen: Vec<_> = (change.files.iter())
        .map(|f| (f.path.as_str(), f.status.clone(), f.kind, f.mode_changed, f.added, f.deleted))
        .collect();
    assert_eq!(
        seen,
        [
            ("gone", Status::Deleted, FileKind::Text, false, 0, 2),
            ("logo.png", Status::Added, FileKind::Binary, false, 0, 0),
            ("new", Status::Renamed { from: "old".into() }, FileKind::Text, false, 1, 1),
            ("run", Status::Modified, FileKind::Text, true, 0, 0),
            ("sub", Status::Added, FileKind::Submodule, false, 1, 0),
            ("was-link", Status::Modified, FileKind::Symlink, false, 1, 0),
        ]
    );
    assert_eq!(added.concat(), ["three"]);
    assert!(change.files[2].adds_line(4) && !change.files[2].adds_line(3));
}

#[test]
fn no_encoding_hides_an_added_line() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let cases: [(&str, Vec<u8>); 7] = [
        ("nul.js", b"// \0\nrun(payload_of_mine)\n".into()),
        ("script", b"#!/bin/sh\n\0\xff\nrun(payload_of_mine)\n".into()),
        ("marked.ps1", wide("\u{feff}# é\nrun(payload_of_mine)\n")),
        ("unmarked.py", wide("# a\nrun(payload_of_mine)\n")),
        ("false-mark.sh", b"\xff\xfe\nrun(payload_of_mine)\n\0".into()),
        ("cr.py", b"# comment\rrun(payload_of_mine)\r".into()),
        ("Dockerfile.dev", b"# \0\nrun(payload_of_mine)\n".into()),
    ];
    let repo = Repo::branched(&[]);
    for (name, bytes) in &cases {
        repo.write(name, bytes);
    }
    repo.commit("add");
    let (change, added) = read(&repo);
    assert_eq!(change.files.len(), cases.len());
    for (file, lines) in change.files.iter().zip(added) {
        assert_eq!(file.kind, FileKind::Text, "{}", file.path);
        assert!(
            lines.iter().any(|line| line == "run(payload_of_mine)"),
            "{}: {lines:?}",
            file.path
        );
    }
}

#[test]
fn a_binary_renamed_to_source_is_all_new_lines() {
    let repo = Repo::branched(&[("a.png", "\0\nrun()\n")]);
    repo.git(&["mv", "a.png", "a.js"]);
    repo.commit("rename");
    assert_eq!(read(&repo).1, [["\0", "run()"]]);
}

#[test]
fn a_script_in_place_of_a_symlink_is_scanned() {
    let repo = Repo::new();
    symlink("elsewhere", repo.path().join("tool")).unwrap();
    repo.commit("start");
    repo.git(&["switch", "-qc", "work"]);
    repo.git(&["rm", "-q", "tool"]);
    repo.write("tool", "run()\n").commit("replace");
    let (change, added) = read(&repo);
    assert_eq!((change.files[0].kind, added.concat()), (FileKind::Symlink, vec!["run()".into()]));
}

#[test]
fn attributes_settings_replacements_and_grafts_alter_nothing() {
    let repo = Repo::branched(&[("a.js", "a\n"), ("old.js", &numbered(0..20))]);
    let base = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["mv", "old.js", "new.js"]);
    repo.write(".gitattributes", "* -diff\n").write("a.js", "a\nb\n");
    let head = repo.commit("edit\n\nCharter-Usage: https://example.com/log");
    let honest = read(&repo);
    assert_eq!(honest.1.concat(), ["* -diff", "b"]);
    assert_eq!(honest.0.commits[0].usage_links, ["https://example.com/log"]);

    let ran = repo.path().join("ran");
    let touch = format!("touch {}", ran.display());
    repo.git(&["replace", &head, &base]);
    for (key, value) in [
        ("diff.external", touch.as_str()),
        ("diff.mine.textconv", &touch),
        ("core.fsmonitor", &touch),
        ("diff.renames", "false"),
        ("diff.renameLimit", "1"),
        ("diff.ignoreSubmodules", "all"),
        ("core.useReplaceRefs", "true"),
        ("core.abbrev", "4"),
        ("i18n.logOutputEncoding", "UTF-16"),
    ] {
        repo.git(&["config", key, value]);
    }
    repo.write(".git/info/attributes", "* diff=mine binary\n");
    repo.write(".git/info/grafts", format!("{head}\n"));
    assert_eq!(read(&repo), honest);
    assert!(!ran.exists());
}

#[test]
fn any_name_that_git_allows_is_kept_apart() {
    let names: [&[u8]; 6] = [b"-rf", b":x", b"a\nstop\n", b"b \"c\"\t*", b"caf\xe8", b"caf\xe9"];
    let repo = Repo::branched(&[]);
    for name in names {
        repo.write(OsStr::from_bytes(name), name);
    }
    let head = repo.commit("add").parse().unwrap();
    let expected = names.map(RepoPath::from_bytes);
    assert_eq!(paths(&read(&repo).0), expected.each_ref().map(RepoPath::as_str));

    let opened = change::Repo::open(repo.path()).unwrap();
    assert_eq!(opened.list_files(&head).unwrap(), expected);
    for (path, name) in expected.iter().zip(names) {
        assert_eq!(opened.read_file(&head, path, limits::YAML_FILE).unwrap().unwrap(), name);
    }
}

#[test]
fn only_an_ordinary_file_within_the_limit_is_read() {
    let repo = Repo::new();
    symlink("dir/a", repo.path().join("link")).unwrap();
    repo.write("dir/a", "a").write("big", vec![b'x'; 2 << 20]);
    let head = repo.commit("start").parse().unwrap();
    let repo = change::Repo::open(repo.path().join("dir")).unwrap();
    let read = |path: &str| repo.read_file(&head, &path.into(), limits::YAML_FILE);
    for (path, problem) in
        [("link", "symbolic link"), ("dir", "a folder"), ("big", "over the limit")]
    {
        let error = read(path).unwrap_err().to_string();
        assert!(error.starts_with(path) && error.contains(problem), "{error}");
    }
    assert_eq!(read("dir/a").unwrap().unwrap(), b"a");
    assert_eq!(read("dir/a/b").unwrap(), None);
    assert!(!repo.has_file(&head, &"dir".into()).unwrap());
}

#[test]
fn a_change_read_by_several_threads_keeps_its_order() {
    let repo = Repo::branched(&[]);
    let names: Vec<_> = (0..300).map(|n| format!("f{n:03}")).collect();
    for name in &names {
        repo.write(name, name);
    }
    repo.commit("add");
    let (change, added) = read(&repo);
    assert_eq!(paths(&change), names);
    assert_eq!(added.concat(), names);
}

#[test]
fn a_missing_object_is_an_error_and_not_an_empty_change() {
    let repo = Repo::branched(&[]);
    repo.write("dir/a", "a\n").commit("add");
    for name in ["HEAD:dir/a", "HEAD:dir"] {
        let id = repo.git(&["rev-parse", name]);
        fs::remove_file(repo.path().join(format!(".git/objects/{}/{}", &id[..2], &id[2..])))
            .unwrap();
        let opened = change::Repo::open(repo.path()).unwrap();
        let span = opened.locate(None, None, &Default::default()).unwrap();
        assert!(opened.read_change(&span, |_, _| ()).is_err(), "{name}");
    }
}

#[test]
fn criss_cross_merges_hide_no_undoing() {
    for undone in ["left", "right"] {
        let repo = Repo::branched(&[("left", "0\n"), ("right", "0\n")]);
        let left = repo.write("left", "1\n").commit("left");
        repo.git(&["switch", "-q", "main"]);
        let right = repo.write("right", "1\n").commit("right");
        repo.git(&["merge", "-q", "--no-edit", &left]);
        repo.write("later", "1\n").commit("later");
        repo.git(&["switch", "-q", "work"]);
        repo.git(&["merge", "-q", "--no-edit", &right]);
        repo.write(undone, "0\n").commit("undo");
        let (change, _) = read(&repo);
        assert_eq!((paths(&change), change.commits.len()), (vec![undone], 2));
    }
}

#[test]
fn no_variable_of_git_alters_a_check() {
    let (repo, decoy) = (Repo::branched(&[]), Repo::branched(&[]));
    repo.write("a.js", "eval(input)\n").commit("add");
    let check = |variables: &[(&str, &str)]| {
        let mut charter = crate::support::charter(repo.path());
        charter.command.envs(variables.iter().copied());
        charter.run(&["check", "--format", "json"]).exits(1).json()
    };
    let elsewhere = decoy.path().join(".git");
    let elsewhere = elsewhere.to_str().unwrap();
    let variables = [
        "GIT_DIR",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_NAMESPACE",
        "GIT_CONFIG_PARAMETERS",
    ];
    assert_eq!(check(&variables.map(|name| (name, elsewhere))), check(&[]));
}
