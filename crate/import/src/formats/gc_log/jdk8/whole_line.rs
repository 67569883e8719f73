//! The lines that hold one whole record and nothing else, as most lines do. Helpers can parse these, since they mean the
//! same wherever no record is open.

use tracedrop_trace::{Heap, Nanos, OptionalI64};

use super::bracket::{Bracket, next_bracket};
use super::safepoint::Safepoint;
use super::stamp::{Stamp, stamp_text};
use super::{fields, label};
use crate::formats::gc_log::checked_duration;
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::Scan;
use crate::parse::wire::wire;

pub enum WholeLine<'a> {
    Pause(Pause<'a>),
    Safepoint(Safepoint),
    /// The reader must follow its brackets.
    Other,
}

/// A pause whose only step, if it has one, collects the young generation.
pub struct Pause<'a> {
    pub stamp: Stamp,
    pub name: &'a [u8],
    pub young: Option<Heap>,
    pub old: Option<Heap>,
    pub heap: Heap,
    pub metaspace: OptionalI64,
    pub duration: Nanos,
    /// The CPU time and the elapsed time.
    pub cpu_times: Option<(Nanos, Nanos)>,
}

wire!(enum WholeLine<'a> { 0: Pause(pause), 1: Safepoint(safepoint), 2: Other });
wire!(struct Pause<'a> { stamp, name, young, old, heap, metaspace, duration, cpu_times });

impl<'a> ParsedLine<'a> for WholeLine<'a> {
    #[inline(never)]
    fn of(text: &'a [u8]) -> Self {
        let whole = || safepoint(text).map(WholeLine::Safepoint);
        pause(text).map(WholeLine::Pause).or_else(whole).unwrap_or(WholeLine::Other)
    }
}

fn safepoint(text: &[u8]) -> Option<Safepoint> {
    let mut scan = Scan(text);
    let safepoint = Safepoint::read(Safepoint::find(&mut scan)?, &mut scan)?;
    (Safepoint::find(&mut scan).is_none() && next_bracket(text).is_none()).then_some(safepoint)
}

#[inline(always)]
fn pause(text: &[u8]) -> Option<Pause<'_>> {
    let mut scan = Scan(text);
    let stamp = stamp_text(&mut scan);
    (scan.has("[") && Bracket::of(scan.0, || false) == Bracket::Record).then_some(())?;
    let name = label::head(scan.0);
    scan.0 = &scan.0[name.len()..];
    let (mut young, mut old, mut metaspace) = (None, None, OptionalI64::default());
    let mut step = scan;
    // Two dashes after the name mark a failed promotion.
    (!stamp_text(&mut step).ends_with(b"--")).then_some(())?;
    if step.has("[PSYoungGen: ") {
        young = Some(sizes(&mut step, "]")?);
        if step.has(" [ParOldGen: ") {
            old = Some(sizes(&mut step, "]")?);
        }
    } else if step.has("[ParNew: ") || step.has("[DefNew: ") {
        young = Some(sizes(&mut step, "")?);
        closing_time(&mut step)?;
    } else {
        step = scan;
    }
    scan = step;
    let heap = sizes(scan.expect(" ")?.spaces(), "")?;
    if scan.has(", [Metaspace: ") {
        metaspace = sizes(&mut scan, "]")?.after;
    }
    let (duration, mut cpu_times) = (closing_time(&mut scan)?, None);
    if scan.has(" [") {
        cpu_times = Some(fields::cpu_times(&mut scan).filter(|_| scan.has(" secs]"))?);
    }
    let pause = || Pause { stamp: Stamp::before(stamp), name, young, old, heap, metaspace, duration, cpu_times };
    scan.spaces().0.is_empty().then(pause)
}

/// `54319K->20419K(126720K)`, and then `end`.
#[inline(always)]
fn sizes(scan: &mut Scan<'_>, end: &str) -> Option<Heap> {
    let mut size = |unit| Some((scan.short_digits().filter(|&count| count < 1 << 40 && scan.has(unit))? << 10).into());
    Some(Heap { before: size("K->")?, after: size("K(")?, capacity: size("K)")? }).filter(|_| scan.has(end))
}

#[inline(always)]
fn closing_time(scan: &mut Scan<'_>) -> Option<Nanos> {
    checked_duration(scan.expect(", ")?.scaled(9).filter(|_| scan.has(" secs]"))?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tracedrop_trace::{FileOffset, Fragment};

    use super::super::reader::Reader;
    use super::*;
    use crate::parse::lines::{Line, LineReader, Verdict};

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
        let verdicts = Vec::from_iter(
            lines
                .iter()
                .map(|text| read(&mut reader, Line::new(text, FileOffset::default(), false), &mut fragment) as u8),
        );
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
}
