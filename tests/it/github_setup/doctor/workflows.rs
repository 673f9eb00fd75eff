//! The gate's workflow, and the others beside it.

use super::{GATE_FILE, IMAGE, Problem, Scene};

#[test]
fn each_unsafe_edit_of_the_gates_workflow_is_named() {
    let scene = Scene::new();
    let edited = |old: &str, new: &str| {
        assert!(scene.gate_workflow.contains(old), "{old}");
        scene.put(GATE_FILE, &scene.gate_workflow.replace(old, new));
    };
    for (step, words) in [
        (
            "{uses: actions/checkout@v7, with: {ref: '${{ github.event.workflow_run.head_sha }}'}}",
            "checks out",
        ),
        ("{uses: actions/cache/restore@v5}", "restores a cache"),
        ("{uses: ./tools/charter}", "from the checkout"),
        ("{run: 'echo ${{ github.event.comment.body }}'}", "in a shell"),
    ] {
        edited("    steps:\n", &format!("    steps:\n      - {step}\n"));
        scene.finds(&[("bypass gate-workflow", words)]);
    }
    for (old, new, expected) in [
        (IMAGE, "ghcr.io/acme/charter:1", ("unknown gate-workflow", "whoever can move")),
        (IMAGE, "registry.example.com/acme/charter:1", ("stall gate-workflow", "the example")),
        ("  schedule:", "  watch:", ("stall gate-workflow", "no schedule")),
        (
            "      name: charter\n",
            "      name: other\n",
            ("stall gate-workflow", "none of its jobs"),
        ),
        ("    concurrency:", "    env:", ("bypass gate-workflow", "merge at once")),
        ("ubuntu-latest", "[self-hosted, linux]", ("note gate-workflow", "runner of your own")),
        ("  status:", "  pull_request:", ("stall waking", "requests' own commits")),
    ] {
        edited(old, new);
        scene.finds(&[expected]);
    }
    scene.put(GATE_FILE, &scene.gate_workflow);
    scene.shop.settings(|it| it.disabled_workflows.push(GATE_FILE));
    scene.finds(&[("stall gate-workflow", "disabled_manually")]);
}

#[test]
fn other_workflows_wake_the_gate_and_keep_out_of_its_environment() {
    let scene = Scene::new();
    let cases: [(&str, &[Problem]); 5] = [
        ("name: C++\non: pull_request\njobs: {a: {}}", &[("stall waking", "ci.yml ends last")]),
        ("on: release\njobs: {a: {environment: production}}", &[]),
        (
            "on: release\njobs: {a: {environment: {name: Charter}}}",
            &[("bypass gate-workflow", "so its key")],
        ),
        (
            "on: release\njobs: {a: {environment: '${{ inputs.e }}'}}",
            &[("note gate-workflow", "as it runs")],
        ),
        ("jobs: [", &[("unknown gate-workflow", "ci.yml")]),
    ];
    for (text, expected) in cases {
        scene.put(".github/workflows/ci.yml", text);
        scene.finds(expected);
    }
    scene.put(".github/workflows/ci.yml", cases[0].0);
    scene.put(
        GATE_FILE,
        &scene.gate_workflow.replace("[\"charter-check\"]", r"[charter-*, 'C\+\+']"),
    );
    scene.finds(&[]);
}
