//! Which calls fail, with which error and on which path?

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tracedrop_report::{Cell, Column, Finding, Link, Table, cells, counted, grouped};
use tracedrop_trace::{CallKind, NameId, Nanos, Order, Ordered, TimeRange, Trace, TrackId};

use super::storms::{MIN_CALL_SHARE, MIN_COST, call_share, cost};
use super::tables::name_cell;
use super::{SECTION, place};
use crate::Context;
use crate::derived::{CallGroup, CallSum, CallTotals, WallClock, groups};
use crate::grouping::normalized;
use crate::wording::{percent, quoted, thread_label};

const BY_ERROR: &str = "calls.errors";
const BY_PATH: &str = "calls.failures";
/// One thread must fail this often. Every short process probes for a few dozen files as it starts.
pub const MIN_FAILURES: u64 = 500;
/// Up to this many paths that differ only in their numbers keep their own rows, because they may be disks.
const MAX_UNMERGED_PATHS: usize = 16;
/// A failure may explain an exit that follows within this time.
pub const MAX_TIME_TO_EXIT: Nanos = Nanos(100_000_000);
const MAX_CALLS_TO_EXIT: usize = 40;
const MEANINGS: [(&str, &str); 11] = [
    ("ENOSPC", "no space is left"),
    ("EDQUOT", "the disk quota is used up"),
    ("EMFILE", "the process has too many open files"),
    ("ENFILE", "the system has too many open files"),
    ("EACCES", "permission denied"),
    ("EROFS", "the file system is read-only"),
    ("ECONNREFUSED", "connection refused"),
    ("ECONNRESET", "connection reset"),
    ("EHOSTUNREACH", "the host is unreachable"),
    ("EADDRINUSE", "the address is in use"),
    ("ENOENT", "no such file"),
];
/// The first of [`MEANINGS`] say that a resource has run out.
const EXHAUSTIONS: usize = 4;
/// Loaders and libraries look for optional files here, also while they print an error.
const PROBED_FOLDERS: &str = "/usr/ /lib /etc/ld. /proc/ /sys/ /var/run/nscd/ /dev/";

fn explained(error: &str) -> String {
    MEANINGS.iter().find(|it| it.0 == error).map_or(error.to_owned(), |(_, meaning)| format!("{error} ({meaning})"))
}

fn errors<'a>(sums: impl Iterator<Item = &'a CallSum>) -> Vec<CallGroup<'a>> {
    let errors = groups(sums, |it| (it.error, NameId::default(), TrackId::default()));
    errors.into_iter().ordered_by_key(|group| Reverse(group.count)).collect()
}

/// The call with the most failures in a group.
fn commonest_call(group: &CallGroup<'_>) -> NameId {
    let calls = groups(group.members.iter().copied(), |it| (it.call, it.call, TrackId::default()));
    calls.iter().max_by_key(|call| call.count).map_or(group.top.call, |call| call.top.call)
}

/// The deepest folder or path that more than half of a group's calls are in.
fn main_place<'a>(trace: &'a Trace, group: &CallGroup<'_>) -> &'a str {
    let mut place = "";
    loop {
        let step = |it: &&CallSum| {
            let (path, rest) = (&trace.names[it.target], trace.names[it.target].strip_prefix(place)?);
            Some((&path[..place.len() + rest.find('/').map_or(rest.len(), |slash| slash + 1)], it.count))
        };
        // A majority vote finds the only candidate in one pass.
        let steps = group.members.iter().filter_map(step);
        let (next, _) = steps.clone().fold(("", 0), |(leader, lead), (path, count)| match path == leader {
            true => (leader, lead + count),
            false if count > lead => (path, count - lead),
            false => (leader, lead - count),
        });
        if next.len() <= place.len() || steps.filter(|it| it.0 == next).map(|it| it.1).sum::<u64>() * 2 <= group.count {
            return if place == "/" { "" } else { place };
        }
        place = next;
    }
}

pub fn by_error(context: Context<'_>, totals: &CallTotals) -> Table {
    let trace = context.trace;
    let columns = vec![
        Column::text("error", "Error"),
        Column::count("count", "Count"),
        Column::text("call", "Commonest call"),
        Column::text("place", "Mostly in")
            .help("The deepest folder, path or peer that has more than half of the failures."),
    ];
    let errors = errors(totals.sums.iter().filter(|it| it.is_failure));
    let rows = errors.iter().map(|it| {
        let place = main_place(trace, it);
        cells![&trace.names[it.top.error], it.count, &trace.names[commonest_call(it)], place]
    });
    Table::new(BY_ERROR, "Failed calls by error", columns).with_rows(rows).ranked_by("count")
}

pub fn by_path(context: Context<'_>, totals: &CallTotals) -> Table {
    let trace = context.trace;
    let mut families = FxHashMap::<(NameId, String), Vec<&CallSum>>::default();
    for sum in totals.sums.iter().filter(|it| it.is_failure) {
        let path = &trace.names[sum.target];
        families
            .entry((sum.error, if path.contains('/') { normalized(path) } else { path.to_owned() }))
            .or_default()
            .push(sum);
    }
    let mut rows = Vec::new();
    for ((error, pattern), mut sums) in families.into_iter().ordered_by(|a, b| a.0.cmp(&b.0)) {
        sums.order_by_key(|sum| sum.target);
        let paths = sums.chunk_by(|a, b| a.target == b.target);
        let mut add_row = |path: Cell, sums: &[&CallSum], paths: usize| {
            let call = sums.iter().max_by_key(|sum| sum.count).map(|sum| &trace.names[sum.call]);
            rows.push(cells![&trace.names[error], path, sums.iter().map(|sum| sum.count).sum::<u64>(), paths, call]);
        };
        match paths.clone().count() {
            0..=MAX_UNMERGED_PATHS => paths.for_each(|sums| add_row(name_cell(trace, sums[0].target), sums, 1)),
            count => add_row(pattern.into(), &sums, count),
        }
    }
    let columns = vec![
        Column::text("error", "Error"),
        Column::text("path", "Path or peer"),
        Column::count("count", "Count"),
        Column::count("paths", "Paths")
            .help("Many paths that differ only in their numbers share a row, with N for the numbers."),
        Column::text("call", "Main call"),
    ];
    Table::new(BY_PATH, "Failed calls by path", columns).with_rows(rows).hiding_unrecorded(&["path"]).ranked_by("count")
}

pub fn storm(context: Context<'_>) -> Option<Finding> {
    let (trace, totals) = (context.trace, CallTotals::of(context));
    if totals.failed < MIN_FAILURES {
        return None;
    }
    let errors = errors(totals.sums.iter().filter(|it| it.is_real_failure(trace)));
    let group = errors.first().filter(|group| call_share(context, group.count) >= MIN_CALL_SHARE)?;
    let (threads, cost) =
        (groups(group.members.iter().copied(), |it| (it.error, it.error, it.thread)), cost(context, group.count));
    if cost < MIN_COST || threads.iter().all(|thread| thread.count < MIN_FAILURES) {
        return None;
    }
    let (error, main_place) = (&trace.names[group.top.error], main_place(trace, group));
    let call = commonest_call(group);
    let mut text = format!(
        "{} of {} ({}) fail with {}, most often in {}.",
        grouped(group.count as i64),
        counted(totals.calls, "system call"),
        percent(call_share(context, group.count)),
        explained(error),
        &trace.names[call]
    );
    let example = group
        .members
        .iter()
        .rev()
        .filter(|it| trace.names[it.target].starts_with(main_place))
        .max_by_key(|it| (it.call == call, it.count))?
        .target;
    text += &match main_place {
        _ if example == NameId::default() => String::new(),
        "" => format!(" One of them is{}.", place(trace, "on", example)),
        folder if folder != &trace.names[example] => {
            format!(" Most are under {}, such{}.", quoted(folder), place(trace, "as", example))
        }
        _ => format!(" Most are{}.", place(trace, "on", example)),
    };
    let title = if error == "ENOENT" {
        "The program keeps looking for files that do not exist.".to_owned()
    } else {
        format!("Calls keep failing with {error}.")
    };
    let finding = Finding::new(title, text, Link::to(SECTION.id, BY_ERROR)).warning().costing(cost);
    let finding = finding.with("call", &trace.names[call]);
    Some(finding.with("error", error).with("count", group.count).with("place", main_place))
}

/// Other calls use ENOSPC for limits of their own. Node gets it from `pkey_alloc` on any CPU without protection keys.
fn may_fill_a_disk(trace: &Trace, calls: &CallSum) -> bool {
    const STEMS: &str = "open creat mkdir mknod link symlink rename fallocate truncate ftruncate close sendfile splice copy_file_range setxattr fsetxattr lsetxattr";
    matches!(calls.kind, CallKind::Write | CallKind::Sync)
        || STEMS.split(' ').any(|stem| trace.names[calls.call].starts_with(stem))
}

pub fn exhausted(context: Context<'_>) -> Option<Finding> {
    let (trace, totals) = (context.trace, CallTotals::of(context));
    let is_exhaustion =
        |it: &&CallSum| it.is_failure && MEANINGS[..EXHAUSTIONS].iter().any(|known| known.0 == &trace.names[it.error]);
    // A write to /dev/full is meant to fail.
    let is_real = |it: &&CallSum| {
        &trace.names[it.error] != "ENOSPC" || (may_fill_a_disk(trace, it) && &trace.names[it.target] != "/dev/full")
    };
    let errors = errors(totals.sums.iter().filter(is_exhaustion).filter(is_real));
    let (group, top) = (errors.first()?, errors.first()?.top);
    let error = &trace.names[top.error];
    let text = format!(
        "{} gets {} from {}{}. In all, the error occurs {}.",
        thread_label(trace, trace.track(top.thread)),
        explained(error),
        &trace.names[top.call],
        place(trace, "on", top.target),
        counted(group.count, "time")
    );
    let title = if error.ends_with("FILE") {
        "The program runs out of file descriptors."
    } else {
        "The program runs out of space."
    };
    Some(
        Finding::new(title, text, Link::to(SECTION.id, BY_PATH).filtered(error))
            .warning()
            .with("error", error)
            .with("count", group.count),
    )
}

pub fn failed_exit(context: Context<'_>) -> Option<Finding> {
    let (trace, clock) = (context.trace, WallClock::of(context));
    let main = clock.main?;
    let (log, status) =
        (&trace.io[clock.log], trace.names[main.status].strip_prefix("exited with ").filter(|it| *it != "0")?);
    let is_late = |end: Nanos| log.has_times && context.range.contains(end) && main.range.end - end <= MAX_TIME_TO_EXIT;
    let late = log.notable.iter().filter(|call| is_late(call.range.end));
    let mut failures = late.filter_map(|call| {
        let it = CallSum::new(trace, log, &log.cases[call.case as usize]);
        let (error, path) = (&trace.names[it.error], &trace.names[it.target]);
        let is_probe = PROBED_FOLDERS.split(' ').any(|folder| path.starts_with(folder));
        let later_calls = || {
            trace
                .spans
                .around(trace.track(main.thread), TimeRange { start: call.range.end, ..main.range })
                .take(MAX_CALLS_TO_EXIT + 1)
                .count()
        };
        // Programs look for optional files all the time, so a failed stat counts only just before the exit.
        let is_cause = it.thread == main.thread && !is_probe && MEANINGS.iter().any(|known| known.0 == error);
        (is_cause
            && (error != "ENOENT" || trace.names[it.call].starts_with("open") || later_calls() <= MAX_CALLS_TO_EXIT))
            .then_some((it, call.range.end))
    });
    let (failure, end) = failures.next_back()?;
    let conclusion = match log.answers.iter().next_back().is_some_and(|answer| answer.time >= end) {
        true => ". The program then goes on and gets an answer from a server, so the cause may well be that answer",
        false => ", which suggests the cause",
    };
    let error = &trace.names[failure.error];
    let text = format!(
        "The program exits with status {status}. Shortly before, {}{} fails with {}{conclusion}.",
        &trace.names[failure.call],
        place(trace, "on", failure.target),
        explained(error)
    );
    let finding = Finding::new("The program exits with an error.", text, Link::to(SECTION.id, BY_PATH).filtered(error));
    Some(finding.warning().with("error", error).with("target", &trace.names[failure.target]))
}
