//! System calls by name, and what each does to bytes and descriptors.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use tracedrop_trace::{FileId, LabelId, NameId};

use super::numbered_calls::TABLES;

pub const CLONE_FILES: u64 = 0x400;
pub const CLONE_THREAD: u64 = 0x1_0000;
pub const CLOSE_ON_EXEC: u64 = 0x8_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call {
    pub label: LabelId,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    Read,
    Write,
    /// Reads one descriptor and writes the other.
    Copy,
    Sync,
    Open,
    Socket,
    Accept,
    Connect,
    Pipe,
    SocketPair,
    /// Opens something that has no path, such as a timer.
    OpenOther,
    Duplicate,
    /// `fcntl`.
    Control,
    Close,
    CloseRange,
    Clone,
    Exec,
    /// `prctl`.
    Rename,
}

/// What a call's entry says, as far as its effect needs it.
#[derive(Clone, Copy, Default)]
pub struct Arguments {
    /// The first descriptor and the second. A copy reads the first; a range runs from one to the other.
    pub descriptors: [Option<i32>; 2],
    /// What they stand for, where the tracer says.
    pub files: [Option<FileId>; 2],
    /// A path, an address or a thread's new name.
    pub text: NameId,
    /// The flags have Linux's values. `None` if the tracer does not show them.
    pub flags: Option<u64>,
    /// The command of `fcntl`.
    pub command: u64,
}

/// What a call's exit says.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// Negative for a failure.
    pub result: i64,
    /// The error's name, if the tracer prints one.
    pub error: NameId,
    /// The two ends of a new pipe or pair of sockets.
    pub pair: Option<[i32; 2]>,
    /// The peer of an accepted connection.
    pub address: NameId,
}

impl Effect {
    pub fn of(name: &str) -> Effect {
        match name {
            "read" | "readv" | "pread" | "pread64" | "preadv" | "preadv2" | "recv" | "recvfrom" | "recvmsg" => {
                Effect::Read
            }
            "write" | "writev" | "pwrite" | "pwrite64" | "pwritev" | "pwritev2" | "send" | "sendto" | "sendmsg" => {
                Effect::Write
            }
            "splice" | "sendfile" | "sendfile64" | "copy_file_range" => Effect::Copy,
            "sync" | "syncfs" | "fsync" | "fdatasync" | "sync_file_range" | "sync_file_range2" | "msync" => {
                Effect::Sync
            }
            "open" | "openat" | "openat2" | "creat" | "memfd_create" => Effect::Open,
            "socket" => Effect::Socket,
            "accept" | "accept4" => Effect::Accept,
            "connect" => Effect::Connect,
            "pipe" | "pipe2" => Effect::Pipe,
            "socketpair" => Effect::SocketPair,
            "eventfd" | "eventfd2" | "timerfd_create" | "signalfd" | "signalfd4" | "inotify_init" | "inotify_init1"
            | "perf_event_open" | "userfaultfd" => Effect::OpenOther,
            "dup" | "dup2" | "dup3" => Effect::Duplicate,
            "fcntl" | "fcntl64" => Effect::Control,
            "close" => Effect::Close,
            "close_range" => Effect::CloseRange,
            "clone" | "clone2" | "clone3" | "fork" | "vfork" => Effect::Clone,
            "execve" | "execveat" => Effect::Exec,
            "prctl" => Effect::Rename,
            _ => Effect::None,
        }
    }

    #[inline]
    pub fn moves_bytes(self) -> bool {
        matches!(self, Effect::Read | Effect::Write | Effect::Copy)
    }
}

/// Whether Linux has a system call of this name.
pub fn is_call(name: &[u8]) -> bool {
    static NAMES: LazyLock<BTreeSet<&[u8]>> =
        LazyLock::new(|| TABLES.iter().flat_map(|&name_of| (0..512).filter_map(name_of)).map(str::as_bytes).collect());
    NAMES.contains(name)
}

/// The errors that reads and writes commonly meet, by their numbers on Linux.
pub fn error_name(number: u64) -> String {
    let name = match number {
        1 => "EPERM",
        2 => "ENOENT",
        4 => "EINTR",
        5 => "EIO",
        9 => "EBADF",
        11 => "EAGAIN",
        12 => "ENOMEM",
        13 => "EACCES",
        14 => "EFAULT",
        18 => "EXDEV",
        19 => "ENODEV",
        21 => "EISDIR",
        22 => "EINVAL",
        27 => "EFBIG",
        28 => "ENOSPC",
        29 => "ESPIPE",
        30 => "EROFS",
        32 => "EPIPE",
        38 => "ENOSYS",
        88 => "ENOTSOCK",
        90 => "EMSGSIZE",
        95 => "EOPNOTSUPP",
        101 => "ENETUNREACH",
        104 => "ECONNRESET",
        105 => "ENOBUFS",
        107 => "ENOTCONN",
        110 => "ETIMEDOUT",
        111 => "ECONNREFUSED",
        113 => "EHOSTUNREACH",
        122 => "EDQUOT",
        512 => "ERESTARTSYS",
        513 => "ERESTARTNOINTR",
        514 => "ERESTARTNOHAND",
        516 => "ERESTART_RESTARTBLOCK",
        _ => return format!("errno {number}"),
    };
    name.to_owned()
}
