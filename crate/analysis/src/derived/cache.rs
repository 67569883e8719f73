//! Everything that is computed once and kept, by how long it holds.
//!
//! Sections are made side by side, and a thread that asks for a value that is being computed waits for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use tracedrop_report::Chart;
use tracedrop_trace::{SourceId, TimeRange};

use super::call_sites::{CallSites, Functions};
use super::samples::SampleTree;
use super::{
    BusyTime, CallTotals, CallTree, CompletionHistogram, Counts, CpuUsage, GcTotals, GroupStats, IoTotals, Schedule,
    ThreadStates, TimeIndex, WallClock,
};
use super::{
    main_threads::{MainThreads, ScriptSamples},
    training::Run,
};
use crate::grouping::Grouping;

pub type Slot<T> = OnceLock<Arc<T>>;

/// What holds for every query.
#[derive(Default)]
pub struct TraceCache {
    pub functions: Slot<Functions>,
    pub link_graph: OnceLock<super::paths::Graph>,
    pub schedule: OnceLock<Schedule>,
    pub sample_tree: OnceLock<SampleTree>,
    pub script_samples: OnceLock<ScriptSamples>,
    pub thread_states: OnceLock<ThreadStates>,
    pub training_runs: Slot<Vec<Run>>,
    pub categories: OnceLock<super::colors::Categories>,
    pub timeline_layout: OnceLock<super::timeline_layout::TimelineLayout>,
}

/// What holds for every range, until the user groups or filters spans in another way.
#[derive(Default)]
pub struct GroupingCache {
    /// `None` where the producers' own grouping serves.
    pub chosen: OnceLock<Option<Grouping>>,
    /// By the position of the span table that picks its spans.
    pub picked: Vec<OnceLock<Grouping>>,
    pub time_index: OnceLock<TimeIndex>,
    pub last_search: Mutex<Option<Arc<super::search::Hits>>>,
    /// For the spans on threads, then for async spans.
    pub completion_histograms: [OnceLock<CompletionHistogram>; 2],
}

/// What holds until the range or the grouping changes.
#[derive(Default)]
pub struct RangeCache {
    pub range: TimeRange,
    pub bazel_build: Slot<super::bazel_build::Build>,
    pub busy_time: Slot<BusyTime>,
    pub call_sites: Slot<Option<Arc<CallSites>>>,
    pub call_tree: Slot<CallTree>,
    pub cpu_usage: Slot<CpuUsage>,
    pub time_off_cpu: Slot<super::TimeOffCpu>,
    /// For Chromium's pages, then for Node.
    pub main_threads: [Slot<MainThreads>; 2],
    pub network: Slot<super::network::Network>,
    pub training_runs: Slot<Vec<Run>>,
    pub gpus: Slot<super::gpu::Gpus>,
    pub linked_path: Slot<super::paths::Walk>,
    pub request_groups: Slot<Vec<super::requests::Group>>,
    pub run_queue: Slot<super::run_queue::RunQueue>,
    pub mpi_jobs: Slot<super::MpiJobs>,
    pub mpi_rounds: Slot<BTreeMap<SourceId, OnceLock<Option<Arc<super::MpiRounds>>>>>,
    pub io_totals: Slot<IoTotals>,
    pub io_overview: Slot<Option<Chart>>,
    pub call_totals: Slot<CallTotals>,
    pub wall_clock: Slot<WallClock>,
    /// For the spans on threads, then for async spans.
    pub completion_counts: [Slot<Counts>; 2],
    /// For each GC run, and last for all runs together.
    pub gc_totals: Vec<Slot<GcTotals>>,
    /// By [`crate::grouping::GroupingId`], then for all tracks, for threads and for async tracks.
    pub span_stats: Vec<[SpanStatsCache; 3]>,
}

#[derive(Default)]
pub struct SpanStatsCache {
    pub sums: Slot<Vec<GroupStats>>,
    pub with_distributions: Slot<Vec<GroupStats>>,
    /// The statistics by exact name and by this grouping, where one pass can give both.
    pub with_names: Slot<Option<[Arc<Vec<GroupStats>>; 2]>>,
}

pub fn slots<T: Default>(count: usize) -> Vec<T> {
    std::iter::repeat_with(T::default).take(count).collect()
}
