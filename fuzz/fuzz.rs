//! Runs the target that the variable `TARGET` names. The command's tests compile, lint and run the targets too.

#![no_main]

mod targets;

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TARGET").expect("TARGET is set"));

fuzz_target!(|bytes: &[u8]| -> Corpus { if targets::run(&TARGET, bytes) { Corpus::Keep } else { Corpus::Reject } });
