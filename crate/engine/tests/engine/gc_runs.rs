//! How GC logs are split into runs and joined across files.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use crate::support::{Answer, Ask, compared, fixture_text, open, seeded, try_open};

const MS: i64 = 1_000_000;
const SECOND: i64 = 1000 * MS;
const HEADER: &str = "[0.003s][info][gc] Using G1\n";

/// A young pause that ends at `second`.
fn pause(second: u32, number: u32, ms: u32) -> String {
    format!(
        "[{second}.000s][info][gc] GC({number}) Pause Young (Normal) (G1 Evacuation Pause) 30M->10M(64M) {ms}.000ms\n"
    )
}

fn jvm(ms: u32) -> String {
    HEADER.to_owned() + &(0..100).map(|index| pause(index + 1, index, ms)).join("")
}

/// Collection `index` of each runtime, which pauses for 10 ms at about `index + 1` seconds.
const RUNTIMES: [fn(u32) -> String; 6] = [
    |index| pause(index + 1, index, 10),
    |index| {
        pause(0, index, 10).replace("0.000s", &format!("2026-03-01T09:{:02}:{:02}.000+0100", index / 60, index % 60))
    },
    |index| {
        format!(
            "{}.000: [GC (Allocation Failure) [PSYoungGen: 2048K->512K(4096K)] 3072K->2048K(8192K), 0.0100000 secs] [Times: user=0.01 sys=0.01, real=0.01 secs]\n",
            index + 1
        )
    },
    |index| {
        format!("gc {0} @{0}.000s 1%: 4.0+1.0+6.0 ms clock, 1+0/0/0+1 ms cpu, 4->4->1 MB, 4 MB goal, 2 P\n", index + 1)
    },
    |index| {
        format!(
            "[7:0x10] {}000 ms: Scavenge 6.0 (8.0) -> 4.5 (8.0) MB, 10.00 / 0.00 ms  (average mu = 1.000, current mu = 1.000) task;\n",
            index + 1
        )
    },
    |index| {
        format!(
            "[TID 1] I/gc: [{}] [YOUNG (Young)] Mar 01 09:{:02}:{:02}.000 G1 GC freed 4MB, 0B LOS objects, 90% free, 20MB/256MB,  phase: COMMON_PAUSE paused: 10.000ms total: 10.000ms\n",
            index + 1,
            index / 60,
            index % 60
        )
    },
];

fn open_files(files: &[(String, String)]) -> Answer {
    try_open(&files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect_vec()).unwrap().answer()
}

fn paused_by_run(answer: &Answer) -> Vec<i64> {
    let rows =
        answer.rows("gc.collections").into_iter().map(|row| (row["run"].as_i64(), row["pause"].as_i64().unwrap()));
    rows.into_grouping_map().sum().into_values().sorted().collect()
}

fn share(answer: &Answer) -> f64 {
    answer.rows("gc.summary")[0]["share"].as_f64().unwrap()
}

#[test]
fn rotated_files_of_every_runtime_are_one_run() {
    for line in RUNTIMES {
        // A ring has wrapped around, so the names are in another order than the times.
        let file =
            |(name, part): (u32, u32)| (format!("gc.log.{name}"), (part * 100..part * 100 + 100).map(line).join(""));
        let (whole, answer) =
            (open((0..300).map(line).join("")).answer(), open_files(&[(0, 2), (1, 0), (2, 1)].map(file)));
        assert_eq!((paused_by_run(&answer), answer.problems()), (vec![3 * SECOND], json!({})), "{}", line(0));
        assert_eq!(answer.rows("gc.collections"), whole.rows("gc.collections"));
        let lengths = answer.rows("files.all").into_iter().map(|row| row["duration"].as_i64().unwrap() / SECOND);
        assert_eq!(lengths.collect_vec(), [99; 3]);
    }
}

#[test]
fn rotated_files_that_are_put_into_one_file_are_one_run() {
    for (line, order) in RUNTIMES.into_iter().cartesian_product([[4, 2, 3, 0, 1], [4, 3, 2, 1, 0]]) {
        // The ring has lost the start of the process.
        let log = |order: [u32; 5]| order.iter().flat_map(|part| (part + 6) * 100..(part + 7) * 100).map(line).join("");
        let answer = open(log(order)).answer();
        assert_eq!((paused_by_run(&answer), answer.problems()), (vec![5 * SECOND], json!({})), "{}", line(0));
        assert!((share(&answer) - 5.0 / 499.0).abs() < 1e-5, "{} in {}", share(&answer), line(0));
        assert_eq!(answer.rows("gc.collections"), open(log([0, 1, 2, 3, 4])).answer().rows("gc.collections"));
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn rotated_files_in_any_order_within_one_file_are_one_run(
        order in Just((6..18u32).collect_vec()).prop_shuffle(),
        line in 0..RUNTIMES.len(),
    ) {
        let log = |order: &[u32]| order.iter().flat_map(|part| part * 20..(part + 1) * 20).map(RUNTIMES[line]).join("");
        let answer = open(log(&order)).answer();
        prop_assert_eq!(answer.rows("gc.collections"), open((120..360).map(RUNTIMES[line]).join("")).answer().rows("gc.collections"));
        prop_assert!((share(&answer) - 2.4 / 239.0).abs() < 1e-5, "{}", share(&answer));
        prop_assert_eq!(answer.problems(), json!({}));
    }
}

#[test]
fn parts_that_start_within_a_collection_keep_their_phases() {
    let phase = |index| format!("[{}.000s][info][gc,phases] GC({index})   Evacuate Collection Set: 8.0ms\n", index + 1);
    let lines = (200..320).flat_map(|index| [phase(index), phase(index), RUNTIMES[0](index)]).collect_vec();
    let parts = lines.chunks(61).map(<[_]>::concat).collect_vec();
    let whole = open(lines.concat()).answer();
    for order in [[0, 5, 3, 1, 4, 2], [2, 4, 0, 3, 1, 5]] {
        let answer = open(order.map(|part| &*parts[part]).concat()).answer();
        assert_eq!((answer.rows("gc.phases"), answer.problems()), (whole.rows("gc.phases"), json!({})));
    }
    assert_eq!(
        open([0, 1, 4, 5].map(|part| &*parts[part]).concat()).answer().problems(),
        json!({"missing_collections": 40})
    );
}

#[test]
fn collections_that_one_file_repeats_count_once() {
    for (line, again) in RUNTIMES.into_iter().cartesian_product([0..100, 30..60, 70..150]) {
        let count = i64::from(again.end.max(100));
        let answer = open((0..100).chain(again).map(line).join("")).answer();
        let expected = (vec![count * 10 * MS], json!({"repeated_run": 1}));
        assert_eq!((paused_by_run(&answer), answer.problems()), expected, "{}", line(0));
    }
}

#[test]
fn a_repeat_may_start_within_a_collection() {
    let remark = "[97.500s][info][gc] GC(96) Pause Remark 30M->30M(64M) 10.000ms\n";
    let [before, shared, after] = [0..97, 97..100, 100..120].map(|part| part.map(RUNTIMES[0]).join(""));
    let answer = open([&before, remark, &shared, remark, &shared, &after].concat()).answer();
    assert_eq!((paused_by_run(&answer), answer.problems()), (vec![1210 * MS], json!({"repeated_run": 1})));
}

#[test]
fn a_stretch_that_a_numbered_log_lacks_is_named_and_dilutes_no_share() {
    let with_pid = |index| RUNTIMES[0](index).replace("[info]", "[4711][info]");
    for line in [RUNTIMES[0], RUNTIMES[1], RUNTIMES[3], with_pid] {
        let answer = open((0..100).chain(300..400).map(line).join("")).answer();
        assert_eq!(answer.problems(), json!({"missing_collections": 200}), "{}", line(0));
        // Each part covers 99 s.
        assert!((share(&answer) - 2.0 / 198.0).abs() < 1e-5, "{}", share(&answer));
    }
}

#[test]
fn a_restart_after_the_end_of_a_log_is_no_older_part_of_that_log() {
    for line in RUNTIMES {
        assert_eq!(
            paused_by_run(&open((500..600).chain(0..100).map(line).join("")).answer()),
            [SECOND; 2],
            "{}",
            line(0)
        );
    }
}

#[test]
fn short_runs_that_start_ever_sooner_are_restarts() {
    assert_eq!(paused_by_run(&open((2..22).chain(0..2).map(RUNTIMES[4]).join("")).answer()), [20 * MS, 200 * MS]);
    let go = (1..7).rev().map(|second| RUNTIMES[3](0).replace("@1.", &format!("@{second}."))).join("");
    assert_eq!(open(go).answer().problems(), json!({}));
}

#[test]
fn a_log_that_lacks_two_thirds_of_its_collections_is_not_called_healthy() {
    let every = |step| open((0..=120).step_by(step).map(RUNTIMES[0]).join("")).answer();
    assert_eq!(every(4).problems(), json!({"filtered_log": 1}));
    every(4).assert_warns_of("From GC 0 to GC 120, it has at most 31");
    assert_eq!(every(3).rules(), ["gc.healthy"]);
}

#[test]
fn a_shorter_log_with_more_pause_time_is_no_improvement() {
    let answer = compared(open(jvm(1)), open((0..50).map(|index| pause(index + 1, index, 100)).join("")), &[]);
    assert_eq!(answer.verdict()["title"], "Pause time rose by 4,900%.");
    assert!(answer.findings()[0].contains("pause time went from 0.10% to 10.2%"), "{:?}", answer.findings());
}

#[test]
fn a_change_of_collector_is_compared_with_its_stalls_and_only_with_recorded_pauses() {
    let zgc = |line: &str| {
        open((1..=100).map(|n| format!("[{n}.000s][info][gc] {}\n", line.replace('#', &n.to_string()))).join(""))
    };
    let with_stalls = zgc("GC(#) Pause Mark Start 0.010ms\n[#.500s][info][gc] Allocation Stall (main) 30.000ms");
    let answer = compared(open(jvm(10)), with_stalls, &[]);
    assert_eq!(answer.rules()[..2], ["compare.stalls", "compare.totals"]);
    answer.assert_finds("compare.stalls", json!({"before": 0, "after": 3 * SECOND}));
    assert_eq!(
        answer.cells("compare.totals", "name before after")[2],
        json!(["Pause and stall time", SECOND, 3001 * MS])
    );

    let answer = compared(open(jvm(10)), zgc("GC(#) Garbage Collection (Warmup) 104M(10%)->20M(2%)"), &[]);
    assert_eq!(answer.rules(), ["data.no_pauses", "compare.totals"]);
    assert_eq!(answer.cells("compare.totals", "name"), json!([["Wall time"]]));
}

#[test]
fn a_missing_file_is_named_and_dilutes_no_share() {
    for line in RUNTIMES {
        let answer = open_files(
            &[0, 1, 3].map(|part| (format!("gc.log.{part}"), (part * 100..part * 100 + 100).map(line).join(""))),
        );
        assert_eq!(
            (paused_by_run(&answer), answer.problems()),
            (vec![3 * SECOND], json!({"missing_file": 1})),
            "{}",
            line(0)
        );
        // The three files cover 199 s and 99 s.
        assert!((share(&answer) - 3.0 / 298.0).abs() < 1e-5, "{}", share(&answer));
        answer.assert_warns_of("between gc.log.1 and gc.log.3");
    }
}

#[test]
fn logs_of_other_processes_are_not_joined() {
    let log = |first: u32| (first..first + 100).map(RUNTIMES[0]).join("");
    assert_eq!(
        paused_by_run(&open_files(&[("shop.log".into(), log(0)), ("search.log".into(), log(500))])),
        [SECOND; 2]
    );
    let with_pid = |pid: u32, first| (format!("gc.{pid}.log"), log(first).replace("[info]", &format!("[{pid}][info]")));
    assert_eq!(paused_by_run(&open_files(&[with_pid(11, 0), with_pid(12, 100)])), [SECOND; 2]);
}

#[test]
fn logs_of_several_days_are_laid_end_to_end() {
    let day = |day: u32| {
        (format!("gc-{day}.log"), (0..100).map(RUNTIMES[1]).join("").replace("03-01", &format!("03-0{day}")))
    };
    let answer = open_files(&[3, 1, 2].map(day));
    assert_eq!(answer.cells("gc.summary", "total count"), json!([[3 * SECOND, 300]]));
    assert_eq!(answer.0["source"]["duration_ns"], 3 * (99 * SECOND + 10 * MS));
    assert_eq!(answer.rows("gc.collections")[100]["wall_clock"], "2026-03-02T08:59:59.990+0100");
}

#[test]
fn an_earlier_copy_of_a_log_counts_once() {
    let start = jvm(10).lines().take(40).join("\n") + "\n";
    let answer = open_files(&[("a.log".into(), start), ("b.log".into(), jvm(10))]);
    assert_eq!((paused_by_run(&answer), answer.problems()), (vec![SECOND], json!({"repeated_run": 1})));
}

#[test]
fn a_part_of_a_log_counts_once_and_so_does_an_overlap() {
    for line in RUNTIMES {
        let beside = |part: std::ops::Range<u32>| {
            open_files(&[("a.log".into(), (0..100).map(line).join("")), ("b.log".into(), part.map(line).join(""))])
        };
        assert_eq!(
            (paused_by_run(&beside(30..60)), beside(30..60).problems()),
            (vec![SECOND], json!({"repeated_run": 1}))
        );
        for first in [90, 99] {
            let answer = beside(first..120);
            assert_eq!((paused_by_run(&answer), answer.problems()), (vec![1200 * MS], json!({"repeated_run": 1})));
        }
    }
}

#[test]
fn a_log_whose_newest_line_comes_first_is_one_run_or_is_named() {
    assert!(crate::support::refusal((1..101).rev().map(RUNTIMES[0]).join("")).contains("newest line comes first"));
    assert_eq!(open((1..101).rev().map(RUNTIMES[2]).join("")).answer().problems(), json!({"reversed_log": 1}));
    for line in [3, 4].map(|runtime| RUNTIMES[runtime]) {
        let answer = open((1..101).rev().map(line).join("")).answer();
        assert_eq!(
            answer.rows("gc.collections"),
            open((1..101).map(line).join("")).answer().rows("gc.collections"),
            "{}",
            line(0)
        );
    }
}

#[test]
fn a_crash_in_the_output_beside_a_log_is_reported() {
    let crashes = |runtime: usize, end: &str| {
        open((0..5).map(RUNTIMES[runtime]).join("") + end).answer().problems()["crashed"] == 1
    };
    for jvm in [0, 2] {
        let uncaught = |thread| format!("Exception in thread \"{thread}\" java.lang.IllegalStateException: x\n");
        assert!(crashes(jvm, &uncaught("main")) && !crashes(jvm, &uncaught("worker-1")));
    }
    assert!(crashes(3, "panic: boom\n") && !crashes(3, "http: panic serving 10.0.0.1\n"));
    assert!(!crashes(3, &format!("panic: recovered\n{}", RUNTIMES[3](5))));
    assert!(!crashes(4, "    at main (a.js:1:1)\nNode.js v20.20.2 listens\n"));
    assert!(crashes(4, "Error: x\n    at main (a.js:1:1)\n\nNode.js v20.20.2\n") && !crashes(4, "Node.js v20.20.2\n"));
}

#[test]
fn interleaved_jvms_are_told_apart() {
    let decorations: [fn(String, u32) -> String; 7] = [
        |line, _| line,
        |line, process| line.replace("[info]", &format!("[{process}][info]")),
        |line, process| line.replace("[info]", &format!("[{process}][9{process}][info]")),
        |line, process| format!("api-{process}  | {line}"),
        |line, process| format!("{}  | {line}", ["shop", "search"][process as usize - 1]),
        |line, process| format!("[pod/api-{process}/app] {line}"),
        |line, process| format!("Mar  4 10:11:00 host java[{process}]: {line}"),
    ];
    for decorate in decorations {
        let old = |index| decorate(pause(1000 + index, 500 + index, 200), 1);
        let new = |index| decorate(pause(1 + index, index, 100), 2);
        for log in [
            (0..100).map(|index| old(index) + &new(index)).join(""),
            (0..100).map(|index| new(index) + &old(index)).join(""),
        ] {
            let mut engine = open(&log);
            assert_eq!(paused_by_run(&engine.answer()), [10 * SECOND, 20 * SECOND], "{}", old(0));
            let shares = ["1", "2"].map(|run| (share(&engine.choosing(&[("gc.run", run)])) * 100.0).round() as i64);
            assert_eq!(shares.into_iter().sorted().collect_vec(), [10, 20]);
        }
    }
}

/// The lines of collection `number` of two JVMs that started together. The first pauses for 10 ms and keeps 5 MiB.
/// The second pauses for 20 ms and keeps 40 MiB. Each allocates 20 MiB per second.
fn twin(process: u32, number: u32) -> String {
    let sizes = ["25M->5M", "60M->40M"][process as usize];
    pause(number + 1, number, 10 + 10 * process).replace("30M->10M", sizes)
}

#[test]
fn jvms_with_the_same_numbers_are_told_apart_by_their_heaps() {
    let round = |number| [number % 3 == 0, number % 3 != 0].map(|process| twin(process.into(), number)).concat();
    let mut engine = open(HEADER.repeat(2) + &(0..100).map(round).join(""));
    assert_eq!(paused_by_run(&engine.answer()), [SECOND, 2 * SECOND]);
    for run in ["1", "2"] {
        assert_eq!(
            engine.choosing(&[("gc.run", run)]).cells("gc.summary", "allocation_rate"),
            json!([[20.0 * 1048576.0]])
        );
    }
}

#[test]
fn jvms_that_get_mixed_up_have_no_allocation_rate_and_no_all_clear() {
    // The line that starts a pause has no sizes.
    let lines = |process, number| {
        let end = twin(process, number);
        format!("{}Pause)\n{end}", end.split("Pause)").next().unwrap())
    };
    let round = |number| [number % 3 == 0, number % 3 != 0].map(|process| lines(process.into(), number)).concat();
    let answer = open(HEADER.repeat(2) + &(0..100).map(round).join("")).choosing(&[("gc.run", "all")]);
    assert_eq!(answer.problems(), json!({"mixed_runs": 1}));
    assert_eq!(answer.cells("gc.summary", "total allocation_rate"), json!([[3 * SECOND, null]]));
    assert!(answer.findings()[0].starts_with("Several processes") && !answer.findings()[1].contains("leak"));
}

#[test]
fn a_go_record_inside_another_process_s_record_counts() {
    let line = RUNTIMES[3];
    let cut = line(1).replacen('@', &format!("@{}", line(501)), 1);
    let answer = open([line(0), line(500), cut, line(502), line(2)].concat()).answer();
    assert_eq!(paused_by_run(&answer), [30 * MS; 2]);
}

#[test]
fn thread_ids_do_not_split_a_jvm() {
    let with_tid = |line: &str| {
        let tid = if line.contains("Using") {
            10
        } else if line.contains("Concurrent") {
            12
        } else {
            11
        };
        line.replacen("s]", &format!("s][{tid}]"), 1) + "\n"
    };
    let answer = open(fixture_text("hotspot.log").lines().map(with_tid).join("")).answer();
    assert_eq!((paused_by_run(&answer), answer.problems()), (vec![500 * MS], json!({})));
}

#[test]
fn processes_that_cannot_be_told_apart_get_a_warning() {
    let log = (0..100).map(|index| RUNTIMES[2](1000 + index) + &RUNTIMES[2](index)).join("");
    let answer = open(&log).answer();
    assert_eq!(answer.problems(), json!({"interleaved_runs": 1}));
    assert!(answer.findings()[0].starts_with("Several processes"), "nothing is called lost");
    compared(open(&log), open(&log), &[]).assert_warns_of("The baseline has a fault that makes its numbers wrong");
    let restarts = [3, 1, 4, 1, 5, 2, 6, 0]
        .into_iter()
        .enumerate()
        .map(|(run, first)| (first..20).map(RUNTIMES[2]).join("").replace("0.0100000", &format!("0.010{run}000")))
        .join("");
    assert_eq!(open(restarts).answer().problems(), json!({}));
}

#[test]
fn findings_and_comparisons_cover_all_runs() {
    let files = |second: &str| try_open(&[("a.log", jvm(100).as_bytes()), ("b.log", second.as_bytes())]).unwrap();
    let answer = files(&(HEADER.to_owned() + &pause(50, 0, 8000))).answer();
    answer.assert_finds("gc.time_paused", json!({"run": 1, "share": 0.1, "total": 10.0e9}));
    assert_eq!(answer.cells("summary.figures", "count max"), json!([[101, 8 * SECOND]]));
    let calm =
        try_open(&[("a.log", jvm(3).as_bytes()), ("b.log", (HEADER.to_owned() + &pause(50, 0, 8000)).as_bytes())]);
    calm.unwrap().answer().assert_verdict("gc.worst_pause", json!({"run": 2, "number": 0, "pause": 8 * SECOND}));
    assert!(answer.notes().contains("shows only run 1 of 2") && answer.notes().contains("--set gc.run=all"));

    let totals = compared(files(&jvm(10)), files(&jvm(90)), &[]).cells("compare.totals", "name before after");
    assert_eq!(totals, json!([["Pause time", 11 * SECOND, 19 * SECOND]]));
}

#[test]
fn tables_show_the_logs_own_clocks() {
    let dated = |date: &str, line: String| format!("[2026-10-25T{date}]{line}");
    // The clocks go back between the second pause and the third, and the machine sleeps for an hour before the fourth.
    let log =
        [("02:59:58.000+0200", 11), ("02:59:59.000+0200", 12), ("02:00:01.000+0100", 14), ("03:00:02.000+0100", 15)];
    let log = log.into_iter().zip(0..).map(|((date, second), number)| dated(date, pause(second, number, 250))).join("");
    assert_eq!(
        open(log).answer().cells("gc.collections", "start uptime wall_clock"),
        json!([
            [0, 10_750 * MS, "2026-10-25T02:59:57.750+0200"],
            [SECOND, 11_750 * MS, "2026-10-25T02:59:58.750+0200"],
            [3 * SECOND, 13_750 * MS, "2026-10-25T02:00:00.750+0100"],
            [4 * SECOND, 14_750 * MS, "2026-10-25T03:00:01.750+0100"],
        ])
    );
    let restarted = open(jvm(10) + &jvm(20)).answer().rows("gc.collections");
    assert_eq!([&restarted[0]["uptime"], &restarted[100]["uptime"]], [990 * MS, 980 * MS]);
    let ark = open(fixture_text("ark.log")).answer().cells("gc.collections", "uptime wall_clock");
    assert_eq!(ark, json!([[null, "Dec 31 23:59:59.000"], [null, "Jan 01 00:00:00.970"]]));
}

#[test]
fn arks_markdown_covers_the_chosen_run() {
    let (short, long) =
        (fixture_text("ark.log"), fixture_text("ark.log").replace("paused: 4.000ms", "paused: 9.000ms"));
    let answer = try_open(&[("short.log", short.as_bytes()), ("long.log", long.as_bytes())]).unwrap().answer();
    let markdown = answer.block("gc.markdown")["text"].as_str().unwrap();
    assert!(markdown.contains("<summary>long.log</summary>") && markdown.contains("| count | 2 / 2 |"), "{markdown}");
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn jvms_with_other_heaps_may_take_turns_in_any_order(turns in prop::collection::vec(0..2u32, 0..60)) {
        let mut counts = [0; 2];
        let log = [0, 1].iter().chain(&turns).map(|&process| {
            counts[process as usize] += 1;
            twin(process, counts[process as usize] - 1)
        }).join("");
        let expected = [i64::from(counts[0]) * 10 * MS, i64::from(counts[1]) * 20 * MS].into_iter().sorted();
        prop_assert_eq!(paused_by_run(&open(HEADER.repeat(2) + &log).answer()), expected.collect_vec());
    }

    #[test]
    fn two_tails_that_overlap_are_the_whole_log(
        name in prop::sample::select(vec!["jdk25-serial.log", "jdk17-leak.log", "node-20.log", "go-1.26.log"]),
        start in 0.15..0.4f64,
        is_one_file: bool,
        end in 0.6..0.85f64,
    ) {
        let log = fixture_text(name);
        let lines = log.split_inclusive('\n').collect_vec();
        let [start, end] = [start, end].map(|share| (share * lines.len() as f64) as usize);
        let (first, second) = (lines[..end].concat(), lines[start..].concat());
        let parts = if is_one_file { open(first + &second).answer() } else { open_files(&[("b.log".into(), first), ("a.log".into(), second)]) };
        let whole = open(&log).answer();
        prop_assert_eq!(parts.rows("gc.by_kind"), whole.rows("gc.by_kind"));
        for id in ["gc.summary", "gc.phases", "gc.collections"] {
            let rows = |answer: &Answer| answer.blocks().find(|block| block["id"] == id).map(|table| table["rows"].clone());
            prop_assert_eq!(rows(&parts), rows(&whole), "{}", id);
        }
    }

    #[test]
    fn go_processes_may_take_turns_in_any_order(turns in prop::collection::vec(0..3u32, 1..60)) {
        let mut counts = [0; 3];
        let log = turns.iter().map(|&process| {
            counts[process as usize] += 1;
            RUNTIMES[3](process * 1000 + counts[process as usize])
        }).join("");
        let answer = open(log).answer();
        prop_assert_eq!(answer.sum("gc.collections", "pause"), turns.len() as i64 * 10 * MS);
        prop_assert!(paused_by_run(&answer).len() <= 3);
    }
}
