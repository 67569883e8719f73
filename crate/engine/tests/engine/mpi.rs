//! MPE logs, as text and as binary files that the tests lay out themselves.

mod rank_files;

use proptest::prelude::*;
use serde_json::json;

use crate::support::{Ask, fixture_text, open, open_in_chunks, refusal, seeded};

const S: i64 = 1_000_000_000;

fn straggler() -> String {
    fixture_text("straggler.clog2.log")
}

#[test]
fn a_straggler_is_named_and_waits_are_not_busy() {
    let answer = open(straggler()).answer();
    assert_eq!(
        answer.cells("mpi.ranks", "rank busy waiting"),
        json!([[2, 9 * S, S], [1, 2 * S, 8 * S], [0, S, 9 * S]])
    );
    assert_eq!(answer.rules()[0], "mpi.straggler");
    answer.assert_finds("mpi.straggler", json!({"rank": 2, "busy": 9 * S, "median": 3 * S / 2}));
    assert_eq!(
        answer.cells("mpi.by_state", "name total max_rank imbalance"),
        json!([["MPI_Barrier", 18 * S, 0, 1.5], ["solve block", 12 * S, 2, 2.25]])
    );
    assert_eq!(answer.cells("mpi.messages", "sender receiver count bytes"), json!([[1, 2, 1, 64]]));
    assert_eq!(answer.cells("mpi.solo_events", "name count"), json!([["checkpoint", 1]]));
    assert_eq!(answer.problems(), json!({"undefined_event": 1}));
}

#[test]
fn where_only_calls_are_logged_the_work_lies_between_them() {
    let log = straggler().replace("solve block", "MPI_Comm_rank");
    open(log).answer().assert_finds("mpi.straggler", json!({"rank": 2, "busy": 9 * S}));
}

#[test]
fn an_even_job_raises_no_alarm() {
    let log = straggler().replace("ts=9.", "ts=2.");
    assert!(!open(log).answer().rules().contains(&"mpi.straggler"));
}

#[test]
fn the_curve_and_the_series_follow_the_chosen_states_and_rank() {
    let mut engine = open(straggler());
    let all = engine.choosing(&[("mpi.states", "solve block")]);
    assert_eq!(all.block("mpi.time_counts")["text"], "0 0\n1.000000 1\n2.000000 2\n9.000000 3\n");
    assert_eq!(all.cells("mpi.milestones", "count t50 t100"), json!([[3, 2 * S, 9 * S]]));
    let one = engine.choosing(&[("mpi.rank", "2")]);
    assert_eq!(one.block("mpi.time_counts")["text"], "0 0\n9.000000 1\n10.000000 2\n");
    assert_eq!(one.last_y("mpi.cumulative"), 2.0);
}

/// A log in blocks of 256 bytes: one state, defined last, that rank 1 enters for each length in milliseconds.
pub fn binary(lengths: &[u8], is_big_endian: bool, is_finalized: bool) -> Vec<u8> {
    let flag = |value| if value { "TRUE " } else { "FALSE" };
    let (order, finalized) = (flag(is_big_endian), flag(is_finalized));
    let mut log =
        format!("CLOG-02.44\0is_big_endian=\0{order}\0is_finalzed=\0{finalized}\0block_size=\0{}\0", 256).into_bytes();
    log.resize(1024, 0);
    let ordered =
        |big: &[u8]| -> Vec<u8> { if is_big_endian { big.to_vec() } else { big.iter().rev().copied().collect() } };
    let record = |seconds: f64, kind: i32, body: &[i32]| {
        let integers =
            [0, 1, 0, kind].into_iter().chain(body.iter().copied()).flat_map(|it| ordered(&it.to_be_bytes()));
        ordered(&seconds.to_be_bytes()).into_iter().chain(integers).collect::<Vec<_>>()
    };
    let shift = [record(0.0, 11, &[]), ordered(&5f64.to_be_bytes())].concat();
    let states = lengths.iter().zip(0..).flat_map(|(&length, second)| {
        [record(f64::from(second), 5, &[600, 0]), record(f64::from(second) + f64::from(length) / 1000.0, 5, &[601, 0])]
    });
    let definition = [&record(0.0, 2, &[300, 600, 601, 0])[..], &[0; 24], b"work", &[0; 68]].concat();
    for next in [shift].into_iter().chain(states).chain([definition, record(1e8, 0, &[])]) {
        if log.len() % 256 + next.len() + 24 > 256 {
            log.extend(record(0.0, 1, &[]));
            log.resize(log.len().next_multiple_of(256), 0xee);
        }
        log.extend(next);
    }
    log
}

#[test]
fn only_an_unmerged_log_has_its_shift_applied() {
    for (is_finalized, origin) in [(true, 0), (false, 5 * S)] {
        assert_eq!(open(binary(&[1], false, is_finalized)).source().origin_ns, origin.to_string());
    }
}

#[test]
fn a_cut_or_damaged_log_says_so() {
    let mut log = binary(&[1; 9], true, true);
    assert_eq!(open(&log[..1024 + 100]).answer().problems(), json!({"truncated": 1, "undefined_event": 2}));
    log[1024 + 96 + 23] = 99;
    let answer = open(log).answer();
    assert_eq!((answer.problems(), answer.sum("spans.by_name", "count")), (json!({"damaged": 1}), 7));
}

#[test]
fn another_version_is_refused_by_name() {
    let mut log = binary(&[1], true, true);
    log[9] = b'3';
    for log in [log, straggler().replace("02.44", "02.43").into_bytes()] {
        assert!(refusal(log).contains("of version CLOG-02.43"));
    }
}

#[test]
fn a_last_line_counts_only_if_no_cut_could_change_it() {
    let whole = straggler();
    assert_eq!(open(whole.trim_end()).answer().tables(), open(&whole).answer().tables());
    for end in whole.find("ts=1.").unwrap()..whole.len() {
        let line_end = end + whole[end..].find('\n').unwrap();
        let answer = open(&whole[..end]).answer();
        if !whole[..end].ends_with('\n') && answer.problems()["truncated"].is_null() {
            assert_eq!(answer.tables(), open(&whole[..=line_end]).answer().tables(), "{end}");
        }
    }
}

#[test]
fn a_record_of_a_new_type_is_counted() {
    let answer = open(straggler() + "ts=10.000000 icomm=0 rank=0 thd=0 type=rma  et=1\n").answer();
    assert_eq!(answer.problems()["unknown_record"], 1);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_cut_of_a_binary_log_is_reported(is_finalized: bool, end: prop::sample::Index) {
        let log = binary(&[1; 9], true, is_finalized);
        prop_assert_eq!(&open(&log[..1024 + end.index(log.len() - 1024)]).answer().problems()["truncated"], 1);
    }

    #[test]
    fn states_come_back_in_either_byte_order(
        lengths in prop::collection::vec(any::<u8>(), 1..90), is_big_endian: bool, is_finalized: bool, chunk in 1..300usize,
    ) {
        let answer = open_in_chunks(&binary(&lengths, is_big_endian, is_finalized), chunk).unwrap().answer();
        let total: i64 = lengths.iter().map(|&length| i64::from(length) * 1_000_000).sum();
        prop_assert_eq!(answer.cells("mpi.by_rank", "name rank count total"), json!([["work", 1, lengths.len(), total]]));
        prop_assert_eq!(answer.problems(), json!({}));
    }
}
