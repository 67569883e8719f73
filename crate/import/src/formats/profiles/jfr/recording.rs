//! Gathers the events of one chunk after another into a fragment.

use rustc_hash::FxHashSet;
use tracedrop_trace::{
    Clock, Fragment, JVM_EXCEPTIONS, JVM_LOAD, JVM_THREADS, LOST_UNCOUNTED_EVENTS, Measure, MeasureKind, Nanos, Order,
    ProblemKind, SampledRuntime, Unit,
};

use super::chunk::{CHECKPOINT, Chunk, Value};
use super::encoding::{next_event, string};
use super::gc_events::{Collections, GcEventType};
use super::gc_run;
use super::measures::{BEST_MEASURE, LOCK_PARK, MEASURED_EVENTS, PARK};
use super::process::Process;
use super::samples::{Layout, Samples};
use super::thread_dump::ThreadDump;
use crate::formats::profiles::builder::ProfileBuilder;

const INCOMPLETE_EVENTS: ProblemKind =
    ProblemKind::skipped("Events lack a field or their stack, or have an impossible value, and were skipped.");
const REPEATED_CHUNK: ProblemKind =
    ProblemKind::repaired("repeated_chunk", "The file holds some chunks of a recording twice. They count once.");
const LOST_SAMPLES: ProblemKind = ProblemKind::lost(
    "lost_samples",
    "dropped samples",
    "The JVM dropped samples of CPU time because a thread's queue was full, so the total is too low. \
     Record again with a longer period in jdk.CPUTimeSample#throttle.",
)
.counting(Unit::Event);

const LOAD: &str = "CPU load (% of machine)";
/// A measure with fewer samples shows nothing.
const MIN_SAMPLES: usize = 30;

/// Events that say something about the recording. No other event is decoded, so no secret in one can reach a report.
#[derive(Clone, Copy)]
enum Context {
    Setting,
    CpuLoad,
    CpuCount,
    Exceptions,
    ThreadCount,
    DataLoss,
    LostSamples,
}

/// What is done with the events of one type.
#[derive(Clone, Copy)]
struct Uses {
    layout: Option<Layout>,
    gc: Option<GcEventType>,
    context: Option<Context>,
    is_thread_dump: bool,
}

pub struct Recording {
    pub fragment: Fragment,
    profile: ProfileBuilder,
    /// The JVM of the last chunk.
    current: Option<(Process, Collections)>,
    /// The latest dump of that JVM.
    dump: Option<ThreadDump>,
    /// The start of each whole chunk on both of its clocks, and its size. Two dumps of one recording may be put into one file.
    chunks: FxHashSet<(Nanos, u64, u64)>,
}

impl Recording {
    pub fn new(mut fragment: Fragment) -> Recording {
        let mut profile = ProfileBuilder::new(SampledRuntime::Jvm);
        for event in MEASURED_EVENTS {
            let index = profile.measure(fragment.names.intern(event.measure), event.weight.unit(), event.kind);
            if event.measure == BEST_MEASURE {
                profile.table.default_measure = index;
            }
        }
        fragment.source.clock = Clock::Wall(Nanos::ZERO);
        Recording { fragment, profile, current: None, dump: None, chunks: FxHashSet::default() }
    }

    /// The chunk starts `offset` bytes into the file.
    pub fn add(&mut self, chunk: &Chunk<'_>, offset: u64) {
        if !chunk.is_damaged && !self.chunks.insert((chunk.header.start, chunk.header.start_ticks, chunk.header.size)) {
            return self.fragment.problems.record(&REPEATED_CHUNK, self.fragment.file_offset(offset));
        }
        let next = Process::of(chunk, &mut self.fragment);
        if !self.current.as_ref().is_some_and(|(process, _)| process.goes_on_in(&next)) {
            self.end_process();
        }
        let Recording { fragment, profile, current, dump, .. } = self;
        let (process, collections) = current.get_or_insert_with(|| (next, Collections::default()));
        process.cover(chunk.header);
        [process.range.start, process.range.end].into_iter().for_each(|time| fragment.cover(time));
        let uses = chunk.types.classes.iter().map(|class| {
            let measured = MEASURED_EVENTS.iter().find(|it| it.event == class.name && !it.event.is_empty());
            Uses {
                layout: measured.map(|event| Layout::new(event, class, profile, &mut fragment.names)),
                gc: GcEventType::of(&class.name),
                context: context(&class.name),
                is_thread_dump: class.name == "jdk.ThreadDump",
            }
        });
        let uses: Vec<_> = uses.collect();
        let (mut rest, mut samples, mut skipped) = (chunk.events, Samples::default(), 0);
        while let Some((id, bytes)) = next_event(&mut rest) {
            if id <= CHECKPOINT {
                continue;
            }
            let event = Value { chunk, class: chunk.types.index(id), bytes };
            let (uses, names) = (&uses[event.class], &mut fragment.names);
            let mut is_whole = event.class != 0;
            if let Some(layout) = &uses.layout {
                is_whole &= samples.add(event, layout, process, profile, names).is_some();
            }
            if let Some(kind) = uses.gc {
                is_whole &= collections.add(kind, event, process, names).is_some();
            }
            if let Some(kind) = uses.context {
                add_context(kind, event, process, fragment);
            }
            if uses.is_thread_dump {
                *dump = thread_dump(event, process).or(dump.take());
            }
            skipped += u64::from(!is_whole);
            fragment.source.events += 1;
        }
        fragment.problems.record_many(&INCOMPLETE_EVENTS, skipped, fragment.file_offset(offset));
    }

    fn end_process(&mut self) {
        if let Some((process, collections)) = self.current.take() {
            gc_run::record(collections, &process, &mut self.fragment);
            if let Some(dump) = self.dump.take() {
                self.fragment.source.facts.push(("thread_dump".to_owned(), "yes".to_owned()));
                dump.record(process.pid_name, &mut self.profile, &mut self.fragment.names);
            }
        }
    }

    /// If every park is at a lock, one measure says it all.
    fn merge_lock_parks(&mut self) {
        let (measures, names) = (&mut self.profile.table.measures, &self.fragment.names);
        let position = |name| measures.iter().position(|measure| &names[measure.name] == name);
        if let Some((all, at_locks)) = position(PARK).zip(position(LOCK_PARK))
            && measures[all].timed.len() == measures[at_locks].timed.len()
        {
            measures[all].kind = measures[at_locks].kind;
            measures[at_locks].stacks.clear();
        }
    }

    /// A JVM that only waits has a few stray samples of other kinds, which are no place to start.
    fn open_with_long_waits(&mut self) {
        let (table, length) = (&mut self.profile.table, self.fragment.source.extent.unwrap_or_default().length());
        let is_wait = |it: &Measure| matches!(it.kind, MeasureKind::Blocked | MeasureKind::Io);
        let is_sparse = |it: &Measure| it.kind == MeasureKind::Resting || is_wait(it) || it.timed.len() < MIN_SAMPLES;
        let waits = table.measures.iter().enumerate().filter(|(_, it)| is_wait(it));
        let longest = waits.map(|(index, it)| (it.stacks.iter().map(|it| it.weight).sum::<i128>(), index)).max();
        if let Some((_, index)) =
            longest.filter(|it| 2 * it.0 > length.0.into() && table.measures.iter().all(is_sparse))
        {
            table.default_measure = index;
        }
    }

    /// A load is that of the time since the load before, while a counter's value holds until its next value.
    fn move_loads_back(&mut self) {
        let Fragment { counters, names, .. } = &mut self.fragment;
        for loads in counters.iter_mut().filter(|it| &names[it.name] == LOAD).map(|it| &mut it.samples) {
            loads.order_by_key(|&(time, _)| time);
            (1..loads.len()).for_each(|index| loads[index - 1].1 = loads[index].1);
        }
    }

    pub fn finish(mut self) -> Fragment {
        self.end_process();
        self.merge_lock_parks();
        self.move_loads_back();
        self.open_with_long_waits();
        self.profile.finish(&mut self.fragment);
        self.fragment
    }
}

fn context(event: &str) -> Option<Context> {
    Some(match event {
        "jdk.ActiveSetting" => Context::Setting,
        "jdk.CPULoad" => Context::CpuLoad,
        "jdk.CPUInformation" => Context::CpuCount,
        "jdk.ExceptionStatistics" => Context::Exceptions,
        "jdk.JavaThreadStatistics" => Context::ThreadCount,
        "jdk.DataLoss" => Context::DataLoss,
        "jdk.CPUTimeSamplesLost" => Context::LostSamples,
        _ => return None,
    })
}

#[cold]
fn thread_dump(event: Value<'_>, process: &Process) -> Option<ThreadDump> {
    let time = process.place(event.chunk.header.time(event.number("startTime")?)?);
    Some(ThreadDump { time, text: string(event.get("result")?.bytes)?.into_owned() })
}

fn add_counter(
    names: [&str; 2],
    value: f64,
    event: Value<'_>,
    process: &Process,
    fragment: &mut Fragment,
) -> Option<()> {
    let time = process.place(event.chunk.header.time(event.number("startTime")?)?);
    let (track, [name, series]) = (fragment.process(process.pid_name), names.map(|it| fragment.names.intern(it)));
    fragment.counter_value(track, name, series, time, value);
    Some(())
}

#[inline(never)]
fn add_context(kind: Context, event: Value<'_>, process: &Process, fragment: &mut Fragment) -> Option<()> {
    let mut set_fact = |key: String, value: String| {
        fragment.source.facts.retain(|(known, _)| *known != key);
        fragment.source.facts.push((key, value));
    };
    match kind {
        Context::Setting => {
            let name = event.text("name").filter(|name| name == "threshold" || name == "period")?;
            let types = &event.chunk.types;
            let class = &types.classes[types.index(event.number("id")?)];
            let measured = MEASURED_EVENTS.iter().find(|it| it.event == class.name && !it.event.is_empty())?;
            set_fact(format!("{name}.{}", measured.measure), event.text("value")?.into_owned());
        }
        Context::CpuCount => set_fact("cpus".to_owned(), event.number("hwThreads")?.to_string()),
        Context::CpuLoad => {
            let jvm = event.float("jvmUser")? + event.float("jvmSystem")?;
            for (series, share) in [(JVM_LOAD, jvm), ("all processes", event.float("machineTotal")?)] {
                add_counter([LOAD, series], (share * 1000.0).round() / 10.0, event, process, fragment)?;
            }
        }
        Context::Exceptions => {
            let count = event.number("throwables")? as f64;
            add_counter(["Exceptions created so far", JVM_EXCEPTIONS], count, event, process, fragment)?;
        }
        Context::ThreadCount => {
            add_counter(["Threads", JVM_THREADS], event.number("activeCount")? as f64, event, process, fragment)?;
        }
        Context::DataLoss => fragment.problems.record(&LOST_UNCOUNTED_EVENTS, None),
        Context::LostSamples => {
            fragment.problems.record_many(&LOST_SAMPLES, (event.number("lostSamples")? as u32).into(), None);
        }
    }
    Some(())
}
