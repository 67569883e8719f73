//! A JSON text with holes for its numbers and strings. A producer writes most events from a few format strings, so
//! checking the text between the holes replaces reading keys and following brackets.
//!
//! ```text
//! {"ph":"X","name":"▢","ts":▢,"args":{"dims":[[▢],[]]}}
//! ```

use std::ops::Range;

use wide::i8x16;

/// The longest text that a pattern matches.
pub const MAX_PATTERN_BYTES: usize = 1024;
const MAX_PIECES: usize = 32;
/// The bytes that are checked at once.
const STRIDE: usize = 32;
/// A piece whose length has changed so often is measured every time.
const MAX_GUESSES: u16 = 32;

/// Bytes that every match can be read from without a test of bounds.
pub type Window = [u8; MAX_PATTERN_BYTES + 2 * STRIDE];

/// Where each piece of a match starts.
pub type Starts = [u16; 256];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hole {
    /// Digits, points and minus signs, and at least one.
    Number,
    /// Numbers and commas, at the end of an array.
    Numbers,
    /// A string's content, without a quote and with no backslash at its end.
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

/// Fixed bytes, then perhaps a hole. Pieces overlap by one byte, so that each can check that the hole before it did not
/// end at an escaped quote.
#[derive(Clone, Copy)]
struct Piece {
    head: [Allowed; 2],
    /// What a hole allows past the head.
    hole: Allowed,
    /// Without a hole, a bit at the piece's end.
    end: u32,
    /// A bit for each byte that must be allowed.
    needed: u32,
    guess: Guess,
    /// The piece's start in the pattern's own text.
    start: u16,
}

/// That a piece is as long as last time, as most are. The processor then starts on the next without waiting for it.
#[derive(Clone, Copy)]
struct Guess {
    /// A bit for each byte up to the first that is refused, and one for that alone.
    bytes: u32,
    stop: u32,
    advance: u16,
    tries_left: u16,
}

/// For each of 16 bytes, a range of values that may wrap around. The bias moves its lowest to `i8::MIN`.
#[derive(Clone, Copy)]
struct Allowed {
    bias: i8x16,
    limit: i8x16,
}

impl Hole {
    pub fn is_in_number(byte: u8) -> bool {
        (b'-'..=b'9').contains(&byte)
    }
}

impl Pattern {
    /// `holes` are in order. `None` if the text is too long or has too many holes.
    pub fn new(text: &[u8], holes: &[(Range<usize>, Hole)]) -> Option<Pattern> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        let gaps = holes.iter().map(|(range, hole)| (range.clone(), Some(*hole)));
        for (range, hole) in gaps.chain([(text.len()..text.len(), None)]) {
            while range.start - start >= STRIDE {
                pieces.push(Piece::new(text, start..start + STRIDE - 1, None));
                start += STRIDE - 2;
            }
            pieces.push(Piece::new(text, start..range.start, hole));
            start = range.end - 1;
        }
        (text.len() < MAX_PATTERN_BYTES && pieces.len() <= MAX_PIECES).then_some(Pattern(pieces))
    }

    /// `position` is in the pattern's own text, and not inside a hole.
    pub fn anchor(&self, position: usize) -> Anchor {
        let piece = self.0.partition_point(|piece| usize::from(piece.start) < position).saturating_sub(1);
        Anchor { piece: piece as u8, offset: (position - usize::from(self.0[piece].start)) as u8 }
    }

    /// The length of the match at the window's start.
    #[inline(always)]
    pub fn length_in(&mut self, window: &Window, starts: &mut Starts) -> Option<usize> {
        let mut at = 0;
        for (piece, start) in self.0.iter_mut().zip(starts) {
            *start = at as u16;
            let mut stops = refused(piece.head, window, at)? | piece.end;
            if stops & piece.guess.bytes == piece.guess.stop {
                at += usize::from(piece.guess.advance);
                continue;
            }
            if stops & piece.needed != 0 {
                return None;
            }
            if piece.guess.tries_left > 0 {
                piece.guess.renew(stops);
            }
            while stops == 0 {
                at += STRIDE;
                stops = refused([piece.hole; 2], window, at)?;
            }
            at = at + stops.trailing_zeros() as usize - 1;
        }
        (at < MAX_PATTERN_BYTES).then_some(at + 1)
    }
}

/// A bit for each byte of the stride at `at` that is not allowed.
#[inline(always)]
fn refused([low, high]: [Allowed; 2], window: &Window, at: usize) -> Option<u32> {
    (at < MAX_PATTERN_BYTES).then_some(())?;
    let bits = |allowed: Allowed, at: usize| {
        let bytes: i8x16 = wide::bytemuck::cast(window[at..].first_chunk::<16>().copied().unwrap_or_default());
        (bytes + allowed.bias).simd_gt(allowed.limit).to_bitmask()
    };
    Some(bits(low, at) | bits(high, at + 16) << 16)
}

impl Piece {
    fn new(text: &[u8], fixed: Range<usize>, hole: Option<Hole>) -> Piece {
        let all_but = |byte: u8| (byte + 1, byte - 1);
        let in_hole = match hole {
            Some(Hole::Number) => (b'-', b'9'),
            Some(Hole::Numbers) => (b',', b'9'),
            Some(Hole::Text) | None => all_but(b'"'),
        };
        let at = |index: usize| match text[fixed.clone()].get(index) {
            Some(_) if index == 0 && fixed.start > 0 => all_but(b'\\'),
            Some(&byte) => (byte, byte),
            None => in_hole,
        };
        Piece {
            head: [0, 16].map(|first| Allowed::new(|index| at(first + index))),
            hole: Allowed::new(|_| in_hole),
            end: u32::from(hole.is_none()) << fixed.len(),
            needed: u32::MAX >> (STRIDE - fixed.len() - usize::from(hole == Some(Hole::Number))),
            guess: Guess { tries_left: MAX_GUESSES, ..Guess::NONE },
            start: fixed.start as u16,
        }
    }
}

impl Guess {
    const NONE: Guess = Guess { bytes: 0, stop: 1, advance: 0, tries_left: 0 };

    #[cold]
    fn renew(&mut self, stops: u32) {
        let (stop, tries_left) = (stops & stops.wrapping_neg(), self.tries_left - 1);
        *self = if stop == 0 || tries_left == 0 {
            Guess::NONE
        } else {
            Guess { bytes: stop | (stop - 1), stop, advance: stop.trailing_zeros() as u16 - 1, tries_left }
        };
    }
}

impl Allowed {
    /// From the lowest and the highest value at each index.
    fn new(range: impl Fn(usize) -> (u8, u8)) -> Allowed {
        let bias = |index| i8::MIN.wrapping_sub(range(index).0 as i8);
        let limit = |index| bias(index).wrapping_add(range(index).1 as i8);
        Allowed { bias: std::array::from_fn(bias).into(), limit: std::array::from_fn(limit).into() }
    }
}

impl Anchor {
    /// Just past a fixed byte.
    pub fn next(self) -> Anchor {
        Anchor { offset: self.offset + 1, ..self }
    }

    #[inline(always)]
    pub fn position(self, starts: &Starts) -> usize {
        usize::from(starts[usize::from(self.piece)]) + usize::from(self.offset)
    }
}
