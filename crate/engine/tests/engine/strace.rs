//! strace's logs, in the spellings that its options give.

use proptest::prelude::*;
use serde_json::json;

use crate::support::{Answer, Ask, fixture_text, open, seeded, try_open};

/// A log from lines of `tid call`, one per second.
pub fn strace(lines: &str) -> Answer {
    open(timed(lines)).answer()
}

pub fn timed(lines: &str) -> String {
    let line = |(second, line): (usize, &str)| {
        let (tid, call) = line.trim().split_once(' ').unwrap();
        format!("{tid} {}.000000 {call}\n", 1_700_000_000 + second)
    };
    lines.trim().lines().enumerate().map(line).collect()
}

/// Checks that each cut inside the last `lines` lines is reported and leaves the figures of the lines before.
pub fn check_cuts(log: &str, lines: usize) {
    let figures = |answer: &Answer| (answer.0["source"]["events"].clone(), answer.rows("io.by_thread"));
    let mut start = log.len();
    for line in log.split_inclusive('\n').rev().take(lines) {
        start -= line.len();
        let before = figures(&open(&log[..start]).answer());
        for length in line.len() - line.trim_start().len() + 1..line.trim_end().len() {
            let cut = open(&log[..start + length]).answer();
            assert_eq!((&cut.problems()["truncated"], &figures(&cut)), (&json!(1), &before), "{}", &line[..length]);
        }
    }
}

#[test]
fn every_spelling_of_arguments_gives_the_same_files() {
    let spellings = [
        r#"1 openat(AT_FDCWD, "out", O_WRONLY|O_CLOEXEC) = 3
           1 fcntl(3, F_DUPFD, 10) = 10
           1 prctl(PR_SET_NAME, "app") = 0
           1 clone3({flags=CLONE_FILES|CLONE_THREAD}, 88) = 2
           2 connect(4, {sa_family=AF_INET, sin_port=htons(80), sin_addr=inet_addr("10.0.0.1")}, 16) = 0
           1 sendfile(4, 10, NULL, 7) = 7"#,
        r#"1 openat(dirfd=AT_FDCWD</a\"b>, pathname="out", flags=O_WRONLY|O_CLOEXEC) = 3
           1 fcntl(fd=3, op=F_DUPFD, arg=10) = 10
           1 prctl(op=PR_SET_NAME, name="app") = 0
           1 clone3(cl_args={flags=CLONE_FILES|CLONE_THREAD}, size=88) = 2
           2 connect(sockfd=4, addr={sa_family=AF_INET, sin_port=htons(80), sin_addr=inet_addr("10.0.0.1")}, addrlen=16) = 0
           1 sendfile(out_fd=4, in_fd=10, offset=NULL, count=7) = 7"#,
        r#"1 openat(-100, "out", 0x80001) = 3
           1 fcntl(3, 0, 10) = 10
           1 prctl(0xf, "app") = 0
           1 clone3({flags=0x10400}, 88) = 2
           2 connect(4, {sa_family=0x2, sin_port="\x00\x50", sin_addr="\x0a\x00\x00\x01"}, 16) = 0
           1 sendfile(4, 10, NULL, 7) = 7"#,
        r#"1 openat(-100 /* AT_FDCWD */, "out", 0x80001 /* O_WRONLY|O_CLOEXEC */) = 3
           1 fcntl(3, 0 /* F_DUPFD */, 10) = 10
           1 prctl(0xf /* PR_SET_NAME */, "app") = 0
           1 clone3({flags=0x10400 /* CLONE_FILES|CLONE_THREAD */}, 88) = 7 /* 2 in strace's PID NS */
           2 connect(4, {sa_family=0x2 /* AF_INET */, sin_port="\x00\x50" /* htons(80) */, sin_addr="\x0a\x00\x00\x01" /* inet_addr("10.0.0.1") */}, 16) = 0
           1 sendfile(4, 10, NULL, 7) = 7"#,
    ];
    for start in spellings {
        let answer = strace(&format!(
            "{start}\n2 write(10, \"\", 1) = 1\n1 execve(\"/next\", [], 0) = 0\n1 write(3, \"\", 2) = 2\n1 write(10, \"\", 4) = 4"
        ));
        assert_eq!(answer.cells("io.files", "name read written"), json!([["out", 7, 5]]), "{start}");
        assert_eq!(answer.cells("io.sockets", "name written"), json!([["socket:10.0.0.1:80", 7]]), "{start}");
        assert_eq!(answer.cells("io.by_thread", "tid name"), json!([[1, "next"], [2, "app"]]), "{start}");
        assert_eq!(answer.problems(), json!({"no_durations": 1}), "{start}");
    }
}

#[test]
fn contexts_and_other_columns_are_passed_over() {
    let answer = open(
        r#"1 [app_t] 1790000000.1 [ 257] openat(AT_FDCWD, "in" [var_t], O_RDONLY) = 3 [var_t] <0.01>
1 [app_t] 1790000000.2 [ 293] pipe2([4 [app_t], 5 [app_t]], 0) = 0 <0.01>
1 [app_t] 1790000000.3 [ 275] splice(3 [var_t], NULL, 5 [app_t], NULL, 9, 0) = 9 <0.01>
1 [app_t] 1790000000.4 [   0] read(3 [var_t], 0x1000, 4) = -1 (errno 600) <0.01>
1 [app_t] 1790000000.5 [ Process PID=1 runs in 32 bit mode. ]
1 [app_t] 1790000000.6 ???( <unfinished ...>
1 [app_t] 1790000000.7 <... ??? resumed>) = ?
"#,
    )
    .answer();
    assert_eq!((answer.cells("io.files", "name read"), answer.sum("io.pipes", "written")), (json!([["in", 9]]), 9));
    assert_eq!((answer.cells("io.failures", "error"), answer.problems()), (json!([["errno 600"]]), json!({})));
}

#[test]
fn an_eventfd_is_one_descriptor_whatever_its_count() {
    let answer = strace(
        r#"1 write(3<{eventfd-count=0, eventfd-id=7, eventfd-semaphore=0}>, "", 8) = 8
           1 read(3<{eventfd-count=0xa, eventfd-id=7, eventfd-semaphore=0}>, "", 8) = 8
           1 read(4<signalfd:[INT TERM]>, "", 128) = 128"#,
    );
    assert_eq!(
        answer.cells("io.other_descriptors", "name count bytes"),
        json!([["signalfd:[INT TERM]", 1, 128], ["eventfd:[7]", 1, 16]])
    );
}

#[test]
fn a_line_that_is_not_understood_is_a_loss_with_an_example() {
    for (line, kind) in [
        ("read(3, \"\", 9) = 9 {a new note}", "unknown_record"),
        ("+++ frozen by cgroup +++", "unknown_record"),
        ("read(3, \"ab", "damaged"),
    ] {
        for after in ["", "1 getpid() = 1 <0.1>"] {
            let answer = strace(&format!("1 write(1, \"\", 2) = 2 <0.1>\n1 {line}\n{after}"));
            assert_eq!((answer.problems(), answer.sum("io.summary", "read")), (json!({kind: 1}), 0), "{line}");
            assert!(answer.block("problems.all").to_string().contains(&line[..7]), "{line}");
        }
    }
}

#[test]
fn a_programs_own_output_is_no_record_and_no_loss() {
    for stamp in ["", "16:39:43.000001 "] {
        let log = format!(
            "{stamp}getpid() = 1 <0.1>\n--- a/file\n+++ b/file\n1 done(x) now\n\
             {stamp}write(2, \"x\", 40x\nopen(x) failed\n) = 40 <0.1>\n{stamp}write(1, \"\", 2) = 2 <0.1>\n$ "
        );
        let answer = open(log).answer();
        assert_eq!(answer.cells("io.by_thread", "written"), json!([[42]]));
        assert_eq!((answer.problems(), &answer.0["source"]["events"]), (json!({"other_output": 5}), &json!(3)));
    }
}

#[test]
fn a_reused_id_is_a_new_thread() {
    let life = |program, bytes| format!("10 execve(\"/{program}\", [], 0) = 0\n10 write(1, \"\", {bytes}) = {bytes}\n");
    let (dd, last, fork) = (life("dd", 1000), life("true", 1), "9 fork() = 10\n");
    let (exit, gone) = ("10 exit_group(0) = ?\n", "10 +++ exited with 0 +++\n");
    let (begin, end) = ("9 vfork( <unfinished ...>\n", "9 <... vfork resumed>) = 10\n");
    for log in [
        [&dd, gone, &last].concat(),
        [&dd, exit, &last].concat(),
        [fork, &dd, fork, &last].concat(),
        [fork, &dd, exit, gone, fork, &last].concat(),
        [begin, &dd, exit, gone, end, begin, &last, exit, gone, end].concat(),
    ] {
        for answer in [strace(&log), open(&log).answer()] {
            assert_eq!(answer.cells("io.by_thread", "name tid written"), json!([["dd", 10, 1000], ["true", 10, 1]]));
            assert_eq!(answer.cells("io.by_process", "name pid"), json!([["dd", 10], ["true", 10]]), "{log}");
        }
        assert_eq!(strace(&log).block("io.series")["chosen"], json!(["10/10/write", "10#2/10#2/write"]), "{log}");
    }
}

#[test]
fn children_change_their_own_descriptors_only() {
    let answer = strace(
        r#"1 open("a", O_WRONLY) = 3
           1 open("b", O_WRONLY|O_CLOEXEC) = 4
           1 fork() = 2
           2 close_range(3, 4294967295, CLOSE_RANGE_CLOEXEC) = 0
           2 fcntl(4, F_SETFD, 0) = 0
           2 write(3, "", 1) = 1
           2 execve("/x", [], 0) = 0
           2 write(3, "", 2) = 2
           2 write(4, "", 4) = 4
           1 execve("/y", [], 0) = 0
           1 write(3, "", 8) = 8
           1 write(4, "", 16) = 16"#,
    );
    assert_eq!(answer.cells("io.files", "name written"), json!([["a", 9], ["b", 4]]));
    assert_eq!(answer.cells("io.other_descriptors", "written"), json!([[16], [2]]));
}

#[test]
fn every_cut_inside_a_line_is_reported() {
    let calls = r#"1 getpid() = 1 <0.1>
        1 write(1</a>, "x) = 5 <0.1>", 120) = 120 <0.1>
        1 read(3,  <unfinished ...>
        1 <... read resumed>0x10, 9) = ? ERESTARTSYS (To be restarted) <0.1>
        1 --- SIGINT {si_signo=SIGINT} ---
        1 exit_group(0) = ?
        1 +++ exited with 0 +++"#;
    check_cuts(&timed(calls), 6);
    check_cuts("write(1, \"\", 5) = 5\nwrite(1, \"\", 4096) = 4096\nread(0, \"\", 9) = -1 EIO (Bad)\n", 2);
}

#[test]
fn a_last_line_that_is_surely_whole_needs_no_line_end() {
    for log in [
        "write(1, \"\", 4096) = 4096\n".to_owned(),
        "write(1, \"\", 5) = 5\nclose(1) = 0\n".to_owned(),
        timed("1 write(1, \"\", 5) = 5 <0.1>\n1 read(0,  <unfinished ...>"),
        fixture_text("tricky.strace"),
    ] {
        assert_eq!(open(log.trim_end()).answer().tables(), open(&log).answer().tables());
    }
}

#[test]
fn a_cut_file_of_a_set_is_reported() {
    let whole = "1700000000.1 write(1, \"\", 500) = 500 <0.1>\n";
    let cut = format!("{whole}1700000001.1 write(1, \"\", 500) = 50");
    let answer = try_open(&[("log.7", cut.as_bytes()), ("log.8", whole.trim_end().as_bytes())]).unwrap().answer();
    assert_eq!((answer.sum("io.summary", "written"), answer.problems()), (1000, json!({"truncated": 1})));
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn output_before_a_record_changes_no_total(
        calls in prop::collection::vec((r"(|[0-9]{1,2}[% ]? ?|\[ 5%\] |\(1/3\) |Password:|[a-z]{1,8} ?)", 0..5000i64), 1..12),
        id in r"(|\[pid  4101\] )",
        stamp in r"(|16:39:43\.000001 |1798216784\.000001 |     0\.000108 )",
    ) {
        let line = |output: &str, bytes| format!("{output}{id}{stamp}write(1, \"\", {bytes}) = {bytes} <0.0>\n");
        let mixed: String = calls.iter().map(|(output, bytes)| line(output, *bytes)).collect();
        // With `p` before it, `write` is the name of another call.
        prop_assume!(!mixed.contains("pwrite"));
        let answer = open(line("", 0).repeat(2) + &mixed).answer();
        prop_assert_eq!(answer.cells("io.by_thread", "written"), json!([[calls.iter().map(|it| it.1).sum::<i64>()]]));
        prop_assert!(answer.0["source"]["duration_ns"].as_i64() < Some(2_000_000) && answer.alarms().is_empty());
    }
}

#[test]
fn any_value_of_a_register_is_a_result() {
    for result in ["10976185623687442455", "9223372036854775808", "-9223372036854775808"] {
        let answer =
            open(format!("7 1700000000.000001 rt_sigreturn({{mask=[]}}) = {result} <0.000039>\n").repeat(3)).answer();
        assert_eq!(
            (answer.problems(), answer.cells("calls.summary", "calls failed")),
            (json!({}), json!([[3, 0]])),
            "{result}"
        );
    }
}
