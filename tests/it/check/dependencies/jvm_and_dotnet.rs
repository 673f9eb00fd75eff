use super::check;

#[test]
fn maven() {
    let pom = "<project>
  <version>${revision}</version>
  <properties>
    <revision>1.0.0</revision>
    <pad.version>«1.2.3¦1.3.0»-jre</pad.version>
    <unused.version>1.0.0</unused.version>
  </properties>
  <dependencies>
    <dependency><groupId>acme</groupId><artifactId>pad</artifactId><version>${pad.version}</version></dependency>
    <dependency><groupId>acme</groupId><artifactId>own</artifactId><version>${revision}</version></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>tests</artifactId><version>«3.1¦3.2»</version></plugin>
  </plugins></build>
</project>
";
    #[rustfmt::skip]
    check(&[("pom.xml", pom)], "acme:pad 1.2.3-jre 1.3.0-jre, tests 3.1 3.2", &[
        ("1.3.0-jre", "2.0.0-jre", "a major"),
        ("1.3.0-jre", "1.3.0-SNAPSHOT", "pre-release"),
        (">3.2<", ">[3.2,)<", "no plain bump"),
        (">3.2<", ">3.2<!-- -->0<", "no plain bump"),
        ("<groupId>acme</groupId><artifactId>pad", "<groupId>other</groupId><artifactId>pad", "`other:pad` is a new package"),
        ("</plugins>", "<plugin><artifactId>run</artifactId></plugin></plugins>", "`run` is a new package"),
        ("</plugin>", "<configuration><skip>true</skip></configuration></plugin>", "this line changes"),
        ("<build>", "<repositories/><build>", "this line changes"),
        ("<unused.version>1.0.0", "<unused.version>1.0.1", "this line changes"),
        ("<revision>1.0.0", "<revision>1.0.1", "this line changes"),
        ("<project>", "<!DOCTYPE project><project>", "this line changes"),
    ]);
}

#[test]
fn gradle() {
    let catalogue = r#"[versions]
pad = "«1.2.3¦1.3.0»"
sdk = "34"

[libraries]
pad = { module = "acme:pad", version.ref = "pad" }
top = { group = "acme", name = "top", version = { strictly = "«3.0¦3.1»" } }

[plugins]
lint = "acme.lint:«2.0¦2.1»"
"#;
    let script = "plugins {\n  id(\"acme.docs\") version \"«1.0¦1.1»\"\n}\nversion = \"1.0\"\ndependencies {\n  testImplementation 'acme:util:«4.0¦4.1»'\n}\n";
    let lock = "acme:pad:«1.2.3¦1.3.0»=compileClasspath,runtimeClasspath\nempty=\n";
    let files = [
        ("gradle/libs.versions.toml", catalogue),
        ("build.gradle", script),
        ("gradle.lockfile", lock),
    ];
    let bumps = "acme.docs 1.0 1.1, acme.lint 2.0 2.1, acme:pad 1.2.3 1.3.0, acme:top 3.0 3.1, acme:util 4.0 4.1";
    #[rustfmt::skip]
    check(&files, bumps, &[
        ("\"acme:pad\"", "\"other:pad\"", "`other:pad` is a new package"),
        ("\"1.3.0\"", "\"1.+\"", "no plain bump"),
        ("\"1.3.0\"", "\"1.4.0\"", "`acme:pad` is locked at something else"),
        ("strictly", "prefer", "`acme:top` changes its `prefer`"),
        ("\"34\"", "\"35\"", "`versions.sdk` changes"),
        ("version = \"1.0\"", "version = \"1.1\"", "this line changes"),
        ("empty=", "acme:new:1.0=runtimeClasspath\nempty=", "`acme:new` is a new package"),
    ]);
}

#[test]
fn a_gradle_script_may_hold_a_version_in_a_variable_or_an_argument() {
    let script = r#"ext {
  padVersion = "«1.2.3¦1.3.0»"
  sdkVersion = "34.0"
}
val ownVersion = "1.0.0"
version = ownVersion
dependencies {
  implementation "acme:pad:$padVersion"
  tool { artifact = "acme:pad-io:${padVersion}" }
  implementation "acme:own:$ownVersion"
  api group: 'acme', name: 'top', version: '«3.0¦3.1»'
}
"#;
    #[rustfmt::skip]
    check(&[("build.gradle", script)], "acme:pad 1.2.3 1.3.0, acme:pad-io 1.2.3 1.3.0, acme:top 3.0 3.1", &[
        ("1.3.0", "2.0.0", "a major"),
        ("\"1.3.0\"", "\"1.3.0\" + suffix", "no plain bump"),
        ("dependencies {", "padVersion = '9.0.0'\ndependencies {", "no plain bump"),
        ("dependencies {", "apply from: \"$padVersion.gradle\"\ndependencies {", "no plain bump"),
        ("34.0", "34.1", "this line changes"),
        ("1.0.0", "1.0.1", "this line changes"),
        ("name: 'top'", "name: 'other'", "`acme:other` is a new package"),
    ]);
}

#[test]
fn nuget() {
    let versions = r#"<Project>
  <PropertyGroup><TopVersion>«3.0.0¦3.0.1»</TopVersion></PropertyGroup>
  <ItemGroup>
    <PackageVersion Include="Acme.Pad" Version="«1.2.3¦1.3.0»" />
    <PackageVersion Include="Acme.Top" Version="$(topversion)" />
  </ItemGroup>
</Project>
"#;
    let lock = r#"{"version": 2, "dependencies": {"net8.0": {
  "Acme.Pad": {"type": "Direct", "requested": "[«1.2.3¦1.3.0», )", "resolved": "«1.2.3¦1.3.0»", "contentHash": "«a¦b»"},
  "Acme.Util": {"type": "Transitive", "resolved": "1.0.0", "contentHash": "c"},
  "core": {"type": "Project", "dependencies": {"Acme.Pad": "[«1.2.3¦1.3.0», )"}}
}}}"#;
    let tools = r#"{"tools": {"fmt": {"version": "«5.0.0¦5.1.0»", "commands": ["fmt"]}}}"#;
    let files = [
        ("Directory.Packages.props", versions),
        ("app/packages.lock.json", lock),
        (".config/dotnet-tools.json", tools),
    ];
    #[rustfmt::skip]
    check(&files, "Acme.Pad 1.2.3 1.3.0, Acme.Top 3.0.0 3.0.1, fmt 5.0.0 5.1.0", &[
        ("Version=\"1.3.0\"", "Version=\"1.*\"", "no plain bump"),
        ("Version=\"1.3.0\"", "Version=\"1.2.4\"", "`Acme.Pad` is locked at something else"),
        ("Version=\"1.3.0\"", "Version=\"1.3.0\" Version=\"9.0.0\"", "this line changes"),
        ("</Project>", "<Import Project=\"a.xml\" /></Project>", "this line changes"),
        ("\"c\"}", "\"d\"}", "`Acme.Util` has a new hash"),
        ("[\"fmt\"]", "[\"test\"]", "`fmt` changes its `commands`"),
    ]);
}
