//! How one row's spans are spread, who calls them, and what they call.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Axis, Block, Cell, Chart, Column, Guide, Mark, Pick, Series, Table, Unit, cells, shortened};
use tracedrop_trace::{Nanos, TimeRange};

use super::Row;
use crate::blocks::{GROUP, SPAN, to_detail};
use crate::derived::NAMES;
use crate::stats::{Buckets, Extremes};
use crate::wording::{quoted, thread_label, time};

const MAX_SLOWEST: usize = 100;
const BINS: usize = 60;

pub fn blocks(row: &Row<'_>) -> Vec<Block> {
    let [callers, callees] = row.spec.neighbours.map_or_else(|| neighbours(row), |own| own(row.context, row.name()));
    let charts = (row.stats.count > 1).then(|| [histogram(row), over_time(row)]).into_iter().flatten().map(Block::from);
    [figures(row), slowest(row)]
        .map(Block::from)
        .into_iter()
        .chain(charts)
        .chain([callers.into(), callees.into()])
        .collect()
}

fn figures(row: &Row<'_>) -> Table {
    let (stats, q) = (row.stats, row.stats.quantiles);
    let times = [
        ("total", "Total"),
        ("self", "Self"),
        ("cpu", "CPU"),
        ("min", "Min"),
        ("median", "Median"),
        ("p99", "p99"),
        ("max", "Max"),
    ];
    let columns = [Column::count("count", "Count")].into_iter().chain(times.map(|(id, title)| Column::time(id, title)));
    let values = cells![stats.count, stats.total, stats.self_time, stats.cpu, q.min.0, q.median.0, q.p99.0, q.max.0];
    Table::figures("detail.figures", "All its spans", columns.zip(values).collect())
        .described(format!("All spans of “{}”", shortened(row.name(), 400)))
        .without_unrecorded(&["cpu"])
}

fn slowest(row: &Row<'_>) -> Table {
    let (context, trace) = (row.context, row.context.trace);
    let open = |column: Column| column.linked(to_detail(row.spec, "").choosing(GROUP, row.name()), SPAN, &["span"]);
    let columns = vec![
        open(Column::time("duration", "Duration")),
        Column::time("cpu", "CPU"),
        Column::time("start", "Start"),
        Column::text("thread", "Thread"),
        open(Column::text("name", "Name")),
        Column::text("about", "About"),
        Column::new("span", "Span", Unit::Id).hidden(),
    ];
    let rows =
        row.spans().k_smallest_by_key(MAX_SLOWEST, |&(id, span)| (Reverse(span.duration), id)).map(|(id, span)| {
            let (cpu, thread) = (trace.spans.cpu_time(id).map(|it| it.0), trace.track_of(id));
            let thread = (thread.key.kind == tracedrop_trace::TrackKind::Thread).then(|| thread_label(trace, thread));
            cells![span.duration.0, cpu, span.start.0, thread, trace.name_of(span.label), context.about(id), id.index()]
        });
    let table = Table::new("detail.slowest", "Slowest spans", columns).with_rows(rows);
    Table { rows_in_view: 6, ..table.without_unrecorded(&["cpu", "thread", "about"]).ranked_by("duration") }
}

/// Up to p99, where a few slow spans would squeeze all others into one bar.
fn histogram(row: &Row<'_>) -> Chart {
    let q = row.stats.quantiles;
    let end = if q.max.0 / 2 > q.p99.0 { q.p99 } else { q.max };
    let bins = Buckets::new(TimeRange { start: Nanos::ZERO, end: end.max(Nanos(1)) }, BINS);
    let (mut counts, mut beyond) = (vec![0.0; bins.count], 0);
    row.spans().for_each(
        |(_, span)| if span.duration <= end { counts[bins.index(span.duration)] += 1.0 } else { beyond += 1 },
    );
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: end.0.max(1) as f64, is_trace_time: false };
    let chart = Chart::new("detail.histogram", "Spans by duration", axis, Unit::Count)
        .described(if beyond > 0 {
            format!("Up to p99. {beyond} more last up to {}.", time(q.max))
        } else {
            String::new()
        })
        .with_series([Series::new("Spans", Mark::Area, 0, bins.points(|bin| counts[bin]))]);
    Chart { guides: vec![Guide { label: "median".to_owned(), x: q.median.0 as f64 }], ..chart }
}

fn over_time(row: &Row<'_>) -> Chart {
    let context = row.context;
    let mut extremes = Extremes::new(Buckets::new(context.range, context.pixels() / 2));
    row.spans().for_each(|(_, span)| extremes.add(span.start.max(context.range.start), span.duration.0 as f64));
    let pick = Some(Pick::new(to_detail(row.spec, "").choosing(GROUP, row.name()), SPAN));
    Chart { pick, ..Chart::new("detail.over_time", "Duration over time", context.time_axis(), Unit::Ns) }
        .described(
            "Each point is a span, at its start. Where spans crowd, only the shortest and the longest are drawn.",
        )
        .with_series([Series::new(shortened(row.name(), 60), Mark::Points, 0, extremes.points())])
}

/// The direct parents and the direct children, by exact name.
fn neighbours(row: &Row<'_>) -> [Table; 2] {
    let (context, trace) = (row.context, row.context.trace);
    let mut sums = [(); 2].map(|()| FxHashMap::<&str, (u64, i128)>::default());
    for track in row.spec.tracks(trace) {
        let groups = row.grouping.on(track);
        trace.spans.around(track, context.range).for_each(|(id, span)| {
            let Some((parent, inside)) = span.parent().zip(context.range.clip(span.range())) else { return };
            let pair = [(id, span), (parent, trace.spans.get(parent))];
            for (side, sums) in
                sums.iter_mut().enumerate().filter(|&(side, _)| groups.index(pair[side].0, pair[side].1) == row.index)
            {
                let (count, total) = sums.entry(trace.name_of(pair[1 - side].1.label)).or_default();
                (*count, *total) = (*count + 1, *total + i128::from(inside.length().0));
            }
        });
    }
    let table = |id, title, help: String, sums: FxHashMap<&str, (u64, i128)>| {
        let name = Column::text("name", "Name");
        let spec = if row.spec.tracks == NAMES.tracks { &NAMES } else { row.spec };
        let name = if spec.noun == NAMES.noun { name.linked(to_detail(spec, ""), GROUP, &["name"]) } else { name };
        let rows = sums.into_iter().map(|(name, (count, total))| -> Vec<Cell> { cells![name, count, total] });
        let columns = vec![name, Column::count("count", "Calls"), Column::time("total", "Total")];
        Table::new(id, title, columns).described(help).with_rows(rows).ranked_by("total")
    };
    let ([callers, callees], name) = (sums, quoted(row.name()));
    [
        table(
            "detail.callers",
            "Callers",
            format!("The time that {name} takes directly inside each of these spans."),
            callers,
        ),
        table("detail.callees", "Callees", format!("The time that these spans take directly inside {name}."), callees),
    ]
}
