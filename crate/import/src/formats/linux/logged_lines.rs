//! Reads the line of one call again, for the call's detail.

use std::io::Read;

use super::{ftrace, strace};
use crate::format::{ArgumentReader, Pairs};

/// The second half of an interrupted call is looked for this far.
const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 4000;

pub const STRACE_LINES: ArgumentReader = ArgumentReader { format: strace::FORMAT.id, needs_all: false, read };
pub const FTRACE_LINES: ArgumentReader = ArgumentReader { format: ftrace::FORMAT.id, needs_all: false, read };

fn read(file: &mut dyn Read, _: u64) -> Option<Pairs> {
    let mut bytes = Vec::new();
    // A packed file that is cut short still gives its good part.
    drop(file.take(MAX_BYTES).read_to_end(&mut bytes));
    let mut lines = bytes.split(|&byte| matches!(byte, b'\n' | b'\r'));
    let first = lines.next().filter(|line| !line.is_empty())?;
    let pair = |key: &str, line: &[u8]| {
        (key.to_owned(), String::from_utf8_lossy(&line[..line.len().min(MAX_LINE_BYTES)]).trim().to_owned())
    };
    let mut pairs = vec![pair("line", first)];
    if let Some(line) = strace::resumption(first, lines) {
        pairs.push(pair("resumed", line));
    }
    Some(pairs)
}
