//! The rules on system calls and CPUs.

mod coarse_times;
mod cpus;
mod delayed_acks;
mod servers;
mod storms;
mod waits;

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;
use tracedrop_engine::Engine;
use tracedrop_report::Query;

use crate::support::{Answer, Ask, list, open, open_in_corpus, section, seeded};

const MS: i64 = 1_000_000;
const START: &str = "1 0 0 execve(\"/bin/app\", [\"app\"], 0x1) = 0\n";
const THREAD: &str = "clone3({flags=CLONE_FILES|CLONE_THREAD}, 88)";
const CONNECT: &str = r#"connect(3, {sa_family=AF_INET, sin_port=htons(53), sin_addr=inet_addr("10.0.0.9")}, 16)"#;

/// A log of `app` from lines of `tid start duration text`, in milliseconds. A duration of `-` is left out.
fn log(lines: &str) -> String {
    let line = |line: &str| {
        let [tid, start, duration, text] = line.trim().splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let seconds = |text: &str| text.parse::<f64>().ok().map(|milliseconds| milliseconds / 1000.0);
        let duration = seconds(duration).map(|it| format!(" <{it:.6}>")).unwrap_or_default();
        format!("{tid} {:.6} {text}{duration}\n", 1_700_000_000.0 + seconds(start).unwrap())
    };
    START.lines().chain(lines.lines()).filter(|line| !line.trim().is_empty()).map(line).collect()
}

/// The report on a log whose first process exits at `end`.
fn run(lines: &str, end: u32) -> Answer {
    open(log(&format!("{lines}\n1 {end} - exit_group(0) = ?\n1 {end} - +++ exited with 0 +++"))).answer()
}

#[track_caller]
fn assert_healthy(answer: &Answer) {
    answer.assert_verdict("calls.healthy", json!({}));
    assert!(answer.alarms().is_empty(), "{:?}", answer.findings());
}

#[test]
fn the_process_tree_has_command_lines_and_lifetimes() {
    let answer = run(
        &format!(
            r#"1 10 0 fork() = 2
               2 11 0 execve("/bin/sh", ["sh", "-c", "cc a.c"], 0x1) = 0
               1 12 0 fork() = 3
               2 20 0 fork() = 4
               4 21 0 execve("/usr/bin/cc", ["cc", "a.c"], 0x1) = 0
               4 22 0 {THREAD} = 5
               5 23 0 getpid() = 4
               4 50 - +++ exited with 1 +++
               2 60 - +++ killed by SIGTERM +++"#
        ),
        100,
    );
    assert_eq!(
        answer.cells("calls.processes", "command depth lifetime threads status"),
        json!([
            ["app", 0, 100 * MS, 1, "exited with 0"],
            ["sh -c cc a.c", 1, 50 * MS, 1, "killed by SIGTERM"],
            ["cc a.c", 2, 30 * MS, 2, "exited with 1"],
            ["(not followed)", 1, 88 * MS, 1, null]
        ])
    );
}

#[test]
fn a_slow_call_opens_with_both_halves_of_its_line() {
    let text = log("1 1 - flock(3, LOCK_EX <unfinished ...>\n2 2 0 getpid() = 2\n1 31 30 <... flock resumed>) = 0");
    let mut loader = Engine::loader();
    loader.open("app.strace", Arc::new(text.clone().into_bytes()));
    let mut engine = Engine::new(loader).unwrap();
    let report = engine.report(&Query::default());
    let slowest = report.table("calls.slowest").unwrap();
    let choices = slowest.link(&slowest.rows[0], 0).unwrap().choices;
    let detail = section(&mut engine, "detail", &Query { choices, ..Query::default() });
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(detail.cells("detail.arguments", "key value"), json!([["line", lines[1]], ["resumed", lines[3]]]));
}

#[test]
fn failures_of_any_call_are_listed_by_error_and_path() {
    let open = |path: String| format!("1 1 0 openat(AT_FDCWD, \"{path}\", O_RDONLY) = -1 ENOENT (No)\n");
    let paths = (0..17).map(|it| format!("/lib/v{it}/a")).chain([1, 1, 2].map(|disk| format!("/mnt/disk{disk}/a")));
    let answer = run(&(paths.map(open).collect::<String>() + "1 2 0 mkdir(\"/x\", 0777) = -1 EACCES (No)"), 3);
    assert_eq!(answer.cells("io.summary", "failed"), json!([[21]]));
    assert_eq!(
        answer.cells("calls.errors", "error count place"),
        json!([["ENOENT", 20, "/lib/"], ["EACCES", 1, "/x"]])
    );
    assert_eq!(
        answer.cells("calls.failures", "path count"),
        json!([["/lib/vN/a", 17], ["/mnt/disk1/a", 2], ["/x", 1], ["/mnt/disk2/a", 1]])
    );
}

#[test]
fn a_full_disk_is_a_failure_and_a_write_to_dev_full_is_not() {
    let write = |path| run(&format!("1 1 0 write(3<{path}>, \"a\", 1) = -1 ENOSPC (No space)"), 2);
    write("/data/out").assert_verdict("calls.exhausted", json!({"error": "ENOSPC", "count": 1}));
    assert_healthy(&write("/dev/full"));
}

#[test]
fn a_failure_explains_only_an_exit_with_an_error_that_follows_soon() {
    let exit = |time, status| {
        let lines = format!(
            r#"1 1 0 openat(AT_FDCWD, "app.conf", O_RDONLY) = -1 EACCES (No)
               1 2 0 openat(AT_FDCWD, "/usr/share/locale/libc.mo", O_RDONLY) = -1 ENOENT (No)
               1 {time} - +++ exited with {status} +++"#
        );
        open(log(&lines)).answer()
    };
    exit(100, 1).assert_verdict("calls.failed_exit", json!({"error": "EACCES", "target": "app.conf"}));
    exit(102, 1).assert_silent("calls.failed_exit");
    assert_healthy(&exit(100, 0));
}

#[test]
fn tiny_writes_of_several_threads_are_counted_together() {
    let write = |n: u32| format!("{} {n} 0.05 write(3</data/log>, \"ab\", 2) = 2", 1 + n % 3);
    let writes: Vec<_> = (10..3010).map(write).collect();
    let answer = run(&format!("1 5 0.05 {THREAD} = 2\n1 6 0.05 {THREAD} = 3\n{}", writes.join("\n")), 3010);
    answer.assert_verdict("calls.tiny_io", json!({"count": 1000}));
    assert!(answer.findings()[0].contains("together have 3,000 tiny reads and writes"));
}

#[test]
fn the_chart_of_a_storm_in_a_kernel_trace_counts_calls_and_not_events() {
    let round = |n: u32| {
        let events = [
            "sys_write(fd: 3, buf: 7f00, count: 8)",
            "sys_write -> 0xfffffffffffffff5",
            "sched_waking: comm=io pid=20 prio=120 target_cpu=001",
        ];
        let line = |(step, event)| format!("app-10 [000] .... 100.{:06}: {event}\n", 3 * n + step);
        (0..).zip(events).map(line).collect::<String>()
    };
    let answer = open((0..1500).map(round).collect::<String>()).answer();
    let chart = answer.blocks().find(|block| block["title"] == "The commonest calls").unwrap();
    let bars = list(&chart["lanes"]).iter().map(|lane| json!([lane["name"], lane["bars"][0]["end"]]));
    assert_eq!(json!(bars.collect::<Vec<_>>()), json!([["write", 1500.0]]));
}

#[test]
fn the_reads_of_a_start_up_get_no_finding() {
    let read = |bytes| run(&format!("1 1 0 read(3</data/in>, \"\", {bytes}) = {bytes}"), 2);
    read(1 << 20).assert_finds("io.top_reader", json!({"file": "/data/in", "bytes": 1 << 20}));
    read((1 << 20) - 1).assert_silent("io.top_reader");
}

#[test]
#[ignore = "needs the corpus"]
fn the_planted_and_the_misleading_traces_get_the_expert_s_verdict() {
    let answer = |path: &str| open_in_corpus(path).answer();
    for (path, rule, figures) in [
        ("planted/strace-timeout.strace.gz", "calls.timeout", json!({"count": 2, "target": "127.0.0.1:49633"})),
        ("planted/strace-failed-opens.strace.gz", "calls.failures", json!({"place": "/srv/app/vendor/"})),
        ("planted/strace-fsync.strace.gz", "calls.sync_storm", json!({"count": 1004})),
        ("planted/strace-healthy.strace.gz", "calls.healthy", json!({})),
        ("misleading/spinner.txt", "cpu.busy_thread", json!({"thread": "spinner (777)", "running": 9.5e9})),
    ] {
        answer(path).assert_verdict(rule, figures);
    }
    let disks = answer("misleading/disks.strace").findings().join(" ");
    assert!(disks.contains("50.0 MiB goes to “/mnt/disk1/data”") && disks.contains("10.0.0.9:5432"), "{disks}");
    let cut = answer("misleading/tracefs-cut.txt");
    cut.assert_warns_of("ends inside a record");
    assert!(cut.rows("io.slowest").iter().all(|row| row["bytes"] != 0x4000));
}

proptest! {
    #![proptest_config(seeded(100))]

    /// Threads wait for each other in any order, and each moment still counts exactly once.
    #[test]
    fn the_parts_of_the_wall_clock_add_up_to_the_range(calls in prop::collection::vec((0..3usize, 0..8usize, 0..40i64), 1..40)) {
        let texts = [
            "futex(0x1, FUTEX_WAIT_PRIVATE, 0, NULL) = 0",
            "futex(0x1, FUTEX_WAIT_PRIVATE, 2, NULL) = 0",
            "futex(0x1, FUTEX_WAKE_PRIVATE, 1) = 1",
            "nanosleep({tv_sec=1}, NULL) = 0",
            "poll([{fd=3, events=POLLIN}], 1, 9) = 0 (Timeout)",
            "write(3, \"a\", 1) = 1",
            "read(3, \"a\", 1) = 1",
            "stat(\"/a\", 0x1) = -1 ENOENT (No)",
        ];
        let (mut lines, mut free, mut now) = (format!("1 0 0 {CONNECT} = 0\n1 0 0 {THREAD} = 2\n1 0 0 {THREAD} = 3\n"), [0; 3], 0);
        for (thread, text, duration) in calls {
            now = now.max(free[thread]) + 1;
            free[thread] = now + duration;
            lines += &format!("{} {now} {duration} {}\n", thread + 1, texts[text]);
        }
        prop_assert_eq!(run(&lines, 2000).sum("calls.wall_clock", "time"), 2000 * MS);
    }

    #[test]
    fn a_command_line_keeps_its_arguments(words in prop::collection::vec("[a-z,\\[\\]\"\\\\=-]{1,8}", 0..6)) {
        let quoted: String = words.iter().map(|word| format!(", {word:?}")).collect();
        let answer = run(&format!("1 1 0 execve(\"/bin/tool\", [\"tool\"{quoted}], 0x1) = 0"), 2);
        let expected = words.iter().fold("tool".to_owned(), |line, word| line + " " + word);
        prop_assert_eq!(answer.cells("calls.processes", "command"), json!([[expected]]));
    }
}

#[test]
fn a_log_that_lacks_calls_which_every_program_makes_rules_out_no_wait() {
    let is_trusted = |log: &str| open(log).answer().findings()[0].contains("holds the program up for long");
    let (opens, exit) = ("1 5 0 openat(AT_FDCWD, \"a\", O_RDONLY) = 3\n".repeat(50), "1 2000 - +++ exited with 0 +++");
    assert!(!is_trusted(&log(&format!("1 5 0 stat(\"a\", 0x1) = 0\n{exit}"))));
    assert!(is_trusted(&log(&format!("1 5 0 brk(NULL) = 0x1000\n{exit}"))));
    let attached = |lines: &str| log(lines).split_once('\n').unwrap().1.to_owned();
    assert!(!is_trusted(&attached(&opens)));
    assert!(is_trusted(&attached(&(opens + "1 6 0 close(3) = 0"))));
}

#[test]
fn a_range_inside_a_sleep_does_not_deny_the_sleep() {
    let mut engine = open(log("1 10 900 nanosleep({tv_sec=0, tv_nsec=900000000}, NULL) = 0"));
    engine.between(100 * MS, 300 * MS).assert_verdict("calls.sleep", json!({"time": 200 * MS}));
}

#[test]
fn the_runs_of_an_appended_log_share_the_wall_clock_without_the_time_between_them() {
    let sleep = "nanosleep({tv_sec=0, tv_nsec=800000000}, NULL) = 0";
    let second = format!(
        "2 5000 0 execve(\"/bin/app\", [\"app\"], 0x1) = 0\n2 5100 800 {sleep}\n2 6000 - +++ exited with 0 +++"
    );
    let answer = open(log(&format!("1 100 800 {sleep}\n1 1000 - +++ exited with 0 +++\n{second}"))).answer();
    assert_eq!(answer.verdict()["figures"]["time"], 1600 * MS);
    assert_eq!(answer.rows("calls.summary")[0]["waiting"], 0.8);
}

#[test]
fn reads_that_never_end_are_not_called_healthy() {
    let line = |n| format!("dd-7 [000] .... 1.{n:06}: sys_read(fd: 3, buf: 7f00, count: 1)\n");
    assert_eq!(open((0..101).map(line).collect::<String>()).answer().rules(), ["data.no_calls"]);
}

#[test]
fn appended_runs_without_ids_are_told_apart() {
    let run = |at: u32| {
        let sleep = "nanosleep({tv_sec=0, tv_nsec=800000000}, NULL) = 0 <0.800000>";
        format!(
            "170000000{at}.000000 execve(\"/bin/app\", [\"app\"], 0x1) = 0 <0.000000>\n170000000{at}.100000 {sleep}\n170000000{}.000000 +++ exited with 0 +++\n",
            at + 1
        )
    };
    assert_eq!(open(run(0) + &run(5)).answer().cells("calls.summary", "calls waiting"), json!([[4, 0.8]]));
}

#[test]
fn the_waits_of_one_log_are_no_share_of_the_times_of_another() {
    let own = log("1 100 800 nanosleep({tv_sec=0, tv_nsec=800000000}, NULL) = 0\n1 1000 - +++ exited with 0 +++");
    let later = "9 1700000020.000000 close(3) = 0 <0.000001>\n";
    let answer = crate::support::try_open(&[("a.txt", own.as_bytes()), ("b.txt", later.as_bytes())]).unwrap().answer();
    assert_eq!(answer.rows("calls.summary")[0]["waiting"], 0.8);
}

#[test]
fn other_threads_hold_the_clock_after_the_first_thread_has_exited_alone() {
    let lines = format!(
        "1 1 0 {THREAD} = 2\n1 2 - exit(0) = ?\n2 100 800 nanosleep({{tv_sec=0, tv_nsec=800000000}}, NULL) = 0"
    );
    let answer =
        open(log(&format!("{lines}\n2 1000 - +++ exited with 0 +++\n1 1000 - +++ exited with 0 +++"))).answer();
    assert_eq!(answer.rows("calls.summary")[0]["waiting"], 0.8);
}

#[test]
fn a_run_that_fails_is_no_improvement() {
    let ending = |words: &str, end: u32| open(log(&format!("1 5 0 brk(NULL) = 0x1000\n1 {end} - +++ {words} +++")));
    let first_rule =
        |before, after| crate::support::compared(ending(before, 1000), ending(after, 500), &[]).rules()[0].to_owned();
    assert_eq!(first_rule("exited with 0", "killed by SIGSEGV (core dumped)"), "data.lost");
    assert_eq!(first_rule("exited with 0", "exited with 1"), "data.failed_run");
    assert_eq!(first_rule("killed by SIGTERM", "killed by SIGTERM"), "compare.totals");
    assert_eq!(ending("killed by SIGABRT", 500).answer().problems(), json!({"crashed": 1}));
}

#[test]
fn later_runs_share_the_clock_and_may_be_other_commands() {
    let run = |tid: u32, start: u32| format!("{tid} {start} 0 execve(\"/bin/b\", [\"b\"], 0x1) = 0\n");
    let exits = "2 3000 - +++ exited with 0 +++\n3 3500 - +++ exited with 0 +++";
    let answer =
        open(log(&format!("1 1000 - +++ exited with 0 +++\n{}{}{exits}", run(2, 2000), run(3, 2500)))).answer();
    assert_eq!(answer.sum("calls.wall_clock", "time"), 2500 * MS);
    assert!(
        answer.rows("calls.wall_clock").iter().all(|row| row["cause"] == "Running"),
        "{:?}",
        answer.rows("calls.wall_clock")
    );
}
