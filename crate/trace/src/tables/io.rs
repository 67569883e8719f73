//! The system calls that read, write or sync, and the files that they act on.

use crate::schema::export::Columns;
use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::storage::later_memory::LaterMemory;
use crate::{
    CallCase, Column, Export, Fields, FileId, LabelId, Lookup, NameId, Nanos, NotableCall, Packable, PackedColumn,
    RowWriter, ServerAnswer, SourceId, TRACK_COLUMNS, ThreadLife, TimeRange, Trace, Track, TrackId, columns, values,
};

/// The category of the spans that are system calls.
pub const SYSTEM_CALL: &str = "syscall";

/// The architectures by whose tables system calls can be named.
pub const ARCHITECTURES: [&str; 4] = ["x86_64", "arm64", "arm", "x86"];

/// The system calls of one machine, as far as they bear on I/O, failures and waits.
#[derive(Debug, Default)]
pub struct IoLog {
    /// The file, or the set of files.
    pub source: SourceId,
    /// A command that records all that the analysis can use.
    pub to_record: &'static str,
    /// The finished calls that read, write or sync.
    pub calls: PackedColumn<IoCall, 4>,
    /// What calls have in common, by [`IoCall::route`].
    pub routes: Vec<IoRoute>,
    /// What descriptors stood for, by [`FileId`]. Empty where the format cannot tell.
    pub files: Vec<OpenFile>,
    /// The calls of any kind that failed, waited or synced. The calls of one thread are in order.
    pub notable: Column<NotableCall>,
    /// What the analysis of the notable calls will need.
    pub later_memory: LaterMemory,
    /// What notable calls have in common, by [`NotableCall::case`].
    pub cases: Vec<CallCase>,
    /// The answers of servers, in the order in which the program reads them.
    pub answers: Column<ServerAnswer>,
    /// The successful opens and stats.
    pub lookups: Column<Lookup>,
    /// Every thread, in the order in which the threads were first seen.
    pub lives: Vec<ThreadLife>,
    /// Whether the tracer follows one program, and not a whole machine.
    pub is_of_one_program: bool,
    /// The first thread of that program.
    pub main_thread: Option<TrackId>,
    /// Whether the program is seen to make a TCP socket.
    pub has_tcp: bool,
    /// Whether the program is seen to set `TCP_NODELAY` on any socket.
    pub has_no_delay: bool,
    /// Whether it has system calls of any kind.
    pub has_calls: bool,
    /// Whether it has only a count of the calls.
    pub is_summary: bool,
    /// Whether the calls have times. Without times, no call's range means anything.
    pub has_times: bool,
    /// Whether the times were recorded as whole seconds, so that a call's place within its second is a guess.
    pub has_whole_seconds: bool,
    /// Whether the calls have durations. Without durations, most calls seem to take no time.
    pub has_durations: bool,
    /// Where calls are recorded by number: which of [`ARCHITECTURES`] named them.
    pub architecture: Option<&'static str>,
    /// Reads and writes that ended and were not seen to begin.
    pub unmatched_exits: u64,
    /// Reads and writes that began and were not seen to end.
    pub unfinished_calls: u64,
    /// Begins and ends of reads and writes whose thread is not known.
    pub unattributed_events: u64,
}

impl IoLog {
    /// The life of [`Self::main_thread`].
    pub fn main_life(&self) -> Option<&ThreadLife> {
        self.lives.iter().find(|life| Some(life.thread) == self.main_thread)
    }
}

/// A finished call.
#[derive(Clone, Copy, Debug)]
pub struct IoCall {
    /// The time from the call's entry to its exit.
    pub range: TimeRange,
    /// How many bytes it moved. Linux moves less than 2 GiB in one call.
    pub bytes: u32,
    /// The index in [`IoLog::routes`] of its thread, name, files and outcome.
    pub route: u32,
}

impl IoCall {
    const START_FIELD: usize = 0;
}

impl IoLog {
    /// Adds a notable call. It may later become a wait, and two stretches in which its thread waits or runs.
    #[inline]
    pub fn add_notable(&mut self, call: NotableCall) {
        self.later_memory.unpublished += 4 * size_of::<NotableCall>();
        if self.notable.is_at_block_end() {
            self.later_memory.publish();
        }
        self.notable.push(call);
    }
}

impl Packable<4> for IoCall {
    #[inline(always)]
    fn to_fields(self) -> [i64; 4] {
        [self.range.start.0, self.range.length().0, self.bytes.into(), self.route.into()]
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, 4>) -> IoCall {
        let start = Nanos(fields.get(IoCall::START_FIELD));
        let range = TimeRange { start, end: start + Nanos(fields.get(1)) };
        IoCall { range, bytes: fields.get(2) as u32, route: fields.get(3) as u32 }
    }
}

/// Who made which call on what, with what outcome. Millions of calls share a few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IoRoute {
    /// The thread that made the call.
    pub thread: TrackId,
    /// The call's name.
    pub label: LabelId,
    /// The error's name, such as `EAGAIN`. Empty if the call succeeded.
    pub error: NameId,
    /// The file that was read. A sync neither reads nor writes a file.
    pub read: Option<FileId>,
    /// The file that was written.
    pub written: Option<FileId>,
}

/// What a descriptor stood for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpenFile {
    /// Whether it is a file, a pipe, a socket or something else.
    pub kind: FileKind,
    /// The file's path or address, as the program gave it.
    pub name: NameId,
}

/// A sort of thing that is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileKind {
    /// Anything with a path, devices too.
    File,
    /// A pipe.
    Pipe,
    /// A socket.
    Socket,
    /// An event or timer descriptor, or the like.
    Other,
    /// The trace does not show it being opened.
    Unknown,
}

impl FileKind {
    /// The kind's name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            FileKind::File => "file",
            FileKind::Pipe => "pipe",
            FileKind::Socket => "socket",
            FileKind::Other => "other",
            FileKind::Unknown => "unknown",
        }
    }
}

impl TableEntry for IoLog {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        self.files.iter_mut().for_each(|file| file.name = ids.name(file.name));
        for IoRoute { thread, label, error, .. } in &mut self.routes {
            (*thread, *label, *error) = (ids.track(*thread), ids.label(*label), ids.name(*error));
        }
        for CallCase { thread, label, error, target, .. } in &mut self.cases {
            (*thread, *label) = (ids.track(*thread), ids.label(*label));
            (*error, *target) = (ids.name(*error), ids.name(*target));
        }
        for ThreadLife { thread, process, parent, command, status, .. } in &mut self.lives {
            (*thread, *process, *parent) = (ids.track(*thread), ids.track(*process), parent.map(|it| ids.track(it)));
            (*command, *status) = (ids.name(*command), ids.name(*status));
        }
        self.notable.iter_mut().for_each(|call| call.waker = call.waker.map(|waker| ids.track(waker)));
        self.lookups.iter_mut().for_each(|it| (it.thread, it.path) = (ids.track(it.thread), ids.name(it.path)));
        self.answers.iter_mut().for_each(|answer| answer.server = ids.name(answer.server));
        self.main_thread = self.main_thread.map(|thread| ids.track(thread));
    }

    fn shift_times(&mut self, by: Nanos) {
        if self.has_times {
            self.calls.add_to_field(IoCall::START_FIELD, by.0);
            self.notable.iter_mut().for_each(|call| call.range.shift(by));
            self.lookups.iter_mut().for_each(|lookup| lookup.time += by);
            self.answers.iter_mut().for_each(|answer| answer.time += by);
            self.lives.iter_mut().for_each(|life| life.range.shift(by));
        }
    }

    /// Each call is also a span, so its times are judged and counted with the spans.
    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        self.calls.retain_mut(|call| !self.has_times || filter.usual.union(call.range) == filter.usual);
        self.notable.retain_mut(|call| !self.has_times || filter.usual.union(call.range) == filter.usual);
        for life in self.lives.iter_mut().filter(|_| self.has_times) {
            life.range = filter.usual.clip(life.range).unwrap_or(TimeRange::at(filter.usual.start));
        }
        true
    }
}

const COLUMNS: Columns = columns!(
    call: Text, direction: Text, file: Text, file_kind: Text, error: Text, start_ns: Int, duration_ns: Int, bytes: Int
);
pub const EXPORTS: &[Export] = &[Export { name: "io", columns: [TRACK_COLUMNS, COLUMNS], write_rows }];

/// A call that both reads and writes has a row for each direction.
fn write_rows(trace: &Trace, out: &mut dyn RowWriter) -> std::io::Result<()> {
    for (log, call) in trace.io.iter().flat_map(|log| log.calls.iter().map(move |call| (log, call))) {
        let route = log.routes[call.route as usize];
        let leading = trace.track_values(trace.track(route.thread), log.source);
        let (name, error) = (trace.name_of(route.label), &trace.names[route.error]);
        let start = log.has_times.then_some(call.range.start);
        let duration = log.has_durations.then(|| call.range.length());
        let ends = [("read", route.read), ("write", route.written)].into_iter().filter(|(_, file)| file.is_some());
        for (direction, file) in ends.chain(route.read.or(route.written).is_none().then_some(("sync", None))) {
            let file = file.and_then(|file| log.files.get(file.index()));
            let (path, kind) = file.map(|file| (&trace.names[file.name], file.kind.name())).unzip();
            out.row(&leading, &values![name, direction, path, kind, error, start, duration, call.bytes])?;
        }
    }
    Ok(())
}
