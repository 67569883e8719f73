//! `cmake --profiling-format=google-trace`.

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign};

pub const CMAKE: Producer = Producer {
    title: "CMake",
    signs: &[Sign::Span(Pattern::Name("cmake_minimum_required")), Sign::Span(Pattern::Category("cmake"))],
    roles: &[(Pattern::Test(|name, category| category == "project" && name == "configure"), Role::Wrapper)],
    wanted: &[
        WantedArgument { category: "script", key: "location" },
        WantedArgument { category: "cmake", key: "location" },
    ],
    advice: "Group by the argument “location” to rank the lines of the scripts.",
    ..PLAIN
};
