//! Whether a folder holds repeats of one program or the parts of one run.

use serde_json::json;
use tracedrop_engine::compare::Outcome;
use tracedrop_engine::runs::{Reading, compare_sides};
use tracedrop_report::Query;

use super::{Files, files_in, folder, program, try_side};
use crate::support::{corpus, fixture, project_root, tar};

/// Whether the folder is read as repeated runs, and whether that is a guess.
fn reading(files: &Files) -> (bool, bool) {
    let side = try_side(files, None, &[]).unwrap();
    (side.is_repeated(), side.doubt.is_some())
}

const RUNS: (bool, bool) = (true, false);
const PARTS: (bool, bool) = (false, false);

fn named(files: &[(&str, Vec<u8>)]) -> Files {
    files.iter().map(|(name, bytes)| (format!("folder/{name}"), bytes.clone())).collect()
}

fn process(pid: u32, start: u64, extra: serde_json::Value) -> Vec<u8> {
    let span = |it: u64| json!({"ph": "X", "name": "step", "pid": pid, "tid": 1, "ts": start + 1000 * it, "dur": 990});
    let mut document = extra;
    document["traceEvents"] = (0..50).map(span).collect();
    document.to_string().into_bytes()
}

#[test]
fn repeats_are_runs_whatever_lies_beside_them() {
    let mut files = folder("base", program(3, [1.0; 3], 1));
    files.extend([
        ("base/README.md".to_owned(), b"Notes on the runs".to_vec()),
        ("base/.gitkeep".to_owned(), Vec::new()),
    ]);
    assert_eq!(reading(&files), RUNS);
    assert!(!try_side(&files, Some(Reading::OneRun), &[]).unwrap().is_repeated());
    let on_one_clock = [(7, 90_000_000), (9, 90_051_000)].map(|(pid, start)| process(pid, start, json!({})));
    assert_eq!(reading(&folder("base", on_one_clock)), RUNS);
}

#[test]
fn snapshots_of_one_process_are_parts_and_those_of_several_are_runs() {
    let heaps =
        |last| folder("heap", [[8; 5], last].map(|stacks| crate::pprof::snapshots::heap("inuse_space", &stacks)));
    assert_eq!([[8, 8, 8, 8, 12], [8, 8, 6, 8, 12]].map(|last| reading(&heaps(last))), [PARTS, RUNS]);
}

#[test]
fn runs_in_a_row_with_one_process_id_are_runs_as_a_guess() {
    let files = folder("loop", [90_000_000, 90_050_000, 90_100_000].map(|start| process(1, start, json!({}))));
    let side = try_side(&files, None, &[]).unwrap();
    assert_eq!((side.is_repeated(), side.doubt.is_some()), (true, true));
}

#[test]
fn ranks_rotated_files_builds_and_sets_are_parts() {
    let ranks = [0, 1].map(|rank| process(1, 0, json!({"distributedInfo": {"rank": rank}})));
    assert_eq!(reading(&folder("job", ranks.clone())), PARTS);
    assert!(try_side(&folder("job", ranks), Some(Reading::Runs), &[]).unwrap().is_repeated());
    let [first, second] = [90_000_000, 90_050_000].map(|start| process(7, start, json!({})));
    assert_eq!(reading(&named(&[("node_trace.1.log", first), ("node_trace.2.log", second)])), PARTS);

    let log = |first: u32| {
        (first..first + 20)
            .map(|it| format!("[{it}.500s][info][gc] GC({it}) Pause Young 9M->1M(9M) 1.000ms\n"))
            .collect::<String>()
    };
    assert_eq!(reading(&named(&[("gc.log", log(60).into()), ("gc.log.0", log(0).into())])), PARTS);

    assert_eq!(
        reading(&named(&[
            ("a.json", fixture("clang.json")),
            ("build.ninja_log", fixture("ninja-recompacted.ninja_log"))
        ])),
        PARTS
    );
    assert_eq!(reading(&files_in(&project_root().join("tests/fixtures/two-threads-ctf"))), PARTS);
    let thread = |bytes: u32| format!("1.0 write(1</out>, \"\"..., {bytes}) = {bytes} <0.1>\n").into_bytes();
    assert_eq!(reading(&named(&[("app.101", thread(5)), ("app.102", thread(6))])), PARTS);
}

#[test]
fn folders_of_parts_are_repeats_of_each_other() {
    let job = |run: u64| {
        [0, 1].map(|rank| {
            (format!("jobs/{run}/{rank}.json"), process(1, run, json!({"distributedInfo": {"rank": rank}})))
        })
    };
    assert_eq!(reading(&[job(1), job(2), job(3)].concat()), RUNS);
}

#[test]
fn like_files_are_a_guess_if_they_ran_together_or_have_names_of_their_own() {
    assert_eq!(reading(&folder("workers", [7, 8].map(|pid| process(pid, 90_000_000, json!({}))))), (false, true));
    assert_eq!(
        reading(&named(&[("api.json", process(7, 0, json!({}))), ("web.json", process(8, 0, json!({})))])),
        (false, true)
    );
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_folders_of_the_corpus_are_read_rightly() {
    for parts in ["clang-build/before", "hotspot-gc/jdk17-g1-rotated", "links/pytorch-straggler"] {
        assert_eq!(reading(&files_in(&corpus(parts))), PARTS, "{parts}");
    }
    for runs in ["runs/base", "runs/slower", "runs-busy/base", "runs-busy/same"] {
        assert_eq!(reading(&files_in(&corpus(&format!("planted/{runs}")))), RUNS, "{runs}");
    }
}

#[test]
fn runs_of_a_program_that_mostly_waits_are_alike_whatever_their_work_time() {
    let log = |(number, work): (usize, f64)| {
        let line = |turn: usize| {
            let at = 1_700_000_000.0 + 100.0 * number as f64 + turn as f64;
            format!(
                "7 {at:.6} openat(AT_FDCWD, \"/a\", O_RDONLY) = 3 <{work:.6}>\n7 {:.6} poll([], 0, 800) = 0 <0.800000>\n",
                at + 0.1
            )
        };
        (0..10).map(line).collect::<String>().into_bytes()
    };
    let runs = [0.0001, 0.0005, 0.003, 0.015, 0.08].into_iter().enumerate().map(log);
    assert!(reading(&folder("base", runs)).0);
}

#[test]
fn the_projects_of_one_run_of_tsc_are_parts() {
    let files = |names: [&str; 2]| named(&[(names[0], process(1, 0, json!({}))), (names[1], process(1, 7, json!({})))]);
    assert_eq!(reading(&files(["trace.7-1.json", "trace.7-2.json"])), PARTS);
    assert_eq!(reading(&files(["trace.7-1.json", "trace.9-1.json"])), RUNS);
}

#[test]
fn runs_in_a_subfolder_are_found_beside_a_stray_log() {
    let mut files = folder("artifact/traces", program(3, [1.0; 3], 1));
    files.insert(0, ("artifact/build.log".to_owned(), b"Compiling".to_vec()));
    for chosen in [None, Some(Reading::Runs)] {
        assert!(try_side(&files, chosen, &[]).unwrap().is_repeated());
    }
    assert!(!try_side(&files, Some(Reading::OneRun), &[]).unwrap().is_repeated());
}

#[test]
fn a_lost_run_beside_a_subfolder_is_no_stray_file() {
    let mut files = folder("runs/first", program(3, [1.0; 3], 1));
    files.push(("runs/second/1.json".to_owned(), Vec::new()));
    let mut sides = [0; 2].map(|_| try_side(&files, Some(Reading::Runs), &[]).unwrap());
    let gate = compare_sides(sides.each_mut(), &Query::default()).1;
    assert!(matches!(gate.judge(5.0).outcome, Outcome::Undecided(_)));
}

#[test]
fn asking_for_runs_does_not_hide_the_runs_in_an_archive() {
    let side = |count| {
        let runs = folder("runs", program(count, [1.0; 3], 1));
        let archive = tar(&runs.iter().map(|it| (&*it.0, &it.1[..])).collect::<Vec<_>>());
        try_side(&vec![("runs.tar".to_owned(), archive)], Some(Reading::Runs), &[]).unwrap()
    };
    let gate = compare_sides([&mut side(8), &mut side(5)], &Query::default()).1;
    assert!(matches!(gate.judge(5.0).outcome, Outcome::Undecided(why) if why.contains("Unpack the archive")));
}
