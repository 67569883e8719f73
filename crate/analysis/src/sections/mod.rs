//! One module a question. Each gives a section, and may give findings and an overview.

mod bigslice;
mod completions;
mod counters;
mod cumulative;
mod events;
mod files;
mod gc;
mod io;
mod joins;
mod mpi;
mod problems;
mod spans;
mod threads;
mod throughput;

use tracedrop_report::{Block, Chart, Finding};

pub use io::chosen_architecture;
pub use problems::problem_summaries;

use crate::{Analyzer, Context};

/// Every analysis, the most specific first.
pub const ANALYSES: &[Analysis] = &[
    bigslice::ANALYSIS,
    gc::ANALYSIS,
    joins::ANALYSIS,
    joins::one::ANALYSIS,
    gc::phases::ANALYSIS,
    gc::collections::ANALYSIS,
    mpi::ANALYSIS,
    io::ANALYSIS,
    events::ANALYSIS,
    spans::ANALYSIS,
    threads::ANALYSIS,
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
    pub(crate) applies: fn(&Analyzer) -> bool,
    pub(crate) blocks: fn(Context<'_>) -> Vec<Block>,
    pub(crate) findings: fn(Context<'_>) -> Vec<Finding>,
    pub(crate) overview: fn(Context<'_>) -> Option<Chart>,
}

impl Analysis {
    /// One that gives neither findings nor an overview.
    const fn new(
        id: &'static str,
        title: &'static str,
        applies: fn(&Analyzer) -> bool,
        blocks: fn(Context<'_>) -> Vec<Block>,
    ) -> Analysis {
        Analysis { id, title, applies, blocks, findings: |_| Vec::new(), overview: |_| None }
    }
}

fn has_spans(analyzer: &Analyzer) -> bool {
    !analyzer.trace().spans.is_empty()
}
