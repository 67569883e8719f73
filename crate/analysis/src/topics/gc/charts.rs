//! Pauses, the heap and allocation over time.

use std::cmp::Reverse;

use tracedrop_report::{Chart, Link, Mark, Pick, Series, Unit};
use tracedrop_trace::{Gauge, Heap, Nanos, OptionalI64, Ordered, TimeRange};

use super::one_pause::PAUSE;
use super::scope::{Located, Scope};
use crate::Context;
use crate::derived::gc_profile::HeapGrowths;
use crate::stats::{Buckets, Extremes, Occupancy};
use crate::wording::time;

const MAX_KINDS: usize = 7;

fn chart(scope: &Scope<'_>, id: &str, title: &str, unit: Unit) -> Chart {
    Chart::new(id, title, scope.context.time_axis(), unit)
}

fn timed_pauses<'a>(scope: &Scope<'a>) -> impl Iterator<Item = (TimeRange, Located)> + Clone {
    scope.pauses().filter_map(|pause| Some((pause.inside?, pause)))
}

pub fn pauses(scope: &Scope<'_>) -> Option<Chart> {
    let totals = scope.totals();
    let kinds = totals.by_kind.iter().ordered_by_key(|&(&kind, &total)| (Reverse(total), scope.text(kind)));
    let kinds: Vec<_> = kinds.map(|(&kind, _)| kind).take(MAX_KINDS).collect();
    let mut points =
        vec![Extremes::new(Buckets::new(scope.context.range, scope.context.pixels() / 2)); kinds.len() + 1];
    timed_pauses(scope).for_each(|(inside, Located { event, .. })| {
        let position = kinds.iter().position(|&kind| kind == event.label.kind).unwrap_or(kinds.len());
        points[position].add(inside.start, event.duration.0 as f64);
    });
    let series = points.iter().enumerate().map(|(position, points)| {
        let name = kinds.get(position).map_or("Others", |&kind| scope.text(kind));
        Series::new(name, Mark::Points, (position < kinds.len()).then_some(position), points.points())
    });
    let chart = chart(scope, "gc.pauses_over_time", "Pauses", Unit::Ns)
        .described("Each point shows a pause's length at its start. Where pauses crowd, only the longest and the shortest are drawn.");
    let pick = Some(Pick::new(Link::to(super::SECTION.id, PAUSE), PAUSE));
    let chart = Chart { pick, hint: "Click a point to open its pause.".to_owned(), ..chart };
    (!kinds.is_empty()).then(|| chart.with_series(series.filter(|series| !series.points.is_empty())))
}

pub fn heap(scope: &Scope<'_>) -> Option<Chart> {
    let buckets = Buckets::new(scope.context.range, scope.context.pixels() / 2);
    let mut sizes = [(); 3].map(|()| Extremes::new(buckets));
    for &run in scope.runs.iter().filter(|_| !scope.overlaps) {
        scope.events_of(run).for_each(|Located { event, inside, .. }| {
            let (Some(inside), Heap { before, after, capacity }) = (inside, event.heap) else { return };
            let samples: [(Nanos, OptionalI64); 3] =
                [(inside.start, before), (inside.end, after), (inside.end, capacity)];
            for (extremes, (time, size)) in sizes.iter_mut().zip(samples) {
                size.get().into_iter().for_each(|size| extremes.add(time, size as f64));
            }
        });
    }
    let looks = [("Before", Mark::Points, Some(1)), ("After", Mark::Steps, Some(0)), ("Capacity", Mark::Steps, None)];
    let series =
        looks.into_iter().zip(sizes).map(|((name, mark, color), sizes)| Series::new(name, mark, color, sizes.points()));
    let chart = chart(scope, "gc.heap", "Heap", Unit::Bytes)
        .described("Memory in use before and after each collection.")
        .with_series(series.chain(parts(scope, buckets)).filter(|series| !series.points.is_empty()));
    (!chart.series.is_empty()).then_some(chart)
}

/// The sizes that only some runtimes log.
fn parts(scope: &Scope<'_>, buckets: Buckets) -> Vec<Series> {
    // Go's goal runs close to the line of the sizes after, so their colours must differ clearly.
    const PARTS: [(Gauge, &str, Mark, usize); 4] = [
        (Gauge::Old, "Old generation", Mark::Steps, 2),
        (Gauge::Large, "Large objects", Mark::Points, 3),
        (Gauge::Live, "Live", Mark::Steps, 4),
        (Gauge::Goal, "Goal", Mark::Steps, 3),
    ];
    of_gauges(scope, buckets, &PARTS)
}

pub fn outside_heap(scope: &Scope<'_>, gauge: Gauge) -> Option<Chart> {
    let title = if gauge == Gauge::Stacks { "Stacks" } else { "Metaspace" };
    let buckets = Buckets::new(scope.context.range, scope.context.pixels());
    let series = of_gauges(scope, buckets, &[(gauge, title, Mark::Steps, 0)]);
    (!series[0].points.is_empty()).then(|| chart(scope, "gc.outside_heap", title, Unit::Bytes).with_series(series))
}

fn of_gauges(scope: &Scope<'_>, buckets: Buckets, parts: &[(Gauge, &str, Mark, usize)]) -> Vec<Series> {
    let mut sizes = vec![Extremes::new(buckets); parts.len()];
    for &run in scope.runs.iter().filter(|_| !scope.overlaps) {
        for reading in scope.run(run).readings.iter() {
            if let Some(part) = parts.iter().position(|&(gauge, ..)| gauge == reading.gauge)
                && let Some(inside) = scope.event_at((run, reading.event as usize)).and_then(|it| it.inside)
            {
                sizes[part].add(inside.end, reading.value as f64);
            }
        }
    }
    parts
        .iter()
        .zip(sizes)
        .map(|(&(_, name, mark, color), sizes)| Series::new(name, mark, color, sizes.points()))
        .collect()
}

pub fn cumulative(scope: &Scope<'_>) -> Vec<Chart> {
    let buckets = Buckets::new(scope.context.range, scope.context.pixels());
    let totals = buckets.running_totals(timed_pauses(scope).map(|(it, _)| (it.end, [it.length().0 as f64, 1.0])));
    let looks =
        [("gc.cumulative_time", "Time paused so far", Unit::Ns), ("gc.cumulative_count", "Pauses so far", Unit::Count)];
    let curve = |((id, title, unit), points)| {
        chart(scope, id, title, unit).with_series([Series::new(title, Mark::Steps, 0, points)])
    };
    if timed_pauses(scope).next().is_none() { Vec::new() } else { looks.into_iter().zip(totals).map(curve).collect() }
}

fn growths(scope: &Scope<'_>) -> impl Iterator<Item = (TimeRange, f64)> {
    scope.runs.iter().map(|&run| scope.run(run)).flat_map(|run| {
        let mut growths = HeapGrowths::default();
        run.events.iter().filter_map(move |event| growths.before(&event, run))
    })
}

pub fn allocation(scope: &Scope<'_>) -> Option<Chart> {
    let count = growths(scope).filter(|&(stretch, _)| scope.context.range.clip(stretch).is_some()).take(4000).count();
    let buckets = Buckets::new(scope.context.range, (count / 2).max(20).min(scope.context.intervals(10)));
    let mut bytes = Occupancy::new(buckets);
    growths(scope).for_each(|(stretch, growth)| bytes.spread(stretch, growth));
    let rates = bytes.means();
    let series = Series::new("Allocation", Mark::Area, 2, buckets.points(|index| rates[index] * 1e9));
    let chart = chart(scope, "gc.allocation", "Allocation rate", Unit::BytesPerSecond).described(format!(
        "The heap's growth between collections, in intervals of {}. It is as coarse as the logged sizes.",
        time(buckets.range(0).length())
    ));
    (count > 0).then(|| chart.with_series([series]))
}

pub fn overview(context: Context<'_>) -> Option<Chart> {
    let (scope, buckets) = (Scope::of_every_run(context), Buckets::new(context.range, context.intervals(10)));
    let mut paused = Occupancy::new(buckets);
    if timed_pauses(&scope).map(|(inside, _)| paused.add(inside)).count() == 0 {
        return heap(&scope).map(|chart| Chart { id: "overview".to_owned(), ..chart });
    }
    let (shares, runs) = (paused.means(), if scope.overlaps { scope.runs.len() as f64 } else { 1.0 });
    let series = Series::new("Time paused", Mark::Area, 0, buckets.points(|index| (shares[index] / runs).min(1.0)));
    Some(chart(&scope, "overview", "Time paused", Unit::Share).with_series([series]))
}
