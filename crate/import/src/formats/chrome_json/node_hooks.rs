//! Notes what Node's async hooks show only by their order: which thread runs them, and when JavaScript ran unrecorded.

use tracedrop_trace::{Argument, FileOffset, Fragment, Nanos, TrackId};

use super::event::{Event, Field, Fields};
use crate::parse::json::paths;

const CATEGORY: &[u8] = b"node,node.async_hooks";
/// A request's span in this category begins just before its handler runs.
const HTTP_CATEGORY: &[u8] = b"node,node.http";
/// Less work between two events is not worth noting.
const MIN_WORK: Nanos = Nanos(10_000_000);

#[derive(Default)]
pub struct NodeHooks {
    /// The thread of the first event. That is the main thread, since it has to start any worker.
    main_thread: Option<TrackId>,
    last: Option<Moment>,
}

#[derive(Clone, Copy)]
struct Moment {
    time: Nanos,
    cpu_clock: Option<Nanos>,
    makes_resource: bool,
}

impl NodeHooks {
    #[inline]
    pub fn wants(event: &Event<'_>) -> bool {
        let category = event.get(Field::Cat).bytes;
        category == CATEGORY
            || (category == HTTP_CATEGORY
                && event.phase() == Some(b'b')
                && event.get(Field::Name).bytes == b"http.server.request")
    }

    pub fn note(
        &mut self,
        event: &Event<'_>,
        thread: TrackId,
        time: Nanos,
        offset: FileOffset,
        fragment: &mut Fragment,
    ) {
        let is_begin = event.phase() == Some(b'b');
        if *self.main_thread.get_or_insert(thread) != thread {
            if is_begin {
                let tid = fragment.names.intern_bytes(&event.get(Field::Tid).text());
                fragment.arguments.add(Argument::WORKER, offset, Argument::Text(tid));
            }
            return;
        }
        let makes_resource = is_begin && !event.get(Field::Name).bytes.ends_with(b"_CALLBACK");
        let now = Moment { time, cpu_clock: event.microseconds(Field::Tts), makes_resource };
        if let Some(last) = self.last.replace(now)
            && is_begin
            && time - last.time >= MIN_WORK
            && let Some(work) = work_between(last, now, event).filter(|&work| work >= MIN_WORK)
        {
            fragment.arguments.add(Argument::WORK_BEFORE, offset, Argument::Number(work.0 as f64));
        }
    }
}

/// Node records no callback around a request handler or the main script, so their length is inferred.
fn work_between(last: Moment, now: Moment, event: &Event<'_>) -> Option<Nanos> {
    let elapsed = now.time - last.time;
    let context = paths::find(event.get(Field::Args), b"data.executionAsyncId");
    // JavaScript made both resources, and no callback began or ended between them.
    if last.makes_resource && now.makes_resource && context.is_some_and(|id| id.bytes != b"0") {
        return Some(elapsed);
    }
    let cpu = now.cpu_clock? - last.cpu_clock?;
    Some(if last.makes_resource && cpu.0 >= elapsed.0 / 2 { elapsed } else { cpu.min(elapsed) })
}
