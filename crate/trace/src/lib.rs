//! The trace model: what every importer fills and every analysis reads.
//!
//! An importer records rows in a [`Fragment`], as it finds them. [`assemble`] merges any number of fragments, then
//! sorts, pairs and nests their rows into a [`Trace`].
//!
//! ```
//! use tracedrop_trace::{Fragment, Nanos, Place, SourceId, assemble};
//!
//! let mut fragment = Fragment::new(SourceId::new(0), "example");
//! let thread = fragment.thread_by_text("1", "1");
//! let label = fragment.label("parse", "");
//! fragment.span(thread, label, Nanos(1_000), Nanos(250), None, Place::new(SourceId::new(0), 0));
//!
//! let trace = assemble(vec![fragment]);
//! assert_eq!(trace.duration, Nanos(250));
//! ```

mod arguments;
mod assemble;
mod batch;
mod column;
mod fragment;
mod gc;
mod ids;
mod joins;
mod labels;
mod mpi;
mod names;
mod problems;
mod recorded;
mod sort;
mod source;
mod span_rows;
mod spans;
mod system;
mod time;
mod trace;
mod tracks;

pub use arguments::{Argument, Arguments, WantedArgument};
pub use assemble::{UNMATCHED_END, assemble};
pub use batch::repeat_in_batches;
pub use column::Column;
pub use fragment::{Edge, EdgeKind, Fragment};
pub use gc::{GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, Heap, Seam};
pub use ids::{CounterId, FileId, LabelId, NameId, SourceId, SpanId, TrackId};
pub use joins::{Collection, GcThread, JoinLog, RootMark, Stage};
pub use labels::{Label, Labels};
pub use mpi::{Message, MpiLog, Stop};
pub use names::Names;
pub use problems::{OUT_OF_MEMORY, Problem, ProblemKind, Problems, Severity, UNKNOWN_RECORD};
pub use recorded::Recorded;
pub use source::{Clock, Place, Source};
pub use spans::{Nesting, Span, Spans};
pub use system::{ARCHITECTURES, Events, FileKind, IoCall, IoLog, IoRoute, OpenFile, SYSTEM_CALL, Switch};
pub use time::{Nanos, TimeRange};
pub use trace::{Counter, Moment, Trace};
pub use tracks::{Track, TrackKey, TrackKind, reused_id, system_id};
