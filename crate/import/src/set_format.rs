//! Formats whose trace is a set of files.

use crate::HEAD_BYTES;
use crate::outcomes::Outcomes;
use crate::unpack::stored::Slice;

/// The formats whose files are read together, once all have been seen.
pub const SET_FORMATS: &[SetFormat] =
    &[crate::formats::mpe::SET, crate::formats::linux::strace::SET, crate::formats::linux::ctf::SET];

pub struct SetFormat {
    pub id: &'static str,
    pub title: &'static str,
    /// Whether a file with this name and these first bytes may belong to a set.
    pub wants: fn(&str, &[u8]) -> bool,
    /// Takes out the files that are its own, and reads them.
    pub read: fn(&mut Vec<HeldFile>, &mut Outcomes),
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
