//! The trace model: what every importer fills and every analysis reads.
//!
//! An importer records rows in a [`Fragment`], as it finds them. [`assemble`] merges any number of fragments, then
//! sorts, pairs and nests their rows into a [`Trace`].
//!
//! ```
//! use tracedrop_trace::{Fragment, Nanos, SourceId, assemble};
//!
//! let mut fragment = Fragment::new(SourceId::new(0), "example");
//! let thread = fragment.thread_by_text("1", "1");
//! let label = fragment.label("parse", "");
//! fragment.span(thread, label, Nanos(1_000), Nanos(250), None, fragment.file_offset(0));
//!
//! let trace = assemble(vec![fragment]);
//! assert_eq!(trace.duration, Nanos(250));
//! ```

mod assemble;
mod fragment;
mod schema;
mod storage;
mod tables;
mod trace;
mod values;

pub use assemble::{GpuCategory, Snapshot, UNMATCHED_END, assemble};
pub use fragment::Fragment;
pub use schema::all_tables::EXPORTS;
pub use schema::export::{ColumnType, Export, RowWriter, SOURCE_COLUMNS, TRACK_COLUMNS, Value};
pub use storage::batch::{for_each_in_batches, repeat_in_batches};
pub use storage::column::Column;
pub use storage::later_memory::memory_needed_later;
pub use storage::order::{Order, Ordered};
pub use storage::packed_block::Fields;
pub use storage::packed_column::{Packable, PackedColumn};
pub use storage::search::partition_near;
pub use tables::arguments::{Argument, Arguments, WantedArgument};
pub use tables::builds::{Build, BuildStep};
pub use tables::counters::{Counter, JVM_EXCEPTIONS, JVM_LOAD, JVM_THREADS};
pub use tables::edges::{BeginOrEnd, BeginOrEndKind};
pub use tables::events::Events;
pub use tables::flow_events::{Binding, FlowEvent, FlowPhase};
pub use tables::gc::events::{GcActivity, GcEvent, GcLabel, GcMode, GcPhase, Heap};
pub use tables::gc::log_clocks::WallTime;
pub use tables::gc::readings::{Gauge, GcReading};
pub use tables::gc::server_joins::{Collection, GcThread, JoinLog, RootMark, Stage};
pub use tables::gc::{GcRun, GcRuntime, OffHeap, RotationBoundary};
pub use tables::instants::InstantEvent;
pub use tables::io::{ARCHITECTURES, FileKind, IoCall, IoLog, IoRoute, OpenFile, SYSTEM_CALL};
pub use tables::links::{Anchor, LinkKind, SpanLink};
pub use tables::mpi::{Message, MpiLog, Stop};
pub use tables::notable_calls::{CallCase, CallEnding, CallKind, Lookup, NotableCall, Peer, ServerAnswer, ThreadLife};
pub use tables::problems::{
    LOST_EVENTS, LOST_UNCOUNTED_EVENTS, LoadState, Problem, ProblemKind, Problems, Severity, UNKNOWN_RECORD, Unit,
};
pub use tables::request_logs::{
    AttributeValue, Attributes, LoggedSpan, Member, Request, RequestLog, Requests, SpanFacts, SpanKind, TraceId,
};
pub use tables::samples::{
    Function, LineHits, Measure, MeasureKind, MeasureUnit, STEPS_PER_WEIGHT, SampleTable, SampleTag, SampledRuntime,
    StackFrame, TimedSample, WeightedStack,
};
pub use tables::sources::{Clock, FileOffset, Source};
pub use tables::spans::{Nesting, Span, Spans};
pub use tables::switches::{Departure, Switch};
pub use tables::tracks::{Track, TrackKey, TrackKind, reused_id, system_id};
pub use tables::types::{CheckedType, TypeDeclaration, TypeShape, TypeTable};
pub use tables::wakeups::{RunState, WakeEvent, Wakeup};
pub use trace::Trace;
pub use values::ids::{CounterId, FileId, LabelId, NameId, SourceId, SpanId, TrackId};
pub use values::labels::{Label, Labels};
pub use values::names::Names;
pub use values::optional::OptionalI64;
pub use values::time::{Nanos, TimeRange};
