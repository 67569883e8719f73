//! The limits on input. A test holds the table in `docs/files.md` to them.

/// Each container whose lines a log holds counts as a file too.
pub const MAX_FILES: usize = 100_000;
pub const MAX_NESTED_ARCHIVES: usize = 3;
/// What is unpacked into memory, because it must be read out of order.
pub const MAX_BUFFERED_BYTES: u64 = 2 << 30;
pub const MAX_LAYERS: usize = 4;
pub const MAX_XZ_DICTIONARY_KB: u32 = 512 << 10;
pub const FREE_UNPACKED_BYTES: i64 = 1 << 30;
/// Twice what one layer of gzip can reach.
pub const MAX_UNPACKED_GROWTH: i64 = 2000;

/// The most of one line, event, packet or other record that is held in memory.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
/// The depth of Chrome JSON, and of the types of CTF.
pub const MAX_NESTING: usize = 256;
/// A tree of stacks takes two levels of JSON per frame.
pub const MAX_PROFILE_NESTING: usize = 1 << 20;
/// The depth of a Perfetto event's arguments.
pub const MAX_ANNOTATION_DEPTH: usize = 16;
pub const MAX_MACHINES: usize = 1000;
/// Aliases of aliases can describe more fields than a file has bytes.
pub const MAX_CTF_FIELDS: usize = 1 << 20;

pub const MAX_MEASURES: usize = 100;
/// `perf record -e 'syscalls:*'` alone gives about 700 kinds of event.
pub const MAX_PERF_EVENTS: usize = 1000;
/// One byte of a sample can stand for many inlined frames, so the size of the file does not bound the tree.
pub const MAX_PPROF_FRAMES: usize = 20_000_000;
/// The most functions that are kept for one address. The innermost ones are kept.
pub const MAX_INLINED_FUNCTIONS: usize = 256;
/// Deeper stacks lose their root end. One frame can stand for many inlined ones, so the file's size is no bound.
pub const MAX_PERFETTO_STACK_DEPTH: usize = 4096;
/// The JDK starts a new chunk at about 12 MB, and async-profiler at 100 MB.
pub const MAX_JFR_CHUNK_BYTES: usize = 1 << 30;

/// The keys of the attributes that are kept for one name of a request's spans.
pub const MAX_ATTRIBUTE_KEYS: usize = 100;
/// Span names beyond this many hold ids, so no two requests can be compared by them.
pub const MAX_ATTRIBUTED_NAMES: usize = 10_000;

#[cfg(test)]
mod tests {
    use tracedrop_trace::Nanos;

    use super::*;

    #[test]
    fn the_manual_states_each_limit() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/files.md")).unwrap();
        let manual = manual.replace(',', "");
        let rows: Vec<Vec<_>> = manual.lines().map(|line| line.split('|').map(str::trim).collect()).collect();
        for (limit, value) in [
            ("files in a drop", MAX_FILES.to_string()),
            ("archives inside", MAX_NESTED_ARCHIVES.to_string()),
            ("compressed CTF", format!("{} GB", MAX_BUFFERED_BYTES >> 30)),
            ("layers", MAX_LAYERS.to_string()),
            (
                "unpacked size",
                format!("{} GB plus {MAX_UNPACKED_GROWTH} times the packed size", FREE_UNPACKED_BYTES >> 30),
            ),
            ("the window of zstd", format!("{} MB", ruzstd::decoding::DEFAULT_MAX_WINDOW_SIZE >> 20)),
            ("the dictionary of xz", format!("under {} MB", MAX_XZ_DICTIONARY_KB >> 10)),
            ("one record", format!("{} MB", MAX_RECORD_BYTES >> 20)),
            ("nesting of Chrome JSON", MAX_NESTING.to_string()),
            ("nesting of a sampled profile", MAX_PROFILE_NESTING.to_string()),
            ("nesting of a Perfetto", MAX_ANNOTATION_DEPTH.to_string()),
            ("other data above", format!("{} KB", crate::HEAD_BYTES >> 10)),
            ("machines", MAX_MACHINES.to_string()),
            ("fields in", MAX_CTF_FIELDS.to_string()),
            ("measures", MAX_MEASURES.to_string()),
            ("kinds of event", MAX_PERF_EVENTS.to_string()),
            ("frames in", format!("{} million", MAX_PPROF_FRAMES / 1_000_000)),
            ("inlined functions", MAX_INLINED_FUNCTIONS.to_string()),
            ("depth of a sampled stack", MAX_PERFETTO_STACK_DEPTH.to_string()),
            ("a chunk of a Java", format!("{} GB", MAX_JFR_CHUNK_BYTES >> 30)),
            ("keys of attributes", MAX_ATTRIBUTE_KEYS.to_string()),
            ("names of request spans", MAX_ATTRIBUTED_NAMES.to_string()),
            ("a time", format!("{} years from zero", Nanos::LIMIT.0 / 31_557_600_000_000_000)),
        ] {
            let row = rows.iter().find(|row| row.len() == 5 && row[1].starts_with(limit));
            assert_eq!(row.map(|row| row[2]), Some(&*value), "{limit}");
        }
    }
}
