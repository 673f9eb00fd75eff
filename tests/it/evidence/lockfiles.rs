//! A dependency's finding belongs to a change only if the change adds that version.

use charter::content::dependencies::Lockfile;
use charter::evidence::Package;

fn inherited(file: &str, package: &str, version: &str, before: &str, after: &str) -> bool {
    let package = Package { name: package.into(), version: version.into() };
    Lockfile::new(&file.into(), before.as_bytes(), after.as_bytes()).already_held(&package)
}

/// A file, the name that scanners give its package, and an entry with NAME and VERSION to fill in.
const LAYOUTS: [(&str, &str, &str); 22] = [
    (
        "package-lock.json",
        "NAME",
        "\"node_modules/a/node_modules/NAME\": {\n  \"version\": \"VERSION\",\n},",
    ),
    (
        "package-lock.json",
        "@acme/NAME",
        "\"node_modules/@acme/NAME\": {\n  \"version\": \"VERSION\"\n},",
    ),
    ("package-lock.json", "NAME", "{\"NAME\":{\"version\":\"VERSION\"}}"),
    ("package.json", "NAME", "\"NAME\": \"^VERSION\","),
    (
        "yarn.lock",
        "@acme/NAME",
        "\"@acme/NAME@^1.0.0\", \"@acme/NAME@^1.2.3\":\n  version \"VERSION\"",
    ),
    (
        "yarn.lock",
        "NAME",
        "\"NAME@npm:^1.2.3\":\n  version: VERSION\n  resolution: \"NAME@npm:VERSION\"",
    ),
    ("pnpm-lock.yaml", "@acme/NAME", "  '@acme/NAME@VERSION(react@18.0.0)':\n    dev: false"),
    ("pnpm-lock.yaml", "@acme/NAME", "  /@acme/NAME/VERSION:\n    dev: false"),
    ("pnpm-lock.yaml", "NAME", "  /NAME/VERSION:\n    dev: false"),
    ("Cargo.lock", "NAME", "[[package]]\nname = \"NAME\"\nversion = \"VERSION\""),
    ("poetry.lock", "Py_NAME", "[[package]]\nname = \"py-NAME\"\nversion = \"VERSION\""),
    ("requirements.txt", "NAME", "NAME==VERSION \\\n  --hash=sha256:00"),
    ("requirements.txt", "NAME", "NAME[extra]==VERSION ; python_version < \"3.9\""),
    (
        "Pipfile.lock",
        "NAME",
        "\"NAME\": {\n \"hashes\": [\n \"sha256:00\"\n ],\n \"version\": \"==VERSION\"\n},",
    ),
    ("Gemfile.lock", "NAME", "    NAME (VERSION)\n      rack (>= 1.2.3)"),
    (
        "go.sum",
        "example.com/NAME",
        "example.com/NAME v1.2.3/go.mod h1:x=\nexample.com/NAME vVERSION h1:y=",
    ),
    ("go.mod", "example.com/NAME", "require example.com/NAME vVERSION // indirect"),
    ("composer.lock", "acme/NAME", "{\n \"name\": \"acme/NAME\",\n \"version\": \"vVERSION\",\n},"),
    (
        "packages.lock.json",
        "NAME",
        "\"NAME\": {\n \"requested\": \"[1.2.3, )\",\n \"resolved\": \"VERSION\"\n},",
    ),
    ("gradle.lockfile", "com.acme:NAME", "com.acme:NAME:VERSION=runtimeClasspath"),
    ("pom.xml", "com.acme/NAME", "<artifactId>NAME</artifactId>\n<version>VERSION</version>"),
    (
        "pom.xml",
        "com.acme/NAME",
        "<NAME.v>VERSION</NAME.v>\n<artifactId>NAME</artifactId>\n<version>${NAME.v}</version>",
    ),
];

#[test]
fn each_layout_tells_an_old_version_from_an_added_one() {
    for (file, package, layout) in LAYOUTS {
        let lock = |entries: &[(&str, &str)]| -> String {
            let entry = |(name, version): &(&str, &str)| {
                layout.replace("NAME", name).replace("VERSION", version) + "\n"
            };
            entries.iter().map(entry).collect()
        };
        let package = package.replace("NAME", "pad");
        let after = lock(&[("left-pad", "2.0.0"), ("pad", "1.2.3")]);
        for (before, expected) in [
            (lock(&[("left-pad", "1.0.0"), ("pad", "1.2.3")]), true),
            (lock(&[("left-pad", "2.0.0"), ("pad", "1.2.30")]), false),
            (lock(&[("left-pad", "1.2.3"), ("pad", "1.2.4")]), false),
            (lock(&[("left-pad", "1.2.3")]), false),
            (String::new(), false),
        ] {
            assert_eq!(
                inherited(file, &package, "1.2.3", &before, &after),
                expected,
                "{file}:\n{before}"
            );
        }
    }
}

#[test]
fn a_package_that_the_file_does_not_name_counts_as_added() {
    assert!(!inherited("pom.xml", "com.acme/deep", "1.0", "<a/>", "<b/>"));
}

#[test]
fn a_scoped_package_does_not_vouch_for_its_namesake() {
    let entry = |name: &str| format!("\"node_modules/{name}\": {{\n\"version\": \"1.0.0\"\n}},\n");
    let before = entry("@types/pad");
    assert!(!inherited("package-lock.json", "pad", "1.0.0", &before, &(entry("pad") + &before)));
}
