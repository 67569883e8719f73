//! What every table says about itself, so that assembling and exporting need not know the tables.

pub mod all_tables;
pub mod export;
pub mod id_map;
pub mod stray_filter;

use crate::{Nanos, SourceId, TimeRange, Track};
pub use id_map::IdMap;
pub use stray_filter::StrayFilter;

/// An element of a [listed table](crate::tables::with_tables): one row, or a group of rows such as a file's log.
pub trait TableEntry {
    /// The file whose clock its times are on.
    fn source(&self, tracks: &[Track]) -> SourceId;

    /// Replaces each id of its fragment with the id in the trace.
    fn remap_ids(&mut self, ids: &IdMap);

    /// Adds `by` to every time that it holds.
    fn shift_times(&mut self, by: Nanos);

    /// The times that help to decide which times of its file are stray, in file order.
    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone;

    /// The time that its file must cover. Rows within [`crate::Source::extent`] can save a pass by giving `None`.
    fn extent(&self) -> Option<TimeRange> {
        self.times().reduce(TimeRange::union)
    }

    /// Removes the rows that `filter` refuses. Gives `false` if the whole entry is to go.
    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool;
}
