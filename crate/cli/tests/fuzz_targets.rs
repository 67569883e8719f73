//! The fuzzer is built only on request, so its targets run here on fixtures that are cut at several places.

mod support;
#[path = "../../../fuzz/targets.rs"]
mod targets;

use support::fixture;

#[test]
fn a_target_keeps_every_cut_of_a_file_in_its_format() {
    for (target, name) in [("go-gc", "go-gc.log"), ("strace", "tricky.strace"), ("whole", "tiny-request.json")] {
        let bytes = fixture(name).into_bytes();
        for length in (bytes.len() / 2..=bytes.len()).step_by(bytes.len() / 16) {
            assert!(targets::run(target, &bytes[..length]), "{name}, cut at {length}");
        }
    }
}

#[test]
fn a_target_rejects_a_file_in_another_format() {
    assert!(!targets::run("strace", fixture("go-gc.log").as_bytes()));
}
