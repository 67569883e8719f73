//! `torch.profiler`.

use std::borrow::Cow;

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
        (Pattern::Test(|_, category| GPU_CATEGORIES.contains(&category)), Role::Gpu),
    ],
    subject,
    ..PLAIN
};

/// A kernel's name goes on with its template's arguments, and a step's with its number.
fn subject<'a>(name: &'a str, category: &'a str) -> Cow<'a, str> {
    let end = if category.eq_ignore_ascii_case("kernel") {
        name.find('<')
    } else {
        name.find('#').filter(|_| name.starts_with("ProfilerStep"))
    };
    name[..end.filter(|&end| end > 0).unwrap_or(name.len())].into()
}
