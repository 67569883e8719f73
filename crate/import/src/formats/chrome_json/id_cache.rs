//! Finds an event's label and thread from their text as it stands, nearly always without decoding or interning it.

use tracedrop_trace::{LabelId, TrackId};
use wide::u8x16;

use crate::parse::json::Kind;

const LABEL_BITS: u32 = 12;
const THREAD_BITS: u32 = 8;
/// A small file is not worth the tables' memory.
const MIN_MISSES: usize = 500;
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_LABEL_LENGTH: usize = 4 << 10;
const STRIDE: usize = 32;
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A value with the bytes that follow it. Reading whole words past its end saves the branches on its length.
#[derive(Clone, Copy)]
pub struct Padded<'a> {
    pub kind: Kind,
    pub length: usize,
    pub onward: &'a [u8],
}

/// Each slot holds the last thread that hashed to it, or the first label, which is likely a common one, and the last.
#[derive(Default)]
pub struct IdCache {
    labels: Vec<[KnownLabel; 2]>,
    /// The names and categories of the known labels, and a stride to spare.
    text: Vec<u8>,
    threads: Vec<([u64; 2], TrackId)>,
    misses: usize,
}

#[derive(Clone, Copy, Default)]
struct KnownLabel {
    /// The [`Padded::outline`] of its name and of its category.
    outlines: u64,
    start: u32,
    id: LabelId,
}

impl IdCache {
    /// What `intern` gave for the same name and category, or gives now.
    #[inline(always)]
    pub fn label(&mut self, name: Padded<'_>, category: Padded<'_>, intern: impl FnOnce() -> LabelId) -> LabelId {
        let (outlines, last) = (name.outline() << 32 | category.outline(), name.length.saturating_sub(8));
        let words = name.word(last).unwrap_or(0) ^ name.word(last / 2).unwrap_or(0).rotate_left(29) ^ outlines;
        let slot = ((words ^ (words >> 32)).wrapping_mul(MIXER) >> (64 - LABEL_BITS)) as usize;
        if let Some(pair) = self.labels.get(slot) {
            for known in pair.iter().filter(|known| known.outlines == outlines) {
                let start = known.start as usize;
                if name.stands_in(&self.text, start) && category.stands_in(&self.text, start + name.length) {
                    return known.id;
                }
            }
        }
        let id = intern();
        self.add_label(slot, outlines, [&name.onward[..name.length], &category.onward[..category.length]], id);
        id
    }

    #[inline(never)]
    fn add_label(&mut self, slot: usize, outlines: u64, [name, category]: [&[u8]; 2], id: LabelId) {
        self.count_miss();
        if self.text.len() > MAX_TEXT_BYTES {
            self.labels.fill(Default::default());
            self.text.clear();
        }
        if let Some(pair) = self.labels.get_mut(slot).filter(|_| name.len() + category.len() <= MAX_LABEL_LENGTH) {
            self.text.truncate(self.text.len().saturating_sub(STRIDE));
            pair[usize::from(pair[0].outlines != 0)] = KnownLabel { outlines, start: self.text.len() as u32, id };
            [name, category, &[0; STRIDE]].into_iter().for_each(|part| self.text.extend_from_slice(part));
        }
    }

    /// What `intern` gave for the same ids, or gives now.
    #[inline(always)]
    pub fn thread(&mut self, pid: Padded<'_>, tid: Padded<'_>, intern: impl FnOnce() -> TrackId) -> TrackId {
        let (Some(pid), Some(tid)) = (pid.packed(), tid.packed()) else { return intern() };
        let slot = ((pid.rotate_left(32) ^ tid).wrapping_mul(MIXER) >> (64 - THREAD_BITS)) as usize;
        match self.threads.get_mut(slot) {
            Some((known, thread)) if known[0] == pid && known[1] == tid => *thread,
            slot => {
                let thread = intern();
                if let Some(slot) = slot {
                    *slot = ([pid, tid], thread);
                }
                self.count_miss();
                thread
            }
        }
    }

    #[inline(never)]
    fn count_miss(&mut self) {
        self.misses = self.misses.saturating_add(1);
        if self.misses == MIN_MISSES {
            self.labels = vec![Default::default(); 1 << LABEL_BITS];
            self.threads = vec![Default::default(); 1 << THREAD_BITS];
        }
    }
}

impl Padded<'_> {
    /// The text's length and kind. Never 0, and below 2³² since an event is at most 64 MB long.
    #[inline(always)]
    fn outline(self) -> u64 {
        (self.length as u64) << 3 | (self.kind as u64 + 1)
    }

    /// The eight bytes at `at`, or all of fewer, padded with zeros.
    #[inline(always)]
    fn word(self, at: usize) -> Option<u64> {
        const MASKS: [u64; 9] = [0, 0xff, 0xffff, !0 >> 40, !0 >> 32, !0 >> 24, !0 >> 16, !0 >> 8, !0];
        Some(u64::from_le_bytes(*self.onward.get(at..)?.first_chunk()?) & MASKS[self.length.min(8)])
    }

    /// A short value as one word.
    #[inline(always)]
    fn packed(self) -> Option<u64> {
        (self.length < 8).then(|| Some(self.word(0)? << 8 | self.outline()))?
    }

    /// Whether the value is at `start` in `text`. Also `false` if either lacks bytes to spare.
    #[inline(always)]
    fn stands_in(self, text: &[u8], start: usize) -> bool {
        let halves = |bytes: &[u8], at| Some(wide::bytemuck::cast(*bytes.get(at..)?.first_chunk::<STRIDE>()?));
        let mut at = 0;
        while let Some::<[u8x16; 2]>([a, b]) = halves(self.onward, at)
            && let Some::<[u8x16; 2]>([x, y]) = halves(text, start + at)
        {
            let same = (a.simd_eq(x).to_bitmask() | b.simd_eq(y).to_bitmask() << 16).trailing_ones() as usize;
            at += same;
            if at >= self.length || same < STRIDE {
                return at >= self.length;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn padded((kind, text, after): &(Kind, String, String)) -> (Kind, usize, Vec<u8>) {
        (*kind, text.len(), [text.as_bytes(), after.as_bytes()].concat())
    }

    /// Alike in the bytes that are hashed, and often short of bytes to spare.
    fn value() -> impl Strategy<Value = (Kind, String, String)> {
        let kind = prop::sample::select(&[Kind::Word, Kind::String][..]);
        (kind, "[a\0]{0,2}|a{6,8}[ab]|[ab]a{30}|a{31}[ab]{1,2}a{70}", "[ab]{0,9}|[ab]{32}")
    }

    fn with_tables() -> IdCache {
        let mut ids = IdCache::default();
        (0..MIN_MISSES).for_each(|_| ids.count_miss());
        ids
    }

    #[test]
    fn what_was_met_is_not_interned_again() {
        let value = |length| Padded { kind: Kind::String, length, onward: &[b'a'; 200] };
        let mut ids = with_tables();
        for first in [7, 8] {
            assert_eq!(ids.label(value(100), value(3), || LabelId::new(first)), LabelId::new(7));
            assert_eq!(ids.thread(value(7), value(1), || TrackId::new(first)), TrackId::new(7));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 40, ..ProptestConfig::default() })]

        #[test]
        fn only_the_same_values_get_the_same_id(pairs in vec([value(), value()], 500)) {
            let keys = pairs.iter().map(|pair| pair.clone().map(|(kind, text, _)| (kind, text))).collect_vec();
            let mut ids = with_tables();
            for (pair, key) in pairs.iter().zip(&keys) {
                let (id, pair) = (keys.iter().position(|known| known == key).unwrap(), pair.each_ref().map(padded));
                let [a, b] = pair.each_ref().map(|(kind, length, onward)| Padded { kind: *kind, length: *length, onward });
                prop_assert_eq!(ids.label(a, b, || LabelId::new(id)).index(), id);
                prop_assert_eq!(ids.thread(a, b, || TrackId::new(id)).index(), id);
            }
        }
    }
}
