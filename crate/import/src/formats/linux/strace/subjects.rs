//! What a call acts on or waits for. Only the calls that may be notable are read this far.

use tracedrop_trace::{CallKind, Fragment, IoLog, NameId, Names, Peer};

use super::arguments::{address, descriptor, file_name, skip_argument_name, string, string_bytes};
use crate::formats::linux::kernel::{Call, Effect, Recorder, ThreadId};
use crate::parse::scan::{Scan, find, starts};

const MAX_POLLED: usize = 8;
const MAX_COMMAND_BYTES: usize = 400;
/// A mutex's futex holds 0, 1 or 2.
const MAX_MUTEX_VALUE: i64 = 2;

/// Some calls do several things, of which only one waits. `text` follows the call's parenthesis.
#[inline]
pub fn refined(call: Call, text: &[u8]) -> Call {
    let kind = match call.kind {
        CallKind::Futex if find(text, "_WAKE").or(find(text, "_REQUEUE")).is_some() => CallKind::Other,
        // This is how glibc waits for a mutex. Its condition variables and semaphores wait in other ways.
        CallKind::Futex if find(text, "FUTEX_WAIT_PRIVATE, 2, NULL").is_some() => CallKind::Lock,
        CallKind::Other if call.effect == Effect::Control && find(text, "_SETLK").is_some() => CallKind::Lock,
        // This is how a program sleeps with `select` or `poll`.
        CallKind::Poll if starts(text, "0, NULL") || starts(text, "NULL, 0") || starts(text, "[], 0") => {
            CallKind::Sleep
        }
        kind => kind,
    };
    Call { kind, ..call }
}

/// A connection that was begun without blocking reports its failure in `getsockopt(3, …, SO_ERROR, [ECONNREFUSED], …`.
#[inline]
pub fn connection_error<'a>(name: &[u8], text: &'a [u8]) -> Option<&'a [u8]> {
    let mut scan = (name == b"getsockopt").then_some(Scan(text))?;
    scan.past("SO_ERROR, [")?.until(b']').filter(|error| starts(error, "E"))
}

/// Notes the calls that decide whether Nagle's algorithm can hold data back.
#[inline]
pub fn note_tcp(name: &[u8], text: &[u8], log: &mut IoLog) {
    match name {
        b"socket" => log.has_tcp |= find(text, "AF_INET").and(find(text, "SOCK_STREAM")).is_some(),
        b"setsockopt" => log.has_no_delay |= find(text, "TCP_NODELAY").is_some() && find(text, "[0]").is_none(),
        _ => {}
    }
}

/// Adds the path or the descriptor to the thread's open call.
pub fn describe(thread: ThreadId, text: &[u8], recorder: &mut Recorder, fragment: &mut Fragment) {
    let Some(mut open) = recorder.threads[thread].open.filter(|open| open.arguments.text == NameId::default()) else {
        return;
    };
    let (mut scan, arguments) = (Scan(text), &mut open.arguments);
    let name = &fragment.names[fragment.labels[open.call.label].name];
    let has_folder = name.trim_end_matches('2').ends_with("at") && name != "fstat" || name == "statx";
    let (is_epoll, is_bind, is_random) = (name.starts_with("epoll"), name == "bind", name == "getrandom");
    let has_descriptor = (name.starts_with('f') && !name.starts_with("futex"))
        || name.ends_with("mmsg")
        || name == "sync_file_range"
        || name.ends_with("sockopt")
        || name.starts_with("getdents")
        || matches!(name, "ioctl" | "lseek" | "close" | "listen" | "shutdown" | "getpeername" | "epoll_ctl" | "syncfs");
    let names = &mut fragment.names;
    let found = match open.call.kind {
        CallKind::Poll if !is_epoll => polled(scan, thread, recorder),
        CallKind::Lock if starts(text, "0x") => {
            arguments.text = names.intern_bytes(scan.until(b',').unwrap_or_default());
            None
        }
        CallKind::Futex if may_wait_for_lock(scan) => {
            arguments.text = names.intern_bytes(scan.until(b',').unwrap_or_default());
            None
        }
        CallKind::Futex if waits_for_counter(scan) => {
            recorder.counters.insert(names.intern_bytes(scan.until(b',').unwrap_or_default()));
            None
        }
        CallKind::Futex => {
            arguments.joined = joined(scan, thread, recorder);
            None
        }
        _ if !is_random && starts(skip_argument_name(&mut scan).0, "\"") => {
            arguments.text = string(&mut scan, names);
            None
        }
        _ if has_folder => {
            let folder = descriptor(&mut scan);
            arguments.text = string(&mut scan, names);
            folder
        }
        _ if is_bind => {
            arguments.text = address(scan, names);
            None
        }
        _ => descriptor(&mut scan).filter(|_| has_descriptor),
    };
    if let Some((number, label)) = found {
        arguments.descriptors[0] = Some(number);
        arguments.files[0] = (!label.is_empty()).then(|| recorder.descriptors.named(file_name(label, names), names));
    }
    recorder.threads[thread].open = Some(open);
}

/// From `[{fd=4, events=POLLIN}, …]` or `6, [], [4 5], …`: a connection to a server, or else the first descriptor.
fn polled<'a>(mut scan: Scan<'a>, thread: ThreadId, recorder: &mut Recorder) -> Option<(i32, &'a [u8])> {
    let (table, mut best) = (recorder.table(thread), None);
    while scan.past("[")?.has("]") {}
    for _ in 0..MAX_POLLED {
        let is_record = scan.has("{");
        let Some(next) = descriptor(&mut scan) else { break };
        let file = recorder.descriptors.holder(table, Some(next.0), None);
        let rank = match file.map(|file| recorder.descriptors.states[file.index()].peer) {
            Some(Peer::AwaitedServer) => 2,
            Some(Peer::Server) => 1,
            _ => 0,
        };
        best = best.filter(|&(known, _)| known >= rank).or(Some((rank, next)));
        if !(if is_record { scan.skip_past("}").has(", ") } else { scan.has(" ") }) {
            break;
        }
    }
    best.map(|(_, descriptor)| descriptor)
}

/// Whether a futex is waited on as glibc's read-write locks and Rust's mutexes do.
fn may_wait_for_lock(mut scan: Scan<'_>) -> bool {
    scan.skip_past(", ").has("FUTEX_WAIT_BITSET_PRIVATE")
        && (scan.skip_past(", ").has("2, NULL") || scan.has("3, NULL"))
}

/// Whether a futex holds a value that those locks never wait for, but that a new counter passes.
fn waits_for_counter(mut scan: Scan<'_>) -> bool {
    scan.skip_past(", ").has("FUTEX_WAIT_BITSET_PRIVATE")
        && (scan.skip_past(", ").has("0, ") || scan.has("1, ") || scan.has("4, "))
}

/// `pthread_join` waits on a futex that holds the id of the thread to be joined.
fn joined(mut scan: Scan<'_>, thread: ThreadId, recorder: &Recorder) -> Option<ThreadId> {
    let is_shared = find(scan.0, "_PRIVATE").is_none();
    let value = skip_argument_name(scan.skip_past(", ").skip_past(", ")).integer()?;
    let other = recorder.threads.find(value).filter(|_| is_shared && value > MAX_MUTEX_VALUE)?;
    (other != thread && recorder.threads[other].is_thread).then_some(other)
}

/// The program's file name and its arguments, from `, ["sh", "-c", "make all"], …`.
pub fn command_line(path: NameId, mut scan: Scan<'_>, names: &mut Names) -> NameId {
    let mut line = names[path].rsplit('/').next().unwrap_or_default().as_bytes().to_vec();
    let mut has_more = scan.past("[").is_some();
    let mut is_first = true;
    while has_more && starts(scan.0, "\"") && line.len() < MAX_COMMAND_BYTES {
        let word = string_bytes(&mut scan);
        scan.has("\"");
        let ending = if scan.has("...") { "…" } else { "" };
        if !std::mem::take(&mut is_first) {
            line.push(b' ');
            line.extend(word.iter().map(|&byte| byte.max(b' ')).chain(ending.bytes()));
        }
        has_more = scan.has(", ");
    }
    names.intern_bytes(&line)
}
