use super::check;

pub const MANIFEST: (&str, &str) = (
    "package.json",
    r#"{
  "scripts": {"test": "jest"},
  "exports": {"node": "./a.js", "default": "./b.js"},
  "dependencies": {"pad": "^«1.2.3¦1.3.0»"}
}"#,
);

pub const LOCK: (&str, &str) = (
    "package-lock.json",
    r#"{"lockfileVersion": 3, "packages": {
  "": {"dependencies": {"pad": "^«1.2.3¦1.3.0»", "top": "*"}},
  "node_modules/pad": {"version": "«1.2.3¦1.3.0»", "integrity": "sha512-«A¦B»",
    "resolved": "https://example.com/pad/-/pad-«1.2.3¦1.3.0».tgz",
    "dependencies": {«"gone": "^1.0.0"¦"util": "^2.0.0"»}, "bin": {"pad": "«a¦b».js"}},
  «"node_modules/gone": {"version": "1.0.0"},¦»
  "node_modules/top": {"version": "3.0.0", "integrity": "sha512-T", «¦"peer": true, »"dependencies": {"util": ">=1"}},
  "node_modules/util": {"version": "2.0.0"},
  "node_modules/old/node_modules/util": {"version": "1.0.0"}
}}"#,
);

#[test]
fn npm() {
    #[rustfmt::skip]
    check(&[MANIFEST, LOCK], "pad 1.2.3 1.3.0", &[
        ("1.3.0", "2.0.0", "`pad` goes from `1.2.3` to `2.0.0`: a major"),
        ("1.3.0", "1.2.0", "`pad` is downgraded"),
        ("1.3.0", "1.3.0-rc.1", "pre-release"),
        ("^1.3.0", ">=1.3.0", "no plain bump"),
        ("^1.3.0", "key_0123456789abcdef", "to `…`"),
        ("^1.3.0", "git+https://example.com/pad.git", "comes from git"),
        ("^1.3.0", "npm:other@^1.3.0", "`pad` changes its `alias`"),
        ("\"jest\"", "\"true\"", "`scripts.test` changes"),
        (r#""node": "./a.js", "default": "./b.js""#, r#""default": "./b.js", "node": "./a.js""#, "`exports.node`"),
        ("\"scripts\"", "\"overrides\": {\"util\": \"1.0.0\"}, \"scripts\"", "`overrides` changes"),
        ("\"scripts\"", "\"scripts\": {}, \"scripts\"", "does not parse"),
        ("\"^1.3.0\"}\n", "\"^1.3.0\", \"new\": \"1.0.0\"}\n", "`new` is a new package"),
        ("\"^1.3.0\"}\n", "\"^1.4.0\"}\n", "`pad` is locked at something else"),
        ("\"^1.3.0\"}\n", "\"^1.2.3\"}\n", "`pad` is locked at something else"),
        ("example.com", "example.org", "another registry"),
        ("pad/-/pad-", "other/-/other-", "another registry"),
        ("pad-1.3.0.tgz", "pad-9.0.0.tgz", "another registry"),
        ("sha512-T", "sha512-U", "`top` has a new hash"),
        ("\"integrity\": \"sha512-B\",", "", "`pad` loses a hash"),
        ("sha512-B", "sha1-B", "`pad` loses a hash"),
        ("\"bin\"", "\"hasInstallScript\": true, \"bin\"", "`hasInstallScript`"),
        ("{\"pad\": \"b.js\"}", "{\"node\": \"b.js\"}", "`pad` changes its `bin`"),
        ("\"util\": \"^2.0.0\"", "\"unlocked\": \"^2.0.0\"", "`unlocked` is a new package"),
        ("\"util\": \"^2.0.0\"", "\"util\": \"github:a/util\"", "`util` changes, and comes from git"),
        ("old/node_modules/util", "top/node_modules/util", "`util` is downgraded from `2.0.0` to `1.0.0`"),
        ("{\"version\": \"2.0.0\"}", "{\"name\": \"top\", \"version\": \"3.0.0\"}", "`top` is a new package"),
    ]);
}

#[test]
fn settings_and_scripts_may_change_places() {
    let manifest = r#"{«"name": "a", "license": "MIT"¦"license": "MIT", "name": "a"»,
      "scripts": {«"a": "1", "b": "2"¦"b": "2", "a": "1"»}, "dependencies": {"pad": "1.0.«0¦1»"}}"#;
    check(&[("package.json", manifest)], "pad 1.0.0 1.0.1", &[("\"2\"", "\"1\"", "`scripts.b`")]);
}

#[test]
fn npm_version_1() {
    let lock = r#"{"lockfileVersion": 1, "dependencies": {
      "pad": {"version": "«1.2.3¦1.3.0»", "integrity": "sha512-«A¦B»", "requires": {"util": "^1.0.0"},
        "dependencies": {"util": {"version": "1.0.0", "integrity": "sha512-U"}}}}}"#;
    #[rustfmt::skip]
    check(&[("package-lock.json", lock)], "pad 1.2.3 1.3.0", &[
        ("sha512-U", "sha512-V", "`util` has a new hash"),
        ("\"1.3.0\"", "\"npm:other@1.3.0\"", "`other` is a new package"),
    ]);
}

#[test]
fn the_package_manager_is_a_package() {
    let manifest = r#"{"packageManager": "pnpm@«9.1.0+sha512.aa¦9.2.0+sha512.bb»"}"#;
    #[rustfmt::skip]
    check(&[("package.json", manifest)], "pnpm 9.1.0 9.2.0", &[
        ("9.2.0", "9.1.0", "a new hash"),
        ("9.2.0+sha512.bb", "https://example.com/pnpm.tgz", "another registry"),
    ]);
}

#[test]
fn pnpm() {
    let lock = "lockfileVersion: '9.0'
settings: {autoInstallPeers: true}
catalogs:
  default:
    ui: {specifier: ^«2.0.0¦2.0.1», version: «2.0.0¦2.0.1»}
importers:
  .:
    dependencies:
      pad: {specifier: ^«1.2.3¦1.3.0», version: «1.2.3¦1.3.0»}
      top: {specifier: ^3.0.0, version: 3.0.0(pad@«1.2.3¦1.3.0»)}
      ui: {specifier: 'catalog:', version: «2.0.0¦2.0.1»}
packages:
  pad@«1.2.3¦1.3.0»:
    resolution: {integrity: sha512-«A¦B»}
    engines: {node: '>=«16¦18»'}
  top@3.0.0:
    resolution: {integrity: sha512-T}
    peerDependencies: {pad: ^1}
  ui@«2.0.0¦2.0.1»:
    resolution: {integrity: sha512-«U¦V»}
  ui@1.0.0:
    resolution: {integrity: sha512-O}
snapshots:
  pad@«1.2.3¦1.3.0»: {}
  top@3.0.0(pad@«1.2.3¦1.3.0»):
    dependencies:
      pad: «1.2.3¦1.3.0»
      ui: 1.0.0
";
    let workspace = ("pnpm-workspace.yaml", "packages: [app]\ncatalog:\n  ui: ^«2.0.0¦2.0.1»\n");
    #[rustfmt::skip]
    check(&[MANIFEST, ("pnpm-lock.yaml", lock), workspace], "pad 1.2.3 1.3.0, ui 2.0.0 2.0.1", &[
        ("sha512-B", "sha512-B, tarball: 'https://example.org/pad.tgz'", "`pad` comes from another"),
        ("sha512-T", "sha512-X", "`top` has a new hash"),
        ("ui: 1.0.0", "ui: 2.0.1", "`ui` goes from `1.0.0` to `2.0.1`: a major"),
        ("ui: 1.0.0", "ui: pad@1.3.0", "`ui` comes from another"),
        ("ui: 1.0.0", "ui: link:../ui", "`ui` changes, and comes from a local folder"),
        ("      ui: 1.0.0\n", "", "`top` changes its `dependencies`"),
        ("    engines:", "    hasBin: true\n    engines:", "`hasBin`"),
        ("    engines:", "    requiresBuild: true\n    engines:", "`requiresBuild`"),
        ("pad@1.3.0: {}", "pad@1.3.0(patch_hash=aa): {}", "`patchedDependencies`"),
        ("autoInstallPeers: true", "autoInstallPeers: false", "`settings.autoInstallPeers`"),
        ("packages: [app]", "packages: [app]\nonlyBuiltDependencies: [pad]", "`onlyBuiltDependencies`"),
    ]);
}

#[test]
fn pnpm_before_version_9() {
    let version_6 = "lockfileVersion: '6.0'
dependencies:
  pad: {specifier: ^«1.2.3¦1.3.0», version: «1.2.3¦1.3.0»(ui@1.0.0)}
packages:
  /pad@«1.2.3¦1.3.0»(ui@1.0.0):
    resolution: {integrity: sha512-«A¦B»}
    dev: false
";
    let version_5 = "lockfileVersion: 5.4
specifiers: {pad: ^«1.2.3¦1.3.0»}
dependencies: {pad: «1.2.3¦1.3.0»_ui@1.0.0}
packages:
  /pad/«1.2.3¦1.3.0»_ui@1.0.0:
    resolution: {integrity: sha512-«A¦B»}
";
    for lock in [version_6, version_5] {
        let hazards = [("/pad", "/other", "`other` is a new package")];
        check(&[MANIFEST, ("pnpm-lock.yaml", lock)], "pad 1.2.3 1.3.0", &hazards);
    }
}

#[test]
fn yarn_classic() {
    let lock = r#"# yarn lockfile v1

pad@^1.0.0, pad@^«1.2.3¦1.3.0»:
  version "«1.2.3¦1.3.0»"
  resolved "https://example.com/pad/-/pad-«1.2.3¦1.3.0».tgz#«aa¦bb»"
  integrity sha512-«A¦B»

"@acme/top@^3.0.0":
  version "3.0.0"
  resolved "https://example.com/@acme/top/-/top-3.0.0.tgz#cc"
  dependencies:
    pad "^1.0.0"
"#;
    #[rustfmt::skip]
    check(&[MANIFEST, ("yarn.lock", lock)], "pad 1.2.3 1.3.0", &[
        ("#cc", "#dd", "`@acme/top` has a new hash"),
        ("example.com/pad", "example.org/pad", "`pad` comes from another"),
        ("\"@acme/top@^3.0.0\":", "\"@acme/top@^3.0.0\", pad@^3.0.0:", "`pad` comes from another"),
        ("pad@^1.0.0, ", "pad@^1.0.0, pad@~1.2.0, ", "`pad` is locked at something else"),
        ("  integrity", "  resolved \"https://example.org/a.tgz\"\n  integrity", "does not parse"),
        ("# yarn lockfile v1", "<<<<<<< HEAD", "does not parse"),
    ]);
}

#[test]
fn yarn_berry() {
    let lock = r#"__metadata:
  version: 8
  cacheKey: 10c0

"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    pad: "npm:^«1.2.3¦1.3.0»"
  linkType: soft

"pad@npm:^«1.2.3¦1.3.0»":
  version: «1.2.3¦1.3.0»
  resolution: "pad@npm:«1.2.3¦1.3.0»"
  checksum: 10c0/«aa¦bb»
  linkType: hard

"pad@patch:pad@npm%3A^«1.2.3¦1.3.0»#optional!builtin<compat/pad>":
  version: «1.2.3¦1.3.0»
  resolution: "pad@patch:pad@npm%3A«1.2.3¦1.3.0»#optional!builtin<compat/pad>::version=«1.2.3¦1.3.0»&hash=«0a¦0b»"
"#;
    #[rustfmt::skip]
    check(&[MANIFEST, ("yarn.lock", lock)], "pad 1.2.3 1.3.0", &[
        ("\"pad@npm:1.3.0\"", "\"other@npm:1.3.0\"", "`other` is a new package"),
        ("\"pad@npm:1.3.0\"", "\"pad@npm:9.0.0\"", "`pad` comes from another"),
        ("\"pad@npm:1.3.0\"", "\"pad@npm:1.3.0::__archiveUrl=https%3A%2F%2Fexample.org\"", "`pad` comes from another"),
        ("#optional!builtin<compat/pad>::", "#./a.patch::", "`pad` comes from another"),
        ("  checksum: 10c0/bb\n", "", "`pad` loses a hash"),
        ("  linkType: soft", "  dependenciesMeta: {pad: {built: true}}\n  linkType: soft", "`dependenciesMeta"),
    ]);
}
