//! Archives and compression, as real tools write them.

use std::sync::Arc;

use serde_json::json;
use tracedrop_engine::Engine;

use crate::support::{Ask, fixture, gzip, open, open_fixture_folder, refusal, spans, tar};

fn in_place(bytes: Vec<u8>) -> Engine {
    let mut loader = Engine::loader();
    loader.open("trace", Arc::new(bytes));
    Engine::new(loader).unwrap()
}

#[test]
fn zstd_and_xz_of_several_frames_change_nothing() {
    for name in ["tricky.strace.zst", "tricky.strace.xz"] {
        let packed = fixture(name);
        assert_eq!(open(&packed).answer(), open(fixture("tricky.strace")).answer(), "{name}");
        let cut = open(&packed[..packed.len() - 200]).answer();
        assert!(cut.problems()["truncated"].is_u64() && cut.sum("io.summary", "written") > 0, "{name}");
    }
}

#[test]
fn a_ctf_trace_is_the_same_in_any_archive() {
    let [metadata, first, second] =
        ["metadata", "channel0_0", "channel0_1"].map(|name| fixture(&format!("two-threads-ctf/kernel/{name}")));
    let litter = &b"\0\x05\x16\x07"[..];
    let plain = tar(&[
        ("t/0", &first),
        ("t/1", &second),
        ("__MACOSX/t/._metadata", litter),
        ("t/.DS_Store", litter),
        ("t/metadata", &metadata),
    ]);
    let nested = tar(&[("a.tgz", &gzip(&tar(&[("b.zip", &fixture("two-threads-zip64.zip"))])))]);
    let each_packed = tar(&[("t/0.gz", &gzip(&first)), ("t/1", &second), ("t/metadata.gz", &gzip(&metadata))]);
    let expected = open_fixture_folder("two-threads-ctf").answer().tables();
    for archive in [gzip(&plain), plain, nested, each_packed, fixture("two-threads-zip64.zip")] {
        assert_eq!(open(&archive).answer().tables(), expected);
        assert_eq!(in_place(archive).answer().tables(), expected);
    }
}

#[test]
fn a_cut_tar_gives_the_files_before_the_cut() {
    let archive = tar(&[("a", spans("1 a 0 1").as_bytes()), ("b", &[b'x'; 9000])]);
    for mut engine in [open(&archive[..5000]), in_place(archive[..5000].to_vec())] {
        assert_eq!(engine.answer().cells("spans.by_name", "name"), json!([["a"]]));
        assert_eq!(engine.answer().rules()[0], "data.lost");
    }
}

#[test]
fn a_cut_zip_says_how_to_repair_it() {
    assert!(refusal(&fixture("two-threads-zip64.zip")[..900]).contains("zip -FF"));
}
