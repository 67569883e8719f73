//! `node --trace-event-categories`.

use super::chromium::{self, Activity};
use super::{PLAIN, Pattern, Producer, Role, Sign};

pub const MAIN_THREAD: &str = "JavaScriptMainThread";

pub const NODE: Producer = Producer {
    title: "Node",
    signs: &[Sign::Thread(&[MAIN_THREAD])],
    roles: &[(Pattern::Names(&["RunTimers", "CheckImmediate", "RunAndClearNativeImmediates"]), Role::Task)],
    advice: "An async span lasts from a request to its answer, so it is mostly waiting. Those named …_CALLBACK run code.",
    ..PLAIN
};

/// The activity that a span's name tells.
pub fn activity(name: &str) -> Option<Activity> {
    match name {
        "RunTimers" | "CheckImmediate" | "RunAndClearNativeImmediates" => Some(Activity::Script),
        _ if name.starts_with("fs.sync.") || name.starts_with("fs_dir.sync.") => Some(Activity::SyncCall),
        _ => chromium::activity(name),
    }
}

/// The type of resource whose callback an async span is, such as `Timeout`.
pub fn callback_of(name: &str) -> Option<&str> {
    name.strip_suffix("_CALLBACK")
}

/// Whether the callbacks of this resource run before the event loop gets its next turn.
pub fn is_microtask(resource: &str) -> bool {
    matches!(resource, "PROMISE" | "TickObject" | "Microtask")
}

/// Whether loading modules runs callbacks of this resource.
pub fn is_used_by_loader(resource: &str) -> bool {
    is_microtask(resource) || resource.starts_with("FSREQ") || resource.starts_with("FILEHANDLE")
}

/// What starts a turn of the event loop, in words, from a resource or from the name of a span.
pub fn trigger(name: &str) -> Option<&'static str> {
    Some(match name {
        "Timeout" | "RunTimers" => "a timer",
        "Immediate" | "CheckImmediate" => "a setImmediate callback",
        "HTTPINCOMINGMESSAGE" | "HTTP2STREAM" => "an HTTP request handler",
        "HTTPCLIENTREQUEST" => "the handler of an HTTP response",
        "TCPWRAP" | "TLSWRAP" | "PIPEWRAP" => "a socket's callback",
        "FSREQCALLBACK" | "FSREQPROMISE" | "FILEHANDLECLOSEREQ" => "the callback of a file call",
        "PROMISE" | "Microtask" => "a promise callback",
        "TickObject" => "a process.nextTick callback",
        _ => return None,
    })
}

/// The costly synchronous function that makes such a resource. Its asynchronous twin also runs a callback.
pub fn sync_function(resource: &str) -> Option<&'static str> {
    Some(match resource {
        "PBKDF2REQUEST" => "crypto.pbkdf2Sync",
        "SCRYPTREQUEST" => "crypto.scryptSync",
        "KEYPAIRGENREQUEST" => "crypto.generateKeyPairSync",
        "ZLIB" => "zlib",
        _ => return None,
    })
}
