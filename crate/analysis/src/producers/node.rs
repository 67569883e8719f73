//! `node --trace-event-categories`.

use super::{PLAIN, Pattern, Producer, Role, Sign};

pub const NODE: Producer = Producer {
    title: "Node",
    signs: &[Sign::Thread(&["JavaScriptMainThread"])],
    roles: &[(Pattern::Names(&["RunTimers", "CheckImmediate", "RunAndClearNativeImmediates"]), Role::Task)],
    advice: "An async span lasts from a request to its answer, so it is mostly waiting. Those named …_CALLBACK run code.",
    ..PLAIN
};
