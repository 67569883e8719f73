//! A JSON text with holes for its numbers and strings. A producer writes most events from a few format strings, so
//! checking the text between the holes replaces reading keys and following brackets.
//!
//! ```text
//! {"ph":"X","name":"▢","ts":▢,"args":{"dims":[[▢,▢],[]]}}
//! ```

use std::ops::Range;

use wide::u8x16;

use super::search::STEP;

/// The longest text that a pattern matches.
const LONGEST: usize = 1024;
const MOST_PIECES: usize = 32;

/// Bytes that every match can be read from without a test of bounds.
pub type Window = [u8; LONGEST + 2 * STEP];

/// Where each piece of a match starts.
pub type Starts = [u16; MOST_PIECES];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hole {
    /// Digits, points and minus signs, and at least one.
    Number,
    /// A string's content, without escapes.
    Text,
}

/// A position that every match has: so many bytes into a piece.
#[derive(Clone, Copy, Default)]
pub struct Anchor {
    piece: u8,
    offset: u8,
}

#[derive(Clone, Default)]
pub struct Pattern(Vec<Piece>);

/// Up to [`STEP`] fixed bytes, then a run of bytes from `lowest` to `lowest + width` with no quote or backslash.
#[derive(Clone, Copy)]
struct Piece {
    fixed: u8x16,
    lowest: u8x16,
    width: u8x16,
    /// A bit for each fixed byte.
    mask: u32,
    length: u16,
    least_run: u16,
    /// In the text that it was made from.
    start: u16,
}

impl Hole {
    pub fn is_in_number(byte: u8) -> bool {
        (b'-'..=b'9').contains(&byte)
    }
}

impl Pattern {
    /// Of a text with its holes in order, unless it is too long or has too many.
    pub fn new(text: &[u8], holes: &[(Range<usize>, Hole)]) -> Option<Pattern> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        let gaps = holes.iter().map(|(range, hole)| (range.clone(), Some(*hole)));
        for (range, hole) in gaps.chain([(text.len()..text.len(), None)]) {
            while range.start - start > STEP {
                pieces.push(Piece::new(text, start..start + STEP, None));
                start += STEP;
            }
            pieces.push(Piece::new(text, start..range.start, hole));
            start = range.end;
        }
        (text.len() < LONGEST && pieces.len() <= MOST_PIECES).then_some(Pattern(pieces))
    }

    /// For a position in the pattern's own text that is not inside a hole.
    pub fn anchor(&self, position: usize) -> Anchor {
        let piece = self.0.partition_point(|piece| usize::from(piece.start) <= position) - 1;
        Anchor { piece: piece as u8, offset: (position - usize::from(self.0[piece].start)) as u8 }
    }

    /// The length of the match at the window's start.
    #[inline(always)]
    pub fn length_in(&self, window: &Window, starts: &mut Starts) -> Option<usize> {
        let load = |at: usize| u8x16::from_array(window[at..].first_chunk().copied().unwrap_or_default());
        let mut at = 0;
        for (piece, start) in self.0.iter().zip(starts) {
            *start = at as u16;
            if at >= LONGEST || !load(at).simd_eq(piece.fixed).to_bitmask() & piece.mask != 0 {
                return None;
            }
            at += usize::from(piece.length);
            let least = at + usize::from(piece.least_run);
            loop {
                if at >= LONGEST {
                    return None;
                }
                let run = piece.run_in(load(at));
                if run < STEP {
                    at += run;
                    break;
                }
                at += STEP;
            }
            if at < least {
                return None;
            }
        }
        Some(at).filter(|&length| length > 0)
    }
}

impl Piece {
    fn new(text: &[u8], fixed: Range<usize>, hole: Option<Hole>) -> Piece {
        let (lowest, highest) = match hole {
            Some(Hole::Number) => (b'-', b'9'),
            Some(Hole::Text) => (0, u8::MAX),
            None => (b'"', b'"'),
        };
        Piece {
            fixed: u8x16::from_array(std::array::from_fn(|index| *text.get(fixed.start + index).unwrap_or(&0))),
            lowest: u8x16::splat(lowest),
            width: u8x16::splat(highest - lowest),
            mask: (1 << fixed.len()) - 1,
            length: fixed.len() as u16,
            least_run: u16::from(hole == Some(Hole::Number)),
            start: fixed.start as u16,
        }
    }

    #[inline(always)]
    fn run_in(&self, block: u8x16) -> usize {
        let (shifted, is) = (block - self.lowest, |byte| block.simd_eq(u8x16::splat(byte)));
        (shifted.min(self.width).simd_eq(shifted) & !(is(b'"') | is(b'\\'))).to_bitmask().trailing_ones() as usize
    }
}

impl Anchor {
    /// Just past a fixed byte.
    pub fn next(self) -> Anchor {
        Anchor { offset: self.offset + 1, ..self }
    }

    #[inline(always)]
    pub fn position(self, starts: &Starts) -> usize {
        usize::from(starts[usize::from(self.piece) % MOST_PIECES] + u16::from(self.offset))
    }
}
