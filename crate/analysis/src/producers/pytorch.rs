//! `torch.profiler`.

use std::borrow::Cow;

use tracedrop_trace::WantedArgument;

use super::{PLAIN, Pattern, Producer, Role, Sign};

const GPU_CATEGORIES: [&str; 6] = ["kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"];

pub const PYTORCH: Producer = Producer {
    title: "PyTorch",
    signs: &[
        Sign::Facts(&["schemaVersion", "deviceProperties"]),
        Sign::Facts(&["schemaVersion", "traceName"]),
        Sign::Span(Pattern::Category("cpu_op")),
    ],
    roles: &[
        (Pattern::NameStart("PyTorch Profiler ("), Role::Summary),
        (Pattern::Category("user_annotation"), Role::Wrapper),
        (Pattern::Category("gpu_user_annotation"), Role::Wrapper),
        (Pattern::NameStart("ProfilerStep#"), Role::Wrapper),
        (Pattern::Category("cuda_sync"), Role::Wait),
        (Pattern::NameEnd("Synchronize"), Role::Wait),
        (Pattern::Test(is_python_wait), Role::Wait),
        (Pattern::Test(|_, category| GPU_CATEGORIES.contains(&category)), Role::Gpu),
    ],
    subject,
    // These link a GPU's work to the calls that launch it and wait for it.
    wanted: &[
        correlation("cuda_runtime"),
        correlation("cuda_driver"),
        correlation("kernel"),
        correlation("gpu_memcpy"),
        correlation("gpu_memset"),
        correlation("cuda_sync"),
        correlation("Runtime"),
        correlation("Kernel"),
        correlation("Memcpy"),
        correlation("Memset"),
        WantedArgument { category: "cuda_sync", key: "wait_on_stream" },
        WantedArgument { category: "cuda_sync", key: "wait_on_cuda_event_record_corr_id" },
    ],
    ..PLAIN
};

/// With `with_stack=True`, the threads of the DataLoader and of the queues spend their idle time in these built-ins.
fn is_python_wait(name: &str, _: &str) -> bool {
    const WAITS: [&str; 5] = [
        "method acquire of _thread.",
        "method acquire of _multiprocessing.",
        "method poll of select.",
        "function sleep>",
        "function waitpid>",
    ];
    name.strip_prefix("<built-in ").is_some_and(|rest| WAITS.iter().any(|wait| rest.starts_with(wait)))
}

const fn correlation(category: &'static str) -> WantedArgument {
    WantedArgument { category, key: "correlation" }
}

/// A kernel's name goes on with its template's arguments, and a step's with its number.
fn subject<'a>(name: &'a str, category: &'a str) -> Cow<'a, str> {
    let end = if category.eq_ignore_ascii_case("kernel") {
        name.find('<')
    } else {
        name.find('#').filter(|_| name.starts_with("ProfilerStep"))
    };
    name[..end.filter(|&end| end > 0).unwrap_or(name.len())].into()
}

/// What a span tells about the step that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Step,
    /// A DataLoader makes or fetches a batch.
    Loader,
    /// A label or a function whose name says that it loads data.
    DataLabel,
    OptimizerStep,
    /// Clearing gradients, or a label whose name says that it updates the weights.
    OptimizerLabel,
    Backward,
    /// A tensor becomes a Python number, as in `.item()`.
    Scalar,
    /// A Python loop over a tensor starts.
    Iteration,
    /// The CPU waits for a GPU.
    GpuWait,
    Communication,
    /// Any other operator.
    Operator,
    Kernel,
    CommunicationKernel,
    /// Any other label, or a Python function outside PyTorch.
    UserScope,
    Other,
}

pub fn meaning(name: &str, category: &str) -> Meaning {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    match category {
        _ if GPU_CATEGORIES.contains(&category) && starts(&["nccl", "rccl"]) => Meaning::CommunicationKernel,
        _ if GPU_CATEGORIES.contains(&category) => Meaning::Kernel,
        "gpu_user_annotation" | "cuda_sync" | "Trace" => Meaning::Other,
        "python_function" if starts(&["torch/utils/data/dataloader.py"]) => Meaning::DataLabel,
        "python_function" if starts(&["torch/", "<built-in", "<frozen", "nn.Module"]) => Meaning::Other,
        "python_function" => Meaning::UserScope,
        _ if starts(&["ProfilerStep#"]) => Meaning::Step,
        _ if starts(&["enumerate(DataLoader)", "enumerate(DataPipe)"]) => Meaning::Loader,
        _ if starts(&["Optimizer.step#"]) => Meaning::OptimizerStep,
        _ if starts(&["Optimizer.zero_grad#"]) => Meaning::OptimizerLabel,
        _ if starts(&["autograd::engine::evaluate_function"]) => Meaning::Backward,
        _ if starts(&["gloo:", "nccl:", "c10d::", "record_param_comms"]) => Meaning::Communication,
        _ if matches!(name, "aten::item" | "aten::_local_scalar_dense" | "aten::is_nonzero") => Meaning::Scalar,
        _ if name == "aten::unbind" => Meaning::Iteration,
        "user_annotation" => meaning_of_label(&name.to_ascii_lowercase()),
        "cuda_runtime" | "Runtime" if name.ends_with("Synchronize") => Meaning::GpuWait,
        "cpu_op" | "Operator" => Meaning::Operator,
        _ => Meaning::Other,
    }
}

/// People name their `record_function` labels freely, but with few words.
fn meaning_of_label(label: &str) -> Meaning {
    let has = |words: &[&str]| words.iter().any(|word| label.contains(word));
    if has(&["forward", "backward", "train", "model", "parallel", "metadata"]) {
        Meaning::UserScope
    } else if has(&["data", "preprocess", "augment"]) || (has(&["batch"]) && has(&["load", "get", "next", "fetch"])) {
        Meaning::DataLabel
    } else if has(&["optimizer", "optimiser"]) {
        Meaning::OptimizerLabel
    } else {
        Meaning::UserScope
    }
}
