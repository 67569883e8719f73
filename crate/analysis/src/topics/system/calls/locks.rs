//! The finding on waits for a lock on a file or in memory.

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallEnding, CallKind, IoLog, Nanos, Order, Ordered, TrackId};

use super::tables::WAITS;
use super::waits::{MIN_SECONDS, MIN_SHARE, fills_range};
use super::{SECTION, place};
use crate::Context;
use crate::derived::{CallGroup, CallTotals, Cause, WallClock, groups};
use crate::wording::{sum, thread_label};

/// A mutex that an idle worker held passes on within this time after that worker has got a job.
const MAX_HANDOVER: Nanos = Nanos(5_000_000);

/// Workers often share a queue behind a mutex. While they are idle, one of them waits for a job and holds the mutex, and
/// all others wait for the mutex. So most of their waits end just after the wait for a job does.
fn is_idle_pool(context: Context<'_>, workers: &[CallGroup<'_>], lock: &CallGroup<'_>) -> bool {
    let is_worker = |thread| workers.binary_search_by_key(&thread, |it| it.top.thread).is_ok();
    let totals = CallTotals::of(context);
    let idle = totals.sums.iter().filter(|it| it.kind == CallKind::Futex && is_worker(it.thread));
    let expected = idle.map(|it| it.time).sum::<i128>() * (workers.len() as i128 - 1);
    let follow_jobs = |log: &IoLog| {
        let calls = || log.notable.iter().map(|it| (it.range, &log.cases[it.case as usize]));
        let jobs = calls().filter(|it| it.1.kind == CallKind::Futex && is_worker(it.1.thread));
        let jobs: Vec<_> = jobs.map(|it| it.0.end).ordered_by(Ord::cmp).collect();
        let (mut all, mut after_job) = (0, 0);
        for (wait, _) in calls().filter(|it| it.1.kind == CallKind::Lock && it.1.target == lock.top.target) {
            let job = jobs.get(jobs.partition_point(|&end| end < wait.end - MAX_HANDOVER));
            all += i128::from(wait.length().0);
            after_job += job.filter(|&&end| end <= wait.end).map_or(0, |_| i128::from(wait.length().0));
        }
        2 * after_job >= all
    };
    (lock.time / 2..=lock.time * 3 / 2).contains(&expected)
        && context.trace.io.iter().filter(|log| log.has_times).all(follow_jobs)
}

/// A lock counts on any thread, because the thread that holds the wall clock is often the lock's owner.
pub fn contention(context: Context<'_>) -> Option<Finding> {
    let (trace, totals, clock) = (context.trace, CallTotals::of(context), WallClock::of(context));
    let is_on_path = clock.time_of(|cause| cause == Cause::Lock) > 0;
    let locks = totals.sums.iter().filter(|it| it.kind == CallKind::Lock && !it.is_failure);
    let locks = groups(locks.filter(|it| is_on_path || it.ending == CallEnding::Returned), |it| {
        (it.target, it.call, TrackId::default())
    });
    let lock = locks.first()?;
    let whole = if clock.main.is_some() { clock.total } else { context.range.length().0.into() };
    let (share, call) = (lock.time as f64 / whole.max(lock.time).max(1) as f64, &trace.names[lock.top.call]);
    let subject = match call {
        "futex" => format!("the lock{}", place(trace, "at", lock.top.target)),
        _ => format!("a file lock{}", place(trace, "on", lock.top.target)),
    };
    let mut threads = groups(lock.members.iter().copied(), |it| (it.call, it.call, it.thread));
    threads.order_by_key(|it| it.top.thread);
    if is_idle_pool(context, &threads, lock) {
        return None;
    }
    let who = match threads.len() {
        1 => format!("{} waits", thread_label(trace, trace.track(lock.top.thread))),
        threads => format!("{} wait", counted(threads as u64, "thread")),
    };
    let calls = counted(lock.count, &format!("{call} call"));
    let text = format!(
        "{who} for {subject}, which another thread or process has locked. The wait takes {} in {calls}.",
        sum(lock.time)
    );
    let finding = Finding::new(format!("The program waits for {subject}."), text, Link::to(SECTION.id, WAITS));
    let finding =
        finding.with("target", &trace.names[lock.top.target]).with("time", lock.time).with("count", lock.count);
    // Without durations, the time after a lock was taken would pass for a wait.
    let is_known = trace.io.iter().all(|log| log.has_durations) || call != "fcntl";
    let is_long = lock.time as f64 / 1e9 >= MIN_SECONDS || fills_range(context, lock.count, share);
    (share >= MIN_SHARE && is_long && is_known).then(|| finding.warning_if(clock.main.is_some()).costing(share))
}
