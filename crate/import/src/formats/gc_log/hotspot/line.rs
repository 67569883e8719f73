//! The grammar of one line of HotSpot's unified log.
//!
//! ```text
//! [1.883s][info][gc          ] GC(2) Pause Young (Allocation Failure) 42M->29M(69M) 23.581ms
//! ```

use tracedrop_trace::{GcActivity, GcLabel, GcMode, Heap, Names, Nanos};

use crate::formats::gc_log::{checked_duration, checked_time, milliseconds, size};
use crate::parse::dates::iso_time;
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, find, last_word, starts, whole_number};
use crate::parse::wire::wire;

/// A line's decorations, told apart by their shapes since any may be missing, and its message.
#[derive(Clone, Copy, Default)]
pub struct Decorated<'a> {
    /// How many decorations it has.
    pub fields: usize,
    pub time: Option<Nanos>,
    /// Whether `time` is the uptime.
    pub has_uptime: bool,
    /// The first decoration that is a time on the wall clock, still unread since few lines need it.
    wall_clock: &'a [u8],
    /// Whether its level is below `info`.
    pub is_detail: bool,
    /// The first whole number: the process, or else the thread.
    pub id: Option<i64>,
    pub has_gc_tag: bool,
    /// The `n` of `GC(n)`.
    pub number: Option<u32>,
    /// What follows `GC(n) `, or else the decorations.
    pub message: &'a [u8],
}

/// A line, with the figures at its end if it is about a collection.
pub struct Parsed<'a> {
    pub line: Decorated<'a>,
    pub timed: Option<Timed<'a>>,
}

/// A message that ends with a duration.
#[derive(Clone, Copy)]
pub struct Timed<'a> {
    /// The message without its duration and its sizes.
    pub name: &'a [u8],
    pub heap: Option<Heap>,
    pub duration: Nanos,
}

wire!(struct Decorated<'a> { fields, time, has_uptime, wall_clock, is_detail, id, has_gc_tag, number, message });
wire!(struct Timed<'a> { name, heap, duration });
wire!(struct Parsed<'a> { line, timed });

impl<'a> ParsedLine<'a> for Parsed<'a> {
    #[inline(always)]
    fn of(text: &'a [u8]) -> Parsed<'a> {
        // Filling the result in place spares a copy, which would have to wait for the writes of its fields.
        let mut parsed = Parsed { line: Decorated::default(), timed: None };
        parsed.line.read(text);
        if let Some((text, duration)) = parsed.line.number.and_then(|_| split_duration(parsed.line.message)) {
            let (name, heap) = split_heap(text).unzip();
            parsed.timed = Some(Timed { name: name.unwrap_or(text), heap, duration });
        }
        parsed
    }
}

impl<'a> Decorated<'a> {
    pub fn of(text: &'a [u8]) -> Decorated<'a> {
        let mut line = Decorated::default();
        line.read(text);
        line
    }

    /// Other output may stand before the decorations.
    #[inline(always)]
    fn read(&mut self, text: &'a [u8]) {
        self.read_from_start(text);
        if !self.is_certain() && self.time.is_none() {
            self.skip_other_output();
        }
    }

    #[inline(never)]
    fn skip_other_output(&mut self) {
        let mut line = *self;
        while !line.is_certain() && line.time.is_none() {
            let Some(bracket) = memchr::memchr(b'[', line.message).filter(|&at| at > 0 || line.fields > 0) else {
                return;
            };
            let text = &std::mem::take(&mut line).message[bracket..];
            line.read_from_start(text);
        }
        *self = line;
    }

    /// Fills an empty line.
    #[inline(never)]
    fn read_from_start(&mut self, text: &'a [u8]) {
        let (line, mut scan, mut best) = (self, Scan(text), None);
        while let [b'[', rest @ ..] = scan.0 {
            let mut inside = Scan(rest);
            // The uptime in seconds is the default clock, and the best.
            if let [b'0'..=b'9', ..] = rest
                && let Some(uptime) = inside.scaled_in_line(9).filter(|_| inside.has("s]"))
            {
                (scan, line.fields, line.time) = (inside, line.fields + 1, checked_time(uptime));
                best = Some((Clock::UptimeSeconds, None));
                continue;
            }
            inside = Scan(rest);
            let Some(field) = inside.until(b']') else { break };
            (scan, line.fields) = (inside, line.fields + 1);
            let field = if field.first().is_some_and(u8::is_ascii_digit) { field.trim_ascii_end() } else { field };
            match field {
                [b'g', b'c', b',', ..] => line.has_gc_tag = true,
                [b'g', b'c', padding @ ..] => {
                    line.has_gc_tag = line.has_gc_tag || padding.iter().all(|&byte| byte == b' ')
                }
                [b'd' | b't', ..] => line.is_detail |= matches!(field.trim_ascii_end(), b"debug" | b"trace"),
                [b'0'..=b'9', ..] => match clock_of(field) {
                    Some(clock) => {
                        if clock >= Clock::Date && line.wall_clock.is_empty() {
                            line.wall_clock = field;
                        }
                        if best.is_none_or(|(known, _)| clock <= known) {
                            best = Some((clock, Some(field)));
                        }
                    }
                    None => line.id = line.id.or_else(|| whole_number(field, 0).filter(|_| !field.contains(&b'.'))),
                },
                _ => {}
            }
        }
        if let Some((_, Some(field))) = best {
            line.time = time(field);
        }
        line.has_uptime = best.is_some_and(|(clock, _)| clock <= Clock::UptimeMilliseconds);
        if line.fields > 0 {
            scan.has(" ");
        }
        line.message = scan.0;
        let number = scan.expect("GC(").and_then(Scan::short_digits).and_then(|number| u32::try_from(number).ok());
        if let Some(number) = number.filter(|_| scan.has(") ")) {
            (line.number, line.message) = (Some(number), scan.0);
        }
    }

    /// The time since the epoch, and how many minutes the log's zone is ahead of UTC.
    pub fn wall_time(&self) -> Option<(Nanos, i16)> {
        self.wall_clock.first()?;
        iso_time(&mut Scan(self.wall_clock)).or_else(|| Some((time(self.wall_clock)?, 0)))
    }

    /// Whether only a JVM can have written it.
    pub fn is_certain(&self) -> bool {
        self.number.is_some() || self.has_gc_tag
    }

    /// The collector that a header line names.
    #[inline]
    pub fn collector(&self) -> Option<&'static str> {
        self.number.is_none().then_some(())?;
        Some(match self.message.strip_prefix(b"Using ")? {
            b"G1" => "G1",
            b"Parallel" => "Parallel",
            b"Serial" => "Serial",
            b"Shenandoah" => "Shenandoah",
            b"The Z Garbage Collector" => "ZGC",
            b"Concurrent Mark Sweep" => "CMS",
            b"Epsilon" => "Epsilon",
            _ => return None,
        })
    }
}

/// The decorations that are times, best first. No clock change moves the uptime.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clock {
    UptimeSeconds,
    UptimeMilliseconds,
    /// Either the uptime or a clock with an arbitrary origin. If a line has both, the later one is the uptime.
    Nanoseconds,
    Date,
    EpochMilliseconds,
}

#[inline]
fn clock_of(field: &[u8]) -> Option<Clock> {
    match field {
        [.., b'0'..=b'9', b's'] => Some(Clock::UptimeSeconds),
        [digits @ .., b'm', b's'] if digits.len() < 13 => Some(Clock::UptimeMilliseconds),
        [.., b'm', b's'] => Some(Clock::EpochMilliseconds),
        [.., b'n', b's'] => Some(Clock::Nanoseconds),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..] => Some(Clock::Date),
        _ => None,
    }
}

#[inline]
fn time(field: &[u8]) -> Option<Nanos> {
    checked_time(match field {
        [digits @ .., b'm', b's'] => whole_number(digits, 6)?,
        [digits @ .., b'n', b's'] => whole_number(digits, 0)?,
        [digits @ .., b's'] => whole_number(digits, 9)?,
        _ => iso_time(&mut Scan(field))?.0.0,
    })
}

/// Takes `23.581ms` or `0.197s` off the end.
#[inline]
pub fn split_duration(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let (rest, word) = last_word(text.strip_suffix(b"s")?);
    let (digits, scale) = word.strip_suffix(b"m").map_or((word, 9), |digits| (digits, 6));
    let mut scan = Scan(digits);
    let nanoseconds = scan.scaled_in_line(scale).filter(|_| scan.0.is_empty());
    Some((rest.strip_suffix(b" ")?, checked_duration(nanoseconds?)?))
}

/// Takes `42M->29M(69M)` or ZGC's `16M(12%)->12M(9%)` off the end.
#[inline]
pub fn split_heap(text: &[u8]) -> Option<(&[u8], Heap)> {
    let (rest, word) = text.ends_with(b")").then(|| last_word(text))?;
    let mut scan = Scan(word);
    let before = size(&mut scan)?;
    let after = size(if scan.has("->") { &mut scan } else { scan.past("->")? })?;
    let capacity = size(scan.expect("(")?).map(Into::into).unwrap_or_default();
    Some((rest.strip_suffix(b" ")?, Heap { before: before.into(), after: after.into(), capacity }))
}

/// Without the `y: `, `Y: ` or `O: ` of generational ZGC.
#[inline]
pub fn without_generation(text: &[u8]) -> &[u8] {
    if let [b'y' | b'Y' | b'O', b':', b' ', rest @ ..] = text { rest } else { text }
}

/// `Pause Young (Normal) (G1 Evacuation Pause)` is of the kind `Pause Young`, with the cause `G1 Evacuation Pause`.
pub fn label(names: &mut Names, name: &str) -> GcLabel {
    const NOT_CAUSES: [&str; 10] = [
        "Normal",
        "Concurrent Start",
        "Prepare Mixed",
        "Mixed",
        "Young",
        "Old",
        "Global",
        "Major",
        "unload classes",
        "process weakrefs",
    ];
    let bare = &name[name.len() - without_generation(name.as_bytes()).len()..];
    let (kind, parts) = bare.split_once(" (").unwrap_or((bare, ""));
    let parts: Vec<_> = parts.strip_suffix(')').unwrap_or(parts).split(") (").collect();
    let causes: Vec<_> = parts.iter().copied().filter(|part| !NOT_CAUSES.contains(part)).collect();
    let mode = match (kind, name.as_bytes()) {
        _ if parts.contains(&"Mixed") || kind == "Pause Mixed" => Some(GcMode::Mixed),
        ("Pause Young" | "Minor Collection" | "GC", _) | (_, [b'y' | b'Y', b':', ..]) => Some(GcMode::Young),
        _ if parts.contains(&"Young") => Some(GcMode::Young),
        ("Pause Full" | "Pause Degenerated GC" | "Major Collection" | "Full GC", _) => Some(GcMode::Full),
        ("Pause Remark" | "Pause Cleanup" | "Pause Initial Mark", _) | (_, [b'O', b':', ..]) => Some(GcMode::Tenured),
        _ => parts.contains(&"Old").then_some(GcMode::Tenured),
    };
    crate::formats::gc_log::label(names, name, kind, &causes.join(", "), mode)
}

/// `User=0.01s Sys=0.01s Real=0.02s`, as the sum of the first two.
pub fn cpu_time(message: &[u8]) -> Option<Nanos> {
    let mut scan = Scan(message);
    let user = scan.expect("User=")?.scaled(9)?;
    let system = scan.expect("s Sys=")?.scaled(9)?;
    scan.expect("s").and(checked_duration(user.checked_add(system)?))
}

/// `Object Copy (ms):  Min: 20.3, Avg: 20.3, Max: 20.3, …`, as the name and the maximum.
pub fn slowest_worker(message: &[u8]) -> Option<(&[u8], Nanos)> {
    let mut scan = Scan(message);
    let name = scan.until_text(" (ms):")?;
    Some((name, milliseconds(scan.past("Max:")?.spaces())?))
}

/// A stop of one thread, or a safepoint in either wording, as its name and duration.
pub fn stop_outside_collections(message: &[u8]) -> Option<(GcActivity, &[u8], Nanos)> {
    let mut scan = Scan(message);
    if scan.has("Safepoint \"") {
        let name = scan.until(b'"')?;
        let total = scan.past("Total: ")?.integer().filter(|_| scan.has(" ns"))?;
        Some((GcActivity::Safepoint, name, checked_duration(total)?))
    } else if scan.has("Total time for which application threads were stopped: ") {
        Some((GcActivity::Safepoint, b"Safepoint", checked_duration(scan.scaled(9).filter(|_| scan.has(" s"))?)?))
    } else if starts(message, "Allocation Stall (") || starts(message, "Relocation Stall (") {
        Some((GcActivity::Stall, &message[..find(message, " (")?], split_duration(message)?.1))
    } else {
        None
    }
}

/// The count in `    40 messages dropped due to async logging`.
pub fn dropped_messages(message: &[u8]) -> Option<u64> {
    let mut scan = Scan(message);
    scan.spaces().integer().filter(|_| scan.has(" messages dropped due to async logging"))
}

/// Whether a message ends in a way that no longer message has in its middle.
pub fn is_whole(message: &[u8]) -> bool {
    let is_timed =
        split_duration(message).is_some_and(|(text, _)| message[text.len()..].iter().any(|byte| b".,".contains(byte)));
    let ends_after = |start: &str, end: &[u8]| find(message, start).is_some() && message.ends_with(end);
    (is_timed && (message.ends_with(b"ms") || find(message, "Collection (").is_some()))
        || (starts(message, "Garbage Collection (") && split_heap(message).is_some())
        || ends_after("Real=", b"s")
        || ends_after("Total: ", b" ns")
        || ends_after("threads took: ", b" seconds")
 || ends_after("Application time: ", b" seconds")
        // The summary of the heap that a JVM prints when it exits.
        || ends_after("reserved ", b"K")
        || message == b"Heap"
}
