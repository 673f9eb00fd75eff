//! The parts of SARIF 2.1.0 that are read. Snippets are not among them.

use std::collections::HashMap;

use serde::Deserialize;

use crate::evidence::formats::json::{self, Listed, Scalar, objects};

#[derive(Deserialize)]
pub struct Log<'a> {
    #[serde(borrow, default, deserialize_with = "json::present")]
    pub runs: Option<Option<Vec<Run<'a>>>>,
    #[serde(borrow, default)]
    pub version: Scalar<'a>,
}

objects! { "camelCase";
    Run {
        tool: Tool<'a>,
        results: Option<Vec<Outcome<'a>>>,
        invocations: Vec<Invocation<'a>>,
        artifacts: Vec<Artifact<'a>>,
        original_uri_base_ids: HashMap<String, ArtifactLocation<'a>>,
        properties: RunProperties<'a>,
    }
    RunProperties { image_name: Scalar<'a>, }
    Tool { driver: ToolComponent<'a>, extensions: Vec<ToolComponent<'a>>, }
    ToolComponent { name: Scalar<'a>, rules: Vec<Rule<'a>>, }
    Rule {
        id: Scalar<'a>,
        name: Scalar<'a>,
        short_description: Message<'a>,
        help: Message<'a>,
        default_configuration: Levelled<'a>,
        properties: Properties<'a>,
    }
    Message { text: Scalar<'a>, }
    Levelled { level: Scalar<'a>, }
    Properties {
        #[serde(rename = "security-severity")]
        security_severity: Scalar<'a>,
        tags: Vec<Listed<'a>>,
    }
    Invocation {
        execution_successful: Scalar<'a>,
        tool_execution_notifications: Vec<Levelled<'a>>,
        tool_configuration_notifications: Vec<Levelled<'a>>,
    }
    Artifact { location: ArtifactLocation<'a>, }
    ArtifactLocation { uri: Scalar<'a>, uri_base_id: Scalar<'a>, index: Scalar<'a>, }
    Outcome {
        kind: Scalar<'a>,
        level: Scalar<'a>,
        baseline_state: Scalar<'a>,
        suppressions: Vec<Suppression<'a>>,
        rule_id: Scalar<'a>,
        rule_index: Scalar<'a>,
        rule: RuleReference<'a>,
        message: Message<'a>,
        locations: Vec<Location<'a>>,
        partial_fingerprints: Fingerprints<'a>,
        properties: Properties<'a>,
    }
    Fingerprints { commit_sha: Scalar<'a>, }
    Suppression { status: Scalar<'a>, }
    RuleReference { id: Scalar<'a>, index: Scalar<'a>, tool_component: Indexed<'a>, }
    Indexed { index: Scalar<'a>, }
    Location { physical_location: PhysicalLocation<'a>, }
    PhysicalLocation { artifact_location: ArtifactLocation<'a>, region: Region<'a>, }
    Region { start_line: Scalar<'a>, end_line: Scalar<'a>, }
}
