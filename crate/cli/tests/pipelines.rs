//! Standard input, `--output`, saved reports, exports and completions.

mod support;

use std::fs::{self, File};
use std::path::Path;

use support::{FIXTURES, command, fixture, printed, run};

fn names_in(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_dash_is_standard_input() {
    for name in ["build.json", "tricky.strace.xz", "two-threads-zip64.zip"] {
        let input = File::open(format!("{FIXTURES}/{name}")).unwrap();
        let (_, out, _) = run(command("report - --format csv").stdin(input));
        assert_eq!(out, run(&mut command(&format!("report {name} --format csv"))).1);
        assert!(out.lines().count() > 1);
    }
    assert_eq!(run(&mut command("compare - -")).0, 2);
}

#[test]
fn the_ending_of_the_output_chooses_its_format() {
    let folder = tempfile::tempdir().unwrap();
    for (name, format) in
        [("a.md", "markdown"), ("a.JSON", "json"), ("a.csv", "csv"), ("a.html", "html"), ("a", "text")]
    {
        for words in ["report build.json", "compare build.json build-slower.json"] {
            let path = folder.path().join(name);
            assert_eq!(run(command(words).arg("--output").arg(&path)), (0, String::new(), String::new()));
            assert_eq!(fs::read_to_string(path).unwrap(), printed(&format!("{words} --format {format}")));
        }
    }
}

#[test]
fn no_input_is_overwritten_and_a_failure_leaves_the_output_alone() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    fs::write(&trace, fixture("build.json")).unwrap();
    assert_eq!(run(command("report -o").args([trace.path(), trace.path()])).0, 2);
    assert_eq!(fs::read_to_string(&trace).unwrap(), fixture("build.json"));

    let output = tempfile::NamedTempFile::new().unwrap();
    fs::write(&output, "earlier").unwrap();
    assert_eq!(run(command("report README.md -o").arg(output.path())).0, 1);
    assert_eq!(fs::read_to_string(&output).unwrap(), "earlier");
}

#[test]
fn a_saved_report_prints_again_but_answers_nothing_new() {
    assert!(
        printed("report version-1/build.json --table spans.by_name --format csv").contains("\"Compile\",3,4000000000")
    );
    assert!(printed("report version-1/comparison.json --format csv").contains("\n\"Link ü\",2000000000,"));
    let (status, _, errors) = run(&mut command("report version-1/build.json --from 1s"));
    assert!(status == 2 && errors.contains("holds no trace"), "{errors}");
}

#[test]
fn an_export_overwrites_nothing_and_a_failed_one_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(command("export README.md --out").arg(folder.path().join("new/deeper"))).0, 1);
    assert_eq!(names_in(folder.path()), [""; 0]);

    fs::write(folder.path().join("problems.parquet"), "mine").unwrap();
    let (status, _, errors) = run(command("export build.json --out").arg(folder.path()));
    assert!(status == 1 && errors.contains("problems.parquet is there already"), "{errors}");
    assert_eq!(names_in(folder.path()), ["problems.parquet"]);
    assert_eq!(fs::read(folder.path().join("problems.parquet")).unwrap(), b"mine");
}

#[test]
#[cfg(unix)]
fn an_export_that_runs_out_of_disk_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    // The limit lets the first table through, and stops the second.
    let script = r#"trap "" XFSZ; ulimit -f 4; exec "$0" export threads.strace --out "$1/new/deeper""#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_tracedrop")]).arg(folder.path()).current_dir(FIXTURES);
    let (status, _, errors) = run(&mut shell);
    assert!(status == 1 && errors.contains("Nothing was exported"), "{errors}");
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(printed(&format!("completions {shell}")).contains("fail-above"), "{shell}");
    }
}
