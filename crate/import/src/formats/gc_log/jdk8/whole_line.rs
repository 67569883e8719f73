//! The lines that hold one whole record and nothing else, as most lines do. Helpers can parse these, since they mean the
//! same wherever no record is open.

use tracedrop_trace::{Heap, Nanos, OptionalI64};

use super::bracket::{Bracket, next_bracket};
use super::safepoint::Safepoint;
use super::stamp::Stamp;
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

/// Takes the bytes that stamps are made of.
#[inline(always)]
fn stamp_text<'a>(scan: &mut Scan<'a>) -> &'a [u8] {
    scan.take_class([(b' ', b' '), (b'#', b'#'), (b'+', b':'), (b'T', b'T')], true)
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
