//! What was recorded, with one module per table.

pub mod arguments;
pub mod builds;
pub mod counters;
pub mod edges;
pub mod events;
pub mod flow_events;
pub mod gc;
pub mod instants;
pub mod io;
pub mod links;
pub mod mpi;
pub mod notable_calls;
pub mod problems;
pub mod request_logs;
pub mod samples;
pub mod sources;
mod span_columns;
pub mod spans;
pub mod switches;
pub mod tracks;
pub mod types;
pub mod unfinished;
pub mod wakeups;

/// Hands the list of tables to the macro `$define`. A line is `name: Entry in A => B`, where a fragment holds the
/// entries in an `A`, and a trace holds them in a `B`.
///
/// Each line becomes a field of [`crate::Fragment`] and of [`crate::Trace`], and the table is merged, aligned, cleared
/// of stray times and exported. Its entries must implement [`crate::schema::TableEntry`], and the module of its name
/// must have `EXPORTS`. Sources, tracks, spans, arguments and problems are not listed, since assembling builds them.
macro_rules! with_tables {
    ($define:ident) => {
        $define! {
            /// Events without a length.
            instants: InstantEvent in Column => Column,
            /// Spans that began and never ended. Assembling finds them, so an importer adds none.
            unfinished: InstantEvent in Column => Column,
            /// Counter series.
            counters: Counter in Vec => Vec,
            /// The events of formats that list them by name.
            events: Events in Vec => Vec,
            /// Context switches, in the order of their files.
            switches: Switch in Column => Column,
            /// The system calls of kernel traces.
            io: IoLog in Vec => Vec,
            /// What the logs of MPI jobs hold beside their spans.
            mpi: MpiLog in Vec => Vec,
            /// The runs of GC logs.
            gc: GcRun in Vec => Vec,
            /// The stacks of sampled profiles.
            samples: SampleTable in Vec => Vec,
            /// The types that traces of the TypeScript compiler refer to.
            types: TypeTable in Vec => Vec,
            /// The events of flows. Assembling turns them into links, so a trace has none.
            flow_events: FlowEvent in Column => Column,
            /// The spans of distributed traces. Assembling turns them into requests, so a trace has none.
            request_logs: RequestLog in Vec => Vec,
            /// The runs of ninja and cargo.
            builds: Build in Vec => Vec,
            /// The scheduler's wake-ups. A trace has those that changed a thread's state, in order of time.
            wakeups: Wakeup in Column => Column,
        }
    };
}
pub(crate) use with_tables;
