//! Java Flight Recorder files. The figures of the recorded fixture are those of `jfr print` and of the run's GC log.

mod collections;
mod threads;
pub mod writer;

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use tracedrop_engine::Engine;
use tracedrop_trace::MeasureKind;

use crate::corpus_profiles::check;
use crate::support::{Ask, fixture, open, open_in_chunks, refusal, seeded};
use writer::{Chunk, START, number, numbers, text};

/// A measure's weight per leaf, with the leaf's line, thread and labels where those are recorded.
pub fn leaves(engine: &Engine, measure: &str) -> Value {
    let (table, names) = (&engine.trace().samples[0], &engine.trace().names);
    let mut sums = BTreeMap::<String, i64>::new();
    for stack in table.measures.iter().filter(|it| &names[it.name] == measure).flat_map(|it| &it.stacks) {
        let (frame, tag) = (table.frames[stack.frame as usize], &table.tags[stack.tag as usize]);
        let mut key = names[table.functions[frame.function as usize].name].to_owned();
        key.extend((stack.line > 0).then(|| format!(":{}", stack.line)));
        key.extend(Some(&names[tag.thread]).filter(|name| !name.is_empty()).map(|name| format!(" on {name}")));
        key.extend(tag.labels.iter().map(|&(key, value)| format!(" {}={}", &names[key], &names[value])));
        key.extend(tag.is_asleep.then_some(" asleep"));
        *sums.entry(key).or_default() += stack.weight as i64;
    }
    json!(sums)
}

fn kind(engine: &Engine, measure: &str) -> Option<MeasureKind> {
    let trace = engine.trace();
    trace.samples[0].measures.iter().find(|it| &trace.names[it.name] == measure).map(|it| it.kind)
}

fn times(engine: &Engine) -> Vec<i64> {
    engine.trace().samples[0].measures[0].timed.iter().map(|sample| sample.time.0).collect()
}

/// A chunk with one sample of `App.method()`, one second in.
fn one_sample(types: &[&str], method: &str) -> Chunk {
    let mut chunk = Chunk::new(types);
    chunk.stack(1, "App", &text(method), "()V");
    chunk.sample(1_000_000_000, 1);
    chunk
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_figures() {
    let files =
        ["jdk25-ledger.jfr", "jdk17-gateway.jfr", "jdk25-cputime.jfr.gz", "three-jvms.jfr.gz", "asprof-wall.jfr"];
    files.into_iter().for_each(check);
}

#[test]
fn a_recording_has_the_samples_and_waits_that_the_jdk_prints() {
    let mut engine = open(fixture("library.jfr"));
    let cpu = json!({
        "Library.findBook(long[], long):17 on main": 181,
        "Library.fine(int):20 on main": 23,
        "Library.printSlip():21 on main": 1,
        "Library.main(String[]):51 on main": 1,
    });
    assert_eq!(leaves(&engine, "cpu"), cpu);
    for (measure, leaf, weight) in [
        ("alloc", "Library.printSlip():21 on main class=byte[]", 381_327_600),
        ("monitor_enter", "Library.restock():23 on clerk lock=Library$Shelf", 40_569_915),
        ("file_write", "Library.chores(ServerSocket):34 on main path=loans.txt", 27_547),
        ("socket_read", "Library.chores(ServerSocket):37 on main peer=localhost:44213", 77_536),
    ] {
        assert_eq!(leaves(&engine, measure), json!({leaf: weight}));
    }
    assert_eq!(engine.answer().problems(), json!({}));
}

#[test]
fn only_a_park_at_a_lock_counts_as_blocked() {
    let engine = open(fixture("library.jfr"));
    let park = "jdk.internal.misc.Unsafe.park(boolean, long) on";
    let at_lock = format!("{park} clerk lock=java.util.concurrent.locks.ReentrantLock$NonfairSync");
    assert_eq!(leaves(&engine, "lock_park"), json!({&at_lock: 26_150_895}));
    let all = json!({at_lock: 26_150_895, format!("{park} main lock=Library$Shelf"): 53_223_230});
    assert_eq!(leaves(&engine, "park"), all);
    assert_eq!(
        ["park", "lock_park"].map(|it| kind(&engine, it)),
        [MeasureKind::Resting, MeasureKind::Blocked].map(Some)
    );

    let mut chunk = Chunk::new(&["jdk.ThreadPark startTime:long duration:long parkedClass:*Class"]);
    chunk.stack(1, "java/util/concurrent/locks/StampedLock", &text(""), "");
    chunk.event("jdk.ThreadPark", &[&numbers(&[0, 50, 1])]);
    let engine = open(chunk.bytes());
    assert_eq!(["park", "lock_park"].map(|it| kind(&engine, it)), [Some(MeasureKind::Blocked), None]);
}

#[test]
fn neither_the_environment_nor_the_arguments_are_kept() {
    let bytes = fixture("library.jfr");
    let mut engine = open(&bytes);
    let answer = engine.answer().0;
    let kept = format!("{:?} {:?} {answer}", engine.trace().names, engine.trace().sources);
    for secret in ["made-up-token", "made-up-password"] {
        assert!(String::from_utf8_lossy(&bytes).contains(secret) && !kept.contains(secret), "{secret}");
    }
}

#[test]
fn every_encoding_of_a_name_and_every_kind_of_parameter_is_read() {
    let mut chunk = Chunk::new(&[]);
    chunk.constant("java.lang.String", 9, &[&text("pooled")]);
    chunk.stack(1, "a/B", &[2, 9], "([[ILa/B$C;Z)V");
    chunk.stack(2, "a/B", &[&[4], &numbers(&[2, 0xd83d, 0xde00])[..]].concat(), "()I");
    chunk.stack(3, "a/B", &[5, 1, 0xe9], "([Ljava/lang/String;)V");
    chunk.stack(u64::MAX, "libc.so.6", &text("read"), "()L;");
    [1, 2, 3, u64::MAX, 0].into_iter().for_each(|stack| chunk.sample(0, stack));
    let expected = json!({
        "a.B.pooled(int[][], B$C, boolean):7": 1, "a.B.😀():7": 1, "a.B.é(String[]):7": 1, "read:7": 1, "[no stack]": 1,
    });
    assert_eq!(leaves(&open(chunk.bytes()), "cpu"), expected);
}

#[test]
fn virtual_threads_without_a_name_are_one_thread() {
    let mut chunk = Chunk::new(&[]);
    for thread in 1..4 {
        chunk.constant("Thread", thread, &[&[1], &number(thread), &[1]]);
        chunk.event("jdk.ExecutionSample", &[&numbers(&[0, thread, 0])]);
    }
    let engine = open(chunk.bytes());
    assert_eq!(leaves(&engine, "cpu"), json!({"[no stack] on (virtual threads)": 3}));
    assert_eq!(engine.trace().samples[0].tags.len(), 2);
}

#[test]
fn each_chunk_has_its_own_ids_and_its_own_clock() {
    let mut second = one_sample(&["Shifts every:long"], "second");
    (second.start, second.ticks_per_second) = (START + 20_000_000_000, 4_000_000_000);
    let engine = open([one_sample(&[], "first").bytes(), second.bytes()].concat());
    assert_eq!(leaves(&engine, "cpu"), json!({"App.first():7": 1, "App.second():7": 1}));
    assert_eq!(times(&engine), [1_000_000_000, 20_250_000_000]);
}

#[test]
fn a_recording_of_another_day_is_laid_after_the_one_before() {
    let mut second = one_sample(&[], "second");
    second.start -= 86_400_000_000_000;
    let engine = open([one_sample(&[], "first").bytes(), second.bytes()].concat());
    assert_eq!(times(&engine), [1_000_000_000, 11_000_000_000]);
}

#[test]
fn damage_costs_only_its_chunk_and_is_reported() {
    let good = one_sample(&[], "good").bytes();
    let mut endless = Chunk::new(&["Loop inner:Loop"]);
    endless.constant("Loop", 1, &[&[0]]);
    let mut unfinished = Chunk::new(&[]);
    unfinished.state = 3;
    for (before, after, problems) in [
        (&good[..], &good[..good.len() - 1], json!({"truncated": 1, "skipped": 1})),
        (&good, &good[..30], json!({"truncated": 1})),
        (&[&good[..8], &[0xff; 200]].concat(), &good, json!({"damaged": 1})),
        (&endless.bytes(), &good, json!({"damaged": 1})),
        (&[unfinished.bytes(), vec![7; 100]].concat(), &good, json!({"truncated": 1})),
    ] {
        let mut engine = open([before, after].concat());
        assert_eq!((leaves(&engine, "cpu"), engine.answer().problems()), (json!({"App.good():7": 1}), problems));
    }
}

#[test]
fn events_that_the_jvm_dropped_are_reported() {
    let mut chunk = one_sample(&["jdk.DataLoss amount:long", "jdk.CPUTimeSamplesLost lostSamples:long"], "run");
    chunk.event("jdk.DataLoss", &[&number(4096)]);
    chunk.event("jdk.CPUTimeSamplesLost", &[&number(12)]);
    assert_eq!(open(chunk.bytes()).answer().problems(), json!({"lost_events": 1, "lost_samples": 12}));
}

#[test]
fn samples_that_miss_most_of_the_cpu_time_are_missing_data() {
    // The JVM keeps one of four CPUs busy for the eight seconds between its first load and its last.
    let with_samples = |count: u64, paused_seconds: u64| {
        let mut chunk = one_sample(
            &[
                "float",
                "jdk.CPULoad startTime:long jvmUser:float jvmSystem:float machineTotal:float",
                "jdk.CPUInformation hwThreads:long",
                "jdk.GCPhasePause startTime:long duration:long gcId:long name:java.lang.String",
                "jdk.ActiveSetting id:long name:java.lang.String value:java.lang.String",
            ],
            "run",
        );
        (1..count).for_each(|n| chunk.sample(1_000_000_000 + n * 10_000_000, 1));
        let loads = [0.25f32, 0.0, 0.25].map(f32::to_be_bytes).concat();
        (1..10).for_each(|second| chunk.event("jdk.CPULoad", &[&number(second * 1_000_000_000), &loads]));
        chunk.event("jdk.CPUInformation", &[&number(4)]);
        for id in 0..paused_seconds {
            chunk.event(
                "jdk.GCPhasePause",
                &[&number((id + 1) * 1_000_000_000), &number(1_000_000_000), &number(id), &text("GC Pause")],
            );
        }
        chunk.event("jdk.ActiveSetting", &[&number(chunk.id("jdk.ExecutionSample")), &text("period"), &text("10 ms")]);
        open(chunk.bytes())
    };
    with_samples(266, 0)
        .answer()
        .assert_finds("data.unsampled_cpu", json!({"sampled": 2_660_000_000i64, "cores": 1.0}));
    with_samples(267, 0).answer().assert_silent("data.unsampled_cpu");
    // A second's pause on four CPUs explains much of that CPU time.
    with_samples(266, 1).answer().assert_silent("data.unsampled_cpu");
    // That pause explains nothing in a later range.
    let later = with_samples(266, 1).between(2_500_000_000, 7_500_000_000);
    later.assert_finds("data.unsampled_cpu", json!({"cores": 1.0}));
}

/// Ten seconds in which the JVM uses this share of four CPUs, and creates so many exceptions per second.
fn with_load(share: f32, exceptions: u64, samples: u64) -> Chunk {
    let mut chunk = Chunk::new(&[
        "float",
        "jdk.CPULoad startTime:long jvmUser:float jvmSystem:float machineTotal:float",
        "jdk.CPUInformation hwThreads:long",
        "jdk.ActiveSetting id:long name:java.lang.String value:java.lang.String",
        "jdk.ExceptionStatistics startTime:long throwables:long",
        "jdk.ObjectAllocationSample startTime:long stackTrace:*StackTrace weight:long",
        "jdk.JavaMonitorEnter startTime:long stackTrace:*StackTrace duration:long",
        "jdk.VirtualThreadPinned startTime:long stackTrace:*StackTrace duration:long",
        "jdk.ThreadPark startTime:long stackTrace:*StackTrace duration:long",
        "jdk.ThreadDump startTime:long result:java.lang.String",
        "jdk.JavaThreadStatistics startTime:long activeCount:long",
        "jdk.ThreadStart startTime:long stackTrace:*StackTrace",
        "jdk.NativeMethodSample startTime:long stackTrace:*StackTrace",
        "jdk.SocketRead startTime:long stackTrace:*StackTrace duration:long host:java.lang.String port:long",
    ]);
    chunk.stack(1, "App", &text("run"), "()V");
    (0..samples).for_each(|n| chunk.sample(1_000_000_000 + n * 10_000_000, 1));
    chunk.event("jdk.CPUInformation", &[&number(4)]);
    for second in 1..10 {
        let time = number(second * 1_000_000_000);
        chunk.event("jdk.CPULoad", &[&time, &[share, 0.0, share].map(f32::to_be_bytes).concat()]);
        chunk.event("jdk.ExceptionStatistics", &[&time, &number(700 + second * exceptions)]);
        chunk.event("jdk.ObjectAllocationSample", &[&time, &numbers(&[1, 1000])]);
    }
    chunk
}

#[test]
fn exceptions_are_a_cause_from_a_rate_per_busy_cpu_on() {
    let answer = |share, exceptions| open(with_load(share, exceptions, 100).bytes()).answer();
    answer(0.25, 51_000).assert_finds("profile.exceptions", json!({"count": 8 * 51_000, "rate": 51_000.0}));
    answer(0.25, 49_000).assert_silent("profile.exceptions");
    answer(0.5, 99_000).assert_silent("profile.exceptions");
    // Samples that stand for most of the CPU time show that the exceptions are cheap.
    let with_samples = |count| {
        let mut chunk = with_load(0.125, 51_000, count);
        chunk.event("jdk.ActiveSetting", &[&number(chunk.id("jdk.ExecutionSample")), &text("period"), &text("10 ms")]);
        open(chunk.bytes()).answer().rules().contains(&"profile.exceptions")
    };
    assert_eq!([with_samples(370), with_samples(380)], [true, false]);
}

#[test]
fn a_few_stray_samples_name_no_hot_spot() {
    let titles = |chunk: &Chunk| {
        let answer = open(chunk.bytes()).answer();
        Value::from_iter(crate::support::list(&answer.0["findings"]).iter().map(|it| it["title"].clone()))
    };
    assert_eq!(titles(&with_load(0.01, 0, 1)), json!(["The program is mostly idle."]));
    assert_eq!(titles(&with_load(0.01, 0, 0)), json!(["The program is mostly idle."]));
    assert_eq!(titles(&with_load(0.25, 0, 9)), json!(["The profile has too few samples to show a hot spot."]));
    assert_eq!(titles(&with_load(0.25, 0, 10)), json!(["“App.run()” is the hot spot."]));
}

#[test]
fn a_jvm_that_only_waits_for_a_lock_opens_with_these_waits() {
    let measure = |samples, seconds: u64| {
        let mut chunk = with_load(0.01, 0, samples);
        chunk.event("jdk.JavaMonitorEnter", &[&numbers(&[1, 1, seconds * 1_000_000_000])]);
        open(chunk.bytes()).answer().rows("summary.figures")[0]["measure"].clone()
    };
    assert_eq!([measure(29, 6), measure(30, 6), measure(29, 5)], ["monitor_enter", "cpu", "cpu"]);
}

#[test]
fn a_range_has_the_part_of_a_wait_that_lies_inside_it() {
    let mut chunk = with_load(0.01, 0, 0);
    chunk.event("jdk.JavaMonitorEnter", &[&numbers(&[1_000_000_000, 1, 6_000_000_000])]);
    let mut engine = open(chunk.bytes());
    let mut total =
        |from: i64, to: i64| engine.between(from * 1_000_000, to * 1_000_000).sum("summary.figures", "total");
    assert_eq!([total(3000, 5000), total(4000, 4100)], [2_000_000_000, 100_000_000]);
}

#[test]
fn a_jvm_that_mostly_waits_says_where_its_own_code_parks() {
    let text = |class: &str, seconds: u64| {
        let mut chunk = with_load(0.05, 0, 100);
        chunk.stack(2, class, &text("borrow"), "()V");
        chunk.event("jdk.ThreadPark", &[&numbers(&[1, 2, seconds * 1_000_000_000])]);
        open(chunk.bytes()).answer().findings()[0].to_owned()
    };
    assert!(text("Pool", 5).contains("wait longest in “Pool.borrow()”, for 5.00 s"), "{}", text("Pool", 5));
    assert!(!text("Pool", 4).contains("wait longest") && !text("java/util/Timer", 5).contains("wait longest"));
}

#[test]
fn two_dumps_of_one_recording_count_once() {
    let chunk = |number: i64| {
        let mut chunk = one_sample(&[], "run");
        (1..30).for_each(|n| chunk.sample(1_000_000_123 + n * 10_000_000, 1));
        chunk.start += number * 10_000_000_000;
        chunk.bytes()
    };
    let (first, second) = (chunk(0), [chunk(0), chunk(1)].concat());
    let together = crate::support::try_open(&[("1.jfr", &first), ("2.jfr", &second)]).unwrap();
    for mut engine in [together, open([first, second].concat())] {
        assert_eq!(engine.answer().rows("summary.figures")[0]["total"], 60);
    }
}

#[test]
fn recordings_with_other_periods_are_compared_at_one_rate() {
    let recording = |period: &str, samples: u64| {
        let mut chunk = one_sample(&["jdk.ActiveSetting id:long name:java.lang.String value:java.lang.String"], "run");
        (1..samples).for_each(|n| chunk.sample(1_000_000_000 + n * 10_000_000, 1));
        chunk.event("jdk.ActiveSetting", &[&number(chunk.id("jdk.ExecutionSample")), &text("period"), &text(period)]);
        open(chunk.bytes())
    };
    let change = |samples| {
        let answer = crate::support::compared(recording("20 ms", 100), recording("10 ms", samples), &[]);
        (answer.rows("compare.functions")[0]["self_change"].clone(), answer.alarms().len())
    };
    assert_eq!([change(200), change(400)], [(json!(0), 0), (json!(200), 1)]);
}

#[test]
fn pinned_threads_come_before_the_hot_spot_of_a_jvm_that_mostly_waits() {
    let mut chunk = with_load(0.05, 0, 100);
    assert!(open(chunk.bytes()).answer().alarms().is_empty());
    assert_eq!(open(with_load(0.07, 0, 100).bytes()).answer().alarms(), ["profile.hot_spot"]);
    chunk.event("jdk.VirtualThreadPinned", &[&numbers(&[1, 1, 6_000_000_000])]);
    let answer = open(chunk.bytes()).answer();
    answer.assert_verdict("profile.pinned", json!({"name": "App.run()", "share": 0.6}));
}

#[test]
fn a_load_is_drawn_over_the_time_that_it_describes() {
    let mut chunk =
        one_sample(&["float", "jdk.CPULoad startTime:long jvmUser:float jvmSystem:float machineTotal:float"], "run");
    for (second, load) in [(1, 0.0f32), (2, 0.5), (3, 0.25)] {
        chunk.event(
            "jdk.CPULoad",
            &[&number(second * 1_000_000_000), &[load, 0.0, load].map(f32::to_be_bytes).concat()],
        );
    }
    let engine = open(chunk.bytes());
    assert_eq!(engine.trace().counters[0].samples.iter().map(|it| it.1).collect::<Vec<_>>(), [50.0, 25.0, 25.0]);
}

#[test]
fn a_recording_with_nothing_to_show_is_refused() {
    assert!(refusal(Chunk::new(&[]).bytes()).contains("without samples, waits or collections"));
    assert!(refusal(&fixture("library.jfr")[..500]).contains("cut short or damaged before any event"));
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_damaged_recording_reads_alike_however_it_is_pushed(
        changes in vec(any::<(Index, u8)>(), 0..6), end: Index, size in 1..3000usize,
    ) {
        let mut bytes = fixture("library.jfr").repeat(2);
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        bytes.truncate(bytes.len() - end.index(bytes.len() * 3 / 4));
        let read = |size| open_in_chunks(&bytes, size).map(|mut it| it.answer()).map_err(|error| error.to_string());
        prop_assert_eq!(read(size), read(usize::MAX));
    }

    #[test]
    fn a_cut_recording_says_so_and_invents_nothing(end in 68..12_717usize) {
        if let Ok(mut engine) = open_in_chunks(&fixture("library.jfr")[..end], usize::MAX) {
            let found = leaves(&engine, "cpu")["Library.findBook(long[], long):17 on main"].as_i64();
            prop_assert!(found <= Some(181) && engine.answer().problems()["truncated"] == 1);
        }
    }
}
