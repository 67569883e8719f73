//! From a trace and a query to findings and sections. A topic knows no file format.
//!
//! ```
//! use tracedrop_analysis::Analyzer;
//! use tracedrop_report::Query;
//! use tracedrop_trace::{Fragment, Nanos, SourceId, assemble};
//!
//! let mut fragment = Fragment::new(SourceId::new(0), "example");
//! let (thread, label) = (fragment.thread_by_text("1", "1"), fragment.label("link", ""));
//! fragment.span(thread, label, Nanos(0), Nanos(3_000_000), None, fragment.file_offset(0));
//!
//! let mut analyzer = Analyzer::new(assemble(vec![fragment]));
//! let findings = analyzer.context(&Query::default()).findings();
//! assert_eq!(findings[0].rule, "spans.most_time");
//! assert_eq!(findings[0].figures["self"], 3_000_000_i64.into());
//! ```

mod blocks;
mod derived;
mod diagnosis;
mod grouping;
mod producers;
mod rule;
mod run_topics;
mod stats;
mod topic;
mod topics;
mod wording;

pub use blocks::losses::problem_summaries;
pub use derived::{Analyzer, Context, Host, bigslice_job, gc_joins};
#[cfg(not(target_family = "wasm"))]
pub use diagnosis::manual as rules_manual;
pub use grouping::{GROUP_BY, KEEP, LEAVE_OUT, chosen_argument, filter_error, grouping_named};
pub use producers::tsc_build;
pub use producers::wanted_arguments;
pub use stats::{Quantiles, median};
pub use topic::SectionSpec;
pub use topics::compare;
pub use topics::profile::write_folded;
pub use topics::spans::detail::has_detail;
pub use topics::system::io::chosen_architecture;
