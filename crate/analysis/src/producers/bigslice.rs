//! bigslice's cluster executor.

use std::borrow::Cow;

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Sign};

pub const TASK: &str = "task";
pub const INVOCATION: &str = "invocation";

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

/// The parts of a name such as `inv3_cogroup_map@2000:132`.
#[derive(Debug, PartialEq, Eq)]
pub struct TaskName<'a> {
    pub invocation: u64,
    pub op: &'a str,
    pub shards: u64,
    pub shard: u64,
}

impl<'a> TaskName<'a> {
    /// The first such name anywhere in `text`.
    pub fn find(text: &'a str) -> Option<TaskName<'a>> {
        text.split('@').zip(text.split('@').skip(1)).find_map(|(before, after)| {
            let (shards, rest) = leading_number(after)?;
            let (shard, _) = leading_number(rest.strip_prefix(':')?)?;
            before.match_indices("inv").find_map(|(start, marker)| {
                let (invocation, rest) = leading_number(&before[start + marker.len()..])?;
                Some(TaskName { invocation, op: rest.strip_prefix('_')?, shards, shard })
            })
        })
    }
}

/// The number in a name such as `3` or `3[x]`.
pub fn invocation_index(name: &str) -> Option<u64> {
    leading_number(name).map(|(index, _)| index)
}

fn leading_number(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_name_is_found_anywhere_in_a_name() {
        let task = |invocation, op, shards, shard| Some(TaskName { invocation, op, shards, shard });
        assert_eq!(TaskName::find("inv3_cogroup_map@2000:132"), task(3, "cogroup_map", 2000, 132));
        assert_eq!(TaskName::find("a@b invert inv12_inv4_x@1:0 tail"), task(12, "inv4_x", 1, 0));
        for name in ["inv_map@1:0", "inv1_map@1", "inv1_a@b@1:0", "inv1map@1:0", "inv1_map@99999999999999999999:0"] {
            assert_eq!(TaskName::find(name), None, "{name}");
        }
    }
}
