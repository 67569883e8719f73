//! The grammar of one line of Ark's log.

use tracedrop_trace::{GcMode, Heap, Nanos};

use crate::formats::gc_log::phase_paths::MAX_NAME_BYTES;
use crate::formats::gc_log::{MAX_EVENT_NANOS, checked_duration, checked_time, size};
use crate::parse::dates::{DAY, SECOND, YearlessClock};
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, last_word};
use crate::parse::wire::wire;

/// The pauses of a collection, in order.
pub const PAUSES: [&str; 3] = ["COMMON_PAUSE", "INITIAL_MARK_PAUSE", "REMARK_PAUSE"];

const MODES: [(&str, GcMode); 4] =
    [("YOUNG", GcMode::Young), ("MIXED", GcMode::Mixed), ("TENURED", GcMode::Tenured), ("FULL", GcMode::Full)];

pub struct Parsed<'a> {
    pub pid: Option<i64>,
    pub message: &'a [u8],
    pub phase: Option<Phase<'a>>,
}

/// `    RunGC 2.415ms/2.651ms`: the GC thread's CPU time, then elapsed time.
pub struct Phase<'a> {
    pub depth: usize,
    pub name: &'a [u8],
    pub cpu_ms: f64,
    pub elapsed_ms: f64,
}

pub struct Summary<'a> {
    pub number: Option<u32>,
    pub mode: Option<(&'static str, GcMode)>,
    pub cause: &'a [u8],
    pub end: Nanos,
    /// The end as the log prints it.
    pub date: Nanos,
    pub collector: &'a [u8],
    pub heap: Heap,
    pub pauses: [Option<Nanos>; 3],
    pub total: Nanos,
}

wire!(struct Phase<'a> { depth, name, cpu_ms, elapsed_ms });
wire!(struct Parsed<'a> { pid, message, phase });

impl<'a> ParsedLine<'a> for Option<Parsed<'a>> {
    #[inline(never)]
    fn of(text: &'a [u8]) -> Self {
        split_prefix(text).map(|(prefix, message)| Parsed { pid: process_id(prefix), message, phase: phase(message) })
    }
}

/// What stands before the marker of one of the three prefixes, and the message after it.
#[inline]
pub fn split_prefix(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let ends_marker = |&colon: &usize| match &line[..colon] {
        [.., b'I', b'/', b'g', b'c'] => true,
        before @ [.., b' ', b' '] => before.ends_with(b"Ark gc  "),
        before @ [.., b'g', b'c'] => before.ends_with(b"ArkEtsVm: gc"),
        _ => false,
    };
    let mut scan = Scan(line);
    let colon = std::iter::from_fn(|| scan.until(b':').map(|_| line.len() - scan.0.len() - 1)).find(ends_marker)?;
    Some((&line[..colon], line.get(colon + 2..).unwrap_or_default()))
}

/// The process in `03-09 23:59:52.241  4120  4131 I …`.
#[inline]
fn process_id(prefix: &[u8]) -> Option<i64> {
    let mut scan = Some(Scan(prefix)).filter(|_| prefix.first().is_some_and(u8::is_ascii_digit))?;
    scan.integer::<u16>().and(scan.expect("-"))?.until(b' ')?;
    scan.until(b' ')?;
    scan.spaces().integer()
}

#[inline]
fn phase(message: &[u8]) -> Option<Phase<'_>> {
    let (text, times) = last_word(message);
    let (text, mut times) = (text.strip_suffix(b" ")?, Scan(times));
    let (cpu_ms, elapsed_ms) = (phase_time(&mut times)?, phase_time(times.expect("/")?)?);
    let name = Scan(text).spaces().0.trim_ascii_start();
    let is_whole = times.0.is_empty() && (1..=MAX_NAME_BYTES).contains(&name.len());
    is_whole.then_some(Phase { depth: (text.len() - name.len()) / 4, name, cpu_ms, elapsed_ms })
}

/// Gives milliseconds. Ark's script multiplies, and a division would give other digits.
#[inline]
fn phase_time(scan: &mut Scan<'_>) -> Option<f64> {
    let value = scan.float()?;
    let (factor, rest) = match scan.0 {
        [b'u', b's', rest @ ..] => (0.001, rest),
        [b'm', b's', rest @ ..] => (1.0, rest),
        [b's', rest @ ..] => (1000.0, rest),
        [b'n', b's', rest @ ..] => (0.000001, rest),
        _ => return None,
    };
    scan.0 = rest;
    Some(value * factor).filter(|time| (0.0..=(MAX_EVENT_NANOS / 1_000_000) as f64).contains(time))
}

pub fn summary<'a>(message: &'a [u8], clock: &mut YearlessClock) -> Option<Summary<'a>> {
    let mut scan = Scan(message);
    let (number, mode, cause) = if scan.has("[") {
        let number = scan.integer()?;
        scan.expect("] [")?;
        let mode = MODES.into_iter().find(|(name, _)| scan.has(name));
        (Some(number), mode, scan.past("(")?.until_text(")] ")?)
    } else {
        (None, None, scan.until(b' ')?)
    };
    let end = checked_time(clock.read(&mut scan)?.0)?;
    let collector = scan.spaces().until_text(" freed ")?;
    // With object tracking, a count stands before the size: `87381(4MB)`.
    let freed = scan.until(b',')?;
    let freed = size(&mut Scan(memchr::memchr(b'(', freed).map_or(freed, |at| &freed[at + 1..])))?;
    let used = size(scan.past("free, ")?)?;
    let heap = Heap { before: (used + freed).into(), after: used.into(), capacity: size(scan.expect("/")?)?.into() };

    let mut pauses = [None; 3];
    scan.has(",");
    if scan.spaces().has("paused ") {
        pauses[0] = Some(summary_time(&mut scan)?);
    }
    while scan.spaces().has("phase: ") {
        let index = PAUSES.iter().position(|name| scan.has(name))?;
        pauses[index] = Some(summary_time(scan.expect(" paused: ")?)?);
    }
    scan.expect("total")?.has(":");
    let (total, date) = (summary_time(scan.spaces())?, clock.last_date);
    Some(Summary { number, mode, cause, end, date, collector, heap, pauses, total })
}

fn summary_time(scan: &mut Scan<'_>) -> Option<Nanos> {
    let thousandths = scan.scaled(3)?;
    let units =
        [("us", 1_000), ("ms", 1_000_000), ("ns", 1), ("s", SECOND), ("m", 60 * SECOND), ("h", DAY / 24), ("day", DAY)];
    let (_, size) = units.iter().find(|(unit, _)| scan.has(unit))?;
    checked_duration(if *size == 1 {
        thousandths.saturating_add(500) / 1000
    } else {
        thousandths.checked_mul(size / 1000)?
    })
}
