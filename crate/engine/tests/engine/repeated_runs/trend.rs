//! Where a level shifts.

use serde_json::json;
use tracedrop_engine::runs::{Reading, trend_of};
use tracedrop_report::Query;

use super::{Files, files_in, folder, program, try_side};
use crate::support::{Answer, corpus};

fn trend(files: &Files) -> Answer {
    let mut side = try_side(files, Some(Reading::Runs), &[]).unwrap();
    Answer(serde_json::to_value(trend_of(&mut side, &Query::default())).unwrap())
}

#[test]
fn a_shift_names_its_run_and_its_row() {
    // The tenth file must come after the ninth.
    let answer = trend(&folder("nightly", [program(9, [1.0; 3], 1), program(4, [1.0, 1.5, 1.0], 2)].concat()));
    assert_eq!(
        answer.cells("trend.changes", "name run"),
        json!([["Wall time", 10], ["Work time", 10], ["tokenize", 10]])
    );
    answer.assert_verdict("trend.shift", json!({"run": 10, "name": "tokenize"}));
    crate::support::assert_close(
        &answer.cells("trend.changes", "before after")[2],
        &json!([30e6, 45e6]),
        0.5e6,
        "levels",
    );
}

#[test]
fn steady_runs_and_few_runs_have_no_shift() {
    assert_eq!(trend(&folder("nightly", program(20, [1.0; 3], 1))).rules(), ["trend.steady"]);
    assert_eq!(trend(&folder("nightly", program(4, [1.0; 3], 1))).rules(), ["trend.too_few"]);
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_planted_regression_is_a_shift_on_an_idle_and_on_a_busy_machine() {
    for machine in ["runs", "runs-busy"] {
        let runs = ["base", "same", "slower"].map(|side| files_in(&corpus(&format!("planted/{machine}/{side}"))));
        let answer = trend(&folder("all", runs.concat().into_iter().map(|file| file.1)));
        answer.assert_verdict("trend.shift", json!({"run": 17, "name": "tokenize"}));
        assert!(answer.rows("trend.changes").iter().all(|row| row["run"] == 17), "{machine}");
    }
}
