//! Do file calls queue behind long jobs in libuv's thread pool?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Nanos, Ordered, SpanId, TrackKind};

use crate::Context;
use crate::blocks::links;
use crate::derived::ASYNC;
use crate::rule::{Rule, Severity};
use crate::wording::{quoted, time};

/// The pool has this many threads unless `UV_THREADPOOL_SIZE` is set.
const DEFAULT_THREADS: usize = 4;
const MIN_WAIT: Nanos = Nanos(100_000_000);
/// A file call that has a thread rarely takes longer.
const MAX_CALL: Nanos = Nanos(50_000_000);

pub const RULE: Rule = Rule::new("node.thread_pool", Severity::ByCost, full_pool)
    .fires_when(|| {
        let wait = time(MIN_WAIT);
        format!("An asynchronous file call waits {wait} because jobs such as crypto or zlib take all threads of the pool.")
    })
    .advising(&["Run fewer of these jobs at once, or move them to worker threads. Raising UV_THREADPOOL_SIZE also leaves threads free for file calls."])
    .replacing(&["spans.most_time", "threads.off_cpu"]);

fn full_pool(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let of_category = |ending: &str| -> Vec<bool> {
        trace.labels.all().iter().map(|label| trace.names[label.category].ends_with(ending)).collect()
    };
    let [is_job, is_run, is_call] = ["threadpoolwork.async", "threadpoolwork.sync", "node.fs.async"].map(of_category);
    is_job.contains(&true).then_some(())?;
    let spans = || trace.tracks_of(TrackKind::Async).flat_map(|(_, track)| trace.spans.on(track));
    let jobs = || spans().filter(|(_, span)| is_job[span.label.index()]);
    let starts: Vec<_> = jobs().map(|(_, job)| job.start).ordered_by(Ord::cmp).collect();
    // A job's own span ends only with its callback, which a busy event loop delays. So its run on a worker counts.
    let runs = |thread| trace.spans.on(thread).filter(|(_, span)| is_run[span.label.index()]);
    let workers = || trace.tracks_of(TrackKind::Thread).map(|(_, thread)| runs(thread));
    let ends: Vec<(Nanos, SpanId)> =
        workers().flatten().map(|(id, run)| (run.end(), id)).ordered_by(Ord::cmp).collect();
    let seen = workers().filter_map(|mut runs| runs.next()).count();

    // The queue is served in order, so a call gets a thread once all but the last few jobs before it have ended.
    let calls = spans().filter(|(_, span)| is_call[span.label.index()] && context.range.clip(span.range()).is_some());
    let waits = calls.filter_map(|(id, call)| {
        let before = starts.partition_point(|&start| start <= call.start);
        let ahead = before.saturating_sub(ends.partition_point(|end| end.0 <= call.start));
        // Only a queue of jobs shows the pool's size. Without that queue, the call must end soon after a job does.
        let threads = if ahead > seen { seen } else { seen.max(DEFAULT_THREADS) };
        let &(freed, job) = ends.get(before.checked_sub(threads)?)?;
        let wait = freed.min(call.end()) - call.start;
        (wait >= MIN_WAIT && (ahead > seen || call.end() - freed <= MAX_CALL))
            .then_some((wait, ahead, id, job, threads))
    });
    let waits: Vec<_> = waits.collect();
    let &(wait, ahead, call, job, threads) = waits.iter().max()?;
    let name = |id| trace.name_of(trace.spans.get(id).label);
    let text = format!(
        "The file call {} waits about {} for one of the pool's {threads} threads, behind {} such as {}. In all, a wait \
         of {} or more holds up {}.",
        quoted(name(call)),
        time(wait),
        counted(ahead as u64, "job"),
        quoted(name(job)),
        time(MIN_WAIT),
        counted(waits.len() as u64, "file call")
    );
    let link = links::to_detail(&ASYNC, &call.index().to_string()).choosing(links::GROUP, name(call));
    let finding = Finding::new("File calls queue behind other jobs in the thread pool.", text, link).warning();
    Some(finding.costing(context.share(wait.0)).with("wait", wait.0).with("count", waits.len()).with("jobs", ahead))
}
