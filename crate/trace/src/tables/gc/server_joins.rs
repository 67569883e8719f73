//! .NET's collections in detail: how the threads of server GC met at their joins.

use crate::{GcLabel, Nanos, TimeRange};

/// The name of each join, by its id, and the phase that ends with it. Background stages are in no phase.
const JOINS: [(&str, &str); 41] = [
    ("init_cpu_mapping", ""),
    ("done", "post_gc"),
    ("generation_determined", "init"),
    ("begin_mark_phase", "mark"),
    ("scan_dependent_handles", "mark"),
    ("rescan_dependent_handles", "mark"),
    ("scan_sizedref_done", "mark"),
    ("null_dead_short_weak", "mark"),
    ("scan_finalization", "mark"),
    ("null_dead_long_weak", "mark"),
    ("null_dead_syncblk", "mark"),
    ("decide_on_compaction", "plan"),
    ("rearrange_segs_compaction", "compact"),
    ("adjust_handle_age_compact", "compact"),
    ("adjust_handle_age_sweep", "sweep"),
    ("begin_relocate_phase", "relocate"),
    ("relocate_phase_done", "relocate"),
    ("verify_objects_done", "heap_verify"),
    ("start_bgc", "post_gc"),
    ("restart_ee", ""),
    ("concurrent_overflow", ""),
    ("suspend_ee", ""),
    ("bgc_after_ephemeral", "post_gc"),
    ("allow_fgc", ""),
    ("bgc_sweep", ""),
    ("suspend_ee_verify", ""),
    ("restart_ee_verify", ""),
    ("set_state_free", ""),
    ("update_card_bundles", "mark"),
    ("after_absorb", ""),
    ("verify_copy_table", "heap_verify"),
    ("after_reset", ""),
    ("after_ephemeral_sweep", ""),
    ("after_profiler_heap_walk", ""),
    ("minimal_gc", ""),
    ("after_commit_soh_no_gc", ""),
    ("expand_loh_no_gc", ""),
    ("final_no_gc", ""),
    ("disable_software_write_watch", ""),
    ("merge_temp_fl", ""),
    ("bridge_processing", "mark"),
];

/// What one .NET process records beside its pauses.
#[derive(Debug, Default)]
pub struct JoinLog {
    /// Whether it shows any sign of server GC.
    pub is_server: bool,
    /// How many join events it has.
    pub join_events: u64,
    /// The collections that are complete, in order.
    pub collections: Vec<Collection>,
    /// The numbers of the collections that the trace cuts.
    pub incomplete: Vec<u32>,
}

impl JoinLog {
    /// With a reused process id such as `10#2` appended, the key of the fact that says when that process started.
    pub const PROCESS_START_FACT: &str = "process.start.";
}

/// One complete collection.
#[derive(Debug, Default)]
pub struct Collection {
    /// The number that the runtime gave the collection.
    pub number: u32,
    /// The collection's kind and cause.
    pub label: GcLabel,
    /// The time from the runtime's start event to its end event.
    pub range: TimeRange,
    /// When its first pause began.
    pub pause_start: Nanos,
    /// The sum of its pauses.
    pub pause: Nanos,
    /// How many heaps the runtime says it had.
    pub heaps: Option<u32>,
    /// The foreground threads by heap, then the background ones.
    pub threads: Vec<GcThread>,
    /// Whether every heap has every join. If not, the stages cannot be compared.
    pub has_all_joins: bool,
    /// What each heap marked while the program was stopped.
    pub marks: Vec<RootMark>,
}

/// One thread's part in one collection.
#[derive(Debug)]
pub struct GcThread {
    /// The heap that it works on.
    pub heap: u16,
    /// The thread's id in the system.
    pub tid: u64,
    /// Whether it is the heap's second thread, which runs beside the program.
    pub is_background: bool,
    /// The thread's stages. Each stage starts where the stage before it ends.
    pub stages: Vec<Stage>,
}

/// Work up to a join, and the time at that join. Invariant: `start <= arrival <= restart <= end`.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// The runtime's id for the join that ends the stage.
    pub id: u16,
    /// Whether this thread worked alone at the join and then released the others.
    pub is_leader: bool,
    /// Whether the program was stopped.
    pub is_suspended: bool,
    /// When the work began.
    pub start: Nanos,
    /// When the thread reached the join.
    pub arrival: Nanos,
    /// When a leader began to release the others. For any other thread it equals `end`.
    pub restart: Nanos,
    /// When the thread left the join.
    pub end: Nanos,
}

/// The marking of one kind of root on one heap.
#[derive(Clone, Copy, Debug)]
pub struct RootMark {
    /// The heap whose roots were marked.
    pub heap: u16,
    /// The runtime's number for the kind.
    pub kind: u16,
    /// The time since the heap's previous kind of root, or since the collection's start.
    pub duration: Nanos,
}

impl Stage {
    /// The name of the join that ends the stage.
    pub fn name(&self) -> String {
        JOINS.get(usize::from(self.id)).map_or(format!("stage {}", self.id), |(name, _)| (*name).to_owned())
    }

    /// The time from the stage's start to its end.
    #[inline]
    pub fn range(&self) -> TimeRange {
        TimeRange { start: self.start, end: self.end }
    }
}

impl Collection {
    pub(crate) fn shift(&mut self, by: Nanos) {
        for stage in self.threads.iter_mut().flat_map(|thread| &mut thread.stages) {
            for time in [&mut stage.start, &mut stage.arrival, &mut stage.restart, &mut stage.end] {
                *time += by;
            }
        }
        self.pause_start += by;
        self.range.shift(by);
    }

    /// The collection's background threads, or its foreground threads.
    pub fn threads_of(&self, is_background: bool) -> &[GcThread] {
        let (foreground, background) = self.threads.split_at(self.threads.partition_point(|it| !it.is_background));
        if is_background { background } else { foreground }
    }

    /// Each phase with its foreground stages. A stage of no known phase joins the phase of the stage before it.
    pub fn phases(&self) -> Vec<(&'static str, std::ops::Range<usize>)> {
        let mut phases: Vec<(_, std::ops::Range<usize>)> = Vec::new();
        for (index, stage) in self.threads_of(false).first().into_iter().flat_map(|it| &it.stages).enumerate() {
            let own = JOINS.get(usize::from(stage.id)).map(|&(_, phase)| phase).filter(|phase| !phase.is_empty());
            match phases.last_mut() {
                Some((last, stages)) if own.is_none_or(|own| own == *last) => stages.end = index + 1,
                _ => phases.push((own.unwrap_or("none"), index..index + 1)),
            }
        }
        phases
    }
}

impl GcThread {
    /// The time from the earliest start to the latest end of `stages`, which all `threads` must have.
    pub fn span(threads: &[GcThread], stages: std::ops::Range<usize>) -> TimeRange {
        let range =
            |it: &GcThread| TimeRange { start: it.stages[stages.start].start, end: it.stages[stages.end - 1].end };
        threads.iter().map(range).reduce(TimeRange::union).unwrap_or_default()
    }
}

impl RootMark {
    /// The name of a kind of root.
    pub fn kind_name(kind: u16) -> String {
        const KINDS: &str = "Stack,Finalizer queue,Handles,Older generation,Sized refs,Overflow,Dependent handles,\
                             Newly finalizable,Steal,Background roots";
        KINDS.split(',').nth(kind.into()).map_or(format!("Kind {kind}"), str::to_owned)
    }
}
