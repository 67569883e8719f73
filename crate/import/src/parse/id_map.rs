//! A map for ids that are nearly always small, which it finds without hashing.

use rustc_hash::FxHashMap;

/// Ids below `FREE` are always small. Each entry allows a few more, so sparse ids cannot take much memory.
pub struct IdMap<T, const FREE: u64 = { 1 << 15 }> {
    small: Vec<Option<T>>,
    large: FxHashMap<u64, T>,
    insertions: u64,
}

impl<T, const FREE: u64> Default for IdMap<T, FREE> {
    fn default() -> Self {
        IdMap { small: Vec::new(), large: FxHashMap::default(), insertions: 0 }
    }
}

impl<T: Copy, const FREE: u64> IdMap<T, FREE> {
    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<T> {
        let small = if id < self.small.len() as u64 { self.small[id as usize] } else { None };
        if small.is_some() || self.large.is_empty() { small } else { self.get_large(id) }
    }

    #[inline(never)]
    fn get_large(&self, id: u64) -> Option<T> {
        self.large.get(&id).copied()
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, id: u64, make: impl FnOnce() -> T) -> T {
        self.get(id).unwrap_or_else(|| self.insert_made(id, make))
    }

    #[cold]
    fn insert_made(&mut self, id: u64, make: impl FnOnce() -> T) -> T {
        let value = make();
        self.insert(id, value);
        value
    }

    pub fn insert(&mut self, id: u64, value: T) {
        self.insertions += 1;
        if id < FREE + 2 * self.insertions {
            self.small.resize(self.small.len().max(id as usize + 1), None);
            self.small[id as usize] = Some(value);
        } else {
            self.large.insert(id, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_a_hash_map(ids in prop::collection::vec(0..60u64, 0..50)) {
            let (mut map, mut expected) = (IdMap::<usize, 4>::default(), FxHashMap::default());
            for (value, id) in ids.into_iter().enumerate() {
                map.insert(id, value);
                expected.insert(id, value);
                prop_assert!((0..60).all(|id| map.get(id) == expected.get(&id).copied()));
            }
        }
    }
}
