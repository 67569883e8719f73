//! What holds for the fixture of every format.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{Answer, Ask, LINE_LOGS, fixture, open_in_chunks, query, seeded, try_open};

fn any_fixture() -> impl Strategy<Value = Vec<u8>> {
    let binary = [crate::mpi::binary(&[1; 9], true, false), fixture("two-heaps.etl"), fixture("four-heaps.nettrace")];
    let protobuf = ["tracks", "clocks", "compact-sched", "legacy"].map(|name| fixture(&format!("{name}.pftrace")));
    let recorded = ["adlb.clog2", "chromium.pftrace"].map(fixture);
    prop::sample::select(
        LINE_LOGS.map(fixture).into_iter().chain(binary).chain(recorded).chain(protobuf).collect::<Vec<_>>(),
    )
}

/// How many records, and how much time and data they hold.
fn figures(answer: &Answer) -> [i64; 4] {
    let sum =
        |table, column| if answer.blocks().any(|block| block["id"] == table) { answer.sum(table, column) } else { 0 };
    [
        answer.0["source"]["events"].as_i64().unwrap(),
        sum("spans.by_name", "total"),
        sum("io.by_thread", "read"),
        sum("io.by_thread", "written"),
    ]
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
    fn any_cut_inside_a_record_of_a_text_format_is_reported(name in prop::sample::select(&LINE_LOGS[..]), at: Index) {
        let text = fixture(name);
        let end = at.index(text.len());
        let start = text[..end].iter().rposition(|&byte| byte == b'\n').map_or(0, |line_end| line_end + 1);
        let line_end = text[end..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |length| end + length + 1);
        prop_assume!(!text[start..end].trim_ascii().is_empty() && !text[end..line_end].trim_ascii().is_empty());
        // A file that is cut inside its first record is refused.
        let Ok(mut cut) = try_open(&[("log", &text[..end])]) else { return Ok(()) };
        let (cut, figures) = (cut.answer(), |end| try_open(&[("log", &text[..end])]).ok().map(|mut it| figures(&it.answer())));
        if cut.problems().get("truncated").is_some() {
            // JDK 8 closes a pause's own bracket before it logs the CPU times, so that pause is whole.
            let ends_a_pause = text[..end].trim_ascii_end().ends_with(b" secs]");
            prop_assert!(ends_a_pause || figures(start).is_none_or(|before| before == self::figures(&cut)), "the half record is used");
        } else {
            // What is left is a whole record, such as Go's without its `(forced)`, or a line of other output.
            prop_assert_eq!(Some(self::figures(&cut)), figures(line_end), "{}", String::from_utf8_lossy(&text[start..end]));
        }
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
