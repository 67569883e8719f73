//! Links the work on a GPU to the calls that launched it, and to those that waited for it.

use rustc_hash::FxHashMap;

use crate::storage::column::Column;
use crate::{Anchor, LabelId, LinkKind, Nanos, Order, SpanId, SpanLink, Trace, Track, TrackId, for_each_in_batches};

/// What the category of a span of PyTorch's profiler says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuCategory {
    /// A call into CUDA or HIP.
    Call,
    /// A kernel.
    Kernel,
    /// A copy, or the setting of memory.
    Memory,
    /// A wait, which the profiler shows on the GPU's lanes.
    Wait,
    /// A label that is copied to the GPU's lanes, or the profiler's own span.
    Label,
    /// An operator on a CPU.
    Operator,
    /// Any other span.
    Other,
}

impl GpuCategory {
    /// The category of each label.
    pub fn of_labels(trace: &Trace) -> Vec<GpuCategory> {
        let of = |label| match trace.category_of(LabelId::new(label)) {
            "cuda_runtime" | "cuda_driver" | "Runtime" => GpuCategory::Call,
            "kernel" | "Kernel" => GpuCategory::Kernel,
            "gpu_memcpy" | "gpu_memset" | "Memcpy" | "Memset" => GpuCategory::Memory,
            "cuda_sync" => GpuCategory::Wait,
            "gpu_user_annotation" | "Trace" => GpuCategory::Label,
            "cpu_op" | "Operator" => GpuCategory::Operator,
            _ => GpuCategory::Other,
        };
        (0..trace.labels.all().len()).map(of).collect()
    }

    /// Whether the span is work on a GPU.
    pub fn is_activity(self) -> bool {
        matches!(self, GpuCategory::Kernel | GpuCategory::Memory)
    }
}

/// The spans of one file. Correlation ids are that file's own.
#[derive(Default)]
struct Rank {
    calls: FxHashMap<i64, SpanId>,
    waiting_calls: Vec<SpanId>,
    /// Each activity with the call that launched it.
    activities: Vec<(SpanId, Option<SpanId>)>,
    waits: Vec<SpanId>,
}

#[inline(never)]
pub fn resolve(trace: &mut Trace) {
    if !trace.arguments.has("correlation") {
        return;
    }
    let (categories, mut links) = (GpuCategory::of_labels(trace), std::mem::take(&mut trace.links));
    let mut correlations = trace.arguments.integers("correlation");
    let mut correlation = |span| correlations(trace.spans.file_offset(span));
    let waits = |label| ["Synchronize", "Memcpy"].iter().any(|word| trace.name_of(LabelId::new(label)).contains(word));
    let may_wait: Vec<_> = (0..categories.len()).map(waits).collect();
    for tracks in trace.tracks.chunk_by(|a, b| a.source == b.source) {
        let (mut rank, mut calls, mut activities) = (Rank::default(), Column::default(), Column::default());
        tracks.iter().flat_map(|track| trace.spans.on(track)).for_each(|(id, span)| {
            match categories[span.label.index()] {
                GpuCategory::Call => {
                    calls.extend(correlation(id).map(|correlation| (correlation, id)));
                    rank.waiting_calls.extend(may_wait[span.label.index()].then_some(id));
                }
                GpuCategory::Kernel | GpuCategory::Memory => activities.push((id, correlation(id))),
                GpuCategory::Wait => rank.waits.push(id),
                _ => {}
            }
        });
        rank.match_calls(calls, activities);
        rank.add_launches(trace, &mut links);
        rank.add_waits_of_calls(trace, &mut links);
        rank.add_waits_of_streams(trace, &mut links);
    }
    drop(correlations);
    trace.links = links;
}

fn argument(trace: &Trace, span: SpanId, key: &str) -> Option<i64> {
    trace.arguments.integer(key, trace.spans.file_offset(span))
}

fn sync(trace: &Trace, activity: SpanId, to: SpanId, arrives: Nanos) -> Option<SpanLink> {
    let leaves = trace.spans.get(activity).end();
    let link = SpanLink::new(LinkKind::Sync, (Anchor::Span(activity), leaves), (Anchor::Span(to), arrives));
    (leaves <= arrives).then_some(SpanLink { is_inferred: true, ..link })
}

impl Rank {
    /// Takes the calls and the activities with their correlation ids.
    fn match_calls(&mut self, calls: Column<(i64, SpanId)>, activities: Column<(SpanId, Option<i64>)>) {
        self.calls.reserve(calls.len());
        self.calls.extend(calls.into_rows());
        self.activities.reserve_exact(activities.len());
        activities.into_rows().for_each(|(activity, correlation)| {
            self.activities.push((activity, correlation.and_then(|id| self.calls.get(&id).copied())));
        });
    }

    fn launched(&self) -> impl Iterator<Item = (SpanId, SpanId)> {
        self.activities.iter().filter_map(|&(activity, call)| Some((call?, activity)))
    }

    fn add_launches(&self, trace: &Trace, links: &mut Column<SpanLink>) {
        for_each_in_batches(self.launched(), |(call, activity)| {
            let (during, arrives) = (trace.spans.get(call).range(), trace.spans.get(activity).start);
            let leaves = arrives.clamp(during.start, during.end);
            links.push(SpanLink::new(
                LinkKind::Launch,
                (Anchor::Span(call), leaves),
                (Anchor::Span(activity), arrives),
            ));
        });
    }

    fn add_waits_of_calls(&self, trace: &Trace, links: &mut Column<SpanLink>) {
        let (mut by_end, mut copies) = (None, None);
        for_each_in_batches(&self.waiting_calls, |&call| {
            let span = trace.spans.get(call);
            let activity = if trace.name_of(span.label).ends_with("Synchronize") {
                let by_end: &Vec<_> = by_end.get_or_insert_with(|| self.activities_by_end(trace));
                by_end[..by_end.partition_point(|end| end.0 <= span.end())].last().map(|end| end.1)
            } else {
                copies.get_or_insert_with(|| self.activities_of_waiting_calls())[&call]
            };
            let activity = activity.filter(|&it| trace.spans.get(it).end() > span.start);
            links.extend(activity.and_then(|activity| sync(trace, activity, call, span.end())));
        });
    }

    #[inline(never)]
    fn activities_by_end(&self, trace: &Trace) -> Vec<(Nanos, SpanId)> {
        let mut ends: Vec<_> = self.activities.iter().map(|it| (trace.spans.get(it.0).end(), it.0)).collect();
        ends.order_by_key(|end| end.0);
        ends
    }

    /// Few calls wait, so this map is much smaller than one of all calls.
    #[inline(never)]
    fn activities_of_waiting_calls(&self) -> FxHashMap<SpanId, Option<SpanId>> {
        let mut activities: FxHashMap<_, _> = self.waiting_calls.iter().map(|&call| (call, None)).collect();
        for_each_in_batches(self.launched(), |(call, activity)| {
            activities.entry(call).and_modify(|known| *known = Some(activity));
        });
        activities
    }

    fn add_waits_of_streams(&self, trace: &Trace, links: &mut Column<SpanLink>) {
        if self.waits.is_empty() || !trace.arguments.has("wait_on_stream") {
            return;
        }
        let stream_of = |track: &Track| Some((track.key.pid, trace.names[track.key.tid].parse::<i64>().ok()?));
        let mut by_track = FxHashMap::<TrackId, Vec<_>>::default();
        for (call, activity) in self.launched() {
            by_track.entry(trace.track_id_of(activity)).or_default().push((trace.spans.get(call).start, activity));
        }
        by_track.values_mut().for_each(|launches| launches.order_by_key(|launch| *launch));
        let streams: FxHashMap<_, _> = by_track
            .into_iter()
            .filter_map(|(track, launches)| Some((stream_of(trace.track(track))?, launches)))
            .collect();
        links.extend(self.waits.iter().filter_map(|&wait| {
            let called = |key| Some(trace.spans.get(*self.calls.get(&argument(trace, wait, key)?)?).start);
            let (recorded, asked) = (called("wait_on_cuda_event_record_corr_id")?, called("correlation")?);
            let (device, stream) = stream_of(trace.track_of(wait))?;
            let (other, own) =
                (streams.get(&(device, argument(trace, wait, "wait_on_stream")?))?, streams.get(&(device, stream))?);
            let from = other[..other.partition_point(|launch| launch.0 < recorded)].last()?.1;
            let to = own.get(own.partition_point(|launch| launch.0 <= asked))?.1;
            sync(trace, from, to, trace.spans.get(to).start)
        }));
    }
}
