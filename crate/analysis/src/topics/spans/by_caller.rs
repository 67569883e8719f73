//! The table of call sites, and the charts that show the rules' findings.

use itertools::Itertools;
use tracedrop_report::{Chart, Column, Finding, Link, Mark, Series, Table, Unit, cells, shortened};
use tracedrop_trace::Ordered;

use super::causes::Program;
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::SpanTableSpec;
use crate::derived::call_sites::{Site, median_duration};
use crate::producers::Activity;
use crate::stats::{Buckets, Extremes};
use crate::wording::thread_label;

const TABLE: &str = "spans.by_caller";
const MAX_ROWS: usize = 200;

pub fn link() -> Link {
    Link::to(super::by_name::SECTION.id, TABLE)
}

/// Whether the table says more than the spans by name do.
pub fn is_telling(program: &Program<'_>) -> bool {
    program.functions.has_numbered_names || program.all().iter().any(|site| site.caller.is_some())
}

pub fn table(context: Context<'_>) -> Option<Table> {
    let program = Program::any(context).filter(is_telling)?;
    let columns = vec![
        Column::text("name", "Name"),
        Column::text("caller", "Called from"),
        Column::count("count", "Calls"),
        Column::count("threads", "Threads"),
        Column::time("total", "Total")
            .help("A call inside a call of the same function is only in the outer call's total."),
        Column::time("self", "Self").help("Total, less the time of the rows that it calls."),
        Column::time("waiting", "Waiting").help("The part of Self that is spent asleep or waiting."),
        Column::time("median", "Median")
            .help("The median duration. With over 2,000 calls, it is taken from an even sample of them."),
        Column::time("max", "Max"),
    ];
    let row = |site: &Site| {
        let (name, caller) =
            (program.name(site.callee), site.caller.map_or("(no caller)", |caller| program.name(caller)));
        let median = (!site.sample.is_empty()).then(|| median_duration(context, &site.sample) as i128);
        let [total, own, waiting] =
            [site.total, site.own(), site.own() - site.time(Activity::Work)].map(|it| it as i128);
        let (threads, longest) = (site.count > 0).then_some((site.threads, site.longest.0.0)).unzip();
        cells![name, caller, site.spans(), threads, threads.and(Some(total)), own, waiting, median, longest]
    };
    let table = Table::new(TABLE, "Spans by caller", columns).with_rows(program.all().iter().take(MAX_ROWS).map(row));
    let libraries =
        if program.functions.is_python { " A call into a library includes all that the library does." } else { "" };
    Some(table.described(format!("Up to {MAX_ROWS} rows with the most total time.{libraries}")).ranked_by("self"))
}

/// The sites with most active time, or else the groups with most self time.
pub fn time_chart(context: Context<'_>) -> Option<Chart> {
    let rows = match Program::any(context) {
        Some(program) => {
            let time = |site: &Site| site.active() + site.time(Activity::Lock) + site.loop_idle;
            let row = |site: &Site| match site.caller.filter(|_| program.is_library(site)) {
                Some(caller) => (format!("{} in {}", program.name(site.callee), program.name(caller)), time(site)),
                None => (program.name(site.callee).to_owned(), time(site)),
            };
            program.all().iter().filter(|site| program.share(time(site)) >= 0.001).map(row).collect_vec()
        }
        None => {
            let rows = SpanTableSpec::of_work(context).sums(context);
            let least = rows.top(|stats| stats.self_time)?.2.self_time / 1000;
            let large = rows.iter().filter(|(.., stats)| stats.self_time > least);
            large.map(|(_, group, stats)| (group.name.to_string(), stats.self_time as f64)).collect_vec()
        }
    };
    bars("Where the time goes", rows)
}

fn bars(title: &str, rows: Vec<(String, f64)>) -> Option<Chart> {
    ranked_bars(title, Unit::Ns, &rows.into_iter().ordered_by(|a, b| b.1.total_cmp(&a.1)).collect_vec(), 1)
}

pub fn thread_chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let (program, trace) = (Program::any(context)?, context.trace);
    let rows = program.threads.iter().map(|thread| (thread_label(trace, trace.track(thread.id)), thread.active));
    bars("Active time by thread", rows.collect())
}

pub fn activity_chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let (program, title) = (Program::any(context)?, "Active threads");
    let series = Series::new(title, Mark::Area, 0, program.buckets.points(|bucket| program.at_once[bucket]));
    Some(Chart::new("", title, context.time_axis(), Unit::Number).with_series([series]))
}

/// The duration of each call of the finding's site.
pub fn duration_chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let program = Program::any(context)?;
    let (site, mut extremes) =
        (program.site_of(finding)?, Extremes::new(Buckets::new(context.range, context.pixels() / 2)));
    for &call in site.sample.iter().chain(&site.long) {
        let span = context.trace.spans.get(call);
        extremes.add(span.start, span.duration.0 as f64);
    }
    let series = Series::new(shortened(program.name(site.callee), 60), Mark::Points, 0, extremes.points());
    Some(Chart::new("", "Duration of each call, by its start", context.time_axis(), Unit::Ns).with_series([series]))
}

pub fn key_figures(context: Context<'_>) -> Option<Table> {
    let program = Program::any(context)?;
    let figures = [
        Column::time("duration", "Wall time"),
        Column::time("active", "Active time").help("The time in which threads work or are blocked in a task."),
        Column::count("threads", "Active threads"),
        Column::new("at_once", "Active at once", Unit::Number).help("Active time divided by wall time."),
    ];
    let values = cells![
        context.range.length().0,
        program.active() as i128,
        program.threads.len(),
        program.share(program.active())
    ];
    Some(Table::figures("", "", figures.into_iter().zip(values).collect()))
}
