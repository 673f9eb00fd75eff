use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use charter::base::limits::{LOG_ENTRIES, LOG_LINES, LOG_RECORD, LOG_VALUES};
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::{assert_names, check, nested, small_change};
use crate::support::Run;

fn call(id: u64) -> String {
    format!(
        r#"{{"type":"assistant","sessionId":"s","message":{{"id":"m{id}","model":"claude-sonnet-4-5","usage":{{"input_tokens":1000,"output_tokens":1}}}}}}"#
    ) + "\n"
}

fn with_log(name: &str, content: impl AsRef<[u8]>) -> Run {
    let repo = small_change();
    check(repo.write(name, content), &["--usage", name])
}

/// One call and then 100 GiB of one byte, as zstd's run-length blocks.
fn zstd_bomb(byte: u8) -> Vec<u8> {
    let header = |size: usize, flags: usize| (size << 3 | flags).to_le_bytes()[..3].to_vec();
    let frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0x38];
    let runs = [header(1 << 17, 0b10), vec![byte]].concat().repeat(800 << 10);
    [frame, header(call(0).len(), 0), call(0).into(), runs, header(0, 1)].concat()
}

fn checkpoint(messages: u64) -> String {
    let history = vec![r#"{"type":"ai"}"#; messages as usize].join(",");
    format!(r#"{{"channel_values":{{"conversation_history":{{"a":[{history}]}}}}}}"#)
}

fn packed(json: &[u8]) -> String {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(json).unwrap();
    BASE64_STANDARD.encode(zlib.finish().unwrap())
}

#[test]
fn an_endless_line_is_refused() {
    let repo = small_change();
    std::os::unix::fs::symlink("/dev/zero", repo.path().join("a.jsonl")).unwrap();
    assert_names(&check(&repo, &["--usage", "a.jsonl"]), 1, LOG_RECORD);
}

#[test]
fn a_bomb_of_blank_lines_is_refused() {
    assert_names(&with_log("a.jsonl.zst", zstd_bomb(b'\n')), 1, LOG_LINES);
}

#[test]
fn a_record_of_countless_small_values_is_refused_packed_or_not() {
    let json = checkpoint(LOG_VALUES.max / 2 + 1);
    assert_names(&with_log("a.txt", packed(json.as_bytes())), 1, LOG_VALUES);
    assert_names(&with_log("a.json", json), 1, LOG_VALUES);
}

#[test]
fn depth_in_a_part_that_is_skipped_hides_no_tokens() {
    let deep = format!(r#""x":{},"usage":{{"input_tokens":90000000"#, nested("[", "]"));
    let log = call(0) + &call(1).replace(r#""usage":{"input_tokens":1000"#, &deep);
    assert!(with_log("a.jsonl", log).exits(1).stdout.contains("budget-credits"));
}

#[test]
#[ignore = "slow"]
fn large_bombs_of_one_line_are_refused() {
    assert_names(&with_log("a.jsonl.zst", zstd_bomb(b'a')), 1, LOG_RECORD);
    let mut json = checkpoint(1).into_bytes();
    json.resize(LOG_RECORD.max as usize + 1, b' ');
    assert_names(&with_log("a.txt", packed(&json)), 1, LOG_RECORD);
}

#[test]
#[ignore = "slow"]
fn large_logs_fit_or_are_refused() {
    let run = with_log("a.json", checkpoint(LOG_VALUES.max / 2 - 5));
    assert!(!run.exits(1).stdout.contains(LOG_VALUES.what));
    let calls: String = (0..=LOG_ENTRIES.max).map(call).collect();
    assert_names(&with_log("a.jsonl", calls), 1, LOG_ENTRIES);
}
