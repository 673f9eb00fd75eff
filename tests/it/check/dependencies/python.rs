use super::check;

#[test]
fn pip() {
    let requirements = "--index-url https://example.com/simple
Py_Pad[fast]==«1.2.3¦1.3» ; python_version >= \"3.9\" \\
    --hash=sha256:«aa¦bb»
    # via «app¦top»
top==3.0.0 --hash=sha256:cc
util>=«1.0¦1.1»,<2 # note
";
    #[rustfmt::skip]
    check(&[("dev-requirements.txt", requirements)], "Py_Pad 1.2.3 1.3, util 1.0 1.1", &[
        ("example.com", "example.org", "`--index-url` changes"),
        ("top==", "--extra-index-url https://example.org\ntop==", "`--extra-index-url` changes"),
        ("top==", "-e git+https://example.org/a.git\ntop==", "more than versions change"),
        ("[fast]", "[fast,all]", "changes its `extras`"),
        ("\"3.9\"", "\"3.0\"", "changes its `marker`"),
        ("==1.3", " @ https://example.org/pad.whl", "another registry"),
        ("sha256:cc", "sha256:cc --hash=sha256:dd", "`top` has a new hash"),
        ("--hash=sha256:bb", "", "loses a hash"),
        ("sha256:cc", "sha256:cc --config-settings=a", "`top` changes its `options`"),
        (",<2", "", "no plain bump"),
        ("# note", "# note \\ \nnew==1.0", "`new` is a new package"),
        ("# note", "# note\u{c}new==1.0", "does not parse"),
        ("--index-url", "# coding: utf-7\n--index-url", "`coding` changes"),
    ]);
}

#[test]
fn uv() {
    let project = r#"[project]
dependencies = ["py-pad>=«1.2.3¦1.3.0»,<2"]

[dependency-groups]
dev = [{ include-group = "test" }, "top"]
"#;
    let lock = r#"version = 1
revision = «2¦3»
«¦resolution-markers = ["python_full_version < '3.13'"]
»
[manifest.dependency-groups]
dev = [{ name = "py-pad", specifier = ">=«1.2.3¦1.3.0»" }]

[[package]]
name = "app"
source = { virtual = "." }
dependencies = [{ name = "py-pad" }]

[package.metadata]
requires-dist = [{ name = "py-pad", specifier = ">=«1.2.3¦1.3.0»,<2" }]

[[package]]
name = "py-pad"
version = "«1.2.3¦1.3.0»"
source = { registry = "https://example.com/simple" }
sdist = { url = "https://files.example.com/p/«aa/bb¦cc/dd»/«0¦1»123456789abcdef0123456789abcdef/py_pad-«1.2.3¦1.3.0».tar.gz", hash = "sha256:«a¦b»" }
wheels = [{ url = "https://files.example.com/p/ee/ff/«2¦3»123456789abcdef0123456789abcdef/py_pad-«1.2.3¦1.3.0»-py3-none-any.whl", hash = "sha256:«c¦d»", size = «1¦2» }]
"#;
    #[rustfmt::skip]
    check(&[("pyproject.toml", project), ("uv.lock", lock)], "py-pad 1.2.3 1.3.0", &[
        ("\"top\"]", "\"top\", \"new\"]", "`new` is a new package"),
        ("[dependency-groups]", "[tool.pytest]\naddopts = \"-k none\"\n[dependency-groups]", "`tool` changes"),
        ("example.com/simple", "example.org/simple", "another registry"),
        ("files.example.com/p/ee", "files.example.org/p/ee", "`py-pad` changes its `url`"),
        ("py_pad-1.3.0-py3", "other-1.3.0-py3", "`py-pad` changes its `url`"),
        ("1.3.0.tar.gz", "1.3.0-other-1.0.tar.gz", "`py-pad` changes its `url`"),
        (", hash = \"sha256:d\"", "", "`py-pad` changes its `url`"),
        ("py-pad>=1.3.0", "py-pad>=1.2.3", "is locked at something else"),
    ]);
}

#[test]
fn poetry() {
    let project = r#"[tool.poetry.dependencies]
python = "^3.11"

[tool.poetry.group.dev.dependencies]
Pad = { version = "^«1.2.3¦1.3.0»", extras = ["fast"] }
"#;
    let lock = r#"# Written by Poetry «2.0¦2.1»

[[package]]
name = "pad"
version = "«1.2.3¦1.3.0»"
description = "«Pads¦Pads text»"
python-versions = ">=3.«8¦9»"
files = [{file = "pad-«1.2.3¦1.3.0».tar.gz", hash = "sha256:«a¦b»"}]

[[package]]
name = "top"
version = "3.0.0"
files = [{file = "top-3.0.0.tar.gz", hash = "sha256:c"}]

[metadata]
content-hash = "«aa¦bb»"
"#;
    #[rustfmt::skip]
    check(&[("pyproject.toml", project), ("poetry.lock", lock)], "pad 1.2.3 1.3.0", &[
        ("^3.11", "^3.12", "`python` changes"),
        ("extras = [\"fast\"]", "extras = [\"fast\"], source = \"other\"", "changes its `source`"),
        ("sha256:c", "sha256:d", "`top` has a new hash"),
        ("[metadata]", "[package.source]\ntype = \"legacy\"\nurl = \"https://example.org\"\n[metadata]", "`top` comes from another"),
        ("name = \"top\"", "name = \"other\"", "`top` is removed"),
    ]);
}

#[test]
fn pipenv() {
    let lock = r#"{"_meta": {"hash": {"sha256": "«a¦b»"}, "sources": [{"url": "https://example.com"}]},
      "default": {"pad": {"hashes": ["sha256:«c¦d»"], "index": "main", "version": "==«1.2.3¦1.3.0»"}}}"#;
    #[rustfmt::skip]
    check(&[("Pipfile", "[packages]\npad = \"==«1.2.3¦1.3.0»\"\n"), ("Pipfile.lock", lock)], "pad 1.2.3 1.3.0", &[
        ("example.com", "example.org", "`_meta.sources.url` changes"),
        ("\"main\"", "\"other\"", "another registry"),
    ]);
}

#[test]
fn pins_are_read_under_any_name_and_prose_is_not() {
    let pins = "# shared\n-r base.txt\nbare\npad==«1.2.3¦1.3.0»\n";
    for path in ["deps/common.txt", "requirements/py3/test.txt", "reqs.in"] {
        check(&[(path, pins)], "pad 1.2.3 1.3.0", &[("1.3.0", "2.0.0", "a major")]);
    }
    let others = [("notes.txt", "Use this\npad==«1¦2»\n"), ("tests/data/a.txt", "pad==«1¦2»\n")];
    assert_eq!(super::messages(&super::verdict(&super::bumped("", &others))), "");
}
