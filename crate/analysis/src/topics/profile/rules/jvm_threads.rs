//! Are a JVM's threads stuck, or do they pile up? Neither shows in its samples of CPU time.

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{Counter, JVM_THREADS, MeasureKind};

use super::super::hot_spot::hot_spots;
use super::stuck_threads::MIN_STUCK_THREADS;
use super::{MOST, chart, figures, of_kind, on_function};
use crate::Context;
use crate::blocks::counter_chart;
use crate::derived::samples::Selection;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, time};

const MIN_BLOCKED: i128 = 10;
const MAX_NAMED_THREADS: usize = 4;
/// A pool that fills up stops growing. A leak adds this share of its threads in the last third of the readings.
const MIN_LATE_SHARE: f64 = 0.15;
const MIN_READINGS: usize = 4;
const MIN_AWAITING_THREADS: f64 = 4.0;
const MIN_WAITS_PER_THREAD: f64 = 2.0;

pub const DEADLOCK: Rule = Rule::new("profile.deadlock", Severity::Failure, deadlock)
    .fires_when(|| "The last thread dump in a Java Flight Recorder file reports a deadlock.".to_owned())
    .advising(&["Make all code take these locks in the same order. jfr print --events ThreadDump shows which thread holds which lock."])
    .replacing(&["profile.blocked_threads", "profile.hot_spot"])
    .showing(chart)
    .with_figures(figures);

pub const BLOCKED: Rule = Rule::new("profile.blocked_threads", Severity::ByCost, blocked)
    .fires_when(|| format!(
        "The last thread dump of a JVM shows at least {MIN_BLOCKED} threads blocked in one function. The recorded waits for locks add up \
         to less than the recording's duration."
    ))
    .advising(&["jfr print --events ThreadDump shows which thread holds the lock. Find out what that thread waits for, and move that wait out of the lock."])
    .replacing(&["profile.hot_spot"])
    .showing(chart)
    .with_figures(figures);

pub const GROWTH: Rule = Rule::new("profile.thread_growth", Severity::ByCost, growth)
    .fires_when(|| format!(
        "A JVM gains at least {MIN_STUCK_THREADS} threads, and at least {} of them in the last third of its readings.",
        percent(MIN_LATE_SHARE)
    ))
    .advising(&["Shut down each executor or timer that is created, or share one pool of a bounded size."])
    .replacing(&["profile.hot_spot"])
    .showing(|context, _| Some(counter_chart::chart(context, "", "Threads", &[live_threads(context)?])));

pub const FUTURES: Rule = Rule::new("profile.futures", Severity::ByCost, futures)
    .fires_when(|| format!("On average, at least {MIN_AWAITING_THREADS} threads of a JVM are parked in one function until a future has its result. Each waits at least {MIN_WAITS_PER_THREAD} times."))
    .advising(&["If the tasks queue, give their executor more threads. Otherwise speed up the tasks, or chain the next step to the future so that no thread waits."])
    .showing(chart)
    .with_figures(figures);

fn deadlock(context: Context<'_>) -> Option<Finding> {
    let all = Selection::named(context, "deadlocked")?;
    let spots = hot_spots(&all, MAX_NAMED_THREADS);
    let threads =
        all.stacks.iter().take(MAX_NAMED_THREADS).map(|it| quoted(&context.trace.names[it.tag.thread])).join(", ");
    let text = format!(
        "The JVM's thread dump shows {} that wait for each other's locks, such as {threads}. They are stuck in {}.",
        counted(all.weight() as u64, "thread"),
        spots.iter().map(|it| quoted(all.name(it.function))).join(" and ")
    );
    Some(on_function(&all, spots.first()?, "Threads are deadlocked.".to_owned(), text).warning())
}

fn blocked(context: Context<'_>) -> Option<Finding> {
    let all = Selection::named(context, "blocked")?;
    let spot = hot_spots(&all, 1).pop().filter(|it| it.charged >= MIN_BLOCKED)?;
    (context.share(of_kind(context, &[MeasureKind::Blocked]).map_or(0, |it| it.weight())) < 1.0).then_some(())?;
    let name = quoted(all.name(spot.function));
    let text = format!(
        "The JVM's last thread dump shows {} blocked in {name}. A wait is recorded only when it ends, and few waits have \
         ended. So these threads may be stuck.",
        counted(spot.charged as u64, "thread")
    );
    Some(
        on_function(&all, &spot, format!("Many threads are blocked on a lock in {name}."), text)
            .warning()
            .costing(MOST),
    )
}

fn live_threads(context: Context<'_>) -> Option<&Counter> {
    context.trace.counters.iter().filter(|it| &context.trace.names[it.series] == JVM_THREADS).exactly_one().ok()
}

fn growth(context: Context<'_>) -> Option<Finding> {
    let readings = live_threads(context)?.samples.iter().filter(|it| context.range.contains(it.0)).collect_vec();
    (readings.len() >= MIN_READINGS).then_some(())?;
    let [first, late, last] = [0, 2, 3].map(|third| readings[(readings.len() - 1) * third / 3]);
    let gain = last.1 - first.1;
    (gain >= MIN_STUCK_THREADS as f64 && last.1 - late.1 >= MIN_LATE_SHARE * gain).then_some(())?;
    let mut text = format!(
        "The JVM's live threads go from {} to {} in {}, and their number is still rising near the end. That is a leak, unless a pool is still filling up.",
        first.1,
        last.1,
        time(last.0 - first.0)
    );
    let starts = Selection::named(context, "thread_start");
    let starter = starts.and_then(|all| Some(all.name(all.main_owner()?.0)));
    text.extend(starter.map(|name| format!(" Most new threads are started by {}.", quoted(name))));
    let finding =
        Finding::new("The number of threads keeps growing.", text, Link::to("counters", "counters.by_series"));
    Some(finding.warning().costing(MOST).with("gain", gain).with("name", starter))
}

fn futures(context: Context<'_>) -> Option<Finding> {
    let all = Selection::named(context, "park")?;
    let awaiting = all.under(&|name| {
        name.ends_with("FutureTask.get")
            || name.ends_with("CompletableFuture.waitingGet")
            || name.ends_with("CompletableFuture.timedGet")
    });
    let (spot, length) = (hot_spots(&awaiting, 1).pop()?, all.duration()?);
    let (name, threads) = (quoted(all.name(spot.function)), ratio(spot.charged, length.0.into()));
    let text = format!(
        "In {name}, threads wait {} for the results of tasks, in a recording of {}. So {threads:.0} threads wait at a time, on average.",
        all.format(spot.charged),
        time(length)
    );
    let finding =
        on_function(&all, &spot, format!("Many threads wait for futures in {name}."), text).with("threads", threads);
    // A thread that waits only once may wait for the program's end.
    let is_repeated = awaiting.count()? as f64 >= MIN_WAITS_PER_THREAD * threads;
    (threads >= MIN_AWAITING_THREADS && is_repeated).then(|| finding.warning().costing(MOST))
}
