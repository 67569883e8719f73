//! `bazel build --profile`.

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign};

const CRITICAL_PATH: Pattern = Pattern::Category("critical path component");

pub const BAZEL: Producer = Producer {
    title: "Bazel",
    signs: &[Sign::Facts(&["otherData.build_id", "otherData.output_base"]), Sign::Span(CRITICAL_PATH)],
    roles: &[
        (CRITICAL_PATH, Role::Summary),
        (Pattern::Category("skyframe evaluator"), Role::Wrapper),
        (Pattern::Name("ActionContinuation.execute"), Role::Wrapper),
        (Pattern::Category("waiting for response from worker"), Role::Wait),
        (Pattern::Category("borrowing a worker"), Role::Wait),
        (Pattern::Category("Remote execution queuing time"), Role::Wait),
    ],
    wanted: &[
        WantedArgument { category: "action processing", key: "mnemonic" },
        WantedArgument { category: "action processing", key: "target" },
    ],
    ..PLAIN
};
