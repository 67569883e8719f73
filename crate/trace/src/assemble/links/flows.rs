//! Binds flow events to spans, and joins the events of each flow.

use rustc_hash::FxHashMap;

use crate::{Anchor, Binding, FileOffset, FlowEvent, FlowPhase, LinkKind, Nanos, Order, ProblemKind, SpanId, SpanLink};
use crate::{Trace, TrackId, for_each_in_batches};

const NO_SPAN: ProblemKind =
    ProblemKind::repaired("flow_no_span", "Flow events lie in no span of their thread, so they make no link.");
const NO_START: ProblemKind = ProblemKind::repaired(
    "flow_no_start",
    "Flows go on or end without a start, which may lie before the recording. They make no link.",
);
const BACKWARDS: ProblemKind =
    ProblemKind::repaired("backward_link", "Links arrive before they leave. No critical path follows them.");

pub fn resolve(trace: &mut Trace, begins_by_end: &[(FileOffset, FileOffset)]) {
    if trace.flow_events.is_empty() {
        return;
    }
    let (mut events, mut records, mut start_count) = (Vec::with_capacity(trace.flow_events.len()), Vec::new(), 0);
    let own_record = |event: &FlowEvent| {
        let position = begins_by_end.binary_search_by_key(&event.file_offset, |&(end, _)| end);
        position.map_or(event.file_offset, |position| begins_by_end[position].1)
    };
    std::mem::take(&mut trace.flow_events).into_rows().for_each(|event| {
        if event.binding == Binding::Own {
            records.push(own_record(&event));
        }
        start_count += usize::from(event.phase == FlowPhase::Start);
        events.push(event);
    });
    let mut threads = Threads::new(trace, records.len() < events.len());
    let owners = anchors_of_records(trace, records.into_iter());
    // A stable sort is quick on events that are nearly in order, and keeps the file's order among equals.
    events.sort_by_key(|event| (event.time, event.phase.min(FlowPhase::Finish)));

    let mut sources = FxHashMap::<_, (Anchor, Nanos)>::with_capacity_and_hasher(start_count, Default::default());
    for_each_in_batches(events, |event| {
        let key = (trace.sources[event.file_offset.source().index()].group, event.id);
        let anchor = match event.binding {
            Binding::Enclosing(thread) => threads.enclosing(trace, thread, event.time),
            Binding::Next(thread) => threads.next(trace, thread, event.time),
            Binding::Own => owners[&own_record(&event)],
        };
        let Some(anchor) = anchor else {
            trace.problems.record(&NO_SPAN, event.file_offset);
            if event.phase == FlowPhase::Start {
                sources.remove(&key);
            }
            return;
        };
        let source = match event.phase {
            FlowPhase::Start | FlowPhase::StartOrStep => sources.insert(key, (anchor, event.time)),
            FlowPhase::Step => sources.get_mut(&key).map(|source| std::mem::replace(source, (anchor, event.time))),
            FlowPhase::Finish => sources.get(&key).copied(),
            FlowPhase::Terminate => sources.remove(&key),
        };
        match (event.phase, source) {
            (FlowPhase::Step | FlowPhase::Finish, None) => trace.problems.record(&NO_START, event.file_offset),
            (FlowPhase::Start, _) | (_, None) => {}
            (_, Some(source)) => add_link(trace, source, anchor, &event),
        }
    });
}

fn add_link(trace: &mut Trace, (from, posted): (Anchor, Nanos), to: Anchor, event: &FlowEvent) {
    let start = to.label_and_start(trace).map_or(event.time, |(_, start)| start);
    let (leaves, arrives) = match (event.binding, from) {
        (Binding::Own, Anchor::Span(source)) => (trace.spans.get(source).end().min(start), start),
        (Binding::Own, Anchor::Unfinished(_)) => (start, start),
        (Binding::Own, _) => (posted.min(start), start),
        // A target that was already running waited inside.
        _ => (posted, if posted <= start { start } else { event.time }),
    };
    if from.label_and_start(trace).is_some_and(|(_, start)| start > leaves) {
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
    open: Vec<SpanId>,
    instants: Vec<(Nanos, FileOffset, Anchor)>,
    unfinished: Vec<(Nanos, FileOffset, Anchor)>,
}

impl Threads {
    fn new(trace: &Trace, is_needed: bool) -> Threads {
        let tracks = trace.tracks.iter().filter(|_| is_needed);
        let mut threads: Vec<_> =
            tracks.map(|track| Thread { next_row: track.spans.start, ..Thread::default() }).collect();
        for (it, row) in trace.instants.iter().zip(0..).filter(|_| is_needed) {
            threads[it.track.index()].instants.push((it.time, it.file_offset, Anchor::Instant(row)));
        }
        for (it, row) in trace.unfinished.iter().zip(0..).filter(|_| is_needed) {
            threads[it.track.index()].unfinished.push((it.time, it.file_offset, Anchor::Unfinished(row)));
        }
        for points in threads.iter_mut().flat_map(|thread| [&mut thread.instants, &mut thread.unfinished]) {
            points.order_by_key(|point| (point.0, point.1));
        }
        Threads(threads)
    }

    /// Of all that hold the time, at either end too, the one that started last. The shortest wins a tie.
    fn enclosing(&mut self, trace: &Trace, track: TrackId, time: Nanos) -> Option<Anchor> {
        let (thread, spans) = (&mut self.0[track.index()], &trace.spans);
        while thread.next_row < trace.track(track).spans.end && spans.get(SpanId::new(thread.next_row)).start <= time {
            while thread.open.pop_if(|id| spans.get(*id).end() < time).is_some() {}
            thread.open.push(SpanId::new(thread.next_row));
            thread.next_row += 1;
        }
        while thread.open.pop_if(|id| spans.get(*id).end() < time).is_some() {}
        let last = |points: &[(Nanos, FileOffset, Anchor)]| {
            points[..points.partition_point(|point| point.0 <= time)].last().map(|point| (point.0, point.2))
        };
        let span = thread.open.last().map(|&id| (spans.get(id).start, Anchor::Span(id)));
        let candidates = [last(&thread.unfinished), span, last(&thread.instants).filter(|instant| instant.0 == time)];
        candidates.into_iter().flatten().max_by_key(|candidate| candidate.0).map(|candidate| candidate.1)
    }

    /// The first that starts at the time or later. The outermost wins a tie.
    fn next(&self, trace: &Trace, track: TrackId, time: Nanos) -> Option<Anchor> {
        let (thread, rows) = (&self.0[track.index()], trace.track(track).spans.clone());
        let first = |points: &[(Nanos, FileOffset, Anchor)]| {
            points.get(points.partition_point(|point| point.0 < time)).map(|point| (point.0, point.2))
        };
        let span = Some(trace.spans.first_from(rows.clone(), time)).filter(|&row| row < rows.end).map(SpanId::new);
        let span = span.map(|id| (trace.spans.get(id).start, Anchor::Span(id)));
        let candidates = [first(&thread.unfinished), span, first(&thread.instants)];
        candidates.into_iter().flatten().min_by_key(|candidate| candidate.0).map(|candidate| candidate.1)
    }
}
