//! What holds for every format.

use charter::base::Result;
use charter::spend::{self, Summary};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Desk, claude, codex, copilot, cursor, duo, gemini, lines, opencode, otlp, with};

fn samples() -> Vec<(&'static str, String)> {
    let stream = [claude::init("s"), claude::streamed("s", "a"), claude::result("s", 1, 9)];
    let transcript = [claude::prompt("s"), claude::reply("s", "a", 1), claude::reply("s", "b", 2)];
    vec![
        ("claude-transcript", lines(&transcript)),
        ("claude-stream", lines(&stream)),
        ("claude-execution-file", format!("{:#}\n", json!(stream))),
        ("claude-result", lines(&stream[2..])),
        ("codex-rollout", lines(&codex::rollout(json!({"id": "t"}), &[(1, 1), (2, 1)]))),
        ("codex-exec", lines(&codex::exec("t", &[1, 2]))),
        ("gemini-json", format!("{:#}\n", gemini::output("Done"))),
        ("gemini-stream", lines(&gemini::stream())),
        ("gemini-session", lines(&gemini::session("s"))),
        ("opencode-stream", lines(&opencode::stream())),
        ("opencode-export", format!("{:#}\n", opencode::export("s", &["a"]))),
        ("copilot-events", lines(&copilot::events())),
        ("cursor-stream", lines(&cursor::stream())),
        ("otlp-json", lines(&[otlp::export(&[otlp::span("a", "", "chat", 100)])])),
        ("duo-checkpoint", format!("{:#}\n", duo::checkpoint(0..2))),
    ]
}

fn summarise(name: &str, bytes: &[u8]) -> Result<Option<Summary>> {
    Ok(spend::read_log(name, bytes)?.map(|log| spend::summarise(name, log)))
}

fn summary(bytes: &[u8]) -> Value {
    json!(summarise("log", bytes).unwrap())
}

#[test]
fn each_format_is_recognised_however_it_was_saved() {
    for (kind, text) in samples() {
        let clean = summary(text.as_bytes());
        assert_eq!(clean["kind"], kind);
        assert!(clean["output_tokens"].as_u64().unwrap() > 0, "{kind}");
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let pretty = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
        for saved in [
            utf16,
            format!("\u{feff}{text}").into_bytes(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', " \n\n").into_bytes(),
            text.trim_end().into(),
            format!("npm warn deprecated\n{text}done\n").into_bytes(),
            pretty
                .map(|record| format!("{:#}\n", record.unwrap()))
                .collect::<String>()
                .into_bytes(),
        ] {
            assert_eq!(summary(&saved), clean, "{:.200}", String::from_utf8_lossy(&saved));
        }
    }
}

#[test]
fn a_log_cut_inside_a_record_never_reads_as_a_whole_one() {
    for (kind, text) in samples() {
        for cut in 1..text.trim_end().len() {
            let kept = &text[..cut];
            let whole =
                serde_json::Deserializer::from_str(kept).into_iter::<Value>().all(|r| r.is_ok());
            // A shell that appends to a cut file ends the line.
            for kept in [kept.to_owned(), format!("{kept}\n")] {
                let read = summarise("log", kept.as_bytes());
                let passes = read
                    .ok()
                    .flatten()
                    .is_some_and(|it| it.missing.is_empty() && it.unknown.is_empty());
                assert!(whole || !passes, "{kind} cut to: {kept}");
            }
        }
    }
}

#[test]
fn one_damaged_log_makes_a_folder_unknown_and_is_named() {
    let good = || Desk::new().log("a.jsonl", &[claude::reply("s", "a", 1)]);
    let line = claude::reply("t", "b", 1).to_string();
    let cut = &line[..line.len() - 30];
    good().file("b.jsonl", format!("{line}\n\n{cut}")).lacks("b.jsonl:3");
    good().file("b.jsonl", format!("{line}\n\n{cut}\n")).is_unknown("b.jsonl:3");
    good().file("b.jsonl", format!("{cut}\n{line}\n")).is_unknown("b.jsonl:1");
    good().file("b.jsonl", &line[..20]).is_unknown("b.jsonl:1");
    good().file("b.jsonl", format!("{line}\n12:00 {line}\n")).is_unknown("b.jsonl:2");
}

#[test]
fn a_count_of_the_wrong_type_is_unknown_and_is_not_echoed() {
    for count in [json!(-1), json!(1.5), json!(1e30), json!("glpat-secret")] {
        let line = with(claude::reply("s", "a", 1), "/message/usage/output_tokens", count);
        let desk = Desk::new().log("s.jsonl", &[line]);
        desk.is_unknown("s.jsonl:1");
        assert!(!desk.run("--usage logs").stdout.contains("glpat"));
    }
}

#[test]
fn two_formats_in_one_file_are_never_whole() {
    let samples: Vec<_> = samples()
        .into_iter()
        .filter(|(kind, _)| !kind.starts_with("claude-e") && *kind != "claude-result")
        .collect();
    for (first, a) in &samples {
        for (second, b) in samples.iter().filter(|(kind, _)| kind != first) {
            let read = summarise("log", format!("{a}{b}").as_bytes());
            assert!(
                read.ok()
                    .map(Option::unwrap)
                    .is_none_or(|it| it.unknown.len() + it.missing.len() > 0),
                "{first}, {second}"
            );
        }
    }
}

#[test]
fn other_files_in_a_folder_are_passed_over() {
    let desk = Desk::new()
        .file("package.json", r#"{"name": "shop", "type": "module"}"#)
        .file("tsconfig.json", "{\n  \"a\": 1, // a comment\n}")
        .file("mocha.json", r#"{"stats": {"tests": 3}}"#)
        .file("history.jsonl", "{\"display\": \"hi\", \"sessionId\": \"s\"}\n")
        .file("tree.json", r#"[{"uuid": 2, "parentUuid": 1}]"#)
        .file("events.jsonl", r#"{"type": "user", "session_id": "s"}"#)
        .file("load.json", r#"{"stats": {"totalRequests": 9}, "response": "OK", "p95": 3}"#)
        .file("job.log", format!("-----BEGIN CERTIFICATE-----\neJ{}\n", "Ab9+".repeat(20)))
        .file("stderr.log", "")
        .file("logo.png", [0x89, b'P', b'N', b'G', 0]);
    desk.is_unknown("no usage log");
    assert_eq!(desk.log("s.jsonl", &[claude::reply("s", "a", 1)]).counted().0, Some(1));
}

#[test]
fn a_path_that_gives_no_log_is_unknown_beside_one_that_does() {
    let desk = Desk::new().log("s.jsonl", &[claude::reply("s", "a", 1)]).file("notes.txt", "hello");
    for path in ["gone.jsonl", "logs/notes.txt", "logs/*.zst"] {
        let verdict = desk.estimate(&format!("--usage logs/s.jsonl --usage {path}"));
        assert!(verdict["breaches"][0]["message"].as_str().unwrap().starts_with(path), "{verdict}");
    }
    assert_eq!(desk.estimate("--usage logs logs/*.jsonl logs/s.jsonl")["spend"]["calls"], 1);
}

#[test]
fn a_log_of_countless_models_is_refused() {
    let call = |n| with(claude::reply("s", &format!("{n}"), 1), "/message/model", format!("m{n}"));
    Desk::new()
        .log("s.jsonl", &(0..201).map(call).collect::<Vec<_>>())
        .is_unknown("models in one source of usage is over the limit of 200");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_edit_makes_a_reader_panic(
        sample in prop::sample::select(samples()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), r#"[\[\]{}",:\n0-9-]|18446744073709551615"#), 1..4),
    ) {
        let mut text = sample.1;
        for (at, insert) in edits {
            let at = at.index(text.len());
            text.replace_range(at..=at, &insert);
        }
        let _ = summarise("log", text.as_bytes());
    }

    #[test]
    fn the_order_and_repetition_of_lines_change_nothing(
        replies in prop::collection::vec((0..6_u8, 1..99_u64), 1..20).prop_shuffle(),
    ) {
        let log: Vec<_> = replies.iter().map(|(id, n)| claude::reply("s", &id.to_string(), *n)).collect();
        let largest = |id| replies.iter().filter(|reply| reply.0 == id).map(|reply| reply.1).max();
        let read = summary(lines(&log).as_bytes());
        prop_assert_eq!(&read["calls"], (0..6).filter_map(largest).count());
        prop_assert_eq!(&read["output_tokens"], (0..6).filter_map(largest).sum::<u64>());
    }
}
