//! Byte searches, sixteen bytes a step. Tokens are short, so these are inlined where `memchr` would be a call.

use std::ops::Range;

use wide::u8x16;

pub const STEP: usize = 16;

/// A short text that is compared in one step. The default, and one that is too long, match nothing.
#[derive(Clone, Copy, Default)]
pub struct Literal {
    block: u8x16,
    length: usize,
}

impl Literal {
    #[inline]
    pub fn at(bytes: &[u8], range: Range<usize>) -> Literal {
        Literal { block: load(bytes, range.start), length: if range.len() < STEP { range.len() } else { 0 } }
    }

    /// The literal's length, if the literal stands at `from` with no space after it.
    #[inline(always)]
    pub fn length_at(&self, bytes: &[u8], from: usize) -> Option<usize> {
        let block = bytes.get(from..)?.first_chunk::<STEP>()?;
        let equal = u8x16::from_array(*block).simd_eq(self.block).to_bitmask().trailing_ones() as usize;
        (self.length > 0 && equal >= self.length && block[self.length % STEP] > b' ').then_some(self.length)
    }
}

#[inline(always)]
pub fn quote_or_backslash(bytes: &[u8], from: usize) -> Option<usize> {
    find(bytes, from, |block| is(block, b'"') | is(block, b'\\'))
}

/// The first byte that cannot be part of a number or a bare word.
#[inline(always)]
pub fn word_end(bytes: &[u8], from: usize) -> Option<usize> {
    let up_to_quote = |block: u8x16| block.min(u8x16::splat(b'"')).simd_eq(block);
    find(bytes, from, |block| up_to_quote(block) | is(block, b',') | is(block, b':') | brackets(block))
}

/// A bit for each quote, backslash and bracket in the [`STEP`] bytes at `from`.
#[inline(always)]
pub fn structure(bytes: &[u8], from: usize) -> u32 {
    let block = load(bytes, from);
    (is(block, b'"') | is(block, b'\\') | brackets(block)).to_bitmask()
}

#[inline(always)]
fn find(bytes: &[u8], mut from: usize, matches: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    while from < bytes.len() {
        let found = matches(load(bytes, from)).to_bitmask();
        if found != 0 {
            return Some(from + found.trailing_zeros() as usize);
        }
        from += STEP;
    }
    None
}

#[inline(always)]
fn is(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

/// Square and curly brackets differ in one bit.
#[inline(always)]
fn brackets(block: u8x16) -> u8x16 {
    let folded = block | u8x16::splat(0x20);
    is(folded, b'{') | is(folded, b'}')
}

#[inline(always)]
fn load(bytes: &[u8], from: usize) -> u8x16 {
    let rest = &bytes[from..];
    u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
}

/// Fills the last block with a letter, which no search looks for.
#[cold]
fn padded(rest: &[u8]) -> [u8; STEP] {
    let mut block = [b'a'; STEP];
    block[..rest.len()].copy_from_slice(rest);
    block
}
