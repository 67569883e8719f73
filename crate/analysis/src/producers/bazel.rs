//! `bazel build --profile`.

use std::borrow::Cow;

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign, first_word};

pub const ACTION: &str = "action processing";
pub const CRITICAL_PATH: &str = "critical path component";
pub const PHASE: &str = "build phase marker";

/// The categories of the spans in which an action waits: for a CPU or memory, for a worker, and for a remote executor.
pub const QUEUES: [&str; 3] = ["action resource lock", "borrowing a worker", "Remote execution queuing time"];
const WRAPPERS: &[&str] = &[
    "ActionContinuation.execute",
    "ParallelEvaluator.eval",
    "buildTargets",
    "runAnalysisPhase",
    "evaluateTargetPatterns",
    "skyframeExecutor.configureTargets",
];

pub const BAZEL: Producer = Producer {
    title: "Bazel",
    signs: &[
        Sign::Facts(&["otherData.build_id", "otherData.output_base"]),
        Sign::Span(Pattern::Category(CRITICAL_PATH)),
    ],
    roles: &[
        (Pattern::Category(CRITICAL_PATH), Role::Summary),
        (Pattern::Category("skyframe evaluator"), Role::Wrapper),
        (Pattern::Names(WRAPPERS), Role::Wrapper),
        (Pattern::Category("waiting for response from worker"), Role::Wait),
        (Pattern::Test(|_, category| QUEUES.contains(&category)), Role::Wait),
    ],
    subject,
    wanted: &[WantedArgument { category: ACTION, key: "target" }, WantedArgument { category: ACTION, key: "mnemonic" }],
    shares_work: true,
    ..PLAIN
};

/// Most names hold their subject, as in `Compiling a/b.cc` or `fetching: //external:go_sdk`.
fn subject<'a>(name: &'a str, category: &'a str) -> Cow<'a, str> {
    match category {
        ACTION => format!("{} …", first_word(name)).into(),
        "general information" if name.contains('/') => format!("{} …", first_word(name)).into(),
        "general information" | "" | PHASE => name.into(),
        "Starlark user function call" | "Starlark builtin function call" => format!("Starlark {name}").into(),
        "Unknown event" if name.starts_with("merged ") => "merged short events".into(),
        _ => category.into(),
    }
}
