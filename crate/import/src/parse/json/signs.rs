//! Tells JSON formats apart by the keys near the start of a file.

use tracedrop_trace::Names;

use super::Value;
use super::walk::{Visitor, Walker};
use crate::HEAD_BYTES;
use crate::format::Start;

/// How many keys of a path are compared with a sign.
const SIGN_DEPTH: usize = 4;
const PIECE_BYTES: usize = 128;
const OF_CHROME_TRACES: &[&str] = &["/traceEvents", "/ph", "//ph", "/stackFrames", "/samples//sf"];

/// Whether a file or a line starts with a document that has one of the signs, and no sign of a Chrome trace.
///
/// A sign is a path of keys, in which an array's element has an empty key. The keys come in any order and their values
/// are long, so each long value needs a sign of its own.
pub fn has_sign(start: &Start<'_>, signs: &[&str]) -> bool {
    // Below a banner, an indented object is only a part of some other document.
    let text = if start.is_first { start.bytes.trim_ascii_start() } else { start.bytes };
    let starts_list = text.starts_with(b"[") && matches!(text[1..].trim_ascii_start().first(), Some(b'{' | b'['));
    if !text.starts_with(b"{") && !starts_list {
        return false;
    }
    let mut search =
        SignSearch { signs, path: Vec::new(), lengths: Vec::new(), has_sign: false, is_trace: false, has_ended: false };
    let (mut walker, mut names) = (Walker::of_sequence(0), Names::default());
    // Every format asks this of every file, and a Chrome trace shows itself in its first event.
    for piece in start.bytes[..start.bytes.len().min(HEAD_BYTES)].chunks(PIECE_BYTES) {
        walker.push(piece, &mut search, &mut names);
        if search.is_trace || search.has_ended {
            break;
        }
    }
    search.has_sign && !search.is_trace
}

struct SignSearch<'a> {
    signs: &'a [&'a str],
    /// The keys of the open containers, each followed by a slash.
    path: Vec<u8>,
    lengths: Vec<usize>,
    has_sign: bool,
    is_trace: bool,
    /// Only the first document counts.
    has_ended: bool,
}

impl SignSearch<'_> {
    fn meet(&mut self, key: &[u8]) {
        // Comparing slices would call glibc's memcmp, which is slow on the empty path of the outermost value.
        let is = |sign: &&str| !self.has_ended && sign.as_bytes().iter().eq(self.path.iter().chain(key));
        let found = [self.signs, OF_CHROME_TRACES].map(|signs| signs.iter().any(is));
        (self.has_sign, self.is_trace) = (self.has_sign || found[0], self.is_trace || found[1]);
    }
}

impl Visitor for SignSearch<'_> {
    fn open(&mut self, key: &[u8]) -> bool {
        self.meet(key);
        let is_wanted = self.lengths.len() < SIGN_DEPTH;
        if is_wanted {
            self.lengths.push(self.path.len());
            self.path.extend(key.iter().chain(b"/"));
        }
        is_wanted
    }

    fn value(&mut self, key: &[u8], _: Value<'_>, _: &mut Names) {
        self.meet(key);
    }

    fn close(&mut self) {
        self.path.truncate(self.lengths.pop().unwrap_or(0));
        self.has_ended |= self.lengths.is_empty();
    }

    fn abandon(&mut self, _: u64) {
        self.has_ended = true;
    }
}
