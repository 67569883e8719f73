//! What assembling does to the rows of each table.

use tracedrop_trace::{
    Fragment, GcActivity, GcEvent, GcLabel, GcRun, GcRuntime, IoCall, IoLog, IoRoute, Message, MpiLog, Nanos, SourceId,
    Switch, TimeRange, TrackKind, assemble,
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "test",
    cpu_meaning: "",
    cpu_error: Nanos::ZERO,
    phases_come_first: false,
    capacity_follows_use: false,
    splits_requests: false,
    to_record_pauses: "",
    to_record_phases: "",
    to_record_times: "",
};

/// A file that starts at `start`, with one row per table. The rows come 1, 2, 3 and so on nanoseconds later.
fn one_row_per_table(index: usize, start: i64) -> Fragment {
    let (source, text, at) = (SourceId::new(index), format!("of {index}"), |offset| Nanos(start + offset));
    let mut fragment = Fragment::new(source, "test");
    let (thread, label) = (fragment.thread_by_text("1", &text), fragment.label(&text, ""));
    let (name, file_offset) = (fragment.names.intern(&text), fragment.file_offset(0));
    fragment.span(thread, label, at(0), Nanos(100), None, file_offset);
    fragment.instant(thread, label, at(1), file_offset);
    fragment.unfinished(thread, label, at(2), file_offset);
    fragment.counter_value(thread, name, name, at(3), 1.0);
    fragment.event(name, Some(at(4)));
    let (cpu, old_priority, new_priority) = Default::default();
    let (time, old, new) = (at(5), thread, thread);
    fragment.switches.push(Switch {
        time,
        old,
        new,
        cpu,
        old_priority,
        new_priority,
        departure: tracedrop_trace::Departure::Asleep,
    });
    let routes = vec![IoRoute { thread, label, error: name, read: None, written: None }];
    fragment.io.push(IoLog { source, routes, has_times: true, ..IoLog::default() });
    let io = &mut fragment.io[0];
    io.calls.push(IoCall { range: TimeRange::at(at(6)), bytes: 0, route: 0 });
    fragment.mpi.push(MpiLog { source, states: vec![name], ..MpiLog::default() });
    let mpi = &mut fragment.mpi[0];
    mpi.messages.push(Message { time: at(7), sender: 0, receiver: 1, bytes: 0 });
    let mut run = GcRun::new(source, &RUNTIME);
    run.push_timed(GcEvent::new(GcActivity::Pause, 1, GcLabel { name, ..GcLabel::default() }, at(8), Nanos(1)));
    fragment.gc.push(run);
    fragment
}

#[test]
fn every_table_gets_the_ids_of_the_trace_and_the_origin_of_its_file() {
    let trace = assemble(vec![one_row_per_table(0, 1_000), one_row_per_table(1, 70_000)]);
    for file in 0..2 {
        let (instant, unfinished, switch) = (trace.instants[file], trace.unfinished[file], trace.switches[file]);
        let (counter, io, pause) = (&trace.counters[file], &trace.io[file], trace.gc[file].events.get(0));
        let rows = [
            (instant.time, trace.labels[instant.label].name),
            (unfinished.time, trace.track(unfinished.track).key.tid),
            (counter.samples[0].0, counter.series),
            (trace.events[file].times.get(0), trace.events[file].name),
            (switch.time, trace.track(switch.old).key.tid),
            (io.calls.get(0).range.end, io.routes[0].error),
            (trace.mpi[file].messages[0].time, trace.mpi[file].states[0]),
            (pause.start, pause.label.name),
        ];
        for ((time, name), offset) in rows.into_iter().zip(1..) {
            assert_eq!((time, &trace.names[name]), (Nanos(offset), &*format!("of {file}")));
        }
    }
}

#[test]
fn only_the_track_of_a_gc_run_holds_gc_pauses() {
    let trace = assemble(vec![one_row_per_table(0, 0)]);
    let tracks: Vec<_> = trace.tracks.iter().map(|track| (track.key.kind, track.is_gc_pauses)).collect();
    assert_eq!(tracks, [(TrackKind::Thread, false), (TrackKind::Thread, true)]);
}

/// A GC log whose pauses have these starts and durations.
fn pauses(index: usize, times: &[(i64, i64)]) -> Fragment {
    let mut fragment = Fragment::new(SourceId::new(index), "test");
    let mut run = GcRun::new(fragment.source_id, &RUNTIME);
    for (&(start, duration), number) in times.iter().zip(1..) {
        run.push_timed(GcEvent::new(GcActivity::Pause, number, GcLabel::default(), Nanos(start), Nanos(duration)));
    }
    fragment.gc.push(run);
    fragment
}

fn span_times(fragments: Vec<Fragment>) -> Vec<(i64, i64)> {
    let trace = assemble(fragments);
    trace.spans.rows(0..trace.spans.len()).map(|(_, span)| (span.start.0, span.duration.0)).collect()
}

#[test]
fn pauses_become_the_same_spans_alone_and_beside_other_files() {
    // Enough pauses to fill several packed blocks. The last one seems to overlap the one before.
    let times: Vec<_> = (0..2000).map(|n| (700 + 10 * n, 1 + n % 5)).chain([(20_692, 6)]).collect();
    let expected: Vec<_> = (0..2000).map(|n| (10 * n, 1 + n % 5)).chain([(19_995, 6)]).collect();
    assert_eq!(span_times(vec![pauses(0, &times)]), expected);
    assert_eq!(assemble(vec![pauses(0, &times)]).duration, Nanos(20_001));
    assert_eq!(span_times(vec![pauses(0, &times), pauses(1, &[(9, 3)])]), [&expected[..], &[(0, 3)]].concat());
    assert_eq!(span_times(vec![one_row_per_table(0, 0), pauses(1, &times)])[2..], expected);
}

#[test]
fn a_pause_that_is_moved_still_ends_within_the_limit_of_times() {
    let start = Nanos::LIMIT.0 - 10;
    assert_eq!(span_times(vec![pauses(0, &[(start, 8), (start + 5, 5)])]), [(0, 8), (8, 2)]);
}
