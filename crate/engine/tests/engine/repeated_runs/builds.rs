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
        ("a b c d e f g", 1, "has 7 steps against 8, and never builds “app”, which ends the baseline."),
        ("a b c d e f new", 1, "never builds “app”"),
        ("a b c d app", 1, "has 5 steps against 8. A build that fails or is incremental"),
        ("unity app", 0, "has 2 steps against 8."),
        ("a b c d e app", 0, ""),
        ("a b c d e f g renamed", 0, ""),
        ("a b c d e f g app test", 3, "Wall time"),
    ];
    let forms: [fn(Vec<u8>) -> Vec<u8>; 2] = [|it| it, |it| saved(&it, &Query::default())];
    for (build, form) in [ninja, bazel].into_iter().flat_map(|build| forms.map(|form| (build, form))) {
        for (steps, status, words) in cases {
            let [before, after] = [WHOLE, steps].map(|steps| vec![("run".to_owned(), form(build(steps)))]);
            let (answer, found) = judged(&before, &after, &[]);
            assert!(found.0 == status && found.1.contains(words), "{steps}: {found:?}");
            assert_eq!(answer.rules().contains(&"compare.fewer_steps"), status < 3 && !words.is_empty(), "{steps}");
        }
    }
}

#[test]
fn one_failed_build_among_many_stops_the_check() {
    let runs = |name, last| folder(name, [WHOLE, WHOLE, WHOLE, WHOLE, last].map(ninja));
    let (status, reasons) = judged(&runs("base", WHOLE), &runs("new", "a b c d e f g"), &[]).1;
    assert!(status == 1 && reasons.contains("5.json") && reasons.contains("never builds “app”"), "{reasons}");
}
