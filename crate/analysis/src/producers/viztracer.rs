//! viztracer's traces of Python.

use std::borrow::Cow;

use super::{PLAIN, Pattern, Producer, Role, Sign};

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
