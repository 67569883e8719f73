//! What holds for the fixture of every format.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{Ask, LINE_LOGS, fixture, open_in_chunks, query, seeded, try_open};

fn any_fixture() -> impl Strategy<Value = Vec<u8>> {
    let binary = [crate::mpi::binary(&[1; 9], true, false), fixture("two-heaps.etl"), fixture("four-heaps.nettrace")];
    let protobuf = ["tracks", "clocks", "compact-sched", "legacy"].map(|name| fixture(&format!("{name}.pftrace")));
    prop::sample::select(LINE_LOGS.map(fixture).into_iter().chain(binary).chain(protobuf).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn chunks_may_be_cut_anywhere(bytes in any_fixture(), end: Index, size in 1..200usize) {
        // Detection holds back the first 4 KB, so only the second copy reaches the importer in small chunks.
        let bytes = &bytes[..=end.index(bytes.len())];
        let twice = [bytes, &vec![b'\n'; 4096], bytes].concat();
        let answer = |size| open_in_chunks(&twice, size).map(|mut engine| engine.answer()).map_err(|error| error.to_string());
        prop_assert_eq!(answer(size), answer(twice.len()));
    }

    #[test]
    fn damage_and_extreme_numbers_give_a_report_or_a_sentence(
        mut bytes in any_fixture(),
        changes in prop::collection::vec((any::<Index>(), prop_oneof![
            any::<u8>().prop_map(|byte| vec![byte]),
            "-?(9{1,20}|4611686018|4294967295|0)".prop_map(String::into_bytes),
        ], any::<bool>()), 1..6),
    ) {
        for (at, new, replaces) in changes {
            let at = at.index(bytes.len());
            bytes.splice(at..at + usize::from(replaces), new);
        }
        match try_open(&[("log", &bytes)]) {
            Ok(mut engine) => {
                let length = engine.source().duration_ns;
                let explored = engine.report_of(&query(&[("detail.span", "0")]), &["detail", "timeline", "flame"]);
                prop_assert!(engine.trace().spans.is_empty() || explored.table("detail.span").is_some());
                prop_assert!(engine.between(length / 3, length / 2).sum("spans.by_name", "count") <= engine.answer().sum("spans.by_name", "count"));
            }
            Err(error) => prop_assert!(error.to_string().starts_with("log is ")),
        }
    }
}
