//! How names and figures read in tables and sentences.

use tracedrop_report::{Cell, Unit, shortened};
use tracedrop_trace::{Nanos, Trace, Track, TrackKind, system_id};

/// The largest id that JavaScript holds exactly.
const MAX_NUMERIC_ID: u64 = (1 << 53) - 1;

/// A name from the trace, inside a sentence.
#[inline(never)]
pub fn quoted(name: &str) -> String {
    format!("“{}”", shortened(name, 70))
}

/// Words at the start of a sentence or a title.
pub fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

#[inline(never)]
pub fn time(time: Nanos) -> String {
    Unit::Ns.format(time.0 as f64)
}

/// A sum of times, which may not fit [`Nanos`].
#[inline(never)]
pub fn sum(nanoseconds: i128) -> String {
    Unit::Ns.format(nanoseconds as f64)
}

/// The times of one sentence, all in the unit of the longest.
pub fn times_alike<const N: usize>(times: [Nanos; N]) -> [String; N] {
    let longest = times.iter().max().map_or(0.0, |time| time.0 as f64);
    times.map(|time| Unit::Ns.format_to_step(time.0 as f64, longest, time.0 as f64 / 100.0))
}

/// A time to four digits, for the one time that a sentence is about.
pub fn precise_time(time: Nanos) -> String {
    Unit::Ns.format_to_step(time.0 as f64, time.0 as f64, time.0 as f64 / 1000.0)
}

pub fn percent(share: f64) -> String {
    Unit::Share.format(share)
}

/// A process or thread id: a number where it is one, and not recorded where it is empty.
pub fn id_cell(id: &str) -> Cell {
    let id = system_id(id);
    let is_exact = |number: &i64| number.unsigned_abs() <= MAX_NUMERIC_ID && number.to_string() == id;
    id.parse().ok().filter(is_exact).map_or_else(|| Some(id).filter(|id| !id.is_empty()).into(), Cell::Integer)
}

/// A thread's name, or its id if it has none.
pub fn thread_name(trace: &Trace, thread: &Track) -> String {
    let tid = &trace.names[thread.key.tid];
    match thread.name {
        Some(name) => trace.names[name].to_owned(),
        None if tid.is_empty() => "The thread".to_owned(),
        None if system_id(tid).parse::<i128>().is_ok() => format!("Thread {tid}"),
        None => tid.to_owned(),
    }
}

/// A track's process, with its file if the trace has several.
pub fn process_name(trace: &Trace, track: &Track) -> String {
    let name = track.process_name.or(track.name.filter(|_| track.key.kind == TrackKind::Process));
    let name = name.map(|name| &trace.names[name]).filter(|name| !name.is_empty());
    let name = match (name, &trace.names[track.key.pid]) {
        (Some(name), _) => name.to_owned(),
        (None, "") => "Unknown process".to_owned(),
        (None, pid) => format!("Process {pid}"),
    };
    if trace.sources.len() > 1 { format!("{}: {name}", trace.sources[track.source.index()].name) } else { name }
}

/// What `--set` and links call a thread: `pid/tid`, after the file's number if the trace has several.
pub fn thread_key(trace: &Trace, thread: &Track) -> String {
    let ids = match (&trace.names[thread.key.pid], &trace.names[thread.key.tid]) {
        ("", tid) => tid.to_owned(),
        (pid, tid) => format!("{pid}/{tid}"),
    };
    if trace.sources.len() > 1 { format!("{}:{ids}", thread.source.index() + 1) } else { ids }
}

/// A thread in a legend or a list, where no column tells it from its namesakes.
pub fn thread_label(trace: &Trace, thread: &Track) -> String {
    let is_unique = matches!(&trace.sources[..], [source] if source.has_unique_thread_ids);
    let (name, ids) = (
        thread_name(trace, thread),
        if is_unique { trace.names[thread.key.tid].to_owned() } else { thread_key(trace, thread) },
    );
    if ids.is_empty() || (is_unique && thread.name.is_none()) { name } else { format!("{name} ({ids})") }
}
