//! The finding on waits for a lock on a file or in memory.

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallEnding, CallKind, Order, TrackId};

use super::tables::WAITS;
use super::waits::{MIN_SECONDS, MIN_SHARE};
use super::{SECTION, place};
use crate::Context;
use crate::derived::{CallGroup, CallTotals, Cause, WallClock, groups};
use crate::wording::{sum, thread_label};

/// Workers often share a queue behind a mutex. While they are idle, one of them waits for a job and holds the mutex, and
/// all others wait for the mutex. `waited` is the sum of the waits for the mutex.
fn is_idle_pool(totals: &CallTotals, workers: &[CallGroup<'_>], waited: i128) -> bool {
    let is_worker = |thread| workers.binary_search_by_key(&thread, |it| it.top.thread).is_ok();
    let idle = totals.sums.iter().filter(|it| it.kind == CallKind::Futex && is_worker(it.thread));
    let expected = idle.map(|it| it.time).sum::<i128>() * (workers.len() as i128 - 1);
    (waited / 2..=waited * 3 / 2).contains(&expected)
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
    if is_idle_pool(&totals, &threads, lock.time) {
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
    (share >= MIN_SHARE && lock.time as f64 / 1e9 >= MIN_SECONDS && is_known)
        .then(|| finding.warning_if(clock.main.is_some()).costing(share))
}
