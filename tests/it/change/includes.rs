use charter::change::{self, ci_includes};
use charter_testkit::Repo;

fn includes(files: &[(&str, &str)]) -> Vec<String> {
    let repo = Repo::branched(files);
    let opened = change::Repo::open(repo.path()).unwrap();
    let head = opened.resolve("HEAD").unwrap().unwrap();
    ci_includes(&opened, &head, &".gitlab-ci.yml".into()).unwrap()
}

#[test]
fn every_way_to_write_a_local_include_is_found() {
    for (source, expected) in [
        ("include: a.yml", &["/a.yml"][..]),
        ("\u{feff}include:\r\n  - /a.yml\r\n  - local: ./b/c.yaml\r\n", &["/a.yml", "/b/c.yaml"]),
        ("include: a.yml\ninclude: {local: b.yml}", &["/a.yml", "/b.yml"]),
        ("spec: {inputs: {x: }}\n---\ninclude: ci/$[[ inputs.x ]].yml", &["/ci/**/*.yml"]),
        ("include: ci/${ENV}/jobs.yml", &["/ci/**/jobs.yml"]),
        ("include: ci/$FILE", &["/ci/**/*.yaml", "/ci/**/*.yml"]),
        ("include: ['ci/*.yml', 'more/**.yml']", &["/ci/*.yml", "/more/**/*.yml"]),
        ("job: {script: !reference [.a, b], trigger: {include: [{local: a.yml}]}}", &["/a.yml"]),
        (".x: &x {local: a.yml}\ninclude: [{<<: *x}]", &["/a.yml"]),
        (".x: [a.yml]\ninclude: !reference [.x]", &["/a.yml"]),
        ("\u{feff}é: [a.yml]\ninclude:\n  - !reference\n    - é", &["/a.yml"]),
        ("é: [b.yml]\njob: {script: !reference [é]}\ninclude: a.yml", &["/a.yml"]),
        ("include: 'a[1].yml'", &["/a\\[1\\].yml"]),
        ("include: [{project: $CI_PROJECT_PATH, file: a.yml}]", &["/a.yml"]),
        (
            "include: [{component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/a@$CI_COMMIT_SHA}]",
            &["/templates/a.yml", "/templates/a/template.yml"],
        ),
        (
            "include: ['https://example.com/a.yml', {template: b.yml}, {project: g/p, file: c.yml}]",
            &[],
        ),
        ("include: [a.yml, 'ci/*.yml'\n\tjob: {", &["/a.yml", "/ci/*.yml"]),
    ] {
        assert_eq!(includes(&[(".gitlab-ci.yml", source)]), expected, "{source}");
    }
}

#[test]
fn includes_are_followed_through_globs_and_cycles() {
    let found = includes(&[
        (".gitlab-ci.yml", "include: ci/*.yml"),
        ("ci/a.yml", "include: [deep/b.yml, ci/a.yml]"),
        ("ci/not/c.yml", "include: unrelated.yml"),
        ("deep/b.yml", "include: [.gitlab-ci.yml, absent.yml]"),
    ]);
    assert_eq!(found, ["/.gitlab-ci.yml", "/absent.yml", "/ci/*.yml", "/ci/a.yml", "/deep/b.yml"]);
}
