//! Gathers the events of one chunk after another into a fragment.

use tracedrop_trace::{Clock, Fragment, JVM_LOAD, LOST_UNCOUNTED_EVENTS, Nanos, ProblemKind, SampledRuntime, Unit};

use super::chunk::{CHECKPOINT, Chunk, Value};
use super::encoding::next_event;
use super::gc_events::{Collections, GcEventType};
use super::gc_run;
use super::measures::{BEST_MEASURE, LOCK_PARK, MEASURED_EVENTS, PARK};
use super::process::Process;
use super::samples::{Layout, Samples};
use crate::formats::profiles::builder::ProfileBuilder;

const INCOMPLETE_EVENTS: ProblemKind =
    ProblemKind::skipped("Events lack a field or their stack, or have an impossible value, and were skipped.");
const LOST_SAMPLES: ProblemKind = ProblemKind::lost(
    "lost_samples",
    "dropped samples",
    "The JVM dropped samples of CPU time because a thread's queue was full, so the total is too low. \
     Record again with a longer period in jdk.CPUTimeSample#throttle.",
)
.counting(Unit::Event);

/// Events that say something about the recording. No other event is decoded, so no secret in one can reach a report.
#[derive(Clone, Copy)]
enum Context {
    Setting,
    CpuLoad,
    CpuCount,
    DataLoss,
    LostSamples,
}

/// What is done with the events of one type.
#[derive(Clone, Copy)]
struct Uses {
    layout: Option<Layout>,
    gc: Option<GcEventType>,
    context: Option<Context>,
}

pub struct Recording {
    pub fragment: Fragment,
    profile: ProfileBuilder,
    /// The JVM of the last chunk.
    current: Option<(Process, Collections)>,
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
        Recording { fragment, profile, current: None }
    }

    /// The chunk starts `offset` bytes into the file.
    pub fn add(&mut self, chunk: &Chunk<'_>, offset: u64) {
        let next = Process::of(chunk, &mut self.fragment);
        if !self.current.as_ref().is_some_and(|(process, _)| process.goes_on_in(&next)) {
            self.end_process();
        }
        let Recording { fragment, profile, current } = self;
        let (process, collections) = current.get_or_insert_with(|| (next, Collections::default()));
        process.cover(chunk.header);
        [process.range.start, process.range.end].into_iter().for_each(|time| fragment.cover(time));
        let uses = chunk.types.classes.iter().map(|class| {
            let measured = MEASURED_EVENTS.iter().find(|it| it.event == class.name && !it.event.is_empty());
            Uses {
                layout: measured.map(|event| Layout::new(event, class, profile, &mut fragment.names)),
                gc: GcEventType::of(&class.name),
                context: context(&class.name),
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
            skipped += u64::from(!is_whole);
            fragment.source.events += 1;
        }
        fragment.problems.record_many(&INCOMPLETE_EVENTS, skipped, fragment.file_offset(offset));
    }

    fn end_process(&mut self) {
        if let Some((process, collections)) = self.current.take() {
            gc_run::record(collections, &process, &mut self.fragment);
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

    pub fn finish(mut self) -> Fragment {
        self.end_process();
        self.merge_lock_parks();
        self.profile.finish(&mut self.fragment);
        self.fragment
    }
}

fn context(event: &str) -> Option<Context> {
    Some(match event {
        "jdk.ActiveSetting" => Context::Setting,
        "jdk.CPULoad" => Context::CpuLoad,
        "jdk.CPUInformation" => Context::CpuCount,
        "jdk.DataLoss" => Context::DataLoss,
        "jdk.CPUTimeSamplesLost" => Context::LostSamples,
        _ => return None,
    })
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
            let time = process.place(event.chunk.header.time(event.number("startTime")?)?);
            let (track, name) = (fragment.process(process.pid_name), fragment.names.intern("CPU load (% of machine)"));
            let jvm = event.float("jvmUser")? + event.float("jvmSystem")?;
            for (series, share) in [(JVM_LOAD, jvm), ("all processes", event.float("machineTotal")?)] {
                let series = fragment.names.intern(series);
                fragment.counter_value(track, name, series, time, (share * 1000.0).round() / 10.0);
            }
        }
        Context::DataLoss => fragment.problems.record(&LOST_UNCOUNTED_EVENTS, None),
        Context::LostSamples => {
            fragment.problems.record_many(&LOST_SAMPLES, (event.number("lostSamples")? as u32).into(), None);
        }
    }
    Some(())
}
