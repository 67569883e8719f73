//! The samples in the text of `perf script`.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use crate::corpus_profiles::check;
use crate::stack_listing::{assert_survives, listing, origin};
use crate::support::{Ask, fixture, open, seeded};

const TWO_SAMPLES: &str = "\
a [1] 2: 7/8 [001]  5.000001:    300 cycles:P: \n\
\tffffffff81000010 clear_page+0x7 ([kernel.kallsyms])\n\
\t            124d Blur<int (*)(int)>::operator()+0x1f (/opt/My App (2)/run (deleted))\n\
\t           d44a3 [unknown] (/lib/libc.so.6)\n\
\t               0 [unknown] ([unknown])\n\
\n\
swapper     0 [000]  5.000002000:    200 cycles:P: \n\
\n";

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_figures() {
    ["perf-imaging.txt", "perf-no-stacks.txt", "perf-two-events.txt.gz"].into_iter().for_each(check);
}

#[test]
fn a_recording_has_the_figures_of_perf_report() {
    let answer = open(fixture("primes.perf.txt.gz")).answer();
    let functions = answer.cells("profile.functions", "function self");
    assert_eq!([&functions[0], &functions[1]], [&json!(["is_prime", 467336625]), &json!(["fibonacci", 145728625])]);
    assert_eq!(answer.cells("profile.measures", "name total samples"), json!([["cpu-clock", 613065250, 122]]));
    assert_eq!(answer.problems(), json!({}));
}

#[test]
fn names_may_hold_anything() {
    let expected = [
        "cycles:P [no stack]:0 200/1 tid=0 thread=swapper asleep",
        "cycles:P [unknown];[libc.so.6];Blur<int (*)(int)>::operator();clear_page:0 300/1 pid=7 tid=8 thread=a [1] 2:",
    ];
    for text in [TWO_SAMPLES.to_owned(), TWO_SAMPLES.replace('\n', "\r\n"), TWO_SAMPLES.replace('\t', "        ")] {
        let engine = open(text);
        assert_eq!(listing(&engine), expected);
        assert_eq!(origin(&engine, "Blur<int (*)(int)>::operator()"), ["", "/opt/My App (2)/run (deleted)"]);
    }
}

#[test]
fn fields_may_be_left_out() {
    for (text, expected) in [
        ("dd 8 1.000000: cpu-clock:\n\t1 f (/a)\n", "cpu-clock f:0 1/1 tid=8 thread=dd"),
        ("pool 1 8 50 cpu-clock:\n\t1 f\n", "cpu-clock f:0 50/1 tid=8 thread=pool 1"),
        ("dd 8 1.000000:\n\t1 f (/a)\n", "samples f:0 1/1 tid=8 thread=dd"),
        ("      dd 8 1.000000: 5 cycles:u:  1f f+0x1 (/a)\n", "cycles:u f:0 5/1 tid=8 thread=dd"),
        (":-1 -1 [000] 1.000000: 5 cycles:\n\t1 f (/a)\n", "cycles f:0 5/1"),
    ] {
        assert_eq!(listing(&open(text)), [expected]);
    }
}

#[test]
fn inlined_frames_and_source_lines() {
    let engine = open(
        "dd 8 1.000000: 5 cycles:\n\t1f mix+0x1\n  mix.h:7 (inlined)\n\t1f hash+0x1 (inlined)\n\t1f run+0x9 (/app)\n  \
         run.c:20\n\t2f start (inlined)\n\t3f _start (/app)\n  app[3f]\n",
    );
    assert_eq!(listing(&engine), ["cycles _start;start;run;hash;mix:7 5/1 tid=8 thread=dd"]);
    assert_eq!(["mix", "run", "start"].map(|it| origin(&engine, it)), [["mix.h", "/app"], ["run.c", "/app"], ["", ""]]);
}

#[test]
fn a_stack_of_the_kernels_greatest_depth_is_marked_as_cut() {
    let is_cut =
        |depth| listing(&open(format!("dd 8 1.000000: cycles:\n{}", "\t1 f (/a)\n".repeat(depth))))[0].ends_with("cut");
    assert_eq!([126, 127, 128].map(is_cut), [false, true, false]);
}

#[test]
fn tracepoints_stay_events_and_their_stacks_are_a_measure() {
    let switch = "dd 8 [000] 1.000000: sched:sched_switch: prev_comm=dd prev_pid=8 prev_prio=120 prev_state=S ==> \
                  next_comm=sh next_pid=9 next_prio=120\n";
    let engine = open(format!("{switch}\t1 schedule ([kernel.kallsyms])\n\n{switch}"));
    assert_eq!(listing(&engine), ["sched:sched_switch schedule:0 1/1 tid=8 thread=dd"]);
    assert_eq!(engine.trace().switches.len(), 2);
    assert_eq!(open(switch).source().format, "ftrace");
}

#[test]
fn every_line_that_is_not_read_is_counted() {
    let mut engine = open(
        "dd 8 1.000000: 5 cycles:\n\t1 f (/a)\n\ndd 8 1.00?000: 5 cyc\n\t2 g (/a)\n\n\
         dd 8 1.000001: PERF_RECORD_COMM exec: dd:8/8\ndd 8 1.000002: PERF_RECORD_LOST lost 12\n\
         dd 8 1.000003: cycles:\n\t1 f (/a)\n\ndd 8 1.000004: 5 cyc",
    );
    assert_eq!(listing(&engine), ["cycles f:0 5/1 tid=8 thread=dd"]);
    let expected = json!({"other_output": 1, "damaged": 1, "lost_events": 12, "skipped": 1, "truncated": 1});
    assert_eq!(engine.answer().problems(), expected);
}

#[test]
fn a_hybrid_processor_opens_on_the_cores_with_most_samples_and_counts_cycles() {
    let sample = |n: u32| {
        let (event, function) = if n < 10 { ("cpu_atom", "start") } else { ("cpu_core", "crunch") };
        format!("app 10 [001] 100.{n:06}: 1000 {event}/cycles/P:\n\t1234 {function}+0x1 (/srv/app)\n\n")
    };
    let answer = open((0..300).map(sample).collect::<String>()).answer();
    answer.assert_verdict("profile.hot_spot", json!({"name": "crunch"}));
    assert!(answer.verdict()["text"].as_str().unwrap().contains("290,000 cycles"));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_thread_and_symbol_are_read_back(
        thread in "[a-z][a-z0-9 :/\\[\\]]{0,12}[a-z0-9:\\]]",
        symbol in "[a-z][a-z0-9 :<>(),*]{0,20}[a-z>)]",
        module in "/[a-z ]{1,8}( \\(deleted\\))?",
        cpu in "( \\[003\\])?",
    ) {
        let engine = open(format!("{thread} 8{cpu} 1.000000: 5 cycles:\n\t1f {symbol}+0x1c ({module})\n"));
        prop_assert_eq!(listing(&engine), [format!("cycles {symbol}:0 5/1 tid=8 thread={thread}")]);
        prop_assert_eq!(origin(&engine, &symbol), ["", &module]);
    }

    #[test]
    fn damage_gives_a_report_or_a_sentence(changes in vec(any::<(Index, u8)>(), 0..20), end: Index, size in 1..100usize) {
        assert_survives(TWO_SAMPLES.repeat(30).into_bytes(), &changes, Some(end), size);
    }
}

#[test]
fn samples_without_times_are_refused_with_the_missing_field() {
    let text =
        "redis-server 26269 \n\t a6656 dictRehash (/bin/redis-server)\n\t b8ebc databasesCron (/bin/redis-server)\n\n";
    assert!(crate::support::refusal(text).contains("add `time` to the fields"));
}
