//! What GitLab 19.3 accepts as a custom flow, a custom agent and `agent-config.yml`.

use super::shape::Shape::{self, *};
use super::shape::{Field, alternative, optional, refused, required};

const ANY_NUMBER: usize = usize::MAX;
const TEXTS: Shape = List(&Text);
const FILLED: Shape = Matching(|text| !text.is_empty(), "text that is not empty");
const ONE_OR_MORE: Shape = Either(&[FILLED, Sized(1, ANY_NUMBER, &List(&FILLED))]);
const NAME: Shape = Matching(is_name, "a name of letters, digits and `_`");

const CATALOG_ONLY: &str = "remove it; name and describe a flow in the AI Catalog";
const BUILT_IN_ONLY: &str = "remove it; only GitLab's own flows may set it";
const NO_RESPONSE_SCHEMA: &str = "remove it; ask for one word and route on `final_answer`";

pub const FLOW: Shape = Record(&[
    required("version", Word(&["v1"])),
    required("environment", Word(&["ambient"])),
    optional("coding_environment", Word(&["full", "none"])),
    required("components", Sized(1, ANY_NUMBER, &List(&COMPONENT))),
    optional("prompts", List(&PROMPT)),
    required("routers", List(&ROUTER)),
    required(
        "flow",
        Record(&[optional("entry_point", NAME), optional("inputs", List(&INPUT_CATEGORY))]),
    ),
    // GitLab adds it when it stores a flow, so a flow that was exported has it.
    optional("yaml_definition", Text),
    refused("name", CATALOG_ONLY),
    refused("description", CATALOG_ONLY),
    refused("product_group", BUILT_IN_ONLY),
    refused("response_schemas", NO_RESPONSE_SCHEMA),
]);

const COMPONENT: Shape = Tagged(&[
    ("AgentComponent", AGENT_COMPONENT),
    ("DeterministicStepComponent", STEP_COMPONENT),
    ("OneOffComponent", ONE_OFF_COMPONENT),
    ("HumanInputComponent", HUMAN_INPUT_COMPONENT),
]);

const TOOL_SUCCEEDED: &str = "on_tool_execution_success";
const TOOL_FAILED: &str = "on_tool_execution_failed";
const UI_ROLE: Field = optional("ui_role_as", Word(&["agent", "tool"]));

const AGENT_COMPONENT: &[Field] = &[
    required("name", NAME),
    required("type", Text),
    required("prompt_id", Text),
    PROMPT_VERSION,
    INPUTS,
    optional("toolset", TOOLSET),
    optional("description", Text),
    optional("subagents", List(&Record(&[required("name", NAME)]))),
    optional("max_delegations", AtLeast(1)),
    optional("model_size_preference", Word(&["small", "large"])),
    optional("model_tags", TEXTS),
    optional(
        "ui_log_events",
        List(&Word(&[
            "on_agent_final_answer",
            TOOL_SUCCEEDED,
            TOOL_FAILED,
            "on_delegation",
            "on_delegation_returns",
        ])),
    ),
    UI_ROLE,
    refused("response_schema", NO_RESPONSE_SCHEMA),
    refused("response_schema_id", NO_RESPONSE_SCHEMA),
    refused("response_schema_version", NO_RESPONSE_SCHEMA),
    refused("max_cycles", "remove it; a flow cannot cap its calls, so set `budgets.credits`"),
    refused("require_tool_approval", BUILT_IN_ONLY),
];

const STEP_COMPONENT: &[Field] = &[
    required("name", NAME),
    required("type", Text),
    required("tool_name", Text),
    INPUTS,
    optional("toolset", TEXTS),
    optional("ui_log_events", List(&Word(&[TOOL_SUCCEEDED, TOOL_FAILED]))),
    UI_ROLE,
];

const ONE_OFF_COMPONENT: &[Field] = &[
    required("name", NAME),
    required("type", Text),
    required("prompt_id", Text),
    required("toolset", Sized(1, ANY_NUMBER, &TOOLSET)),
    PROMPT_VERSION,
    INPUTS,
    optional("max_correction_attempts", AtLeast(0)),
    optional("ui_log_events", List(&Word(&["on_tool_call_input", TOOL_SUCCEEDED, TOOL_FAILED]))),
];

const HUMAN_INPUT_COMPONENT: &[Field] = &[
    required("name", NAME),
    required("type", Text),
    required("sends_response_to", NAME),
    required("message_template", Text),
    INPUTS,
    optional("interaction_type", Word(&["approval", "input"])),
    optional("ui_log_events", List(&Word(&["on_user_input_prompt", "on_user_response"]))),
];

const PROMPT_VERSION: Field =
    optional("prompt_version", Either(&[Matching(is_version, "a version such as `^1.0.0`"), Null]));

const INPUTS: Field = optional(
    "inputs",
    List(&Either(&[
        Text,
        Record(&[
            required("from", Text),
            required("as", Text),
            optional("literal", Bool),
            optional("optional", Bool),
        ]),
    ])),
);

/// A tool is a name, or a map from its name to the arguments that the model cannot change.
const TOOLSET: Shape = List(&Either(&[
    Text,
    Sized(1, ANY_NUMBER, &MapOf(&MapOf(&Either(&[Scalar, List(&Scalar), MapOf(&Scalar)])))),
]));

const PROMPT: Shape = Record(&[
    required("prompt_id", Text),
    required("name", Text),
    required("unit_primitives", TEXTS),
    required(
        "prompt_template",
        Record(&[
            optional("system", Text),
            optional("user", Text),
            optional("placeholder", Word(&["history"])),
        ]),
    ),
    optional(
        "params",
        Record(&[
            optional("timeout", AtLeast(1)),
            optional("vertex_location", Text),
            refused("stop", BUILT_IN_ONLY),
        ]),
    ),
    refused("model", "remove it; the group's Owner picks the model"),
]);

const ROUTER: Shape = Record(&[
    required("from", Text),
    alternative("to", Text),
    alternative("condition", Record(&[required("input", Text), required("routes", MapOf(&Text))])),
]);

const INPUT_CATEGORY: Shape = Record(&[
    required("category", Text),
    required(
        "input_schema",
        MapOf(&Record(&[
            required("type", Text),
            optional("format", Text),
            optional("description", Text),
        ])),
    ),
]);

/// A custom agent as it is kept in a repository, with its tools by name.
pub const AGENT: Shape = Record(&[
    optional("name", Text),
    optional("description", Text),
    optional("public", Bool),
    required("system_prompt", Text),
    optional("user_prompt", Text),
    required("tools", TEXTS),
    optional("mcp_tools", Sized(0, 100, &TEXTS)),
    optional("mcp_servers", List(&Either(&[Text, AtLeast(0)]))),
]);

pub const AGENT_CONFIG: Shape = Record(&[
    optional("image", Matching(|image| (1..=512).contains(&image.len()), "an image's name")),
    optional("setup_script", ONE_OR_MORE),
    optional(
        "network_policy",
        Record(&[
            optional("allowed_domains", TEXTS),
            optional("denied_domains", TEXTS),
            optional("include_recommended_allowed", Bool),
            optional("allow_all_unix_sockets", Bool),
        ]),
    ),
    optional("cache", Record(&[optional("paths", ONE_OR_MORE), optional("key", CACHE_KEY)])),
    optional("id_tokens", Sized(0, 20, &MapOf(&Record(&[required("aud", ONE_OR_MORE)])))),
]);

const CACHE_KEY: Shape =
    Either(&[FILLED, Record(&[optional("files", List(&FILLED)), optional("prefix", FILLED)])]);

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn is_version(text: &str) -> bool {
    semver::Version::parse(text.strip_prefix(['^', '~']).unwrap_or(text)).is_ok()
}
