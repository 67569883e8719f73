//! Which functions do the sampled stacks hold most?

mod comparison;
mod folded;
mod function;
mod groups;
mod hot_spot;
mod rankings;
mod rules;
mod sentences;

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Block, Chart, Column, Mark, Series, Table, Unit, cells};
use tracedrop_trace::{MeasureKind, MeasureUnit, Nanos, Ordered, TimeRange};

use crate::Context;
use crate::blocks::samples::{self, SECTION_ID, function_column, functions_table, noun, share};
use crate::blocks::{losses, ranked_bars};
use crate::derived::samples::{Activity, MeasureSpec, Selection};
use crate::stats::Buckets;
use crate::topic::{SectionSpec, Topic};
use crate::wording::{capitalized, percent};
pub use folded::write_folded;

pub const TOPIC: Topic = Topic {
    chart: |context| own_functions_chart(&Selection::new(context, MeasureSpec::all(context)[0]).busy()),
    key_figures: |context| Some(key_figures(&Selection::new(context, MeasureSpec::all(context)[0]))),
    rankings: rankings::of_trace,
    saved_rankings: rankings::of_saved,
    comparison: comparison::compare,
    ..Topic::new(&[SECTION, folded::SECTION], rules::RULES)
};

const SECTION: SectionSpec = SectionSpec {
    overview: |context| over_time(context, MeasureSpec::all(context)[0]),
    ..SectionSpec::new(SECTION_ID, "Profile", |analyzer| !analyzer.trace().samples.is_empty(), blocks)
};

const OWN_FUNCTIONS: &str = "profile.own_functions";
const FUNCTIONS: &str = "profile.functions";
/// Fewer intervals would spread a few samples over times that have none.
const MIN_INTERVALS: usize = 20;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (samples, mut blocks) = samples::chosen(context);
    let (groups_control, groups) = groups::control_and_table(&samples);
    blocks.push(groups_control.into());
    blocks.extend(function::blocks(&samples));
    blocks.extend(losses::beside_numbers(context.trace));
    let mut measures = context.trace.samples.iter().flat_map(|table| &table.measures);
    if !context.is_whole() && measures.any(|it| samples.measure.covers(it) && it.timed.is_empty()) {
        blocks.push(Block::note("Samples without times are all shown, whatever the range."));
    }
    let mut description = format!(
        "This table hides nothing, so it covers all {} ({}).",
        noun(context, samples.measure),
        samples.format(samples.weight())
    );
    if samples.measure.unit == MeasureUnit::Unknown {
        description += " The file gives no unit: a weight may count samples, nanoseconds or bytes.";
    }
    let functions = functions_table(FUNCTIONS, "All functions", &samples).described(description);
    let tables = [own_functions(&samples), functions, groups, function::lines(&samples, None), measures_table(context)];
    blocks.extend(tables.map(Block::from));
    blocks
}

fn own_functions(samples: &Selection<'_>) -> Table {
    let kept = samples.only(&|it| it.activity != Activity::Idle);
    let (unit, whole, charged, sums) = (kept.measure.scale().unit, kept.weight(), kept.charged(), kept.by_function());
    let columns = vec![
        function_column("Function"),
        Column::new("charged", "With libraries", unit)
            .help("The function's self weight, and that of the library functions that it calls."),
        Column::new("charged_share", "Share", Unit::Share),
        Column::new("self", "Self", unit),
        Column::new("total", "Total", unit),
        Column::new("total_share", "Total share", Unit::Share),
    ];
    let rows = (0..charged.len()).filter(|&it| kept.tree.is_own(it) && sums[it].total != 0).map(|it| {
        let [own, self_weight, total] =
            [charged[it], sums[it].self_weight, sums[it].total].map(|weight| kept.cell(weight));
        cells![kept.name(it), own, share(charged[it], whole), self_weight, total, share(sums[it].total, whole)]
    });
    let mut description =
        "Each library function is charged to the nearest function of the program that calls it.".to_owned();
    if let Some(idle) = share(samples.weight() - whole, samples.weight()).filter(|&idle| idle > 0.0) {
        description += &format!(" Idle threads are left out, which is {} of the profile.", percent(idle));
    }
    let table = Table::new(OWN_FUNCTIONS, "The program's own functions", columns).described(description);
    Table { rows_in_view: 10, ..table.with_rows(rows).ranked_by("charged") }
}

fn own_functions_chart(samples: &Selection<'_>) -> Option<Chart> {
    let (whole, mut weights) = (samples.weight(), samples.charged());
    for picked in samples.stacks.iter().filter(|it| samples.owner(it).is_none()) {
        weights[samples.tree.nodes[picked.node as usize].function as usize] += picked.weight;
    }
    let heaviest = weights.into_iter().enumerate().filter(|it| it.1 > 0).ordered_by_key(|it| Reverse(it.1)).take(8);
    let rows = heaviest.map(|(function, weight)| (samples.name(function).to_owned(), weight as f64 / whole as f64));
    let title = format!("{} by function", capitalized(&noun(samples.context, samples.measure)));
    let chart = ranked_bars(&title, Unit::Share, &rows.collect_vec(), 1)?;
    Some(chart.described("Each of the program's functions includes the library functions that it calls."))
}

fn measures_table(context: Context<'_>) -> Table {
    let columns = vec![
        Column::text("name", "Measure"),
        Column::text("unit", "Unit"),
        Column::new("total", "Total", Unit::Number).hidden(),
        Column::text("amount", "Total"),
        Column::count("samples", "Samples"),
    ];
    let row = |measure: MeasureSpec| {
        let all = Selection::new(context, measure);
        let (name, weight) = (&context.trace.names[measure.name], all.weight());
        cells![name, measure.unit.name(), all.cell(weight), all.format(weight), all.count()]
    };
    Table::new("profile.measures", "Measures", columns).with_rows(MeasureSpec::all(context).into_iter().map(row))
}

fn key_figures(samples: &Selection<'_>) -> Table {
    let (context, weight) = (samples.context, samples.weight());
    let (measure, duration) = (samples.measure, samples.duration());
    let is_cpu_time = (measure.kind, measure.unit) == (MeasureKind::Cpu, MeasureUnit::Nanoseconds);
    let idle = samples.only(&|it| it.activity == Activity::Idle).weight();
    // A wait at a channel may be for work, or for a pool that is empty.
    let idle_title = if measure.kind == MeasureKind::Blocked { "Waits that are not for locks" } else { "Idle" };
    let figures = vec![
        (Column::text("measure", "Measure"), context.trace.names[measure.name].into()),
        (Column::new("total", "Total", measure.scale().unit), samples.cell(weight)),
        (Column::count("samples", "Samples"), samples.count().filter(|&it| i128::from(it) != weight).into()),
        (Column::time("duration", "Duration"), duration.map(|it| it.0).into()),
        (
            Column::new("cores", "Cores in use", Unit::Number),
            duration.filter(|_| is_cpu_time).map(|it| (weight - idle) as f64 / it.0 as f64).into(),
        ),
        (Column::new("idle", idle_title, Unit::Share), share(idle, weight).filter(|&it| it > 0.0).into()),
    ];
    Table::figures("", "", figures).without_unrecorded(&["samples", "duration", "cores", "idle"])
}

/// The weight of the samples that are not idle, per second.
fn over_time(context: Context<'_>, measure: MeasureSpec) -> Option<Chart> {
    let tables = || context.trace.samples.iter().enumerate();
    let count: usize =
        tables().flat_map(|(_, it)| &it.measures).filter(|it| measure.covers(it)).map(|it| it.timed.len()).sum();
    // An interval needs several samples, or the chart shows only when the sampler fired.
    let buckets = Buckets::new(context.range, (count / 8).max(MIN_INTERVALS).min(context.intervals(4)));
    let (tree, mut sums) = (crate::derived::samples::SampleTree::of(context), vec![0.0; buckets.count]);
    for (index, table) in tables() {
        let Some(own) = table.measures.iter().find(|it| measure.covers(it)) else { continue };
        let activity = |it: &tracedrop_trace::WeightedStack| {
            measure.activity(tree.node(index, it.frame), &table.tags[it.tag as usize])
        };
        let is_shown = own.stacks.iter().map(|it| activity(it) != Activity::Idle).collect_vec();
        let is_inside = |it| crate::derived::samples::weight_in_range(context, own, it).is_some();
        for sample in own.timed.iter().filter(|it| is_shown[it.stack as usize] && is_inside(it)) {
            if measure.unit != MeasureUnit::Nanoseconds {
                sums[buckets.index(sample.time)] += sample.weight as f64;
                continue;
            }
            // A long sample fills several intervals. Otherwise one thread would look like several.
            let end = Nanos(sample.time.0.saturating_add(sample.weight.max(0))).min(context.range.end);
            let stretch = TimeRange { start: sample.time.max(context.range.start), end };
            for (index, sum) in
                sums.iter_mut().enumerate().take(buckets.index(end) + 1).skip(buckets.index(stretch.start))
            {
                *sum += buckets.range(index).clip(stretch).map_or(0.0, |part| part.length().0 as f64);
            }
        }
    }
    let per_second = format!("{} per second", capitalized(&noun(context, measure)));
    let (title, unit, divisor) = match measure.unit {
        MeasureUnit::Nanoseconds
            if matches!(measure.kind, MeasureKind::Blocked | MeasureKind::Io | MeasureKind::Resting) =>
        {
            ("Waiting threads", Unit::Number, 1e9)
        }
        MeasureUnit::Nanoseconds => ("Busy threads", Unit::Number, 1e9),
        MeasureUnit::Bytes => ("Bytes per second", Unit::BytesPerSecond, 1.0),
        MeasureUnit::Count => (per_second.as_str(), Unit::PerSecond, 1.0),
        MeasureUnit::Unknown => ("Weight per second", Unit::PerSecond, 1e9),
    };
    let series =
        Series::new(title, Mark::Area, 0, buckets.points(|index| buckets.per_second(index, sums[index] / divisor)));
    (count > 0).then(|| Chart::new("profile.over_time", title, context.time_axis(), unit).with_series([series]))
}
