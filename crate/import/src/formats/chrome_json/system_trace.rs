//! The ftrace text that Chromium and systrace put in one long string, under `systemTraceEvents`.

use tracedrop_trace::{Fragment, SourceId};

use super::problems::UNREAD_SYSTEM_TRACE;
use crate::format::{Importer, Input};
use crate::formats::linux::ftrace;
use crate::parse::json::{Kind, Value};
use crate::{ImportError, Options};

/// The longest escape is a surrogate pair.
const MAX_ESCAPE_BYTES: usize = 12;

pub struct SystemTrace {
    importer: Box<dyn Importer>,
    /// Where in the file the text starts.
    offset: u64,
}

impl SystemTrace {
    /// The text starts at `offset` in the file of `document`.
    pub fn new(document: SourceId, offset: u64, options: &Options) -> SystemTrace {
        let input = Input { source: SourceId::new(document.index() + 1), offset, options };
        SystemTrace { importer: (ftrace::FORMAT.importer)(input), offset }
    }

    /// Reads on inside the string. Gives how many bytes it used, and whether the closing quote was among them.
    pub fn read(&mut self, bytes: &[u8], at_end: bool) -> Result<(usize, bool), ImportError> {
        let (length, is_closed) = whole_characters(bytes, at_end);
        let text = Value { kind: Kind::StringWithEscapes, bytes: &bytes[..length] }.text();
        // A CRLF is as long as the escaped line end that it stands for, so lines keep their file offsets.
        let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
        self.importer.push(&lines.join(&b"\r\n"[..]))?;
        if is_closed {
            // The quote shows that the last line is whole.
            self.importer.push(b"\n")?;
        }
        Ok((length + usize::from(is_closed), is_closed))
    }

    /// The fragments of the text, which share the threads and the clock of `document`.
    pub fn finish(self, document: &mut Fragment) -> Vec<Fragment> {
        let has_events = |fragments: &[Fragment]| fragments.iter().any(|it| it.source.events > 0);
        let has_problems = |fragments: &[Fragment]| fragments.iter().any(|it| !it.problems.ranked().is_empty());
        match self.importer.finish() {
            Ok(mut fragments) if has_events(&fragments) => {
                for fragment in &mut fragments {
                    (fragment.source.group, fragment.source.clock) = (document.source_id, document.source.clock);
                    fragment.empty_spans_are_instants = document.empty_spans_are_instants;
                    // The document reports the cut.
                    fragment.problems.remove(&["truncated"]);
                }
                return fragments;
            }
            Ok(fragments) if !has_problems(&fragments) => {}
            _ => document.problems.record(&UNREAD_SYSTEM_TRACE, document.file_offset(self.offset)),
        }
        Vec::new()
    }
}

/// How many bytes of a string can be decoded without cutting an escape, and whether its closing quote follows them.
fn whole_characters(bytes: &[u8], at_end: bool) -> (usize, bool) {
    let mut position = 0;
    while let Some(found) = bytes.get(position..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        position += found;
        position += match bytes[position..] {
            [b'"', ..] => return (position, true),
            _ if !at_end && bytes.len() - position < MAX_ESCAPE_BYTES => return (position, false),
            [_, b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _, b'\\', b'u', ..] => 8,
            _ => 2,
        };
    }
    (bytes.len(), false)
}
