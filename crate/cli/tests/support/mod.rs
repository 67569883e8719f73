//! Runs the command among the fixtures.

#![allow(dead_code, reason = "each test program uses a part")]

use std::path::{Path, PathBuf};
use std::process::Command;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");

pub fn command(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracedrop"));
    command.args(words.split(' ')).current_dir(FIXTURES).env_remove("MPE_EVENTS");
    command
}

/// The exit status, standard output and standard error.
pub fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[track_caller]
pub fn printed(words: &str) -> String {
    let (status, out, errors) = run(&mut command(words));
    assert_eq!((status, errors.as_str()), (0, ""));
    out
}

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// A path in the shared corpus. A test that calls this is marked `#[ignore]`, and `npm test` runs it if the corpus exists.
pub fn corpus(path: &str) -> PathBuf {
    let path = Path::new(FIXTURES).join("../../../shared/corpus").join(path);
    assert!(path.exists(), "{} is absent", path.display());
    path
}
