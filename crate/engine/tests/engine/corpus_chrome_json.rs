//! The Chrome JSON corpus, against Perfetto's answers and the format note's.

use std::collections::BTreeSet;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use serde_json::{Value, json};
use tracedrop_trace::{Nanos, Nesting, Trace, TrackId, TrackKind};

use crate::support::{Answer, Ask, Case, list, open, open_in_corpus, try_open};

struct Slice<'a> {
    name: &'a str,
    track: TrackId,
    start: Nanos,
    /// `None` if unfinished.
    duration: Option<Nanos>,
    self_time: Nanos,
}

fn slices(trace: &Trace) -> Vec<Slice<'_>> {
    let mut slices = Vec::new();
    for (index, track) in trace.tracks.iter().enumerate() {
        for (_, span) in trace.spans.on(track) {
            let (name, track, self_time) = (trace.name_of(span.label), TrackId::new(index), span.duration);
            slices.push(Slice { name, track, start: span.start, duration: Some(span.duration), self_time });
            if let Nesting::Inside(parent) = span.nesting() {
                slices[parent.index()].self_time -= span.duration;
            }
        }
    }
    for (moments, duration) in [(&trace.instants, Some(Nanos::ZERO)), (&trace.unfinished, None)] {
        slices.extend(moments.iter().map(|moment| {
            let name = trace.name_of(moment.label);
            Slice { name, track: moment.track, start: moment.time, duration, self_time: Nanos::ZERO }
        }));
    }
    slices
}

/// The spans' figures come from the report's tables, so that these are checked too.
fn side(answer: &Answer, tables: &[&str], slices: &[&Slice<'_>]) -> Value {
    let rows = tables.iter().flat_map(|table| answer.rows(table)).collect_vec();
    let sum = |column| tables.iter().map(|table| answer.sum(table, column)).sum::<i64>();
    let ranked = rows.iter().sorted_by_key(|row| (-row["total"].as_i64().unwrap(), row["name"].as_str()));
    let top = ranked.take(10).map(|row| {
        let mut top =
            json!({"name": row["name"], "count": row["count"], "total_ns": row["total"], "max_ns": row["max"]});
        row.get("self").inspect(|&time| top["self_ns"] = time.clone());
        top
    });
    let lasting = |duration| slices.iter().filter(|slice| slice.duration == duration).count();
    let mut side = json!({
        "spans": sum("count"), "zero_length": lasting(Some(Nanos::ZERO)), "unfinished": lasting(None),
        "names": rows.len(), "total_ns": sum("total"), "top": top.collect_vec(),
    });
    if tables != ["spans.async"] {
        side["self_ns"] = sum("self").into();
    }
    side
}

/// What the corpus expects of slices and counters, and each slice as text.
pub fn figures(answer: &Answer, trace: &Trace) -> (Value, Vec<Value>) {
    let slices = slices(trace);
    let is_on_thread = |slice: &Slice<'_>| trace.track(slice.track).key.kind == TrackKind::Thread;
    let (on, off): (Vec<_>, Vec<_>) = slices.iter().partition(|slice| is_on_thread(slice));
    let threads: BTreeSet<_> = on.iter().map(|slice| slice.track).collect();
    let thread_names = threads.iter().filter_map(|&thread| {
        let thread = trace.track(thread);
        let tid = &trace.names[thread.key.tid];
        thread.name.map(|name| &trace.names[name]).or((!tid.is_empty() && tid.parse::<i128>().is_err()).then_some(tid))
    });
    let absolute = |time: Nanos| (time + trace.sources[0].origin).0.to_string();
    let found = json!({
        "slices": slices.len(),
        "threads": threads.len(),
        "first_ns": slices.iter().map(|slice| slice.start).min().map(absolute),
        "last_ns": slices.iter().map(|slice| slice.start + slice.duration.unwrap_or_default()).max().map(absolute),
        "on_threads": side(answer, &["spans.by_name", "spans.summaries"], &on),
        "off_threads": side(answer, &["spans.async"], &off),
        "counters": {
            "series": trace.counters.len(),
            "samples": trace.counters.iter().map(|counter| counter.samples.len()).sum::<usize>(),
        },
        "thread_names": thread_names.sorted().collect_vec(),
    });
    let describe = |slice: &Slice<'_>| {
        let key = trace.track(slice.track).key;
        let thread = is_on_thread(slice).then(|| format!("{}/{}", &trace.names[key.pid], &trace.names[key.tid]));
        let self_time = thread.as_ref().and(slice.duration).map(|_| slice.self_time.0);
        json!([slice.name, thread, absolute(slice.start), slice.duration.map(|time| time.0), self_time])
    };
    (found, slices.iter().map(describe).collect())
}

/// Perfetto ignores old async events, and the expected values leave a system trace out. This hides both, and
/// [`what_the_expected_values_leave_out_is_read`] accounts for them.
fn as_perfetto_reads(bytes: Vec<u8>) -> Vec<u8> {
    let mut text = String::new();
    if MultiGzDecoder::new(&bytes[..]).read_to_string(&mut text).is_err() {
        let Ok(plain) = str::from_utf8(&bytes) else { return bytes };
        text = plain.to_owned();
    }
    let hide = |text: String, phase| text.replace(&format!(r#""ph":"{phase}""#), r#""ph":"?""#);
    ["S", "T", "p", "F"].into_iter().fold(text.replace("systemTraceEvents", "hidden"), hide).into_bytes()
}

#[test]
#[ignore = "needs the corpus"]
fn what_the_expected_values_leave_out_is_read() {
    // Each total is the sum of F less S, or of the E markers less the B markers, in the file.
    for (path, table, name, total) in [
        ("chrome-json/tiny/other-phases.json", "spans.async", "legacy", 6_000),
        ("chrome-json/tiny/system-trace.json", "spans.by_name", "frame", 300_000),
        ("reported/old-async.json", "spans.async", "request", 22_989_000),
    ] {
        let mut engine = open_in_corpus(path);
        assert!(list(&engine.answer().cells(table, "name total")).contains(&json!([name, total])), "{path}");
    }
}

fn check(case: &Case) {
    let original = case.read(case.expected["file"].as_str().unwrap());
    if try_open(&[("trace", &original)]).is_err_and(|error| error.is_empty_trace()) {
        return assert_eq!(case.expected["expect"]["slices"], 0, "{}", case.name());
    }
    let mut engine = open(as_perfetto_reads(original));
    let answer = engine.answer();
    let (found, slices) = figures(&answer, engine.trace());
    for (key, expected) in case.expected["expect"].as_object().unwrap() {
        assert_eq!(&found[key], expected, "{} {key}", case.name());
    }
    for kind in ["skipped", "unmatched_end", "end_name_mismatch", "overlapping"] {
        assert_eq!(answer.problems()[kind], case.expected["problems"][kind], "{} {kind}", case.name());
    }
    let Some(expected) = case.expected.get("all_slices") else { return };

    let fields =
        |slice: &Value| json!(["name", "thread", "ts_ns", "dur_ns", "self_ns"].map(|key| &slice[key])).to_string();
    let expected = list(expected).iter().map(fields).sorted().collect_vec();
    assert_eq!(slices.iter().map(Value::to_string).sorted().collect_vec(), expected, "{}", case.name());
}

#[test]
#[ignore = "needs the corpus"]
fn real_traces_give_their_expected_values() {
    Case::all("chrome-json").iter().for_each(check);
}

#[test]
#[ignore = "needs the corpus"]
fn each_quirk_gives_its_expected_values() {
    Case::all("chrome-json/tiny").iter().for_each(check);
}

#[test]
#[ignore = "needs the corpus"]
fn producers_summaries_are_set_apart() {
    for (name, producer, summary) in [
        ("clang-cxx", "clang", "Total ExecuteCompiler"),
        ("pytorch-alexnet-cuda", "PyTorch", "PyTorch Profiler (0)"),
        ("bazel-remote", "Bazel", "action 'Linking"),
    ] {
        let case = Case::named("chrome-json", name);
        let answer = case.open().answer();
        let has = |table| answer.rows(table).iter().any(|row| row["name"].as_str().unwrap().starts_with(summary));
        assert_eq!(answer.0["source"]["producer"], producer);
        assert!(has("spans.summaries") && !has("spans.by_name"), "{name}");
    }
}
