//! System calls by name, and what each does to bytes and descriptors.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use tracedrop_trace::{CallKind, FileId, LabelId, NameId};

use super::ThreadId;
use super::numbered_calls::TABLES;

pub const CLONE_FILES: u64 = 0x400;
pub const CLONE_THREAD: u64 = 0x1_0000;
pub const CLOSE_ON_EXEC: u64 = 0x8_0000;
/// `O_DSYNC`, which `O_SYNC` includes.
pub const SYNCHRONOUS: u64 = 0x1000;
pub const DATAGRAM: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call {
    pub label: LabelId,
    pub effect: Effect,
    pub kind: CallKind,
    /// Whether the call only asks the kernel something, so that it is no progress for its thread.
    pub is_query: bool,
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
    /// Asks about a path without opening it.
    Stat,
    Socket,
    Listen,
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
    /// The command line of an exec.
    pub command_line: NameId,
    /// The thread whose end a futex waits for.
    pub joined: Option<ThreadId>,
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
    /// Whether the tracer gives only the time of the entry.
    pub lacks_duration: bool,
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
            "stat" | "lstat" | "stat64" | "lstat64" | "newfstatat" | "fstatat64" | "statx" => Effect::Stat,
            "access" | "faccessat" | "faccessat2" => Effect::Stat,
            "socket" => Effect::Socket,
            "listen" => Effect::Listen,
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

pub fn kind_of(name: &str, effect: Effect) -> CallKind {
    match (effect, name.trim_end_matches("_time64")) {
        (Effect::Read, _) | (_, "recvmmsg") => CallKind::Read,
        (Effect::Write, _) | (_, "sendmmsg") => CallKind::Write,
        (Effect::Sync, _) => CallKind::Sync,
        (Effect::Connect, _) => CallKind::Connect,
        (Effect::Accept, _) => CallKind::Accept,
        (_, "poll" | "ppoll" | "select" | "_newselect" | "pselect6") => CallKind::Poll,
        (_, "epoll_wait" | "epoll_pwait" | "epoll_pwait2" | "sched_yield") => CallKind::Poll,
        (_, "nanosleep" | "clock_nanosleep") => CallKind::Sleep,
        (_, "futex" | "futex_waitv" | "semop" | "semtimedop") => CallKind::Futex,
        (_, "wait4" | "waitid" | "waitpid") => CallKind::Child,
        (_, "flock") => CallKind::Lock,
        (_, "pause" | "rt_sigsuspend" | "rt_sigtimedwait" | "restart_syscall" | "msgrcv" | "mq_timedreceive")
        | (_, "io_getevents" | "io_pgetevents" | "io_uring_enter") => CallKind::Signal,
        _ => CallKind::Other,
    }
}

/// The calls that a loop makes while it only waits.
pub fn is_query(name: &str, effect: Effect) -> bool {
    const NAMES: &str = "clock_gettime gettimeofday time getpid gettid getrusage rt_sigprocmask fstat lseek";
    effect == Effect::Stat || NAMES.split(' ').any(|known| known == name)
}

/// Whether Linux has a system call of this name.
pub fn is_call(name: &[u8]) -> bool {
    static NAMES: LazyLock<BTreeSet<&[u8]>> =
        LazyLock::new(|| TABLES.iter().flat_map(|&name_of| (0..512).filter_map(name_of)).map(str::as_bytes).collect());
    NAMES.contains(name)
}

/// The errors that calls commonly meet, by their numbers on Linux.
pub fn error_name(number: u64) -> String {
    let name = match number {
        1 => "EPERM",
        2 => "ENOENT",
        3 => "ESRCH",
        4 => "EINTR",
        5 => "EIO",
        9 => "EBADF",
        10 => "ECHILD",
        11 => "EAGAIN",
        12 => "ENOMEM",
        13 => "EACCES",
        14 => "EFAULT",
        16 => "EBUSY",
        17 => "EEXIST",
        18 => "EXDEV",
        19 => "ENODEV",
        20 => "ENOTDIR",
        21 => "EISDIR",
        22 => "EINVAL",
        24 => "EMFILE",
        25 => "ENOTTY",
        27 => "EFBIG",
        28 => "ENOSPC",
        29 => "ESPIPE",
        30 => "EROFS",
        32 => "EPIPE",
        38 => "ENOSYS",
        61 => "ENODATA",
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
        115 => "EINPROGRESS",
        122 => "EDQUOT",
        512 => "ERESTARTSYS",
        513 => "ERESTARTNOINTR",
        514 => "ERESTARTNOHAND",
        516 => "ERESTART_RESTARTBLOCK",
        _ => return format!("errno {number}"),
    };
    name.to_owned()
}
