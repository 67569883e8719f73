//! One module a question. Each gives a section, and may give findings and an overview.

mod bigslice;
pub mod builds;
pub mod compare;
mod counters;
mod gc;
pub mod input;
mod mpi;
pub mod spans;
pub mod system;

use crate::derived::span_table::{self, SpanTableSpec};
use crate::topics::system::cpu;
use crate::topics::system::events;
use crate::topics::system::io;
use builds::bazel;
use builds::clang;
use gc::joins;
use input::files;
use input::problems;
use spans::by_name;
use spans::cumulative;
use spans::detail;
use spans::flame;
use spans::threads;
use spans::throughput;
use spans::timeline;
use tracedrop_report::{Block, Chart, Finding};

pub use input::problems::problem_summaries;
pub use spans::by_name::are_only_pauses;
pub use system::io::chosen_architecture;

use crate::blocks::ranking::Ranking;
use crate::{Analyzer, Context};

/// Every analysis, the most specific first.
pub const ANALYSES: &[Analysis] = &[
    bigslice::ANALYSIS,
    clang::ANALYSIS,
    bazel::ANALYSIS,
    gc::ANALYSIS,
    joins::ANALYSIS,
    joins::by_heap::ANALYSIS,
    gc::phases::ANALYSIS,
    gc::collections::ANALYSIS,
    mpi::ANALYSIS,
    io::ANALYSIS,
    cpu::ANALYSIS,
    events::ANALYSIS,
    by_name::ANALYSIS,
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

pub const SPAN_TABLES: [&SpanTableSpec; 11] = [
    &clang::HEADERS,
    &clang::FILES,
    &clang::TEMPLATES,
    &bazel::MNEMONICS,
    &bazel::TARGETS,
    &span_table::WORK,
    &span_table::GPU,
    &span_table::IDLE,
    &span_table::NAMES,
    &span_table::SUMMARIES,
    &span_table::ASYNC,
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
