//! A dependency's finding belongs to a change only if the change adds that version.

use charter::content::dependencies::{Lockfile, Source, parse};
use charter::evidence::Package;
use charter_testkit::Repo;
use serde_json::json;

use crate::support::charter;

/// `package` is a name and a version, as a scanner prints them.
fn held(file: &str, package: &str, before: &str, after: &str) -> bool {
    let (name, version) = package.split_once(' ').unwrap();
    let package = Package { name: name.into(), version: version.into() };
    Lockfile::new(&file.into(), before.as_bytes(), after.as_bytes()).already_held(&package)
}

/// Each case is the package, the part before and after that fills `frame`'s `…`, and the answer.
#[track_caller]
fn check(file: &str, frame: &str, cases: &[(&str, &str, &str, bool)]) {
    for (package, before, after, expected) in cases {
        let [before, after] = [before, after].map(|part| frame.replace('…', part));
        for side in [&before, &after] {
            parse(&file.into(), side.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{side}"));
        }
        assert_eq!(held(file, package, &before, &after), *expected, "{package}\n{before}\n{after}");
    }
}

const NPM: &str = r#"{"lockfileVersion": 3, "packages": {…}}"#;
const BERRY: &str = "__metadata:\n  version: 8\n…";
const PNPM: &str = "lockfileVersion: '9.0'\npackages:\n…";
const GEMS: &str = "GEM\n  remote: https://example.com/\n  specs:\n…";
const POM: &str = "<project>…</project>";
const PROJECT: &str = "<Project>…</Project>";
const TOML: &str = "[[package]]\nname = \"NAME\"\nversion = \"VERSION\"";

/// A file, the name that a scanner gives its package, the file's frame, and one entry.
#[rustfmt::skip]
const LAYOUTS: &[(&str, &str, &str, &str)] = &[
    ("package-lock.json", "NAME", NPM, r#""node_modules/a/node_modules/NAME": {"version": "VERSION"},"#),
    ("npm-shrinkwrap.json", "@acme/NAME", NPM, r#""node_modules/@acme/NAME": {"version": "VERSION"},"#),
    ("package-lock.json", "NAME", NPM, r#""node_modules/NAME-cjs": {"name": "NAME", "version": "VERSION"},"#),
    ("package-lock.json", "NAME", r#"{"dependencies": {"a": {"version": "1.0.0", "dependencies": {…}}}}"#, r#""NAME": {"version": "VERSION"},"#),
    ("package-lock.json", "@acme/NAME", r#"{"dependencies": {…}}"#, r#""NAME-cjs": {"version": "npm:@acme/NAME@VERSION"},"#),
    ("package.json", "NAME", r#"{"dependencies": {…}}"#, r#""NAME": "^VERSION","#),
    ("package.json", "NAME", r#"{"devDependencies": {…}}"#, r#""NAME-cjs": "npm:NAME@VERSION","#),
    ("yarn.lock", "@acme/NAME", "# yarn lockfile v1\n…", "\"@acme/NAME@^1.0.0\", \"@acme/NAME@^1.2.3\":\n  version \"VERSION\"\n  dependencies:\n    version \"1.2.3\""),
    ("yarn.lock", "NAME", "…", "\"NAME-cjs@npm:NAME@^1.0.0\", NAME@^1.1.0:\n  version \"VERSION\""),
    ("yarn.lock", "NAME", BERRY, "\"NAME-cjs@npm:NAME@^1.2.3\":\n  version: VERSION\n  resolution: \"NAME@npm:VERSION\""),
    ("yarn.lock", "NAME", BERRY, "\"NAME@patch:NAME@npm%3A1#./a.patch\":\n  version: VERSION\n  resolution: \"NAME@patch:NAME@npm%3AVERSION#./a.patch::hash=0a\""),
    ("pnpm-lock.yaml", "@acme/NAME", PNPM, "  '@acme/NAME@VERSION':\n    resolution: {integrity: sha512-a}"),
    ("pnpm-lock.yaml", "NAME", "lockfileVersion: '6.0'\npackages:\n…", "  /NAME@VERSION(@acme/ui@18.0.0):\n    dev: false"),
    ("pnpm-lock.yaml", "@acme/NAME", "lockfileVersion: 5.4\npackages:\n…", "  /@acme/NAME/VERSION_@acme+ui@18.0.0:\n    dev: false"),
    ("bun.lock", "NAME", "{\n  \"packages\": {\n…,\n  },\n}", r#"    "a/NAME": ["NAME@VERSION", "", { "bin": {} }, "sha512-a"],"#),
    ("Cargo.lock", "NAME", "version = 4\n…", TOML),
    ("poetry.lock", "Py_NAME", "…[metadata]", "[[package]]\nname = \"py-NAME\"\nversion = \"VERSION\""),
    ("uv.lock", "NAME", "version = 1\n…", TOML),
    ("pdm.lock", "NAME", "[metadata]\n…", TOML),
    ("requirements.txt", "NAME", "…", "NAME==VERSION \\\n  --hash=sha256:00\n  # via pad==1.2.3"),
    ("requirements/dev.txt", "NAME", "-r base.txt\n…", "NAME[extra] == VERSION.0 ; python_version < \"3.9\""),
    ("Pipfile.lock", "NAME", r#"{"_meta": {"sources": []}, "default": {…}}"#, r#""NAME": {"hashes": ["sha256:00"], "version": "==VERSION"},"#),
    ("Gemfile.lock", "NAME", GEMS, "    NAME (VERSION-x86_64-linux)\n      pad (= 1.2.3)"),
    ("go.sum", "example.com/NAME", "…", "example.com/NAME v1.2.3/go.mod h1:x=\nexample.com/NAME vVERSION h1:y="),
    ("go.mod", "example.com/NAME", "module a\n…", "require example.com/NAME vVERSION // indirect"),
    ("go.mod", "example.com/NAME/http", "require(\n…)", "\t\"example.com/NAME\" vVERSION+incompatible"),
    ("composer.lock", "Acme/NAME", r#"{"packages": [], "packages-dev": […]}"#, r#"{"name": "acme/NAME", "version": "vVERSION"},"#),
    ("packages.lock.json", "acme.NAME", r#"{"dependencies": {"net8.0": {…}}}"#, r#""Acme.NAME": {"requested": "[1.2.3, )", "resolved": "VERSION"},"#),
    ("packages.config", "NAME", "<packages>…</packages>", r#"<package id="NAME" version="VERSION.0"/>"#),
    ("Shop.csproj", "NAME", PROJECT, r#"<ItemGroup><PackageReference Include="NAME"><Version>[VERSION]</Version></PackageReference></ItemGroup>"#),
    ("Directory.Packages.props", "NAME", PROJECT, r#"<PropertyGroup><V-NAME>VERSION</V-NAME></PropertyGroup><ItemGroup><PackageVersion Include="NAME" Version="$(v-NAME)"/></ItemGroup>"#),
    ("gradle.lockfile", "com.acme:NAME", "# Generated\n…empty=", "com.acme:NAME:VERSION=runtimeClasspath"),
    ("libs.versions.toml", "NAME", "[libraries]\n…", r#"NAME = "com.acme:NAME:VERSION""#),
    ("libs.versions.toml", "com.acme:NAME", "…", "versions.NAME.strictly = \"VERSION\"\nlibraries.NAME = { module = \"com.acme:NAME\", version.ref = \"NAME\" }"),
    ("pom.xml", "com.acme/NAME", POM, "<dependencies><dependency><version>VERSION</version><groupId>com.acme</groupId><artifactId>NAME</artifactId></dependency></dependencies>"),
    ("pom.xml", "com.acme:NAME", POM, "<properties><NAME.v>VERSION</NAME.v></properties><dependencies><dependency><groupId>com.acme</groupId><artifactId>NAME</artifactId><version>${NAME.v}</version></dependency></dependencies>"),
    ("pubspec.lock", "NAME", "packages:\n…", "  NAME:\n    source: hosted\n    version: \"VERSION\""),
    ("Package.resolved", "example.com/acme/NAME", r#"{"pins": […]}"#, r#"{"identity": "NAME", "location": "https://example.com/acme/NAME.git", "state": {"version": "VERSION"}},"#),
];

fn fill(frame: &str, layout: &str, entries: &[(&str, &str)]) -> String {
    let entry = |(name, version): &(&str, &str)| {
        layout.replace("NAME", name).replace("VERSION", version) + "\n"
    };
    let entries: String = entries.iter().map(entry).collect();
    frame.replace('…', entries.strip_suffix(",\n").unwrap_or(&entries))
}

#[test]
fn each_layout_tells_an_old_version_from_an_added_one() {
    for (file, package, frame, layout) in LAYOUTS {
        let lock = |entries: &[(&str, &str)]| fill(frame, layout, entries);
        let package = package.replace("NAME", "pad") + " 1.2.3";
        let after = lock(&[("left-pad", "2.0.0"), ("pad", "1.2.3")]);
        let old = lock(&[("left-pad", "1.0.0"), ("pad", "1.2.3")]);
        let saved_on_windows = format!("\u{feff}{}\r\n", old.replace('\n', "\r\n"));
        assert!(held(file, &package, &saved_on_windows, &after), "{file}:\n{old}");
        check(
            file,
            "…",
            &[
                (&package, &old, &after, true),
                (&package, &lock(&[("left-pad", "2.0.0"), ("pad", "1.2.30")]), &after, false),
                (&package, &lock(&[("left-pad", "1.2.3"), ("pad", "1.2.4")]), &after, false),
                (&package, &lock(&[("left-pad", "1.2.3")]), &after, false),
                (&package, "", &after, false),
            ],
        );
    }
}

#[test]
fn a_file_cut_anywhere_never_holds_a_version_that_it_lacked() {
    for (file, package, frame, layout) in LAYOUTS {
        let package = package.replace("NAME", "pad") + " 1.2.3";
        let before = fill(frame, layout, &[("é", "1.2.3"), ("pad", "2.0.0")]);
        let after = fill(frame, layout, &[("pad", "1.2.3")]);
        for (end, _) in before.char_indices() {
            assert!(!held(file, &package, &before[..end], &after), "{file}: {}", &before[..end]);
        }
    }
}

#[test]
fn what_is_not_parsed_or_not_named_counts_as_added() {
    let script = "implementation 'com.acme:pad:1.0'";
    assert!(!held("build.gradle", "com.acme:pad 1.0", script, script));
    assert!(!held("pom.xml", "com.acme:deep 1.0", "<project/>", "<project></project>"));
    for (file, package, frame, layout) in LAYOUTS {
        let whole = fill(frame, layout, &[("pad", "1.2.3")]);
        let conflicted = format!("{whole}\n<<<<<<< HEAD\n");
        let package = package.replace("NAME", "pad") + " 1.2.3";
        assert!(!held(file, &package, &whole, &conflicted), "{file}");
    }
    let error = parse(&"a/Cargo.lock".into(), b"\n[[package]]\nname = secret").unwrap_err();
    assert_eq!(error.to_string(), "a/Cargo.lock:3: this is not what its package manager writes");
}

#[test]
fn go_resolves_through_replace_and_exclude() {
    let fixed = "replace a.io/text => a.io/text v0.3.8";
    check(
        "go.mod",
        "module shop\nrequire a.io/text v0.3.2\n…",
        &[
            ("a.io/text v0.3.2", fixed, "", false),
            ("a.io/text v0.3.8", "", fixed, false),
            ("a.io/text v0.3.8", fixed, &format!("{fixed}\nrequire a.io/b v1.0.0"), true),
            ("a.io/text v0.3.2", fixed, &format!("{fixed}\nrequire a.io/b v1.0.0"), true),
            ("a.io/text v0.3.2", "replace (\na.io/text v0.3.2=>b.io/fork v1.0.0\n)", "", false),
            ("a.io/text v0.3.2", "replace a.io/text => ../text", "", false),
            ("a.io/text v0.3.2", "replace a.io/text v0.1.0 => ../text", "", true),
            ("a.io/text v0.3.2", &format!("// {fixed}"), "", true),
            ("a.io/text v0.3.2", "exclude a.io/text v0.3.2", "", false),
            ("a.io/text v0.3.2", "require a.io/text v0.3.10", "", false),
            (
                "a.io/text v0.3.1",
                "exclude a.io/text v0.3.1",
                "replace a.io/text => a.io/text v0.3.1",
                false,
            ),
            (
                "a.io/text v0.3.8",
                &format!("replace a.io/text v0.3.2 => ./a\n{fixed}"),
                fixed,
                false,
            ),
            ("a.io/b v1.0.0", "replace a.io/b => a.io/b v1.0.0", "require a.io/b v1.0.0", false),
            ("a.io/text/sub v0.3.2", "", "require a.io/text/sub v0.3.2", false),
            ("stdlib v1.24.1", "go 1.24", "go 1.24\nrequire a.io/b v1.0.0", true),
            ("stdlib v1.24.1", "go 1.24.1\ntoolchain go1.24.9", "go 1.24.1", false),
        ],
    );
    let old = "a.io/b v1.0.0 h1:x=";
    check("go.sum", "…", &[("a.io/b v1.0.0", &format!("{old}\na.io/b v1.0.1 h1:y="), old, false)]);
}

#[test]
fn a_namesake_does_not_vouch_for_a_package() {
    let real = r#""node_modules/pad": {"version": "1.0.0"}"#;
    for namesake in [
        r#""node_modules/@types/pad": {"version": "1.0.0"}"#,
        r#""node_modules/Pad": {"version": "1.0.0"}"#,
        r#""node_modules/pad": {"name": "other", "version": "1.0.0"}"#,
        r#""node_modules/pad": {"version": "1.0.0", "resolved": "git+ssh://example.com/pad#0a"}"#,
        r#""node_modules/pad": {"link": true}, "libs/pad": {"version": "1.0.0"}"#,
        r#""": {"name": "pad", "version": "1.0.0"}"#,
    ] {
        check("package-lock.json", NPM, &[("pad 1.0.0", namesake, real, false)]);
    }
    let local = "[[package]]\nname = \"pad\"\nversion = \"1.0.0\"\n";
    let published = &format!("{local}source = \"registry+https://example.com\"");
    let unused = &published.replace("package", "patch.unused");
    let cases = [local, unused].map(|before| ("pad 1.0.0", before, published.as_str(), false));
    check("Cargo.lock", "…", &cases);
    let cases = ["b:pad 1", "pad 1"].map(|pad| (pad, "a:pad:1=x", "a:pad:1=x\nb:pad:1=x", false));
    check("gradle.lockfile", "…", &cases);
}

#[test]
fn an_open_version_is_held_while_nothing_that_decides_it_changes() {
    let forced = r#", "resolutions": {"**/@acme/pad": "1.2.4"}"#;
    let more = r#", "devDependencies": {"b": "1"}"#;
    check(
        "package.json",
        r#"{"dependencies": {"@acme/pad": "1.2.3", "a": ">= 2.1 <3 || 4.x"}…}"#,
        &[
            ("@acme/pad 1.2.3", forced, "", false),
            ("@acme/pad 1.2.4", forced, &format!("{forced}{more}"), true),
            ("a 2.5.0", r#", "overrides": {"b": {"a@2": {".": "2.9.0"}}}"#, "", false),
            ("a 2.5.0", r#", "pnpm": {"overrides": {"b>a@>2": "npm:c@1"}}"#, "", false),
            ("a 2.5.0", "", more, true),
            ("a 4.1.0", "", more, true),
            ("a 3.0.0", "", more, false),
        ],
    );
    check(
        "requirements.txt",
        "Py.Pad>=1\n…",
        &[("py-pad 1.5", "a==1", "a==2", true), ("py-pad 1.5", "-c pins.txt", "", false)],
    );
    check(
        "Shop.csproj",
        r#"<Project><ItemGroup><PackageReference Include="Pad" Version="1.0"/>…</ItemGroup></Project>"#,
        &[("Pad 1.0.0", r#"<PackageReference Update="pad" Version="2.0"/>"#, "", false)],
    );
}

#[test]
fn a_pom_resolves_through_management_and_properties() {
    let named = |name: &str| format!("<groupId>g</groupId><artifactId>{name}</artifactId>");
    let uses = |name: &str, rest: &str| {
        format!("<dependencies><dependency>{}{rest}</dependency></dependencies>", named(name))
    };
    let (pinned, open) = (&uses("pad", "<version>1.0</version>"), &uses("pad", ""));
    let managed = &format!("<dependencyManagement>{pinned}</dependencyManagement>");
    let excluding =
        &uses("a", &format!("<exclusions><exclusion>{}</exclusion></exclusions>", named("pad")));
    let child = |parent: u8, rest: &str| {
        format!("<parent><version>{parent}</version></parent>{open}{rest}")
    };
    let by_property =
        uses("pad", "<version>${v}</version>") + "<properties><v>1.0</v></properties>";
    let profile = "<profiles><profile><properties><v>2.0</v></properties></profile></profiles>";
    for (before, after, expected) in [
        (&format!("{managed}{open}"), pinned, true),
        (managed, &format!("{managed}{open}"), false),
        (managed, &format!("{managed}<name>Shop</name>"), true),
        (&format!("{managed}{excluding}"), &format!("{managed}{}", uses("a", "")), false),
        (excluding, &uses("a", ""), false),
        (&format!("<!-- {pinned} -->"), pinned, false),
        (&format!("<build><plugins><plugin>{pinned}</plugin></plugins></build>"), pinned, false),
        (&child(1, ""), &child(1, &uses("a", "<version>1</version>")), true),
        (&child(1, ""), &child(2, ""), false),
        (&child(1, "<properties><pad.version>2</pad.version></properties>"), &child(1, ""), false),
        (&format!("{by_property}{profile}"), &by_property, false),
    ] {
        check("pom.xml", POM, &[("g:pad 1.0", before, after, expected)]);
    }
    let circular = POM.replace('…', &by_property.replace("1.0", "${v}${v}"));
    assert!(parse(&"pom.xml".into(), circular.as_bytes()).unwrap_err().problem.contains("itself"));
}

#[test]
fn entries_keep_their_source_and_checksums() {
    let url = "https://example.com/";
    #[rustfmt::skip]
    let files = [
        ("package-lock.json", NPM, r#""node_modules/a": {"version": "1.0.0", "resolved": "URL", "integrity": "sha1"}"#),
        ("yarn.lock", "…", "a@1:\n  version \"1.0.0\"\n  resolved \"URL\"\n  integrity sha1"),
        ("pnpm-lock.yaml", PNPM, "  a@1.0.0:\n    resolution: {integrity: sha1, tarball: 'URL'}"),
        ("Cargo.lock", "[[package]]\n…", "name = 'a'\nversion = '1'\nsource = 'URL'\nchecksum = 'sha1'"),
        ("uv.lock", "[[package]]\n…", "name = 'a'\nsource = {registry = 'URL'}\nwheels = [{hash = 'sha1'}]"),
        ("poetry.lock", "[[package]]\n…", "name = 'a'\nfiles = [{hash = 'sha1'}]\n[package.source]\ntype = 'legacy'\nurl = 'URL'"),
        ("Pipfile.lock", "…", r#"{"default": {"a": {"file": "URL", "index": "pypi", "hashes": ["sha1"]}}}"#),
        ("requirements.txt", "…", "a @ URL --hash=sha1"),
        ("Gemfile.lock", GEMS, "    a (1.0)\n\nCHECKSUMS\n  a (1.0) sha1"),
    ];
    for (file, frame, entry) in files {
        let text = frame.replace('…', entry).replace("URL", url);
        let entry = parse(&file.into(), text.as_bytes()).unwrap().1.dependencies.remove(0);
        let expected = (Some(Source::Registry(url.into())), vec!["sha1".to_owned()]);
        assert_eq!((entry.source, entry.checksums), expected, "{file}");
    }
}

#[test]
fn check_blocks_only_the_change_that_brings_the_version_in() {
    let old = "module shop\nrequire a.io/text v0.3.2\n";
    let location = json!({
        "file": "go.mod",
        "dependency": {"package": {"name": "a.io/text"}, "version": "v0.3.2"},
    });
    let report = json!({
        "version": "15.1.0",
        "scan": {"type": "dependency_scanning", "status": "success"},
        "vulnerabilities": [{"name": "Overflow", "severity": "Critical", "location": location}],
    });
    for (dropped, blocks) in [("replace a.io/text => ./text", true), ("require b v1.0.0", false)] {
        let before = format!("{old}{dropped}\n");
        let repo = Repo::branched(&[("CHARTER.yml", "version: 1\n"), ("go.mod", &before)]);
        repo.write("go.mod", old).commit("chore: tidy");
        repo.write("scan.json", report.to_string());
        let args = ["check", "--target", "main", "--report", "scan.json", "--format", "json"];
        let verdict = charter(repo.path()).run(&args).json();
        let mut breaches = verdict["breaches"].as_array().unwrap().iter();
        assert_eq!(
            breaches.any(|breach| breach["rule"] == "blocking-finding"),
            blocks,
            "{verdict}"
        );
    }
}

#[test]
fn a_forks_archive_or_another_environments_pin_vouches_for_nothing() {
    let lock = r#"{"packages": {"node_modules/x": {"version": "1.0.0", "resolved": "https://example.com/…"}}}"#;
    check(
        "package-lock.json",
        lock,
        &[("x 1.0.0", "a/x/archive/fix.tar.gz", "x/-/x-1.0.0.tgz", false)],
    );
    let split = "x==1.0.0; python_version<'3'\nx==2.0.0; python_version>='3'";
    check(
        "requirements.txt",
        "…\n",
        &[
            ("x 1.0.0", split, "x==1.0.0", false),
            ("x 1.0.0", split, &split.replace("2.0.0", "2.1.0"), true),
            ("x 1.0.0", "x==1.0.0; python_version>='3.8'", "x==1.0.0; python_version>='3.9'", true),
        ],
    );
}
