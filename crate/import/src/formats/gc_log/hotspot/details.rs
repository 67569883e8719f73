//! The lines before a pause that give the sizes of its generations, or say that it failed.
//!
//! ```text
//! GC(0) PSYoungGen: 20992K(24064K)->3062K(24064K) Eden: 20992K(20992K)->0K(20992K) From: 0K(3072K)->3062K(3072K)
//! GC(0) Old regions: 12->14
//! GC(0) To-space exhausted
//! ```

use tracedrop_trace::{Gauge, GcEvent, GcMode, GcRun, Heap};

use crate::formats::gc_log::generations::Generations;
use crate::formats::gc_log::{milliseconds, size};
use crate::parse::scan::{Scan, find};

#[derive(Default)]
pub struct Details {
    generations: Generations,
    /// The regions of each of G1's spaces, before and after the pause.
    regions: Option<[[u32; 2]; 4]>,
    region_size: Option<i64>,
    /// What ZGC marked. A major collection marks the young generation first.
    live: Option<i64>,
    young_live: i64,
    /// The garbage that Shenandoah's marking found, of which it frees only a part.
    garbage: Option<i64>,
}

impl Details {
    /// Reads a line of a collection. `None` if the line holds no such detail.
    #[inline]
    pub fn read(&mut self, message: &[u8]) -> Option<()> {
        let mut scan = Scan(message);
        // Most lines of a log come here, so the first byte picks the few candidates.
        let space = match message.first()? {
            b'E' if scan.has("Eden regions: ") => 0,
            b'S' if scan.has("Survivor regions: ") => 1,
            b'O' if scan.has("Old regions: ") => 2,
            b'H' if scan.has("Humongous regions: ") => 3,
            b'M' if scan.has("Metaspace: ") => {
                self.generations.metaspace = size(scan.past("->")?)?.into();
                return Some(());
            }
            b' ' => {
                self.live = Some(live(scan)?);
                return Some(());
            }
            b'C' | b'D' | b'P' | b'T' => return self.read_outside_regions(message),
            _ => return None,
        };
        self.regions.get_or_insert_default()[space] = [scan.integer()?, scan.expect("->")?.integer()?];
        Some(())
    }

    fn read_outside_regions(&mut self, message: &[u8]) -> Option<()> {
        let (mut scan, generations) = (Scan(message), &mut self.generations);
        if scan.has("PSYoungGen: ") || scan.has("DefNew: ") || scan.has("ParNew: ") {
            generations.young = change(scan)?;
        } else if scan.has("ParOldGen: ") || scan.has("PSOldGen: ") || scan.has("Tenured: ") || scan.has("CMS: ") {
            generations.old = change(scan)?;
        } else if scan.has("Collectable Garbage: ") {
            // The percentage is of all garbage. A small one is too coarse to work back from.
            let (bytes, percent) = (size(&mut scan)?, scan.expect(" (")?.integer::<i64>()?);
            self.garbage = (10..=100).contains(&percent).then(|| bytes.saturating_mul(100) / percent);
        } else {
            generations.remark = Some(match message {
                b"To-space exhausted" => Gauge::EvacuationFailure,
                b"Promotion failed" => Gauge::PromotionFailure,
                b"Concurrent mode failure" => Gauge::ConcurrentModeFailure,
                _ => return None,
            });
        }
        Some(())
    }

    /// Reads a line of generational ZGC, which starts with its generation.
    #[inline]
    pub fn read_of_generation(&mut self, message: &[u8]) -> Option<()> {
        let mut scan = Scan(message);
        if scan.has("Y:  ") {
            self.young_live = live(scan)?;
        } else if scan.has("O:  ") {
            self.live = Some(live(scan)?.saturating_add(self.young_live));
        }
        Some(())
    }

    /// Reads a line that belongs to no collection.
    pub fn read_other(&mut self, message: &[u8], run: &mut GcRun) -> Option<()> {
        let mut scan = Scan(message);
        if scan.has("Heap Region Size: ") || scan.has("Heap region size: ") {
            self.region_size = size(&mut scan).filter(|&bytes| bytes < 1 << 30);
        } else if scan.has("Heap Max Capacity: ") || scan.has("Max Capacity: ") {
            run.heap_limit = size(&mut scan);
        } else if scan.has("Trigger") && (find(scan.0, "Explicit GC").is_some() || find(scan.0, "System.gc").is_some())
        {
            self.generations.remark = Some(Gauge::Requested);
        } else if scan.has("Out Of Memory (") {
            run.is_out_of_memory = true;
        } else if message.ends_with(b"%): <total>") {
            let paced = milliseconds(scan.spaces())?;
            run.add_reading(run.events.len().checked_sub(1)?, Gauge::Pacing, Some(paced.0));
        }
        Some(())
    }

    /// Gives the details so far to the pause at `index`.
    #[inline]
    pub fn give_to_pause(&mut self, run: &mut GcRun, index: usize) {
        let mut generations = std::mem::take(&mut self.generations);
        if self.garbage.is_some() && run.events.get(index).heap.after.get().is_some() {
            self.garbage = None;
        }
        if let Some(regions) = self.regions.take()
            && let Some(region_size) = self.region_size.or_else(|| region_size(run.events.get(index).heap, regions))
        {
            let [eden, survivor, old, humongous] = regions.map(|it| it.map(|count| i64::from(count) * region_size));
            generations.young.before = (eden[0] + survivor[0]).into();
            (generations.old.before, generations.old.after) = (old[0].into(), old[1].into());
            generations.large = humongous[0].into();
        }
        generations.record(run, index);
    }

    pub fn give_to_cycle(&mut self, run: &mut GcRun, index: usize) {
        if run.events.get(index).label.mode != Some(GcMode::Young) {
            run.add_reading(index, Gauge::Live, self.live.take());
        }
    }

    /// Shenandoah's first step with sizes follows its marking. A step of one generation does not know the whole heap.
    #[inline]
    pub fn give_to_step(&mut self, run: &mut GcRun, index: usize) {
        let GcEvent { heap, label, .. } = run.events.get(index);
        if let Some(before) = heap.before.get()
            && let Some(garbage) = self.garbage.take()
        {
            run.add_reading(index, Gauge::Live, label.mode.is_none().then(|| (before - garbage).max(0)));
        }
    }
}

/// A row of ZGC's table, such as `Live:  -  31M (24%)  31M (24%)`. Its first column is empty.
fn live(mut scan: Scan<'_>) -> Option<i64> {
    size(scan.spaces().expect("Live:")?.spaces().expect("-")?.spaces())
}

/// A log without its header does not give the size of a region. It is a power of two, and most regions are full.
fn region_size(heap: Heap, regions: [[u32; 2]; 4]) -> Option<i64> {
    let mean = heap.before.get()?.checked_div(regions.iter().map(|counts| i64::from(counts[0])).sum())?;
    (20..30).map(|power| 1 << power).find(|&size| size + size / 4 >= mean)
}

/// `20992K(24064K)->3062K(24064K)`. JDK 11 leaves out the first capacity.
fn change(mut scan: Scan<'_>) -> Option<Heap> {
    let (before, after) = (size(&mut scan)?, size(scan.past("->")?)?);
    Some(Heap { before: before.into(), after: after.into(), capacity: size(scan.expect("(")?)?.into() })
}
