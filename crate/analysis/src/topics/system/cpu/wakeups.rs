//! Who was ready and had no CPU, who had that CPU, and who woke whom?

use itertools::Itertools;
use tracedrop_report::{Block, Chart, Column, Finding, Link, Report, Table, Unit, cells, counted};
use tracedrop_trace::{Nanos, TrackId};

use super::SECTION;
use crate::Context;
use crate::blocks::{Matching, Ranked, Ranking, path, ranked_bars};
use crate::derived::Schedule;
use crate::derived::TimeOffCpu;
use crate::derived::run_queue::{Queued, Rivals, RunQueue};
use crate::rule::{Rule, Severity};
use crate::wording::{id_cell, percent, quoted, sum, thread_label, thread_name, time};

const QUEUE: &str = "cpu.run_queue";
/// The tables name the rivals of this many threads.
const MAX_WITH_RIVALS: usize = 20;

/// A thread is starved if its waits take this share of the range, and this long in all and on average.
const MIN_SHARE: f64 = 0.1;
const MIN_TIME: Nanos = Nanos(50_000_000);
const MIN_MEAN: Nanos = Nanos(1_000_000);

pub const RUN_QUEUE: Rule = Rule::new("cpu.run_queue", Severity::ByCost, run_queue)
    .fires_when(|| {
        format!(
            "After its wake-ups, one thread waits for a CPU for {0} of the range and for at least {1}. Its mean wait is at \
             least {2}, and other threads have that CPU for at least half of the waits. A background thread counts only if \
             another CPU is idle, or if its waits take {0} of the critical path of a thread that it wakes.",
            percent(MIN_SHARE),
            time(MIN_TIME),
            time(MIN_MEAN)
        )
    })
    .advising(&[
        "Lower the priority of the threads that had the CPU, move them to other CPUs, or give the machine more CPUs.",
        "Another CPU was idle meanwhile, so check this thread's affinity (taskset -p TID) and its cpuset.",
        "Other work depends on this thread, so raise its priority (renice -n 0 -p TID).",
    ])
    .replacing(&["cpu.confined", "cpu.low_priority", "cpu.busy_thread", "cpu.busiest_process"])
    .showing(chart);

fn name(context: Context<'_>, thread: TrackId) -> String {
    thread_name(context.trace, context.trace.track(thread))
}

/// The names of the two threads that had the CPU most, if each had a tenth of the time.
fn main_rivals(context: Context<'_>, queued: &Queued, rivals: &Rivals) -> Vec<String> {
    let large = rivals.threads.iter().filter(|it| 10 * it.1 >= queued.time && !Schedule::of(context).is_idle(it.0));
    large.map(|it| name(context, it.0)).unique().take(2).collect()
}

pub fn tables(context: Context<'_>) -> Vec<Block> {
    let (trace, queue) = (context.trace, RunQueue::of(context));
    if queue.threads.is_empty() {
        return Vec::new();
    }
    let tid = |thread: TrackId| id_cell(&trace.names[trace.track(thread).key.tid]);
    let columns = vec![
        Column::text("name", "Thread").linked(Link::to_section(path::SECTION_ID), path::OF, &["path"]),
        Column::new("tid", "tid", Unit::Id),
        Column::time("woken", "Waited"),
        Column::count("count", "Wake-ups"),
        Column::time("max", "Longest wait"),
        Column::time("running", "Running"),
        Column::text("rivals", "Who had the CPU"),
        Column::text("path", "Path").hidden(),
    ];
    let rows = queue.threads.iter().enumerate().map(|(rank, it)| {
        let rivals =
            (rank < MAX_WITH_RIVALS).then(|| main_rivals(context, it, &Rivals::of(context, it.thread)).join(", "));
        let path = path::thread_choice(context, it.thread);
        cells![name(context, it.thread), tid(it.thread), it.time, it.waits, it.longest.0, it.running, rivals, path]
    });
    let waits = Table::new(QUEUE, "Waits for a CPU", columns)
        .described("The time from a thread's wake-up to its next run. A click on a thread opens its critical path.")
        .with_rows(rows)
        .ranked_by("woken");
    let columns = vec![
        Column::text("waker", "Waker"),
        Column::new("waker_tid", "tid", Unit::Id),
        Column::text("name", "Woken thread"),
        Column::new("tid", "tid", Unit::Id),
        Column::count("count", "Wake-ups"),
    ];
    let rows = queue.pairs.iter().map(|&((waker, woken), count)| {
        let waker_name = waker.map_or("(an interrupt)".to_owned(), |waker| name(context, waker));
        cells![waker_name, waker.map_or(tracedrop_report::Cell::Null, tid), name(context, woken), tid(woken), count]
    });
    vec![waits.into(), Table::new("cpu.wakers", "Who woke whom", columns).with_rows(rows).ranked_by("count").into()]
}

pub fn ranking(context: Context<'_>) -> Option<Ranking> {
    let queue = RunQueue::of(context);
    let rows = queue.threads.iter().map(|it| Ranked::new(name(context, it.thread), it.waits, it.time));
    (!context.trace.wakeups.is_empty()).then(|| queue_ranking(rows.collect()))
}

pub fn saved_ranking(report: &Report) -> Option<Ranking> {
    Ranked::of_saved_column(report, QUEUE, "woken").map(queue_ranking)
}

fn queue_ranking(rows: Vec<Ranked>) -> Ranking {
    Ranking { matching: Matching::Thread, ..Ranking::of_times(QUEUE, "Waits for a CPU", "Thread", rows) }
}

fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let queue = RunQueue::of(context);
    let rows = queue
        .threads
        .iter()
        .take(8)
        .map(|it| (thread_label(context.trace, context.trace.track(it.thread)), it.time as f64));
    ranked_bars("Waits for a CPU after a wake-up", Unit::Ns, &rows.collect_vec(), 1)
}

/// What an all-clear says of the waits.
pub fn sentences(context: Context<'_>) -> String {
    let queue = RunQueue::of(context);
    let Some((first, longest)) = queue.threads.first().zip(queue.threads.iter().map(|it| it.longest).max()) else {
        return String::new();
    };
    let doubt = if context.trace.problems.count("unsure_wakers") > 0 {
        " The wakers are uncertain, because the trace has no sched_waking."
    } else {
        ""
    };
    format!(
        " After their wake-ups, threads wait {} in all for a CPU, against {} of running. {} waits most, and no single wait is over {}.{doubt}",
        sum(queue.threads.iter().map(|it| it.time).sum()),
        sum(queue.threads.iter().map(|it| it.running).sum()),
        quoted(&name(context, first.thread)),
        time(longest)
    )
}

fn run_queue(context: Context<'_>) -> Option<Finding> {
    let queue = RunQueue::of(context);
    let is_starved = |it: &&Queued| {
        context.share(it.time) >= MIN_SHARE
            && it.time >= MIN_TIME.0.into()
            && it.time >= i128::from(MIN_MEAN.0) * i128::from(it.waits)
    };
    let off = TimeOffCpu::of(context);
    let starved = queue.threads.iter().filter(is_starved).filter(|_| !Schedule::of(context).lacks_switches);
    let queued = starved.min_by_key(|it| off.thread(it.thread).background_nice.is_some())?;
    let (label, rivals) =
        (thread_label(context.trace, context.trace.track(queued.thread)), Rivals::of(context, queued.thread));
    let taken: i128 = rivals.threads.iter().filter(|it| !Schedule::of(context).is_idle(it.0)).map(|it| it.1).sum();
    (2 * taken >= queued.time).then_some(())?;
    let (nice, dependant) = (off.thread(queued.thread).background_nice, queue.dependant(context, queued));
    let holds_up = dependant.as_ref().is_some_and(|(_, path, time)| *time as f64 >= MIN_SHARE * path.length().0 as f64);
    let advice = match nice {
        _ if 2 * rivals.beside_idle_cpu >= queued.time => 1,
        None => 0,
        Some(_) => holds_up.then_some(2)?,
    };
    let mut text = format!(
        "After {}, {label} waits {} for a CPU, against {} of running. Its longest wait takes {}.",
        counted(queued.waits, "wake-up"),
        sum(queued.time),
        sum(queued.running),
        time(queued.longest)
    );
    text.extend(nice.map(|nice| format!(" It has the nice value {nice}, so it yields to other threads.")));
    let others = main_rivals(context, queued, &rivals);
    if let Some(cpu) = rivals.cpu.filter(|_| !others.is_empty()) {
        let verb = if others.len() > 1 { "have" } else { "has" };
        text += &format!(" Meanwhile {} mostly {verb} CPU {cpu}.", others.iter().map(|it| quoted(it)).join(" and "));
    }
    if let Some((thread, path, time_on_path)) = dependant {
        text += &format!(
            " This holds up {}: {} of that thread's {} critical path is {} being ready with no CPU.",
            thread_label(context.trace, context.trace.track(thread)),
            sum(time_on_path),
            time(path.length()),
            quoted(&name(context, queued.thread))
        );
    }
    let finding = Finding::new(format!("{label} is ready but gets no CPU."), text, Link::to(SECTION.id, QUEUE));
    let finding = finding.advising(RUN_QUEUE.advice[advice]);
    Some(finding.warning().costing(context.share(queued.time)).with("thread", label).with("woken", queued.time))
}
