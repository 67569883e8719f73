//! Calls that are costly in their number.

use serde_json::json;

use super::{MS, assert_healthy, run};
use crate::support::{Answer, Ask, list, open};

/// Repeats some calls, ten rounds per millisecond, in a run that lasts until `end`.
fn rounds(count: u32, calls: &[&str], end: u32) -> Answer {
    let round = |at: u32| calls.iter().map(move |call| format!("1 {} 0 {call}\n", f64::from(at) / 10.0));
    run(&(0..count).flat_map(round).collect::<String>(), end)
}

const MISS: &str = "openat(AT_FDCWD, \"/opt/a.so\", O_RDONLY) = -1 ENOENT (No such file or directory)";
const OTHER: &str = "getpid() = 1";

#[test]
fn failures_must_be_many_and_a_third_of_the_calls_and_costly() {
    rounds(500, &[MISS], 50)
        .assert_verdict("calls.failures", json!({"error": "ENOENT", "count": 500, "place": "/opt/a.so"}));
    assert_healthy(&rounds(499, &[MISS], 50));
    assert_healthy(&rounds(500, &[MISS, OTHER, OTHER, OTHER], 50));
    // At 200 µs each, the calls take at most 100 ms.
    assert_healthy(&rounds(500, &[MISS], 1100));
    open(format!("{MISS}\n").repeat(500)).answer().assert_verdict("calls.failures", json!({"count": 500}));
}

#[test]
fn a_sync_storm_is_named_by_its_file() {
    let syncs = |count: u32| {
        let sync = |at: u32| format!("1 {} 10 fsync({}) = 0\n", 1 + at * 10, if at < 10 { 4 } else { 3 });
        let opens = "1 0 0 open(\"wal\", O_WRONLY) = 3\n1 0 0 open(\"db\", O_WRONLY) = 4\n";
        run(&(opens.to_owned() + &(0..count).map(sync).collect::<String>()), 1000)
    };
    syncs(50).assert_verdict("calls.sync_storm", json!({"count": 50, "time": 500 * MS, "file": "wal"}));
    assert_eq!(syncs(50).cells("io.syncs", "file count"), json!([["wal", 40], ["db", 10]]));
    assert_healthy(&syncs(49));
}

#[test]
fn tiny_writes_count_unless_they_are_requests_or_go_to_a_terminal() {
    let write = |file, bytes| format!("write(3<{file}>, \"\", {bytes}) = {bytes}");
    rounds(1000, &[&write("/out", 128)], 100).assert_verdict("calls.tiny_io", json!({"file": "/out", "count": 1000}));
    assert_healthy(&rounds(1000, &[&write("/out", 129)], 100));
    assert_healthy(&rounds(1000, &[&write("/dev/pts/1", 8)], 100));
    assert_healthy(&rounds(1000, &[&write("socket:[5]", 8), "read(3<socket:[5]>, \"\", 8) = 8"], 100));
}

#[test]
fn empty_polls_are_a_busy_loop_unless_they_only_end_each_round_of_work() {
    let empty = "read(3<pipe:[5]>, 0x1, 8) = -1 EAGAIN (Again)";
    rounds(1000, &[empty], 100).assert_verdict("calls.busy_polling", json!({"count": 1000, "target": "pipe:[5]"}));
    rounds(1000, &["sched_yield() = 0"], 100).assert_verdict("calls.busy_polling", json!({"count": 1000}));
    assert_healthy(&rounds(1000, &[OTHER, OTHER, empty], 100));
}

#[test]
fn reads_at_the_end_and_ready_descriptors_that_are_left_alone_are_a_busy_loop() {
    const READY: &str = "poll([{fd=3, events=POLLIN}], 1, 1000) = 1 ([{fd=3, revents=POLLHUP}])";
    const END: &str = "read(3</var/log/app>, \"\", 4096) = 0";
    // The first eight calls of a row do not count.
    rounds(1008, &[END], 101).assert_verdict("calls.busy_polling", json!({"count": 1000, "call": "read"}));
    rounds(1004, &[READY, END], 101).assert_verdict("calls.busy_polling", json!({"count": 1000, "call": "read"}));
    rounds(1008, &[READY, OTHER], 101).assert_verdict("calls.busy_polling", json!({"count": 1000, "call": "poll"}));
    assert_healthy(&rounds(2000, &[READY, "read(3<pipe:[5]>, \"\", 4096) = 4096"], 200));
    assert_healthy(&rounds(2000, &[READY, "ioctl(3, VIDIOC_DQBUF, 0x1) = 0"], 200));
    assert_healthy(&rounds(2000, &[END, "close(3) = 0"], 200));
    let of_many_files: Vec<_> = (0..2000).map(|file| END.replace("app", &file.to_string())).collect();
    assert_healthy(&rounds(1, &of_many_files.iter().map(String::as_str).collect::<Vec<_>>(), 1));
}

#[test]
fn tiny_writes_count_when_they_are_spread_over_files() {
    let spread = |files: u32, count| {
        let writes: Vec<_> = (0..files).map(|file| format!("write(3</log{file}>, \"a\", 1) = 1")).collect();
        rounds(count, &writes.iter().map(String::as_str).collect::<Vec<_>>(), 30)
    };
    spread(5, 200).assert_verdict("calls.tiny_io", json!({"count": 200}));
    assert_healthy(&spread(4, 200));
    assert_healthy(&spread(6, 199));
}

#[test]
fn the_chart_colours_the_call_that_the_finding_is_about() {
    let answer = rounds(1000, &[OTHER, OTHER, "write(3</out>, \"a\", 1) = 1"], 100);
    let lanes = list(&answer.block("summary.chart")["lanes"]).iter().take(2);
    let bars: Vec<_> = lanes.map(|lane| json!([lane["name"], lane["bars"][0]["color"]])).collect();
    assert_eq!(json!(bars), json!([["getpid", null], ["write", 0]]));
}

#[test]
fn a_path_that_is_looked_up_over_and_over_is_named() {
    let stat = |folder| format!("newfstatat({folder}, \"app.ini\", {{st_size=1, ...}}, 0) = 0");
    rounds(200, &[&stat("AT_FDCWD")], 20)
        .assert_verdict("calls.repeated_lookups", json!({"path": "app.ini", "count": 200}));
    assert_healthy(&rounds(199, &[&stat("AT_FDCWD")], 20));
    let folders = ["a", "b", "c", "d", "e"].map(|folder| format!("stat(\"{folder}\", 0x1) = 0"));
    rounds(50, &folders.each_ref().map(String::as_str), 20)
        .assert_verdict("calls.repeated_lookups", json!({"count": 50}));
    assert_healthy(&rounds(49, &folders.each_ref().map(String::as_str), 20));
    // The descriptor may stand for another folder each time.
    assert_healthy(&rounds(200, &[&stat("4")], 20));
}

#[test]
fn many_short_children_are_a_storm() {
    let children = |count: u32, end| {
        let child = |at: u32| {
            let (pid, start) = (at + 2, at * 10);
            format!(
                "1 {start} 0 fork() = {pid}\n{pid} {start} 0 execve(\"/bin/expr\", [\"expr\"], 0x1) = 0\n{pid} {} - +++ exited with 0 +++\n",
                start + 8
            )
        };
        run(&(0..count).map(child).collect::<String>(), end)
    };
    children(50, 500).assert_verdict("calls.process_storm", json!({"count": 50, "program": "expr"}));
    assert_healthy(&children(49, 500));
    assert_healthy(&children(50, 1400));
}

#[test]
fn children_that_work_for_much_longer_than_they_start_are_no_storm() {
    let children = |start_ms: u32| {
        let child = |at: u32| {
            // The last child hardly takes time to start, and still counts among the short ones.
            let (pid, start, start_ms) = (at + 2, at * 61, if at < 50 { start_ms } else { 1 });
            format!(
                "1 {start} 0 fork() = {pid}\n{pid} {start} 0 execve(\"/bin/gzip\", [\"gzip\"], 0x1) = 0\n\
                 {pid} {} 0 stat(\"/lib/libc.so\", 0x1) = 0\n{pid} {} 0 stat(\"{at}.gz\", 0x1) = 0\n\
                 {pid} {} - +++ exited with 0 +++\n",
                start + start_ms,
                start + 59,
                start + 60
            )
        };
        run(&(0..51).map(child).collect::<String>(), 3200)
    };
    children(15).assert_verdict("calls.process_storm", json!({"count": 51}));
    assert_healthy(&children(14));
}

#[test]
fn a_large_file_that_is_opened_and_read_many_times_is_named() {
    let scans = |count: u32, name: &str| {
        let scan = |at: u32| {
            let start = at * 40;
            format!(
                "1 {start} 0 openat(AT_FDCWD, \"{name}\", O_RDONLY) = 3</srv/big.json>\n\
                 1 {start} 20 read(3</srv/big.json>, \"\", 20000000) = 20000000\n1 {} 0 close(3</srv/big.json>) = 0\n",
                start + 30
            )
        };
        run(&(0..count).map(scan).collect::<String>(), 1000)
    };
    for name in ["big.json", "./big.json", "/srv/big.json"] {
        scans(20, name).assert_verdict("calls.rereads", json!({"count": 20, "path": "/srv/big.json"}));
    }
    assert!(!scans(19, "big.json").rules().contains(&"calls.rereads"));
}

#[test]
fn a_file_that_a_server_sends_may_be_opened_for_each_request() {
    let serve = |send| rounds(300, &["open(\"index.html\", O_RDONLY) = 4", send, "close(4) = 0"], 40);
    assert_healthy(&serve("sendfile(3, 4, NULL, 4000) = 4000"));
    serve("read(4, \"\", 4000) = 4000").assert_verdict("calls.repeated_lookups", json!({"count": 300}));
}

#[test]
fn bytes_that_are_answered_through_a_second_pipe_need_no_buffer() {
    let answer = |back: &str| {
        let calls = ["1 write(3<pipe:[5]>", "2 read(4<pipe:[5]>", "2 write(5<pipe:[6]>", back];
        let line = |(n, call): (u32, &&str)| {
            format!("{} {} 0.05 {}, \"a\", 1) = 1\n", &call[..1], f64::from(n) / 10.0, &call[2..])
        };
        let calls: String = (100..4100).zip(calls.iter().cycle()).map(line).collect();
        super::run(&format!("1 1 0.05 {0} = 2\n1 2 0.05 {0} = 3\n{calls}", super::THREAD), 411)
    };
    assert_healthy(&answer("1 read(6<pipe:[6]>"));
    answer("3 read(6<pipe:[6]>").assert_verdict("calls.tiny_io", json!({"count": 1000}));
}

#[test]
fn syncs_of_two_threads_at_once_hold_the_clock_once() {
    let sync = |n: u32| format!("1 {0} 5 fsync(3</a>) = 0\n2 {0} 5 fsync(4</b>) = 0\n", 10 * n);
    let answer =
        super::run(&format!("1 1 0.05 {} = 2\n{}", super::THREAD, (1..51).map(sync).collect::<String>()), 1000);
    let text = answer.findings()[0];
    assert!(text.contains("The syncs take 500 ms in all, and hold 25.0% of the wall clock."), "{text}");
}

#[test]
fn reading_files_all_the_time_is_the_verdict() {
    let answer = |length: f64| {
        let read = |n: u32| format!("1 {} {length} pread64(3</big>, \"\", 65536, {}) = 65536\n", 2 * n, 65536 * n);
        super::run(&(1..1000).map(read).collect::<String>(), 2000)
    };
    answer(1.5).assert_verdict("calls.file_transfers", json!({"call": "pread64", "count": 999}));
    assert_healthy(&answer(0.5));
}
