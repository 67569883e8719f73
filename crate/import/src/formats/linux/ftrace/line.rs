//! Takes a line apart. A thread's name may hold anything, so the ids are read leftwards from the time.

use tracedrop_trace::Nanos;

use crate::parse::dates::SECOND;
use crate::parse::decimal::POWERS_OF_TEN;
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, find, split_end, starts};
use crate::parse::wire::wire;

/// Names have at most 15 bytes, but Android prints a process's whole name.
const MAX_PREFIX_BYTES: usize = 256;
/// trace-cmd pads a thread's name on the left to this width.
const NAME_COLUMN_BYTES: usize = 16;

pub struct Event<'a> {
    /// Empty where it is not known.
    pub thread_name: &'a [u8],
    /// `None` where perf writes `-1`, for a thread that has exited.
    pub tid: Option<i64>,
    pub pid: Option<i64>,
    pub cpu: Option<u16>,
    /// Whether the flags say that an interrupt wrote it.
    pub is_in_interrupt: bool,
    pub time: Nanos,
    /// Empty if what follows the time is no event's name.
    pub name: &'a [u8],
    pub form: Form,
    /// What follows the name.
    pub fields: &'a [u8],
}

/// What stands between an event's name and its fields.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// `sched_switch: …`
    Plain,
    /// `sys_read(…)`
    Entry,
    /// `sys_read -> …`
    Exit,
}

wire!(enum Form { 0: Plain, 1: Entry, 2: Exit });
wire!(struct Event<'a> { thread_name, tid, pid, cpu, is_in_interrupt, time, name, form, fields });

/// A line that starts with `#` is a comment.
impl<'a> ParsedLine<'a> for Option<Event<'a>> {
    #[inline]
    fn of(text: &'a [u8]) -> Self {
        if starts(text, "#") { None } else { Event::parse(text) }
    }
}

impl<'a> Event<'a> {
    #[inline(never)]
    pub fn parse(line: &'a [u8]) -> Option<Event<'a>> {
        let prefix = &line[..line.len().min(MAX_PREFIX_BYTES)];
        let with_cpu = |at: usize| {
            let mut scan = Scan(&line[at + 1..]);
            let cpu = scan.integer()?;
            let has_flags = !scan.expect("] ")?.spaces().0.first()?.is_ascii_digit();
            let flags = if has_flags { scan.take_until([b' ']) } else { &[] };
            let is_in_interrupt = matches!(flags.get(2), Some(b'h' | b'H' | b's' | b'Z' | b'z'));
            Some(Event { is_in_interrupt, ..Event::read(&line[..at], Some(cpu), *scan.spaces())? })
        };
        // perf leaves out the CPU when it records one process.
        let without_cpu = |colon: usize| {
            let at = memchr::memrchr(b' ', &line[..colon])?;
            let event = Event::read(&line[..at], None, Scan(&line[at + 1..])).filter(|it| !it.name.is_empty())?;
            let name = Scan(line[colon + 1..].trim_ascii_start()).take_until([b' ']);
            memchr::memchr_iter(b':', name).nth(1).map(|_| event)
        };
        let mut scan = Scan(prefix);
        std::iter::from_fn(|| scan.until(b'[').map(|_| prefix.len() - scan.0.len() - 1))
            .find_map(with_cpu)
            .or_else(|| memchr::memchr_iter(b':', prefix).find_map(without_cpu))
    }

    #[inline]
    fn read(ids: &'a [u8], cpu: Option<u16>, mut scan: Scan<'a>) -> Option<Event<'a>> {
        let time = time(&mut scan)?;
        // `trace-cmd report --ts-diff` adds the time since the line before.
        if scan.expect(":")?.spaces().has("(+") {
            scan.past(")")?.spaces();
        }
        let (name, form, fields) = name_and_fields(scan).unwrap_or((&[], Form::Plain, scan.0));
        let (mut ids, mut pid) = (ids.trim_ascii_end(), None);
        if ids.ends_with(b")") {
            let open = ids.iter().rposition(|&byte| byte == b'(')?;
            (ids, pid) = (ids[..open].trim_ascii_end(), Scan(&ids[open + 1..]).spaces().integer());
        }
        if ids.ends_with(b"-1") && starts(ids.trim_ascii_start(), ":-1 ") {
            return Some(Event {
                thread_name: &[],
                tid: None,
                pid: None,
                cpu,
                is_in_interrupt: false,
                time,
                name,
                form,
                fields,
            });
        }
        let (mut rest, tid) = last_number(ids)?;
        if let Some((before, number)) = rest.strip_suffix(b"/").and_then(last_number) {
            (rest, pid) = (before, Some(number));
        }
        let thread_name = match rest {
            [name @ .., b'-'] => Scan(without_instance(name)).spaces().0.trim_ascii(),
            [name @ .., b' '] => name.trim_ascii(),
            _ => return None,
        };
        // perf calls a thread whose name it does not know `:tid`.
        let thread_name = match thread_name {
            [b'<', .., b'>'] => &[],
            [b':', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => &[][..],
            name => name,
        };
        Some(Event { thread_name, tid: Some(tid), pid, cpu, is_in_interrupt: false, time, name, form, fields })
    }
}

/// Seconds with one to nine decimals.
#[inline(always)]
fn time(scan: &mut Scan<'_>) -> Option<Nanos> {
    let seconds = scan.short_digits().filter(|&seconds| seconds <= Nanos::LIMIT.0 / SECOND)?;
    let length = (scan.has(".") || scan.has(",")).then_some(scan.0.len())?;
    let fraction = scan.short_digits()?;
    Nanos::checked(seconds * SECOND + fraction * POWERS_OF_TEN[9usize.checked_sub(length - scan.0.len())?])
}

/// trace-cmd writes the name of a buffer instance or of a file, with a colon, before the column of threads' names.
#[inline]
fn without_instance(text: &[u8]) -> &[u8] {
    let (before, column) = text.split_at(text.len().saturating_sub(NAME_COLUMN_BYTES));
    if starts(column, " ") && before.trim_ascii_end().ends_with(b":") { column } else { text }
}

#[inline]
fn last_number(text: &[u8]) -> Option<(&[u8], i64)> {
    let (rest, digits) = split_end(text, u8::is_ascii_digit);
    Some((rest, Scan(digits).short_digits()?))
}

/// `sched_switch: …`, perf's `1 sched:sched_switch: …`, `sys_read(…)` and `sys_read -> …`.
#[inline]
fn name_and_fields(mut scan: Scan<'_>) -> Option<(&[u8], Form, &[u8])> {
    const NAME_ENDS: [u8; 3] = *b" :(";
    let mut name = scan.take_until(NAME_ENDS);
    if name.iter().all(u8::is_ascii_digit) && starts(scan.0, " ") {
        name = scan.spaces().take_until(NAME_ENDS);
    }
    if starts(name, "sys_") && scan.has("(") {
        return Some((name, Form::Entry, scan.0));
    }
    if starts(name, "sys_") && scan.has(" -> ") {
        return Some((name, Form::Exit, scan.0));
    }
    let second = scan.expect(":")?.take_until(NAME_ENDS);
    // What follows a counter's name, as in `cycles:ppp:`, is no name.
    if scan.has(":") && !second.iter().all(|byte| b"ukhpPGH".contains(byte)) {
        name = second;
    }
    (!name.is_empty()).then_some((name, Form::Plain, scan.spaces().0))
}

/// `CPU:0 [LOST 42 EVENTS]` or `CPU:2 [42 EVENTS DROPPED]`. The number may be absent.
pub fn lost_events(line: &[u8]) -> Option<Option<u64>> {
    let mut scan = Scan(line.trim_ascii_start());
    // trace-cmd names the buffer instance first.
    let mut after_instance = scan;
    if !after_instance.take_while(|byte| !matches!(byte, b':' | b' ')).is_empty() && after_instance.has(": ") {
        scan = after_instance;
    }
    scan.expect("CPU:")?.past(" [")?.has("LOST ");
    find(scan.0, "EVENTS").map(|_| scan.integer())
}

/// The text of a marker. trace-cmd and perf put the name of the function that wrote the marker before the text.
#[inline]
pub fn marker(fields: &[u8]) -> &[u8] {
    let mut scan = Scan(fields);
    let function = scan.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
    let is_function = starts(function, "tracing_mark_write") || function.first() == Some(&b'0');
    if is_function && scan.has(": ") { scan.0 } else { fields }
}

/// The `count` of a read or a write, which is hexadecimal with or without `0x`.
#[inline]
pub fn count_argument(fields: &[u8]) -> Option<i64> {
    let mut scan = Scan(fields);
    scan.past("count: ")?.has("0x");
    hexadecimal(scan.take_while(|byte| byte.is_ascii_hexdigit()))
}

/// From ` (3, a508c6c1, 4, 0, 0, 0)`: whether any argument needs 64 bits, and the third argument.
#[inline]
pub fn numbered_arguments(text: &[u8]) -> (bool, Option<i64>) {
    let (mut is_wide, mut third) = (false, None);
    let arguments = text.split(|byte| !byte.is_ascii_hexdigit()).filter(|digits| !digits.is_empty());
    for (index, digits) in arguments.enumerate() {
        is_wide |= digits.len() > 8;
        if index == 2 {
            third = hexadecimal(digits);
        }
    }
    (is_wide, third)
}

#[inline]
fn hexadecimal(digits: &[u8]) -> Option<i64> {
    i64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// One side of a context switch.
pub struct Side<'a> {
    pub name: &'a [u8],
    pub tid: i64,
    pub priority: i16,
}

/// The old thread, its state, and the new thread.
pub fn switch(fields: &[u8]) -> Option<(Side<'_>, &[u8], Side<'_>)> {
    let mut scan = Scan(fields);
    if !scan.has("prev_comm=") {
        let (old, new) = fields.split_at(find(fields, " ==> ")?);
        let (old, state) = old.split_at(memchr::memrchr(b' ', old)?);
        return Some((short_side(old)?, &state[1..], short_side(&new[5..])?));
    }
    let (name, tid) = (scan.until_text(" prev_pid=")?, scan.integer()?);
    let old = Side { name, tid, priority: scan.expect(" prev_prio=")?.integer()? };
    let state = scan.expect(" prev_state=")?.take_until([b' ']);
    let (name, tid) = (scan.past(" next_comm=")?.until_text(" next_pid=")?, scan.integer()?);
    Some((old, state, Side { name, tid, priority: scan.expect(" next_prio=")?.integer()? }))
}

/// The id of the thread that a wake-up is for.
pub fn woken(fields: &[u8]) -> Option<i64> {
    match memchr::memmem::rfind(fields, b" pid=") {
        Some(at) => Scan(&fields[at + 5..]).integer(),
        None => short_side(&fields[..memchr::memrchr(b']', fields)?]).map(|side| side.tid),
    }
}

/// The thread's id and its time, from `comm=app pid=7 runtime=75603 [ns]`.
pub fn runtime(fields: &[u8]) -> Option<(i64, Nanos)> {
    let mut scan = Scan(fields);
    let tid = scan.past(" pid=")?.integer()?;
    Some((tid, Nanos::checked(scan.expect(" runtime=")?.short_digits()?)?))
}

/// `trace-cmd:4734 [120]`.
fn short_side(text: &[u8]) -> Option<Side<'_>> {
    let colon = memchr::memrchr(b':', text)?;
    let mut scan = Scan(&text[colon + 1..]);
    Some(Side { name: &text[..colon], tid: scan.integer()?, priority: scan.expect(" [")?.integer()? })
}
