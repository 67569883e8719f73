//! Adds each thread's samples to the table.

use tracedrop_trace::{Fragment, MeasureKind, MeasureUnit, NameId, Nanos, ProblemKind, SampleTag, SampledRuntime};

use super::document::{Profile, Thread};
use super::stacks::{Stack, Stacks};
use super::tables::{Column, Kind};
use crate::formats::profiles::builder::{ProfileBuilder, Sample};
use crate::formats::profiles::json_document::{Document, SKIPPED, UNKNOWN_FRAMES};

const NEWEST_VERSION: u32 = 70;
/// A thread that used less of the time since its last sample was asleep. Being sampled costs it a little.
const MAX_ASLEEP_CPU_SHARE: f64 = 0.02;

const NEWER_VERSION: ProblemKind = ProblemKind::distorted(
    "newer_version",
    "files of a newer version",
    "The profile's format is newer than version 70, the last that tracedrop knows, so it may have been misread.",
);
const NO_SYMBOLS: ProblemKind = ProblemKind::unread(
    "no_symbols",
    "The profile was saved without symbols, so native functions are grouped by library. To get their names, open it \
     with `samply load` or in the Firefox Profiler, and download it from there.",
);
const MARKERS: ProblemKind =
    ProblemKind::unread("unread_markers", "Markers and allocations are not read. No total of samples is affected.");

impl Document for Profile {
    fn finish(self: Box<Self>, fragment: &mut Fragment) {
        let Some(root) = self.processes.first() else { return };
        // In a browser, the program is the scripts, and all native code is the runtime.
        let is_browser = root.categories.iter().any(|&name| &fragment.names[name] == "Layout");
        let mut profile =
            ProfileBuilder::new(if is_browser { SampledRuntime::JavaScript } else { SampledRuntime::Native });
        let stacks = |tables, process| Stacks { tables, shared: &self.shared, process };
        let shared = stacks(&self.shared, root).build(&mut profile, &mut fragment.names);
        // A column of nothing but zeros was not measured.
        let has_cpu = |it: &Thread| it.tables[Kind::Samples].column(Column::CpuDelta).iter().any(|&used| used > 0.0);
        let has_cpu = self.threads.iter().any(has_cpu);
        let mut has_unnamed = false;
        for thread in &self.threads {
            let own = stacks(&thread.tables, &self.processes[thread.process]).build(&mut profile, &mut fragment.names);
            let stacks = if own.is_empty() { &shared } else { &own };
            has_unnamed |= self.add_thread(thread, stacks, has_cpu, &mut profile, fragment);
        }
        let is_newer = root.version > Some(NEWEST_VERSION);
        for (kind, is_met) in [(NEWER_VERSION, is_newer), (NO_SYMBOLS, has_unnamed), (MARKERS, self.has_markers)] {
            fragment.problems.record_many(&kind, is_met.into(), None);
        }
        profile.finish(fragment);
    }
}

impl Profile {
    /// Says whether most of the samples end in a bare address.
    fn add_thread(
        &self,
        thread: &Thread,
        stacks: &[Stack],
        has_cpu: bool,
        profile: &mut ProfileBuilder,
        fragment: &mut Fragment,
    ) -> bool {
        let (rows, process, root) =
            (&thread.tables[Kind::Samples], &self.processes[thread.process], &self.processes[0]);
        let length = [Column::Stack, Column::Time, Column::TimeDelta]
            .map(|it| rows.column(it).len())
            .into_iter()
            .max()
            .unwrap_or(0);
        // Without names, as in a file that is cut before its strings, the samples say nothing.
        if length == 0 || !stacks.iter().any(|stack| stack.frame.is_some()) {
            fragment.problems.record_many(&SKIPPED, length as u64, None);
            return false;
        }
        // perf samples only the threads that run.
        let is_from_perf = fragment.names[root.product].contains("(perf version");
        let (name, unit, kind, scale) = match &fragment.names[thread.weight_type] {
            "tracing-ms" => ("time", MeasureUnit::Nanoseconds, MeasureKind::Wall, 1e6),
            "bytes" => ("bytes", MeasureUnit::Bytes, MeasureKind::Unknown, 1.0),
            _ => ("samples", MeasureUnit::Count, if is_from_perf { MeasureKind::Cpu } else { MeasureKind::Wall }, 1.0),
        };
        let measure = profile.measure(fragment.names.intern(name), unit, kind);
        // Cycles have no known length, so only none at all mean sleep.
        let cpu_per_interval = process.interval.unwrap_or(0.0)
            * match &fragment.names[process.cpu_unit] {
                "ns" => 1e6,
                "µs" | "μs" => 1e3,
                _ => 0.0,
            };
        // The main threads of all of Firefox's processes have one name.
        let is_main = &fragment.names[thread.name] == "GeckoMain" && thread.process_name != NameId::default();
        let thread_name = if is_main { thread.process_name } else { thread.name };
        let (mut tags, mut clock, mut unnamed) = ([None; 2], 0.0, 0);
        for row in 0..length {
            let delta = rows.number(Column::TimeDelta, row);
            clock += delta.unwrap_or(0.0);
            let time = rows.number(Column::Time, row).or(delta.map(|_| clock));
            let time = time.and_then(|time| Nanos::from_seconds((time + (process.start - root.start)) / 1e3));
            let weight = (rows.number(Column::Weight, row).unwrap_or(1.0) * scale).round() as i64;
            if time.is_none() || weight < 0 {
                fragment.problems.record(&SKIPPED, None);
                continue;
            }
            let unknown = Stack { is_broken: true, ..Stack::default() };
            let stack = rows
                .index(Column::Stack, row)
                .map_or_else(Stack::default, |it| stacks.get(it).copied().unwrap_or(unknown));
            fragment.problems.record_many(&UNKNOWN_FRAMES, stack.is_broken.into(), None);
            unnamed += usize::from(stack.is_unnamed);
            // The first sample has none before it to count from.
            let cpu = rows.number(Column::CpuDelta, row).filter(|_| has_cpu && (row > 0 || weight > 1));
            let is_asleep = stack.is_idle || cpu.is_some_and(|used| used <= MAX_ASLEEP_CPU_SHARE * cpu_per_interval);
            let tag = *tags[usize::from(is_asleep)].get_or_insert_with(|| {
                profile.tag(SampleTag {
                    pid: thread.pid,
                    tid: thread.tid,
                    thread: thread_name,
                    is_asleep,
                    ..SampleTag::default()
                })
            });
            let count = if unit == MeasureUnit::Count { u32::try_from(weight).unwrap_or(u32::MAX) } else { 0 };
            let frame = stack.frame.unwrap_or_else(|| profile.no_stack(&mut fragment.names));
            profile.add(measure, Sample { frame, line: stack.line, tag, weight: weight.into(), count, time });
        }
        fragment.source.events += length as u64;
        unnamed > length / 2
    }
}
