//! Files that can be read at any position, and parts of them.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::HEAD_BYTES;
use crate::ImportError;

const BLOCK_BYTES: usize = 1 << 20;
const SHRANK: &str = "it became shorter while it was read; copy it first, and open the copy";

/// Whether a stored file ended before the size that it had at first. Only an error's text survives every decoder.
pub fn is_shrinking(error: &io::Error) -> bool {
    error.to_string() == SHRANK
}

/// A file that stays where it is while it is read.
pub trait Stored: Send + Sync {
    /// The size in bytes.
    fn size(&self) -> u64;

    /// Reads from `offset` on, as [`Read::read`] does. Nothing past the size is asked for.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Says that these bytes are about to be read from first to last, so that they can be fetched ahead.
    fn will_read(&self, _bytes: Range<u64>) {}
}

impl Stored for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        (&self[offset as usize..]).read(buffer)
    }
}

/// A file in memory, in blocks, since WebAssembly never returns the memory that a doubling `Vec` leaves behind.
/// Every block but the last is full.
#[derive(Default)]
pub struct Buffered(Vec<Vec<u8>>);

impl Buffered {
    /// What came before an error is kept.
    pub fn fill(&mut self, mut reader: impl Read) -> io::Result<()> {
        loop {
            let mut block = Vec::new();
            let outcome = reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block);
            block.shrink_to_fit();
            self.0.push(block);
            if outcome? < BLOCK_BYTES {
                return Ok(());
            }
        }
    }
}

impl Stored for Buffered {
    fn size(&self) -> u64 {
        self.0.iter().map(Stored::size).sum()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0[(offset / BLOCK_BYTES as u64) as usize].read_at(offset % BLOCK_BYTES as u64, buffer)
    }
}

/// A stretch of a stored file, with a position of its own.
#[derive(Clone)]
pub struct Slice {
    stored: Arc<dyn Stored>,
    start: u64,
    pub size: u64,
    position: u64,
}

impl Slice {
    pub fn whole(stored: Arc<dyn Stored>) -> Slice {
        Slice { start: 0, size: stored.size(), position: 0, stored }
    }

    /// As much of that part as there is.
    pub fn part(&self, offset: u64, size: u64) -> Slice {
        let offset = offset.min(self.size);
        let size = size.min(self.size - offset);
        Slice { stored: Arc::clone(&self.stored), start: self.start + offset, size, position: 0 }
    }

    /// See [`Stored::will_read`].
    pub fn will_read(&self) {
        self.stored.will_read(self.start..self.start + self.size);
    }

    /// Replaces the content of `buffer` with that part.
    pub fn copy(&self, offset: u64, size: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
        let mut part = self.part(offset, size as u64);
        buffer.resize(part.size as usize, 0);
        part.read_exact(buffer)
    }

    /// The first bytes. They are empty after an error, which reading the whole file then reports.
    pub fn head(&self) -> Vec<u8> {
        let mut head = Vec::new();
        self.copy(0, HEAD_BYTES, &mut head).map(|()| head).unwrap_or_default()
    }

    pub fn for_each_chunk(&self, mut take: impl FnMut(&[u8]) -> Result<(), ImportError>) -> Result<(), ImportError> {
        let mut reader = self.reader();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            take(chunk)?;
            reader.consume(reader.buffer().len());
        }
        Ok(())
    }

    pub fn reader(&self) -> BufReader<Slice> {
        self.reader_with(BLOCK_BYTES)
    }

    pub fn reader_with(&self, buffer_bytes: usize) -> BufReader<Slice> {
        BufReader::with_capacity(self.size.clamp(1, buffer_bytes as u64) as usize, self.part(0, self.size))
    }
}

impl Read for Slice {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize {
            0 => 0,
            wanted => match self.stored.read_at(self.start + self.position, &mut buffer[..wanted])? {
                0 => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, SHRANK)),
                count => count,
            },
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Slice {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(change) => self.position.checked_add_signed(change),
            SeekFrom::End(change) => self.size.checked_add_signed(change),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
