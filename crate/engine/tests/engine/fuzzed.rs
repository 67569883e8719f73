//! What fuzzing found, cut down to its cause.

use serde_json::json;

use crate::support::{Ask, fixture, fixture_text, open, open_in_chunks};

#[test]
fn an_ark_phase_without_its_root_belongs_to_its_own_run() {
    let whole = fixture_text("ark.log");
    let lines: Vec<_> = whole.lines().collect();
    let restarted = format!("{whole}{}\n{}\n", lines[0], lines[3]);
    let counts = open(restarted).answer().cells("gc.phases", "count");
    assert_eq!(counts.as_array().unwrap().last().unwrap(), &json!([1]));
}

#[test]
fn an_etl_that_ends_inside_a_header_is_cut_however_it_is_pushed() {
    let etl = fixture("two-heaps.etl");
    let cut = [etl.repeat(4096 / etl.len() + 1), vec![0xff; 60]].concat();
    for size in [1, cut.len()] {
        assert_eq!(open_in_chunks(&cut, size).unwrap().answer().problems()["truncated"], 1);
    }
}

#[test]
fn a_go_run_that_goes_on_past_a_skip_lacks_no_collections() {
    let line = |(number, seconds): (u32, u32)| {
        format!("gc {number} @{seconds}.000s 1%: 1+2+1 ms clock, 1+0/0/0+1 ms cpu, 3->4->1 MB, 4 MB goal, 2 P\n")
    };
    let answer = open([(1, 1), (2, 2), (5, 3), (1, 0), (3, 4), (4, 5), (5, 6), (6, 7)].map(line).concat()).answer();
    assert_eq!((answer.problems(), answer.rows("gc.collections").len()), (json!({"interleaved_processes": 1}), 8));
}
