//! `tsc --generateTrace`.

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign};

pub const TSC: Producer = Producer {
    title: "tsc",
    signs: &[Sign::Span(Pattern::Test(|name, category| category == "program" && name == "createProgram"))],
    roles: &[(
        Pattern::Names(&["createProgram", "processRootFiles", "bindSourceFiles", "checkSourceFiles"]),
        Role::Wrapper,
    )],
    wanted: &[
        WantedArgument { category: "parse", key: "path" },
        WantedArgument { category: "bind", key: "path" },
        WantedArgument { category: "check", key: "path" },
        WantedArgument { category: "emit", key: "path" },
        WantedArgument { category: "program", key: "fileName" },
        WantedArgument { category: "check", key: "pos" },
        WantedArgument { category: "check", key: "end" },
        WantedArgument { category: "checkTypes", key: "sourceId" },
        WantedArgument { category: "checkTypes", key: "targetId" },
        WantedArgument { category: "checkTypes", key: "id" },
        WantedArgument { category: "checkTypes", key: "typeId" },
        WantedArgument { category: "checkTypes", key: "checkerId" },
    ],
    ..PLAIN
};

/// The process id in the name `trace.PID-N.json`, which `tsc -b` gives the trace of each of its projects.
pub fn tsc_build(path: &str) -> Option<u32> {
    let (pid, project) =
        path.rsplit(['/', '\\']).next()?.strip_prefix("trace.")?.split_once(".json")?.0.split_once('-')?;
    project.parse::<u32>().and(pid.parse()).ok()
}
