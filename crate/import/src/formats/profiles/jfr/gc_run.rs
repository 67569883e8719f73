//! Records a JVM's collections as a run, under the names that they have in its GC log.

use tracedrop_trace::{
    Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, NameId, Names, Nanos, Order,
    RotationBoundary, TimeRange,
};

use super::gc_events::{Collection, Collections, Step, StepKind};
use super::process::Process;
use crate::formats::gc_log::generations::Generations;
use crate::formats::gc_log::hotspot::{self, line::label};
use crate::formats::gc_log::phase_paths::PhasePaths;

const RUNTIME: GcRuntime = GcRuntime {
    phases_come_first: false,
    to_record_pauses: "The event jdk.GCPhasePause records them, and is on in the settings `default` and `profile`.",
    to_record_phases: "The events jdk.GCPhasePauseLevel1 to 4 record them for some collectors.",
    to_record_times: "",
    ..hotspot::RUNTIME
};

/// How each collector's name in a recording starts, and its name in a log.
const COLLECTORS: [(&str, &str); 6] = [
    ("G1", "G1"),
    ("Parallel", "Parallel"),
    ("Serial", "Serial"),
    ("Z", "ZGC"),
    ("Shenandoah", "Shenandoah"),
    ("ConcurrentMarkSweep", "CMS"),
];

/// An event with what belongs to it, until all events are in order.
struct Pending {
    event: GcEvent,
    generations: Generations,
    phases: Vec<(NameId, Nanos)>,
}

impl Pending {
    fn new(activity: GcActivity, number: u32, label: GcLabel, range: TimeRange) -> Pending {
        let event = GcEvent::new(activity, number, label, range.start, range.length());
        Pending { event, generations: Generations::default(), phases: Vec::new() }
    }
}

pub fn record(collections: Collections, process: &Process, fragment: &mut Fragment) {
    let (mut pending, mut paths, names) = (Vec::new(), PhasePaths::default(), &mut fragment.names);
    let mut numbers = None;
    for (number, collection) in collections.by_number {
        numbers = Some((numbers.map_or(number as u32, |(first, _)| first), number as u32));
        add_collection(number as u32, collection, &mut pending, &mut paths, names);
    }
    let stall = label(names, "Allocation Stall");
    pending.extend(collections.stalls.into_iter().map(|range| Pending::new(GcActivity::Stall, 0, stall, range)));
    if pending.is_empty() {
        return;
    }
    let collector = COLLECTORS.iter().find(|(start, _)| names[collections.collector].starts_with(start));
    let mut run = GcRun {
        pid: process.pid,
        name: collector.map_or("", |(_, name)| name).to_owned(),
        range: Some(process.range),
        heap_limit: collections.heap_limit,
        is_beside_log: true,
        ..GcRun::new(fragment.source_id, &RUNTIME)
    };
    run.clocks.process_start = process.started.map(|started| started + process.shift);
    // The chunk files of a repository continue each other, as the files of a rotated log do.
    let boundary = RotationBoundary { lines: Some(process.range), numbers, ..RotationBoundary::default() };
    run.boundary = process.started.map(|_| boundary);
    let start = process.range.start;
    run.clocks.note_wall_time(start, start - process.shift, Some(process.zone_minutes));
    // A log has each event where it ends.
    pending.order_by_key(|it| it.event.range().end);
    for (index, Pending { event, generations, phases }) in pending.into_iter().enumerate() {
        run.push_timed(event);
        if event.activity == GcActivity::Pause {
            generations.record(&mut run, index);
        }
        let GcEvent { number, label: GcLabel { mode, .. }, .. } = event;
        run.phases.extend(phases.into_iter().map(|(path, elapsed)| {
            let elapsed_ms = elapsed.0 as f64 / 1e6;
            GcPhase { event: Some(index as u32), number, path, mode, elapsed_ms, cpu_ms: f64::NAN }
        }));
    }
    fragment.gc.push(run);
}

fn add_collection(number: u32, mut gc: Collection, all: &mut Vec<Pending>, paths: &mut PhasePaths, names: &mut Names) {
    let (activity, whole) = whole_label(&gc, names);
    let is_minor = activity == GcActivity::Cycle && whole.mode == Some(GcMode::Young);
    // The sizes go to the pause that does all the work, if there is one.
    let (mut last_pause, mut main_pause, first) = (None, None, all.len());
    gc.steps.order_by_key(|step| (step.range.start, step.kind));
    gc.cpu_times.order_by_key(|&(time, _)| time);
    for Step { kind, range, name } in gc.steps {
        let name = names[name].to_owned();
        match kind {
            StepKind::Concurrent => all.push(Pending::new(GcActivity::Concurrent, number, label(names, &name), range)),
            StepKind::Pause => {
                let mut own = if activity == GcActivity::Pause { whole } else { label(names, &name) };
                if activity == GcActivity::Pause || own.mode == Some(GcMode::Full) {
                    own.cause = if own.cause == NameId::default() { gc.cause } else { own.cause };
                    main_pause = Some(all.len());
                } else if is_minor {
                    own.mode = whole.mode;
                }
                last_pause = Some(all.len());
                all.push(Pending::new(GcActivity::Pause, number, own, range));
                paths.leave_all();
            }
            StepKind::Phase(depth) => {
                let pause = last_pause.map(|index| &mut all[index]).filter(|it| range.start <= it.event.range().end);
                if let Some(pause) = pause {
                    pause.phases.push((paths.enter(names, depth.into(), name.as_bytes()), range.length()));
                }
            }
        }
    }
    let mut cpu_times = gc.cpu_times.into_iter().peekable();
    for pause in all[first..].iter_mut().filter(|it| it.event.activity == GcActivity::Pause) {
        while cpu_times.next_if(|&(time, _)| time < pause.event.start).is_some() {}
        pause.event.cpu = cpu_times.next().map(|(_, cpu)| cpu.into()).unwrap_or_default();
    }
    if let Some(range) = gc.range.filter(|_| main_pause.is_none()) {
        // The sizes around G1's marking are those of other collections, which ran meanwhile.
        main_pause = (activity != GcActivity::Concurrent).then_some(all.len());
        all.push(Pending::new(activity, number, whole, range));
    }
    if let Some(index) = main_pause {
        (all[index].event.heap, all[index].generations) = (gc.heap, gc.generations);
    }
}

/// What a collection is as a whole: one pause, a cycle with short pauses, or the marking of the old generation.
fn whole_label(gc: &Collection, names: &mut Names) -> (GcActivity, GcLabel) {
    let (activity, kind) = match (&names[gc.collector], &names[gc.g1_type]) {
        ("G1Old" | "ConcurrentMarkSweep", _) => return (GcActivity::Concurrent, label(names, "Concurrent Mark Cycle")),
        ("G1New", "Mixed") => (GcActivity::Pause, "Pause Young (Mixed)"),
        ("G1New", "Prepare Mixed") => (GcActivity::Pause, "Pause Young (Prepare Mixed)"),
        ("G1New", "Concurrent Start" | "Initial Mark") => (GcActivity::Pause, "Pause Young (Concurrent Start)"),
        ("G1New", _) => (GcActivity::Pause, "Pause Young (Normal)"),
        ("DefNew" | "ParNew" | "ParallelScavenge", _) => (GcActivity::Pause, "Pause Young"),
        ("G1Full" | "SerialOld" | "ParallelOld", _) => (GcActivity::Pause, "Pause Full"),
        ("ZGC Minor", _) => (GcActivity::Cycle, "Minor Collection"),
        ("ZGC Major", _) => (GcActivity::Cycle, "Major Collection"),
        _ => (GcActivity::Cycle, "Garbage Collection"),
    };
    let name = format!("{kind} ({})", &names[gc.cause]);
    (activity, label(names, &name))
}
