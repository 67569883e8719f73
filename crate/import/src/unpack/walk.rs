//! The walk through a file's archives and layers, with its limits on depth and memory.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use super::HEAD_BYTES;
use super::archive::{Archive, Content, Visit, archive_of, visit_stored_tar, visit_streamed_tar, visit_zip};
use super::decompression_limit::DecompressionLimit;
use super::layers::unpacked;
use super::stored::{Buffered, Slice};
use crate::limits::{MAX_BUFFERED_BYTES, MAX_NESTED_ARCHIVES};
use crate::{ImportError, LoadError};

/// Says whether there is memory to go on. `None` if memory is not limited.
pub type HasRoom = Option<fn() -> bool>;

#[derive(Default)]
pub struct Walk {
    pub limit: DecompressionLimit,
    pub has_room: HasRoom,
    /// How many archives the file at hand is inside.
    pub depth: usize,
    /// A limit that the drop as a whole has passed.
    pub refusal: Option<LoadError>,
    pub buffered_bytes: u64,
}

/// Takes the files that a walk finds.
pub trait Walker: Sized {
    /// Whether memory grows with what is read from a stream.
    const KEEPS_DATA: bool;

    fn walk(&mut self) -> &mut Walk;

    /// Takes a file of an archive, and says whether to go on.
    fn take(&mut self, name: &str, content: Content<'_>) -> bool;

    /// Whether a stored file was taken as it is, so that it need not be unpacked.
    fn take_in_place(&mut self, name: &str, head: &[u8], file: &Slice) -> bool;

    /// Whether an unpacked stream was taken, so that it need not be buffered.
    fn take_unpacked(&mut self, name: &str, head: &[u8], content: &mut dyn Read) -> bool;

    fn note_archive(&mut self) {}

    fn walk_stored(&mut self, name: &str, file: Slice) -> Result<(), ImportError> {
        let mut head = Vec::new();
        file.copy(0, HEAD_BYTES, &mut head)?;
        match archive_of(&head) {
            Some(Archive::Zip) => enter(self, name, |visit| visit_zip(&file, visit)),
            Some(Archive::Tar) => enter(self, name, |visit| Ok(visit_stored_tar(&file, visit)?)),
            None if self.take_in_place(name, &head, &file) => Ok(()),
            None => self.walk_stream(name, &mut file.reader()),
        }
    }

    fn walk_stream(&mut self, name: &str, stream: &mut dyn Read) -> Result<(), ImportError> {
        let (head, content) = unpacked(Box::new(stream), &self.walk().limit)?;
        let mut content = Guarded(content, self.walk().has_room.filter(|_| Self::KEEPS_DATA));
        match archive_of(&head) {
            Some(Archive::Tar) => enter(self, name, |visit| Ok(visit_streamed_tar(&mut content, visit)?)),
            None if self.take_unpacked(name, &head, &mut content) => Ok(()),
            Some(Archive::Zip) | None => self.walk_buffered(name, &mut content),
        }
    }

    fn walk_buffered(&mut self, name: &str, content: &mut dyn Read) -> Result<(), ImportError> {
        let (walk, mut buffered) = (self.walk(), Buffered::default());
        let room = (MAX_BUFFERED_BYTES + 1).saturating_sub(walk.buffered_bytes);
        let outcome = buffered.fill(Guarded(content, walk.has_room).take(room));
        let file = Slice::whole(Arc::new(buffered));
        walk.buffered_bytes += file.size;
        if walk.buffered_bytes > MAX_BUFFERED_BYTES {
            walk.refusal = Some(LoadError::TooMuchToBuffer { name: name.to_owned() });
        } else if outcome.is_ok() || file.size > 0 {
            self.walk_stored(name, file)?;
        }
        Ok(outcome?)
    }
}

/// Takes every file that `list` finds in an archive.
fn enter(
    walker: &mut impl Walker,
    name: &str,
    list: impl FnOnce(Visit<'_>) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    if walker.walk().depth == MAX_NESTED_ARCHIVES {
        return Err(ImportError::Nested);
    }
    walker.note_archive();
    walker.walk().depth += 1;
    let outcome = list(&mut |path, content| walker.take(&format!("{name}/{path}"), content));
    walker.walk().depth -= 1;
    outcome
}

/// Asks for room after unpacking, since one read of a file can become a thousand times as much.
struct Guarded<R>(R, HasRoom);

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_none_or(|has_room| has_room()) { self.0.read(buffer) } else { Err(ErrorKind::OutOfMemory.into()) }
    }
}
