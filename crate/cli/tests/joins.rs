//! The two commands that replace analyze_joins.py, on the worked example.

mod support;

use support::{command, run};

/// With single spaces, since padding is ours.
fn lines(words: &str) -> Vec<String> {
    let (status, out, error) = run(&mut command(words));
    assert_eq!((status, error.as_str()), (0, ""));
    out.lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|line| !line.is_empty())
        .collect()
}

#[test]
fn all_gcs_has_the_original_s_titles_and_headers() {
    assert_eq!(
        lines("analyze-joins-all-gcs two-heaps.etl --process name:APP --show-n-worst-joins 2"),
        [
            "Top 1 worst stolen time instances:",
            "gc number start (ms) duration (ms) old TID new TID old priority new priority new PID new process name heap prior state stage processor",
            "7 106.000 4.000 1108 2204 14 15 2200 backup.exe 1 working done 1",
            "Top 2 worst (foreground) joins:",
            "time span (ms) duration (ms) stage gc number heap number",
            "103.5 115.5 12.000 done 7 1",
            "104.0 116.0 12.000 done 7 0",
        ]
    );
}

#[test]
fn single_gc_prints_stages_and_then_phases() {
    let found =
        lines("analyze-joins-single-gc two-heaps.etl --gc-number 7 --kind both --only-stages-with-percent-time 30");
    let titles: Vec<_> = found.iter().filter(|line| line.contains(" -- ") || *line == "phases").collect();
    assert_eq!(
        titles,
        [
            "Stages of post_gc -- approx. 12.500ms (69.4%) (span 103.5 116.0)",
            "generation_determined (2) to done (1) -- 12.500ms (84.5%) (span 103.5 116.0) (EE suspended)",
            "phases",
            "init -- approx. 4.000ms (22.2%) (span 100.0 104.0) (EE suspended)",
            "post_gc -- approx. 12.500ms (69.4%) (span 103.5 116.0) (EE suspended)",
        ]
    );
    assert!(found.contains(&"total (3.5-4.0) ! 4.000 3.500".to_owned()));
    assert!(
        lines("analyze-joins-single-gc two-heaps.etl --gc-number 7 --max-heaps 1")
            .contains(&"working (1.0-1.0) 1.000".to_owned())
    );
}

#[test]
fn what_is_not_there_exits_with_1_and_the_choices() {
    for (words, says) in [
        ("analyze-joins-single-gc four-heaps.nettrace --gc-number 99", "GC 99 is not in the trace; choose from 1-9."),
        ("analyze-joins-all-gcs two-heaps.etl --process id:4", "the trace has id:1100 app.exe."),
        ("analyze-joins-all-gcs no-joins.nettrace", "its joins were not recorded"),
        ("analyze-joins-all-gcs build.json", "is not a .NET trace"),
    ] {
        let (status, out, error) = run(&mut command(words));
        assert!(status == 1 && out.is_empty() && error.contains(says), "{words}: {error}");
    }
}

#[test]
fn a_process_that_is_in_two_files_is_ambiguous() {
    // The padding keeps the second file from being left out as a copy.
    let (second, first) = (tempfile::NamedTempFile::new().unwrap(), format!("{}/two-heaps.etl", support::FIXTURES));
    std::fs::write(&second, [std::fs::read(first).unwrap(), vec![0]].concat()).unwrap();
    let (status, _, error) = run(command("report --process id:1100 two-heaps.etl").arg(second.path()));
    assert!(status == 1 && error.contains("Several processes match"), "{error}");
}
