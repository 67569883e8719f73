//! The GC logs of JDK 8, for every collector. Expected values are read off the logs by hand.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Answer, Ask, fixture, fixture_text, open, seeded, try_open};

const MS: i64 = 1_000_000;
const KIB: i64 = 1024;

const BANNER: &str = "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on Oct  4 2025\n\
                      Memory: 4k page\nCommandLine flags: -XX:+PrintGC -XX:+UseG1GC\n";

fn young(stamp: &str) -> String {
    format!("{stamp}[GC (Allocation Failure)  30K->10K(90K), 0.0100000 secs]\n")
}

#[track_caller]
fn healthy(log: &str) -> Answer {
    let answer = open(log).answer();
    assert_eq!(answer.problems(), json!({}));
    answer
}

fn modes(log: &str) -> Vec<&'static str> {
    let engine = open(log);
    let pauses = engine.trace().gc.iter().flat_map(|run| run.pauses());
    pauses.map(|(_, pause)| pause.label.mode.map_or("", |mode| mode.name())).collect()
}

#[test]
fn a_recorded_cms_log_counts_the_young_pause_within_the_remark_once() {
    let answer = healthy(&fixture_text("jdk8-cms.log"));
    assert_eq!(
        answer.cells("gc.collections", "kind cause pause pauses cpu heap_before heap_after"),
        json!([
            ["GC", "Allocation Failure", 5_879_100, 1, 0, 8704 * KIB, 3778 * KIB],
            ["GC", "Allocation Failure", 10_661_100, 1, 10 * MS, 12482 * KIB, 6351 * KIB],
            ["Full GC", "System.gc()", 8_233_700, 1, 10 * MS, 11564 * KIB, 5700 * KIB],
            ["Concurrent cycle", "", 153_000 + 3_049_500, 2, 0, 5700 * KIB, 5700 * KIB],
            ["GC", "Allocation Failure", 12_033_100, 1, 10 * MS, 14404 * KIB, 9246 * KIB],
            ["GC", "Allocation Failure", 8_240_400, 1, 10 * MS, 17950 * KIB, 11661 * KIB],
            ["CMS Initial Mark", "", 409_300, 1, 0, 16724 * KIB, 16724 * KIB],
        ])
    );
    assert_eq!(answer.cells("gc.concurrent", "name count total")[0], json!(["CMS-concurrent-mark", 2, 2 * MS]));
}

#[test]
fn a_recorded_g1_log_gives_ids_and_safepoints() {
    let answer = healthy(&fixture_text("jdk8-g1.log"));
    assert_eq!(
        answer.cells("gc.collections", "number kind cause start"),
        json!([
            [0, "GC pause", "G1 Evacuation Pause", 0],
            [1, "Full GC", "System.gc()", 10 * MS],
            [2, "GC pause", "G1 Evacuation Pause", 23 * MS]
        ])
    );
    assert_eq!(answer.cells("gc.safepoints", "count total"), json!([[3, 7_999_100 + 9_185_000 + 12_751_700]]));
}

#[test]
fn g1_has_phases_sizes_and_a_cycle() {
    let log = "1.000: [GC pause (G1 Humongous Allocation) (young)1.001: [GC concurrent-cleanup-end, 0.0010000 secs]
 (initial-mark), 0.0200000 secs]
   [Parallel Time: 15.0 ms, GC Workers: 2]
      [GC Worker Start (ms): Min: 1000.1, Avg: 1000.1, Max: 1000.2, Diff: 0.1]
      [Object Copy (ms): Min: 9.0, Avg: 10.0, Max: 11.0, Diff: 2.0, Sum: 20.0]
      [Scan RS (ms):  1.5  2.5
       Min: 1.5, Avg: 2.0, Max: 2.5, Diff: 1.0, Sum: 4.0]
   [Other: 5.0 ms]
   [Eden: 2048.0K(2048.0K)->0.0B(1024.0K) Survivors: 0.0B->1024.0K Heap: 3.5M(8.0M)->1536.0K(1.0G)]
 [Times: user=0.03 sys=0.01, real=0.02 secs]
2.000: [GC concurrent-mark-end, 0.5000000 secs]
2.000: [GC remark 2.000: [Finalize Marking, 0.0010000 secs] 2.001: [GC ref-proc, 0.0010000 secs], 0.0040000 secs]
 [Times: user=0.01 sys=0.00, real=0.00 secs]
2.100: [GC cleanup 4M->3M(8M), 0.0010000 secs]
 [Times: user=0.00 sys=0.00, real=0.00 secs]
3.000: [GC pause (mixed) 3M->2M(8M), 0.0100000 secs]
 [Times: user=0.02 sys=0.00, real=0.01 secs]
";
    let answer = healthy(log);
    assert_eq!(
        answer.cells("gc.collections", "cause pause cpu heap_before heap_after heap_capacity"),
        json!([
            ["G1 Humongous Allocation", 20 * MS, 40 * MS, 3584 * KIB, 1536 * KIB, 1 << 30],
            ["", 5 * MS, 10 * MS, 4 << 20, 3 << 20, 8 << 20],
            ["", 10 * MS, 20 * MS, 3 << 20, 2 << 20, 8 << 20]
        ])
    );
    assert_eq!(answer.cells("gc.phases", "total"), json!([[15 * MS], [11 * MS], [2_500_000], [5 * MS]]));
    assert_eq!(modes(log), ["young", "tenured", "tenured", "mixed"]);
}

#[test]
fn a_failed_promotion_is_one_full_pause_with_its_own_cpu_time() {
    let log = "14,546: [GC 14,546: [ParNew (promotion failed): 30K->30K(30K), 0,1200000 secs]14,666: [CMS14,946: \
               [CMS-concurrent-mark: 0,470/0,600 secs] [Times: user=0,90 sys=0,00, real=0,60 secs]\n \
               (concurrent mode failure): 70K->45K(70K), 2,7000000 secs] 99K->45K(100K), [CMS Perm : 5K->5K(9K)], \
               2,8500000 secs] [Times: user=8,50 sys=0,06, real=2,85 secs]\n";
    let answer = healthy(log);
    assert_eq!(
        answer.cells("gc.collections", "kind cause pause cpu heap_before heap_after"),
        json!([["Full GC", "", 2850 * MS, 8560 * MS, 99 * KIB, 45 * KIB]])
    );
    assert_eq!((modes(log), answer.sum("gc.concurrent", "total")), (vec!["full"], 600 * MS));
}

#[test]
fn shenandoah_pauses_start_when_they_are_announced() {
    let answer = healthy(
        "1.000: [Pause Init Mark, start]\n    Using 2 of 2 workers for init marking\n1.002: [Pause Init Mark, 2.000 ms]\n\
         1.002: [Concurrent marking\n    Cancelling GC: Allocation Failure\n, 20.000 ms]\n\
         1.030: [Pause Degenerated GC (Mark) 60M->20M(64M), 7.500 ms]\n",
    );
    assert_eq!(
        answer.cells("gc.collections", "kind start pause"),
        json!([["Pause Init Mark", 0, 2 * MS], ["Pause Degenerated GC", 30 * MS, 7_500_000]])
    );
    assert_eq!(answer.sum("gc.concurrent", "total"), 20 * MS);
}

#[test]
fn every_kind_of_stamp_gives_the_time() {
    for [first, second] in [
        ["1.000: ", "3.500: "],
        ["1,000: #7: ", "3,500: #8: "],
        ["2026-03-29T01:59:59.000+0100: ", "2026-03-29T03:00:01.500+0200: "],
        ["2026-01-01T00:00:01.000+0000: 1.000: ", "2026-01-01T07:00:00.000+0000: 3.500: "],
        ["2026-01-01T00:00:01.000+0000: 1.000: ", "2026-01-01T00:00:03.500+0000: "],
        ["1.000: ", "3.4993.500: : "],
        ["1.000: ", "3.500: the program's own line\n"],
    ] {
        let answer = open(young(first) + &young(second)).answer();
        assert_eq!(answer.cells("gc.collections", "start"), json!([[0], [2500 * MS]]), "{second}");
    }
}

#[test]
fn a_banner_or_a_falling_uptime_starts_a_run_but_a_rotated_banner_does_not() {
    let runs = |log: String| -> Value {
        open(log).trace().gc.iter().map(|run| json!([run.name, run.follows, run.events.len()])).collect()
    };
    let (first, later) = (young("5.000: "), young("9.000: "));
    assert_eq!(runs(format!("{BANNER}{first}{BANNER}{later}")), json!([["G1", false, 1], ["G1", true, 1]]));
    assert_eq!(runs(format!("{later}{first}")), json!([["", false, 1], ["", true, 1]]));
    let rotated = format!("2026-01-01 00:00:06 GC log file created gc.log.1\n{BANNER}{later}");
    assert_eq!(runs(format!("{BANNER}{first}{rotated}")), json!([["G1", false, 2]]));
    assert_eq!(runs(rotated), json!([["", false, 1]]));
}

#[test]
fn records_that_are_not_understood_are_losses() {
    for (middle, kind) in [
        ("2.000: [GC (Allocation Failure) 2.000: [ParNew: 9K->\n", "damaged"),
        ("2.000: [GC (Allocation Failure) \n", "damaged"),
        (": 9K->1K(9K), 0.0100000 secs]\n", "damaged"),
        ("2.000: [Compact Everything, 0.5000000 secs]\n", "unknown_record"),
    ] {
        let answer = open(young("1.000: ") + middle + &young("3.000: ") + &young("4.000: ")).answer();
        assert_eq!((answer.sum("gc.collections", "pause"), answer.problems()), (30 * MS, json!({kind: 1})), "{middle}");
    }
}

#[test]
fn a_file_that_starts_within_a_record_has_lost_a_pause() {
    let log = ": 9K->1K(9K), 0.0100000 secs] 30K->10K(90K), 0.0200000 secs]\n".to_owned() + &young("3.000: ");
    let answer = open(log).answer();
    assert_eq!(answer.sum("gc.collections", "pause"), 10 * MS);
    assert!(answer.problems()["damaged"].is_number());
}

#[test]
fn every_cut_within_a_pause_is_reported() {
    for name in ["jdk8-cms.log", "jdk8-g1.log", "jdk8-gc.log"] {
        let text = fixture_text(name);
        let (start, end) = (text.find("2026-").unwrap(), text.rfind("Heap\n").unwrap_or(text.len()));
        for cut in (start + 1..end).filter(|cut| cut % 7 == 0 || text[..*cut].ends_with(']')) {
            let kept = text[..cut].trim_end();
            let last_line = kept.lines().last().unwrap();
            let last_bracket = last_line.rsplit('[').next().unwrap();
            let is_whole = kept.ends_with("-start]")
                || kept.ends_with(" seconds")
                || (last_bracket.starts_with("Times") && kept.ends_with(']') && !last_line.starts_with(": 0K->0K"));
            // A few bytes of the first record prove no format, and are refused.
            let Ok(mut engine) = try_open(&[("log", kept.as_bytes())]) else { continue };
            let is_reported = engine.trace().problems.count("truncated") == 1;
            assert_eq!(is_reported, !is_whole, "{name} cut after {last_line:?}: {}", engine.answer().problems());
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// The JVM writes each of these pieces with one call, so the program's output can only come between them.
    #[test]
    fn output_between_any_pieces_changes_no_figure(
        outputs in prop::collection::vec(prop::sample::select(vec![
            "", "", "", "INFO [main] ready\n", "list [1, 2\n", "done] in 3 secs\n", "[GC Monitor] ok\n", "[Pause Timer] x\n",
        ]), 9),
    ) {
        let pieces = [
            "2.000: ", "[GC (Allocation Failure) ", "2.000: ", "[DefNew", ": 38K->3K(39K)", ", 0.0140000 secs]",
            " 54K->20K(126K)", ", 0.0150000 secs]", " [Times: user=0.04 sys=0.00, real=0.01 secs] \n",
        ];
        let record: String = pieces.iter().zip(outputs).flat_map(|(piece, output)| [*piece, output]).collect();
        let mut engine = open(young("1.000: ") + &record);
        prop_assert!(!engine.trace().problems.has_losses());
        let cells = engine.answer().cells("gc.collections", "start pause cpu heap_before heap_after");
        prop_assert_eq!(&cells[1], &json!([1000 * MS, 15 * MS, 40 * MS, 54 * KIB, 20 * KIB]));
    }

    #[test]
    fn damage_gives_no_panic(
        name in prop::sample::select(vec!["jdk8-cms.log", "jdk8-g1.log"]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), r"[\[\]()#\n]|9{1,19}|\[GC |, 1 secs\]"), 1..30),
    ) {
        let mut bytes = fixture(name);
        for (at, new) in changes {
            let at = at.index(bytes.len());
            bytes.splice(at..at, new.bytes());
        }
        prop_assert!(open(bytes).answer().blocks().count() > 0);
    }
}
