//! The first frames of a stack that are no functions, but name its process and its thread.

use tracedrop_trace::{Names, SampleTag};

use crate::parse::scan::{Scan, find, split_end};

/// Takes such frames off a stack, and gives what they say. `None` if it has none.
#[inline]
pub fn take(stack: &mut &[u8], names: &mut Names) -> Option<SampleTag> {
    let mut tag = None;
    // py-spy names a subprocess after all of its parents.
    while let Some((pid, rest)) = py_spy_process(stack) {
        (tag, *stack) = (Some(SampleTag { pid: names.intern_bytes(pid), ..SampleTag::default() }), rest);
    }
    let (root, rest) = stack.split_at(memchr::memchr(b';', stack).unwrap_or(stack.len()));
    let Some([tid, thread]) = py_spy_thread(root).or_else(|| java_thread(root)) else { return tag };
    *stack = rest;
    Some(SampleTag { tid: names.intern_bytes(tid), thread: names.intern_bytes(thread), ..tag.unwrap_or_default() })
}

/// `process 812:"python3 app.py"`. The command may hold a `;`. Gives the pid and the rest of the stack.
fn py_spy_process(stack: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut scan = Scan(stack);
    let pid = scan.expect("process ")?.digits();
    let rest = scan.expect(":\"")?.0;
    Some((pid, find(rest, "\";").map(|end| &rest[end + 2..]).or(rest.ends_with(b"\"").then_some(&[]))?))
}

/// `thread (812)` or `thread (812): MainThread`. Gives the id and the name.
fn py_spy_thread(frame: &[u8]) -> Option<[&[u8]; 2]> {
    let mut scan = Scan(frame);
    let tid = scan.expect("thread (")?.take_while(|byte| byte.is_ascii_hexdigit() || byte == b'x');
    (!tid.is_empty() && scan.has(")") && (scan.0.is_empty() || scan.has(": "))).then_some([tid, scan.0])
}

/// async-profiler's `[main tid=812]` or `[tid=812]`. Gives the id and the name.
fn java_thread(frame: &[u8]) -> Option<[&[u8]; 2]> {
    let (before, tid) = split_end(frame.strip_prefix(b"[")?.strip_suffix(b"]")?, u8::is_ascii_digit);
    Some([tid, before.strip_suffix(b"tid=")?.trim_ascii_end()])
}
