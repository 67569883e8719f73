//! The markers that Android writes into the kernel's trace.
//!
//! ```text
//! B|pid|name               E                     a span on the thread
//! S|pid|name|cookie        F|pid|name|cookie     an async span
//! G|pid|track|name|cookie  H|pid|track|cookie    an async span on a named track
//! I|pid|name               N|pid|track|name      an instant on the thread, or on a named track
//! C|pid|name|value                               a counter
//! ```

use tracedrop_trace::{
    BeginOrEnd, BeginOrEndKind, FileOffset, Fragment, Label, LabelId, NameId, Nanos, ProblemKind, UNKNOWN_RECORD,
};

use super::threads::{ThreadId, Threads};
use crate::parse::scan::{Scan, starts};

const OTHER_TEXT: ProblemKind = ProblemKind::unread(
    "marker_text",
    "Programs wrote text into the kernel's trace that is not a span, an instant or a counter value.",
);

enum Marker<'a> {
    Begin { name: &'a [u8] },
    End,
    Async { kind: BeginOrEndKind, name: &'a [u8] },
    OnTrack { kind: BeginOrEndKind, track: &'a [u8], name: &'a [u8], cookie: &'a [u8] },
    Instant { track: Option<&'a [u8]>, name: &'a [u8] },
    Counter { name: &'a [u8], value: f64 },
    Text,
}

/// Whether the marker begins or ends a span on its thread. Text that is no marker is counted as a problem.
pub fn record(
    text: &[u8],
    thread: ThreadId,
    time: Nanos,
    file_offset: FileOffset,
    threads: &mut Threads,
    fragment: &mut Fragment,
) -> bool {
    fragment.cover(time);
    // Some programs write the terminator of their string too.
    let text = text.strip_suffix(b"\0").unwrap_or(text).trim_ascii_end();
    let Some((pid, marker)) = parse(text) else {
        fragment.problems.quote(&UNKNOWN_RECORD, file_offset, text);
        return false;
    };
    let (own_track, none) = (threads[thread].track, NameId::default());
    let (kind, label, lane) = match marker {
        Marker::Begin { name } => {
            // Inside a container the marker's pid is not the kernel's, so the trace's own word comes first.
            if threads[thread].leader.is_none() {
                threads.join(thread, pid, fragment);
            }
            (BeginOrEndKind::Begin, label(name, &[], fragment), none)
        }
        Marker::End => (BeginOrEndKind::End, label(&[], &[], fragment), none),
        Marker::Async { kind, name } => (kind, label(name, &[], fragment), fragment.names.intern_bytes(&text[1..])),
        Marker::OnTrack { kind, track, name, cookie } => {
            let lane = [pid.to_string().as_bytes(), track, cookie].join(&b'|');
            (kind, label(name, track, fragment), fragment.names.intern_bytes(&lane))
        }
        Marker::Instant { track, name } => {
            let label = label(name, track.unwrap_or_default(), fragment);
            let track = if track.is_some() { threads.process_track(pid, fragment) } else { own_track };
            fragment.instant(track, label, time, file_offset);
            return false;
        }
        Marker::Counter { name, value } if value.is_finite() => {
            let (process, name) = (threads.process_track(pid, fragment), fragment.names.intern_bytes(name));
            fragment.counter_value(process, name, name, time, value);
            return false;
        }
        Marker::Counter { .. } | Marker::Text => {
            // atrace writes these lines to align its clock with the clocks of other tracers.
            if !starts(text, "trace_event_clock_sync:") {
                fragment.problems.quote(&OTHER_TEXT, file_offset, text);
            }
            return false;
        }
    };
    let track = if lane == none { own_track } else { fragment.async_track() };
    fragment
        .edge(track, BeginOrEnd { kind, lane, label, time, cpu_clock: None.into(), file_offset, has_arguments: false });
    lane == none
}

fn label(name: &[u8], category: &[u8], fragment: &mut Fragment) -> LabelId {
    let category = if category.is_empty() { NameId::default() } else { fragment.names.intern_bytes(category) };
    let label = Label { name: fragment.names.intern_bytes(name), category };
    fragment.labels.intern(label)
}

/// The pid and the marker. `None` if the text has the form of a marker and cannot be understood.
fn parse(text: &[u8]) -> Option<(i64, Marker<'_>)> {
    let (letter, mut scan) = match text {
        [b'E'] | [b'E', b'|', ..] => return Some((0, Marker::End)),
        [letter @ b'A'..=b'Z', b'|', rest @ ..] => (*letter, Scan(rest)),
        _ => return Some((0, Marker::Text)),
    };
    let pid = scan.integer()?;
    scan.skip_past("|");
    let marker = match letter {
        b'B' => Marker::Begin { name: scan.0 },
        b'S' => Marker::Async { kind: BeginOrEndKind::Begin, name: split_last(scan.0).0 },
        b'F' => Marker::Async { kind: BeginOrEndKind::EndOfName, name: split_last(scan.0).0 },
        b'G' => {
            let (track, (name, cookie)) = (scan.until(b'|')?, split_last(scan.0));
            (!cookie.is_empty()).then_some(Marker::OnTrack { kind: BeginOrEndKind::Begin, track, name, cookie })?
        }
        // Android 13 repeats the span's name before the cookie.
        b'H' => {
            let (track, cookie) = (scan.until(b'|')?, scan.0.rsplit(|&byte| byte == b'|').next()?);
            Marker::OnTrack { kind: BeginOrEndKind::End, track, name: &[], cookie }
        }
        b'I' => Marker::Instant { track: None, name: scan.0 },
        b'N' => Marker::Instant { track: Some(scan.until(b'|')?), name: scan.0 },
        b'C' => counter(scan.0)?,
        // A step inside an async span changes neither of the span's ends.
        b'T' => Marker::Text,
        _ => return None,
    };
    Some((pid, marker))
}

fn split_last(fields: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'|', fields).map_or((fields, &[]), |at| (&fields[..at], &fields[at + 1..]))
}

/// The value is the first field that is a number, because a name may hold bars and Chromium appends a category.
fn counter(fields: &[u8]) -> Option<Marker<'_>> {
    memchr::memchr_iter(b'|', fields).find_map(|at| {
        let value = fields[at + 1..].split(|&byte| byte == b'|').next()?;
        Some(Marker::Counter { name: &fields[..at], value: str::from_utf8(value).ok()?.trim().parse().ok()? })
    })
}
