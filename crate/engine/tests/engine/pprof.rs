//! pprof's protobuf, and the files that lie beside profiles.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use tracedrop_trace::{MeasureKind, MeasureUnit, SampledRuntime};

use crate::corpus_profiles::check;
use crate::perfetto::{bytes, number, varint};
use crate::stack_listing::{assert_survives, listing, origin};
use crate::support::{Ask, fixture, open, open_in_chunks, refusal, seeded, try_open};

mod go_rules;
pub mod snapshots;

const STRINGS: [&str; 25] = [
    "",
    "samples",
    "count",
    "cpu",
    "microseconds",
    "main",
    "hash",
    "mix",
    "app.go",
    "/lib/libc.so.6",
    "route",
    "/cart",
    "size",
    "bytes",
    "thread name",
    "pprof::base",
    "energy",
    "joules",
    "goroutine",
    "alloc_space",
    "inuse_space",
    "delay",
    "main.update",
    "sync.(*Mutex).Lock",
    "sync.(*Mutex).Unlock",
];

fn string(text: &str) -> u64 {
    STRINGS.iter().position(|&known| known == text).unwrap() as u64
}

/// A message whose fields are numbers.
fn numbers(field: u64, parts: &[(u64, u64)]) -> Vec<u8> {
    bytes(field, parts.iter().flat_map(|&(field, value)| number(field, value)).collect::<Vec<_>>())
}

fn measure(name: &str, unit: &str) -> Vec<u8> {
    numbers(1, &[(1, string(name)), (2, string(unit))])
}

/// Its locations are packed, and its values are not.
fn sample(locations: &[u64], values: &[i64], labels: &[u8]) -> Vec<u8> {
    let locations = bytes(1, locations.iter().flat_map(|&id| varint(id)).collect::<Vec<_>>());
    let values = values.iter().flat_map(|&value| number(2, value as u64)).collect();
    bytes(2, [locations, values, labels.to_vec()].concat())
}

const INLINING: u64 = 1 << 40;

/// Location 1 is in `main`, [`INLINING`] is `mix` inlined into `hash`, and location 3 has no symbol.
fn symbols() -> Vec<u8> {
    let function = |id, name| numbers(5, &[(1, id), (2, string(name)), (4, string("app.go"))]);
    let line = |function, line| numbers(4, &[(1, function), (2, line)]);
    let parts = [
        bytes(4, [number(1, 1), line(7, 10)].concat()),
        bytes(4, [number(1, INLINING), line(9, 30), line(8, 20)].concat()),
        numbers(4, &[(1, 3), (2, 1)]),
        numbers(3, &[(1, 1), (5, string("/lib/libc.so.6"))]),
        [function(7, "main"), function(8, "hash"), function(9, "mix")].concat(),
    ];
    [parts.concat(), STRINGS.map(|text| bytes(6, text)).concat()].concat()
}

fn cpu_profile(samples: &[Vec<u8>]) -> Vec<u8> {
    [measure("samples", "count"), measure("cpu", "microseconds"), samples.concat(), symbols()].concat()
}

fn worked_samples() -> Vec<Vec<u8>> {
    let labels = [
        numbers(3, &[(1, string("route")), (2, string("/cart"))]),
        numbers(3, &[(1, string("size")), (3, 64), (4, string("bytes"))]),
        numbers(3, &[(1, string("thread name")), (2, string("main"))]),
    ];
    vec![
        sample(&[INLINING, 1], &[2, 20], &[]),
        sample(&[3, 1], &[1, 10], &labels.concat()),
        sample(&[], &[1, 0], &[]),
        numbers(2, &[(1, INLINING), (1, 1), (2, 3), (2, 30)]),
    ]
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_figures() {
    for name in ["cpu", "heap", "block", "mutex", "orders-before", "orders-after"] {
        check(&format!("go-{name}.pb.gz"));
    }
    check("go-goroutines.pb");
}

#[test]
fn a_recording_has_the_figures_of_go_tool_pprof() {
    let mut engine = open(fixture("tickets.pprof.gz"));
    let (answer, table) = (engine.answer(), &engine.trace().samples[0]);
    let functions = answer.cells("profile.functions", "function self total");
    for (function, self_ms, total_ms) in [
        ("main.fold", 140, 370),
        ("main.isTicket", 0, 2260),
        ("regexp.MustCompile", 10, 2220),
        ("runtime.mallocgc", 120, 1040),
    ] {
        let row = json!([function, self_ms * 1_000_000i64, total_ms * 1_000_000i64]);
        assert!(functions.as_array().unwrap().contains(&row), "{row}");
    }
    assert_eq!((table.runtime, answer.problems()), (SampledRuntime::Go, json!({})));
    assert!(table.duration.is_some() && table.measures.iter().all(|it| it.kind == MeasureKind::Cpu));
}

#[test]
fn inlined_frames_labels_and_equal_stacks() {
    let engine = open(cpu_profile(&worked_samples()));
    let expected = [
        "cpu main;[libc.so.6]:0 10000/1 thread=main route=/cart size=64 bytes",
        "cpu main;hash;mix:30 50000/5",
        "samples [no stack]:0 1/1",
        "samples main;[libc.so.6]:0 1/1 thread=main route=/cart size=64 bytes",
        "samples main;hash;mix:30 5/5",
    ];
    assert_eq!(listing(&engine), expected);
    assert_eq!([origin(&engine, "mix"), origin(&engine, "[libc.so.6]")], [["app.go", ""], ["", "/lib/libc.so.6"]]);
}

#[test]
fn the_default_measure_is_named_by_a_string_or_is_the_last() {
    let default = |file: Vec<u8>| open(file).trace().samples[0].default_measure;
    assert_eq!(default(cpu_profile(&worked_samples())), 1);
    assert_eq!(default([cpu_profile(&worked_samples()), number(14, string("samples"))].concat()), 0);
}

#[test]
fn the_fields_may_come_in_any_order() {
    let (types, samples) = ([measure("samples", "count"), measure("cpu", "microseconds")].concat(), worked_samples());
    let strings = STRINGS.map(|text| bytes(6, text)).concat();
    let tables = symbols().strip_suffix(&strings[..]).unwrap().to_vec();
    for parts in [[&samples.concat(), &tables, &strings, &types], [&strings, &types, &tables, &samples.concat()]] {
        assert_eq!(listing(&open(parts.map(Vec::clone).concat())), listing(&open(cpu_profile(&samples))));
    }
}

#[test]
fn unknown_units_are_shown_and_types_of_one_name_stay_apart() {
    let types = [measure("energy", "joules"), measure("cpu", "count"), measure("cpu", "bytes")].concat();
    let engine = open([types, sample(&[1], &[1, 2, 3], &[]), symbols()].concat());
    assert_eq!(listing(&engine), ["cpu 3 main:10 3/0", "cpu main:10 2/0", "energy (joules) main:10 1000000000/0"]);
    assert_eq!(engine.trace().samples[0].measures[0].unit, MeasureUnit::Unknown);
}

#[test]
fn what_cannot_be_used_is_counted() {
    let samples = [sample(&[99, 1], &[1, 1], &[]), sample(&[1], &[1], &[]), sample(&[3], &[-1, -1], &[])];
    let mut engine = open(cpu_profile(&samples));
    assert_eq!(listing(&engine), ["cpu main;[unknown]:0 1000/1", "samples main;[unknown]:0 1/1"]);
    assert_eq!(engine.answer().problems(), json!({"damaged": 1, "skipped": 1, "negative_weights": 1}));
}

#[test]
fn profiles_that_cannot_be_shown_get_a_sentence() {
    let base = numbers(3, &[(1, string("pprof::base")), (2, string("main"))]);
    for (file, expected) in [
        (cpu_profile(&worked_samples())[..60].to_vec(), "cut short or damaged before its names"),
        (cpu_profile(&[]), "without samples"),
        (cpu_profile(&[sample(&[1], &[-1, -1], &base)]), "is a difference of two profiles"),
        ([measure("cpu", "count").repeat(101), symbols()].concat(), "more than 100 measures"),
    ] {
        assert!(refusal(&file).contains(expected), "{}", refusal(&file));
    }
}

#[test]
fn the_neighbours_of_profiles_say_how_to_convert_them() {
    for (file, expected) in [
        ("PERFILE2h\0\0\0", "`perf script -i perf.data"),
        ("go 1.26 trace\0\0\0\x01", "`go tool trace"),
        ("heap profile: 1: 8 [2: 16] @ heap/1048576\n1: 8 [2: 16] @ 0x4711\n", "without `debug=1`"),
        ("goroutine profile: total 1\n1 @ 0x4711\n", "without `debug=1`"),
        ("goroutine 1 [running]:\nmain.main()\n", "without `debug=1` or `debug=2`"),
        ("--- mutex:\ncycles/second=1\n", "without `debug=1`"),
        ("<?xml version=\"1.0\"?>\n<svg><!-- Flame graph stack visualization. -->\n", "is a drawn flame graph"),
        ("<!DOCTYPE html>\n<style>\n#hl {top: 0}\n#canvas {top: 0}\n</style>\n", "is a drawn flame graph"),
        ("<svg><circle/></svg>\n", "is text but not a trace"),
    ] {
        assert!(refusal(file).contains(expected), "{}", refusal(file));
    }
}

#[test]
fn goroutines_that_pile_up_in_three_functions_get_a_warning() {
    let third = bytes(4, [number(1, 4), numbers(4, &[(1, 8)])].concat());
    let piles = |count| {
        let samples = [1, 4, INLINING].map(|location| sample(&[location], &[count], &[])).concat();
        open([measure("goroutine", "count"), samples, third.clone(), symbols()].concat()).answer()
    };
    assert_eq!(piles(20_000).alarms(), ["profile.stuck_threads"]);
    assert!(piles(99).alarms().is_empty());
}

#[test]
fn several_profiles_without_times_have_no_common_duration() {
    let profile = |time| [cpu_profile(&[sample(&[1], &[1, time], &[])]), number(10, 30_000_000_000)].concat();
    let (first, second) = (profile(30_000_000), profile(29_000_000));
    let has_duration = |files: &[(&str, &[u8])]| {
        let answer = try_open(files).unwrap().answer();
        answer.rows("summary.figures")[0].get("duration").is_some_and(|duration| !duration.is_null())
    };
    assert!(has_duration(&[("a", &first)]) && !has_duration(&[("a", &first), ("b", &second)]));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_weight_is_kept_however_the_chunks_are_cut(
        samples in vec((vec(prop::sample::select(&[1, 3, INLINING][..]), 0..40), 1..1000i64), 1..200),
        size in 1..100usize,
    ) {
        let written: Vec<_> = samples.iter().map(|(locations, weight)| sample(locations, &[1, *weight], &[])).collect();
        let engine = open_in_chunks(&cpu_profile(&written), size).unwrap();
        let stacks = &engine.trace().samples[0].measures[1].stacks;
        prop_assert_eq!(stacks.iter().map(|it| it.count).sum::<u64>(), samples.len() as u64);
        prop_assert_eq!(stacks.iter().map(|it| it.weight as i64).sum::<i64>(), samples.iter().map(|it| it.1 * 1000).sum::<i64>());
    }

    #[test]
    fn damage_gives_a_report_or_a_sentence(
        changes in vec(any::<(Index, u8)>(), 0..4),
        end in prop::option::weighted(0.2, any::<Index>()),
        size in 1..100usize,
    ) {
        // Detection holds back the first 4 KB, so only what follows a long comment comes in small chunks.
        let file = [cpu_profile(&worked_samples()), bytes(13, [0; 4096]), worked_samples().concat()].concat();
        assert_survives(file, &changes, end, size);
        assert_survives(cpu_profile(&worked_samples()), &changes, end, size);
    }
}
