//! `clang -ftime-trace`.

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign};

pub const CLANG: Producer = Producer {
    title: "clang",
    // The fact comes last, so a cut file lacks it.
    signs: &[Sign::Facts(&["beginningOfTime"]), Sign::Span(Pattern::Name("Total ExecuteCompiler"))],
    roles: &[
        (Pattern::NameStart("Total "), Role::Summary),
        (Pattern::Names(&["ExecuteCompiler", "Frontend", "Backend"]), Role::Task),
    ],
    wanted: &[WantedArgument { category: "", key: "detail" }, WantedArgument { category: "Source", key: "detail" }],
    ..PLAIN
};
