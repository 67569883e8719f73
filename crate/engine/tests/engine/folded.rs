//! Folded stacks, from their text to the samples table.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;
use tracedrop_engine::Engine;

use crate::stack_listing::{listing, origin};
use crate::support::{Ask, Case, fixture, fixture_text, list, open, open_in_chunks, refusal, seeded, try_open};

/// Each stack that has a weight, root first, with that weight.
fn stacks(engine: &Engine) -> BTreeMap<Vec<String>, f64> {
    let (trace, mut stacks) = (engine.trace(), BTreeMap::new());
    for table in &trace.samples {
        let mut paths = Vec::<Vec<String>>::new();
        for frame in &table.frames {
            let mut path = frame.parent.map_or(Vec::new(), |parent| paths[parent as usize].clone());
            path.push(trace.names[table.functions[frame.function as usize].name].to_owned());
            paths.push(path);
        }
        for stack in table.measures[0].stacks.iter().filter(|stack| stack.weight > 0) {
            *stacks.entry(paths[stack.frame as usize].clone()).or_default() += stack.weight as f64 / 1e9;
        }
    }
    stacks
}

#[track_caller]
fn assert_stacks(engine: &Engine, expected: &[(&str, f64)]) {
    let expected = expected.iter().map(|&(stack, weight)| (stack.split(';').map(str::to_owned).collect(), weight));
    assert_eq!(stacks(engine), expected.collect());
}

fn self_and_total(engine: &Engine, function: &str) -> (f64, f64) {
    let stacks = stacks(engine);
    let sum = |test: &dyn Fn(&[String]) -> bool| stacks.iter().filter(|it| test(it.0)).map(|it| it.1).sum();
    (sum(&|stack| stack.last().unwrap() == function), sum(&|stack| stack.iter().any(|frame| frame == function)))
}

#[test]
fn a_recording_by_py_spy_has_the_samples_that_py_spy_counted() {
    let mut engine = open(fixture("report.folded"));
    assert_eq!(stacks(&engine).values().sum::<f64>(), 363.0);
    assert_eq!(self_and_total(&engine, "parse_row (report.py)"), (84.0 + 11.0, 84.0 + 11.0 + 165.0));
    assert_eq!(self_and_total(&engine, "depth (report.py)"), (43.0, 43.0));
    assert_eq!(self_and_total(&engine, "[no stack]"), (1.0, 1.0));
    assert!(engine.trace().spans.is_empty());
    assert_eq!((engine.trace().sources[0].events, engine.answer().problems()), (16, json!({})));
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_functions() {
    for name in ["pyspy-report.folded", "asprof-cpu.collapsed"] {
        let case = Case::named("profiles", name.split('.').next().unwrap());
        let (engine, measure) = (open(case.read(name)), &case.expected["measures"][0]);
        assert_eq!(Some(stacks(&engine).values().sum()), measure["total"].as_f64());
        for row in list(&measure["top"]) {
            let expected = (row["self"].as_f64().unwrap(), row["total"].as_f64().unwrap());
            assert_eq!(self_and_total(&engine, row["function"].as_str().unwrap()), expected, "{row}");
        }
    }
}

#[test]
fn one_function_has_one_name_and_equal_stacks_add_up() {
    let text = "# a comment\n[w 1 tid=8];A.run_[j];f (a.py:3) 1\r\n[w 1 tid=8];A.run_[0];f (a.py:40)\t 2.5\n\n\
                [w 1 tid=8];step 2 4\n 7\nmain;;g(int); 1e3\nmain;h (a.py:) 1\n";
    let expected = [
        ("A.run;f (a.py)", 3.5),
        ("step 2", 4.0),
        ("[no stack]", 7.0),
        ("main;g(int)", 1000.0),
        ("main;h (a.py:)", 1.0),
    ];
    assert_stacks(&open(text), &expected);
}

#[test]
fn the_roots_that_name_a_thread_or_a_process_are_no_functions() {
    let engine = open(
        "[w 1 tid=8];A.run_[0];read_[k] 1\n[tid=9];A.run_[j];byte[]_[k] 2\nthread (0x7F): Main;f (a.py) 3\n\
         process 5:\"sh\";process 6:\"python -c a;b\";thread (7);f (a.py:4) 4\nthread (pool);g (int) 5\n",
    );
    let expected = [
        "weight A.run;byte[]:0 2000000000/0 tid=9",
        "weight A.run;read:0 1000000000/0 tid=8 thread=w 1",
        "weight f (a.py):0 3000000000/0 tid=0x7F thread=Main",
        "weight f (a.py):4 4000000000/0 pid=6 tid=7",
        "weight thread (pool);g (int):0 5000000000/0",
    ];
    assert_eq!(listing(&engine), expected);
    let origins = ["read", "byte[]", "f (a.py)", "g (int)"].map(|function| origin(&engine, function));
    assert_eq!(origins, [["", "[kernel.kallsyms]"], ["", ""], ["a.py", ""], ["", ""]]);
}

#[test]
fn every_line_that_is_not_read_is_counted() {
    let text = "main;f 1\n".repeat(50) + "py-spy> Samples: 50 Errors: 0\nmain;g\nmain;g -3\nmain;g 1e999\nmain;f 12";
    let mut engine = open(text);
    assert_stacks(&engine, &[("main;f", 50.0)]);
    assert_eq!(engine.answer().problems(), json!({"other_output": 1, "damaged": 3, "truncated": 1}));
}

#[test]
fn memory_follows_the_distinct_stacks_however_deep_they_are() {
    let text = format!("{}leaf 2\n", "recurse;".repeat(20_000)).repeat(10);
    for size in [1000, text.len()] {
        let engine = open_in_chunks(text.as_bytes(), size).unwrap();
        let tracedrop_trace::SampleTable { frames, measures, .. } = &engine.trace().samples[0];
        assert_eq!((frames.len(), measures[0].stacks[0].weight as f64 / 1e9), (20_001, 20.0));
    }
}

#[test]
fn each_file_keeps_its_own_functions() {
    let engine = try_open(&[("a", b"main;f 1\n"), ("b", b"start;g;f 2\n")]).unwrap();
    assert_stacks(&engine, &[("main;f", 1.0), ("start;g;f", 2.0)]);
    let sources: BTreeSet<_> = engine.trace().samples.iter().map(|table| table.source).collect();
    assert_eq!(sources.len(), 2);
}

#[test]
fn other_text_is_not_taken_for_stacks() {
    let class_path = format!("java -cp {} Main\n", "lib/a.jar;".repeat(900));
    for text in [
        "It rained; see page 12\nIt cleared; see page 13\n",
        "[INFO] request done; took (ms) 12\n[INFO] request done; took (ms) 15\n",
        "2026-03-01T09:15:02Z GET /cart;view 200\n2026-03-01T09:15:03Z GET /cart;view 404\n",
        "level=info;took 12\nlevel=info;took 15\n",
        "x = 1;y = 2\nx = 3;y = 4\n",
        "int main() {\n  for (;;) f();\n  return 0;\n}\n",
        "mov ax, 1 ;step 1\nmov bx, 2 ;step 2\n",
        "7;Ann;Main Street 12\n8;Bob;High Street 3\n",
        "Ann;Main Street 12\nBob;High Street 3\nCy;Mill Lane 7\nDi;Park Road 1\n",
        "apples 3\npears 4\nplums 5\nfigs 6\nnuts;seeds 7\n",
        &class_path,
    ] {
        assert!(refusal(text).starts_with("trace is text but not a trace"), "{text}");
    }
}

#[test]
fn another_format_wins_over_stacks_above_it() {
    let text = "main;f 1\n".repeat(2000) + &fixture_text("hotspot.log");
    for size in [100, text.len()] {
        let engine = open_in_chunks(text.as_bytes(), size).unwrap();
        assert!(engine.trace().samples.is_empty() && !engine.trace().gc.is_empty());
    }
}

#[test]
fn two_numbers_per_stack_are_refused() {
    assert!(refusal("main;f 10 12\nmain;g 3 0\n").contains("two numbers per stack"));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_tree_gives_back_the_stacks_that_were_written(
        lines in vec((vec(("[a-c]( é2)?", 1..99u32, "(_\\[[ji01k]\\])?"), 1..6), 1..4000u32, " |\t|  "), 1..30),
        line_end in "\r?\n",
        size in 1..200usize,
    ) {
        let (mut text, mut expected) = (String::new(), BTreeMap::<_, f64>::new());
        for (frames, quarters, blank) in lines {
            let (mut stack, weight) = (vec!["main".to_owned()], f64::from(quarters) / 4.0);
            text += "main";
            for (name, line, suffix) in frames {
                text += &format!(";{name} (x.py:{line}){suffix}");
                stack.push(format!("{name} (x.py)"));
            }
            text += &format!("{blank}{weight}{line_end}");
            *expected.entry(stack).or_default() += weight;
        }
        prop_assert_eq!(stacks(&open_in_chunks(text.as_bytes(), size).unwrap()), expected);
    }
}
