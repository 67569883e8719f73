//! The samples in a nettrace. The fixture's figures are those of a separate script that decodes its events.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use crate::corpus_profiles::check;
use crate::jfr::leaves;
use crate::support::{Ask, fixture, open, open_in_chunks, seeded};

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_figures() {
    check("dotnet8-pricing.nettrace");
    check("dotnet8-no-rundown.nettrace");
}

#[test]
fn samples_get_their_names_from_the_rundown_and_need_no_collection() {
    let mut engine = open(fixture("library.nettrace"));
    assert_eq!(leaves(&engine, "managed"), json!({"Library.Loans.FindBook": 262, "Library.Loans.Fine": 56}));
    let wall = json!({
        "Library.Loans.FindBook": 262,
        "Library.Loans.Fine": 56,
        "Library.Loans.Fine asleep": 1,
        "System.Threading.Monitor.Enter_Slowpath asleep": 36,
        "System.Threading.Thread.Sleep asleep": 36,
    });
    assert_eq!(leaves(&engine, "wall"), wall);
    assert_eq!(leaves(&engine, "alloc"), json!({"Library.Loans.PrintSlip class=System.Byte[]": 1_061_648}));
    assert_eq!(leaves(&engine, "contention"), json!({"System.Threading.Monitor.Enter_Slowpath": 51_692_745}));
    let trace = engine.trace();
    let hot = trace.samples[0].functions.iter().find(|it| &trace.names[it.name] == "Library.Loans.FindBook");
    assert_eq!((&trace.names[hot.unwrap().module], trace.gc.len()), ("Library.dll", 0));
    assert_eq!(engine.answer().problems(), json!({}));
}

/// The fixture, with one text in place of another of the same length.
fn renamed(old: &str, new: &str) -> Vec<u8> {
    let mut bytes = fixture("library.nettrace");
    let [old, new] = [old, new].map(|text| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    while let Some(place) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[place..][..old.len()].copy_from_slice(&new);
    }
    bytes
}

#[test]
fn samples_in_native_code_that_computes_are_work() {
    let engine = open(renamed("System.Threading.Thread", "System.IO.Compression.Z"));
    assert_eq!(leaves(&engine, "managed")["System.IO.Compression.Z.Sleep"], 36);
}

#[test]
fn waits_for_locks_are_read_without_the_sampler() {
    let engine = open(renamed("SampleProfiler", "OtherProvider!"));
    assert_eq!(leaves(&engine, "contention"), json!({"System.Threading.Monitor.Enter_Slowpath": 51_692_745}));
    assert_eq!(leaves(&engine, "wall"), json!({}));
}

#[test]
fn a_trace_without_its_rundown_keeps_its_samples_and_says_why_they_have_no_names() {
    let mut engine = open(renamed("Rundown", "Xundown"));
    assert_eq!(leaves(&engine, "managed"), json!({"[unknown]": 318}));
    assert_eq!(engine.answer().problems(), json!({"no_rundown": 1}));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_damaged_trace_reads_alike_however_it_is_pushed(
        changes in vec(any::<(Index, u8)>(), 0..6), cut in prop_oneof![Just(0), 0..8000usize], size in 1..3000usize,
    ) {
        let mut bytes = fixture("library.nettrace");
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        bytes.truncate(bytes.len() - cut);
        let read = |size| open_in_chunks(&bytes, size).map(|mut it| it.answer()).map_err(|error| error.to_string());
        prop_assert_eq!(read(size), read(usize::MAX));
    }
}
