//! The markers that Android writes into the kernel's trace: `B|pid|name`, `E`, `C|pid|name|value`, `S|…` and `F|…`.

use tracedrop_trace::{Edge, EdgeKind, Fragment, Label, NameId, Nanos, Place};

use super::threads::{ThreadId, Threads};
use crate::scan::Scan;

/// Whether the marker begins or ends a span on its thread. Other text is ignored.
pub fn record(
    text: &[u8],
    thread: ThreadId,
    time: Nanos,
    place: Place,
    threads: &mut Threads,
    fragment: &mut Fragment,
) -> bool {
    let mut parts = text.trim_ascii_end().splitn(3, |&byte| byte == b'|');
    let (letter, pid, rest) = (parts.next().unwrap_or_default(), parts.next(), parts.next().unwrap_or_default());
    let (name, last) = memchr::memrchr(b'|', rest).map_or((rest, &[][..]), |at| (&rest[..at], &rest[at + 1..]));
    let pid_text = fragment.names.intern_bytes(pid.unwrap_or_default());
    let (kind, name, track, lane) = match (letter, pid.and_then(|pid| Scan(pid).integer())) {
        (b"E", _) => (EdgeKind::End, &[][..], threads[thread].track, NameId::default()),
        (b"B", Some(pid)) => {
            // Inside a container the marker's pid is not the kernel's, so the trace's own word comes first.
            if threads[thread].leader.is_none() {
                threads.join(thread, pid, fragment);
            }
            (EdgeKind::Begin, rest, threads[thread].track, NameId::default())
        }
        (b"S" | b"F", Some(_)) => {
            let kind = if letter == b"S" { EdgeKind::Begin } else { EdgeKind::EndOfName };
            (kind, name, fragment.async_track(), fragment.names.intern_bytes(&text.trim_ascii_end()[1..]))
        }
        (b"C", Some(_)) => {
            if let Some(value) = Scan(last).float().filter(|value| value.is_finite()) {
                let (process, name) = (fragment.process(pid_text), fragment.names.intern_bytes(name));
                fragment.sample(process, name, name, time, value);
            }
            return false;
        }
        _ => return false,
    };
    let label = Label { name: fragment.names.intern_bytes(name), category: NameId::default() };
    let label = fragment.labels.intern(label);
    fragment.edge(track, Edge { kind, lane, label, time, cpu_clock: None.into(), place, has_arguments: false });
    lane == NameId::default()
}
