//! Decides which files wait until all have been seen, because they may belong to a set.

use super::small_files::MAX_SMALL_FILE_BYTES;
use crate::HEAD_BYTES;
use crate::formats::linux::ctf;
use crate::formats::unknown_file;
use crate::formats::{SET_FORMATS, is_claimed};
use crate::unpack::archive::{Archive, Content, TAR_BLOCK_BYTES, archive_of, visit_stored_tar};
use crate::unpack::decompression_limit::DecompressionLimit;
use crate::unpack::layers::{has_short_mark, unpacked};
use crate::unpack::stored::Slice;

/// The search for a long stream ends after this many bytes of an archive. Metadata and indexes take less.
const MAX_BYTES_BEFORE_STREAM: u64 = 2 << 20;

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

/// Whether a file is a long CTF stream, or a tar archive that has such a stream near its start.
pub fn starts_with_long_stream(file: Slice) -> bool {
    let is_long_stream = |file: &Slice| file.size > MAX_SMALL_FILE_BYTES && ctf::has_stream_magic(&file.head());
    let (mut is_found, mut passed_bytes) = (is_long_stream(&file), 0);
    if archive_of(&file.head()) == Some(Archive::Tar) {
        // The walk through the archive reports any error.
        let _ = visit_stored_tar(&file, &mut |_, content| {
            let Content::Stored(entry) = content else { return false };
            (is_found, passed_bytes) = (is_long_stream(&entry), passed_bytes + entry.size + TAR_BLOCK_BYTES);
            passed_bytes < MAX_BYTES_BEFORE_STREAM
        });
    }
    is_found
}

/// Whether a file may start like a layer by chance, as a CTF stream without a magic number can.
pub fn has_doubtful_layer(name: &str, head: &[u8]) -> bool {
    if !has_short_mark(head) || name.ends_with(".gz") || ctf::is_metadata(name) {
        return false;
    }
    let is_known = |inner: &[u8]| ctf::has_stream_magic(inner) || archive_of(inner).is_some() || is_claimed(inner);
    !unpacked(Box::new(head), &DecompressionLimit::default()).is_ok_and(|(inner, _)| is_known(&inner))
}
