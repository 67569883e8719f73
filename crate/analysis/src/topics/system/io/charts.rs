//! Bytes per second and bytes so far, for the series that the tree of threads chooses.

use itertools::Itertools;
use tracedrop_report::{Block, Chart, Choice, Control, Mark, Series, Unit};
use tracedrop_trace::{IoCall, IoRoute, Ordered, TrackId};

use super::thread_title;
use crate::Context;
use crate::derived::{IoTotals, READ, ThreadIo};
use crate::stats::{Buckets, Occupancy};
use crate::wording::{thread_key, time};

pub const SERIES: &str = "io.series";
const THREADS_AT_FIRST: usize = 5;
const DIRECTIONS: [&str; 2] = ["Read", "Write"];

pub fn series_key(context: Context<'_>, thread: TrackId, side: usize) -> String {
    format!("{}/{}", thread_key(context.trace, context.trace.track(thread)), DIRECTIONS[side].to_lowercase())
}

fn for_each_timed_call(context: Context<'_>, mut visit: impl FnMut(&IoCall, &IoRoute)) {
    for log in context.trace.io.iter().filter(|log| log.has_times) {
        log.calls.iter().for_each(|call| visit(&call, &log.routes[call.route as usize]));
    }
}

fn tree(context: Context<'_>, totals: &IoTotals) -> Control {
    let threads = totals.threads.iter().ordered_by_key(|thread| thread.is_tracer);
    let has_others = totals.threads.iter().any(|thread| !thread.is_tracer && thread.bytes() > 0);
    let busiest = threads.clone().filter(|thread| !(thread.is_tracer && has_others)).take(THREADS_AT_FIRST);
    let active =
        busiest.flat_map(|thread| [0, 1].map(|side| (thread, side))).filter(|(it, side)| it.flows[*side].bytes > 0);
    let at_first = active.map(|(thread, side)| series_key(context, thread.id, side)).collect_vec();
    let leaves = |thread: &ThreadIo| {
        [0, 1].map(|side| Choice {
            group: thread_title(context.trace, thread),
            hint: Unit::Bytes.format(thread.flows[side].bytes as f64),
            ..Choice::new(series_key(context, thread.id, side), DIRECTIONS[side])
        })
    };
    let chosen = context.query.chosen(SERIES).unwrap_or(&at_first);
    let control = Control::several(SERIES, "Threads", threads.flat_map(leaves), chosen, context.query);
    Control { placeholder: "None".to_owned(), ..control }
}

pub fn blocks(context: Context<'_>, totals: &IoTotals) -> Vec<Block> {
    let (control, buckets) = (tree(context, totals), Buckets::new(context.range, context.intervals(8)));
    let mut spreads: Vec<[Option<Box<Occupancy>>; 2]> = context.trace.tracks.iter().map(|_| [None, None]).collect();
    for (thread, side) in totals.threads.iter().cartesian_product([0, 1]) {
        let is_chosen = control.chosen.contains(&series_key(context, thread.id, side));
        spreads[thread.id.index()][side] = is_chosen.then(|| Box::new(Occupancy::new(buckets)));
    }
    for_each_timed_call(context, |call, route| {
        for (spread, file) in spreads[route.thread.index()].iter_mut().zip([route.read, route.written]) {
            spread.iter_mut().filter(|_| file.is_some()).for_each(|it| it.spread(call.range, call.bytes.into()));
        }
    });
    let width = time(buckets.range(0).length());
    let mut rates = Chart::new("io.throughput", "Bytes per second", context.time_axis(), Unit::BytesPerSecond).described(format!(
        "Each thread has its own colour. Reads are dashed, and writes are solid. Each interval lasts {width}. A call's bytes are spread over its \
         duration, so a read that waits 10 s for 100 B is drawn as 10 B/s."
    ));
    let mut so_far = Chart::new("io.cumulative", "Bytes so far", context.time_axis(), Unit::Bytes);
    // A thread's colour follows its rank among all threads, so that it stays when another thread is unticked.
    for (color, thread) in totals.threads.iter().enumerate() {
        for (side, spread) in spreads[thread.id.index()].iter().enumerate() {
            let Some(means) = spread.as_ref().map(|spread| spread.means()) else { continue };
            let name = format!("{} {}", thread_title(context.trace, thread), DIRECTIONS[side]);
            let series = |mark, points| Series { dashed: side == READ, ..Series::new(&name, mark, color, points) };
            let amounts = (0..buckets.count)
                .map(|at| (buckets.range(at).end, means[at] * buckets.range(at).length().0.max(1) as f64));
            let sums = amounts.scan(0.0, |sum, (end, bytes)| Some((end.0 as f64, (*sum += bytes, *sum).1)));
            so_far
                .series
                .push(series(Mark::Line, [(context.range.start.0 as f64, 0.0)].into_iter().chain(sums).collect()));
            rates.series.push(series(Mark::Intervals, buckets.points(|index| means[index] * 1e9)));
        }
    }
    match rates.series.is_empty() {
        true => vec![control.into(), Block::note("No chosen thread reads or writes here. Choose under Threads.")],
        false => vec![control.into(), rates.into(), so_far.into()],
    }
}

/// The Summary can ask for this chart twice, and it takes a pass over all calls.
pub fn overview(context: Context<'_>) -> Option<Chart> {
    Option::clone(&context.cached(|cache| &cache.io_overview, || bytes_over_time(context)))
}

fn bytes_over_time(context: Context<'_>) -> Option<Chart> {
    let buckets = Buckets::new(context.range, context.intervals(4));
    let mut bytes = Occupancy::new(buckets);
    let sides = |route: &IoRoute| f64::from(u8::from(route.read.is_some()) + u8::from(route.written.is_some()));
    let (totals, mut is_tracer) = (IoTotals::of(context), vec![false; context.trace.tracks.len()]);
    if totals.threads.iter().any(|thread| !thread.is_tracer) {
        totals.threads.iter().for_each(|thread| is_tracer[thread.id.index()] = thread.is_tracer);
    }
    for_each_timed_call(context, |call, route| {
        if !is_tracer[route.thread.index()] {
            bytes.spread(call.range, f64::from(call.bytes) * sides(route));
        }
    });
    let title = if is_tracer.contains(&true) {
        "Bytes read and written, without the tracer's"
    } else {
        "Bytes read and written"
    };
    let means = bytes.means();
    let series = Series::new(title, Mark::Area, 0, buckets.points(|index| means[index] * 1e9));
    let chart = Chart::new("overview", title, context.time_axis(), Unit::BytesPerSecond).with_series([series]);
    (chart.peak() > 0.0).then_some(chart)
}
