//! Decides which files wait until all have been seen, because they may belong to a set.

use crate::HEAD_BYTES;
use crate::formats::linux::ctf;
use crate::formats::unknown_file;
use crate::formats::{SET_FORMATS, is_claimed};
use crate::unpack::archive::archive_of;
use crate::unpack::decompression_limit::DecompressionLimit;
use crate::unpack::layers::{has_short_mark, unpacked};

pub fn is_wanted_by_a_set(name: &str, head: &[u8]) -> bool {
    SET_FORMATS.iter().any(|format| (format.wants)(name, head))
}

/// A CTF stream need not start with a magic number, so any binary or short file that no format claims may be one.
pub fn must_wait(name: &str, head: &[u8]) -> bool {
    let is_binary_or_short = head.iter().any(|&byte| byte < 7) || head.len() < HEAD_BYTES;
    is_wanted_by_a_set(name, head)
        || ctf::has_stream_magic(head)
        || (is_binary_or_short && !is_claimed(head) && unknown_file::known_kind(head).is_none())
}

/// Whether a file may start like a layer by chance, as a CTF stream without a magic number can.
pub fn has_doubtful_layer(name: &str, head: &[u8]) -> bool {
    if !has_short_mark(head) || name.ends_with(".gz") || ctf::is_metadata(name) {
        return false;
    }
    let is_known = |inner: &[u8]| ctf::has_stream_magic(inner) || archive_of(inner).is_some() || is_claimed(inner);
    !unpacked(Box::new(head), &DecompressionLimit::default()).is_ok_and(|(inner, _)| is_known(&inner))
}
