//! Binds flow events to spans, and joins the events of each flow.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::storage::sort::sorted;
use crate::{Anchor, Binding, FileOffset, FlowEvent, FlowPhase, LinkKind, Nanos, Order, ProblemKind, SpanId, SpanLink};
use crate::{Column, SourceId, TimeRange, Trace, TrackId, partition_near};

const NO_SPAN: ProblemKind =
    ProblemKind::repaired("flow_no_span", "Flow events lie in no span of their thread, so they make no link.");
const NO_START: ProblemKind = ProblemKind::repaired(
    "flow_no_start",
    "Flows go on or end without a start, which may lie before the recording. They make no link.",
);
const BACKWARDS: ProblemKind =
    ProblemKind::repaired("backward_link", "Links arrive before they leave. No critical path follows them.");

/// What a flow event lies in, and when that started.
type Bound = (Nanos, Anchor);

/// The event that the next event of its flow links from.
struct Source {
    flow: (SourceId, u64),
    time: Nanos,
    bound: Bound,
}

#[inline(never)]
pub fn resolve(trace: &mut Trace, begins_by_end: &[(FileOffset, FileOffset)]) {
    let (events, mut records) = (std::mem::take(&mut trace.flow_events), Vec::new());
    if events.is_empty() {
        return;
    }
    let own_record = |event: &FlowEvent| {
        let position = begins_by_end.binary_search_by_key(&event.file_offset, |&(end, _)| end);
        position.map_or(event.file_offset, |position| begins_by_end[position].1)
    };
    events.iter().filter(|event| event.binding == Binding::Own).for_each(|event| records.push(own_record(event)));
    let mut threads = Threads::new(trace, records.len() < events.len());
    let owners = anchors_of_records(trace, records.into_iter());

    // The table holds only positions, so that it stays in the processor's cache. Most flows have two events.
    let (mut sources, mut positions) = (Column::<Source>::default(), HashTable::<u32>::with_capacity(events.len() / 2));
    let groups: Vec<_> = trace.sources.iter().map(|source| source.group).collect();
    sorted(events.into_blocks().collect(), FlowEvent::order).for_each(|event| {
        let bound = match event.binding {
            Binding::Enclosing(thread) => threads.enclosing(trace, thread, event.time),
            Binding::Next(thread) => threads.next(trace, thread, event.time),
            Binding::Own => owners[&own_record(&event)].and_then(|it| Some((it.label_and_start(trace)?.1, it))),
        };
        let flow = (groups[event.file_offset.source().index()], event.id);
        let hash = FxBuildHasher.hash_one(flow);
        let entry = positions.find_entry(hash, |&known| sources[known as usize].flow == flow).ok();
        let Some(bound) = bound else {
            trace.problems.record(&NO_SPAN, event.file_offset);
            entry.filter(|_| event.phase == FlowPhase::Start).map(|entry| entry.remove());
            return;
        };
        let own = Source { flow, time: event.time, bound };
        match (event.phase, entry) {
            (FlowPhase::Start | FlowPhase::StartOrStep, None) => {
                let hash_of = |&known: &u32| FxBuildHasher.hash_one(sources[known as usize].flow);
                positions.insert_unique(hash, sources.len() as u32, hash_of);
                sources.push(own);
            }
            (FlowPhase::Step | FlowPhase::Finish, None) => trace.problems.record(&NO_START, event.file_offset),
            (FlowPhase::Terminate, None) => {}
            (phase, Some(entry)) => {
                let source = &mut sources[*entry.get() as usize];
                if phase != FlowPhase::Start {
                    add_link(trace, source, bound, &event);
                }
                match phase {
                    FlowPhase::Finish => {}
                    FlowPhase::Terminate => drop(entry.remove()),
                    FlowPhase::Start | FlowPhase::Step | FlowPhase::StartOrStep => *source = own,
                }
            }
        }
    });
}

#[inline]
fn add_link(trace: &mut Trace, source: &Source, (start, to): Bound, event: &FlowEvent) {
    let (posted, (source_start, from)) = (source.time, source.bound);
    let (leaves, arrives) = match (event.binding, from) {
        (Binding::Own, Anchor::Span(source)) => (trace.spans.get(source).end().min(start), start),
        (Binding::Own, Anchor::Unfinished(_)) => (start, start),
        (Binding::Own, _) => (posted.min(start), start),
        // A target that was already running waited inside.
        _ => (posted, if posted <= start { start } else { event.time }),
    };
    if source_start > leaves {
        trace.problems.record(&BACKWARDS, event.file_offset);
    }
    trace.links.push(SpanLink::new(LinkKind::Flow, (from, leaves), (to, arrives)));
}

/// The span or the instant that each of some records opens.
fn anchors_of_records(
    trace: &Trace,
    records: impl Iterator<Item = FileOffset>,
) -> FxHashMap<FileOffset, Option<Anchor>> {
    let mut anchors: FxHashMap<_, _> = records.map(|record| (record, None)).collect();
    if !anchors.is_empty() {
        let spans = (0..trace.spans.len()).map(SpanId::new).map(|id| (trace.spans.file_offset(id), Anchor::Span(id)));
        let instants = trace.instants.iter().zip(0..).map(|(it, row)| (it.file_offset, Anchor::Instant(row)));
        let unfinished = trace.unfinished.iter().zip(0..).map(|(it, row)| (it.file_offset, Anchor::Unfinished(row)));
        spans.chain(instants).chain(unfinished).for_each(|(record, anchor)| {
            anchors.entry(record).and_modify(|known| *known = Some(anchor));
        });
    }
    anchors
}

/// Finds spans by time. The times that it is asked for never go back, so each thread is passed over once.
struct Threads(Vec<Thread>);

#[derive(Default)]
struct Thread {
    /// The first row that has not been passed.
    next_row: usize,
    /// The spans that have started and may not have ended, in the order of their rows.
    open: Vec<(TimeRange, SpanId)>,
    instants: Points,
    unfinished: Points,
}

/// Instants, or the starts of unfinished spans, in order.
#[derive(Default)]
struct Points {
    all: Vec<Bound>,
    /// How many lie at or before the latest time that was asked for.
    passed: usize,
}

impl Points {
    #[inline(always)]
    fn last_until(&mut self, time: Nanos) -> Option<Bound> {
        while self.all.get(self.passed).is_some_and(|point| point.0 <= time) {
            self.passed += 1;
        }
        self.all[..self.passed].last().copied()
    }

    fn first_from(&self, time: Nanos) -> Option<Bound> {
        self.all.get(partition_near(&self.all, &mut { self.passed }, |point| point.0 < time)).copied()
    }
}

impl Threads {
    fn new(trace: &Trace, is_needed: bool) -> Threads {
        let tracks = trace.tracks.iter().filter(|_| is_needed);
        let mut threads: Vec<_> =
            tracks.map(|track| Thread { next_row: track.spans.start, ..Thread::default() }).collect();
        trace.instants.iter().zip(0..).filter(|_| is_needed).for_each(|(it, row)| {
            threads[it.track.index()].instants.all.push((it.time, Anchor::Instant(row)));
        });
        for (it, row) in trace.unfinished.iter().zip(0..).filter(|_| is_needed) {
            threads[it.track.index()].unfinished.all.push((it.time, Anchor::Unfinished(row)));
        }
        let file_offset = |anchor| match anchor {
            Anchor::Instant(row) => Some(trace.instants[row as usize].file_offset),
            Anchor::Unfinished(row) => Some(trace.unfinished[row as usize].file_offset),
            _ => None,
        };
        for points in threads.iter_mut().flat_map(|thread| [&mut thread.instants, &mut thread.unfinished]) {
            points.all.order_by(|a, b| a.0.cmp(&b.0).then_with(|| file_offset(a.1).cmp(&file_offset(b.1))));
        }
        Threads(threads)
    }

    /// Of all that hold the time, at either end too, the one that started last. The shortest wins a tie.
    fn enclosing(&mut self, trace: &Trace, track: TrackId, time: Nanos) -> Option<Bound> {
        let (thread, spans) = (&mut self.0[track.index()], &trace.spans);
        while thread.next_row < trace.track(track).spans.end
            && let span = spans.get(SpanId::new(thread.next_row))
            && span.start <= time
        {
            if span.end() >= time {
                while thread.open.pop_if(|open| open.0.end < time).is_some() {}
                thread.open.push((span.range(), SpanId::new(thread.next_row)));
            }
            thread.next_row += 1;
        }
        while thread.open.pop_if(|open| open.0.end < time).is_some() {}
        let span = thread.open.last().map(|&(range, id)| (range.start, Anchor::Span(id)));
        if let Some(instant) = thread.instants.last_until(time).filter(|instant| instant.0 == time) {
            return Some(instant);
        }
        match (thread.unfinished.last_until(time), span) {
            (Some(unfinished), Some(span)) if unfinished.0 > span.0 => Some(unfinished),
            (unfinished, span) => span.or(unfinished),
        }
    }

    /// The first that starts at the time or later. The outermost wins a tie.
    #[inline(never)]
    fn next(&self, trace: &Trace, track: TrackId, time: Nanos) -> Option<Bound> {
        let (thread, rows) = (&self.0[track.index()], trace.track(track).spans.clone());
        let span = Some(trace.spans.first_from(rows.clone(), time)).filter(|&row| row < rows.end).map(SpanId::new);
        let span = span.map(|id| (trace.spans.get(id).start, Anchor::Span(id)));
        let candidates = [thread.unfinished.first_from(time), span, thread.instants.first_from(time)];
        candidates.into_iter().flatten().min_by_key(|candidate| candidate.0)
    }
}
