//! `viztracer --log_async` gives each of asyncio's tasks a track, although all tasks run on their event loop's thread.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Trace, Track, TrackId, TrackKind};

/// The thread that runs each task. This is taken to be the first thread of the task's process.
pub fn threads_of_tasks(trace: &Trace) -> FxHashMap<TrackId, TrackId> {
    let name = |track: &Track| &trace.names[track.name.unwrap_or_default()];
    let has_default_name =
        |track: &Track| name(track).strip_prefix("Task-").is_some_and(|it| it.parse::<u32>().is_ok());
    let threads = || trace.tracks_of(TrackKind::Thread);
    if !threads().any(|(_, track)| has_default_name(track)) {
        return FxHashMap::default();
    }
    // A task may have any name, but its id is its address, which is aligned.
    let is_aligned = |track: &Track| trace.names[track.key.tid].parse::<u64>().is_ok_and(|tid| tid % 16 == 0);
    // A thread's id may be aligned too, but a thread's first function is a `run` method, or is in Python's threading.py.
    let starts_as_thread = |track: &Track| {
        let first = trace.spans.on(track).next().map_or("", |(_, span)| trace.name_of(span.label));
        first.contains("threading.py") || first.contains(".run (") || name(track).contains("Thread")
    };
    let is_task = |track: &Track| has_default_name(track) || (is_aligned(track) && !starts_as_thread(track));
    let firsts = threads().filter(|(_, track)| track.key.tid == track.key.pid);
    let firsts: FxHashMap<_, _> = firsts.map(|(id, track)| ((track.source, track.key.pid), id)).collect();
    let tasks = threads().filter(|(_, track)| is_task(track) && track.key.tid != track.key.pid);
    tasks.filter_map(|(id, task)| Some((id, *firsts.get(&(task.source, task.key.pid))?))).collect()
}
