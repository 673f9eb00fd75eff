//! Whatever is done to an input, a breach stays a breach and the spend does not fall.

use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::evidence::samples;

#[derive(Clone, Debug)]
struct Input {
    path: String,
    bytes: Vec<u8>,
}

/// Each is a breach by itself.
fn breaching() -> Vec<Input> {
    let secret =
        samples::gitlab("secret_detection", json!([samples::vulnerability("Low", "app/a.js")]));
    let leak = samples::sarif("gitleaks", json!([samples::result_at(json!({"uri": "app/a.js"}))]));
    let pretty = |json: &str| format!("{:#}", json.parse::<serde_json::Value>().unwrap());
    [
        ("logs/a.jsonl", log("dear", 10)),
        ("logs/a.json", pretty(&log("dear", 1))),
        ("out/a.xml", samples::JUNIT.to_owned()),
        ("out/a.trx", samples::TRX.to_owned()),
        ("out/a.xml", samples::NUNIT.to_owned()),
        ("out/a.json", pretty(&secret)),
        ("out/a.sarif", leak),
        ("out/a.json", r#"{"stats": {"tests": 3, "failures": 1}}"#.to_owned()),
    ]
    .map(|(path, text)| Input { path: path.to_owned(), bytes: text.into() })
    .into()
}

/// One of the things that pipelines do to files, none of which loses a byte.
fn handled(input: Input, rng: &mut Rng) -> Vec<Input> {
    let Input { path, bytes } = input.clone();
    let (folder, name) = path.rsplit_once('/').unwrap();
    let one = |path: String, bytes| vec![Input { path, bytes }];
    match rng.u8(..8) {
        0 => one(format!("{path}.gz"), gzip(bytes)),
        1 => one(format!("{path}.zip"), zip(name, bytes)),
        2 => one(format!("{path}.tar"), tar(name, bytes)),
        3 => {
            let ending = rng.choice(["", ".txt", ".log", ".json", ".xml", ".bak", ".dat"]).unwrap();
            one(format!("{folder}/{}{ending}", rng.u32(..)), bytes)
        }
        4 => one(
            format!("{}/{name}", rng.choice(["out/a/b", "logs/c", "out/.hidden"]).unwrap()),
            bytes,
        ),
        5 => vec![input, Input { path: format!("out/{}.xml", rng.u32(..)), bytes: PASSING.into() }],
        6 => vec![
            input,
            Input { path: format!("logs/{}.jsonl", rng.u32(..)), bytes: log("good", 1).into() },
        ],
        _ => {
            let (first, second) = bytes.split_at(rng.usize(..=bytes.len()));
            [(format!("{folder}/1-{name}"), first), (format!("{folder}/2-{name}"), second)]
                .map(|(path, bytes)| Input { path, bytes: bytes.into() })
                .into()
        }
    }
}

#[test]
fn compressing_splitting_renaming_moving_and_adding_hide_nothing() {
    let mut scene = Scene::new();
    let mut verdict = |inputs: &[Input]| {
        inputs
            .iter()
            .fold(scene.clear(), |scene, input| scene.file(&input.path, &input.bytes))
            .verdict()
    };
    let usd = |verdict: &serde_json::Value| {
        verdict["spend"]["usd"].as_str().map(|usd| usd.parse::<f64>().unwrap())
    };
    for (which, input) in (0..).zip(breaching()) {
        let before = usd(&verdict(std::slice::from_ref(&input))).unwrap();
        for seed in 100 * which..100 * which + 25 {
            let mut rng = Rng::with_seed(seed);
            let mut inputs = vec![input.clone()];
            for _ in 0..rng.u8(1..4) {
                let chosen = inputs.remove(0);
                inputs.splice(..0, handled(chosen, &mut rng));
            }
            let after = verdict(&inputs);
            let paths = Vec::from_iter(inputs.iter().map(|input| &input.path));
            assert_eq!(after["outcome"], "escalate", "seed {seed}: {paths:?}");
            // A piece that cannot be read makes the figure unknown, or else is a breach of its own.
            let is_whole =
                after["inputs"]["unreadable"][0].is_null() && after["cost"]["missing"].is_null();
            assert!(
                usd(&after).is_none_or(|usd| usd >= before) || !is_whole,
                "seed {seed}: {paths:?}"
            );
        }
    }
}

#[test]
fn an_input_that_is_cut_at_either_end_is_never_ignored() {
    for Input { path, bytes } in breaching() {
        let name = path.rsplit('/').next().unwrap();
        let wanted = if path.starts_with("logs") { Wanted::Logs } else { Wanted::Reports };
        let forms = [
            (name.to_owned(), bytes.clone()),
            (format!("{name}.gz"), gzip(&bytes)),
            (format!("{name}.tar"), tar(name, &bytes)[..1536].to_vec()),
        ];
        for (form, (name, bytes)) in forms.into_iter().enumerate() {
            let starts = (0..bytes.len()).map(|cut| &bytes[..cut]);
            let ends = (1..bytes.len().min(30)).map(|cut| &bytes[cut..]).filter(|_| form == 0);
            for mut kept in starts.chain(ends) {
                let shown = String::from_utf8_lossy(kept).into_owned();
                let sorted = Sorter::new(false).sort(File::called(&name, wanted), &mut kept);
                let is_ignored = sorted.iter().all(|(_, it)| matches!(it, Content::Ignored(_)));
                assert!(!is_ignored, "{name} cut to: {shown}");
            }
        }
    }
}
