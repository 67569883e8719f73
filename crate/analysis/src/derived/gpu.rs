//! What each GPU did, for which operator, and why it was idle.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{
    GpuCategory, LabelId, LinkKind, NameId, Nanos, Order, Ordered, SourceId, SpanId, TimeRange, TrackId,
    for_each_in_batches, partition_near,
};

use super::Context;

/// A shorter gap before a kernel that was launched in time is the cost of starting a kernel.
pub const KERNEL_GAP: Nanos = Nanos(30_000);

/// One GPU of one file.
#[derive(Default)]
pub struct Device {
    pub source: SourceId,
    pub id: NameId,
    /// The time from its first activity to its last.
    pub span: i64,
    pub busy: i64,
    pub compute: i64,
    pub communication: i64,
    pub memory: i64,
    /// The time with both compute and communication.
    pub overlap: i64,
    pub streams: Vec<Stream>,
    /// The lengths of its communication kernels, by name and in order.
    collectives: BTreeMap<NameId, Vec<(Nanos, Nanos)>>,
}

pub struct Stream {
    pub track: TrackId,
    pub compute: i64,
    pub gaps: Gaps,
}

/// The time between a stream's activities, by its cause.
#[derive(Clone, Copy, Default)]
pub struct Gaps {
    /// The host launched the next activity after the stream had fallen idle.
    pub host_late: i64,
    /// The other gaps that are shorter than [`KERNEL_GAP`].
    pub between_kernels: i64,
    pub other: i64,
}

pub struct Gpus {
    pub devices: Vec<Device>,
    /// GPU time and the number of activities, by the innermost operator and by the outermost. The most time comes first.
    pub by_operator: [Vec<(Option<NameId>, i128, u64)>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Compute,
    Communication,
    Memory,
}

impl Gpus {
    pub fn of(context: Context<'_>) -> Arc<Gpus> {
        context.cached(|cache| &cache.gpus, || Gpus::new(context))
    }

    fn new(context: Context<'_>) -> Gpus {
        let (trace, categories) = (context.trace, GpuCategory::of_labels(context.trace));
        let class = |label: usize| match categories[label] {
            GpuCategory::Kernel
                if ["nccl", "rccl"].iter().any(|it| trace.name_of(LabelId::new(label)).starts_with(it)) =>
            {
                Some(Class::Communication)
            }
            GpuCategory::Kernel => Some(Class::Compute),
            category => category.is_activity().then_some(Class::Memory),
        };
        let classes = (0..categories.len()).map(class).collect_vec();
        let launches = trace.links.iter().filter(|link| link.kind == LinkKind::Launch);
        // Each activity with the call that launched it. The links come in the order of the activities.
        let (mut calls, mut hint) = (Vec::<(SpanId, SpanId)>::new(), 0);
        launches.for_each(|link| calls.extend(link.to.span().zip(link.from.span())));
        let mut devices = BTreeMap::<_, (Device, Vec<(TimeRange, Class)>)>::new();
        let mut by_operator = <[FxHashMap<Option<NameId>, (i128, u64)>; 2]>::default();
        for (position, track) in trace.tracks.iter().enumerate() {
            let activities = trace.spans.around(track, context.range).filter_map(|(id, span)| {
                Some((classes[span.label.index()]?, id, span.label, context.range.clip(span.range())?))
            });
            let mut activities = activities.peekable();
            let Some(&(.., TimeRange { start: mut free, .. })) = activities.peek() else { continue };
            let (device, all) = devices.entry((track.source, track.key.pid)).or_default();
            let mut stream = Stream { track: TrackId::new(position), compute: 0, gaps: Gaps::default() };
            for_each_in_batches(activities, |(class, id, label, range)| {
                let launch = calls.get(partition_near(&calls, &mut hint, |launch| launch.0 < id));
                let (call, gap) = (launch.filter(|launch| launch.0 == id).map(|launch| launch.1), range.start - free);
                let is_host_late = call.is_some_and(|call| trace.spans.get(call).start > free);
                let of_cause = match (is_host_late, gap < KERNEL_GAP) {
                    (true, _) => &mut stream.gaps.host_late,
                    (false, true) => &mut stream.gaps.between_kernels,
                    (false, false) => &mut stream.gaps.other,
                };
                *of_cause += gap.0.max(0);
                stream.compute += if class == Class::Compute { range.length().0 } else { 0 };
                free = free.max(range.end);
                all.push((range, class));
                if class == Class::Communication {
                    device.collectives.entry(trace.labels[label].name).or_default().push((range.start, range.length()));
                }
                let callers =
                    call.into_iter().flat_map(|call| trace.spans.ancestry(call)).map(|it| trace.spans.get(it).label);
                let mut operators = callers
                    .filter(|it| categories[it.index()] == GpuCategory::Operator)
                    .map(|it| trace.labels[it].name);
                let innermost = operators.next();
                for (sums, operator) in by_operator.iter_mut().zip([innermost, operators.last().or(innermost)]) {
                    let sum = sums.entry(operator).or_default();
                    *sum = (sum.0 + i128::from(range.length().0), sum.1 + 1);
                }
            });
            device.streams.push(stream);
        }
        let devices =
            devices.into_iter().map(|((source, id), (device, all))| Device { source, id, ..device }.measured(all));
        let ranked = |sums: FxHashMap<Option<NameId>, (i128, u64)>| {
            let rows = sums.into_iter().map(|(operator, (time, count))| (operator, time, count));
            rows.ordered_by_key(|row| (-row.1, row.0.map(|name| &trace.names[name]))).collect()
        };
        Gpus { devices: devices.collect(), by_operator: by_operator.map(ranked) }
    }

    /// How long each device waited for the others in collectives, which needs no common clock.
    ///
    /// A collective ends on all ranks together, so the rank that comes last has the shortest kernel.
    pub fn waits_for_others(&self) -> Option<Vec<i64>> {
        let (mut waits, mut has_match) = (vec![0; self.devices.len()], false);
        for (name, first) in &self.devices.first().filter(|_| self.devices.len() > 1)?.collectives {
            let all: Option<Vec<_>> =
                self.devices.iter().map(|it| it.collectives.get(name).filter(|it| it.len() == first.len())).collect();
            let Some(all) = all else { continue };
            has_match = true;
            for turn in 0..first.len() {
                let shortest = all.iter().map(|kernels| kernels[turn].1).min()?;
                waits.iter_mut().zip(&all).for_each(|(wait, kernels)| *wait += (kernels[turn].1 - shortest).0);
            }
        }
        has_match.then_some(waits)
    }
}

impl Device {
    fn measured(mut self, mut all: Vec<(TimeRange, Class)>) -> Device {
        // Each stream's activities are in order already, which a stable sort makes use of.
        all.sort_by_key(|activity| activity.0.start);
        self.collectives.values_mut().for_each(|kernels| kernels.order_by_key(|&it| it));
        let covered = |counts: &dyn Fn(Class) -> bool| {
            let ranges = all.iter().filter(|activity| counts(activity.1)).map(|activity| activity.0);
            let add = |(time, end): (i64, Nanos), range: TimeRange| {
                (time + (range.end - range.start.max(end)).0.max(0), end.max(range.end))
            };
            ranges.fold((0, Nanos::ZERO), add).0
        };
        [self.compute, self.communication, self.memory] =
            [Class::Compute, Class::Communication, Class::Memory].map(|class| covered(&|it| it == class));
        (self.busy, self.overlap) =
            (covered(&|_| true), self.compute + self.communication - covered(&|it| it != Class::Memory));
        self.span = all.iter().map(|activity| activity.0).reduce(TimeRange::union).map_or(0, |range| range.length().0);
        self
    }

    pub fn idle(&self) -> i64 {
        self.span - self.busy
    }

    /// The communication that no compute hides.
    pub fn exposed(&self) -> i64 {
        self.communication - self.overlap
    }

    /// The stream with most compute. One that is seldom used only waits for the host.
    pub fn main_stream(&self) -> Option<&Stream> {
        self.streams.iter().max_by_key(|stream| stream.compute)
    }
}
