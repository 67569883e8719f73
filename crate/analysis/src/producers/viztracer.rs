//! viztracer's traces of Python.

use std::borrow::Cow;

use super::{Activity, Origin, PLAIN, Pattern, Producer, Role, Sign, has_word};

const WAITS: &[&str] = &[
    "time.sleep",
    "select.select",
    "select.poll.poll",
    "select.epoll.poll",
    "select.kqueue.control",
    "posix.waitpid",
    "_queue.SimpleQueue.get",
    "_thread._ThreadHandle.join",
    "_socket.socket._accept",
];

pub const VIZTRACER: Producer = Producer {
    title: "viztracer",
    signs: &[
        Sign::Facts(&["viztracer_metadata"]),
        Sign::Span(Pattern::Test(|_, category| category.eq_ignore_ascii_case("fee"))),
    ],
    roles: &[
        (Pattern::Names(WAITS), Role::Wait),
        (Pattern::NameEnd("lock.acquire"), Role::Wait),
        (Pattern::NameEnd("Lock.acquire"), Role::Wait),
        (Pattern::Name("builtins.exec"), Role::Wrapper),
    ],
    subject,
    shares_work: true,
    ..PLAIN
};

/// Drops the folders from `f (/a/b/c.py:12)`.
fn subject<'a>(name: &'a str, _: &'a str) -> Cow<'a, str> {
    let parts = name
        .split_once(" (")
        .and_then(|(function, file_offset)| Some((function, file_offset.rsplit_once(['/', '\\'])?.1)));
    parts.map_or(name.into(), |(function, file)| format!("{function} ({file}").into())
}

/// Parts of the paths of the standard library and of installed packages.
const LIBRARY_PATHS: [&str; 6] = ["/lib/python", "/lib64/python", "\\Lib\\", "-packages", "(<frozen ", "/Lib/"];
/// The modules in which threads and processes wait for each other.
const SYNCHRONISING_PATHS: [&str; 4] = ["threading.py", "queue.py", "multiprocessing", "concurrent"];
/// Functions in C that return when a peer or a child process is ready.
const BLOCKING_STARTS: [&str; 6] =
    ["time.sleep", "select.", "posix.wait", "posix.system", "_socket.getaddrinfo", "_socket.gethostby"];

/// Whether the function is written in Python, so that it runs only while its thread holds the GIL.
pub fn is_interpreted(name: &str) -> bool {
    name.ends_with(')')
}

/// What a function does and whose it is, from its name with the whole path.
pub fn code(name: &str) -> (Activity, Origin) {
    let has = |words| has_word(name, words);
    if !is_interpreted(name) {
        let is_on_socket = name.contains("ocket.") && has("recv read connect sendall handshake");
        let activity = if has("lock rlock") && has("acquire enter") {
            Activity::Lock
        } else if is_on_socket || BLOCKING_STARTS.iter().any(|start| name.starts_with(start)) {
            Activity::Blocked
        } else if WAITS.contains(&name) {
            Activity::Idle
        } else {
            Activity::Work
        };
        // A span that the user adds by hand has neither a module nor a file.
        return (activity, if name.contains('.') { Origin::Library } else { Origin::User });
    }
    if !LIBRARY_PATHS.iter().any(|path| name.contains(path)) {
        let is_inline = has("listcomp dictcomp setcomp genexpr lambda") && name.contains("> (");
        // viztracer does not record the calls of mpi4py, so their waits are the self time of their callers.
        let activity = if name.starts_with("barrier (") { Activity::Idle } else { Activity::Work };
        return (activity, if is_inline { Origin::Inline } else { Origin::User });
    }
    let synchronises = SYNCHRONISING_PATHS.iter().any(|path| name.contains(path));
    let activity = if synchronises && has("semaphore") && has("acquire") {
        Activity::Lock
    } else if synchronises && (has("join wait get put result recv") || name.contains("._handle_tasks (")) {
        Activity::Idle
    } else if name.contains("subprocess.py") && has("communicate wait") {
        Activity::Blocked
    } else {
        Activity::Work
    };
    (activity, if name.contains("_run_once (") { Origin::EventLoop } else { Origin::Library })
}
