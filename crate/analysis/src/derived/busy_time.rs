//! When a thread was busy: while its innermost span was work. No moment counts twice.

use std::convert::Infallible;
use std::sync::Arc;

use itertools::Itertools;
use tracedrop_trace::{Nanos, Nesting, TimeRange, Track, TrackId, TrackKind, repeat_in_batches};

use super::{ThreadIndex, TimeIndex};
use crate::Context;
use crate::grouping::Grouping;
use crate::stats::{Buckets, Occupancy};

const INTERVALS: usize = 800;

/// How busy the threads were, as the user groups their spans.
pub struct BusyTime {
    /// The threads that were busy at all.
    pub threads: Vec<BusyThread>,
    pub buckets: Buckets,
    /// The mean number of busy threads in each bucket.
    pub at_once: Vec<f64>,
}

pub struct BusyThread {
    pub id: TrackId,
    pub time: Nanos,
}

impl BusyTime {
    pub fn of(context: Context<'_>) -> Arc<BusyTime> {
        context.cached(|cache| &cache.busy_time, || BusyTime::compute(context))
    }

    fn compute(context: Context<'_>) -> BusyTime {
        // The first report needs the whole trace, and would come later if it built the time index.
        let time_index = (!context.is_whole()).then(|| TimeIndex::of(context));
        BusyTime::in_buckets(context, Buckets::new(context.range, INTERVALS), time_index)
    }

    pub fn in_buckets(context: Context<'_>, buckets: Buckets, time_index: Option<&TimeIndex>) -> BusyTime {
        let (mut occupancy, mut threads) = (Occupancy::new(buckets), Vec::new());
        for (id, thread) in context.trace.tracks_of(TrackKind::Thread) {
            let mut busy = BusyThread { id, time: Nanos::ZERO };
            match time_index.and_then(|time_index| time_index.on(context, id, buckets)) {
                Some(thread_index) => add_up(thread_index, &mut busy.time, &mut occupancy),
                None => for_each_busy_stretch(context, thread, |stretch| {
                    busy.time += stretch.length();
                    occupancy.add(stretch);
                }),
            }
            threads.extend((busy.time > Nanos::ZERO).then_some(busy));
        }
        BusyTime { threads, buckets, at_once: occupancy.means() }
    }

    pub fn total(&self) -> i128 {
        self.threads.iter().map(|thread| i128::from(thread.time.0)).sum()
    }
}

fn add_up(thread_index: ThreadIndex<'_>, time: &mut Nanos, occupancy: &mut Occupancy) {
    thread_index.for_each_bucket(&mut |bucket, totals| {
        if totals.busy > 0 {
            *time += Nanos(totals.busy as i64);
            occupancy.add_to(bucket, totals.busy as f64);
        }
    });
}

/// The time in which some groups are innermost.
pub struct Covered {
    /// The time summed over the threads.
    pub on_threads: i128,
    /// The time on at least one thread.
    pub wall: Nanos,
}

pub fn covered(context: Context<'_>, grouping: &Grouping, counts: impl Fn(usize) -> bool) -> Covered {
    let of_thread = |(_, thread)| {
        let mut stretches = Vec::<TimeRange>::new();
        for_each_stretch(context, grouping, thread, &counts, |stretch| match stretches.last_mut() {
            Some(last) if last.end == stretch.start => last.end = stretch.end,
            _ => stretches.push(stretch),
        });
        stretches
    };
    let (mut covered, mut now) = (Covered { on_threads: 0, wall: Nanos::ZERO }, Nanos::ZERO);
    let mut stretches = context.trace.tracks_of(TrackKind::Thread).map(of_thread).kmerge_by(|a, b| a.start < b.start);
    let Ok(()) = repeat_in_batches(|| {
        let Some(stretch) = stretches.next() else { return Ok::<_, Infallible>(false) };
        covered.on_threads += i128::from(stretch.length().0);
        covered.wall += stretch.end.max(now) - stretch.start.max(now);
        now = now.max(stretch.end);
        Ok(true)
    });
    covered
}

/// Visits the stretches of the range in which `thread` was busy, in order. They do not overlap.
fn for_each_busy_stretch(context: Context<'_>, thread: &Track, visit: impl FnMut(TimeRange)) {
    let grouping = context.grouping();
    for_each_stretch(context, grouping, thread, |group| grouping.groups[group].role.is_busy(), visit);
}

/// Visits the stretches in which the innermost span of `thread` was of a group that `counts`.
pub fn for_each_stretch(
    context: Context<'_>,
    grouping: &Grouping,
    thread: &Track,
    counts: impl Fn(usize) -> bool,
    visit: impl FnMut(TimeRange),
) {
    let groups = grouping.on(thread);
    // Asking pays only where it takes fewer steps than the spans do.
    let all_count = grouping.groups.len() < thread.spans.len() && (0..grouping.groups.len()).all(&counts);
    let mut sweep = Sweep { open: Vec::new(), now: Nanos::ZERO, unvisited: context.range, visit };
    context.trace.spans.around(thread, context.range).for_each(|(id, span)| {
        if all_count && span.parent().is_some() {
            return;
        }
        let counts = counts(groups.index(id, span));
        // A span that counts as the one around it does changes nothing.
        let is_alike =
            sweep.open.last().map_or(!counts, |&(end, outer)| outer == counts && span.end() <= end && span.start < end);
        if is_alike && span.nesting() != Nesting::Overlapping {
            return;
        }
        sweep.advance_to(span.start);
        match span.nesting() {
            Nesting::Overlapping if counts => sweep.busy(span.start, span.end()),
            Nesting::Overlapping => {}
            Nesting::Outermost | Nesting::Inside(_) => sweep.open.push((span.end(), counts)),
        }
    });
    sweep.advance_to(context.trace.duration);
}

struct Sweep<V> {
    /// The end of each open span, and whether it counts.
    open: Vec<(Nanos, bool)>,
    now: Nanos,
    unvisited: TimeRange,
    visit: V,
}

impl<V: FnMut(TimeRange)> Sweep<V> {
    #[inline]
    fn advance_to(&mut self, time: Nanos) {
        while let Some(&(end, counts)) = self.open.last() {
            if counts {
                self.busy(self.now, end.min(time));
            }
            if end > time {
                break;
            }
            self.now = end;
            self.open.pop();
        }
        self.now = time;
    }

    #[inline]
    fn busy(&mut self, start: Nanos, end: Nanos) {
        let (start, end) = (start.max(self.unvisited.start), end.min(self.unvisited.end));
        if start < end {
            self.unvisited.start = end;
            (self.visit)(TimeRange { start, end });
        }
    }
}
