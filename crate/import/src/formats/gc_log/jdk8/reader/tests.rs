use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::parse::parsed_lines::ParsedLine;

const WHOLE_LINES: [&str; 8] = [
    "2026-11-17T07:17:01.106+0100: 1.107: #4: [GC (Allocation Failure) [PSYoungGen: 900K->20K(960K)] 1400K->600K(7000K), 0.0015 secs] [Times: user=0.02 sys=0.01, real=0.00 secs] ",
    "1,2: [Full GC (System.gc()) [PSYoungGen: 30K->0K(960K)] [ParOldGen: 500K->400K(6040K)] 530K->400K(7000K), [Metaspace: 27K->26K(105K)], 0,0149 secs]",
    "1.3: [GC (Allocation Failure) 1.3: [DefNew: 800K->31K(900K), 0.014 secs] 1300K->620K(7000K), 0.0147 secs] [Times: user=0.04 sys=0.00, real=0.01 secs]",
    "2026-11-17T07:17:02.106+0100: [GC2026-11-17T07:17:02.106+0100: [ParNew: 800K->31K(900K), 0.014 secs] 1300K->620K(7000K), 0.0147 secs]",
    "[GC (Allocation Failure)  1400K->600K(7000K), 0.0021 secs]",
    "1.5: [GC pause (G1 Evacuation Pause) (young) (initial-mark) 1400K->600K(7000K), 0.0021 secs]",
    "0.01: [ParNew 1400K->600K(7000K), 0.0021 secs]",
    "1.6: Total time for which application threads were stopped: 0.0023 seconds, Stopping threads took: 0.0001 seconds",
];

/// These leave the reader in each of its states.
const PARTS: [&str; 5] = [
    "1.4: [GC (Allocation Failure) 1.4: [ParNew",
    ": 800K->31K(900K), 0.014 secs] 1300K->620K(7000K), 0.0147 secs]",
    "1.45: Hello",
    "1.47: [CMS-concurrent-mark: 0.470/0.600 secs]",
    "1.48: [Rescan (parallel) ",
];

fn outcome(lines: &[Vec<u8>], read: fn(&mut Reader, Line<'_>, &mut Fragment) -> Verdict) -> String {
    let (mut reader, mut fragment) = (Reader::default(), Fragment::default());
    let verdicts = Vec::from_iter(lines.iter().map(|text| {
        reader.verdict = Verdict::Other;
        read(&mut reader, Line::new(text, FileOffset::default(), false), &mut fragment) as u8
    }));
    reader.finish(&mut fragment).unwrap();
    let events = fragment.gc.iter().flat_map(|run| run.events.iter());
    let names = Vec::from_iter(events.map(|event| &fragment.names[event.label.name]));
    format!("{:?}", (verdicts, names, &fragment.gc, &fragment.problems))
}

#[test]
fn helpers_can_parse_the_usual_lines() {
    for line in WHOLE_LINES {
        assert!(!matches!(WholeLine::of(line.as_bytes()), WholeLine::Other), "{line}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

    #[test]
    fn a_whole_line_reads_as_it_does_bracket_by_bracket(
        lines in prop::collection::vec(
            (
                prop::sample::select([&WHOLE_LINES[..], &PARTS].concat()),
                prop::option::of((any::<prop::sample::Index>(), 0..3usize, r"[-0-9., :KM()\[\]]{0,2}|9{12}")),
            ),
            1..4,
        ),
    ) {
        let lines = Vec::from_iter(lines.into_iter().map(|(line, edit)| {
            let mut text = line.as_bytes().to_vec();
            if let Some((at, removed, added)) = edit {
                let at = at.index(text.len());
                text.splice(at..(at + removed).min(text.len()), added.bytes());
            }
            text
        }));
        prop_assert_eq!(outcome(&lines, Reader::read), outcome(&lines, Reader::follow_brackets));
    }
}
