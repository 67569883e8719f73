//! Goes back to a file for one event's arguments.

use std::io::{self, Read};

use tracedrop_trace::Source;

use crate::format::{ArgumentReader, Pairs};
use crate::formats::ARGUMENT_READERS;
use crate::unpack::archive::Content;
use crate::unpack::layers::has_layer;
use crate::unpack::stored::Slice;
use crate::unpack::walk::{HasRoom, Walk, Walker};

/// The files of a trace that can be read again.
#[derive(Clone, Default)]
pub struct Files {
    pub(crate) stored: Vec<(String, Slice)>,
    pub(crate) has_room: HasRoom,
}

struct Search<'a> {
    path: &'a str,
    offset: u64,
    reader: &'a ArgumentReader,
    /// Where the reader starts to read.
    start: u64,
    walk: Walk,
    found: Option<Pairs>,
}

impl Files {
    /// The keys and values of the event at `offset`, or a sentence about why they cannot be had.
    pub fn arguments(&self, source: &Source, offset: u64) -> Result<Pairs, &'static str> {
        let Some(reader) = ARGUMENT_READERS.iter().find(|reader| reader.format == source.format) else {
            return Ok(Vec::new());
        };
        if source.name.ends_with(".*") {
            return Err("The line is not shown, because the log is split into a file per thread. \
                        Record with strace -f in place of -ff.");
        }
        if !self.stored.iter().any(|(name, _)| leads_to(name, &source.name)) {
            return Err("The arguments are not shown, because standard input or a pipe cannot be read a second time. \
                        Save the trace as a file, and open that file.");
        }
        let (start, walk) =
            (if reader.needs_all { 0 } else { offset }, Walk { has_room: self.has_room, ..Walk::default() });
        let mut search = Search { path: &source.name, offset, reader, start, walk, found: None };
        for (name, file) in &self.stored {
            search.walk.limit.earn(file.size);
            search.take(name, Content::Stored(file.clone()));
        }
        search.found.ok_or("The arguments are not shown: they are over 1 MB long, or the file has changed or moved.")
    }
}

/// Whether `name` is the file at `path`, or an archive around it.
fn leads_to(name: &str, path: &str) -> bool {
    path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Walker for Search<'_> {
    const KEEPS_DATA: bool = false;

    fn walk(&mut self) -> &mut Walk {
        &mut self.walk
    }

    fn take(&mut self, name: &str, content: Content<'_>) -> bool {
        match content {
            _ if self.found.is_some() || !leads_to(name, self.path) => {}
            Content::Stored(file) | Content::Checksummed(file, _) => drop(self.walk_stored(name, file)),
            Content::Stream(stream) => drop(self.walk_stream(name, stream)),
            Content::Unreadable(_) => {}
        }
        self.found.is_none()
    }

    fn take_in_place(&mut self, _: &str, head: &[u8], file: &Slice) -> bool {
        if !has_layer(head) {
            self.found = (self.reader.read)(&mut file.part(self.start, file.size).reader(), self.offset);
        }
        !has_layer(head)
    }

    fn take_unpacked(&mut self, _: &str, _: &[u8], content: &mut dyn Read) -> bool {
        if io::copy(&mut content.take(self.start), &mut io::sink()).is_ok() {
            self.found = (self.reader.read)(content, self.offset);
        }
        true
    }
}
