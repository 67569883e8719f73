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
