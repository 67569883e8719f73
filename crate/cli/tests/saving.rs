//! No subcommand destroys a file by writing its output.

#![cfg(unix)]

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use support::{FIXTURES, command, fixture, printed, run};

/// Runs a script in which `$0` is the command and `$1` is the folder of fixtures.
fn shell(folder: &Path, script: &str) -> (i32, String, String) {
    run(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_tracedrop"), FIXTURES]).current_dir(folder))
}

fn count_files(folder: &Path) -> usize {
    folder.read_dir().unwrap().count()
}

#[test]
fn no_link_or_pattern_lets_the_output_replace_a_trace() {
    for script in [
        r#"mkdir in; ln -s ../v.json in/a.json; "$0" report in -o v.json"#,
        r#""$0" report - -o v.json < v.json"#,
        r#"cat v.json | "$0" report - -o v.json"#,
        r#"ln v.json hard.json; "$0" report v.json -o hard.json"#,
        r#"cp v.json w.json; "$0" report -o *.json"#,
        r#""$0" compare "$1/build.json" . -o v.json"#,
        r#""$0" slicetrace "$1/bigslice.json" -o v.json"#,
        r#""$0" gc-phases "$1/ark.log" v.json --phase RunGC"#,
        r#"cp -R "$1/two-threads-ctf" t; "$0" report t -o t/kernel/metadata"#,
        r#"cp -R "$1/two-threads-ctf" t; "$0" report t -o t/kernel/channel0_0"#,
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("v.json"), fixture("build.json")).unwrap();
        let (status, _, errors) = shell(folder.path(), script);
        assert!(status == 2 && errors.contains("That would overwrite"), "{script}: {errors}");
        assert_eq!(fs::read_to_string(folder.path().join("v.json")).unwrap(), fixture("build.json"));
    }
}

#[test]
fn a_report_inside_its_input_folder_is_the_same_every_time() {
    for ending in ["html", "json", "md", "csv", "txt"] {
        let folder = tempfile::tempdir().unwrap();
        let (log, output) = (fixture("hotspot.log"), folder.path().join(format!("r.{ending}")));
        // The report quotes the last line, which is cut.
        fs::write(folder.path().join("gc.log"), log + "[99.000s][info][gc] GC(99) Pause Young (Normal) 3").unwrap();
        let reports = [(); 2].map(|()| {
            assert_eq!(run(command("report").arg(folder.path()).arg("-o").arg(&output)).0, 0, "{ending}");
            fs::read_to_string(&output).unwrap()
        });
        assert_eq!(reports[0], reports[1]);
    }
}

#[test]
fn the_output_may_be_a_link_a_pipe_or_standard_output() {
    let (folder, report) = (tempfile::tempdir().unwrap(), printed("report build.json"));
    let (link, target) = (folder.path().join("link"), folder.path().join("target"));
    symlink("target", &link).unwrap();
    assert_eq!(run(command("report build-slower.json -o").arg(&link)).0, 0);
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    assert_eq!(run(command("report build.json -o").arg(&link)).0, 0);
    assert!(link.is_symlink() && fs::read_to_string(&target).unwrap() == report);
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    assert_eq!(printed("report build.json -o /dev/stdout"), report);
    let appended = r#"echo first > log; "$0" report "$1/build.json" -o /dev/stdout >> log; cat log"#;
    assert_eq!(shell(folder.path(), appended).1, format!("first\n{report}"));
    assert_eq!(shell(folder.path(), r#"mkfifo pipe; "$0" report "$1/build.json" -o pipe & cat pipe"#).1, report);
}

#[test]
fn a_failed_write_leaves_the_earlier_file_whole() {
    for words in [r#"report "$1/build.json" -o r.html"#, r#"gc-phases "$1/ark.log" r.html --phase RunGC"#] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("r.html"), "earlier").unwrap();
        let (status, _, errors) = shell(folder.path(), &format!(r#"ulimit -f 0; exec "$0" {words}"#));
        assert!(status == 1 && errors.contains("r.html could not be written"), "{errors}");
        assert_eq!(fs::read_to_string(folder.path().join("r.html")).unwrap(), "earlier");
        assert_eq!(count_files(folder.path()), 1);
    }
}

#[test]
fn a_signal_during_a_write_leaves_nothing_behind() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let events = (0..150_000).map(|n| format!(r#"{{"ph":"X","name":"name {n}","ts":{n},"dur":1}}"#));
    fs::write(&trace, format!("[{}]", events.collect::<Vec<_>>().join(","))).unwrap();
    for (words, signal) in [("report --table spans.by_name -o x.csv", 2), ("export --out new/deeper", 15)] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("x.csv"), "earlier").unwrap();
        let mut child = command(words).arg(trace.path()).current_dir(&folder).spawn().unwrap();
        while count_files(folder.path()) == 1 {
            assert!(child.try_wait().unwrap().is_none(), "{words} ended before it was seen to write");
        }
        shell(folder.path(), &format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(fs::read_to_string(folder.path().join("x.csv")).unwrap(), "earlier");
        assert_eq!(count_files(folder.path()), 1);
    }
}
