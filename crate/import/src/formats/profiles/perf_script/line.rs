//! Takes a line apart. A thread's name and a symbol may hold anything, so each is read from what stands beside it.

use tracedrop_trace::Nanos;

use crate::parse::decimal;
use crate::parse::scan::{Scan, last_word, split_end, starts};

/// Names have at most 15 bytes, but Android prints a process's whole name.
const MAX_PREFIX_BYTES: usize = 256;
const MAX_ADDRESS_DIGITS: usize = 16;

/// The first line of a sample. `perf script -F` can leave out any part, which is then empty.
#[derive(Clone, Copy, Default)]
pub struct Heading<'a> {
    pub thread: &'a [u8],
    pub pid: &'a [u8],
    pub tid: &'a [u8],
    pub time: Option<Nanos>,
    pub period: Option<i64>,
    pub event: &'a [u8],
    /// A tracepoint's fields, or the only frame of a sample that was recorded without `-g`.
    pub rest: &'a [u8],
}

pub struct Frame<'a> {
    pub address: &'a [u8],
    /// Without its offset. Empty if it is not known.
    pub symbol: &'a [u8],
    pub module: Option<&'a [u8]>,
}

impl<'a> Heading<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Heading<'a>> {
        if matches!(line, [b'\t' | b'#' | b'{' | b'"', ..]) {
            return None;
        }
        let prefix = &line[..line.len().min(MAX_PREFIX_BYTES)];
        memchr::memchr_iter(b':', prefix)
            .find_map(|colon| Heading::timed(line, colon))
            .or_else(|| Heading::untimed(line))
    }

    fn timed(line: &'a [u8], colon: usize) -> Option<Heading<'a>> {
        let (before, seconds) = last_word(&line[..colon]);
        let (whole, fraction) = split_end(seconds, u8::is_ascii_digit);
        (matches!(fraction.len(), 6 | 9) && is_number(whole.strip_suffix(b".")?)).then_some(())?;
        let time = Some(Nanos::checked(decimal::scaled(seconds, 9)?)?);
        let mut heading = Heading { time, ..Heading::of_thread(before) };
        let mut scan = Scan(line[colon + 1..].trim_ascii_start());
        let mut after_period = scan;
        let period = after_period.integer().filter(|&period| period >= 0);
        if period.is_some() && (after_period.0.is_empty() || after_period.has(" ")) {
            (heading.period, scan) = (period, *after_period.spaces());
        }
        let mut after_event = scan;
        if let [event @ .., b':'] = after_event.take_while(|byte| byte != b' ') {
            (heading.event, scan) = (event, *after_event.spaces());
        }
        Some(Heading { rest: scan.0, ..heading })
    }

    /// A single number before the event is taken for the thread's id.
    fn untimed(line: &'a [u8]) -> Option<Heading<'a>> {
        let (before, event) = last_word(line.strip_suffix(b":")?);
        let (before_period, period) = last_word(before.trim_ascii_end());
        let with_period = Heading { period: Scan(period).integer(), ..Heading::of_thread(before_period) };
        let heading =
            if is_number(period) && !with_period.tid.is_empty() { with_period } else { Heading::of_thread(before) };
        (!heading.tid.is_empty() && !event.is_empty()).then_some(Heading { event, ..heading })
    }

    /// Reads `name pid/tid [cpu]` from the right.
    fn of_thread(text: &'a [u8]) -> Heading<'a> {
        let text = match last_word(text.trim_ascii()) {
            (before, [b'[', cpu @ .., b']']) if is_id(cpu) => before.trim_ascii_end(),
            _ => text.trim_ascii(),
        };
        let (before, ids) = last_word(text);
        let (pid, tid) = split_end(ids, |&byte| byte != b'/');
        let pid = pid.strip_suffix(b"/").unwrap_or_default();
        if is_id(tid) && (pid.is_empty() || is_id(pid)) {
            Heading { thread: before.trim_ascii_end(), pid, tid, ..Heading::default() }
        } else {
            Heading { thread: text, ..Heading::default() }
        }
    }

    /// Whether the event is such as `sched:sched_switch`, and not a counter with modifiers, such as `cycles:ppp`.
    pub fn is_tracepoint(&self) -> bool {
        let (group, name) = split_end(self.event, |&byte| byte != b':');
        !group.is_empty() && !name.iter().all(|byte| b"ukhpPGHISDWebR".contains(byte))
    }

    /// The frame on the heading's own line.
    pub fn frame(&self) -> Option<Frame<'a>> {
        Frame::parse(self.rest).filter(|_| !self.is_tracepoint())
    }
}

impl<'a> Frame<'a> {
    /// perf indents a frame with a tab. Where a copy has made spaces of it, only the module proves a frame.
    #[inline]
    pub fn of_line(line: &'a [u8]) -> Option<Frame<'a>> {
        let frame = Frame::parse(line.trim_ascii_start())?;
        (starts(line, "\t") || (starts(line, "    ") && frame.module.is_some())).then_some(frame)
    }

    #[inline]
    fn parse(text: &'a [u8]) -> Option<Frame<'a>> {
        let mut scan = Scan(text);
        let address = scan.take_while(|byte| byte.is_ascii_hexdigit());
        ((1..=MAX_ADDRESS_DIGITS).contains(&address.len()) && matches!(scan.0, [] | [b' ', ..])).then_some(())?;
        let (symbol, module) = split_module(scan.0).map_or((scan.0, None), |(symbol, module)| (symbol, Some(module)));
        let symbol = split_end(symbol, u8::is_ascii_hexdigit).0.strip_suffix(b"+0x").unwrap_or(symbol).trim_ascii();
        Some(Frame { address, symbol: if symbol == b"[unknown]" { &[] } else { symbol }, module })
    }
}

/// Matches the last `)` backwards, since symbols and paths both hold parentheses.
#[inline]
fn split_module(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (inside, mut depth) = (text.strip_suffix(b")")?, 1);
    let open = memchr::memrchr2_iter(b'(', b')', inside).find(|&at| {
        depth += if inside[at] == b')' { 1 } else { -1 };
        depth == 0
    })?;
    Some((inside[..open].strip_suffix(b" ")?, &inside[open + 1..]))
}

/// The file and the line in what `-F +srcline` prints below a frame, such as `  blur.cc:12 (inlined)`.
pub fn source_line(text: &[u8]) -> Option<(&[u8], u32)> {
    let (file, line) = split_end(text.strip_suffix(b" (inlined)").unwrap_or(text), u8::is_ascii_digit);
    Some((file.strip_suffix(b":")?.trim_ascii_start(), Scan(line).integer().filter(|&line| line > 0)?))
}

fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// perf writes `-1` for a thread that has exited.
fn is_id(text: &[u8]) -> bool {
    is_number(text) || text == b"-1"
}
