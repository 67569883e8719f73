//! bigslice's cluster executor.

use std::borrow::Cow;

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Sign};
use crate::derived::bigslice_job::{INVOCATION, TASK, TaskName, invocation_index};

pub const BIGSLICE: Producer = Producer {
    title: "bigslice",
    signs: &[
        Sign::Span(Pattern::Test(|name, category| category == TASK && TaskName::find(name).is_some())),
        Sign::Span(Pattern::Test(|name, category| category == INVOCATION && invocation_index(name).is_some())),
    ],
    subject,
    wanted: &[
        WantedArgument { category: TASK, key: "readDuration" },
        WantedArgument { category: TASK, key: "writeDuration" },
        WantedArgument { category: TASK, key: "error" },
        WantedArgument { category: TASK, key: "error_type" },
        WantedArgument { category: INVOCATION, key: "location" },
        WantedArgument { category: INVOCATION, key: "args" },
    ],
    ..PLAIN
};

/// Every task has a name of its own, such as `inv3_map@2000:132`.
fn subject<'a>(name: &'a str, category: &'a str) -> Cow<'a, str> {
    match TaskName::find(name) {
        Some(task) if category == TASK => format!("inv{}_{}", task.invocation, task.op).into(),
        _ if category == INVOCATION => "compiling".into(),
        _ => name.into(),
    }
}
