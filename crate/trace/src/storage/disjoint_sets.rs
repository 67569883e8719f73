//! Sets of numbers that can be joined, also called union-find.

/// At first each number is a set of its own.
pub struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    pub fn new(count: usize) -> DisjointSets {
        DisjointSets { parents: (0..count).collect() }
    }

    /// The number that stands for all numbers of a set.
    pub fn root(&mut self, mut number: usize) -> usize {
        while self.parents[number] != number {
            self.parents[number] = self.parents[self.parents[number]];
            number = self.parents[number];
        }
        number
    }

    pub fn join(&mut self, first: usize, second: usize) {
        let [first, second] = [self.root(first), self.root(second)];
        self.parents[second] = first;
    }
}
