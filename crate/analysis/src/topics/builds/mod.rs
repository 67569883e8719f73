//! What does a compiler or a build system spend its time on?

pub mod bazel;
pub mod clang;
pub mod steps;
pub mod tsc;

use tracedrop_report::{Chart, Table, Unit, shortened_from_left};
use tracedrop_trace::{Nanos, Ordered, Span, SpanId, Trace};

use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::{GroupStats, NAMES, SpanTableSpec};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

const MILLISECOND: i128 = 1_000_000;
const SECOND: i128 = 1000 * MILLISECOND;

/// A row of a span table.
#[derive(Clone, Copy)]
struct Row<'a> {
    name: &'a str,
    stats: GroupStats,
}

/// The rows of a span table, by their total time, longest first.
fn rows<'a>(context: Context<'a>, spec: &'static SpanTableSpec) -> Vec<Row<'a>> {
    let rows = spec.sums(context);
    let row = |(index, _, &stats): (usize, _, _)| Row { name: &rows.grouping.groups[index].name, stats };
    rows.iter().map(row).ordered_by(|a, b| b.stats.total.cmp(&a.stats.total).then(a.name.cmp(b.name))).collect()
}

fn total_of(rows: &[Row<'_>]) -> i128 {
    rows.iter().map(|row| row.stats.total).sum()
}

/// The median total of all rows but one. The rows come in order.
fn median_of_others(rows: &[Row<'_>]) -> Option<i128> {
    rows.get(1 + rows.len().saturating_sub(1) / 2).map(|row| row.stats.total)
}

/// The total time of the spans of one name.
fn time_named(context: Context<'_>, name: &str) -> i128 {
    NAMES.sums(context).iter().filter(|(_, group, _)| *group.name == *name).map(|(.., stats)| stats.total).sum()
}

fn span_name(trace: &Trace, span: SpanId) -> &str {
    trace.name_of(trace.spans.get(span).label)
}

/// A span's time within the range.
fn time_inside(context: Context<'_>, span: &Span) -> i128 {
    context.range.clip(span.range()).map_or(Nanos::ZERO, |part| part.length()).0.into()
}

/// The spans that start inside a span of a thread, parents first, each with its time within the range.
fn spans_inside(context: Context<'_>, outer: SpanId) -> Vec<(SpanId, i128)> {
    let (spans, end) = (&context.trace.spans, context.trace.spans.get(outer).end());
    let later = spans.rows(outer.index() + 1..context.trace.track_of(outer).spans.end);
    later.take_while(|(_, span)| span.start < end).map(|(id, span)| (id, time_inside(context, span))).collect()
}

/// As in `1.40 s (23.0%)`.
fn time_and_share(part: i128, whole: i128) -> String {
    format!("{} ({})", sum(part), percent(ratio(part, whole)))
}

/// As in `1.40 s (23.0%) of the 6.09 s`.
fn part_of(part: i128, whole: i128) -> String {
    format!("{} of the {}", time_and_share(part, whole), sum(whole))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn quoted_file(path: &str) -> String {
    quoted(file_name(path))
}

fn quoted_path(path: &str) -> String {
    quoted(&shortened_from_left(path, 36))
}

fn table_of_paths(context: Context<'_>, spec: &SpanTableSpec) -> Table {
    let mut table = spec.table(context);
    table.columns[0].is_path = true;
    table
}

/// Bars of times, longest first. The bar called `marked` has colour.
fn time_bars(title: &str, times: Vec<(&str, i128)>, marked: &str) -> Option<Chart> {
    let times: Vec<_> = times.into_iter().filter(|it| it.1 > 0).ordered_by_key(|it| (it.0 != marked, -it.1)).collect();
    let highlighted = if marked.is_empty() { times.len() } else { 1 };
    let bar = |&(name, time): &(&str, i128)| (shortened_from_left(name, 36), time as f64);
    ranked_bars(title, Unit::Ns, &times.iter().take(20).map(bar).collect::<Vec<_>>(), highlighted)
}

/// The rows of a span table as bars. The row called `marked` comes first, and has colour.
fn row_bars(context: Context<'_>, spec: &'static SpanTableSpec, marked: &str) -> Option<Chart> {
    time_bars(spec.title, rows(context, spec).iter().map(|row| (row.name, row.stats.total)).collect(), marked)
}

/// The figure `name` of a finding.
fn subject(finding: &tracedrop_report::Finding) -> String {
    finding.figures.get("name").map(|name| name.format(Unit::Text)).unwrap_or_default()
}
