//! Joins the spans of Node's main thread and its callbacks, which are async spans, into turns of the event loop.

use tracedrop_trace::{Argument, LabelId, Nanos, Order, SpanId, TimeRange, TrackId, TrackKind};

use super::{MainThreads, Task};
use crate::Context;
use crate::producers::chromium::Activity;
use crate::producers::node;

/// A microtask that starts this soon after other work belongs to the turn of that work.
const MAX_GAP: Nanos = Nanos(1_000_000);

#[derive(Clone, Copy, PartialEq)]
enum Hook {
    Microtask,
    /// A callback that loading modules may cause.
    Loader,
    Event,
    SyncFunction(&'static str),
    /// JavaScript runs outside the recorded callbacks, as a request handler does.
    Inferred,
}

/// A callback, inferred work, or the moment at which a synchronous function starts.
struct Call {
    range: TimeRange,
    span: Option<SpanId>,
    hook: Hook,
}

pub struct Turns<'a> {
    context: Context<'a>,
    thread: TrackId,
    /// The calls that are in no turn yet, the latest first.
    calls: Vec<Call>,
    /// When the loop serves its first event. `None` if the trace has no callbacks.
    first_event: Option<Nanos>,
    turn: Option<Task>,
    /// When the last inferred work ends. The callback that follows at once tells what started that work.
    inferred_end: Option<Nanos>,
}

impl<'a> Turns<'a> {
    pub fn new(context: Context<'a>, thread: TrackId) -> Turns<'a> {
        let (trace, own) = (context.trace, context.trace.track(thread));
        let hook = |label| {
            let name = trace.name_of(LabelId::new(label));
            match node::callback_of(name) {
                Some(resource) if node::is_microtask(resource) => Some(Hook::Microtask),
                Some(resource) if node::is_used_by_loader(resource) => Some(Hook::Loader),
                Some(_) => Some(Hook::Event),
                None => node::sync_function(name)
                    .filter(|_| trace.names.find(&format!("{name}_CALLBACK")).is_none())
                    .map(Hook::SyncFunction),
            }
        };
        let hooks: Vec<_> = (0..trace.labels.all().len()).map(hook).collect();
        let mut calls = Vec::new();
        let mut add = |label: LabelId, range: TimeRange, span: Option<SpanId>, file_offset| {
            if let Some(work) = trace.arguments.number(Argument::WORK_BEFORE, file_offset) {
                let range = TimeRange { start: range.start - Nanos(work as i64), end: range.start };
                calls.push(Call { range, span: None, hook: Hook::Inferred });
            }
            if let Some(hook) = hooks[label.index()]
                && trace.arguments.get(Argument::WORKER, file_offset).is_none()
            {
                match hook {
                    Hook::SyncFunction(_) => calls.push(Call { range: TimeRange::at(range.start), span: None, hook }),
                    _ if span.is_some() => calls.push(Call { range, span, hook }),
                    _ => {}
                }
            }
        };
        for (id, track) in trace.tracks_of(TrackKind::Async).filter(|(_, track)| track.source == own.source) {
            trace.spans.on(track).for_each(|(id, it)| add(it.label, it.range(), Some(id), trace.spans.file_offset(id)));
            for begin in trace.unfinished.iter().filter(|begin| begin.track == id) {
                add(begin.label, TimeRange::at(begin.time), None, begin.file_offset);
            }
        }
        let events = calls.iter().filter(|call| call.hook == Hook::Event).map(|call| call.range.start);
        let is_loop = |label| matches!(trace.name_of(label), "RunTimers" | "CheckImmediate");
        let first_phase = trace.spans.on(own).find(|(_, span)| is_loop(span.label)).map(|(_, span)| span.start);
        let last_resort = calls.iter().any(|call| call.span.is_some()).then_some(trace.duration);
        let first_event = events.min().or(first_phase).or(last_resort);
        calls.retain_mut(|call| context.range.clip(call.range).map(|inside| call.range = inside).is_some());
        calls.order_by_key(|call| (-call.range.start.0, call.range.end));
        Turns { context, thread, calls, first_event, turn: None, inferred_end: None }
    }

    /// Takes the thread's outermost spans in their order.
    pub fn add(&mut self, task: Task, all: &mut MainThreads) {
        self.add_calls(task.range.start, all);
        self.join(Task { cpu_share: 1.0, ..task }, Nanos::ZERO, all);
    }

    pub fn finish(mut self, all: &mut MainThreads) {
        self.add_calls(self.context.range.end, all);
        self.close(all);
        all.has_callbacks |= self.first_event.is_some();
    }

    fn add_calls(&mut self, until: Nanos, all: &mut MainThreads) {
        while let Some(Call { range, span, hook }) = self.calls.pop_if(|call| call.range.start <= until) {
            if hook == Hook::Inferred {
                self.join(Task::new(self.thread, None, range), Nanos::ZERO, all);
                self.inferred_end = Some(range.end);
            } else if span.is_some() {
                let follows_inferred = self.turn.as_ref().is_some_and(|turn| Some(turn.range.end) == self.inferred_end);
                let gap = if hook == Hook::Microtask || follows_inferred { MAX_GAP } else { Nanos::ZERO };
                self.join(Task { callback: span, ..Task::new(self.thread, span, range) }, gap, all);
            } else if let (Hook::SyncFunction(name), Some(turn)) = (hook, &mut self.turn)
                && turn.range.contains(range.start)
            {
                turn.sync_function = Some(name);
            }
        }
    }

    fn join(&mut self, part: Task, gap: Nanos, all: &mut MainThreads) {
        let trace = self.context.trace;
        let Some(turn) = self.turn.as_mut().filter(|turn| part.range.start - turn.range.end < gap) else {
            self.close(all);
            self.turn = Some(part);
            return;
        };
        turn.range = turn.range.union(part.range);
        turn.times.add(&part.times);
        let length = |span: Option<SpanId>| span.map(|span| trace.spans.get(span).duration);
        if length(part.span) > length(turn.span) {
            turn.span = part.span;
        }
        let rank = |callback: Option<SpanId>| {
            let span = trace.spans.get(callback?);
            Some((!node::is_microtask(node::callback_of(trace.name_of(span.label))?), span.duration))
        };
        if part.callback.is_some() && rank(part.callback) > rank(turn.callback) {
            turn.callback = part.callback;
        }
    }

    fn close(&mut self, all: &mut MainThreads) {
        if let Some(mut turn) = self.turn.take() {
            // What no span of the thread covers is the code of the callbacks.
            turn.times.0[Activity::Script as usize] += i128::from(turn.range.length().0) - turn.times.sum();
            turn.is_start_up = self.first_event.is_some_and(|first| turn.range.end <= first);
            all.add(self.context, turn);
        }
    }
}
