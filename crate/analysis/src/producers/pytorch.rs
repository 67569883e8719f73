//! `torch.profiler`.

use super::{PLAIN, Pattern, Producer, Role, Sign};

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
    ],
    ..PLAIN
};
