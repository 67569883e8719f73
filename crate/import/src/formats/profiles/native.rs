//! What the formats of machine code share.

use tracedrop_trace::{NameId, Names};

/// What perf calls the kernel's module.
pub const KERNEL: &str = "[kernel.kallsyms]";

const MAX_FILE_NAME_BYTES: usize = 255;

/// The name of all code without a symbol in a module, such as `[libc.so.6]`.
pub fn unnamed(module: NameId, names: &mut Names) -> NameId {
    let path = names[module].as_bytes();
    let end = &path[path.len().saturating_sub(MAX_FILE_NAME_BYTES)..];
    let name = match &end[memchr::memrchr2(b'/', b'\\', end).map_or(0, |slash| slash + 1)..] {
        [] => b"[unknown]".to_vec(),
        name @ [b'[', .., b']'] => name.to_vec(),
        name => [b"[", name, b"]"].concat(),
    };
    names.intern_bytes(&name)
}
