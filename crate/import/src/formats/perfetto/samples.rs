//! Stack samples: Android's `PerfSample` and Chromium's `StreamingProfilePacket`.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Column, Fragment, LOST_EVENTS, MeasureKind, MeasureUnit, NameId, Names, Nanos, ProblemKind, SampleTag,
    SampledRuntime,
};

use super::call_stacks::{CALL_STACKS, CallStacks};
use super::clocks::{Clocks, MONOTONIC};
use super::events::NO_TIME;
use super::sequence::Sequence;
use crate::formats::profiles::builder::{ProfileBuilder, Sample};
use crate::limits::MAX_MEASURES;
use crate::parse::protobuf::{Field, fields};

const UNKNOWN_STACK: ProblemKind =
    ProblemKind::skipped("Stack samples were skipped, because the trace does not hold their stacks.");
const NOT_UNWOUND: ProblemKind = ProblemKind::skipped(
    "The profiler skipped samples, because it could not read their process or could not keep up. Make the app \
     profileable, or record at a lower frequency.",
);
const TOO_MANY_MEASURES: ProblemKind =
    ProblemKind::skipped("The trace samples more than 100 counters. The samples of the other counters were skipped.");

/// What makes a sequence take a sample.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Timebase {
    /// Empty if it has no name.
    name: NameId,
    kind: MeasureKind,
}

impl Timebase {
    /// Reads a `TracePacketDefaults`.
    pub fn of(defaults: Field<'_>, names: &mut Names) -> Option<Timebase> {
        let timebase = fields(defaults.fields().get(12)?.fields().bytes(1));
        let is_other_event = timebase.clone().any(|field| matches!(field.number, 3 | 5));
        let (name, kind) = match timebase.clone().value(4) {
            // The CPU's clock, the task's clock and cycles.
            None | Some(1 | 3 | 10) if !is_other_event => ("samples".to_owned(), MeasureKind::Cpu),
            Some(2) => ("page-faults".to_owned(), MeasureKind::Events),
            Some(counter) => (format!("counter {counter}"), MeasureKind::Events),
            None => ("events".to_owned(), MeasureKind::Events),
        };
        let name = Some(timebase.bytes(10)).filter(|given| !given.is_empty()).unwrap_or(name.as_bytes());
        Some(Timebase { name: names.intern_bytes(name), kind })
    }
}

#[derive(Clone, Copy)]
struct Taken {
    time: Nanos,
    stack: u32,
    /// The pid and the tid.
    thread: [i32; 2],
    measure: u8,
    is_cut: bool,
}

/// Samples are held until the end of the file, since the names of their functions and threads can come last.
#[derive(Default)]
pub struct Samples {
    pub stacks: CallStacks,
    taken: Column<Taken>,
    measures: Vec<Timebase>,
    /// By the tid.
    thread_names: FxHashMap<u64, NameId>,
}

impl Samples {
    /// Takes a `ThreadDescriptor`.
    pub fn describe_thread(&mut self, thread: Field<'_>, sequence: &mut Sequence, names: &mut Names) {
        sequence.sampled_thread = [1, 2].map(|number| thread.id(number) as i32);
        self.name_thread(thread.id(2), thread.fields().bytes(5), names);
    }

    /// Takes a `ProcessTree`. A main thread without a name of its own has that of its process.
    pub fn take_tree(&mut self, tree: Field<'_>, names: &mut Names) {
        for entry in tree.fields() {
            match entry.number {
                1 if !self.thread_names.contains_key(&(entry.id(1) as u64)) => {
                    self.name_thread(entry.id(1), entry.fields().all(3).next().map_or(&[], Field::text), names);
                }
                2 => self.name_thread(entry.id(1), entry.fields().bytes(2), names),
                _ => {}
            }
        }
    }

    fn name_thread(&mut self, tid: i64, name: &[u8], names: &mut Names) {
        if !name.is_empty() {
            self.thread_names.insert(tid as u64, names.intern_bytes(name));
        }
    }

    pub fn take_perf_sample(
        &mut self,
        sample: Field<'_>,
        time: Option<Nanos>,
        sequence: &Sequence,
        fragment: &mut Fragment,
    ) -> Result<(), &'static ProblemKind> {
        fragment.problems.record_many(&LOST_EVENTS, sample.id(17) as u64, None);
        let Some(stack) = sample.fields().value(4) else {
            // The fourth reason is a process that the configuration leaves out.
            return if matches!(sample.id(18), 0 | 4) { Ok(()) } else { Err(&NOT_UNWOUND) };
        };
        let unnamed = || Timebase { name: fragment.names.intern("samples"), kind: MeasureKind::Cpu };
        let (timebase, thread) = (sequence.timebase.unwrap_or_else(unnamed), [2, 3].map(|it| sample.id(it) as i32));
        self.add(stack, time, thread, timebase, sample.id(16) > 1, sequence)
    }

    /// The steps of time go on from the thread's descriptor, or else from the packet's time.
    pub fn take_streamed(
        &mut self,
        packet: Field<'_>,
        mut time: Option<Nanos>,
        sequence: &mut Sequence,
        clocks: &mut Clocks,
        names: &mut Names,
    ) -> Result<(), &'static ProblemKind> {
        let timebase = Timebase { name: names.intern("wall samples"), kind: MeasureKind::Wall };
        let (mut steps, mut outcome) = (packet.fields().values(2), Ok(()));
        for stack in packet.fields().values(1) {
            let step = steps.next().ok_or(&NO_TIME)? as i64;
            time = if let Some(running) = &mut sequence.microseconds {
                *running = running.saturating_add(step);
                clocks.time(sequence.number, Some(MONOTONIC), running.saturating_mul(1000) as u64)
            } else {
                time.and_then(|time| Nanos::checked(time.0.saturating_add(step.saturating_mul(1000))))
            };
            let time = time.map(|time| clocks.note(time));
            outcome = outcome.and(self.add(stack, time, sequence.sampled_thread, timebase, false, sequence));
        }
        outcome
    }

    fn add(
        &mut self,
        stack: u64,
        time: Option<Nanos>,
        thread: [i32; 2],
        timebase: Timebase,
        is_cut: bool,
        sequence: &Sequence,
    ) -> Result<(), &'static ProblemKind> {
        let stack = *sequence.call_stacks.get(&(CALL_STACKS, stack)).ok_or(&UNKNOWN_STACK)? as u32;
        let measure = self.measures.iter().position(|known| known.name == timebase.name).unwrap_or(self.measures.len());
        if measure == MAX_MEASURES {
            return Err(&TOO_MANY_MEASURES);
        }
        if measure == self.measures.len() {
            self.measures.push(timebase);
        }
        self.taken.push(Taken { time: time.ok_or(&NO_TIME)?, stack, thread, measure: measure as u8, is_cut });
        Ok(())
    }

    pub fn finish(self, fragment: &mut Fragment) {
        let (mut profile, names) = (ProfileBuilder::new(SampledRuntime::Native), &mut fragment.names);
        for &Timebase { name, kind } in &self.measures {
            profile.measure(name, MeasureUnit::Count, kind);
        }
        profile.table.default_measure = self.measures.iter().position(|it| it.kind == MeasureKind::Cpu).unwrap_or(0);
        let mut leaves = vec![None; self.stacks.count()];
        for &Taken { time, stack, thread: ids, measure, is_cut } in self.taken.iter() {
            let resolve = || self.stacks.resolve(stack as usize, &mut profile, names);
            let (frame, line, is_too_deep) = *leaves[stack as usize].get_or_insert_with(resolve);
            let [pid, tid] =
                ids.map(|id| if ids == [0, 0] { NameId::default() } else { names.intern(&id.to_string()) });
            let thread = self.thread_names.get(&(ids[1] as u64)).copied().unwrap_or_default();
            let tag =
                profile.tag(SampleTag { pid, tid, thread, is_cut: is_cut || is_too_deep, ..SampleTag::default() });
            profile.add(measure.into(), Sample { frame, line, tag, weight: 1, count: 1, time: Some(time) });
        }
        profile.finish(fragment);
    }
}
