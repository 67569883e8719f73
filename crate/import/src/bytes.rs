//! Reads little-endian binary records, and cuts pushed chunks into whole ones.

use crate::ImportError;

pub const LARGEST_RECORD: usize = 64 << 20;

/// What is left of a record. A read past its end gives `None`.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline(always)]
    pub fn take(&mut self, length: u64) -> Option<Bytes<'a>> {
        let taken;
        (taken, self.0) = self.0.split_at_checked(length.try_into().ok()?)?;
        Some(Bytes(taken))
    }

    /// What lies from `offset` on.
    #[inline(always)]
    pub fn at(self, offset: usize) -> Bytes<'a> {
        Bytes(self.0.get(offset..).unwrap_or_default())
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&array, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(array)
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline(always)]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// LEB128.
    #[inline(always)]
    pub fn varint(&mut self) -> Option<u64> {
        let (mut value, mut shift) = (0, 0);
        while shift < 64 {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
        None
    }

    /// As many bytes as a varint says.
    #[inline(always)]
    pub fn counted(&mut self) -> Option<Bytes<'a>> {
        let length = self.varint()?;
        self.take(length)
    }

    /// UTF-16 up to a zero.
    pub fn wide_text(&mut self) -> Option<String> {
        let units: Vec<_> =
            self.0.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).take_while(|&unit| unit != 0).collect();
        self.take(units.len() as u64 * 2 + 2).map(|_| String::from_utf16_lossy(&units))
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.0).into_owned()
    }
}

/// What a reader makes of the bytes at a record's start.
pub enum Framed {
    /// It has read a record of this many bytes.
    Read(usize),
    /// It needs at least this many bytes, which is more than it got.
    Needs(u64),
    /// Nothing further can be read.
    Done,
}

/// Holds the part of a record that a chunk cut.
#[derive(Default)]
pub struct Records {
    carried: Vec<u8>,
    needed: usize,
    /// Where the next record starts.
    pub offset: u64,
    pub is_done: bool,
}

impl Records {
    /// `read` also gets the record's offset.
    pub fn push(
        &mut self,
        mut chunk: &[u8],
        mut read: impl FnMut(Bytes<'_>, u64) -> Framed,
    ) -> Result<(), ImportError> {
        while !self.is_done && (!chunk.is_empty() || self.needed == 0 && !self.carried.is_empty()) {
            let is_carried = !self.carried.is_empty() || self.needed > 0;
            if is_carried {
                let taken;
                (taken, chunk) = chunk.split_at(chunk.len().min(self.needed.saturating_sub(self.carried.len())));
                self.carried.extend_from_slice(taken);
                if self.carried.len() < self.needed {
                    break;
                }
            }
            let bytes = if is_carried { &self.carried } else { chunk };
            match read(Bytes(bytes), self.offset) {
                Framed::Read(length) => {
                    (self.offset, self.needed) = (self.offset + length as u64, 0);
                    if is_carried { drop(self.carried.drain(..length)) } else { chunk = &chunk[length..] }
                }
                Framed::Needs(length) if length > LARGEST_RECORD as u64 + 64 => {
                    return Err(ImportError::PastLimit { what: "a record larger than 64 MB", offset: self.offset });
                }
                Framed::Needs(length) => self.needed = (length as usize).max(bytes.len() + 1),
                Framed::Done => self.is_done = true,
            }
        }
        Ok(())
    }

    pub fn is_inside_a_record(&self) -> bool {
        !self.is_done && !self.carried.is_empty()
    }
}
