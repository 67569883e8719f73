//! The I/O analysis, on logs whose answers are worked out by hand or known from the program.

use proptest::prelude::*;
use serde_json::{Value, json};
use tracedrop_engine::Engine;
use tracedrop_report::{Query, Range};

use crate::strace::{strace, timed};
use crate::support::{Ask, assert_close, fixture, list, open, open_fixture_folder, refusal, seeded, try_open};

/// The bytes under a series of the rate chart, within a range.
fn area(engine: &mut Engine, series: &str, from_ns: i64, to_ns: i64, width: u32) -> f64 {
    let choices = [("io.series".to_owned(), vec![series.to_owned()])].into();
    let answer = engine.ask(&Query { range: Some(Range { from_ns, to_ns }), choices, width, window: None });
    let Some(chart) = answer.blocks().find(|block| block["id"] == "io.throughput") else { return 0.0 };
    let number = |value: &Value| value.as_f64().unwrap();
    let points = list(&chart["series"][0]["points"]).windows(2);
    points.map(|pair| (number(&pair[1][0]) - number(&pair[0][0])) * number(&pair[0][1]) / 1e9).sum()
}

#[test]
fn trace_compass_s_unit_test_holds() {
    let mut engine = open_fixture_folder("two-threads-ctf");
    let answer = engine.answer();
    assert_eq!(
        answer.cells("io.by_thread", "name tid read written"),
        json!([["proc4", 4, 4096, 4096], ["proc2", 2, 128, 5120]])
    );
    let leaves = list(&answer.block("io.series")["options"]);
    let tree: Vec<_> = leaves.iter().map(|leaf| json!([leaf["group"], leaf["label"]])).collect();
    assert_eq!(
        json!(tree),
        json!([["proc4 (4)", "Read"], ["proc4 (4)", "Write"], ["proc2 (2)", "Read"], ["proc2 (2)", "Write"]])
    );
    type Rates = &'static [(i64, f64)];
    let cases: [(i64, i64, i64, Rates, Rates); 4] = [
        (70, 90, 2, &[(82, 25.6), (84, 25.6), (86, 12.8)], &[]),
        (40, 60, 2, &[], &[(52, 819.2), (54, 819.2), (56, 409.6)]),
        (40, 100, 5, &[(85, 25.6)], &[(55, 819.2), (65, 204.8)]),
        (50, 110, 20, &[(90, 6.4)], &[(70, 256.0)]),
    ];
    for (from, to, step, read, write) in cases {
        for end in (from + step..=to).step_by(step as usize) {
            for (leaf, rates) in leaves[2..].iter().zip([read, write]) {
                // The trace starts at 1 ns.
                let found =
                    area(&mut engine, leaf["value"].as_str().unwrap(), end - step - 1, end - 1, 1000) / step as f64;
                let expected = rates.iter().find(|&&(time, _)| time == end).map_or(0.0, |&(_, rate)| rate);
                assert_close(&json!(found), &json!(expected), 1e-9, &format!("{leaf} at {end}"));
            }
        }
    }
}

#[test]
fn descriptors_are_followed_through_dup_clone_exec_and_close() {
    let answer = strace(
        r#"1 openat(AT_FDCWD, "kept", O_WRONLY) = 3
           1 openat(AT_FDCWD, "gone", O_WRONLY|O_CLOEXEC) = 4
           1 fcntl(4, F_DUPFD, 10) = 10
           1 pipe2([5, 6], 0) = 0
           1 clone(child_stack=NULL, flags=SIGCHLD <unfinished ...>
           2 write(4, "", 1) = 1
           1 <... clone resumed>) = 2
           1 clone3({flags=CLONE_FILES|CLONE_THREAD}, 88) = 3
           3 dup2(6, 3) = 3
           1 write(3, "", 2) = 2
           2 execve("/bin/child", [], NULL) = 0
           2 write(3, "", 4) = 4
           2 write(4, "", 8) = 8
           2 write(10, "", 16) = 16
           2 close_range(3, 4294967295, 0) = 0
           2 write(10, "", 32) = 32
           1 socket(AF_INET, SOCK_STREAM, 0) = 7
           1 connect(7, {sa_family=AF_INET, sin_port=htons(80), sin_addr=inet_addr("10.0.0.1")}, 16) = -1 EINPROGRESS (Later)
           1 sendfile(7, 4, NULL, 64) = 64
           1 write(7, "", 9) = -1 EPIPE (Broken pipe)
           1 fsync(4) = 0 <0.500000>"#,
    );
    assert_eq!(answer.cells("io.files", "name read written"), json!([["gone", 64, 17], ["kept", 0, 4]]));
    assert_eq!(answer.cells("io.pipes", "written"), json!([[2]]));
    assert_eq!(answer.cells("io.sockets", "name written"), json!([["socket:10.0.0.1:80", 64]]));
    assert_eq!(answer.cells("io.other_descriptors", "written"), json!([[32], [8]]));
    assert_eq!(answer.cells("io.failures", "error call count"), json!([["EPIPE", "write", 1]]));
    assert_eq!(answer.cells("io.syncs", "call count total"), json!([["fsync", 1, 500_000_000]]));
    assert_eq!(
        answer.cells("io.by_process", "name pid written"),
        json!([["Unknown process", null, 66], ["child", 2, 61]])
    );
}

#[test]
fn findings_look_past_the_tracer_and_fold_numbered_files() {
    let answer = strace(
        r#"7 prctl(PR_SET_NAME, "lttng-consumerd") = 0
           7 write(1</trace>, "", 9000) = 9000
           8 write(3</v2/log.1>, "", 100) = 100
           8 write(3</v2/log.22>, "", 100) = 100
           8 write(3</v2/log.22>, "", 550) = 550
           9 write(3</x>, "", 250) = 250"#,
    );
    answer.assert_finds(
        "io.top_writer",
        json!({"thread": "Thread 8", "bytes": 750, "share": 0.75, "median_size": 100, "file": "/v2/log.N"}),
    );
    answer.assert_finds("io.top_writer", json!({"tracer_share": 0.9}));
    assert_eq!(answer.block("io.series")["chosen"], json!(["8/write", "9/write"]));
}

#[test]
fn disks_and_peers_keep_their_rows_and_a_merged_row_expands() {
    let names = [
        "/mnt/disk1/part1",
        "/mnt/disk1/part2",
        "/mnt/disk2/part1",
        "/dev/nvme0n1",
        "/dev/nvme1n1",
        "TCP:[10.0.0.5:40001->10.0.0.9:5432]",
        "TCP:[10.0.0.5:40002->10.0.0.9:5432]",
        "TCP:[10.0.0.5:40003->10.0.0.9:6379]",
        "TCP:[10.0.0.5:40004->10.0.0.8:5432]",
        "TCP:[10.0.0.5:40005->10.0.0.8:50051]",
        "TCP:[10.0.0.5:40005->10.0.0.8:50052]",
    ];
    let write = |(index, name)| format!("1 write(3<{name}>, \"\", 99) = {}\n", 20 - index);
    let mut engine = open(timed(&names.iter().enumerate().map(write).collect::<String>()));
    let answer = engine.answer();
    assert_eq!(
        answer.cells("io.files", "name written"),
        json!([["/mnt/disk1/partN", 39], [names[2], 18], [names[3], 17], [names[4], 16]])
    );
    assert_eq!(
        answer.cells("io.sockets", "name"),
        json!([["TCP:[10.0.0.5:N->10.0.0.9:5432]"], [names[7]], [names[8]], [names[9]], [names[10]]])
    );
    let report = engine.report(&Query::default());
    let files = report.table("io.files").unwrap();
    let link = files.link(&files.rows[0], files.column_index("count").unwrap()).unwrap();
    let expanded = engine.ask(&Query { choices: link.choices, ..Query::default() });
    assert_eq!(expanded.cells("io.files", "name"), json!(names[..5].chunks(1).collect::<Vec<_>>()));
    assert_eq!(expanded.rows("io.sockets").len(), 5);
    assert_eq!(engine.choosing(&[("io.expand", "all")]).rows("io.sockets").len(), 6);
}

#[test]
fn what_is_missing_is_said_with_the_way_to_record_it() {
    for (log, says) in [
        ("write(1, \"a\", 1) = 1\n", "totals but no rates. To record more, run “strace -f -ttt"),
        ("% time     seconds  usecs/call     calls    errors syscall\n", "summary (-c)"),
        (
            "a-1 [000] 1.5: irq_handler_entry: irq=1\n",
            "no system calls, so it cannot show I/O. To record them: trace-cmd",
        ),
    ] {
        let answer = open(log).answer();
        assert!(answer.notes().contains(says), "{}", answer.notes());
        assert!(answer.blocks().all(|block| block["id"] != "io.throughput"));
    }
    assert!(
        refusal(b"PERFILE2\0").contains("perf script")
            && refusal(b"\x17\x08\x44tracing6\0").contains("trace-cmd report")
    );
    assert!(
        refusal("malloc(8) = 0x10\nread(3, \"a\", 1) = 1\nstrlen(\"a\") = 1\nputs(\"a\") = 2\n")
            .contains("not a trace")
    );
}

#[test]
fn one_scenario_gives_the_same_bytes_in_every_format() {
    let bytes = |name| open(fixture(name)).answer().cells("io.by_thread", "tid name read written");
    // The generator of these files wrote this much through that thread.
    assert_eq!(bytes("kernel-sched.tar.gz")[0], json!([14469, "Web Content", 3_290_699, 4_362_298_698u64]));
    for name in ["kernel-big-endian.tar.gz", "kernel-ctf2-aliases.tar.gz", "tracefs.ftrace", "numbered.ftrace"] {
        assert_eq!(bytes(name), bytes("kernel-sched.tar.gz"), "{name}");
    }
    assert_eq!(
        open(fixture("threads.strace")).answer().cells("io.summary", "read written"),
        json!([[121_200, 121_845]])
    );
}

#[test]
fn the_architecture_is_guessed_and_can_be_changed() {
    let log = "a-1 [000] 1.0: sys_enter: NR 4 (3, a508c6c1, 4, 0, 0, 0)\na-1 [000] 2.0: sys_exit: NR 4 = 4\n";
    let mut engine = open(log);
    assert_eq!(engine.answer().cells("spans.by_name", "name"), json!([["write"]]));
    let query =
        Query { choices: [("io.architecture".to_owned(), vec!["x86_64".to_owned()])].into(), ..Query::default() };
    assert!(engine.needs_reading(&query));
    let mut loader = Engine::loader_for(&query);
    loader.read("log", &mut log.as_bytes());
    let answer = Engine::new(loader).unwrap().ask(&query);
    assert_eq!((answer.cells("spans.by_name", "name"), answer.sum("io.summary", "written")), (json!([["stat"]]), 0));
}

#[test]
fn one_hot_call_does_not_decide_the_architecture() {
    // On arm64, 63 is read and 0 to 3 are calls of asynchronous I/O. On x86_64, 63 is uname.
    let call = |number| {
        format!(
            "a-1 [000] 1.0: sys_enter: NR {number} (3, 7ffea508c6c1, 4, 0, 0, 0)\na-1 [000] 1.0: sys_exit: NR {number} = 4\n"
        )
    };
    let log = [(63, 1000), (0, 100), (1, 100), (3, 100)].map(|(number, count)| call(number).repeat(count)).concat();
    let answer = open(log).answer();
    assert_eq!(answer.sum("io.summary", "written"), 400);
    assert!(answer.findings().concat().contains("are read as those of x86_64"), "{:?}", answer.findings());
}

#[test]
fn the_output_of_perf_trace_is_refused_with_advice() {
    let log = "     0.100 ( 0.010 ms): w/8314 brk()      = 0x55f95d7fd000\n";
    assert!(crate::support::refusal(log).contains("perf trace record"));
}

#[test]
fn android_markers_hold_the_calls_made_inside_them() {
    let events = [
        "1.0: sys_write(fd: 3)",
        "2.0: tracing_mark_write: B|9|draw|ing",
        "3.0: sys_write -> 0x8",
        "4.0: sys_read(fd: 4)",
        "6.0: sys_read -> 0x1",
        "7.0: tracing_mark_write: E",
        "8.0: tracing_mark_write: C|9|queue|3",
        "8.0: tracing_mark_write: S|9|load|1",
        "9.5: tracing_mark_write: F|9|load|1",
    ];
    let answer = open(events.map(|event| format!("ui-9 [000] ...1 {event}\n")).concat()).answer();
    assert_eq!(
        answer.cells("spans.by_name", "name total self")[0],
        json!(["draw|ing", 5_000_000_000u64, 3_000_000_000u64])
    );
    assert_eq!(answer.cells("spans.async", "name total"), json!([["load", 1_500_000_000]]));
    assert_eq!(
        (answer.cells("counters.by_series", "name last"), answer.problems()),
        (json!([["queue", 3.0]]), json!({}))
    );
}

#[test]
fn the_files_of_strace_ff_are_merged_by_time_even_past_midnight() {
    let parent =
        "23:59:58.0 open(\"out\", O_WRONLY) = 3 <0.1>\n23:59:59.0 fork() = 9 <0.1>\n00:00:02.0 close(3) = 0 <0.5>\n";
    let files = [("t.9", &b"00:00:01.0 write(3, \"a\", 5) = 5 <0.1>\n"[..]), ("t.10", parent.as_bytes())];
    let answer = try_open(&files).unwrap().answer();
    assert_eq!(answer.cells("io.files", "name written thread"), json!([["out", 5, "Thread 9"]]));
    assert_eq!(answer.0["source"]["duration_ns"], 4_500_000_000u64);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_area_under_a_series_is_its_bytes_at_any_zoom(
        calls in prop::collection::vec((0..50i64, 0..400i64, 0..100_000i64), 1..30),
        from in 0.0..1.0, share in 0.001..1.0f64, width in 100..3000u32,
    ) {
        let (mut log, mut now, mut ranges) = ("1 1700000000.0 getpid() = 1 <0.0>\n".to_owned(), 1, Vec::new());
        for (gap, length, bytes) in calls {
            log += &format!("1 1700000000.{:09} write(1, \"\", 9) = {bytes} <0.{length:09}>\n", now + gap);
            ranges.push((now + gap, now + gap + length, bytes as f64));
            now += gap + length;
        }
        let from = (from * now as f64) as i64;
        let to = from + (((now - from) as f64 * share) as i64).max(1);
        let inside = |&(start, end, bytes): &(i64, i64, f64)| match end - start {
            0 => if (from..=to).contains(&start) { bytes } else { 0.0 },
            length => bytes * (end.min(to) - start.max(from)).max(0) as f64 / length as f64,
        };
        let expected: f64 = ranges.iter().map(inside).sum();
        prop_assert!((area(&mut open(&log), "1/write", from, to, width) - expected).abs() <= 1e-6);
    }
}

#[test]
fn the_median_of_an_even_number_of_calls_is_the_mean_of_the_middle_two() {
    let log: String = [10, 20, 40, 900].map(|size| format!("write(1, \"\", {size}) = {size}\n")).concat();
    open(log).answer().assert_finds("io.top_writer", json!({"median_size": 30}));
}
