//! Finds an event's label and thread from their bytes, nearly always without interning them.

use tracedrop_trace::{Fragment, Label, LabelId, TrackId};

const LABEL_BITS: u32 = 13;
const THREAD_BITS: u32 = 8;
/// A small file is not worth the tables' memory.
const LEAST_MISSES: usize = 500;
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each slot holds the last label or thread that hashed to it.
#[derive(Default)]
pub struct Recent {
    labels: Vec<Option<(Label, LabelId)>>,
    threads: Vec<([u64; 2], TrackId)>,
    misses: usize,
}

impl Recent {
    #[inline(always)]
    pub fn label(&mut self, name: &[u8], category: &[u8], fragment: &mut Fragment) -> LabelId {
        let first_half = &name[..name.len() / 2];
        let ends = last_word(name) ^ last_word(first_half).rotate_left(29) ^ category.len() as u64;
        let slot = ((ends ^ (ends >> 32)).wrapping_mul(MIXER) >> (64 - LABEL_BITS)) as usize;
        match self.labels.get(slot) {
            Some(&Some((known, id)))
                if fragment.names.is(known.name, name) && fragment.names.is(known.category, category) =>
            {
                id
            }
            _ => self.add_label(slot, name, category, fragment),
        }
    }

    #[inline(never)]
    fn add_label(&mut self, slot: usize, name: &[u8], category: &[u8], fragment: &mut Fragment) -> LabelId {
        let label = Label { name: fragment.names.intern_bytes(name), category: fragment.names.intern_bytes(category) };
        let id = fragment.labels.intern(label);
        self.misses += 1;
        if self.misses == LEAST_MISSES {
            (self.labels, self.threads) = (vec![None; 1 << LABEL_BITS], vec![Default::default(); 1 << THREAD_BITS]);
        }
        self.labels.get_mut(slot).into_iter().for_each(|slot| *slot = Some((label, id)));
        id
    }

    #[inline(always)]
    pub fn thread(&mut self, pid: &[u8], tid: &[u8], fragment: &mut Fragment) -> TrackId {
        let key = [pid, tid].map(|id| last_word(id) | (id.len() as u64 + 1) << 56);
        let slot = ((key[0].rotate_left(32) ^ key[1]).wrapping_mul(MIXER) >> (64 - THREAD_BITS)) as usize;
        let slot = self.threads.get_mut(slot).filter(|_| pid.len() < 8 && tid.len() < 8);
        if let Some((_, thread)) = slot.as_ref().filter(|(known, _)| known[0] == key[0] && known[1] == key[1]) {
            return *thread;
        }
        let thread = intern_thread(pid, tid, fragment);
        slot.into_iter().for_each(|slot| *slot = (key, thread));
        thread
    }
}

#[inline(never)]
fn intern_thread(pid: &[u8], tid: &[u8], fragment: &mut Fragment) -> TrackId {
    let (pid, tid) = (fragment.names.intern_bytes(pid), fragment.names.intern_bytes(tid));
    fragment.thread(pid, tid)
}

/// The last eight bytes, or all of fewer.
#[inline(always)]
fn last_word(bytes: &[u8]) -> u64 {
    bytes.last_chunk().map_or_else(
        || bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        |&word| u64::from_le_bytes(word),
    )
}
