//! Where a level shifts.

use serde_json::json;
use tracedrop_engine::runs::{Reading, in_order_of_numbers, trend_of};
use tracedrop_report::Query;

use super::{Files, files_in, folder, program, try_side};
use crate::support::{Answer, corpus};

pub fn trend(files: &Files) -> Answer {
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
fn a_drift_is_no_shift_and_names_its_row() {
    for count in [12, 30] {
        // The row starts at 30 ms of 100, and ends at 90 ms.
        let runs = (0..count).flat_map(|run| program(1, [1.0, 1.0 + 2.0 * run as f64 / (count - 1) as f64, 1.0], run));
        let answer = trend(&folder("nightly", runs));
        assert_eq!((answer.rules(), &answer.verdict()["figures"]["name"]), (vec!["trend.drift"], &json!("tokenize")));
        crate::support::assert_close(&answer.verdict()["figures"]["growth"], &json!(0.6), 0.03, "growth");
    }
}

#[test]
fn a_step_in_the_last_two_runs_is_placed_at_its_own_run() {
    for late in [1, 2] {
        let answer = trend(&folder("nightly", [program(18, [1.0; 3], 1), program(late, [2.0; 3], 2)].concat()));
        assert_eq!((answer.rules(), &answer.verdict()["figures"]["run"]), (vec!["trend.late_rise"], &json!(19)));
    }
}

fn of_factors(factors: impl Iterator<Item = f64>) -> Answer {
    trend(&folder("nightly", factors.zip(1..).flat_map(|(factor, seed)| program(1, [factor; 3], seed))))
}

#[test]
fn a_step_shows_beside_a_drift() {
    let answer = of_factors((0..40).map(|run| 1.0 + 0.02 * f64::from(run) + if run >= 37 { 0.3 } else { 0.0 }));
    assert!(answer.rules().contains(&"trend.drift"), "{:?}", answer.findings());
    answer.assert_finds("trend.shift", json!({"run": 38}));
}

#[test]
fn a_late_rise_is_neither_a_return_to_normal_nor_a_shift_told_twice() {
    let ending = |last: &[f64]| of_factors([1.0; 10].iter().chain(last).copied());
    ending(&[0.5, 0.5, 1.0, 1.0]).assert_silent("trend.late_rise");
    assert_eq!(ending(&[1.4, 2.0, 2.0]).alarms().len(), 1);
}

#[test]
fn the_order_of_a_shell_yields_to_that_of_the_numbers() {
    let ordered = |paths: &str| {
        let paths = in_order_of_numbers(paths.split(' ').map(Into::into).collect());
        paths.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ordered("old/1.json old/10.json old/2.json new/10 new/9"),
        "old/1.json old/2.json old/10.json new/9 new/10"
    );
    assert_eq!(ordered("r10.json r1.json r2.json"), "r1.json r2.json r10.json");
    assert_eq!(ordered("b-1-f3a b-10-9bc b-2-a1e"), "b-1-f3a b-2-a1e b-10-9bc");
    for given in ["r3 r10 r2", "load-0.125 load-0.25 load-0.5", "c-123abc c-45def c-6fed"] {
        assert_eq!(ordered(given), given);
    }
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
