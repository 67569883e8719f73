//! What was recorded, with one module per table.

pub mod arguments;
pub mod counters;
pub mod events;
pub mod gc;
pub mod instants;
pub mod io;
pub mod mpi;
pub mod notable_calls;
pub mod problems;
pub mod samples;
pub mod sources;
pub mod spans;
pub mod switches;
pub mod tracks;
pub mod types;
pub mod unfinished;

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
        }
    };
}
pub(crate) use with_tables;
