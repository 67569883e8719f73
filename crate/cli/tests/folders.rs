//! Links and repeated paths among the inputs.

#![cfg(unix)]

mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use support::{FIXTURES, command, run};

fn put_trace(path: &Path, name: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, json!([{"ph": "X", "name": name, "ts": 0, "dur": 1}]).to_string()).unwrap();
}

fn source(folder: &Path, paths: &str) -> Value {
    let (status, out, errors) = run(command(&format!("report {paths} --format json")).current_dir(folder));
    assert_eq!(status, 0, "{errors}");
    serde_json::from_str::<Value>(&out).unwrap()["source"].take()
}

#[test]
fn a_file_is_read_once_by_whatever_path() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    put_trace(&at("d/run.json"), "a");
    symlink("run.json", at("d/latest.json")).unwrap();
    fs::hard_link(at("d/run.json"), at("hard.json")).unwrap();
    for paths in ["d", "d d", "d d/run.json", "d/run.json d/run.json", "d hard.json"] {
        let source = source(folder.path(), paths);
        assert_eq!((&source["events"], &source["problems"]), (&json!(1), &json!([])), "{paths}");
    }
    assert_eq!(source(folder.path(), "d")["name"], "d/run.json");
}

#[test]
fn linked_folders_are_followed_but_not_in_circles_and_a_broken_link_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for name in ["d/a.json", "linked/b.json", "neighbour/c.json"] {
        put_trace(&at(name), name);
    }
    for (target, link) in [("../linked", "d/sub"), (".", "d/self"), ("..", "d/up"), ("gone", "d/gone.json")] {
        symlink(target, at(link)).unwrap();
    }
    let source = source(folder.path(), "d");
    let [problem] = &source["problems"].as_array().unwrap()[..] else { panic!("{source}") };
    assert_eq!((&source["events"], &problem["severity"]), (&json!(2), &json!("lost")));
    assert!(problem["message"].as_str().unwrap().contains("d/gone.json is a link that leads to no file"));
}

#[test]
fn ctf_traces_may_share_their_metadata_through_links() {
    let folder = tempfile::tempdir().unwrap();
    for (trace, stream) in [("a", "channel0_0"), ("b", "channel0_1")] {
        fs::create_dir(folder.path().join(trace)).unwrap();
        for name in ["metadata", stream] {
            symlink(format!("{FIXTURES}/two-threads-ctf/kernel/{name}"), folder.path().join(trace).join(name)).unwrap();
        }
    }
    assert_eq!(source(folder.path(), "a b")["events"], source(FIXTURES.as_ref(), "two-threads-ctf")["events"]);
}

#[test]
fn an_empty_folder_gets_advice() {
    let folder = tempfile::tempdir().unwrap();
    let (status, _, errors) = run(command("report").arg(folder.path()));
    assert!(status == 1 && errors.contains("holds no files to read; check that"), "{errors}");
}
