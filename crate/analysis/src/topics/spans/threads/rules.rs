//! A straggler, low parallelism, waiting, and time off the CPU.

use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Unit, counted};
use tracedrop_trace::{Order, Ordered, TrackKind};

use super::{SECTION, TABLE, cpu_use};
use crate::Context;
use crate::derived::{BusyThread, BusyTime, IDLE, covered};
use crate::grouping::normalized;
use crate::producers::Role;
use crate::stats::Lag;
use crate::topics::spans::timeline;
use crate::wording::{percent, quoted, sum, thread_key, thread_name, time};

const MIN_PEERS: usize = 3;
/// Parallelism is low if the peak is this high, and half of the time is serial.
const MIN_PEAK: f64 = 4.0;
const MIN_SHARE_OFF_CPU: f64 = 0.1;

/// The threads' busy time, if a producer means to keep all its threads busy and the trace has a wall time.
fn shared_work(context: Context<'_>) -> Option<Arc<BusyTime>> {
    let is_shared = context.producers().iter().all(|producer| producer.shares_work);
    (is_shared && !context.trace.is_placed_by_guess).then(|| BusyTime::of(context))
}

pub fn straggler(context: Context<'_>) -> Option<Finding> {
    // Threads with one name are a pool in any program, unless its producer is known to leave threads idle.
    let may_have_pools = context.producers().iter().all(|producer| producer.shares_work || producer.title.is_empty());
    let (trace, busy) = (context.trace, may_have_pools.then(|| BusyTime::of(context))?);
    let pool = |thread: &&BusyThread| {
        let track = trace.track(thread.id);
        (track.source, track.key.pid, normalized(&thread_name(trace, track)))
    };
    let pools = busy.threads.iter().into_group_map_by(pool).into_values().filter(|pool| pool.len() >= MIN_PEERS);
    let stragglers = pools.filter_map(|mut pool| {
        pool.order_by_key(|thread| thread.last);
        let (last, next) = (pool.pop()?, pool.last()?.last);
        let peers = pool.iter().map(|thread| thread.time).ordered_by(Ord::cmp).collect_vec();
        let lag = Lag::of(last.time, &peers, Some(last.last - next), context.range.length())?;
        // A main thread also outlasts its helpers, but by far more than they ever worked.
        (lag.is_straggler && lag.median.0 >= last.time.0 / 10).then_some((last, next, lag, peers.len()))
    });
    let (thread, next, Lag { median, share, .. }, peers) =
        stragglers.max_by(|a, b| a.2.share.total_cmp(&b.2.share).then(b.0.id.cmp(&a.0.id)))?;
    let track = trace.track(thread.id);
    let text = format!(
        "{} is a straggler: it ends {} after its {}, and is busy for {} against their median of {}.",
        quoted(&thread_name(trace, track)),
        time(thread.last - next),
        counted(peers as u64, "peer"),
        time(thread.time),
        time(median),
    );
    let finding =
        Finding::new("", text, timeline::link().choosing(timeline::THREADS, thread_key(trace, track))).warning();
    let finding = finding.costing(share).with("name", thread_name(trace, track)).with("busy", thread.time.0);
    Some(finding.with("median", median.0).with("delay", (thread.last - next).0))
}

pub fn low_parallelism(context: Context<'_>) -> Option<Finding> {
    let busy = shared_work(context)?;
    let (mean, peak) = (context.share(busy.total()), busy.at_once.iter().copied().fold(0.0, f64::max).round());
    let serial = busy.at_once.iter().filter(|&&threads| threads < 1.5).count() as f64 / busy.at_once.len() as f64;
    let text = format!(
        "Parallelism is low: {} threads are busy on average, and {peak} at the peak. For {} of the time it is about one at most.",
        Unit::Number.format(mean),
        percent(serial),
    );
    let link = Link::to("throughput", "spans.running");
    (peak >= MIN_PEAK && serial >= 0.5)
        .then(|| Finding::new("", text, link).warning().costing(serial / 4.0).with("mean", mean).with("peak", peak))
}

pub fn waiting(context: Context<'_>) -> Option<Finding> {
    let busy = shared_work(context)?;
    let rows = (context.share(busy.total()) < 0.5).then(|| IDLE.sums(context))?;
    let waits = rows
        .iter()
        .filter(|(_, group, _)| group.role == Role::Wait)
        .k_largest_by_key(2, |(.., stats)| stats.self_time)
        .collect_vec();
    let link = IDLE.link(waits.first()?.1);
    let idle = context.range.length()
        - covered(context, rows.grouping, |group| rows.grouping.groups[group].role.is_busy()).wall;
    let waits =
        waits.iter().map(|(_, group, stats)| format!("{} {}", quoted(&group.name), sum(stats.self_time))).join(", ");
    let text = format!(
        "No thread works for {} of the {}. The longest waits: {waits}.",
        time(idle),
        time(context.range.length())
    );
    Some(Finding::new("", text, link).costing(context.share(idle.0)).with("idle", idle.0))
}

pub fn off_cpu(context: Context<'_>) -> Option<Finding> {
    let threads = context.trace.tracks_of(TrackKind::Thread).filter_map(|(_, thread)| cpu_use(context, thread));
    let (elapsed, cpu) = threads.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).filter(|&(elapsed, cpu)| 2 * cpu < elapsed)?;
    let text = format!(
        "Threads are mostly off the CPU: {} of spans used {} of CPU time. They were blocked, or the machine was busy.",
        sum(elapsed),
        sum(cpu),
    );
    let finding =
        Finding::new("", text, Link::to(SECTION.id, TABLE)).warning().costing(1.0 - cpu as f64 / elapsed as f64);
    (context.share(elapsed - cpu) >= MIN_SHARE_OFF_CPU).then(|| finding.with("elapsed", elapsed).with("cpu", cpu))
}
