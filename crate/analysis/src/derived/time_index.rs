//! Running totals of a long thread, kept every so many spans. A chart then costs by its buckets, not by its spans.

use std::sync::OnceLock;

use itertools::Itertools;
use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Track, TrackId, TrackKind};

use super::span_batches::{SpanBatch, for_each_batch};
use crate::Context;
use crate::grouping::TrackGroups;
use crate::stats::Buckets;

const SPANS_PER_CHECKPOINT: usize = 128;
/// Every look-up visits the spans that are open, so a deeper thread is cheaper to go through once.
const MAX_DEPTH: usize = 256;
/// The commonest groups are counted apart, each in a slot. All others share the slot after theirs.
const COMMON_GROUPS: usize = 31;
const SAMPLE_SIZE: usize = 1 << 14;

/// What a thread's spans add up to, as the user groups them.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The shown spans that end, by slot.
    pub ends: [u32; COMMON_GROUPS + 1],
    /// The time in shown spans.
    pub running: i128,
    pub busy: i128,
}

impl Totals {
    pub fn all_ends(&self) -> usize {
        self.ends.iter().sum::<u32>() as usize
    }

    fn since(&self, earlier: &Totals) -> Totals {
        Totals {
            ends: std::array::from_fn(|slot| self.ends[slot] - earlier.ends[slot]),
            running: self.running - earlier.running,
            busy: self.busy - earlier.busy,
        }
    }
}

/// The index of all threads, for one grouping. A thread is indexed when it is first asked for.
pub struct TimeIndex {
    by_group: Vec<Weight>,
    /// For each track, the totals of the spans before every `SPANS_PER_CHECKPOINT`th. Empty if it nests too deep.
    checkpoints: Vec<OnceLock<Vec<Totals>>>,
}

#[derive(Clone, Copy)]
struct Weight {
    slot: u8,
    is_shown: bool,
    is_busy: bool,
}

impl TimeIndex {
    pub fn of(context: Context<'_>) -> &TimeIndex {
        context.analyzer.per_grouping.time_index.get_or_init(|| {
            let roles = context.grouping().groups.iter().map(|group| group.role);
            let mut by_group = roles
                .map(|role| Weight { slot: COMMON_GROUPS as u8, is_shown: role.is_shown(), is_busy: role.is_busy() })
                .collect_vec();
            common_groups(context).zip(0..).for_each(|(group, slot)| by_group[group].slot = slot);
            TimeIndex { by_group, checkpoints: vec![OnceLock::new(); context.trace.tracks.len()] }
        })
    }

    /// The group's slot, if the group has a slot to itself.
    pub fn slot(&self, group: usize) -> Option<usize> {
        Some(usize::from(self.by_group[group].slot)).filter(|&slot| slot < COMMON_GROUPS)
    }

    /// `None` where a pass over the thread's spans in the buckets is as quick, or the only way.
    pub fn on<'a>(&'a self, context: Context<'a>, id: TrackId, buckets: Buckets) -> Option<ThreadIndex<'a>> {
        let (thread, least) = (context.trace.track(id), buckets.count * SPANS_PER_CHECKPOINT);
        let first_from = |time| context.trace.spans.first_from(thread.spans.clone(), time);
        let TimeRange { start, end } = buckets.range;
        (thread.is_nested && thread.spans.len() > least && first_from(end) - first_from(start) > least).then_some(())?;
        let groups = context.grouping().on(thread);
        let unindexed = ThreadIndex { context, thread, buckets, groups, weights: &self.by_group, checkpoints: &[] };
        let checkpoints = self.checkpoints[id.index()].get_or_init(|| unindexed.checkpoints().unwrap_or_default());
        (!checkpoints.is_empty()).then_some(ThreadIndex { checkpoints, ..unindexed })
    }
}

/// A part of a track's spans.
pub enum Piece<'a> {
    /// All spans in one bucket, from the index.
    Bucket(usize, Totals),
    Batch(SpanBatch<'a>),
}

/// Visits the tracks of one kind through `index` where that is quicker, and otherwise span by span.
pub fn for_each_piece(
    context: Context<'_>,
    kind: TrackKind,
    buckets: Buckets,
    index: Option<&TimeIndex>,
    mut visit: impl FnMut(TrackId, Piece<'_>),
) {
    for (id, track) in context.trace.tracks_of(kind) {
        match index.and_then(|index| index.on(context, id, buckets)) {
            Some(thread) => thread.for_each_bucket(&mut |bucket, totals| visit(id, Piece::Bucket(bucket, totals))),
            None => for_each_batch(context, track, buckets, &mut |batch| visit(id, Piece::Batch(batch))),
        }
    }
}

/// The commonest groups in a sample of the spans. A poor choice only makes a chart slower.
fn common_groups(context: Context<'_>) -> impl Iterator<Item = usize> {
    let (trace, grouping) = (context.trace, context.grouping());
    let sample = trace.tracks.iter().flat_map(|track| {
        let ids = track.spans.clone().step_by((trace.spans.len() / SAMPLE_SIZE) | 1).map(SpanId::new);
        ids.map(move |id| grouping.on(track).index(id, trace.spans.get(id)))
    });
    let mut counts = vec![0u32; grouping.groups.len()];
    sample.for_each(|group| counts[group] += u32::from(grouping.groups[group].role.is_shown()));
    (0..counts.len()).k_largest_by_key(COMMON_GROUPS, |&group| counts[group])
}

/// One thread's index, read in some buckets.
#[derive(Clone, Copy)]
pub struct ThreadIndex<'a> {
    context: Context<'a>,
    thread: &'a Track,
    buckets: Buckets,
    groups: TrackGroups<'a>,
    weights: &'a [Weight],
    checkpoints: &'a [Totals],
}

impl ThreadIndex<'_> {
    pub fn for_each_bucket(self, visit: &mut dyn FnMut(usize, Totals)) {
        let mut earlier = self.before(self.buckets.range.start);
        for index in 0..self.buckets.count {
            let end = self.buckets.range(index).end;
            let mut totals = self.before(end);
            if index + 1 == self.buckets.count {
                totals.ends = self.before(end + Nanos(1)).ends;
            }
            visit(index, totals.since(&earlier));
            earlier = totals;
        }
    }

    /// How many shown spans end in the buckets' range, with neither of its ends.
    pub fn ends_inside(self) -> usize {
        self.before(self.buckets.range.end).all_ends() - self.before(self.buckets.range.start + Nanos(1)).all_ends()
    }

    fn before(self, time: Nanos) -> Totals {
        let (spans, first) = (&self.context.trace.spans, self.thread.spans.start);
        let row = spans.first_from(self.thread.spans.clone(), time);
        let checkpoint = (row - first) / SPANS_PER_CHECKPOINT;
        let mut totals = self.checkpoints[checkpoint];
        self.add(&mut totals, first + checkpoint * SPANS_PER_CHECKPOINT..row);
        // Those were added whole. The ones that are still open all hold the last of them.
        for id in (first..row).next_back().into_iter().flat_map(|last| spans.ancestry(SpanId::new(last))) {
            let span = spans.get(id);
            if span.end() >= time {
                let (weight, rest) = (self.weight(id, span), (span.end() - time).0);
                totals.ends[usize::from(weight.slot)] -= u32::from(weight.is_shown);
                self.add_time(&mut totals, span, weight, -rest);
            }
        }
        totals
    }

    fn checkpoints(self) -> Option<Vec<Totals>> {
        let (rows, mut totals) = (self.thread.spans.clone(), Totals::default());
        let mut checkpoints = Vec::with_capacity(rows.len().div_ceil(SPANS_PER_CHECKPOINT) + 1);
        checkpoints.push(totals);
        for first in rows.clone().step_by(SPANS_PER_CHECKPOINT) {
            self.context.trace.spans.ancestry(SpanId::new(first)).nth(MAX_DEPTH).is_none().then_some(())?;
            self.add(&mut totals, first..rows.end.min(first + SPANS_PER_CHECKPOINT));
            checkpoints.push(totals);
        }
        Some(checkpoints)
    }

    #[inline(never)]
    fn add(self, totals: &mut Totals, rows: std::ops::Range<usize>) {
        self.context.trace.spans.rows(rows).for_each(|(id, span)| {
            let weight = self.weight(id, span);
            totals.ends[usize::from(weight.slot)] += u32::from(weight.is_shown);
            self.add_time(totals, span, weight, span.duration.0);
        });
    }

    /// A thread is busy by its innermost span, so a span changes busy time only where it differs from its parent.
    #[inline(always)]
    fn add_time(self, totals: &mut Totals, span: &Span, weight: Weight, time: i64) {
        let is_in_busy = span.parent().is_some_and(|id| self.weight(id, self.context.trace.spans.get(id)).is_busy);
        totals.running += i128::from(time * i64::from(weight.is_shown));
        totals.busy += i128::from(time * (i64::from(weight.is_busy) - i64::from(is_in_busy)));
    }

    #[inline(always)]
    fn weight(self, id: SpanId, span: &Span) -> Weight {
        self.weights[self.groups.index(id, span)]
    }
}
