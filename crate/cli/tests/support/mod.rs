//! Runs the command among the fixtures.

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
