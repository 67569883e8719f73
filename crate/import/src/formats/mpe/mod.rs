//! MPE's CLOG2 logs of MPI jobs: the binary file, and the text that `clog2_print` makes of it.

mod binary;
mod rank_files;
mod recorder;
mod states;
mod text;

use crate::ImportError;
use crate::format::Format;
use crate::parse::lines;
use crate::parse::scan::starts;
pub use rank_files::SET;

pub const BINARY: Format = Format {
    id: "clog2",
    title: "MPE log",
    starts: |start| starts(start.bytes, SIGNATURE) && start.bytes.get(VERSION.len()) == Some(&0),
    importer: |input| binary::importer(&input, None),
};

pub const TEXT: Format = Format {
    id: "clog2-text",
    title: "MPE log as text",
    starts: |start| {
        text::version(start.line()).is_some()
            || (text::head(start.line()).is_some_and(|(_, rest)| !start.is_quoted(rest.0)))
    },
    importer: |input| lines::importer(TEXT, &input, |_| text::Reader::default()),
};

const SIGNATURE: &str = "CLOG-0";
const VERSION: &str = "CLOG-02.44";

/// Records changed between versions, and have no lengths to skip them by.
fn check_version(version: &[u8]) -> Result<(), ImportError> {
    if version == VERSION.as_bytes() {
        return Ok(());
    }
    Err(ImportError::Unusable(format!(
        "is an MPE log of version {}, while tracedrop reads {VERSION}; record it again with the last release of MPE2",
        String::from_utf8_lossy(version)
    )))
}
