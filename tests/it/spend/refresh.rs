//! `scripts/refresh_prices.py`

use std::path::Path;
use std::process::Command;

use serde_json::json;

#[test]
#[ignore = "needs python3"]
fn tool_the_price_script_rewrites_the_table_and_keeps_dropped_models() {
    let dir = tempfile::tempdir().unwrap();
    let file = |name| dir.path().join(name);
    let entry = |provider, input: f64| {
        json!({"litellm_provider": provider, "mode": "chat", "input_cost_per_token": input,
            "output_cost_per_token": 1e-5, "input_cost_per_token_priority": 5e-6,
            "input_cost_per_token_above_200k_tokens": 4e-6, "output_cost_per_token_above_200k_tokens": 2e-5})
    };
    let source = json!({"claude-opus-9-1": entry("anthropic", 2e-6), "claude-opus-9-1-20300101": entry("anthropic", 2e-6),
        "us.anthropic.claude-opus-9-1-v1": entry("bedrock_converse", 2.2e-6), "gpt-9": entry("openai", 0.0)});
    std::fs::write(file("prices.json"), source.to_string()).unwrap();
    std::fs::write(file("token-prices.csv"), "model,input,output\nretired,1,2\n").unwrap();
    let refresh = || {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/refresh_prices.py");
        let mut python = Command::new("python3");
        python.arg(script).args(["prices.json", "9.9", "--data", "."]).current_dir(dir.path());
        String::from_utf8(python.output().unwrap().stdout).unwrap()
    };
    assert_eq!([refresh(), refresh()], ["added claude-opus-9.1\n", ""]);

    let table = std::fs::read_to_string(file("token-prices.csv")).unwrap();
    assert!(table.contains("litellm 9.9"), "{table}");
    assert_eq!(
        table.lines().skip_while(|line| line.starts_with('#')).skip(1).collect::<Vec<_>>(),
        [
            "claude-opus-9.1,,2,2,2,2,10,,2.5,,,1.1,,",
            "claude-opus-9.1,200000,4,4,4,4,20,,,,,,,",
            "retired,,1,,,,2,,,,,,,"
        ]
    );
}
