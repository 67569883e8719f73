//! The logs of garbage collectors, one module per runtime, and what their readers share.

pub mod ark;
pub mod art;
pub mod generations;
pub mod go;
pub mod graal;
pub mod hotspot;
pub mod interleaved_runs;
pub mod jdk8;
pub mod node;
pub mod openj9;
pub mod phase_paths;

use tracedrop_trace::{
    FileOffset, Fragment, GcLabel, GcMode, GcRun, GcRuntime, Names, Nanos, OffHeap, ProblemKind, RotationBoundary,
    TimeRange, Unit,
};

use crate::parse::id_map::IdMap;
use crate::parse::scan::{Scan, find, starts};

/// No event lasts a year. With times within half of [`Nanos::LIMIT`], a few such durations cannot pass it.
const MAX_EVENT_NANOS: i64 = 365 * crate::parse::dates::DAY;

/// The rows that a runtime's table need not fill.
const PLAIN: GcRuntime = GcRuntime {
    title: "",
    cpu_meaning: "",
    cpu_error: Nanos::ZERO,
    phases_come_first: false,
    capacity_follows_use: false,
    splits_requests: false,
    to_record_pauses: "",
    to_record_phases: "",
    to_record_times: "",
};

const UNCLOSED_RECORD: ProblemKind =
    ProblemKind::damaged("GC records lack their start or their end, and were skipped.").counting(Unit::Record);
const CUT_RECORD: ProblemKind =
    ProblemKind::truncated("The file is cut short in its last GC record. Whatever followed is missing.");

/// Reports a record of several lines that the file ends in, unless its last line has been reported as cut.
fn report_cut_record(fragment: &mut Fragment, file_offset: FileOffset, example: &[u8]) {
    if fragment.problems.count(CUT_RECORD.id) == 0 {
        fragment.problems.quote(&CUT_RECORD, file_offset, example);
    }
}

fn checked_duration(nanoseconds: i64) -> Option<Nanos> {
    (0..=MAX_EVENT_NANOS).contains(&nanoseconds).then_some(Nanos(nanoseconds))
}

fn checked_time(nanoseconds: i64) -> Option<Nanos> {
    (0..=Nanos::LIMIT.0 - 8 * MAX_EVENT_NANOS).contains(&nanoseconds).then_some(Nanos(nanoseconds))
}

fn milliseconds(scan: &mut Scan<'_>) -> Option<Nanos> {
    checked_duration(scan.scaled(6)?)
}

/// `42M`, `337.5M`, `0.0B` or `4MB`, in bytes.
#[inline]
fn size(scan: &mut Scan<'_>) -> Option<i64> {
    // Nearly every size is a whole number of kilobytes or megabytes, which needs no rounding.
    let mut whole = *scan;
    if let (Some(count @ ..1_000_000_000), [unit @ (b'K' | b'M'), rest @ ..]) = (whole.short_digits(), whole.0) {
        scan.0 = rest.strip_prefix(b"B").unwrap_or(rest);
        return Some(count << if *unit == b'K' { 10 } else { 20 });
    }
    let hundredths = scan.scaled(2)?;
    let power = ["B", "K", "M", "G", "T"].iter().position(|unit| scan.has(unit))?;
    scan.has("B");
    (hundredths.leading_zeros() as usize > 10 * power + 2).then(|| ((hundredths << (10 * power)) + 50) / 100)
}

/// Notes that a line of the run has this time and mentions this collection.
#[inline]
fn mark_line(run: &mut GcRun, time: Option<Nanos>, number: Option<u32>) {
    let RotationBoundary { lines, numbers, .. } = run.boundary.get_or_insert_default();
    if let Some(number) = number {
        *numbers = Some(numbers.map_or((number, number), |(first, highest)| (first, highest.max(number))));
    }
    if let Some(time) = time.map(TimeRange::at) {
        *lines = Some(lines.map_or(time, |lines| lines.union(time)));
        run.cover(time);
    }
}

/// Notes that the log shows the run's process starting.
fn mark_start(run: &mut GcRun) {
    run.boundary.get_or_insert_default().has_start = true;
}

/// Notes a line of a JVM's other output that reports a crash, or an `OutOfMemoryError` and what has run out.
fn note_java_error(run: &mut GcRun, line: &[u8], fragment: &mut Fragment) {
    let Some(message) = Scan(line).past("OutOfMemoryError").map(|rest| rest.0) else {
        if starts(line, "Exception in thread \"main\"") || starts(line, "# A fatal error has been detected") {
            crate::formats::note_crash(line, fragment);
        }
        return;
    };
    // A JVM that cannot even print the error does not say what has run out, so its last full collection must show that.
    if starts(message, " thrown from the Uncaught") {
        let last_full = run.events.iter().rev().take(8).find(|event| event.label.mode == Some(GcMode::Full));
        let sizes =
            last_full.and_then(|event| event.heap.after.get().zip(run.heap_limit.or(event.heap.capacity.get())));
        run.is_out_of_memory |= run.exhausted.is_none() && sizes.is_some_and(|(used, limit)| used >= limit / 10 * 9);
    }
    let Some(message) = message.strip_prefix(b": ") else { return };
    let has = |words: &str| find(message, words).is_some();
    run.is_out_of_memory |= has("Java heap space") || has("GC overhead");
    let others = [
        ("irect buffer memory", OffHeap::DirectMemory),
        ("Metaspace", OffHeap::Metaspace),
        ("Compressed class space", OffHeap::Metaspace),
        ("native thread", OffHeap::Threads),
    ];
    run.exhausted = run.exhausted.or(others.into_iter().find(|it| has(it.0)).map(|it| it.1));
}

/// The `Stopping threads took: 0.0001 seconds` or `Reaching safepoint: 3274 ns` of a JVM's safepoint.
fn time_to_safepoint(text: &[u8]) -> Option<i64> {
    let nanoseconds = match Scan(text).past("Reaching safepoint: ") {
        Some(rest) => rest.integer()?,
        None => Scan(text).past("Stopping threads took: ")?.scaled(9)?,
    };
    Some(checked_duration(nanoseconds)?.0)
}

fn label(names: &mut Names, name: &str, kind: &str, cause: &str, mode: Option<GcMode>) -> GcLabel {
    GcLabel { name: names.intern(name), kind: names.intern(kind), cause: names.intern(cause), mode }
}

/// Takes each name apart only once.
#[derive(Default)]
struct LabelCache(IdMap<GcLabel, 256>);

impl LabelCache {
    #[inline]
    fn get(&mut self, names: &mut Names, name: &[u8], split: fn(&mut Names, &str) -> GcLabel) -> GcLabel {
        let id = names.intern_bytes(name).index() as u64;
        self.0.get_or_insert_with(id, || split(names, &String::from_utf8_lossy(name)))
    }
}
