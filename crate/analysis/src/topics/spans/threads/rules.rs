//! A straggler, low parallelism, waiting, and time off the CPU.

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Tone, Unit, counted};
use tracedrop_trace::TrackKind;

use super::{ANALYSIS, TABLE, cpu_use};
use crate::Context;
use crate::derived::busy_time::{BusyThread, BusyTime, covered};
use crate::derived::span_table::IDLE;
use crate::grouping::normalized_names::normalized;
use crate::producers::{Producer, Role};
use crate::topics::spans::timeline;
use crate::wording::{percent, quoted, sum, thread_key, thread_name, time};

const MIN_PEERS: usize = 3;
/// A straggler is busy this many times as long as the median of its peers, and goes on for this share of the range.
const MIN_RATIO: f64 = 1.5;
const MIN_SHARE_ALONE: f64 = 0.2;
/// Parallelism is low if the peak is this high, and half of the time is serial.
const MIN_PEAK: f64 = 4.0;
const MIN_SHARE_OFF_CPU: f64 = 0.1;

pub fn findings(context: Context<'_>) -> Vec<Finding> {
    let all = |test: fn(&Producer) -> bool| context.producers().iter().all(|producer| test(producer));
    let mut findings = Vec::from_iter(off_cpu(context));
    // Threads with one name are a pool in any program, but only a known one is meant to keep all its threads busy.
    if all(|it| it.shares_work || it.title.is_empty()) {
        let busy = BusyTime::of(context);
        findings.extend(straggler(context, &busy));
        // What ran at the same time is not known for files that share no clock.
        if all(|it| it.shares_work) && !context.trace.is_placed_by_guess {
            findings.extend(low_parallelism(context, &busy).into_iter().chain(waiting(context, &busy)));
        }
    }
    findings
}

fn straggler(context: Context<'_>, busy: &BusyTime) -> Option<Finding> {
    let trace = context.trace;
    let pool = |thread: &&BusyThread| {
        let track = trace.track(thread.id);
        (track.source, track.key.pid, normalized(&thread_name(trace, track)))
    };
    let pools = busy.threads.iter().into_group_map_by(pool).into_values().filter(|pool| pool.len() >= MIN_PEERS);
    let stragglers = pools.filter_map(|mut pool| {
        pool.sort_by_key(|thread| thread.last);
        let (last, next) = (pool.pop()?, pool.last()?.last);
        let usual = pool.iter().map(|thread| thread.time).sorted().nth(pool.len() / 2)?;
        let share = context.share((last.last - next).min(last.time - usual).0);
        // A main thread also outlasts its helpers, but by far more than they ever worked.
        let is_peer = usual.0 >= last.time.0 / 10;
        (is_peer && share >= MIN_SHARE_ALONE && last.time.0 as f64 >= MIN_RATIO * usual.0 as f64).then_some((
            last,
            next,
            usual,
            pool.len(),
            share,
        ))
    });
    let (thread, next, usual, peers, weight) =
        stragglers.max_by(|a, b| a.4.total_cmp(&b.4).then(b.0.id.cmp(&a.0.id)))?;
    let track = trace.track(thread.id);
    let text = format!(
        "{} is a straggler: it ends {} after its {}, and is busy for {} against their median of {}.",
        quoted(&thread_name(trace, track)),
        time(thread.last - next),
        counted(peers as u64, "peer"),
        time(thread.time),
        time(usual),
    );
    Some(Finding {
        text,
        weight,
        tone: Tone::Warning,
        link: timeline::link().choosing(timeline::THREADS, thread_key(trace, track)),
    })
}

fn low_parallelism(context: Context<'_>, busy: &BusyTime) -> Option<Finding> {
    let (mean, peak) = (context.share(busy.total()), busy.at_once.iter().copied().fold(0.0, f64::max).round());
    let serial = busy.at_once.iter().filter(|&&threads| threads < 1.5).count() as f64 / busy.at_once.len() as f64;
    let text = format!(
        "Parallelism is low: {} threads are busy on average, and {peak} at the peak. For {} of the time it is about one at most.",
        Unit::Number.format(mean),
        percent(serial),
    );
    let link = Link::to("throughput", "spans.running");
    (peak >= MIN_PEAK && serial >= 0.5).then_some(Finding { text, weight: serial / 4.0, tone: Tone::Warning, link })
}

fn waiting(context: Context<'_>, busy: &BusyTime) -> Option<Finding> {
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
    Some(Finding { text, weight: context.share(idle.0), tone: Tone::Plain, link })
}

fn off_cpu(context: Context<'_>) -> Option<Finding> {
    let threads = context.trace.tracks_of(TrackKind::Thread).filter_map(|(_, thread)| cpu_use(context, thread));
    let (elapsed, cpu) = threads.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).filter(|&(elapsed, cpu)| 2 * cpu < elapsed)?;
    let text = format!(
        "Threads are mostly off the CPU: {} of spans used {} of CPU time. They were blocked, or the machine was busy.",
        sum(elapsed),
        sum(cpu),
    );
    let is_notable = context.share(elapsed - cpu) >= MIN_SHARE_OFF_CPU
        && !crate::topics::spans::by_name::are_only_pauses(context.trace);
    is_notable.then(|| Finding {
        text,
        weight: 1.0 - cpu as f64 / elapsed as f64,
        tone: Tone::Warning,
        link: Link::to(ANALYSIS.id, TABLE),
    })
}
