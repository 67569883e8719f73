//! A map for ids that are nearly always small, which it finds without hashing.

use rustc_hash::FxHashMap;

const SMALL_IDS: u64 = 1 << 15;

pub struct IdMap<T> {
    small: Vec<Option<T>>,
    large: FxHashMap<u64, T>,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        IdMap { small: Vec::new(), large: FxHashMap::default() }
    }
}

impl<T: Copy> IdMap<T> {
    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<T> {
        if id < self.small.len() as u64 { self.small[id as usize] } else { self.get_large(id) }
    }

    #[inline(never)]
    fn get_large(&self, id: u64) -> Option<T> {
        self.large.get(&id).copied()
    }

    pub fn insert(&mut self, id: u64, value: T) {
        if id < SMALL_IDS {
            self.small.resize(self.small.len().max(id as usize + 1), None);
            self.small[id as usize] = Some(value);
        } else {
            self.large.insert(id, value);
        }
    }
}
