//! A build that failed or was incremental never passes a limit.

use serde_json::json;
use tracedrop_report::Query;

use super::saved::saved;
use super::{folder, judged};

/// Steps of 100 ms, one after another.
fn ninja(steps: &str) -> Vec<u8> {
    let line = |(at, name)| format!("{}\t{}\t0\t{name}\t{at:016x}\n", 100 * at, 100 * at + 100);
    ("# ninja log v7\n".to_owned() + &steps.split(' ').enumerate().map(line).collect::<String>()).into_bytes()
}

fn bazel(steps: &str) -> Vec<u8> {
    let span = |tid, cat, name, at| json!({"ph": "X", "tid": tid, "cat": cat, "name": name, "ts": 100_000 * at, "dur": 100_000});
    let events = steps.split(' ').enumerate().flat_map(|(at, name)| {
        let on_path = span(0, "critical path component", format!("action '{name}'"), at);
        [span(1, "action processing", name.to_owned(), at), on_path]
    });
    let events: Vec<_> = events.collect();
    json!({"otherData": {"build_id": "b", "output_base": "o"}, "traceEvents": events}).to_string().into_bytes()
}

const WHOLE: &str = "a b c d e f g app";

#[test]
fn a_part_of_the_baseline_cannot_be_judged() {
    let cases = [
        (WHOLE, 0, ""),
        ("a b c d e f g", 1, "has 7 steps against 8, and never builds “app”, which ends the other build."),
        ("a b c d e f new", 1, "never builds “app”"),
        ("a b c d app", 1, "has 5 steps against 8. A build that fails or is incremental"),
        ("unity app", 0, "has 2 steps against 8."),
        ("a b c d e f renamed g", 0, "never builds “app”. That step was removed or renamed"),
        ("a b c d e f g app test", 3, "Wall time"),
    ];
    let forms: [fn(Vec<u8>) -> Vec<u8>; 2] = [|it| it, |it| saved(&it, &Query::default())];
    for (build, form) in [ninja, bazel].into_iter().flat_map(|build| forms.map(|form| (build, form))) {
        for (steps, status, words) in cases {
            let [before, after] = [WHOLE, steps].map(|steps| vec![("run".to_owned(), form(build(steps)))]);
            let (answer, found) = judged(&before, &after, &[]);
            assert!(found.0 == status && found.1.contains(words), "{steps}: {found:?}");
            assert_eq!(
                answer.rules().contains(&"compare.fewer_steps"),
                status == 1 || steps.starts_with("unity"),
                "{steps}"
            );
        }
    }
}

#[test]
fn one_failed_build_among_many_stops_the_check() {
    let runs = |name, last| folder(name, [WHOLE, WHOLE, WHOLE, WHOLE, last].map(ninja));
    let (status, reasons) = judged(&runs("base", WHOLE), &runs("new", "a b c d e f g"), &[]).1;
    assert!(status == 1 && reasons.contains("5.json") && reasons.contains("never builds “app”"), "{reasons}");
}

#[test]
fn a_lost_step_and_a_short_baseline_get_a_warning_and_stop_nothing() {
    let judge = |before, after| judged(&folder("a", [ninja(before)]), &folder("b", [ninja(after)]), &[]);
    let (answer, (status, warnings)) = judge(WHOLE, "a b c d e app");
    assert!(
        status == 0 && warnings.contains("never builds “f”. That step was removed or renamed, or it failed."),
        "{warnings}"
    );
    answer.assert_silent("compare.fewer_steps");
    let (answer, (status, _)) = judge("a b c", WHOLE);
    assert_eq!((answer.rules()[0], status), ("compare.fewer_steps", 3));
}

#[test]
fn steps_of_no_length_were_not_built() {
    let up_to_date = (0..7).map(|n| format!("0\t0\t0\t{}\t{n:016x}\n", &WHOLE[2 * n..=2 * n])).collect::<String>();
    let log = format!("# ninja log v7\n{up_to_date}0\t100\t0\tapp\t7\n").into_bytes();
    for log in [saved(&log, &Query::default()), log] {
        let (status, reasons) = judged(&folder("a", [ninja(WHOLE)]), &folder("b", [log]), &[]).1;
        assert!(status == 1 && reasons.contains("has 1 step against 8"), "{reasons}");
    }
}

#[test]
fn a_trend_warns_of_a_failed_build() {
    let runs = folder("nightly", [[WHOLE; 4], ["a b c"; 4]].concat().into_iter().map(ninja));
    assert_eq!(super::trend::trend(&runs).rules()[0], "compare.fewer_steps");
}
