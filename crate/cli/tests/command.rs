//! The command, as a shell or a script sees it.

mod support;

use std::fs;
use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};
use support::{command, fixture, printed, run};

#[test]
fn every_format_has_the_same_figures() {
    assert!(
        printed("report build.json").contains("“Link ü” takes the most time: 6.00 s of self time in 1 span, 48.0%")
    );
    assert!(printed("report build.json --format markdown").contains("| Compile | 3 | 4.00 s | 4.00 s | 500 ms |"));
    assert!(printed("report build.json --format csv").contains("\n\"Compile\",3,4000000000,4000000000,500000000,"));
    let report: Value = serde_json::from_str(&printed("report build.json --format json")).unwrap();
    assert_eq!((&report["version"], &report["source"]["format"]), (&json!(1), &json!("chrome-json")));
    let table = report["sections"][1]["blocks"].as_array().unwrap().iter().find(|block| block["id"] == "spans.by_name");
    assert_eq!(table.unwrap()["rows"][1][2], 4_000_000_000_i64);
}

#[test]
fn a_range_a_section_and_a_table_narrow_the_report() {
    let csv = printed("report build.json --from 2s --to 4.5s --table threads.busy --format csv");
    assert!(csv.ends_with("\"helper\",\"Process 1\",1,2,1,1000000000,0.4,\"1/2\"\n"), "{csv}");
    let text = printed("report build.json --section counters");
    assert!(text.contains("counters.by_series") && !text.contains("spans.by_name"));
}

#[test]
fn a_control_that_changes_the_findings_can_be_set_without_its_section() {
    let text = printed("report go-gc.log node-gc.log --section summary --set gc.run=2");
    assert!(text.contains("GC run: 2") && !text.contains("gc.collections"), "{text}");
}

#[test]
fn failures_have_their_status_and_one_sentence() {
    for (words, expected, cause) in [
        ("report missing.json", 1, "missing.json could not be read"),
        ("report README.md", 1, "README.md is text but not a trace"),
        ("report", 2, "<PATH>"),
        ("report build.json --from 5", 2, "a number and a unit"),
        ("report build.json --from 2s --to 1s", 2, "--to must be later"),
        ("report build.json --from 11s", 2, "lasts 10.0 s"),
        ("report build.json --section gc", 2, "it has summary, spans, detail, threads"),
        ("report go-gc.log node-gc.log --section summary --set gc.run=9", 2, "no choice “9”"),
        ("report build.json --section summary --set flame.direction=up", 2, "no control “flame.direction”"),
        ("report build.json --group-by nope", 2, "no argument “nope”"),
        ("report build.json --keep /(/", 2, "not a regular expression"),
        ("compare build.json build.json --fail-above 10", 2, "such as 10%"),
        ("compare build.json missing.json", 1, "missing.json could not be read"),
        ("report build.json -o a.pdf", 2, "cannot be written as .pdf"),
        ("report build.json --table nope", 2, "it has summary.figures, spans.by_name"),
    ] {
        let (status, out, errors) = run(&mut command(words));
        assert_eq!((status, out.as_str()), (expected, ""), "{words}");
        assert!(errors.contains(cause), "{words}: {errors}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let events = (0..20_000).map(|n| json!({"ph": "X", "name": format!("name {n}"), "ts": n, "dur": 1}));
    fs::write(&trace, Value::from_iter(events).to_string()).unwrap();
    for format in ["text", "json", "csv"] {
        let mut report = command(&format!("report --table spans.by_name --format {format}"));
        let mut child = report.arg(trace.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{format}");
    }
}

#[test]
fn slicetrace_prints_the_originals_layout_and_names_a_cut() {
    assert_eq!(printed("slicetrace bigslice.json"), fixture("bigslice.txt"));
    assert!(printed("slicetrace --help").contains("Tukey's hinges"));

    let (cut, whole) = (tempfile::NamedTempFile::new().unwrap(), fixture("bigslice.json"));
    fs::write(&cut, &whole[..whole.len() - 20]).unwrap();
    let (status, out, errors) = run(command("slicetrace").arg(cut.path()));
    assert!(status == 0 && out.contains("00:01:10") && errors.contains("cut short"), "{out}{errors}");
}

#[test]
fn a_comparison_fails_only_above_its_limit_and_says_why() {
    let compare = |words: &str| run(&mut command(&format!("compare {words}")));
    let (status, out, errors) = compare("build.json build-slower.json --fail-above 18% --format markdown");
    assert_eq!(
        (status, errors.trim()),
        (3, "tracedrop: Past the limit of 18%. Wall time went from 10.0 s to 12.0 s (+20.0%).")
    );
    assert!(out.contains("| Link ü | +2.00 s | slower | 6.00 s | 8.00 s |"), "{out}");
    assert!(
        compare("build.json build-slower.json --fail-above 15%").2.contains("Work time went from 12.5 s to 14.5 s")
    );
    assert_eq!(compare("build.json build-slower.json --fail-above 20%").0, 0);
    assert_eq!(compare("build-slower.json build.json --fail-above 0%").0, 0);
    assert!(compare("build.json build-slower.json --format csv").1.contains("\n\"Link ü\",2000000000,"));
}

#[test]
fn a_grouping_is_the_main_table() {
    assert!(printed("report build-slower.json --group-by out.file --format csv").contains("\n\"app\",1,8000000000,"));
}

#[test]
fn folded_stacks_have_exact_weights_and_name_the_files_that_they_leave_out() {
    let (status, stacks, errors) = run(&mut command("folded tickets.pprof.gz report.folded --measure cpu"));
    assert_eq!((status, errors.as_str()), (0, "tracedrop: report.folded has no measure “cpu”, and is left out.\n"));
    let weights = stacks.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    // Go samples every 10 ms.
    assert!(weights.clone().count() > 1 && weights.into_iter().all(|weight| weight % 10_000_000 == 0));
}

#[test]
fn a_filter_of_spans_is_refused_for_a_profile() {
    for words in ["report report.folded --keep main", "compare library.jfr library.jfr --leave-out main"] {
        let (status, _, errors) = run(&mut command(words));
        assert!(status == 2 && errors.contains("not to the samples of a profile"), "{words}: {errors}");
    }
}
