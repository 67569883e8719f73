//! One module a question. Each gives a section, and may give findings and an overview.

pub mod bazel;
mod bigslice;
pub mod clang;
mod completions;
mod counters;
mod cpu;
mod cumulative;
mod curve;
pub mod detail;
mod events;
mod files;
mod flame;
mod gc;
mod io;
mod joins;
mod mpi;
mod problems;
mod spans;
mod threads;
mod throughput;
mod timeline;

use tracedrop_report::{Block, Chart, Finding};

pub use completions::completions;
pub use gc::paused_time;
pub use io::chosen_architecture;
pub use problems::problem_summaries;
pub use spans::are_only_pauses;

use crate::compare::Ranking;
use crate::{Analyzer, Context};

/// Every analysis, the most specific first.
pub const ANALYSES: &[Analysis] = &[
    bigslice::ANALYSIS,
    clang::ANALYSIS,
    bazel::ANALYSIS,
    gc::ANALYSIS,
    joins::ANALYSIS,
    joins::one::ANALYSIS,
    gc::phases::ANALYSIS,
    gc::collections::ANALYSIS,
    mpi::ANALYSIS,
    io::ANALYSIS,
    cpu::ANALYSIS,
    events::ANALYSIS,
    spans::ANALYSIS,
    detail::ANALYSIS,
    threads::ANALYSIS,
    timeline::ANALYSIS,
    flame::ANALYSIS,
    throughput::ANALYSIS,
    cumulative::ANALYSIS,
    counters::ANALYSIS,
    files::ANALYSIS,
    problems::ANALYSIS,
];

/// A question that can be asked of a trace.
pub struct Analysis {
    /// Its section's id.
    pub id: &'static str,
    /// Its section's title.
    pub title: &'static str,
    /// Whether a whole report leaves it out, since it is only a way to explore.
    pub is_on_request: bool,
    pub(crate) applies: fn(&Analyzer) -> bool,
    pub(crate) blocks: fn(Context<'_>) -> Vec<Block>,
    pub(crate) findings: fn(Context<'_>) -> Vec<Finding>,
    pub(crate) overview: fn(Context<'_>) -> Option<Chart>,
    /// What of it can be compared between two runs.
    pub(crate) rankings: fn(Context<'_>) -> Vec<Ranking>,
}

impl Analysis {
    /// One that gives neither findings nor an overview.
    const fn new(
        id: &'static str,
        title: &'static str,
        applies: fn(&Analyzer) -> bool,
        blocks: fn(Context<'_>) -> Vec<Block>,
    ) -> Analysis {
        Analysis {
            id,
            title,
            is_on_request: false,
            rankings: |_| Vec::new(),
            applies,
            blocks,
            findings: |_| Vec::new(),
            overview: |_| None,
        }
    }
}

fn has_spans(analyzer: &Analyzer) -> bool {
    !analyzer.trace().spans.is_empty()
}
