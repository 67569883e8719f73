//! Garbage collection: each run of a program, with its pauses, its other work and their phases.

pub mod events;
mod export;
pub mod log_clocks;
mod packing;
mod parts;
pub mod readings;
pub mod server_joins;

pub use export::EXPORTS;
use log_clocks::LogClocks;

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{
    Gauge, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcReading, JoinLog, Nanos, PackedColumn, SourceId, TimeRange,
    Track, for_each_in_batches,
};

/// Concurrent steps that end during a full collection are logged between its end and that of the pause around it.
const MAX_EVENTS_INSIDE_PAUSE: usize = 4;

/// One run of one heap.
#[derive(Debug)]
pub struct GcRun {
    /// The file in which it starts.
    pub source: SourceId,
    /// What wrote it.
    pub runtime: &'static GcRuntime,
    /// The process, where recorded.
    pub pid: Option<i64>,
    /// The collector or the process. Empty where the log lacks its header.
    pub name: String,
    /// The container, pod or service that the prefix of its lines names. May be empty.
    pub label: String,
    /// The times of its first and last record. `None` if it has no times, and then no event's start means anything.
    pub range: Option<TimeRange>,
    /// Whether it is a restart of the run before it, so that it is laid after that one.
    pub follows: bool,
    /// How it meets other files of a rotated set. `None` for a log that does not rotate.
    pub boundary: Option<RotationBoundary>,
    /// How its times relate to those that the log prints.
    pub clocks: LogClocks,
    /// The stretches that its log lacks, such as that of a missing file of its rotated set.
    pub gaps: Vec<TimeRange>,
    /// Each later file of its rotated set, with the position of that file's first event.
    pub later_files: Vec<(usize, SourceId)>,
    /// The run's pauses and other events, in the order of the log.
    pub events: PackedColumn<GcEvent, 11>,
    /// The phases of its events, in the order of the log.
    pub phases: PackedColumn<GcPhase, 6>,
    /// Further figures about its events, in the order of the events.
    pub readings: PackedColumn<GcReading, 3>,
    /// The most bytes that the heap may grow to, where the log says so.
    pub heap_limit: Option<i64>,
    /// Whether the log shows that an allocation in the heap failed for good.
    pub is_out_of_memory: bool,
    /// What the log shows to have run out beside the heap.
    pub exhausted: Option<OffHeap>,
    /// Whether some of its events seem to be those of another process that wrote to the same log.
    pub is_mixed_up: bool,
    /// Whether it is from a recording, which the process may have made while it also wrote a GC log.
    pub is_beside_log: bool,
    /// The joins and root marks of a .NET process.
    pub joins: Option<JoinLog>,
}

/// Something other than the heap for which a JVM throws an `OutOfMemoryError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffHeap {
    /// The memory of direct buffers.
    DirectMemory,
    /// The memory of loaded classes.
    Metaspace,
    /// The threads that the operating system allows.
    Threads,
}

/// What a runtime's records mean, and how to get those that are missing.
#[derive(Debug, PartialEq, Eq)]
pub struct GcRuntime {
    /// What people call it.
    pub title: &'static str,
    /// Whose time a CPU time is, as a noun phrase.
    pub cpu_meaning: &'static str,
    /// By how much a CPU time may be too low.
    pub cpu_error: Nanos,
    /// Whether a phase is logged before its pause, so that [`GcPhase::event`] is found in assembling.
    pub phases_come_first: bool,
    /// Whether the logged capacity stays just above the memory in use, so that it says nothing about a limit.
    pub capacity_follows_use: bool,
    /// Whether one request may be answered with a young collection and then a full one, as the Parallel collector does.
    pub splits_requests: bool,
    /// A sentence on how to record pauses.
    pub to_record_pauses: &'static str,
    /// A sentence on how to record phases.
    pub to_record_phases: &'static str,
    /// A sentence on how to record times.
    pub to_record_times: &'static str,
}

/// The two ends of a run within one file.
#[derive(Clone, Copy, Debug, Default)]
pub struct RotationBoundary {
    /// Whether the file shows the process starting, so that the run continues no other file.
    pub has_start: bool,
    /// The times of its first line and its last.
    pub lines: Option<TimeRange>,
    /// The first collection number that it mentions, and the highest.
    pub numbers: Option<(u32, u32)>,
    /// The number and CPU time of a pause that the file before logged.
    pub leading_cpu: Option<(u32, Nanos)>,
}

impl GcRun {
    /// A run with nothing in it yet.
    pub fn new(source: SourceId, runtime: &'static GcRuntime) -> GcRun {
        let (name, label, clocks, gaps, later_files, events, phases, readings) = Default::default();
        GcRun {
            source,
            runtime,
            pid: None,
            name,
            label,
            range: None,
            follows: false,
            boundary: None,
            clocks,
            gaps,
            later_files,
            events,
            phases,
            readings,
            heap_limit: None,
            is_out_of_memory: false,
            exhausted: None,
            is_mixed_up: false,
            is_beside_log: false,
            joins: None,
        }
    }

    /// Widens the run's range to include `range`.
    #[inline]
    pub fn cover(&mut self, range: TimeRange) {
        self.range = Some(self.range.map_or(range, |known| known.union(range)));
    }

    /// Adds an event whose start is known.
    #[inline(always)]
    pub fn push_timed(&mut self, event: GcEvent) {
        self.cover(event.range());
        self.events.push(event);
    }

    /// Adds a figure about the event at `index`, if the figure is known.
    #[inline]
    pub fn add_reading(&mut self, index: usize, gauge: Gauge, value: Option<i64>) {
        if let Some(value) = value {
            self.readings.push(GcReading { event: index as u32, gauge, value });
        }
    }

    /// The pauses, each with its position among the events.
    pub fn pauses(&self) -> impl Iterator<Item = (usize, GcEvent)> + Clone {
        self.events.iter().enumerate().filter(|(_, event)| event.activity == GcActivity::Pause)
    }

    /// How much of `range` the run's files cover.
    pub fn recorded_within(&self, range: TimeRange) -> Nanos {
        let inside = |part: TimeRange| range.clip(part).map_or(Nanos::ZERO, TimeRange::length);
        self.gaps.iter().fold(self.range.map_or(Nanos::ZERO, inside), |time, &gap| time - inside(gap))
    }

    /// CMS and Serial log a full collection inside the young collection that failed, which ends last. If `young` is
    /// such a pause, the full pause takes its place and its length, and this gives `true`.
    pub fn absorb_enclosing_pause(&mut self, young: &GcEvent) -> bool {
        if (young.activity, young.label.mode) != (GcActivity::Pause, Some(GcMode::Young)) {
            return false;
        }
        let recent = (0..self.events.len()).rev().take(MAX_EVENTS_INSIDE_PAUSE);
        let Some(index) = recent.into_iter().find(|&index| self.events.get(index).activity == GcActivity::Pause) else {
            return false;
        };
        let full = self.events.get(index);
        let is_enclosed = young.number.checked_add(1) == Some(full.number)
            && full.label.mode == Some(GcMode::Full)
            && young.duration >= full.duration;
        if is_enclosed {
            self.events.update(index, |event| *event = GcEvent { number: full.number, label: full.label, ..*young });
            if self.range.is_some() {
                self.cover(young.range());
            }
        }
        is_enclosed
    }

    /// Gives a CPU time to the last event, if that is the pause of collection `number` or absorbed that pause.
    pub fn add_cpu_time(&mut self, number: u32, cpu: Nanos) {
        let Some(index) = self.events.len().checked_sub(1) else { return };
        let last = self.events.get(index);
        let is_absorbed = last.label.mode == Some(GcMode::Full) && number.checked_add(1) == Some(last.number);
        if last.activity == GcActivity::Pause && (last.number == number || is_absorbed) && last.cpu.get().is_none() {
            self.events.update(index, |last| last.cpu = cpu.0.into());
        }
    }

    /// Frees the room for more rows, in a run that is not likely to go on.
    pub fn shrink_to_fit(&mut self) {
        self.events.shrink_to_fit();
        self.phases.shrink_to_fit();
        self.readings.shrink_to_fit();
    }

    /// The file that holds the event at `index`.
    pub(crate) fn source_of(&self, index: usize) -> SourceId {
        let later = self.later_files.partition_point(|&(first, _)| first <= index);
        later.checked_sub(1).map_or(self.source, |file| self.later_files[file].1)
    }
}

impl AsMut<GcRun> for GcRun {
    fn as_mut(&mut self) -> &mut GcRun {
        self
    }
}

impl TableEntry for GcRun {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        let remap = |GcLabel { name, kind, cause, .. }: &mut GcLabel| {
            (*name, *kind, *cause) = (ids.name(*name), ids.name(*kind), ids.name(*cause));
        };
        self.joins.iter_mut().flat_map(|log| &mut log.collections).for_each(|gc| remap(&mut gc.label));
        self.events.update_all(|event| remap(&mut event.label));
        self.phases.update_all(|phase| phase.path = ids.name(phase.path));
    }

    fn shift_times(&mut self, by: Nanos) {
        if self.range.is_none() {
            return;
        }
        self.range.iter_mut().chain(&mut self.gaps).for_each(|range| range.shift(by));
        self.clocks.shift(by);
        self.events.add_to_field(packing::START_FIELD, by.0);
        for_each_in_batches(self.joins.iter_mut().flat_map(|log| &mut log.collections), |it| it.shift(by));
    }

    /// Each run has a clock of its own, so its stray times are repaired apart from the rest of its file.
    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn extent(&self) -> Option<TimeRange> {
        self.range
    }

    fn retain_usual_times(&mut self, _: &mut StrayFilter) -> bool {
        true
    }
}
