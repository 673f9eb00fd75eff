use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::{Desk, lines, with};

const FALLBACK: &str =
    "budgets: {usd: 9}\nprices: {fallback: {usd_per_mtok: {input: 1, output: 2}}}";

/// Of `n` calls: each has 40 input, 60 read and 20 output.
fn usage(n: u64) -> Value {
    json!({"input_tokens": 100 * n, "cached_input_tokens": 60 * n, "output_tokens": 20 * n,
        "reasoning_output_tokens": 5 * n})
}

fn event(total: u64, last: u64) -> Value {
    json!({"type": "event_msg", "payload": {"type": "token_count",
        "info": {"total_token_usage": usage(total), "last_token_usage": usage(last)}}})
}

pub fn rollout(meta: Value, events: &[(u64, u64)]) -> Vec<Value> {
    let start = [
        json!({"type": "session_meta", "payload": meta}),
        json!({"type": "turn_context", "payload": {"model": "gpt-5.5"}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": null}}),
    ];
    start.into_iter().chain(events.iter().map(|(total, last)| event(*total, *last))).collect()
}

pub fn exec(thread: &str, totals: &[u64]) -> Vec<Value> {
    let turns = totals.iter().flat_map(|total| {
        [json!({"type": "turn.started"}), json!({"type": "turn.completed", "usage": usage(*total)})]
    });
    [json!({"type": "thread.started", "thread_id": thread})].into_iter().chain(turns).collect()
}

#[test]
fn a_repeated_event_is_one_call() {
    let log = rollout(json!({"id": "t"}), &[(1, 1), (1, 1), (3, 2), (3, 2)]);
    assert_eq!(Desk::new().log("r.jsonl", &log).counted(), (Some(2), [120, 0, 180, 60]));
}

#[test]
fn forks_and_sub_agents_do_not_count_what_they_replay() {
    let spawned =
        json!({"id": "c", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "b"}}}});
    let desk = Desk::new()
        .log("1.jsonl", &rollout(spawned, &[(1, 1), (2, 1), (4, 2), (5, 1)]))
        .log(
            "2.jsonl",
            &rollout(json!({"id": "b", "forked_from_id": "a"}), &[(1, 1), (2, 1), (4, 2)]),
        )
        .log("3.jsonl", &rollout(json!({"id": "a", "source": "cli"}), &[(1, 1), (2, 1), (3, 1)]));
    assert_eq!(desk.counted(), (Some(5), [240, 0, 360, 120]));
}

#[test]
fn a_fork_without_its_parent_counts_all_and_says_so() {
    let fork = rollout(json!({"id": "b", "forked_from_id": "a"}), &[(1, 1), (2, 1)]);
    let cost = Desk::new().log("r.jsonl", &fork).cost();
    assert_eq!(cost["calls"], 2);
    assert!(cost["notes"][0].as_str().unwrap().contains("parent"));
}

#[test]
fn unrelated_sessions_with_equal_figures_both_count() {
    let log = |id| rollout(json!({"id": id}), &[(1, 1)]);
    let desk = Desk::new()
        .log("a.jsonl", &log("a"))
        .log("b.jsonl", &log("b"))
        .log("copy.jsonl", &log("b"));
    assert_eq!(desk.counted().0, Some(2));
}

#[test]
fn a_usage_record_counts_only_for_a_compaction_that_no_event_covers() {
    let record = |id, n| json!({"type": "token_usage_record", "payload": {"response_id": id, "usage": usage(n)}});
    let compacted = |id| json!({"type": "compacted", "payload": {"compaction_response_id": id}});
    let mut log = rollout(json!({"id": "t"}), &[(1, 1), (3, 2)]);
    log.extend([record("a", 1), record("b", 2), compacted("b"), record("c", 7), compacted("c")]);
    assert_eq!(Desk::new().log("r.jsonl", &log).counted(), (Some(3), [400, 0, 600, 200]));
}

#[test]
fn the_service_tier_changes_the_price() {
    for (tier, usd) in [("default", "0.00083"), ("priority", "0.002075"), ("flex", "0.000415")] {
        let mut log = rollout(json!({"id": "t"}), &[]);
        let settings =
            json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}});
        log.extend([json!({"type": "event_msg", "payload": settings}), event(1, 1)]);
        assert_eq!(Desk::new().log("r.jsonl", &log).cost()["usd"], usd);
    }
}

#[test]
fn a_compressed_rollout_is_read_to_its_last_frame() {
    let log = rollout(json!({"id": "t"}), &[(1, 1), (2, 1)]);
    let frame = |part| compress_to_vec(lines(part).as_bytes(), CompressionLevel::Fastest);
    let packed = [frame(&log[..4]), frame(&log[4..])].concat();
    assert_eq!(Desk::new().file("r.jsonl.zst", &packed).counted().0, Some(2));
    Desk::new().file("r.jsonl.zst", &packed[..packed.len() - 9]).is_unknown("r.jsonl.zst");
}

#[test]
fn exec_gives_a_running_total_and_needs_a_fallback_rate() {
    Desk::new().log("out.jsonl", &exec("t", &[1, 3])).is_unknown("not named");
    let priced = Desk::under(FALLBACK);
    assert_eq!(priced.log("out.jsonl", &exec("t", &[1, 3])).counted(), (None, [120, 0, 180, 60]));
}

#[test]
fn the_rollout_stands_in_for_the_exec_output_of_its_thread() {
    let mut failed = exec("t", &[1]);
    failed.extend([json!({"type": "turn.started"}), json!({"type": "turn.failed"})]);
    let desk = Desk::new().log("out.jsonl", &failed);
    desk.is_unknown("not named");
    let desk = desk.log("r.jsonl", &rollout(json!({"id": "t"}), &[(1, 1), (2, 1)]));
    assert_eq!(desk.counted(), (Some(2), [80, 0, 120, 40]));
}

#[test]
fn a_rollout_with_replies_and_no_counts_is_not_free() {
    let mut log = rollout(json!({"id": "t"}), &[]);
    log.push(json!({"type": "response_item", "payload": {"type": "message", "role": "assistant"}}));
    Desk::new().log("r.jsonl", &log).is_unknown("no token counts");
}

fn payload(kind: &str, payload: Value) -> Value {
    json!({"type": kind, "payload": payload})
}

fn own_record(thread: &str, total: u64) -> Value {
    let record = json!({"thread_id": thread, "response_id": format!("{thread}{total}"),
        "usage": usage(1), "thread_token_usage": usage(total)});
    payload("token_usage_record", record)
}

#[test]
fn a_tier_without_a_price_is_unknown() {
    for (tier, why) in [("ultrafast", "fast mode"), ("new", "service tier")] {
        let settings =
            json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}});
        let log =
            [rollout(json!({"id": "t"}), &[]), vec![payload("event_msg", settings), event(1, 1)]];
        Desk::new().log("r.jsonl", &log.concat()).is_unknown(why);
    }
}

#[test]
fn a_forks_output_does_not_count_its_parent_again() {
    let desk = Desk::new()
        .log("a.jsonl", &rollout(json!({"id": "a"}), &[(1, 1), (2, 1)]))
        .log("b.jsonl", &rollout(json!({"id": "b", "forked_from_id": "a"}), &[(3, 1)]))
        .log("out-a.jsonl", &exec("a", &[2]))
        .log("out-b.jsonl", &exec("b", &[3]));
    assert_eq!(desk.counted(), (Some(3), [120, 0, 180, 60]));
}

#[test]
fn a_thread_without_its_rollout_is_unknown_beside_another() {
    let beside = |other: Vec<Value>| {
        Desk::under(FALLBACK).log("a.jsonl", &other).log("b.jsonl", &exec("b", &[3]))
    };
    beside(exec("a", &[2])).is_unknown("may be a fork");
    beside(rollout(json!({"id": "a"}), &[(1, 1)])).is_unknown("may be a fork");
    beside(rollout(json!({"id": "c", "parent_thread_id": "b"}), &[(1, 1)])).is_unknown("fork");
    assert_eq!(beside(exec("a", &[3])).counted().1, [240, 0, 360, 120]);
    assert_eq!(beside(exec("b", &[1])).counted().1, [120, 0, 180, 60]);
}

#[test]
fn two_forks_count_what_they_replay_of_a_missing_parent_once() {
    let fork = |id, last| rollout(json!({"id": id, "forked_from_id": "a"}), &[(1, 1), last]);
    let desk = Desk::new().log("b.jsonl", &fork("b", (2, 1))).log("c.jsonl", &fork("c", (3, 2)));
    assert_eq!(desk.counted(), (Some(3), [160, 0, 240, 80]));
}

#[test]
fn a_sub_agents_own_call_is_no_replay_even_with_its_parents_figures() {
    let mut child = rollout(json!({"id": "b", "parent_thread_id": "a"}), &[]);
    child.extend([own_record("b", 1), event(1, 1)]);
    let desk = Desk::new().log("a.jsonl", &rollout(json!({"id": "a"}), &[(1, 1)]));
    assert_eq!(desk.log("b.jsonl", &child).counted().0, Some(2));
}

#[test]
fn a_sub_agent_is_missing_until_its_rollout_is_given() {
    let spawn = json!({"type": "collab_tool_call", "receiver_thread_ids": ["b"]});
    let output = [exec("a", &[1]), vec![json!({"type": "item.completed", "item": spawn})]].concat();
    let started = json!({"type": "item_completed", "item": {"type": "SubAgentActivity", "agent_thread_id": "b"}});
    let parent =
        [rollout(json!({"id": "a"}), &[(1, 1)]), vec![payload("event_msg", started)]].concat();
    for log in [&output, &parent] {
        let desk = Desk::under(FALLBACK).log("a.jsonl", log);
        desk.lacks("sub-agent");
        let desk = desk.log("parent.jsonl", &parent);
        desk.log("b.jsonl", &rollout(json!({"id": "b"}), &[(1, 1)])).whole();
    }
}

#[test]
fn a_review_is_counted_from_the_thread_that_did_it() {
    let reply = payload("response_item", json!({"type": "message", "role": "assistant"}));
    let reviewer = json!({"id": "b", "parent_thread_id": "a", "source": {"subagent": "review"}});
    let desk = Desk::new()
        .log("out.jsonl", &exec("a", &[0]))
        .log("a.jsonl", &[rollout(json!({"id": "a"}), &[]), vec![reply]].concat())
        .log("b.jsonl", &rollout(reviewer, &[(1, 1), (2, 1)]));
    assert_eq!(desk.whole()["calls"], 2);
}

#[test]
fn a_rollout_in_the_middle_of_a_turn_counts_the_call_whose_tool_still_runs() {
    let task = |kind| payload("event_msg", json!({"type": kind}));
    let mut log = rollout(json!({"id": "t"}), &[(1, 1)]);
    log.extend([task("task_started"), own_record("t", 2)]);
    let desk = Desk::new().log("r.jsonl", &log);
    desk.lacks("middle of a turn");
    assert_eq!(desk.counted().0, Some(2));
    log.extend([event(2, 1), task("task_complete")]);
    assert_eq!(desk.log("r.jsonl", &log).whole()["calls"], 2);
}

#[test]
fn a_web_search_has_a_fee_and_opening_a_page_has_none() {
    let search =
        payload("response_item", json!({"type": "web_search_call", "action": {"type": "search"}}));
    let mut log = rollout(json!({"id": "t"}), &[]);
    log.extend([search.clone(), with(search, "/payload/action/type", "open_page"), event(1, 1)]);
    assert_eq!(Desk::new().log("r.jsonl", &log).cost()["usd"], "0.01083");
}
