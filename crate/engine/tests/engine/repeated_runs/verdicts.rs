//! What a comparison of repeated runs says, and what its gate does.

use serde_json::json;

use super::{Files, Noise, folder, judged, program, run};
use crate::support::{compared, list, open, spans};

const SAME: [f64; 3] = [1.0; 3];
const SLOWER: [f64; 3] = [1.0, 4.0 / 3.0, 1.0];

fn base(count: usize) -> Files {
    folder("base", program(count, SAME, 1))
}

fn other(count: usize, factors: [f64; 3]) -> Files {
    folder("new", program(count, factors, 2))
}

#[test]
fn medians_and_intervals_agree_with_a_worked_example() {
    let side = |name, times: [f64; 5]| folder(name, times.map(|time| run(&[("a", time)], ("", 0.0))));
    let (before, after) =
        (side("base", [100.0, 104.0, 98.0, 101.0, 97.0]), side("new", [110.0, 113.0, 109.0, 118.0, 111.0]));
    let (answer, status) = judged(&before, &after, &[]);
    // The 25 differences start with 5, 6, 7 and end with 18, 20, 21. The interval leaves out two at each end.
    let expected = json!([1_000_000, 1_110_000, "slower", 0.07, 0.18]);
    assert_eq!(answer.cells("compare.totals", "before after verdict low high")[0], expected);
    assert_eq!(answer.cells("compare.by_name", "self_before self_after verdict low high")[0], expected);
    assert_eq!((status.0, &answer.0["baseline"]["runs"]), (3, &json!(5)));
}

#[test]
fn a_total_whose_whole_interval_lies_past_the_limit_fails() {
    let side = |name, times: [f64; 6]| folder(name, times.map(|time| run(&[("a", time)], ("", 0.0))));
    // Five of the 36 differences are negative, so p is 0.041. The interval leaves out five at each end, and starts at +100.
    let before = side("base", [1000.0, 1005.0, 1010.0, 990.0, 980.0, 1400.0]);
    let after = side("new", [1300.0, 1310.0, 1320.0, 1330.0, 1340.0, 1500.0]);
    let (answer, status) = judged(&before, &after, &[]);
    answer.assert_verdict("compare.totals", json!({"verdict": "slower"}));
    assert_eq!(status.0, 3);
}

#[test]
fn the_number_of_runs_does_not_count_as_a_change() {
    for (before, after) in [(5, 8), (7, 8), (8, 5)] {
        let (answer, status) = judged(&base(before), &other(after, SAME), &[]);
        answer.assert_verdict("compare.totals", json!({"verdict": "same"}));
        assert_eq!((status, answer.alarms().len()), ((0, String::new()), 0));

        let (answer, status) = judged(&base(before), &other(after, SLOWER), &[]);
        answer.assert_verdict("compare.totals", json!({"verdict": "slower"}));
        assert_eq!(answer.cells("compare.by_name", "verdict"), json!([["slower"], ["same"], ["same"]]));
        assert!(status.0 == 3 && status.1.contains("“tokenize”"), "{status:?}");
    }
}

#[test]
fn regressions_come_before_larger_improvements() {
    let (answer, status) = judged(&base(8), &other(8, [0.5, 1.2, 1.0]), &[]);
    let expected = json!([["tokenize", "slower"], ["parse", "faster"], ["store", "same"]]);
    assert_eq!(answer.cells("compare.by_name", "name verdict"), expected);
    answer.assert_verdict("compare.totals", json!({"verdict": "faster"}));
    assert_eq!((status.0, &answer.0["findings"][1]["figures"]["name"]), (0, &json!("tokenize")));
}

/// Each run stalls once, for up to its own length.
fn busy(name: &str, tokenize: f64, seed: u64) -> Files {
    let mut noise = Noise(seed);
    let one = |stall: f64| {
        let steps = [("parse", 4000.0), ("tokenize", tokenize), ("store", 3000.0)];
        run(&steps.map(|(name, time)| (name, time * noise.factor(0.01))), ("tokenize", 1000.0 * stall))
    };
    folder(name, [0.0, 10.0, 25.0, 40.0, 50.0, 65.0, 80.0, 95.0].map(one))
}

#[test]
fn typical_durations_show_what_a_busy_machine_hides_in_the_totals() {
    let (answer, status) = judged(&busy("base", 3000.0, 1), &busy("new", 4000.0, 2), &[]);
    assert_eq!(answer.cells("compare.totals", "verdict basis"), json!([["unclear", "totals"], ["slower", "medians"]]));
    assert_eq!(answer.cells("compare.by_name", "name verdict basis")[0], json!(["tokenize", "slower", "medians"]));
    assert_eq!(status.0, 3);

    let (answer, status) = judged(&busy("base", 3000.0, 1), &busy("new", 3000.0, 2), &[]);
    answer.assert_verdict("compare.totals", json!({"verdict": "unclear"}));
    // The standard deviation is about 29% of the median, and 21 × (0.29 / 0.05)² is about 700.
    assert!((500..=1000).contains(&answer.verdict()["figures"]["runs_needed"].as_i64().unwrap()));
    assert!(status.0 == 0 && status.1.contains("too noisy"), "{status:?}");
}

#[test]
fn spans_that_two_tables_list_under_two_names_get_one_finding() {
    let side = |name, time: f64| {
        folder(name, (0..6).map(|number| run(&[("parse", 4000.0), ("step 1", time + f64::from(number))], ("", 0.0))))
    };
    let (answer, _) = judged(&side("base", 3000.0), &side("new", 4000.0), &[("spans.group_by", "folded")]);
    let changes = list(&answer.0["findings"]).iter().filter(|finding| finding["rule"] == "compare.change");
    assert_eq!(changes.map(|finding| &finding["figures"]["name"]).collect::<Vec<_>>(), ["step N"]);
}

#[test]
fn a_filter_gates_on_the_kept_spans_alone() {
    let status = |kept, factors| judged(&base(6), &other(6, factors), &[("spans.keep", kept)]).1.0;
    assert_eq!([status("tokenize", SLOWER), status("parse", SLOWER), status("store", [0.8, 1.0, 1.1])], [3, 0, 3]);
    assert_eq!([status("tokenise", SLOWER), status("tokenise", [1.0; 3])], [1, 1]);
}

#[test]
fn too_few_runs_are_never_called_slower_but_fail_if_they_do_not_overlap() {
    let (answer, status) = judged(&base(3), &other(3, SLOWER), &[]);
    answer.assert_verdict("compare.totals", json!({"verdict": "unclear", "runs_needed": 5}));
    assert_eq!(status.0, 3);
    let mixed = folder("new", [program(2, SLOWER, 2), program(1, [0.9; 3], 3)].concat());
    assert_eq!(judged(&base(3), &mixed, &[]).1.0, 0);
}

#[test]
fn one_run_per_side_does_not_call_a_small_change_slower() {
    let answer = compared(open(spans("1 a 0 1000; 1 b 1000 4")), open(spans("1 a 0 1070; 1 b 1070 8")), &[]);
    assert_eq!(answer.cells("compare.by_name", "cause"), json!([[""], [""]]));
    assert_eq!(answer.rules(), ["compare.totals"]);
}

#[test]
fn an_outlier_is_pointed_out_and_changes_no_verdict() {
    let after = folder("new", [program(7, SAME, 2), program(1, [1.5; 3], 3)].concat());
    let (answer, status) = judged(&base(8), &after, &[]);
    answer.assert_finds("compare.outliers", json!({"count": 1}));
    assert_eq!((status.0, &answer.block("compare.runs")["marked"]), (0, &json!([[15, 2]])));
    judged(&base(8), &other(8, SAME), &[]).0.assert_silent("compare.outliers");
}

#[test]
fn a_slowdown_of_everything_blames_no_row() {
    let (answer, status) = judged(&base(8), &other(8, [1.2; 3]), &[]);
    answer.assert_finds("compare.everything", json!({}));
    assert_eq!((status.0, answer.rules()), (3, vec!["compare.totals", "compare.everything"]));
    judged(&base(8), &other(8, [1.2, 1.2, 1.0]), &[]).0.assert_silent("compare.everything");
}

#[test]
fn one_broken_run_among_many_stops_the_gate() {
    let whole = program(1, SAME, 3).remove(0);
    for broken in [whole[..whole.len() / 2].to_vec(), Vec::new(), br#"{"traceEvents":[]}"#.to_vec()] {
        let (answer, status) = judged(&base(8), &folder("new", [program(7, SAME, 2), vec![broken]].concat()), &[]);
        assert!(status.0 == 1 && status.1.contains("new/8.json"), "{status:?}");
        assert_eq!(answer.rules()[0], "data.lost");
    }
}

#[test]
fn a_row_opens_to_both_distributions() {
    let side = |name, first: f64| folder(name, (0..5).map(|it| run(&[("a", first + f64::from(it))], ("", 0.0))));
    let row = [("compare.table", "compare.by_name"), ("compare.row", "a")];
    let (answer, _) = judged(&side("base", 100.0), &side("new", 200.0), &row);
    let ends = |chart| {
        json!(
            list(&answer.block(chart)["boxes"])
                .iter()
                .map(|it| [&it["values"][0], &it["values"][4]])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(ends("compare.distribution"), json!([[1e6, 1.04e6], [2e6, 2.04e6]]));
    assert_eq!(ends("compare.medians"), json!([[1e5, 1.04e5], [2e5, 2.04e5]]));
}

#[test]
fn threads_and_files_match_by_name() {
    let trace = |tid: u32, dur: u32| {
        let name = json!({"ph": "M", "name": "thread_name", "pid": tid, "tid": tid, "args": {"name": "main"}});
        open(json!([name, {"ph": "X", "name": "a", "pid": tid, "tid": tid, "ts": 0, "dur": dur}]).to_string())
    };
    let answer = compared(trace(10, 5), trace(77, 9), &[("spans.group_by", "thread")]);
    assert_eq!(answer.cells("compare.work", "name self_change"), json!([["main", 4000]]));

    let writing = |root: &str, bytes: u32| {
        let line = |file: &str, bytes| format!("7 1.0 write(3<{root}/{file}>, \"\"..., {bytes}) = {bytes} <0.1>\n");
        open(line("a/out", bytes) + &line("b/out", 10))
    };
    let answer = compared(writing("/tmp/xkq", 100), writing("/home/ci/work", 300), &[]);
    let expected = json!([["/home/ci/work/a/out", 200], ["/home/ci/work/b/out", 0]]);
    assert_eq!(answer.cells("compare.io_files", "name bytes_change"), expected);
}

#[test]
fn gc_logs_and_profiles_get_verdicts_too() {
    let log = |pause: f64| {
        (0..20)
            .map(|it| format!("[{it}.500s][info][gc] GC({it}) Pause Young 9M->1M(9M) {pause:.3}ms\n"))
            .collect::<String>()
    };
    let logs = |name, pause: f64| folder(name, (0..6).map(|it| log(pause + f64::from(it) / 10.0).into_bytes()));
    let (answer, status) = judged(&logs("base", 10.0), &logs("new", 13.0), &[]);
    assert_eq!(answer.cells("compare.gc_by_kind", "name verdict"), json!([["Pause Young", "slower"]]));
    assert_eq!(status.0, 3);

    let stacks =
        |line: u32, hot: u32| format!("main;hash (app.js:{line}:1) {hot}\nmain;load {}\n", 300 + hot % 3).into_bytes();
    let profiles = |name, line, hot: u32| folder(name, (0..6).map(|it| stacks(line, hot + it)));
    let (answer, _) = judged(&profiles("base", 3, 500), &profiles("new", 9, 700), &[]);
    let expected = json!(["hash (app.js:9)", 200, 200, "slower"]);
    assert_eq!(answer.cells("compare.functions", "function self_change total_change verdict")[0], expected);
    answer.assert_verdict("compare.change", json!({"name": "hash (app.js:9)"}));
}

#[test]
fn three_times_the_requests_with_the_same_share_of_failures_are_no_regression() {
    let side = |name, count: u64| {
        let request = |n: u64| {
            let tags = if n.is_multiple_of(10) { json!({"error": "refused"}) } else { json!({}) };
            json!({"traceId": format!("{:032x}", n + 1), "id": "1", "name": "get", "kind": "SERVER", "tags": tags,
                "timestamp": 1_780_000_000_000_000 + n * 100_000, "duration": 10_000 + n % 5})
        };
        let run =
            |k: u64| json!(Vec::from_iter((k * 1000..).take(count as usize).map(request))).to_string().into_bytes();
        folder(name, (0..5).map(run))
    };
    let (answer, status) = judged(&side("before", 100), &side("after", 300), &[]);
    assert_eq!(answer.cells("compare.requests_failures", "failed_before failed_after"), json!([[0.1, 0.1]]));
    assert_eq!((answer.alarms().len(), status.0), (0, 0));
}

#[test]
fn a_row_that_is_too_small_for_a_verdict_is_named_if_it_explains_the_change_of_the_total() {
    let side = |name, small: f64| {
        let steps = |k: f64| [("a", 300.0 + k), ("b", 300.0 - k), ("c", 300.0 + k), ("small", small + k)];
        folder(name, (0..5).map(|k| run(&steps(f64::from(k)), ("", 0.0))))
    };
    let (answer, _) = judged(&side("base", 20.0), &side("new", 120.0), &[]);
    assert_eq!(answer.cells("compare.by_name", "name verdict")[0], json!(["small", "unclear"]));
    answer.assert_verdict("compare.totals", json!({"verdict": "slower", "suspect": "small"}));
    let (answer, _) = judged(&side("base", 20.0), &side("new", 21.0), &[]);
    answer.assert_verdict("compare.totals", json!({"verdict": "same", "suspect": null}));
}

#[test]
fn with_one_run_per_side_a_tiny_change_is_not_named_beside_a_large_one() {
    let names = |shrunk: f64| {
        let sides = [[20_000.0, 3000.0], [40_000.0, 3000.0 - shrunk]];
        let [before, after] = sides
            .map(|[parse, store]| crate::support::open(super::run(&[("parse", parse), ("store", store)], ("", 0.0))));
        let answer = crate::support::compared(before, after, &[]);
        answer.rules().iter().filter(|&&rule| rule == "compare.change").count()
    };
    assert_eq!([names(900.0), names(1100.0)], [1, 2]);
}

#[test]
fn a_tiny_change_of_work_is_not_blamed_for_a_long_wait() {
    let names_work = |work_after: f64| {
        let of_viztracer = |steps: &[(&str, f64)]| {
            let events = String::from_utf8(run(steps, ("", 0.0))).unwrap();
            format!(r#"{{"traceEvents": {events}, "viztracer_metadata": {{"version": "1.0.0"}}}}"#).into_bytes()
        };
        let side = |name, wait: f64, work: f64| {
            folder(name, (0..6).map(f64::from).map(|n| of_viztracer(&[("time.sleep", wait + n), ("check", work + n)])))
        };
        let (answer, _) = judged(&side("base", 4000.0, 50.0), &side("new", 8000.0, work_after), &[]);
        answer.findings().iter().any(|text| text.contains("“check”"))
    };
    assert_eq!([240.0, 260.0].map(names_work), [false, true]);
}

#[test]
fn the_limit_also_covers_an_endpoint_that_is_not_the_main_one() {
    use crate::links::otlp::{SERVER, requests, span};
    // Of 100 requests, `count` search. The others list, and take 100 ms.
    let run = |count: i64, search: i64| {
        let root = |trace, name, time| vec![span(trace, (1, 0), name, SERVER, (0, time))];
        requests(100, |it| if it < count { root(it, "search", search) } else { root(it, "list", 100) }).into_bytes()
    };
    let status = |count, runs: i64, search: i64| {
        let [before, after] = [100, search].map(|time| folder("runs", (0..runs).map(|it| run(count, time + it))));
        judged(&before, &after, &[]).1
    };
    assert_eq!(
        status(20, 1, 150),
        (3, "Median latency: “api: search” went from 100 ms to 150 ms (slower).".to_owned())
    );
    assert_eq!(
        [status(19, 1, 150), status(20, 1, 115), status(20, 6, 115), status(20, 6, 104)].map(|it| it.0),
        [0, 0, 3, 0]
    );
}
