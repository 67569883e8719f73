//! The sizes of the generations, which a log gives piece by piece around a pause.

use tracedrop_trace::{Gauge, GcEvent, GcLabel, GcMode, GcRun, Heap, OptionalI64};

const MAX_REGION_BYTES: i64 = 32 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generations {
    pub young: Heap,
    pub old: Heap,
    pub large: OptionalI64,
    pub metaspace: OptionalI64,
    /// A failure, or that the collection was asked for.
    pub remark: Option<Gauge>,
}

impl Generations {
    /// Gives what is known to the event at `index`. An old generation that is not logged is the rest of the heap.
    #[inline]
    pub fn record(&self, run: &mut GcRun, index: usize) {
        if *self != Generations::default() {
            self.record_known(run, index);
        }
    }

    /// How far the old generation may be off where it is the rest of the heap. G1 logs its young one in whole regions.
    fn rounding(&self) -> i64 {
        let young = self.young.before.get().zip(self.young.after.get()).filter(|_| self.old.after.get().is_none());
        young.map_or(0, |(before, after)| 1 << (before | after | MAX_REGION_BYTES).trailing_zeros())
    }

    fn record_known(&self, run: &mut GcRun, index: usize) {
        let GcEvent { heap, label: GcLabel { mode, .. }, .. } = run.events.get(index);
        let less = |whole: OptionalI64, part: OptionalI64| Some((whole.get()? - part.get()?).max(0));
        let before = self.old.before.get().or_else(|| less(heap.before, self.young.before));
        let after = self.old.after.get().or_else(|| less(heap.after, self.young.after));
        // A fall within the rounding undoes an earlier rise. A greater fall is that of freed humongous objects.
        let promoted = before.zip(after).map(|(before, after)| after - before);
        let promoted = promoted.map(|growth| if growth < -self.rounding() { 0 } else { growth });
        let readings = [
            (Gauge::Young, self.young.before.get().filter(|_| mode != Some(GcMode::Full))),
            (Gauge::Old, after),
            (Gauge::OldCapacity, self.old.capacity.get().filter(|_| mode == Some(GcMode::Full))),
            (Gauge::Promoted, promoted.filter(|_| mode == Some(GcMode::Young))),
            (Gauge::Large, self.large.get().filter(|&bytes| bytes > 0)),
            (Gauge::Metaspace, self.metaspace.get()),
            (self.remark.unwrap_or(Gauge::Requested), self.remark.map(|_| 1)),
        ];
        for (gauge, value) in readings {
            run.add_reading(index, gauge, value);
        }
    }
}
