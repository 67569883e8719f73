//! ninja's log and cargo's timings, and the rules on builds.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use super::{MS, assert_survives, path};
use crate::support::{Answer, Ask, fixture, open, seeded, try_open};

/// Each step is a name, a start and an end in milliseconds.
fn log(steps: &[(&str, i64, i64)]) -> String {
    let mut steps = steps.to_vec();
    steps.sort_by_key(|step| step.2);
    let line =
        |(hash, (name, start, end)): (usize, &(&str, i64, i64))| format!("{start}\t{end}\t0\t{name}\t{hash:016x}\n");
    "# ninja log v7\n".to_owned() + &steps.iter().enumerate().map(line).collect::<String>()
}

fn judge(steps: &[(&str, i64, i64)]) -> Answer {
    open(log(steps)).answer()
}

#[test]
fn each_moment_is_shared_among_the_steps_that_run_then() {
    let answer = judge(&[("a b.o", 0, 30), ("b.o", 0, 10), ("c.o", 10, 20), ("app", 30, 40)]);
    let expected = json!([["a b.o", 20 * MS], ["app", 10 * MS], ["b.o", 5 * MS], ["c.o", 5 * MS]]);
    assert_eq!(
        (answer.cells("build.steps", "name weighted"), path(&answer)),
        (expected, json!({"a b.o": 30, "app": 10}))
    );
    assert!(answer.block("path.by_name")["description"].as_str().unwrap().contains("inferred"));
}

#[test]
fn a_command_with_two_outputs_is_one_step() {
    let answer = open("# ninja log v5\r\n0\t9\t0\tz.h\tabc\r\n0\t9\t0\tz.c\tabc\r\n").answer();
    assert_eq!(answer.cells("build.steps", "name duration"), json!([["z.c", 9 * MS]]));
}

#[test]
fn the_last_build_is_shown_and_the_others_are_offered() {
    let mut engine = open(fixture("ninja-three-builds.ninja_log"));
    let steps = ["", "1", "2"].map(|number| engine.choosing(&[("build.number", number)]).rows("build.steps").len());
    assert_eq!((steps, engine.trace().spans.len()), ([9, 31, 3], 9));
    let rewritten = open(fixture("ninja-recompacted.ninja_log")).answer();
    assert_eq!((rewritten.rows("build.steps").len(), rewritten.problems()), (14, json!({"rewritten_log": 1})));
}

#[test]
fn a_library_of_cargo_is_on_the_path_until_its_metadata_is_ready() {
    let answer = open(fixture("cargo-timing.html")).answer();
    assert_eq!([&path(&answer)["codec v0.1.0"], &path(&answer)["(unblock wait)"]], [210, 20]);
    answer
        .assert_verdict("build.long_step", json!({"name": "codec_sys v0.1.0 build-script (run)", "time": 12_000 * MS}));
}

#[test]
fn a_failed_build_of_cargo_is_not_taken_for_a_whole_one() {
    let failed =
        [fixture("cargo-timing.html"), br#"<td class="error-text">Error:</td><td>1 job failed</td>"#.into()].concat();
    open(failed).answer().assert_warns_of("the build failed");
}

#[test]
fn a_step_gets_the_times_of_the_clang_trace_beside_its_object() {
    let event = |name, ts, dur| json!({"ph": "X", "name": name, "ts": ts, "dur": dur});
    let clang =
        json!({"traceEvents": [event("Frontend", 0, 7000), event("Backend", 7000, 2000)], "beginningOfTime": 1});
    let (log, clang) = (log(&[("obj/a.cc.o", 0, 10), ("app", 10, 12)]), clang.to_string());
    let answer =
        try_open(&[("out/.ninja_log", log.as_bytes()), ("out/obj/a.cc.json", clang.as_bytes())]).unwrap().answer();
    assert_eq!(answer.cells("build.steps", "front_end back_end"), json!([[7 * MS, 2 * MS], [null, null]]));
}

#[test]
fn one_step_holds_a_build_up_only_while_job_slots_are_free() {
    let beside =
        |end| judge(&[("big.o", 0, 3000), ("a.o", 0, 100), ("b.o", 100, 200), ("c.o", 200, end), ("app", 3000, 3100)]);
    beside(300).assert_verdict("build.long_step", json!({"name": "big.o", "time": 3000 * MS}));
    assert_eq!(beside(2900).rules(), ["build.healthy"]);
}

#[test]
fn one_of_several_long_steps_that_fill_the_slots_does_not_hold_the_build_up() {
    let steps = [("a.o", 0, 4000), ("b.o", 0, 4100), ("c.o", 4000, 7500), ("d.o", 4100, 4200), ("app", 7500, 8000)];
    judge(&steps).assert_verdict("build.long_step", json!({"name": "c.o"}));
    let beside_short_steps = [&steps[..1], &[("b.o", 0, 2000), ("e.o", 2000, 4100)], &steps[2..]].concat();
    judge(&beside_short_steps).assert_verdict("build.long_step", json!({"name": "a.o"}));
}

#[test]
fn a_chain_of_small_steps_is_named_if_it_leaves_the_slots_empty() {
    let chain = [("1", 0, 600), ("2", 600, 1200), ("3", 1200, 1800), ("4", 1800, 2400), ("5", 2400, 3000)];
    assert_eq!(judge(&chain).verdict()["title"], "The steps run one at a time.");
    let beside = |end| judge(&[&chain[..], &[("a", 0, end), ("b", 0, end)]].concat());
    assert_eq!((beside(1000).rules(), beside(1100).rules()), (vec!["build.serial"], vec!["build.healthy"]));
}

/// A full build, and a later one that starts so many milliseconds after it.
fn two_builds(version: u32, later_by: i64, later: [(&str, i64, i64); 2]) -> Answer {
    let full = [("a.o", 0, 3000), ("b.o", 0, 3100), ("c.o", 0, 3200), ("app", 3200, 5000)];
    let steps = full.map(|step| (0, step)).into_iter().chain(later.map(|step| (later_by, step)));
    let lines = steps.enumerate().map(|(hash, (origin, (name, start, end)))| {
        let modified = (1_780_000_000_000 + origin + if version >= 6 { start } else { end }) * MS;
        format!("{start}\t{end}\t{modified}\t{name}\t{hash:016x}\n")
    });
    open(format!("# ninja log v{version}\n{}", lines.collect::<String>())).answer()
}

#[test]
fn a_quick_rebuild_and_a_build_of_other_targets_stand_by_themselves_but_a_sleep_splits_no_build() {
    for version in [5, 6] {
        let rebuild = two_builds(version, 20_000, [("b.o", 0, 30_000), ("app", 30_000, 60_000)]);
        assert_eq!((rebuild.sum("build.steps", "duration"), rebuild.problems()), (60_000 * MS, json!({})));
        let others = two_builds(version, 3_600_000, [("test.o", 0, 9000), ("tests", 9000, 12_000)]);
        assert_eq!((others.sum("build.steps", "duration"), others.problems()), (12_000 * MS, json!({})));
        let after_sleep = two_builds(version, 3_600_000, [("test.o", 5000, 9000), ("tests", 9000, 12_000)]);
        assert_eq!(after_sleep.rows("build.steps").len(), 6);
    }
}

#[test]
fn generators_that_restat_and_end_together_start_no_new_build() {
    let line = |(start, end, modified, name): (i64, i64, i64, &str)| {
        format!("{start}\t{end}\t{}\t{name}\t{end:016x}\n", (1_780_000_000_000 + modified) * MS + 7)
    };
    let lines = [(0, 50, 0, "a.o"), (0, 400, 400, "x.h"), (0, 405, 405, "y.h"), (405, 500, 405, "app")].map(line);
    assert_eq!(open(format!("# ninja log v7\n{}", lines.concat())).answer().rows("build.steps").len(), 4);
}

#[test]
fn a_step_does_not_get_the_clang_trace_of_its_namesake() {
    let clang = json!({"traceEvents": [{"ph": "X", "name": "Frontend", "ts": 0, "dur": 7000}], "beginningOfTime": 1});
    let (log, clang) = (log(&[("a/util.o", 0, 10), ("b/util.o", 0, 90)]), clang.to_string());
    let answer = try_open(&[(".ninja_log", log.as_bytes()), ("a/util.json", clang.as_bytes())]).unwrap().answer();
    assert_eq!(answer.cells("build.steps", "name front_end"), json!([["b/util.o", null], ["a/util.o", 7 * MS]]));
}

#[test]
fn a_long_build_of_two_steps_names_the_larger_one_in_its_title() {
    let answer = judge(&[("a.o", 0, 20_000), ("app", 20_000, 620_000)]);
    assert!(answer.verdict()["title"].as_str().unwrap().contains("“app”"));
}

proptest! {
    #![proptest_config(seeded(96))]

    /// Each build compiles some of four files side by side, and then links. The next build follows at once. Before
    /// version 6, only a repeated output tells such builds apart.
    #[test]
    fn builds_that_follow_each_other_closely_are_told_apart(
        version in 5..8, builds in vec((vec(prop::option::of(30..3000i64), 4), 25..200i64, 25..3000i64), 2..5), links_alike: bool,
    ) {
        let (mut text, mut origin, mut expected) = (format!("# ninja log v{version}\n"), 1_780_000_000_000, 0);
        for (number, (compiles, link, pause)) in builds.into_iter().enumerate() {
let folder = if links_alike || version < 6 { 0 } else { number };
            let mut steps: Vec<_> = (0..).zip(compiles).filter_map(|(file, end)| Some((end?, 1, file))).collect();
            steps.sort();
            let linked = steps.last().map_or(1, |step| step.0);
            steps.push((linked + link, linked, 9));
            expected = steps.iter().map(|(end, start, _)| end - start).sum();
            for (end, start, file) in steps {
                let modified = (origin + if version >= 6 { start } else { end }) * MS + 7;
                text += &format!("{start}\t{end}\t{modified}\t{folder}/{file}.out\t{file:016x}\n");
            }
            origin += linked + link + pause;
        }
        prop_assert_eq!(open(&text).answer().sum("build.steps", "duration"), expected * MS, "{}", text);
    }

    #[test]
    fn weighted_times_add_up_to_the_time_in_which_anything_ran(times in vec((0..50i64, 0..20i64), 1..12)) {
        let names: Vec<_> = (0..times.len()).map(|index| index.to_string()).collect();
        let steps: Vec<_> = names.iter().zip(&times).map(|(name, &(start, length))| (&**name, start, start + length)).collect();
        let (answer, covered) = (judge(&steps), (0..70).filter(|&ms| steps.iter().any(|it| it.1 <= ms && ms < it.2)).count());
        prop_assert!((answer.sum("build.steps", "weighted") - covered as i64 * MS).abs() <= steps.len() as i64);
        prop_assert!(answer.sum("build.chain", "time") <= covered as i64 * MS);
    }

    #[test]
    fn damage_and_chunks_do_no_harm(file in 0..2usize, cut: usize, damage: usize, chunk in 1..700usize) {
        assert_survives(&fixture(["cargo-timing.html", "ninja-three-builds.ninja_log"][file]), cut, damage, chunk);
    }
}

#[test]
fn a_run_of_the_generator_is_the_first_step_of_the_build_that_follows() {
    // CMake runs for 3 s and ends `before` ms before the build. Its second output is `later` ms newer than the first.
    let answer = |before: i64, later: i64| {
        let time = |ms: i64| 1_700_000_000_000_000_000 + ms * MS;
        let lines = [
            format!("0\t3000\t{}\tbuild.ninja\ta1", time(-before)),
            format!("0\t3000\t{}\t/b/cmake_install.cmake\ta1", time(later - before)),
            format!("0\t400\t{}\ta.o\tb2", time(0)),
            format!("400\t600\t{}\tapp\tc3", time(400)),
        ];
        path(&open(format!("# ninja log v7\n{}\n", lines.join("\n"))).answer())
    };
    assert_eq!(answer(10, 0), json!({"build.ninja": 3000, "a.o": 400, "app": 200}));
    // CMake was run by hand in the first case, and long before the build in the second.
    assert_eq!([answer(10, 1), answer(60_000, 0)], [0; 2].map(|_| json!({"a.o": 400, "app": 200})));
}

/// Four objects compile together for 3 s, and then `count` programs link one at a time, for half a second each.
fn with_links(count: i64) -> String {
    let names: Vec<_> = (0..4 + count).map(|it| format!("out{it}")).collect();
    let range = |it: i64| if it < 4 { (0, 3000) } else { (1000 + 500 * it, 1500 + 500 * it) };
    log(&(0..).zip(&names).map(|(it, name)| (name.as_str(), range(it).0, range(it).1)).collect::<Vec<_>>())
}

#[test]
fn a_serial_half_bounds_a_build_whose_other_half_fills_the_slots() {
    open(with_links(6)).answer().assert_verdict("build.serial", json!({"at_once": 2.5}));
    open(with_links(5)).answer().assert_silent("build.serial");
}
