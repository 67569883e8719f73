//! Formats whose trace is a set of files.

use tracedrop_trace::{Fragment, SourceId};

use crate::unpack::stored::Slice;
use crate::{ImportError, Options};

pub struct SetFormat {
    pub id: &'static str,
    pub title: &'static str,
    /// Whether a file with this name and these first bytes may belong to a set.
    pub wants: fn(&str, &[u8]) -> bool,
    /// Takes out the files that are its own. It reads them at once, or gives a reader that does so step by step.
    pub read: fn(&mut Vec<HeldFile>, &mut dyn Destination) -> RemainingWork,
}

/// `None` if the set has been read.
pub type RemainingWork = Option<Box<dyn SetReader>>;

/// Reads a set in short steps. Between two steps, the page can receive the bytes that its helpers have read ahead.
pub trait SetReader {
    /// Takes a step, or gives `false` if the set has been read.
    fn read_on(&mut self, destination: &mut dyn Destination) -> bool;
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
