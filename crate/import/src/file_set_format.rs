//! Formats whose trace is a set of files.

use tracedrop_trace::{Fragment, SourceId};

use crate::unpack::stored::Slice;
use crate::{HEAD_BYTES, ImportError, Options};

pub struct SetFormat {
    pub id: &'static str,
    pub title: &'static str,
    /// Whether a file with this name and these first bytes may belong to a set.
    pub wants: fn(&str, &[u8]) -> bool,
    /// Takes out the files that are its own, and reads them.
    pub read: fn(&mut Vec<HeldFile>, &mut dyn Destination),
}

/// Takes what a set's files give.
pub trait Destination {
    fn options(&self) -> &Options;

    /// The id for the fragment that is kept next.
    fn next_source(&self) -> SourceId;

    /// A name that the importer gave a fragment, such as a container's label, follows the file's name.
    fn keep(&mut self, name: &str, result: Result<Vec<Fragment>, ImportError>);
}

/// An unpacked file that waits for the rest of its set.
pub struct HeldFile {
    pub name: String,
    pub bytes: Slice,
}

impl HeldFile {
    /// The file's first bytes. They are empty after an error, which reading the whole file then reports.
    pub fn head(&self) -> Vec<u8> {
        let mut head = Vec::new();
        self.bytes.copy(0, HEAD_BYTES, &mut head).map(|()| head).unwrap_or_default()
    }
}
