//! GC logs, on fixtures whose figures are worked out on paper.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Answer, Ask, fixture, fixture_text, open, seeded, try_open};

const MS: i64 = 1_000_000;
const MIB: i64 = 1 << 20;

fn hotspot() -> String {
    fixture_text("hotspot.log")
}

#[test]
fn only_pauses_count_as_time_paused() {
    let answer = open(hotspot()).answer();
    assert_eq!(
        answer.cells("gc.summary", "share total count p50 p99 max cpu"),
        json!([[0.05, 500 * MS, 5, 10 * MS, 400 * MS, 400 * MS, 60 * MS]])
    );
    assert_eq!(
        answer.cells("gc.collections", "pid number kind cause start pause"),
        json!([
            [null, 0, "Pause Young", "G1 Evacuation Pause", 1000 * MS, 10 * MS],
            [null, 1, "Pause Young", "G1 Humongous Allocation", 2610 * MS, 400 * MS],
            [null, 2, "Concurrent cycle", "", 3496 * MS, 5 * MS],
            [null, 3, "Pause Full", "System.gc()", 4925 * MS, 85 * MS],
        ])
    );
    assert_eq!(answer.cells("gc.concurrent", "name total"), json!([["Concurrent Mark Cycle", 1000 * MS]]));
    assert_eq!(answer.cells("gc.safepoints", "name total"), json!([["G1CollectForAllocation", 10_500_000]]));
    assert_eq!(answer.sum("spans.by_name", "total"), 500 * MS);
    // The heap grows by 40 + 10 + 10 + 10 MiB from 1.01 s to 5.01 s.
    let rate = answer.rows("gc.summary")[0]["allocation_rate"].as_f64().unwrap();
    assert!((rate - 17.5 * MIB as f64).abs() < 1e-3, "{rate}");
    assert_eq!(answer.last_y("gc.cumulative_time"), 500e6);
    assert_eq!(answer.last_y("gc.cumulative_count"), 5.0);
}

#[test]
fn a_range_takes_the_part_of_a_pause_inside_it() {
    let answer = open(hotspot()).between(2910 * MS, 3910 * MS);
    assert_eq!(answer.cells("gc.summary", "share total count max"), json!([[0.105, 105 * MS, 3, 400 * MS]]));
    assert_eq!(answer.cells("gc.phases", "name count"), json!([["Evacuate Collection Set", 1], ["Other", 1]]));
}

#[test]
fn the_worst_pause_opens_beside_a_typical_one() {
    let answer = open(hotspot()).answer();
    assert_eq!(answer.cells("gc.compared", "role number cpu"), json!([["Worst", 1, 40 * MS], ["Typical", 0, 20 * MS]]));
    assert_eq!(
        answer.cells("gc.pause_phases", "name depth elapsed typical"),
        json!([
            ["Evacuate Collection Set", 0, 100 * MS, 8 * MS],
            ["Object Copy (slowest worker)", 1, null, 7 * MS],
            ["Other", 0, 2 * MS, MS],
            ["In no phase", 0, 298 * MS, MS],
        ])
    );
    assert!(answer.notes().contains("mostly spent off the CPU: it used 40.0 ms of 400.0 ms"));
    assert!(answer.findings().concat().contains("The longest pause takes 400.0 ms: GC 1,"));

    let full = open(hotspot()).choosing(&[("gc.pause", "3")]);
    assert_eq!(
        full.cells("gc.pause_phases", "name depth elapsed"),
        json!([
            ["Phase 1: Mark live objects", 0, 60 * MS],
            ["Phase 1: Weak Processing", 1, 5 * MS],
            ["In no phase", 0, 25 * MS]
        ])
    );
    assert!(!full.notes().contains("off the CPU"));
}

#[test]
fn a_coarse_cpu_clock_raises_no_alarm() {
    let log = "[1.0s] GC(0) Pause Young (x) 2M->1M(4M) 9.000ms\n[1.0s] GC(0) User=0.00s Sys=0.00s Real=0.01s\n";
    let answer = open(log).answer();
    assert!(!(answer.notes() + &answer.findings().concat()).contains("off the CPU"));
}

#[test]
fn what_is_missing_is_named_with_its_flag() {
    let untimed = open("GC(0) Pause Young (x) 2M->1M(4M) 9.000ms").answer();
    assert_eq!(untimed.cells("gc.summary", "share total"), json!([[null, 9 * MS]]));
    assert_eq!(untimed.cells("gc.collections", "start"), json!([[null]]));
    assert!(untimed.notes().contains("has no times") && untimed.notes().contains("uptime"));
    assert!(untimed.notes().contains("This log has no phases. -Xlog:gc*"));

    let brief = open("[1.0s][info][gc] GC(0) Garbage Collection (Warmup) 16M(12%)->12M(9%)").answer();
    assert_eq!(brief.cells("gc.summary", "share total count"), json!([[null, null, null]]));
    assert_eq!(brief.rules()[0], "data.no_pauses");
    brief.assert_warns_of("-Xlog:gc*");

    let ark = open(fixture_text("ark.log").lines().next().unwrap()).answer();
    assert!(ark.notes().contains("--log-detailed-gc-info-enabled=true"));
}

#[test]
fn decimal_commas_and_other_output_change_no_figure() {
    let expected = open(hotspot()).answer().rows("gc.collections");
    let commas = hotspot().replace(".0", ",0").replace(".5", ",5").replace(".9", ",9");
    let mixed = "{\"msg\":\"up\"}\n".repeat(9000) + &hotspot().replace("\n[3", "\n[worker] Pause Young 5.0ms\nok [3");
    assert_eq!(open(commas).answer().rows("gc.collections"), expected);
    assert_eq!(open(mixed).answer().rows("gc.collections"), expected);
}

#[test]
fn a_json_trace_may_quote_a_gc_log() {
    let quoted = json!({"log": hotspot().lines().chain(fixture_text("ark.log").lines()).collect_vec()});
    let trace =
        format!("{{\"about\":{quoted:#},\n\"traceEvents\":[{{\"ph\":\"X\",\"name\":\"a\",\"ts\":1,\"dur\":1}}]}}");
    assert_eq!(open(trace).source().format, "chrome-json");
}

#[test]
fn a_restart_is_laid_after_the_run_before() {
    // A run that equals the first would be a copy.
    let other = hotspot().replace(".000ms", ".001ms");
    for second in [other.clone(), other.lines().skip(1).join("\n") + "\n"] {
        let answer = open(hotspot() + &second).answer();
        let runs = answer
            .rows("gc.collections")
            .into_iter()
            .map(|row| (row["run"].clone(), row["start"].as_i64() >= Some(10_000 * MS)));
        assert_eq!(runs.dedup_with_count().collect_vec(), [(4, (json!(1), false)), (4, (json!(2), true))]);
        assert_eq!(answer.cells("gc.summary", "total"), json!([[1000 * MS + 5000]]));
    }
}

#[test]
fn unrelated_logs_are_separate_runs() {
    let (first, second) = (hotspot(), hotspot().replace("400.000ms", "900.000ms"));
    let answer = try_open(&[("a", first.as_bytes()), ("b", second.as_bytes())]).unwrap().answer();
    assert_eq!(answer.cells("gc.summary", "share"), json!([[0.1]]));
    assert_eq!(answer.sum("gc.collections", "pause"), 1500 * MS);
}

#[test]
fn ark_has_three_pauses_and_two_times() {
    let answer = open(fixture("ark.log")).answer();
    assert_eq!(answer.0["source"]["duration_ns"], 2000 * MS);
    assert_eq!(
        answer.cells("gc.collections", "number kind cause pause pauses heap_before heap_after"),
        json!([
            [1, "YOUNG", "Young", 4 * MS, 1, 24 * MIB, 20 * MIB],
            [2, "TENURED", "Threshold", 4 * MS, 3, 24 * MIB, 22 * MIB]
        ])
    );
    assert_eq!(answer.sum("gc.concurrent", "total"), 26 * MS);
    let run_gc = |table| answer.rows(table).into_iter().filter(|row| row["name"] == "RunGC");
    let figures =
        |row: Value| json!([row["depth"], row["count"], row["mean"], row["max"], row["cpu_median"], row["cpu_min"]]);
    assert_eq!(run_gc("gc.phases").map(figures).collect_vec(), [json!([1, 2, 2_900_000, 3_900_000, 150_000, 100_000])]);
    assert_eq!(run_gc("gc.phases_by_mode").map(|row| row["mode"].clone()).collect_vec(), ["young", "tenured"]);
}

#[test]
fn ark_is_read_under_every_prefix_and_by_process() {
    let (log, prefix) = (fixture_text("ark.log"), "[TID 000001] I/gc: ");
    let with = |other: &str| log.replace(prefix, other).replace(prefix.trim_end(), other);
    let (device, hilog) = (
        with("03-09 23:59:52.241  4120  4131 I Ark gc  : "),
        with("03-09 23:59:52.241    77  4131 I A0ff00/ArkEtsVm: gc: "),
    );
    let both = open(device.lines().interleave(hilog.lines()).join("\n")).answer();
    assert_eq!(both.cells("gc.collections", "pid number"), json!([[4120, 1], [4120, 2], [77, 1], [77, 2]]));
    for other in [device, hilog] {
        assert_eq!(open(other).answer().rows("gc.phases"), open(&log).answer().rows("gc.phases"));
    }
}

#[test]
fn a_cut_does_not_turn_milliseconds_into_minutes() {
    let log = fixture_text("ark.log");
    let answer = open(&log[..log.find("total: 30.000ms").unwrap() + 14]).answer();
    assert_eq!((answer.rows("gc.collections").len(), answer.problems()), (1, json!({"truncated": 1})));
}

#[test]
fn the_page_offers_the_markdown_with_names_as_text() {
    let log = fixture_text("ark.log").replace("RunGC", "<b>|");
    let answer = open(log).choosing(&[("gc.markdown_phases", "<b>|")]);
    let markdown = answer.block("gc.markdown")["text"].as_str().unwrap();
    assert!(markdown.contains("| stats | &lt;b&gt;\\| |") && markdown.contains("| max | 0.2 / 3.9 |"), "{markdown}");
}

#[test]
fn go_node_and_jdk8_give_pauses_and_heaps() {
    let collections =
        |name| open(fixture(name)).answer().cells("gc.collections", "number kind cause pause heap_before heap_after");
    assert_eq!(
        collections("go-gc.log"),
        json!([[1, "GC", "", 120_000, 4 * MIB, MIB], [2, "GC", "forced", 380_000, 6 * MIB, 2 * MIB]])
    );
    assert_eq!(
        collections("node-gc.log"),
        json!([
            [1, "Scavenge", "allocation failure", 1_250_000, 6 * MIB, 9 * MIB / 2],
            [2, "Mark-Compact", "testing", 20 * MS, 16 * MIB, 8 * MIB],
            [1, "Scavenge", "task", 500_000, 2 * MIB, MIB],
        ])
    );
    assert_eq!(
        collections("jdk8-gc.log"),
        json!([
            [1, "GC", "Allocation Failure", 10 * MS, 3 * MIB, 2 * MIB],
            [2, "Full GC", "System.gc()", 30 * MS, 2 * MIB, MIB]
        ])
    );
}

fn gc_tables(answer: &Answer) -> Vec<Vec<Value>> {
    ["gc.summary", "gc.collections", "gc.phases_by_mode", "gc.concurrent"].map(|id| answer.rows(id)).into()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_rotated_set_in_any_order_is_the_whole_log(
        cuts in prop::collection::btree_set(1..20usize, 1..4), order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
    ) {
        // Distinct times order the files, and the indented steps of a phase stay with it.
        let lines = hotspot().lines().filter(|line| !line.contains("[debug]")).enumerate()
            .map(|(index, line)| line.replacen("s]", &format!("{index:03}s]"), 1) + "\n").collect_vec();
        let bounds = [0].into_iter().chain(cuts.into_iter().filter(|&cut| cut < lines.len())).chain([lines.len()]);
        let files = bounds.tuple_windows().map(|(start, end)| lines[start..end].concat()).collect_vec();
        let files = order.iter().filter_map(|&index| Some(("gc.log", files.get(index)?.as_bytes()))).collect_vec();
        prop_assert_eq!(gc_tables(&try_open(&files).unwrap().answer()), gc_tables(&open(lines.concat()).answer()));
    }
}
