//! Finds a thread's rows in a list that all threads share. One map for all threads would outgrow the cache.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The numbers of one thread's rows.
#[derive(Default)]
pub struct OwnRows(HashTable<u32>);

impl OwnRows {
    /// The position of the row in `all`, to which it is added if it is new.
    #[inline(always)]
    pub fn number_in<T: Copy + Eq + Hash>(&mut self, all: &mut Vec<T>, row: T) -> u32 {
        let hash = FxBuildHasher.hash_one(row);
        match self.0.find(hash, |&number| all[number as usize] == row) {
            Some(&number) => number,
            None => self.add(all, row, hash),
        }
    }

    #[inline(never)]
    fn add<T: Copy + Hash>(&mut self, all: &mut Vec<T>, row: T, hash: u64) -> u32 {
        let number = all.len() as u32;
        all.push(row);
        self.0.insert_unique(hash, number, |&number| FxBuildHasher.hash_one(all[number as usize]));
        number
    }
}
