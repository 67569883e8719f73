//! How much a program allocates, as the heap's growth from the end of one collection to the start of the next.

use tracedrop_trace::{GcEvent, GcRun, Nanos, TimeRange};

/// Goes through the events of one run.
#[derive(Default)]
pub struct HeapGrowths {
    /// The end of the last event that had sizes, and the bytes that the event left.
    previous: Option<(Nanos, i64)>,
}

impl HeapGrowths {
    /// By how many bytes the heap grew before this event, and when. A stretch with a missing file gives nothing.
    #[inline(always)]
    pub fn before(&mut self, event: &GcEvent, run: &GcRun) -> Option<(TimeRange, f64)> {
        let (end, reached, after) = (event.range().end, event.heap.before.get()?, event.heap.after.get()?);
        let (start, left) = self.previous.replace((end, after)).filter(|_| run.range.is_some() && !run.is_mixed_up)?;
        let stretch = TimeRange { start: start.min(end), end };
        run.gaps.iter().all(|&gap| stretch.clip(gap).is_none()).then_some((stretch, (reached - left).max(0) as f64))
    }
}

/// The bytes that were allocated within a range, and the nanoseconds for which that is known.
#[derive(Clone, Copy, Default)]
pub struct Allocation {
    pub bytes: f64,
    pub nanoseconds: f64,
}

impl Allocation {
    /// A growth is spread evenly over its stretch.
    #[inline(always)]
    pub fn add(&mut self, (stretch, growth): (TimeRange, f64), range: TimeRange) {
        let Some(inside) = range.clip(stretch) else { return };
        let length = inside.length().0 as f64;
        self.bytes += if inside == stretch { growth } else { growth * length / stretch.length().0 as f64 };
        self.nanoseconds += length;
    }
}
