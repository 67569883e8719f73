//! Counts the memory that rows will need once they are unpacked or analysed. A tab must stop reading while that still fits.
//!
//! The count is global, as the memory is: whoever checks the memory knows nothing of the importers.

use std::sync::atomic::{AtomicUsize, Ordering};

static BYTES: AtomicUsize = AtomicUsize::new(0);

/// About how many more bytes the rows that are held now will take when their trace is assembled and summed up.
pub fn memory_needed_later() -> usize {
    BYTES.load(Ordering::Relaxed)
}

/// One column's part of the count, which ends with the column.
#[derive(Debug, Default)]
pub struct LaterMemory {
    published: usize,
    /// Changing the global count for every row would be slow.
    pub unpublished: usize,
}

impl LaterMemory {
    pub fn publish(&mut self) {
        BYTES.fetch_add(self.unpublished, Ordering::Relaxed);
        self.published += std::mem::take(&mut self.unpublished);
    }
}

impl Drop for LaterMemory {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.published, Ordering::Relaxed);
    }
}
