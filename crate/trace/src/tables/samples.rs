//! Sampled stacks, held as a tree, so that memory follows the distinct stacks. Samples never become spans.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, NameId, Nanos, SOURCE_COLUMNS, SourceId, TimeRange, Track, columns, values};

/// The stacks of one profile. They have no times.
#[derive(Debug, Default)]
pub struct SampleTable {
    /// The file.
    pub source: SourceId,
    /// The tree of stacks. A parent comes before its children, and no two siblings have one function.
    pub frames: Vec<StackFrame>,
}

/// A function, as reached through one chain of callers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StackFrame {
    /// The index of the caller's frame. `None` for the root of a stack.
    pub parent: Option<u32>,
    /// The function's name.
    pub function: NameId,
    /// The summed weight of the stacks that end at this frame.
    pub weight: f64,
}

impl TableEntry for SampleTable {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        self.frames.iter_mut().for_each(|frame| frame.function = ids.name(frame.function));
    }

    fn shift_times(&mut self, _: Nanos) {}

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn retain_usual_times(&mut self, _: &mut StrayFilter) -> bool {
        true
    }
}

pub const EXPORTS: &[Export] = &[Export {
    name: "samples",
    columns: [SOURCE_COLUMNS, columns!(id: Int, parent_id: Int, function: Text, weight: Float)],
    write_rows: |trace, out| {
        // Ids go on from one profile to the next, so that an id holds within the whole export.
        let mut first_id = 0;
        for table in &trace.samples {
            for (frame, id) in table.frames.iter().zip(first_id..) {
                let (parent, function) = (frame.parent.map(|it| first_id + it as usize), &trace.names[frame.function]);
                out.row(&trace.source_values(table.source), &values![id, parent, function, frame.weight])?;
            }
            first_id += table.frames.len();
        }
        Ok(())
    },
}];
