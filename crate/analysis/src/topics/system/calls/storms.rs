//! The findings on calls that are cheap alone and costly in their number.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Chart, Finding, Link, Unit, counted, grouped, shortened};
use tracedrop_trace::{CallEnding, CallKind, FileKind, IoRoute, NameId, Ordered, SYSTEM_CALL, TrackId};

use super::tables::{EMPTY_POLLS, REPEATS};
use super::{SECTION, io, place};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::{
    CallGroup, CallSum, CallTotals, Cause, IoTotals, READ, Repeat, WRITE, WallClock, groups, has_call,
};
use crate::wording::{percent, sum, thread_label};

/// A storm must have this estimated share of the wall clock.
pub const MIN_COST: f64 = 0.1;
/// The most that a quick call is taken to cost under strace, which stops the thread twice per call.
pub const TRACED_CALL_SECONDS: f64 = 200e-6;
/// The same under a tracer in the kernel.
pub const CALL_SECONDS: f64 = 10e-6;
pub const MIN_SYNCS: u64 = 50;
/// On a fast disk, syncs are a storm if they are this share of the calls.
pub const MIN_SYNC_CALL_SHARE: f64 = 0.05;
pub const MIN_CALLS: u64 = 1000;
/// A program may spread its tiny reads and writes over several files, or over the threads of a pool.
pub const MIN_CALLS_PER_FILE: u64 = 200;
pub const MAX_TINY_BYTES: u64 = 128;
pub const MIN_EMPTY_POLL_SHARE: f64 = 0.45;
pub const MIN_LOOKUPS: u64 = 200;
pub const MIN_LOOKUPS_PER_PATH: u64 = 50;
/// So many paths that are looked up again and again are most likely a search path, or a tree that is polled.
const MANY_PATHS: usize = 20;
/// An open comes with calls such as fstat, read and close.
pub const CALLS_PER_OPEN: u64 = 5;
/// Failures or lookups below this share of the calls are the usual probing of a loader or an interpreter.
pub const MIN_CALL_SHARE: f64 = 1.0 / 3.0;
/// In a log without times, a storm ranks below waits that take longer than its calls can.
const WEIGHT_BESIDE_WAITS: f64 = 0.25;
/// Reads at the end of many different files are no loop, so one descriptor needs this many futile calls.
const MIN_FUTILE_CALLS: u64 = 10;
const MAX_EMPTY_POLL_NANOS: i128 = 1_000_000;

/// The estimated share of the wall clock that so many quick calls take.
pub fn cost(context: Context<'_>, calls: u64) -> f64 {
    let (share, clock) = (call_share(context, calls), WallClock::of(context));
    if !context.trace.io.iter().any(|log| log.has_times) {
        return share
            * if clock.total as f64 / 1e9 > calls as f64 * TRACED_CALL_SECONDS { WEIGHT_BESIDE_WAITS } else { 1.0 };
    }
    let seconds = context.range.length().as_seconds().max(1e-9);
    match clock.main {
        Some(_) => {
            (share * clock.share(clock.time_of(Cause::is_work))).min(calls as f64 * TRACED_CALL_SECONDS / seconds)
        }
        None => share.min(calls as f64 * CALL_SECONDS / seconds),
    }
}

pub fn call_share(context: Context<'_>, calls: u64) -> f64 {
    (calls as f64 / CallTotals::of(context).calls.max(1) as f64).min(1.0)
}

pub fn is_empty_poll(sum: &CallSum) -> bool {
    let is_quick = sum.time < i128::from(sum.count) * MAX_EMPTY_POLL_NANOS;
    let is_futile = sum.ending == CallEnding::Futile && sum.count >= MIN_FUTILE_CALLS;
    (sum.ending == CallEnding::NotReady || is_futile) && sum.kind != CallKind::Futex && is_quick
}

fn label(context: Context<'_>, thread: TrackId) -> String {
    thread_label(context.trace, context.trace.track(thread))
}

/// The commonest calls, of which the finding's call has colour.
pub fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    commonest_calls(context, &|call| finding.figures.get("call") == Some(&call.into()))
}

/// The commonest calls, of which those that look up a path have colour.
pub fn lookup_chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    commonest_calls(context, &|call| ["open", "stat", "access"].iter().any(|stem| call.contains(stem)))
}

/// Each event of strace is a call, while a kernel's events are entries, exits and much else.
fn commonest_calls(context: Context<'_>, is_meant: &dyn Fn(&str) -> bool) -> Option<Chart> {
    let are_events_calls = context.trace.io.iter().all(|log| log.is_of_one_program);
    let counts = if are_events_calls { super::super::events::counts(context) } else { call_spans(context) };
    let rows: Vec<_> =
        counts.iter().take(8).map(|&(name, count)| (context.trace.names[name].to_owned(), count as f64)).collect();
    let mut chart = ranked_bars("The commonest calls", Unit::Count, &rows, rows.len())?;
    for lane in chart.lanes.iter_mut().filter(|lane| !is_meant(&lane.name)) {
        lane.bars[0].color = None;
    }
    Some(chart)
}

/// How many spans of each system call the range holds. The commonest comes first.
fn call_spans(context: Context<'_>) -> Vec<(NameId, u64)> {
    let (trace, range) = (context.trace, context.range);
    let mut counts = vec![0; trace.labels.all().len()];
    let spans = trace.tracks.iter().flat_map(|track| trace.spans.around(track, range));
    spans.for_each(|(_, span)| counts[span.label.index()] += u64::from(range.clip(span.range()).is_some()));
    let labels = trace.labels.all().iter().zip(counts);
    let calls = labels.filter(|&(label, count)| count > 0 && &trace.names[label.category] == SYSTEM_CALL);
    let calls = calls.map(|(label, count)| (label.name, count));
    calls.ordered_by_key(|&(name, count)| (Reverse(count), &trace.names[name])).collect()
}

fn syncs_by_file(totals: &CallTotals) -> Vec<CallGroup<'_>> {
    groups(totals.syncs(), |it| (it.target, NameId::default(), TrackId::default()))
}

pub fn sync_chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let totals = CallTotals::of(context);
    let name =
        |it: &CallSum| format!("{} {}", &context.trace.names[it.call], shortened(&context.trace.names[it.target], 40));
    let rows: Vec<_> = syncs_by_file(&totals).iter().take(8).map(|it| (name(it.top), it.count as f64)).collect();
    ranked_bars("Syncs by file", Unit::Count, &rows, 1)
}

pub fn syncs(context: Context<'_>) -> Option<Finding> {
    let (trace, totals, clock) = (context.trace, CallTotals::of(context), WallClock::of(context));
    let all = CallGroup::new(&totals.syncs().collect::<Vec<_>>()).filter(|all| all.count >= MIN_SYNCS)?;
    let files = syncs_by_file(&totals);
    let file = files.first()?;
    let is_timed = trace.io.iter().all(|log| log.has_times && log.has_durations);
    let share = if is_timed { context.share(all.time).min(1.0) } else { 0.0 };
    // A sync in the background does not hold the program up.
    let is_held_known = clock.main.is_some() && trace.io[clock.log].has_times;
    let held = if is_held_known { clock.share(clock.time_of(|it| it == Cause::Sync)) } else { share };
    let is_dense =
        call_share(context, all.count) >= MIN_SYNC_CALL_SHARE && cost(context, all.count * CALLS_PER_OPEN) >= MIN_COST;
    if held < MIN_COST && !is_dense {
        return None;
    }
    let call = &trace.names[all.top.call];
    let calls = if call.contains("write") { format!("synchronous {call} call") } else { format!("{call} call") };
    let is_mixed = all.members.iter().any(|it| it.call != all.top.call);
    let calls =
        if is_mixed { format!("{} such as {call}", counted(all.count, "call")) } else { counted(all.count, &calls) };
    let mut text = format!("{} syncs to disk in {calls}.", label(context, all.top.thread));
    let is_spread = all.members.iter().any(|it| it.thread != all.top.thread);
    if is_spread {
        text = format!("Several threads sync to disk in {calls}.");
    }
    if is_timed {
        text += &format!(" The syncs take {}", sum(all.time));
        // Several threads sync at once, or one thread syncs in the background.
        text += &match (is_held_known, percent(held) == percent(share)) {
            (true, false) => format!(" in all, and hold {} of the wall clock.", percent(held)),
            (false, _) if is_spread => " in all threads together.".to_owned(),
            _ => format!(", {} of the wall clock.", percent(share)),
        };
    }
    if file.top.target != NameId::default() {
        let count = if file.count == all.count { "All".to_owned() } else { grouped(file.count as i64) };
        text += &format!(" {count} of them are{}.", place(trace, "on", file.top.target));
    }
    let finding =
        Finding::new("The program syncs to disk too often.", text, Link::to(io::SECTION.id, io::tables::SYNCS));
    let finding = finding.warning().costing(held.max(cost(context, all.count))).with("count", all.count);
    Some(finding.with("time", is_timed.then_some(all.time)).with("file", &trace.names[file.top.target]))
}

pub fn tiny_transfers(context: Context<'_>) -> Option<Finding> {
    let (trace, totals) = (context.trace, IoTotals::of(context));
    let busy = totals.files.iter().filter(|(_, flows)| flows.iter().any(|flow| flow.calls >= MIN_CALLS_PER_FILE));
    let sides = busy.flat_map(|(key, flows)| [READ, WRITE].map(|side| (*key, side, flows[side], flows[1 - side])));
    // A pipe has one direction, so its answers come through a second pipe.
    let pipes = sides.clone().filter(|&((log, _, file), _, flow, _)| {
        flow.calls >= MIN_CALLS_PER_FILE
            && trace.io[log].files.get(file.index()).is_some_and(|it| it.kind == FileKind::Pipe)
    });
    let ends = pipes.map(|((log, thread, file), side, ..)| ((trace.io[log].files[file.index()].name, side), thread));
    let ends: FxHashMap<_, _> = ends.ordered_by_key(|it| it.1).collect();
    let link = |pipe| Some([*ends.get(&(pipe, WRITE))?, *ends.get(&(pipe, READ))?]);
    let links: FxHashSet<_> = ends.keys().filter_map(|it| link(it.0)).collect();
    let is_answered = |pipe| link(pipe).is_some_and(|[from, to]| from != to && links.contains(&[to, from]));
    let tiny = sides.filter(|&((log, _, file), _, flow, opposite)| {
        let Some(file) = trace.io[log].files.get(file.index()) else { return false };
        let name = &trace.names[file.name];
        // A buffer would not help with requests and their answers, with wake-ups, or with a terminal.
        let is_dialogue = (file.kind != FileKind::File && opposite.calls * 4 > flow.calls) || is_answered(file.name);
        let is_exempt =
            is_dialogue || file.kind == FileKind::Other || name.starts_with("/dev/pts") || name.starts_with("/dev/tty");
        flow.calls >= MIN_CALLS_PER_FILE
            && (flow.calls / 2..=flow.calls * MAX_TINY_BYTES).contains(&flow.bytes)
            && !is_exempt
    });
    let calls = tiny.clone().map(|(_, _, flow, _)| flow.calls).sum();
    let ((log, thread, file), side, flow, _) =
        tiny.max_by_key(|&(key, side, flow, _)| (flow.calls, side, key.1, key.2.index()))?;
    let is_route = |it: &&IoRoute| it.thread == thread && [it.read, it.written][side] == Some(file);
    let call = trace.name_of(trace.io[log].routes.iter().find(is_route)?.label);
    let (file, cost, noun) = (trace.io[log].files[file.index()], cost(context, calls), ["read", "write"][side]);
    let mut text = format!(
        "{} makes {}{}, with an average size of {}.",
        label(context, thread),
        counted(flow.calls, &format!("tiny {noun}")),
        place(trace, ["from", "to"][side], file.name),
        Unit::Bytes.format((flow.bytes as f64 / flow.calls as f64).round()),
    );
    if calls > flow.calls {
        text += &format!(" All threads and files together have {} tiny reads and writes.", grouped(calls as i64));
    }
    text +=
        &format!(" That is {} of all system calls, and suggests unbuffered I/O.", percent(call_share(context, calls)));
    let link = Link::to(io::SECTION.id, io::tables::table_of(file.kind));
    let finding =
        Finding::new(format!("The program {noun}s a few bytes at a time."), text, link).warning().costing(cost);
    let finding = finding.with("file", &trace.names[file.name]).with("call", call);
    (calls >= MIN_CALLS && cost >= MIN_COST).then(|| finding.with("count", flow.calls).with("bytes", flow.bytes))
}

pub const POLLING_ADVICE: [&str; 3] = [
    "Block until the event comes: use a blocking call, or give poll or epoll_wait a timeout above zero.",
    "Treat a read of 0 bytes as the end: close the descriptor, or stop watching it. To follow a growing file, use inotify or sleep between reads.",
    "Handle the event that the poll reports, or stop watching for it. A socket is nearly always ready for writing, so watch for that only while data waits.",
];

pub fn busy_polling(context: Context<'_>) -> Option<Finding> {
    let (trace, totals) = (context.trace, CallTotals::of(context));
    let threads = groups(totals.sums.iter().filter(|it| is_empty_poll(it)), |it| {
        (NameId::default(), NameId::default(), it.thread)
    });
    let thread = threads.iter().max_by_key(|thread| thread.count).filter(|thread| thread.count >= MIN_CALLS)?;
    // A poll is ready because the data has ended, so the reads are the cause.
    let is_end =
        |it: &CallSum| (it.kind, it.ending) == (CallKind::Read, CallEnding::Futile) && 4 * it.count >= thread.count;
    let top = thread.members.iter().max_by_key(|it| (is_end(it), it.count))?;
    let calls = totals.by_thread[thread.top.thread.index()];
    let (share, cost) = (thread.count as f64 / calls.max(thread.count) as f64, cost(context, calls));
    let (outcome, advice) = match (top.ending, top.kind, &trace.names[top.error]) {
        (CallEnding::Futile, CallKind::Read, _) => ("are at the end of the data".to_owned(), 1),
        (CallEnding::Futile, ..) => ("report a ready descriptor, which the thread leaves alone,".to_owned(), 2),
        (.., "") => ("find nothing ready".to_owned(), 0),
        (.., error) => (format!("fail with {error}"), 0),
    };
    let mut text = format!(
        "{} spins in a busy polling loop: {}{} {outcome} and return at once. Calls that achieve nothing are {} of the thread's system calls.",
        label(context, top.thread),
        counted(top.count, &format!("{} call", &trace.names[top.call])),
        place(trace, "on", top.target),
        percent(share)
    );
    let routes = || trace.io.iter().flat_map(|log| &log.routes);
    if advice == 2 && (routes().all(|it| it.read.is_none()) || routes().all(|it| it.written.is_none())) {
        text += " The log lacks reads or writes altogether. If strace -e left them out, the thread may be doing work.";
    }
    let finding = Finding::new("A thread polls in a busy loop.", text, Link::to(SECTION.id, EMPTY_POLLS));
    let finding = finding.warning().costing(cost).advising(POLLING_ADVICE[advice]).with("call", &trace.names[top.call]);
    (share >= MIN_EMPTY_POLL_SHARE && cost >= MIN_COST)
        .then(|| finding.with("count", top.count).with("target", &trace.names[top.target]))
}

pub const LOOKUP_ADVICE: [&str; 2] = [
    "Keep the file open, or read it once and cache the result. To notice changes, use inotify.",
    "If these paths are a search path, such as PYTHONPATH, drop the folders that are not needed. Otherwise cache the results, and use inotify to notice changes.",
];

pub fn repeated_lookups(context: Context<'_>) -> Option<Finding> {
    let (trace, totals) = (context.trace, CallTotals::of(context));
    let repeats = totals.repeats.iter().filter(|it| it.opens + it.stats >= MIN_LOOKUPS_PER_PATH);
    (repeats.clone().map(|it| it.opens + it.stats).sum::<u64>() >= MIN_LOOKUPS).then_some(())?;
    let weight = |it: &Repeat| it.opens * CALLS_PER_OPEN + it.stats;
    let (calls, top) = (repeats.clone().map(weight).sum(), repeats.clone().max_by_key(|it| weight(it))?);
    let (verb, count) = if top.opens * CALLS_PER_OPEN >= top.stats {
        ("opens", top.opens)
    } else {
        ("calls stat or access on", top.stats)
    };
    let path = place(trace, "file,", top.path);
    let mut text = format!("{} {verb} the same{path}, {}.", label(context, top.thread), counted(count, "time"));
    let others = repeats.filter(|it| it.path != top.path && it.thread == top.thread).count();
    if others > 0 {
        text += &format!(
            " The thread also looks up {} at least {MIN_LOOKUPS_PER_PATH} times.",
            counted(others as u64, "other path")
        );
    }
    let is_many = others >= MANY_PATHS;
    let title = format!("The same {} looked up over and over.", if is_many { "paths are" } else { "file is" });
    let finding =
        Finding::new(title, text, Link::to(SECTION.id, REPEATS)).advising(LOOKUP_ADVICE[usize::from(is_many)]);
    let cost = cost(context, calls);
    // A web server opens a file for each request, since the file may have changed.
    let is_served = || {
        let is_sending = |&(call, sent): &(NameId, u64)| trace.names[call].starts_with("sendfile") && sent + 1 >= count;
        verb == "opens" && has_call(trace, &["sendfile"]) && call_spans(context).iter().any(is_sending)
    };
    (call_share(context, calls) >= MIN_CALL_SHARE && cost >= MIN_COST && !is_served())
        .then(|| finding.warning().costing(cost).with("path", &trace.names[top.path]).with("count", count))
}
