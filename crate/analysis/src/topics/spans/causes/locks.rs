//! Do the threads take turns where they could run side by side?

use itertools::Itertools;
use tracedrop_report::{Finding, Unit, counted};
use tracedrop_trace::{Nanos, Ordered, SpanId, TimeRange};

use super::Program;
use super::program::{calls, lasting};
use crate::Context;
use crate::derived::call_sites::{Site, by_start};
use crate::producers::{Activity, Origin, is_interpreted};
use crate::rule::{Rule, Severity};
use crate::wording::percent;

/// The threads together queue for this share of the range.
const MIN_QUEUE_SHARE: f64 = 0.4;
/// Calls that never overlap fill this share of the range, if something shows a queue, and the second share if not.
const MIN_HELD_SHARE: f64 = 0.4;
const MIN_FULL_SHARE: f64 = 0.85;
/// Calls count as one at a time if this share of their time overlaps at most.
const MAX_OVERLAP: f64 = 0.05;
const MIN_CALLS: usize = 6;
/// So many calls must be open at once on average for their ends to show a queue.
const MIN_AT_ONCE: f64 = 1.5;
const MIN_SPACED_CALLS: usize = 16;
/// The shortest intervals between two ends, as a share of the median interval.
const MIN_EVENNESS: f64 = 0.37;
/// A call that finds the lock free takes at most this share of the mean.
const MAX_FASTEST: f64 = 0.6;

pub const LOCK: Rule = Rule::new("threads.lock", Severity::ByCost, lock)
    .fires_when(|| {
        let [queue, held, full] = [MIN_QUEUE_SHARE, MIN_HELD_SHARE, MIN_FULL_SHARE].map(percent);
        format!(
            "Calls on several threads never overlap and fill {held} of the range, while the threads spend {queue} of \
             the range in a span that takes a lock or in the self time of the caller. Without such a queue, the calls \
             must fill {full} of the range. The rule also fires if waits for a lock add up to the whole range, or if \
             {MIN_SPACED_CALLS} overlapping calls end at even intervals although the fastest takes only {} of the \
             mean.",
            percent(MAX_FASTEST)
        )
    })
    .advising(&[
        "Move the slow work out of the lock, or give each thread or key a lock of its own. More threads will not help.",
    ])
    .replacing(&[
        "threads.gil",
        "threads.straggler",
        "threads.low_parallelism",
        "threads.waiting",
        "threads.off_cpu",
        "spans.uneven",
        "spans.slowdown",
        "spans.many_calls",
        "spans.untraced",
    ]);

const GIL_ADVICE: [&str; 2] = [
    "Run this work in processes, such as with ProcessPoolExecutor, or in a library that releases the GIL. If the \
     function takes a lock, hold the lock for less time.",
    "Record again without --ignore_c_function.",
];

pub const GIL: Rule = Rule::new("threads.gil", Severity::ByCost, gil)
    .fires_when(|| {
        let share = percent(MIN_QUEUE_SHARE);
        format!(
            "The threads of one Python process spend more time in Python code than passes, by {share} of the range. \
             The finding does not warn if the trace has no calls of functions in C, because sleeps then look like Python code."
        )
    })
    .advising(&GIL_ADVICE)
    .replacing(&["threads.straggler", "spans.uneven", "spans.slowdown", "threads.off_cpu"]);

fn lock(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context).filter(|program| program.threads.len() > 1)?;
    let is_shared = |site: &&Site| site.threads > 1 && site.count >= MIN_CALLS;
    let shared = program.large(0.1).into_iter().filter(is_shared).collect_vec();
    let serial = shared.iter().copied().filter(|site| is_serial(program, site)).collect_vec();
    let is_held = |time| program.share(time) >= MIN_HELD_SHARE;
    let held = serial.first().copied().filter(|site| is_held(site.total));

    let recorded = program.top(&|site| if site.threads > 1 { site.time(Activity::Lock) } else { 0.0 });
    let needed = if held.is_some() { MIN_QUEUE_SHARE } else { 1.0 };
    if let Some(site) = recorded.filter(|site| program.share(site.time(Activity::Lock)) >= needed) {
        let waited = site.time(Activity::Lock);
        let queue =
            format!("{} spend {} waiting for a lock in {}.", threads(site), lasting(waited), program.place(site));
        return Some(convoy(program, site, held, &queue).with("waited", waited as i128));
    }
    for &site in shared.iter().filter(|site| program.share(site.own()) >= MIN_QUEUE_SHARE) {
        let inner = serial.iter().copied().filter(|inner| inner.caller == Some(site.callee)).collect_vec();
        // The GIL alone keeps the calls of a library from overlapping.
        let is_gil = |inner: &Site| program.is_library(inner) && inner.time(Activity::Blocked) < inner.total / 2.0;
        if is_held(inner.iter().map(|inner| inner.total).sum()) && !is_gil(inner[0]) {
            let queue = format!(
                "{} spend {} in {} itself, which suggests that they queue for a lock there.",
                threads(site),
                lasting(site.own()),
                program.callee(site)
            );
            return Some(convoy(program, site, Some(inner[0]), &queue).with("waited", site.own() as i128));
        }
    }
    if let Some(site) = held.filter(|site| program.share(site.total) >= MIN_FULL_SHARE && site.threads > 2) {
        let queue = format!("{} take turns without a break, which suggests a lock.", threads(site));
        return Some(convoy(program, site, held, &queue));
    }
    shared.iter().rev().find_map(|site| evenly_spaced(program, site))
}

fn threads(site: &Site) -> String {
    counted(site.threads as u64, "thread")
}

fn convoy(program: &Program<'_>, site: &Site, held: Option<&Site>, queue: &str) -> Finding {
    let holding = held.map(|held| {
        format!(
            " The {} of {} run one at a time, and fill {} of {}.",
            calls(held.count),
            program.callee(held),
            percent(program.share(held.total).min(1.0)),
            program.whole()
        )
    });
    let title = format!("Threads queue for a lock in {}.", program.brief(program.owner(site)));
    let cost = program.share(held.map_or(site.own() / site.threads as f64, |held| held.total));
    let finding = program.finding(site, title, format!("{queue}{}", holding.unwrap_or_default()));
    finding.warning().costing(cost).with("held", held.map(|held| held.total as i128))
}

/// Calls of a site that follow one another, by start. Of very many calls, those in the middle are taken.
fn consecutive_calls(program: &Program<'_>, site: &Site) -> Option<Vec<SpanId>> {
    let (context, sample) = (program.context, by_start(program.context, &site.sample));
    if site.thinning == 0 {
        return Some(sample);
    }
    let start = |position: usize| context.trace.spans.get(sample[position]).start;
    let (middle, length) = (sample.len() / 2, (sample.len() >> (site.thinning + 1)).max(1));
    let part = program.during(TimeRange { start: start(middle), end: start(middle + length) }, None)?;
    part.find(site.caller, site.callee).filter(|site| site.thinning == 0).map(|site| by_start(context, &site.sample))
}

/// Whether the calls run one at a time, although their threads are active over the same time.
fn is_serial(program: &Program<'_>, site: &Site) -> bool {
    if program.share(site.total) > 1.0 + MAX_OVERLAP
        || site.time(Activity::Lock) + site.time(Activity::Idle) > site.total / 2.0
    {
        return false;
    }
    let (trace, calls) = (program.context.trace, consecutive_calls(program, site).unwrap_or_default());
    let (mut until, mut overlap, mut total) = (Nanos::ZERO, 0.0, 0.0);
    for span in calls.iter().map(|&call| trace.spans.get(call)) {
        overlap += (until.min(span.end()) - span.start).0.max(0) as f64;
        (until, total) = (until.max(span.end()), total + span.duration.0 as f64);
    }
    // An unfair lock lets each thread make all its calls in a row, but then the others wait inside spans.
    let turns = calls.windows(2).filter(|pair| !trace.track_of(pair[0]).spans.contains(&pair[1].index())).count();
    let others_wait = program.share(program.all().iter().map(|site| site.active() + site.time(Activity::Lock)).sum())
        > 1.0 + MIN_QUEUE_SHARE;
    total > 0.0 && overlap <= MAX_OVERLAP * total && (turns >= 2 * site.threads || others_wait)
}

/// A span that holds both the wait and the work gives a lock away by its ends, which keep one turn apart.
fn evenly_spaced(program: &Program<'_>, site: &Site) -> Option<Finding> {
    let at_once = program.share(site.total);
    let is_gil = program.functions.is_python && site.time(Activity::Work) > site.total / 2.0;
    if site.has_callees
        || at_once < MIN_AT_ONCE
        || site.count < MIN_SPACED_CALLS
        || is_gil
        || site.active() < site.total / 2.0
    {
        return None;
    }
    let calls = consecutive_calls(program, site).filter(|calls| calls.len() >= MIN_SPACED_CALLS)?;
    let spans = || calls.iter().map(|&call| program.context.trace.spans.get(call));
    let ends = spans().map(|span| span.end()).ordered_by(Ord::cmp).collect_vec();
    let gaps = ends.windows(2).map(|pair| pair[1] - pair[0]).ordered_by(Ord::cmp).collect_vec();
    let fastest = site.sample.iter().map(|&call| program.context.trace.spans.get(call).duration).min()?;
    let [short, turn, fastest] = [gaps[gaps.len() / 20], gaps[gaps.len() / 2], fastest].map(|time| time.0 as f64);
    // Chance alone can keep the ends of a few calls or of two threads apart, so those must be more even.
    let evenness =
        if calls.len() >= 3 * MIN_SPACED_CALLS && at_once >= 2.5 { MIN_EVENNESS } else { 2.0 * MIN_EVENNESS };
    if short < evenness * turn || fastest > MAX_FASTEST * site.mean() || site.mean() < MIN_AT_ONCE * turn {
        return None;
    }
    let queue = format!(
        "{} run {} side by side, but the calls end one at a time, {} apart. The fastest call takes {} and the \
         mean call takes {}, which suggests that the calls queue for a lock.",
        threads(site),
        program.subject(site),
        lasting(turn),
        lasting(fastest),
        lasting(site.mean()),
    );
    Some(
        convoy(program, site, None, &queue).costing(program.share(turn * site.count as f64)).with("turn", turn as i128),
    )
}

pub fn gil(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context).filter(|program| program.functions.is_python)?;
    let process = |id| (context.trace.track(id).source, context.trace.track(id).key.pid);
    let threads = program.threads.iter().ordered_by_key(|thread| process(thread.id)).collect_vec();
    let excess = threads.chunk_by(|a, b| process(a.id) == process(b.id)).filter_map(|threads| {
        let interpreting = threads.iter().filter(|thread| program.share(thread.interpreted) >= 0.05).collect_vec();
        let wall = interpreting.iter().map(|thread| thread.extent).reduce(TimeRange::union)?.length().0 as f64;
        Some((interpreting.iter().map(|thread| thread.interpreted).sum::<f64>(), wall, interpreting.len()))
    });
    let (time, wall, count) = excess.max_by(|a, b| (a.0 - a.1).total_cmp(&(b.0 - b.1)))?;
    let is_shared = |site: &Site| site.threads > 1 && is_interpreted(program.name(site.callee));
    let site = program.top(&|site| if is_shared(site) { site.time(Activity::Work) } else { 0.0 })?;
    // viztracer's own `exec` is recorded whatever the options.
    let has_c = program
        .functions
        .all
        .iter()
        .any(|it| !it.is_interpreted && it.origin == Origin::Library && it.name != "builtins.exec");
    let (at_once, own) = (Unit::Number.format(time / wall), lasting(site.own()));
    let (subject, owner) = (program.subject(site), program.brief(program.owner(site)));
    let finding = if has_c {
        let text = format!(
            "On average {at_once} of {count} threads are in Python code at once, but the GIL lets them run only one at a \
             time. {subject} takes {own} over these threads. A lock that is taken by a with statement looks the same."
        );
        program.finding(site, format!("Threads take turns in {owner}."), text).warning()
    } else {
        let text = format!(
            "On average {at_once} of {count} threads are active at once, and {subject} takes {own} over these threads. The \
             trace has no calls of functions in C, so it does not show whether the threads sleep or queue for the GIL."
        );
        program.finding(site, format!("Threads may take turns in {owner}."), text).advising(GIL_ADVICE[1])
    };
    let finding = finding.costing(program.share(wall) * (1.0 - wall / time));
    (program.share(time - wall) >= MIN_QUEUE_SHARE).then(|| finding.with("at_once", time / wall))
}
