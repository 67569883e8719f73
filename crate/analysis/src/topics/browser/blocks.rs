//! The tables and the chart of a page's main thread, or of Node's event loop.

use tracedrop_report::{Axis, Bar, Block, Chart, Column, Lane, Mark, Series, Table, Unit, cells};
use tracedrop_trace::Ordered;

use super::long_tasks::{Cause, MAX_EXAMINED, Tasks, short, table_id};
use super::{requests, vitals};
use crate::Context;
use crate::blocks::{SPAN, ranked_bars, to_detail};
use crate::derived::NAMES;
use crate::derived::main_threads::{LONG, MIN_KEPT, MainThreads, Runtime, ScriptSamples, Task};
use crate::producers::chromium::Activity;
use crate::wording::{thread_label, time};

const MAX_LANES: usize = 8;

/// The name and the colour of each [`Activity`].
pub const ACTIVITIES: [(&str, Option<usize>); Activity::COUNT] = [
    ("Script", Some(0)),
    ("Forced layout", Some(1)),
    ("Style", Some(2)),
    ("Layout", Some(3)),
    ("Paint", Some(4)),
    ("Parsing", Some(5)),
    ("Garbage collection", Some(6)),
    ("Synchronous calls", Some(7)),
    ("Profiler", Some(8)),
    ("Other", None),
];

pub fn all(context: Context<'_>, runtime: Runtime) -> Vec<Block> {
    let threads = MainThreads::of(context, runtime);
    let mut blocks = vec![key_figures(context, runtime).into()];
    blocks.extend(chart(context, runtime).map(Block::from));
    blocks.extend([tasks(context, runtime, &threads), activities(context, runtime, &threads)].map(Block::from));
    blocks.extend((runtime == Runtime::Page).then(|| requests::table(context).into()));
    blocks
}

pub fn key_figures(context: Context<'_>, runtime: Runtime) -> Table {
    let threads = MainThreads::of(context, runtime);
    let long = Tasks::long(context, &threads);
    let blocking = format!("The sum of what each long task takes beyond {}.", time(LONG));
    let mut figures = vec![
        (Column::time("duration", "Wall time"), context.range.length().0.into()),
        (Column::time("busy", "In tasks"), threads.times.sum().into()),
        (Column::count("tasks", "Tasks"), threads.count.into()),
        (
            Column::count("long_tasks", "Long tasks")
                .help("A task that is long only because it waits for a CPU does not count."),
            long.all.len().into(),
        ),
        (Column::time("long_time", "In long tasks"), long.total().into()),
        (Column::time("blocking", "Blocking time").help(&blocking), long.blocking().into()),
    ];
    figures.extend(vitals::figures(context));
    Table::figures(&table_id(runtime, "totals"), "Totals", figures)
}

fn activities(context: Context<'_>, runtime: Runtime, threads: &MainThreads) -> Table {
    let columns = vec![
        Column::text("activity", "Activity"),
        Column::time("time", "Time").help("Each moment counts for its innermost activity."),
        Column::new("share", "Share of the range", Unit::Share),
        Column::time("start_up", "During start-up").help("The part before the event loop serves its first event."),
    ];
    let rows = ACTIVITIES.iter().zip(threads.times.0).zip(threads.start_up.0).filter(|((_, time), _)| *time > 0);
    let rows = rows.map(|((&(name, _), time), start_up)| {
        cells![name, time, context.share(time), threads.has_callbacks.then_some(start_up)]
    });
    let table = Table::new(&table_id(runtime, "activities"), "Time by activity", columns).with_rows(rows);
    table.without_unrecorded(&["start_up"]).ranked_by("time")
}

fn tasks(context: Context<'_>, runtime: Runtime, threads: &MainThreads) -> Table {
    let trace = context.trace;
    let columns = vec![
        Column::time("start", "Start"),
        Column::time("duration", "Duration").linked(to_detail(&NAMES, ""), SPAN, &["span"]),
        Column::time("cpu", "CPU"),
        Column::text("activity", "Mostly"),
        Column::text("trigger", "Run by"),
        Column { is_path: true, ..Column::text("handler", "Handler") },
        Column { is_path: true, ..Column::text("function", "Function") }
            .help("The function that forces the layouts, or else the function with the most CPU samples."),
        Column::count("forced_layouts", "Forced layouts"),
        Column::text("thread", "Thread").hidden(),
        Column::new("span", "Span", Unit::Id).hidden(),
    ];
    let row = |task: &Task| {
        let alone = Tasks { trace, samples: ScriptSamples::of(context), all: vec![task], among: None };
        let forcer = if Cause::of(task) == Cause::Thrashing { alone.forcer() } else { None };
        let activity = ACTIVITIES.iter().zip(task.times.0).max_by_key(|&(_, time)| time).map(|((name, _), _)| *name);
        // The recorded CPU time is that of the whole span, with the profiler's part.
        let is_whole = task.span.is_some_and(|span| trace.spans.get(span).duration == task.length());
        cells![
            task.range.start.0,
            task.length().0,
            task.span
                .filter(|_| runtime == Runtime::Page)
                .and_then(|span| Some(trace.spans.cpu_time(span)?.0))
                .filter(|_| is_whole),
            activity,
            task.trigger(trace),
            task.handler(trace),
            forcer.or_else(|| Some(alone.hot_function()?.0)).or(task.sync_function),
            (runtime == Runtime::Page).then_some(task.forced_layouts),
            thread_label(trace, trace.track(task.thread)),
            task.span.map_or_else(String::new, |span| span.index().to_string()),
        ]
    };
    let mut description = format!("At most {MAX_EXAMINED} of the tasks that take {} or more.", time(MIN_KEPT));
    description += match runtime {
        Runtime::Page => " Shorter tasks are listed if they force many layouts.",
        Runtime::Node => " A task is a callback with the microtasks that follow it.",
    };
    if !context.is_whole() {
        description += " Start and Duration are those of the part of a task that lies inside the range.";
    }
    Table::new(&table_id(runtime, "tasks"), "Longest tasks", columns)
        .described(description)
        .with_rows(Tasks::picked(context, threads, &|_| true).examined().map(row))
        .hiding_unrecorded(&["cpu", "trigger", "handler", "function", "forced_layouts"])
        .ranked_by("duration")
}

/// The time of all tasks by activity.
pub fn activity_chart(context: Context<'_>, runtime: Runtime) -> Option<Chart> {
    let threads = MainThreads::of(context, runtime);
    let rows = ACTIVITIES.iter().zip(threads.times.0).filter(|&(_, time)| time > 0);
    let rows = rows.ordered_by_key(|&(_, time)| -time);
    let rows: Vec<_> = rows.map(|(&(name, _), time)| (name.to_owned(), time as f64)).collect();
    Some(Chart { id: table_id(runtime, "chart"), ..ranked_bars("Time by activity", Unit::Ns, &rows, rows.len())? })
}

/// The longest tasks, each split by activity. If all tasks are short, the chart shows their sums.
pub fn chart(context: Context<'_>, runtime: Runtime) -> Option<Chart> {
    let threads = MainThreads::of(context, runtime);
    let tasks = Tasks::picked(context, &threads, &|_| true);
    let Some(longest) = tasks.all.iter().map(|task| task.range.length()).max() else {
        return activity_chart(context, runtime);
    };
    let lane = |task: &&Task| {
        let (mut bars, mut end) = (Vec::new(), 0.0);
        for (&(name, color), length) in ACTIVITIES.iter().zip(task.times.0).filter(|&(_, time)| time > 0) {
            let (start, length) = (end, length as f64);
            end += length;
            bars.push(Bar::new(start, end, color, name, format!("{name}: {}", Unit::Ns.format(length))));
        }
        let name = task.handler(context.trace).map(short).unwrap_or_else(|| "Task".to_owned());
        Lane { name: format!("{name} at {}", time(task.range.start)), bars, ticks: Vec::new() }
    };
    let lanes: Vec<_> = tasks.all.iter().take(MAX_LANES).map(lane).collect();
    let is_shown = |name: &str| lanes.iter().flat_map(|lane| &lane.bars).any(|bar| bar.label == name);
    let keys = ACTIVITIES.iter().filter(|(name, _)| is_shown(name));
    let series = keys.map(|&(name, color)| Series::new(name, Mark::Key, color, Vec::new())).collect();
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: longest.max(LONG).0 as f64, is_trace_time: false };
    let chart =
        Chart { lanes, series, ..Chart::new(&table_id(runtime, "chart"), "The longest tasks", axis, Unit::Number) };
    Some(chart.described(format!("A task of {} or more is long.", time(LONG))))
}
