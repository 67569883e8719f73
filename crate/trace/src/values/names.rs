//! Interned strings: each is stored once, in one arena.

use std::hash::Hasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::NameId;

/// The strings of a trace. `NameId::default()` is the empty string.
#[derive(Debug)]
pub struct Names {
    arena: String,
    /// String `n` lies between `bounds[n]` and `bounds[n + 1]`.
    bounds: Vec<usize>,
    table: HashTable<NameId>,
    /// The ids that were asked for lately, by [`slot_hash`]. A log repeats a few names on every line.
    recent: Vec<NameId>,
}

const MAX_RECENT: usize = 1024;

impl Default for Names {
    fn default() -> Self {
        let mut names = Names { arena: String::new(), bounds: vec![0], table: HashTable::new(), recent: Vec::new() };
        names.intern("");
        names
    }
}

impl Names {
    /// The id of `text`, added if it is new.
    pub fn intern(&mut self, text: &str) -> NameId {
        self.find_bytes(text.as_bytes()).unwrap_or_else(|| self.add(text))
    }

    /// Interns bytes, with U+FFFD for any that are not UTF-8. A known string is not validated again.
    #[inline(never)]
    pub fn intern_bytes(&mut self, bytes: &[u8]) -> NameId {
        let hash = slot_hash(bytes);
        match self.recent.get(hash & self.recent.len().wrapping_sub(1)) {
            Some(&id) if self.is(id, bytes) => id,
            _ => self.intern_and_remember(bytes, hash),
        }
    }

    #[inline(never)]
    fn intern_and_remember(&mut self, bytes: &[u8], hash: usize) -> NameId {
        let id = self.find_bytes(bytes).unwrap_or_else(|| self.intern(&String::from_utf8_lossy(bytes)));
        let slots = (8 * self.count()).min(MAX_RECENT).next_power_of_two();
        self.recent.resize(slots, id);
        self.recent[hash & (slots - 1)] = id;
        id
    }

    /// The id of `text`, if the trace has it.
    pub fn find(&self, text: &str) -> Option<NameId> {
        self.find_bytes(text.as_bytes())
    }

    /// Whether `id` stands for these bytes.
    #[inline(always)]
    pub fn is(&self, id: NameId, bytes: &[u8]) -> bool {
        bytes_equal(stored(&self.arena, &self.bounds, id), bytes)
    }

    /// One more than the largest id's index.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.bounds.windows(2).map(|ends| &self.arena[ends[0]..ends[1]])
    }

    #[inline]
    fn find_bytes(&self, bytes: &[u8]) -> Option<NameId> {
        self.table.find(hash(bytes), |&id| self.is(id, bytes)).copied()
    }

    fn add(&mut self, text: &str) -> NameId {
        let id = NameId::new(self.count());
        self.arena.push_str(text);
        self.bounds.push(self.arena.len());
        self.table.insert_unique(hash(text.as_bytes()), id, |&id| hash(stored(&self.arena, &self.bounds, id)));
        id
    }
}

impl Index<NameId> for Names {
    type Output = str;

    fn index(&self, id: NameId) -> &str {
        &self.arena[self.bounds[id.index()]..self.bounds[id.index() + 1]]
    }
}

#[inline]
fn stored<'a>(arena: &'a str, bounds: &[usize], id: NameId) -> &'a [u8] {
    &arena.as_bytes()[bounds[id.index()]..bounds[id.index() + 1]]
}

#[inline]
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// A quick hash of the length and both ends. Names that differ only in between share a slot.
#[inline(always)]
fn slot_hash(bytes: &[u8]) -> usize {
    let ends = match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
        (Some(&first), Some(&last), _) => u64::from_le_bytes(first) ^ u64::from_le_bytes(last).rotate_left(5),
        (_, _, &[first, second, .., third, last]) => u32::from_le_bytes([first, second, third, last]).into(),
        _ => bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    ((ends ^ ends >> 29).wrapping_add(bytes.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize
}

/// Compares by words, because WebAssembly's `memcmp` is a call and goes byte by byte.
#[inline(always)]
fn bytes_equal(a: &[u8], b: &[u8]) -> bool {
    let word = |bytes: &[u8; 8]| u64::from_ne_bytes(*bytes);
    let half = |bytes: &[u8; 16]| u128::from_ne_bytes(*bytes);
    a.len() == b.len()
        && if let Some((x, y)) = a.last_chunk().zip(b.last_chunk()) {
            half(x) == half(y) && a.as_chunks().0.iter().zip(b.as_chunks().0).all(|(x, y)| half(x) == half(y))
        } else if let Some((x, y)) = a.last_chunk().zip(b.last_chunk()) {
            word(x) == word(y) && a.first_chunk().map(word) == b.first_chunk().map(word)
        } else if let Some((x, y)) = a.last_chunk::<4>().zip(b.last_chunk()) {
            x == y && a.first_chunk::<4>() == b.first_chunk()
        } else {
            a.iter().zip(b).all(|(x, y)| x == y)
        }
}
