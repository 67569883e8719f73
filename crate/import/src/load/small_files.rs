//! Unpacking that can be done apart from the loader, on another thread.

use std::io::Read;
use std::sync::Arc;

use super::held_files::has_doubtful_layer;
use crate::outcomes::is_system_litter;
use crate::unpack::decompression_limit::DecompressionLimit;
use crate::unpack::layers::{peek, unpacked};
use crate::unpack::stored::Slice;
use crate::{Loader, Stored};

/// A larger file is worth sharing out by itself.
pub const MAX_SMALL_FILE_BYTES: u64 = 4 << 20;
const MAX_UNPACKED_BYTES: u64 = 64 << 20;

/// A file's content without its compression, if that can be [pushed](Loader::begin).
pub fn pushable_content(name: &str, file: Arc<dyn Stored>) -> Option<Box<dyn Read>> {
    let limit = DecompressionLimit::default();
    limit.earn(file.size());
    let (packed_head, packed) = peek(Box::new(Slice::whole(file).reader()));
    if has_doubtful_layer(name, &packed_head) {
        return None;
    }
    let (head, content) = unpacked(packed, &limit).ok()?;
    (Loader::can_push(name, &head) && !is_system_litter(name)).then_some(content)
}

/// All of a file's [`pushable_content`], unless the file is damaged or large.
pub fn small_content(name: &str, bytes: Vec<u8>) -> Option<Vec<u8>> {
    let mut content = Vec::with_capacity(bytes.len());
    let size = pushable_content(name, Arc::new(bytes))?.take(MAX_UNPACKED_BYTES).read_to_end(&mut content).ok()?;
    ((size as u64) < MAX_UNPACKED_BYTES).then_some(content)
}
