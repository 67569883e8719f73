//! A report that tracedrop saved as JSON. It can be shown, but it holds no trace.

use memchr::memmem::find;
use tracedrop_trace::Fragment;

use crate::ImportError;
use crate::format::{Format, Importer, Start};
use crate::parse::json::Cursor;

pub const FORMAT: Format =
    Format { id: "report", title: "a saved report", starts, importer: |_| Box::new(Text(Vec::new())) };

/// Tools such as `jq` may have indented it and moved its keys.
fn starts(start: &Start<'_>) -> bool {
    let first_key = start.bytes.strip_prefix(b"{").and_then(|members| Cursor::at(members, 0).key().ok()?);
    first_key.is_some_and(|key| {
        matches!(key.bytes, b"version" | b"source" | b"baseline" | b"range" | b"findings" | b"sections")
    }) && [&b"\"origin_ns\""[..], b"\"findings\"", b"\"blocks\""].iter().any(|key| find(start.bytes, key).is_some())
        && find(start.bytes, b"\"traceEvents\"").is_none()
}

struct Text(Vec<u8>);

impl Importer for Text {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        self.0.extend_from_slice(chunk);
        Ok(())
    }

    fn take_saved_report(&mut self) -> Option<Vec<u8>> {
        Some(std::mem::take(&mut self.0))
    }

    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        Err(ImportError::Unusable(crate::error::SAVED_REPORT.to_owned()))
    }
}
