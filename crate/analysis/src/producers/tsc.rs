//! `tsc --generateTrace`.

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign};

pub const TSC: Producer = Producer {
    title: "tsc",
    signs: &[Sign::Span(Pattern::Test(|name, category| category == "program" && name == "createProgram"))],
    roles: &[(Pattern::Names(&["createProgram", "processRootFiles"]), Role::Wrapper)],
    wanted: &[
        WantedArgument { category: "parse", key: "path" },
        WantedArgument { category: "bind", key: "path" },
        WantedArgument { category: "check", key: "path" },
        WantedArgument { category: "emit", key: "path" },
        WantedArgument { category: "program", key: "fileName" },
    ],
    advice: "Group by the argument “path” to rank the source files.",
    ..PLAIN
};
