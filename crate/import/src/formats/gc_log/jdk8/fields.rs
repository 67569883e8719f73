//! The times and sizes within a record.

use tracedrop_trace::{Heap, Nanos};

use crate::formats::gc_log::generations::Generations;
use crate::formats::gc_log::{checked_duration, milliseconds, size};
use crate::parse::scan::{Scan, find, last_word, split_end, starts, whole_number};

/// Takes `, 0.0146352 secs` or `, 2.024 ms` off the end.
#[inline]
pub fn closing_time(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let (text, scale) =
        text.strip_suffix(b" secs").map(|it| (it, 9)).or_else(|| Some((text.strip_suffix(b" ms")?, 6)))?;
    let (rest, number) = last_word(text);
    Some((rest.strip_suffix(b", ")?, checked_duration(whole_number(number, scale)?)?))
}

/// The first `54319K->20419K(126720K)`.
#[inline]
pub fn heap_change(text: &[u8]) -> Option<Heap> {
    let arrow = find(text, "->")?;
    let (before_size, _) = split_end(&text[..arrow], |byte| matches!(byte, b'0'..=b'9' | b'B' | b'K' | b'M' | b'G'));
    let mut scan = Scan(&text[before_size.len()..]);
    let (before, after) = (size(&mut scan)?, size(scan.expect("->")?)?);
    let capacity = size(scan.expect("(")?).filter(|_| scan.has(")"))?;
    Some(Heap { before: before.into(), after: after.into(), capacity: capacity.into() })
}

/// The `479127K(1014528K)` that `text` ends with. The marking pauses of CMS free nothing, so they log one size.
pub fn unchanged_heap(text: &[u8]) -> Option<Heap> {
    let mut scan = Scan(last_word(text).1);
    let (used, capacity) = (size(&mut scan)?, size(scan.expect("(")?)?);
    Some(Heap { before: used.into(), after: used.into(), capacity: capacity.into() })
}

/// `Eden: … Heap: 337.0M(1024.0M)->91.0M(1024.0M)`, or Java 6's ` 8192K->8128K(64M)`.
pub fn g1_heap(text: &[u8]) -> Option<Heap> {
    let mut scan = Scan(text);
    if scan.past("Heap: ").is_none() {
        return heap_change(text).filter(|_| starts(text, " "));
    }
    let (before, after) = (size(&mut scan)?, size(scan.past("->")?)?);
    Some(Heap { before: before.into(), after: after.into(), capacity: size(scan.expect("(")?)?.into() })
}

/// `Eden: 246.0M(246.0M)->0.0B(240.0M) Survivors: 16.0M->16.0M`, as the sum of the two.
pub fn g1_young(text: &[u8]) -> Option<Heap> {
    let mut scan = Scan(text);
    let eden = [size(scan.expect("Eden: ")?)?, size(scan.past("->")?)?];
    let survivors = [size(scan.past("Survivors: ")?)?, size(scan.past("->")?)?];
    let [before, after] = [0, 1].map(|side| eden[side].saturating_add(survivors[side]).into());
    Some(Heap { before, after, ..Heap::default() })
}

/// Reads a bracket such as `PSYoungGen: 54319K->20419K(126720K)`, if it holds the sizes of a space.
#[inline]
pub fn add_space(text: &[u8], generations: &mut Generations) {
    let sizes = || heap_change(text).unwrap_or_default();
    match Scan(text).until(b':').unwrap_or_default() {
        b"PSYoungGen" => generations.young = sizes(),
        b"ParOldGen" | b"PSOldGen" => generations.old = sizes(),
        b"Metaspace" | b"PSPermGen" | b"CMS Perm " | b"Perm " => generations.metaspace = sizes().after,
        _ => {}
    }
}

/// `Times: user=0.04 sys=0.00, real=0.01 secs`, as the CPU time and the elapsed time.
#[inline]
pub fn cpu_times(scan: &mut Scan<'_>) -> Option<(Nanos, Nanos)> {
    let cpu = scan.expect("Times: user=")?.scaled(9)?.checked_add(scan.expect(" sys=")?.scaled(9)?)?;
    Some((checked_duration(cpu)?, checked_duration(scan.expect(", real=")?.scaled(9)?)?))
}

/// `CMS-concurrent-mark: 0.470/0.600 secs` or `GC concurrent-mark-end, 0.35 secs`, as the name and the elapsed time.
pub fn concurrent_end(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let name = Scan(text).take_while(|byte| byte != b':' && byte != b',');
    // Java 6 writes `sec`, or no unit.
    let text = text.strip_suffix(b" secs").or_else(|| text.strip_suffix(b" sec")).unwrap_or(text);
    let seconds = text.rsplit(|&byte| byte == b' ' || byte == b'/').next()?;
    Some((name.strip_suffix(b"-end").unwrap_or(name), checked_duration(whole_number(seconds, 9)?)?))
}

/// An indented line below a pause of G1.
pub struct Phase<'a> {
    pub depth: usize,
    pub name: &'a [u8],
    pub duration: Nanos,
    /// Whether the duration is that of the slowest worker.
    pub is_by_worker: bool,
}

/// `   [Clear CT: 0.1 ms]`, `      [Object Copy (ms): Min: 15.2, Avg: 16.5, Max: 17.8, …` or a time per worker.
#[inline]
pub fn g1_phase(line: &[u8]) -> Option<Phase<'_>> {
    let mut scan = Scan(line);
    let depth = (scan.take_while(|byte| byte == b' ').len() / 3).checked_sub(1)?;
    let name = scan.expect("[")?.until(b':')?;
    scan.spaces();
    let Some(name) = name.strip_suffix(b" (ms)") else {
        let duration = milliseconds(&mut scan).filter(|_| scan.has(" ms"))?;
        return Some(Phase { depth, name, duration, is_by_worker: false });
    };
    // These two rows hold uptimes.
    if starts(name, "GC Worker Start") || starts(name, "GC Worker End") {
        return None;
    }
    let duration = if scan.has("Min: ") {
        milliseconds(scan.past("Max:")?.spaces())?
    } else {
        std::iter::from_fn(|| milliseconds(scan.spaces())).max()?
    };
    Some(Phase { depth, name, duration, is_by_worker: true })
}
