//! The system calls of any kind that failed, waited or synced, and the threads that made calls.

use crate::{FileId, LabelId, NameId, Nanos, TimeRange, TrackId};

/// A call that failed, found nothing ready, slept, synced, or lasted at least [`NotableCall::MIN_DURATION`].
#[derive(Clone, Copy, Debug)]
pub struct NotableCall {
    /// From the call's entry to its exit. Where no exit is recorded, the thread's next line stands in for the exit.
    pub range: TimeRange,
    /// The index in [`IoLog::cases`](crate::IoLog::cases) of all else about the call.
    pub case: u32,
    /// The thread or the child that seems to have ended the wait.
    pub waker: Option<TrackId>,
}

impl NotableCall {
    /// A call that succeeds sooner has not waited.
    pub const MIN_DURATION: Nanos = Nanos(100_000);
}

/// Who made which call on what, with what outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallCase {
    /// The thread that made the call.
    pub thread: TrackId,
    /// The call's name.
    pub label: LabelId,
    /// What the call may wait for.
    pub kind: CallKind,
    /// How the call ended.
    pub ending: CallEnding,
    /// The error's name. Empty if the call succeeded.
    pub error: NameId,
    /// The path or the peer's address. If this is empty, the name of `file` serves.
    pub target: NameId,
    /// What the call's descriptor stood for.
    pub file: Option<FileId>,
    /// Who is at the other end of the descriptor.
    pub peer: Peer,
    /// Whether the thread's process listens for connections.
    pub is_in_server: bool,
}

/// What a call may wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallKind {
    /// Nothing in particular.
    Other,
    /// Data to read.
    Read,
    /// Room to write.
    Write,
    /// The disk, in a sync or in a write to a file that was opened with `O_SYNC` or `O_DSYNC`.
    Sync,
    /// Any of several descriptors.
    Poll,
    /// A fixed time.
    Sleep,
    /// Another thread.
    Futex,
    /// A child process.
    Child,
    /// A lock on a file, or a mutex.
    Lock,
    /// A server to take a connection.
    Connect,
    /// A client to connect.
    Accept,
    /// A signal, a message, or something that the trace does not show.
    Signal,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallEnding {
    /// With a result or an error.
    Returned,
    /// What the call asked for was not ready: its timeout expired, or the call was told not to wait.
    NotReady,
    /// The call returned at once, as one of many in a row that achieved nothing. It is a read at the end of the data,
    /// or a poll whose ready descriptor the thread leaves alone.
    Futile,
    /// The thread or the trace ended first.
    Unfinished,
}

/// Who is at the other end of a descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Peer {
    /// The descriptor is no connection, or the trace does not show who began the connection.
    #[default]
    Unknown,
    /// A client of the program.
    Client,
    /// A server that the program has connected to.
    Server,
    /// A server that has not answered since the program last sent to that server.
    AwaitedServer,
}

/// A server's answer to a request.
#[derive(Clone, Copy, Debug)]
pub struct ServerAnswer {
    /// When the program began to read the answer.
    pub time: Nanos,
    /// From the end of the request to the end of the wait that found the answer. It is unknown without such a wait.
    pub delay: Option<Nanos>,
    /// From the end of the request to the end of the read.
    pub until_read: Nanos,
    /// The server's address. Empty if that is not known.
    pub server: NameId,
    /// Whether it is the first answer on a TCP connection that the program is seen to open.
    pub is_first: bool,
}

/// A successful call that opens a path or asks about a path.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    /// When the call began.
    pub time: Nanos,
    /// The thread that made the call.
    pub thread: TrackId,
    /// The path, as the program gave it.
    pub path: NameId,
    /// Whether the call opens the path.
    pub is_open: bool,
}

/// Where a thread comes from, and how long it lived.
#[derive(Clone, Copy, Debug)]
pub struct ThreadLife {
    /// The thread.
    pub thread: TrackId,
    /// The first thread of its process, or the thread itself if the process is not known.
    pub process: TrackId,
    /// The thread that created it.
    pub parent: Option<TrackId>,
    /// The last command line that the thread ran or inherited. Empty if that is not recorded.
    pub command: NameId,
    /// How it ended, such as `exited with 0`. Empty if that is not recorded.
    pub status: NameId,
    /// The part of the trace in which it existed.
    pub range: TimeRange,
    /// How many calls it made. A child that the tracer did not follow has none.
    pub calls: u64,
}

impl ThreadLife {
    /// The status of a thread that ended well.
    pub const SUCCESS: &str = "exited with 0";
}
