//! Passes over a string, an object or an array of any size, across chunks.
//!
//! It visits only quotes and brackets, but checks each against the byte before it. Without that, one lost quote or
//! brace would make it swallow the events that follow, and nobody would know.

use super::search::{STEP, structure};
use super::{Stop, is_space};
use crate::limits::MAX_NESTING;

#[derive(Clone, Debug, Default)]
pub struct Skipper {
    /// How many more brackets may open.
    room: usize,
    depth: usize,
    /// A bit for each open bracket, the innermost lowest: whether it is an object's.
    objects: u64,
    /// The bits that were shifted out of `objects`.
    outer_objects: [u64; MAX_NESTING / 64],
    in_string: bool,
    /// The last chunk ended in a string's backslash.
    escaped: bool,
    /// The last byte of earlier chunks that is not a space.
    previous: u8,
    /// Where in the last chunk it met damage.
    pub stopped_at: usize,
}

impl Skipper {
    /// The value lies inside `depth` brackets. Its first byte is a quote or an opening bracket.
    #[inline]
    pub fn new(depth: usize) -> Skipper {
        // The value is checked as if it were a member's.
        Skipper { room: MAX_NESTING - depth, objects: 1, previous: b':', ..Skipper::default() }
    }

    /// How many of these bytes belong to the value. After [`Stop::Incomplete`], all did, and it takes the next chunk.
    #[inline]
    pub fn skip(&mut self, bytes: &[u8]) -> Result<usize, Stop> {
        let mut from = usize::from(self.escaped);
        'blocks: while from < bytes.len() {
            let mut found = structure(bytes, from);
            while found != 0 {
                let at = from + found.trailing_zeros() as usize;
                found &= found - 1;
                match (self.in_string, bytes[at]) {
                    (true, b'"') => self.in_string = false,
                    (true, b'\\') => {
                        from = at + 2;
                        continue 'blocks;
                    }
                    (true, _) => continue,
                    (false, byte) => self.visit(byte, &bytes[..at]).inspect_err(|_| self.stopped_at = at)?,
                }
                if self.depth == 0 && !self.in_string {
                    return Ok(at + 1);
                }
            }
            from = (from + STEP).min(bytes.len());
        }
        self.escaped = from > bytes.len();
        self.previous = self.last_token_byte(bytes);
        Err(Stop::Incomplete)
    }

    #[inline(always)]
    fn visit(&mut self, byte: u8, before: &[u8]) -> Result<(), Stop> {
        let in_object = self.objects & 1 == 1;
        if matches!(byte, b'}' | b']') {
            return if in_object == (byte == b'}') { self.close() } else { Err(Stop::Damaged) };
        }
        let may_start = match self.last_token_byte(before) {
            b':' => in_object,
            b',' | b'{' | b'[' => !in_object || byte == b'"',
            _ => false,
        };
        match byte {
            b'"' if may_start => self.in_string = true,
            b'{' | b'[' if may_start => self.open(byte)?,
            _ => return Err(Stop::Damaged),
        }
        Ok(())
    }

    #[inline(always)]
    fn open(&mut self, bracket: u8) -> Result<(), Stop> {
        if self.depth == self.room {
            return Err(Stop::TooDeep);
        }
        self.depth += 1;
        if self.depth.is_multiple_of(64) {
            self.outer_objects[self.depth / 64 - 1] = self.objects;
        }
        self.objects = self.objects << 1 | u64::from(bracket == b'{');
        Ok(())
    }

    #[inline(always)]
    fn close(&mut self) -> Result<(), Stop> {
        self.objects = match self.depth {
            0 => return Err(Stop::Damaged),
            depth if depth.is_multiple_of(64) => self.outer_objects[depth / 64 - 1],
            _ => self.objects >> 1,
        };
        self.depth -= 1;
        Ok(())
    }

    #[inline(always)]
    fn last_token_byte(&self, bytes: &[u8]) -> u8 {
        bytes.iter().copied().rfind(|&byte| !is_space(byte)).unwrap_or(self.previous)
    }
}
