//! Which files of a drop are read, left out or reported.

use std::io::{self, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::json;
use tracedrop_engine::{ChunkParser, Engine, Stored, Task, small_content};

use crate::support::{Answer, Ask, fixture, gzip, list, open, refusal, spans, tar, try_open};

/// The same answer, whether the files are streams or can be read in place.
#[track_caller]
fn answer(files: &[(&str, &[u8])]) -> Answer {
    let mut loader = Engine::loader().expecting(files.len());
    for (name, bytes) in files {
        loader.open(name, Arc::new(bytes.to_vec()));
    }
    let answer = Engine::new(loader).unwrap().answer();
    assert_eq!(answer, try_open(files).unwrap().answer());
    answer
}

fn message<'a>(answer: &'a Answer, kind: &str) -> &'a str {
    let problem = list(&answer.0["source"]["problems"]).iter().find(|problem| problem["kind"] == kind);
    problem.unwrap()["message"].as_str().unwrap()
}

fn many_spans(count: usize) -> Vec<u8> {
    spans(&(0..count).map(|n| format!("1 a {} 1;", n * 2)).collect::<String>()).into_bytes()
}

#[test]
fn an_empty_or_damaged_trace_is_lost_and_named_among_other_files() {
    let (trace, packed) = (spans("1 a 0 1"), gzip(&many_spans(100)));
    let files: [(&str, &[u8]); 7] = [
        ("b/a.o", b"\x7fELF\0"),
        ("b/cut.json.gz", &packed[..20]),
        ("b/empty.json.gz", b""),
        ("b/good.json", trace.as_bytes()),
        ("b/lfs.json", b"version https://git-lfs.github.com/spec/v1\n"),
        ("b/part.zip", b"PK\x03\x04\0\0"),
        ("b/zeros.json", &[0; 5000]),
    ];
    for answer in [answer(&files), answer(&[("b.tgz", &gzip(&tar(&files)))])] {
        assert_eq!(answer.problems(), json!({"refused_file": 5, "unused_file": 1}));
        for name in ["cut.json.gz", "empty.json.gz", "lfs.json", "part.zip", "zeros.json"] {
            answer.assert_warns_of(name);
        }
    }
}

#[test]
fn a_long_list_of_lost_files_is_counted() {
    let (trace, names) = (spans("1 a 0 1"), (0..25).map(|n| format!("{n}.json")).collect::<Vec<_>>());
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), &b""[..])).collect();
    files.push(("good", trace.as_bytes()));
    answer(&files).assert_warns_of("8.json, 9.json and 15 more. 0.json is empty");
}

#[test]
fn an_empty_file_is_lost_only_if_it_is_named_like_a_trace() {
    let (json, log, strace) = (spans("1 a 0 1").into_bytes(), fixture("go-gc.log"), b"close(3) = 0\n".to_vec());
    for (name, trace, empty, kind) in [
        ("a.json", &json, ".gitkeep", "unused_file"),
        ("a.json", &json, "build.lock", "unused_file"),
        ("a.json", &json, "stamp", "unused_file"),
        ("a.json", &json, "build.log", "unused_file"),
        ("gc.log.0", &log, "gc.log", "unused_file"),
        ("a.strace.7", &strace, "a.strace.8", "unused_file"),
        ("a.json", &json, "b.pftrace", "refused_file"),
        ("api.log", &log, "web.log", "refused_file"),
        ("gc.log.0", &log, "gc.log.1", "refused_file"),
        ("run1", &json, "run2", "refused_file"),
    ] {
        assert_eq!(answer(&[(name, trace), (empty, b"")]).problems()[kind], 1, "{empty}");
    }
}

#[test]
fn a_file_whose_records_are_all_in_another_counts_once_and_so_does_an_overlap() {
    let spans = |name: &str, pid: u32, starts: std::ops::Range<u32>| {
        let span = |n: u32| json!({"ph": "X", "name": name, "pid": pid, "tid": 1, "ts": 10 * n, "dur": 5});
        serde_json::Value::from_iter(starts.map(span)).to_string().into_bytes()
    };
    let beside = |other: Vec<u8>| {
        let answer = answer(&[("part.json", &other), ("whole.json", &spans("step", 1, 0..100))]);
        (answer.sum("spans.by_name", "count"), answer.problems())
    };
    assert_eq!(beside(spans("step", 1, 80..100)), (100, json!({"repeated_file": 1})));
    assert_eq!(beside(spans("step", 1, 0..30)), (100, json!({"repeated_file": 1})));
    assert_eq!(beside([spans("step", 1, 0..100), b"\n".to_vec()].concat()), (100, json!({"repeated_file": 1})));
    assert_eq!(beside(spans("step", 1, 80..130)), (130, json!({"shared_records": 1})));
    // The same times are no copy if the names, the values or the threads differ.
    let events = |phase: &str, name: &str, tid: u32, value: u32| {
        let event = |n: u32| json!({"ph": phase, "name": name, "pid": 1, "tid": tid, "ts": 5_000_001 + n, "args": {"v": value}});
        serde_json::Value::from_iter((0..30).map(event)).to_string().into_bytes()
    };
    for (phase, name, tid, value) in
        [("C", "b", 1, 1), ("C", "a", 1, 2), ("i", "b", 1, 1), ("B", "b", 1, 1), ("B", "a", 2, 1)]
    {
        let answer = answer(&[("a.json", &events(phase, "a", 1, 1)), ("b.json", &events(phase, name, tid, value))]);
        assert_eq!((&answer.0["source"]["events"], &answer.problems()["shared_records"]), (&json!(60), &json!(null)));
    }
    let run =
        |size: u32| format!("09:00:01 write(1, \"\"..., {size}) = {size}\n09:00:01 close({size}) = 0\n").repeat(30);
    assert_eq!(
        answer(&[("a.txt", run(7).as_bytes()), ("b.txt", run(9).as_bytes())]).sum("calls.summary", "written"),
        30 * 16
    );
    for other in [spans("step", 2, 0..30), spans("other", 1, 0..30)] {
        assert_eq!(beside(other), (130, json!({})));
    }
}

#[test]
fn windows_of_one_trace_add_up_to_that_trace() {
    let window = |steps: std::ops::Range<u32>| {
        let events = |n: u32| {
            let event = |phase: &str, at: u32| json!({"ph": phase, "name": phase, "pid": 1, "tid": 1, "ts": 10 * n + at, "dur": 1, "args": {"v": n}});
            let whole = [(0, "B"), (99, "E")].into_iter().filter(move |it| it.0 == n);
            let whole =
                whole.map(move |(_, phase)| json!({"ph": phase, "name": "all", "pid": 1, "tid": 1, "ts": 11 * n}));
            [event("X", 1), event("i", 3), event("C", 4)].into_iter().chain(whole)
        };
        serde_json::Value::from_iter(steps.flat_map(events)).to_string().into_bytes()
    };
    let windows = [window(30..70), window(0..60), window(40..100)];
    let (parts, whole) =
        (answer(&[("a", &windows[0]), ("b", &windows[1]), ("c", &windows[2])]), answer(&[("all", &window(0..100))]));
    assert_eq!(parts.cells("spans.by_name", "name count total"), json!([["all", 1, 1_089_000], ["X", 100, 100_000]]));
    for table in ["spans.by_name", "spans.instants", "counters.by_series"] {
        assert_eq!(parts.rows(table), whole.rows(table));
    }
}

#[test]
fn equal_content_counts_once_however_it_is_packed() {
    let (trace, other) = (many_spans(100), many_spans(19));
    let files: [(&str, &[u8]); 4] =
        [("x.json", &trace), ("x.json.gz", &gzip(&trace)), ("y.json", &other), ("z.tar", &tar(&[("z", &trace)]))];
    for answer in [answer(&files), answer(&[("all.tar", &tar(&files))])] {
        assert_eq!(answer.sum("spans.by_name", "count"), 119);
        assert_eq!(answer.problems(), json!({"duplicate_file": 2}));
        assert!(message(&answer, "duplicate_file").contains("x.json.gz has the same content as"));
    }
}

#[test]
fn files_that_come_as_digests_are_compared_in_every_byte() {
    let trace = many_spans(1000);
    let changed = String::from_utf8(trace.clone()).unwrap().replace("\"1500\"", "\"1501\"").into_bytes();
    assert_ne!(trace, changed);
    let mut loader = Engine::loader();
    loader.open("read", Arc::new(trace.clone()));
    for (name, bytes) in [("copy", &trace), ("changed", &changed)] {
        let (parsed, mut file) =
            (ChunkParser::default().perform(Task::SMALL_FILE, loader.options(), bytes, 0), loader.begin(name));
        assert!(
            ChunkParser::bounds(&parsed).len() > bytes.len() / 2 && file.push_parsed(&mut bytes.as_slice(), 0, &parsed)
        );
        loader.end(file);
    }
    let answer = Engine::new(loader).unwrap().answer();
    assert_eq!(answer.cells("files.all", "name"), json!([["read"], ["changed"]]));
}

#[test]
fn equal_files_of_one_set_all_count_but_a_copy_of_the_set_does_not() {
    let thread = &b"write(1, \"x\", 1) = 1\n"[..];
    let set = [("a/out.7", thread), ("a/out.8", thread)];
    assert_eq!(answer(&set).sum("io.summary", "written"), 2);
    let copies = answer(&[set[0], set[1], ("a/out.8.gz", &gzip(thread)), ("a.tgz", &gzip(&tar(&set)))]);
    assert_eq!((copies.sum("io.summary", "written"), &copies.problems()["duplicate_file"]), (2, &json!(2)));
    let other = &b"write(1, \"y\", 1) = 1\n"[..];
    assert_eq!(answer(&[set[0], set[1], ("b/out.7", thread), ("b/out.8", other)]).sum("io.summary", "written"), 4);
}

const METADATA: &[u8] = b"/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
    event { name = \"tick\"; fields := struct { integer { size = 16; align = 8; } value; }; };";

#[test]
fn a_ctf_stream_may_start_like_gzip_or_a_byte_order_mark() {
    for start in [&b"\x1f\x8b\x08\0"[..], b"\xff\xfe\x01\0", b"\xfe\xff\x01\0", b"\xef\xbb\xbf\0"] {
        let stream = [start, &b"\x41\x42".repeat(4998)].concat();
        let files: [(&str, &[u8]); 3] = [("t/a", &stream), ("t/empty", b""), ("t/metadata", METADATA)];
        for answer in [answer(&files), answer(&[("t.tgz", &gzip(&tar(&files)))])] {
            assert_eq!((&answer.0["source"]["events"], answer.alarms()), (&json!(5000), vec![]), "{start:x?}");
        }
        assert_eq!(small_content("t/a", stream), None);
    }
}

#[test]
fn a_packed_log_far_below_other_text_is_still_unpacked() {
    let log = [&b"starting\n".repeat(1000)[..], &fixture("go-gc.log")].concat();
    assert_eq!(answer(&[("log", &gzip(&log))]).0["source"]["events"], 2);
}

#[test]
fn any_cut_of_an_archive_is_one_loss() {
    let (first, last) = (spans("1 first 0 1"), many_spans(300));
    let plain = tar(&[("a.json", first.as_bytes()), ("b.json", &last), ("c.log", &fixture("go-gc.log"))]);
    let packed = gzip(&plain);
    let plain_cuts = (1024..plain.len() - 1024).step_by(128).map(|cut| &plain[..cut]);
    let packed_cuts = (packed.len() / 4..packed.len()).step_by(23).map(|cut| &packed[..cut]);
    for cut in plain_cuts.chain(packed_cuts) {
        let answer = answer(&[("t", cut)]);
        let losses = list(&answer.0["source"]["problems"]).iter().filter(|problem| problem["severity"] == "lost");
        let losses: Vec<_> = losses.map(|problem| json!([problem["kind"], problem["count"]])).collect();
        assert_eq!(losses, [json!(["truncated", 1])], "{}", cut.len());
    }
}

#[test]
fn a_cut_gzip_file_is_one_loss() {
    let packed = gzip(&many_spans(5000));
    assert_eq!(open(&packed[..packed.len() / 2]).answer().problems(), json!({"truncated": 1}));
}

#[test]
fn an_archive_that_is_cut_before_its_ctf_metadata_is_whole_names_the_cut() {
    let [stream, metadata] = ["channel0_0", "metadata"].map(|name| fixture(&format!("two-threads-ctf/kernel/{name}")));
    let plain = tar(&[("t/0", &stream), ("t/metadata", &metadata)]);
    let packed = gzip(&plain);
    for cut in [&plain[..600], &plain[..stream.len().next_multiple_of(512) + 1100], &packed[..packed.len() / 2]] {
        assert!(refusal(cut).starts_with("trace is cut short"), "{}", refusal(cut));
    }
}

/// A file that has lost its second half since its size was taken.
struct Shrunken(Vec<u8>);

impl Stored for Shrunken {
    fn size(&self) -> u64 {
        self.0.len() as u64 * 2
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(offset.min(self.0.len() as u64), buffer)
    }
}

#[test]
fn a_file_that_shrinks_to_the_end_of_a_line_is_lost() {
    let mut loader = Engine::loader();
    loader.open("log", Arc::new(Shrunken(b"write(1, \"x\", 1) = 1\n".repeat(1000))));
    let answer = Engine::new(loader).unwrap().answer();
    assert_eq!(answer.sum("io.summary", "written"), 1000);
    answer.assert_warns_of("Data was lost. The file became shorter while it was read");
}

/// A zip archive of one entry, whose checksum is that of `content`.
fn zip(method: u8, content: &[u8], data: &[u8]) -> Vec<u8> {
    let mut crc = flate2::Crc::new();
    crc.update(content);
    let sizes = [crc.sum(), data.len() as u32, content.len() as u32].map(u32::to_le_bytes).concat();
    let header = [&[21, 0, 0, 0, method, 0, 0, 0, 33, 0][..], &sizes, &[1, 0, 0, 0]].concat();
    let entry = [&b"PK\x03\x04"[..], &header, b"a", data].concat();
    let directory = [&b"PK\x01\x02\x15\0"[..], &header, &[0; 14], b"a"].concat();
    let file_offsets = [directory.len() as u32, entry.len() as u32].map(u32::to_le_bytes).concat();
    [&entry, &directory, &b"PK\x05\x06\0\0\0\0\x01\0\x01\0"[..], &file_offsets, &[0, 0]].concat()
}

#[test]
fn a_stored_zip_entry_is_checked() {
    let (trace, changed) = (spans("1 a 0 1").into_bytes(), spans("1 a 0 7").into_bytes());
    assert_eq!(answer(&[("z", &zip(0, &trace, &trace))]).problems(), json!({}));
    assert_eq!(answer(&[("z", &zip(0, &trace, &changed))]).problems(), json!({"damaged": 1}));
}

#[test]
fn a_zip_entry_may_be_deflate64() {
    let trace = spans("1 a 0 7").into_bytes();
    let length = trace.len() as u16;
    let block = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), &trace].concat();
    assert_eq!(answer(&[("z", &zip(9, &trace, &block))]).sum("spans.by_name", "total"), 7000);
}

#[test]
fn compressed_atrace_is_read_with_or_without_its_progress_line() {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    let text = "# tracer: nop\n app-7 [000] ...1 1.000000: tracing_mark_write: B|7|frame\n \
                app-7 [000] ...1 1.005000: tracing_mark_write: E|7\n";
    encoder.write_all(text.as_bytes()).unwrap();
    let data = encoder.finish().unwrap();
    for preamble in ["TRACE:\n", "capturing trace... done\nTRACE:\n"] {
        let file = [preamble.as_bytes(), &data].concat();
        assert_eq!(open(&file).answer().cells("spans.by_name", "name total"), json!([["frame", 5_000_000]]));
        assert_eq!(open(&file[..file.len() - 3]).answer().problems()["truncated"], 1);
    }
}

#[test]
fn a_page_from_trace2html_is_named() {
    let viewer = "<!DOCTYPE html>\n<script>\n".to_owned() + &"viewer();\n".repeat(1000);
    let page = viewer + "</script>\n<script id=\"viewer-data\" type=\"text/plain\">\nH4sIAAAA\n</script>\n";
    assert!(refusal(page).starts_with("trace is a page from trace2html"));
}
