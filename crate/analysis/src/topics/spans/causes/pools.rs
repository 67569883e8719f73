//! Is the work spread over the threads, and over the time?

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{Nanos, Ordered, TimeRange, TrackId};

use super::healthy::can_judge;
use super::program::lasting;
use super::{MIN_DELAY, Program};
use crate::Context;
use crate::derived::call_sites::ThreadTime;
use crate::grouping::normalized;
use crate::producers::has_word;
use crate::rule::{Rule, Severity};
use crate::stats::Lag;
use crate::topics::spans::by_caller::{activity_chart, thread_chart};
use crate::topics::spans::{threads, timeline};
use crate::wording::{percent, process_name, quoted, thread_name, time};

/// A straggler is active for this share of the time from its pool's start to its pool's end.
const MIN_ACTIVE_SHARE: f64 = 0.7;
/// With a single peer or after a brief delay, a straggler is active this many times as long.
const CLEAR_RATIO: i64 = 3;
/// This many threads are active at once for this share of the range.
const MIN_PEAK: f64 = 3.0;
const MIN_PARALLEL_SHARE: f64 = 0.05;
const MIN_SERIAL_SHARE: f64 = 0.5;
/// A shorter serial phase is not worth a warning.
const MIN_PHASE: f64 = 250e6;

pub const STRAGGLER: Rule = Rule::new("threads.straggler", Severity::ByCost, straggler)
    .fires_when(|| {
        format!(
            "The most active thread of a pool is a [straggler](statistics.md#stragglers), and is active for {} of the \
             pool's time. A pool is the threads that run the same outermost function, or three or more threads whose \
             outermost functions start with the same word or whose names differ only in numbers. The straggler must be \
             active {CLEAR_RATIO} times as long if it has one peer or delays its peers by less than {}.",
            percent(MIN_ACTIVE_SHARE),
            lasting(MIN_DELAY)
        )
    })
    .advising(&["Split the work into smaller pieces, and let each thread take the next piece from a shared queue."])
    .replacing(&["threads.barrier", "threads.low_parallelism", "threads.waiting", "spans.many_calls", "spans.untraced"])
    .showing(thread_chart);

pub const LOW_PARALLELISM: Rule = Rule::new("threads.low_parallelism", Severity::ByCost, low_parallelism)
    .fires_when(|| {
        format!(
            "{MIN_PEAK} threads are active at once for {} of the range, and one thread runs alone for an unbroken {} \
             of the range. The finding warns if that phase lasts {}, unless the trace is of a build.",
            percent(MIN_PARALLEL_SHARE),
            percent(MIN_SERIAL_SHARE),
            lasting(MIN_PHASE)
        )
    })
    .advising(&[
        "Shorten the serial phase, split it over the threads, or overlap it with the parallel phase. More threads \
         will not help.",
    ])
    .replacing(&["threads.barrier", "spans.untraced"])
    .showing(activity_chart);

fn straggler(context: Context<'_>) -> Option<Finding> {
    let (program, trace) = (&Program::of(context)?, context.trace);
    let by_entry = |thread: &ThreadTime| Some(normalized(program.name(thread.entry?)));
    // The first word of a Python function is its whole name, which unrelated scripts share.
    let entry = |thread: &ThreadTime| thread.entry.filter(|_| !program.functions.is_python);
    let by_verb = |thread: &ThreadTime| Some(program.name(entry(thread)?).split(' ').next()?.to_owned());
    let by_name = |thread: &ThreadTime| {
        let name = normalized(&trace.names[trace.track(thread.id).name?]);
        Some(name).filter(|name| name.contains('N') && name.len() > 1 && !has_word(name, "thread"))
    };
    let pools = |key: &dyn Fn(&ThreadTime) -> Option<String>, least| {
        let keyed = program.threads.iter().filter_map(|thread| Some((key(thread)?, thread)));
        let keyed = keyed.ordered_by(|a, b| a.0.cmp(&b.0).then(a.1.active.total_cmp(&b.1.active))).collect_vec();
        let pools = keyed.chunk_by(|a, b| a.0 == b.0).filter(|pool| pool.len() >= least);
        let lags = pools.filter_map(|pool| lag_in(program, &pool.iter().map(|it| it.1).collect_vec()));
        lags.max_by(|a, b| a.weight.total_cmp(&b.weight))
    };
    pools(&by_entry, 2).or_else(|| pools(&by_verb, 3)).or_else(|| pools(&by_name, 3))
}

/// A thread, with as much of its process as tells it from a peer.
pub fn thread_label(context: Context<'_>, thread: TrackId, peer: TrackId) -> String {
    let (trace, [track, peer]) = (context.trace, [thread, peer].map(|id| context.trace.track(id)));
    let (name, process) = (thread_name(trace, track), process_name(trace, track));
    if name == "MainThread" && peer.source != track.source {
        return format!("The process of {}", quoted(&trace.sources[track.source.index()].name));
    }
    let mut label = if track.name.is_some() { format!("Thread {}", quoted(&name)) } else { name };
    if (peer.source, peer.key.pid) != (track.source, track.key.pid) {
        label += &format!(" of {}", quoted(&process));
        if process == process_name(trace, peer) {
            label += &format!(" ({})", &trace.names[track.key.pid]);
        }
    }
    label
}

/// The pool is in order of active time.
fn lag_in(program: &Program<'_>, pool: &[&ThreadTime]) -> Option<Finding> {
    let (context, (thread, peers)) = (program.context, pool.split_last()?);
    let (active, times) = (Nanos(thread.active as i64), peers.iter().map(|it| Nanos(it.active as i64)).collect_vec());
    // A large pool may have several stragglers.
    let delay = active - times[times.len() - 1 - times.len() / 4];
    let Lag { median, share, is_straggler } = Lag::of(active, &times, Some(delay), context.range.length())?;
    let whole = peers.iter().map(|peer| peer.extent).fold(thread.extent, TimeRange::union);
    let runs_beside =
        peers.iter().any(|peer| peer.extent.end > thread.extent.start && peer.extent.start < thread.extent.end);
    if !is_straggler
        || !runs_beside
        || thread.active < MIN_ACTIVE_SHARE * whole.length().0 as f64
        || (peers.len() == 1 && active.0 / CLEAR_RATIO < median.0)
    {
        return None;
    }
    // A few tasks of unequal length leave some threads with a little more work by chance.
    let is_clear = delay.0 as f64 >= MIN_DELAY || active.0 / CLEAR_RATIO >= median.0;
    if !is_clear && can_judge(program) {
        return None;
    }
    let (own, label) = (program.during(context.range, Some(thread.id))?, thread_label(context, thread.id, peers[0].id));
    let name = thread_name(context.trace, context.trace.track(thread.id));
    let text = format!(
        "{label} is a straggler: it is active for {}, against a median of {} for its {}.{}",
        time(active),
        time(median),
        counted(peers.len() as u64, "peer"),
        own.mostly("its time"),
    );
    let link = Link::to(threads::SECTION.id, threads::TABLE);
    let finding =
        Finding::new(format!("{label} holds the other threads up."), text, link).warning_if(is_clear).costing(share);
    let finding = finding.with("name", name).with("busy", active.0);
    Some(finding.with("median", median.0).with("delay", delay.0))
}

fn low_parallelism(context: Context<'_>) -> Option<Finding> {
    let (program, producer) = (&Program::any(context)?, context.producers().first()?);
    let share_of = |count: usize| count as f64 / program.at_once.len() as f64;
    let parallel = program.at_once.iter().filter(|&&threads| threads.round() >= MIN_PEAK).count();
    if share_of(parallel) < MIN_PARALLEL_SHARE || !(producer.shares_work || producer.records_programs()) {
        return None;
    }
    let (mut first, mut longest) = (0, 0..0);
    for (bucket, &threads) in program.at_once.iter().enumerate() {
        if threads.round() != 1.0 {
            first = bucket + 1;
        } else if bucket + 1 - first > longest.len() {
            longest = first..bucket + 1;
        }
    }
    if share_of(longest.len()) < MIN_SERIAL_SHARE {
        return None;
    }
    let phase = program.buckets.range(longest.start).union(program.buckets.range(longest.end - 1));
    let (alone, serial) =
        (program.during(phase, None)?, program.at_once.iter().filter(|&&threads| threads < 1.5).count());
    let (site, peak) = (alone.hottest()?, program.at_once.iter().copied().fold(0.0, f64::max).round());
    let text = format!(
        "For {} of the time, at most one thread is busy, although {peak} are busy at the peak. The longest serial \
         phase lasts {}.{}",
        percent(share_of(serial)),
        time(phase.length()),
        alone.mostly("that phase"),
    );
    let finding = Finding::new(
        format!("{} runs alone while the other threads are idle.", alone.brief(alone.owner(site))),
        text,
        timeline::link(),
    );
    let is_long = producer.records_programs() && phase.length().0 as f64 >= MIN_PHASE && !alone.is_import(site);
    let finding = finding.warning_if(is_long).costing(share_of(longest.len()) * (1.0 - 1.0 / peak));
    Some(finding.with("name", alone.name(site.callee)).with("serial", share_of(serial)).with("peak", peak))
}
