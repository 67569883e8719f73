//! The CPUs at particular moments: as lanes of the timeline, and during one span.

use itertools::Itertools;
use tracedrop_report::{Bar, Block, Column, Lane, Table, cells};
use tracedrop_trace::{Nanos, SpanId};

use crate::Context;
use crate::derived::{Cpu, Schedule, ThreadStates, times_away};
use crate::wording::{process_name, thread_label, thread_name, time};

pub fn lane(context: Context<'_>, position: usize) -> Lane {
    let (schedule, step) = (Schedule::of(context), context.range.length().0 / (context.pixels() / 3) as i64);
    Lane { bars: bars(context, schedule, &schedule.cpus[position], Nanos(step.max(1))), ..Lane::default() }
}

/// After a run that is shorter than a step, the rest of the step is passed over.
fn bars(context: Context<'_>, schedule: &Schedule, cpu: &Cpu, step: Nanos) -> Vec<Bar> {
    let (mut bars, mut index) = (Vec::new(), cpu.index_at(context.range.start));
    while index < cpu.switches.len() && cpu.slice(index).range.start <= context.range.end {
        let slice = cpu.slice(index);
        index += 1;
        if schedule.counts(slice.thread) {
            let (thread, [start, end]) =
                (context.trace.track(slice.thread), [slice.range.start, slice.range.end].map(|time| time.0 as f64));
            let (color, detail) = (
                context.color_of(&thread_name(context.trace, thread)),
                format!("{}, from {}", time(slice.range.length()), time(slice.range.start)),
            );
            bars.push(Bar::new(start, end, Some(color), thread_label(context.trace, thread), detail));
            index = index.max(cpu.index_at(slice.range.start + step));
        }
    }
    bars
}

/// How much of a span was on a CPU, and who ran instead.
pub fn during(context: Context<'_>, id: SpanId) -> Vec<Block> {
    let (trace, range) = (context.trace, context.trace.spans.get(id).range());
    let thread = trace.track_id_of(id);
    let (schedule, states) = (Schedule::of(context), ThreadStates::of(context));
    if !schedule.cpus.iter().flat_map(|cpu| &cpu.switches).any(|&(_, running)| running == thread) {
        return Vec::new();
    }
    let away = states.within(trace, thread, range);
    let running: i64 = schedule
        .cpus
        .iter()
        .flat_map(|cpu| cpu.slices(range))
        .filter(|slice| slice.thread == thread)
        .map(|slice| slice.range.length().0)
        .sum();
    let [preempted, off] = times_away(trace, away.clone());
    let unknown = Some(range.length().0 - running - preempted - off).filter(|&time| time > 0);
    let columns = [
        ("running", "On a CPU"),
        ("preempted", "Preempted"),
        ("off_cpu", "Otherwise off"),
        ("unknown", "Outside its recorded runs"),
    ];
    let figures =
        columns.map(|(id, title)| Column::time(id, title)).into_iter().zip(cells![running, preempted, off, unknown]);
    let figures = Table::figures("detail.schedule", "By the context switches", figures.collect())
        .without_unrecorded(&["unknown"]);
    let others = away
        .filter_map(|interval| Some(schedule.cpu_of(trace, interval.switch(trace))?.slices(interval.range)))
        .flatten()
        .map(|slice| (slice.thread, slice.range.length().0));
    let rows = others
        .into_grouping_map()
        .sum()
        .into_iter()
        .map(|(id, time)| cells![thread_label(trace, trace.track(id)), process_name(trace, trace.track(id)), time]);
    let columns =
        vec![Column::text("name", "Thread"), Column::text("process", "Process"), Column::time("running", "Running")];
    let instead = Table::new("detail.instead", "Who ran instead", columns)
        .described("On the CPU that this thread had left, until it ran again.");
    vec![figures.into(), Table { rows_in_view: 5, ..instead.with_rows(rows).ranked_by("running") }.into()]
}
