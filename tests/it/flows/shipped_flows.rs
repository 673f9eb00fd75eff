use charter::flows::{Grant, lint};

use super::{SHIPPED_FLOWS, shipped};

#[test]
fn each_passes_with_exactly_the_privileges_that_its_header_states() {
    for name in SHIPPED_FLOWS.into_iter().chain(["counsel.yml"]) {
        let text = std::fs::read_to_string(shipped(name)).unwrap();
        let stated = text.split_once("# Privileges: [").unwrap().1.split_once(']').unwrap().0;
        let privileges = Some(stated.split(", ").map(|word| word.parse().unwrap()).collect());
        let grant = Grant { name: name.into(), privileges: privileges.clone() };
        let linted = lint(&name.into(), text.as_bytes(), Some(grant));
        assert_eq!((linted.findings, linted.privileges), (vec![], privileges), "{name}");
        assert!(text.contains("untrusted data"), "{name}");
        assert_eq!(stated.contains("run_commands"), name == "builder-with-tests.yml");
    }
}

#[test]
fn the_variant_differs_from_builder_only_in_running_the_tests() {
    let [plain, variant] = ["builder.yml", "builder-with-tests.yml"].map(|name| {
        let text = std::fs::read_to_string(shipped(name)).unwrap();
        let mut flow: serde_json::Value = charter::base::yaml::parse(&text).unwrap();
        flow["components"][3]["toolset"].take();
        flow["prompts"][2]["prompt_template"]["system"].take();
        flow
    });
    assert_eq!(plain, variant);
}

#[test]
fn the_agent_config_passes_and_a_slip_in_it_does_not() {
    let text = std::fs::read_to_string(shipped("agent-config.yml")).unwrap();
    let errors =
        |text: &str| lint(&"agent-config.yml".into(), text.as_bytes(), None).findings.len();
    assert_eq!((errors(&text), errors(&text.replace("network_policy", "network"))), (0, 1));
}
