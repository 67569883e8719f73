//! The values of counters over time.

use tracedrop_report::{Chart, Mark, Series, Unit};
use tracedrop_trace::{Counter, Nanos, TimeRange};

use crate::Context;
use crate::stats::Buckets;

const MAX_SERIES: usize = 20;

pub fn chart(context: Context<'_>, id: &str, title: &str, counters: &[&Counter]) -> Chart {
    let buckets = Buckets::new(context.range, context.pixels() / 2);
    let series = counters.iter().take(MAX_SERIES).enumerate().map(|(color, counter)| {
        let (before, samples) = split(counter, context.range);
        let mut points: Vec<_> = before.map(|value| (context.range.start.0 as f64, value)).into_iter().collect();
        points.extend(buckets.peaks(samples));
        points.extend(points.last().map(|&(_, value)| (context.range.end.0 as f64, value)));
        Series::new(&context.trace.names[counter.series], Mark::Steps, color, points)
    });
    let chart = Chart::new(id, title, context.time_axis(), Unit::Number).with_series(series);
    match counters.len() {
        ..=MAX_SERIES => chart,
        all => chart.described(format!("The first {MAX_SERIES} of {all} series. The table lists all.")),
    }
}

/// The value that holds when the range starts, and the samples within it.
pub fn split(counter: &Counter, range: TimeRange) -> (Option<f64>, &[(Nanos, f64)]) {
    let (before, rest) = counter.samples.split_at(counter.samples.partition_point(|&(time, _)| time < range.start));
    (before.last().map(|&(_, value)| value), &rest[..rest.partition_point(|&(time, _)| time <= range.end)])
}
