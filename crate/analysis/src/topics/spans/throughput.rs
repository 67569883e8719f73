//! How fast did spans complete, and how many ran at once?

use tracedrop_report::{Block, Chart, Choice, Column, Control, Mark, Series, Table, Unit, cells};
use tracedrop_trace::TrackKind;

use crate::derived::{BusyTime, Completions, Piece, TimeIndex, for_each_piece};
use crate::stats::{Buckets, Occupancy};
use crate::topic::SectionSpec;
use crate::wording::time;
use crate::{Analyzer, Context};

pub const SECTION: SectionSpec =
    SectionSpec { overview, ..SectionSpec::new("throughput", "Throughput", Analyzer::has_spans, blocks) };

const MAX_SERIES: usize = 8;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let completions = Completions::new(context);
    let on_threads = completions.kind == TrackKind::Thread;
    let options = vec![Choice::new("name", "Name"), Choice::new("thread", "Thread")];
    let split = on_threads.then(|| Control::one("throughput.split", "Split by", options, context.query));
    let by_thread = split.as_ref().is_some_and(|split| split.value() == "thread");

    // With fewer than a few completions to an interval, a rate is only noise.
    let buckets =
        Buckets::new(context.range, ((completions.counts.all / 4).max(20) as usize).min(context.intervals(10)));
    let (counts, spans) = counts_and_running(context, &completions, buckets, by_thread);
    let series = counts.iter().enumerate().map(|(position, (name, counts))| {
        let points = buckets.points(|index| buckets.per_second(index, counts[index] as f64));
        Series::new(name, Mark::Area, (position < MAX_SERIES).then_some(position), points)
    });
    let width = time(buckets.range(0).length());
    let rates = Chart::new("spans.throughput", "Completions per second", context.time_axis(), Unit::PerSecond)
        .described(format!("Spans that end in each interval of {width}, stacked."))
        .with_series(series);

    let threads = on_threads.then(|| BusyTime::in_buckets(context, buckets, Some(TimeIndex::of(context))).at_once);
    let line = |name, color, means: &[f64]| Series::new(name, Mark::Intervals, color, buckets.points(|at| means[at]));
    let lines = [Some(line("Spans", 0, &spans)), threads.as_ref().map(|means| line("Busy threads", 1, means))];
    let running = Chart::new("spans.running", "Running at once", context.time_axis(), Unit::Number)
        .described("The mean over each interval. A span counts beside those that it is nested in.")
        .with_series(lines.into_iter().flatten());

    let columns = vec![
        Column::time("start", "From"),
        Column::time("end", "To"),
        Column::count("count", "Completions"),
        Column::new("rate", "Rate", Unit::PerSecond),
        Column::new("running", "Spans at once", Unit::Number),
        Column::new("busy_threads", "Busy threads", Unit::Number),
    ];
    let row = |index: usize| {
        let (range, count) = (buckets.range(index), counts.iter().map(|(_, counts)| counts[index]).sum::<u64>());
        let threads = threads.as_ref().map(|means| means[index]);
        cells![range.start.0, range.end.0, count, buckets.per_second(index, count as f64), spans[index], threads]
    };
    let table = Table::new("throughput.intervals", "The charts' figures", columns)
        .with_rows((0..buckets.count).map(row))
        .without_unrecorded(&["busy_threads"]);

    let controls = [completions.control, split].into_iter().flatten().map(Block::from);
    (controls).into_iter().chain([rates.into(), running.into(), table.into()]).collect()
}

/// The commonest names or threads, then all others as one, each with its completions in every bucket. The same pass
/// gives the mean number of spans that run in each.
fn counts_and_running(
    context: Context<'_>,
    completions: &Completions<'_>,
    buckets: Buckets,
    by_thread: bool,
) -> (Vec<(String, Vec<u64>)>, Vec<f64>) {
    let parts = if by_thread { &completions.counts.by_thread } else { &completions.counts.by_name };
    let mut positions =
        vec![MAX_SERIES; if by_thread { context.trace.tracks.len() } else { context.grouping().groups.len() }];
    let mut series = Vec::new();
    for part in parts.iter().take(MAX_SERIES) {
        positions[part.index] = series.len();
        let name = if by_thread { completions.thread(part.index).label } else { completions.name(part.index).into() };
        series.push(name);
    }
    if parts.len() > MAX_SERIES {
        let others = tracedrop_report::counted((parts.len() - MAX_SERIES) as u64, "other");
        series.push(others);
    }
    let (mut counts, mut occupancy) = (vec![[0; MAX_SERIES + 1]; buckets.count], Occupancy::new(buckets));
    let (time_index, shown) = (TimeIndex::of(context), context.grouping().shown());
    // The index serves unless a name in the chart is rare in the trace as a whole.
    let names = parts.iter().take(if by_thread { 0 } else { MAX_SERIES });
    let slots: Option<Vec<_>> = names.map(|name| time_index.slot(name.index)).collect();
    for_each_piece(context, completions.kind, buckets, slots.as_ref().map(|_| time_index), |id, piece| {
        let (shown, positions) = (&shown[..], &positions[..]);
        let position = |group| positions[if by_thread { id.index() } else { group }];
        match piece {
            Piece::Bucket(bucket, totals) => {
                let rest = if by_thread { positions[id.index()] } else { MAX_SERIES };
                counts[bucket][rest] += totals.all_ends() as u64;
                for (position, &slot) in slots.iter().flatten().enumerate() {
                    counts[bucket][position] += u64::from(totals.ends[slot]);
                    counts[bucket][rest] -= u64::from(totals.ends[slot]);
                }
                occupancy.add_to(bucket, totals.running as f64);
            }
            Piece::Batch(batch) => {
                let spans = batch.spans().filter(|&(group, _)| shown[group]);
                if let Some(bucket) = batch.bucket {
                    let (counts, mut time) = (&mut counts[bucket], 0.0);
                    for (group, span) in spans {
                        counts[position(group)] += 1;
                        time += span.duration.0 as f64;
                    }
                    return occupancy.add_to(bucket, time);
                }
                for (group, span) in spans {
                    if let Some(bucket) = batch.ending_in(buckets) {
                        counts[bucket][position(group)] += 1;
                    }
                    occupancy.add(span.range());
                }
            }
        }
    });
    let of_series = |(position, name)| (name, counts.iter().map(|counts: &[u64; _]| counts[position]).collect());
    (series.into_iter().enumerate().map(of_series).collect(), occupancy.means())
}

fn running_async_spans(context: Context<'_>, buckets: Buckets) -> Vec<f64> {
    let mut occupancy = Occupancy::new(buckets);
    for (_, track) in context.trace.tracks_of(TrackKind::Async) {
        let groups = context.grouping().on(track);
        let spans =
            context.trace.spans.around(track, context.range).filter(|&(id, span)| groups.role(id, span).is_shown());
        spans.for_each(|(_, span)| occupancy.add(span.range()));
    }
    occupancy.means()
}

fn overview(context: Context<'_>) -> Option<Chart> {
    let busy = BusyTime::of(context);
    let buckets = busy.buckets;
    let (title, means) = match busy.at_once.clone() {
        means if means.iter().any(|&mean| mean > 0.0) => ("Busy threads", means),
        _ => ("Async spans at once", running_async_spans(context, buckets)),
    };
    let series = Series::new(title, Mark::Area, 0, buckets.points(|index| means[index]));
    Some(Chart::new("overview", title, context.time_axis(), Unit::Number).with_series([series]))
}
