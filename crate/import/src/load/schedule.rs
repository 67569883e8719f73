//! Decides which helper takes each chunk of a file, and what the helper does with the chunk. The command's threads and
//! the page's workers only move bytes.

use std::collections::VecDeque;

use crate::{Chunk, FileImport, Task};

/// Chunks under way beyond one per helper, so that no helper waits while the owner applies results.
const SPARE_CHUNKS: usize = 4;

/// The helper that takes a chunk, and its task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// The helper's position.
    pub helper: usize,
    /// Each helper must do its tasks in the order of their turns. Without a task, the chunk is only read.
    pub task: Option<Task>,
}

/// The turns of one file.
#[derive(Default)]
pub struct Schedule {
    /// For each helper, whether its next parse must start afresh.
    must_restart: Vec<bool>,
    /// The turns whose chunks have not been pushed yet, in the file's order.
    waiting: VecDeque<Turn>,
    turn_count: usize,
}

impl Schedule {
    /// Without helpers, chunks can be pushed but there are no turns.
    pub fn new(helpers: usize) -> Schedule {
        Schedule { must_restart: vec![true; helpers], ..Schedule::default() }
    }

    /// The turn of the next chunk, unless enough chunks are under way.
    pub fn next_turn(&mut self, file: &FileImport) -> Option<Turn> {
        let helpers = self.must_restart.len();
        let helper = self.turn_count.checked_rem(helpers).filter(|_| self.waiting.len() < helpers + SPARE_CHUNKS)?;
        let task =
            file.parallel_format().map(|format| Task::new(format, std::mem::take(&mut self.must_restart[helper])));
        self.turn_count += 1;
        self.waiting.push_back(Turn { helper, task });
        self.waiting.back().copied()
    }

    /// The helper whose chunk must be pushed next.
    pub fn awaited_helper(&self) -> Option<usize> {
        self.waiting.front().map(|turn| turn.helper)
    }

    /// Takes the chunk of the earliest turn, with what its helper made of it. Gives whether that was used.
    pub fn push(&mut self, file: &mut FileImport, chunk: &mut dyn Chunk, parsed: &[u8]) -> bool {
        let helper = self.waiting.pop_front().map_or(0, |turn| turn.helper);
        let is_used = file.push_parsed(chunk, helper, parsed);
        let is_restarting = self.waiting.iter().any(|it| it.helper == helper && it.task.is_some_and(Task::is_afresh));
        if let Some(must_restart) = self.must_restart.get_mut(helper) {
            *must_restart |= !is_used && !parsed.is_empty() && !is_restarting;
        }
        is_used
    }
}
