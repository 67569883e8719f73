//! Takes a line apart: `[PID] [CONTEXT] [TIME] [NUMBER] [ADDRESS] BODY`.

use tracedrop_trace::Nanos;

use crate::formats::linux::kernel::is_call;
use crate::parse::dates::{DAY, SECOND, time_of_day};
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, split_end, starts};
use crate::parse::wire::wire;

/// A number above this is no thread id, but a time in whole seconds.
const MAX_TID: i64 = 1 << 22;
/// A smaller time counts from the line before.
const MIN_EPOCH_TIME: i64 = 100_000_000 * SECOND;
const MAX_CALL_NAME_BYTES: usize = 32;

pub struct Record<'a> {
    pub tid: Option<i64>,
    /// From `-Y`.
    pub name: &'a [u8],
    pub stamp: Option<Stamp>,
    /// Whether the stamp has no fraction, as under `-t`.
    pub has_whole_seconds: bool,
    /// How many bytes lie between the thread's id and the body. They are the same for most lines of a log.
    pub stamp_width: usize,
    pub body: Body<'a>,
}

#[derive(Clone, Copy)]
pub enum Stamp {
    Epoch(i64),
    TimeOfDay(i64),
    Relative(i64),
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    /// A name, and what follows its parenthesis.
    Call(&'a [u8], &'a [u8]),
    Resumed(&'a [u8]),
    Signal,
    Gone,
    /// An `execve` in the thread with this id has replaced the process.
    Superseded(i64),
    /// A change between 32-bit and 64-bit mode, or a call that its thread died in before strace could name the call.
    Note,
    Other,
}

/// How a call's line ends.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Unfinished,
    NeverReturned,
    Returned { result: i64, error: &'a [u8], duration: Option<Nanos> },
}

/// A line, and how it ends if it is that of a call.
pub struct Parsed<'a> {
    pub record: Record<'a>,
    pub ending: Option<Ending<'a>>,
}

wire!(enum Stamp { 0: Epoch(time), 1: TimeOfDay(time), 2: Relative(time) });
wire!(enum Body<'a> { 0: Call(name, rest), 1: Resumed(name), 2: Signal, 3: Gone, 4: Superseded(tid), 5: Note, 6: Other });
wire!(enum Ending<'a> { 0: Unfinished, 1: NeverReturned, 2: Returned { result, error, duration } });
wire!(struct Record<'a> { tid, name, stamp, has_whole_seconds, stamp_width, body });
wire!(struct Parsed<'a> { record, ending });

impl<'a> ParsedLine<'a> for Parsed<'a> {
    #[inline]
    fn of(text: &'a [u8]) -> Parsed<'a> {
        let record = Record::parse(text);
        Parsed {
            ending: if matches!(record.body, Body::Call(..) | Body::Resumed(_)) { ending(text) } else { None },
            record,
        }
    }
}

impl<'a> Record<'a> {
    #[inline(never)]
    pub fn parse(line: &'a [u8]) -> Record<'a> {
        let mut scan = Scan(line);
        let (tid, name) = attempt(&mut scan, thread).unzip();
        let after_thread = scan.0.len();
        let (stamp, has_whole_seconds) = attempt(skip_columns(&mut scan), stamp).unzip();
        let body = body(*skip_columns(&mut scan)).unwrap_or(Body::Other);
        let (name, has_whole_seconds) = (name.unwrap_or_default(), has_whole_seconds.unwrap_or(false));
        Record { tid, name, stamp, has_whole_seconds, stamp_width: after_thread - scan.0.len(), body }
    }
}

/// Skips the columns of `--secontext`, `-r`, `-n` and `-i`, which are in brackets or parentheses.
#[inline(always)]
fn skip_columns<'a, 'b>(scan: &'b mut Scan<'a>) -> &'b mut Scan<'a> {
    while let [open @ (b'(' | b'['), ..] = scan.spaces().0 {
        let is_column = !starts(scan.0, "[pid ") && !starts(scan.0, "[ Process ");
        if !is_column || scan.until(if *open == b'(' { b')' } else { b']' }).is_none() {
            break;
        }
    }
    scan
}

#[inline(always)]
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Where a record's body could start in a line that starts with other output.
pub fn body_starts(line: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b'(', b'+', b'-', line).filter_map(|at| {
        if line[at] != b'(' {
            return ["+++ exited ", "+++ killed ", "--- SIG"].iter().any(|it| starts(&line[at..], it)).then_some(at);
        }
        let length = line[..at].iter().rev().take(MAX_CALL_NAME_BYTES).take_while(|&&byte| is_in_name(byte)).count();
        (at - length..at).find(|&start| is_call(&line[start..at]))
    })
}

/// The lines that `-e read=`, `-e write=` and `-k` add below a call.
pub fn is_dump(line: &[u8]) -> bool {
    starts(line, " | ") || starts(line, " > ") || starts(line, " * ")
}

#[inline(always)]
fn attempt<'a, T>(scan: &mut Scan<'a>, read: impl FnOnce(&mut Scan<'a>) -> Option<T>) -> Option<T> {
    let mut ahead = *scan;
    read(&mut ahead).inspect(|_| *scan = ahead)
}

fn thread<'a>(scan: &mut Scan<'a>) -> Option<(i64, &'a [u8])> {
    let is_bracketed = scan.has("[pid");
    let tid = scan.spaces().integer().filter(|tid| (0..=MAX_TID).contains(tid))?;
    let name = if scan.has("<") { scan.until(b'>')? } else { &[] };
    scan.expect(if is_bracketed { "] " } else { " " }).map(|_| (tid, name))
}

/// The stamp, and whether it is a time of day or an epoch time in whole seconds.
fn stamp(scan: &mut Scan<'_>) -> Option<(Stamp, bool)> {
    let length = scan.0.len();
    let stamp = match scan.0.get(2) {
        Some(b':') => Stamp::TimeOfDay(time_of_day(scan).filter(|&time| time <= DAY + SECOND)?),
        _ => match scan.scaled(9)? {
            time @ ..MIN_EPOCH_TIME => Stamp::Relative(time),
            time => Stamp::Epoch(time),
        },
    };
    let is_whole = match stamp {
        Stamp::TimeOfDay(_) => length - scan.0.len() == "23:59:59".len(),
        Stamp::Epoch(_) => length - scan.0.len() <= "1700000000".len(),
        Stamp::Relative(_) => false,
    };
    scan.expect(" ").map(|_| (stamp, is_whole))
}

#[inline]
fn body(mut scan: Scan<'_>) -> Option<Body<'_>> {
    let is_resumed = scan.has("<... ");
    let name = scan.take_class([(b'a', b'z'), (b'0', b'9'), (b'_', b'_'), (b'A', b'Z')], true);
    Some(match name {
        [] if starts(scan.0, "???") || starts(scan.0, "[ Process PID=") => Body::Note,
        _ if is_resumed => scan.expect(" resumed>").map(|_| Body::Resumed(name))?,
        [b'a'..=b'z' | b'_', ..] => Body::Call(name, scan.expect("(")?.0),
        [] if ["--- SIG", "--- stopped ", "--- {si_"].iter().any(|start| scan.has(start)) => Body::Signal,
        [] if scan.has("+++ superseded by execve in pid ") => Body::Superseded(scan.integer()?),
        [] if scan.has("+++ exited ") || scan.has("+++ killed ") => Body::Gone,
        _ => return None,
    })
}

/// Looks from the right, because the data in a call's arguments can imitate anything.
#[inline]
pub fn ending(text: &[u8]) -> Option<Ending<'_>> {
    if let Some(text) = text.strip_suffix(b"...>") {
        let is_exec =
            text.len() > 16 && memchr::memmem::find(&text[text.len().saturating_sub(30)..], b"<pid changed").is_some();
        return match text {
            _ if is_exec || text.ends_with(b"<unfinished ") => Some(Ending::Unfinished),
            _ => text.ends_with(b"<detached ").then_some(Ending::NeverReturned),
        };
    }
    let (text, duration) = split_duration(text);
    memchr::memrchr_iter(b'=', text)
        .filter(|&at| text[..at].ends_with(b" ") && text[..at].trim_ascii_end().ends_with(b")"))
        .find_map(|at| result(Scan(&text[at + 1..]), duration))
}

#[inline]
fn split_duration(text: &[u8]) -> (&[u8], Option<Nanos>) {
    let split = || {
        let (before, number) = split_end(text.strip_suffix(b">")?, |byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
        let duration = Scan(number).scaled(9).filter(|&duration| duration < 3650 * DAY)?;
        Some((before.strip_suffix(b" <")?, Some(Nanos(duration))))
    };
    split().unwrap_or((text, None))
}

fn result(mut scan: Scan<'_>, duration: Option<Nanos>) -> Option<Ending<'_>> {
    let result = if scan.expect(" ")?.has("?") { None } else { Some(scan.c_integer()?) };
    let error = match scan.0 {
        [b' ', b'E', ..] => scan.spaces().take_while(|byte| byte != b' '),
        // An error that has no name is `(errno 600)`.
        rest if starts(rest, " (errno ") => Scan(&rest[2..]).until(b')')?,
        _ => &[],
    };
    // What follows is a label, an explanation, an SELinux context, or a comment with a translated pid.
    let is_note =
        matches!(scan.0, [b'<', .., b'>' | b')' | b']' | b'/'] | [b' ', b'(' | b'[' | b'/', .., b')' | b']' | b'/']);
    if !scan.0.is_empty() && !is_note && scan.0 != b" <unavailable>" {
        return None;
    }
    Some(match (result, error) {
        (None, []) => Ending::NeverReturned,
        (Some(result), []) => Ending::Returned { result, error, duration },
        _ => Ending::Returned { result: -1, error, duration },
    })
}

/// The thread in `strace: Process 26131 attached`, which can land at the end of any line, and whether it is attached.
pub fn message(line: &[u8]) -> Option<(i64, bool)> {
    let mut scan = Scan(&line[memchr::memmem::rfind(line, b"Process ")?..]);
    let tid = scan.expect("Process ")?.integer()?;
    (starts(scan.0, " attached") || scan.0 == b" detached").then(|| (tid, scan.0 != b" detached"))
}

/// The pid in `= 2 /* 501 in strace's PID NS */`, which is the one that the log's lines start with.
pub fn translated_pid(line: &[u8]) -> Option<i64> {
    let before = &line[..memchr::memmem::rfind(line, b" in strace's PID NS */")?];
    let mut comment = Scan(&line[memchr::memmem::rfind(before, b"/* ")? + 3..]);
    comment.integer().filter(|_| !comment.0.contains(&b'='))
}

pub fn is_summary_header(line: &[u8]) -> bool {
    starts(line, "% time     seconds") && line.ends_with(b"syscall")
}

/// Turns the stamps of one file into times.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub last: i64,
    /// The days that have passed.
    pub midnight: i64,
}

impl Clock {
    #[inline]
    pub fn time(&mut self, stamp: Stamp) -> Option<Nanos> {
        let time = match stamp {
            Stamp::Epoch(time) => time,
            Stamp::Relative(step) => self.last.checked_add(step)?,
            Stamp::TimeOfDay(time) => {
                self.midnight += if self.midnight + time + DAY / 2 < self.last { DAY } else { 0 };
                self.midnight + time
            }
        };
        self.last = Some(time).filter(|&time| time <= Nanos::LIMIT.0 - 3650 * DAY)?;
        Some(Nanos(time))
    }
}
