//! A bigslice job: its invocations, their operations, and every attempt at a task.

use std::collections::BTreeMap;

use tracedrop_trace::{
    Argument, FileOffset, LabelId, Nanos, Order, Ordered, ProblemKind, Problems, SourceId, TimeRange, Trace, TrackId,
};

use crate::Quantiles;
use crate::producers::bigslice::{INVOCATION, TASK, TaskName, invocation_index};
use crate::producers::{BIGSLICE, Producer};

const ODD_NAME: ProblemKind = ProblemKind::repaired(
    "bigslice_odd_name",
    "Tasks or invocations whose names do not fit bigslice's patterns are left out of the bigslice tables.",
);
const SHARD_COUNT: ProblemKind = ProblemKind::repaired(
    "bigslice_shard_count",
    "Tasks of one operation disagree on its shard count. The first task's count is shown.",
);
const NO_LOCATION: ProblemKind =
    ProblemKind::repaired("bigslice_no_location", "Invocations lack their location or their list of arguments.");

/// The invocations of all bigslice files, by file and then by index.
#[derive(Debug, Default)]
pub struct Job(pub Vec<Invocation>);

/// One run of a bigslice function.
#[derive(Debug)]
pub struct Invocation {
    /// The file that records the invocation.
    pub source: SourceId,
    /// The invocation's number in its file.
    pub index: u64,
    /// `None` if the file has its tasks but no event for it.
    pub call: Option<Call>,
    /// The operations by start, then by name.
    pub operations: Vec<Operation>,
}

/// Where and how a function was invoked.
#[derive(Debug)]
pub struct Call {
    /// File and line.
    pub location: Option<String>,
    /// Each argument in double quotes, with commas between.
    pub arguments: Option<String>,
}

/// Pipelined steps that run as one task a shard.
#[derive(Debug)]
pub struct Operation {
    /// The name without its `invN_`.
    pub name: String,
    /// The count in its tasks' names.
    pub shards: u64,
    /// In file order. Never empty.
    pub attempts: Vec<Attempt>,
}

/// One try at one shard.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    /// The shard's number, from 0.
    pub shard: u64,
    /// When the attempt ran.
    pub range: TimeRange,
    /// The lane of the machine that ran it.
    pub lane: TrackId,
    /// Where the attempt's event is.
    pub file_offset: FileOffset,
    /// Time spent reading. Failed attempts do not record it.
    pub read: Nanos,
    /// Time spent writing. Failed attempts do not record it.
    pub write: Nanos,
    /// How the attempt ended.
    pub outcome: Outcome,
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The attempt ended without an error.
    Succeeded,
    /// The attempt's machine went away, and the task may be tried again.
    Lost,
    /// The attempt ended with any other error.
    Failed,
}

/// The figures of some attempts. Each attempt is one sample, however it ended.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// From the first start to the last end.
    pub range: TimeRange,
    /// The sum of their durations, in nanoseconds.
    pub total: i128,
    /// The sum of their read times.
    pub read: i128,
    /// The sum of their write times.
    pub write: i128,
    /// The quantiles of the durations.
    pub quantiles: Quantiles,
}

impl Figures {
    /// `None` for no attempts.
    pub fn of(attempts: &[Attempt]) -> Option<Figures> {
        let sum = |time: fn(&Attempt) -> Nanos| attempts.iter().map(|attempt| i128::from(time(attempt).0)).sum();
        Some(Figures {
            range: attempts.iter().map(|attempt| attempt.range).reduce(TimeRange::union)?,
            total: sum(|attempt| attempt.range.length()),
            read: sum(|attempt| attempt.read),
            write: sum(|attempt| attempt.write),
            quantiles: Quantiles::of(&mut attempts.iter().map(|attempt| attempt.range.length()).collect::<Vec<_>>())?,
        })
    }
}

#[derive(Clone, Copy)]
struct Event {
    file_offset: FileOffset,
    lane: TrackId,
    label: LabelId,
    range: TimeRange,
}

impl Job {
    #[inline(never)]
    pub(crate) fn find(trace: &Trace, producers: &[&Producer]) -> (Job, Problems) {
        let mut problems = Problems::default();
        let mut found = BTreeMap::<_, (Option<Call>, BTreeMap<&str, Operation>)>::new();
        for event in events(trace, producers) {
            let (name, source) = (trace.name_of(event.label), event.file_offset.source());
            match (trace.category_of(event.label), TaskName::find(name), invocation_index(name)) {
                (TASK, Some(task), _) => {
                    let (_, operations) = found.entry((source, task.invocation)).or_default();
                    let new = || Operation { name: task.op.to_owned(), shards: task.shards, attempts: Vec::new() };
                    let operation = operations.entry(task.op).or_insert_with(new);
                    if operation.shards != task.shards {
                        let detail = format!("{name} has {} shards, not {}.", task.shards, operation.shards);
                        problems.describe(&SHARD_COUNT, event.file_offset, detail);
                    }
                    operation.attempts.push(attempt(trace, event, task.shard));
                }
                (INVOCATION, _, Some(index)) => {
                    let (known, _) = found.entry((source, index)).or_default();
                    known.get_or_insert_with(|| call(trace, event.file_offset, &mut problems));
                }
                (TASK | INVOCATION, ..) => problems.describe(&ODD_NAME, event.file_offset, format!("One is “{name}”.")),
                _ => {}
            }
        }
        let invocations = found.into_iter().map(|((source, index), (call, operations))| {
            let start = |operation: &Operation| operation.attempts.iter().map(|each| each.range.start).min();
            let operations =
                operations.into_values().map(|it| (start(&it), it)).ordered_by_key(|it| it.0).map(|it| it.1).collect();
            Invocation { source, index, call, operations }
        });
        (Job(invocations.collect()), problems)
    }
}

/// The spans and instants of the bigslice files, in file order.
fn events(trace: &Trace, producers: &[&Producer]) -> Vec<Event> {
    let is_bigslice = |lane: TrackId| producers[trace.track(lane).source.index()].title == BIGSLICE.title;
    let mut events = Vec::new();
    for lane in (0..trace.tracks.len()).map(TrackId::new).filter(|&lane| is_bigslice(lane)) {
        for (id, span) in trace.spans.on(trace.track(lane)) {
            events.push(Event {
                file_offset: trace.spans.file_offset(id),
                lane,
                label: span.label,
                range: span.range(),
            });
        }
    }
    for moment in trace.instants.iter().filter(|moment| is_bigslice(moment.track)) {
        let range = TimeRange::at(moment.time);
        events.push(Event { file_offset: moment.file_offset, lane: moment.track, label: moment.label, range });
    }
    events.order_by_key(|event| event.file_offset);
    events
}

fn attempt(trace: &Trace, Event { file_offset, lane, range, .. }: Event, shard: u64) -> Attempt {
    let whole_microseconds = |key| match trace.arguments.get(key, file_offset) {
        Some(Argument::Number(value)) => Nanos((value as i64).saturating_mul(1000)),
        _ => Nanos::ZERO,
    };
    let outcome = match (
        trace.arguments.get("error", file_offset),
        trace.arguments.text("error_type", file_offset, &trace.names),
    ) {
        (_, Some("lost")) => Outcome::Lost,
        (None, None) => Outcome::Succeeded,
        _ => Outcome::Failed,
    };
    let (read, write) = (whole_microseconds("readDuration"), whole_microseconds("writeDuration"));
    Attempt { shard, range, lane, file_offset, read, write, outcome }
}

fn call(trace: &Trace, file_offset: FileOffset, problems: &mut Problems) -> Call {
    let location = trace.arguments.text("location", file_offset, &trace.names).map(str::to_owned);
    let arguments = match trace.arguments.get("args", file_offset) {
        Some(Argument::Json(json)) => serde_json::from_str::<Vec<String>>(&trace.names[json]).ok(),
        _ => None,
    };
    let arguments = arguments.map(|list| list.iter().map(|text| format!("\"{text}\"")).collect::<Vec<_>>().join(", "));
    if location.is_none() || arguments.is_none() {
        problems.record(&NO_LOCATION, file_offset);
    }
    Call { location, arguments }
}
