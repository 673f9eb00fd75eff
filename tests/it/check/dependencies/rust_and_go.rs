use super::check;

#[test]
fn cargo() {
    let manifest = r#"[package]
name = "app"

[workspace.dependencies]
pad = { version = "«1.2.3¦1.3.0»", features = ["std"] }

[target.'cfg(unix)'.dev-dependencies]
top = "«0.3.1¦0.3.2»"
"#;
    let lock = r#"version = 4

[[package]]
name = "app"
version = "1.0.0"
dependencies = ["pad", "top", "util 1.0.0"]

[[package]]
name = "pad"
version = "«1.2.3¦1.3.0»"
source = "registry+https://example.com/index"
checksum = "«aa¦bb»"
dependencies = ["util «1¦2».0.0"]

[[package]]
name = "top"
version = "«0.3.1¦0.3.2»"
source = "registry+https://example.com/index"
checksum = "«cc¦dd»"

[[package]]
name = "util"
version = "1.0.0"
source = "registry+https://example.com/index"
checksum = "ee"

[[package]]
name = "util"
version = "2.0.0"
source = "registry+https://example.com/index"
"#;
    #[rustfmt::skip]
    check(&[("Cargo.toml", manifest), ("Cargo.lock", lock)], "pad 1.2.3 1.3.0, top 0.3.1 0.3.2", &[
        ("0.3.2", "0.4.0", "a 0.x minor, which is breaking"),
        ("[\"std\"]", "[\"std\", \"net\"]", "`pad` changes its `features`"),
        ("[\"std\"]", "[\"std\"], registry = \"other\"", "`pad` changes its `registry`"),
        ("top = \"0.3.2\"", "top = { version = \"0.3.2\", git = \"https://example.com/top\" }", "`top` changes its `git`"),
        ("top = \"0.3.2\"", "top = \"=0.3.1\"", "no plain bump"),
        ("top = \"0.3.2\"", "top = \"0.3.3\"", "`top` is locked at something else"),
        ("[workspace.dep", "[patch.crates-io]\npad = { path = \"a\" }\n[workspace.dep", "`patch` changes"),
        ("[package]\n", "[package]\nbuild = \"a.rs\"\n", "`package.build` changes"),
        ("registry+https://example.com/index\"\nchecksum = \"bb", "git+https://example.com/a#0\"\nchecksum = \"bb", "comes from git"),
        ("\"ee\"", "\"ff\"", "`util` has a new hash"),
        ("\"util 1.0.0\"", "\"util 2.0.0\"", "`util` goes from `1.0.0` to `2.0.0`"),
    ]);
}

#[test]
fn the_go_toolchain_is_bumped_as_a_package_is() {
    let module = "module example.com/app\ngo 1.24\ntoolchain go1.24.«0¦1»\n";
    check(
        &[("go.mod", module)],
        "toolchain 1.24.0 1.24.1",
        &[("1.24.1", "1.25rc1", "pre-release")],
    );
}

#[test]
fn go() {
    let module = "module example.com/app

go 1.24

require (
\texample.com/pad v«1.2.3¦1.3.0»
\texample.com/top v1.0.0
«\texample.com/gone v1.0.0 // indirect\n¦»)

replace example.com/top v1.0.0 => ./top
";
    let sums = "example.com/pad v1.2.3/go.mod h1:a=
example.com/pad v«1.2.3 h1:b=¦1.3.0 h1:c=\nexample.com/pad v1.3.0/go.mod h1:d=»
«¦example.com/unbuilt v1.0.0/go.mod h1:e=\n»example.com/util v1.0.0 h1:f=
example.com/util v1.0.0/go.mod h1:g=
";
    #[rustfmt::skip]
    check(&[("go.mod", module), ("go.sum", sums)], "example.com/pad v1.2.3 v1.3.0", &[
        ("pad v1.3.0\n", "pad v1.3.1\n", "is locked at something else"),
        ("v1.3.0", "v1.3.1-0.20260101000000-0123456789ab", "pre-release"),
        ("pad v1.3.0", "pad/v2 v2.0.0", "`example.com/pad/v2` is a new package"),
        ("go 1.24", "go 1.24\nreplace example.com/pad => example.org/pad v1.3.0", "`replace"),
        ("go 1.24", "go 1.24\ntoolchain go1.25.0", "`toolchain` is a new package"),
        ("\texample.com/top v1.0.0", "\texample.com/top v1.0.1", "changes its `replace`"),
        ("\texample.com/top v1.0.0\n", "", "`example.com/top` is removed"),
        ("./top", "\"./top//../other\"", "does not parse"),
        ("h1:f=", "h1:x=", "`example.com/util` has a new hash"),
        ("example.com/util v1.0.0/go.mod h1:g=\n", "", "`example.com/util` loses a hash"),
        ("unbuilt v1.0.0/go.mod", "unbuilt v1.0.0", "`example.com/unbuilt` is a new package"),
    ]);
}
