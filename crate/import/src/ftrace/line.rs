//! Takes a line apart. A thread's name may hold anything, so the ids are read leftwards from the time.

use tracedrop_trace::Nanos;

use crate::scan::{Scan, find, starts};

/// Names have at most 15 bytes, but Android prints a process's whole name.
const LONGEST_PREFIX: usize = 256;

pub struct Event<'a> {
    /// Empty where it is not known.
    pub thread_name: &'a [u8],
    pub tid: i64,
    pub pid: Option<i64>,
    pub cpu: Option<u16>,
    pub time: Nanos,
    pub name: &'a [u8],
    /// What follows the name.
    pub fields: &'a [u8],
}

impl<'a> Event<'a> {
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Event<'a>> {
        let prefix = &line[..line.len().min(LONGEST_PREFIX)];
        let with_cpu = |at: usize| {
            let mut scan = Scan(&line[at + 1..]);
            let cpu = scan.integer()?;
            if !scan.expect("] ")?.spaces().0.first()?.is_ascii_digit() {
                scan.take_while(|byte| byte != b' ');
            }
            Event::read(&line[..at], Some(cpu), *scan.spaces())
        };
        // perf leaves out the CPU when it records one process.
        let without_cpu = |colon: usize| {
            let at = memchr::memrchr(b' ', &line[..colon])?;
            let event = Event::read(&line[..at], None, Scan(&line[at + 1..]))?;
            line[colon + 1..]
                .trim_ascii_start()
                .split(|&byte| byte == b' ')
                .next()?
                .split(|&byte| byte == b':')
                .nth(2)?;
            Some(event)
        };
        memchr::memchr_iter(b'[', prefix)
            .find_map(with_cpu)
            .or_else(|| memchr::memchr_iter(b':', prefix).find_map(without_cpu))
    }

    #[inline]
    fn read(ids: &'a [u8], cpu: Option<u16>, mut scan: Scan<'a>) -> Option<Event<'a>> {
        let seconds = scan.number();
        if !seconds.iter().rev().take(10).any(|byte| !byte.is_ascii_digit()) {
            return None;
        }
        let time = Nanos::checked(crate::decimal::scaled(seconds, 9)?)?;
        let (name, fields) = name_and_fields(*scan.expect(":")?.spaces())?;
        let (mut ids, mut pid) = (ids.trim_ascii_end(), None);
        if ids.ends_with(b")") {
            let open = ids.iter().rposition(|&byte| byte == b'(')?;
            (ids, pid) = (ids[..open].trim_ascii_end(), Scan(&ids[open + 1..]).spaces().integer());
        }
        let (mut rest, tid) = last_number(ids)?;
        if let Some((before, number)) = rest.strip_suffix(b"/").and_then(last_number) {
            (rest, pid) = (before, Some(number));
        }
        let thread_name = match rest {
            [name @ .., b'-' | b' '] => name.trim_ascii(),
            _ => return None,
        };
        let thread_name = if matches!(thread_name, [b'<', .., b'>']) { &[] } else { thread_name };
        Some(Event { thread_name, tid, pid, cpu, time, name, fields })
    }
}

#[inline]
fn last_number(text: &[u8]) -> Option<(&[u8], i64)> {
    let (rest, digits) = text.split_at(text.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1));
    Some((rest, Scan(digits).integer()?))
}

/// `sched_switch: …`, perf's `1 sched:sched_switch: …`, `sys_read(…)` and `sys_read -> …`.
#[inline]
fn name_and_fields(mut scan: Scan<'_>) -> Option<(&[u8], &[u8])> {
    let is_name = |byte: u8| !matches!(byte, b' ' | b':' | b'(');
    let mut name = scan.take_while(is_name);
    if name.iter().all(u8::is_ascii_digit) && starts(scan.0, " ") {
        name = scan.spaces().take_while(is_name);
    }
    if starts(name, "sys_") && (starts(scan.0, "(") || starts(scan.0, " -> ")) {
        return Some((name, scan.0));
    }
    let second = scan.expect(":")?.take_while(is_name);
    // What follows a counter's name, as in `cycles:ppp:`, is no name.
    if scan.has(":") && !second.iter().all(|byte| b"ukhpPGH".contains(byte)) {
        name = second;
    }
    (!name.is_empty()).then_some((name, scan.spaces().0))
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
    let state = scan.expect(" prev_state=")?.take_while(|byte| byte != b' ');
    let (name, tid) = (scan.past(" next_comm=")?.until_text(" next_pid=")?, scan.integer()?);
    Some((old, state, Side { name, tid, priority: scan.expect(" next_prio=")?.integer()? }))
}

/// `trace-cmd:4734 [120]`.
fn short_side(text: &[u8]) -> Option<Side<'_>> {
    let colon = memchr::memrchr(b':', text)?;
    let mut scan = Scan(&text[colon + 1..]);
    Some(Side { name: &text[..colon], tid: scan.integer()?, priority: scan.expect(" [")?.integer()? })
}
