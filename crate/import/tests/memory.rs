//! What loading and reading again do when memory runs out.

use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use flate2::Compression;
use flate2::write::GzEncoder;
use tracedrop_import::{Interruption, Loader, Options};
use tracedrop_trace::LoadState;
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

const TRACE: &[u8] =
    br#"[{"ph":"X","name":"a","ts":1,"dur":5,"args":{"size":7}},{"ph":"X","name":"b","ts":9,"dur":5}]"#;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(bytes: &[u8]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("t.json", SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_load_that_stops_early_is_partial_and_its_file_is_not_called_cut() {
    let mut loader = Loader::new(Options::default());
    let mut file = loader.begin("first.json");
    file.push(&TRACE[..70]);
    loader.end_at(file, Interruption::OutOfMemory, 70);
    loader.give_up("second.json");
    let trace = loader.finish().unwrap();
    let LoadState::Partial { stopped_at, unread_file } = trace.problems.load_state() else { panic!("it is whole") };
    assert_eq!((stopped_at.map(|at| at.offset()), unread_file.as_deref()), (Some(70), Some("second.json")));
    assert_eq!((trace.spans.len(), trace.problems.ranked().len()), (1, 0));
}

#[test]
fn reading_again_buffers_an_archive_only_while_there_is_room() {
    static HAS_ROOM: AtomicBool = AtomicBool::new(true);
    for (bytes, needs_buffer) in [(gzip(&zip(TRACE)), true), (gzip(TRACE), false)] {
        HAS_ROOM.store(true, Relaxed);
        let mut loader = Loader::new(Options::default()).within_memory(|| HAS_ROOM.load(Relaxed));
        loader.open("packed.gz", Arc::new(bytes));
        let (files, trace) = (loader.files().clone(), loader.finish().unwrap());
        assert_eq!(files.arguments(&trace.sources[0], 1), Ok(vec![("size".to_owned(), "7".to_owned())]));
        HAS_ROOM.store(false, Relaxed);
        assert_eq!(files.arguments(&trace.sources[0], 1).is_err(), needs_buffer);
    }
}

#[test]
fn waits_of_system_calls_reserve_the_memory_of_their_analysis() {
    let sleep = |second| format!("7 {second}.000000 nanosleep({{tv_sec=0, tv_nsec=500000000}}, NULL) = 0 <0.500000>\n");
    let log: String = (1_800_000_000..1_800_010_000).map(sleep).collect();
    let loader = Loader::new(Options::default());
    let mut file = loader.begin("app.strace");
    file.push(log.as_bytes());
    // Each wait alone takes 48 bytes, and the count may lag by a block of rows.
    assert!(tracedrop_trace::memory_needed_later() >= 8000 * 48);
}
