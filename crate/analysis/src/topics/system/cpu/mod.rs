//! Who had the CPUs?

mod blocked;
mod chosen;
mod churn;
mod confined;
mod low_priority;
mod rules;
mod wakeups;

use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Chart, Column, Link, Mark, Report, Series, Table, Unit, cells};
use tracedrop_trace::TrackId;

use crate::blocks::{Matching, Ranked, Ranking, losses, ranked_bars};
use crate::derived::run_queue::RunQueue;
use crate::derived::{CpuUsage, Schedule, TimeOffCpu};
use crate::stats::Scale;
use crate::stats::{Buckets, Occupancy};
use crate::topic::{SectionSpec, Topic};
use crate::wording::{id_cell, thread_name};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic { rankings, saved_rankings, chart, key_figures, ..Topic::new(&[SECTION], rules::RULES) };

pub const SECTION: SectionSpec = SectionSpec { overview, ..SectionSpec::new("cpu", "CPUs", applies, blocks) };

const PROCESSES: &str = "cpu.by_process";
const THREADS: &str = "cpu.by_thread";
const LACKS_SWITCHES: &str = "Most context switches are missing, as when only one process is recorded, so running \
    times are wrong.";
const FILTERED: &str = "Only some processes were recorded, so the trace does not show what else had the CPUs.";
const RECORD_ALL: &str = "Record all processes, for example with perf record -a.";
/// From this share of the CPUs' time on, slices without a recorded end are worth a warning.
const MIN_UNSURE_SHARE: f64 = 0.05;

fn doubt(context: Context<'_>) -> Option<String> {
    if Schedule::of(context).is_filtered() {
        return Some(FILTERED.to_owned());
    }
    let share = Schedule::of(context).unsure_share;
    (share >= MIN_UNSURE_SHARE).then(|| {
        format!(
            "Some context switches are missing, so {} of the CPUs' time may count for the wrong thread.",
            crate::wording::percent(share)
        )
    })
}

pub fn applies(analyzer: &Analyzer) -> bool {
    !analyzer.trace().switches.is_empty()
}

fn use_over_time(context: Context<'_>, id: &str, title: &str) -> Chart {
    let (schedule, buckets) = (Schedule::of(context), Buckets::new(context.range, context.intervals(6)));
    let series = schedule.cpus.iter().enumerate().map(|(color, cpu)| {
        let mut busy = Occupancy::new(buckets);
        cpu.slices(context.range).filter(|slice| schedule.counts(slice.thread)).for_each(|slice| busy.add(slice.range));
        let means = busy.means();
        Series::new(cpu.name(context.trace), Mark::Area, color, buckets.points(|index| means[index]))
    });
    Chart::new(id, title, context.time_axis(), Unit::Number).with_series(series)
}

fn overview(context: Context<'_>) -> Option<Chart> {
    let mut chart = use_over_time(context, "overview", "Busy CPUs");
    chart.series.iter_mut().for_each(|series| series.color = Some(0));
    Some(chart)
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (trace, usage, schedule, time_off) =
        (context.trace, CpuUsage::of(context), Schedule::of(context), TimeOffCpu::of(context));
    let chart = use_over_time(context, "cpu.use", "Use of each CPU")
        .described("The share of each interval in which a CPU was not idle, stacked.");
    let (running, runs) = (
        Column::time("running", "Running"),
        Column::count("runs", "Runs").help("Times on a CPU. A CPU's last run lasts until the recording ends."),
    );
    let id = |id| Column::new(id, id, Unit::Id);
    let pid = |thread: TrackId| id_cell(&trace.names[trace.track(thread).key.pid]);
    let share = Column::new("share", "Of one CPU", Unit::Share).help("Running time as a share of the range.");
    let processes = Table::new(
        PROCESSES,
        "Processes by running time",
        vec![
            Column::text("name", "Process").filtering(Link::to(SECTION.id, THREADS), &["pid", "name"]),
            id("pid"),
            running.clone(),
            share,
            Column::count("threads", "Threads"),
            runs.clone(),
        ],
    )
    .described("Click a process to list its threads. A thread whose process is not recorded stands under its own name.")
    .with_rows(usage.processes.iter().map(|(name, threads, runs, time)| {
        cells![&**name, pid(threads[0]), *time, context.share(*time), threads.len(), *runs]
    }));
    let preempted =
        Column::time("preempted", "Preempted").help("From being switched out while runnable to its next run.");
    let off = Column::time("off_cpu", "Otherwise off")
        .help("The time off the CPU without being preempted: asleep, blocked, or woken and not yet running.");
    let woken =
        Column::time("woken", "Woken").help("From a wake-up to its next run. It is a part of the time otherwise off.");
    let blocked = Column::time("blocked", "Blocked")
        .help("The time in the kernel's state D, usually a wait for a disk. It is a part of the time otherwise off.");
    let has_blocked = usage.threads.iter().any(|it| time_off.thread(it.0).blocked > 0);
    let queued: FxHashMap<_, _> = RunQueue::of(context).threads.iter().map(|it| (it.thread, it.time)).collect();
    let threads = usage.threads.iter().map(|&(id, runs, time)| {
        let woken = (!trace.wakeups.is_empty()).then(|| queued.get(&id).copied().unwrap_or(0));
        let thread = trace.track(id);
        let away = time_off.thread(id);
        cells![
            thread_name(trace, thread),
            id_cell(&trace.names[thread.key.tid]),
            pid(id),
            time,
            away.preempted,
            away.otherwise,
            runs,
            woken,
            Some(away.blocked).filter(|_| has_blocked)
        ]
    });
    let threads = Table::new(
        THREADS,
        "Threads by running time",
        vec![Column::text("name", "Thread"), id("tid"), id("pid"), running, preempted, off, runs, woken, blocked],
    )
    .with_rows(threads);
    let columns = vec![
        Column::text("name", "CPU"),
        id("cpu").hidden(),
        Column::count("switches", "Switches"),
        Column::time("busy", "Busy"),
        Column::new("share", "Of the range", Unit::Share),
    ];
    let cpus = schedule.cpus.iter().zip(&usage.by_cpu).map(|(cpu, &busy)| {
        let is_inside = |time| usize::from(context.range.contains(time));
        let restored: usize = cpu.restored.iter().copied().map(is_inside).sum();
        let switches = cpu.switches.iter().map(|switch| is_inside(switch.0)).sum::<usize>() - restored;
        cells![cpu.name(trace), u32::from(cpu.number), switches, busy, context.share(busy)]
    });
    let ranked = [processes, threads]
        .map(|table| table.hiding_unrecorded(&["pid", "woken", "blocked"]).ranked_by("running").into());
    let cpus = Table::new("cpu.by_cpu", "CPUs", columns).with_rows(cpus);
    let mut warnings = losses::beside_numbers(trace);
    if schedule.lacks_switches {
        warnings.push(Block::warning(format!("{LACKS_SWITCHES} {RECORD_ALL}")));
    } else {
        warnings.extend(doubt(context).map(Block::warning));
    }
    warnings
        .into_iter()
        .chain([chart.into()])
        .chain(ranked)
        .chain(wakeups::tables(context))
        .chain([cpus.into()])
        .collect()
}

fn chart(context: Context<'_>) -> Option<Chart> {
    let rows: Vec<_> =
        CpuUsage::of(context).processes.iter().map(|(name, .., time)| (name.clone(), *time as f64)).collect();
    ranked_bars("Processes by running time", Unit::Ns, &rows, 1).filter(|_| !Schedule::of(context).lacks_switches)
}

fn key_figures(context: Context<'_>) -> Option<Table> {
    let usage = CpuUsage::of(context);
    let busy = if Schedule::of(context).is_filtered() { "Busy, at least" } else { "Busy" };
    let figures = vec![
        (Column::count("cpus", "CPUs"), usage.by_cpu.len().into()),
        (Column::new("busy_share", busy, Unit::Share), usage.busy_share(context).into()),
        (Column::count("threads", "Threads that ran"), usage.threads.len().into()),
    ];
    (!Schedule::of(context).lacks_switches).then(|| Table::figures("", "", figures))
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let usage = CpuUsage::of(context);
    let rows = usage.processes.iter().map(|(name, _, runs, time)| Ranked::new(name, *runs, *time));
    [process_ranking(rows.collect())].into_iter().chain(wakeups::ranking(context)).collect()
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    let processes = Ranked::of_saved(report, PROCESSES, ["name", "running", "runs"], Scale::TIME);
    processes.map(process_ranking).into_iter().chain(wakeups::saved_ranking(report)).collect()
}

fn process_ranking(rows: Vec<Ranked>) -> Ranking {
    Ranking { matching: Matching::Process, ..Ranking::of_times(PROCESSES, "CPU by process", "Process", rows) }
}
